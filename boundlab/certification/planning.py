"""How many labels certify a target error, with a stated probability."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.theorems.exact import hypergeometric, whole_count
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Column, Table
from boundlab.core.text import Rounding

MAX_POOL = 10**12
_MOST_ERRORS, _LEAST_GAP = 10**5, 0.02  # past both, the sizes that succeed form too many runs to list quickly
_CURVE_POINTS = 2000


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What `plan` was asked: a fixed predictor's risk, and what to certify of it."""

    n: int
    target: float
    risk: float
    """On the ``n - fit_size`` rows that the predictor was not fitted on. The other fields are as in `plan`."""
    probability: float
    delta: float
    tried: int
    fit_size: int

    @property
    def rows(self) -> int:
        """The number of rows that the predictor was not fitted on."""
        return self.n - self.fit_size

    @property
    def wrong(self) -> int:
        """On how many of those it is wrong."""
        return int(whole_count(np.asarray(self.risk * self.rows)))

    def _allowed(self, held_out: Array) -> Array:
        """The most test errors that meet the target, for each number of held-out rows."""
        return -whole_count(-self.target * (self.rows - held_out))

    def _tolerated(self, held_out: Array) -> Array:
        """The most held-out errors with which the certificate meets the target; -1 if even none is too many."""
        u = self.rows - held_out
        low, high = np.full_like(held_out, -1), held_out
        while (high - low > 1).any():
            k = np.maximum((low + high) // 2, 0)
            limit = hypergeometric(m=held_out, u=u, delta=self.delta / self.tried, train_risk=k / held_out)
            met = np.rint(limit * u) <= self._allowed(held_out)
            low, high = np.where(met, k, low), np.where(met, high, k)
        return low

    def _chance(self, held_out: Array) -> Array:
        from boundlab.bounds.numerics.hypergeometric import log_cdfs

        wrong, rows = np.full_like(held_out, self.wrong), np.full_like(held_out, self.rows)
        return np.exp(log_cdfs(self._tolerated(held_out), held_out, wrong, rows))

    def _met_by(self, held_out: int) -> bool:
        """Whether one size meets the goal, with a close call decided in integers."""
        from boundlab.bounds.numerics.hypergeometric import MAX_EXACT_TERMS, exact_cdf

        size = np.array([held_out], dtype=float)
        if min(held_out, self.rows - held_out, self.wrong) > MAX_EXACT_TERMS:
            return bool(self._chance(size)[0] > self.probability ** (1 - 1e-9))
        exact = exact_cdf(int(self._tolerated(size)[0]), held_out, self.wrong, self.rows)
        return exact >= Fraction(str(self.probability))


@dataclass(frozen=True, repr=False, eq=False)
class Plan(Result):
    """Every number of labels that meets a goal, as `plan` returns it.

    Success is not monotone: it rises and falls with the whole number of errors that may be seen, and ends where too few
    test rows are left.
    """

    goal: Goal
    runs: tuple[tuple[int, int], ...]
    """The first and the last size of each unbroken run of sizes that succeed. They include the goal's `fit_size`."""

    @property
    def first(self) -> int | None:
        """The least m that succeeds."""
        return self.runs[0][0] if self.runs else None

    @property
    def m(self) -> int | None:
        """The start of the longest run: every size from here to `until` succeeds."""
        return self._longest[0]

    @property
    def until(self) -> int | None:
        """The end of the longest run, or None if no size succeeds."""
        return self._longest[1]

    @property
    def _longest(self) -> tuple[int, int] | tuple[None, None]:
        return max(self.runs, key=lambda run: run[1] - run[0]) if self.runs else (None, None)

    def success(self, m: ArrayLike) -> Array:
        """The exact probability that m labels certify the target, for one m or many between `fit_size` and `n`."""
        sizes = checks.counts("m", m, least=self.goal.fit_size + 1)
        checks.require("m", sizes, sizes < self.goal.n, f"be less than n = {self.goal.n}")
        return self.goal._chance(sizes.ravel() - self.goal.fit_size).reshape(sizes.shape)[()]

    def to_frame(self) -> "pd.DataFrame":
        """The probability of success up to half again the answer, at every size or at 2,000 of them."""
        last = min(self.goal.n - 1, math.ceil(1.5 * (self.m or self.goal.n)))
        sizes = np.unique(np.rint(np.linspace(self.goal.fit_size + 1, last, _CURVE_POINTS)).astype(np.int64))
        return pd.DataFrame({"m": sizes, "success": self.success(sizes)})

    def to_dict(self) -> dict[str, Any]:
        found: dict[str, object] = {"m": self.m, "until": self.until, "first": self.first}
        for name, size in (("success", self.m), ("success_at_first", self.first)):
            found[name] = None if size is None else self.success(size)
        return found | vars(self.goal) | {"runs": [list(run) for run in self.runs]}

    def to_table(self) -> Table:
        return Table.of_frame(self.to_frame(), {"success": Rounding.DOWN})

    def parts(self) -> Sequence[str | Table]:
        runs = Table([Column("labels from", spec=","), Column("to", spec=",")], self.runs)
        return [str(self), runs] if self.runs else [str(self)]

    def __str__(self) -> str:
        goal = self.goal
        aim = f"a test risk of at most {goal.target:g} with probability {goal.probability} or more"
        if self.m is None:
            lines = [f"No number of labels out of {goal.n:,} certifies {aim}.", "Raise the target or lower the risk."]
        else:
            lines = [f"{self.m:,} labels out of {goal.n:,} certify {aim}, as does every number up to {self.until:,}."]
            if self.first != self.m:
                lines += [f"The first number that does is {self.first:,}, but some larger ones fall short."]
        fitted = f", fitted on {goal.fit_size:,} of those labels," if goal.fit_size else ", fixed before labeling,"
        chosen = f" shared by {goal.tried:,} candidates" if goal.tried > 1 else ""
        lines += [
            f"Assumes one predictor{fitted} that is wrong on {goal.wrong:,} of {goal.rows:,} rows;",
            f"labels drawn uniformly; and an exact certificate at delta = {goal.delta:g}{chosen}.",
        ]
        return "\n".join(lines)


def plan(
    *,
    n: int,
    target: float,
    risk: float,
    probability: float = 0.9,
    delta: float = 0.05,
    tried: int = 1,
    fit_size: int = 0,
) -> Plan:
    """Find how many rows to label, so that a predictor is certified at a target risk.

    Parameters
    ----------
    n : int
        The number of rows in the pool, at most 1e12.
    target : float
        The test risk to certify. It must lie above `risk` and below 1. With more than 100,000 wrong rows in the pool,
        it must exceed `risk` by 2% of it.
    risk : float
        The predictor's true risk on the rows that it was not fitted on.
    probability : float, optional
        The wanted chance of getting a certificate at `target` or below.
    delta : float, optional
        The probability that a certificate is false.
    tried : int, optional
        How many candidates share `delta`.
    fit_size : int, optional
        How many of the labels go to fitting the predictor. The others are held out.

    Returns
    -------
    Plan
        Every number of labels that succeeds. `m` starts the longest unbroken run of them.

    Notes
    -----
    The number of held-out errors is hypergeometric, so the chance of success is computed exactly. It is not monotone in
    the number of labels: a size just above the first that succeeds may fall short.

    Examples
    --------
    >>> import boundlab as bl
    >>> found = bl.plan(n=10_000, target=0.05, risk=0.02)
    >>> found.first, found.m
    (313, 364)
    """
    goal = Goal(
        n=checks.count("n", n, least=2),
        target=checks.single("target", checks.shares("target", target)),
        risk=checks.single("risk", checks.shares("risk", risk)),
        probability=checks.level("probability", probability),
        delta=checks.level("delta", delta),
        tried=checks.count("tried", tried),
        fit_size=checks.count("fit_size", fit_size, least=0),
    )
    if goal.n > MAX_POOL:
        raise InputError(f"n must be at most {MAX_POOL:g}, got {goal.n:g}. The answer hardly changes beyond that.")
    if goal.rows < 2:
        raise InputError(f"fit_size must leave a held-out row and a test row of the {goal.n:,}, got {fit_size:,}.")
    if not goal.risk < goal.target < 1:
        raise InputError(
            f"target must lie above the risk of {goal.risk:g} and below 1, got {goal.target:g}. "
            "No number of labels reliably certifies less than the truth."
        )
    if goal.wrong > _MOST_ERRORS and goal.target < goal.risk * (1 + _LEAST_GAP):
        raise InputError(
            f"With more than {_MOST_ERRORS:,} wrong rows in the pool, target must exceed the risk by {_LEAST_GAP:.0%} "
            f"of it, got {goal.target:g} and {goal.risk:g}. Raise the target."
        )
    return Plan(goal, tuple((first + goal.fit_size, last + goal.fit_size) for first, last in _successful_runs(goal)))


def _successful_runs(goal: Goal) -> list[tuple[int, int]]:
    """Halve each range of sizes until all of it is proved to succeed or to fail."""
    from boundlab.bounds.numerics.hypergeometric import judge_ranges

    levels = math.log(goal.delta) - math.log(goal.tried), math.log(goal.probability)
    low, high = np.array([1.0]), np.array([goal.rows - 1.0])
    found: list[tuple[int, int]] = []
    while len(low):
        sizes = float(goal.wrong), float(goal.rows)
        verdicts = judge_ranges(low, high, goal._allowed(low), goal._allowed(high), *sizes, *levels)
        for i in np.flatnonzero((verdicts == 0) & (low == high)):
            verdicts[i] = 1 if goal._met_by(int(low[i])) else -1
        found += zip(map(int, low[verdicts > 0]), map(int, high[verdicts > 0]), strict=True)
        low, high = low[verdicts == 0], high[verdicts == 0]
        middle = (low + high) // 2
        low, high = np.r_[low, middle + 1], np.r_[middle, high]

    runs: list[tuple[int, int]] = []
    for first, last in sorted(found):
        runs.append((runs.pop()[0] if runs and runs[-1][1] + 1 == first else first, last))
    return runs

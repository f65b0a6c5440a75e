"""Claims that a split moves only through a predictor's number of training errors.

A predictor with K errors on the pool has a hypergeometric number of them among the m drawn rows, so its chance of
breaking such a claim is known exactly. docs/tails.md derives the two methods that follow.
"""

import math
from bisect import bisect_left
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import ROUNDING, converted
from boundlab.checking.intervals import Estimates, Tail
from boundlab.checking.verdicts import Method
from boundlab.core.arrays import Array, slices
from boundlab.core.counting import log_comb
from boundlab.core.text import rounded_down
from boundlab.core.vocabulary import Assumes, Target
from boundlab.hypotheses.losses import Errors
from boundlab.hypotheses.protocol import Adversary

DOUBT = 1e-9  # more than the relative error of a chance
_MOST_EXACT = 10_000  # points, for a sum in integers
_DRAWS, _FEWEST_DRAWS, _SCAN_STEPS = 4000, 200, 4e8  # of a union: fewer than the first if they take more steps
_DRAWN_ENTRIES = 1 << 20
_TAIL_DRAWS, _ROUGH_DRAWS = 4, 0.25  # as multiples of those
_TAIL_MASS = 3  # a quantile's draws come from a tail of about this many times delta


@dataclass(frozen=True, eq=False)
class Allowance:
    """For each number k of training errors from 0 to m, the most errors on the whole pool that a claim allows."""

    most: Array
    u: int

    @classmethod
    def of_test_errors(cls, allowed: Array, u: int) -> "Allowance":
        return cls(np.arange(len(allowed)) + np.clip(allowed, -1, u).astype(np.int64), u)

    @classmethod
    def of(cls, bound: Bound, known: Mapping[str, Any]) -> "Allowance":
        """`known` has a single value for each of the bound's arguments but the training risk.

        A lower bound is an upper one on the right answers, so its allowance counts those in place of errors.
        """
        m, u = known["m"], known["u"]
        of_consistent_members = bound.assumes is Assumes.REALIZABLE_CLASS and bound.target is not Target.SUP_GAP
        counts = 1 if of_consistent_members else m + 1
        known, risks = {**known, "train_risk": np.arange(counts) / m}, np.full(m + 1, np.inf)
        risks[:counts] = converted(
            values_where_claimed(bound, bound.arguments(known)), bound.target, Target.TEST_RISK, known
        )
        if bound.side == "lower":
            risks = np.where(np.isposinf(risks), np.inf, 1 - risks)[::-1]
        return cls.of_test_errors(np.floor(u * np.clip(risks, -1, 2) + (m + u) * ROUNDING), u)

    @property
    def m(self) -> int:
        return len(self.most) - 1

    @cached_property
    def failing(self) -> tuple[Array, Array]:
        """For each K: all counts k under the first number break the claim, and none does from the second on.

        They are equal for a bound that grows with k.
        """
        totals = np.arange(self.m + self.u + 1)
        rising, falling = np.maximum.accumulate(self.most), np.minimum.accumulate(self.most[::-1])[::-1]
        return np.searchsorted(rising, totals), np.searchsorted(falling, totals)

    @cached_property
    def chances(self) -> Array:
        """For each K from 0 to n, the chance that a predictor with K errors breaks the claim."""
        from boundlab.bounds.numerics.hypergeometric import log_cdfs

        (surely, at_most), n = self.failing, self.m + self.u
        sizes = np.full(n + 1, float(self.m)), np.arange(n + 1.0), np.full(n + 1, float(n))
        chances = np.exp(log_cdfs(surely - 1.0, *sizes))
        for total in np.flatnonzero(at_most > surely):
            chances[total] += np.exp(self.log_masses(total, np.arange(surely[total], at_most[total]))).sum()
        return np.asarray(np.minimum(chances, 1))

    def log_masses(self, totals: Any, counts: Array) -> Array:
        """The logarithm of the chance that so many of all errors are drawn, and -inf unless that breaks the claim."""
        n, breaks = self.m + self.u, (totals > self.most[counts]) & (counts <= totals) & (totals - counts <= self.u)
        left = np.clip(totals - counts, 0, self.u)
        ways = log_comb(self.m, counts) + log_comb(self.u, left)
        return np.where(breaks, ways - log_comb(n, totals), -np.inf)

    def worst(self, delta: float) -> tuple[int, float, bool]:
        """The K at which the claim fails most often, a limit on that chance, and whether it is surely above delta."""
        total = int(self.chances.argmax())
        chance, close = float(self.chances[total]), np.flatnonzero(abs(self.chances / delta - 1) <= DOUBT)
        if total not in close or self.m + self.u > _MOST_EXACT:
            return total, min(1.0, chance * (1 + DOUBT)), chance > delta * (1 + DOUBT)
        exact, total = max((self._exact_chance(int(each)), int(each)) for each in close)
        above = exact > max(Fraction(delta), Fraction(str(delta)))  # delta = 0.3 means 3/10, which no float is
        return total, chance * (1 + DOUBT) if above else delta, above

    def _exact_chance(self, total: int) -> Fraction:
        failing = np.flatnonzero(np.isfinite(self.log_masses(total, np.arange(self.m + 1)))).tolist()
        ways = sum(math.comb(self.m, count) * math.comb(self.u, total - count) for count in failing)
        return Fraction(ways, math.comb(self.m + self.u, total))


def conditioned(allowance: Allowance, pool_errors: Array, delta: float, *, side: str) -> tuple[Estimates, str | None]:
    """The chance of failing given each hold-out fit; and the worst fit in words, if it fails too often."""
    total, most, is_false = allowance.worst(delta)
    chances, errors = allowance.chances, total
    if side == "lower":
        chances, errors = chances[::-1], allowance.m + allowance.u - total
    counterexample = (
        f"with m = {allowance.m} and u = {allowance.u}, a predictor that errs on {errors:,} of the points makes it "
        f"fail with probability {rounded_down(chances[errors])}, above delta = {delta:g}"
    )
    estimates = Estimates(np.minimum(chances[pool_errors], most), most, Method.CONDITIONED)
    return estimates, counterexample if is_false else None


class Union:
    """Draws splits on which some member of a listed class breaks a claim, after Karp and Luby.

    A split on which V members fail comes up V / mass times as often as a uniform one, where the mass is the sum of the
    members' own chances. So mass / V is an unbiased estimate of the chance that any fails.
    """

    def __init__(self, adversary: Adversary, m: int, seed: int) -> None:
        assert isinstance(adversary.losses, Errors)
        self.adversary, self.errors, self.seed = adversary, adversary.losses, seed
        self.m, self.u = m, self.errors.n - m
        steps = self.errors.members.scan_cost + 20 * self.errors.n
        self.draws = int(np.clip(_SCAN_STEPS / steps, _FEWEST_DRAWS, _DRAWS))

    def mass(self, allowance: Allowance) -> float:
        return float(allowance.chances[self.errors.totals].sum())

    def failure(self, allowance: Allowance, delta: float) -> Estimates:
        mass = self.mass(allowance)
        draws = self.draws if mass > delta else int(_ROUGH_DRAWS * self.draws)  # no draw can then change the verdict
        values = mass / self._sample(allowance, draws, stream=0)[1] if mass else np.zeros(1)
        return Estimates(values, mass * (1 + DOUBT), Method.UNION)

    def tail_of_gap(self, delta: float) -> Tail:
        """The gap is counted in its least steps."""
        unit, drawn = math.gcd(self.m, self.u), np.arange(self.m + 1)
        steps = self.m * self.u // unit
        return self._tail(lambda gap: (gap * unit + self.u * drawn) // self.m, "sup_gap", steps, delta)

    def tail_of_consistent(self, delta: float) -> Tail:
        """Of the test risk of the worst member without a training error, in a class that has a perfect one."""
        return self._tail(lambda errors: np.r_[errors, np.full(self.m, self.u)], "test_risk", self.u, delta)

    def _tail(self, test_errors: Callable[[int], Array], column: str, steps: int, delta: float) -> Tail:
        """`test_errors` are the most that keep the column at so many steps, for each number of training errors."""

        def up_to(value: int) -> Allowance:
            return Allowance.of_test_errors(test_errors(value), self.u)

        def least_value(mass: float) -> int:
            values = range(-steps, steps + 1)
            return values[bisect_left(values, True, key=lambda value: self.mass(up_to(value)) * (1 + DOUBT) <= mass)]

        ceiling = least_value(delta)
        start = ceiling - 1
        for pilot in (1, 2):  # these draws only say where the tail begins
            failing = self._sample(up_to(start), int(_ROUGH_DRAWS * self.draws), stream=pilot)[1]
            start = min(start, least_value(_TAIL_MASS * delta / np.mean(1 / failing)) - 1)
        mass, (train, failing) = self.mass(up_to(start)), self._sample(up_to(start), _TAIL_DRAWS * self.draws, stream=3)
        found = np.rint(steps * self.adversary.suprema(train)[column]) / steps

        def reaching(value: float) -> Estimates:
            return Estimates(np.where(found >= value, mass / failing, 0), mass * (1 + DOUBT), Method.UNION)

        return Tail(np.unique(found), reaching, 1 / steps, ceiling / steps)

    def _sample(self, allowance: Allowance, draws: int, *, stream: int) -> tuple[Array, Array]:
        rng, totals, m, n = np.random.default_rng([self.seed, stream]), self.errors.totals, self.m, self.errors.n
        chances = allowance.chances[totals]
        members, train = rng.choice(len(totals), draws, p=chances / chances.sum()), np.empty((draws, m), np.int64)
        for part in slices(draws, _DRAWN_ENTRIES // n):
            distinct, place = np.unique(totals[members[part]], return_inverse=True)
            masses = allowance.log_masses(distinct[:, None], np.arange(m + 1))
            below = np.exp(masses - masses.max(axis=1, keepdims=True)).cumsum(axis=1)[place]
            drawn_errors = (below <= rng.random((len(place), 1)) * below[:, -1:]).sum(axis=1, keepdims=True)
            right_rows_first = np.argsort(self.errors.rows(members[part]) + rng.random((len(place), n)), axis=1)
            places = np.where(np.arange(m) < m - drawn_errors, np.arange(m), n - m + np.arange(m))
            train[part] = np.take_along_axis(right_rows_first, places, axis=1)
        return train, self.errors.count_above(train, allowance.most, *allowance.failing)

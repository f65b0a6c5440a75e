"""`calibrate`: the constant that a rate would need on given pools, measured."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.adapting import at_constant, least_constants
from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.numbering import bound_names, is_number
from boundlab.bounds.statement import Bound
from boundlab.checking.intervals import Quantile, measured_quantile, quantile_name
from boundlab.checking.measuring import Measurer, Outcome
from boundlab.checking.planning import plan_trials
from boundlab.checking.report_tables import coverage
from boundlab.checking.rows import Route
from boundlab.checking.setting import Setting
from boundlab.checking.tails.reach import with_class_tail
from boundlab.checking.verdicts import CONFIDENCE, miss_for_each
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.progress import job_part
from boundlab.core.result import Result
from boundlab.core.table import Cell, Column, Table, under_headings
from boundlab.core.text import Rounding, rounded_down, rounded_up
from boundlab.core.vocabulary import Status
from boundlab.learners.protocol import LearnerLike
from boundlab.simulation.grid import Pools, named_pools
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import make_splits
from boundlab.simulation.workers import checked_jobs

_NEARLY_ZERO = 1e-300


@dataclass(frozen=True, kw_only=True)
class CalibrationPoint:
    """What `calibrate` measured for one pool, size and predictor."""

    pool: str
    m: int
    u: int
    route: Route
    predictor: str
    splits: int
    exact: bool
    covered_share: float
    constant: float | None
    """The least constant at which the rate fails on at most a share delta of the splits. This and `quantile` are None
    if the splits are fewer than 1 / delta.
    """
    interval: tuple[float, float]
    """The confidence interval on `constant`."""
    quantile: float | None
    """The 1 - delta quantile of the target, minus the part of the rate that has no constant."""
    quantile_interval: tuple[float, float]
    unit_rate: float
    """The mean of the rest of the rate, at ``constant=1``."""

    def cells(self) -> list[object]:
        """The size, the constant with its interval, and the quantile, for a table."""
        constant = Quantile(self.constant, self.interval).cell(Rounding.UP)
        return [self.m, constant, self.interval, Quantile(self.quantile, self.quantile_interval).cell()]


@dataclass(frozen=True, kw_only=True)
class Exponent:
    """The least-squares slope of ln(quantile) on ln(m), beside that of the rate itself over the same sizes."""

    pool: str
    route: Route
    measured: float
    interval: tuple[float, float]
    """The least and the largest slope that their intervals allow."""
    of_rate: float
    sizes: int
    """How many sizes were fitted: those with a positive quantile."""


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """The constant that a rate needs, as `calibrate` returns it. It is measured, not proved."""

    rate: str
    learner: str
    delta: float
    """The share of splits on which the rate may fail."""
    points: tuple[CalibrationPoint, ...]
    skipped: tuple[str, ...]

    @property
    def constant(self) -> float | None:
        """The least constant that holds at level delta at every point. None if the splits cannot resolve one."""
        constants = [point.constant for point in self.points if point.constant is not None]
        return max(constants) if len(constants) == len(self.points) else None

    @property
    def interval(self) -> tuple[float, float]:
        """The confidence interval on `constant`."""
        return max(point.interval[0] for point in self.points), max(point.interval[1] for point in self.points)

    @property
    def series(self) -> dict[tuple[str, Route], list[CalibrationPoint]]:
        """The points of each pool and route, by size."""
        grouped = defaultdict(list)
        for point in self.points:
            grouped[point.pool, point.route].append(point)
        return dict(grouped)

    @property
    def exponents(self) -> tuple[Exponent, ...]:
        """An `Exponent` for each pool and route that has two or more sizes with a positive quantile."""
        usable = ([p for p in points if p.quantile and p.unit_rate > 0] for points in self.series.values())
        return tuple(_exponent(points) for points in usable if len({point.m for point in points}) > 1)

    def to_frame(self) -> "pd.DataFrame":
        frame = pd.DataFrame(map(asdict, self.points))
        frame[["constant_low", "constant_high"]] = frame.pop("interval").tolist()
        frame[["quantile_low", "quantile_high"]] = frame.pop("quantile_interval").tolist()
        return frame

    def to_dict(self) -> dict[str, Any]:
        return {
            "rate": self.rate,
            "status": "measured",
            "learner": self.learner,
            "delta": self.delta,
            "constant": self.constant,
            "interval": self.interval,
            "confidence": CONFIDENCE,
            "points": [asdict(point) for point in self.points],
            "exponents": [asdict(exponent) for exponent in self.exponents],
            "skipped": self.skipped,
        }

    def to_table(self) -> Table:
        """A block for each pool and route. A constant is rounded up, so that the printed one still holds."""
        blocks = {
            f"{pool}, by {route}": [
                [*p.cells(), Cell(f"{p.splits:,}", note=coverage(p.covered_share), numeric=True)] for p in points
            ]
            for (pool, route), points in self.series.items()
        }
        columns = [Column("m"), Column("Measured constant", Rounding.UP), Column("Interval")]
        return Table([*columns, Column(quantile_name(self.delta)), Column("Splits")], under_headings(blocks))

    def parts(self) -> Sequence[str | Table]:
        where = [Column("pool"), Column("route")]
        columns = [*where, Column("m"), Column("constant", Rounding.UP), Column("interval")]
        columns += [Column(quantile_name(self.delta)), Column("splits")]
        low, high = rounded_down(self.interval[0]), rounded_up(self.interval[1])
        constant = f"at least {low}" if self.constant is None else rounded_up(self.constant)
        parts: list[str | Table] = [
            f"{self.rate} against {self.learner}, delta = {self.delta:g}",
            f"Measured constant: {constant}, with interval [{low}, {high}]",
            "",
            Table(columns, [[p.pool, p.route, *p.cells(), _covers(p)] for p in self.points]),
        ]
        if self.exponents:
            columns = [*where, Column("exponent in m", spec=".2f"), Column("interval")]
            columns += [Column("rate's own exponent", spec=".2f"), Column("sizes fitted")]
            slopes = [[e.pool, e.route, e.measured, e.interval, e.of_rate, e.sizes] for e in self.exponents]
            parts += ["", Table(columns, slopes)]
        closing = (
            f"Measured on these pools and sizes only, not proved. The intervals hold together at {CONFIDENCE:.1%}."
        )
        return [*parts, *(f"Left out: {reason}." for reason in self.skipped), "", closing]


def _exponent(points: list[CalibrationPoint]) -> Exponent:
    x = np.log([point.m for point in points])
    weights = (x - x.mean()) / np.sum((x - x.mean()) ** 2)
    ends = np.array([point.quantile_interval for point in points])
    interval = (-math.inf, math.inf)
    if np.all((ends > 0) & np.isfinite(ends)):
        terms = weights[:, None] * np.log(ends)
        interval = (float(terms.min(axis=1).sum()), float(terms.max(axis=1).sum()))
    return Exponent(
        pool=points[0].pool,
        route=points[0].route,
        measured=float(weights @ np.log(np.array([point.quantile for point in points]))),
        interval=interval,
        of_rate=float(weights @ np.log([point.unit_rate for point in points])),
        sizes=len(points),
    )


def _covers(point: CalibrationPoint) -> str:
    return ("all " if point.exact else "") + f"{point.splits:,}" + coverage(point.covered_share)


def calibrate(
    rate: BoundsLike,
    pools: Pools,
    learner: LearnerLike,
    *,
    m: ArrayLike,
    delta: float = 0.05,
    splits: int | str = 2000,
    seed: int = 0,
    jobs: int | None = 1,
    progress: bool = False,
) -> Calibration:
    r"""Measure the constant that a rate needs on given pools, and its exponent in m.

    The result speaks of these pools and sizes alone, and proves nothing.

    Parameters
    ----------
    rate : str or Bound
        A rate of the catalog, a formula, or a bound of your own that grows with an argument `constant`.
    pools : Pool, str or path, or a list or dict of them
        Fully labeled pools, or names or paths that `load` takes. A dict names them.
    learner : LearnerLike
        As in `predict`.
    m : int or array_like
        One number of labeled points, or several. An exponent needs two or more.
    delta : float, optional
        The share of splits on which the rate may fail.
    splits : int or "all", optional
        How many splits to sample for each pool and size, or "all" for every one.
    seed, jobs, progress : optional
        As in `simulate`.

    Returns
    -------
    Calibration
        The smallest `constant` at which the rate fails on at most a share `delta` of the splits, for each pool and size
        and for all together.

    Notes
    -----
    Each split has a least constant at which the rate holds. The measured constant is the :math:`1 - \delta` quantile of
    those, and two order statistics give its interval. The intervals hold together at 99.9%. With fewer than
    1 / delta splits there is only the lower end, and the constant is None. For a listed class, the far quantiles are
    those that `check` measures by sampling the union.

    Examples
    --------
    >>> import boundlab as bl
    >>> found = bl.calibrate("growth_rate", "two-moons", bl.ERM("half-planes"), m=[20, 50], splits=500)
    >>> round(found.constant, 1)
    0.5
    """
    chosen, delta, jobs = _as_rate(rate), checks.level("delta", delta), checked_jobs(jobs)
    splits = checks.choice("splits", splits, ["all"]) if isinstance(splits, str) else checks.count("splits", splits)
    sizes = sorted({int(size) for size in checks.counts("m", m).ravel()})
    experiments = {name: Experiment(pool, learner) for name, pool in named_pools(pools).items()}
    cells = [
        (name, make_splits(experiment.pool, m=size, splits=splits, seed=seed))
        for name, experiment in experiments.items()
        for size in sizes
    ]
    if not cells:
        raise InputError("calibrate needs at least one size m, got none.")

    samples, skipped = [], []
    with job_part():
        for name, drawn in cells:
            setting = Setting(
                experiments[name], drawn, delta, drawn.default_fit_size, given={"constant": 1.0}, uses_references=False
            )
            with job_part(1 / len(cells)):
                (attempts,) = Measurer(jobs, None, progress).measure(setting, [plan_trials(setting, chosen)])
            tested = [with_class_tail(setting, outcome) for outcome in attempts.kept if outcome.covered.any()]
            reason = "its hypotheses hold on none of the splits" if attempts.kept else attempts.telling_refusal
            samples += [_sample(outcome, name, delta) for outcome in tested]
            skipped += [f"{name} at m = {drawn.m}: {why}" for why in (attempts.omissions if tested else [reason])]
    if not samples:
        raise InputError(f"{chosen.name} applies nowhere here. On {skipped[0]}.")
    points = tuple(point(miss_for_each(2 * len(samples))) for point in samples)
    return Calibration(chosen.key, repr(next(iter(experiments.values())).learner), delta, points, tuple(skipped))


def _as_rate(rate: BoundsLike) -> Bound:
    if isinstance(rate, str) and is_number(rate):  # here a theorem stands for its form with an unknown constant
        rate = next((name for name in bound_names(rate) if catalog()[name].needs_constant), rate)
    if len(given := resolve(rate)) != 1:
        raise InputError(f"calibrate measures the constant of one rate, got {len(given)}. Call it once for each.")
    chosen = given[0]
    if not (chosen.needs_constant and chosen.limits_a_split):
        rates = [name for name, bound in catalog().items() if bound.needs_constant]
        raise InputError(
            f"calibrate needs an upper bound in probability with a required argument `constant`, got {chosen.usage}. "
            f"The catalog has {', '.join(rates)}."
        )
    return replace(chosen, status=Status.RATE)


def _sample(outcome: Outcome, pool: str, delta: float) -> Callable[[float], CalibrationPoint]:
    """Its point, as a function of how often an interval may miss. That is known once all the points are."""
    rate, trial, truth, covered = outcome.bound, outcome.trial, outcome.truth, outcome.covered
    inputs, exact = outcome.arguments, outcome.exact
    offset = at_constant(rate, inputs, _NEARLY_ZERO)
    # Where the hypotheses fail the rate says nothing: those splits need no constant, and stay in the count.
    constants, deviations = np.zeros(len(truth)), np.zeros(len(truth))
    constants[covered] = least_constants(rate, inputs, truth[covered] / trial.loss_scale)
    deviations[covered] = np.maximum(0, truth[covered] - trial.loss_scale * offset)
    truth_decides = not any(np.ptp(value) for value in inputs.values() if np.ndim(value))
    tail = outcome.tail if truth_decides else None

    def quantiles(miss: float) -> list[Quantile]:
        """Of the least constant, and of what the term with the constant has to cover."""
        if not tail:
            return [measured_quantile(each, delta, miss=miss, exact=exact, least=0) for each in (constants, deviations)]
        value, ends = tail.quantile(delta, miss, least=0)
        truths = np.array([value, *ends])
        first = {name: value[0] if np.ndim(value) else value for name, value in inputs.items()}
        columns = least_constants(rate, first, truths), np.maximum(0, truths - at_constant(rate, first, _NEARLY_ZERO))
        return [Quantile(value, (low, high)) for value, low, high in np.array(columns).tolist()]

    def point(miss: float) -> CalibrationPoint:
        (constant, interval), (deviation, spread) = quantiles(miss)
        return CalibrationPoint(
            pool=pool,
            m=trial.splits.m,
            u=trial.splits.u,
            route=trial.route,
            predictor=trial.predictor,
            splits=len(truth),
            exact=exact,
            covered_share=float(covered.mean()),
            constant=constant,
            interval=interval,
            quantile=deviation,
            quantile_interval=spread,
            unit_rate=trial.loss_scale * float(np.mean(at_constant(rate, inputs, 1.0) - offset)),
        )

    return point

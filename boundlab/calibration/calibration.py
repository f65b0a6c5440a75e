"""What `calibrate` measured."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from boundlab.checking.quantiles import Quantile, quantile_name
from boundlab.checking.report_tables import coverage
from boundlab.checking.rows import Route
from boundlab.checking.verdicts import CONFIDENCE
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Cell, Column, Table, under_headings
from boundlab.core.text import Rounding, rounded_down, rounded_up


@dataclass(frozen=True, kw_only=True)
class CalibrationPoint:
    """What `calibrate` measured for one pool, size and predictor.

    Attributes
    ----------
    pool : str
        The pool's name.
    m, u : int
        The numbers of labeled and of test points.
    route : Route
        How the rate met the learner.
    predictor : str
        What the rate was tested against.
    splits : int
        The number of splits.
    exact : bool
        Whether those are all the splits that there are.
    covered_share : float
        The share of splits on which the rate's hypotheses hold.
    constant : float or None
        The least constant at which the rate fails on at most a share delta of the splits. This and `quantile` are None
        if the splits are fewer than 1 / delta.
    interval : (float, float)
        The confidence interval on `constant`.
    quantile : float or None
        The 1 - delta quantile of the target, minus the part of the rate that has no constant.
    quantile_interval : (float, float)
        The confidence interval on `quantile`.
    unit_rate : float
        The mean of the rest of the rate, at ``constant=1``.
    """

    pool: str
    m: int
    u: int
    route: Route
    predictor: str
    splits: int
    exact: bool
    covered_share: float
    constant: float | None
    interval: tuple[float, float]
    quantile: float | None
    quantile_interval: tuple[float, float]
    unit_rate: float

    def cells(self) -> list[object]:
        """The size, the constant with its interval, and the quantile, for a table."""
        constant = Quantile(self.constant, self.interval).cell(Rounding.UP)
        return [self.m, constant, self.interval, Quantile(self.quantile, self.quantile_interval).cell()]


@dataclass(frozen=True, kw_only=True)
class Exponent:
    """The least-squares slope of ln(quantile) on ln(m), beside that of the rate itself over the same sizes.

    Attributes
    ----------
    pool : str
        The pool's name.
    route : Route
        How the rate met the learner.
    measured : float
        The slope of the measured quantiles.
    interval : (float, float)
        The least and the largest slope that their intervals allow.
    of_rate : float
        The slope of the rate.
    sizes : int
        How many sizes were fitted: those with a positive quantile.
    """

    pool: str
    route: Route
    measured: float
    interval: tuple[float, float]
    of_rate: float
    sizes: int


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Result):
    """The constant that a rate needs, as `calibrate` returns it. It is measured, not proved.

    Attributes
    ----------
    rate, learner : str
        The names of the rate and of the learner.
    delta : float
        The share of splits on which the rate may fail.
    points : tuple of CalibrationPoint
        One for each pool, size and predictor.
    skipped : tuple of str
        What was left out, and why.
    """

    rate: str
    learner: str
    delta: float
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

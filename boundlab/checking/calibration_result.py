"""What `calibrate` measured."""

import math
from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab.checking.verdicts import CONFIDENCE
from boundlab.core.text import Printable, printable, rounded_down, rounded_up, table

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True)
class Point:
    """One pool, size and predictor."""

    pool: str
    m: int
    u: int
    route: str
    predictor: str
    splits: int
    exact: bool
    covered_share: float  # of splits on which the hypotheses hold
    constant: float
    interval: tuple[float, float]
    quantile: float  # the 1 - delta quantile of the target, less the part of the rate that has no constant
    quantile_interval: tuple[float, float]
    unit_rate: float  # the rest of the rate, at constant = 1


@dataclass(frozen=True, kw_only=True)
class Exponent:
    """The least-squares slope of ln(quantile) on ln(m), beside that of the rate itself over the same sizes."""

    pool: str
    route: str
    measured: float
    interval: tuple[float, float]
    of_rate: float
    sizes: int  # those with a positive quantile


@dataclass(frozen=True, repr=False, eq=False)
class Calibration(Printable):
    """`constant` is the least that holds at level delta at every point. It is measured, not proved."""

    rate: str
    learner: str
    delta: float
    points: tuple[Point, ...]
    skipped: tuple[str, ...]

    @property
    def constant(self) -> float:
        return max(point.constant for point in self.points)

    @property
    def interval(self) -> tuple[float, float]:
        return max(point.interval[0] for point in self.points), max(point.interval[1] for point in self.points)

    @property
    def series(self) -> dict[tuple[str, str], list[Point]]:
        """The points of each pool and route, by size."""
        grouped = defaultdict(list)
        for point in self.points:
            grouped[point.pool, point.route].append(point)
        return dict(grouped)

    @property
    def exponents(self) -> tuple[Exponent, ...]:
        usable = ([p for p in points if p.quantile > 0 and p.unit_rate > 0] for points in self.series.values())
        return tuple(_exponent(points) for points in usable if len({point.m for point in points}) > 1)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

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

    def __str__(self) -> str:
        rows = [
            [p.pool, p.route, p.m, rounded_up(p.constant), _within(p.interval), f"{p.quantile:.3g}", _covers(p)]
            for p in self.points
        ]
        header = ["pool", "route", "m", "constant", "within", f"{100 * (1 - self.delta):g}% quantile", "splits"]
        lines = [
            printable(f"{self.rate} against {self.learner}, delta = {self.delta:g}"),
            f"Measured constant: {rounded_up(self.constant)}, within {_within(self.interval)}",
            "",
            table(header, rows),
        ]
        if fits := self.exponents:
            slopes = [
                [e.pool, e.route, f"{e.measured:.2f}", _within(e.interval), f"{e.of_rate:.2f}", e.sizes] for e in fits
            ]
            lines += ["", table(["pool", "route", "exponent in m", "within", "the rate's", "sizes fitted"], slopes)]
        lines += [printable(f"Left out, {reason}") for reason in self.skipped]
        closing = (
            f"Measured on these pools and sizes alone, not proved. The intervals hold together at {CONFIDENCE:.1%}."
        )
        return "\n".join([*lines, "", closing])


def _exponent(points: list[Point]) -> Exponent:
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
        measured=float(weights @ np.log([point.quantile for point in points])),
        interval=interval,
        of_rate=float(weights @ np.log([point.unit_rate for point in points])),
        sizes=len(points),
    )


def _within(interval: tuple[float, float]) -> str:
    return f"[{rounded_down(interval[0])}, {rounded_up(interval[1])}]"


def _covers(point: Point) -> str:
    share = "" if point.covered_share == 1 else f", {point.covered_share:.1%} covered"
    return f"{'all ' * point.exact}{point.splits:,}{share}"

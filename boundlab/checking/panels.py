"""A study along one of its coordinates: a panel for each setting of the others."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from boundlab.checking.intervals import Quantile
from boundlab.checking.report import Report, truth_of
from boundlab.checking.rows import Row, quantile_of
from boundlab.checking.verdicts import Verdict
from boundlab.checking.view import View, leading, views

RATIO, LOG_LEVEL = "m/u", "ln(1/delta)"
_STANDS_FOR = {"per_class": "m", RATIO: "m", LOG_LEVEL: "delta"}  # other ways to give a coordinate
_SYMBOLS = {"delta": "δ"}


@dataclass(frozen=True)
class Point:
    coordinates: Mapping[str, Any]
    x: Any
    report: Report
    rows: Mapping[str, Row]  # by the bound's key; one that is missing does not apply here
    mean: float | None  # this and the quantile are measured
    quantile: Quantile | None

    @property
    def lower_quantile(self) -> Quantile | None:
        for row in self.rows.values():
            if (row.side, row.sense) == ("lower", "probability"):
                return quantile_of(row)
        return None

    @property
    def where(self) -> str:
        at = self.coordinates
        *others, last = (f"{name} = {value}" for name, value in at.items() if name not in ("pool", "learner"))
        return f"for {at['learner']} on {at['pool']} at {', '.join(others)} and {last}"

    def is_violated(self, name: str) -> bool:
        """On any of the bound's rows: the one that is shown cannot vouch for the others."""
        return self.report.verdict(name) is Verdict.VIOLATED


@dataclass(frozen=True)
class Panel:
    """The reports that differ only in what the curves run `over`."""

    view: View
    over: str
    fixed: Mapping[str, Any]  # the other coordinates
    points: Sequence[Point]  # ascending, if they are numbers

    def names(self, *coordinates: str) -> str:
        """Such as "LP on digits". It is put together by +, since an f-string would turn a `Latex` into text."""
        first, *others = [self.fixed[name] for name in coordinates if name in self.fixed] or [""]
        return first + " on " + others[0] if others else first

    @property
    def settings(self) -> dict[str, str]:
        """Each fixed coordinate but the pool and the learner, as in "δ = 0.05"."""
        own = {name: value for name, value in self.fixed.items() if name not in ("pool", "learner")}
        return {name: setting_in_words(name, value) for name, value in own.items()}

    @property
    def held_out(self) -> str:
        """A remark on the rows that a number of labels per class leaves unsaid."""
        rows = self.points[0].report.run.splits.design.held_out if self.over == "per_class" else 0
        return f" ({rows:,} held out)" if rows else ""

    @property
    def x(self) -> list[Any]:
        return [point.x for point in self.points]


class Panels(list[Panel]):
    @property
    def points(self) -> list[Point]:
        return [point for panel in self for point in panel.points]

    @property
    def shown_rows(self) -> list[Row]:
        return [row for panel in self for row in panel.view.rows]

    @property
    def every_row(self) -> list[Row]:
        return [row for point in self.points for row in point.report.rows]

    @property
    def bounds(self) -> dict[str, Row]:
        """A row of each bound of the study, shown or not, in the order in which they were given."""
        return {row.key: row for row in self[0].points[0].report.rows}

    def leading(self, most: int | None = None) -> list[str]:
        return leading(self.shown_rows, self.every_row, most)


def make_panels(
    cells: Sequence[tuple[Mapping[str, Any], Report]], *, over: str, route: str | None, target: str | None
) -> Panels:
    """In the order of the reports. A learner without the parameter `over` stands unchanged at each of its values."""
    varied = _STANDS_FOR.get(over, over)
    values = list(dict.fromkeys(coordinates[varied] for coordinates, _ in cells if varied in coordinates))
    members: dict[tuple[Any, ...], list[tuple[Any, Mapping[str, Any], Report]]] = defaultdict(list)
    for coordinates, report in cells:
        along = [_x(over, coordinates, report)] if varied in coordinates else values
        fixed = tuple((name, value) for name, value in coordinates.items() if name != varied)
        members[fixed] += [(x, coordinates, report) for x in along]

    panels = Panels()
    for fixed, own in members.items():
        own = sorted(own, key=lambda member: member[0]) if is_numeric(values) else own
        reports, learners = [report for *_, report in own], {coordinates["learner"] for _, coordinates, _ in own}
        # The routes are ranked on all of the learner's reports, so that a line of the table keeps to one.
        peers = [row for coordinates, report in cells if coordinates["learner"] in learners for row in report.rows]
        holds_out = any(report.run.fit_size for report in reports)
        view = views([r.rows for r in reports], holds_out=holds_out, route=route, target=target, peers=peers)[0]
        points = []
        for (x, coordinates, report), rows in zip(own, view.cells, strict=True):
            truth, quantile = truth_of(report, view.about, rows.values()) or (None, None)
            mean = None if truth is None else float(truth.mean())
            points.append(Point(coordinates, x, report, rows, mean, quantile))
        panels.append(Panel(view, over, dict(fixed), points))
    return panels


def axes_of(cells: Sequence[tuple[Mapping[str, Any], Report]], parameters: Sequence[str]) -> list[str]:
    """What the curves can run over. The first is the default: the size, a parameter or delta, whichever varies."""
    designs = [report.run.splits.design for _, report in cells]
    by_class = all(design.labels_per_class() and design.held_out == designs[0].held_out for design in designs)

    def is_fixed(axis: str) -> bool:
        name = _STANDS_FOR.get(axis, axis)
        places = {(each["pool"], each["learner"], each.get(name)) for each, _ in cells}
        return len(places) == len({place[:2] for place in places})

    axes = ["per_class", "m"] if by_class else ["m"]
    return [*sorted([*axes, *parameters, "delta"], key=is_fixed), RATIO, LOG_LEVEL, "pool", "learner"]


def is_numeric(values: Sequence[object]) -> bool:
    return all(isinstance(value, Real) and not isinstance(value, bool) for value in values)


def setting_in_words(name: str, value: object) -> str:
    return f"{_SYMBOLS.get(name, name)} = {value_in_words(name, value)}"


def value_in_words(name: str, value: Any) -> str:
    return format(value, ".4g" if name in (RATIO, LOG_LEVEL) else ".12g") if isinstance(value, float) else str(value)


def _x(over: str, coordinates: Mapping[str, Any], report: Report) -> Any:
    splits = report.run.splits
    sizes = {RATIO: splits.m / splits.u, "per_class": splits.design.labels_per_class()}
    return {**sizes, LOG_LEVEL: -math.log(report.delta), **coordinates}[over]

"""What goes into a table's cells: rounding, the best entry, and the marks for vacuous and not applicable."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal
from typing import TYPE_CHECKING, Any

import pandas as pd

from boundlab import bounds as built_in
from boundlab.checking.report import Report, Row
from boundlab.checking.verdicts import Verdict
from boundlab.core.vocabulary import Status
from boundlab.reporting.markup import Cell, Line

if TYPE_CHECKING:
    from boundlab.checking.calibration_result import Calibration, Point
    from boundlab.comparison.comparing import Comparison

Grid = tuple[list[str], list[Line]]

NOT_APPLICABLE, VACUOUS = Cell("n/a", number=True), Cell("vacuous", number=True, italic=True)
_OUTWARD = {"upper": ROUND_CEILING, "lower": ROUND_FLOOR, None: ROUND_HALF_EVEN}
_LARGE = 1e6
_MOST_UNTESTED = 8  # beyond this they are counted, or most of the catalog would fill the page
_MOST_COLUMNS = 6  # of numbers that fit across a page beside a bound's name


def number(value: float, digits: int, side: str | None = None) -> Cell:
    """So many decimals, or a power of ten where they would show nothing. A bound is rounded to its safe side.

    >>> [number(value, 3, "upper").text for value in (0.1231, 0.1 + 0.2, 1.231e-7)]
    ['0.124', '0.300', '1.24e-7']
    """
    if not math.isfinite(value):
        return Cell(str(value), number=True)
    exact, rounding = Decimal(f"{value + 0.0:.15g}"), _OUTWARD[side]  # fifteen digits drop the binary noise
    if value == 0 or 10**-digits <= abs(value) < _LARGE:
        return Cell(f"{exact.quantize(Decimal(1).scaleb(-digits), rounding):f}", number=True)
    return Cell(f"{Context(prec=digits, rounding=rounding).plus(exact):.{digits - 1}e}", number=True)


def interval(ends: tuple[float, float], digits: int) -> Cell:
    return Cell(f"[{number(ends[0], digits, 'lower').text}, {number(ends[1], digits, 'upper').text}]", number=True)


@dataclass(frozen=True)
class Entry:
    """A bound's value. It competes for bold with the entries that are `about` the same; with none, if that is None."""

    value: float | None
    about: Any = None
    side: str = "upper"
    vacuous: bool = False


def bound_cells(entries: Sequence[Entry], digits: int) -> list[Cell]:
    best: dict[Any, float] = defaultdict(lambda: math.inf)
    for entry in entries:
        if entry.about is not None and entry.value is not None and not entry.vacuous:
            best[entry.about] = min(best[entry.about], entry.value)

    def cell(entry: Entry) -> Cell:
        if entry.vacuous or entry.value is None:
            return VACUOUS if entry.vacuous else NOT_APPLICABLE
        return replace(number(entry.value, digits, entry.side), bold=entry.value == best[entry.about])

    return [cell(entry) for entry in entries]


def about_the_learner(row: Row) -> bool:
    """Whether the row was tested on a fit of the learner, and not on the worst that its class allows."""
    return row.route not in (None, "supremum", "worst member")


def informative(row: Row) -> bool:
    """Whether the mean bound says something. A value of 1 or more does only for a loss that can exceed 1."""
    return row.mean_bound is not None and row.trivial_share != 1 and (row.mean_bound < 1 or not row.trivial_share)


def bound_label(name: str, status: str) -> str:
    return name if status == Status.PROVED else f"{name} ({status})"


def report_cells(report: Report, digits: int) -> list[Cell]:
    """The mean bound of each row. A mean over some of the splits cannot be ranked beside means over all."""

    def entry(row: Row) -> Entry:
        valid = row.status == Status.PROVED and row.verdict in (Verdict.HOLDS, Verdict.INCONCLUSIVE)
        ranked = valid and row.covered_share in (None, 1) and informative(row)
        about = (row.predictor, row.target) if ranked and row.margin is None else None
        return Entry(row.mean_bound, about, vacuous=row.trivial_share == 1)

    return bound_cells([entry(row) for row in report.rows], digits)


def of_report(report: Report, digits: int) -> Grid:
    """A block for each predictor and target, then the bounds that were not tested."""
    blocks: dict[str, list[Line]] = defaultdict(list)
    for row, mean in zip(report.rows, report_cells(report, digits), strict=True):
        line = [Cell(bound_label(row.name, row.status)), Cell(row.verdict + coverage(row))]
        if row.quantile is not None:
            counted = Cell(f"{row.violations:,} / {row.splits:,}", number=True)
            values = [mean, number(row.quantile, digits)]
            if row.margin is not None:  # each split has another member, so a mean and a quantile do not compare
                values = [Cell(f"margin {number(row.margin, digits, 'lower').text}"), NOT_APPLICABLE]
            blocks[f"{_words(row.target)} of {row.predictor}"].append([*line, counted, *values])
    untested = [(bound_label(row.name, row.status), row.verdict) for row in report.rows if row.quantile is None]
    if len(untested) > _MOST_UNTESTED:
        untested = [(f"{count} of the bounds", verdict) for verdict, count in Counter(v for _, v in untested).items()]
    blocks["Not tested"] = [[Cell(label), Cell(verdict), *[NOT_APPLICABLE] * 3] for label, verdict in untested]
    return ["Bound", "Verdict", "Violations", "Mean bound", _quantile(report)], _stacked(blocks)


def of_reports(reports: Mapping[Any, Report], digits: int) -> Grid:
    """A column of mean bounds for each report, and a block for each route and target."""
    blocks: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(lambda: [NOT_APPLICABLE] * len(reports)))
    truths: dict[str, list[Cell]] = defaultdict(lambda: [NOT_APPLICABLE] * len(reports))
    for column, report in enumerate(reports.values()):
        for row, mean in zip(report.rows, report_cells(report, digits), strict=True):
            if row.quantile is not None and about_the_learner(row):
                heading = f"{_words(row.target)}, by {row.route}"
                if remark := " (violated)" * (row.verdict == Verdict.VIOLATED) + coverage(row):
                    mean = replace(mean, text=mean.text + remark, number=False)
                blocks[heading][bound_label(row.name, row.status)][column] = mean
                truths[heading][column] = number(row.quantile, digits)
    levels = {_quantile(report) for report in reports.values()}
    truth = f"measured {levels.pop() if len(levels) == 1 else '1 - δ quantile'}"
    lines = {
        heading: [[Cell(label), *cells] for label, cells in (*block.items(), (truth, truths[heading]))]
        for heading, block in blocks.items()
    }
    return ["Mean bound", *map(str, reports)], _stacked(lines)


def of_comparison(comparison: "Comparison", digits: int) -> Grid:
    """A column for each point of a short sweep, and a row for each point of a long one. The exact limit is last."""
    curves = (*comparison.curves, comparison.limit)
    ranked = [
        curve is not comparison.limit
        and (curve.bound.status, curve.bound.side) == (Status.PROVED, "upper")
        and not (curve.caveats or curve.unlike)
        for curve in curves
    ]

    def cells(point: int) -> list[Cell]:
        entries = [
            Entry(None if math.isnan(value) else value, rank or None, curve.bound.side, bool(curve.vacuous[point]))
            for curve, rank in zip(curves, ranked, strict=True)
            for value in [float(curve.values[point])]
        ]
        return bound_cells(entries, digits)

    labels, xs = [curve.marked_label for curve in curves], [f"{x:.8g}" for x in comparison.x]
    by_point = [cells(point) for point in range(len(xs))]
    if len(xs) > _MOST_COLUMNS:
        return [comparison.varied, *labels], [[Cell(x, number=True), *row] for x, row in zip(xs, by_point, strict=True)]
    by_curve = zip(map(Cell, labels), *by_point, strict=True)
    return ["Bound", f"{comparison.varied} = {xs[0]}", *xs[1:]], list(by_curve)


def of_calibration(calibration: "Calibration", digits: int) -> Grid:
    """A block for each pool and route. A constant is rounded up, so that the printed one still holds."""
    blocks: dict[str, list[Line]] = {}
    for (pool, route), points in calibration.series.items():
        blocks[f"{pool}, by {route}"] = [
            [
                Cell(str(point.m), number=True),
                number(point.constant, digits, "upper"),
                interval(point.interval, digits),
                number(point.quantile, digits),
                Cell(f"{point.splits:,}{coverage(point)}", number=not coverage(point)),
            ]
            for point in points
        ]
    return ["m", "Measured constant", "Interval", _quantile(calibration), "Splits"], _stacked(blocks)


def of_frame(frame: pd.DataFrame, digits: int, rivals: Sequence[str]) -> Grid:
    """Any DataFrame. The `rivals` are columns of upper bounds on one risk, and the least in each row is bold."""
    known = built_in.catalog()
    sides = dict.fromkeys(("bound", "mean_bound"), "upper") | {name: bound.side for name, bound in known.items()}
    places = [place for place, name in enumerate(frame.columns) if name in rivals]
    valid = {
        name: name not in known or (known[name].status, known[name].side) == (Status.PROVED, "upper") for name in rivals
    }
    names, lines = list(frame.columns), []
    for values in frame.itertuples(index=False, name=None):
        line = [_any_cell(value, digits, sides.get(name)) for name, value in zip(names, values, strict=True)]
        entries = [
            Entry(None)
            if pd.isna(value := values[place])
            else Entry(value, valid[names[place]] or None, sides.get(names[place], "upper"), vacuous=value >= 1)
            for place in places
        ]
        for place, cell in zip(places, bound_cells(entries, digits), strict=True):
            line[place] = cell
        lines.append(line)
    header = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in names]
    return header, list(lines)


def _any_cell(value: Any, digits: int, side: str | None) -> Cell:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return Cell(NOT_APPLICABLE.text)
    if pd.api.types.is_float(value):
        return number(float(value), digits, side)
    if isinstance(value, tuple) and len(value) == 2 and all(map(pd.api.types.is_float, value)):
        return interval(value, digits)
    return Cell(str(value), number=pd.api.types.is_integer(value))


def _stacked(blocks: Mapping[str, Iterable[Line]]) -> list[Line]:
    return [line for heading, block in blocks.items() if block for line in (heading, *block)]


def coverage(row: "Row | Point") -> str:
    return "" if row.covered_share in (None, 1) else f" (covers {math.floor(100 * (row.covered_share or 0))}%)"


def _quantile(result: "Report | Calibration") -> str:
    return f"{100 * (1 - result.delta):g}% quantile"


def _words(target: str) -> str:
    return target.replace("_", " ").capitalize()

"""A study's panels as a paper's table, and as a short text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from string import ascii_lowercase
from typing import Any

from boundlab.checking.intervals import quantile_name
from boundlab.checking.panels import Panels, Point, is_numeric, setting_in_words, value_in_words
from boundlab.checking.report import Report
from boundlab.checking.report_tables import VIA, coverage, in_doubt, rank, readings, refutations, violations_in_words
from boundlab.checking.rows import grouped, known_false, suspects
from boundlab.checking.selection import selection
from boundlab.checking.verdicts import Verdict
from boundlab.core.table import NOT_APPLICABLE, Cell, Column, Table, with_least_in_bold
from boundlab.core.text import Rounding, counted

_MOST_COLUMNS = 9  # of numbers; with more, the pools go one under the other
_MOST_BESIDE_ROUTES = 5  # with more, a page or a screen has no room to spell the routes out
_MOST_UNTESTED = 12  # in a longer list of bounds, a built-in one gets no line in a block where it does not apply
_NAMES = {"per_class": "labels per class", "delta": "δ"}
_NOT_RUN = Cell("", numeric=True)

_Place = tuple[str, Any]  # of a column: its pool, if pools stand side by side, and its x


def paper_table(panels: Panels) -> Table:
    """Mean bounds by pools and x, with a block for each learner."""
    bounds, false = panels.bounds, known_false(panels.every_row)
    labels = {name: row.marked(*([false[name]] if name in false else []), paper=True) for name, row in bounds.items()}
    table = _table(panels, labels, _MOST_COLUMNS)
    places, _ = _blocks(panels, _MOST_COLUMNS)
    return _narrowed(table, panels[0].over, places) if len(places) > _MOST_BESIDE_ROUTES else table


def _narrowed(table: Table, over: str, places: Sequence[_Place]) -> Table:
    """Bare numbers over the columns, and a letter for each route, which the last line explains."""
    columns = [Column(f"Mean bound, by {_NAMES.get(over, over)}"), Column("Route")]
    columns += [Column(value_in_words(over, x), Rounding.UP, group=pool) for pool, x in places]
    ways = dict.fromkeys(line[1] for line in table.rows if not isinstance(line, str) and line[1])
    letters = dict(zip(ways, ascii_lowercase, strict=False))
    lines = [line if isinstance(line, str) else [line[0], letters.get(line[1], ""), *line[2:]] for line in table.rows]
    key = "Routes: " + "; ".join(f"({letter}) {way}" for way, letter in letters.items())
    return Table(columns, [*lines, key] if letters else lines)


def in_brief(panels: Panels, reports: Sequence[Report], parameters: Collection[str]) -> Iterator[str | Table]:
    """Every violated bound is shown, and so is each of the user's own."""
    cells = [point.coordinates for point in panels.points]
    splits = reports[0].run.splits
    counts = sorted({len(report.run) for report in reports})
    each = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    designs = {report.run.splits.design.describe(splits.seed) for report in reports}
    drawn = min(designs) if len(designs) == 1 else f"{splits.design.name}, with seed {splits.seed}"
    learners, pools = len({cell["learner"] for cell in cells}), len({cell["pool"] for cell in cells})
    deltas = ", ".join(f"{delta:g}" for delta in sorted({report.delta for report in reports}))
    setting = f"{counted(len(reports), 'check')} of {each} splits ({drawn}), delta = {deltas}"
    yield violations_in_words(panels.every_row, f"{counted(learners, 'learner')} on {counted(pools, 'pool')}")
    yield from _violations(panels)
    yield from _tightest(panels)
    bounds = panels.bounds
    names = panels.leading() or [name for name, row in bounds.items() if row.well_known]
    rows = [row for row in panels.shown_rows if row.key in names]
    shown = {name: bounds[name].marked() for name in names if any(row.key == name for row in rows)}
    yield from ("", setting, _table(panels, shown, _MOST_BESIDE_ROUTES), "")
    if any(row.about_a_fit and row.reference for row in rows):
        yield VIA
    if any(row.mean_is_vacuous for row in rows):
        yield "* Vacuous: the mean bound says nothing."
    yield from _not_applicable(panels, shown)
    if panels[0].over in parameters and (chosen := selection(panels, shown)).rows:
        yield from (*chosen.parts(), "")
    yield from readings(reports[0].rows)
    inconclusive = dict.fromkeys(row.key for row in rows if row.verdict is Verdict.INCONCLUSIVE)
    if undecided := [name for name in inconclusive if name not in _suspects(panels)]:
        yield f"Too few splits to show that these hold throughout: {', '.join(undecided)}."
    yield from (f"Not shown: {name}: {_why_not_shown(name, reports)}." for name in names if name not in shown)
    yield from (f"No verdict: {reason}." for reason in dict.fromkeys(row.reason for row in rows if row.reason))
    yield from (f"Left out: {why}." for why in dict.fromkeys(why for report in reports for why in report.omitted))
    hidden = f"{counted(len(bounds) - len(names), 'more bound')} and " if len(names) < len(bounds) else ""
    yield f"A verdict is about its pool only. --all, or study.in_full(), shows {hidden}the detail."


def _tightest(panels: Panels) -> Iterator[str]:
    suspect, points = _suspects(panels), panels.points
    rivals = ([row for row in point.rows.values() if row.competes and row.key not in suspect] for point in points)
    wins = Counter(min(rows, key=rank).key for rows in rivals if rows)
    if wins:
        counts = ", ".join(f"{name} in {count}" for name, count in wins.most_common())
        others = "" if wins.total() == len(points) else " In the others, no valid bound says anything."
        yield f"The tightest bound is {counts} of the {counted(len(points), 'check')}.{others}"


def _suspects(panels: Panels) -> set[str]:
    reports = (point.report for point in panels.points)
    return {name for report in reports for name in suspects(report.rows, report.delta)}


def _violations(panels: Panels) -> Iterator[str]:
    points = {point.where: point for point in panels.points}.values()
    rows = [(point, row) for point in points for row in point.report.rows]
    for name in panels.bounds:
        if found := [(point, row) for point, row in rows if row.key == name and row.verdict is Verdict.VIOLATED]:
            point, row = max(found, key=lambda pair: min(map(abs, pair[1].interval or [0])) / pair[0].report.delta)
            how = "fails with probability" if row.sense == "probability" else "has mean truth - bound"
            yield (
                f"Violated: {name}, in {len({point.where for point, _ in found})} of {len(points)} checks. "
                f"The worst {how} {row.failure}, by {row.route}, {point.where}."
            )
    yield from refutations(panels.every_row)
    false = known_false(panels.every_row)
    doubted = [(point, row) for point, row in rows if row.casts_doubt(point.report.delta) and row.key not in false]
    doubted.sort(key=lambda pair: pair[1].violations / pair[1].splits)
    yield from {row.key: in_doubt(row, f", {point.where}") for point, row in doubted}.values()


def _not_applicable(panels: Panels, shown: Collection[str]) -> Iterator[str]:
    missing: dict[tuple[str, str], list[Point]] = {}
    for block in _blocks(panels, _MOST_BESIDE_ROUTES)[1].values():
        for name, point in product(_listed(shown, block.values(), panels), block.values()):
            if name not in point.rows and not point.is_violated(name):
                missing.setdefault((name, _why_not_shown(name, [point.report])), []).append(point)
    for (name, why), points in missing.items():
        yield f"n/a: {name}{_where(points, panels.points)}: {why}."


def _where(points: Sequence[Point], every: Sequence[Point]) -> str:
    """The coordinates of these checks. Each is left out if it is all that the study has."""
    words, prepositions = "", {"learner": "for", "pool": "on"}
    for name in prepositions | dict(points[0].coordinates):
        values = dict.fromkeys(point.coordinates.get(name) for point in points)
        if len(values) < len({point.coordinates.get(name) for point in every}):
            words += f" {prepositions.get(name, f'at {name} =')} {', '.join(map(str, values))}"
    return words


def _why_not_shown(name: str, reports: Sequence[Report]) -> str:
    rows = [row for report in reports for row in report.rows if row.key == name]
    tested = grouped((row for row in rows if row.route), "target", "route")
    if not tested:
        return str(rows[0].reason)
    if all(row.mean_bound is None for row in rows):
        return "its hypotheses hold on none of the splits"
    if reports[0].run.splits.design.held_out and not any(row.about_a_fit for row in rows):
        return "a design with held-out rows serves only bounds for one predictor; for a class, give m in its place"
    return f"it was tested only on {', '.join(f'the {target.words} by {route}' for target, route in tested)}"


def _blocks(panels: Panels, most_columns: int) -> tuple[list[_Place], dict[str, dict[_Place, Point]]]:
    """The columns of a table, and under each heading the point of each column."""
    places = list(dict.fromkeys((panel.names("pool"), x) for panel in panels for x in panel.x))
    side_by_side = len(places) <= most_columns and len({pool for pool, _ in places}) > 1
    if not side_by_side:
        places = list(dict.fromkeys(("", x) for _, x in places))
    pools = list(dict.fromkeys(pool for pool, _ in places))
    if is_numeric([x for _, x in places]):
        places.sort(key=lambda place: place[1])
    places.sort(key=lambda place: pools.index(place[0]))

    blocks: dict[str, dict[_Place, Point]] = {}
    for panel in panels:
        names = panel.names("learner") if side_by_side else panel.names("learner", "pool")
        heading = (names and names + ": ") + ", ".join([panel.view.words + panel.held_out, *panel.settings.values()])
        pool = panel.names("pool") if side_by_side else ""
        blocks.setdefault(heading, {}).update({(pool, point.x): point for point in panel.points})
    return places, blocks


def _listed(names: Iterable[str], points: Iterable[Point], panels: Panels) -> list[str]:
    bounds = panels.bounds
    always = {name for name, row in bounds.items() if len(bounds) <= _MOST_UNTESTED or not row.builtin}
    listed = always.union(known_false(panels.every_row), *(point.rows for point in points))
    return [name for name in names if name in listed]


def _table(panels: Panels, labels: Mapping[str, str], most_columns: int) -> Table:
    """`labels` has the bounds to show, by their keys."""
    over = panels[0].over
    places, blocks = _blocks(panels, most_columns)
    suspect = _suspects(panels)
    lines: list[Sequence[object] | str] = []
    for heading, points in blocks.items():
        own = {name: labels[name] for name in _listed(labels, points.values(), panels)}
        lines += [heading, *_block([points.get(place) for place in places], own, suspect)]
    columns = [Column(_title(over, x, place == 0), Rounding.UP, group=pool) for place, (pool, x) in enumerate(places)]
    return Table([Column("Mean bound"), Column("Route"), *columns], lines)


def _title(over: str, x: Any, first: bool) -> str:
    """A long name stands over the first column only."""
    if over in ("pool", "learner"):
        return x
    if over == "per_class":
        return f"{x} per class"
    return setting_in_words(over, x) if first or over in ("m", "delta") else value_in_words(over, x)


def _block(points: Sequence[Point | None], labels: Mapping[str, str], suspect: Collection[str]) -> list[list[object]]:
    """A line for each bound and one for each measured figure. `points` has one for each column, or None."""
    present = [point for point in points if point]
    lines = [
        (name, way)
        for name in labels
        for way in dict.fromkeys(p.rows[name].way_in_words for p in present if name in p.rows) or [""]
    ]
    sides = ["upper", "lower"] if any(point.lower_quantile for point in present) else ["upper"]
    quantiles = [quantile_name(*(point.report.delta for point in present), side=side) for side in sides]
    heads = [
        *((labels[name], way) for name, way in lines),
        *((f"Measured {name}", "") for name in [*quantiles, "mean"]),
    ]
    columns = [_column(point, lines, suspect, len(sides)) if point else [_NOT_RUN] * len(heads) for point in points]
    return [[*head, *cells] for head, *cells in zip(heads, *columns, strict=True)]


def _column(point: Point, lines: Sequence[tuple[str, str]], suspect: Collection[str], sides: int) -> list[Cell]:
    """The least valid entry is bold. A bound that is false or in doubt anywhere in the study is valid nowhere."""
    cells, contests = [], []
    for name, way in lines:
        row = point.rows.get(name)
        if row is None or row.way_in_words != way:
            cell, valid = _NOT_RUN if row else NOT_APPLICABLE, False
        else:
            note = "" if row.mean_is_vacuous else coverage(row.covered_share)
            cell = Cell(row.mean_bound, rounding=row.rounding, vacuous=row.mean_is_vacuous, note=note)
            cell = replace(cell, note=f"{cell.note} (no verdict)") if row.verdict is Verdict.NONE else cell
            valid = row.competes
        if point.is_violated(name) and cell is not _NOT_RUN:
            cell = Cell(Verdict.VIOLATED.value)
        cells.append(cell)
        contests.append(True if valid and name not in suspect else None)
    quantiles = [each.cell() if each else NOT_APPLICABLE for each in (point.quantile, point.lower_quantile)[:sides]]
    measured = [*quantiles, Cell(point.mean, rounding=Rounding.NEAREST, numeric=True)]
    return [*with_least_in_bold(cells, contests), *measured]

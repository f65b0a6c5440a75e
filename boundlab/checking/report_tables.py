"""The rows of one report, or of several side by side, as a paper's table."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from boundlab.checking.quantiles import quantile_name
from boundlab.checking.rows import Row, known_false, suspects, truth_beside
from boundlab.core.table import NOT_APPLICABLE, Cell, Column, Table, under_headings, with_least_in_bold
from boundlab.core.text import Rounding

_MOST_UNTESTED = 8  # beyond this they are counted, or most of the catalog would fill the page


def of_rows(rows: Sequence[Row], delta: float) -> Table:
    """A block for each predictor and target, then the bounds that were not tested."""
    blocks: dict[str, list[list[object]]] = defaultdict(list)
    false = known_false(rows)
    for row, mean in zip(rows, _mean_bounds(rows, delta), strict=True):
        if row.route:
            name, truth = truth_beside(row, delta)
            named = "" if row.limits_a_split else f"{name} "
            values: list[object] = [mean, replace(truth.cell(), prefix=named + truth.cell().prefix)]
            if row.margin is not None:  # each split has another member, so a mean and a quantile do not compare
                prefix = "least margin seen " if row.quantile is None else "margin "
                values = [Cell(row.margin, rounding=Rounding.DOWN, prefix=prefix), NOT_APPLICABLE]
            violations = Cell(row.counts, numeric=True)
            heading = f"{row.target.words.capitalize()} of {row.predictor}"
            if row.about_a_fit and row.reference:
                heading += f", by {row.route}"
            elsewhere = "" if false.get(row.key, row.verdict) == row.verdict else f" ({false[row.key]} elsewhere)"
            verdict = row.verdict + elsewhere + coverage(row.covered_share)
            failure = row.interval if row.interval and row.sense == "probability" else NOT_APPLICABLE
            blocks[heading].append([row.paper_label, verdict, violations, *values, failure])
    untested = [(row.paper_label, row.verdict) for row in rows if not row.route]
    if len(untested) > _MOST_UNTESTED:
        untested = [(f"{count} of the bounds", verdict) for verdict, count in Counter(v for _, v in untested).items()]
    blocks["Not tested"] = [[label, verdict, *[NOT_APPLICABLE] * 4] for label, verdict in untested]
    columns = [Column("Bound"), Column("Verdict"), Column("Violations"), Column("Mean bound", Rounding.UP)]
    return Table([*columns, Column(quantile_name(delta)), Column("P(bound fails)")], under_headings(blocks))


def side_by_side(reports: Mapping[str, Sequence[Row]], deltas: set[float]) -> Table:
    """A column of mean bounds on the learner's fits for each report, and a block for each route and target."""
    blocks: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(lambda: [NOT_APPLICABLE] * len(reports)))
    truths = blocks.copy()
    for column, rows in enumerate(reports.values()):
        false = known_false(rows)
        for row, mean in zip(rows, _mean_bounds(rows, min(deltas)), strict=True):
            if row.about_a_fit:
                heading = f"{row.target.words.capitalize()}, by {row.route}"
                note = (f" ({false[row.key]})" if row.key in false else "") + coverage(row.covered_share)
                blocks[heading][row.paper_label][column] = replace(mean, note=note)
                name, truth = truth_beside(row, *deltas)
                truths[heading][f"measured {name}"][column] = truth.cell()
    lines = {
        heading: [[label, *cells] for label, cells in (block | truths[heading]).items()]
        for heading, block in blocks.items()
    }
    return Table([Column("Mean bound"), *(Column(name, Rounding.UP) for name in reports)], under_headings(lines))


def coverage(share: float | None) -> str:
    return "" if share is None or share == 1 else f" (covers {math.floor(100 * share)}%)"


def _mean_bounds(rows: Sequence[Row], delta: float) -> list[Cell]:
    """The best valid mean for each predictor and target is bold. One over some of the splits is not ranked."""
    doubted = suspects(rows, delta)
    cells = [Cell(row.mean_bound, rounding=row.rounding, vacuous=row.mean_is_vacuous, numeric=True) for row in rows]
    contests = [(row.predictor, row.target) if row.competes and row.key not in doubted else None for row in rows]
    return with_least_in_bold(cells, contests)

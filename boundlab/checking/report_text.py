"""A report's rows as a terminal or a notebook shows them."""

import math
from collections.abc import Iterator, Sequence

from boundlab.checking.rows import LENGTH_MARK, Route, Row, grouped, known_false, truth_beside
from boundlab.checking.verdicts import CONFIDENCE, Method, Verdict
from boundlab.core.table import Column, Table
from boundlab.core.text import rounded_down, rounded_up
from boundlab.core.vocabulary import Status


def every_row(rows: Sequence[Row], delta: float) -> Iterator[str | Table]:
    """A block for each route, predictor and target of the learner's fits; the whole class; what was not tested."""
    tested = [row for row in rows if row.route]
    in_order = sorted(tested, key=lambda row: (not row.about_a_fit, row.about_the_hold_out))
    for heading in dict.fromkeys(map(_heading, in_order)):
        yield from ("", heading, _table(sorted((row for row in tested if _heading(row) == heading), key=rank), delta))
    for sentence in [*refutations(rows), *readings(rows)]:
        yield from ("", sentence)
    for (verdict,), untested in grouped((row for row in rows if not row.route), "verdict").items():
        yield from ("", verdict.capitalize())
        for same in grouped(untested, "reason").values():
            yield f"- {with_reason(same)}"
    if any(row.interval and not row.exact for row in tested):
        yield from (
            "",
            f"A verdict is about this pool only. The intervals hold together with {CONFIDENCE:.1%} confidence.",
        )


def with_reason(rows: Sequence[Row]) -> str:
    """Untested bounds, and the reason that they share."""
    reason = str(rows[0].reason)
    if len(rows) > 1 and reason.startswith("it "):
        reason = "each " + reason.removeprefix("it ")
    return f"{', '.join(row.key for row in rows)}: {reason}"


def refutations(rows: Sequence[Row], shown: Sequence[Row] = ()) -> list[str]:
    """A sentence for each bound with a counterexample that is not violated anyway, and each refuted one `shown`."""
    found = known_false(rows)
    examples = {row.key: f"see `boundlab refute {row.name}`" for row in shown if row.status is Status.REFUTED}
    examples |= {row.key: row.counterexample for row in rows if row.counterexample}
    unseen = {name: example for name, example in examples.items() if found.get(name) != Verdict.VIOLATED}
    return [f"Refuted: {name} is false on another pool: {example}." for name, example in unseen.items()]


def readings(rows: Sequence[Row]) -> list[str]:
    alike = grouped((row for row in rows if row.reading), "reading")
    return [
        f"Read {', '.join(dict.fromkeys(row.key for row in same))} {reading}." for (reading,), same in alike.items()
    ]


def _heading(row: Row) -> str:
    kind = "".join(f", {words}" for words in row.other_claims)
    if row.about_a_fit:
        through = f", through {row.reference}" if row.reference else ""
        return f"By {row.route}: {row.target.words} of {row.predictor}{through}{kind}"
    if row.route is Route.SEARCH:
        return f"By search: the worst member found in the class{kind}. A search can refute a bound, but not confirm it"
    return f"By supremum and worst member: every member of {row.reference or 'the class'}{kind}"


def _table(rows: list[Row], delta: float) -> Table:
    first = rows[0]
    columns = [Column("bound"), Column("verdict"), Column("violations"), Column(first.failure_title), Column("method")]
    columns += [Column("mean bound", first.rounding), Column(truth_beside(first, delta)[0]), Column("note")]
    lines = [_cells(row, delta) for row in rows]
    return (
        Table(columns, lines) if any(line[-1] for line in lines) else Table(columns[:-1], [line[:-1] for line in lines])
    )


def rank(row: Row) -> tuple[bool, bool, float, bool]:
    """Violated bounds first, then from the tightest. Of one bound under two names, the better known."""
    return row.verdict is not Verdict.VIOLATED, row.mean_bound is None, row.mean_bound or 0, not row.well_known


def _cells(row: Row, delta: float) -> list[object]:
    # The member nearest to failing differs by split, so its mean bound cannot be set beside a quantile.
    values: list[object] = ["-", "-"]
    if row.margin is None:
        values = ["-" if row.mean_bound is None else row.mean_bound, truth_beside(row, delta)[1].cell()]
    notes = "; ".join(filter(None, [_compared_with(row), _parts_of(row), _status(row), *_caveats(row)]))
    return [
        row.key if row.length is None else f"{row.key} ({LENGTH_MARK})",
        row.verdict,
        row.counts,
        row.failure if row.interval else "-",
        row.method or "-",
        *values,
        notes,
    ]


def _compared_with(row: Row) -> str:
    if row.margin is None:
        return "" if row.about_a_fit else row.target.words
    if row.quantile is None:  # too few splits to say what share delta of them would allow
        return f"least margin on these splits: {rounded_down(row.margin, 2)}"
    if row.margin < 0:
        return f"would have to be {rounded_up(-row.margin, 2)} higher"
    return f"could be {rounded_down(row.margin, 2)} lower before it fails"


def _parts_of(row: Row) -> str:
    """The three parts of a bound through a reference."""
    return "" if row.slack is None else f"{row.reference_risk:.3f} + {row.slack:.3f} + {row.disagreement:.3f}"


def _status(row: Row) -> str:
    return "" if row.status is Status.PROVED else f"status: {row.status}"


def _caveats(row: Row) -> list[str]:
    notes = []
    if row.covered_share is not None and row.covered_share < 1:
        notes.append(f"covers {math.floor(1000 * row.covered_share) / 10:g}% of splits")
    if row.trivial_share and row.verdict is not Verdict.VACUOUS:
        notes.append(f"vacuous on {100 * row.trivial_share:.3g}% of splits")
    if row.searched_stability:
        notes.append("beta from below")
    if row.sampled_argument and row.method is Method.UNION:
        notes.append("its sampled complexity is held fixed")
    return [*notes, row.reason] if row.reason else notes

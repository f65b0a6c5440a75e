"""A report's rows as a terminal or a notebook shows them."""

import math
from collections.abc import Iterator, Sequence

from boundlab.checking.rows import LENGTH_MARK, Route, Row, grouped, known_false, truth_beside
from boundlab.checking.verdicts import CONFIDENCE, Method, Verdict
from boundlab.core.table import Column, Table
from boundlab.core.text import rounded_down, rounded_up
from boundlab.core.vocabulary import Status

_FEWEST_ON_ONE_LINE = 3


def every_row(rows: Sequence[Row], delta: float) -> Iterator[str | Table]:
    """A block for each route, predictor and target of the learner's fits; the whole class; what was not tested."""
    tested = [row for row in rows if row.route]
    of_fits = grouped(
        (row for row in tested if row.about_a_fit), "route", "predictor", "target", "reference", "sense", "side"
    )
    for (route, predictor, target, reference, *_), block in sorted(
        of_fits.items(), key=lambda item: item[1][0].about_the_hold_out
    ):
        through = f", through {reference}" if reference else ""
        yield from ("", f"By {route}: {target.words} of {predictor}{through}{_kind(block[0])}", *_block(block, delta))
    for whole in grouped((row for row in tested if not row.about_a_fit), "reference", "sense", "side").values():
        yield from ("", _whole_class_heading(whole) + _kind(whole[0]), *_whole_class_block(whole, delta))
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


def _kind(row: Row) -> str:
    return "".join(f", {words}" for words in row.other_claims)


def _block(rows: list[Row], delta: float) -> Iterator[str | Table]:
    """A table from the tightest bound on. Three or more vacuous bounds are printed on one line."""
    rows = sorted(rows, key=rank)
    vacuous = [row for row in rows if _plainly_vacuous(row)]
    on_one_line = [
        same for same in grouped(vacuous, "quantile", "quantile_interval").values() if len(same) >= _FEWEST_ON_ONE_LINE
    ]
    if in_table := [row for row in rows if not any(row in same for same in on_one_line)]:
        yield _table(in_table, delta)
    for same in on_one_line:
        name, truth = truth_beside(same[0], delta)
        yield f"vacuous, against a {name} of {truth}: {_means_of(same)}"


def _whole_class_heading(rows: list[Row]) -> str:
    if any(row.route is Route.SEARCH for row in rows):
        return "By search: the worst member found in the class. A search can refute a bound, but not confirm it"
    return f"By supremum and worst member: every member of {rows[0].reference or 'the class'}"


def _whole_class_block(rows: list[Row], delta: float) -> Iterator[str | Table]:
    """One table, in which each row's note says what it was compared with. The vacuous bounds follow on one line."""
    rows = sorted(
        rows, key=lambda row: (row.verdict is not Verdict.VIOLATED, row.target, row.margin is None, rank(row))
    )
    if in_table := [row for row in rows if not _plainly_vacuous(row)]:
        yield _table(in_table, delta)
    if vacuous := [row for row in rows if _plainly_vacuous(row)]:
        yield f"vacuous: {_means_of(sorted(vacuous, key=rank))}"


def _plainly_vacuous(row: Row) -> bool:
    return row.verdict is Verdict.VACUOUS and bool(row.mean_bound) and not (_status(row) or _caveats(row))


def _prior(row: Row) -> list[str]:
    return [] if row.length is None else [LENGTH_MARK]


def _means_of(rows: list[Row]) -> str:
    return ", ".join(f"{row.marked(*_prior(row))}={rounded_up(row.mean_bound or 0)}" for row in rows)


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

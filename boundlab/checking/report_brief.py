"""A report in about 25 lines: the learner's own fit first, with the best-known bounds and the tightest of the rest."""

from collections.abc import Iterator, Sequence

from boundlab.checking.report_tables import coverage
from boundlab.checking.report_text import (
    SCOPE,
    grouped,
    means_of,
    parts_of,
    rank,
    refutations,
    route_heading,
    table_with_notes,
    three_digits,
    with_reason,
)
from boundlab.checking.rows import Row
from boundlab.checking.verdicts import Verdict, quantile_name
from boundlab.core.table import Column, Table, under_headings
from boundlab.core.text import Rounding, counted
from boundlab.core.vocabulary import Target

# The bounds that are shown by default, however loose they are.
HEADLINE = (
    *("hypergeometric", "serfling", "hoeffding", "hoeffding_fpc", "growth"),
    *("stlc_vc", "stlc_concentration", "stlc_localized", "stlc_kernel", "stlc_kernel_sharper"),
)
ALWAYS_EXPLAINED = ("serfling", "growth", "stlc_vc")
_TABLE_ROWS = 8
_MOST_NAMED = 2  # bounds with one verdict on a whole class; more are counted
_MOST_EXPLAINED = 12  # bounds; in a longer report, the reasons are left to the full text


def in_brief(rows: Sequence[Row], delta: float, *, hold_out_first: bool) -> Iterator[str | Table]:
    """Every violated row is shown, and so is each of the user's own bounds."""
    shown = _chosen([row for row in rows if row.route], hold_out_first)
    fits = sorted((row for row in shown if row.about_a_fit), key=lambda row: _remoteness(row, hold_out_first))
    for block in grouped(fits, "about_the_hold_out", "target", "quantile").values():
        first = block[0]
        subject = first.predictor if first.about_the_hold_out else "the fit on all labels"
        yield ""
        quantile = three_digits(first.quantile or 0)
        yield f"{first.target.words.capitalize()} of {subject}: {quantile_name(delta)} {quantile}"
        yield from _block(block)
    yield from _whole_class([row for row in rows if row.route and not row.about_a_fit], shown)
    yield from refutations(rows)
    untested = [row for row in rows if not row.route]
    few = len({row.key for row in rows}) <= _MOST_EXPLAINED
    explained = [row for row in untested if few or _is_users(row) or row.name in ALWAYS_EXPLAINED]
    for same in grouped(explained, "verdict", "reason").values():
        yield f"{same[0].verdict.capitalize()}: {with_reason(same)}."
    hidden = len(rows) - len(shown) - len(explained)
    more = f" See {counted(hidden, 'more row')} with --all, or report.in_full()." if hidden else ""
    yield SCOPE + more


def _chosen(tested: list[Row], hold_out_first: bool) -> list[Row]:
    """Each bound's nearest and tightest row comes before any second one."""
    ordered = sorted(tested, key=lambda row: (_remoteness(row, hold_out_first), rank(row)))
    leads = [same[0] for same in grouped(ordered, "key").values()]
    needed = [row for row in ordered if row.verdict is Verdict.VIOLATED]
    needed += [row for row in leads if row.name in HEADLINE or _is_users(row)]
    nearest = _remoteness(ordered[0], hold_out_first) if ordered else None
    needed += [row for row in ordered if row.name in HEADLINE and _remoteness(row, hold_out_first) == nearest]
    chosen = list(dict.fromkeys(needed))
    room = _TABLE_ROWS - sum(not _on_one_line(row) for row in chosen)
    if len(leads) > _TABLE_ROWS:
        values = {row.mean_bound for row in chosen}  # some bounds are one bound under two names
        others = [row for row in leads if row.informative and row.mean_bound not in values]
        return chosen + others[: max(room, 2)]
    chosen += [row for row in leads if row not in chosen]
    return chosen + [row for row in ordered if row not in chosen and row.about_a_fit][: max(room, 0)]


def _remoteness(row: Row, hold_out_first: bool) -> tuple[bool, bool, bool]:
    """The fit that the report is about, then the other fit, then a class. The test risk comes before other targets."""
    return not row.about_a_fit, row.about_the_hold_out != hold_out_first, row.target is not Target.TEST_RISK


def _is_users(row: Row) -> bool:
    return not row.builtin or row.key != row.name


def _on_one_line(row: Row) -> bool:
    return row.verdict is Verdict.VACUOUS and row.mean_bound is not None and not _is_users(row)


def _block(rows: list[Row]) -> Iterator[str | Table]:
    """A table with a heading for each route, and the vacuous bounds on one line."""
    rows = sorted(rows, key=rank)
    in_table = [row for row in rows if not _on_one_line(row)]
    blocks = {
        route_heading(same[0]): list(map(_cells, same)) for same in grouped(in_table, "route", "reference").values()
    }
    if in_table:
        explained = "= reference + slack + disagreement" if any(row.reference for row in in_table) else "note"
        columns = [
            Column("bound"),
            Column("verdict"),
            Column("violations"),
            Column("mean", Rounding.UP),
            Column(explained),
        ]
        lines = list(map(_cells, in_table)) if in_table[0].about_the_hold_out else under_headings(blocks)
        yield table_with_notes(columns, lines)
    if vacuous := [same[0] for same in grouped(filter(_on_one_line, rows), "key").values()]:
        yield f"Vacuous: {means_of(vacuous)}"
    for reason in dict.fromkeys(row.reason for row in rows if row.reason):
        yield f"No verdict: {reason}."


def _cells(row: Row) -> list[object]:
    mean = "-" if row.mean_bound is None else row.mean_bound
    note = parts_of(row) + coverage(row.covered_share)
    return [row.marked_label, row.verdict, f"{row.violations:,} / {row.splits:,}", mean, note.strip()]


def _whole_class(rows: list[Row], shown: list[Row]) -> Iterator[str]:
    """The verdicts on the worst member of a class, and a line for each row that was chosen."""
    yield ""
    if rows:
        findings = "; ".join(_finding(same) for same in grouped(rows, "verdict").values())
        one_class = len({row.reference for row in rows}) == 1
        named = f" ({rows[0].reference})" if one_class and rows[0].reference else ""
        yield f"Tested on each split's worst member of a class{named}: {findings}."
    for row in rows:
        if row in shown:
            yield f"- {row.marked()}: {row.verdict}, {row.violations:,} / {row.splits:,}, for {row.predictor}."


def _finding(rows: list[Row]) -> str:
    """A clause about rows that share a verdict, such as "growth holds" or "7 bounds are vacuous"."""
    names, verdict = list(dict.fromkeys(row.key for row in rows)), rows[0].verdict
    subject = " and ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "bound")
    irregular = {Verdict.HOLDS: ("holds", "hold"), Verdict.NONE: ("has no verdict", "have no verdict")}
    singular, plural = irregular.get(verdict, (f"is {verdict}", f"are {verdict}"))
    return f"{subject} {singular if len(names) == 1 else plural}"

"""A report in about 25 lines: the learner's own fit first, with the best-known bounds and the tightest of the rest."""

from collections.abc import Iterator, Sequence

from boundlab.checking.report_tables import coverage
from boundlab.checking.report_text import (
    SCOPE,
    means_of,
    parts_of,
    rank,
    readings,
    refutations,
    table_with_notes,
    with_reason,
)
from boundlab.checking.rows import Row, grouped, truth_beside
from boundlab.checking.verdicts import Verdict
from boundlab.checking.view import ALL_LABELS, views
from boundlab.core.table import Column, Table, under_headings
from boundlab.core.text import counted
from boundlab.core.vocabulary import Subject, Target

_MOST_BOUNDS = 8  # with more, each stands only where it first applies
_MOST_OTHERS = 2  # of those, beside the best-known and the user's
_MOST_NAMED = 2  # bounds with one verdict on a whole class; more are counted
_MOST_EXPLAINED = 12  # bounds; in a longer report, the reasons are left to the full text


def in_brief(rows: Sequence[Row], delta: float, *, holds_out: bool) -> Iterator[str | Table]:
    """Every violated row is shown, and so is each of the user's own bounds."""
    shown, bounds = _chosen(rows, holds_out), len({row.key for row in rows})
    for block in grouped(
        (row for row in shown if row.about_a_fit), "about_the_hold_out", "target", "sense", "side"
    ).values():
        first = max(block, key=lambda row: row.splits)
        fit = first.predictor if first.about_the_hold_out else ALL_LABELS
        name, truth = truth_beside(first, delta)
        yield from ("", f"{first.target.words.capitalize()} of {fit}: {name} {truth}")
        yield from _block(block)
    yield from _whole_class([row for row in rows if row.route and not row.about_a_fit], shown)
    yield from refutations(rows)
    yield from readings(rows)
    untested = [row for row in rows if not row.route]
    expected = [row for row in untested if row.is_users or (row.well_known and row.subject is not Subject.LEARNER)]
    explained = untested if bounds <= _MOST_EXPLAINED else expected
    for same in grouped(explained, "verdict", "reason").values():
        yield f"{same[0].verdict.capitalize()}: {with_reason(same)}."
    hidden = len(rows) - len(shown) - len(explained)
    more = f" See {counted(hidden, 'more row')} with --all, or report.in_full()." if hidden else ""
    yield SCOPE + more


def _chosen(rows: Sequence[Row], holds_out: bool) -> list[Row]:
    """The rows of the views of the learner's fits, in their order, and the other rows that must be seen."""
    of_fits = [row for view in views([rows], holds_out=holds_out) for row in view.rows]
    violated = [row for row in rows if row.verdict is Verdict.VIOLATED]
    firsts = [same[0] for same in grouped([*of_fits, *(row for row in rows if row.route)], "key").values()]
    if len(firsts) <= _MOST_BOUNDS:
        return list(dict.fromkeys([*of_fits, *violated, *firsts]))
    needed = [row for row in firsts if row.well_known or row.is_users]
    values = {row.mean_bound for row in needed}  # some bounds are one bound under two names
    others = [row for row in firsts if row.about_a_fit and row.informative and row.limits_a_split]
    others = [row for row in others if row.mean_bound not in values]
    tightest = sorted(others, key=lambda row: (row.target is not Target.TEST_RISK, rank(row)))[:_MOST_OTHERS]
    return list(dict.fromkeys([*(row for row in of_fits if row in needed + tightest), *violated, *needed]))


def _on_one_line(row: Row) -> bool:
    return row.verdict is Verdict.VACUOUS and row.mean_bound is not None and not row.is_users


def _block(rows: list[Row]) -> Iterator[str | Table]:
    """A table with a heading for each route, and the vacuous bounds on one line."""
    rows = sorted(rows, key=rank)
    in_table = [row for row in rows if not _on_one_line(row)]
    by_route = grouped(in_table, "route", "reference").values()
    blocks = {_route_heading(same[0]): list(map(_cells, same)) for same in by_route}
    if in_table:
        explained = "= risk + slack + disagreement" if any(row.reference for row in in_table) else "note"
        columns = [
            Column("bound"),
            Column("verdict"),
            Column(rows[0].failure_title),
            Column("mean", rows[0].rounding),
            Column(explained),
        ]
        lines = list(map(_cells, in_table)) if in_table[0].about_the_hold_out else under_headings(blocks)
        yield table_with_notes(columns, lines)
    if vacuous := [same[0] for same in grouped(filter(_on_one_line, rows), "key").values()]:
        yield f"Vacuous: {means_of(vacuous)}"
    for reason in dict.fromkeys(row.reason for row in rows if row.reason):
        yield f"No verdict: {reason}."


def _route_heading(row: Row) -> str:
    return f"By {row.route}: {row.reference or row.predictor}"


def _cells(row: Row) -> list[object]:
    mean = "-" if row.mean_bound is None else row.mean_bound
    note = parts_of(row) + coverage(row.covered_share)
    return [row.marked_label, row.verdict, row.failure, mean, note.strip()]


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
            yield f"- {row.marked()}: {row.verdict}, {row.finding}, for {row.predictor}."


def _finding(rows: list[Row]) -> str:
    """A clause about rows that share a verdict, such as "growth holds" or "7 bounds are vacuous"."""
    names, verdict = list(dict.fromkeys(row.key for row in rows)), rows[0].verdict
    subject = " and ".join(names) if len(names) <= _MOST_NAMED else counted(len(names), "bound")
    irregular = {Verdict.HOLDS: ("holds", "hold"), Verdict.NONE: ("has no verdict", "have no verdict")}
    singular, plural = irregular.get(verdict, (f"is {verdict}", f"are {verdict}"))
    return f"{subject} {singular if len(names) == 1 else plural}"

"""A report in 16 lines: the conclusion, a line for each bound that matters, and as many notes as there is room for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from boundlab.bounds.names import WELL_KNOWN
from boundlab.checking.quantiles import Quantile, quantile_name, three_digits
from boundlab.checking.report_tables import coverage
from boundlab.checking.report_text import rank, readings, refutations, with_reason
from boundlab.checking.rows import Route, Row, grouped, known_false, suspects, truth_beside
from boundlab.checking.verdicts import Verdict
from boundlab.checking.view import ALL_LABELS, View, about_of, is_the_catalog
from boundlab.core.arrays import Array
from boundlab.core.table import Cell, Column, Table
from boundlab.core.text import WIDTH, clipped, counted, rounded_up, wrapped
from boundlab.core.vocabulary import Status, Subject

_LINES, _BOUNDS_WITHIN_THEM = 16, 5
_WIDEST_NAME, _NARROWEST_WORDS = 52, 14
VIA = "Via: the bound is applied to that, plus the share of test points where it and the fit disagree."


@dataclass(frozen=True)
class Brief:
    """The first of the `views` is what the report is about. `values` and `quantile` are measured of that."""

    rows: Sequence[Row]
    delta: float
    views: Sequence[View]
    values: Array
    quantile: Quantile

    def parts(self, subject: str, setting: str, remarks: Sequence[str]) -> list[str | Table]:
        shown, untested = self._shown(), self._untested()
        opening = [violations_in_words(self.rows, subject), self._truth(), *self._tightest_in_words()]
        table: list[str | Table] = [setting, *([self._table(shown)] if shown else [])]
        bounds = len({row.key for row in self.rows})
        more = counted(bounds - len(shown) - len(untested), "more bound") + " and " if is_the_catalog(self.rows) else ""
        closing = f"A verdict is about this pool only. --all, or report.in_full(), shows {more}the detail."

        violated = sum(row.verdict is Verdict.VIOLATED for row in shown)
        named = bounds if not is_the_catalog(self.rows) else sum(row.is_users for row in [*shown, *untested])
        room = _LINES + violated + max(0, named - _BOUNDS_WITHIN_THEM)
        room -= len(opening) + sum(len(wrapped(part).splitlines()) for part in (setting, closing))
        room -= len(shown) + 2 * bool(shown)  # with the table's header
        notes, room = _fitted([*self._notes(shown, untested), *remarks], room)
        return [*opening, *[""] * (room > 0), *table, *[""] * (room > 1), *notes, closing]

    def _tightest(self, view: View) -> Row | None:
        doubted = suspects(self.rows, self.delta)
        rivals = [row for row in self.rows if row.competes and row.key not in doubted and about_of(row) == view.about]
        return min(rivals, key=rank, default=None)

    def _shown(self) -> list[Row]:
        """Each bound by one row: one that is violated, else the one that says most of the learner's fit."""
        tightest = [row for row in [self._tightest(self.views[0])] if row]
        violated = [row for row in self.rows if row.verdict is Verdict.VIOLATED]
        of_views = [row for view in self.views for row in view.rows]
        by_bound = grouped([*violated, *tightest, *of_views, *(row for row in self.rows if row.route)], "key")
        firsts = [same[0] for same in by_bound.values()]
        if is_the_catalog(self.rows):
            firsts = [row for row in firsts if row.well_known or row.is_users or row in violated + tightest]
        return sorted(firsts, key=lambda row: (row not in violated, self._is_apart(row), rank(row)))

    def _untested(self) -> list[Row]:
        """Those that a reader would miss. Of the catalog, the bounds about one learner concern no other."""
        untested = [row for row in self.rows if not row.route]
        expected = [row for row in untested if row.is_users or (row.well_known and row.subject is not Subject.LEARNER)]
        return expected if is_the_catalog(self.rows) else untested

    def _is_apart(self, row: Row) -> bool:
        """Whether it stands beside another truth than the one that the report opens with."""
        return about_of(row) != self.views[0].about or not row.limits_a_split

    def _truth(self) -> str:
        about = self.views[0].about
        words = about.target.words if about.predictor == ALL_LABELS else self.views[0].words
        quantile = f"its {quantile_name(self.delta)} is {self.quantile}"
        return clipped(f"The {words} averages {three_digits(self.values.mean())}, and {quantile}.", WIDTH)

    def _tightest_in_words(self) -> Iterator[str]:
        first, *others = self.views
        least = float("inf")
        if row := self._tightest(first):
            least, truth = row.mean_bound or 0, self.quantile.value
            times = f", or {rounded_up(least / truth, 2)} times that" if truth and least > truth > 0 else ""
            yield f"The tightest bound, {clipped(row.key, 36)}, averages {rounded_up(least)}{times}."
        elif first.rows and all(row.mean_is_vacuous for row in first.rows):
            yield "Every bound on it is vacuous: on average, it is no less than the largest possible risk."
        for view in others:
            row = self._tightest(view) if view.about.target is first.about.target else None
            if row and row.about_the_hold_out and (row.mean_bound or 0) < least:
                value, fit = rounded_up(row.mean_bound or 0), _applied_to(row).capitalize()
                risk = three_digits(row.measured_mean or 0)
                yield f"{fit} has a smaller bound, {value}, and a mean {row.target.words} of {risk}."

    def _table(self, rows: Sequence[Row]) -> Table:
        """The first column and the last, which hold words, give way to keep it within the width."""
        title = min(rows, key=lambda row: row.sense != "probability").failure_title
        columns = [Column("bound"), Column("mean bound"), Column("verdict"), Column(title)]
        lines = [[_mean(row), _verdict(row, self.rows), _failure(row, title)] for row in rows]
        if any(map(self._is_apart, rows)):
            columns.append(Column(quantile_name(self.delta) if all(row.limits_a_split for row in rows) else "measured"))
            lines = [[*line, self._measured(row)] for line, row in zip(lines, rows, strict=True)]
        room = WIDTH - len(Table(columns[1:], lines).text().splitlines()[1]) - 4
        names = [clipped(self._name(row), min(_WIDEST_NAME, room - _NARROWEST_WORDS)) for row in rows]
        room -= max(map(len, [*names, "bound"]))
        lines = [
            [name, *line, shorten(_applied_to(row), room, placeholder="...")]
            for name, line, row in zip(names, lines, rows, strict=True)
        ]
        return Table([*columns, Column("applied to")], lines)

    def _name(self, row: Row) -> str:
        remarks = [WELL_KNOWN[row.name]] if row.well_known and not row.is_users and WELL_KNOWN[row.name] else []
        remarks += [row.target.words] if row.target is not self.views[0].about.target else []
        return replace(row, status=Status.PROVED).marked(*remarks)  # the notes say what is known to be false

    def _measured(self, row: Row) -> object:
        name, truth = truth_beside(row, self.delta)
        return "-" if row.margin is not None else f"{truth}" if row.limits_a_split else f"{name} {truth}"

    def _notes(self, shown: Sequence[Row], untested: Sequence[Row]) -> Iterator[str]:
        """What matters most comes first."""
        for same in grouped(untested, "verdict", "reason").values():
            yield f"{same[0].verdict.capitalize()}: {with_reason(same)}."
        yield from refutations(self.rows, shown)
        yield from readings(self.rows)
        for same in grouped((row for row in shown if row.reason), "reason").values():
            yield f"No verdict: {with_reason(same)}."
        if any(row.about_a_fit and row.reference for row in shown):
            yield VIA


def violations_in_words(rows: Sequence[Row], subject: str) -> str:
    """The first line of a report or a study."""
    false = [name for name, why in known_false(rows).items() if why == Verdict.VIOLATED]
    if len(false) > 1:
        finding = f"{len(false)} bounds are violated"
    elif false:
        finding = f"The bound {clipped(false[0], 30)} is violated"
    else:
        finding = "No bound is violated" if any(row.interval for row in rows) else "No bound has a verdict"
    return f"{finding} for {clipped(subject, WIDTH - len(finding) - 6)}."


def _applied_to(row: Row) -> str:
    """A row's route in plain words."""
    words, via = str(row.reference or row.predictor), "via " if row.reference else ""
    members = words.rpartition("the ")[2].partition(" in ")[0]
    if row.route in (Route.HOLD_OUT, Route.HOLD_OUT_REFERENCE):
        return via + words.partition(",")[0].replace("the", "a")
    if not row.about_a_fit:
        return f"the worst of {members}"
    if row.length is not None:
        return row.way_in_words
    return (via or "all ") + members if via or row.route is Route.CLASS else "the fit itself"


def _mean(row: Row) -> Cell:
    if row.mean_bound is None or row.margin is not None:
        return Cell("-")
    unsaid = row.mean_is_vacuous and row.verdict is not Verdict.VACUOUS
    return Cell(row.mean_bound, rounding=row.rounding, note=" (vacuous)" if unsaid else coverage(row.covered_share))


def _verdict(row: Row, every_row: Sequence[Row]) -> str:
    is_false_elsewhere = row.status is Status.REFUTED or row.key in known_false(every_row)
    return "holds here" if row.verdict is Verdict.HOLDS and is_false_elsewhere else row.verdict


def _failure(row: Row, title: str) -> str:
    return row.failure if row.interval and row.failure_title == title and row.verdict is not Verdict.VACUOUS else "-"


def _fitted(notes: Sequence[str], room: int) -> tuple[list[str], int]:
    """A line for each note, then more lines for the long ones, while there is room. Also the room that is left."""
    notes, fitted = notes[: max(0, room)], []
    room -= len(notes)
    for note in notes:
        further_lines = wrapped(note).count("\n")
        fitted.append(note if further_lines <= room else clipped(note, WIDTH))
        room -= further_lines if further_lines <= room else 0
    return fitted, room

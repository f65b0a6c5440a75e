"""A report as text, in 16 lines or with every row; and one report, or several side by side, as a paper's table."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

from boundlab.bounds.names import WELL_KNOWN
from boundlab.checking.intervals import Quantile, quantile_name, three_digits
from boundlab.checking.rows import LENGTH_MARK, Route, Row, grouped, known_false, suspects, truth_beside
from boundlab.checking.verdicts import CONFIDENCE, Method, Verdict
from boundlab.checking.view import ALL_LABELS, View, about_of, is_the_catalog
from boundlab.core.arrays import Array
from boundlab.core.table import NOT_APPLICABLE, Cell, Column, Table, under_headings, with_least_in_bold
from boundlab.core.text import WIDTH, Rounding, clipped, counted, rounded_down, rounded_up, wrapped
from boundlab.core.vocabulary import Status, Subject

_LINES, _BOUNDS_WITHIN_THEM = 16, 5
_WIDEST_NAME, _NARROWEST_WORDS = 52, 14
VIA = "Via: a stand-in for the fit is bounded, and the share of test points where they disagree is added."
_MOST_UNTESTED = 8  # beyond this they are counted, or most of the catalog would fill the page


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
        """Each bound by one row: one that is violated or in doubt, else the one that says most of the learner's fit."""
        tightest = [row for row in [self._tightest(self.views[0])] if row]
        violated = [row for row in self.rows if row.verdict is Verdict.VIOLATED]
        doubted = [row for row in self.rows if row.casts_doubt(self.delta)]
        of_views = [row for view in self.views for row in view.rows]
        by_bound = grouped([*violated, *doubted, *tightest, *of_views, *(row for row in self.rows if row.route)], "key")
        firsts = [same[0] for same in by_bound.values()]
        if is_the_catalog(self.rows):
            firsts = [row for row in firsts if row.well_known or row.is_users or row in violated + tightest]
        return sorted(firsts, key=lambda row: (row not in violated, self._is_apart(row), rank(row)))

    def _untested(self) -> list[Row]:
        """Those that a reader would miss. Of the catalog, the bounds about one learner concern no other."""
        untested = [row for row in self.rows if not row.route]
        if not is_the_catalog(self.rows):
            return untested
        return [row for row in untested if row.is_users or (row.well_known and row.subject is not Subject.LEARNER)]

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
            times = f", or {rounded_up(least / truth, 2)} times the quantile" if truth and least > truth > 0 else ""
            yield f"The tightest bound, {clipped(row.key, 30)}, averages {rounded_up(least)}{times}."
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
        names = [self._name(row, min(_WIDEST_NAME, room - _NARROWEST_WORDS)) for row in rows]
        room -= max(map(len, [*names, "bound"]))
        lines = [
            [name, *line, shorten(_applied_to(row), room, placeholder="...")]
            for name, line, row in zip(names, lines, rows, strict=True)
        ]
        return Table([*columns, Column("applied to")], lines)

    def _name(self, row: Row, width: int) -> str:
        """The remarks give way to the key, which tells rows apart. The notes say what is known to be false."""
        remarks = [WELL_KNOWN[row.name]] if row.well_known and not row.is_users and WELL_KNOWN[row.name] else []
        remarks += [row.target.words] if row.target is not self.views[0].about.target else []
        said = replace(row, status=Status.PROVED).marked(*remarks).removeprefix(row.key)
        key = clipped(row.key, width - len(" (...)") * bool(said))
        return key + (said if len(key + said) <= width else said[: width - len(key + "...)")] + "...)")

    def _measured(self, row: Row) -> object:
        name, truth = truth_beside(row, self.delta)
        return "-" if row.margin is not None else f"{truth}" if row.limits_a_split else f"{name} {truth}"

    def _notes(self, shown: Sequence[Row], untested: Sequence[Row]) -> Iterator[str]:
        """What matters most comes first."""
        for same in grouped(untested, "verdict", "reason").values():
            yield f"{same[0].verdict.capitalize()}: {with_reason(same)}."
        yield from refutations(self.rows, shown)
        yield from (in_doubt(row) for row in shown if row.casts_doubt(self.delta) and not row.counterexample)
        yield from readings(self.rows)
        for same in grouped((row for row in shown if row.reason), "reason").values():
            yield f"No verdict: {with_reason(same)}."
        if any(row.about_a_fit and row.reference for row in shown):
            yield VIA


def violations_in_words(rows: Sequence[Row], subject: str) -> str:
    false = [name for name, why in known_false(rows).items() if why == Verdict.VIOLATED]
    if len(false) > 1:
        finding = f"{len(false)} bounds are violated"
    elif false:
        finding = f"The bound {clipped(false[0], 30)} is violated"
    else:
        finding = "No bound is violated" if any(row.interval for row in rows) else "No bound has a verdict"
    room, bare = WIDTH - len(f"{finding} for ."), re.sub(r"\(.*\) on ", "(...) on ", subject)
    return f"{finding} for {clipped(subject if len(subject) <= room else bare, room)}."


def in_doubt(row: Row, where: str = "") -> str:
    how = f"on {row.counts} splits" if row.sense == "probability" else "in the mean of these splits"
    needed = "a value for beta, which was only searched for" if row.searched_stability else "more splits"
    return f"In doubt: {row.key} fails {how}, by {row.route}{where}. A verdict needs {needed}."


def _applied_to(row: Row) -> str:
    words, via = str(row.reference or row.predictor), "via " if row.reference else ""
    members = words.rpartition("the ")[2].partition(" in ")[0]
    if row.route in (Route.HOLD_OUT, Route.HOLD_OUT_REFERENCE):
        return via + words.partition(",")[0].replace("the", "a")
    if not row.about_a_fit:
        return f"the worst of {members}"
    if row.length is not None:
        return row.way_in_words
    return (via or "the fit in ") + members if via or row.route is Route.CLASS else "the fit itself"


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


def every_row(rows: Sequence[Row], delta: float) -> Iterator[str | Table]:
    """A block for each route, predictor and target of the learner's fits; the whole class; what was not tested."""
    tested = [row for row in rows if row.route]
    in_order = sorted(tested, key=lambda row: (not row.about_a_fit, row.about_the_hold_out))
    for heading in dict.fromkeys(map(_heading, in_order)):
        own = [row for row in tested if _heading(row) == heading]
        yield from ("", heading, _block(sorted(own, key=rank), delta))
    for sentence in [*refutations(rows), *readings(rows)]:
        yield from ("", sentence)
    for (verdict,), untested in grouped((row for row in rows if not row.route), "verdict").items():
        yield from ("", verdict.capitalize())
        for same in grouped(untested, "reason").values():
            yield f"- {with_reason(same)}"
    if any(row.interval and not row.exact for row in tested):
        yield ""
        yield f"A verdict is about this pool only. The intervals hold together with {CONFIDENCE:.1%} confidence."


def with_reason(rows: Sequence[Row]) -> str:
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


def _block(rows: list[Row], delta: float) -> Table:
    first = rows[0]
    columns = [Column("bound"), Column("verdict"), Column("violations"), Column(first.failure_title), Column("method")]
    columns += [Column("mean bound", first.rounding), Column(truth_beside(first, delta)[0]), Column("note")]
    lines = [_cells(row, delta) for row in rows]
    if any(line[-1] for line in lines):
        return Table(columns, lines)
    return Table(columns[:-1], [line[:-1] for line in lines])


def rank(row: Row) -> tuple[bool, bool, float, bool]:
    """Violated bounds first, then from the tightest. Of one bound under two names, the better known."""
    return row.verdict is not Verdict.VIOLATED, row.mean_bound is None, row.mean_bound or 0, not row.well_known


def _cells(row: Row, delta: float) -> list[object]:
    # The member nearest to failing differs by split, so its mean bound cannot be set beside a quantile.
    values: list[object] = ["-", "-"]
    if row.margin is None:
        values = ["-" if row.mean_bound is None else row.mean_bound, truth_beside(row, delta)[1].cell()]
    return [
        row.key if row.length is None else f"{row.key} ({LENGTH_MARK})",
        row.verdict,
        row.counts,
        row.failure if row.interval else "-",
        row.method or "-",
        *values,
        "; ".join(filter(None, [*_notes(row), row.reason])),
    ]


def _notes(row: Row) -> Iterator[str]:
    if row.margin is None:
        yield "" if row.about_a_fit else row.target.words
    elif row.quantile is None:  # too few splits to say what share delta of them would allow
        yield f"least margin on these splits: {rounded_down(row.margin, 2)}"
    elif row.margin < 0:
        yield f"would have to be {rounded_up(-row.margin, 2)} higher"
    else:
        yield f"could be {rounded_down(row.margin, 2)} lower before it fails"
    if row.slack is not None:  # the three parts of a bound through a reference
        yield f"{row.reference_risk:.3f} + {row.slack:.3f} + {row.disagreement:.3f}"
    if row.status is not Status.PROVED:
        yield f"status: {row.status}"
    if row.covered_share is not None and row.covered_share < 1:
        yield f"covers {math.floor(1000 * row.covered_share) / 10:g}% of splits"
    if row.trivial_share and row.verdict is not Verdict.VACUOUS:
        yield f"vacuous on {100 * row.trivial_share:.3g}% of splits"
    if row.searched_stability:
        yield "beta from below"
    if row.sampled_argument and row.method is Method.UNION:
        yield "its sampled complexity is held fixed"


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

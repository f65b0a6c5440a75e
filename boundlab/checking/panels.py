"""The rows of a study that can stand side by side: one predictor and target in a panel, one route for each bound."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, NamedTuple

from boundlab.checking.report import Report
from boundlab.checking.report_brief import HEADLINE
from boundlab.checking.report_text import grouped
from boundlab.checking.rows import LENGTH_MARK, Route, Row, known_false
from boundlab.checking.verdicts import Verdict, upper_quantile
from boundlab.core import checks
from boundlab.core.vocabulary import Assumes, Status, Target
from boundlab.simulation.designs import Design
from boundlab.simulation.stored_runs import FULL_FIT, HOLD_OUT


class Key(NamedTuple):
    pool: str
    learner: str
    m: int
    delta: float


class About(NamedTuple):
    """Which fit of the learner, and which of its risks."""

    hold_out: bool
    target: Target

    @property
    def words(self) -> str:
        return f"{self.target.words} of the {'hold-out fit' if self.hold_out else 'fit on all labels'}"


@dataclass(frozen=True)
class Point:
    """One report, as a panel shows it."""

    key: Key
    report: Report
    rows: Mapping[str, Row]  # by the bound's key; one that is missing does not apply here
    mean: float | None  # this and the quantile are measured
    quantile: float | None

    @property
    def design(self) -> Design:
        return self.report.run.splits.design

    @property
    def setting(self) -> dict[str, Any]:
        """Its key by field, and the labels per class if its design fixes them."""
        per_class = self.design.labels_per_class()
        return self.key._asdict() | ({"per_class": per_class} if per_class else {})

    def is_violated(self, name: str) -> bool:
        """On any of the bound's rows: the one that is shown cannot vouch for the others."""
        return self.report.verdict(name) is Verdict.VIOLATED


@dataclass(frozen=True)
class Panel:
    """One learner on one pool, over m or the labels per class at one delta, or over delta at one m."""

    about: About
    over: str
    points: Sequence[Point]  # ascending

    @property
    def key(self) -> Key:
        return self.points[0].key

    @property
    def subject(self) -> str:
        return self.key.learner + " on " + self.key.pool  # an f-string would turn a `Latex` into text

    @property
    def fixed(self) -> str:
        """The setting that the curves do not run over."""
        return f"m = {self.key.m}" if self.over == "delta" else f"δ = {self.key.delta:g}"

    @property
    def held_out(self) -> str:
        """A remark on the rows that a number of labels per class leaves unsaid."""
        rows = self.points[0].design.held_out if self.over == "per_class" else 0
        return f" ({rows:,} held out)" if rows else ""

    @property
    def x(self) -> list[float]:
        return [point.setting[self.over] for point in self.points]

    @property
    def rows(self) -> list[Row]:
        return [row for point in self.points for row in point.rows.values()]


def make_panels(
    reports: Mapping[Key, Report],
    assumes: Mapping[str, Assumes],
    *,
    over: str | None,
    route: Route | None,
    target: Target | None,
) -> list[Panel]:
    """In the order of the reports. The curves run over the size, unless only delta varies."""
    designs = [report.run.splits.design for report in reports.values()]
    by_class = all(design.labels_per_class() and design.held_out == designs[0].held_out for design in designs)
    sizes = ["per_class", "m"] if by_class else ["m"]
    if over is None:
        one_size = len({key[:3] for key in reports}) == len({key[:2] for key in reports})
        over = "delta" if one_size and len({key.delta for key in reports}) > 1 else sizes[0]
    fixed = "m" if checks.choice("x", over, [*sizes, "delta"]) == "delta" else "delta"

    def offered(report: Report) -> list[Row]:
        rows = (row for row in report.rows if row.about_a_fit and row.mean_bound is not None)
        return [row for row in rows if route in (None, row.route) and target in (None, row.target)]

    rows_of = {key: offered(report) for key, report in reports.items()}
    members: dict[tuple[object, ...], list[Key]] = {}
    for key in reports:
        members.setdefault((key.pool, key.learner, getattr(key, fixed)), []).append(key)

    panels = []
    for keys in members.values():
        own = [row for key in keys for row in rows_of[key]]
        about = _about(own, holds_out=any(reports[key].run.fit_size for key in keys), target=target)
        # The routes are ranked on all of the learner's pools, so that a line of the table keeps to one.
        peers = [row for key in reports if key.learner == keys[0].learner for row in rows_of[key]]
        ways = _ways(_only(about, own), _only(about, peers), assumes)
        points = [
            _point(key, reports[key], about, [r for r in _only(about, rows_of[key]) if ways[r.key] == way_of(r)])
            for key in sorted(keys)
        ]
        panels.append(Panel(about, over, points))
    return panels


def way_of(row: Row) -> str:
    """A row's route, saying so where a length stands in for ln G."""
    return str(row.route) if row.length is None else f"{row.route}, {LENGTH_MARK}"


def bounds_of(panels: Sequence[Panel]) -> dict[str, Row]:
    """A row of each bound of the study, shown or not, in the order in which they were given."""
    return {row.key: row for row in panels[0].points[0].report.rows}


def false_in(panels: Sequence[Panel]) -> dict[str, str]:
    """The bounds that any report shows "violated", or else "refuted"."""
    return known_false(row for panel in panels for point in panel.points for row in point.report.rows)


def doubted_in(panels: Sequence[Panel]) -> list[tuple[Key, Row]]:
    points = (point for panel in panels for point in panel.points)
    return [(point.key, row) for point in points for row in point.report.rows if row.casts_doubt(point.key.delta)]


def leading(panels: Sequence[Panel], most: int) -> list[str]:
    """The user's bounds and the violated ones; then, up to `most`, the best-known and the tightest of each route."""
    bounds, false = bounds_of(panels), false_in(panels)
    if len(bounds) <= most:
        return list(bounds)
    shown = {name: rows for (name,), rows in grouped((r for p in panels for r in p.rows), "key").items()}

    def says_nothing(name: str) -> bool:
        return bounds[name].status is Status.REFUTED or not any(row.informative for row in shown[name])

    by_way: dict[str, list[str]] = {}
    curves = set()
    for name in sorted(shown, key=lambda n: (says_nothing(n), bounds[n].name not in HEADLINE, _looseness(shown[n]))):
        curve = tuple(round(row.mean_bound or 0, 9) for row in shown[name])
        if curve not in curves:  # some bounds are one bound under two names
            by_way.setdefault(way_of(shown[name][0]), []).append(name)
        curves.add(curve)
    in_turns = sorted((name for turn in zip_longest(*by_way.values()) for name in turn if name), key=says_nothing)
    needed = [name for name, row in bounds.items() if not row.builtin or name in false]
    chosen = list(dict.fromkeys(needed + in_turns))[: max(most, len(needed))]
    return [name for name in bounds if name in chosen]


def _about(rows: Sequence[Row], *, holds_out: bool, target: Target | None) -> About:
    """The test risk if any bound is on it, and the fit that the report leads with if any bound reaches it."""
    reached = (About(row.about_the_hold_out, row.target) for row in rows)
    return min(
        reached,
        key=lambda about: (about.target is not Target.TEST_RISK, about.hold_out != holds_out),
        default=About(holds_out, target or Target.TEST_RISK),
    )


def _only(about: About, rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if (row.about_the_hold_out, row.target) == about]


def _ways(own: Sequence[Row], peers: Sequence[Row], assumes: Mapping[str, Assumes]) -> dict[str, str]:
    """For each bound, the route of its `own` rows that is tightest over the `peers`."""
    rows_by: dict[tuple[str, str], list[Row]] = {}
    for row in peers:
        rows_by.setdefault((row.key, way_of(row)), []).append(row)

    def rank(row: Row) -> tuple[object, ...]:
        # A hold-out fit is a class of one, so a bound for a class would show nothing of its complexity term there.
        last_resort = row.route is Route.HOLD_OUT_REFERENCE and assumes[row.key] is not Assumes.FIXED_PREDICTOR
        # A bound that measures the fit itself would not show that through a reference.
        return row.route is not Route.OWN_TERMS, last_resort, _looseness(rows_by[row.key, way_of(row)])

    return {name: way_of(min(rows, key=rank)) for (name,), rows in grouped(own, "key").items()}


def _looseness(rows: Sequence[Row]) -> tuple[float, float]:
    """Least for the rows that say most. One that is missing, vacuous or over some of the splits says nothing."""
    telling = [row for row in rows if row.informative and row.covers_every_split]
    gained = sum(max(0, 1 - (row.mean_bound or 0) / row.loss_scale) for row in telling)
    return -gained, math.fsum(row.mean_bound or 0 for row in rows) / len(rows)


def _point(key: Key, report: Report, about: About, rows: Sequence[Row]) -> Point:
    run = report.runs.get(HOLD_OUT if about.hold_out else FULL_FIT)
    if about.target is Target.TEST_RISK and run is not None:
        truth = run.test_risk
    elif rows:
        truth = report.tested_against(max(rows, key=lambda row: row.splits))
    else:
        return Point(key, report, {}, None, None)
    return Point(key, report, {row.key: row for row in rows}, float(truth.mean()), upper_quantile(truth, key.delta))

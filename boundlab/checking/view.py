"""Which rows are shown: one predictor and one target at a time, and one route for each bound.

The text, the table and the figure of a report and of a study all draw what `views` returns.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from boundlab.bounds.names import DISPLAY_NAMES
from boundlab.checking.rows import Route, Row, grouped, known_false
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Subject, Target

ALL_LABELS, HELD_OUT = "the fit on all labels", "the hold-out fit"
_OWN_CLASS, _REFERENCE_CLASS = "the learner's class", "the reference class"
_NAMED_OF_THE_CATALOG = 4


class About(NamedTuple):
    """Which fit of the learner, or which class, and what is measured of it."""

    predictor: str
    target: Target

    @property
    def is_a_fit(self) -> bool:
        return self.predictor in (ALL_LABELS, HELD_OUT)


@dataclass(frozen=True)
class View:
    """Rows that can stand side by side, because they bound one and the same quantity."""

    about: About
    cells: Sequence[Mapping[str, Row]]  # for each report, by the bound's key; one that is missing does not apply there

    @property
    def rows(self) -> list[Row]:
        return [row for cell in self.cells for row in cell.values()]

    @property
    def words(self) -> str:
        if self.about.is_a_fit:
            return f"{self.about.target.words} of {self.about.predictor}"
        worst = "" if self.about.target in (Target.SUP_GAP, Target.SUP_POOL_GAP) else " of the worst ERM"
        searched = any(row.route is Route.SEARCH for row in self.rows)
        return f"{self.about.target.words}{worst} {'found ' if searched else ''}in {self.about.predictor}"


def views(
    cells: Sequence[Sequence[Row]],
    *,
    holds_out: bool,
    route: str | None = None,
    target: str | None = None,
    peers: Iterable[Row] | None = None,
) -> list[View]:
    """All that the rows of some reports can show by this route and of this target, what matters most first.

    The test risk comes before other targets, and the fit on all labels before the hold-out fit, unless the design
    `holds_out` rows. A class is shown only by its route or its target, and the learner's own before another. Each bound
    keeps to the route that is tightest over the `peers`, which by default are these rows.
    """

    def offered(rows: Iterable[Row]) -> list[Row]:
        rows = (row for row in rows if _is_drawable(row) and (row.about_a_fit or route or target))
        return [row for row in rows if route in (None, row.route) and target in (None, row.target)]

    def remoteness(about: About) -> tuple[bool, ...]:
        other_fit = (about.predictor == HELD_OUT) != holds_out
        own = [row for rows in cells for row in rows if about_of(row) == about]
        minor = all(row.sees_test_labels and not row.is_users for row in own)  # as a regressor's stability bound is
        of_a_class = not about.is_a_fit, about.predictor == _REFERENCE_CLASS
        return *of_a_class, minor, about.target is not Target.TEST_RISK, other_fit

    cells = [offered(rows) for rows in cells]
    peers = [row for rows in cells for row in rows] if peers is None else offered(peers)
    found = []
    for about in sorted(dict.fromkeys(about_of(row) for rows in cells for row in rows), key=remoteness):
        own = [_on_one_class([row for row in rows if about_of(row) == about]) for rows in cells]
        ways = _ways([row for rows in own for row in rows], [row for row in peers if about_of(row) == about])
        found.append(View(about, [{row.key: row for row in rows if row.way == ways[row.key]} for rows in own]))
    nothing = View(About(HELD_OUT if holds_out else ALL_LABELS, Target(target or Target.TEST_RISK)), [{}] * len(cells))
    return found or [nothing]


def check_choice(rows: Iterable[Row], *, route: str | None, target: str | None) -> None:
    """Refuse a route or a target that these rows cannot show. The test risk can be shown without any bound."""
    drawable = list(filter(_is_drawable, rows))
    if route and not drawable:
        raise InputError("No bound reached a fit of the learner or a class, so there is no route to show.")
    if route:
        checks.choice("route", route, dict.fromkeys(str(row.route) for row in drawable))
    if target:
        targets = [row.target for row in drawable if route in (None, row.route)]
        checks.choice("target", target, dict.fromkeys(targets if route else [Target.TEST_RISK, *targets]))


def is_the_catalog(rows: Iterable[Row]) -> bool:
    """Whether the user named no bounds. A stored run does not say, and an earlier catalog was smaller."""
    return len({row.key for row in rows if not row.is_users}) > len(DISPLAY_NAMES) / 2


def leading(shown: Sequence[Row], every_row: Sequence[Row], most: int | None) -> list[str]:
    """The keys of the bounds to name where there is room for `most`, in the order in which they were given.

    The user's bounds and the false ones always are. Then come the tightest, the best-known, and the next tightest.
    """
    bounds, false = {row.key: row for row in every_row}, known_false(every_row)
    needed = [name for name, row in bounds.items() if row.is_users or name in false]
    if most is None:
        most = len(needed) + _NAMED_OF_THE_CATALOG if is_the_catalog(every_row) else len(bounds)
    if len(bounds) <= most:
        return list(bounds)
    curves = {name: rows for (name,), rows in grouped(shown, "key").items()}
    by_tightness = sorted(curves, key=lambda name: (_looseness(curves[name]), not bounds[name].well_known))
    rivals = [name for name in by_tightness if any(row.competes for row in curves[name])]
    well_known = [name for name in rivals if bounds[name].well_known]
    chosen = list(dict.fromkeys([*needed, *rivals[:1], *well_known, *rivals, *by_tightness]))[: max(most, len(needed))]
    return [name for name in bounds if name in chosen]


def _is_drawable(row: Row) -> bool:
    """The member nearest to failing is another for each bound, so it has no one truth to stand over."""
    return row.mean_bound is not None and row.margin is None


def about_of(row: Row) -> About:
    if row.about_a_fit:
        return About(HELD_OUT if row.about_the_hold_out else ALL_LABELS, row.target)
    return About(_REFERENCE_CLASS if row.reference else _OWN_CLASS, row.target)


def _on_one_class(rows: list[Row]) -> list[Row]:
    """A tree is tested at two cuts. The one that more bounds reach is shown."""
    return rows if not rows or rows[0].about_a_fit else max(grouped(rows, "reference").values(), key=len)


def _ways(own: Sequence[Row], peers: Sequence[Row]) -> dict[str, str]:
    """For each bound, the route of its `own` rows that is tightest over the `peers`."""
    curves = grouped(peers, "key", "way")

    def rank(row: Row) -> tuple[object, ...]:
        # A hold-out fit is a class of one, so a bound for a class would show nothing of its complexity term there.
        last_resort = row.route is Route.HOLD_OUT_REFERENCE and row.subject is Subject.CLASS
        # A bound that measures the fit itself would not show that through a reference.
        return row.route is not Route.OWN_TERMS, last_resort, _looseness(curves[row.key, row.way])

    return {name: min(rows, key=rank).way for (name,), rows in grouped(own, "key").items()}


def _looseness(rows: Sequence[Row]) -> tuple[float, float]:
    """Least for the rows that say most. One that is missing, vacuous or over some of the splits says nothing."""
    telling = [row for row in rows if row.informative and row.covers_every_split]
    gained = sum(max(0, 1 - (row.mean_bound or 0) / row.loss_scale) for row in telling)
    return -gained, math.fsum(row.mean_bound or 0 for row in rows) / len(rows)

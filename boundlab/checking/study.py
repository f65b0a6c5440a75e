"""What `check` found over a grid of pools, learners, their parameters, sizes and levels: a report for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from boundlab.checking import study_tables
from boundlab.checking.panels import Panels, axes_of, make_panels
from boundlab.checking.report import Report
from boundlab.checking.rows import Route
from boundlab.checking.selection import Selection, selection
from boundlab.checking.verdicts import Verdict, worst_of
from boundlab.checking.view import check_choice
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Abridged
from boundlab.core.table import Table
from boundlab.core.vocabulary import Assumes, Target

_FIRST_COLUMNS = ("label", "name", "route", "verdict", "mean_bound", "quantile", "violations", "splits")


@dataclass(frozen=True, repr=False, eq=False)
class Study(Abridged):
    """What `check` found over several pools, learners, values of their parameters, sizes or levels.

    The text, the table and the figure show one predictor for each pool and learner, and one route for each bound.
    `showing` picks others. `to_frame` has every row.
    """

    reports: Mapping[tuple[Any, ...], Report]
    """``study.reports[pool, learner, m, delta]`` is the `Report` that the single `check` gives. The values of a grid's
    parameters follow the learner, with None for one that it does not have.
    """
    parameters: tuple[str, ...] = ()
    x: str | None = None
    """The coordinate that `showing` picked for the curves to run over."""
    route: Route | None = None
    target: Target | None = None

    def showing(self, *, x: str | None = None, route: str | None = None, target: str | None = None) -> Self:
        """The same study, with a choice of what the text, the table and the figure show.

        The curves run over `x`: "m", "per_class", "m/u", "delta", "ln(1/delta)", a parameter of the grid, "pool" or
        "learner". They keep to one `Route`, such as "hold-out", and to the bounds on one `Target`, such as
        "excess_risk", or "sup_gap" for those about a whole class.
        """
        x, route, target = x or self.x, route or self.route, target or self.target
        check_choice((row for report in self.reports.values() for row in report.rows), route=route, target=target)
        if x:
            checks.choice("x", x, axes_of(self._cells, self.parameters))
        return replace(self, x=x, route=Route(route) if route else None, target=Target(target) if target else None)

    def verdict(self, name: str) -> Verdict:
        """One verdict for the bound of this label or name: the worst of its rows in all the reports."""
        return worst_of(report.verdict(name) for report in self.reports.values())

    def selection(self, parameter: str | None = None) -> Selection:
        """Measure how well each bound chooses a parameter of the grid, by the route that the study shows.

        Leave its name out if the grid has only one.
        """
        if not self.parameters:
            raise InputError('There is nothing to select. Give check a grid, such as grid={"sigma": [0.5, 1, 2]}.')
        only = self.parameters[0] if len(self.parameters) == 1 else None
        panels = panels_of(replace(self, x=checks.choice("parameter", parameter or only, self.parameters)))
        return selection(panels, panels.bounds)

    @property
    def assumes(self) -> dict[str, Assumes]:
        """What each bound covers, by its key."""
        return {row.key: row.assumes for row in next(iter(self.reports.values())).rows}

    def to_frame(self) -> "pd.DataFrame":
        """A line for each row of each report. `measured_mean` and `quantile` are of what the row's bound limits."""
        return pd.DataFrame(self._records())

    def to_dict(self) -> dict[str, Any]:
        settings = [
            {name: value for name, value in report.to_dict().items() if name != "bounds"} | self._coordinates(key)
            for key, report in self.reports.items()
        ]
        chosen = {name: list(self.selection(name).rows) for name in self.parameters}
        return {"reports": settings, "rows": list(self._records())} | ({"selection": chosen} if chosen else {})

    def to_table(self) -> Table:
        return study_tables.paper_table(panels_of(self))

    def parts(self) -> Sequence[str | Table]:
        if self.brief:
            return list(study_tables.in_brief(panels_of(self), list(self.reports.values()), self.parameters))
        return [part for report in self.reports.values() for part in (*report.in_full().parts(), "")][:-1]

    def _coordinates(self, key: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(("pool", "learner", *self.parameters, "m", "delta"), key, strict=True))

    @property
    def _cells(self) -> list[tuple[dict[str, Any], Report]]:
        named = ((self._coordinates(key).items(), report) for key, report in self.reports.items())
        return [({name: value for name, value in items if value is not None}, report) for items, report in named]

    def _records(self) -> Iterator[dict[str, Any]]:
        for key, report in self.reports.items():
            for row, plain in zip(report.rows, report.to_dict()["bounds"], strict=True):
                mean = float(report.tested_against(row).mean()) if row.route else None
                first = {name: plain[name] for name in _FIRST_COLUMNS}
                yield self._coordinates(key) | first | {"measured_mean": mean} | plain


def panels_of(study: Study) -> Panels:
    over = study.x or axes_of(study._cells, study.parameters)[0]
    return make_panels(study._cells, over=over, route=study.route, target=study.target)

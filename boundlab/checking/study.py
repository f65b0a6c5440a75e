"""What `check` found over several pools, learners, sizes or levels: a report for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from boundlab.checking import study_tables
from boundlab.checking.panels import Key, Panel, make_panels
from boundlab.checking.report import Report
from boundlab.checking.rows import Route
from boundlab.checking.verdicts import Verdict, worst_of
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.result import Result
from boundlab.core.table import Table
from boundlab.core.vocabulary import Assumes, Target

if TYPE_CHECKING:
    import pandas as pd

_FIRST_COLUMNS = ("label", "name", "route", "verdict", "mean_bound", "quantile", "violations", "splits")


@dataclass(frozen=True, repr=False, eq=False)
class Study(Result):
    """What `check` found over several pools, learners, sizes or levels.

    The text, the table and the figure show one predictor for each pool and learner, and one route for each bound.
    `showing` picks others. `to_frame` has every row.

    Attributes
    ----------
    reports : mapping
        ``study.reports[pool, learner, m, delta]`` is the `Report` that the single `check` gives.
    assumes : mapping of str to Assumes
        What each bound covers, by its key.
    route : Route or None
        The route that `showing` picked.
    target : Target or None
        The target that `showing` picked.
    brief : bool
        Whether it prints as a summary. See `in_full`.
    """

    reports: Mapping[tuple[str, str, int, float], Report]
    assumes: Mapping[str, Assumes]
    route: Route | None = None
    target: Target | None = None
    brief: bool = True

    def showing(self, *, route: str | None = None, target: str | None = None) -> Self:
        """Choose what the text, the table and the figure show.

        Parameters
        ----------
        route : str, optional
            Keep to this `Route`, such as "hold-out".
        target : str, optional
            Show the bounds on this `Target`, such as "excess_risk".

        Returns
        -------
        Study
            The same study, with that choice.
        """
        rows = [row for report in self.reports.values() for row in report.rows if row.about_a_fit]
        route, target = route or self.route, target or self.target
        if (route or target) and not rows:
            raise InputError("No bound of this study reached a fit of its learners, so it has no route to show.")
        if route:
            checks.choice("route", route, dict.fromkeys(str(row.route) for row in rows))
        if target:
            checks.choice("target", target, dict.fromkeys(str(r.target) for r in rows if route in (None, r.route)))
        return replace(self, route=Route(route) if route else None, target=Target(target) if target else None)

    def in_full(self) -> Self:
        """The same study, printing every row of every report."""
        return replace(self, brief=False)

    def verdict(self, name: str) -> Verdict:
        """Give one verdict for a bound: the worst of its rows in all the reports.

        Parameters
        ----------
        name : str
            The bound's label or name.

        Returns
        -------
        Verdict
            The verdict.
        """
        return worst_of(report.verdict(name) for report in self.reports.values())

    def to_frame(self) -> "pd.DataFrame":
        """A line for each row of each report. `measured_mean` and `quantile` are of what the row's bound limits."""
        import pandas as pd

        return pd.DataFrame(self._records())

    def to_dict(self) -> dict[str, Any]:
        settings = [
            {name: value for name, value in report.to_dict().items() if name != "bounds"} | Key(*key)._asdict()
            for key, report in self.reports.items()
        ]
        return {"reports": settings, "rows": list(self._records())}

    def to_table(self) -> Table:
        return study_tables.paper_table(panels_of(self))

    def parts(self) -> Sequence[str | Table]:
        if self.brief:
            return list(study_tables.in_brief(panels_of(self), list(self.reports.values())))
        return [part for report in self.reports.values() for part in (*report.in_full().parts(), "")][:-1]

    def _records(self) -> Iterator[dict[str, Any]]:
        for key, report in self.reports.items():
            for row, plain in zip(report.rows, report.to_dict()["bounds"], strict=True):
                mean = float(report.tested_against(row).mean()) if row.route else None
                first = {name: plain[name] for name in _FIRST_COLUMNS}
                yield Key(*key)._asdict() | first | {"measured_mean": mean} | plain


def panels_of(study: Study, over: str | None = None) -> list[Panel]:
    """What the study shows, with curves `over` "m", "per_class" or "delta"."""
    reports = {Key(*key): report for key, report in study.reports.items()}
    return make_panels(reports, study.assumes, over=over, route=study.route, target=study.target)

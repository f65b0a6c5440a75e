"""What `check` found: a row for each bound and route."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, TypeAlias

import numpy as np

from boundlab.bounds.numbering import name_among
from boundlab.checking import report_tables
from boundlab.checking.intervals import Quantile, measured_quantile, three_digits
from boundlab.checking.report_tables import Brief
from boundlab.checking.rows import Row, quantile_of
from boundlab.checking.verdicts import Verdict, miss_for_each, worst_of
from boundlab.checking.view import HELD_OUT, About, views
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Abridged
from boundlab.core.table import Table
from boundlab.core.text import counted
from boundlab.core.vocabulary import Target
from boundlab.simulation.run import Run
from boundlab.simulation.stored_runs import FULL_FIT, HOLD_OUT
from boundlab.storage.chunks import Packed

# Keyed by (route, predictor, target); and by the bound's key as well, where it has values of its own.
Measured: TypeAlias = dict[tuple[str | None, ...], Array]

_FLAGS = {
    "ties": "a tie",
    "unreached": "a point that no label reaches",
    "missing_classes": "no label for some class",
    "one_class": "one class for every test row",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report(Abridged):
    """What `check` found: a row for each bound and route.

    ``report["serfling"]`` is that bound's first row, and ``report["serfling", route]`` its row by that route. A bound
    is found by its label, or by its name if no other bound here has that name.
    """

    delta: float
    rows: tuple[Row, ...]
    run: Run
    """The run that `simulate` gives: the fit on all m labels, or on those that the design does not hold out."""
    runs: dict[str, Run] = field(default_factory=dict)
    measured: Measured = field(default_factory=dict)
    """The values that the bounds were compared with. Read them with `tested_against`."""
    omitted: tuple[str, ...] = ()
    _values: dict[int, Packed] = field(default_factory=dict)  # of the rows, by their place

    def __getitem__(self, key: str | tuple[str, str]) -> Row:
        if not isinstance(key, tuple):
            return self._rows_of(key)[0]
        name, route = key
        rows = [row for row in self._rows_of(name) if row.route]
        checks.choice(f"The route of {name}", route, dict.fromkeys(str(row.route) for row in rows))
        return next(row for row in rows if row.route == route)

    def verdict(self, name: str) -> Verdict:
        """One verdict for the bound of this label or name: the worst of its rows."""
        return worst_of(row.verdict for row in self._rows_of(name))

    def values(self, row: Row | str | tuple[str, str]) -> Array:
        """A row's bound on each split, in the order of the splits. It is NaN where the bound's hypotheses fail."""
        place = self.rows.index(self._tested(row))
        self._require_order()
        return self._values[place].unpacked()

    def tested_against(self, row: Row | str | tuple[str, str], *, by_split: bool = False) -> Array:
        """What a row's bound was compared with on each split: ascending, or else in the order of `values`."""
        row = self._tested(row)
        key = row.route, row.predictor, row.target
        truth = self.measured.get((*key, row.key), self.measured[key])
        if by_split:
            self._require_order()
        return truth.copy() if by_split else np.sort(truth)

    @property
    def mean_test_risk(self) -> float:
        """The mean test risk of `run`."""
        return float(self.run.test_risk.mean())

    @property
    def flagged(self) -> dict[str, int]:
        """How many splits had a tie, an unreached point, a class with no label, or one class for every test row."""
        return {name: int((self.run.columns[name] > 0).sum()) for name in _FLAGS if name in self.run.columns}

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame(self.to_dict()["bounds"])

    def to_dict(self) -> dict[str, Any]:
        def plain(row: Row) -> dict[str, Any]:
            return {key: str(value) if isinstance(value, StrEnum) else value for key, value in asdict(row).items()}

        return self.run.settings | {
            "delta": self.delta,
            "mean_train_risk": float(self.run.train_risk.mean()),
            "mean_test_risk": self.mean_test_risk,
            "splits_with": self.flagged,
            "bounds": [plain(row) for row in self.rows],
            "omitted": list(self.omitted),
        }

    def to_table(self) -> Table:
        return report_tables.of_rows(self.rows, self.delta)

    def parts(self) -> Sequence[str | Table]:
        run, splits = self.run, self.run.splits
        subject, drawn = f"{run.learner_name} on {run.pool_name}", splits.design.describe(splits.seed)
        setting = f"m = {splits.m:,} labeled, u = {splits.u:,} test, delta = {self.delta:g}, "
        setting += f"{counted(splits.count, 'split')} ({drawn})"
        remarks = [f"Left out: {why}." for why in self.omitted]
        if flagged := [f"{count:,} with {_FLAGS[name]}" for name, count in self.flagged.items() if count]:
            remarks.append(f"Flagged splits, which still count: {', '.join(flagged)}.")
        if self.brief:
            shown = views([self.rows], holds_out=bool(run.fit_size))
            measured = truth_of(self, shown[0].about, shown[0].rows)
            assert measured is not None
            return Brief(self.rows, self.delta, shown, *measured).parts(subject, setting, remarks)
        fitted, scored = (run.fit_size, "held-out") if run.fit_size else (f"all {splits.m}", "training")
        risks = f"mean test risk {three_digits(self.mean_test_risk)}, "
        risks += f"mean {scored} risk {three_digits(run.train_risk.mean())}"
        return [
            subject,
            setting,
            f"Fit on {fitted} labels: {risks}",
            *remarks,
            *report_tables.every_row(self.rows, self.delta),
        ]

    def _tested(self, given: Row | str | tuple[str, str]) -> Row:
        row = given if isinstance(given, Row) else self[given]
        if row not in self.rows:
            raise InputError(f"This row of {row.key} is not one of this report. Pass report[name], or its name.")
        if not row.route:
            raise InputError(f"{row.key} has no values, since it was not tested: {row.reason}.")
        return row

    def _require_order(self) -> None:
        if not self._values:
            raise InputError("This run was stored by a boundlab that kept no values split by split. Check it again.")

    def _rows_of(self, name: str) -> list[Row]:
        name = name_among(name, {text for row in self.rows for text in (row.key, row.label, row.name)})
        for attribute in ("key", "label", "name"):
            rows = [row for row in self.rows if getattr(row, attribute) == name]
            if len(keys := dict.fromkeys(row.key for row in rows)) > 1:
                raise InputError(f"{name} is here more than once. Ask for one of {', '.join(map(repr, keys))}.")
            if rows:
                return rows
        checks.choice("The bound", name, dict.fromkeys(row.key for row in self.rows))
        return []


def run_of(report: Report, about: About) -> Run | None:
    return report.runs.get(HOLD_OUT if about.predictor == HELD_OUT else FULL_FIT) if about.is_a_fit else None


def truth_of(report: Report, about: About, rows: Iterable[Row]) -> tuple[Array, Quantile] | None:
    """What the rows of a view bound, with its quantile. A fit's test risk is known without any row."""
    fullest = max(rows, key=lambda row: (row.splits, row.sign), default=None)
    run = run_of(report, about) if about.target is Target.TEST_RISK else None
    if run is not None:
        values = run.test_risk
    elif fullest is not None:
        values = report.tested_against(fullest)
    else:
        return None
    if fullest and fullest.side == "upper" and fullest.splits >= len(values):
        return values, quantile_of(fullest)
    exact, miss = any(row.exact for row in report.rows), miss_for_each(2 * len(report.rows))
    return values, measured_quantile(values, report.delta, miss=miss, exact=exact, least=about.target.least)

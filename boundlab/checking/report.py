"""What `check` found: a row for each bound and route."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np

from boundlab.bounds.numbering import name_among
from boundlab.checking import report_tables, report_text
from boundlab.checking.quantiles import three_digits
from boundlab.checking.report_brief import in_brief
from boundlab.checking.rows import Row
from boundlab.checking.verdicts import Verdict, worst_of
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.result import Result
from boundlab.core.table import Table
from boundlab.simulation.run import Run
from boundlab.storage.chunks import Packed

if TYPE_CHECKING:
    import pandas as pd

# Keyed by (route, predictor, target); and by the bound's key as well, where it has values of its own.
Measured: TypeAlias = dict[tuple[str | None, ...], Array]

_FLAGS = {
    "ties": "a tie",
    "unreached": "a point that no label reaches",
    "missing_classes": "no label for some class",
    "one_class": "one class for every test row",
}


@dataclass(frozen=True, repr=False, eq=False)
class Report(Result):
    """What `check` found: a row for each bound and route.

    ``report["serfling"]`` is that bound's first row, and ``report["serfling", route]`` its row by that route. A bound
    is found by its label, or by its name if no other bound here has that name.

    Attributes
    ----------
    delta : float
        The probability with which a bound may fail.
    rows : tuple of Row
        The counts and the verdict of each bound, by each route.
    run : Run
        The run that `simulate` gives: the fit on all m labels, or on those that the design does not hold out.
    runs : dict of str to Run
        Every run that the check made.
    measured : dict
        The values that the bounds were compared with. Read them with `tested_against`.
    omitted : tuple of str
        The tests that could not be made.
    brief : bool
        Whether it prints as a summary. See `in_full`.
    """

    delta: float
    rows: tuple[Row, ...]
    run: Run
    runs: dict[str, Run] = field(default_factory=dict)
    measured: Measured = field(default_factory=dict)
    omitted: tuple[str, ...] = ()
    brief: bool = True
    _values: dict[int, Packed] = field(default_factory=dict)  # of the rows, by their place

    def __getitem__(self, key: str | tuple[str, str]) -> Row:
        if not isinstance(key, tuple):
            return self._rows_of(key)[0]
        name, route = key
        rows = [row for row in self._rows_of(name) if row.route]
        checks.choice(f"The route of {name}", route, dict.fromkeys(str(row.route) for row in rows))
        return next(row for row in rows if row.route == route)

    def in_full(self) -> Self:
        """The same report, printing every row with its interval, and every reason."""
        return replace(self, brief=False)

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
        import pandas as pd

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
        fitted, scored = (run.fit_size, "held-out") if run.fit_size else (f"all {splits.m}", "training")
        lines = [
            f"{run.learner_name} on {run.pool_name}",
            f"m = {splits.m}, u = {splits.u}, delta = {self.delta:g}, "
            f"{splits.count:,} splits ({splits.design.describe(splits.seed)})",
            f"Fit on {fitted} labels: mean test risk {three_digits(self.mean_test_risk)}, "
            f"mean {scored} risk {three_digits(run.train_risk.mean())}",
        ]
        if flagged := [f"{count:,} with {_FLAGS[name]}" for name, count in self.flagged.items() if count]:
            lines.append(f"Flagged splits, which still count: {', '.join(flagged)}")
        if self.brief:
            lines += [f"Left out: {why}." for why in self.omitted]
            return [*lines, *in_brief(self.rows, self.delta, holds_out=bool(run.fit_size))]
        return [*lines, *report_text.every_row(self.rows, self.delta, self.omitted)]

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

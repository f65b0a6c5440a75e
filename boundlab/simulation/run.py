"""The result of a simulation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Column, Table
from boundlab.simulation.splits import Splits


@dataclass(frozen=True, repr=False, eq=False)
class Run(Result):
    """Named columns with an entry for each split, as `simulate` returns them.

    A column is also an attribute, as in ``run.test_risk``. Its `len` is the number of splits.
    """

    pool_name: str
    learner_name: str
    splits: Splits
    columns: Mapping[str, Array]
    """A learner's run has `train_risk`, `test_risk`, and whatever the learner reports. A classifier's also has
    `train_errors`, `test_errors`, `ties`, `unreached`, `missing_classes` and `one_class`.
    """
    fit_size: int | None = None
    """In a hold-out, the learner saw only so many first labels of each split, and `train_risk` is on the others."""

    def __getattr__(self, name: str) -> Array:
        columns = vars(self).get("columns", {})
        if name not in columns:
            raise AttributeError(f"This run has no column {name!r}. It has {', '.join(columns)}.")
        return np.asarray(columns[name])

    def __len__(self) -> int:
        return self.splits.count

    def train(self, split: int) -> Array:
        """The labeled rows of the split with this number, from 0, in the order drawn."""
        split = range(len(self))[split]
        return self.splits.take(split, split + 1)[0]

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame(self._scalar_columns).rename_axis("split")

    def to_dict(self) -> dict[str, Any]:
        """The settings, and the mean of each column."""
        return self.settings | {f"mean_{name}": float(values.mean()) for name, values in self._scalar_columns.items()}

    @property
    def settings(self) -> dict[str, Any]:
        """The pool, the learner, the sizes, the design and the seed, as plain data."""
        splits = self.splits
        sizes = {"n": splits.n, "m": splits.m, "u": splits.u, "splits": splits.count}
        names = {"pool": self.pool_name, "learner": self.learner_name}
        return names | sizes | {"sampling": splits.design.name, "seed": splits.seed} | splits.design.stored()[0]

    @property
    def _scalar_columns(self) -> dict[str, Array]:
        return {name: values for name, values in self.columns.items() if values.ndim == 1}

    def parts(self) -> Sequence[str | Table]:
        splits = self.splits
        sizes = f"m = {splits.m}, u = {splits.u}, {len(self):,} splits ({splits.design.name})"
        if self.fit_size:
            sizes += f", fitted on the first {self.fit_size} labels; the train_ columns describe the other labels"
        columns = [Column(title, spec=".4g") for title in ("column", "mean", "min", "median", "max")]
        rows = [
            [name, *map(float, (values.mean(), values.min(), np.median(values), values.max()))]
            for name, values in self._scalar_columns.items()
        ]
        return [f"{self.learner_name} on {self.pool_name}: {sizes}", Table(columns, rows)]

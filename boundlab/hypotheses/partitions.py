"""The labelings that are constant on each cluster of a partition: listed if they are few, and else in closed form."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.hypotheses.members import MAX_ENTRIES, Rows
from boundlab.hypotheses.protocol import Adversary, in_parts, joined, suprema_of_parts

_KNAPSACK_STEPS = 2e10  # over all splits


class Partition:
    """Points in clusters, which `assignment` numbers from 0."""

    def __init__(self, assignment: ArrayLike) -> None:
        assignment = native(assignment)
        if np.ndim(assignment) != 1 or not np.size(assignment):
            raise InputError(f"assignment must name a cluster for each point, got shape {np.shape(assignment)}.")
        names, self.assignment = np.unique(assignment, return_inverse=True)
        self.clusters = len(names)
        self.name = f"labelings of {counted(self.clusters, 'cluster')}"

    def scan_cost(self, n_classes: int) -> float:
        n = len(self.assignment)
        if self.clusters * math.log(n_classes) > math.log(MAX_ENTRIES / n):
            return math.inf
        return Rows.cost(n_classes**self.clusters, n, n_classes)

    def labelings(self, n_classes: int) -> Rows:
        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"{n_classes}^{self.clusters} labelings of {len(self.assignment):,} points exceed the limit of "
                f"{MAX_ENTRIES:,} entries. Use fewer clusters, or a bound that needs only the count."
            )
        digits = np.arange(n_classes**self.clusters)[:, None] // n_classes ** np.arange(self.clusters) % n_classes
        return Rows(digits.astype(np.min_scalar_type(n_classes))[:, self.assignment], n_classes)


class WorstLabelings(Adversary):
    """Errors add up over the clusters, so each cluster takes its own worst label, however many there are."""

    def __init__(self, partition: Partition, answers: Array, n_classes: int) -> None:
        self.name, self._shape = partition.name, (partition.clusters, n_classes)
        self._cells = partition.assignment * n_classes + answers
        self._on_pool = self._errors(np.arange(len(answers))[None])

    def suprema(self, train: Array) -> dict[str, Array]:
        def of(part: Array) -> dict[str, Array]:
            on_train, m = self._errors(part), part.shape[1]
            on_test = self._on_pool - on_train
            return suprema_of_parts(on_train, on_test, on_test, m, len(self._cells) - m)

        return joined([of(part) for part in in_parts(train, self._on_pool.size)])

    def most_test_errors(self, train: Array) -> Array:
        from boundlab.hypotheses.scans import best_choices

        errors = map(self._errors, in_parts(train, self._on_pool.size))
        return np.vstack([best_choices(on_train, self._on_pool - on_train, train.shape[1]) for on_train in errors])

    def bernstein(self) -> float:
        """A ratio of sums is at most the largest ratio, so the worst member changes one cluster to its second class."""
        errors, sizes = np.sort(self._on_pool[0], axis=1), np.bincount(self._cells // self._shape[1])
        if errors.shape[1] < 2:
            return 0.0
        first, second = sizes - errors[:, 0], sizes - errors[:, 1]
        return math.inf if (first == second).any() else float(((first + second) / (first - second)).max())

    def affordable_splits(self, m: int) -> float:
        return _KNAPSACK_STEPS / (self._on_pool.size + m * min(self._on_pool.size, 2 * m))

    def _errors(self, rows: Array) -> Array:
        """(B, clusters, classes): how many of these rows each label would get wrong in each cluster."""
        size = math.prod(self._shape)
        cells = self._cells[rows] + size * np.arange(len(rows))[:, None]
        right = np.bincount(cells.ravel(), minlength=size * len(rows)).reshape(len(rows), *self._shape)
        return np.asarray(right.sum(axis=2, keepdims=True) - right)

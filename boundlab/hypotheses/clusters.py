"""One label for each cluster. The worst members come from a list if they are few, and else in closed form."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core.arrays import Array
from boundlab.hypotheses.finite import Enumerable, FiniteClass, require_points
from boundlab.hypotheses.members import Partition
from boundlab.hypotheses.protocol import Adversary, in_parts, joined, suprema_of_parts
from boundlab.pools.pool import Pool

_KNAPSACK_STEPS = 2e10  # over all splits


class ClusterLabelings(Enumerable):
    """The labelings that are constant on each cluster.

    With C classes and t clusters there are :math:`C^t` of them.

    Parameters
    ----------
    assignment : array_like of shape (n,)
        Each point's cluster. The attribute of the same name numbers the clusters from 0.

    Examples
    --------
    >>> import math
    >>> import boundlab as bl
    >>> round(math.exp(bl.ClusterLabelings([5, 5, 7, 9]).log_labelings(2)))
    8
    """

    def __init__(self, assignment: ArrayLike) -> None:
        self._partition = Partition(assignment)
        self.assignment, self.clusters = self._partition.assignment, self._partition.clusters

    def __str__(self) -> str:
        return self._partition.name

    def log_labelings(self, n_classes: int) -> float:
        return self.clusters * math.log(n_classes)

    @property
    def vc_dim(self) -> int:
        return self.clusters

    @property
    def n_clusters(self) -> int:
        return self.clusters

    def realizes(self, pool: Pool) -> bool:
        pairs = np.c_[self.assignment, pool.codes][pool.labeled]
        return len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0]))

    def scan_cost(self, n_classes: int) -> float:
        return self._partition.scan_cost(n_classes)

    def enumerated(self, n_classes: int = 2) -> FiniteClass:
        return FiniteClass.clusters(self.assignment, n_classes=n_classes)

    def adversary(self, pool: Pool) -> Adversary:
        require_points(len(self.assignment), pool.n)
        return super().adversary(pool) or WorstLabelings(self._partition, pool.codes, len(pool.classes))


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
        return right.sum(axis=2, keepdims=True) - right

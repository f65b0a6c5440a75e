"""One label for each cluster."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab.core.errors import InputError
from boundlab.learners.classes.enumerable import Enumerable
from boundlab.learners.classes.members import MAX_ENTRIES, Rows
from boundlab.pools.pool import Pool

if TYPE_CHECKING:
    from boundlab.learners.classes.finite import FiniteClass


class ClusterLabelings(Enumerable):
    """The C^t labelings that are constant on each of t clusters. `assignment` numbers them from 0.

    >>> round(math.exp(ClusterLabelings([5, 5, 7, 9]).log_labelings(2)))
    8
    """

    def __init__(self, assignment: Any) -> None:
        if np.ndim(assignment) != 1 or not np.size(assignment):
            raise InputError(f"assignment must name a cluster for each point, got shape {np.shape(assignment)}.")
        names, self.assignment = np.unique(assignment, return_inverse=True)
        self.clusters = len(names)

    def __str__(self) -> str:
        return f"labelings of {self.clusters:,} cluster{'s' * (self.clusters > 1)}"

    def log_labelings(self, n_classes: int) -> float:
        return self.clusters * math.log(n_classes)

    @property
    def vc_dim(self) -> int:
        return self.clusters

    def realizes(self, pool: Pool) -> bool:
        pairs = np.c_[self.assignment, pool.codes][pool.labeled]
        return len(np.unique(pairs, axis=0)) == len(np.unique(pairs[:, 0]))

    def scan_cost(self, n_classes: int) -> float:
        n = len(self.assignment)
        if self.log_labelings(n_classes) > math.log(MAX_ENTRIES / n):
            return math.inf
        return Rows.cost(n_classes**self.clusters, n, n_classes)

    def enumerated(self, n_classes: int = 2) -> "FiniteClass":
        from boundlab.learners.classes.finite import FiniteClass

        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"{n_classes}^{self.clusters} labelings of {len(self.assignment):,} points exceed the limit of "
                f"{MAX_ENTRIES:,} entries. Use fewer clusters, or a bound that needs only the count."
            )
        places = n_classes ** np.arange(self.clusters)
        digits = (np.arange(n_classes**self.clusters)[:, None] // places % n_classes).astype(
            np.min_scalar_type(n_classes)
        )
        return FiniteClass.of(Rows(digits[:, self.assignment], n_classes), str(self), self.clusters)

"""One label for each cluster."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.hypotheses.finite import Enumerable, FiniteClass, require_points
from boundlab.hypotheses.partitions import Partition, WorstLabelings
from boundlab.hypotheses.protocol import Adversary
from boundlab.pools.pool import Pool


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

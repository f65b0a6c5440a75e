"""Learners whose class is fixed by the unlabeled pool, and small enough for Eq. 61.1 to say something."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.halfspaces import HalfSpaces
from boundlab.learners.graph.embedding import eigenvectors
from boundlab.learners.graph.learners import GraphLearner
from boundlab.learners.pool_fit import AllScoresFit, FitByFunction, best_classes, one_hot
from boundlab.learners.protocol import Batch, Fit, Flag, Predictions
from boundlab.pools.graphs import graph_for
from boundlab.pools.pool import Pool

_SINGULAR = 1e-8  # relative singular values below this are the eigenvectors' own rounding


@dataclass(frozen=True)
class ClusterThenLabel(GraphLearner):
    """Cluster the whole pool spectrally, and give each cluster the commonest of its training labels.

    Components that are small beside the largest get no cluster of their own. A cluster without a training label takes
    the commonest of all, and its points are flagged as unreached. The learner's class is a `ClusterLabelings`.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    clusters : int, optional
        The number of clusters, at least 2.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.load("two-moons"), bl.ClusterThenLabel(bl.KNN(5), clusters=2), train="chapter").test_risk
    0.0
    """

    clusters: int = field(default=10, kw_only=True)

    thread_safe = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "clusters", checks.count("clusters", self.clusters, least=2))

    def prepare(self, pool: Pool) -> Fit:
        return FitByFunction(pool.n, partial(_majorities, self._assignment(pool)))

    def hypothesis_class(self, pool: Pool) -> ClusterLabelings:
        return ClusterLabelings(self._assignment(pool))

    def _assignment(self, pool: Pool) -> Array:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        points = eigenvectors(graph_for(pool, self.graph), self.clusters - 1)
        # One thread gives the same clusters on every call, and the class must be the one that the fit draws from.
        with threadpool_limits(1):
            found = KMeans(self.clusters, n_init=10, random_state=0).fit_predict(points)
        return np.asarray(np.unique(found, return_inverse=True)[1])


@dataclass(frozen=True)
class Eigenmap(GraphLearner):
    """Least squares on a constant and the graph's first few Laplacian eigenvectors (Belkin and Niyogi).

    Components that are small beside the largest use up no dimension. The learner's class is the `HalfSpaces` of these
    coordinates.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    dimensions : int, optional
        The number of eigenvectors, besides the constant.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.load("two-moons"), bl.Eigenmap(bl.KNN(5), dimensions=1), train="chapter").test_risk
    0.0
    """

    dimensions: int = field(default=3, kw_only=True)

    thread_safe = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "dimensions", checks.count("dimensions", self.dimensions))

    def prepare(self, pool: Pool) -> Fit:
        return _LeastSquaresFit(np.c_[np.ones(pool.n), self._coordinates(pool)], pool.n)

    def hypothesis_class(self, pool: Pool) -> HalfSpaces:
        return HalfSpaces(self._coordinates(pool))

    def _coordinates(self, pool: Pool) -> Array:
        return eigenvectors(graph_for(pool, self.graph), self.dimensions)


def _majorities(assignment: Array, batch: Batch) -> Predictions:
    shape = (len(batch), len(batch.classes), assignment.max() + 1)
    cells = np.ravel_multi_index((np.arange(len(batch))[:, None], batch.y, assignment[batch.train]), shape)
    votes = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    empty = votes.sum(axis=1, keepdims=True) == 0
    votes = np.where(empty, votes.sum(axis=2, keepdims=True), votes)
    shares = votes / votes.sum(axis=1, keepdims=True)
    labels, flags = best_classes(shares)
    flags[empty[:, 0]] = Flag.UNREACHED
    scores = shares[:, :, assignment].transpose(0, 2, 1) if batch.wants_scores else None
    return Predictions(labels.take(assignment, axis=1), flags.take(assignment, axis=1), scores)


@dataclass
class _LeastSquaresFit(AllScoresFit):
    basis: Array
    n: int

    def _solve_part(self, batch: Batch) -> Predictions:
        targets = one_hot(batch)
        weights = targets @ np.linalg.pinv(self.basis[batch.train].transpose(0, 2, 1), rcond=_SINGULAR)
        scores = (weights.reshape(-1, self.basis.shape[1]) @ self.basis.T).reshape(*targets.shape[:2], -1)
        scores[~targets.any(axis=2)] = -np.inf
        return Predictions(*best_classes(scores), scores.transpose(0, 2, 1) if batch.wants_scores else None)

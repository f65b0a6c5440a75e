"""Learners whose class is fixed by the unlabeled pool, and small enough for Eq. 61.1 to say something."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh, splu
from threadpoolctl import threadpool_limits

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.halfspaces import HalfSpaces
from boundlab.learners.graph.learners import GraphLearner
from boundlab.learners.graph.system import System
from boundlab.learners.pool_fit import AllScoresFit, FitByFunction, best_classes, one_hot
from boundlab.learners.protocol import Batch, Fit, Flag, Predictions
from boundlab.pools.graphs import Graph, graph_for
from boundlab.pools.pool import Pool

_SINGULAR = 1e-8  # relative singular values below this are the eigenvectors' own rounding
_MAX_DENSE = 500
_MAX_RESTARTS = 1000
_TOLERANCE = 1e-10
_LEAST_LOG_DEGREE = -30.0  # relative; an all but isolated point must not dominate a coordinate
_NEGLIGIBLE = 100  # a component this many times smaller than the largest is not worth a coordinate
_SHIFT = 1e-11  # makes the Laplacian invertible; a larger one would crowd the eigenvalues below it
_JITTER = 1e-13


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


def eigenvectors(graph: Graph, count: int) -> Array:
    """(n, count) solutions of (D - W) v = lambda D v after the constant, each scaled to mean square 1.

    Every component has an eigenvalue 0, so small ones would use up the coordinates. They are left out of the problem,
    and their points are put at the mean of the others.
    """
    if count >= graph.n:
        raise InputError(f"A graph on {graph.n} points has only {graph.n - 1} such eigenvectors; {count} are needed.")
    kept = _in_large_components(graph.components, count)
    found = _smoothest(graph if kept.all() else graph.subgraph(np.flatnonzero(kept)), count)
    coordinates = np.tile(found.mean(axis=0), (graph.n, 1))
    coordinates[kept] = found
    return coordinates


def _in_large_components(components: Array, count: int) -> Array:
    """Which points lie in a component that is worth one of `count` coordinates."""
    sizes = np.bincount(components)
    parts = count + 1  # with the constant, the coordinates can tell so many parts of the graph apart
    # Where components compete for coordinates, each must be as large as a part of the largest would be.
    ratio = parts if len(sizes) > parts else max(parts, _NEGLIGIBLE)
    return np.asarray(ratio * sizes[components] >= sizes.max())


def _smoothest(graph: Graph, count: int) -> Array:
    by_size = np.argsort(-np.bincount(graph.components), kind="stable")
    found = (graph.components[:, None] == by_size[: min(count, len(by_size) - 1)]).astype(float)
    if (remaining := count - found.shape[1]) > 0:
        system = System(graph)
        roots = np.exp(np.maximum(system.log_degrees - system.log_degrees.max(), _LEAST_LOG_DEGREE) / 2)
        lengths = np.sqrt(np.bincount(graph.components, roots**2))[graph.components]
        null = sp.csr_array((roots / lengths, (np.arange(graph.n), graph.components)))
        # A repeated eigenvalue leaves a choice. One thread and one seed make the same choice on every call.
        with threadpool_limits(1):
            vectors = _leading(system, null, remaining)
        found = np.hstack([found, vectors / roots[:, None]])
    return np.asarray(found / np.sqrt(np.mean(found**2, axis=0)))


def _leading(system: System, null: Matrix, count: int) -> Array:
    """The top eigenvectors of D^-1/2 W D^-1/2 outside the span of `null`, the largest first."""
    walk, n = system.normalized(0.5), system.n
    if not sp.issparse(walk) or n <= max(_MAX_DENSE, 4 * count):
        vectors = eigh(dense(walk) - 3 * dense(null @ null.T), subset_by_index=(n - count, n - 1))[1]
        return np.asarray(vectors[:, ::-1])
    random = np.random.default_rng(0)
    # With few distinct eigenvalues ARPACK runs out of directions and draws more, unseeded. The jitter parts them.
    walk = walk - sp.diags_array(_JITTER * random.random(n))
    operator = _positive_operator(walk, thin=system.is_thin)
    values, vectors = _lanczos(operator, count, random.standard_normal(n), [null])
    # One start vector finds one copy of a repeated eigenvalue. So search what is left, until it holds nothing larger.
    while True:
        value, vector = _lanczos(operator, 1, random.standard_normal(n), [null, vectors])
        least = values.argmin()
        if value[0] <= values[least] * (1 + _TOLERANCE):
            return np.asarray(vectors[:, np.argsort(-values, kind="stable")])
        values[least], vectors[:, least] = value[0], vector[:, 0]


def _positive_operator(walk: Matrix, *, thin: bool) -> Callable[[Array], Array]:
    """A map with the eigenvectors of `walk` in the same order, and no negative eigenvalue.

    A thin graph, such as a ring or a grid, has crowded eigenvalues and a sparse factor. Inverting spreads them out.
    """
    identity = sp.eye_array(walk.shape[0])
    if not thin:
        return sp.csr_array(identity + walk).dot
    laplacian = sp.csc_array((1 + _SHIFT) * identity - walk)
    factor = splu(laplacian, permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
    return factor.solve


def _lanczos(operator: Callable[[Array], Array], count: int, start: Array, known: list[Matrix]) -> tuple[Array, Array]:
    """The top eigenvalues and eigenvectors orthogonal to the columns of each matrix in `known`."""

    def project(vector: Array) -> Array:
        for basis in known:
            vector = vector - basis @ (basis.T @ vector)
        return vector

    projected = LinearOperator((len(start), len(start)), lambda v: project(operator(project(v))), dtype=float)
    try:
        values, vectors = eigsh(
            projected, count, which="LA", v0=start, ncv=max(60, 3 * count), maxiter=_MAX_RESTARTS, tol=_TOLERANCE
        )
    except ArpackNoConvergence:
        raise InputError(
            "The graph's first eigenvalues lie too close together to tell apart: it nearly falls into pieces. "
            "Use more neighbors or more even weights."
        ) from None
    return values, vectors

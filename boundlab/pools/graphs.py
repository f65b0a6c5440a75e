"""Graphs: what turns a pool into edge weights."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools import matrices
from boundlab.pools.distances import nearest
from boundlab.pools.kernels import RBF, FeatureKernel, FunctionKernel, Kernel, KernelLike, is_kernel_function
from boundlab.pools.pool import Pool

_BANDWIDTH_NEIGHBOR = 10
_SPARSE_SHARE = 0.1  # a matrix with fewer nonzeros than this is stored as sparse
LOG_TINY = -700.0  # near the end of the range of floats


@dataclass(frozen=True)
class KNN:
    """The k-nearest-neighbor graph of the features.

    Weights are 1, with an edge if either end lists the other among its k nearest. Tied neighbors are all kept.

    Parameters
    ----------
    k : int, optional
        The number of neighbors, less than the number of points.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.connectivity(bl.Pool([[0.0], [1.0], [5.0], [6.0]]), bl.KNN(k=1)).sizes.tolist()
    [2, 2]
    """

    k: int = 10

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", checks.count("k", self.k))


Similarity = KNN | KernelLike


@dataclass(frozen=True, eq=False)
class Graph:
    """Symmetric nonnegative weights with a zero diagonal, dense or CSR.

    `exponents` holds the logarithms of dense weights when some of them underflow.
    """

    weights: Matrix = field(repr=False)
    exponents: Array | None = field(default=None, repr=False)

    @property
    def n(self) -> int:
        return self.weights.shape[0]

    @property
    def is_sparse(self) -> bool:
        return sp.issparse(self.weights)

    @cached_property
    def edges(self) -> Matrix:
        """Every positive weight is an edge, however small."""
        return self.weights > 0 if self.exponents is None else self.exponents > -np.inf

    @cached_property
    def components(self) -> Array:
        return components_of(self.weights if self.is_sparse else self.edges)

    def subgraph(self, rows: Array) -> "Graph":
        block = np.ix_(rows, rows)
        weights = self.weights[rows][:, rows] if self.is_sparse else self.weights[block]
        return Graph(weights, None if self.exponents is None else self.exponents[block])


def components_of(edges: Matrix) -> Array:
    """Component numbers from a symmetric matrix: boolean, or sparse with no stored zero."""
    from scipy.sparse.csgraph import connected_components

    if not sp.issparse(edges) and edges[0, 1:].all():
        return np.zeros(len(edges), dtype=np.int32)
    # On a symmetric matrix the strong components are the components, and finding them needs no transpose.
    return connected_components(sp.csr_array(edges), connection="strong")[1]


def similarity_for(pool: Pool, similarity: Similarity | None) -> KNN | Kernel | None:
    """The similarity with its label-free defaults filled in; None stands for the pool's own matrix."""
    if similarity is None:
        return KNN(min(KNN.k, pool.n - 1)) if pool.graph is None and pool.gram is None else None
    if is_kernel_function(similarity):
        return FunctionKernel(similarity)
    if not isinstance(similarity, KNN | Kernel):
        raise InputError(
            f"Expected a graph such as KNN(k=10) or RBF(sigma=0.3), got {similarity!r:.60}. "
            "A ready matrix goes into the pool: Pool(graph=W, y=y)."
        )
    if isinstance(similarity, RBF):
        checks.fits_densely(pool.n, "An RBF graph", "Use a sparse graph: KNN(k=10), or --knn 10.")
    if similarity == RBF():
        return RBF(_local_bandwidth(pool.features("RBF")))
    return similarity


def graph_for(pool: Pool, similarity: Similarity | None) -> Graph:
    """The graph asked for, else the pool's own graph or Gram matrix, else the 10-NN graph."""
    similarity = similarity_for(pool, similarity)
    if isinstance(similarity, KNN):
        return Graph(_knn_weights(pool.features("KNN"), similarity.k))
    if isinstance(similarity, RBF):
        X = pool.features("RBF")
        exponents = similarity.exponents(X, X)
        underflows = exponents.min() < LOG_TINY
        np.fill_diagonal(exponents, -np.inf)
        return Graph(np.exp(exponents), exponents if underflows else None)
    if isinstance(similarity, FunctionKernel):
        weights = matrices.graph(similarity.unchecked(pool))
    elif similarity is not None:
        weights = matrices.graph(similarity.gram(pool))
    else:
        weights = matrices.graph(pool.gram) if pool.graph is None else pool.graph
    if not sp.issparse(weights) and np.count_nonzero(weights) < _SPARSE_SHARE * weights.size:
        weights = sp.csr_array(weights)
    return Graph(weights)


def weights_to_pool(pool: Pool, similarity: Similarity | None, points: Matrix) -> Matrix:
    """Weights from new points to the pool's, each row up to a factor."""
    similarity = similarity_for(pool, similarity)
    if not isinstance(similarity, KNN | FeatureKernel | FunctionKernel):
        raise InputError("New points need a rule for their weights: give the learner a KNN or an RBF graph.")
    X = pool.features("Labeling new points")
    if points.shape[1] != X.shape[1]:
        raise InputError(f"The new points have {points.shape[1]} features, and the pool has {X.shape[1]}.")
    if isinstance(similarity, KNN):
        query, point, _ = nearest(points, X, similarity.k)
        return sp.csr_array((np.ones(len(query)), (query, point)), shape=(points.shape[0], pool.n))
    if isinstance(similarity, RBF):
        exponents = similarity.exponents(points, X)
        return np.exp(exponents - exponents.max(axis=1, keepdims=True))
    return checks.nonnegative("A weight to a new point", similarity.between(points, X))


def unit_weights(points: Array, neighbors: Array, n: int) -> Matrix:
    """The undirected graph with an edge of weight 1 for each of these distinct pairs. Loops are dropped."""
    others = points != neighbors
    listed = sp.csr_array((np.ones(others.sum()), (points[others], neighbors[others])), shape=(n, n))
    return listed.maximum(listed.T)


def _knn_weights(X: Matrix, k: int) -> Matrix:
    n = X.shape[0]
    if k >= n:
        raise InputError(f"k must be less than the number of points, {n}, got {k}.")
    query, point, _ = nearest(X, X, k + 1)  # each point finds itself
    return unit_weights(query, point, n)


def _local_bandwidth(X: Matrix) -> float:
    n = X.shape[0]
    query, _, squared = nearest(X, X, min(n, _BANDWIDTH_NEIGHBOR + 1))
    radii = np.zeros(n)
    np.maximum.at(radii, query, np.sqrt(squared))
    if not radii.any():  # every point is repeated many times
        return (RBF().resolved(Pool(X)).sigma or 1.0) / 3
    return float(np.median(radii[radii > 0]) / 3)

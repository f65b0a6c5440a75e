"""A pool's neighbor graph, in an order that its content decides.

In a user's file the labeled rows often come first. Whatever is built from the rows in this order knows nothing of that.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, native, slices
from boundlab.pools.graphs import KNN, Similarity, graph_for, unit_weights
from boundlab.pools.kernels import RBF, FunctionKernel, Kernel
from boundlab.pools.pool import Pool

_MOST_NEIGHBORS = 50  # on average; a denser graph is cut down to each point's strongest edges
_REFINEMENTS = 6
_BLOCK_ENTRIES = 1 << 22


class CanonicalGraph(NamedTuple):
    weights: Matrix  # sparse and symmetric
    node_of: Array  # for each row of the pool. Rows with equal features share a node.


def canonical_graph(pool: Pool, similarity: Similarity | None, seed: int) -> CanonicalGraph:
    """The seed orders the nodes of a given graph or Gram matrix that look alike from every side."""
    if is_by_neighbors(pool, similarity):
        return _from_features(pool.features(repr(similarity)), similarity.k if isinstance(similarity, KNN) else KNN.k)
    if similarity is None and pool.graph is not None:
        weights, node_of = _in_canonical_order(pool.graph, seed)
        return CanonicalGraph(_thinned(weights), node_of)
    gram, node_of = _in_canonical_order(_gram(pool, similarity) if isinstance(similarity, Kernel) else pool.gram, seed)
    return CanonicalGraph(_nearest_in_kernel(gram), node_of)


def is_by_neighbors(pool: Pool, similarity: Similarity | None) -> bool:
    """Whether the graph joins the nearest neighbors in the features, which then decide the whole order."""
    return isinstance(similarity, KNN | RBF) or (similarity is None and pool.graph is None and pool.gram is None)


def _gram(pool: Pool, kernel: Kernel) -> Array:
    """In single precision, since the last digits of a product of matrices depend on the order of the rows."""
    gram = kernel.unchecked(pool) if isinstance(kernel, FunctionKernel) else native(kernel.gram(pool))
    return np.asarray((gram / (abs(gram).max() or 1)).astype(np.float32).astype(float))


def _from_features(X: Matrix, k: int) -> CanonicalGraph:
    """The nearest neighbors are also the strongest edges of an RBF graph."""
    _, first, node_of = np.unique(_row_hashes(X, _mixed(np.arange(X.shape[1]))), return_index=True, return_inverse=True)
    if len(first) == 1:
        return CanonicalGraph(sp.csr_array((1, 1)), node_of)
    return CanonicalGraph(graph_for(Pool(X[first]), KNN(min(k, len(first) - 1))).weights, node_of)


def _in_canonical_order(matrix: Matrix, seed: int) -> tuple[Matrix, Array]:
    """The matrix reordered, and each row's new place. Each round hashes a node's weights with its neighbors' colors."""
    n = matrix.shape[0]
    colors, distinct = np.zeros(n, np.uint64), 1
    for _ in range(_REFINEMENTS):
        colors = _mixed(colors + _row_hashes(matrix, _mixed(colors)))
        before, distinct = distinct, len(np.unique(colors))
        if distinct in (before, n):
            break
    order = np.lexsort((np.random.default_rng(seed).permutation(n), colors))
    return matrix[order][:, order], np.argsort(order)


def _row_hashes(matrix: Matrix, column_keys: Array) -> Array:
    """A sum of hashes of each row's nonzero entries and their columns' keys. Sums of integers have no order."""
    (n, width), hashes = matrix.shape, []
    blocks = [matrix] if sp.issparse(matrix) else [matrix[some] for some in slices(n, _BLOCK_ENTRIES // width)]
    for block in blocks:
        rows = sp.csr_array(block)
        entries = np.where(rows.data != 0, _mixed(_mixed(rows.data.view(np.uint64)) + column_keys[rows.indices]), 0)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])
        hashes.append(np.diff(sums[rows.indptr]))
    return np.concatenate(hashes)


def _mixed(values: Array) -> Array:
    """SplitMix64's output function."""
    z = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def _thinned(weights: Matrix) -> Matrix:
    if sp.issparse(weights) or np.count_nonzero(weights) <= _MOST_NEIGHBORS * len(weights):
        return sp.csr_array(weights).sorted_indices()
    return _strongest_edges(weights).multiply(weights > 0).tocsr()


def _nearest_in_kernel(gram: Array) -> Matrix:
    """Within a row, K_ij - K_jj / 2 falls as the distance in the kernel's space grows."""
    return _strongest_edges(gram - gram.diagonal() / 2)


def _strongest_edges(closeness: Array) -> Matrix:
    """Unit weights to each point's closest others, as in a k-NN graph."""
    n = len(closeness)
    k = min(KNN.k + 1, n)
    closest = np.vstack([_closest(closeness, some, k) for some in slices(n, _BLOCK_ENTRIES // n)])
    return unit_weights(np.repeat(np.arange(n), k), closest.ravel(), n)


def _closest(closeness: Array, some: slice, k: int) -> Array:
    """The k closest to each of some points. A tie goes to the points that follow it, in a circle.

    np.argpartition would leave a tie to the processor, and giving each to the first points would make hubs of them.
    """
    rows = closeness[some]
    least = np.partition(rows, -k)[:, -k]
    row, column = np.nonzero(rows >= least[:, None])
    ahead = (column - row - some.start) % len(closeness)
    order = np.lexsort((ahead, rows[row, column] == least[row], row))
    firsts = np.searchsorted(row, np.arange(len(rows)))
    return np.asarray(column[order[firsts[:, None] + np.arange(k)]])

"""The default reference class: the prunings of a binary tree of clusters, which is built in near-linear time."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, native, slices
from boundlab.core.errors import InputError
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.finite import NAMED_CLASSES, ClassLike
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.pools.graphs import KNN, Similarity, components_of, graph_for, similarity_for, unit_weights
from boundlab.pools.kernels import RBF, FunctionKernel, Kernel
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool

_FEWEST_LEAVES, _MOST_LEAVES, _POINTS_IN_A_LEAF = 400, 2000, 16
_LEAVES_FOR_A_DIMENSION = 10
_CHIP = 5  # a part this many times smaller than a cut's mean cluster gets no cluster of its own
_LEAK = 0.01  # the share of a random walk that ends at each step, which sets how far the embedding looks
_MOST_NEIGHBORS = 50  # on average; a denser graph is cut down to each point's strongest edges
_REFINEMENTS = 6
_BLOCK_ENTRIES = 1 << 22


@dataclass(frozen=True)
class Hierarchy:
    """A binary tree of clusters, as `ClusterTree.hierarchy` builds it.

    Node 0 is the root, and the nodes that are split come first, from the most important split on. With L leaves there
    are L - 1 of those, and node L - 1 + i is leaf i. A child comes after its parent.
    """

    leaf_of: Array
    """Each point's leaf. Its shape is (n,)."""
    children: Array
    """The two children of each node that is split. Its shape is (L - 1, 2)."""

    @property
    def leaves(self) -> int:
        """The number of leaves."""
        return len(self.children) + 1

    def top(self, leaves: int) -> Self:
        """The tree of the first splits only, with at most this many leaves. They are a cut of this one."""
        splits = min(leaves, self.leaves) - 1
        if not splits:
            return type(self)(np.zeros_like(self.leaf_of), self.children[:0])
        children = self.children[:splits].copy()
        is_leaf = children >= splits
        leaf_above = np.full(2 * self.leaves - 1, -1)
        leaf_above[children[is_leaf]] = np.arange(splits + 1)
        for node in range(splits, len(self.children)):
            leaf_above[self.children[node]] = leaf_above[node]
        children[is_leaf] = splits + np.arange(splits + 1)
        return type(self)(leaf_above[len(self.children) + self.leaf_of], children)

    def cut(self, clusters: int) -> Array:
        """Each point's cluster, numbered from 0, among at most this many.

        The tree is cut after the first splits that do more than chip off a few points.
        """
        splits = len(self.children)
        sizes = np.r_[np.zeros(splits, np.int64), np.bincount(self.leaf_of, minlength=self.leaves)]
        for node in reversed(range(splits)):
            sizes[node] = sizes[self.children[node]].sum()
        chips = _CHIP * clusters * sizes[self.children].min(axis=1) < len(self.leaf_of)
        made = set(np.argsort(chips, kind="stable")[: clusters - 1].tolist())
        cluster_of = np.zeros(len(sizes), np.int64)
        for node, children in enumerate(self.children):
            cluster_of[children] = cluster_of[node]
            if node in made:  # the smaller side starts a cluster
                cluster_of[children[sizes[children].argmin()]] = node + 1
        return np.unique(cluster_of[splits + self.leaf_of], return_inverse=True)[1]


def _hierarchy_of(weights: Matrix) -> Hierarchy:
    """Merge close nodes into leaves, embed the graph of the leaves, and join them by average linkage."""
    from scipy.cluster.hierarchy import linkage
    from threadpoolctl import threadpool_limits

    from boundlab.hypotheses.references.coarsening import coarsened

    most = min(max(_FEWEST_LEAVES, weights.shape[0] // _POINTS_IN_A_LEAF), _MOST_LEAVES)
    leaf_of, coarse = coarsened(weights, most)
    if (leaves := coarse.shape[0]) == 1:
        return Hierarchy(leaf_of, np.empty((0, 2), np.int64))
    with threadpool_limits(1):  # the same tree on every call
        points = _embedding(coarse, most // _LEAVES_FOR_A_DIMENSION)
    merges = linkage(points, "average")[::-1, :2].astype(np.int64)
    return Hierarchy(leaf_of, np.where(merges < leaves, merges + leaves - 1, 2 * leaves - 2 - merges))


def _embedding(weights: Matrix, dimensions: int) -> Array:
    """The leading eigenvectors of the walk, each over its distance from 1, with rows of unit length."""
    from scipy.linalg import eigh

    dense = weights.toarray()
    dense += np.diag(dense.sum(axis=1) == 0)  # a node without an edge stays where it is
    roots, n = np.sqrt(dense.sum(axis=1)), len(dense)
    count = min(n, dimensions + components_of(weights).max())  # every component has an eigenvalue 1
    values, vectors = eigh(dense / roots / roots[:, None], driver="evd")
    points = vectors[:, -count:] / (1 + _LEAK - values[-count:])
    return points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), np.finfo(float).tiny)


@dataclass(frozen=True)
class ClusterTree:
    r"""The default reference class: the prunings of a tree of clusters, with a class on each part.

    The binary tree is built without labels, and does not depend on the order of the rows.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        The graph to cluster. By default the learner's graph, else the pool's own graph or Gram matrix, else the 10-NN
        graph of the features.

    Notes
    -----
    Each member has a length :math:`\ell` in nats, and the :math:`e^{-\ell}` sum to 1. So the length can stand in for ln
    G, and it is short where the classes follow the clusters.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.load("two-moons")
    >>> bl.ClusterTree().cut(pool, 2).realizes(pool)
    True
    """

    graph: Similarity | None = None

    def hierarchy(self, pool: PoolLike, *, seed: int = 0) -> Hierarchy:
        """Build the tree on a pool. The seed orders those nodes of a given graph that nothing else tells apart."""
        pool = as_pool(pool)
        graph = self.graph if isinstance(self.graph, KNN | Kernel | None) else similarity_for(pool, self.graph)
        weights, node_of = canonical_graph(pool.without_labels(), graph, seed)
        tree = _hierarchy_of(weights)
        return Hierarchy(tree.leaf_of[node_of], tree.children)

    def draws_an_order(self, pool: Pool) -> bool:
        """Whether the seed of `hierarchy` can matter. For a `KNN` or `RBF` graph the features decide the order."""
        return not _is_by_neighbors(pool, self.graph)

    def cut(self, pool: PoolLike, clusters: int) -> ClusterLabelings:
        """The labelings of this many clusters from the top of the tree, or of all its leaves if it has fewer."""
        return ClusterLabelings(self.hierarchy(pool).cut(checks.count("clusters", clusters)))


def with_default_graph(tree: ClusterTree, graph: Similarity | None) -> ClusterTree:
    return tree if tree.graph is not None else ClusterTree(graph)


ReferenceLike: TypeAlias = ClusterTree | ClassLike


def checked_reference(given: ReferenceLike | None) -> ReferenceLike | None:
    if isinstance(given, str):
        return checks.choice("reference", given, NAMED_CLASSES)
    if not isinstance(given, ClusterTree | HypothesisClass | None):
        raise InputError(
            f"reference must be a class such as ClusterTree() or 'stumps', got {type(given).__name__}. "
            "For an array of clusters, pass ClusterLabelings(array)."
        )
    return given


def canonical_graph(pool: Pool, similarity: Similarity | None, seed: int) -> tuple[Matrix, Array]:
    """The sparse neighbor graph in an order that its content decides, and each row's node. Equal points share one.

    In a user's file the labeled rows often come first. Whatever is built from the nodes knows nothing of that. The seed
    orders the nodes of a given graph or Gram matrix that look alike from every side.
    """
    if _is_by_neighbors(pool, similarity):
        return _from_features(pool.features(repr(similarity)), similarity.k if isinstance(similarity, KNN) else KNN.k)
    if similarity is None and pool.graph is not None:
        weights, node_of = _in_canonical_order(pool.graph, seed)
        return _thinned(weights), node_of
    gram, node_of = _in_canonical_order(_gram(pool, similarity) if isinstance(similarity, Kernel) else pool.gram, seed)
    # Within a row, K_ij - K_jj / 2 falls as the distance in the kernel's space grows.
    return _strongest_edges(gram - gram.diagonal() / 2), node_of


def _is_by_neighbors(pool: Pool, similarity: Similarity | None) -> bool:
    """Whether the graph joins the nearest neighbors in the features, which then decide the whole order."""
    return isinstance(similarity, KNN | RBF) or (similarity is None and pool.graph is None and pool.gram is None)


def _gram(pool: Pool, kernel: Kernel) -> Array:
    """In single precision, since the last digits of a product of matrices depend on the order of the rows."""
    gram = kernel.unchecked(pool) if isinstance(kernel, FunctionKernel) else native(kernel.gram(pool))
    return (gram / (abs(gram).max() or 1)).astype(np.float32).astype(float)


def _from_features(X: Matrix, k: int) -> tuple[Matrix, Array]:
    """The nearest neighbors are also the strongest edges of an RBF graph."""
    _, first, node_of = np.unique(_row_hashes(X, _mixed(np.arange(X.shape[1]))), return_index=True, return_inverse=True)
    if len(first) == 1:
        return sp.csr_array((1, 1)), node_of
    return graph_for(Pool(X[first]), KNN(min(k, len(first) - 1))).weights, node_of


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
    return column[order[firsts[:, None] + np.arange(k)]]

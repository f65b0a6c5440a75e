"""The default reference class: the prunings of a tree of clusters."""

from dataclasses import dataclass
from typing import TypeAlias

from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.finite import NAMED_CLASSES, ClassLike
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.hypotheses.references.canonical import canonical_graph, is_by_neighbors
from boundlab.hypotheses.references.hierarchy import Hierarchy, hierarchy_of
from boundlab.pools.graphs import KNN, Similarity, similarity_for
from boundlab.pools.kernels import Kernel
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool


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
        """Build the tree on a pool.

        Parameters
        ----------
        pool : Pool, str or path
            The points. Labels play no part.
        seed : int, optional
            Orders those nodes of a given graph that nothing else tells apart.

        Returns
        -------
        Hierarchy
            The tree.
        """
        pool = as_pool(pool)
        graph = self.graph if isinstance(self.graph, KNN | Kernel | None) else similarity_for(pool, self.graph)
        weights, node_of = canonical_graph(pool.without_labels(), graph, seed)
        tree = hierarchy_of(weights)
        return Hierarchy(tree.leaf_of[node_of], tree.children)

    def draws_an_order(self, pool: Pool) -> bool:
        """Tell whether the seed of `hierarchy` can matter.

        Parameters
        ----------
        pool : Pool
            The points.

        Returns
        -------
        bool
            False for a `KNN` or `RBF` graph, where the features decide the whole order.
        """
        return not is_by_neighbors(pool, self.graph)

    def cut(self, pool: PoolLike, clusters: int) -> ClusterLabelings:
        """Take clusters from the top of the tree.

        Parameters
        ----------
        pool : Pool, str or path
            The points. Labels play no part.
        clusters : int
            How many. If the tree has fewer leaves, all of those are taken.

        Returns
        -------
        ClusterLabelings
            The labelings of those clusters.
        """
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

"""The default reference class: the prunings of a tree of clusters."""

from dataclasses import dataclass
from typing import TypeAlias

from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.learners.classes.clusters import ClusterLabelings
from boundlab.learners.classes.finite import NAMED_CLASSES, ClassLike
from boundlab.learners.protocol import HypothesisClass, Learner
from boundlab.learners.references.canonical import canonical_graph, is_by_neighbors
from boundlab.learners.references.hierarchy import Hierarchy, hierarchy_of
from boundlab.pools.graphs import KNN, Similarity, similarity_for
from boundlab.pools.kernels import Kernel
from boundlab.pools.pool import Pool


@dataclass(frozen=True)
class ClusterTree:
    """A binary tree over the points of a pool, built without labels. A member is a pruning with a class on each part.

    Each member has a length, in nats, and the exp(-length) sum to 1. So the length can stand in for ln G, and it is
    short where the classes follow the clusters. The tree does not depend on the order of the rows.

    `graph` is a KNN graph or a kernel. Without one it is the learner's graph, else the pool's own graph or Gram
    matrix, else the 10-NN graph of the features.

    >>> import boundlab as bl
    >>> pool = bl.load("two-moons")
    >>> ClusterTree().cut(pool, 2).realizes(pool)
    True
    """

    graph: Similarity | None = None

    def hierarchy(self, pool: Pool, *, seed: int = 0) -> Hierarchy:
        """The tree on this pool. The seed orders those nodes of a given graph that nothing else tells apart."""
        graph = self.graph if isinstance(self.graph, KNN | Kernel | None) else similarity_for(pool, self.graph)
        weights, node_of = canonical_graph(pool.without_labels(), graph, seed)
        tree = hierarchy_of(weights)
        return Hierarchy(tree.leaf_of[node_of], tree.children)

    def draws_an_order(self, pool: Pool) -> bool:
        """Whether the seed can matter."""
        return not is_by_neighbors(pool, self.graph)

    def cut(self, pool: Pool, clusters: int) -> ClusterLabelings:
        """The labelings of so many clusters from the top of the tree, or of all its leaves if those are fewer."""
        return ClusterLabelings(self.hierarchy(pool).cut(checks.count("clusters", clusters)))


def with_graph_of(learner: Learner, tree: ClusterTree) -> ClusterTree:
    """The tree on the learner's graph, unless it has its own."""
    return tree if tree.graph is not None else ClusterTree(learner.similarity())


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

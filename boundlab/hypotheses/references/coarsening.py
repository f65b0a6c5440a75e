"""A graph shrunk to a few hundred nodes, by merging the ends of its strongest edges a share at a time."""

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix
from boundlab.core.compiled import compiled
from boundlab.pools.graphs import components_of

_KEPT_SHARE = 0.85  # of the nodes in each round; merging more at once would merge weak edges too
_NEGLIGIBLE = 100  # a component this many times smaller than the largest is not worth a part of its own
_LEAST_WEIGHT = 1e-100  # of the largest, so that no product of degrees underflows


def coarsened(weights: Matrix, most: int) -> tuple[Array, Matrix]:
    """Each node's place in a graph of at most this many nodes, and that graph. Edges within a node become its loop."""
    weights = _reweighted_by_overlap(weights)
    place = _small_components_as_one(weights, most // 2)
    weights = _merged(weights, place)
    while (size := weights.shape[0]) > most:
        degrees, edges = weights.sum(axis=1), sp.triu(weights, 1, format="coo")
        strongest = _stable_order(-edges.data / np.sqrt(degrees[edges.row] * degrees[edges.col]))
        ends = np.column_stack([edges.row[strongest], edges.col[strongest]]).astype(np.int64)
        groups, merges = np.arange(size), size - max(most, int(size * _KEPT_SHARE))
        _match(ends, merges, groups, np.ones(size, bool))
        groups = np.unique(groups, return_inverse=True)[1]
        place, weights = groups[place], _merged(weights, groups)
    return place, weights


def _stable_order(values: Array) -> Array:
    """As np.argsort(values, kind="stable"), by two of NumPy's vectorized sorts, which is three times faster."""
    order = np.argsort(values)
    ascending = values[order]
    ranks = np.cumsum(ascending != np.roll(ascending, 1))
    return np.sort(ranks * len(values) + order) % max(1, len(values))


def _reweighted_by_overlap(weights: Matrix) -> Matrix:
    """Each weight times the squared overlap of its ends' neighborhoods. Edges between clusters have little."""
    if not weights.nnz:
        return weights
    sizes, entries = np.diff(weights.indptr) + 1.0, weights.tocoo()
    shared, marked_by = np.zeros(weights.nnz), np.full(len(sizes), -1)
    _count_shared(weights.indptr.astype(np.int64), weights.indices.astype(np.int64), shared, marked_by)
    scaled = np.maximum(entries.data / entries.data.max(), _LEAST_WEIGHT)
    once = sp.csr_array((scaled * shared**2 / (sizes[entries.row] * sizes[entries.col]), entries.coords), weights.shape)
    return once + once.T


def _small_components_as_one(weights: Matrix, most: int) -> Array:
    """A group for each node of a large component, and one group for all the other nodes."""
    components = components_of(weights)
    sizes = np.bincount(components)
    large = np.zeros(len(sizes), dtype=bool)
    large[np.argsort(-sizes, kind="stable")[:most]] = True
    large &= _NEGLIGIBLE * sizes >= sizes.max()
    return np.unique(np.where(large[components], np.arange(len(components)), -1), return_inverse=True)[1]


def _merged(weights: Matrix, groups: Array) -> Matrix:
    entries, size = weights.tocoo(), groups.max() + 1
    return sp.csr_array((entries.data, (groups[entries.row], groups[entries.col])), shape=(size, size))


@compiled
def _count_shared(starts: Array, neighbors: Array, shared: Array, marked_by: Array) -> None:
    """For each edge, how many nodes both ends have as a neighbor or as themselves; 0 on the edge's second listing.

    Only the end with fewer neighbors is scanned, so a hub costs no more than its edges.
    """
    for node in range(len(starts) - 1):
        degree = starts[node + 1] - starts[node]
        for edge in range(starts[node], starts[node + 1]):
            marked_by[neighbors[edge]] = node
        for edge in range(starts[node], starts[node + 1]):
            other = neighbors[edge]
            if (starts[other + 1] - starts[other], other) < (degree, node):
                shared[edge] = 2
                for onward in range(starts[other], starts[other + 1]):
                    shared[edge] += marked_by[neighbors[onward]] == node


@compiled
def _match(ends: Array, merges: int, group: Array, free: Array) -> None:
    """Make up to this many merges of groups along these edges.

    Pairs of free nodes come first. If those are too few, as around a hub, free nodes join their neighbors' pairs.
    """
    for free_ends in (2, 1):
        for edge in range(len(ends)):
            first, second = ends[edge, 0], ends[edge, 1]
            if merges and np.int64(free[first]) + np.int64(free[second]) == free_ends:
                joining, joined = (second, first) if free[second] else (first, second)
                group[joining], free[first], free[second] = group[joined], False, False
                merges -= 1

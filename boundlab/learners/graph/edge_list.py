"""A sparse graph as the iteration takes it: a list of edges, each of which says in which lanes it exists.

A pass over such a list has no branch to mispredict, and serves a matrix and its transpose alike.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.core.compiled import in_place

_SPACING = 32  # places between two edges at one point, so that the second need not wait for the first


class Edges(NamedTuple):
    """Each edge once. All of a point's edges to lower points come before any of its edges to higher ones."""

    high: Array
    low: Array
    weights: Array
    lanes: Array  # a bit for each


def scaled_edges(weights: sp.csr_array, scales: Array) -> Edges:
    """The edges of diag(scales) W diag(scales)."""
    high = np.repeat(np.arange(len(scales), dtype=np.uint32), np.diff(weights.indptr))
    lower = np.flatnonzero(weights.indices < high)
    high, low = high[lower], weights.indices[lower].astype(np.uint32)
    turns = np.empty(len(lower), np.int64)
    _schedule(high, low, np.zeros(len(scales), np.int64), turns)
    order = np.argsort(turns)
    high, low = high[order], low[order]
    return Edges(high, low, weights.data[lower[order]] * scales[high] * scales[low], np.zeros(len(low), np.uint16))


@in_place
def _schedule(high: Array, low: Array, ready: Array, turns: Array) -> None:
    for edge in range(len(high)):
        turns[edge] = max(edge, ready[high[edge]], ready[low[edge]])
        ready[high[edge]] = ready[low[edge]] = turns[edge] + _SPACING

"""Squared Euclidean distances and nearest neighbors, free of the cancellation in |a|^2 + |b|^2 - 2 a.b."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import TIE, Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.matrices import dense

_EPS = np.finfo(float).eps
_FEW_FEATURES = 12  # up to here, plain differences are as fast as a matrix product
_CHUNK = 1 << 22  # numbers held at once
_MAX_EDGES = 10**8
_CENTER_SAMPLE = 100  # rows whose median serves as the center


def squared_norms(X: Matrix) -> Array:
    return np.asarray(X.multiply(X).sum(axis=1)).ravel() if sp.issparse(X) else np.einsum("ij,ij->i", X, X)


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """All pairs, each to a relative error near 1e-13."""
    _require_scale(B)
    if A.shape[1] <= _FEW_FEATURES:
        from scipy.spatial.distance import cdist

        return np.asarray(cdist(dense(A), dense(B), "sqeuclidean"))
    near_A, near_B = _centered(A, B)
    scale = squared_norms(near_A)[:, None] + squared_norms(near_B)
    result = dense(near_A @ near_B.T)
    result *= -2
    result += scale
    scale *= 1e-2
    cancelled = np.nonzero(result < scale)
    result[cancelled] = _paired(A, B, *cancelled)
    return result


def nearest(queries: Matrix, X: Matrix, k: int) -> tuple[Array, Array, Array]:
    """(query, point, squared distance) for each query's k nearest points of X, and all that tie with the k-th."""
    _require_scale(X)
    n = X.shape[0]
    search = _searcher(X)
    pending, width, found = np.arange(queries.shape[0]), min(n, k + 1 + k // 4), []
    while len(pending):
        if len(pending) * width > _MAX_EDGES:
            raise InputError(
                f"The k-NN graph would have over {_MAX_EDGES:,} edges, since tied neighbors are all kept. "
                "Lower k, or merge repeated points."
            )
        candidates, offsets = search(queries[pending], width)
        exact = _paired(queries, X, np.repeat(pending, width), candidates.ravel()).reshape(-1, width)
        radius = np.partition(exact, k - 1, axis=1)[:, k - 1] * (1 + TIE)
        # The search only proposes candidates. Up to the last of them, its distances are off by at most this much.
        rounding = 24 * _EPS * X.shape[1] * (offsets + exact[:, -1])
        complete = (width == n) | (exact[:, -1] > radius + rounding)
        row, column = np.nonzero(complete[:, None] & (exact <= radius[:, None]))
        found.append((pending[row], candidates[row, column], exact[row, column]))
        pending, width = pending[~complete], min(n, 4 * width)
    query, point, distance = map(np.concatenate, zip(*found, strict=True))
    return query, point, distance


def _searcher(X: Matrix) -> Callable[[Matrix, int], tuple[Array, Array]]:
    """From queries and a count to the nearest rows of X, in order: by a tree in few dimensions, else by brute force.

    A search also returns the squared length that cancels in each query's distances. A tree takes plain differences.
    """
    if X.shape[1] > _FEW_FEATURES:
        return partial(_brute_force, X)
    from scipy.spatial import KDTree

    tree = KDTree(dense(X))
    return lambda queries, count: (tree.query(dense(queries), count)[1].reshape(-1, count), np.zeros(queries.shape[0]))


def _brute_force(X: Matrix, queries: Matrix, count: int) -> tuple[Array, Array]:
    from sklearn.neighbors import NearestNeighbors

    queries, X = _centered(queries, X)
    rows = NearestNeighbors(algorithm="brute").fit(X).kneighbors(queries, count, return_distance=False)
    return rows, squared_norms(queries)


def _require_scale(X: Matrix) -> None:
    largest = max(X.max(), -X.min())
    if largest and not 1e-140 < largest < 1e140:
        raise InputError(
            f"The features reach {largest:.3g}, so their squared distances do not fit in a float. Rescale."
        )


def _centered(A: Matrix, B: Matrix) -> tuple[Matrix, Matrix]:
    """Both, moved so that most rows of A lie near the origin. One outlier would drag a mean away from all of them."""
    if sp.issparse(A) or sp.issparse(B):
        return sp.csr_array(A), sp.csr_array(B)
    sample = A[:: 1 + len(A) // _CENTER_SAMPLE]
    center = np.sort(sample, axis=0)[len(sample) // 2]
    moved = B - center
    return moved if A is B else A - center, moved


def _paired(A: Matrix, B: Matrix, rows: Array, columns: Array) -> Array:
    """|A[rows[i]] - B[columns[i]]|^2 for each i."""
    step = max(1, _CHUNK * A.shape[0] // max(1, A.size))
    result = np.empty(len(rows))
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        result[part] = squared_norms(A[rows[part]] - B[columns[part]])
    return result

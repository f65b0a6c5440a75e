"""Squared Euclidean distances and nearest neighbors, free of the cancellation in |a|^2 + |b|^2 - 2 a.b."""

from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import TIE, Array, Matrix, dense, slices
from boundlab.core.errors import InputError
from boundlab.pools.matrices import largest_magnitude, squared_norms

_EPS = np.finfo(float).eps
_FEW_FEATURES = 12  # up to here, plain differences are as fast as a matrix product
_CHUNK = 1 << 16  # numbers held at once, which stay in the cache
_SPARSE_CHUNK = 1 << 21
_MAX_EDGES = 10**8
_CENTER_SAMPLE = 100  # rows whose median serves as the center


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """All pairs, each to a relative error near 1e-13."""
    _require_scale(B)
    if A.shape[1] <= _FEW_FEATURES:
        from scipy.spatial.distance import cdist

        return cdist(dense(A), dense(B), "sqeuclidean")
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
    if X.shape[1] > _FEW_FEATURES:
        search = partial(_by_brute_force, X)
    else:
        from scipy.spatial import KDTree

        search = partial(_by_tree, KDTree(dense(X)))
    precision: type = np.float32
    pending, width, found = np.arange(queries.shape[0]), min(n, k + 2 + k // 4), []
    while len(pending):
        if len(pending) * width > _MAX_EDGES:
            raise InputError(
                f"The k-NN graph would have over {_MAX_EDGES:,} edges, since tied neighbors are all kept. "
                "Lower k, or merge repeated points."
            )
        candidates, floors = search(queries if len(pending) == queries.shape[0] else queries[pending], width, precision)
        exact = _paired(queries, X, np.repeat(pending, width), candidates.ravel()).reshape(-1, width)
        radius = np.partition(exact, k - 1, axis=1)[:, k - 1] * (1 + TIE)
        complete = (width == n) | (floors > radius)
        row, column = np.nonzero(complete[:, None] & (exact <= radius[:, None]))
        found.append((pending[row], candidates[row, column], exact[row, column]))
        pending, width, precision = pending[~complete], min(n, 4 * width), np.float64
    query, point, distance = map(np.concatenate, zip(*found, strict=True))
    return query, point, distance


def _by_tree(tree: Any, queries: Matrix, count: int, precision: type) -> tuple[Array, Array]:
    """This many near rows for each query, and a floor under the squared distance to any other row."""
    distances, rows = (found.reshape(-1, count) for found in tree.query(dense(queries), count))
    return rows, distances[:, -1] ** 2 * (1 - 24 * _EPS * tree.m)


def _by_brute_force(X: Matrix, queries: Matrix, count: int, precision: type) -> tuple[Array, Array]:
    from boundlab.pools.brute_force import candidates

    if sp.issparse(queries) or sp.issparse(X):
        points = sp.csr_array(X)
        return candidates(points if queries is X else sp.csr_array(queries), points, None, count, precision)
    return candidates(queries, X, _center(queries), count, precision)


def _require_scale(X: Matrix) -> None:
    largest = largest_magnitude(X)
    if largest and not 1e-140 < largest < 1e140:
        raise InputError(
            f"The features reach {largest:.3g}, so their squared distances do not fit in a float. Rescale."
        )


def _center(A: Array) -> Array:
    """A point near most rows. One outlier would drag a mean away from all of them."""
    sample = A[:: 1 + len(A) // _CENTER_SAMPLE]
    return np.sort(sample, axis=0)[len(sample) // 2]


def _centered(A: Matrix, B: Matrix) -> tuple[Matrix, Matrix]:
    if sp.issparse(A) or sp.issparse(B):
        return sp.csr_array(A), sp.csr_array(B)
    center = _center(A)
    moved = B - center
    return moved if A is B else A - center, moved


def _paired(A: Matrix, B: Matrix, rows: Array, columns: Array) -> Array:
    """|A[rows[i]] - B[columns[i]]|^2 for each i."""
    chunk = _SPARSE_CHUNK if sp.issparse(A) else _CHUNK
    result = np.empty(len(rows))
    for part in slices(len(rows), chunk * A.shape[0] // max(1, A.size)):
        result[part] = squared_norms(A[rows[part]] - B[columns[part]])
    return result

"""Whether a symmetric matrix is positive semidefinite up to rounding, by the cheapest proof that works."""

from collections.abc import Iterator

import numpy as np

from boundlab.core.arrays import Array
from boundlab.pools.cholesky import PartialCholesky

_TILE = 192  # a tile and its mirror image stay in the cache
_TOGETHER = 10  # the norm of all negative eigenvalues may be this many times the tolerance
_SMALL = 600  # up to here a full factorization is as cheap as any shortcut


def upper_tiles(n: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of the tiles on and above the diagonal."""
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            yield slice(top, top + _TILE), slice(left, left + _TILE)


def negative_eigenvalue(K: Array, tolerance: float) -> float | None:
    """None if K's negative eigenvalues are rounding; otherwise a negative number that the least does not exceed.

    Each may reach the tolerance, and their Euclidean norm ten times that. Without the second rule, thousands of
    small negative eigenvalues could hide a real tail from the trace.
    """
    from scipy.linalg import eigvalsh

    n = len(K)
    if n > _SMALL and _nearly_low_rank(K, tolerance):
        return None
    shift = tolerance * min(1, _TOGETHER / np.sqrt(n)) + np.finfo(float).tiny
    if not (failed_at := _cholesky_failure(K, shift)):
        return None
    for size in sorted({min(n, max(_SMALL, 2 * failed_at)), n}):  # a leading block is no more negative than K
        eigenvalues = eigvalsh(K[:size, :size], check_finite=False)
        if eigenvalues[0] < -tolerance or np.linalg.norm(np.minimum(eigenvalues, 0)) > _TOGETHER * tolerance:
            return float(eigenvalues[0])
    return None


def _nearly_low_rank(K: Array, tolerance: float) -> bool:
    n = len(K)
    cholesky = PartialCholesky.of_matrix(K, max_rank=n // 6)
    if not cholesky.reduce_to(2 * tolerance / n):  # the trace of what is left is several times its norm
        return False
    F, squares = cholesky.factor, 0.0
    for top in range(0, n, _TILE):
        left = F[:, top : top + _TILE].T @ F[:, top:]
        left -= K[top : top + _TILE, top:]
        squares += 2 * np.vdot(left, left) - np.sum(left[:, :_TILE] ** 2)
    return bool(squares <= tolerance**2)


def _cholesky_failure(K: Array, shift: float) -> int:
    """The order of the first leading block of K + shift I that is not positive definite, or 0."""
    from scipy.linalg import lapack

    # LAPACK works in K's upper triangle, which the lower one then restores: no second matrix is held.
    diagonal = K.diagonal().copy()
    np.fill_diagonal(K, diagonal + shift)
    failed_at = lapack.dpotrf(K.T, lower=True, overwrite_a=True, clean=False)[1]
    for rows, columns in upper_tiles(len(K)):
        mirror = K[columns, rows].T
        K[rows, columns] = np.triu(mirror) + np.triu(mirror, 1).T if rows == columns else mirror
    np.fill_diagonal(K, diagonal)
    return int(failed_at)

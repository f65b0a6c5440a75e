"""A pool's features, graph and Gram matrix: checks, which return a float64 copy, and the scale of the features."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import ROUNDING, Array, Matrix, dense, native
from boundlab.core.errors import InputError
from boundlab.pools.cholesky import PartialCholesky

_TILE = 192  # a tile and its mirror image stay in the cache
_TOGETHER = 10  # the norm of all negative eigenvalues may be this many times the tolerance
_SMALL = 600  # up to here a full factorization is as cheap as any shortcut
_DOMINANT_RATIO = 25  # of a feature's variance to the median of the others'


def features(X: Any, *, name: str = "X", least: int = 2) -> Matrix:
    """Finite numbers, in at least this many rows. A graph and a Gram matrix must be that too."""
    matrix: Matrix = native(X)
    try:
        matrix = sp.csr_array(matrix) if sp.issparse(matrix) else dense(matrix)
        if matrix.dtype.kind != "c":
            matrix = matrix.astype(float) if sp.issparse(matrix) else np.array(matrix, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a rectangular array of numbers: {error}.") from None
    if matrix.dtype.kind == "c":
        raise InputError(
            f"{name} must be real, got complex numbers with imaginary parts up to {abs(matrix.imag).max():.3g}, which "
            "is more than rounding. Pass the real parts or the absolute values, if those are meant."
        )
    if sp.issparse(matrix):
        matrix = _narrow(matrix)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    elif matrix.ndim == 1:
        matrix = matrix[:, None]
    if matrix.ndim != 2 or matrix.shape[0] < least or matrix.shape[1] < 1:
        raise InputError(f"{name} must have a row for each of {least} or more points, got shape {matrix.shape}.")
    if (found := _first(matrix, lambda values: ~np.isfinite(values))) is not None:
        what = "NaN" if np.isnan(matrix[found]) else "an infinite value"
        raise InputError(f"{name} has {what} at row {found[0]}, column {found[1]}. Fill it in or drop the row.")
    return matrix


def graph(weights: Any) -> Matrix:
    """Symmetric nonnegative weights, with self-loops dropped."""
    matrix = _square("The graph", weights)
    if (found := _first(matrix, lambda values: values < 0)) is not None:
        raise InputError(
            f"The graph has negative weights, down to {matrix.min():.6g} (the first is at row {found[0]}, column "
            f"{found[1]}). Linear and cosine similarities are not graph weights: use an RBF or a k-NN graph."
        )
    if (matrix != matrix.T).sum():
        # Each weight counts however small it is, so each is compared with its own mirror image.
        excess = abs(matrix - matrix.T) - ROUNDING * (matrix + matrix.T)
        advice = "A graph here is undirected: keep one weight for each pair, as max(W, W.T) does."
        _require_symmetric("The graph", matrix, excess, advice)
        matrix = matrix + (matrix.T - matrix) / 2
    if sp.issparse(matrix):
        return _narrow(sp.csr_array(matrix - sp.diags_array(matrix.diagonal())))
    np.fill_diagonal(matrix, 0)
    return matrix


def gram(K: Any) -> Array:
    """A symmetric matrix that is positive semidefinite up to rounding."""
    if len(shape := getattr(K, "shape", ())) == 2:  # before any copy is made
        checks.fits_densely(min(shape), "A Gram matrix", "Pass the features and a kernel.")
    matrix = dense(_square("The Gram matrix", K))
    with np.errstate(over="ignore"):
        norm = np.linalg.norm(matrix)
    if not np.isfinite(norm):
        raise InputError(f"The Gram matrix is too large to square: it holds {abs(matrix).max():.6g}. Rescale it.")
    _symmetrize(matrix, allowed=ROUNDING * abs(matrix.diagonal()).max())
    if (negative := _negative_eigenvalue(matrix, ROUNDING * norm)) is not None:
        raise InputError(
            f"The Gram matrix is not positive semidefinite: K/n has an eigenvalue of {negative / len(matrix):.6g} or "
            "less, which is more than rounding. If it holds similarities, not inner products, pass it as a graph; "
            "if it was saved with few digits, save it with more."
        )
    return matrix


def is_symmetric(matrix: Matrix) -> bool:
    matrix = sp.csr_array(matrix, dtype=float) if sp.issparse(matrix) else np.asarray(matrix, dtype=float)
    with np.errstate(invalid="ignore"):  # the pool itself reports NaN and infinity
        return not abs(matrix - matrix.T).max() > ROUNDING * abs(matrix).max()


def is_unit_trace(trace: float) -> bool:
    """Whether it is the trace of K/n for a kernel with k(x, x) = 1, even if 1/n was printed to three or four digits."""
    return abs(trace - 1) < 2e-3


def _symmetrize(matrix: Array, allowed: float) -> None:
    for rows, columns in _upper_tiles(len(matrix)):
        tile, mirror = matrix[rows, columns], matrix[columns, rows].T
        if np.array_equal(tile, mirror):
            continue
        if abs(tile - mirror).max() > allowed:
            excess = abs(matrix - matrix.T) - allowed
            _require_symmetric("The Gram matrix", matrix, excess, "A kernel has K[i, j] = K[j, i].")
        tile[...] = mirror[...] = (tile + mirror) / 2


def _narrow(matrix: sp.csr_array) -> sp.csr_array:
    """With 32-bit indices where they suffice, since scikit-learn refuses others."""
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def _first(matrix: Matrix, is_bad: Callable[[Array], Array]) -> tuple[int, int] | None:
    """The position of the first stored entry that is bad."""
    bad = is_bad(matrix.data if sp.issparse(matrix) else matrix)
    if not bad.any():
        return None
    position = int(bad.argmax())
    if sp.issparse(matrix):
        entries = matrix.tocoo()
        return int(entries.row[position]), int(entries.col[position])
    return divmod(position, matrix.shape[1])


def _square(name: str, given: Any) -> Matrix:
    matrix = features(given, name=name)
    if matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} must be square, got {matrix.shape[0]} rows and {matrix.shape[1]} columns.")
    return matrix


def _require_symmetric(name: str, matrix: Matrix, excess: Matrix, advice: str) -> None:
    if (found := _first(excess, lambda values: values > 0)) is not None:
        i, j = found
        raise InputError(
            f"{name} must be symmetric, but entry ({i}, {j}) is {matrix[i, j]:.6g} "
            f"and entry ({j}, {i}) is {matrix[j, i]:.6g}. {advice}"
        )


def squared_norms(X: Matrix) -> Array:
    return np.asarray(X.multiply(X).sum(axis=1)).ravel() if sp.issparse(X) else np.einsum("ij,ij->i", X, X)


def with_unit_rows(X: Matrix) -> Matrix:
    lengths = np.sqrt(squared_norms(X))
    return sp.diags_array(1 / np.where(lengths > 0, lengths, 1)) @ X


def largest_magnitude(X: Matrix) -> float:
    return float(max(X.max(), -X.min()))


def _upper_tiles(n: int) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of the tiles on and above the diagonal."""
    for top in range(0, n, _TILE):
        for left in range(top, n, _TILE):
            yield slice(top, top + _TILE), slice(left, left + _TILE)


def _negative_eigenvalue(K: Array, tolerance: float) -> float | None:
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
    for rows, columns in _upper_tiles(len(K)):
        mirror = K[columns, rows].T
        K[rows, columns] = np.triu(mirror) + np.triu(mirror, 1).T if rows == columns else mirror
    np.fill_diagonal(K, diagonal)
    return int(failed_at)


def standardized(X: Matrix) -> Matrix:
    """Each column with variance 1, or left constant. A dense matrix is centered too; a sparse one stays sparse."""
    deviations = _deviations(X)
    deviations[deviations == 0] = 1
    if sp.issparse(X):
        return sp.csr_array((X.data / deviations[X.indices], X.indices, X.indptr), shape=X.shape)
    moved = X - X[0]  # makes a constant column exactly zero
    return (moved - moved.mean(axis=0)) / deviations


def dominant_feature(X: Matrix) -> tuple[int, float] | None:
    """The column that makes up most of the mean squared distance, and its share, if its scale is far above the rest."""
    columns: Array | range = range(X.shape[1])
    if sp.issparse(X):  # hashed features can have far more columns than entries
        columns, renumbered = np.unique(X.indices, return_inverse=True)
        X = sp.csr_array((X.data, renumbered, X.indptr), shape=(X.shape[0], max(1, len(columns))))
    deviations = _deviations(X)
    varying = np.sort(deviations[deviations > 0])
    if len(varying) < 2:
        return None
    others = (varying[:-1] / varying[-1]) ** 2
    share = float(1 / (1 + others.sum()))
    if share <= 0.5 or _DOMINANT_RATIO * np.median(others) > 1:
        return None
    return int(columns[deviations.argmax()]), share


def spaced_rows(X: Matrix) -> Matrix:
    """Enough rows, from all over the matrix, to show the scale of each feature."""
    return X[:: max(1, X.shape[0] // 20_000)]


def may_be_an_id(X: Matrix, column: int) -> bool:
    """Whether a column holds whole numbers, none of them twice."""
    values = X.data[X.indices == column] if sp.issparse(X) else X[:, column]
    return X.shape[0] >= 10 and not np.any(values % 1) and len(np.unique(values)) == X.shape[0]


def _deviations(X: Matrix) -> Array:
    """Each column's standard deviation: exactly zero if it is constant, and with no square that could overflow."""
    if not sp.issparse(X):
        ranges = np.ptp(X, axis=0)
        return ranges * ((X - X[0]) / np.where(ranges > 0, ranges, 1)).std(axis=0)
    n, width = X.shape
    largest = abs(X).max(axis=0).toarray().ravel()
    stored = X.data / np.where(largest > 0, largest, 1)[X.indices]
    means = np.bincount(X.indices, stored, width) / n
    zeros = n - np.bincount(X.indices, minlength=width)
    squares = np.bincount(X.indices, (stored - means[X.indices]) ** 2, width) + zeros * means**2
    return largest * np.sqrt(squares / n)

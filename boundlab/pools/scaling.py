"""The scale of each feature: finding one that drowns the rest, and making them equal."""

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix

_DOMINANT_RATIO = 25  # of a feature's variance to the median of the others'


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
        return np.asarray(ranges * ((X - X[0]) / np.where(ranges > 0, ranges, 1)).std(axis=0))
    n, width = X.shape
    largest = abs(X).max(axis=0).toarray().ravel()
    stored = X.data / np.where(largest > 0, largest, 1)[X.indices]
    means = np.bincount(X.indices, stored, width) / n
    zeros = n - np.bincount(X.indices, minlength=width)
    squares = np.bincount(X.indices, (stored - means[X.indices]) ** 2, width) + zeros * means**2
    return np.asarray(largest * np.sqrt(squares / n))

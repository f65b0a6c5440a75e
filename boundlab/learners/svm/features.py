"""The linear kernel on a large pool: the machine keeps its weights w, and no Gram matrix.

The functions that take `features` get None for a machine with a Gram matrix, and Numba compiles only one branch.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix
from boundlab.core.compiled import inner, inner_vectorized


class Features(NamedTuple):
    """The rows in CSR form. Dense rows have no `columns`."""

    starts: Array
    columns: Array
    values: Array
    weights: Array  # w = X' beta
    spare: Array  # as long as w, and zero between uses


def features_of(X: Matrix) -> Features:
    n, d = X.shape
    if sp.issparse(X):
        return Features(X.indptr.astype(np.uint64), X.indices.astype(np.uint32), X.data, *np.zeros((2, d)))
    starts = np.arange(n + 1, dtype=np.uint64) * np.uint64(d)
    return Features(starts, np.empty(0, np.uint32), np.ascontiguousarray(X).ravel(), *np.zeros((2, d)))


@inner_vectorized
def dot(features: Features, row: int, vector: Array) -> float:
    first, total = features.starts[row], 0.0
    if len(features.columns):
        for entry in range(first, features.starts[row + 1]):
            total += features.values[entry] * vector[features.columns[entry]]
    else:
        for column in range(features.starts[row + 1] - first):
            total += features.values[first + column] * vector[column]
    return total


@inner
def add(features: Features, row: int, factor: float, vector: Array) -> None:
    """vector += factor * X[row]"""
    first = features.starts[row]
    if len(features.columns):
        for entry in range(first, features.starts[row + 1]):
            vector[features.columns[entry]] += factor * features.values[entry]
    else:
        for column in range(features.starts[row + 1] - first):
            vector[column] += factor * features.values[first + column]


@inner
def gram_row(K: Array, features: Features | None, row: int, members: Array, entries: Array) -> None:
    """entries = K[row, members]"""
    if features is None:
        for place in range(len(members)):
            entries[place] = K[row, members[place]]
    else:
        add(features, row, 1.0, features.spare)
        for place in range(len(members)):
            entries[place] = dot(features, members[place], features.spare)
        add(features, row, -1.0, features.spare)


@inner
def add_gram_rows(K: Array, features: Features | None, factors: Array, total: Array) -> None:
    """total += factors @ K. It adds in the order written, so that equal points get equal sums."""
    if features is None:
        for row in range(len(factors)):
            for i in range(len(total) if factors[row] else 0):
                total[i] += factors[row] * K[row, i]
    else:
        for row in range(len(factors)):
            if factors[row]:
                add(features, row, factors[row], features.spare)
        for i in range(len(total)):
            total[i] += dot(features, i, features.spare)
        for column in range(len(features.spare)):
            features.spare[column] = 0

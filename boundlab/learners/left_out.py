"""Each labeled row's scores in the fit on the other labeled rows, in closed form.

Each form is a function of one split's rows and their (m, columns) targets. It gives the scores, each row's up to a
positive factor if they are a classifier's, and for each row a limit on their rounding. A row in doubt is fitted again.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from boundlab.core.arrays import Array, Matrix, dense

LeftOut: TypeAlias = Callable[[Array, Array], tuple[Array, Array | float]]

_ROUNDING = 16 * np.finfo(float).eps
_WORST_CONDITION = 1e7  # beyond it every row would be in doubt


def of_linear_scores(U: Array, condition: float) -> LeftOut:
    """For scores U Y, where U has norm at most 1 and is the inverse of a matrix of this condition."""
    return lambda train, Y: (_others(U[np.ix_(train, train)]) @ Y, _ROUNDING * condition * len(train))


def of_ridge(gram: Array, ridge: float) -> LeftOut:
    def scores(train: Array, Y: Array) -> tuple[Array, Array]:
        system = gram[np.ix_(train, train)] + ridge * np.eye(len(train))
        inverse, condition = np.linalg.inv(system), np.trace(system) / ridge
        own = inverse.diagonal()
        return -(_others(inverse) @ Y) / own[:, None], _ROUNDING * condition * np.linalg.norm(Y) / (ridge * abs(own))

    return scores


def of_harmonic(weights: Matrix) -> LeftOut | None:
    """Eliminating the unlabeled points leaves a graph on the labeled ones, whose weighted votes are the scores.

    Its Laplacian follows from the labeled block of one inverse, made regular by a constant on each component.
    """
    from scipy.linalg import blas, lapack
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    weights = dense(weights) / (weights.sum(axis=1).max() or 1)
    component = connected_components(csr_array(weights > 0))[1]
    regular = (
        np.diag(weights.sum(axis=1)) - weights + (component[:, None] == component) / np.bincount(component)[component]
    )
    factor, failed = lapack.dpotrf(regular, lower=True)
    green = _inverse_from(factor) if not failed else np.full(1, np.inf)
    if not (condition := 2 * np.linalg.norm(green)) < _WORST_CONDITION:
        return None

    def scores(train: Array, Y: Array) -> tuple[Array, float]:
        inverse = _inverse_from(lapack.dpotrf(green[np.ix_(train, train)], lower=True)[0])
        sums, own = inverse.sum(axis=1), component[train]
        by_component = np.zeros((own.max() + 1, Y.shape[1]))
        np.add.at(by_component, own, sums[:, None] * Y)
        constant_part = sums[:, None] * (by_component[own] - sums[:, None] * Y) / np.bincount(own, sums)[own, None]
        # SciPy's product, since NumPy's threads would fight with those that just factored.
        return constant_part - blas.dgemm(1.0, _others(inverse).T, Y), _ROUNDING * condition**2

    return scores


def _inverse_from(factor: Array) -> Array:
    from scipy.linalg import lapack

    lower = lapack.dpotri(factor, lower=True)[0]
    return np.asarray(lower + np.tril(lower, -1).T)


def _others(matrix: Array) -> Array:
    return np.asarray(matrix - np.diag(matrix.diagonal()))

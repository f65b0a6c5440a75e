"""The affine span of some points, and the half-spaces in it if it is a line or a plane."""

import math
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.hypotheses import walks
from boundlab.hypotheses.members import Walk

_MAX_ELIMINATED_COLUMNS, _MAX_ELIMINATED_PRODUCTS = 16, 10**6  # exact elimination works in long integers


class AffineSpan:
    def __init__(self, X: Matrix) -> None:
        self.X = X

    @cached_property
    def points(self) -> Matrix:
        """Columns of which all the others are exact affine functions."""
        varying = self.X[:, np.flatnonzero(dense(self.X.max(axis=0)) != dense(self.X.min(axis=0)))]
        n, p = varying.shape
        if not 2 <= p <= _MAX_ELIMINATED_COLUMNS or n * p * p > _MAX_ELIMINATED_PRODUCTS:
            return varying
        return varying[:, _independent_columns(dense(varying))]

    @property
    def dimension(self) -> int:
        return int(min(self.points.shape[1], self.X.shape[0] - 1))

    @property
    def name(self) -> str:
        return f"half-spaces in {counted(self.dimension, 'dimension')}"

    def scan_cost(self, n_classes: int) -> float:
        if n_classes != 2 or self.points.shape[1] > 2:
            return math.inf
        distinct = len(np.unique(dense(self.points), axis=0))
        if self.points.shape[1] < 2:
            return 2 * distinct
        return distinct**2 if distinct <= walks.MAX_SWEPT else math.inf

    def require_listable(self, n_classes: int) -> None:
        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"Half-spaces are listed for two classes, on a line or on up to {walks.MAX_SWEPT:,} distinct points "
                f"of a plane; got {n_classes} classes and {self.X.shape[0]:,} points in {self.points.shape[1]:,} "
                "dimensions. HalfSpaces(X).log_labelings(n_classes) bounds their number at any size."
            )

    def half_spaces(self) -> Walk:
        self.require_listable(2)
        points = dense(self.points)
        return walks.half_planes(points) if points.shape[1] == 2 else walks.half_lines(points.sum(axis=1))


def with_intercept(points: Matrix) -> Matrix:
    """The points and a column of ones, as a sparse matrix. Dense points are centered first."""
    centered = points if sp.issparse(points) else points - points.mean(axis=0)
    return sp.hstack([sp.csr_array(centered), np.ones((points.shape[0], 1))], format="csr")


def _independent_columns(points: Array) -> Array:
    p = points.shape[1]
    scaled = points / abs(points).max(axis=0)
    if np.linalg.matrix_rank(scaled[1:] - scaled[0], tol=1e-9) == p:
        return np.arange(p)

    from sympy import ZZ
    from sympy.polys.matrices import DomainMatrix

    whole = walks.as_integers(points)
    offsets = whole[1:] - whole[0]
    return np.array(DomainMatrix.from_list((offsets.T @ offsets).tolist(), ZZ).rref_den()[2])

"""Affine half-spaces: counted in any dimension, and listed in one or two."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix
from boundlab.core.counting import log_cover
from boundlab.core.errors import InputError
from boundlab.learners.classes import walks
from boundlab.learners.classes.enumerable import Enumerable
from boundlab.pools import matrices
from boundlab.pools.pool import Pool

if TYPE_CHECKING:
    from boundlab.learners.classes.finite import FiniteClass

_CHEAP_TO_COUNT = 300_000  # labelings
_MAX_ELIMINATED_COLUMNS, _MAX_ELIMINATED_PRODUCTS = 16, 10**6  # exact elimination works in long integers


class HalfSpaces(Enumerable):
    """The labelings sign(w.x + b) of the rows of X; for C classes, the argmax of C affine scores.

    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> len(HalfSpaces(square).enumerated())
    14
    """

    def __init__(self, X: Any) -> None:
        self.X: Matrix = matrices.features(X)

    def __str__(self) -> str:
        return f"half-spaces in {self.dimension:,} dimension{'s' * (self.dimension != 1)}"

    @cached_property
    def dimension(self) -> int:
        """The affine rank of the points, or more: only a dependence that holds exactly lowers it."""
        return int(min(self._spanning.shape[1], self.X.shape[0] - 1))

    @property
    def vc_dim(self) -> int:
        return self.dimension + 1

    def log_labelings(self, n_classes: int) -> float:
        n = self.X.shape[0]
        cheap = self.scan_cost(2) <= _CHEAP_TO_COUNT
        two_class = math.log(len(self._listed)) if cheap else float(log_cover(n=n, dimension=self.dimension))
        # An argmax is decided by its pairwise comparisons, and each of those is a half-space.
        return min(math.comb(n_classes, 2) * two_class, n * math.log(n_classes))

    def realizes(self, pool: Pool) -> bool:
        from scipy.optimize import linprog

        points, codes, n_classes = self._spanning[pool.labeled], pool.codes[pool.labeled], len(pool.classes)
        if n_classes < 2:
            return True
        # Centering rounds each entry by a relative eps at most, which the allowance below covers.
        points = points if sp.issparse(points) else points - points.mean(axis=0)
        affine = sp.hstack([sp.csr_array(points), np.ones((len(codes), 1))], format="csr")
        affine = affine @ sp.diags_array(
            np.ldexp(1.0, -np.frexp(abs(affine).max(axis=0).toarray().ravel())[1].clip(-999))
        )
        # A row for each point and each wrong class: its own score minus that class's. Class 0 scores zero.
        row, rival = np.nonzero(codes[:, None] != np.arange(n_classes))
        signs = [(codes[row] == c).astype(float) - (rival == c) for c in range(1, n_classes)]
        margins = sp.hstack([sp.diags_array(sign) @ affine[row] for sign in signs], format="csr")
        weights = linprog(np.zeros(margins.shape[1]), -margins, -np.ones(len(row)), bounds=(None, None)).x
        if weights is None:
            return False
        allowance = (len(weights) + 2) * np.finfo(float).eps * (abs(margins) @ abs(weights))
        return bool(np.all(margins @ weights > allowance))

    def scan_cost(self, n_classes: int) -> float:
        if n_classes != 2 or self._spanning.shape[1] > 2:
            return math.inf
        distinct = len(np.unique(matrices.dense(self._spanning), axis=0))
        if self._spanning.shape[1] < 2:
            return 2 * distinct
        return distinct**2 if distinct <= walks.MAX_SWEPT else math.inf

    def enumerated(self, n_classes: int = 2) -> "FiniteClass":
        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"Half-spaces are listed for two classes, on a line or on up to {walks.MAX_SWEPT:,} distinct points "
                f"of a plane; got {n_classes} classes and {self.X.shape[0]:,} points in {self._spanning.shape[1]:,} "
                "dimensions. HalfSpaces(X).log_labelings(n_classes) bounds their number at any size."
            )
        return self._listed

    @cached_property
    def _listed(self) -> "FiniteClass":
        from boundlab.learners.classes.finite import FiniteClass

        points = matrices.dense(self._spanning)
        walk = walks.half_planes(points) if points.shape[1] == 2 else walks.half_lines(points.sum(axis=1))
        return FiniteClass.of(walk, str(self), self.vc_dim)

    @cached_property
    def _spanning(self) -> Matrix:
        """Columns of which all the others are exact affine functions."""
        varying = self.X[:, np.flatnonzero(matrices.dense(self.X.max(axis=0)) != matrices.dense(self.X.min(axis=0)))]
        n, p = varying.shape
        if not 2 <= p <= _MAX_ELIMINATED_COLUMNS or n * p * p > _MAX_ELIMINATED_PRODUCTS:
            return varying
        return varying[:, _independent_columns(matrices.dense(varying))]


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

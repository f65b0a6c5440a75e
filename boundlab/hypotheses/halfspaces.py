"""Affine half-spaces: counted in any dimension, and listed in one or two."""

import math
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Matrix
from boundlab.core.counting import log_cover
from boundlab.hypotheses.affine import AffineSpan, with_intercept
from boundlab.hypotheses.finite import Enumerable, FiniteClass, require_points
from boundlab.hypotheses.halfspace_search import HalfSpaceSearch
from boundlab.hypotheses.protocol import Adversary
from boundlab.pools import matrices
from boundlab.pools.pool import Pool

_CHEAP_TO_COUNT = 300_000  # labelings


class HalfSpaces(Enumerable):
    r"""The labelings of points by affine half-spaces.

    For two classes a member is :math:`\operatorname{sign}(w \cdot x + b)`, and for C classes the argmax of C affine
    scores. They are counted in any dimension, and listed in one or two.

    Parameters
    ----------
    X : array_like or sparse matrix of shape (n, d)
        The points.

    Examples
    --------
    >>> import boundlab as bl
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> len(bl.HalfSpaces(square).enumerated())
    14
    """

    def __init__(self, X: Matrix) -> None:
        self.X: Matrix = matrices.features(X)
        self._span = AffineSpan(self.X)

    def __str__(self) -> str:
        return self._span.name

    @property
    def dimension(self) -> int:
        """The affine rank of the points, or more: only a dependence that holds exactly lowers it."""
        return self._span.dimension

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

        points, codes, n_classes = self._span.points[pool.labeled], pool.codes[pool.labeled], len(pool.classes)
        if n_classes < 2:
            return True
        # Centering rounds each entry by a relative eps at most, which the allowance below covers.
        affine = with_intercept(points)
        _, exponents = np.frexp(abs(affine).max(axis=0).toarray().ravel())
        affine = affine @ sp.diags_array(np.ldexp(1.0, -exponents.clip(-999)))  # powers of two scale exactly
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
        return self._span.scan_cost(n_classes)

    def enumerated(self, n_classes: int = 2) -> FiniteClass:
        self._span.require_listable(n_classes)
        return self._listed

    def adversary(self, pool: Pool) -> Adversary | None:
        require_points(self.X.shape[0], pool.n)
        if len(pool.classes) < 2:
            return None
        return super().adversary(pool) or HalfSpaceSearch(self._span.points, pool.codes, len(pool.classes), str(self))

    @cached_property
    def _listed(self) -> FiniteClass:
        return FiniteClass.of(self._span.half_spaces(), str(self), self.vc_dim)

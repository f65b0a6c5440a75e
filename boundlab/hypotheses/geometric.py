"""Geometric classes as walks, in which each labeling differs from the one before it in a point or two."""

import math
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.hypotheses.members import Walk

_MAX_SWEPT = 2000  # distinct points, which have up to four million half-plane labelings
_MAX_INTERVAL_ENDS = 5000
_MAX_ELIMINATED_COLUMNS, _MAX_ELIMINATED_PRODUCTS = 16, 10**6  # exact elimination works in long integers


def _as_integers(points: Array) -> Array:
    """Python integers that equal each column times a power of two, exactly."""
    mantissas, exponents = np.frexp(points)
    return np.ldexp(mantissas, 53).astype(np.int64).astype(object) << (exponents - exponents.min(axis=0)).astype(object)


def thresholds(x: Array) -> Walk:
    """x > t."""
    sites, site_of = np.unique(x, return_inverse=True)
    return Walk(site_of, np.arange(len(sites))[::-1], np.arange(len(sites) + 1))


def half_lines(x: Array) -> Walk:
    """x > t and x < t."""
    sites, site_of = np.unique(x, return_inverse=True)
    return Walk(site_of, np.arange(2 * len(sites) - 1), np.arange(2 * len(sites)))


def intervals(x: Array) -> Walk:
    """a < x < b. For each left end in turn, the right end moves out or back in."""
    sites, site_of = np.unique(x, return_inverse=True)
    size = len(sites)
    if size > _MAX_INTERVAL_ENDS:
        raise InputError(
            f"Intervals are listed on up to {_MAX_INTERVAL_ENDS:,} distinct values, got {size:,}. "
            "Round the feature, or bound their number with bl.log_sauer(n=n, vc_dim=2)."
        )
    steps, is_member = [], []
    for left in range(0, size, 2):
        # Out to [left, size), drop `left`, and back in to the empty set, which is a member only at the start.
        there_and_back = np.r_[left:size, size + left, 2 * size - 1 : size + left : -1]
        steps.append(there_and_back)
        is_member.append(np.arange(len(there_and_back)) < len(there_and_back) - 1)
    return Walk(site_of, np.concatenate(steps), np.flatnonzero(np.concatenate([[True], *is_member])))


def half_planes(points: Array) -> Walk:
    """Turn a direction through a full circle, and follow the j points that come first along it, for each j.

    Two points trade places when the direction is normal to their difference. A separable set leads for exactly
    one arc of directions, so each is met once.
    """
    from boundlab.hypotheses.scans import swap_levels

    sites, site_of = np.unique(points, axis=0, return_inverse=True)
    size = len(sites)
    first, second, moment = _pairs_by_slope(sites)
    level = swap_levels(first, second, size)
    # The second half-turn is the mirror image of the first.
    level, moment = np.r_[level, size - level], np.r_[moment, moment + len(moment)]
    order = np.argsort(level.astype(np.int16), kind="stable")
    level, moment = level[order], moment[order]
    swaps = np.c_[size + np.r_[first, second][order], np.r_[second, first][order]].ravel()
    # Collinear points all swap at one moment, and the sets in between are not half-planes.
    settled = np.flatnonzero(np.r_[(np.diff(level) != 0) | (np.diff(moment) != 0), True])
    steps = np.insert(swaps, 2 * np.searchsorted(level, np.arange(1, size + 1)), np.arange(size))
    return Walk(site_of.ravel(), steps, np.r_[0, 2 * (settled + 1) + level[settled], len(steps)])


def _pairs_by_slope(sites: Array) -> tuple[Array, Array, Array]:
    """All pairs of sorted, distinct points by ascending slope, and each slope's rank. The comparison is exact."""
    first, second = np.triu_indices(len(sites), 1)
    x, y = _as_integers(sites).T
    vertical = sites[first, 0] == sites[second, 0]
    left, right = first[~vertical], second[~vertical]
    # Unequal fractions with denominators below 2^b differ by more than 2^-2b, so their floors then differ too.
    shift = 2 * int(x[-1] - x[0]).bit_length()
    slopes = ((y[right] - y[left]) << shift) // (x[right] - x[left])
    order = np.array(sorted(range(len(slopes)), key=slopes.tolist().__getitem__), dtype=np.int64)
    slopes = slopes[order]
    rank = np.cumsum(np.r_[False, slopes[1:] != slopes[:-1]])
    return (
        np.r_[left[order], first[vertical]],
        np.r_[right[order], second[vertical]],
        np.r_[rank, np.full(vertical.sum(), len(rank))],
    )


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
        return distinct**2 if distinct <= _MAX_SWEPT else math.inf

    def require_listable(self, n_classes: int) -> None:
        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"Half-spaces are listed for two classes, on a line or on up to {_MAX_SWEPT:,} distinct points "
                f"of a plane; got {n_classes} classes and {self.X.shape[0]:,} points in {self.points.shape[1]:,} "
                "dimensions. HalfSpaces(X).log_labelings(n_classes) bounds their number at any size."
            )

    def half_spaces(self) -> Walk:
        self.require_listable(2)
        points = dense(self.points)
        return half_planes(points) if points.shape[1] == 2 else half_lines(points.sum(axis=1))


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

    whole = _as_integers(points)
    offsets = whole[1:] - whole[0]
    return np.array(DomainMatrix.from_list((offsets.T @ offsets).tolist(), ZZ).rref_den()[2])

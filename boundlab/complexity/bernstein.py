"""The excess losses of a class over its pool minimizer, and their Bernstein constant."""

import math
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.learners.classes.finite import listed
from boundlab.learners.classes.losses import Losses
from boundlab.pools.pool import Pool


def bernstein_constant(hypotheses: Any, pool: Pool | None = None) -> float:
    """The least B with T_n(g) <= B L_n(g) for every excess loss g over a pool minimizer.

    It is infinite if two pool minimizers have different losses.

    >>> import boundlab as bl
    >>> bernstein_constant(bl.FiniteClass(losses=[[1, 0, 0], [0, 1, 1]]))
    3.0
    """
    return least_bernstein(listed(hypotheses, pool).losses(pool))


def least_bernstein(losses: Losses) -> float:
    best, constant = pool_minimizer(losses), 0.0
    for rows in losses.chunks():
        rows -= best
        squares, sums = np.einsum("ij,ij->i", rows, rows), rows.sum(axis=1)
        differs = squares > 0
        # A sum that is positive by rounding alone is a tie with the minimizer.
        if np.any(sums[differs] <= losses.n * np.finfo(float).eps * np.sqrt(losses.n * squares[differs])):
            return math.inf
        constant = np.max(squares[differs] / sums[differs], initial=constant)
    return float(constant)


def pool_minimizer(losses: Losses) -> Array:
    return np.asarray(losses.rows(losses.totals.argmin(keepdims=True))[0])


def counted_fixed_point(*, log_members: Any, draws: Any, scale: Any = 1.0) -> Any:
    """A fixed point for `scale` times any local complexity of so many functions into [-1, 1], or of their squares.

    By Bernstein's maximal inequality, with or without replacement, sqrt(2 r t) + 2 t / 3 is a sub-root majorant,
    where t = log_members / draws. For all of STLC's complexities at once, pass draws = min(m, u).

    >>> round(float(counted_fixed_point(log_members=10.6, draws=1000)), 4)
    0.0339
    """
    t = checks.nonnegative("log_members", log_members) / checks.counts("draws", draws)
    scale = checks.positive("scale", scale)
    slope, floor = scale * np.sqrt(2 * t), scale * 2 * t / 3
    return (slope + np.sqrt(slope**2 + 4 * floor)) ** 2 / 4

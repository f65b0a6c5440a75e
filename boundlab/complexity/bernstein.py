"""The excess losses of a class over its pool minimizer, and their Bernstein constant."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.learners.classes.finite import ClassLike, list_members
from boundlab.learners.classes.losses import Errors, Losses
from boundlab.pools.pool import Pool


def bernstein_constant(hypotheses: ClassLike, pool: Pool | None = None) -> float:
    """The least B with T_n(g) <= B L_n(g) for every excess loss g over a pool minimizer.

    It is infinite if two pool minimizers have different losses.

    >>> import boundlab as bl
    >>> bernstein_constant(bl.FiniteClass(losses=[[1, 0, 0], [0, 1, 1]]))
    3.0
    """
    return least_bernstein(list_members(hypotheses, pool).losses(pool))


def least_bernstein(losses: Losses) -> float:
    squares, sums = _excess_sums(losses)
    squares, sums = squares[squares > 0], sums[squares > 0]
    # A sum that is positive by rounding alone is a tie with the minimizer.
    if np.any(sums <= losses.n * np.finfo(float).eps * np.sqrt(losses.n * squares)):
        return math.inf
    return float(np.max(squares / sums, initial=0))


def pool_minimizer(losses: Losses) -> Array:
    return np.asarray(losses.rows(np.array([losses.totals.argmin()]))[0])


def _excess_sums(losses: Losses) -> tuple[Array, Array]:
    """The pool sums of g^2 and of g, for each excess loss g."""
    if isinstance(losses, Errors) and losses.members.n_labels == 2:  # g^2 is 1 where the two labelings differ
        best = losses.members.labelings(np.array([losses.totals.argmin()]))[0]
        return Errors(losses.members, best).totals.astype(float), losses.totals - losses.totals.min()
    best = pool_minimizer(losses)
    excesses = (rows - best for rows in losses.chunks())
    squares, sums = np.hstack([(np.einsum("ij,ij->i", g, g), g.sum(axis=1)) for g in excesses])
    return squares, sums


def counted_fixed_point(*, log_members: ArrayLike, draws: ArrayLike, scale: ArrayLike = 1.0) -> Array:
    """A fixed point for `scale` times any local complexity of so many functions into [-1, 1], or of their squares.

    By Bernstein's maximal inequality, with or without replacement, sqrt(2 r t) + 2 t / 3 is a sub-root majorant,
    where t = log_members / draws. For all of STLC's complexities at once, pass draws = min(m, u). Count the zero
    function among the members.

    >>> round(float(counted_fixed_point(log_members=10.6, draws=1000)), 4)
    0.0339
    """
    t = checks.nonnegative("log_members", log_members) / checks.counts("draws", draws)
    scale = checks.positive("scale", scale)
    slope, floor = scale * np.sqrt(2 * t), scale * 2 * t / 3
    return (slope + np.sqrt(slope**2 + 4 * floor)) ** 2 / 4

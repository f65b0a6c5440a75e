"""The excess losses of a class over its pool minimizer, and their Bernstein constant."""

import math

import numpy as np

from boundlab.core.arrays import Array
from boundlab.hypotheses.finite import ClassLike, list_members
from boundlab.hypotheses.losses import Errors, Losses
from boundlab.pools.loading import PoolLike, as_pool


def bernstein_constant(hypotheses: ClassLike, pool: PoolLike | None = None) -> float:
    r"""Compute the Bernstein constant of the excess losses of a class.

    Parameters
    ----------
    hypotheses : HypothesisClass or str
        A class that can list its members, or "thresholds", "intervals", "stumps" or "half-planes" on the pool's
        features.
    pool : Pool, str or path, optional
        The points, with every label. A class given as a matrix of losses needs none.

    Returns
    -------
    float
        The constant B. It is infinite if two pool minimizers have different losses.

    Notes
    -----
    Let :math:`g` be a member's loss less that of a pool minimizer, :math:`L_n(g)` its mean over the pool and
    :math:`T_n(g)` its mean square. B is the least number with

    .. math::

        T_n(g) \leq B \, L_n(g) \quad \text{for every } g.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bernstein_constant(bl.FiniteClass(losses=[[1, 0, 0], [0, 1, 1]]))
    3.0
    """
    pool = None if pool is None else as_pool(pool)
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

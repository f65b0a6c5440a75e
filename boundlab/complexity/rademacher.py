"""El-Yaniv and Pechyony's transductive Rademacher complexity. It takes no labels, so a bound's term may use it."""

import functools
import math
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.quantities import quantity, value_of
from boundlab.core import checks
from boundlab.core.arrays import Array, slices
from boundlab.core.errors import InputError, Unavailable
from boundlab.hypotheses.finite import FiniteClass
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.hypotheses.view import ClassView

_MAX_ENUMERATED_POINTS, _MAX_ENUMERATED_SUMS = 12, 200_000_000
_BLOCK = 1 << 22  # entries held at a time


def rademacher_complexity(
    vectors: ArrayLike | ClassView | HypothesisClass,
    *,
    m: int,
    u: int | None = None,
    p: float | None = None,
    draws: int = 2000,
    miss: float | None = 1e-6,
    seed: int = 0,
) -> float:
    r"""Compute the transductive Rademacher complexity, or an upper limit on it.

    Parameters
    ----------
    vectors : array_like, ClassView or HypothesisClass
        A (members, n) matrix of scores or losses, or a class, which stands for its 0/1 losses. With two labels their
        complexity is the same whatever the true labels are, and half of that of the +-1 labelings.
    m : int
        The number of labeled points.
    u : int, optional
        The number of test points. By default n - m. A class that is counted and not listed needs it.
    p : float, optional
        The probability of each of the signs +1 and -1, at most 1/2. The default, :math:`m u / (m + u)^2`, is the one
        that the bound `rademacher` needs.
    draws : int, optional
        How many sign vectors to draw, for a value that is sampled.
    miss : float or None, optional
        The probability that a sampled value is too low. With None it is the plain mean, which is no bound.
    seed : int, optional
        Fixes the draws.

    Returns
    -------
    float
        The exact value for cluster labelings, and where the members differ on at most 12 points (fewer, for more than
        376 members). Otherwise the mean of the draws plus a margin. A class that cannot be listed, or has more than two
        labels, gets the upper limit of `massart_complexity`.

    Notes
    -----
    Each sign :math:`s_i` is +1 or -1 with probability p each, and else 0, independently. The complexity is

    .. math::

        \left(\frac{1}{m} + \frac{1}{u}\right) \mathbb{E} \max_v \sum_i s_i v_i.

    Let :math:`a_i` be half the range of :math:`v_i`. With the vectors centered, the i-th sign moves the maximum by at
    most :math:`a_i`, and only with probability 2 p. The margin is Freedman's, for the variance :math:`2 p \sum_i a_i^2`
    and steps of :math:`2 \max_i a_i`.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.rademacher_complexity([[0, 0], [1, 0]], m=1)
    0.5
    """
    if isinstance(vectors, HypothesisClass):
        vectors = ClassView(vectors, vectors.labels if isinstance(vectors, FiniteClass) else np.arange(2))
    matrix, clusters = _listed(vectors)
    m = checks.count("m", m)
    if u is None and matrix is None:
        raise InputError(f"The {vectors} are counted and not listed, so u must be given too.")
    if u is None and matrix is not None and (u := matrix.shape[1] - m) < 1:
        raise InputError(f"m must be less than the {matrix.shape[1]:,} points, got {m}. Give a column for each point.")
    u = checks.count("u", u)
    p = m * u / (m + u) ** 2 if p is None else checks.level("p", p)
    if p > 0.5:
        raise InputError(f"p is the probability of each of the signs +1 and -1, and is at most 0.5; got {p}.")
    draws, seed = checks.count("draws", draws), checks.count("seed", seed, least=0)
    miss = None if miss is None else checks.level("miss", miss)

    if matrix is None:
        assert isinstance(vectors, ClassView)
        return (1 / m + 1 / u) * math.sqrt(p * (m + u) * vectors.log_labelings)
    if clusters:
        return (1 / m + 1 / u) * sum(_expected_positive_part(int(size), p) for size in np.bincount(matrix[0]))
    # The signs have mean 0, so shifting a column changes nothing, and a constant one can go.
    low, high = matrix.min(axis=0), matrix.max(axis=0)
    centered = (matrix - (low + high) / 2)[:, low < high]
    members, points = centered.shape
    if points <= _MAX_ENUMERATED_POINTS and members * 3**points <= _MAX_ENUMERATED_SUMS:
        signs, nonzero = _every_sign_vector(points)
        chances = p ** np.arange(points + 1) * (1 - 2 * p) ** np.arange(points, -1, -1)
        return (1 / m + 1 / u) * max(0.0, float(chances[nonzero] @ _maxima(centered, signs)))
    return (1 / m + 1 / u) * _sampled(centered, p, draws, miss, seed)


def massart_complexity(*, m: int, u: int, log_labelings: float) -> float:
    r"""Bound the Rademacher complexity of any G loss vectors with entries in [0, 1].

    Parameters
    ----------
    m, u : int
        The numbers of labeled and of test points.
    log_labelings : float
        The natural logarithm of G.

    Returns
    -------
    float
        The upper bound :math:`\sqrt{(1/m + 1/u) \ln G}`.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.massart_complexity(m=8, u=8, log_labelings=1)
    0.5
    """
    given = {"m": m, "u": u, "log_labelings": log_labelings}
    return float(value_of("complexity", {name: quantity(name).check(name, value) for name, value in given.items()}))


def _listed(vectors: ArrayLike | ClassView) -> tuple[Array | None, bool]:
    """The matrix of the vectors, if there is one; and whether it is instead one row that assigns clusters."""
    if isinstance(vectors, ClassView):
        if vectors.n_classes > 2:  # its losses would depend on the test labels
            return None, False
        with suppress(Unavailable):
            return vectors.assignment[None], True
        with suppress(Unavailable):
            return vectors.labelings, False
        return None, False
    matrix = checks.numbers("vectors", vectors)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(f"vectors must have a row for each member and a column for each point, got {matrix.shape}.")
    return checks.require("vectors", matrix, np.isfinite(matrix), "be finite"), False


def _expected_positive_part(size: int, p: float) -> float:
    """E max(0, S) for the sum S of this many signs. Given k that are not zero, it is k C(k-1, floor(k/2)) / 2^k."""
    from scipy.stats import binom

    k = np.arange(1, size + 1)
    return float(binom.pmf(k, size, 2 * p) @ (k / 2 * binom.pmf(k // 2, k - 1, 0.5)))


@functools.cache
def _every_sign_vector(points: int) -> tuple[Array, Array]:
    """The vectors, and how many entries of each are not zero."""
    signs = (np.arange(3**points)[:, None] // 3 ** np.arange(points) % 3 - 1).astype(np.int8)
    return signs, np.count_nonzero(signs, axis=1)


def _maxima(vectors: Array, signs: Array) -> Array:
    blocks = (signs[some].T.astype(float) for some in slices(len(signs), _BLOCK // len(vectors)))
    return np.concatenate([(vectors @ block).max(axis=0) for block in blocks])


def _sampled(centered: Array, p: float, draws: int, miss: float | None, seed: int) -> float:
    generator, points = np.random.default_rng(seed), centered.shape[1]
    step, total = max(1, _BLOCK // points), 0.0
    for start in range(0, draws, step):
        uniform = generator.random((min(step, draws - start), points))
        total += _maxima(centered, (uniform < p).astype(np.int8) - (uniform >= 1 - p)).sum()
    if miss is None:
        return float(total / draws)
    half_ranges, x = centered.max(axis=0), math.log(1 / miss) / draws
    margin = math.sqrt(4 * p * (half_ranges @ half_ranges) * x) + 4 / 3 * half_ranges.max() * x
    return float(total / draws + margin)

"""The hypergeometric lower tail and its inverse, accurate in deep tails and up to n = 10^15.

Throughout, m of n points are drawn, `ones` of the n are marked, and k of the drawn are.
"""

import math
from fractions import Fraction

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled

MAX_POOL = 1e15  # floats count exactly up to 9e15
_DOUBT = 1e-9  # tails closer than this to their level, relative, are compared in integers
_MAX_EXACT_TERMS = 2000


@compiled
def _stirling_remainder(x: float) -> float:
    """ln x! - (x ln x - x), which stays small where ln x! would swallow the digits that matter."""
    if x < 30:
        return math.lgamma(x + 1) - x * math.log(max(x, 1.0)) + x
    r = 1 / (x * x)
    return 0.5 * math.log(2 * math.pi * x) + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x


@compiled
def _cell(observed: float, expected: float) -> float:
    """One cell's share of -ln P in the 2 x 2 table: Loader's deviance, plus the Stirling remainder."""
    if observed == 0:
        return expected
    excess = observed - expected
    log_ratio = math.log1p(excess / expected) if abs(excess) < expected / 2 else math.log(observed / expected)
    return observed * log_ratio - excess + _stirling_remainder(observed)


@compiled
def log_pmf(k: float, m: float, ones: float, n: float) -> float:
    u, zeros = n - m, n - ones
    if k < 0 or k > m or k > ones or m - k > zeros:
        return -math.inf
    margins = _stirling_remainder(m) + _stirling_remainder(u) + _stirling_remainder(ones) + _stirling_remainder(zeros)
    drawn = _cell(k, m * ones / n) + _cell(m - k, m * zeros / n)
    left = _cell(ones - k, u * ones / n) + _cell(u - (ones - k), u * zeros / n)
    return margins - _stirling_remainder(n) - drawn - left


@compiled
def _log_falling_tail(k: float, m: float, ones: float, n: float) -> float:
    """ln P(X <= k) for k below the mean, where the terms only shrink."""
    total = term = 1.0
    j = k
    while j > 0 and term > 1e-17 * total:
        term *= j * (n - ones - m + j) / ((ones - j + 1) * (m - j + 1))
        total += term
        j -= 1
    return log_pmf(k, m, ones, n) + math.log(total)


@compiled
def log_cdf(k: float, m: float, ones: float, n: float) -> float:
    """ln P(X <= k). All arguments are floats that hold whole numbers."""
    if k >= min(m, ones):
        return 0.0
    if k < max(0.0, m + ones - n):
        return -math.inf
    if k < m * ones / n:
        return _log_falling_tail(k, m, ones, n)
    return math.log1p(-math.exp(_log_falling_tail(m - k - 1, m, n - ones, n)))


@compiled
def log_cdfs(k: Array, m: Array, ones: Array, n: Array) -> Array:
    """`log_cdf` over flat arrays."""
    result = np.empty(len(k))
    for i in range(len(k)):
        result[i] = log_cdf(k[i], m[i], ones[i], n[i])
    return result


@compiled
def _search(k: Array, m: Array, n: Array, log_level: Array) -> tuple[Array, Array]:
    """The most ones that floats cannot rule out, and whether each is a close call."""
    most, close = np.empty(len(k)), np.empty(len(k), np.bool_)
    for i in range(len(k)):
        low, high = k[i], k[i] + n[i] - m[i] + 1
        while high - low > 1:
            middle = np.floor((low + high) / 2)
            if log_cdf(k[i], m[i], middle, n[i]) > log_level[i] - _DOUBT:
                low = middle
            else:
                high = middle
        most[i] = low
        close[i] = log_cdf(k[i], m[i], low, n[i]) < log_level[i] + _DOUBT
    return most, close


def exact_cdf(k: int, m: int, ones: int, n: int) -> Fraction:
    """P(X <= k) in integers. The work grows with the least of m, u, ones and n - ones."""
    if min(ones, n - ones) < min(m, n - m):
        m, ones = ones, m
    terms = range(max(0, m + ones - n), min(k, m, ones) + 1)
    return Fraction(sum(math.comb(ones, j) * math.comb(n - ones, m - j) for j in terms), math.comb(n, m))


def most_ones(k: Array, m: Array, n: Array, delta: Array, log_labelings: Array) -> Array:
    """The largest `ones` with P(X <= k) > delta / G. A call too close to settle goes to the larger answer."""
    broadcast = np.broadcast_arrays(k, m, n, delta, log_labelings)
    k, m, n, delta, log_labelings = (np.array(values, dtype=float).ravel() for values in broadcast)
    most, close = _search(k, m, n, np.log(delta) - log_labelings)
    for i in np.flatnonzero(close & (log_labelings == 0)):
        if min(m[i], n[i] - m[i], most[i], n[i] - most[i]) <= _MAX_EXACT_TERMS:
            most[i] -= exact_cdf(int(k[i]), int(m[i]), int(most[i]), int(n[i])) <= Fraction(delta[i])
    return most.reshape(broadcast[0].shape)

"""The hypergeometric lower tail and its inverse, accurate in deep tails and up to n = 10^15.

Throughout, m of n points are drawn, `ones` of the n are marked, and k of the drawn are.
"""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, inner

MAX_POOL = 1e15  # floats count exactly up to 9e15
MAX_EXACT_TERMS = 2000  # a longer sum is too slow for `exact_cdf`
_STRICT, _LENIENT = 1 + 1e-8, 1 - 1e-8  # on the logarithm of a level, to leave close calls open


@inner
def _stirling_remainder(x: float) -> float:
    """ln x! - (x ln x - x), which stays small where ln x! would swallow the digits that matter."""
    if x < 30:
        return math.lgamma(x + 1) - x * math.log(max(x, 1.0)) + x
    r = 1 / (x * x)
    return 0.5 * math.log(2 * math.pi * x) + (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / x


@inner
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


@inner
def _falling_sum(k: float, m: float, ones: float, n: float) -> float:
    """P(X <= k) / P(X = k) for k below the mean, where the terms only shrink. Two terms share a division."""
    total = term = 1.0
    j = k
    while j > 0 and term > 1e-17 * total:
        a, b, c = n - ones - m + j, ones - j + 1, m - j + 1
        next_divisor = (b + 1) * (c + 1)
        common = j * a / (b * c * next_divisor)
        first, second = common * next_divisor, common * ((j - 1) * (a - 1))
        total += term * (first + second)
        term *= second
        j -= 2
    return total


@inner
def _tail_and_share(k: float, m: float, ones: float, n: float) -> tuple[float, float]:
    """ln P(X <= k), and the share of it that P(X = k) makes up, for k inside the support and below its top."""
    if k < m * ones / n:
        total = _falling_sum(k, m, ones, n)
        return log_pmf(k, m, ones, n) + math.log(total), 1 / total
    following = math.exp(log_pmf(k + 1, m, ones, n))
    above = following * _falling_sum(m - k - 1, m, n - ones, n)
    at_k = following * (k + 1) * (n - ones - m + k + 1) / ((ones - k) * (m - k))
    return math.log1p(-above), at_k / (1 - above)


@compiled
def log_cdf(k: float, m: float, ones: float, n: float) -> float:
    """ln P(X <= k). All arguments are floats that hold whole numbers."""
    if k >= min(m, ones):
        return 0.0
    if k < max(0.0, m + ones - n):
        return -math.inf
    return _tail_and_share(k, m, ones, n)[0]


@compiled
def log_cdfs(k: Array, m: Array, ones: Array, n: Array) -> Array:
    result = np.empty(len(k))
    for i in range(len(k)):
        result[i] = log_cdf(k[i], m[i], ones[i], n[i])
    return result


@compiled
def doubt(k: float, m: float, ones: float, n: float, log_tail: float) -> float:
    """An allowance for the rounding error of `log_cdf`: the magnitudes that cancel in it, and the terms summed."""
    return 5e-13 + 4e-15 * (abs(k - m * ones / n) + math.sqrt(min(k, n - m)) - log_tail)


@inner
def _first_guess(k: float, m: float, n: float, log_level: float) -> float:
    """The upper end of Wilson's interval, with Hastings's approximation of the normal quantile."""
    t = math.sqrt(-2 * log_level)
    spread = max(t - (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)), 0.0) ** 2 * (n - m) / (n * m)
    rate = (k + 0.5) / m
    return np.floor(n * (rate + spread / 2 + math.sqrt(spread * (rate * (1 - rate) + spread / 4))) / (1 + spread))


@inner
def _walk(k: float, m: float, ones: float, n: float, tail: float, at_k: float) -> tuple[float, float]:
    """The most ones whose tail exceeds 1, and that tail. P(X <= k) and P(X = k) come in units of the level.

    A step costs as much as one term of a tail: one more one takes P(X = k) (m - k) / (n - ones) away.
    """
    while tail <= 1 and ones > k:
        at_k *= (ones - k) * (n - ones + 1) / (ones * (n - ones + 1 - m + k))
        ones -= 1
        tail += at_k * (m - k) / (n - ones)
    while ones < k + n - m and tail - at_k * (m - k) / (n - ones) > 1:
        tail -= at_k * (m - k) / (n - ones)
        ones += 1
        at_k *= ones * (n - ones + 1 - m + k) / ((ones - k) * (n - ones + 1))
    return ones, tail


@inner
def _invert(k: float, m: float, n: float, log_level: float) -> tuple[float, bool]:
    """The most ones that floats cannot rule out, and whether that is a close call.

    The log tail is concave in `ones`, and one evaluation gives its slope too, so Newton's steps home in, inside a
    bracket. Most first guesses are near enough to walk the rest, with little to cancel on the way.
    """
    if k >= m:
        return n, False
    low, high, close = k, k + n - m + 1, False
    ones = _first_guess(k, m, n, log_level)
    while high - low > 1:
        if not low < ones < high:
            ones = np.floor((low + high) / 2)
        log_tail, share = _tail_and_share(k, m, ones, n)
        allowance = doubt(k, m, ones, n, log_level)
        room = log_tail - log_level + allowance
        step = np.floor(room / -math.log1p(-share * (m - k) / (n - ones)))
        # Near a tail of 1 the curve flattens, and a walk could be far longer than the slope suggests.
        if abs(room) < 0.5 and abs(step) < 32 + math.sqrt(min(k, n - m)) and log_level < -0.1:
            ones, tail = _walk(k, m, ones, n, math.exp(room), share * math.exp(room))
            return ones, tail < 1 + 2 * allowance
        if room > 0:
            low, close = ones, room < 2 * allowance
            ones += max(step, 1.0)
        else:
            high = ones
            ones += min(step, -1.0)
            ones += ones == low
    return low, close


@compiled
def _invert_each(k: Array, m: Array, n: Array, log_level: Array) -> tuple[Array, Array]:
    most, close = np.empty(len(k)), np.empty(len(k), np.bool_)
    for i in range(len(k)):
        most[i], close[i] = _invert(k[i], m[i], n[i], log_level[i])
    return most, close


@compiled
def most_unseen(m: float, u: float, g: float, log_level: float) -> float:
    """The J of `vc_ghost`, or more if in doubt. Its sum is P(X <= g) for m + g draws, over P(X = 0) for m draws."""
    n, low, high = m + u, 0.0, u + 1
    while high - low > 1:
        ones = np.floor((low + high) / 2)
        few, none = log_cdf(g, m + g, ones, n), log_cdf(0.0, m, ones, n)
        if ones > g:  # otherwise X <= g is certain
            few -= doubt(g, m + g, ones, n, few)
        if few - none - doubt(0.0, m, ones, n, none) < log_level:
            low = ones
        else:
            high = ones
    return low


def exact_cdf(k: int, m: int, ones: int, n: int) -> Fraction:
    """P(X <= k) in integers. The work grows with the least of m, u, ones and n - ones."""
    if min(ones, n - ones) < min(m, n - m):
        m, ones = ones, m
    first = max(0, m + ones - n)
    total, term = 0, math.comb(ones, first) * math.comb(n - ones, m - first)
    for j in range(first, min(k, m, ones) + 1):
        total += term
        term = term * (ones - j) * (m - j) // ((j + 1) * (n - ones - m + j + 1))
    return Fraction(total, math.comb(n, m))


def _settled(k: int, m: int, most: int, n: int, delta: Fraction) -> int:
    """The largest `ones` up to `most` whose exact tail exceeds delta. It is near, so gallop down, then bisect."""
    reach = 0
    while exact_cdf(k, m, low := max(k, most - reach), n) <= delta:
        reach = 2 * reach + 1
    return low + bisect_left(range(low + 1, most + 1), True, key=lambda ones: exact_cdf(k, m, ones, n) <= delta)


def most_ones(k: Array, m: Array, n: Array, delta: Array, log_labelings: Array) -> Array:
    """The largest `ones` with P(X <= k) > delta / G. A call too close to settle goes to the larger answer."""
    broadcast = np.broadcast_arrays(k, m, n, delta, log_labelings)
    k, m, n, delta, log_labelings = (np.array(values, dtype=float).ravel() for values in broadcast)
    most, close = _invert_each(k, m, n, np.log(delta) - log_labelings)
    for i in np.flatnonzero(close & (log_labelings == 0)):
        if min(m[i], n[i] - m[i], most[i], n[i] - most[i]) <= MAX_EXACT_TERMS:
            most[i] = _settled(int(k[i]), int(m[i]), int(most[i]), int(n[i]), Fraction(delta[i]))
    return most.reshape(broadcast[0].shape)


@compiled
def _some_count_works(
    certified_at: float, allowed: float, drawn_at: float, wrong: float, n: float, log_delta: float, log_chance: float
) -> bool:
    """Whether some k both meets the target, at one size, and is likely enough not to be exceeded, at another."""
    low, high = -1.0, min(drawn_at, wrong) + 1
    while high - low > 1:
        k = np.floor((low + high) / 2)
        certifies = log_cdf(k, certified_at, min(k + allowed + 1, n), n) <= log_delta
        likely = log_cdf(k, drawn_at, wrong, n) >= log_chance
        if certifies == likely:
            return certifies
        if certifies:
            low = k
        else:
            high = k
    return False


@compiled
def judge_ranges(
    low: Array, high: Array, most: Array, fewest: Array, wrong: float, n: float, log_delta: float, log_chance: float
) -> Array:
    """1 where every size from low to high succeeds, -1 where none does, else 0. They allow most to fewest errors.

    With m of n rows held out and k of them wrong, more than E test errors are ruled out if P(X <= k) <= delta among
    k + E + 1 wrong rows. That tail rises with k, and falls with m and with E, so the ends of a range bound all of it.
    """
    verdicts = np.zeros(len(low), np.int64)
    for i in range(len(low)):
        if _some_count_works(low[i], fewest[i], high[i], wrong, n, log_delta * _STRICT, log_chance / _STRICT):
            verdicts[i] = 1
        elif not _some_count_works(high[i], most[i], low[i], wrong, n, log_delta * _LENIENT, log_chance / _LENIENT):
            verdicts[i] = -1
    return verdicts

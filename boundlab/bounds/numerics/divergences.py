"""The five divergences of transductive PAC-Bayes: their inverses and their exponential moments.

Throughout, q is a training risk, p a pool risk and `share` is m / n.
"""

import functools
import math

import numpy as np
from scipy.special import gammaln, xlogy

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, inner

_KINDS = {"kl": 0, "dstar": 1, "squared": 2, "variation": 3, "triangular": 4}
_KL, _DSTAR, _SQUARED, _VARIATION = range(4)
_OUTWARD = 1 + 2e-15
_NEGLIGIBLE = 45.0  # a million terms this far below the largest, in logarithms, add less than 1e-13


@inner
def _half_kl(q: float, excess: float) -> float:
    """q ln(q / p) + p - q at p = q + excess. Two of these make kl, and neither is negative, so nothing cancels."""
    if q <= 1e-300:
        return excess
    return excess - q * math.log1p(max(excess / q, -1.0))


@inner
def _kl(q: float, excess: float) -> float:
    return _half_kl(q, excess) + _half_kl(1 - q, -excess)


@inner
def _divergence(kind: int, q: float, p: float, share: float) -> float:
    excess = p - q
    if kind == _KL:
        return _kl(q, excess)
    if kind == _DSTAR:
        lead = excess * share / (1 - share)  # of the test risk over the pool risk
        return _kl(q, excess) + (1 - share) / share * _kl(p + lead, -lead)
    if kind == _SQUARED:
        return 2 * excess**2
    if kind == _VARIATION:
        return 2 * abs(excess)
    return 2 * excess**2 / ((q + p) * (2 - q - p)) if excess else 0.0


@inner
def _newton_kl(q: float, budget: float) -> float:
    """Near the p > q with kl(q, p) = budget. Steps are in -ln(1 - p), in which kl is convex and nearly linear."""
    p = min(q + math.sqrt(2 * q * (1 - q) * budget) + budget * (1 - q), (1 + q) / 2)
    for _ in range(12):
        before, p = p, p - (1 - p) * math.expm1((_kl(q, p - q) - budget) * p / (p - q))
        if not (abs(p - before) > 1e-9 * (p - q) and p < 1):
            break
    return p


@compiled
def _bisect_each(kind: int, q: Array, budget: Array, share: Array) -> Array:
    result = np.empty(len(q))
    for i in range(len(q)):
        low, high = q[i], 1 - share[i] * (1 - q[i]) if kind == _DSTAR else 1.0
        if kind == _KL:  # a guess that proves right leaves the bisection two or three steps
            guess = _newton_kl(q[i], budget[i] * _OUTWARD)
            below, above = guess * (1 - 5e-16), min(guess * (1 + 5e-16), 1.0)
            low = below if below > low and not _kl(q[i], below - q[i]) > budget[i] * _OUTWARD else low
            high = above if above > low and _kl(q[i], above - q[i]) > budget[i] * _OUTWARD else high
        middle = (low + high) / 2
        while low < middle < high:
            if _divergence(kind, q[i], middle, share[i]) > budget[i] * _OUTWARD:
                high = middle
            else:
                low = middle
            middle = (low + high) / 2
        result[i] = min(high * _OUTWARD, 1.0)
    return result


def largest_risk(divergence: str, q: Array, budget: Array, share: Array | float = 0.0) -> Array:
    """The largest p with D(q, p) <= budget, rounded up. Only D* needs the share."""
    table = np.broadcast_arrays(q, budget, share)
    flat = (np.array(values, dtype=float).ravel() for values in table)
    return _bisect_each(_KINDS[divergence], *flat).reshape(table[0].shape)


@compiled
def _largest_log_sum(kind: int, drawn: Array, left: Array, whole: Array) -> float:
    m, u, n = len(drawn) - 1, len(left) - 1, len(whole) - 1
    best, terms = -math.inf, np.empty(m + 1)
    for ones in range(1, n // 2 + 1):  # swapping ones and zeros changes nothing, and no ones at all gives ln 1
        p, first, last = ones / n, max(0, ones - u), min(m, ones)
        log_p, log_rest, top = math.log(p), math.log1p(-p), -math.inf
        for k in range(first, last + 1):
            term = drawn[k] + left[ones - k]
            if kind == _KL:
                term -= k * log_p + (m - k) * log_rest
            elif kind != _DSTAR:
                term += m * _divergence(kind, k / m, p, m / n)
            terms[k], top = term, max(top, term)
        total = 0.0
        for k in range(first, last + 1):
            if terms[k] > top - _NEGLIGIBLE:
                total += math.exp(terms[k] - top)
        best = max(best, top + math.log(total) - whole[ones])
    return max(best, 0.0)


def _log_binomials(size: int, less_entropy: bool) -> Array:
    j = np.arange(size + 1.0)
    one_side = less_entropy * xlogy(j, j / size) - gammaln(j + 1)
    return np.asarray(gammaln(size + 1) + one_side + one_side[::-1])


@functools.lru_cache(maxsize=1024)
def log_moment(divergence: str, m: int, u: int) -> float:
    """ln T_D, the largest E exp(m D(q, p)) over 0/1 pools, rounded up. It sums m u / 2 terms.

    The entropies inside kl and D* go into the tables of binomials, which leaves the inner loop no logarithm.
    """
    kind, n = _KINDS[divergence], m + u
    tables = _log_binomials(m, kind <= _DSTAR), _log_binomials(u, kind == _DSTAR), _log_binomials(n, kind == _DSTAR)
    return _largest_log_sum(kind, *tables) + 1e-12 + 4e-15 * n * math.log(n)

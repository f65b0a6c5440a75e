"""Subsets of a pool's rows, by their place in lexicographic order."""

import math

import numpy as np

from boundlab.core.arrays import Array, complement

MAX_ENUMERATED = 10**7


def capped_comb(n: int, k: int) -> int:
    """C(n, k), or just some number past the limit when it is astronomical."""
    return math.comb(n, k) if min(k, n - k) < 64 else MAX_ENUMERATED + 1


def subsets_at(ranks: Array, n: int, k: int) -> Array:
    """The k-subsets of range(n) at these places in lexicographic order, by the combinatorial number system."""
    if k == 0:
        return np.empty((len(ranks), 0), dtype=np.int64)
    remaining = math.comb(n, k) - 1 - ranks
    if 2 * k > n:  # complements come in the reverse order, and keep the binomials small
        return complement(subsets_at(remaining, n, n - k), n)
    binomials = [np.arange(n)]  # binomials[j][c] = C(c, j + 1)
    for _ in range(k - 1):
        binomials.append(np.r_[0, np.cumsum(binomials[-1][:-1])])
    subsets = np.empty((len(ranks), k), dtype=np.int64)
    for place, column in enumerate(reversed(binomials)):
        top = np.searchsorted(column, remaining, side="right") - 1
        subsets[:, place] = n - 1 - top
        remaining = remaining - column[top]
    return subsets

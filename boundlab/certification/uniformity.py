"""Signs that a set of rows was not drawn uniformly. No test can show that it was."""

import math
from collections.abc import Iterator

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.counting import log_comb

_UNLIKELY = math.log(1e-4)  # a uniform draw shows each sign less often than this


def doubts(drawn: Array, values: Array, known: Array, *, rows: str, shown: str) -> Iterator[str]:
    """Doubts about the `drawn` positions, ascending, of a population with these class codes (-1: unknown).

    `known` is a class code for every position that the draw cannot have influenced, or else holds a -1.
    """
    m, n = len(drawn), len(values)
    steps = np.diff(drawn)
    if m > 2 and (steps == steps[0]).all() and math.log(n * n / (m - 1)) - log_comb(n, m) < _UNLIKELY:
        pattern = "one unbroken block" if steps[0] == 1 else "evenly spaced"
        yield f"The {rows} rows are {pattern}. That is a uniform draw only if the rows were shuffled first."

    counts = np.unique(values[drawn], return_counts=True)[1]
    classes, each = len(counts), int(counts[0])
    # Equal counts are likeliest in a pool whose classes have equal sizes.
    if each > 1 and (counts == each).all() and classes * log_comb(n / classes, each) - log_comb(n, m) < _UNLIKELY:
        yield f"The {rows} rows have exactly {each:,} of each of {classes:,} classes, which a uniform draw rarely does."
    elif known.min() >= 0 and _log_chance_of_shares(known, drawn) < _UNLIKELY:
        yield f"The {shown} have shares among the {rows} rows that are too far from those among the test rows."


def _log_chance_of_shares(codes: Array, drawn: Array) -> float:
    """The least tail of any class's count, on either side, times the number of tails."""
    from boundlab.bounds.numerics.hypergeometric import log_cdfs

    totals = np.bincount(codes).astype(float)
    seen = np.bincount(codes[drawn], minlength=len(totals)).astype(float)
    m, n = (np.full(2 * len(totals), float(len(part))) for part in (drawn, codes))
    tails = log_cdfs(np.r_[seen, len(drawn) - seen], m, np.r_[totals, len(codes) - totals], n)
    return float(tails.min()) + math.log(len(tails))

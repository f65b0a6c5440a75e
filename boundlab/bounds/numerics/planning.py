"""Whether a whole range of held-out sizes certifies a target often enough.

With m of n rows held out and k of them wrong, more than E test errors are ruled out if P(X <= k) <= delta among
k + E + 1 wrong rows. That tail rises with k, and falls with m and with E, so the ends of a range bound all of it.
"""

import numpy as np

from boundlab.bounds.numerics.hypergeometric import log_cdf
from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled

_STRICT, _LENIENT = 1 + 1e-8, 1 - 1e-8  # on the logarithm of a level, to leave close calls open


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
    """1 where every size from low to high succeeds, -1 where none does, else 0. They allow most to fewest errors."""
    verdicts = np.zeros(len(low), np.int64)
    for i in range(len(low)):
        if _some_count_works(low[i], fewest[i], high[i], wrong, n, log_delta * _STRICT, log_chance / _STRICT):
            verdicts[i] = 1
        elif not _some_count_works(high[i], most[i], low[i], wrong, n, log_delta * _LENIENT, log_chance / _LENIENT):
            verdicts[i] = -1
    return verdicts

"""The exact probability that a claim about one 0/1 predictor fails, in integers."""

import functools
import math
from fractions import Fraction

import numpy as np

SIZES = [(m, n - m) for n in range(2, 13) for m in range(1, n)] + [(20, 20), (25, 75), (75, 25), (100, 100)]


@functools.cache
def splits_with(m, u):
    """By errors in the pool and in the training set, the number of splits."""
    ways = [[math.comb(ones, k) * math.comb(m + u - ones, m - k) for k in range(m + 1)] for ones in range(m + u + 1)]
    return np.array(ways, dtype=object)


def worst_failure(values, m, u, target="test"):
    """`values[k]` is the claim after k training errors. The largest failure probability over all 0/1 pools."""
    ones, k = np.ogrid[: m + u + 1, : m + 1]
    risk = (ones - k) / u if target == "test" else ones / (m + u)
    return Fraction(splits_with(m, u).sum(axis=1, where=risk > values, initial=0).max(), math.comb(m + u, m))


def worst_ratio(bound, *, target="test", share_of_slack=1, **arguments):
    """The largest failure probability over delta, on the sizes that the bound covers."""
    ratios = []
    for m, u in SIZES:
        for delta in (0.01, 0.05, 0.5):
            risks = np.arange(m + 1) / m
            given = {"m": m, "u": u, "delta": delta, "train_risk": risks, **bound.pick({"target": target}), **arguments}
            if bound.applies(**given).all():
                values = bound(**given)
                values = values if share_of_slack == 1 else risks + share_of_slack * (values - risks)
                ratios.append(worst_failure(values, m, u, target) / Fraction(delta))
    return max(ratios)

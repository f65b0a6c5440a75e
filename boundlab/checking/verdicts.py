"""From a count of violations to a verdict."""

from enum import StrEnum
from typing import Any

import numpy as np

from boundlab.core.arrays import Array

CONFIDENCE = 0.999  # of a whole report
_ROUNDING = 1e-12  # far below 1 / u, so a count of errors is compared as an integer would be


class Verdict(StrEnum):
    """What the splits of this one pool say about a bound."""

    VIOLATED = "violated"
    VACUOUS = "vacuous"
    HOLDS = "holds"
    INCONCLUSIVE = "inconclusive"
    NOT_APPLICABLE = "not applicable"
    NONE = "no verdict"


def exceeds(truth: Any, bound: Any) -> Array:
    """Where an upper bound fails. Equality is no violation."""
    return np.asarray(truth * (1 - _ROUNDING * np.sign(truth)) > bound)


def clopper_pearson(violations: int, splits: int, *, miss: float) -> tuple[float, float]:
    """The two-sided interval that misses the true rate with probability at most `miss`.

    >>> round(clopper_pearson(0, 59, miss=0.1)[1], 4)
    0.0495
    """
    from scipy.special import betainccinv, betaincinv

    low = betaincinv(violations, splits - violations + 1, miss / 2) if violations else 0
    high = betainccinv(violations + 1, splits - violations, miss / 2) if violations < splits else 1
    return float(low), float(high)


def verdict(interval: tuple[float, float], *, delta: float, always_trivial: bool) -> Verdict:
    if interval[0] > delta:
        return Verdict.VIOLATED
    if always_trivial:
        return Verdict.VACUOUS
    return Verdict.HOLDS if interval[1] <= delta else Verdict.INCONCLUSIVE


def upper_quantile(values: Array, delta: float) -> float:
    """The least value that at most a share delta of the values exceed: the best constant bound."""
    allowed = min(int(len(values) * delta * (1 + _ROUNDING)), len(values) - 1)
    return float(np.partition(values, -1 - allowed)[-1 - allowed])

"""One confidence interval for every method: on the mean of independent, unbiased estimates that are not negative."""

import math
from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from boundlab.checking.quantiles import Quantile, measured_quantile
from boundlab.checking.verdicts import Method
from boundlab.core.arrays import Array

_STAKES = np.array([0.95, *0.5 ** np.arange(1, 10)])[:, None]
_LOG_RANGE, _HALVINGS = 64.0, 40  # a limit is sought down to exp(-64) times the mean


class Estimates(NamedTuple):
    """Independent and unbiased, of one probability. None can exceed `most`, which is inf if nothing limits them."""

    values: Array
    most: float
    method: Method

    def interval(self, miss: float) -> tuple[float, float]:
        """Each end errs with probability at most miss / 2."""
        high = 1.0 if math.isinf(self.most) else self.most - lower_limit(self.most - self.values, miss / 2)
        return min(1.0, lower_limit(self.values, miss / 2)), min(1.0, high)


class Tail(NamedTuple):
    """For some ascending values, estimates of the chance of each or more. One set of draws serves them all.

    The estimates fall as the value grows, and so do their limits. A limit on a quantile can therefore be wrong only if
    the limit at the true quantile is, and no level is spent on the number of values.
    """

    values: Array
    reaching: Callable[[float], Estimates]
    step: float = 0.0  # no value that can occur lies nearer than this below another
    ceiling: float = math.inf  # an exact upper limit on the quantile
    scale: float = 1.0  # what the values are multiplied by in the end

    def quantile(self, delta: float, miss: float, least: float) -> Quantile:
        def first_value_with(is_small: Callable[[Estimates], bool]) -> int:
            return bisect_left(self.values, True, key=lambda value: is_small(self.reaching(value)))

        reached = np.r_[least, self.values]
        low = float(reached[first_value_with(lambda each: lower_limit(each.values, miss / 2) <= delta)])
        if math.isinf(self.ceiling):
            return Quantile(None, (self.scale * low, math.inf))
        too_rare = first_value_with(lambda each: each.interval(miss)[1] <= delta)
        high = max(low, min(float(np.r_[self.values - self.step, math.inf][too_rare]), self.ceiling))
        likeliest = float(reached[first_value_with(lambda each: each.values.mean() <= delta)])
        return Quantile(self.scale * min(likeliest, high), (self.scale * low, self.scale * high))


def best_quantile(
    values: Array, tail: Tail | None, delta: float, *, miss: float, exact: bool, least: float
) -> Quantile:
    """From the tail, if that limits it on both sides. A tail that does not shares the level with the splits' values."""
    if tail and math.isfinite(tail.ceiling):
        return tail.quantile(delta, miss, least)
    counted = measured_quantile(values, delta, miss=miss / 2 if tail else miss, exact=exact, least=least)
    return max(counted, tail.quantile(delta, miss / 2, least), key=lambda each: each.shown) if tail else counted


def lower_limit(values: Array, level: float) -> float:
    """A number that lies above the values' expectation with probability at most `level`.

    Stake a share of your wealth on each value being above z. At the true mean that wealth is a martingale that
    starts at 1, so it reaches 1 / level at most that often. It falls as z grows.

    >>> round(lower_limit(np.repeat([0.9, 1.3], 500), 5e-4) - 1, 6)
    0.071827
    """
    distinct, counts = np.unique(np.maximum(values, 0), return_counts=True)
    if not (mean := float(distinct @ counts / len(values))):
        return 0.0

    def is_refuted(log_share: float) -> bool:
        log_wealths = np.log1p(_STAKES * (distinct / mean * math.exp(-log_share) - 1)) @ counts
        return bool(np.logaddexp.reduce(log_wealths) >= math.log(len(_STAKES) / level))

    low, high = -_LOG_RANGE, 0.0
    if not is_refuted(low):
        return 0.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if is_refuted(middle) else (low, middle)
    return mean * math.exp(low)

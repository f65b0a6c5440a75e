"""Confidence intervals that hold for any distribution: on a quantile, and on the mean of unbiased estimates."""

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from boundlab.bounds.targets import ROUNDING
from boundlab.checking.verdicts import Method
from boundlab.core.arrays import Array
from boundlab.core.table import Cell
from boundlab.core.text import Rounding, rounded

_LEAST_AS_PERCENT = 1e-4
_STAKES = np.array([0.95, *0.5 ** np.arange(1, 10)])[:, None]
_LOG_RANGE, _HALVINGS = 64.0, 40  # a limit is sought down to exp(-64) times the mean


class Quantile(NamedTuple):
    """`value` is None if the splits cannot resolve it. A limit then stands for it."""

    value: float | None
    interval: tuple[float, float]

    @property
    def limit(self) -> tuple[str, float, Rounding]:
        return "at least ", self.interval[0], Rounding.DOWN

    @property
    def shown(self) -> float:
        return self.limit[1] if self.value is None else self.value

    def cell(self, rounding: Rounding = Rounding.NEAREST) -> Cell:
        if self.value is not None:
            return Cell(self.value, rounding=rounding)
        words, number, rounding = self.limit
        return Cell(number, rounding=rounding, prefix=words)

    def __str__(self) -> str:
        if self.value is not None:
            return three_digits(self.value)
        words, number, rounding = self.limit
        return words + rounded(number, ".3g", rounding)


class LowerQuantile(Quantile):
    @property
    def limit(self) -> tuple[str, float, Rounding]:
        return "at most ", self.interval[1], Rounding.UP


def measured_quantile(values: Array, delta: float, *, miss: float, exact: bool, least: float) -> Quantile:
    """From independent splits or, if `exact`, from all that there are. No value can be under `least`.

    Two order statistics enclose a quantile, whatever the distribution. With fewer than 1 / delta splits even the
    largest value is likely to lie below it, and may lie above it, so only the interval is given.
    """
    value = upper_quantile(values, delta)
    if exact:
        return Quantile(value, (value, value))
    descending = np.r_[math.inf, np.sort(values)[::-1], least]
    low, high = (float(descending[rank]) for rank in _ranks(len(values), delta, miss))
    return Quantile(value if len(values) * delta * (1 + ROUNDING) >= 1 else None, (low, high))


@cache
def _ranks(splits: int, delta: float, miss: float) -> tuple[int, int]:
    """The ranks of the two ends, from the largest value. Each errs with probability at most miss / 2."""
    from scipy.special import betainc, betaincc

    ranks = range(1, splits + 1)  # betainc is the chance that k or more of the splits fall in a tail of mass delta
    low = bisect_left(ranks, True, key=lambda k: betainc(k, splits - k + 1, delta) <= miss / 2) + 1
    high = bisect_left(ranks, True, key=lambda k: betaincc(k, splits - k + 1, delta) > miss / 2)
    return low, high


def upper_quantile(values: Array, delta: float) -> float:
    """The least value that at most a share delta of the values exceed: the best constant bound."""
    allowed = min(int(len(values) * delta * (1 + ROUNDING)), len(values) - 1)
    return float(np.partition(values, -1 - allowed)[-1 - allowed])


def quantile_name(*deltas: float, side: str = "upper") -> str:
    upper, delta = side == "upper", deltas[0]
    if len(set(deltas)) == 1 and delta >= _LEAST_AS_PERCENT:
        return f"{100 * (1 - delta if upper else delta):g}% quantile"
    return "1 - " * upper + ("δ" if len(set(deltas)) > 1 else f"{delta:g}") + " quantile"


def three_digits(measured: float) -> str:
    """A measured risk, to as many digits as a bound beside it."""
    return rounded(measured, ".3g", Rounding.NEAREST)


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

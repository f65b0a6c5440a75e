"""The 1 - delta quantile of what was measured, as far as the splits can show it."""

import math
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import numpy as np

from boundlab.bounds.targets import ROUNDING
from boundlab.core.arrays import Array
from boundlab.core.table import Cell
from boundlab.core.text import Rounding, rounded, rounded_down, rounded_up

_LEAST_AS_PERCENT = 1e-4


class Quantile(NamedTuple):
    """`value` is None if the splits cannot resolve it. The lower end of its interval then stands for it."""

    value: float | None
    interval: tuple[float, float]

    @property
    def shown(self) -> float:
        return self.interval[0] if self.value is None else self.value

    def cell(self, rounding: Rounding = Rounding.NEAREST) -> Cell:
        if self.value is None:
            return Cell(self.shown, rounding=Rounding.DOWN, prefix="at least ")
        return Cell(self.value, rounding=rounding)

    def __str__(self) -> str:
        return f"at least {rounded_down(self.shown)}" if self.value is None else three_digits(self.value)


class LowerQuantile(Quantile):
    """The delta quantile. Where that is not resolved, the upper end of its interval stands for it."""

    @classmethod
    def mirroring(cls, of_negatives: Quantile) -> "LowerQuantile":
        value, (low, high) = of_negatives
        return cls(None if value is None else 0 - value, (0 - high, 0 - low))

    @property
    def shown(self) -> float:
        return self.interval[1] if self.value is None else self.value

    def cell(self, rounding: Rounding = Rounding.NEAREST) -> Cell:
        return Cell(self.shown, rounding=Rounding.UP, prefix="at most ") if self.value is None else super().cell()

    def __str__(self) -> str:
        return f"at most {rounded_up(self.shown)}" if self.value is None else three_digits(self.value)


def measured_quantile(values: Array, delta: float, *, miss: float, exact: bool, least: float) -> Quantile:
    """From independent splits or, if `exact`, from all that there are. No value can be under `least`.

    Two order statistics enclose a quantile, whatever the distribution. With fewer than 1 / delta splits even the
    largest value is likely to lie below it, and may lie above it, so only the interval is given.

    >>> str(measured_quantile(np.arange(100.0), 0.001, miss=0.001, exact=False, least=0))
    'at least 97'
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

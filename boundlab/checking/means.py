"""The evidence on a claim in expectation: an interval on the mean of the truth less the bound."""

import math
from typing import NamedTuple

import numpy as np

from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.targets import ROUNDING
from boundlab.checking.measuring import Outcome
from boundlab.checking.tails.limits import lower_limit
from boundlab.checking.verdicts import Evidence, Method
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

NO_LIMITS = "a mean needs a range that holds the bound's every value, so state limits=(low, high) (--limits)"
_MOST_POINTS = 10**6  # at which a bound is evaluated to find its range


class Differences(NamedTuple):
    """By how much the truth is beyond the bound on each split, and a range for that which no split has shaped."""

    values: Array
    least: float
    most: float

    def evidence(self, miss: float, *, exact: bool) -> Evidence:
        if exact:
            mean = float(self.values.mean())
            mean = 0.0 if abs(mean) <= ROUNDING * max(1, abs(self.values).max()) else mean
            return Evidence((mean, mean), Method.ENUMERATED)
        low, high = self.least, self.most
        if math.isfinite(self.least):
            low = self.least + lower_limit(self.values - self.least, miss / 2)
        if math.isfinite(self.most):
            high = self.most - lower_limit(self.most - self.values, miss / 2)
        return Evidence((low, high), Method.MEAN)


def differences(outcome: Outcome) -> Differences:
    bound, scale = outcome.bound, outcome.trial.loss_scale
    if not np.isfinite(outcome.claimed).all():
        raise InputError(f"{bound.key} is infinite on some split, and so has no mean.")
    stated_low, stated_high = bound.limits or (-math.inf, math.inf)
    outside = (outcome.claimed < stated_low - ROUNDING) | (outcome.claimed > stated_high + ROUNDING)
    if outside.any() and not outcome.trial.tested_as:  # against a gap, only its slack is left
        raise InputError(
            f"{bound.key} is {outcome.claimed[outside][0]:g} on a split, outside its limits {bound.limits}. "
            "State limits that hold on every split."
        )
    low, high = _range(outcome) or (stated_low, stated_high)
    least = (outcome.trial.tested_as or outcome.target).least
    ends = sorted([bound.sign * scale * (least - high), bound.sign * scale * (1 - low)])
    return Differences(outcome.overshoot, *ends)


def _range(outcome: Outcome) -> tuple[float, float] | None:
    """The bound's least and largest value, if only counts of errors move it, and few enough to try them all."""
    bound, known = outcome.bound, dict(outcome.known)
    moving = sorted(name for name in bound.draws_on(known) if np.ndim(known[name]))
    sizes = {"train_risk": known["m"], "loo_risk": known["m"], "pool_risk": known["m"] + known["u"]}
    counted = "test_errors" in outcome.runs[0].columns or outcome.trial.adversary is not None
    if moving and not (counted and set(moving) <= sizes.keys()):
        return None
    if math.prod(sizes[name] + 1 for name in moving) > _MOST_POINTS:
        return None
    grids = np.meshgrid(*(np.arange(sizes[name] + 1) / sizes[name] for name in moving))
    try:
        values = np.ravel(values_where_claimed(bound, bound.arguments(known | dict(zip(moving, grids, strict=True)))))
    except InputError:  # the user's function is not defined at some count
        return None
    return (float(values.min()), float(values.max())) if np.isfinite(values).all() else None

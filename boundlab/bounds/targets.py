"""What a bound is about: carrying a value from one target to another, and the value from which it says nothing."""

import math
from collections.abc import Mapping

import numpy as np

from boundlab.bounds.algebra import Value
from boundlab.bounds.quantities import origins, value_of
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Target

ROUNDING = 1e-12  # far below 1 / u, so a count of errors is compared as an integer would be
RISKS = {"test": Target.TEST_RISK, "pool": Target.POOL_RISK}
CONVERTIBLE = (*RISKS.values(), Target.SUP_GAP)


def risk_named(word: str) -> Target:
    return RISKS[checks.choice("target", word, RISKS)]


def exceeds(truth: Value, bound: Value) -> Array:
    """Where an upper bound fails. Equality is no violation."""
    return np.asarray(truth * (1 - ROUNDING * np.sign(truth)) > bound)


def converted(values: Value, stated: Target, wanted: Target, known: Mapping[str, Value]) -> Value:
    """Carry bounds on a risk or a gap to the test or the pool risk, by n L_n = m L_m + u L_u.

    Any other target stays as it is.
    """
    if stated is wanted or stated not in CONVERTIBLE:
        return values
    m, u, train_risk = (value_of(name, known) for name in ("m", "u", "train_risk"))
    if stated is Target.SUP_GAP:
        return converted(train_risk + values, Target.TEST_RISK, wanted, known)
    if wanted is Target.POOL_RISK:
        return (m * train_risk + u * values) / (m + u)
    return values + m / u * (values - train_risk)


def trivial_value(target: Target, known: Mapping[str, Value]) -> Value:
    """What is known of the target without any bound: every test point has the largest loss."""
    if target is Target.FIXED_POINT:
        return math.inf
    largest = 1.0 if target is Target.TAIL else known.get("L_0", known.get("H_0", 1.0))
    if target is Target.POOL_RISK and all(origins(name, known) for name in ("m", "u", "train_risk")):
        return converted(largest, Target.TEST_RISK, target, known)
    return largest


def is_vacuous(values: Value, target: Target, known: Mapping[str, Value]) -> Array:
    """Where upper bounds on the target say nothing. NaN, which stands for no bound at all, is not vacuous."""
    return np.asarray(~exceeds(trivial_value(target, known), values) & ~np.isnan(values))

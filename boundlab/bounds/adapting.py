"""Bounds restated for terms other than their own: a whole class, losses in no order, or the constant of a rate."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from boundlab.bounds.custom import CLASS_SIZES, values_where_claimed
from boundlab.bounds.statement import Bound, Condition, at_distinct_points
from boundlab.bounds.targets import RISKS
from boundlab.bounds.theorems.exact import error_count
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes

ORDERS = 32
_MAX_ORDERED = 10**5
_SMALLEST, _LARGEST = 1e-12, 1e12  # of a constant
_HALVINGS = 50


def ignores_the_class(bound: Bound) -> bool:
    """Whether it is for one predictor, and has no argument for the size of a class."""
    return bound.assumes is Assumes.FIXED_PREDICTOR and "log_labelings" not in bound.parameters


def covers_one_predictor(bound: Bound) -> bool:
    """Whether it is for one predictor, or for a class whose size defaults to one labeling."""
    size = bound.parameters.get("log_labelings")
    return bound.assumes is Assumes.FIXED_PREDICTOR or (size is not None and size.default == 0)


def sees_test_losses(bound: Bound, offered: Collection[str]) -> bool:
    """Whether, of the offered quantities, it draws on the losses of the whole pool, as only a simulation can."""
    measured = {"pool_risk", "pool_variance", *(term.name for term in bound.terms if term.of_swaps)}
    return not bound.draws_on(offered).isdisjoint(measured)


def delta_for_each(bound: Bound, known: Mapping[str, Array]) -> Array | None:
    """delta / G, at which a bound for one predictor holds for G at once. None if the bound has no delta."""
    return np.exp(np.log(known["delta"]) - known["log_labelings"]) if "delta" in bound.parameters else None


def adds_a_slack(bound: Bound, known: Mapping[str, Any], varying: Collection[str]) -> bool:
    """Whether it is the training risk plus a slack, which is then a bound on the supremum gap.

    `varying` names the quantities that differ among the members of a class.
    """
    offered = [*known, *varying]
    if any(term.of_a_split for term in bound.terms):
        return False
    if bound.lacks(offered) or bound.draws_on(offered).intersection(varying) != {"train_risk"}:
        return False
    risks = np.arange(known["m"] + 1) / known["m"]
    for constant in [{"constant": 1.0}, {"constant": 2.0}] if bound.needs_constant else [{}]:
        arguments = bound.arguments({**known, **constant, "train_risk": risks})
        if not bound.applies(**arguments).all():
            return False
        slack = bound(**arguments) - risks
        if not np.allclose(slack, slack[0], rtol=0, atol=1e-14):
            return False
    return True


def takes_a_length(bound: Bound, known: Mapping[str, Any]) -> bool:
    """Whether a member's length under a prior can stand in for the size of a class.

    A PAC-Bayes bound says so itself. A bound for G members does if G enters only by dividing delta, since it then
    holds for each member alone at delta exp(-length). That is read off its values, so it serves a user's bound too.
    """
    if any(term.of_a_class or term.of_a_split or term.name in CLASS_SIZES for term in bound.terms):
        return False
    if bound.assumes is Assumes.CLUSTERING:
        return bound.builtin
    if bound.target not in RISKS.values() or bound.lacks([*known, "train_risk", "log_labelings"]):
        return False
    if bound.assumes is Assumes.POSTERIOR or bound.exact:
        return True
    if bound.assumes is not Assumes.FINITE_CLASS or "log_labelings" not in bound.draws_on(["log_labelings"]):
        return False
    point = {**known, "train_risk": np.rint(known["m"] * np.array([[0], [0.1], [0.4]])) / known["m"]}
    lengths = np.array([0.7, 6.0, 90.0])
    as_a_class = point | {"log_labelings": lengths}
    each_alone = point | {"log_labelings": 0.0, "delta": known["delta"] * np.exp(-lengths)}
    try:
        first, second = (values_where_claimed(bound, bound.arguments(each)) for each in (as_a_class, each_alone))
    except InputError:  # it is not defined for one member, or at so small a delta
        return False
    return bool(np.allclose(first, second, rtol=1e-9, atol=0))


def over_orders(bound: Bound) -> Bound:
    """A bound on a sequence of losses as one on the training risk: its mean over random orders of 0/1 losses."""

    def at_point(m: float, u: float, delta: float, train_risk: float, target: str) -> float:
        ordered = np.tile(np.arange(m) < error_count(np.asarray(m), np.asarray(train_risk)), (ORDERS, 1))
        losses = np.random.default_rng(0).permuted(ordered, axis=1)
        return float(np.mean(bound(**bound.pick({"losses": losses, "u": u, "delta": delta, "target": target}))))

    def mean(*, m: Array, u: Array, delta: Array, train_risk: Array, target: str) -> Array:
        return np.asarray(np.vectorize(at_point, otypes=[float], excluded={4})(m, u, delta, train_risk, target))

    affordable = Condition(f"m <= {_MAX_ORDERED:,}, as its orders are sampled", lambda m: m <= _MAX_ORDERED)
    return replace(bound, formula=mean, conditions=(affordable,), counts_errors=True)


def at_constant(rate: Bound, arguments: Mapping[str, Any], constant: float | Array) -> Array:
    return np.asarray(rate(**{**arguments, "constant": constant}))


def least_constants(rate: Bound, inputs: Mapping[str, Any], truth: Array) -> Array:
    """For each entry of `truth`, the least constant that puts the rate at or above it: 0 or infinite at the ends."""

    def bisect(case: dict[str, Any]) -> Array:
        at = partial(at_constant, rate, {name: case[name] for name in inputs})
        wanted = case["the truth"]
        low, high = np.full(len(wanted), _SMALLEST), np.full(len(wanted), _LARGEST)
        at_smallest, at_largest = at(low), at(high)
        if np.any(at_largest < at_smallest):
            raise InputError(f"{rate.name} must grow with its constant, and it falls. Use the constant's reciprocal.")
        for _ in range(_HALVINGS):
            middle = np.sqrt(low * high)
            holds = at(middle) >= wanted
            low, high = np.where(holds, low, middle), np.where(holds, middle, high)
        return np.select([at_smallest >= wanted, at_largest < wanted], [0, np.inf], high)

    return at_distinct_points(bisect, {**inputs, "the truth": truth}, truth.shape)

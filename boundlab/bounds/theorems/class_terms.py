"""The hypotheses and terms that the bounds for a class of functions share."""

from collections.abc import Callable
from typing import Any

from boundlab.bounds.algebra import Value, log, minimum, named
from boundlab.bounds.statement import Bound, Condition, define
from boundlab.core.vocabulary import Status

TWO_EACH = Condition("m, u >= 2", lambda m, u: (m >= 2) & (u >= 2))
CONSISTENT = ("a binary class fits the whole pool", "the predictor makes no training error")
BOUNDED = "|h| <= H_0 and T_n(h) <= second_moment for every h, where T_n is the pool mean of the square"
BERNSTEIN = "T_n(g) <= B L_n(g) for every excess loss g over a pool minimizer, with B = bernstein"


def class_bound(**claim: Any) -> Callable[[Callable[..., Value]], Bound]:
    """`define`, for a bound that is proved unless the claim says otherwise."""
    return define(**{"status": Status.PROVED} | claim)


def smaller_side(m: Value, u: Value) -> Value:
    return named("N", minimum(m, u))


def confidence_term(m: Value, u: Value, delta: Value, events: int = 1) -> Value:
    """x / N, where so many events of probability exp(-x) share delta."""
    return log(events / delta) / smaller_side(m, u)

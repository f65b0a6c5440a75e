"""The arguments by which a bound knows a class of functions, with their checks and symbols."""

from collections.abc import Callable
from typing import Any

from boundlab.bounds.algebra import Value, log, minimum
from boundlab.bounds.statement import Bound, Condition, define
from boundlab.core import checks
from boundlab.core.vocabulary import Status

_NONNEGATIVE = {
    "expected_gap": r"\mathbb{E} g",
    "second_moment": "r",
    "variance": r"\sigma^2",
    "squared_complexity": r"R_N^+(\mathcal{H}^2)",
    "iid_complexity": "E_m",
    "surrogate": r"\tilde{T}_n",
    "fixed_point": "r_{u,m}",
    "lower_fixed_point": "r_m^-",
    "excess_fixed_point": r"r^\ast",
    "train_fixed_point": "r_m",
    "test_fixed_point": "r_u",
}
_POSITIVE = {"bernstein": "B", "H_0": "H_0", "L_0": "L_0", "K_0": "K_0"}

TWO_EACH = Condition("m, u >= 2", lambda m, u: (m >= 2) & (u >= 2))
CONSISTENT = ("a binary class fits the whole pool", "the predictor makes no training error")
BOUNDED = "|h| <= H_0 and T_n(h) <= second_moment for every h, where T_n is the pool mean of the square"
BERNSTEIN = "T_n(g) <= B L_n(g) for every excess loss g over a pool minimizer, with B = bernstein"


def class_bound(**claim: Any) -> Callable[[Callable[..., Value]], Bound]:
    """`define`, for a formula that takes these arguments. It is proved unless the claim says otherwise."""
    argument_checks = dict.fromkeys(_NONNEGATIVE, checks.nonnegative) | dict.fromkeys(_POSITIVE, checks.positive)
    shared = {"status": Status.PROVED, "symbols": _NONNEGATIVE | _POSITIVE, "argument_checks": argument_checks}
    return define(**shared | claim)


def confidence_term(m: Value, u: Value, delta: Value, events: int = 1) -> Value:
    """x / N, where so many events of probability exp(-x) share delta."""
    return log(events / delta) / minimum(m, u)

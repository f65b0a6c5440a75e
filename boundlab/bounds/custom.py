"""A user's own bound."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Status, Target

_TARGETS = {"test": Target.TEST_RISK, "pool": Target.POOL_RISK, "gap": Target.SUP_GAP, "excess": Target.EXCESS_RISK}
_SIZES = ("m", "u", "n", "vc_dim")


def bound(
    *, assumes: str, target: str = "test", name: str | None = None, zero_one_only: bool = False
) -> Callable[[Callable[..., float]], Bound]:
    """Declare a function of keywords such as m, u, n, delta and train_risk as a conjectured upper bound.

    It is called with plain numbers, one set at a time, so it may use `math` and `if`.

    >>> @bound(assumes="fixed predictor")
    ... def mine(*, m, train_risk):
    ...     return train_risk + m**-0.5
    >>> mine(m=[4, 100], train_risk=0.1).tolist()
    [0.6, 0.2]
    """
    hypothesis = Assumes(checks.choice("assumes", assumes, Assumes))
    quantity = _TARGETS[checks.choice("target", target, _TARGETS)]

    def declare(function: Callable[..., float]) -> Bound:
        title = name or function.__name__

        def evaluate(**arguments: Any) -> float:
            arguments |= {size: int(arguments[size]) for size in _SIZES if size in arguments}
            try:
                return float(function(**arguments))
            except (ArithmeticError, ValueError, TypeError) as error:
                where = ", ".join(f"{key}={value}" for key, value in arguments.items())
                raise InputError(f"{title} failed at {where}: {error}") from error

        @functools.wraps(function)
        def formula(**arguments: Any) -> Any:
            return np.vectorize(evaluate, otypes=[float])(**arguments)

        return Bound(
            name=title,
            formula=formula,
            assumes=hypothesis,
            status=Status.CONJECTURED,
            target=quantity,
            constants="the user's",
            zero_one_only=zero_one_only,
            display="",
        )

    return declare

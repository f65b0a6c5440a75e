"""Functions that take arrays or SymPy expressions, so that one formula gives both numbers and LaTeX."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import numpy as np

Value: TypeAlias = Annotated[Any, "a number, an array or a SymPy expression"]


def _either(numeric: Callable[..., Value], symbolic_name: str) -> Callable[..., Value]:
    def apply(*arguments: Value) -> Value:
        if any(hasattr(argument, "free_symbols") for argument in arguments):
            import sympy

            return getattr(sympy, symbolic_name)(*arguments)
        return numeric(*arguments)

    return apply


sqrt = _either(np.sqrt, "sqrt")
log = _either(np.log, "log")
exp = _either(np.exp, "exp")
minimum = _either(lambda *values: functools.reduce(np.minimum, values), "Min")
maximum = _either(lambda *values: functools.reduce(np.maximum, values), "Max")

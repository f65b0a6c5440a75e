"""Functions that take arrays or SymPy expressions, so that one formula gives both numbers and LaTeX.

While a formula is being typeset they leave constants exact: `log(2)` stays ln 2, and `ratio(4, 3)` a fraction.
"""

import functools
import operator
from collections.abc import Callable
from contextvars import ContextVar
from typing import Annotated, Any, TypeAlias

import numpy as np

Value: TypeAlias = Annotated[Any, "a number, an array or a SymPy expression"]

# Set only while a formula is being typeset: the function that gives a part of it a symbol.
NAMING: ContextVar[Callable[[str, Value], Value] | None] = ContextVar("naming", default=None)


def _either(numeric: Callable[..., Value], symbolic_name: str) -> Callable[..., Value]:
    def apply(*arguments: Value) -> Value:
        if NAMING.get() or any(hasattr(argument, "free_symbols") for argument in arguments):
            import sympy

            return getattr(sympy, symbolic_name)(*arguments)
        return numeric(*arguments)

    return apply


sqrt = _either(np.sqrt, "sqrt")
log = _either(np.log, "log")
exp = _either(np.exp, "exp")
minimum = _either(lambda *values: functools.reduce(np.minimum, values), "Min")
maximum = _either(lambda *values: functools.reduce(np.maximum, values), "Max")
ratio = _either(operator.truediv, "Rational")  # of two integers


def named(symbol: str, value: Value) -> Value:
    """The value. The formula's LaTeX has the symbol in its place, and defines the symbol below the inequality."""
    naming = NAMING.get()
    return naming(symbol, value) if naming else value

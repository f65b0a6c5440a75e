"""Arithmetic that confirms: exact fractions for as long as possible, then intervals rounded outward."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from mpmath.ctx_iv import MPIntervalContext

from boundlab.bounds.formula import Arithmetic

_iv: Any = MPIntervalContext()  # our own, so that mpmath's global precision is left alone
_iv.dps = 60
_UNKNOWN = _iv.mpf(["-inf", "inf"])
_MAX_EXPONENT = 10**6  # beyond it a power is only bounded, so that 9^9^9^9 costs nothing
_MAX_BITS = 20_000


def _interval(value: Any) -> Any:
    return _iv.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def _either(operation: Callable[..., Any], on_intervals: Callable[..., Any] | None = None) -> Callable[..., Any]:
    def apply(*values: Any) -> Any:
        if all(isinstance(value, Fraction) for value in values):
            return operation(*values)
        return (on_intervals or operation)(*map(_interval, values))

    return apply


def _divide(a: Any, b: Any) -> Any:
    return _UNKNOWN if isinstance(b, Fraction) and not b else _either(operator.truediv)(a, b)


def _exp(x: Any) -> Any:
    x = _interval(x)
    low = _iv.exp(min(x.a, _iv.mpf(_MAX_EXPONENT))).a if x.a > -_MAX_EXPONENT else 0
    high = _iv.exp(max(x.b, _iv.mpf(-_MAX_EXPONENT))).b if x.b < _MAX_EXPONENT else "inf"
    return _iv.mpf([low, high])


def _on_nonnegatives(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda x: function(_interval(x)) if _interval(x).a >= 0 else _UNKNOWN


_log = _on_nonnegatives(_iv.log)


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        whole = abs(exponent.numerator)
        bits = (base.numerator * base.denominator).bit_length() if isinstance(base, Fraction) else _MAX_BITS // 100
        if whole * bits <= _MAX_BITS:
            return base**whole if exponent >= 0 else _divide(Fraction(1), base**whole)
    return _exp(_interval(exponent) * _log(base))


def _rounding(to_integer: Callable[[Any], int]) -> Callable[[Any], Any]:
    def on_interval(x: Any) -> Any:
        if not abs(x).b < 2**52:
            return x + _iv.mpf([-1, 1])
        toward_zero = [int(end) for end in (x.a, x.b)]
        nudged = (
            whole + (end > whole) / 2 - (end < whole) / 2 for whole, end in zip(toward_zero, (x.a, x.b), strict=True)
        )
        low, high = map(to_integer, nudged)
        return Fraction(low) if low == high else _iv.mpf([low, high])

    return _either(lambda x: Fraction(to_integer(x)), on_interval)


def _extreme(pick: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    def apply(a: Any, b: Any) -> Any:
        if surely_less(a, b) or surely_less(b, a):
            return (a, b)[pick(0, 1) if surely_less(a, b) else 1 - pick(0, 1)]
        return _either(pick, lambda x, y: _iv.mpf([pick(x.a, y.a), pick(x.b, y.b)]))(a, b)

    return apply


# A comparison that the intervals cannot decide is false: the claim gets the benefit of the doubt.
surely_less = _either(operator.lt, lambda x, y: bool(x.b < y.a))
_surely_at_most = _either(operator.le, lambda x, y: bool(x.b <= y.a))

EXACT: Arithmetic = {
    "number": Fraction,
    "pi": lambda: +_iv.pi,
    **{name: _either(getattr(operator, name)) for name in ("add", "sub", "mul", "neg", "abs")},
    "truediv": _divide,
    "pow": _power,
    "sqrt": _on_nonnegatives(_iv.sqrt),
    "exp": _exp,
    "log": _log,
    "floor": _rounding(math.floor),
    "ceil": _rounding(math.ceil),
    "min": _extreme(min),
    "max": _extreme(max),
    "lt": surely_less,
    "le": _surely_at_most,
    "gt": lambda a, b: surely_less(b, a),
    "ge": lambda a, b: _surely_at_most(b, a),
    "eq": lambda a, b: _surely_at_most(a, b) and _surely_at_most(b, a),
    "ne": lambda a, b: surely_less(a, b) or surely_less(b, a),
    "and_": operator.and_,
    "or_": operator.or_,
}


def approximately(value: Any) -> float:
    return value if isinstance(value, float) else float(value if isinstance(value, Fraction) else value.mid)

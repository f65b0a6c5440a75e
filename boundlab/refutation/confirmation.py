"""A suspect becomes a counterexample here, where every probability is a ratio of integers.

The claim is evaluated in exact fractions for as long as possible, and then in intervals rounded outward.
"""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath.ctx_iv import MPIntervalContext

from boundlab.bounds.claim import Claim
from boundlab.bounds.formula import Arithmetic, Formula
from boundlab.refutation import scripts
from boundlab.refutation.outcomes import LossSums, Outcomes
from boundlab.refutation.results import Counterexample
from boundlab.refutation.screening import DOUBT, worst_cell

Event = tuple[Any, int, Sequence[LossSums]]  # its name in a script, its number of splits, and each predictor's sums
_iv: Any = MPIntervalContext()  # our own, so that mpmath's global precision is left alone
_iv.dps = 60
_UNKNOWN = _iv.mpf(["-inf", "inf"])
_MAX_EXPONENT = 10**6  # beyond it a power is only bounded, so that 9^9^9^9 costs nothing
_MAX_BITS = 20_000


def confirm(claim: Claim, pool: Outcomes, delta: float | None) -> Counterexample | None:
    """Recompute one pool's failure from its definition. None if it does not surely fail."""
    m, u, scale, losses = pool.sums.m, pool.sums.u, pool.sums.scale, pool.pools[0].tolist()
    zero_one = isinstance(losses, int)
    events = list(_by_count(m, u, losses) if zero_one else _by_split(m, u, losses, scale))
    predictors, vc_dim = max(len(events[0][2]), claim.least_members), max(int(pool.vc_dim), claim.least_vc_dim)
    given = {"log_labelings": EXACT["log"](Fraction(predictors)), "vc_dim": Fraction(vc_dim)}
    terms = {name: float(value) for name, value in pool.terms.items()}
    given |= terms
    eps, allowed, failures, spelled_out = None, None, {}, claim
    if delta is None:
        threshold = Fraction(pool.sums.drawn[0, worst_cell(claim, pool)])
        at_threshold = next(sums for _, _, (sums,) in events if sums.drawn == threshold)
        eps = given["eps"] = min(at_threshold.eps, Fraction(str(claim.largest("eps", m, u))))
        (allowed,) = _claimed(claim, [at_threshold], given)
        failing = sum(splits for _, splits, (sums,) in events if sums.eps >= eps)
    else:
        allowed = given["delta"] = Fraction(str(delta))
        cells = [(name, row, sums) for name, _, rows in events for row, sums in enumerate(rows)]
        values = _claimed(claim, [sums for _, _, sums in cells], given)
        if not all(isinstance(value, float) or math.isfinite(_approximately(value)) for value in values):
            spelled_out = replace(claim, formula=None)  # plain Python would stop at the division by zero
        for (name, row, sums), value in zip(cells, values, strict=True):
            if _surely_exceeds(getattr(sums, claim.target), value, least_scale=1):
                failures[name] = (row, _approximately(value))
        failing = sum(splits for name, splits, _ in events if name in failures)
        allowed = allowed if claim.formula else delta
    probability = Fraction(failing, sum(splits for _, splits, _ in events))
    if not _surely_exceeds(probability, allowed, least_scale=0):
        return None
    found = Counterexample(
        n=m + u,
        m=m,
        ones=losses if zero_one else None,
        losses=None if zero_one else tuple(tuple(Fraction(value, scale) for value in row) for row in losses),
        eps=eps,
        delta=delta,
        probability=probability,
        terms=terms,
        labels=None if pool.labels is None else tuple(pool.labels.tolist()),
        claimed=_approximately(allowed) if delta is None else delta,
    )
    return replace(found, script=scripts.script(spelled_out, found, vc_dim=vc_dim, failures=failures))


def _surely_exceeds(truth: Fraction, claimed: Any, *, least_scale: int) -> bool:
    """A value that was computed in floats must be exceeded by a margin, far beyond its rounding error."""
    if not isinstance(claimed, float):
        return bool(surely_less(claimed, truth))
    return claimed == -math.inf or truth > claimed + DOUBT * max(abs(claimed), least_scale)


def _claimed(claim: Claim, outcomes: Sequence[LossSums], given: Mapping[str, Any]) -> list[Any]:
    """The claim at each outcome: a fraction or an interval, or else a float. Infinity where a condition may fail."""
    known = [
        {name: given[name] if name in given else Fraction(getattr(sums, name)) for name in claim.draws_on}
        for sums in outcomes
    ]
    inputs = [claim.variables(point) for point in known]
    floats = claim.arguments(
        {name: np.array([_approximately(point[name]) for point in known]) for name in claim.draws_on}
    )
    holds = np.ones(len(inputs), bool)
    for condition in claim.bound.conditions:
        test = condition.test
        holds &= (
            [test.evaluate(point, EXACT) for point in inputs] if isinstance(test, Formula) else condition.holds(floats)
        )
    if claim.formula is None:
        return list(np.where(holds, claim.values(floats), np.inf).tolist())
    return [
        claim.formula.evaluate(point, EXACT) if held else math.inf for point, held in zip(inputs, holds, strict=True)
    ]


def _by_count(m: int, u: int, ones: int) -> Iterator[Event]:
    """The hypergeometric law in integers, from whichever of its two symmetric forms has the smaller ones."""
    n, least = m + u, max(0, ones - u)
    marked, picked = (m, ones) if min(ones, n - ones) < min(m, u) else (ones, m)
    weight = math.comb(marked, least) * math.comb(n - marked, picked - least)
    for k in range(least, min(m, ones) + 1):
        yield k, weight, [LossSums(m, u, 1, Fraction(k), Fraction(ones), Fraction(k), Fraction(ones))]
        weight = weight * (ones - k) * (m - k) // ((k + 1) * (u - ones + k + 1))


def _by_split(m: int, u: int, losses: list[list[int]], scale: int) -> Iterator[Event]:
    def sums(row: list[int], train: tuple[int, ...]) -> LossSums:
        parts = ([row[i] for i in train], row)
        return LossSums(
            m, u, scale, *(Fraction(sum(value**power for value in part)) for power in (1, 2) for part in parts)
        )

    for train in itertools.combinations(range(m + u), m):
        yield train, 1, [sums(row, train) for row in losses]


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


def _approximately(value: Any) -> float:
    return value if isinstance(value, float) else float(value if isinstance(value, Fraction) else value.mid)

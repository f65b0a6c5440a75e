"""A suspect becomes a counterexample here, with a script that confirms it again without boundlab.

Every probability is a ratio of integers. The claim is evaluated in exact fractions for as long as possible, and then in
intervals rounded outward.
"""

import ast
import itertools
import math
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from mpmath.ctx_iv import MPIntervalContext

from boundlab.bounds.claim import Claim
from boundlab.bounds.formula import VARIABLES, Arithmetic, Formula
from boundlab.refutation.results import Counterexample
from boundlab.refutation.screening import DOUBT, LossSums, Outcomes, worst_cell

Event = tuple[Any, int, Sequence[LossSums]]  # its name in a script, its number of splits, and each predictor's sums
_iv: Any = MPIntervalContext()  # our own, so that mpmath's global precision is left alone
_iv.dps = 60
_UNKNOWN = _iv.mpf(["-inf", "inf"])
_MAX_EXPONENT = 10**6  # beyond it a power is only bounded, so that 9^9^9^9 costs nothing
_MAX_BITS = 20_000
_FROM_MATH = ("ceil", "comb", "exp", "floor", "log", "pi", "sqrt")
_OF_COUNTS = {
    "train_risk": "F(k, m)",
    "test_risk": "F(ones - k, u)",
    "pool_risk": "F(ones, n)",
    "train_variance": "F(k * (m - k), m * m)",
    "pool_variance": "F(ones * (n - ones), n * n)",
}
_OF_LOSSES = {
    "train_risk": "mean(row[i] for i in train)",
    "test_risk": "mean(row[i] for i in range(n) if i not in train)",
    "pool_risk": "mean(row)",
    "train_variance": "pvariance([row[i] for i in train])",
    "pool_variance": "pvariance(row)",
}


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
    return replace(found, script=_script(spelled_out, found, vc_dim=vc_dim, failures=failures))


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


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])


def _number(value: Fraction) -> ast.expr:
    whole = value.denominator == 1
    return ast.Constant(value.numerator) if whole else _call("F", *map(ast.Constant, value.as_integer_ratio()))


def _quotient(a: ast.expr, b: ast.expr) -> ast.expr:
    """Two plain integers would divide in floats."""
    plain = not any(isinstance(node, ast.Name) for side in (a, b) for node in ast.walk(side))
    return ast.BinOp(_call("F", a) if plain else a, ast.Div(), b)


_BINARY = {"add": ast.Add(), "sub": ast.Sub(), "mul": ast.Mult(), "pow": ast.Pow()}
_COMPARE = {"lt": ast.Lt(), "le": ast.LtE(), "gt": ast.Gt(), "ge": ast.GtE(), "eq": ast.Eq(), "ne": ast.NotEq()}
_PYTHON: Arithmetic = {
    "number": _number,
    "pi": lambda: ast.Name("pi"),
    "neg": lambda a: ast.UnaryOp(ast.USub(), a),
    "truediv": _quotient,
    "and_": lambda *both: ast.BoolOp(ast.And(), list(both)),
    "or_": lambda *both: ast.BoolOp(ast.Or(), list(both)),
    **{name: lambda a, b, op=op: ast.BinOp(a, op, b) for name, op in _BINARY.items()},
    **{name: lambda a, b, op=op: ast.Compare(a, [op], [b]) for name, op in _COMPARE.items()},
    **{f: lambda *x, f=f: _call(f, *x) for f in ("sqrt", "exp", "log", "abs", "floor", "ceil", "min", "max")},
}


def _source(formula: Formula) -> str:
    """Rebuilt from the parsed tree, so nothing that was typed reaches the script."""
    return ast.unparse(formula.evaluate({name: ast.Name(name) for name in VARIABLES}, _PYTHON))


def _mentioned(names: Any, code: str) -> list[str]:
    return [name for name in names if re.search(rf"\b{name}\b", code)]


def _script(claim: Claim, found: Counterexample, *, vc_dim: int, failures: Mapping[Any, tuple[int, float]]) -> str:
    """`failures` has the failing predictor and its claimed value for each failing outcome."""
    counts, tail = found.losses is None, found.eps is not None
    lines = [f"n, m, u = {found.n}, {found.m}, {found.n - found.m}"]
    if found.losses is None:
        lines[0] = f"n, m, u, ones = {found.n}, {found.m}, {found.n - found.m}, {found.ones}"
    elif found.labels is not None:
        lines.append(f"labelings, labels = {found.labelings}, {found.labels}")
        lines.append("pool = [[F(a != b) for a, b in zip(member, labels)] for member in labelings]")
    else:
        rows = "; ".join(" ".join(map(str, row)) for row in found.losses)
        lines.append(f'pool = [[F(loss) for loss in row.split()] for row in "{rows}".split(";")]')
    if found.terms:
        lines.append("# The terms are " + ", ".join(f"{name} = {value!r}" for name, value in found.terms.items()))
    lines.append(f'eps = F("{found.eps}")' if tail else f'delta = F("{found.delta}")')

    log_size = f"log({max(len(found.losses or ()), claim.least_members)})"
    meanings = {name: f"F({name})" for name in "mun"} | {"eps": "eps", "delta": "delta", "vc_dim": f"F({vc_dim})"}
    meanings |= {"log_labelings": log_size, "kl": log_size} | (_OF_COUNTS if counts else _OF_LOSSES)
    if claim.formula is not None:
        body = _source(claim.formula)
        tests = [c.test for c in claim.bound.conditions if isinstance(c.test, Formula)]
        if on_outcomes := [f"({_source(test)})" for test in tests if set(test.names) & _OF_COUNTS.keys()]:
            body += f' if {" and ".join(on_outcomes)} else float("inf")'
        names = _mentioned(VARIABLES, body)
        lines.append(f"claim = lambda {', '.join(names)}: {body}")
        claimed = f"claim({', '.join(meanings[name] for name in names)})"
    elif tail:
        claimed = repr(found.claimed)
    else:
        table = {key if counts else (key, row): value for key, (row, value) in failures.items()}
        lines.append(f"claim = {table}  # its value wherever it fails".replace("-inf", 'float("-inf")'))
        claimed = f"claim.get({'k' if counts else '(train, pool.index(row))'}, 1)"

    if tail:
        event = f"{meanings['train_risk']} - {meanings['pool_risk']} >= eps"
    else:
        event = f"{meanings[claim.target]} > {claimed}"
    if found.ones is not None:
        few = min(found.ones, found.n - found.ones) < min(found.m, found.n - found.m)
        ways, whole = (
            ("comb(m, k) * comb(u, ones - k)", "ones") if few else ("comb(ones, k) * comb(n - ones, m - k)", "m")
        )
        lines.append(f"failing = [k for k in range(max(0, ones - u), min(m, ones) + 1)\n           if {event}]")
        lines.append(f"probability = F(sum({ways} for k in failing), comb(n, {whole}))")
    else:
        lines.append(
            f"failing = {{train for train in combinations(range(n), m) for row in pool\n           if {event}}}"
        )
        lines.append("probability = F(len(failing), comb(n, m))")
    lines.append(f"claimed = {claimed.replace('(row)', '(pool[0])') if tail else 'delta'}")
    lines += ["assert probability > claimed", 'print(float(probability), ">", float(claimed))']

    code = "\n".join(lines)
    imports = {"itertools": ("combinations",), "math": _FROM_MATH, "statistics": ("mean", "pvariance")}
    used = {module: _mentioned(names, code) for module, names in imports.items()}
    header = [f"from {module} import {', '.join(names)}" for module, names in used.items() if names]
    return "\n".join(["from fractions import Fraction as F", *header, code])

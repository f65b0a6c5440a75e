"""A few lines of standard-library Python that confirm a counterexample without boundlab."""

import ast
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from boundlab.bounds.claim import Claim
from boundlab.bounds.formula import VARIABLES, Arithmetic, Formula
from boundlab.refutation.results import Counterexample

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


def script(claim: Claim, found: Counterexample, *, vc_dim: int, failures: Mapping[Any, tuple[int, float]]) -> str:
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

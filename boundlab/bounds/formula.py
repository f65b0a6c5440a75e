"""Typed formulas. The text is read as arithmetic into a small tree, and is never run as code."""

import ast
import functools
import inspect
import itertools
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np

from boundlab.bounds.statement import Condition
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.source_digest import syntax_tree

Tree: TypeAlias = Fraction | str | tuple[Any, ...]  # a number, a variable, or (operation, *operands)
Arithmetic: TypeAlias = Mapping[str, Callable[..., Any]]  # what each operation, and "number", means

VARIABLES = (
    *("m", "u", "n", "eps", "delta", "train_risk", "train_variance", "pool_risk", "pool_variance"),
    *("log_labelings", "kl", "vc_dim"),
)
MAX_LENGTH = 1000
_OF_A_LEARNER = ("loo_risk", "beta")
_NAMES = (*VARIABLES, *_OF_A_LEARNER, "constant")  # a formula with an unknown constant is a rate, for `calibrate`
_MAX_DEPTH = 100
_ALIASES = {"l": "m", "r": "train_risk", "epsilon": "eps", "ε": "eps", "δ": "delta"}
_CONSTANTS: dict[str, Tree] = {"e": ("exp", Fraction(1)), "E": ("exp", Fraction(1)), "pi": ("pi",)}
_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
_RELATIONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
_LOG_BASES = {"log2": 2, "log10": 10}
_FUNCTIONS = ("sqrt", "exp", "log", "ln", *_LOG_BASES, "abs", "floor", "ceil", "min", "max")

_FLOATS: Arithmetic = {
    **{name: getattr(operator, name) for name in ("neg", "and_", "or_", *_OPERATORS.values(), *_RELATIONS.values())},
    "number": np.float64,
    "pi": lambda: np.float64(np.pi),
    "min": np.minimum,
    "max": np.maximum,
    **{name: getattr(np, name) for name in ("sqrt", "exp", "log", "abs")},
    # Rounding error is forgiven, so that ceil(0.07 * 100) is 7.
    "floor": lambda x: np.floor(x * (1 + 1e-14 * np.sign(x))),
    "ceil": lambda x: np.ceil(x * (1 - 1e-14 * np.sign(x))),
}


@dataclass(frozen=True)
class Formula:
    """Parsed arithmetic. Call it with its variables as keywords, to evaluate it in floats over arrays."""

    text: str
    tree: Tree
    names: tuple[str, ...]  # its variables, with m and u in place of n

    def __call__(self, **values: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.evaluate({name: np.asarray(values[name], dtype=float) for name in self.names}, _FLOATS)

    @functools.cached_property
    def __signature__(self) -> inspect.Signature:
        return inspect.Signature(keywords(self.names))

    def evaluate(self, values: Mapping[str, Any], arithmetic: Arithmetic) -> Any:
        def walk(tree: Tree) -> Any:
            if tree == "n" and "n" not in values:
                return walk(("add", "m", "u"))
            if isinstance(tree, tuple):
                return arithmetic[tree[0]](*map(walk, tree[1:]))
            return values[tree] if isinstance(tree, str) else arithmetic["number"](tree)

        return walk(self.tree)


def keywords(names: Iterable[str]) -> list[inspect.Parameter]:
    """Parameters for a `__signature__`, from which a Bound learns the arguments of a function of **keywords."""
    return [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in dict.fromkeys(names)]


def parse(text: str, *, condition: bool = False) -> Formula:
    """Read a formula, or a condition such as "u >= m and delta < 0.5"."""
    kind = "condition" if condition else "formula"
    if not isinstance(text, str):
        raise InputError(f"A {kind} must be text, got {text!r:.80}.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"A {kind} has at most {MAX_LENGTH} characters, got {len(text):,}. Pass a Python function.")
    text = " ".join(text.split())
    reader = _FormulaReader(text.replace("^", "**"))  # as an operator of Python's, ^ would bind more loosely than +
    try:
        if any(mark in text for mark in "#'\"\\"):
            raise SyntaxError
        root = syntax_tree(reader.source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        example = "u >= m, or train_risk == 0" if condition else "exp(-2*m*eps^2), with * in every product"
        raise InputError(f"The {kind} {text!r} is not arithmetic. Write it like {example}.") from None
    tree = reader.condition(root) if condition else reader.number(root, depth=0)
    return Formula(text, tree, tuple(name for name in _NAMES if name in reader.names))


class _FormulaReader:
    """Copies the permitted parts of a syntax tree, and refuses everything else."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.names: set[str] = set()

    def condition(self, node: ast.expr) -> Tree:
        match node:
            case ast.BoolOp(op, values):
                return _folded("and_" if isinstance(op, ast.And) else "or_", map(self.condition, values))
            case ast.Compare(left, ops, others) if all(type(op) in _RELATIONS for op in ops):
                sides = itertools.pairwise(self.number(side, depth=0) for side in (left, *others))
                return _folded("and_", ((_RELATIONS[type(op)], *two) for op, two in zip(ops, sides, strict=True)))
        raise InputError(f"A condition compares numbers, as in u >= m; got {self._text(node)!r}.")

    def number(self, node: ast.expr, depth: int) -> Tree:
        if depth > _MAX_DEPTH:
            raise InputError(f"A formula nests at most {_MAX_DEPTH} operations. Pass a Python function.")
        inner = functools.partial(self.number, depth=depth + 1)
        match node:
            case ast.Constant(value) if type(value) in (int, float):
                return self._literal(str(value) if isinstance(value, int) else self._text(node))
            case ast.Name(name):
                return self._variable(_ALIASES.get(name, name))
            case ast.UnaryOp(ast.USub(), operand):
                return ("neg", inner(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return inner(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return (_OPERATORS[type(op)], inner(left), inner(right))
            case ast.Call(ast.Name(name), arguments, []):
                name = checks.choice("A function in a formula", name.lower(), _FUNCTIONS)
                return _called(name, [inner(argument) for argument in arguments])
            case ast.Compare():
                raise InputError(f"Give only the right-hand side of the claim; got {self._text(node)!r}.")
        raise InputError(
            f"A formula holds numbers, variables, + - * / ^ and {', '.join(_FUNCTIONS)}; got {self._text(node)!r}."
        )

    def _literal(self, digits: str) -> Fraction:
        value = Decimal(digits, Context(traps=[]))
        if not value.is_finite() or abs(value.adjusted()) > 300:
            raise InputError(f"A number in a formula must lie between 1e-300 and 1e300, got {digits:.30}.")
        return Fraction(value)

    def _variable(self, name: str) -> Tree:
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        checks.choice("A name in a formula", name, (*_NAMES, "e", "pi"))
        self.names.update(("m", "u") if name == "n" else (name,))
        return name

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.source, node) or ""


def _folded(operation: str, operands: Iterable[Tree]) -> Tree:
    trees = list(operands)
    half = len(trees) // 2
    return (operation, _folded(operation, trees[:half]), _folded(operation, trees[half:])) if half else trees[0]


def _called(name: str, arguments: list[Tree]) -> Tree:
    match name, arguments:
        case "min" | "max", [_, _, *_]:
            return _folded(name, arguments)
        case "log", [x, base]:
            return ("truediv", ("log", x), ("log", base))
        case _, [x] if name in _LOG_BASES:
            return _called("log", [x, Fraction(_LOG_BASES[name])])
        case _, [x] if name not in ("min", "max"):
            return ("log" if name == "ln" else name, x)
    expected = "two arguments or more" if name in ("min", "max") else "one argument"
    raise InputError(f"{name} takes {expected}, got {len(arguments)}.")


def is_name(text: str) -> bool:
    """Whether the text is meant as a bound's name, perhaps misspelled with hyphens, and not as a formula."""
    words = text.split("-")
    return all(word.isidentifier() for word in words) and not set(words) & {*VARIABLES, *_OF_A_LEARNER, *_ALIASES}


def side_conditions(where: str | Iterable[str]) -> tuple[Condition, ...]:
    tests = [parse(text, condition=True) for text in ([where] if isinstance(where, str) else where)]
    return tuple(Condition(test.text, test) for test in tests)

"""LaTeX for a formula, in the order and the shape in which it was written, with exact constants."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter

from boundlab.bounds.algebra import NAMING

_M, _U, _N, _DELTA = sympy.symbols("m u n delta", positive=True)
_ROW_LENGTH = 150  # characters of LaTeX in a row of definitions, which then fits the width of a page


def _factors(expr: Any) -> tuple[list[Any], list[Any]]:
    if expr.is_Mul:
        parts = [_factors(argument) for argument in expr.args]
        return [f for above, _ in parts for f in above], [f for _, below in parts for f in below]
    if expr.is_Pow and expr.exp == -1:
        return _factors(expr.base)[::-1]
    if expr.is_Rational and expr.q != 1:
        return [sympy.Integer(expr.p)], [sympy.Integer(expr.q)]
    return [expr], []


def _terms(expr: Any) -> list[Any]:
    """Those of a sum that are not zero, as ln G is for one predictor. The sum m + u is the one term n."""
    if not expr.is_Add:
        return [expr]
    if expr.args == (_M, _U):
        return [_N]
    return [term for part in expr.args for term in _terms(part) if term != 0]


def _with_level_inverted(terms: list[Any]) -> list[Any]:
    """Write ln 2 - ln(delta) as ln(2/delta), and any other -ln(delta) as ln(1/delta), as a paper would."""
    shown: list[Any] = []
    for term in terms:
        if term.doit() == -sympy.log(_DELTA):
            events = shown.pop().args[0] if shown and isinstance(shown[-1], sympy.log) else 1
            term = sympy.log(sympy.Mul(events, 1 / _DELTA, evaluate=False), evaluate=False)
        shown.append(term)
    return shown


class _Printer(LatexPrinter):
    def _print_Add(self, expr: Any, order: str | None = None) -> str:
        return re.sub(r"\+ - ?", "- ", " + ".join(map(self._print, _with_level_inverted(_terms(expr)))))

    def _print_Mul(self, expr: Any) -> str:
        above, below = _factors(expr)
        number = sympy.Mul(*(f for f in above if f.is_Number)) / sympy.Mul(*(f for f in below if f.is_Number))
        top, bottom = sympy.fraction(abs(number))
        above = [f for f in (top, *(f for f in above if not f.is_Number)) if f != 1]
        below = [f for f in (bottom, *(f for f in below if not f.is_Number)) if f != 1]
        sign = "- " if number < 0 else ""
        if not below:
            return sign + self._product(above)
        # A factor with a fraction in it stands after the fraction, so that fractions are not stacked.
        tall = [f for f in above if r"\frac" in self._print(f)]
        fraction = rf"\frac{{{self._side([f for f in above if f not in tall])}}}{{{self._side(below)}}}"
        return sign + (f"{fraction} {self._product(tall)}" if tall else fraction)

    def _side(self, factors: list[Any]) -> str:
        """One side of a fraction, where a sum that stands alone needs no parentheses."""
        return self._print(factors[0]) if len(factors) == 1 else self._product(factors)

    def _product(self, factors: list[Any]) -> str:
        sums = [f for f in factors if len(_with_level_inverted(_terms(f))) > 1]
        texts = [rf"\left({self._print(f)}\right)" if f in sums else self._print(f) for f in factors]
        # Logarithms come last, so that no factor seems to be part of their argument.
        return " ".join(sorted(texts, key=lambda text: text.startswith(r"\ln"))) or "1"

    def _print_log(self, expr: Any, exp: str | None = None) -> str:
        (argument,) = expr.args
        above, below = _factors(argument)
        if len(below) == 1 and below[0].is_Symbol:
            text = f"{self._product([f for f in above if f != 1])}/{self._print(below[0])}"
        else:
            text = self._print(argument)
        return self._do_exponent(rf"\ln\left({text}\right)" if r"\frac" in text else rf"\ln({text})", exp)

    def _print_ExpBase(self, expr: Any, exp: str | None = None) -> str:
        (argument,) = expr.args
        return self._do_exponent("e" if argument == 1 else rf"\exp\left({self._print(argument)}\right)", exp)


class _Definitions(dict[Any, Any]):
    """The parts of a formula that have a symbol, in the order in which they were named."""

    def name(self, text: str, value: Any) -> Any:
        """The symbol for a part. It gets a prime if it already stands for something else."""
        symbol = sympy.Symbol(text)  # not positive, and so never the symbol of an argument
        return symbol if self.setdefault(symbol, value) == value else self.name(f"{text}'", value)


def _rows(definitions: list[str]) -> list[str]:
    rows: list[str] = []
    for definition in definitions:
        if rows and len(rows[-1]) + len(definition) <= _ROW_LENGTH:
            rows[-1] += rf", \quad {definition}"
        else:
            rows.append(definition)
    return rows


def as_written(start: str, build: Callable[[], Any], symbols: Mapping[str, str]) -> str:
    """`start`, then the expression that `build` gives, and below them the definitions of its named parts."""
    parts = _Definitions()
    token = NAMING.set(parts.name)
    try:
        with sympy.evaluate(False):
            expression = build()
    finally:
        NAMING.reset(token)
    names = {sympy.Symbol(name, positive=True): text for name, text in symbols.items()}
    names |= {symbol: symbol.name for symbol in parts}
    typeset = _Printer({"order": "none", "symbol_names": names}).doprint
    inequality = f"{start} {typeset(expression)}"
    if not parts:
        return inequality
    rows = _rows([f"{symbol.name} = {typeset(value)}" for symbol, value in parts.items()])
    return r"\begin{gathered} " + r", \\ ".join([inequality, *rows]) + r" \end{gathered}"

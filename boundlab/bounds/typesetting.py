"""LaTeX for a formula, in the order and the shape in which it was written."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter


def _factors(expr: Any) -> tuple[list[Any], list[Any]]:
    """The factors above and below the fraction bar."""
    if expr.is_Mul:
        parts = [_factors(argument) for argument in expr.args]
        return [f for above, _ in parts for f in above], [f for _, below in parts for f in below]
    if expr.is_Pow and expr.exp == -1:
        return _factors(expr.base)[::-1]
    if expr.is_Rational and expr.q != 1:
        return [sympy.Integer(expr.p)], [sympy.Integer(expr.q)]
    return [expr], []


def _terms(expr: Any) -> list[Any]:
    """Those of a sum that are not zero, as ln G is for one predictor."""
    return [term for part in expr.args for term in _terms(part) if term != 0] if expr.is_Add else [expr]


class _Printer(LatexPrinter):
    def _print_Add(self, expr: Any, order: str | None = None) -> str:
        terms = _terms(expr)
        if len(terms) == 1 and isinstance(logarithm := -terms[0].doit(), sympy.log):
            return rf"\ln(1/{self._print(logarithm.args[0])})"
        return " + ".join(map(self._print, terms)).replace("+ -", "-")

    def _print_Mul(self, expr: Any) -> str:
        above, below = _factors(expr)
        negatives = [f for f in above + below if f.is_Number and f < 0]
        sign = "- " if len(negatives) % 2 else ""
        top, bottom = self._product(above, alone=bool(below)), self._product(below, alone=True)
        return sign + (rf"\frac{{{top}}}{{{bottom}}}" if below else top)

    def _product(self, factors: list[Any], alone: bool) -> str:
        number = abs(sympy.Mul(*(f for f in factors if f.is_Number)))
        shown = [f for f in factors if not f.is_Number]
        if number != 1:
            shown.insert(0, number)
        bare = alone and len(shown) == 1
        texts = [
            rf"\left({self._print(f)}\right)" if len(_terms(f)) > 1 and not bare else self._print(f) for f in shown
        ]
        return " ".join(texts) or "1"

    def _print_Float(self, expr: Any) -> str:
        mantissa, _, exponent = f"{float(expr):.8g}".partition("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa

    def _print_ExpBase(self, expr: Any, exp: str | None = None) -> str:
        return self._do_exponent(rf"\exp\left({self._print(expr.args[0])}\right)", exp)


def as_written(build: Callable[[], Any], symbols: Mapping[str, str]) -> str:
    with sympy.evaluate(False):
        expression = build()
    names = {sympy.Symbol(name, positive=True): text for name, text in symbols.items()}
    return str(_Printer({"order": "none", "ln_notation": True, "symbol_names": names}).doprint(expression))

"""The LaTeX of a bound, read back as a reader would read it, gives the bound's value."""

import math
import re

import pytest

import boundlab as bl
from boundlab.bounds.algebra import log, named, ratio
from boundlab.bounds.quantities import QUANTITIES
from boundlab.bounds.typesetting import as_written

CATALOG = bl.bounds.catalog().values()
FORMS = [*CATALOG, *(bound.tail_form for bound in CATALOG if bound.tail_form)]
GENERATED = [bound for bound in FORMS if bound.display is None]
FUNCTIONS = {r"\ln": math.log, r"\exp": math.exp, r"\min": min, r"\max": max}
WHOLE = {"vc_dim": 3, "compression_size": 4, "classes": 5, "clusters": 6, "partitions": 7}


class Reader:
    """Evaluate LaTeX with sums, products, fractions, roots, powers and functions, given the value of each symbol."""

    def __init__(self, latex, values):
        self.values = {"e": math.e} | values
        symbols = "|".join(map(re.escape, sorted(self.values, key=len, reverse=True)))
        self.tokens = [*re.findall(rf"{symbols}|\\[a-z]+|\d+|\S", re.sub(r"\\left|\\right", "", latex)), ""]

    def take(self, *expected):
        assert not expected or self.tokens[0] in expected, self.tokens
        return self.tokens.pop(0)

    def sum_until(self, *ends):
        total = 0 if self.tokens[0] == "-" else self.product()
        while self.tokens[0] not in ends:
            total += self.product() if self.take("+", "-") == "+" else -self.product()
        return total

    def product(self):
        value = self.power()
        while self.tokens[0] not in ("+", "-", ")", "}", ",", ""):
            if self.tokens[0] == "/":
                self.take()
                value /= self.product()
            else:
                value *= self.power()
        return value

    def power(self):
        base = self.atom()
        if self.tokens[0] != "^":
            return base
        self.take()
        return base ** self.atom()

    def group(self):
        values = [self.sum_until(",", ")", "}")]
        while self.take() == ",":
            values.append(self.sum_until(",", ")"))
        return values

    def atom(self):
        token = self.take()
        if token in ("(", "{"):
            (value,) = self.group()
            return value
        if token in FUNCTIONS:
            self.take("(")
            return FUNCTIONS[token](*self.group())
        if token == r"\frac":
            return self.atom() / self.atom()
        if token == r"\sqrt":
            return math.sqrt(self.atom())
        return int(token) if token.isdigit() else self.values[token]


def read(latex, values):
    """The right side of the inequality, after the definitions below it."""
    inequality, *definitions = re.split(r", \\\\ |, \\quad ", re.sub(r"\\(begin|end){gathered}", "", latex))
    for symbol, definition in (text.split(" = ") for text in definitions):
        assert symbol not in values, f"{symbol} has two meanings"
        values = values | {symbol: Reader(definition, values).sum_until("")}
    return Reader(re.split(r"\\[lg]eq", inequality)[-1], values).sum_until("")


def point(bound, m, u, scale):
    """Its arguments, no two of them equal, and the same by their symbols."""
    arguments = {name: scale * (0.05 + 0.013 * place) for place, name in enumerate(bound.parameters)}
    arguments |= bound.pick(WHOLE | {"m": m, "u": u, "K_0": 2.5, "H_0": 9 * scale**3, "bernstein": 3 * scale**2})
    arguments |= bound.pick({"radius": 40 * scale**3, "localization": 200 * scale**3})
    arguments.pop("target", None)
    if bound.assumes == "fixed predictor":
        arguments.pop("log_labelings", None)
    symbols = {name: bound.symbols.get(name) or QUANTITIES[name].symbol or name for name in arguments}
    return arguments, {symbols[name]: value for name, value in arguments.items()} | {"n": m + u}


@pytest.mark.parametrize("bound", GENERATED, ids=lambda bound: bound.name)
@pytest.mark.parametrize(("m", "u", "scale"), [(30, 70, 1.0), (90, 25, 0.3)])
def test_the_latex_gives_the_value(bound, m, u, scale):
    arguments, values = point(bound, m, u, scale)
    assert read(bound.latex, values) == pytest.approx(bound.formula(**arguments), rel=1e-12)


def test_the_reader_sees_a_wrong_constant():
    bound = bl.bounds.bernstein_serfling
    arguments, values = point(bound, 30, 70, 1.0)
    assert read(bound.latex.replace("{4}{3}", "{5}{3}"), values) > bound(**arguments) + 0.01


@pytest.mark.parametrize("bound", FORMS, ids=lambda bound: bound.name)
def test_no_constant_is_a_decimal(bound):
    assert not re.search(r"\d\.\d", bound.latex)


def test_a_formula_gives_numbers_again_after_typesetting_fails():
    with pytest.raises(ZeroDivisionError):
        as_written("x =", lambda: 1 / 0, {})
    assert (log(2), ratio(4, 3), named("c", 5)) == (math.log(2), 4 / 3, 5)

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boundlab as bl
from boundlab.bounds.custom import formula_bound
from boundlab.bounds.formula import parse
from boundlab.refutation.confirmation import EXACT, surely_less

POINT = {"m": 3, "u": 5, "eps": Fraction(1, 4)}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("2*m^2 + 1", 19),
        ("2**m^2", 512),
        ("-m^2", -9),
        ("ln(e) + log(n, 2) + log2(4) + log10(100)", 8),
        ("min(m, u, 4) + max(m, u) + abs(-eps)", 8.25),
        ("ceil(0.07*100) + floor(0.29*100) + floor(-sqrt(2)) + ceil(pi)", 38),
        ("1/2 + epsilon\n + m^-1 * 3", 1.75),
        ("(-2)^m + 4^0.5 + 0^0.5 + min(sqrt(4), 2)", -4),
    ],
)
def test_floats_and_intervals_give_the_value(text, value):
    formula = parse(text)
    assert formula(**POINT) == pytest.approx(value, rel=1e-14)
    exact, room = formula.evaluate({k: Fraction(v) for k, v in POINT.items()}, EXACT), Fraction(1, 10**40)
    assert surely_less(Fraction(value) - room, exact) and surely_less(exact, Fraction(value) + room)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("exp(-2*m*epss^2)", "Did you mean 'eps'"),
        ("sin(eps)", "A function in a formula must be one of"),
        ("2m", "not arithmetic"),
        ("", "not arithmetic"),
        ("eps # remark", "not arithmetic"),
        ("m.real", "A formula holds"),
        ("[m][0]", "A formula holds"),
        ("(lambda: 1)()", "A formula holds"),
        ("True + 1j", "A formula holds"),
        ("exp(x=1)", "A formula holds"),
        ("sqrt(1, 2)", "one argument"),
        ("min(1)", "two arguments"),
        ("r <= eps", "right-hand side"),
        ("1e999", "between 1e-300 and 1e300"),
        ("1e-99999999999999999999999", "between 1e-300 and 1e300"),
        ("-" * 500 + "1", "nests at most"),
        ("(" * 400 + "1" + ")" * 400, "not arithmetic"),
        ("1+" * 600 + "1", "at most 1000 characters"),
    ],
)
def test_what_is_not_arithmetic_is_refused(text, message):
    with pytest.raises(bl.InputError, match=message):
        parse(text)


def test_text_is_never_run(tmp_path):
    with pytest.raises(bl.InputError):
        parse(f"open({str(tmp_path / 'made')!r}, 'w')")
    assert not list(tmp_path.iterdir())


def test_conditions():
    condition = parse("2 <= m < u and (eps > 0.5 or n == 8)", condition=True)
    assert condition(m=[1, 3, 3], u=[7, 5, 6], eps=0.1).tolist() == [False, True, False]
    with pytest.raises(bl.InputError, match="compares numbers"):
        parse("m + u", condition=True)


def test_a_tower_of_powers_is_only_bounded():
    assert surely_less(Fraction(10**100), parse("9^9^9^9").evaluate({}, EXACT))


TOKENS = [*"mun+-*/^(),.<=_ 019e", "**", "eps", "exp(", "min(", "ln(", "floor(", "sqrt(", " and ", " if ", "[", "1e9"]


@settings(max_examples=400)
@given(st.text(max_size=30) | st.lists(st.sampled_from(TOKENS), max_size=10).map("".join), st.booleans())
def test_any_text_is_parsed_or_refused(text, condition):
    try:
        formula = parse(text, condition=condition)
    except bl.InputError:
        return
    assert np.shape(formula(**dict.fromkeys(formula.names, 2))) == ()
    formula.evaluate(dict.fromkeys(formula.names, Fraction(2)), EXACT)


def _extended(pairs):
    operations = {"+": float.__add__, "*": float.__mul__, "/": float.__truediv__}
    functions = {"sqrt({})": math.sqrt, "ln(2 + {})": lambda x: math.log(2 + x), "({})^2": lambda x: x * x}
    binary = st.builds(
        lambda a, op, b: (f"({a[0]} {op} {b[0]})", operations[op](a[1], b[1])),
        pairs,
        st.sampled_from(list(operations)),
        pairs,
    )
    return binary | st.builds(
        lambda f, a: (f.format(a[0]), functions[f](a[1])), st.sampled_from(list(functions)), pairs
    )


@settings(max_examples=150)
@given(st.recursive(st.sampled_from([("m", 3.0), ("n", 8.0), ("eps", 0.25), ("0.1", 0.1)]), _extended, max_leaves=8))
def test_random_formulas_have_the_value_they_were_built_with(pair):
    text, value = pair
    assert parse(text)(**POINT) == pytest.approx(value, rel=1e-11)
    exact = parse(text).evaluate({k: Fraction(v) for k, v in POINT.items()}, EXACT)
    assert surely_less(Fraction(value * (1 - 1e-11)), exact) and surely_less(exact, Fraction(value * (1 + 1e-11)))


def test_a_tail_formula_implies_its_risk_bound():
    sizes = {"m": [10, 90], "u": [90, 10], "delta": 0.05, "train_risk": [[0.0], [0.1]]}
    mine = formula_bound("exp(-2*m*n*eps^2/(u+1))")
    assert mine(**sizes) == pytest.approx(bl.bounds.serfling(**sizes), rel=1e-12)
    assert mine.tail(m=4, u=6, eps=0.2) == pytest.approx(bl.bounds.serfling.tail(m=4, u=6, eps=0.2))


def test_the_arguments_say_what_a_formula_is():
    assert bl.bounds.get("train_risk + sqrt(log_labelings/m)").assumes == "finite class"
    assert bl.bounds.get("constant*vc_dim/m").status == "rate"
    with pytest.raises(bl.InputError, match="Did you mean 'hoeffding_fpc'"):
        bl.bounds.get("hoeffding-fpc")
    with pytest.raises(bl.InputError, match="cannot also depend on delta"):
        bl.bounds.get("eps*delta")


def test_users_bounds_work_in_check():
    @bl.bound(assumes="fixed predictor")
    def tail(*, m, n, u, eps):
        return math.exp(-2 * m * n * eps**2 / (u + 1))

    typed = "train_risk + n/u*sqrt((u+1)*ln(1/delta)/(2*m*n))"
    chosen = ["serfling", tail, typed, "train_risk - 0.5", formula_bound("train_risk", where="m > u", name="few")]
    report = bl.check(bl.load("two-moons"), bl.NearestNeighbor(), m=50, splits=300, bounds=chosen)
    for name in ("tail", typed):
        assert report[name].mean_bound == pytest.approx(report["serfling"].mean_bound)
    assert (report["train_risk - 0.5"].verdict, report["few"].verdict) == ("violated", "not applicable")

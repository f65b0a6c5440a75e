import math
from itertools import combinations

import numpy as np
import pytest
import sympy as sy
from hypothesis import given
from hypothesis import strategies as st

import boundlab as bl
from boundlab import InputError, bounds
from boundlab.bounds.theorems.stlc import localization_constants

r, r_0, t, K, H, k = sy.symbols("r r_0 t K H k", positive=True)  # t is x / N
SIZES = {"m": 200, "u": 800, "delta": 0.05}
GLOBAL = {"expected_gap": 0.1, "second_moment": 0.5, "squared_complexity": 0.02}
X = math.log(20)


def test_peeling_returns_the_summarys_constants():
    """The reconstruction of Theorem IV.1 was fitted to these constants, so this shows consistency and no more."""
    j, c_0 = sy.Symbol("j", integer=True), sy.sqrt(219)
    # Shell j is scaled by 4^-j, and a sub-root function grows at most 2^j-fold on the way there.
    linear, squared = (sy.summation(2**j / sy.Integer(4) ** (power * j), (j, 0, sy.oo)) for power in (1, 2))
    assert (linear, squared) == (2, sy.Rational(8, 7))
    psi = sy.sqrt(r * r_0)
    gap = sy.expand(2 * linear * psi + c_0 * sy.sqrt(r * t) + c_0 / 2 * (squared * psi + t) + 16 * H * t)
    slope, floor = gap.coeff(sy.sqrt(r)), gap.subs(r, 0)
    d_0 = slope.coeff(sy.sqrt(r_0))
    # slope sqrt(r) + floor = r / (4 K) implies r / (4 K) <= 4 K slope^2 + 2 floor, and (a + b)^2 <= 2 a^2 + 2 b^2.
    remainder = sy.expand(8 * K * (d_0**2 * r_0 + slope.coeff(sy.sqrt(t)) ** 2 * t) + 2 * floor)
    c_1, c_2 = remainder.coeff(r_0), remainder.coeff(t)
    assert sy.simplify(d_0 - (4 + 4 * c_0 / 7)) == 0
    assert sy.simplify(c_1 - 8 * K * (4 + 4 * c_0 / 7) ** 2) == 0
    assert sy.simplify(c_2 - (1752 * K + 32 * H + c_0)) == 0
    assert localization_constants(3, 5) == pytest.approx([float(c.subs({K: 3, H: 5})) for c in (c_1, c_2)])


def test_peeling_without_shells_gives_the_sharper_localization():
    s = sy.Symbol("s", positive=True)
    linear, squared = (sy.integrate(p * s ** (-p - 1) * sy.sqrt(s), (s, 1, sy.oo)) for p in (1, 2))
    assert (linear, squared) == (2, sy.Rational(4, 3))
    gap = k * (linear * sy.sqrt(r * r_0) + 4 * sy.sqrt((2 * r + squared * r / (2 * K)) * t) + sy.sqrt(8) * H * t)
    value = bounds.stlc_localized_sharper(**SIZES, train_risk=0, surrogate=0, fixed_point=0.01, K_0=3, H_0=2)
    assert float(gap.subs({r: 3 * value, r_0: 0.01, t: X / 200, K: 3, H: 2, k: 1.25})) == pytest.approx(value)


def log_mgf_ratio(H, m, variance, scale=0.0):
    """The largest ratio of ln E exp(t (S - E S)) to variance t^2 / (1 - scale t), over all splits."""
    centered = H - H.mean(axis=1, keepdims=True)
    S = np.array([centered[:, list(rows)].sum(axis=1).max() for rows in combinations(range(H.shape[1]), m)])
    steps = np.linspace(0.01, 0.99 / (scale or 0.1), 30)
    return max(np.log(np.exp(t * (S - S.mean())).mean()) * (1 - scale * t) / (variance * t**2) for t in steps)


@pytest.mark.parametrize("seed", range(12))
def test_the_two_moment_bounds_behind_the_sharper_constants(seed):
    rng = np.random.default_rng(seed)
    H, m = (rng.random((1 + seed % 3 * 4, 8)) < 0.3) + np.eye(1, 8) / 2, 1 + seed % 4
    moment = np.mean(H**2, axis=1).max()
    assert log_mgf_ratio(-H, m, m * moment / 2) <= 1
    assert log_mgf_ratio(H, m, 8 * m * moment, scale=math.sqrt(8) * H.max()) <= 1


def test_the_moment_oracle_rejects_a_variance_that_is_too_small():
    assert log_mgf_ratio(-np.eye(1, 8), 1, 2 / 8 / 6) > 1


@given(
    m=st.integers(2, 10**6),
    u=st.integers(2, 10**6),
    delta=st.floats(1e-9, 0.999),
    a=st.floats(0, 1),
    b=st.floats(0, 1),
    H_0=st.floats(0.01, 50),
)
def test_the_second_hand_constants_follow_from_the_proved_ones(m, u, delta, a, b, H_0):
    shared = {"m": m, "u": u, "delta": delta, "H_0": H_0}
    terms = shared | {"expected_gap": 0, "second_moment": a, "squared_complexity": b}
    assert bounds.stlc_concentration_sharper(**terms) <= bounds.stlc_concentration(**terms)
    assert bounds.stlc_concentration_sharper(**terms) <= bounds.tlc_concentration(**terms)
    terms = shared | {"train_risk": 0, "surrogate": a, "fixed_point": b}
    assert bounds.stlc_localized_sharper(**terms) <= bounds.stlc_localized(**terms)


N_D = 200 / math.log2(4 * 200 / 0.025)
ERM = {"train_fixed_point": 0.01, "test_fixed_point": 0.002, "bernstein": 3}
IID = {"iid_complexity": 0.1, "variance": 0.2}
X_2, X_3 = math.log(40), math.log(60)


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("stlc_concentration", GLOBAL, 0.1 + 14.798649 * (0.52 * X / 200) ** 0.5 + 16 * X / 200),
        ("stlc_concentration_sharper", GLOBAL, 0.1 + 5 * (1.02 * X / 200) ** 0.5 + 3.535534 * X / 200),
        ("tlc_concentration", GLOBAL, 0.1 + 4 * (5 * X_2 / N_D) ** 0.5 + 0.8 * (X_2 / N_D) ** 0.5 + 32 * X_2 / N_D),
        ("stlc_realizable", {"fixed_point": 0.01}, 49.6516 + 7101.60 * X / 200),
        ("stlc_realizable_sharper", {"lower_fixed_point": 0.01}, 1.25 * (0.2 + (2 * X / 200) ** 0.5) ** 2),
        (
            "stlc_excess",
            {"fixed_point": 0.01, "excess_fixed_point": 0.02, "bernstein": 3},
            24.82579 + 3550.7986 * X_3 / 200 + 12 * (6 * 1241.2894 * 0.02 + 10558.7986 * X_3 / 200),
        ),
        ("tbk_subgaussian", {"expected_gap": 0.1, "variance": 0.2}, 0.1 + 1.25 * (400 * X) ** 0.5 / 100),
        ("tbk_talagrand", IID, 1.25 * (20 + (2 * 80 * X) ** 0.5 + X / 3) / 200),
        ("tbk_uniform", IID, 1.25 * (0.2 + (0.002 * X) ** 0.5 + X / 150)),
        ("tbk_excess", ERM, 1.25 * (0.17 + 1.275 * X_2) + 5 * (0.034 + 51 * X_2 / 640)),
        ("tbk_excess_talagrand", ERM, 1.25 * (9.01 / 3 + 91 * X_2 / 600) + 5 * (1.802 / 3 + 91 * X_2 / 2400)),
        ("realizable_vc", {"vc_dim": 4}, (4 * math.log(250 * math.e) + X) / 100),
    ],
)
def test_values_worked_out_separately(name, arguments, expected):
    assert bounds.get(name)(**SIZES, **arguments) == pytest.approx(expected, rel=1e-5)
    assert r"\leq" in bounds.get(name).latex


def test_where_stlc_vc_first_drops_below_one():
    before, at = bounds.stlc_vc(m=[3_654_304, 3_654_305], u=10**7, delta=0.05, vc_dim=3)
    assert before >= 1 > at


def test_the_lower_bound_is_marked_and_lies_under_the_upper_one():
    assert (bounds.minimax_lower.side, bounds.minimax_lower.sense) == ("lower", "expectation")
    assert bounds.minimax_lower(m=9, u=9, vc_dim=10) == 1 / 16 < bounds.realizable_vc_mean(m=9, u=9, vc_dim=10)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("stlc_concentration", SIZES | GLOBAL | {"u": 1}, "m, u >= 2"),
        ("stlc_concentration", SIZES | GLOBAL | {"second_moment": -1}, "at least 0"),
        ("stlc_localized", SIZES | {"train_risk": 0, "surrogate": 0, "fixed_point": 0, "K_0": 1}, "K_0 > 1"),
        ("stlc_excess", SIZES | {"fixed_point": 0, "excess_fixed_point": 0, "bernstein": math.inf}, "finite"),
        ("stlc_vc_rate", SIZES | {"vc_dim": 3}, "needs constant"),
        ("realizable_vc", SIZES | {"u": 100, "vc_dim": 3}, "u >= m"),
        ("minimax_lower", {"m": 8, "u": 8, "vc_dim": 2}, "max"),
    ],
)
def test_hypotheses_are_checked(name, arguments, message):
    with pytest.raises(InputError, match=message):
        bounds.get(name)(**arguments)


def test_the_expected_gap_is_that_of_the_class_with_the_zero_function():
    """One loss has a mean gap of 0. Its gap is 1/2 on half of the splits, and -1/2 on the others."""
    assert bl.local_complexity(bl.FiniteClass(losses=[[1, 0, 0, 0]]), m=2, splits="all").expected_gap == 0.25
    assert "E max(0, sup" in bounds.stlc_concentration.statement


@pytest.mark.parametrize(
    ("name", "hypothesis"),
    [
        ("stlc_realizable", "default surrogate"),
        ("stlc_realizable_sharper", "default surrogate"),
        ("stlc_excess", "majorant of the local complexities of the loss differences"),
        ("stlc_excess", "majorant for the excess losses"),
        ("minimax_lower", "repeat points"),
    ],
)
def test_a_hypothesis_that_no_argument_shows_is_stated(name, hypothesis):
    assert hypothesis in "; ".join(bounds.get(name).hypotheses)

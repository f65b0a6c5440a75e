import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import boundlab as bl
from boundlab.bounds.claim import Inexpressible
from boundlab.refutation.screening import vc_dimensions, zero_one_outcomes
from tests.cases import CASES

CHAPTER = "exp(-2*m*n*eps^2/u)"
HOEFFDING, SERFLING = "sqrt(ln(1/delta)/(2*m))", "sqrt((u+1)*ln(1/delta)/(2*m*n))"
ZERO_ONE = {"sparse_n": 0, "small_n": 0}


def chance(k, n, m, ones):
    return Fraction(math.comb(ones, k) * math.comb(n - ones, m - k), math.comb(n, m))


def failure_probability(bound, n, m, ones, delta):
    draws = range(max(0, ones - n + m), min(m, ones) + 1)
    return sum(chance(k, n, m, ones) for k in draws if (ones - k) / (n - m) > bound(m, n - m, delta, k / m) + 1e-12)


def triples(max_n):
    return [(n, m, ones) for n in range(2, max_n + 1) for m in range(1, n) for ones in range(n + 1)]


def assert_scripts_confirm(result):
    assert result.refuted
    for search in result.searches:
        for found in filter(None, (*search.counterexamples[:3], search.worst)):
            assert "boundlab" not in found.script
            namespace = {"print": lambda *_: None}
            exec(found.script, namespace)
            assert namespace["probability"] == found.probability


def test_the_chapters_inequality_fails_nine_times():
    result, expected = bl.refute(CHAPTER, max_n=90), CASES["s02"]["right_answer"]
    listed = [(c.n, c.m, c.ones, str(c.eps), str(c.probability)) for c in result.counterexamples]
    assert listed == [(c["n"], c["m"], c["ones"], c["eps"], c["true"]) for c in expected]
    assert [c.claimed for c in result.counterexamples] == pytest.approx([c["claimed"] for c in expected])
    assert (result.repair_constant, result.repair_exponent) == pytest.approx((math.e / 2, math.log(2)))
    assert all(set(c.losses[0]) - {0, 1} for c in result.real_valued_counterexamples)
    assert result.real_valued_counterexamples
    assert_scripts_confirm(result)


def test_serflings_fails_for_none():
    result = bl.refute("exp(-2*m*n*eps^2/(u+1))", max_n=90)
    assert not result.refuted and 0.98 < result.closest.ratio < 1 < result.repair_exponent
    assert "not refuted up to n = 90" in str(result) and "valid" not in str(result)


@pytest.mark.parametrize("formula", CASES["s01"]["right_answer"])
def test_worst_violations_at_a_hundred_points(formula):
    for m, expected in CASES["s01"]["right_answer"][formula].items():
        result = bl.refute(formula, delta=0.05, n=100, m=int(m), keep=1)
        assert result.refuted == (expected["worst_violation"] > 0.05)
        probability = float(result.worst.probability) if result.refuted else result.closest.ratio * 0.05
        assert probability == pytest.approx(expected["worst_violation"], rel=1e-10)
        assert (result.worst or result.closest).ones == expected["at_K"]


PROVED = {
    form.name: form
    for bound in bl.bounds.catalog().values()
    for form in (bound, bound.tail_form)
    if form is not None and bound.status == "proved"
}
# These take a quantity that the searches do not vary, or are about something else than a tail or a risk.
# tests/bounds/test_catalog_is_valid.py tests them, and the three below.
INEXPRESSIBLE = [
    *("betting", "clustering", "compression", "rademacher_spectral", "rademacher_margin", "stlc_kernel_sharper"),
    *("inductive_hypergeometric", "minimax_lower"),
    *("stlc_concentration", "stlc_concentration_sharper", "stlc_localized", "stlc_localized_sharper"),
    *("stlc_realizable", "stlc_realizable_sharper", "stlc_excess", "stlc_kernel", "tlc_concentration"),
    *("tbk_subgaussian", "tbk_talagrand", "tbk_uniform", "tbk_excess", "tbk_excess_talagrand"),
    "stlc_concentration_losses",
]
VACUOUS_ON_SMALL_POOLS = ["rademacher", "stlc_vc"]
ON_SMALL_GRAPHS = ["stability", "realizable_vc_mean"]  # test_small_graphs.py
SEARCHED = [name for name in PROVED if name not in INEXPRESSIBLE + VACUOUS_ON_SMALL_POOLS + ON_SMALL_GRAPHS]


@pytest.mark.parametrize("name", SEARCHED)
def test_no_proved_bound_is_refuted_though_the_search_comes_near(name):
    form = "tail" if PROVED[name].target == "tail_probability" else "risk"
    result = bl.refute(PROVED[name], form=form, max_n=14, sparse_n=100, small_n=5)
    assert not result.refuted, str(result)
    assert result.closest.ratio > 0.05


@pytest.mark.parametrize("name", INEXPRESSIBLE)
def test_a_bound_that_cannot_be_searched_is_refused(name):
    with pytest.raises(Inexpressible, match=f"cannot express {name}: .* use check"):
        bl.refute(name)


@pytest.mark.parametrize("slack", [HOEFFDING, SERFLING, f"n/u*{HOEFFDING}/2", f"n/u*{SERFLING}/2"])
def test_over_strong_risk_bounds_are_refuted(slack):
    assert_scripts_confirm(bl.refute(f"train_risk + {slack}", delta=0.05, max_n=16, small_n=4, keep=3))


def test_the_pool_risk_needs_no_factor():
    assert not bl.refute(f"train_risk + {SERFLING}", target="pool", max_n=20, **ZERO_ONE).refuted
    assert not bl.refute("serfling", target="pool", max_n=20, **ZERO_ONE).refuted


def test_the_chapters_risk_bound_fails_at_large_delta():
    claim = "train_risk + n/u*sqrt(u*ln(1/delta)/(2*m*n))"
    assert not bl.refute(claim, delta=0.05, max_n=30, **ZERO_ONE).refuted
    assert bl.refute(claim, delta=0.4, max_n=30, **ZERO_ONE).refuted
    assert not bl.refute(claim, where="delta <= 0.04", max_n=30, **ZERO_ONE).refuted
    result = bl.refute(claim, max_n=30, small_n=4)
    assert (result.smallest.delta, len(result.counterexamples)) == (0.4, 9)
    assert_scripts_confirm(result)
    assert len(bl.refute("hoeffding_fpc", form="risk", max_n=30, **ZERO_ONE).counterexamples) == 9


def test_a_limit_on_delta_is_itself_tried():
    result = bl.refute("train_risk + 0.9", where="delta <= 0.03", max_n=2, **ZERO_ONE)
    assert result.refuted and result.smallest.delta <= 0.03


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        (f"r + {HOEFFDING}", lambda m, u, delta, r: r + math.sqrt(-math.log(delta) / (2 * m))),
        ("r + 0.25", lambda m, u, delta, r: r + 0.25),  # ties, on both sides
        ("r + 0.1 + 3*abs(r - 0.5)", lambda m, u, delta, r: r + 0.1 + 3 * abs(r - 0.5)),  # not monotone
    ],
)
def test_the_list_is_that_of_a_plain_loop(text, bound):
    exact = {size: failure_probability(bound, *size, 0.1) for size in triples(10)}
    expected = {size: p for size, p in exact.items() if p > Fraction(1, 10)}
    result = bl.refute(text, delta=0.1, max_n=10, keep=1000, **ZERO_ONE)
    assert expected and {(c.n, c.m, c.ones): c.probability for c in result.counterexamples} == expected
    assert result.worst.probability == max(expected.values())
    searched = bl.refute(text, max_n=10, keep=1000, **ZERO_ONE).counterexamples
    assert {(c.n, c.m, c.ones) for c in searched} >= expected.keys()
    assert all(failure_probability(bound, c.n, c.m, c.ones, c.delta) == c.probability > c.delta for c in searched)


@pytest.mark.parametrize(
    ("template", "delta"), [("{}*" + CHAPTER, None), ("r + {}*" + HOEFFDING, 0.05), ("r + {}*" + HOEFFDING, None)]
)
def test_the_repair_constant_is_the_least(template, delta):
    def search(constant):
        return bl.refute(template.format(constant), delta=delta, max_n=14, keep=1, **ZERO_ONE)

    constant = float(search(1).repair_constant)
    assert not search(constant).refuted and search(constant * (1 - 1e-5)).refuted


def test_equality_is_no_violation_and_floats_do_not_decide():
    def refuted(text):
        return bl.refute(text, n=2, **ZERO_ONE).refuted

    assert not refuted("eps") and not refuted("exp(ln(eps))") and not refuted("sqrt(eps)^2")
    assert refuted("eps - 1e-30") and refuted("exp(ln(eps)) - 1e-30")
    assert not refuted("(eps + 1e20) - 1e20")  # 0 in floats


def test_a_function_in_floats_needs_a_margin():
    assert not bl.refute(lambda eps: eps - 1e-12, n=2, **ZERO_ONE).refuted
    result = bl.refute(lambda m, n, u, eps: math.exp(-2 * m * n * eps**2 / u), max_n=12, small_n=3)
    assert len(result.counterexamples) == 9 and "floats" in result.confirmation
    assert_scripts_confirm(result)


def test_a_declared_function_keeps_its_conditions_and_defaults():
    def mine(*, m, u, train_risk, delta=0.05):
        return train_risk + 2 * math.sqrt(math.log(1 / delta) / (2 * m))

    assert_scripts_confirm(bl.refute(mine, max_n=12, small_n=7, keep=3))
    assert not bl.refute(bl.bound(assumes="fixed predictor", where="u >= m")(mine), max_n=12, **ZERO_ONE).refuted


def test_the_sparse_grid_finds_what_small_pools_cannot():
    result = bl.refute("exp(-2*m*eps^2*max(1, n/3000))", max_n=20, sparse_n=10**5, small_n=0, keep=2)
    first = result.smallest
    drawn = int(first.m * (first.eps + Fraction(first.ones, first.n)))
    assert first.n == 5000
    assert first.probability == sum(chance(k, 5000, first.m, first.ones) for k in range(drawn, first.m + 1))


def test_real_valued_pools_refute_what_holds_for_zero_one_pools():
    claim = "exp(-2*m*eps^2) - (m*n*eps - floor(m*n*eps))"  # m n eps is whole for 0/1 losses
    result = bl.refute(claim, max_n=5, sparse_n=0)
    assert result.refuted and not result.counterexamples
    assert_scripts_confirm(result)
    assert not bl.refute(claim, max_n=5, sparse_n=0, zero_one_only=True).refuted


@pytest.mark.parametrize("delta", [None, 0.2])
@pytest.mark.parametrize("price", ["0*log_labelings", "0*vc_dim"])
def test_a_class_refutes_a_missing_union_bound(price, delta):
    result = bl.refute(f"train_risk + n/u*{SERFLING} + {price}", delta=delta, max_n=6, sparse_n=0, zero_one_only=True)
    assert result.class_counterexamples and not result.counterexamples
    assert_scripts_confirm(result)


def test_a_realizable_claim_is_about_consistent_predictors():
    options = {"assumes": "realizable class", "max_n": 6, "sparse_n": 0, "zero_one_only": True}
    assert not bl.refute("n/u*(log_labelings + ln(1/delta))/m", **options).refuted
    result = bl.refute("n/u*ln(1/delta)/m", **options)
    assert not result.counterexamples and all(not any(c.losses[0]) for c in result.class_counterexamples)
    assert_scripts_confirm(result)


def test_variances_are_those_of_the_pool_and_the_sample():
    claim = "r + sqrt((train_variance + pool_variance)/m) + 0*pool_risk"
    assert_scripts_confirm(bl.refute(claim, delta=0.1, max_n=5, keep=3))


def test_a_script_survives_a_division_by_zero():
    assert_scripts_confirm(bl.refute("r + 0.001/r", delta=0.1, max_n=6, small_n=4))


def test_vc_dimensions():
    cube = list(itertools.product((0, 1), repeat=2))
    classes = [np.eye(4, dtype=int), np.tril(np.ones((4, 4), int)), [(*row, 0, 1) for row in cube]]
    assert vc_dimensions(np.array(classes)).tolist() == [1, 1, 2]


@pytest.mark.parametrize(("m", "u", "ones"), [(300, 300, 300), (7, 10**9, 500), (10**6, 3, 999_990)])
def test_screened_probabilities_are_accurate_in_deep_tails(m, u, ones):
    cells = zero_one_outcomes(m, u, np.array([ones]), upper_tail=False)
    exact = [float(chance(int(k), m + u, m, ones)) for k in cells.sums.drawn[0]]
    assert cells.mass == pytest.approx(exact, rel=1e-12, abs=0) and cells.tail[-1] == pytest.approx(1, rel=1e-13)


@pytest.mark.parametrize(
    ("claim", "options", "message"),
    [
        ("sqrt(eps - 0.6)", {}, "NaN at eps=0.5"),
        (lambda eps: math.nan, {}, "NaN"),
        (lambda m, eps: 1 / (m - 1), {}, "failed at m=1"),
        (lambda x, eps: 1, {}, "needs x"),
        ("serflin", {}, "Did you mean 'serfling'"),
        ("1/m", {}, "must mention eps"),
        (CHAPTER, {"max_n": 10**9}, "at most 2,000"),
        (CHAPTER, {"max_n": 1500}, "up to max_n = 600"),
        (CHAPTER, {"max_n": 1}, "at least 2"),
        (CHAPTER, {"n": 5, "max_n": 9}, "Give n"),
        (CHAPTER, {"where": "m > n"}, "never hold"),
        (CHAPTER, {"where": "delta < 0.1"}, "cannot also depend on delta"),
        ("serfling", {"delta": 95}, "between 0 and 1"),
        ("serfling", {"delta": 0.1, "form": "tail"}, "takes no delta"),
        ("stlc_vc", {"target": "pool"}, "bounds the test risk"),
        ("r + constant/m", {}, "it is a rate"),
        (None, {}, "must be text"),
    ],
)
def test_bad_input(claim, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.refute(claim, **options)


def test_a_limit_on_eps_is_itself_tried():
    # No pool this small has a deviation under 0.01, but each of its deviations counts toward the tail at 0.01.
    result = bl.refute("exp(-2000*m*eps^2)", where="eps <= 0.01", max_n=6)
    first = result.smallest
    assert (first.n, first.m, first.ones, first.eps, first.probability) == (4, 3, 1, Fraction(1, 100), 0.75)
    exec(first.script, {})
    assert not bl.refute("exp(-2*l*eps^2)", where="eps <= 0.01", max_n=12, sparse_n=0).refuted


def test_a_verdict_names_no_size_that_was_not_searched():
    assert "up to n = 20" not in str(bl.refute("exp(-m*eps^2)", m=50, max_n=20, sparse_n=100))


def test_a_function_must_name_its_arguments():
    with pytest.raises(bl.InputError, match="name its arguments"):
        bl.refute(lambda **given: given["train_risk"], delta=0.05)


def test_a_narrow_counterexample_is_listed_with_digits_that_show_it():
    def narrow(*, m, u, delta, train_risk):
        scale = math.log(1 / delta) * (1 / m + 1 / u)
        return train_risk + math.sqrt(2 * train_risk * scale) + scale / 2

    text = str(bl.refute(narrow, where="m >= 5", max_n=8).in_full())
    listed = [line.split()[-2:] for line in text.splitlines() if "  losses " in line and line[0].isdigit()]
    gaps = [float(probability) - float(allowed) for probability, allowed in listed]
    assert 0 < min(gaps) < 1e-7 and "ranked by the slack" in " ".join(text.split())

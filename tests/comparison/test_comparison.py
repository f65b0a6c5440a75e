import math
import re

import numpy as np
import pytest

import boundlab as bl

M = np.array([20, 100, 400, 2000])


@bl.bound(assumes="fixed predictor")
def naive(*, m, delta, train_risk):
    return train_risk + math.sqrt(math.log(1 / delta) / (2 * m))


@bl.bound(assumes="fixed predictor", target="pool")
def on_the_pool(*, m, delta, train_risk):
    return train_risk + math.sqrt(math.log(1 / delta) / (2 * m))


def test_the_default_is_a_sweep_of_m_above_the_exact_limit():
    result = bl.compare()
    assert result.varied == "m"
    assert all((curve.values > result["exact"]).all() for curve in result.curves)
    assert (result["serfling"] == bl.bounds.serfling(m=result.x, u=9 * result.x, delta=0.05, train_risk=0.05)).all()


@pytest.mark.parametrize("target", ["test", "pool"])
@pytest.mark.parametrize("log_labelings", [0, 7.0])
def test_every_bound_gets_the_same_target_and_class(target, log_labelings):
    shared = {"m": M, "u": 500, "delta": 0.1, "train_risk": 0.1, "target": target}
    result = bl.compare(["hoeffding", on_the_pool, "pac_bayes_explicit"], **shared, log_labelings=log_labelings)
    assert result["hoeffding"] == pytest.approx(bl.bounds.hoeffding(**shared, log_labelings=log_labelings))
    assert result["on_the_pool"] == pytest.approx(result["hoeffding"])
    assert result["pac_bayes_explicit"] == pytest.approx(bl.bounds.pac_bayes_explicit(**shared, kl=log_labelings))
    assert result["exact"] == pytest.approx(bl.bounds.pac_mdl(**shared, log_labelings=log_labelings))


def test_a_gap_bound_is_added_to_the_training_risk_and_carried_to_the_pool():
    gap = bl.bound(assumes="finite class", target="gap", name="gap")(lambda m: 1 / m)
    assert bl.compare(gap, m=10, u=30, train_risk=0.2, target="pool")["gap"] == pytest.approx(0.2 + 0.75 * 0.1)


@pytest.mark.parametrize(
    ("sizes", "m", "u"),
    [
        ({"n": 100, "share": [0.001, 0.25, 0.999]}, [1, 25, 99], [99, 75, 1]),
        ({"m": 30, "share": [0.5, 0.25]}, [30, 30], [90, 30]),
        ({"u": [30, 90], "share": 0.25}, [10, 30], [30, 90]),
        ({"u": [30, 90], "n": 100}, [70, 10], [30, 90]),
        ({"n": 150}, [20, 40, 100], [130, 110, 50]),
        ({"n": [100, 200]}, [10, 20], [90, 180]),
        ({"share": [0.1, 0.5]}, [1000, 1000], [9000, 1000]),
        ({"delta": [0.1, 0.01]}, [1000, 1000], [9000, 9000]),
        ({"m": 5}, [5], [45]),
    ],
)
def test_any_two_sizes_fix_the_rest(sizes, m, u):
    points = bl.compare("serfling", **sizes).points
    assert (points["m"].tolist(), points["u"].tolist()) == (m, u)


def test_a_sweep_of_the_vc_dimension_leaves_a_gap_where_the_theorem_stops():
    result = bl.compare(["growth", "stlc_vc"], m=50, u=60, vc_dim=[1, 2, 50, 51])
    assert np.isnan(result["stlc_vc"]).tolist() == [True, False, False, True]
    log_labelings = math.log(1 + 110 + math.comb(110, 2))
    growth = bl.bounds.growth(m=50, u=60, delta=0.05, train_risk=0, log_labelings=log_labelings)
    assert result["growth"][1] == pytest.approx(growth)
    assert result.to_dict()["bounds"][1]["gaps"] == [(1, 1), (51, 51)]
    assert "u >= m >= vc_dim >= 2" in str(result)


def test_a_realizable_bound_says_nothing_once_there_is_a_training_error():
    result = bl.compare("stlc_vc", m=100, vc_dim=3, train_risk=[0, 0.01])
    assert np.isnan(result["stlc_vc"]).tolist() == [False, True]
    assert "needs train_risk = 0" in str(result)


def test_the_vacuous_region_ends_where_the_bound_does():
    result = bl.compare("stlc_vc", m=[1000, 3_654_304, 3_654_305], share=0.5, vc_dim=3)
    assert result.curves[0].vacuous.tolist() == [True, True, False]
    assert "vacuous (*) at m = 1,000 to 3,654,304" in str(result)


def test_a_pool_bound_is_vacuous_once_it_allows_every_test_point_to_be_wrong():
    curve = bl.compare("hoeffding", m=100, u=[5, 100], target="pool").curves[0]
    assert (curve.values < 0.2).all()
    assert curve.vacuous.tolist() == [True, False]


def test_crossings_bracket_the_change_of_order():
    flat = bl.bound(assumes="fixed predictor", name="flat")(lambda: 0.2)
    wavy = bl.bound(assumes="fixed predictor", name="wavy")(lambda m: {1: 0.3, 2: 0.2, 3: 0.1, 4: 2, 5: 3}[m])
    high = bl.bound(assumes="fixed predictor", name="high")(lambda: 2.5)
    found = [tuple(vars(crossing).values()) for crossing in bl.compare([flat, wavy, high], m=range(1, 6)).crossings]
    assert found == [("wavy", "flat", 1, 3), ("flat", "wavy", 3, 4)]


def test_a_false_bound_is_caught_under_the_exact_limit():
    result = bl.compare([naive, "serfling"], n=100, m=[10, 90], train_risk=0.5)
    assert [curve.below_limit.tolist() for curve in result.curves] == [[False, True], [False, False]]
    assert "naive is BELOW THE EXACT LIMIT at m = 90" in str(result)


@pytest.mark.parametrize("target", ["test", "pool"])
def test_no_proved_bound_is_below_the_limit_even_between_whole_counts(target):
    names = ["hypergeometric", "hoeffding_kl", "vapnik", "vapnik_relative", "pac_bayes"]
    result = bl.compare(names, m=30, u=12, train_risk=np.linspace(0, 1, 101), target=target)
    assert all((curve.values >= result["exact"]).all() for curve in result.curves)


def test_unlike_things_are_marked_and_never_cross():
    bounds = ["growth", "hoeffding_fpc", "inductive_hypergeometric", "minimax_lower", "growth_rate", "clustering"]
    fixed = bl.bound(assumes="fixed predictor", name="fixed")(lambda m: 60 / m)
    result = bl.compare([*bounds, fixed], m=10 * M, vc_dim=5, constant=2, clusters=4)
    assert [curve.marked_label for curve in result.curves] == [
        "growth",
        "hoeffding_fpc (refuted)",
        "inductive_hypergeometric (population risk)",
        "minimax_lower (lower bound, in expectation)",
        "growth_rate (rate, constant = 2)",
        "clustering (given clusters)",
        "fixed (one predictor)",
    ]
    assert np.ptp(np.sign(result["fixed"] - result["clustering"])) == 2
    assert not {name for c in result.crossings for name in (c.falls, c.rises)} & {"fixed", "clustering"}


def test_one_bound_under_several_settings_and_a_sweep_of_its_own_argument():
    bounds = {"KL": "pac_bayes", "D*": ("pac_bayes", {"divergence": "dstar"})}
    result = bl.compare(bounds, m=250, n=500, train_risk=0.2, kl=[1, 5], target="pool")
    assert (result.varied, result["KL"][1], result["D*"][1]) == pytest.approx(("kl", 0.316177, 0.302691), abs=1e-6)


def test_betting_is_averaged_over_orders_within_its_limit():
    values = bl.compare("betting", m=[50, 10**6], u=100, train_risk=0)["betting"]
    assert values == pytest.approx([bl.bounds.betting(losses=np.zeros(50), u=100, delta=0.05), np.nan], nan_ok=True)


def test_a_class_too_large_for_delta_over_g_leaves_a_gap():
    assert np.isnan(bl.compare(naive, m=1000, log_labelings=[5, 900])["naive"]).tolist() == [False, True]


def test_the_frame_has_a_row_for_each_curve_and_point():
    result = bl.compare(["serfling", naive], m=M)
    wide = result.to_frame().pivot(index="m", columns="name", values="value")
    assert {name: wide[name].tolist() for name in wide} == {
        name: result[name].tolist() for name in ("exact", "serfling", "naive")
    }


@pytest.mark.parametrize(
    ("bounds", "arguments", "message"),
    [
        (None, {"m": M, "delta": [0.1, 0.2]}, "Only one quantity"),
        (None, {"m": M, "u": 5, "n": 9}, "Leave one out"),
        (None, {"m": M, "n": 100}, "m must be less than n, got 100"),
        (None, {"n": 1, "share": 0.5}, "n must be"),
        (None, {"m": []}, "1 to 10,000 values"),
        (None, {"m": [1.5]}, "whole number"),
        (None, {"delta": 95}, "failure probability"),
        (None, {"target": "train"}, "test, pool"),
        (None, {"train_rsk": 0.1}, "None of these bounds takes train_rsk"),
        ([], {}, "no bound"),
        ("betting", {"losses": [0, 1, 0]}, "not a sweep"),
        (bl.bound(assumes="fixed predictor")(lambda losses: 1), {}, "needs losses"),
        ("serflin", {}, "Did you mean 'serfling'"),
        (["serfling", {"serfling": "hoeffding"}], {}, "Two bounds"),
        ([("serfling", {"delta": 0.5})], {}, "same for every bound"),
        ([("pac_bayes", {"divergance": "kl"})], {}, "Did you mean 'divergence'"),
        ("stlc_vc", {}, "--vc-dim"),
        ("stlc_vc_rate", {"vc_dim": 3}, "no published constant"),
        ([lambda m: 1], {}, "bl.bound"),
    ],
)
def test_refusals(bounds, arguments, message):
    with pytest.raises(bl.InputError, match=message):
        bl.compare(bounds, **arguments)


def test_a_range_may_be_text_and_own_bounds_join_the_default_ones():
    result = bl.compare(also={"mine": "r + 1/sqrt(m*delta)"}, m="10:1e4:4")
    assert result.x.tolist() == [10, 100, 1000, 10_000]
    assert [curve.label for curve in result.curves] == ["mine", *(curve.label for curve in bl.compare().curves)]
    assert bl.compare("pac_bayes_dstar", kl="1:5:3").x.tolist() == [1, 3, 5]
    assert bl.compare("serfling", delta="0.1:0.3:3").x == pytest.approx([0.1, 0.2, 0.3])


def test_rounding_the_errors_up_makes_no_crossing():
    result = bl.compare(["hoeffding_kl", "hypergeometric"], n=600, m=[30, 100, 300], train_risk=0.001)
    assert list(result["hypergeometric"] > result["hoeffding_kl"]) == [True, True, False]
    assert not result.crossings
    assert "hypergeometric: the number of errors, m * train_risk, is rounded up" in str(result.in_full())
    assert "rounded up, but down for the exact limit" in bl.table(result)


def test_a_true_crossing_survives_fractional_errors():
    result = bl.compare([naive, "hypergeometric"], n=1000, m=[101, 991], train_risk=0.3)
    assert [(crossing.falls, crossing.rises) for crossing in result.crossings] == [("naive", "hypergeometric")]


def test_a_table_marks_the_entries_below_the_exact_limit():
    table = bl.table(bl.compare([naive, "serfling"], n=100, m=[10, 90], train_risk=0.5), format="markdown")
    (own,) = [line.split(" | ")[1:] for line in table.splitlines() if "naive" in line]
    assert ["†" in cell for cell in own] == [False, True] and "† Below the exact limit" in table
    assert "†" not in bl.table(bl.compare(["serfling"], n=100, m=[10, 90], train_risk=0.5), format="markdown")


def test_the_exact_limit_says_that_it_is_for_one_predictor_beside_a_given_kl():
    assert "Exact limit (one predictor)" in bl.table(bl.compare(["pac_bayes"], m=[100], u=100, kl=5))


def test_a_bound_that_is_false_at_another_training_risk_is_never_bold():
    def fails_with_many_errors(*, m, u, delta, train_risk):
        return float(
            bl.bounds.hypergeometric(m=m, u=u, delta=delta * (1 if train_risk < 0.3 else 4), train_risk=train_risk)
        )

    def valid(*, m, u, delta, train_risk):
        return float(bl.bounds.hypergeometric(m=m, u=u, delta=delta, train_risk=train_risk))

    def undefined_without_errors(*, train_risk):
        return 0.9 + 0 * math.log(train_risk)

    sizes = {"m": [20, 50], "u": 80, "train_risk": 0.1}
    false, true = (
        bl.compare({"A": bl.bound(assumes="fixed predictor")(f), "B": "serfling"}, **sizes)
        for f in (fails_with_many_errors, valid)
    )
    assert (false["A"] == true["A"]).all() and true.curves[0].counterexample is None
    assert r"A & \textbf" in bl.table(true) and r"B & \textbf" in bl.table(false) and "A is false" in bl.table(false)
    assert "FALSE at another training risk" in str(false)

    wrong = int(re.search(r"m = 20 and u = 80, a predictor that errs on (\d+)", false.curves[0].counterexample)[1])
    failing = [
        k
        for k in range(min(20, wrong) + 1)
        if (wrong - k) / 80 > fails_with_many_errors(m=20, u=80, delta=0.05, train_risk=k / 20) + 1e-9
    ]
    assert 20 * sum(math.comb(wrong, k) * math.comb(100 - wrong, 20 - k) for k in failing) > math.comb(100, 20)
    assert (
        bl.compare(bl.bound(assumes="fixed predictor")(undefined_without_errors), **sizes).curves[0].counterexample
        is None
    )

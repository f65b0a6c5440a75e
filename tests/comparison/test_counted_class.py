"""`compare` bounds the complexities of a class from its size."""

import math

import pytest

import boundlab as bl

SIZES = {"m": [50, 1000], "u": 150}
CONCENTRATION = ["stlc_concentration", "stlc_concentration_losses", "tlc_concentration", "tbk_talagrand"]


def test_a_vc_dimension_is_enough_for_the_concentration_bounds():
    result = bl.compare(CONCENTRATION, vc_dim=3, train_risk=0, **SIZES)
    size = math.log(1 + sum(math.comb(200, i) for i in range(4)))
    gap = 200 / 150 * math.sqrt(151 / 200 * size / 100)
    by_hand = bl.bounds.stlc_concentration_losses(m=50, u=150, delta=0.05, expected_gap=gap, second_moment=1)
    assert result["stlc_concentration_losses"][0] == pytest.approx(by_hand)
    assert not any(curve.unlike for curve in result.curves)
    assert "expected_gap, second_moment from ln G" in str(result.in_full())


def test_a_given_complexity_is_kept():
    result = bl.compare("stlc_concentration_losses", vc_dim=3, train_risk=0, expected_gap=0, **SIZES)
    by_hand = bl.bounds.stlc_concentration_losses(**SIZES, delta=0.05, expected_gap=0, second_moment=1)
    assert result["stlc_concentration_losses"] == pytest.approx(by_hand)


def test_an_excess_risk_pays_for_pairs():
    result = bl.compare("stlc_excess", log_labelings=5, bernstein=2, m=[1000, 2000], u=4000)
    one, pairs = bl.counted_fixed_point(log_members=[5, 10], draws=1000)
    by_hand = bl.bounds.stlc_excess(m=1000, u=4000, delta=0.05, fixed_point=pairs, excess_fixed_point=one, bernstein=2)
    assert result["stlc_excess"][0] == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("stlc_concentration_losses", {}),
        ("stlc_concentration_losses", {"log_labelings": 5, "H_0": 4}),
        ("stlc_excess", {"vc_dim": 3}),
        ("stlc_kernel", {"vc_dim": 3, "radius": 1, "L_0": 1, "lipschitz": 1, "localization": 1}),
    ],
)
def test_nothing_is_derived_that_a_count_does_not_give(name, given):
    with pytest.raises(bl.InputError, match="needs"):
        bl.compare(name, **given, **SIZES)


def test_a_growth_function_is_not_taken_for_one_predictor():
    paired = ("vc_ghost", {"log_growth": lambda s: math.log(s * s - s + 2)})
    assert bl.compare([paired], **SIZES)["vc_ghost"][0] == 35 / 150

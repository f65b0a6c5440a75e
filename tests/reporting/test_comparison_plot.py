import numpy as np
import pytest

import boundlab as bl


def test_each_curve_is_drawn_with_its_gaps_marks_and_style():
    result = bl.compare(["growth", "stlc_vc", "hoeffding_fpc"], n=1000, m=[10, 100, 600], vc_dim=3)
    ax = bl.plot(result)
    lines = {line.get_label(): line for line in ax.lines}
    assert list(lines)[:4] == ["Exact limit", "Growth function", "STLC VC (realizable)", "Hoeffding-FPC (refuted)"]
    np.testing.assert_array_equal(lines["STLC VC (realizable)"].get_ydata(), result["stlc_vc"])
    assert lines["Growth function"].get_color() == bl.bound_style("growth")["color"]
    assert ax.get_legend().get_texts()[-1].get_text() == "vacuous"


def test_a_ring_marks_where_the_lines_meet():
    rising = bl.bound(assumes="fixed predictor", name="rising")(lambda m: m / 100)
    flat = bl.bound(assumes="fixed predictor", name="flat")(lambda: 0.25)
    ax = bl.plot(bl.compare([rising, flat], m=[20, 40]))
    assert ax.lines[-1].get_xydata()[0] == pytest.approx([25, 0.25])


def test_settings_of_one_bound_get_different_colors():
    bounds = [("pac_bayes", {"divergence": name}) for name in ("kl", "dstar", "squared", "variation", "triangular")]
    assert len({line.get_color() for line in bl.plot(bl.compare(bounds, m=[20, 40])).lines[:6]}) == 6


@pytest.mark.parametrize("terms", [{"m": 50}, {"m": 10, "train_risk": [0, 1]}, {"m": [990, 999], "n": 1000}])
def test_odd_sweeps_and_labels_render(terms, tmp_path):
    bounds = {r"_a$\bad{$": "serfling", "b": "pac_bayes_dstar"}
    bl.save_figure(bl.plot(bl.compare(bounds, **terms)), tmp_path / "a.png")
    assert (tmp_path / "a.png").stat().st_size > 1000


def test_a_users_curve_stands_out_even_under_a_built_in_name():
    own = bl.bound(assumes="fixed predictor", name="hoeffding")(lambda m: 3 / m**0.5)
    limit, built_in, users = bl.plot(bl.compare(["serfling", own], m=[20, 40])).lines[:3]
    assert users.get_linewidth() > 1.5 * built_in.get_linewidth() and users.get_zorder() > built_in.get_zorder()
    assert users.get_color() not in (limit.get_color(), built_in.get_color(), bl.bound_style("hoeffding")["color"])


@pytest.mark.parametrize("m", ["20:900", "5:4000", "15:715", "20000:900000", "200:90000"])
def test_the_labels_of_a_logarithmic_axis_stand_apart(m):
    ax = bl.plot(bl.compare("serfling", m=m, u=1000), venue="neurips", width="half")
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    labels = [
        text for text in ax.get_xticklabels(which="both") if text.get_text() and low <= text.get_position()[0] <= high
    ]
    boxes = [text.get_window_extent() for text in labels]
    assert len(boxes) >= 2 and all(box.count_overlaps(boxes) == 1 for box in boxes)

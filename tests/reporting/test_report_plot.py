import itertools

import numpy as np
import pytest
from matplotlib.figure import Figure

import boundlab as bl
from boundlab.checking.verdicts import Verdict
from boundlab.reporting import plotted_data


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_bounds_stand_with_the_predictor_that_they_are_about(report):
    data = plotted_data(report)
    full, held = (part for _, part in data.groupby("predictor", sort=False))
    assert "mean bound" not in set(full.element)
    assert held[held.name == "serfling"].test_risk.item() == report["serfling"].mean_bound
    for part, run in (full, report.run), (held, report.runs["hold-out"]):
        bars = part[part.element == "bar"]
        assert bars.splits.sum() == 300
        assert np.average(bars.test_risk, weights=bars.splits) == pytest.approx(run.test_risk.mean(), abs=1e-9)
        assert part[part.element == "quantile"].test_risk.item() == sorted(run.test_risk)[284]


def test_a_users_axes_get_each_bound_at_its_mean_and_in_its_color(report):
    ax = Figure().subplots()
    assert bl.plot(report, ax=ax) is ax
    dots = {line.get_color(): line.get_xdata()[0] for line in ax.lines if line.get_marker() == "o"}
    assert dots == {bl.bound_style(row.name)["color"]: row.mean_bound for row in report.rows if row.route}
    assert "Hoeffding-FPC (refuted)" in labels(ax)


def test_a_vacuous_bound_is_drawn_and_leaves_most_of_the_axis_to_the_others(report_of):
    ax = bl.plot(report_of({}, {"name": "huge", "mean_bound": 1700.0, "trivial_share": 1.0}))
    edge, huge = (ax.transScale + ax.transLimits).transform([(bl.plot(report_of({})).get_xlim()[1], 0), (1700, 0)])[
        :, 0
    ]
    assert 0.6 < edge < huge < 1
    assert "vacuous: 1700" in [text.get_text() for text in ax.texts]


def test_of_twenty_rows_the_tightest_and_the_violated_are_drawn_and_no_text_overlaps(report_of):
    rows = [{"name": f"$b_{k}$", "mean_bound": 0.9 - k / 50} for k in range(20)]
    rows[0]["verdict"] = Verdict.VIOLATED
    ax = bl.plot(report_of(*rows), most=3)
    assert labels(ax)[2:] == [r"\$b_19\$", r"\$b_18\$", r"\$b_17\$", r"\$b_0\$ (violated)"]
    assert "16 more" in [text.get_text() for text in ax.texts]
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent().padded(-1) for text in (*ax.texts, *ax.get_yticklabels(), ax.xaxis.label)]
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_risk_that_never_varies_and_a_report_with_no_tested_bound_are_drawn():
    pool = bl.Pool(np.repeat([[0.0], [9.0]], 5, axis=0), np.repeat([0, 1], 5))
    report = bl.check(pool, bl.NearestNeighbor(), m=8, splits=20, bounds=["stlc_kernel"])
    assert labels(bl.plot(report)) == ["measured"]
    assert plotted_data(report).test_risk.tolist() == [0, 0]


def test_the_worst_member_of_a_class_is_not_drawn_as_the_learners_risk(report_of):
    stressed = report_of({}, {"name": "growth", "route": "worst member", "predictor": "the worst"})
    assert labels(bl.plot(stressed)) == ["measured", "measured", "Serfling (1974)"]


def test_a_target_that_was_not_measured_is_refused(report):
    with pytest.raises(bl.InputError, match="target must be one of test_risk"):
        bl.plot(report, target="excess_risk")


def test_long_names_leave_a_narrow_figure_its_axis():
    bounds = {"Theorem 3 of our paper, with the sharper constant": "serfling", "B": "hypergeometric"}
    report = bl.check("wine", bl.NearestNeighbor(), m=30, splits=20, bounds=bounds)
    ax = bl.plot(report, venue="neurips", width="half")
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.get_yticklabels()]
    assert ax.get_position().width > 0.4 and all(box.count_overlaps(boxes) == 1 for box in boxes)
    drawn = bl.reporting.plotted_data(report).query("name == 'B'")
    assert list(drawn.route) == ["reference, tree prior", "hold-out"]  # its tightest route to each fit

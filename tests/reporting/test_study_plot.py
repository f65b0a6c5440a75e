import numpy as np
import pytest

import boundlab as bl
from tests.checking.test_study import POOLS, hopeful, ours


@bl.bound(assumes="fixed predictor", where="m >= 10")
def late(*, train_risk):
    return train_risk + 0.6


@pytest.fixture(scope="module")
def study():
    bounds = {"Ours": ours, "Hopeful": hopeful, "S": "serfling", "Exact": "hypergeometric", "Late": late}
    learners = {"LP": bl.Harmonic(), "1-NN": bl.NearestNeighbor()}
    return bl.check(POOLS, learners, m=[6, 20, 40], splits=300, bounds=bounds)


def curves(ax):
    return {line.get_label(): line for line in ax.lines}


def legend_of(ax):
    [legend] = ax.figure.legends
    return [text.get_text() for text in legend.get_texts()]


def test_each_panel_draws_its_own_reports(study):
    axes = bl.plot(study)
    assert [ax.get_title() for ax in axes.flat] == ["LP on near", "LP on far", "1-NN on near", "1-NN on far"]
    assert axes[0, 0].figure.get_figwidth() == bl.reporting.width_in_inches("icml", "page")
    lines, reports = curves(axes[1, 0]), [study.reports["near", "1-NN", m, 0.05] for m in (6, 20, 40)]
    assert list(lines["Ours"].get_ydata()) == [report["Ours", "reference"].mean_bound for report in reports]
    assert list(lines["S"].get_ydata()) == [report["S", "hold-out reference"].mean_bound for report in reports]
    assert list(lines["measured mean"].get_ydata()) == [report.run.test_risk.mean() for report in reports]
    assert list(lines["measured quantile"].get_ydata()) == [np.sort(report.run.test_risk)[-16] for report in reports]
    assert np.isnan(lines["Late"].get_ydata()).tolist() == [True, False, False]
    assert "vacuous" in [text.get_text() for text in axes[1, 0].figure.legends[0].get_texts()]


def test_violations_are_marked_even_if_the_drawn_route_hides_them(study):
    ax = bl.plot(study)[1, 0]
    reports = {m: study.reports["near", "1-NN", m, 0.05] for m in (6, 20, 40)}
    [marks] = [line for line in ax.lines if line.get_marker() == "x"]
    assert list(marks.get_xdata()) == [m for m, report in reports.items() if report.verdict("Hopeful") == "violated"]
    assert "Hopeful (violated)" in legend_of(ax)


def test_the_users_bounds_stand_out_and_none_looks_measured(study):
    lines = curves(bl.plot(study)[0, 0])
    assert lines["Ours"].get_linewidth() > 2 * lines["S"].get_linewidth()
    assert len({lines[name].get_color() for name in ("Ours", "Hopeful", "S", "Exact", "measured quantile")}) == 5
    lines = curves(bl.plot(study, highlight="serfling", bounds=["S", "Ours"])[0, 0])
    assert lines["S"].get_linewidth() > lines["Ours"].get_linewidth() and "Exact" not in lines


def test_the_route_chooses_the_predictor(study):
    ax = bl.plot(study, route="hold-out")[0, 0]
    risks = [study.reports["near", "LP", m, 0.05].runs["hold-out"].test_risk.mean() for m in (6, 20, 40)]
    assert list(curves(ax)["measured mean"].get_ydata()) == risks and "hold-out fit" in ax.get_ylabel()


def test_the_whole_catalog_has_a_short_legend_and_runs_over_delta(tmp_path):
    study = bl.check(POOLS["far"], bl.NearestNeighbor(), m=30, delta=[0.01, 0.1], splits=20)
    ax = bl.plot(study)
    assert list(curves(ax)["measured mean"].get_xdata()) == [0.01, 0.1]
    assert len(legend_of(ax)) <= 18 and any(label.endswith("more bounds") for label in legend_of(ax))
    assert len(str(study).splitlines()) < 25 and bl.plot(study, x="m").size == 2
    bl.save_figure(ax, tmp_path / "f.pdf", data=bl.reporting.plotted_data(study))


def test_only_labels_marked_as_latex_keep_their_math():
    pools = {bl.Latex("$D_1$"): POOLS["near"], "$5 or $6": POOLS["far"]}
    axes = bl.plot(bl.check(pools, bl.Harmonic(), m=[10, 20], splits=5, bounds={bl.Latex(r"$\phi$"): ours}))
    assert [ax.get_title() for ax in axes] == ["Harmonic on $D_1$", r"Harmonic on \$5 or \$6"]
    assert legend_of(axes[0])[0] == r"$\phi$"


def test_the_panels_save_and_show_as_one_figure(study, tmp_path):
    axes = bl.plot(study)
    bl.save_figure(axes, tmp_path / "axes.pdf")
    bl.save_figure(axes.figure, tmp_path / "figure.pdf")
    assert (tmp_path / "axes.pdf").read_bytes() == (tmp_path / "figure.pdf").read_bytes()
    assert axes._repr_png_().startswith(b"\x89PNG")


def test_your_own_axes_must_be_enough(study):
    _, axes = bl.figure(width="page", ncols=4)
    assert bl.plot(study, axes, legend=False) is axes and not axes[0].figure.legends
    with pytest.raises(bl.InputError, match="4 panels"):
        bl.plot(study, axes[0])


def test_the_curves_over_the_logarithm_of_delta_lie_within_the_axis():
    study = bl.check(bl.moons(40), bl.NearestNeighbor(), m=10, delta=[0.1, 1e-6], splits=5, bounds="serfling")
    low, high = np.ravel(bl.plot(study, x="ln(1/delta)"))[0].get_xlim()
    assert low == 0 and np.log(1e6) < high < 16

import numpy as np
import pytest

import boundlab as bl


@pytest.mark.parametrize("width", [2.625, 3.25, 6.75])
def test_a_long_legend_stays_inside_the_figure_and_leaves_room_for_the_plot(width):
    learners = {f"a learner with a long name, number {k}" + " and more" * k: bl.NearestNeighbor() for k in range(6)}
    ax = bl.plot(bl.summarize(bl.sweep(bl.moons(30), learners, m=[4, 8], splits=5, baseline=True)), width=width)
    ax.figure.canvas.draw()
    legend, page = ax.get_legend().get_window_extent(), ax.figure.bbox
    assert legend.x0 >= 0 and legend.x1 <= page.x1 and legend.y1 <= page.y1
    assert ax.get_window_extent().height / ax.figure.dpi > 1.4


def study(**options):
    return bl.check(bl.moons(60), bl.ERM("stumps"), m=[10, 20], splits=20, **options)


@pytest.mark.parametrize("width", ["column", "page"])
@pytest.mark.parametrize(
    "result",
    [
        study,
        lambda: study(bounds=["serfling", "hoeffding", "growth", "vapnik", "pac_bayes", "stlc_vc", "tbk_uniform"]),
        lambda: bl.compare(vc_dim=3),
    ],
)
def test_a_legend_takes_under_a_fifth_of_its_figure(result, width):
    figure = np.ravel(bl.plot(result(), width=width))[0].figure
    figure.canvas.draw()
    box = (figure.legends or [figure.axes[0].get_legend()])[0].get_window_extent()
    assert box.height < figure.bbox.height / 5 and box.x0 >= 0 and box.x1 <= figure.bbox.x1


def test_a_legend_names_only_what_is_drawn_and_a_vacuous_bound_is_drawn():
    (ax,) = np.ravel(bl.plot(study(bounds=["stlc_vc", "growth", "stlc_kernel"])))
    named = [text.get_text() for text in ax.figure.legends[0].get_texts()]
    assert named == ["STLC VC", "Growth function", "measured 95% quantile", "measured mean", "vacuous"]
    assert ax.get_yscale() == "log" and ax.get_ylim()[1] > 10_000


def test_a_legend_leaves_out_the_arguments_that_a_bound_was_given():
    ax = bl.plot(bl.compare(["pac_bayes"], kl=5, m=[100, 200], u=500))
    assert [text.get_text() for text in ax.get_legend().get_texts()][1:] == ["Bégin et al. (2014)"]


def test_a_legend_that_would_make_a_column_too_tall_gets_the_page():
    long = {f"a label as long as a typed formula, number {k}": f"train_risk + {k}/sqrt(m)" for k in range(1, 9)}
    widths = [np.ravel(bl.plot(study(bounds=bounds)))[0].figure.get_figwidth() for bounds in (["serfling"], long)]
    assert widths == [3.25, 6.75]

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

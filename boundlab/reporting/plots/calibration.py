"""The constant that a rate needs at each size. It is flat where the rate has the right shape."""

from itertools import cycle
from typing import Any

from boundlab.checking.calibration_result import Calibration
from boundlab.reporting.legends import legend_above, legend_aspect
from boundlab.reporting.plots.ticks import label_values
from boundlab.reporting.style import COLORS, GRAY


def layout(result: Calibration, inches: float) -> dict[str, Any]:
    return {"aspect": legend_aspect(_labels(result), inches)}


def draw(result: Calibration, ax: Any) -> None:
    lines = []
    for points, color, marker in zip(result.series.values(), cycle(COLORS), cycle("os^Dv")):
        sizes = [point.m for point in points]
        lines += ax.plot(sizes, [point.constant for point in points], color=color, marker=marker)
        ax.fill_between(sizes, *zip(*(point.interval for point in points), strict=True), color=color, alpha=0.2, lw=0)
    lines.append(ax.axhline(result.constant, color=GRAY, linestyle=":"))
    ax.set(xscale="log", xlabel="Labeled points $m$", ylabel="Measured constant")
    ax.set_ylim(bottom=0)
    label_values(ax, (point.m for point in result.points))
    legend_above(ax, lines, _labels(result))


def _labels(result: Calibration) -> list[str]:
    return [*(f"{pool}, {route}" for pool, route in result.series), "least that holds throughout"]

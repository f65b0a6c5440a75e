"""The constant that a rate needs at each size. It is flat where the rate has the right shape."""

from itertools import cycle
from typing import Any

from boundlab.reporting.style import COLORS, GRAY, plain
from boundlab.verification.calibration_result import Calibration


def draw(result: Calibration, ax: Any) -> None:
    for ((pool, route), points), color, marker in zip(result.series.items(), cycle(COLORS), cycle("os^Dv")):
        sizes = [point.m for point in points]
        ax.plot(
            sizes, [point.constant for point in points], color=color, marker=marker, label=plain(f"{pool}, {route}")
        )
        ax.fill_between(sizes, *zip(*(point.interval for point in points), strict=True), color=color, alpha=0.2, lw=0)
    ax.axhline(result.constant, color=GRAY, linestyle=":", label="least that holds throughout")
    sizes = sorted({point.m for point in result.points})
    ax.set(xscale="log", xlabel="labeled points $m$", ylabel="measured constant")
    ax.set_ylim(bottom=0)
    shown = sizes[:: -(-len(sizes) // 8)]
    ax.set_xticks(shown, labels=map(str, shown))
    ax.set_xticks([], minor=True)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)

"""What several figures put on their axes: tick labels that stand apart, and the shade over vacuous values."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.ticker import FormatStrFormatter, LogFormatterSciNotation, LogLocator, NullFormatter
from matplotlib.transforms import Bbox

from boundlab.core.vocabulary import Target
from boundlab.reporting.legends import inches_of
from boundlab.reporting.style import FAINT, GRAY

_DIGIT_INCHES, _AXIS_SHARE = 0.058, 0.78
_RATIO_INCHES = 0.95  # for a ratio and its inverse
_PLAIN = 1e-3, 1e4  # the numbers that are short without a power of ten
SHADE: dict[str, Any] = {"facecolor": "#E8E8E8", "linewidth": 0}
_WORD_INCHES = 0.4  # with some room on each side
_TALLEST = 0.14  # of the axes: in a taller band, the word stays this near the top
AT_LEAST: dict[str, Any] = {"marker": r"$\uparrow$", "markersize": 6, "linestyle": ":", "linewidth": 0.8}
RATIO_LABEL = "Labeled points per test point, $m/u$"


def label_values(ax: Axes, values: Iterable[float]) -> None:
    """Label the x axis at these values, leaving out each that would touch the one before it. Set the scale first."""
    ticks = sorted(set(values))
    places = ax.xaxis.get_transform().transform(ticks)
    inches = (places - places[0]) / (np.ptp(places) or 1) * _AXIS_SHARE * inches_of(ax)
    kept, free_from = {}, -math.inf
    for tick, middle in zip(ticks, inches, strict=True):
        label = f"{tick:.0f}" if tick == round(tick) else f"{tick:g}"
        half = _DIGIT_INCHES * (len(label) + 0.5) / 2
        if middle - half >= free_from:
            kept[tick], free_from = label, middle + half
    ax.set_xticks(list(kept), list(kept.values()))
    ax.set_xticks([], minor=True)


def label_decades(axis: Axis) -> None:
    """On a short logarithmic axis, matplotlib's labels overprint or are one power of ten. Set the limits first."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() != "log" or high >= 1000 * low:
        return
    plain, short = _PLAIN[0] <= low and high <= _PLAIN[1], high <= 100 * low
    if plain and (short or isinstance(axis, YAxis)):
        multiples = [1, 2, 5]
    elif plain or short:
        multiples = [1, 3]
    else:
        multiples = [1]
    every = LogFormatterSciNotation(minor_thresholds=(math.inf, math.inf))
    axis.set_major_locator(LogLocator(subs=multiples))
    axis.set_major_formatter(FormatStrFormatter("%g") if plain else every)
    axis.set_minor_formatter(NullFormatter())


def scale_ratios(ax: Axes, ratios: Iterable[float]) -> None:
    """A logarithmic x axis for m/u, symmetric about 1, so that exchanging m and u mirrors it."""
    reach = 1.04 * max(np.abs(np.log10(list(ratios))).max(), math.log10(2))
    base = 10 if reach >= 1 else 2
    powers = range(1, int(reach / math.log10(base)) + 1)
    most = max(1, int(inches_of(ax) / _RATIO_INCHES))  # on each side
    ticks = [base**power for power in powers[:: -math.ceil(len(powers) / most)]]
    ax.set(xscale="log", xlim=(10**-reach, 10**reach))
    labels = {1 / tick: f"1/{tick}" for tick in ticks} | {1: "1"} | {tick: str(tick) for tick in ticks}
    ax.set_xticks(list(labels), list(labels.values()))
    ax.set_xticks([], minor=True)


def label_vacuous(ax: Axes, level: float) -> None:
    """Write the word above this value, at a place that no curve crosses, unless it is a faint one."""
    ax.autoscale_view(scaley=False)
    to_axes = ax.transScale + ax.transLimits
    bottom = max(to_axes.transform((ax.get_xlim()[1], level))[1], 1 - _TALLEST)
    middle, reach = (bottom + 1) / 2, 0.35 * (1 - bottom)
    word = min(1, _WORD_INCHES * ax.figure.dpi / ax.bbox.width)

    def crossings(center: float) -> tuple[int, int]:
        """How many curves and marks are in the way: the named ones, and the faint ones."""
        box = Bbox.from_extents(center - word / 2, middle - reach, center + word / 2, middle + reach)
        faint = []
        for line in ax.lines:
            path = to_axes.transform_path(line.get_path())
            joined = line.get_linestyle() != "None"
            if path.intersects_bbox(box, filled=False) if joined else box.count_contains(path.vertices):
                faint.append(line.get_color() == FAINT)
        return faint.count(False), faint.count(True)

    center = min(np.linspace(1 - word / 2, word / 2, 15), key=crossings)
    if not crossings(center)[0]:
        place: dict[str, Any] = {"xycoords": "axes fraction", "ha": "center", "va": "center_baseline"}
        backing = SHADE | {"pad": 0.6}  # over any faint curve
        ax.annotate("vacuous", (center, middle), color=GRAY, fontsize=6.5, style="italic", bbox=backing, **place)


def axis_words(target: Target) -> str:
    return target.words.replace("sup ", "supremum ").capitalize()

"""Tick labels that stand apart."""

import math
from collections.abc import Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.ticker import FormatStrFormatter, LogFormatterSciNotation, LogLocator, NullFormatter

from boundlab.reporting.legends import inches_of

_DIGIT_INCHES, _AXIS_SHARE = 0.058, 0.78
_PLAIN = 1e-3, 1e4  # the numbers that are short without a power of ten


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

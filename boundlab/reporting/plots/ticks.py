"""Labels for a logarithmic axis of few decades. Matplotlib's own run into each other, or are a single power of ten."""

import math

from matplotlib.axis import Axis, YAxis
from matplotlib.ticker import FormatStrFormatter, LogFormatterSciNotation, LogLocator, NullFormatter

_PLAIN = 1e-3, 1e4  # the numbers that are short without a power of ten


def label_decades(axis: Axis) -> None:
    """Call it once the limits are final."""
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

"""What figures put around their data: wrapped labels, legends, ticks that stand apart, and the vacuous shade."""

import math
import re
import textwrap
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, YAxis
from matplotlib.figure import Figure, SubFigure
from matplotlib.legend import Legend
from matplotlib.ticker import FormatStrFormatter, LogFormatterSciNotation, LogLocator, NullFormatter

from boundlab.core.markup import Latex
from boundlab.core.vocabulary import Target
from boundlab.reporting.style import plain

_PLOT_INCHES, _LINE_INCHES, _LETTER_INCHES, _HANDLE_INCHES = 2.2, 0.148, 0.047, 0.39
_MOST_SHARE = 0.195  # of a figure's height, for its legend
_SNUG: dict[str, Any] = {"handlelength": 2.2, "columnspacing": 0.9, "handletextpad": 0.6, "borderpad": 0}
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$|\S)+")  # a formula is never broken
_AXES_SHARE = 0.775  # of a figure's width, before it is laid out
_DIGIT_INCHES, _AXIS_SHARE = 0.058, 0.78
_RATIO_INCHES = 0.95  # for a ratio and its inverse
_PLAIN = 1e-3, 1e4  # the numbers that are short without a power of ten
SHADE: dict[str, Any] = {"facecolor": "#E8E8E8", "linewidth": 0}
AT_LEAST: dict[str, Any] = {"marker": r"$\uparrow$", "markersize": 6, "linestyle": ":", "linewidth": 0.8}
RATIO_LABEL = "Labeled points per test point, $m/u$"


def inches_of(ax: Axes) -> float:
    return float(ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi / _AXES_SHARE)


def wrapped(label: str, inches: float) -> list[str]:
    """The lines of a label as they are drawn, to fit this width."""
    letters = max(10, int(inches / _LETTER_INCHES))
    if not isinstance(label, Latex):
        return [plain(line) for line in textwrap.wrap(label, letters, break_on_hyphens=False) or [""]]
    lines: list[str] = []
    for word in _WORD.findall(plain(label)):
        if lines and _width(f"{lines[-1]} {word}") <= letters:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines or [""]


def legend_aspect(labels: Sequence[str], inches: float, plot_inches: float = _PLOT_INCHES) -> float:
    """The aspect of a figure that has room for a plot of this height under these labels, which take under a fifth."""
    legend = _LINE_INCHES * _lines(*_arranged(labels, inches))
    return max(plot_inches + legend, legend / _MOST_SHARE) / inches


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[str], *, clear_of_title: bool = False) -> None:
    """The labels are users' text, and are drawn letter for letter unless they are `Latex`."""
    texts, columns = _arranged(labels, inches_of(ax))
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.43, 1)}
    _close_up(ax.legend(handles, texts, ncols=columns, borderaxespad=2.0 if clear_of_title else 0.3, **place, **_SNUG))


def legend_over_panels(fig: Figure | SubFigure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    texts, columns = _arranged(labels, fig.bbox.width / fig.dpi)
    _close_up(fig.legend(handles, texts, ncols=columns, loc="outside upper center", borderaxespad=0.3, **_SNUG))


def _close_up(legend: Legend) -> None:
    """The lines of one label stand closer than two labels do."""
    for text in legend.get_texts():
        text.set_linespacing(1)


def _arranged(labels: Sequence[str], inches: float) -> tuple[list[str], int]:
    """Each label in the lines in which it is drawn, and the number of columns: whichever make the legend lowest."""
    fitting = []
    for room, count in product((inches, inches / 2), range(1, len(labels) + 1)):
        texts = ["\n".join(wrapped(label, room - _HANDLE_INCHES - 2 * _LETTER_INCHES)) for label in labels]
        letters = sum(max(map(_width, lines)) for lines in _columns(texts, count))
        if count == 1 or _HANDLE_INCHES * count + _LETTER_INCHES * letters <= inches:
            fitting.append((texts, count))
    return min(fitting, key=lambda each: _lines(*each), default=([], 1))


def _lines(texts: Sequence[str], count: int) -> int:
    return max(map(len, _columns(texts, count)))


def _columns(texts: Sequence[str], count: int) -> list[list[str]]:
    """The lines in each column, as matplotlib deals them out."""
    return ["\n".join(column).split("\n") for column in np.array_split(np.array(texts, dtype=object), count)]


def _width(line: str) -> int:
    """In letters. In a line with math, a command is about one wide."""
    return len(re.sub(r"[${}^_]", "", re.sub(r"\\[A-Za-z]+", "x", line))) if "$" in line else len(line)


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


def axis_words(target: Target) -> str:
    return target.words.replace("sup ", "supremum ").capitalize()

"""A legend above the axes, in as many columns as fit, and the height that it needs."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from boundlab.reporting.style import plain

_PLOT_INCHES, _LINE_INCHES, _LETTER_INCHES, _HANDLE_INCHES = 2.2, 0.14, 0.047, 0.5
_SNUG = 1.1  # with shorter handles and gaps, a legend holds as much as one that is so much wider
_AXES_SHARE = 0.775  # of a figure's width, before it is laid out


def legend_aspect(labels: Sequence[str], inches: float) -> float:
    """The aspect of a figure that has room for a plot under these labels."""
    return (_PLOT_INCHES + _height(labels, inches)) / inches


def panel_legend_inches(labels: Sequence[str], inches: float) -> float:
    """The height of `legend_over_panels` on a figure of this width."""
    return _height(labels, _SNUG * inches)


def _height(labels: Sequence[str], inches: float) -> float:
    wrapped, columns = _arranged(labels, inches)
    return _LINE_INCHES * (math.ceil(len(labels) / columns) + sum(len(label) - 1 for label in wrapped))


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[str], *, clear_of_title: bool = False) -> None:
    """The labels are users' text, and are drawn letter for letter."""
    inches = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi / _AXES_SHARE
    texts, columns = _texts(labels, inches)
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.43, 1), "borderpad": 0}
    ax.legend(handles, texts, ncols=columns, borderaxespad=2.0 if clear_of_title else 0.3, **place)


def legend_over_panels(fig: Figure | SubFigure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """One legend for the whole figure."""
    texts, columns = _texts(labels, _SNUG * fig.bbox.width / fig.dpi)
    fig.legend(
        handles,
        texts,
        ncols=columns,
        loc="outside upper center",
        borderaxespad=0.3,
        borderpad=0.1,
        handlelength=2.2,
        columnspacing=0.9,
        handletextpad=0.6,
    )


def _texts(labels: Sequence[str], inches: float) -> tuple[list[str], int]:
    wrapped, columns = _arranged(labels, inches)
    return ["\n".join(map(plain, label)) for label in wrapped], columns


def _arranged(labels: Sequence[str], inches: float) -> tuple[list[list[str]], int]:
    """The lines of each label, and the number of columns."""
    letters = max(10, int((inches - _HANDLE_INCHES) / _LETTER_INCHES) - 2)
    wrapped = [textwrap.wrap(label, letters) or [""] for label in labels]
    longest = max(len(line) for label in wrapped for line in label)
    return wrapped, max(1, min(len(labels), int(inches / (_HANDLE_INCHES + _LETTER_INCHES * longest * 0.95))))

"""Labels wrapped to a width, and a legend above the axes in as many columns as fit."""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure

from boundlab.core.markup import Latex
from boundlab.reporting.style import plain

_PLOT_INCHES, _LINE_INCHES, _LETTER_INCHES, _HANDLE_INCHES = 2.2, 0.14, 0.047, 0.5
_SNUG = 1.1  # with shorter handles and gaps, a legend holds as much as one that is so much wider
_WORD = re.compile(r"(?:\\\$|\$[^$]*\$|\S)+")  # a formula is never broken
_AXES_SHARE = 0.775  # of a figure's width, before it is laid out


def inches_of(ax: Axes) -> float:
    """The width of a panel with its labels."""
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


def legend_aspect(labels: Sequence[str], inches: float) -> float:
    """The aspect of a figure that has room for a plot under these labels."""
    return (_PLOT_INCHES + _height(labels, inches)) / inches


def panel_legend_inches(labels: Sequence[str], inches: float) -> float:
    """The height of `legend_over_panels` on a figure of this width."""
    return _height(labels, _SNUG * inches)


def _height(labels: Sequence[str], inches: float) -> float:
    texts, columns = _arranged(labels, inches)
    return _LINE_INCHES * (math.ceil(len(labels) / columns) + sum(text.count("\n") for text in texts))


def legend_above(ax: Axes, handles: Sequence[Any], labels: Sequence[str], *, clear_of_title: bool = False) -> None:
    """The labels are users' text, and are drawn letter for letter unless they are `Latex`."""
    texts, columns = _arranged(labels, inches_of(ax))
    place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.43, 1), "borderpad": 0}
    ax.legend(handles, texts, ncols=columns, borderaxespad=2.0 if clear_of_title else 0.3, **place)


def legend_over_panels(fig: Figure | SubFigure, handles: Sequence[Any], labels: Sequence[str]) -> None:
    """One legend for the whole figure."""
    texts, columns = _arranged(labels, _SNUG * fig.bbox.width / fig.dpi)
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


def _arranged(labels: Sequence[str], inches: float) -> tuple[list[str], int]:
    """Each label in the lines in which it is drawn, and the number of columns."""
    entries = [wrapped(label, inches - _HANDLE_INCHES - 2 * _LETTER_INCHES) for label in labels]
    longest = max(_width(line) for lines in entries for line in lines)
    columns = max(1, min(len(labels), int(inches / (_HANDLE_INCHES + _LETTER_INCHES * longest * 0.95))))
    return ["\n".join(lines) for lines in entries], columns


def _width(line: str) -> int:
    """In letters. In a line with math, a command is about one wide."""
    return len(re.sub(r"[${}^_]", "", re.sub(r"\\[A-Za-z]+", "x", line))) if "$" in line else len(line)

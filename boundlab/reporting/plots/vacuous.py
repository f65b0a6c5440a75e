"""The shade over the values from which a bound says nothing, and the word in it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from boundlab.reporting.style import FAINT, GRAY

SHADE: dict[str, Any] = {"facecolor": "#E8E8E8", "linewidth": 0}
_WORD_INCHES = 0.4  # with some room on each side
_TALLEST = 0.14  # of the axes: in a taller band, the word stays this near the top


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

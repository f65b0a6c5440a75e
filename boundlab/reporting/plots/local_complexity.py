"""Local complexities against the radius, their least sub-root majorant, and its fixed point."""

from typing import Any

import numpy as np

from boundlab.complexity.local import LocalComplexity
from boundlab.reporting.style import BLACK, BLUE, GRAY, VERMILION


def draw(result: LocalComplexity, ax: Any) -> None:
    point = result.fixed_point
    top = 1.05 * (max(result.second_moment, point) or 1)
    grid, edges = top * np.linspace(0, 1, 400) ** 2, np.r_[result.radii, top]
    known = "" if result.exact else " (upper limit)"
    ax.stairs(result.envelope, edges, baseline=None, color=BLUE, label=f"largest complexity{known}")
    ax.plot(grid, result.majorant(grid), color=VERMILION, linestyle="--", label=r"sub-root majorant $\psi(r)$")
    ax.plot([0, top], [0, top], color=GRAY, linewidth=0.6)
    ax.plot(point, point, "o", color=BLACK, label=f"fixed point {point:.3g}")
    ax.set(xlim=(0, top), ylim=(0, 1.15 * (result.envelope[-1] or 1)), xlabel="Radius $r$", ylabel="Complexity")
    ax.legend(loc="lower right")

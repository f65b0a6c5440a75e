"""A sweep: mean test risks, or paired differences, with their intervals."""

import math
from itertools import cycle
from typing import Any

import pandas as pd

from boundlab.core import checks
from boundlab.reporting.legends import label_decades, label_values, legend_above, legend_aspect
from boundlab.reporting.style import GRAY, plain
from boundlab.simulation.summary import SweepSummary

_MARGIN_INCHES, _ROW_INCHES = 0.9, 0.17
_BASELINE = "supervised baseline"
_LABELS = {"test_risk": "Mean test risk", "difference": "Test risk less baseline"}


def layout(summary: SweepSummary, inches: float, *, x: str | None = None, y: str = "test_risk") -> dict[str, Any]:
    frame, x = _arranged(summary, x, y)
    if x is None:
        return {"aspect": (_MARGIN_INCHES + _ROW_INCHES * len(frame)) / inches}
    return {"aspect": legend_aspect([*frame["curve"].unique(), _BASELINE], inches)}


def draw(summary: SweepSummary, ax: Any, *, x: str | None = None, y: str = "test_risk") -> None:
    """Curves over `x`, by default the numeric setting with the most values. If none varies, a point for each run."""
    frame, x = _arranged(summary, x, y)
    with_baseline = y == "test_risk" and "baseline_risk" in frame
    if x is None:
        _points(frame, ax, y, with_baseline)
    else:
        _curves(frame, ax, x, y, with_baseline)
    if y == "difference":
        (ax.axvline if x is None else ax.axhline)(0, color=GRAY, linewidth=0.6)


def _arranged(summary: SweepSummary, x: str | None, y: str) -> tuple[pd.DataFrame, str | None]:
    """The rows with the name of their curve and the reach of their interval, and the setting to draw them over."""
    frame = summary.to_frame()
    checks.choice("y", y, [name for name in _LABELS if name in frame])
    varied = [key for key in summary.keys if frame[key].nunique(dropna=False) > 1]
    numeric = [key for key in varied if frame[key].dtype.kind in "if" and frame[key].notna().all()]
    longest = max(numeric, key=lambda key: frame[key].nunique(), default=None)
    x = longest if x is None else checks.choice("x", x, numeric)
    keys = [key for key in varied if key != x] or ["learner"]
    reach = (frame[f"{y}_high"].astype(float) - frame[y]).fillna(0)
    return frame.assign(curve=[_name(row, keys) for row in summary.rows], reach=reach), x


def _curves(frame: pd.DataFrame, ax: Any, x: str, y: str, with_baseline: bool) -> None:
    drawn: list[tuple[list[float], Any]] = []
    handles = []
    for (name, rows), marker in zip(frame.groupby("curve", sort=False), cycle("os^DvPX")):
        rows = rows.sort_values(x)
        bars = ax.errorbar(
            rows[x], rows[y], rows["reach"], marker=marker, mfc="none", elinewidth=0.7, label=plain(name)
        )
        handles.append(bars)
        if with_baseline and (risks := rows["baseline_risk"].tolist()) not in [known for known, _ in drawn]:
            drawn.append((risks, ax.plot(rows[x], risks, ":", color=bars[0].get_color())[0]))
    if len(drawn) == 1:  # shared by all the curves
        drawn[0][1].set_color(GRAY)
    if drawn:
        handles += ax.plot([], [], ":", color=GRAY, label=_BASELINE)
    ticks = sorted(frame[x].unique())
    if ticks[0] > 0 and math.log10(ticks[-1] / ticks[0]) >= 1:
        ax.set_xscale("log")
    if len(ticks) <= 7:
        label_values(ax, ticks)
    else:
        label_decades(ax.xaxis)
    ax.set(xlabel="Labeled points $m$" if x == "m" else plain(x), ylabel=_LABELS[y])
    legend_above(ax, handles, [*frame["curve"].unique(), _BASELINE][: len(handles)])


def _points(frame: pd.DataFrame, ax: Any, y: str, with_baseline: bool) -> None:
    places = range(len(frame))
    ax.errorbar(frame[y], places, xerr=frame["reach"], fmt="o", elinewidth=0.7, label="learner")
    if with_baseline:
        ax.plot(frame["baseline_risk"], places, "x", color=GRAY, label=_BASELINE)
        ax.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, handlelength=1.6, borderaxespad=0)
    ax.set_yticks(places, [plain(name) for name in frame["curve"]])
    ax.set(xlabel=_LABELS[y], ylim=(len(frame) - 0.5, -0.5))


def _name(row: dict[str, Any], keys: list[str]) -> str:
    known = (key for key in keys if row[key] is not None)
    return ", ".join(row[key] if key in ("pool", "learner") else f"{key} = {row[key]}" for key in known)

"""A comparison: each bound over the sweep, the exact limit under them, and the vacuous region above."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from boundlab.bounds.quantities import quantity
from boundlab.checking.panels import RATIO
from boundlab.comparison.comparison import Comparison
from boundlab.comparison.curves import Curve
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.reporting import legends
from boundlab.reporting.style import COLORS, GRAY, bound_style, plain, standing_out

_RING: dict[str, Any] = {"color": GRAY, "fillstyle": "none", "markeredgewidth": 0.6, "zorder": 4}
_WIDTH, _THINNER = 1.2, 2 / 3
_MOST_CROSSINGS = 8  # more rings than this would hide the curves
_TOP = 1.2  # of a linear axis
_LOG_RATIO = 20  # an axis that spans more than this is logarithmic


def layout(comparison: Comparison, inches: float, **options: Any) -> dict[str, Any]:
    return {"aspect": legends.legend_aspect([*_labels(comparison).values(), "vacuous"], inches)}


def data(comparison: Comparison, *, x: str | None = None, legend: bool = True) -> pd.DataFrame:
    frame = comparison.to_frame()
    return frame.assign(**{RATIO: frame["m"] / frame["u"]}) if _is_over_ratios(comparison, x) else frame


def draw(comparison: Comparison, ax: Axes, *, x: str | None = None, legend: bool = True) -> None:
    """A curve that is not on the shared terms is drawn thin."""
    over_ratios, curves = _is_over_ratios(comparison, x), (comparison.limit, *comparison.curves)
    at = comparison.points["m"] / comparison.points["u"] if over_ratios else comparison.x
    lines: list[Any] = []
    labels = _labels(comparison)
    for curve, style in zip(curves, _styles(comparison), strict=True):
        if curve not in labels:
            continue
        drawn = np.isfinite(curve.values)
        alone = drawn & ~np.r_[False, drawn[:-1]] & ~np.r_[drawn[1:], False]
        dots: dict[str, Any] = {"marker": "o", "markevery": alone.tolist()} if alone.any() else {}
        width = style.get("linewidth", _WIDTH) * (_THINNER if curve.unlike else 1)
        lines += ax.plot(at, curve.values, label=plain(labels[curve]), **style | dots | {"linewidth": width})

    values = np.concatenate([curve.values for curve in curves])
    values = values[np.isfinite(values)]
    is_wide = _spans_decades(values[values > 0]) or any(np.nanmin(curve.values) > _TOP for curve in labels)
    logarithmic = is_wide and values.min() >= 0 and (values == 0).mean() < 0.1
    ax.set_xscale("log" if over_ratios or _spans_decades(at) else "linear")
    ax.set_yscale("log" if logarithmic else "linear", **({"nonpositive": "mask"} if logarithmic else {}))
    ax.margins(x=0 if len(at) > 1 else 0.05)
    if not logarithmic:
        ax.set_ylim(min(0, values.min()), min(_TOP, 1.05 * values.max()) or 1)
    if len(comparison.crossings) <= _MOST_CROSSINGS:
        _mark_crossings(ax, comparison, at)
    if any(curve.vacuous.any() for curve in curves):
        _shade_vacuous(ax, at, comparison.trivial, logarithmic)
        lines.append(Patch(**legends.SHADE))
    legends.label_decades(ax.xaxis)
    legends.label_decades(ax.yaxis)
    title = "Labeled share $m/n$" if comparison.varied == "share" else quantity(comparison.varied).title
    ax.set_xlabel(title or plain(comparison.varied))
    if over_ratios:
        legends.scale_ratios(ax, at)
        ax.set_xlabel(legends.RATIO_LABEL)
    ax.set_ylabel(f"Bound on the {comparison.target} risk")
    if legend:
        legends.legend_above(ax, lines, [*labels.values(), "vacuous"][: len(lines)])


def _is_over_ratios(comparison: Comparison, x: str | None) -> bool:
    ratio_varies = np.ptp(comparison.points["m"] / comparison.points["u"]) > 0
    offered = [comparison.varied, RATIO] if ratio_varies else [comparison.varied]
    return checks.choice("x", x or comparison.varied, offered) in (RATIO, "m_over_u")


def _styles(comparison: Comparison) -> list[dict[str, Any]]:
    """A user's bound stands out. A built-in one keeps its style, and a second setting of it takes a free color."""
    names = [comparison.limit.label, *(curve.bound.name for curve in comparison.curves)]
    users = [i for i, curve in enumerate(comparison.curves, 1) if not curve.bound.builtin]
    built_in = {i: name for i, name in enumerate(names) if i not in users}
    styles = dict(zip(users, standing_out(), strict=False))
    first = {name: i for i, name in reversed(built_in.items())}
    styles |= {i: bound_style(name) for name, i in first.items()}
    if users:  # a thick curve must not hide where it falls below the exact limit
        styles[0] |= {"zorder": 3.5}
    for i, curve in enumerate(comparison.curves, 1):
        own, taken = bound_style(curve.label), {style["color"] for style in styles.values()}
        free = next((color for color in (own["color"], *COLORS) if color not in taken), own["color"])
        styles.setdefault(i, own | {"color": free})
    return [styles[i] for i in range(len(names))]


def _mark_crossings(ax: Axes, comparison: Comparison, at: Array) -> None:
    for crossing in comparison.crossings:
        ends = np.searchsorted(comparison.x, [crossing.after, crossing.before])
        pair = [np.c_[at[ends], comparison[label][ends]] for label in (crossing.falls, crossing.rises)]
        falls, rises = map(ax.transScale.transform, pair)
        if ends[1] == ends[0] + 1 and np.isfinite([falls, rises]).all():
            lead, lag = (falls - rises)[:, 1]
            place = ax.transScale.inverted().transform(falls[0] + lead / (lead - lag) * (falls[1] - falls[0]))
            ax.plot(*place, "o", scalex=False, scaley=False, **_RING)


def _shade_vacuous(ax: Axes, x: Array, trivial: Array, logarithmic: bool) -> None:
    bottom, top = ax.get_ylim()
    top = max(top, (1 / bottom) ** 0.08 if logarithmic else 1.1 * trivial.max())
    ax.fill_between(x, trivial, top, zorder=0, **legends.SHADE)
    ax.set_ylim(bottom, top)


def _spans_decades(values: Array) -> bool:
    return bool(len(values) and values.max() > _LOG_RATIO * values.min() > 0)


def _labels(comparison: Comparison) -> dict[Curve, str]:
    """Of the curves that apply anywhere. The arguments that one was given belong in the caption."""
    curves = [curve for curve in (comparison.limit, *comparison.curves) if np.isfinite(curve.values).any()]
    marks = {curve: tuple(words for words in curve.unlike if not words.startswith("given ")) for curve in curves}
    return {curve: replace(curve, unlike=marks[curve]).paper_label for curve in curves}

"""The distribution of the test risk over the splits, with the bounds on it: a band for each predictor."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from boundlab.checking.intervals import Quantile, quantile_name
from boundlab.checking.report import Report, run_of, truth_of
from boundlab.checking.report_tables import coverage
from boundlab.checking.rows import Route, Row, fit_name, known_false, truth_beside
from boundlab.checking.verdicts import Verdict
from boundlab.checking.view import View, check_choice, views
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.text import rounded
from boundlab.core.vocabulary import Target
from boundlab.reporting.legends import axis_words, inches_of, wrapped
from boundlab.reporting.style import BLACK, GRAY, LIGHT_GRAY, bound_style

# Heights are in lines of text, counted down from the top.
_QUANTILE, _HISTOGRAM, _GAP = 0.9, 2.0, 0.6
_LABEL_SHARE = 0.5  # of the width, at most; the rest is for the axis
_HEADING_SHARE = 0.58  # more than the axis has, since the font is small
_LINE_INCHES, _MARGIN_INCHES = 0.14, 0.45
_LINEAR_FOR_LOG = 2.0  # the widths of the two stretches of an axis that reaches vacuous bounds
_BINS, _WIDEST_BAR = 90, 0.04  # across the axis, and as a share of it
_SMALL: dict[str, Any] = {"fontsize": "small", "va": "center", "textcoords": "offset points"}


@dataclass
class _Band:
    predictor: str
    values: Array
    quantile: Quantile
    rows: list[Row]
    left_out: list[Row]

    def heading(self, inches: float) -> list[str]:
        held_out = " (hold-out)" if any(row.route is Route.HOLD_OUT for row in self.rows) else ""
        return wrapped(self.predictor[:1].upper() + self.predictor[1:] + held_out, _HEADING_SHARE * inches)

    @property
    def note(self) -> str:
        if not self.left_out:
            return "" if self.rows else "no bound tested on this fit"
        vacuous = sum(row.always_trivial for row in self.left_out)
        return f"{len(self.left_out)} more" + (f" ({vacuous} vacuous)" if vacuous else "")

    def labels(self, inches: float, false: dict[str, str]) -> list[list[str]]:
        return [wrapped(_label(row, false), _LABEL_SHARE * inches) for row in self.rows]

    def height(self, inches: float, false: dict[str, str]) -> float:
        lines = len(self.heading(inches)) + sum(map(len, self.labels(inches, false))) + bool(self.note)
        return lines + _QUANTILE + _HISTOGRAM + _GAP


def layout(report: Report, inches: float, **options: Any) -> dict[str, Any]:
    lines = sum(band.height(inches, known_false(report.rows)) for band in _bands(report, **options)[1])
    return {"aspect": (_MARGIN_INCHES + _LINE_INCHES * lines) / inches}


def draw(report: Report, ax: Axes, **options: Any) -> None:
    """For one `target`: the `most` tightest bounds on each predictor, the false, the user's and the best-known."""
    target, bands = _bands(report, **options)
    left, right = _limits(bands)
    labels: dict[float, str] = {}
    false, inches = known_false(report.rows), inches_of(ax)
    top = 0.0
    for band in bands:
        heading, names = band.heading(inches), band.labels(inches, false)
        for place, line in enumerate(heading):
            ax.annotate(line, (left, top + place + 0.5), xytext=(0, 0), style="italic", **_SMALL)
        floor = top + len(heading) + _QUANTILE + _HISTOGRAM
        tops = floor + 0.2 + np.cumsum([0, *map(len, names)])  # of each bound's label, and of the note
        edges, counts = _histogram(band.values, right - left)
        ax.stairs(floor - _HISTOGRAM * counts / counts.max(), edges, baseline=floor, fill=True, color="#A6A6A6")
        ax.axhline(floor, color=LIGHT_GRAY, linewidth=0.6, zorder=0)
        labels[floor - _HISTOGRAM / 2] = "measured"

        quantile = band.quantile.shown
        _draw_quantile(ax, band.quantile, report.delta, (floor - _HISTOGRAM, tops[-1] - 0.1), (left, right))
        for row, lines, height in zip(band.rows, names, (tops[:-1] + tops[1:]) / 2, strict=True):
            labels[height] = "\n".join(lines)
            _draw_bound(ax, row, report.delta, height, quantile)
            if not row.limits_a_split:
                at = truth_beside(row, report.delta)[1].shown
                ax.plot([at, at], [floor - _HISTOGRAM, height], color=GRAY, linewidth=0.6, zorder=1)
        ax.annotate(band.note, (left, tops[-1] + 0.5), xytext=(0, 0), color=GRAY, **_SMALL)
        top += band.height(inches, false)

    quantity = axis_words(Target(target))
    ax.set(xlim=(left, right), ylim=(top, 0))
    _extend_by_decades(ax, max((row.mean_bound or 0 for band in bands for row in band.rows), default=0))
    ax.set_xlabel(f"{quantity} (bounds: means of {len(report.run):,} splits)", loc="right")
    ax.set_yticks(list(labels), list(labels.values()), linespacing=1)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)


def data(report: Report, **options: Any) -> pd.DataFrame:
    target, bands = _bands(report, **options)
    left, right = _limits(bands)
    lines: list[tuple[Any, ...]] = []
    for band in bands:
        edges, counts = _histogram(band.values, right - left)
        bars = zip((edges[1:] + edges[:-1]) / 2, counts, strict=True)
        lines += [(band.predictor, "bar", "", middle, count, "") for middle, count in bars]
        element = "quantile, at least" if band.quantile.value is None else "quantile"
        lines.append((band.predictor, element, "", band.quantile.shown, len(band.values), ""))
        for row in band.rows:
            covered = round(row.splits * (1 if row.covered_share is None else row.covered_share))
            lines.append((band.predictor, "mean bound", row.key, row.mean_bound, covered, row.way))
            if not row.limits_a_split:
                name, truth = truth_beside(row, report.delta)
                lines.append((band.predictor, f"measured {name}", row.key, truth.shown, row.splits, row.way))
    return pd.DataFrame(lines, columns=["predictor", "element", "name", target, "splits", "route"])


def _bands(
    report: Report, *, most: int = 5, route: str | None = None, target: str | None = None
) -> tuple[str, list[_Band]]:
    """One for each fit that has bounds on the target, and for a class that breaks one. Or else one for a class."""
    most, holds_out = checks.count("most", most), bool(report.run.fit_size)
    check_choice(report.rows, route=route, target=target)
    first, *others = views([report.rows], holds_out=holds_out, route=route, target=target)
    shown = [first, *(view for view in others if view.about.is_a_fit and view.about.target is first.about.target)]
    (main,) = views([[]], holds_out=holds_out)
    if first.about.target is Target.TEST_RISK and not route and first.about != main.about:
        shown = [main, *(view for view in shown if view.about.is_a_fit)]
    if first.about.is_a_fit and not route:
        violated = [row for row in report.rows if row.verdict is Verdict.VIOLATED and not row.about_a_fit]
        shown += [view for view in views([violated], holds_out=holds_out, target=first.about.target) if view.rows]
    return first.about.target.value, [_band(report, view, most) for view in shown]


def _band(report: Report, view: View, most: int) -> _Band:
    rows = sorted(view.rows, key=lambda row: (not row.limits_a_split, row.mean_bound or 0))
    false, run = known_false(report.rows), run_of(report, view.about)
    needed = [row for row in rows if row.key in false or not row.builtin or (row.well_known and row.informative)]
    drawn = [row for place, row in enumerate(rows) if place < most or row in needed]
    predictor = fit_name(run.splits.m, run.fit_size) if run else str(rows[0].predictor)
    measured = truth_of(report, view.about, rows)
    assert measured is not None
    return _Band(predictor, *measured, drawn, [row for row in rows if row not in drawn])


def _limits(bands: list[_Band]) -> tuple[float, float]:
    shown = [row.mean_bound or 0 for band in bands for row in band.rows if row.informative]
    shown += [float(end) for band in bands for end in (0, band.values.min(), band.values.max(), band.quantile.shown)]
    span = max(shown) - min(shown) or 0.1
    room = 0.22 if all(row.limits_a_split for band in bands for row in band.rows) else 1.3  # for the text after a dot
    return min(shown) - 0.02 * span, min(shown) + (1 + room) * span


def _histogram(values: Array, span: float) -> tuple[Array, Array]:
    """A 0/1 risk lies on a lattice. Each bar spans the same number of its steps, or the bars would show a comb."""
    distinct = np.unique(values.round(12))
    step = np.diff(distinct).min(initial=span)
    step /= math.ceil(step / (_WIDEST_BAR * span))
    width = step * math.ceil(span / _BINS / step)
    counts = np.bincount(((values - distinct[0] + step / 2) // width).astype(int))
    return distinct[0] - step / 2 + width * np.arange(len(counts) + 1), counts


def _label(row: Row, false: dict[str, str]) -> str:
    """A bound that any of its rows found false is marked so, even beside a fit on which it held."""
    remarks = [row.way_in_words] if row.about_a_fit and row.reference else []
    if row.verdict is Verdict.NONE:
        remarks.append(str(row.verdict))
    if row.key in false:
        remarks.append(false[row.key])
    return row.marked(*remarks, paper=True) + coverage(row.covered_share)


def _draw_quantile(
    ax: Axes, quantile: Quantile, delta: float, ends: tuple[float, float], limits: tuple[float, float]
) -> None:
    """A line through the band, with its value beside its top. A lower limit is dotted, and its longer text is above."""
    (top, bottom), (left, right), at = ends, limits, quantile.shown
    text, height = f"{quantile_name(delta)}: {quantile}", top - _QUANTILE + 0.4
    if quantile.value is None:
        ax.plot([at, at], [top, bottom], color=BLACK, linewidth=0.8, linestyle=":", zorder=3)
        ax.annotate(text, (left, height), xytext=(0, 0), **_SMALL)
    else:
        ax.plot([at, at], [height - 0.3, bottom], color=BLACK, linewidth=0.8, zorder=3)
        side = 1 if at - left < (right - left) / 2 else -1
        ax.annotate(text, (at, height), xytext=(3 * side, 0), ha="left" if side > 0 else "right", **_SMALL)


def _draw_bound(ax: Axes, row: Row, delta: float, height: float, quantile: float) -> None:
    """A line from the measured quantile, or mean, to the mean bound: its length is the bound's looseness."""
    assert row.mean_bound is not None  # a view has no other rows
    style, (name, truth) = bound_style(row.name), truth_beside(row, delta)
    start, beside = (quantile, "") if row.limits_a_split else (truth.shown, f" ({name}: {truth})")
    ax.plot([start, row.mean_bound], [height] * 2, **style)
    ax.plot(row.mean_bound, height, "o", color=style["color"], markersize=3.5, clip_on=False)
    text = rounded(row.mean_bound, ".3g", row.rounding) + beside
    if row.informative:
        ax.annotate(text, (max(row.mean_bound, quantile), height), xytext=(4, 0), **_SMALL)
    else:
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        ax.annotate(f"vacuous: {text}", (row.mean_bound, height), xytext=(-5, 0), ha="right", bbox=backing, **_SMALL)


def _extend_by_decades(ax: Axes, largest: float) -> None:
    """Go on to the vacuous bounds on a logarithmic stretch, so that the others keep their linear axis."""
    left, edge = ax.get_xlim()
    if not edge < largest < math.inf:
        return
    end = 1.1 * largest
    ticks = [tick for tick in MaxNLocator(3).tick_values(left, edge) if left <= tick < 0.9 * edge]
    ax.set_xscale("symlog", linthresh=edge, linscale=_LINEAR_FOR_LOG * math.log10(end / edge))
    ax.axvline(edge, color=LIGHT_GRAY, linewidth=0.6, zorder=0)
    ax.set_xticks([*ticks, largest], [*(f"{tick:g}" for tick in ticks), "log scale"])
    ax.set(xlim=(left, end))
    ax.minorticks_off()

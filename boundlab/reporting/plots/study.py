"""A study: a panel for each pool and learner, with the mean bounds over the measured risk."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from boundlab.checking.intervals import quantile_name
from boundlab.checking.panels import LOG_LEVEL, RATIO, Panel, Panels, is_numeric
from boundlab.checking.rows import Route, grouped, known_false
from boundlab.checking.study import Study, panels_of
from boundlab.checking.verdicts import Verdict
from boundlab.checking.view import HELD_OUT
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.markup import Latex, as_text
from boundlab.core.text import counted
from boundlab.reporting import legends
from boundlab.reporting.style import BLACK, FAINT, GRAY, bound_style, plain, standing_out

_MOST_PANELS, _MOST_ACROSS, _NARROWEST = 36, 4, 1.5  # the last in inches
_PANEL_INCHES, _AXIS_INCHES = (1.5, 2.1), 0.2
_COLUMN_INCHES, _TALLEST = 3.25, 1.5  # the last is a height over that width
_HEADROOM = 1.15  # the top of a panel, over the value from which a bound is vacuous
_EDGE = 0.975  # of the top: where a mark stands for what lies above it
_LOG_RATIO = 4
_STROKE = 0.05  # how far a lone point's stroke reaches on each side, over its x

# No bound is gray, has no markers, or is filled below.
_QUANTILE: dict[str, Any] = {"color": "#4D4D4D", "linewidth": 1.0, "zorder": 1.5}
_LOWER_QUANTILE: dict[str, Any] = {"color": BLACK, "linewidth": 0.7, "linestyle": (0, (4, 1, 1, 1))}
_MEAN: dict[str, Any] = {"facecolor": "#A6A6A6", "linewidth": 0, "zorder": 1}
_SPREAD: dict[str, Any] = {"facecolor": "#D4D4D4", "linewidth": 0, "zorder": 1}
_OTHERS: dict[str, Any] = {"color": FAINT, "linewidth": 0.6, "zorder": 1.8}
_X_LABELS = {
    "m": "Labeled points $m$",
    "per_class": "Labels per class",
    "delta": r"Failure probability $\delta$",
    RATIO: legends.RATIO_LABEL,
    LOG_LEVEL: r"$\ln(1/\delta)$",
    "sigma": r"Bandwidth $\sigma$",
    "alpha": r"$\alpha$",
}
_TITLE_SHARE = 0.85  # of a panel's width, in a font that is larger than a legend's
_RING: dict[str, Any] = {"markersize": 7.5, "fillstyle": "none", "color": GRAY, "markeredgewidth": 0.6}
_MARKS: dict[str, dict[str, Any]] = {
    "violated": {"marker": "x", "markersize": 7, "color": BLACK, "markeredgewidth": 1.3},
    "on some splits only": _RING | {"marker": "o"},
    "no verdict": _RING | {"marker": "s"},
}


@dataclass(frozen=True)
class _Drawing:
    panels: Panels
    styles: dict[str, dict[str, Any]]  # of the bounds that the legend names
    others: list[str]  # drawn faintly, under one entry


def width(study: Study, **options: Any) -> str:
    drawing = _drawing(study, **options)
    is_tall = legends.legend_aspect(_legend(drawing)[1], _COLUMN_INCHES) > _TALLEST
    return "page" if len(drawing.panels) > 1 or drawing.others or is_tall else "column"


def layout(study: Study, inches: float, **options: Any) -> dict[str, Any]:
    drawing = _drawing(study, **options)
    panels = drawing.panels
    columns = _across(panels, max(1, min(_MOST_ACROSS, int(inches / _NARROWEST))))
    rows = math.ceil(len(panels) / columns)
    height = float(np.clip(0.8 * inches / columns, *_PANEL_INCHES))
    plot = rows * height + _AXIS_INCHES
    aspect = legends.legend_aspect(_legend(drawing)[1], inches, plot) if options.get("legend", True) else plot / inches
    return {"nrows": rows, "ncols": columns, "aspect": aspect * columns / rows}


def draw(study: Study, axes: Axes | Array, **options: Any) -> None:
    drawing = _drawing(study, **options)
    grid = list(np.ravel(np.asarray(axes, dtype=object)))
    panels = drawing.panels
    if len(grid) < len(panels):
        raise InputError(f"This study has {len(panels)} panels, and ax= has {len(grid)}. Pass an array of axes.")
    used = grid[: len(panels)]
    for ax, panel, top in zip(used, panels, _tops(drawing), strict=True):
        _draw_panel(ax, panel, drawing, top)
        room = _TITLE_SHARE * legends.inches_of(ax)
        ax.set_title("\n".join(legends.wrapped(_title(panel, panels), room)), pad=3, linespacing=1)
        label = Latex(_X_LABELS[panel.over] + panel.held_out) if panel.over in _X_LABELS else panel.over
        ax.set_xlabel("\n".join(legends.wrapped(label, room)))
        ax.set_ylabel(_risk(panel))
    _drop_inner_labels(used, _alike(panels))
    for ax in grid[len(panels) :]:
        if not ax.has_data():
            ax.set_axis_off()
    if options.get("legend", True):
        handles, labels = _legend(drawing)
        if len(used) == 1 and len(used[0].figure.axes) > 1:
            legends.legend_above(used[0], handles, labels, clear_of_title=True)
        else:
            legends.legend_over_panels(used[0].figure, handles, labels)


def data(study: Study, **options: Any) -> pd.DataFrame:
    """A line for each point of each bound, with the measured figures beside it."""
    drawing, lines = _drawing(study, **options), []
    for panel in drawing.panels:
        for point in panel.points:
            value, (low, high) = point.quantile or (None, (None, None))
            measured = {"about": panel.view.words, "measured_mean": point.mean, "quantile": value}
            measured |= {"quantile_low": low, "quantile_high": high}
            measured |= {"lower_quantile": point.lower_quantile.shown} if point.lower_quantile else {}
            bounds = [
                {"label": row.label, "name": row.name, "route": row.way, "mean_bound": row.mean_bound}
                | {"verdict": str(row.verdict), "violations": row.violations, "splits": row.splits}
                | {"violated_by_any_route": point.is_violated(name)}
                for name, row in point.rows.items()
                if name in drawing.styles or name in drawing.others
            ]
            lines += [{**point.coordinates, panel.over: point.x} | bound | measured for bound in bounds or [{}]]
    return pd.DataFrame(lines)


def _drawing(
    study: Study,
    *,
    x: str | None = None,
    route: str | None = None,
    target: str | None = None,
    bounds: str | Iterable[str] | None = None,
    highlight: str | Iterable[str] | None = None,
    most: int | None = None,
    legend: bool = True,
) -> _Drawing:
    """`plot` describes the options."""
    panels = _in_reading_order(panels_of(study.showing(x=x, route=route, target=target)))
    if len(panels) > _MOST_PANELS:
        raise InputError(
            f"A figure has at most {_MOST_PANELS} panels, and this study {len(panels)}. Draw from study.to_frame()."
        )
    known, report = panels.bounds, panels[0].points[0].report

    def names(given: str | Iterable[str]) -> list[str]:
        return [report[name].key for name in ([given] if isinstance(given, str) else given)]

    own = [name for name, row in known.items() if not row.builtin]
    strong = own if highlight is None else names(highlight)
    if bounds is None:
        named = {*panels.leading(None if most is None else checks.count("most", most)), *strong}
        others = list(dict.fromkeys(row.key for row in panels.shown_rows if row.key not in named))
    else:
        named, others = set(names(bounds)), []

    styles: dict[str, dict[str, Any]] = {}
    for name, row in known.items():  # a second setting of a built-in bound must not look like the first
        style = bound_style(row.name if row.builtin and not row.settings else name)
        styles[name] = style | {"linewidth": 1.0, "markerfacecolor": "white"}
    styles |= zip(strong, standing_out(), strict=False)
    in_order = sorted((name for name in known if name in named), key=lambda name: name not in strong)
    return _Drawing(panels, {name: styles[name] for name in in_order}, others)


def _in_reading_order(panels: Panels) -> Panels:
    """A column for each pool, unless a row for each pool makes the figure wider."""
    pools = len({panel.names("pool") for panel in panels})
    if not len(panels) / pools <= pools <= _MOST_ACROSS:
        return panels
    kinds = [(panel.names("learner"), panel.settings) for panel in panels]
    return Panels(sorted(panels, key=lambda panel: kinds.index((panel.names("learner"), panel.settings))))


def _across(panels: Panels, most: int) -> int:
    """Whole rows of pools, or of one pool's panels, if they fit. Else the panels fill even rows."""
    pools = len({panel.names("pool") for panel in panels})
    by_pool = len(panels) == 1 or panels[0].names("pool") == panels[1].names("pool")
    natural = len(panels) // pools if by_pool else pools
    return natural if natural <= most else math.ceil(len(panels) / math.ceil(len(panels) / most))


def _draw_panel(ax: Axes, panel: Panel, drawing: _Drawing, top: float | None) -> None:
    x = _places(panel)
    _scale_x(ax, panel)
    if top is None:
        ax.set_yscale("log", nonpositive="clip")

    def along(values: Sequence[float | None]) -> tuple[Array, Array]:
        """A single point becomes a short stroke, so that its dash shows."""
        y = np.array(values, dtype=float)
        return (x, y) if len(x) > 1 else (x[0] + (x[0] or 1) * _STROKE * np.array([-1, 0, 1]), y.repeat(3))

    at, quantile = along([point.quantile and point.quantile.shown for point in panel.points])
    resolved = ~np.isnan(along([point.quantile and point.quantile.value for point in panel.points])[1])
    mean = along([point.mean for point in panel.points])[1]
    if top is None:  # a logarithmic axis has no place for 0
        mean, quantile = (np.where(values > 0, values, np.nan) for values in (mean, quantile))
    ax.plot(
        at,
        np.where(resolved, quantile, np.nan),
        "_" if resolved.sum() == 1 else "-",
        label="measured quantile",
        **_QUANTILE,
    )
    if not resolved.all():
        ax.plot(
            at, quantile, label="quantile, at least", markevery=(~resolved).tolist(), **_QUANTILE | legends.AT_LEAST
        )
    ax.plot(at, mean, label="measured mean", color=_MEAN["facecolor"], linewidth=0.6, zorder=1.2)
    if any(lower := [point.lower_quantile for point in panel.points]):
        ax.plot(*along([each and each.shown for each in lower]), label="lower quantile", **_LOWER_QUANTILE)

    for name in (*drawing.others, *drawing.styles):
        rows = [point.rows.get(name) for point in panel.points]
        values = [row.mean_bound if row else None for row in rows]
        if name in drawing.others:
            ax.plot(*along(values), **_OTHERS)
        elif any(rows):
            first = next(filter(None, rows))
            style: dict[str, Any] = {"markersize": 3, "markeredgewidth": 0.7} | drawing.styles[name]
            every = None if len(x) > 1 else [1]
            ax.plot(*along(values), label=plain(first.label), marker="o", markevery=every, **style)

    bottom, top = (0.0, top) if top else ax.get_ylim()
    ax.fill_between(at, bottom, mean, **_MEAN)
    ax.fill_between(at, mean, np.maximum(mean, quantile), **_SPREAD)
    for mark, places in _marks(panel, drawing).items():
        heights = [_EDGE * top if height is None or height > top else height for _, height in places]
        ax.plot([place for place, _ in places], heights, linestyle="", clip_on=False, zorder=4, **_MARKS[mark])
    ax.set_ylim(bottom, top)
    if (level := _vacuous_from(panel)) and level < top:
        ax.axhspan(level, top, zorder=0, **legends.SHADE)


def _marks(panel: Panel, drawing: _Drawing) -> dict[str, list[tuple[float, float | None]]]:
    """Where each mark goes. A bound that is violated where it is not drawn has no height."""
    found: dict[str, list[tuple[float, float | None]]] = {mark: [] for mark in _MARKS}
    for x, point in zip(_places(panel), panel.points, strict=True):
        for name in drawing.styles:
            row = point.rows.get(name)
            if point.is_violated(name):
                found["violated"].append((x, row.mean_bound if row else None))
            if row and not row.covers_every_split:
                found["on some splits only"].append((x, row.mean_bound))
            if row and row.verdict is Verdict.NONE:
                found["no verdict"].append((x, row.mean_bound))
    return {mark: places for mark, places in found.items() if places}


def _places(panel: Panel) -> Array:
    """Values that are no numbers stand at even steps."""
    return np.array(panel.x if is_numeric(panel.x) else range(len(panel.x)), dtype=float)


def _scale_x(ax: Axes, panel: Panel) -> None:
    x = _places(panel)
    ax.margins(x=0.04 if len(x) > 1 else 1)  # a stroke across the panel would read as constant in m
    if panel.over == RATIO:
        legends.scale_ratios(ax, x)
    elif panel.over == LOG_LEVEL:
        ax.set_xlim(0, 1.04 * x.max())
    elif not is_numeric(panel.x):
        room = legends.inches_of(ax) / (len(x) + 1)
        ax.set_xticks(x, ["\n".join(legends.wrapped(as_text(value), room)) for value in panel.x])
        ax.set_xlim(-0.5, len(x) - 0.5)
    else:
        ax.set_xscale("log" if x[-1] >= _LOG_RATIO * x[0] > 0 else "linear")
        legends.label_values(ax, x)


def _vacuous_from(panel: Panel) -> float | None:
    """The largest loss. None for a regressor whose bounds are on a scale of their own."""
    if "test_errors" in panel.points[0].report.run.columns:
        return 1.0
    return next((row.loss_scale for row in panel.view.rows if row.route in (Route.HOLD_OUT, Route.LEARNER)), None)


def _alike(panels: Panels) -> bool:
    return len({(panel.view.about, _vacuous_from(panel)) for panel in panels}) == 1


def _tops(drawing: _Drawing) -> list[float | None]:
    panels = drawing.panels
    return [_top(panels if _alike(panels) else Panels([panel]), drawing) for panel in panels]


def _top(panels: Panels, drawing: _Drawing) -> float | None:
    """The top of a linear axis that shows the named bounds until they are vacuous. None for a logarithmic axis."""
    curves = grouped((row for row in panels.shown_rows if row.key in drawing.styles), "key").values()
    values = [row.mean_bound or 0 for rows in curves for row in rows]
    if (level := _vacuous_from(panels[0])) is None and values:
        return None
    if level and any(all((row.mean_bound or 0) > _HEADROOM * level for row in rows) for rows in curves):
        return None  # a linear axis would not show that bound at all
    values += [max(p.quantile.shown, p.mean or 0) for p in panels.points if p.quantile]
    top = 1.08 * max(values, default=0)
    return _HEADROOM * level if level and top > level else top or 1.0


def _title(panel: Panel, panels: Panels) -> str:
    """The learner and the pool, m, and each other setting in which the panels differ."""
    title = panel.names("learner", "pool")
    for name, words in panel.settings.items():
        if name == "m" or any(other.settings.get(name) != words for other in panels):
            title += ", " + words
    return title


def _risk(panel: Panel) -> str:
    about = panel.view.about
    if not about.is_a_fit:
        return panel.view.words.replace(about.target.words, legends.axis_words(about.target)).rpartition(" in ")[0]
    return legends.axis_words(about.target) + (", hold-out fit" if about.predictor == HELD_OUT else "")


def _drop_inner_labels(axes: Sequence[Axes], same_y: bool) -> None:
    """Keep the label of the x axis under each column, and a shared y axis at the left."""
    specs = [ax.get_subplotspec() for ax in axes]
    places = [(spec.rowspan.start, spec.colspan.start) if spec else None for spec in specs]
    for ax, place in zip(axes, places, strict=True):
        if place and (place[0] + 1, place[1]) in places:
            ax.set_xlabel("")
        if place and same_y and (place[0], place[1] - 1) in places:
            ax.set_ylabel("")
            ax.tick_params(labelleft=ax.get_yscale() == "log")


def _legend(drawing: _Drawing) -> tuple[list[Any], list[str]]:
    panels, known = drawing.panels, drawing.panels.bounds
    false = known_false(panels.every_row)
    entries: list[tuple[Any, str]] = []
    for name, style in drawing.styles.items():
        if name in false or any(row.key == name for row in panels.shown_rows):
            label = known[name].marked(*[false[name]] if name in false else [], paper=True)
            entries.append((Line2D([], [], **style), label))
    if drawing.others:
        entries.append((Line2D([], [], **_OTHERS), counted(len(drawing.others), "more bound")))
    deltas = [point.report.delta for point in panels.points]
    quantile = quantile_name(*deltas).replace("-", "\N{MINUS SIGN}")
    resolved = {point.quantile.value is not None for point in panels.points if point.quantile}
    if True in resolved:
        entries.append((Line2D([], [], **_QUANTILE), f"measured {quantile}"))
    if False in resolved:
        entries.append((Line2D([], [], **_QUANTILE | legends.AT_LEAST), f"{quantile}, at least"))
    if lower := [point.lower_quantile for point in panels.points if point.lower_quantile]:
        name = quantile_name(*deltas, side="lower")
        words = f"{name}, at most" if any(each.value is None for each in lower) else f"measured {name}"
        entries.append((Line2D([], [], **_LOWER_QUANTILE), words))
    entries.append((Patch(**_MEAN), "measured mean"))
    tops = zip(map(_vacuous_from, panels), _tops(drawing), strict=True)
    if any(level and (top is None or top > level) for level, top in tops):
        entries.append((Patch(**legends.SHADE), "vacuous"))
    marks = {mark for panel in panels for mark in _marks(panel, drawing)}
    entries += [(Line2D([], [], linestyle="", **style), mark) for mark, style in _MARKS.items() if mark in marks]
    return [handle for handle, _ in entries], [label for _, label in entries]

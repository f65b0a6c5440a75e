"""`plot`: the table of the figures, by the type of the result that each one draws."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from boundlab.calibration.calibration import Calibration
from boundlab.certification.planning import Plan
from boundlab.checking.report import Report
from boundlab.checking.study import Study
from boundlab.comparison.comparison import Comparison
from boundlab.complexity.fixed_point import FixedPoint
from boundlab.complexity.local import LocalComplexity
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.result import Result
from boundlab.learners.prediction import Prediction
from boundlab.reporting.figures import figure
from boundlab.reporting.plots import comparison, curves, prediction, report, study, sweep_summary
from boundlab.reporting.venues import width_in_inches
from boundlab.simulation.run import Run
from boundlab.simulation.summary import SweepSummary, is_sweep, summarize


@dataclass(frozen=True)
class Plot:
    """Each function takes the result first, and the plot's options as keywords."""

    draw: Callable[..., None]  # on the axes that it is given
    layout: Callable[..., dict[str, Any]] | None = None  # from a width in inches to keywords for `figure`
    data: Callable[..., pd.DataFrame] | None = None  # the numbers drawn, where `to_frame()` is not that
    width: Callable[..., str] | None = None  # of a new figure, where that is not always a column


PLOTS: dict[type, Plot] = {
    Report: Plot(report.draw, report.layout, report.data),
    Study: Plot(study.draw, study.layout, study.data, study.width),
    Run: Plot(curves.draw_run, data=curves.run_data),
    SweepSummary: Plot(sweep_summary.draw, sweep_summary.layout),
    Comparison: Plot(comparison.draw, comparison.layout, comparison.data),
    Calibration: Plot(curves.draw_calibration, curves.calibration_layout),
    FixedPoint: Plot(curves.draw_fixed_point, curves.fixed_point_layout),
    LocalComplexity: Plot(curves.draw_local_complexity),
    Plan: Plot(curves.draw_plan),
    Prediction: Plot(prediction.draw, data=prediction.data),
}


def plot(
    result: Result | pd.DataFrame,
    ax: Axes | Array | None = None,
    *,
    venue: str = "icml",
    width: str | float | None = None,
    **options: object,
) -> Axes | Array:
    """Draw a result, on your own axes or on a new figure of a venue's size.

    Parameters
    ----------
    result : Result or pandas.DataFrame
        A `Report`, `Study`, `Run`, `SweepSummary`, `Comparison`, `Calibration`, `FixedPoint`, `LocalComplexity`, `Plan`
        or `Prediction`, or the table of `sweep`.
    ax : Axes or ndarray of Axes, optional
        The axes to draw on. A study needs one for each panel. By default a new figure is made.
    venue : {"icml", "aistats", "neurips", "jmlr"}, optional
        The conference or journal whose page a new figure must fit.
    width : {"column", "page", "half"} or float, optional
        As in `figure`. By default a column, and the page for a study with several panels or a long legend.
    **options
        Options of the result's own figure: see Notes.

    Returns
    -------
    Axes or ndarray of Axes
        The axes, or an array of them for a figure with several panels.

    Notes
    -----
    The options depend on the result:

    `Report`
        `route` and `target` are as in `Study.showing`, and `most` is the number of tightest bounds on each fit.
    `Study`
        `x`, `route` and `target` are as in `Study.showing`. Only `bounds` are drawn. Without it `most` are named, by
        default those that the text shows, and the others are faint. `highlight` names those that stand out, by default
        the user's. ``legend=False`` leaves out the legend.
    `Comparison`
        ``x="m/u"`` draws a sweep of the sizes over their ratio. ``legend=False`` leaves out the legend.
    A sweep or its `SweepSummary`
        `x` is the setting to draw over, by default the numeric one with the most values. `y` is "test_risk" or
        "difference".
    `Prediction`
        `points`, of shape (n, 2), places a pool that is not in the plane.

    Examples
    --------
    >>> import boundlab as bl
    >>> ax = bl.plot(bl.compare(["serfling", "hoeffding"], m=[100, 200, 400], u=1000), venue="neurips", width="page")
    >>> float(ax.figure.get_figwidth())
    5.5
    """
    result, chosen = _with_its_plot(result)
    if ax is None:
        if width is None:
            width = chosen.width(result, **options) if chosen.width else "column"
        layout = chosen.layout(result, width_in_inches(venue, width), **options) if chosen.layout else {}
        _, ax = figure(venue, width, **layout)
    chosen.draw(result, ax, **options)
    return ax


def plotted_data(result: Result | pd.DataFrame, **options: object) -> pd.DataFrame:
    """Give the numbers that `plot` draws.

    Parameters
    ----------
    result : Result or pandas.DataFrame
        What `plot` takes.
    **options
        The options that `plot` was given for this result.

    Returns
    -------
    pandas.DataFrame
        The numbers, for `data` in `save_figure`.

    Examples
    --------
    >>> import boundlab as bl
    >>> list(bl.reporting.plotted_data(bl.plan(n=100, target=0.3, risk=0.05)))
    ['m', 'success']
    """
    result, chosen = _with_its_plot(result)
    return chosen.data(result, **options) if chosen.data else result.to_frame()


def _with_its_plot(result: Result | pd.DataFrame) -> tuple[Result, Plot]:
    if is_sweep(result):
        result = summarize(result)
    for kind in type(result).__mro__:
        if kind in PLOTS:
            return result, PLOTS[kind]
    kinds = ", ".join(kind.__name__ for kind in PLOTS)
    raise InputError(
        f"plot draws a sweep or one of {kinds}; got {type(result).__name__}. For your own, use bl.figure()."
    )

"""Figures at a venue's size, and files that are the same on every run."""

import functools
import inspect
import io
import os
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from boundlab.core import checks, paths
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.reporting.style import RC
from boundlab.reporting.venues import width_in_inches

_PANEL_ASPECT = 0.7
_PANEL_HEIGHTS = (1.9, 2.7)  # inches: room for the labels, and no more than a third of a page
_PRINT_DPI, _SCREEN_DPI = 300, 160
_SAVING: dict[Any, Any] = {"pdf.fonttype": 42, "svg.hashsalt": "boundlab", "savefig.bbox": "standard"}
_NO_STAMPS = {
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "svg": {"Date": None, "Creator": None},
    "png": {"Software": None},
}


def _styled(*names: str) -> Callable[[type], type]:
    """Run these methods under our style. Matplotlib reads its global settings whenever an artist is made."""

    def in_style(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def styled(*arguments: Any, **options: Any) -> Any:
            with matplotlib.rc_context(RC | _SAVING):
                return method(*arguments, **options)

        return styled

    def decorate(cls: type) -> type:
        for name in names:
            setattr(cls, name, in_style(getattr(cls, name)))
        return cls

    return decorate


@_styled("clear", *(name for name, member in vars(Axes).items() if inspect.isfunction(member) and name[0] != "_"))
class PaperAxes(Axes):
    """Axes that keep the style for whatever is drawn on them later, and show their figure in a notebook."""

    def _repr_png_(self) -> bytes:
        return _render(self.figure.figure, "png", _SCREEN_DPI)


@_styled(
    "add_subplot", "add_axes", "colorbar", "legend", "text", "suptitle", "supxlabel", "supylabel", "draw", "savefig"
)
class PaperFigure(Figure):
    """A figure that pyplot does not know of, so it needs no display and no closing."""

    def add_subplot(self, *arguments: Any, **options: Any) -> Any:
        own = {} if {"projection", "polar", "axes_class"} & set(options) else {"axes_class": PaperAxes}
        return super().add_subplot(*arguments, **options, **own)

    def _repr_png_(self) -> bytes:
        return _render(self, "png", _SCREEN_DPI)


class _Panels(np.ndarray[Any, Any]):
    """An array of axes that has a `figure`, as one has, and shows it in a notebook."""

    @property
    def figure(self) -> Figure:
        first: Axes = self.flat[0]
        return first.figure.figure

    def _repr_png_(self) -> bytes:
        return _render(self.figure, "png", _SCREEN_DPI)


def figure(
    venue: str = "icml",
    width: str | float = "column",
    *,
    nrows: int = 1,
    ncols: int = 1,
    aspect: float | None = None,
    **subplot_options: object,
) -> tuple[Figure, Axes | Array]:
    """Make a figure of exactly a venue's width, and its axes.

    Pyplot does not know of the figure, so it needs no display and no closing.

    Parameters
    ----------
    venue : {"icml", "aistats", "neurips", "jmlr"}, optional
        The conference or journal whose page it must fit.
    width : {"column", "page", "half"} or float, optional
        One column, the whole text width, half of that less a gutter, or from 1 to 20 inches.
    nrows, ncols : int, optional
        The numbers of rows and columns of panels.
    aspect : float, optional
        The height of one panel over its width, labels included. By default 0.7, with the height kept between 1.9 and
        2.7 inches.
    **subplot_options
        Keywords for `Figure.subplots`, such as `sharey` and `width_ratios`.

    Returns
    -------
    fig : matplotlib.figure.Figure
        The figure.
    ax : matplotlib.axes.Axes or ndarray of Axes
        Its axes, as `plt.subplots` returns them. They keep the style for whatever is drawn on them later.

    Examples
    --------
    >>> import boundlab as bl
    >>> fig, ax = bl.figure("neurips", "page", aspect=0.4)
    >>> fig.get_size_inches().tolist()
    [5.5, 2.2]
    """
    inches = width_in_inches(venue, width)
    nrows, ncols = checks.count("nrows", nrows), checks.count("ncols", ncols)
    if aspect is None:
        height = min(max(_PANEL_ASPECT * inches / ncols, _PANEL_HEIGHTS[0]), _PANEL_HEIGHTS[1])
    else:
        height = checks.positive_number("aspect", aspect) * inches / ncols
    fig = PaperFigure(figsize=(inches, nrows * height), layout="constrained", facecolor="white")
    FigureCanvasAgg(fig)
    axes = fig.subplots(nrows, ncols, **subplot_options)  # type: ignore[call-overload]
    return fig, axes.view(_Panels) if isinstance(axes, np.ndarray) else axes


def save_figure(
    fig: Figure | Axes | Array, path: str | os.PathLike[str], *, data: "pd.DataFrame | None" = None
) -> None:
    """Write a figure as PDF, SVG or PNG.

    The file has the figure's exact size, no Type 3 font and no date. Missing folders are made.

    Parameters
    ----------
    fig : Figure, Axes or ndarray of Axes
        A figure, or axes of it such as `plot` returns.
    path : str or path
        The file, which ends in .pdf, .svg or .png.
    data : pandas.DataFrame, optional
        The numbers behind the figure. They go to NAME.plot-data.csv beside it.

    Examples
    --------
    >>> import boundlab as bl
    >>> import pathlib, tempfile
    >>> fig, ax = bl.figure()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     bl.save_figure(fig, pathlib.Path(folder, "empty.svg"))
    ...     [path.name for path in pathlib.Path(folder).iterdir()]
    ['empty.svg']
    """
    target = paths.output_path("figure", path, paths.FIGURE_SUFFIXES)
    if isinstance(fig, np.ndarray) and fig.size:  # the panels that `plot` returns
        fig = fig.flat[0]
    if not isinstance(fig, Figure | Axes):
        raise InputError(f"save_figure takes a figure or its axes, got {type(fig).__name__}. bl.plot draws a result.")
    files = {target: _render(fig.figure.figure, target.suffix[1:].lower(), _PRINT_DPI)}
    if data is not None:
        from boundlab.reporting.tables import table

        files[paths.data_beside(target)] = table(data, format="csv").encode()
    for file, content in files.items():
        paths.write(file, content)


def _render(fig: Figure, kind: str, dpi: int) -> bytes:
    # Constrained layout starts from where the last one ended, so put the axes back or each save would differ.
    places = [(ax, ax.get_position(original=True), ax.get_in_layout()) for ax in fig.axes]
    content = io.BytesIO()
    with matplotlib.rc_context(_SAVING):
        fig.savefig(content, format=kind, dpi=dpi, metadata=_NO_STAMPS[kind])
    for ax, position, in_layout in places:
        ax.set_position(position)
        ax.set_in_layout(in_layout)
    return content.getvalue()

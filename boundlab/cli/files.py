"""How every command writes its figure and its table. Paths are checked before the work starts."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import FigurePath
from boundlab.cli.output import remark
from boundlab.core import paths


def _checked_table(path: Path | None) -> Path | None:
    return path and paths.output_path("table", path, paths.TABLE_FORMATS)


def _checked_bibliography(path: Path | None) -> Path | None:
    return path and paths.output_path("bibliography", path, [".bib"])


BibPath = Annotated[
    Path | None, typer.Option("--bib", callback=_checked_bibliography, help="Write the bounds' sources to a .bib file.")
]
TablePath = Annotated[
    Path | None, typer.Option("--table", callback=_checked_table, help="Write a table to a .tex, .md or .csv file.")
]


@dataclass(frozen=True)
class FigureOptions:
    """--figure, --venue and --width, for a command under `with_option_groups`."""

    figure: FigurePath = None
    venue: Annotated[str, typer.Option(help=f"Size the figure for one of {', '.join(bl.reporting.VENUES)}.")] = "icml"
    width: Annotated[str, typer.Option(help="The figure's width: column, page, half, or inches.")] = "column"

    def __post_init__(self) -> None:
        bl.reporting.width_in_inches(self.venue, self.width)
        if self.figure is not None:
            paths.output_path("figure", self.figure, paths.FIGURE_SUFFIXES)

    def write(self, result: Any, **options: Any) -> None:
        write_figure(result, self.figure, venue=self.venue, width=self.width, **options)


def write_figure(result: Any, path: Path | None, *, venue: str = "icml", width: str = "column", **options: Any) -> None:
    """Draw the result, with its data beside it. The options are those of its plot."""
    if path is None:
        return
    import numpy as np

    axes = bl.plot(result, venue=venue, width=width, **options)
    bl.save_figure(np.ravel(axes)[0], path, data=bl.reporting.plotted_data(result, **options))
    remark(f"Wrote {path} and {paths.data_beside(path)}")


def write_table(result: Any, path: Path | None) -> None:
    if path is not None:
        paths.write(path, bl.table(result, format=paths.TABLE_FORMATS[path.suffix.lower()]).encode())
        remark(f"Wrote {path}")


def write_bibliography(result: Any, path: Path | None) -> None:
    if path is not None:
        paths.write(path, bl.bibtex(result).encode())
        remark(f"Wrote {path}")

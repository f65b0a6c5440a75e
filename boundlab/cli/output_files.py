"""How every command writes its files. Paths are checked before the work starts."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.output import remark
from boundlab.core import paths


def _output(name: str, what: str, suffixes: Collection[str]) -> Any:
    def checked(path: Path | None) -> Path | None:
        return path and paths.output_path(what, path, suffixes)

    return typer.Option(name, callback=checked, help=f"Write the {what} to this file ({', '.join(suffixes)}).")


FigurePath = Annotated[Path | None, _output("--figure", "figure", paths.FIGURE_SUFFIXES)]
TablePath = Annotated[Path | None, _output("--table", "table", paths.TABLE_FORMATS)]
BibPath = Annotated[Path | None, _output("--bib", "bibliography", [".bib"])]
LabelsPath = Annotated[Path | None, _output("--out", "table of labels", [".csv"])]


@dataclass(frozen=True)
class FigureOptions:
    """--figure, --venue and --width, for a command under `with_option_groups`."""

    figure: FigurePath = None
    venue: Annotated[str, typer.Option(help=f"Size the figure for one of {', '.join(bl.reporting.VENUES)}.")] = "icml"
    width: Annotated[
        str | None,
        typer.Option(help="The figure's width: column, page, half, or inches.  [default: column; page for a study]"),
    ] = None

    def __post_init__(self) -> None:
        bl.reporting.width_in_inches(self.venue, "column" if self.width is None else self.width)

    def write(self, result: Any) -> None:
        """Draw the result, with its data beside it."""
        if self.figure is None:
            return
        axes = bl.plot(result, venue=self.venue, width=self.width)
        bl.save_figure(axes, self.figure, data=bl.reporting.plotted_data(result))
        remark(f"Wrote {self.figure} and {paths.data_beside(self.figure)}")


def write_table(result: Any, path: Path | None) -> None:
    if path is not None:
        write_text(bl.table(result, format=paths.TABLE_FORMATS[path.suffix.lower()]), path)


def write_bibliography(result: Any, path: Path | None) -> None:
    if path is not None:
        write_text(bl.bibtex(result), path)


def write_text(text: str, path: Path) -> None:
    paths.write(path, text.encode())
    remark(f"Wrote {path}")

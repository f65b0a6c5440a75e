"""Results go to stdout, as text or JSON, and to files, whose paths are checked first. Remarks go to stderr."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import refuse_unused
from boundlab.core import paths
from boundlab.core.result import Abridged
from boundlab.core.text import printable

AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
InFull = Annotated[bool, typer.Option("--all", help="Print all the detail, and not just what was found.")]


def emit(result: Any, as_json: bool, in_full: bool = False) -> None:
    if as_json:
        emit_json(result.to_dict())
    else:
        typer.echo(str(result.in_full() if in_full and isinstance(result, Abridged) else result))


def emit_json(data: Any) -> None:
    typer.echo(json.dumps(_plain(data), indent=2, allow_nan=False))


def remark(text: object) -> None:
    typer.echo(printable(text), err=True)


def _plain(data: Any) -> Any:
    """JSON has no arrays of NumPy's and no infinity: they become lists and null."""
    data = data.tolist() if hasattr(data, "tolist") else data
    if isinstance(data, dict):
        return {key: _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data


def _output(name: str, what: str, suffixes: Collection[str]) -> Any:
    def checked(path: Path | None) -> Path | None:
        return path and paths.output_path(what, path, suffixes)

    return typer.Option(name, callback=checked, help=f"Write the {what} to this file ({', '.join(suffixes)}).")


TablePath = Annotated[Path | None, _output("--table", "table", paths.TABLE_FORMATS)]
LabelsPath = Annotated[Path | None, _output("--out", "table of labels", [".csv"])]


@dataclass(frozen=True)
class FigureOptions:
    """--figure, --venue and --width, for a command under `with_option_groups`."""

    figure: Annotated[Path | None, _output("--figure", "figure", paths.FIGURE_SUFFIXES)] = None
    venue: Annotated[str, f"Size the figure for one of {', '.join(bl.reporting.VENUES)}."] = "icml"
    width: Annotated[
        str | None, "The figure's width: column, page, half, or inches.  [default: column; page for a study]"
    ] = None

    def __post_init__(self) -> None:
        bl.reporting.width_in_inches(self.venue, "column" if self.width is None else self.width)

    def write(self, result: Any, **options: Any) -> None:
        if self.figure is None:
            return
        axes = bl.plot(result, venue=self.venue, width=self.width, **options)
        bl.save_figure(axes, self.figure, data=bl.reporting.plotted_data(result, **options))
        remark(f"Wrote {self.figure} and {paths.data_beside(self.figure)}")


@dataclass(frozen=True)
class PaperOptions(FigureOptions):
    table: TablePath = None
    bib: Annotated[Path | None, _output("--bib", "bibliography", [".bib"])] = None

    def write(self, result: Any, **options: Any) -> None:
        super().write(result, **options)
        write_table(result, self.table)
        if self.bib is not None:
            write_text(bl.bibtex(result), self.bib)


@dataclass(frozen=True)
class ViewOptions:
    x: Annotated[str | None, "What a study's curves run over: m, m/u, delta or a parameter of --vary."] = None
    route: Annotated[str | None, "Show the bounds by this route alone, such as hold-out or reference."] = None
    target: Annotated[str | None, "Show the bounds on this, such as excess_risk, or sup_gap for a whole class."] = None
    everything: InFull = False

    def check(self, *, study: bool, draws_a_report: bool, axes: Collection[str] | None = None) -> None:
        from boundlab.core.checks import choice

        if not study:
            refuse_unused({"x": self.x}, "a study, over several pools, learners, m or delta")
        if not (study or draws_a_report):
            refuse_unused({"route": self.route, "target": self.target}, "a study, or the --figure of a report")
        offered = {"--x": (self.x, axes), "--route": (self.route, bl.Route), "--target": (self.target, bl.Target)}
        for option, (value, known) in offered.items():
            if value is not None and known is not None:
                choice(option, value, known)

    def show(self, result: Any, as_json: bool, files: PaperOptions) -> None:
        if isinstance(result, bl.Study):
            result = result.showing(x=self.x, route=self.route, target=self.target)
        emit(result, as_json, self.everything)
        files.write(result, **({"route": self.route, "target": self.target} if isinstance(result, bl.Report) else {}))


def write_table(result: Any, path: Path | None) -> None:
    if path is not None:
        write_text(bl.table(result, format=paths.TABLE_FORMATS[path.suffix.lower()]), path)


def write_text(text: str, path: Path) -> None:
    paths.write(path, text.encode())
    remark(f"Wrote {path}")

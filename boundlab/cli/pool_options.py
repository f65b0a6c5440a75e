"""How every command names and reads its pool."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.options import comma_separated
from boundlab.cli.output import remark

PoolSource = Annotated[
    str, typer.Argument(metavar="POOL", help="A file, or a built-in pool such as digits, two-moons or moons:5000.")
]


@dataclass(frozen=True)
class PoolOptions:
    label: Annotated[
        str | None, typer.Option(help="The column or array of labels: a name, a position from 0, or 'none'.")
    ] = None
    labels: Annotated[Path | None, typer.Option(help="A second file that holds the labels.")] = None
    unlabeled: Annotated[
        str | None, typer.Option(help="The label that marks unlabeled rows, such as -1 or NA; or 'none'.")
    ] = None
    kind: Annotated[str | None, typer.Option(help="What the file holds: features, graph or gram.")] = None
    ignore: Annotated[str, typer.Option(help="Columns or arrays to leave out.", show_default=False)] = ""
    keep: Annotated[str, typer.Option(help="Columns that are features, whatever their name.", show_default=False)] = ""
    nodes: Annotated[
        str | None, typer.Option(help="How many nodes an edge list has, or 'named' if its numbers are only names.")
    ] = None
    header: Annotated[bool | None, typer.Option("--header/--no-header", help="Whether the table has one.")] = None
    decimal: Annotated[str | None, typer.Option(help="The decimal mark: '.' or ','.")] = None
    classes: Annotated[str | None, typer.Option(help="Keep only these classes, such as 3,8.")] = None

    def load(self, source: str, *, square: str | None = None) -> "bl.Pool":
        """Read the pool and say what was read.

        A command that studies the points alone says in `square` how it reads a symmetric matrix. Others need labels.
        """
        options = asdict(self)
        options |= {"ignore": comma_separated(self.ignore), "keep": comma_separated(self.keep)}
        del options["classes"]
        pool = bl.load(source, square=square, **options)
        if square is None and not len(pool.classes):
            raise bl.InputError(
                f"There are no labels in {pool}. Name their column with --label, or their file with --labels."
            )
        if self.classes is not None:
            pool = pool.keep_classes(*comma_separated(self.classes))
        remark(f"Read {pool}")
        return pool

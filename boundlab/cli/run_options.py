"""How the commands that simulate name their splits, their workers and their folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.learner_options import parsed
from boundlab.cli.options import Seed, comma_separated, refuse_unused, size_option, whole

StoredFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out made.")]
Splits = Annotated[str, "How many splits to draw, 'all', or the name of one of the pool's splits."]
Vary = Annotated[list[str] | None, "A parameter of the learner and its values, such as sigma=0.1,0.3. May repeat."]
Jobs = Annotated[int | None, "How many workers; -1 is one for each core.  [default: -1; 1 for your own learner]"]


def count_or_name(splits: str) -> int | str:
    try:
        return whole(splits)
    except typer.BadParameter:
        return splits


def parameter_grid(options: list[str] | None) -> dict[str, list[Any]]:
    grid = {}
    for option in options or []:
        name, _, values = option.partition("=")
        name = "k" if name == "knn" else name.replace("-", "_")
        if not values or name in grid:
            raise bl.InputError(
                f"--vary names each parameter once, with its values, as in sigma=0.1,0.3; got {option!r}."
            )
        grid[name] = listed_values(values)
    return grid


def listed_values(text: str) -> list[Any]:
    values = map(parsed, comma_separated(text))
    return [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]


@dataclass(frozen=True)
class RunOptions:
    seed: Seed = 0
    jobs: Jobs = None
    out: Annotated[Path | None, "Store the run in this folder, or resume the one there."] = None

    def keywords(self, splits: str) -> dict[str, Any]:
        return asdict(self) | {"splits": count_or_name(splits), "progress": True}


@dataclass(frozen=True)
class DesignOptions:
    per_class: Annotated[
        str | None, typer.Option(metavar="N", help="In place of --m, label this many rows of each class.")
    ] = None
    held_out: Annotated[
        int | None, size_option("With --per-class: score on this many more rows, drawn uniformly from the rest.")
    ] = None

    def designs(self) -> "list[bl.PerClass]":
        """One for each number of --per-class."""
        if self.per_class is None:
            refuse_unused({"held_out": self.held_out}, "--per-class. With --m, --fit-size says how many are fitted on")
            return []
        sizes = comma_separated(self.per_class) or [self.per_class]
        return [bl.PerClass(whole(size), held_out=self.held_out or 0) for size in sizes]

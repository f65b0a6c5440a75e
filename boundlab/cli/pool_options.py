"""How every command names and reads its pool."""

import warnings
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

import boundlab as bl
from boundlab.cli.options import comma_separated, refuse_unused
from boundlab.cli.output import remark

PoolSource = Annotated[
    str, typer.Argument(metavar="POOL", help="A file, or a built-in pool such as digits, two-moons or moons:5000.")
]
PoolSources = Annotated[
    list[str], typer.Argument(metavar="POOL", help="One or more files, or built-in pools such as digits.")
]
FOR_PREDICTIONS = ("label", "ignore", "unlabeled", "spelling", "count_from", "header", "decimal", "encoding", "sheet")


@dataclass(frozen=True)
class PoolOptions:
    label: Annotated[str | None, "The column or array of labels: a name, a position from 0, or 'none'."] = None
    labels: Annotated[Path | None, "A second file that holds the labels."] = None
    unlabeled: Annotated[str | None, "The label that marks unlabeled rows, such as -1 or NA; or 'none'."] = None
    spelling: Annotated[str | None, "Whether labels such as dog and DOG are two classes (exact) or one (loose)."] = None
    kind: Annotated[str | None, "What the file holds: features, graph or gram."] = None
    ignore: Annotated[str, typer.Option(help="Columns or arrays to leave out, such as a,b.", show_default=False)] = ""
    keep: Annotated[str, typer.Option(help="Columns that are features, whatever their name.", show_default=False)] = ""
    nodes: Annotated[str | None, "How many nodes an edge list has, or 'named' if its numbers are only names."] = None
    weight: Annotated[str | None, "The column or array of edge weights, or 'none'."] = None
    count_from: Annotated[int | None, "The number that stands for the first row: 0 or 1."] = None
    header: Annotated[bool | None, typer.Option("--header/--no-header", help="Whether the table has a header.")] = None
    decimal: Annotated[str | None, "The decimal mark: '.' or ','."] = None
    encoding: Annotated[str | None, "The encoding of text files, such as cp1252.  [default: UTF-8]"] = None
    sheet: Annotated[str | None, "The sheet of a workbook."] = None
    classes: Annotated[str | None, "Keep only these classes, such as 3,8."] = None
    largest_component: Annotated[bool | None, "Keep only the largest connected part of the graph."] = None
    standardize: Annotated[bool | None, "Give each feature mean 0 and variance 1."] = None
    standardize_targets: Annotated[bool | None, "Standardize a regression's targets, test rows too."] = None

    def only(self, *names: str, others_are_for: str) -> dict[str, Any]:
        """The options that apply to a file that is no pool. Any other is refused."""
        options = asdict(self)
        refuse_unused({name: value for name, value in options.items() if name not in names}, others_are_for)
        return {name: options[name] for name in names}

    def load(self, source: str, *, square: str | None = None, needs_labels: bool = True) -> "bl.Pool":
        """Read the pool and say what was read. `square` is how the command reads a symmetric matrix."""
        options = asdict(self)
        options |= {"ignore": comma_separated(self.ignore), "keep": comma_separated(self.keep)}
        del options["classes"], options["largest_component"], options["standardize"], options["standardize_targets"]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "One feature drowns")  # the printed pool says so
            pool = bl.load(source, square=square, **options)
        if needs_labels and not len(pool.classes):
            raise bl.InputError(
                f"There are no labels in {pool}. Name their column with --label, or their file with --labels."
            )
        if self.classes is not None:
            pool = pool.keep_classes(*comma_separated(self.classes))
        if self.largest_component:
            pool = pool.largest_component()
        if self.standardize:
            pool = pool.standardized()
        if self.standardize_targets:
            pool = pool.with_standardized_targets()
        remark(f"Read {pool}")
        return pool

    def load_each(self, sources: list[str]) -> "list[bl.Pool] | dict[str, bl.Pool]":
        """Pools that share a name, such as moons:100 and moons:200, are called by their arguments."""
        pools = [self.load(source) for source in sources]
        share_a_name = len({pool.name for pool in pools}) < len(pools) == len(set(sources))
        if share_a_name and not any(Path(source).is_absolute() for source in sources):  # no output shows such a path
            return dict(zip(sources, pools, strict=True))
        return pools


def training_split(pool: "bl.Pool", train: str | None) -> str | None:
    """The split that --train names, or else the one that a fully labeled pool marks."""
    if train is None and (train := pool.marked_for_training):
        remark(f"Every row has a label, so only those of the split {train!r} are used.")
    return train

"""How the commands that simulate name their splits, their workers and their folder."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from boundlab.cli.options import Seed, whole

StoredFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out made.")]
Splits = Annotated[str, typer.Option(help="How many splits to draw, 'all', or the name of one of the pool's splits.")]
Jobs = Annotated[int, typer.Option(help="How many workers; -1 is one for each core.")]


def count_or_name(splits: str) -> int | str:
    try:
        return whole(splits)
    except typer.BadParameter:
        return splits


@dataclass(frozen=True)
class RunOptions:
    seed: Seed = 0
    jobs: Jobs = 1
    out: Annotated[Path | None, typer.Option(help="Store the run in this folder, or resume the one there.")] = None

    def keywords(self, splits: str) -> dict[str, Any]:
        return asdict(self) | {"splits": count_or_name(splits), "progress": True}

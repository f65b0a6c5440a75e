"""How the commands that simulate name their splits, their workers and their folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from boundlab.cli.options import Seed

StoredFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A folder that --out made.")]


@dataclass(frozen=True)
class RunOptions:
    splits: Annotated[
        str | None,
        typer.Option(help="A count, 'all', or the name of one of the pool's splits.  [default: 10000; sweep: 1000]"),
    ] = None
    seed: Seed = 0
    jobs: Annotated[int, typer.Option(help="Workers; -1 is one for each core.")] = 1
    out: Annotated[Path | None, typer.Option(help="Store the run in this folder, or resume the one there.")] = None

    def keywords(self) -> dict[str, Any]:
        given: dict[str, Any] = {"seed": self.seed, "jobs": self.jobs, "out": self.out, "progress": True}
        if self.splits is not None:
            given["splits"] = int(self.splits) if self.splits.removeprefix("-").isdecimal() else self.splits
        return given

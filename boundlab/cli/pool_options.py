"""How every command names and reads its pool."""

from dataclasses import dataclass
from typing import Annotated

import typer

import boundlab as bl
from boundlab.cli.options import comma_separated
from boundlab.cli.output import remark

PoolSource = Annotated[str, typer.Argument(metavar="POOL", help="A built-in pool, such as digits, or a file.")]


@dataclass(frozen=True)
class PoolOptions:
    classes: Annotated[str | None, typer.Option(help="Keep only these classes, such as 3,8.")] = None

    def load(self, source: str) -> "bl.Pool":
        """Read the pool and say what was read."""
        pool = bl.load(source)
        if self.classes is not None:
            pool = pool.keep_classes(*comma_separated(self.classes))
        remark(f"Read {pool}")
        return pool

"""What a caller asks of a reader, and what a reader finds."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from boundlab.core.arrays import Array, Matrix
from boundlab.pools.labels import Encoded
from boundlab.pools.readers.classes import parse_labels


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `load`."""

    kind: str | None = None
    label: str | int | None = None
    unlabeled: Any = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    nodes: int | str | None = None
    header: bool | None = None
    decimal: str | None = None

    @property
    def named_label(self) -> list[str | int]:
        return [] if self.label is None or self.label == "none" else [self.label]


@dataclass(frozen=True)
class Edges:
    ends: Array  # (2, edges), node numbers or names
    weights: Array | None


@dataclass
class Contents:
    """Filled in by a reader. `matrix` is one whose kind the file does not tell."""

    name: str
    matrix: Matrix | None = None
    checked: bool = False  # whether `matrix` is new, finite, float64 and in C order
    parts: dict[str, Matrix] = field(default_factory=dict)  # by kind
    edges: Edges | None = None
    labels: Encoded | None = None
    splits: dict[str, Array] = field(default_factory=dict)
    ids: pd.Index | None = None
    notes: list[str] = field(default_factory=list)

    def take_labels(self, values: Any, request: Request, **conventions: Any) -> None:
        self.labels, notes = parse_labels(values, unlabeled=request.unlabeled, **conventions)
        self.notes += notes

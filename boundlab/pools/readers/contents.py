"""What a caller asks of a reader, and what a reader finds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.labels import SPELLINGS, Encoded
from boundlab.pools.readers.opening import suffix
from boundlab.pools.readers.tables import as_text
from boundlab.pools.readers.words import either_option

KINDS = {"features": "features", "graph": "a graph", "gram": "a Gram matrix"}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    kind: str | None = None
    square: str | None = None
    label: str | int | None = None
    unlabeled: Any = None
    spelling: str | None = None
    ignore: tuple[str | int, ...] = ()
    keep: tuple[str | int, ...] = ()
    nodes: int | str | None = None
    weight: str | int | None = None
    count_from: int | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    labels_apart: pd.Series | str | int | None = None  # the column of labels that come from elsewhere

    def __post_init__(self) -> None:
        for name, choices in {"spelling": SPELLINGS, "kind": KINDS, "square": KINDS, "decimal": ".,"}.items():
            if (value := getattr(self, name)) is not None:
                checks.choice(name, value, choices)
        if self.count_from not in (None, 0, 1):
            raise InputError(f"count_from must be 0 or 1, got {self.count_from!r}.")

    @property
    def named_label(self) -> list[str | int]:
        return [] if self.label is None or self.label == "none" else [self.label]

    def first_row(self, file_name: str) -> int:
        """The number that stands for the first row: as stated, or else as is usual in the file's format."""
        return usual_first(file_name) if self.count_from is None else self.count_from


@dataclass(frozen=True)
class ListedEdges:
    ends: Array  # (2, edges), node numbers or names
    weights: Array | None
    usual_first: int | None = None  # where the format counts from, if it has a convention
    nodes: pd.Index | None = None  # if the source lists its nodes in order; the ends are then rows


@dataclass
class Contents:
    """Filled in by a reader. `matrix` is one whose kind the file does not tell."""

    name: str
    matrix: Matrix | None = None
    checked: bool = False  # whether `matrix` is new, finite, float64 and in C order
    feature_names: list[str] = field(default_factory=list)  # of the columns of `matrix`, if it is a table's
    parts: dict[str, Matrix] = field(default_factory=dict)  # by kind
    edges: ListedEdges | None = None
    points: int | None = None  # how many nodes the edges are among, if the file says
    first_node: int | None = None  # the number of the node in row 0, if the nodes are numbered
    labels: Encoded | None = None
    splits: dict[str, Array] = field(default_factory=dict)
    ids: pd.Index | None = None
    item_ids: dict[str, Array] = field(default_factory=dict)  # by column, those that should not repeat
    notes: list[str] = field(default_factory=list)

    @cached_property
    def point_names(self) -> pd.Index:
        if self.edges is not None:
            return as_text(pd.unique(self.edges.ends.ravel()) if self.edges.nodes is None else self.edges.nodes)
        return as_text(() if self.ids is None else self.ids)


def usual_first(name: str) -> int:
    """Where a container of arrays counts from: MATLAB from 1, NumPy and Python from 0."""
    return int(suffix(name) == ".mat")


def first_number(what: str, numbers: Array, n: int, *, stated: int | None, usual: int | None) -> int:
    """The number of the first of n rows: as stated, else as a 0 or an n shows, else as is usual in the format."""
    if stated is not None:
        return stated
    if numbers.min() <= 0:
        return 0
    if numbers.max() >= n:
        return 1
    if usual is None:
        raise InputError(f"{what} may count from 0 or from 1, since neither 0 nor {n} is among them. {say_which()}")
    return usual


def say_which() -> str:
    return f"Pass {either_option('count_from', 0, 1)}."

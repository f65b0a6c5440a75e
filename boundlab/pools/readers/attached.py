"""Labels that come apart from the points: in a second file, a sequence or a mapping."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.labels import UNLABELED
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.columns import row_names, take_annotations
from boundlab.pools.readers.contents import Contents, Request
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.opening import holds_arrays, open_text, suffix
from boundlab.pools.readers.tables import Table
from boundlab.pools.readers.variables import take_array_labels, take_array_splits
from boundlab.pools.readers.words import listed, option

_IN_MEMORY = "the labels"


def read_labels(source: Any, request: Request) -> Contents:
    """The labels, with any splits, and with `ids` if they say which point each is for."""
    if isinstance(source, str | os.PathLike):
        found = (_from_arrays if holds_arrays(Path(source)) else _from_text)(Path(source), request)
    elif isinstance(source, pd.DataFrame):
        found = _from_table(Table.of(source), request)
    else:
        found = Contents(_IN_MEMORY)
        if isinstance(source, Mapping):
            found.ids, source = pd.Index(list(source), name="node"), list(source.values())
        found.take_labels(source, request)
    return found


def attach(found: Contents, extra: Contents, n: int) -> None:
    """Give the n points of `found` the labels and splits of `extra`."""
    assert extra.labels is not None
    codes = extra.labels.codes
    if extra.ids is None and found.edges is not None and not isinstance(found.ids, pd.RangeIndex):
        raise InputError(f"The nodes of {found.name} have names and no order. Give two columns, node and label.")
    if extra.ids is None and np.all(codes[n:] == UNLABELED):  # empty lines at the end
        codes = codes[:n]
    if extra.ids is None and len(codes) != n:
        raise InputError(
            f"The lengths do not match: {found.name} has {n:,} points, and there are {len(codes):,} labels in "
            f"{extra.name}. Give one for each point, or two columns, node and label. A header is named 'label'."
        )
    rows = np.arange(n) if extra.ids is None else _rows(found, extra, extra.ids, n)
    placed = np.full(n, UNLABELED, dtype=np.int32)
    placed[rows] = codes
    found.labels = extra.labels._replace(codes=placed)
    found.splits |= {name: rows[members] for name, members in extra.splits.items()}
    found.notes += [f"labels from {extra.name}"] * (extra.name != _IN_MEMORY) + extra.notes


def _rows(found: Contents, extra: Contents, keys: pd.Index, n: int) -> Array:
    if keys.has_duplicates:
        raise InputError(f"Each point takes one label, but {keys[keys.duplicated()][0]} is twice in {extra.name}.")
    known = found.ids
    if known is None:
        if keys.name is None and len(keys) == n and not keys.is_monotonic_increasing:
            raise InputError(
                f"The index of {extra.name} is out of order, and {found.name} has none to match it with. "
                "Name that column 'row' if it holds row numbers, or remove it if the labels are in order."
            )
        if len(keys) == n and (keys.name is None or keys.dtype.kind not in "iu"):
            extra.notes.append("matched the labels to the points by their order")
            return np.arange(n)
        first = int(keys.dtype.kind in "iu" and keys.min() > 0 and keys.max() == n)
        in_doubt = keys.dtype.kind in "iu" and keys.min() > 0 and keys.max() < n
        if in_doubt and extra.name != _IN_MEMORY and suffix(Path(found.name)) in (".mtx", ".mat"):
            raise InputError(
                f"{found.name} counts its points from 1, and {extra.name} may count from 0 or from 1. To settle it, "
                f"list point 0 or point {n} too, with an empty label if it has none."
            )
        extra.notes.append(f"matched the labels to rows counted from {first}")
        known = pd.RangeIndex(first, first + n)
    if known.has_duplicates:
        raise InputError(f"Labels are matched by id, but {known[known.duplicated()][0]} is twice in {found.name}.")
    if not (known.dtype.kind in "iu" and keys.dtype.kind in "iu"):
        known, keys = known.astype(str).str.strip(), keys.astype(str).str.strip()
    rows = known.get_indexer(keys)
    if (rows < 0).any():
        raise InputError(
            f"There is a label for {keys[rows < 0][0]} in {extra.name}, and no such point in {found.name}."
        )
    return np.asarray(rows)


def _from_arrays(path: Path, request: Request) -> Contents:
    found, arrays = Contents(path.name), read_arrays(path)
    take_array_labels(arrays, replace(request, label=next(iter(arrays))) if len(arrays) == 1 else request, found)
    if found.labels is None:
        raise InputError(f"{path.name} has no array y or labels. It has {listed(arrays)}: {option('label', 'NAME')}.")
    take_array_splits(arrays, len(found.labels.codes), found)
    return found


def _from_text(path: Path, request: Request) -> Contents:
    table = read_table(path, as_written=request.named_label or [-1], decimal=request.decimal)
    if len(table.columns) == 1 and table.first_line:  # here an empty line is an unlabeled point
        with open_text(path) as file:
            lines = sum(1 for _ in file) - table.first_line + 1
        table = replace(table, frame=table.frame.reindex(range(lines)))
    return _from_table(table, request)


def _from_table(table: Table, request: Request) -> Contents:
    found = Contents(table.name, notes=list(table.notes))
    columns = table.columns
    pair = len(columns) == 2 and (not table.has_header or words.matching(words.IDENTIFIER, columns[:1]))
    if request.label is None and (len(columns) == 1 or (pair and not words.matching(words.IDENTIFIER, columns[1:]))):
        request = replace(request, label=columns[-1])
    rest = take_annotations(table, columns, request, found)
    if found.labels is None:
        raise InputError(
            f"There is no label column among {listed(columns)} in {table.name}: {option('label', 'NAME')}."
        )
    if found.ids is None and rest and len(columns) == 2:
        found.ids = row_names(table, rest.pop())
    found.notes = [note for note in found.notes if not note.endswith("(an index or id)")]
    found.notes += [f"left out {listed(rest)} of {table.name}"] if rest else []
    return found

"""Labels that come apart from the points: in a second file, a sequence or a mapping."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.pools.labels import UNLABELED
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.columns import row_names, table_contents, take_annotations
from boundlab.pools.readers.contents import Contents, ReadOptions, first_number
from boundlab.pools.readers.delimited import LINQS_NODES
from boundlab.pools.readers.formats import as_delimited
from boundlab.pools.readers.named_arrays import take_array_labels, take_array_splits
from boundlab.pools.readers.opening import holds_arrays, suffix
from boundlab.pools.readers.tables import ParsedTable, as_names, as_text
from boundlab.pools.readers.words import listed, option, several_labels

_IN_MEMORY = "the labels"


def read_labels(source: Any, options: ReadOptions, points: Contents) -> Contents:
    """The labels, with any splits, and with `ids` if they say which point each is for."""
    source = native(source)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        found = _from_arrays(path, options) if holds_arrays(path) else _from_text(path, options, points)
    elif isinstance(source, pd.DataFrame):
        found = _from_table(ParsedTable.of(source, _IN_MEMORY), options)
    else:
        found = Contents(_IN_MEMORY)
        if isinstance(source, Mapping):
            found.ids = pd.Index(as_names(pd.Series(native(list(source)))), name="node")
            source = native(list(source.values()))
        elif isinstance(source, pd.Series):
            found.perhaps_ids = source.index
        found.take_labels(source, options)
    if found.ids is None and found.perhaps_ids is not None and _name_the_points(found.perhaps_ids, points):
        found.ids = found.perhaps_ids.rename("node")
    if found.ids is not None and found.ids.hasnans:
        raise InputError(f"Each label needs its point, but row {found.ids.isna().argmax()} of {found.name} names none.")
    if found.ids is not None and found.ids.name == "0" and points.edges is not None:
        _doubt_first_line(found, found.ids[0], points)
    return found


def _doubt_first_line(labels: Contents, node: object, points: Contents) -> None:
    """A header in unknown words would pass for a node without edges, in a class of its own."""
    assert labels.labels is not None
    code, *others = labels.labels.codes.tolist()
    if isinstance(node, str) and code != UNLABELED and code not in others and node not in points.point_names:
        raise InputError(
            f"{labels.name} starts with {node!r:.40}, which has no edge and a class of its own, so that line may be a "
            f"header. If it is, name its second word with {option('label', 'NAME')}; if not, add the header node,label."
        )


def _name_the_points(keys: pd.Index, points: Contents) -> bool:
    """Whether a first column or an index that has no telling name holds the points' ids."""
    if _counts_from_zero(keys) or keys.nlevels > 1 or keys.has_duplicates:
        return False
    if points.edges is None and (points.ids is None or _counts_from_zero(points.ids)):
        return False
    known = as_text(keys).isin(points.point_names)
    return bool(known.all() if points.edges is None else known.mean() > 0.5)  # some nodes may have no edge


def _counts_from_zero(ids: pd.Index) -> bool:
    """Whether these are the row numbers that pandas gives by default."""
    return isinstance(ids, pd.RangeIndex) and (ids.start, ids.step) == (0, 1)


def doubt_edges(found: Contents, extra: Contents) -> None:
    """Refuse two columns of whole numbers that have labels by node: each row may be a point, or an edge."""
    matrix = found.matrix
    if extra.ids is None or not isinstance(matrix, np.ndarray) or matrix.ndim != 2 or matrix.dtype.kind not in "iuf":
        return
    names_its_rows = found.ids is not None and found.ids.name is not None
    in_order = extra.ids.name is None and len(extra.ids) == len(matrix)  # the index that pandas writes
    width = matrix.shape[1] - len(words.matching(words.WEIGHT, found.feature_names[2:3]))
    if width == 2 and not names_its_rows and not in_order and words.is_whole(matrix[:, :2]) and matrix.min() >= 0:
        raise InputError(
            f"The columns {listed(found.feature_names[:2] or [0, 1])} of {found.name} hold whole numbers, and the "
            "labels go by node, so its rows may be edges or features. "
            f"Pass {words.either_option('kind', 'graph', 'features')}."
        )


def attach(found: Contents, extra: Contents, n: int, options: ReadOptions) -> None:
    """Give the n points of `found` the labels and splits of `extra`, and its features if it has them for all."""
    assert extra.labels is not None
    codes, nodes = extra.labels.codes, None if found.edges is None else found.edges.nodes
    if extra.ids is None and nodes is not None and nodes.dtype.kind in "iu" and not nodes.is_monotonic_increasing:
        raise InputError(
            f"The nodes of {found.name} are not listed by number, so a sequence of labels may follow either order. "
            "Pass a dict from node to label."
        )
    if extra.ids is None and np.all(codes[n:] == UNLABELED):  # empty lines at the end
        codes = codes[:n]
    if extra.ids is None and len(codes) != n:
        raise InputError(
            f"The lengths do not match: {found.name} has {n:,} points, and there are {len(codes):,} labels in "
            f"{extra.name}. Give one for each point, or two columns, node and label. A header is named 'label'."
        )
    rows = np.arange(n) if extra.ids is None else _rows(found, extra, extra.ids, n, options)
    placed = np.full(n, UNLABELED, dtype=np.int32)
    placed[rows] = codes
    found.labels = extra.labels._replace(codes=placed)
    found.splits |= {name: rows[members] for name, members in extra.splits.items()}
    if extra.matrix is not None and "features" not in found.parts:
        if len(rows) == n:
            found.parts["features"] = extra.matrix[np.argsort(rows)]
        else:
            extra.notes.append(f"left out the features, which {n - len(rows):,} of the nodes lack")
    if extra.name != _IN_MEMORY:
        found.notes.append(f"labels from {extra.name}")
    found.notes += [note for note in extra.notes if not note.endswith("(an index or id)")]  # here the id is used


def _rows(found: Contents, extra: Contents, keys: pd.Index, n: int, options: ReadOptions) -> Array:
    if keys.has_duplicates:
        assert extra.labels is not None
        pairs = pd.DataFrame({"key": keys, "code": extra.labels.codes}).drop_duplicates().query("code >= 0")["key"]
        if pairs.duplicated().any():
            raise several_labels(f"Point {pairs[pairs.duplicated()].iloc[0]} is twice in {extra.name}, and so")
        raise InputError(f"Each point takes one label, but {keys[keys.duplicated()][0]} is twice in {extra.name}.")
    known = found.ids
    if known is not None and found.edges is None and _counts_from_zero(known) and keys.name and keys.dtype.kind in "iu":
        known = None
    if known is None:
        if keys.name is None and len(keys) == n and not keys.is_monotonic_increasing:
            raise InputError(
                f"The index of {extra.name} is out of order, and {found.name} has none to match it with. "
                "Name that column 'row' if it holds row numbers, or remove it if the labels are in order."
            )
        if len(keys) == n and (keys.name is None or keys.dtype.kind not in "iu"):
            extra.notes.append("matched the labels to the points by their order")
            return np.arange(n)
        first = 0
        if keys.dtype.kind in "iu":
            usual = 0 if extra.name == _IN_MEMORY else None
            what = f"The rows in {extra.name}"
            first = first_number(what, keys.to_numpy(), n, stated=options.count_from, usual=usual)
        extra.notes.append(f"matched the labels to rows counted from {first}")
        known = pd.RangeIndex(first, first + n)
    if known.has_duplicates:
        raise InputError(f"Labels are matched by id, but {known[known.duplicated()][0]} is twice in {found.name}.")
    if not (known.dtype.kind in "iu" and keys.dtype.kind in "iu"):
        known, keys = as_text(known), as_text(keys)
    rows = known.get_indexer(keys)
    if (rows < 0).any():
        raise InputError(
            f"There is a label for {keys[rows < 0][0]} in {extra.name}, and no such point in {found.name}."
        )
    return np.asarray(rows)


def _from_arrays(path: Path, options: ReadOptions) -> Contents:
    found, arrays = Contents(path.name), read_arrays(path)
    take_array_labels(arrays, replace(options, label=next(iter(arrays))) if len(arrays) == 1 else options, found)
    if found.labels is None:
        raise InputError(f"{path.name} has no array y or labels. It has {listed(arrays)}: {option('label', 'NAME')}.")
    take_array_splits(arrays, len(found.labels.codes), options, found)
    return found


def _from_text(path: Path, options: ReadOptions, points: Contents) -> Contents:
    ids = points.ids if points.edges is None else points.edges.ends
    names = points.point_names if ids is not None and ids.dtype.kind not in "iuf" else ()
    table = replace(options, header=None).read_table(path, options.named_label or [-1], "labels", names)
    if suffix(path) == LINQS_NODES:
        return table_contents(table, replace(options, kind="features", ignore=(), keep=()))
    return _from_table(table if len(table.columns) > 1 else _with_empty_lines(table, path, options), options)


def _with_empty_lines(table: ParsedTable, path: Path, options: ReadOptions) -> ParsedTable:
    """In a single column of labels, an empty line is an unlabeled point."""
    if table.first_line is None:
        return table
    file = as_delimited(path, options.encoding, options.sheet)
    with file.open_text() as text:
        lines = file.lines_above + sum(1 for _ in text) - table.first_line + 1
    return replace(table, frame=table.frame.reindex(range(lines)))


def _from_table(table: ParsedTable, options: ReadOptions) -> Contents:
    found = Contents(table.name, notes=list(table.notes))
    columns = table.columns
    pair = len(columns) == 2 and (not table.has_header or words.ids_among(columns[:1]))
    if options.label is None and (len(columns) == 1 or (pair and not words.ids_among(columns[1:]))):
        options = replace(options, label=columns[-1])
    table.require_single_values(columns)
    rest = take_annotations(table, columns, options, found)
    if found.labels is None:
        raise InputError(
            f"There is no label column among {listed(columns)} in {table.name}: {option('label', 'NAME')}."
        )
    if found.ids is None and rest and len(columns) == 2:
        found.ids = row_names(table, rest.pop())
    elif found.ids is None:
        found.perhaps_ids = row_names(table, rest[0]) if rest else table.index
    if rest:
        found.notes.append(f"left out {listed(rest)} of {table.name}")
    return found

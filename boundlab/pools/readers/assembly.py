"""From any source to a pool: choosing its reader, and joining the parts, with any labels that come from elsewhere."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, native
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.pools import builtin
from boundlab.pools.labels import UNLABELED
from boundlab.pools.matrices import is_symmetric
from boundlab.pools.pool import CheckedFeatures, Pool
from boundlab.pools.readers import arrays, words
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.columns import row_names, table_contents, take_annotations
from boundlab.pools.readers.contents import KINDS, Contents, ReadOptions, first_number
from boundlab.pools.readers.delimited import LINQS_NODES, read_table
from boundlab.pools.readers.edges import build_graph
from boundlab.pools.readers.formats import is_svmlight, svmlight_contents
from boundlab.pools.readers.opening import holds_arrays, require_within_limits, suffix
from boundlab.pools.readers.tables import ParsedTable, as_names, as_text
from boundlab.pools.readers.words import listed, option, several_labels

_IN_MEMORY = "the labels"


def read_pool(source: Any, labels: Any, options: ReadOptions) -> tuple[Pool, list[str]]:
    if labels is None:
        found, extra = _read(source, options), None
    else:
        apart = labels if options.label is None and isinstance(labels, pd.Series) else options.label
        found = _read(source, replace(options, label="none", labels_apart=apart))
        extra = _read_labels(labels, options, found)
    pool = _assemble(found.name if isinstance(source, str | os.PathLike) else "pool", found, extra, options)
    return pool, found.feature_names


def _read(source: Any, options: ReadOptions) -> Contents:
    source = native(source)
    if isinstance(source, pd.DataFrame):
        return table_contents(ParsedTable.of(source), options)
    if graph := arrays.graph_contents(source, options):
        return graph
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not os.path.exists(path) and not path.suffix and len(path.parts) <= 1:
            checks.choice("A pool that is not a file", str(source), builtin.BUILT_IN)
        if not holds_arrays(path):
            if is_svmlight(path, options.encoding):
                return svmlight_contents(path, options)
            table = read_table(path, options, options.named_label, "edges" if options.kind == "graph" else None)
            return table_contents(table, options)
        name, given = path.name, arrays.read_arrays(path)
    else:
        named = source if isinstance(source, Mapping) else {arrays.SOLE: source}
        name, given = "the data", arrays.arrays_in_memory(named, options)
    sole = given.get(arrays.SOLE) if len(given) == 1 else None
    if options.named_label and isinstance(sole, np.ndarray) and sole.ndim == 2:
        return table_contents(replace(ParsedTable.of(pd.DataFrame(sole), name), index=None), options)
    return arrays.array_contents(name, given, options)


def _assemble(name: str, found: Contents, extra: Contents | None, options: ReadOptions) -> Pool:
    parts = found.parts
    if extra is not None and options.kind is None:
        _doubt_edges(found, extra)
    if found.matrix is not None:
        parts[options.kind or _kind_of(found, found.matrix, options.square)] = found.matrix
    sizes = [part.shape[0] for part in parts.values() if part.ndim]
    require_within_limits(found.name, max(sizes, default=0))
    if found.edges is not None:
        sizes += [len(each.labels.codes) for each in (found, extra) if each and each.labels and each.ids is None]
        parts["graph"] = build_graph(found, found.edges, options, next(iter(sizes), found.points), extra and extra.ids)
    elif options.nodes is not None or options.weight is not None:
        stray = "weight" if options.nodes is None else "nodes"
        raise InputError(f"The option {stray} is for an edge list, and {found.name} is not one.")
    if options.kind and options.kind not in parts:
        raise InputError(
            f"kind is {options.kind!r}, but {found.name} holds {' and '.join(map(KINDS.__getitem__, parts))}."
        )
    if "graph" in parts:
        parts["graph"] = _as_graph(found, parts["graph"])
    if extra is not None and (first := next(iter(parts.values()))).ndim:
        _attach(found, extra, first.shape[0], options)
    X = parts.get("features")
    pool = Pool(
        CheckedFeatures(X) if X is not None and found.checked else X,
        found.labels,
        graph=parts.get("graph"),
        gram=parts.get("gram"),
        name=name,
        splits=found.splits,
        notes=found.notes,
        ids=found.ids,
    )
    pool.item_ids = found.item_ids
    pool.count_from = options.count_from if found.first_node is None else found.first_node
    return pool


def _kind_of(found: Contents, matrix: Matrix, preferred: str | None) -> str:
    """The reading of a matrix that came with no kind. Only a square one, or nearly square, is in doubt."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or matrix.shape[0] < 2:
        return "features"
    if matrix.shape[0] != matrix.shape[1]:
        if preferred and _is_nearly_symmetric(matrix):
            raise InputError(
                f"The matrix in {found.name} has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns, and is "
                f"symmetric but for one of them. If it is {KINDS[preferred]}, restore what is missing or leave out "
                f"what is extra, as with {option('label', -1)}; otherwise pass {option('kind', 'features')}."
            )
        return "features"
    sparse, symmetric = sp.issparse(matrix), is_symmetric(matrix)
    no_loops = not matrix.diagonal().any()
    if sparse and no_loops:
        kind = "graph"  # a Gram matrix with a zero diagonal is zero
    elif symmetric and preferred:
        kind = preferred
    elif symmetric or preferred or sparse or (no_loops and matrix.min() >= 0):
        raise InputError(
            f"The matrix in {found.name} is square {'and' if symmetric else 'but not'} symmetric: it may be a graph, "
            f"a Gram matrix or features. Pass {option('kind', 'gram')} for a kernel's values, "
            f"{option('kind', 'graph')} for edge weights, or {option('kind', 'features')}."
        )
    else:
        kind = "features"
    found.notes.append(f"read the square matrix as {KINDS[kind]}: --kind (kind=) gives another reading")
    return kind


def _as_graph(found: Contents, matrix: Matrix) -> Matrix:
    """The weights, undirected. As in an edge list, an edge may be stored once or in both directions."""
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1] or matrix.dtype.kind not in "biuf":
        return matrix  # for the pool to refuse
    matrix = sp.csr_array(matrix) if sp.issparse(matrix) else matrix
    if loops := int(np.count_nonzero(matrix.diagonal())):
        found.notes.append(f"dropped {counted(loops, 'self-loop')}")
    if found.edges is not None or not matrix.min() >= 0:  # undirected already, or for the pool to refuse
        return matrix
    present = matrix != 0
    one_way = present > present.T
    if not (count := int(one_way.sum())):
        return matrix
    found.notes.append(f"took {counted(count, 'edge')} stored in one direction as undirected")
    return matrix + (matrix * one_way).T


def _is_nearly_symmetric(matrix: Matrix) -> bool:
    """Whether it is symmetric without a first or last row or column. A tiny one may be so by chance."""
    side = min(matrix.shape)
    if sp.issparse(matrix) or side < 4 or max(matrix.shape) > side + 1:
        return False
    return is_symmetric(matrix[:side, :side]) or is_symmetric(matrix[-side:, -side:])


def _read_labels(source: Any, options: ReadOptions, points: Contents) -> Contents:
    """The labels, with any splits, and with `ids` if they say which point each is for."""
    source = native(source)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        found = arrays.labels_in_arrays(path, options) if holds_arrays(path) else _labels_in_text(path, options, points)
    elif isinstance(source, pd.DataFrame):
        found = _labels_in_table(ParsedTable.of(source, _IN_MEMORY), options, points)
    else:
        found = Contents(_IN_MEMORY)
        if isinstance(source, Mapping):
            found.ids = pd.Index(as_names(pd.Series(native(list(source)))), name="node")
            source = native(list(source.values()))
        elif isinstance(source, pd.Series):
            found.ids = _as_ids(source.index, points)
        found.labels = parse_labels(source, options, found.notes)
    if found.labels is None:
        raise InputError(f"No column of {found.name} was taken for the labels. Name it: {option('label', 'NAME')}.")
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


def _as_ids(keys: pd.Index | None, points: Contents) -> pd.Index | None:
    """A first column or an index that has no telling name, if it holds the points' ids."""
    if keys is None or _counts_from_zero(keys) or keys.nlevels > 1 or keys.has_duplicates:
        return None
    if points.edges is None and (points.ids is None or _counts_from_zero(points.ids)):
        return None
    known = as_text(keys).isin(points.point_names)
    enough = known.all() if points.edges is None else known.mean() > 0.5  # some nodes may have no edge
    return keys.rename("node") if enough else None


def _counts_from_zero(ids: pd.Index) -> bool:
    """Whether these are the row numbers that pandas gives by default."""
    return isinstance(ids, pd.RangeIndex) and (ids.start, ids.step) == (0, 1)


def _doubt_edges(found: Contents, extra: Contents) -> None:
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


def _attach(found: Contents, extra: Contents, n: int, options: ReadOptions) -> None:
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
    return rows


def _labels_in_text(path: Path, options: ReadOptions, points: Contents) -> Contents:
    ids = points.ids if points.edges is None else points.edges.ends
    names = points.point_names if ids is not None and ids.dtype.kind not in "iuf" else ()
    table = read_table(path, replace(options, header=None), options.named_label or [-1], "labels", names)
    if suffix(path) == LINQS_NODES:
        return table_contents(table, replace(options, kind="features", ignore=(), keep=()))
    return _labels_in_table(table, options, points)


def _labels_in_table(table: ParsedTable, options: ReadOptions, points: Contents) -> Contents:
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
        found.ids = _as_ids(row_names(table, rest[0]) if rest else table.index, points)
    if rest:
        found.notes.append(f"left out {listed(rest)} of {table.name}")
    return found

"""From any source to a pool: choosing its reader, settling what kind of matrix it holds, and joining the parts."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Matrix, native
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.pools import builtin
from boundlab.pools.matrices import is_symmetric
from boundlab.pools.pool import CheckedFeatures, Pool
from boundlab.pools.readers.arrays import SOLE, read_arrays
from boundlab.pools.readers.columns import table_contents
from boundlab.pools.readers.contents import Contents, ReadOptions
from boundlab.pools.readers.edges import build_graph
from boundlab.pools.readers.named_arrays import array_contents, arrays_in_memory, graph_contents, is_graph_object
from boundlab.pools.readers.opening import holds_arrays, require_within_limits
from boundlab.pools.readers.separate_labels import attach, doubt_edges, read_labels
from boundlab.pools.readers.svmlight import is_svmlight, svmlight_contents
from boundlab.pools.readers.tables import ParsedTable
from boundlab.pools.readers.words import option

_KINDS = {"features": "features", "graph": "a graph", "gram": "a Gram matrix"}


def read_pool(source: Any, labels: Any, options: ReadOptions, square: str | None) -> tuple[Pool, list[str]]:
    """The pool, and the names of its features if they have any."""
    for name, value in (("kind", options.kind), ("square", square)):
        if value is not None:
            checks.choice(name, value, _KINDS)
    if labels is None:
        found, extra = _read(source, options), None
    else:
        apart = labels if options.label is None and isinstance(labels, pd.Series) else options.label
        found = _read(source, replace(options, label="none", labels_apart=apart))
        extra = read_labels(labels, options, found)
    pool = _assemble(found.name if isinstance(source, str | os.PathLike) else "pool", found, extra, options, square)
    return pool, found.feature_names


def _read(source: Any, options: ReadOptions) -> Contents:
    source = native(source)
    if isinstance(source, pd.DataFrame):
        return table_contents(ParsedTable.of(source), options)
    if is_graph_object(source):
        return graph_contents(source, options)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not os.path.exists(path) and not path.suffix and len(path.parts) <= 1:
            checks.choice("A pool that is not a file", str(source), builtin.BUILT_IN)
        if not holds_arrays(path):
            if is_svmlight(path, options.encoding):
                return svmlight_contents(path, options)
            table = options.read_table(path, options.named_label, "edges" if options.kind == "graph" else None)
            return table_contents(table, options)
        name, given = path.name, read_arrays(path)
    else:
        named = source if isinstance(source, Mapping) else {SOLE: source}
        name, given = "the data", arrays_in_memory(named, options)
    sole = given.get(SOLE) if len(given) == 1 else None
    if options.named_label and isinstance(sole, np.ndarray) and sole.ndim == 2:
        return table_contents(replace(ParsedTable.of(pd.DataFrame(sole), name), index=None), options)
    return array_contents(name, given, options)


def _assemble(name: str, found: Contents, extra: Contents | None, options: ReadOptions, square: str | None) -> Pool:
    parts = found.parts
    if extra is not None and options.kind is None:
        doubt_edges(found, extra)
    if found.matrix is not None:
        parts[options.kind or _kind_of(found, found.matrix, square)] = found.matrix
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
            f"kind is {options.kind!r}, but {found.name} holds {' and '.join(map(_KINDS.__getitem__, parts))}."
        )
    if "graph" in parts:
        parts["graph"] = _as_graph(found, parts["graph"])
    if extra is not None and (first := next(iter(parts.values()))).ndim:
        attach(found, extra, first.shape[0], options)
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
                f"symmetric but for one of them. If it is {_KINDS[preferred]}, restore what is missing or leave out "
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
    found.notes.append(f"read the square matrix as {_KINDS[kind]}: --kind (kind=) gives another reading")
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

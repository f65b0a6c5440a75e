"""The one way in. The readers, and pandas with them, are imported only when there is something to read."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools import builtin
from boundlab.pools.pool import Checked, Pool

if TYPE_CHECKING:
    from boundlab.pools.readers.contents import Contents, Request

Columns = str | int | Iterable[str | int]


def load(
    source: Any,
    *,
    label: str | int | None = None,
    labels: Any = None,
    unlabeled: Any = None,
    kind: str | None = None,
    square: str | None = None,
    ignore: Columns = (),
    keep: Columns = (),
    nodes: int | str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
) -> Pool:
    """A pool from a built-in name, a file, a DataFrame, an array, a sparse matrix or a dict of arrays.

    `pool.notes` says what was left out or assumed. Where the source is ambiguous, an error names the option:

    label      the column or array that holds the labels: a name, a position, or "none"
    labels     labels from elsewhere: a second file, a sequence, or a dict from node to label
    unlabeled  the label that marks an unlabeled row, such as -1; "none" if only an empty label does
    kind       "features", "graph" or "gram"
    square     the kind to assume for a symmetric matrix that may be any of them
    ignore     columns or arrays to leave out
    keep       columns that are features, whatever they look like
    nodes      how many nodes an edge list has, or "named" if its numbers are only names
    header     whether a table has one
    decimal    "." or ","

    >>> load("two-moons")
    two-moons: 200 points, 2 features, 2 classes (1, 2), 0 unlabeled
    """
    options: dict[str, Any] = {"label": label, "unlabeled": unlabeled, "kind": kind, "nodes": nodes}
    options |= {"ignore": _several(ignore), "keep": _several(keep), "header": header, "decimal": decimal}
    if isinstance(source, Pool) or (isinstance(source, str) and builtin.is_pool_name(source)):
        pool = source if isinstance(source, Pool) else builtin.load(source)
        given = [name for name, value in options.items() if value not in (None, ())] + ["labels"] * (labels is not None)
        if given and (given, kind) != (["kind"], "features"):
            raise InputError(f"The option {given[0]} is for reading a file, and {pool.name} is a ready pool.")
        return pool

    from boundlab.pools.readers.attached import read_labels
    from boundlab.pools.readers.contents import Request
    from boundlab.pools.readers.kinds import KINDS

    for name, value in (("kind", kind), ("square", square)):
        if value is not None:
            checks.choice(name, value, KINDS)
    request = Request(**options)
    found = _read(source, request if labels is None else replace(request, label="none"))
    name = found.name if isinstance(source, str | os.PathLike) else "pool"
    return _assemble(name, found, None if labels is None else read_labels(labels, request), request, square)


def load_eigenvalues(path: str | os.PathLike[str], *, decimal: str | None = None) -> Array:
    """The numbers of a file that holds one column, row or vector of them, in the file's order."""
    from boundlab.pools.readers.eigenvalues import read_list

    return read_list(Path(path), decimal)


def holds_eigenvalues(source: str | os.PathLike[str], *, decimal: str | None = None) -> bool:
    """Whether a source is a file with one list of numbers, and not a pool. Only the head of a table is parsed."""
    if (isinstance(source, str) and builtin.is_pool_name(source)) or not os.path.isfile(source):
        return False
    from boundlab.pools.readers.eigenvalues import is_list

    return is_list(Path(source), decimal)


def _several(columns: Columns) -> tuple[str | int, ...]:
    return (columns,) if isinstance(columns, str | int) else tuple(columns)


def _read(source: Any, request: "Request") -> "Contents":
    import numpy as np
    import pandas as pd
    import scipy.sparse as sp

    from boundlab.pools.readers import arrays, columns, delimited, opening, svmlight, tables, variables

    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not os.path.exists(path) and not path.suffix and len(path.parts) <= 1:
            checks.choice("A pool that is not a file", str(source), builtin.BUILT_IN)
        if opening.holds_arrays(path):
            return variables.array_contents(path.name, arrays.read_arrays(path), request)
        if svmlight.is_svmlight(path):
            return svmlight.svmlight_contents(path, request)
        table = delimited.read_table(
            path, as_written=request.named_label, header=request.header, decimal=request.decimal
        )
        return columns.table_contents(table, request)
    if isinstance(source, pd.DataFrame):
        found = columns.table_contents(tables.Table.of(source), request)
        found.ids = (
            source.index if found.ids is None and found.edges is None and source.index.nlevels == 1 else found.ids
        )
        return found
    named = source if isinstance(source, Mapping) else {arrays.SOLE: source}
    try:
        given = {str(name): array if sp.issparse(array) else np.asarray(array) for name, array in named.items()}
    except ValueError:
        raise InputError("An array must be rectangular, got rows of different lengths.") from None
    if request.named_label and isinstance(source, np.ndarray) and source.ndim == 2:
        return columns.table_contents(tables.Table.of(pd.DataFrame(source)), request)
    return variables.array_contents("the data", given, request)


def _assemble(name: str, found: "Contents", extra: "Contents | None", request: "Request", square: str | None) -> Pool:
    from boundlab.pools.readers.attached import attach
    from boundlab.pools.readers.edges import build_graph
    from boundlab.pools.readers.kinds import KINDS, as_graph, kind_of
    from boundlab.pools.readers.opening import require_size

    parts = found.parts
    if found.matrix is not None:
        parts[request.kind or kind_of(found, found.matrix, square)] = found.matrix
    sizes = [part.shape[0] for part in parts.values() if part.ndim]
    require_size(found.name, max(sizes, default=0))
    if found.edges is not None:
        sizes += [len(each.labels.codes) for each in (found, extra) if each and each.labels and each.ids is None]
        nodes = next(iter(sizes), None) if request.nodes is None else request.nodes
        parts["graph"] = build_graph(found, found.edges, nodes, extra and extra.ids)
    elif request.nodes is not None:
        raise InputError(f"The option nodes is for an edge list, and {found.name} is not one.")
    if request.kind and request.kind not in parts:
        raise InputError(
            f"kind is {request.kind!r}, but {found.name} holds {' and '.join(map(KINDS.__getitem__, parts))}."
        )
    if "graph" in parts:
        parts["graph"] = as_graph(found, parts["graph"])
    if extra is not None and (first := next(iter(parts.values()))).ndim:
        attach(found, extra, first.shape[0])
    X = parts.get("features")
    return Pool(
        Checked(X) if X is not None and found.checked else X,
        found.labels,
        graph=parts.get("graph"),
        gram=parts.get("gram"),
        name=name,
        splits=found.splits,
        notes=found.notes,
        ids=found.ids,
    )

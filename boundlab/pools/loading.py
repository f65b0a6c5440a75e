"""`load` and its relatives. The readers, and pandas with them, are imported only when there is something to read."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, native
from boundlab.core.errors import InputError
from boundlab.pools import builtin, scaling
from boundlab.pools.pool import Checked, Pool, require_pool

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from boundlab.pools.readers.contents import Contents, Request

Columns = str | int | Iterable[str | int]
PoolLike: TypeAlias = Pool | str | os.PathLike[str]  # a pool, or a built-in name or a file for `load`


def load(
    source: "str | os.PathLike[str] | Pool | pd.DataFrame | Matrix | Mapping[str, Matrix]",
    *,
    label: str | int | None = None,
    labels: "str | os.PathLike[str] | ArrayLike | Sequence[object] | Mapping[Any, object] | None" = None,
    unlabeled: str | float | None = None,
    spelling: str | None = None,
    kind: str | None = None,
    square: str | None = None,
    ignore: Columns = (),
    keep: Columns = (),
    nodes: int | str | None = None,
    weight: str | int | None = None,
    count_from: int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Pool:
    """Read a pool from a built-in name, a file or data in memory.

    `pool.notes` says what was left out or assumed. Where the source is ambiguous, an error names the option that
    settles it.

    Parameters
    ----------
    source : str, path, DataFrame, array_like, sparse matrix, dict of arrays or Pool
        The data. A PyG `Data` and a networkx graph are read by their attributes. The built-in names are "two-moons",
        "moons" (with arguments as in "moons:5000,noise=0.2"), "digits", "wine", "breast-cancer", "diabetes", "cora" and
        "citeseer". The extra `datasets` adds "digit1", "usps", "coil2", "bci", "g241c", "coil", "g241d" and "text". A
        built-in name or a `Pool` takes no options.
    label : str or int, optional
        The column or array that holds the labels: a name, a position, or "none".
    labels : str, path, array_like or dict, optional
        Labels from elsewhere: a second file, a sequence, or a dict from node to label.
    unlabeled : str or float, optional
        The label that marks an unlabeled row, such as -1. "none" if only an empty label does.
    spelling : {"exact", "loose"}, optional
        Whether labels such as dog and DOG, or 1.1 and 1.10, are two classes ("exact") or one ("loose").
    kind : {"features", "graph", "gram"}, optional
        What the source holds.
    square : {"features", "graph", "gram"}, optional
        The kind to assume for a symmetric matrix that may be any of them.
    ignore : str, int or iterable of them, optional
        Columns or arrays to leave out.
    keep : str, int or iterable of them, optional
        Columns that are features, whatever they look like.
    nodes : int or "named", optional
        How many nodes an edge list has, or "named" if its numbers are only names.
    weight : str or int, optional
        The column or array of edge weights, or "none".
    count_from : {0, 1}, optional
        The number that stands for the first row in edges, labels and splits.
    header : bool, optional
        Whether a table has a header.
    decimal : {".", ","}, optional
        The decimal mark. The other may then mark thousands.
    encoding : str, optional
        The encoding of text files, if it is not UTF-8.
    sheet : str, optional
        The sheet of a workbook.

    Returns
    -------
    Pool
        The points, with any labels, named splits and row ids that the source has.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.load("two-moons")
    two-moons: 200 points, 2 features, 2 classes (1, 2), 0 unlabeled
    """
    options: dict[str, Any] = {"label": label, "unlabeled": unlabeled, "kind": kind, "nodes": nodes}
    options |= {"ignore": _several(ignore), "keep": _several(keep), "header": header, "decimal": decimal}
    options |= {"spelling": spelling, "weight": weight, "count_from": count_from, "encoding": encoding, "sheet": sheet}
    if isinstance(source, Pool) or (isinstance(source, str) and builtin.is_pool_name(source)):
        pool = source if isinstance(source, Pool) else builtin.load(source)
        given = [name for name, value in options.items() if value not in (None, ())]
        if labels is not None:
            given.append("labels")
        harmless = given == ["kind"] and kind == "features"
        if given and not harmless:
            raise InputError(f"The option {given[0]} is for reading a file, and {pool.name} is a ready pool.")
        return pool

    from boundlab.pools.readers.attached import read_labels
    from boundlab.pools.readers.contents import Request
    from boundlab.pools.readers.kinds import KINDS

    for name, value in (("kind", kind), ("square", square)):
        if value is not None:
            checks.choice(name, value, KINDS)
    request = Request(**options)
    if labels is None:
        found, extra = _read(source, request), None
    else:
        apart = label if isinstance(labels, str | os.PathLike) or label is not None else labels
        found = _read(source, replace(request, label="none", labels_apart=apart))
        extra = read_labels(labels, request, found)
    pool = _assemble(found.name if isinstance(source, str | os.PathLike) else "pool", found, extra, request, square)
    _warn_of_scale(pool, found.feature_names)
    return pool


def _warn_of_scale(pool: Pool, names: Sequence[str] = ()) -> None:
    """A printed pool says the same, but a program need not print it."""
    if pool.X is not None and (dominant := scaling.dominant_feature(scaling.spaced_rows(pool.X))):
        column, share = dominant
        what = f"the column {names[column]!r}" if names else f"feature {column} (from 0)"
        warnings.warn(
            f"One feature drowns the others: {what} of {pool.name} makes up {share:.1%} of the squared distances. "
            "If it is an id or a time, leave it out (ignore= in load); if not, use pool.standardized().",
            stacklevel=3,
        )


def as_pool(given: PoolLike, *, square: str | None = None) -> Pool:
    """The pool that an argument stands for. Every public function that takes a pool starts here."""
    pool = load(given, square=square) if isinstance(given, str | os.PathLike) else given
    require_pool(pool)
    if isinstance(given, str) and builtin.is_pool_name(given):
        _warn_of_scale(pool)
    return pool


def load_eigenvalues(
    path: str | os.PathLike[str], *, decimal: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> Array:
    """Read a file that holds one column, row or vector of numbers.

    Parameters
    ----------
    path : str or path
        The file.
    decimal, encoding, sheet : str, optional
        As in `load`.

    Returns
    -------
    ndarray
        The numbers in the file's order, for `kernel_fixed_point`.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "spectrum.txt")
    ...     np.savetxt(path, [0.5, 0.25, 0.25])
    ...     bl.load_eigenvalues(path).tolist()
    [0.5, 0.25, 0.25]
    """
    from boundlab.pools.readers.contents import Request
    from boundlab.pools.readers.number_lists import read_eigenvalues

    return read_eigenvalues(Path(path), Request(decimal=decimal, encoding=encoding, sheet=sheet))


def holds_eigenvalues(
    source: str | os.PathLike[str], *, decimal: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> bool:
    """Tell whether a source is a file with one list of numbers, and not a pool.

    Only the head of a table is parsed.

    Parameters
    ----------
    source : str or path
        A file, or the name of a built-in pool.
    decimal, encoding, sheet : str, optional
        As in `load`.

    Returns
    -------
    bool
        Whether it is for `load_eigenvalues`. False for a built-in pool and for a file that does not exist.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.holds_eigenvalues("digits")
    False
    """
    if (isinstance(source, str) and builtin.is_pool_name(source)) or not os.path.isfile(source):
        return False
    from boundlab.pools.readers.contents import Request
    from boundlab.pools.readers.number_lists import lists_eigenvalues

    return lists_eigenvalues(Path(source), Request(decimal=decimal, encoding=encoding, sheet=sheet))


def _several(columns: Columns) -> tuple[str | int, ...]:
    return (columns,) if isinstance(columns, str | int) else tuple(columns)


def _read(source: Any, request: "Request") -> "Contents":
    import pandas as pd

    from boundlab.pools.readers import arrays, columns, graph_objects, opening, svmlight, tables, variables

    source = native(source)
    if isinstance(source, pd.DataFrame):
        return columns.table_contents(tables.Table.of(source), request)
    if graph_objects.is_graph_object(source):
        return graph_objects.graph_contents(source, request)
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        if not os.path.exists(path) and not path.suffix and len(path.parts) <= 1:
            checks.choice("A pool that is not a file", str(source), builtin.BUILT_IN)
        if not opening.holds_arrays(path):
            if svmlight.is_svmlight(path, request.encoding):
                return svmlight.svmlight_contents(path, request)
            table = request.read_table(path, request.named_label, "edges" if request.kind == "graph" else None)
            return columns.table_contents(table, request)
        name, given = path.name, arrays.read_arrays(path)
    else:
        named = source if isinstance(source, Mapping) else {arrays.SOLE: source}
        name, given = "the data", variables.arrays_in_memory(named, request)
    sole = given.get(arrays.SOLE) if len(given) == 1 else None
    if request.named_label and isinstance(sole, np.ndarray) and sole.ndim == 2:
        return columns.table_contents(replace(tables.Table.of(pd.DataFrame(sole), name), index=None), request)
    return variables.array_contents(name, given, request)


def _assemble(name: str, found: "Contents", extra: "Contents | None", request: "Request", square: str | None) -> Pool:
    from boundlab.pools.readers.attached import attach, doubt_edges
    from boundlab.pools.readers.edges import build_graph
    from boundlab.pools.readers.kinds import KINDS, as_graph, kind_of
    from boundlab.pools.readers.opening import require_within_limits

    parts = found.parts
    if extra is not None and request.kind is None:
        doubt_edges(found, extra)
    if found.matrix is not None:
        parts[request.kind or kind_of(found, found.matrix, square)] = found.matrix
    sizes = [part.shape[0] for part in parts.values() if part.ndim]
    require_within_limits(found.name, max(sizes, default=0))
    if found.edges is not None:
        sizes += [len(each.labels.codes) for each in (found, extra) if each and each.labels and each.ids is None]
        parts["graph"] = build_graph(found, found.edges, request, next(iter(sizes), found.points), extra and extra.ids)
    elif request.nodes is not None or request.weight is not None:
        stray = "weight" if request.nodes is None else "nodes"
        raise InputError(f"The option {stray} is for an edge list, and {found.name} is not one.")
    if request.kind and request.kind not in parts:
        raise InputError(
            f"kind is {request.kind!r}, but {found.name} holds {' and '.join(map(KINDS.__getitem__, parts))}."
        )
    if "graph" in parts:
        parts["graph"] = as_graph(found, parts["graph"])
    if extra is not None and (first := next(iter(parts.values()))).ndim:
        attach(found, extra, first.shape[0], request)
    X = parts.get("features")
    pool = Pool(
        Checked(X) if X is not None and found.checked else X,
        found.labels,
        graph=parts.get("graph"),
        gram=parts.get("gram"),
        name=name,
        splits=found.splits,
        notes=found.notes,
        ids=found.ids,
    )
    pool.item_ids = found.item_ids
    pool.count_from = request.count_from if found.first_node is None else found.first_node
    return pool

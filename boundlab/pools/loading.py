"""`load` and its relatives. The readers, and pandas with them, are imported only when there is something to read."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.pools import builtin, matrices
from boundlab.pools.held_out import HeldOut
from boundlab.pools.pool import Pool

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

    from boundlab.pools.readers.assembly import read_pool
    from boundlab.pools.readers.contents import ReadOptions

    pool, feature_names = read_pool(source, labels, ReadOptions(square=square, **options))
    _warn_of_scale(pool, feature_names)
    return pool


def _warn_of_scale(pool: Pool, names: Sequence[str]) -> None:
    """A printed pool says the same, but a program need not print it."""
    if pool.X is not None and (dominant := matrices.dominant_feature(matrices.spaced_rows(pool.X))):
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
    if not isinstance(pool, Pool):
        raise InputError(
            f"Expected a pool, from bl.load(...), bl.Pool(X, y) or bl.Pool(gram=K), got {type(pool).__name__}."
        )
    return pool


def load_predictions(
    path: str | os.PathLike[str],
    *,
    predictions: str | None = None,
    label: str | None = None,
    reference: str | None = None,
    held_out: str | None = None,
    test: str | None = None,
    score_classes: str | Sequence[Any] | None = None,
    ignore: str | Sequence[str] = (),
    unlabeled: str | float | None = None,
    spelling: str | None = None,
    count_from: int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> HeldOut:
    """Read a table or a file of arrays that holds predictions, labels and splits.

    Parameters
    ----------
    path : str or path
        The file.
    predictions : str, optional
        Their column or array. By default the one named like `y_pred` or `logits`.
    label : str, optional
        The column or array of true labels. By default the one named like `label`, `y` or `y_true`.
    reference : str, optional
        The predictions of a model that never saw the held-out labels, if the other did.
    held_out : str, optional
        The split that the model never saw, a file of its row numbers, or "labeled" for the labeled rows of no other
        split. By default `val`, or the labeled rows of a file without splits.
    test : str, optional
        The split to certify, or a file of its row numbers. By default `test`, else the rows without a label.
    score_classes : str or sequence, optional
        The class of each column of scores, as a list or as "1,2,3".
    ignore : str or sequence of str, optional
        Columns or arrays to leave out, as a list or as "a,b".
    unlabeled, spelling, count_from, header, decimal, encoding, sheet : optional
        As in `load`.

    Returns
    -------
    HeldOut
        The predictions, ready for `certify`.

    Examples
    --------
    >>> import pandas as pd
    >>> import boundlab as bl
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.csv")
    ...     pd.DataFrame({"y_pred": ["a", "b", "b"], "label": ["a", "a", None]}).to_csv(path, index=False)
    ...     bl.load_predictions(path).test.tolist()
    [2]
    """
    from boundlab.pools.readers.contents import ReadOptions
    from boundlab.pools.readers.predictions import PredictionsFile

    options = ReadOptions(
        label=label,
        ignore=tuple(filter(None, ignore.split(",")) if isinstance(ignore, str) else ignore),
        unlabeled=unlabeled,
        spelling=spelling,
        count_from=count_from,
        header=header,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    if isinstance(score_classes, str):
        score_classes = [text.strip() for text in score_classes.split(",")]
    file = PredictionsFile(Path(path), options, predictions=predictions, reference=reference)
    return file.read(held_out=held_out, test=test, score_classes=score_classes)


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
    from boundlab.pools.readers.contents import ReadOptions
    from boundlab.pools.readers.number_lists import read_eigenvalues

    return read_eigenvalues(Path(path), ReadOptions(decimal=decimal, encoding=encoding, sheet=sheet))


def holds_eigenvalues(
    source: str | os.PathLike[str], *, decimal: str | None = None, encoding: str | None = None, sheet: str | None = None
) -> bool:
    """Whether it is a file with one list of numbers, for `load_eigenvalues`. Only the head of a table is parsed."""
    if (isinstance(source, str) and builtin.is_pool_name(source)) or not os.path.isfile(source):
        return False
    from boundlab.pools.readers.contents import ReadOptions
    from boundlab.pools.readers.number_lists import lists_eigenvalues

    return lists_eigenvalues(Path(source), ReadOptions(decimal=decimal, encoding=encoding, sheet=sheet))


def _several(columns: Columns) -> tuple[str | int, ...]:
    return (columns,) if isinstance(columns, str | int) else tuple(columns)

"""Splits that are files of row numbers, as OGB's are."""

from pathlib import Path

import numpy as np

from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.numbering import first_number, say_which, usual_first
from boundlab.pools.readers.opening import holds_arrays
from boundlab.pools.readers.words import is_unnamed, is_whole


def read_row_numbers(paths: list[Path], n: int, *, first: int | None, ids: Array | None) -> list[Array]:
    """The rows in each file, counted from 0. The files count alike, and from `first` if that is known."""
    lists = [_numbers(path) for path in paths]
    if lists and first is None:
        numbers, name = np.concatenate(lists), paths[0].name
        usual = usual_first(name) if holds_arrays(name) else None
        first = first_number(f"The rows in {name}", numbers, n, stated=None, usual=usual)
        may_be_ids = ids is not None and ids.dtype.kind in "iu" and np.isin(numbers, ids).all()
        if ids is not None and may_be_ids and not np.array_equal(ids, np.arange(n) + first):
            raise InputError(
                f"The numbers in {name} may be rows or ids, which differ here. If they are ids, mark those rows in a "
                f"column named split. If they are rows, say where they start. {say_which()}"
            )
    for path, numbers in zip(paths, lists, strict=True):
        if len(outside := numbers[(numbers < first) | (numbers - first >= n)]):
            raise InputError(f"{path.name} names row {outside[0]}, but there are {n:,} rows, counted from {first}.")
    return [numbers - first for numbers in lists]


def _numbers(path: Path) -> Array:
    if holds_arrays(path):
        columns = [np.squeeze(dense(array)) for array in read_arrays(path).values()]
    else:
        table = read_table(path)
        columns = [table.numbers(name) for name in table.columns if not is_unnamed(name)]
        if len(table.frame) == 1 and not table.has_header:
            columns = [np.concatenate(columns)]
    numbers = np.atleast_1d(columns[0] if len(columns) == 1 else [])
    if numbers.ndim > 1 or not numbers.size or numbers.dtype.kind not in "iuf" or not is_whole(numbers):
        raise InputError(f"{path.name} must hold one list of whole numbers, the rows of a split, and nothing else.")
    return numbers.astype(np.int64)

"""Files that hold one list of numbers: eigenvalues, or the rows of a split, as OGB's do."""

import re
from pathlib import Path

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.contents import ReadOptions, first_number, say_which, usual_first
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.formats import as_delimited, is_svmlight
from boundlab.pools.readers.layout import find_layout
from boundlab.pools.readers.opening import TYPED, holds_arrays, reading, suffix
from boundlab.pools.readers.words import EIGENVALUES, FEATURE, is_id, is_whole, key, listed, matching, may_mean_missing

_ROWS = re.compile(r"(row|node|vertex)s?(_?(id|idx|index|number))?|ids?|idx|index|indices")


def lists_eigenvalues(path: Path, options: ReadOptions) -> bool:
    if holds_arrays(path):
        return _array(path, EIGENVALUES) is not None
    if is_svmlight(path, options.encoding):
        return False
    if suffix(path) in TYPED:
        return _is_named_list(read_table(path, options).columns)
    try:
        with reading(path, "a table"):
            layout = find_layout(as_delimited(path, options), decimal=options.decimal)
    except InputError:  # left to the reader of pools, which has the options that may settle it
        return False
    if layout.header is None:
        return len(layout.sample) == 1 or not any(any(row.cells[1:]) for row in layout.sample)
    return _is_named_list(layout.header)


def _is_named_list(names: list[str]) -> bool:
    return (column := _column(names, EIGENVALUES)) is not None and not FEATURE.fullmatch(key(column))


def read_eigenvalues(path: Path, options: ReadOptions) -> Array:
    values = _read_list(path, options, EIGENVALUES, "eigenvalues").astype(float)
    return checks.require(f"An eigenvalue in {path.name}", values, np.isfinite(values), "be finite")


def read_row_numbers(paths: list[Path], n: int, *, first: int | None, ids: Array | None) -> list[Array]:
    """The rows in each file, counted from 0. The files count alike, and from `first` if that is known."""
    lists = [_whole_numbers(path) for path in paths]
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


def _whole_numbers(path: Path) -> Array:
    numbers = _read_list(path, ReadOptions(), _ROWS, "rows")
    if not is_whole(numbers):
        raise InputError(f"{path.name} must hold one list of whole numbers, the rows of a split, and has fractions.")
    return numbers.astype(np.int64)


def _read_list(path: Path, options: ReadOptions, usual: re.Pattern[str], what: str) -> Array:
    """The one column, row or vector of a file; of several, the one with a `usual` name."""
    if holds_arrays(path):
        if (array := _array(path, usual)) is None:
            raise InputError(f"{path.name} must hold one vector of real numbers, or one named {what!r}.")
        return np.ravel(array)
    table = read_table(path, options)
    if len(table.frame) == 1 and not table.has_header:
        return np.array([table.numbers(name)[0] for name in table.columns])
    if (column := _column(table.columns, usual)) is None:
        raise InputError(f"{path.name} must have one column, or one named {what!r}; it has {listed(table.columns)}.")
    # A damaged first value would pass for a header, and be lost.
    missing = may_mean_missing(column)
    if len(table.columns) == 1 and (missing or re.search(r"\d[.,]\d|^#|^\W*\d+\W+$|^\W+\d|\s\d+$", column)):
        raise InputError(f"{path.name} starts with {column!r}, which is not a number. Correct it or remove the line.")
    return table.numbers(column)


def _column(names: list[str], usual: re.Pattern[str]) -> str | None:
    named = matching(usual, names) or [name for name in names if not is_id(name)]
    return named[0] if len(named) == 1 else None


def _array(path: Path, usual: re.Pattern[str]) -> Array | None:
    arrays = read_arrays(path)
    names = matching(usual, arrays) or list(arrays)
    if len(names) != 1 or not isinstance(array := arrays[names[0]], np.ndarray):
        return None
    return array if array.dtype.kind in "iuf" and array.size and np.squeeze(array).ndim <= 1 else None

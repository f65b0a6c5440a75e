"""Files that list eigenvalues."""

import re
from pathlib import Path

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import read_arrays
from boundlab.pools.readers.delimited import read_table
from boundlab.pools.readers.formats import as_delimited
from boundlab.pools.readers.layout import find_layout
from boundlab.pools.readers.opening import TYPED, holds_arrays, reading, suffix
from boundlab.pools.readers.svmlight import is_svmlight
from boundlab.pools.readers.words import listed, matching


def is_list(path: Path, decimal: str | None, encoding: str | None, sheet: str | None) -> bool:
    if holds_arrays(path):
        return _array(path) is not None
    if is_svmlight(path, encoding):
        return False
    if suffix(path) in TYPED:
        return _is_named_list(read_table(path, encoding=encoding).columns)
    try:
        with reading(path, "a table"):
            layout = find_layout(as_delimited(path, encoding, sheet), decimal=decimal)
    except InputError:  # left to the reader of pools, which has the options that may settle it
        return False
    if layout.header is None:
        return len(layout.sample) == 1 or not any(any(row.cells[1:]) for row in layout.sample)
    return _is_named_list(layout.header)


def _is_named_list(names: list[str]) -> bool:
    return (column := _column(names)) is not None and not words.FEATURE.fullmatch(words.key(column))


def read_list(path: Path, decimal: str | None, encoding: str | None, sheet: str | None) -> Array:
    if holds_arrays(path):
        if (array := _array(path)) is None:
            raise InputError(f"{path.name} must hold one vector of real numbers, or one named 'eigenvalues'.")
        values = np.ravel(array).astype(float)
        return checks.require(f"An eigenvalue in {path.name}", values, np.isfinite(values), "be finite")
    table = read_table(path, decimal=decimal, encoding=encoding, sheet=sheet)
    if len(table.frame) == 1 and not table.has_header:
        return np.array([table.numbers(name)[0] for name in table.columns], dtype=float)
    if (column := _column(table.columns)) is None:
        raise InputError(
            f"{path.name} must have one column, or one named 'eigenvalue'; it has {listed(table.columns)}."
        )
    # A damaged first value would pass for a header, and the largest eigenvalue would be lost.
    missing = words.may_mean_missing(column)
    if len(table.columns) == 1 and (missing or re.search(r"\d[.,]\d|^#|^\W*\d+\W+$|^\W+\d|\s\d+$", column)):
        raise InputError(f"{path.name} starts with {column!r}, which is not a number. Correct it or remove the line.")
    return table.numbers(column).astype(float)


def _column(names: list[str]) -> str | None:
    named = matching(words.EIGENVALUES, names) or [n for n in names if not words.is_id(n)]
    return named[0] if len(named) == 1 else None


def _array(path: Path) -> Array | None:
    arrays = read_arrays(path)
    names = matching(words.EIGENVALUES, arrays) or list(arrays)
    if len(names) != 1 or not isinstance(array := arrays[names[0]], np.ndarray):
        return None
    return array if array.dtype.kind in "iuf" and array.size and np.squeeze(array).ndim <= 1 else None

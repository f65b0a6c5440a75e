"""Named splits, from a column of split names, from masks, or from lists of rows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, dense
from boundlab.core.checks import row_indices
from boundlab.core.errors import InputError
from boundlab.pools.readers.contents import say_which
from boundlab.pools.readers.tables import ParsedTable
from boundlab.pools.readers.words import SPLIT, folded, is_binary, is_whole, key, matching, number, option

_PART = r"train(?:ing)?|val(?:id(?:ation)?)?|dev|test(?:ing)?|(?:un)?labell?ed|hold_?out|calib(?:ration)?"
_MASK = re.compile(rf"(?:is|in|masks?)_?({_PART})|({_PART})(?:_?masks?)?|(.+)_mask")
_ROWS = re.compile(rf"(?:idx|index|indices)_?({_PART})|({_PART})_?(?:idx|index|indices|ids|rows|nodes)")
_USUAL = {"training": "train", "valid": "val", "validation": "val", "testing": "test", "labelled": "labeled"}
_TRUTH = {"1": True, "1.0": True, "true": True, "t": True, "yes": True, "wahr": True}
_TRUTH |= {"0": False, "0.0": False, "false": False, "f": False, "no": False, "falsch": False, "": False}


def splits_in_table(table: ParsedTable, columns: Iterable[str] | None = None) -> tuple[dict[str, Array], list[str]]:
    """The rows of each split, and the columns that named them. "valid" and "validation" become "val"."""
    splits: dict[str, Array] = {}
    used = []
    for column in table.columns if columns is None else columns:
        if named := _MASK.fullmatch(key(column)):
            codes, texts = _distinct_cells(table.frame[column])
            if unknown := [code for code, text in enumerate(texts) if text not in _TRUTH]:
                if named[2] == key(column) and len(texts) > 10:  # a measurement that happens to be called "test"
                    continue
                raise InputError(
                    f"The mask {column!r} must hold 0 and 1, or true and false, but "
                    f"{table.place(int((codes == unknown[0]).argmax()))} has {texts[unknown[0]]!r:.40}. "
                    f"Correct it, or pass {option('keep', column)} for a feature."
                )
            found = {_split_name(named): np.array([_TRUTH[text] for text in texts])[codes]}
        elif SPLIT.fullmatch(key(column)):
            codes, texts = _distinct_cells(table.frame[column])
            if len(texts) > 100 or any((number(text) or 0) % 1 for text in texts):  # measurements
                continue
            names = [f"{key(column)}-{t}" if number(t) is not None else _USUAL.get(t, t) for t in texts]
            found = {name: np.equal(names, name)[codes] for name in dict.fromkeys(names) if name}
        else:
            continue
        table.require_values(column)
        used.append(column)
        for name, mask in found.items():
            _add(splits, name, np.flatnonzero(mask))
    return splits, used


def splits_in_arrays(arrays: Mapping[str, Any], n: int, *, first: int = 0) -> tuple[dict[str, Array], list[str]]:
    """The same from arrays such as train_mask and idx_test. Lists of rows count from `first`."""
    columns = {}
    splits: dict[str, Array] = {}
    used = []
    for name, given in arrays.items():
        mask, rows = _MASK.fullmatch(key(name)), _ROWS.fullmatch(key(name))
        if not (named := mask or rows) and not SPLIT.fullmatch(key(name)):
            continue
        values = np.atleast_1d(np.squeeze(dense(given)))
        # A list of rows has no repeats, so n zeros and ones are a mask, as MATLAB's logical arrays arrive.
        flags = values.dtype == bool or (values.dtype.kind in "iuf" and n > 2 and is_binary(values))
        if values.shape == (n,) and (not rows or flags):
            columns[f"{_split_name(rows)}_mask" if rows else name] = (
                values if flags or values.dtype == object else values.astype(str)
            )
        elif named and values.ndim == 2 and n in values.shape and flags:
            several = values.T if len(values) == n else values
            columns |= {f"{_split_name(named)}_{i}_mask": column for i, column in enumerate(several)}
        elif named and "mask" not in key(name) and values.dtype.kind in "iuf" and is_whole(values):
            if values.size and (values.min() == 0 if first else values.max() == n):  # off by one
                raise InputError(f"The rows in {name!r} cannot count from {first}, among {n:,}. {say_which()}")
            _add(splits, _split_name(named), row_indices(f"The array {name!r}", values.astype(np.int64) - first, n))
        else:
            raise InputError(f"The array {name!r} must have an entry for each of {n:,} points, got {values.shape}.")
        used.append(name)
    for name, members in splits_in_table(ParsedTable("the arrays", pd.DataFrame(columns)))[0].items():
        _add(splits, name, members)
    return splits, used


def names_a_split(name: str) -> bool:
    return any(pattern.fullmatch(key(name)) for pattern in (_MASK, _ROWS, SPLIT))


def lists_rows(names: Iterable[str]) -> bool:
    return bool(matching(_ROWS, names))


def _distinct_cells(cells: pd.Series) -> tuple[Array, list[str]]:
    codes, distinct = pd.factorize(cells)
    return codes, [*(folded(str(cell)) for cell in distinct), ""]  # the code -1 is an empty cell


def _split_name(match: re.Match[str]) -> str:
    name = next(filter(None, match.groups()))
    return _USUAL.get(name, name)


def _add(splits: dict[str, Array], name: str, rows: Array) -> None:
    if not np.array_equal(np.sort(splits.setdefault(name, rows)), np.sort(rows)):
        raise InputError(f"The split {name!r} is given twice, with different rows. Remove one of the two.")

"""A DataFrame, with enough of its origin kept to point at a bad cell."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.pools.readers.opening import Holds
from boundlab.pools.readers.words import failed_cell, failure_in, grouped, is_id, is_whole, key, listed, number, option

CHANCE_ROWS = 10  # in fewer rows than this, a feature may well be sorted or count 0, 1, 2, ... by chance
_PLAIN = re.compile(r"(0|-?[1-9]\d{0,18})(\.0*)?")
_SAVETXT = re.compile(r"\d\.\d{6,}e\+\d\d")  # as numpy.savetxt writes every number

Reread = Callable[[pd.Series], pd.Series]  # from a parsed column to its cells as the file has them


@dataclass(frozen=True)
class ParsedTable:
    """Columns with distinct names; without a header they are "0", "1", ... Labels and splits stay as written."""

    name: str
    frame: pd.DataFrame
    has_header: bool = True
    decimal: str = "."
    first_line: int | None = None  # the line of the file at which the frame's index is 0
    notes: list[str] = field(default_factory=list)
    label: str | None = None  # the column that the file's format takes for the labels
    label_set: tuple[str, ...] = ()  # columns that may, all together, be the labels of multi-label data
    holds: Holds = None
    as_written: Reread | None = None  # as text, if parsing changed any cell
    index: pd.Index | None = None  # a DataFrame's own names for its rows

    @classmethod
    def of(cls, frame: pd.DataFrame, name: str = "the DataFrame") -> "ParsedTable":
        names = distinct_names(name, [str(column).strip() for column in frame.columns])
        table = frame.set_axis(names, axis=1).copy(deep=False)
        for column in [column for column, dtype in table.dtypes.items() if dtype.kind in "Oc" and len(table)]:
            table[column] = native(table[column])
        index = frame.index if frame.index.nlevels == 1 else None
        return cls(name, table, not isinstance(frame.columns, pd.RangeIndex), index=index)

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def column(self, wanted: str | int) -> str:
        """A column's name, from that name in any letter case or from its position: 0 is the first, -1 the last."""
        if (found := position(self.columns, wanted)) is None:
            raise InputError(f"There is no column {wanted!r} in {self.name}. It has {listed(self.columns, 20)}.")
        return self.columns[found]

    def place(self, row: int) -> str:
        if self.first_line is None:
            return f"row {row} of {self.name}"
        return f"line {self.first_line + self.frame.index[row]} of {self.name} (row {row})"

    def require_single_values(self, columns: Iterable[str]) -> None:
        for column in (name for name in columns if self.frame[name].dtype.kind == "O"):
            if any(map(pd.api.types.is_list_like, self.frame[column].iloc[:1000])):
                raise InputError(
                    f"Column {column!r} of {self.name} holds lists. Give each feature or score a column of its own, or "
                    f"pass {option('ignore', column)}. If it is multi-label data: each point needs one class."
                )

    def require_values(self, column: str) -> None:
        """Refuse a column in which a spreadsheet failed to give a cell its value."""
        if self.frame[column].dtype.kind == "O":
            codes, distinct = factorized(self.frame[column])
            for code, cell in enumerate(distinct):
                if isinstance(cell, str) and failure_in(cell) and (rows := np.flatnonzero(codes == code)).size:
                    raise failed_cell(f"Column {column!r}, in {self.place(rows[0])},", cell)

    def is_text(self, column: str) -> bool:
        """Whether a column holds words, with nothing in it that starts like a number."""
        cells = self.frame[column]
        if cells.dtype.kind in "biufc":
            return False
        texts = list(map(str, cells.dropna().unique()))
        if texts and all(map(failure_in, texts)):  # formulas that were never computed
            return False
        return not any(re.match(r"\W*\d|(True|False)$", text) for text in texts)

    def head(self, column: str) -> list[Any]:
        return self.frame[column].iloc[:100].dropna().tolist()

    def has_words(self, column: str) -> bool:
        return any(isinstance(cell, str) and number(cell, self.decimal) is None for cell in self.head(column))

    def names(self, column: str) -> Array:
        """A column that names things: integers if all are plain whole numbers, and otherwise the cells as written."""
        cells = self.frame[column]
        return as_names(self.as_written(cells) if self.as_written else cells)

    def numbers(self, column: str, advice: str = "") -> Array:
        """A column of finite numbers, or a message about its first cell that is not one."""
        cells = self.frame[column]
        if cells.dtype.kind in "biuf":
            values = cells.to_numpy() if isinstance(cells.dtype, np.dtype) else cells.to_numpy(float, na_value=np.nan)
        else:
            codes, distinct = pd.factorize(cells)
            parsed = [number(c, self.decimal) if isinstance(c, str) else c for c in distinct]
            real = [
                value if isinstance(value, int | float | np.bool_ | np.integer | np.floating) else np.nan
                for value in parsed
            ]
            values = np.array([*real, np.nan], dtype=float)[codes]
        if not (finite := np.isfinite(values)).all():
            row = int(finite.argmin())
            cell = "" if pd.isna(cells.iloc[row]) else str(cells.iloc[row]).strip()
            blank = "NaN" if self.first_line is None else "an empty cell"
            found = repr(cell[:40]) if cell else blank
            if marks := [mark for mark in ",." if grouped(mark).fullmatch(cell)]:
                advice = f"If it has thousands marks, name the decimal mark: {option('decimal', marks[0])}."
            elif number(cell, ",") is not None and "," in cell:
                advice = f"For decimal commas pass {option('decimal', ',')}."
            raise InputError(
                f"Column {column!r} must hold finite numbers, but {self.place(row)} has {found}. "
                + (advice or "Correct the cell or drop the row.")
            )
        return values


def require_one_role(source: str, roles: Mapping[str, Iterable[str | None]]) -> None:
    """Refuse a column that is asked for in two roles, such as the labels and a feature."""
    taken: dict[str, str] = {}
    for role, columns in roles.items():
        for column in filter(None, columns):
            if taken.setdefault(column, role) != role:
                raise InputError(
                    f"A column has one role, and {column!r} of {source} would be both {taken[column]} and {role}. "
                    "Name another column for one of them."
                )


def nearly_distinct(values: Array) -> bool:
    return len(pd.unique(values)) >= 0.9 * len(values)


def as_names(cells: pd.Series) -> Array:
    """Integers if that loses nothing and merges nothing, and otherwise the cells themselves."""
    if cells.dtype.kind in "iuf" and not cells.hasnans:
        values = np.asarray(cells)
        if is_whole(values) and values.max(initial=0) < 2**63:
            return values.astype(np.int64, copy=False)
    elif len(cells) and not cells.hasnans and _whole_number(cells.iloc[0]) is not None:
        codes, distinct = pd.factorize(cells)
        numbers = [_whole_number(cell) for cell in distinct]
        if None not in numbers and len(set(numbers)) == len(numbers):
            return np.array(numbers, dtype=np.int64)[codes]
    return cells.to_numpy(object)


def as_text(names: Iterable[object]) -> pd.Index:
    return pd.Index([str(name).strip() for name in names], dtype=object)


def _whole_number(cell: object) -> int | None:
    text = str(cell).strip()
    if plain := _PLAIN.fullmatch(text):
        return int(plain[1]) if abs(int(plain[1])) < 2**63 else None
    return int(float(text)) if _SAVETXT.fullmatch(text) and is_whole(np.array(float(text))) else None


def factorized(cells: pd.Series) -> tuple[Any, Any]:
    """Each cell's code, -1 if it is empty, and the distinct cells."""
    return (cells.cat.codes, cells.cat.categories) if cells.dtype == "category" else pd.factorize(cells)


def is_blank(cells: pd.Series) -> Array:
    if cells.dtype.kind in "biufcmM":
        return np.asarray(cells.isna())
    codes, distinct = factorized(cells)
    blank = np.array([*(not str(cell).strip() for cell in distinct), True])
    return np.asarray(blank.take(codes) if blank[:-1].any() else np.asarray(codes) < 0)


def distinct_names(source: str, names: list[str]) -> list[str]:
    names = [name or f"Unnamed: {i}" for i, name in enumerate(names)]
    if len(names) > 1 and names[0] == names[1] and is_id(names[0]):  # Geom-GCN: node_id, node_id
        names[:2] = f"{names[0]}_1", f"{names[0]}_2"
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The header of {source} has the column {repeated[0]!r} twice. Rename or remove one.")
    return names


def position(names: list[str], wanted: str | int) -> int | None:
    text = str(wanted).strip()
    if text in names:
        return names.index(text)
    if re.fullmatch(r"-?\d+", text):
        return int(text) % len(names) if -len(names) <= int(text) < len(names) else None
    return next((i for i, name in enumerate(names) if key(name) == key(text)), None)

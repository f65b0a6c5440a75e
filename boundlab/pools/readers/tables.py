"""A DataFrame, with enough of its origin kept to point at a bad cell."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers.words import key, listed, number, option


@dataclass(frozen=True)
class Table:
    """Columns with distinct names; without a header they are "0", "1", ... Labels and splits stay as written."""

    name: str
    frame: pd.DataFrame
    has_header: bool = True
    decimal: str = "."
    first_line: int | None = None  # the line of the file at which the frame's index is 0
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        names = distinct_names("the DataFrame", [str(column).strip() for column in frame.columns])
        return cls("the DataFrame", frame.set_axis(names, axis=1), not isinstance(frame.columns, pd.RangeIndex))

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

    def is_text(self, column: str) -> bool:
        """Whether a column holds words, with nothing in it that starts like a number."""
        cells = self.frame[column]
        if cells.dtype.kind in "biufc":
            return False
        return not any(re.match(r"\W*\d|(True|False)$", str(cell)) for cell in cells.dropna().unique())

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
            found = repr(cell[:40]) if cell else "NaN" if self.first_line is None else "an empty cell"
            if number(cell, ",") is not None and "," in cell:
                advice = f"For decimal commas pass {option('decimal', ',')}."
            raise InputError(
                f"Column {column!r} must hold finite numbers, but {self.place(row)} has {found}. "
                + (advice or "Correct the cell or drop the row.")
            )
        return values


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

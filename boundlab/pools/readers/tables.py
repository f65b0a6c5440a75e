"""A delimited text file as a DataFrame, with enough of its origin kept to point at a bad cell."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.files import open_bytes, open_text, reading
from boundlab.pools.readers.layout import Layout, Row, find_layout, split_rows
from boundlab.pools.readers.words import key, listed, number, option

_WORD = 8  # bytes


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
        names = _distinct("the DataFrame", [str(column).strip() for column in frame.columns])
        return cls("the DataFrame", frame.set_axis(names, axis=1), not isinstance(frame.columns, pd.RangeIndex))

    @property
    def columns(self) -> list[str]:
        return list(self.frame.columns)

    def column(self, wanted: str | int) -> str:
        """A column's name, from that name in any letter case or from its position: 0 is the first, -1 the last."""
        if (found := _position(self.columns, wanted)) is None:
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


def read_table(
    path: str | Path,
    *,
    as_written: Sequence[str | int] = (),
    header: bool | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a table, whatever its separator. Empty rows and unnamed empty columns are dropped.

    Columns of labels, predictions and splits, and those in `as_written`, are categorical text. An empty
    cell is NaN.
    """
    path = Path(path)
    if decimal is not None:
        checks.choice("decimal", decimal, ".,")
    with reading(path, "a table"):
        layout = find_layout(path, header=header, decimal=decimal, expected=list(map(str, as_written)))
        _require_rectangle(path.name, layout, layout.sample)
        names = _distinct(path.name, layout.header or [str(i) for i in range(layout.width)])
        try:
            frame = _parse(path, layout, names, _text_columns(layout, names, as_written))
        except pd.errors.ParserError:
            _check_every_row(path, layout)
            raise
        empty = _empty_rows(frame)
        if _may_have_short_rows(path, layout, frame):
            _check_every_row(path, layout)
    if len(empty):
        frame = frame.drop(index=empty)
        if len(frame) and (inner := int((empty < frame.index[-1]).sum())) and layout.width > 1:
            layout.notes.append(f"skipped {inner:,} empty row{'s' * (inner > 1)}")
    unnamed = [name for name in names if name.startswith("Unnamed: ")] if layout.header else names[-1:]
    unused = [name for name in unnamed if is_blank(frame[name]).all()]
    return Table(
        path.name,
        frame.drop(columns=unused),
        bool(layout.header),
        layout.decimal,
        len(layout.preamble) + 1,
        layout.notes,
    )


def is_blank(cells: pd.Series) -> Array:
    if cells.dtype.kind in "biufcmM":
        return np.asarray(cells.isna())
    codes, distinct = (cells.cat.codes, cells.cat.categories) if cells.dtype == "category" else pd.factorize(cells)
    return np.asarray(np.array([*(not str(cell).strip() for cell in distinct), True]).take(codes))


def _parse(path: Path, layout: Layout, names: list[str], text: list[str]) -> pd.DataFrame:
    """Text columns become categorical by hand: as "category", pandas would read +1 and 01 as 1."""
    # Most labels are a few bytes with no space before them, and then no Python string is needed for each row.
    head = [(name, cell) for row in layout.sample for name, cell in zip(names, row.cells, strict=True) if cell]
    if text and all(
        len(cell) < _WORD if name in text else number(cell, layout.decimal) is not None for name, cell in head
    ):
        with suppress(pd.errors.ParserError):
            frame = _read_csv(path, layout, names=names, dtype=dict.fromkeys(text, f"S{_WORD}"))
            packed = {name: _packed_categories(frame[name].to_numpy()) for name in text}
            numeric = all(frame[name].dtype.kind in "biuf" for name in names if name not in text)
            if numeric and all(column is not None for column in packed.values()):
                return pd.DataFrame({name: packed.get(name, frame[name]) for name in names}, copy=False)
    frame = _read_csv(path, layout, names=names, dtype=dict.fromkeys(text, object) or None, skipinitialspace=True)
    for name in text:
        frame[name] = pd.Categorical.from_codes(*pd.factorize(frame[name].to_numpy()), validate=False)
    return frame


def _packed_categories(cells: Array) -> pd.Categorical | None:
    """None if a cell may have been cut short, or starts with a space that could hide a quotation mark."""
    filled = cells.view(np.uint64) != 0
    found, distinct = pd.factorize(cells.view(np.uint64)[filled], size_hint=64)
    spelled = distinct.view(cells.dtype).tolist()
    if any(len(cell) == _WORD or cell.startswith(b" ") for cell in spelled):
        return None
    codes = np.full(len(cells), -1, np.min_scalar_type(-1 - len(distinct)))
    codes[filled] = found
    return pd.Categorical.from_codes(codes, pd.Index([cell.decode() for cell in spelled], dtype=object), validate=False)


def _read_csv(path: Path, layout: Layout, **columns: Any) -> pd.DataFrame:
    # pandas is fastest when given a path, but counts the lines of a long or odd preamble in its own way.
    plain = len(layout.preamble) <= 1 and all(line[-1] == "\n" and line.count('"') % 2 == 0 for line in layout.preamble)
    # A column of mixed types is left for Table.numbers, which finds the cell.
    with open_text(path) as file, warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        for _ in layout.preamble:
            file.readline()
        return pd.read_csv(
            path.absolute() if plain else file,
            skiprows=len(layout.preamble) if plain else 0,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            header=None,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,  # so that the index counts lines
            **columns,
        )


def _text_columns(layout: Layout, names: list[str], asked: Sequence[str | int]) -> list[str]:
    """The columns whose spelling matters. Measurements are left to the number parser, which is faster."""
    positions = {_position(names, wanted) for wanted in asked}
    text = []
    for i, name in enumerate(names):
        plain = key(name)
        if (
            i in positions
            or plain == "y"
            or any(p.fullmatch(plain) for p in (words.LABEL, words.PREDICTED, words.SPLIT))
        ):
            values = {number(row.cells[i], layout.decimal) for row in layout.sample} - {None}
            if len(values) <= 50 or all(value is not None and value.is_integer() for value in values):
                text.append(name)
        elif words.IDENTIFIER.fullmatch(plain) and any(re.match(r"0\d", row.cells[i]) for row in layout.sample):
            text.append(name)
    return text


def _empty_rows(frame: pd.DataFrame) -> Any:
    quickest = next((name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf"), frame.columns[0])
    suspects = frame[is_blank(frame[quickest])]
    return suspects.index[np.all([is_blank(cells) for _, cells in suspects.items()], axis=0)] if len(suspects) else []


def _may_have_short_rows(path: Path, layout: Layout, frame: pd.DataFrame) -> bool:
    """pandas pads a short row, which would pass for an unlabeled one. Counting separators mostly rules that out."""
    if layout.width == 1 or not is_blank(frame.iloc[:, -1]).any():
        return False
    if layout.separator == " ":
        return True
    count, quoted = -"".join(layout.preamble).count(layout.separator), False
    with open_bytes(path) as file:
        while block := file.read(1 << 18):
            count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(layout.separator)))
            quoted = quoted or b'"' in block
    if count != len(frame) * (layout.width - 1) or layout.decimal == layout.separator:
        return True
    texts = (cells.dropna().unique() for _, cells in frame.items() if cells.dtype.kind == "O")
    return quoted and any(layout.separator in "".join(map(str, distinct)) for distinct in texts)


def _check_every_row(path: Path, layout: Layout) -> None:
    with open_text(path) as file:
        lines = chain(["\n"] * len(layout.preamble), islice(file, len(layout.preamble), None))
        _require_rectangle(path.name, layout, split_rows(lines, layout.separator))


def _require_rectangle(name: str, layout: Layout, rows: Iterable[Row]) -> None:
    for line, cells in rows:
        if len(cells) != layout.width:
            raise InputError(
                f"Line {line} of {name} has {len(cells)} cell{'s' * (len(cells) > 1)} ({listed(cells, 4)}), where the "
                f"{'header' if layout.header else 'first row'} has {layout.width}. Every row needs the same number; "
                "an unlabeled row keeps its separator and leaves the label empty."
            )


def _distinct(source: str, names: list[str]) -> list[str]:
    names = [name or f"Unnamed: {i}" for i, name in enumerate(names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"The header of {source} has the column {repeated[0]!r} twice. Rename or remove one.")
    return names


def _position(names: list[str], wanted: str | int) -> int | None:
    text = str(wanted).strip()
    if text in names:
        return names.index(text)
    if re.fullmatch(r"-?\d+", text):
        return int(text) % len(names) if -len(names) <= int(text) < len(names) else None
    return next((i for i, name in enumerate(names) if key(name) == key(text)), None)

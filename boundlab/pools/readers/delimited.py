"""Parsing a delimited text file into a table."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.layout import Layout, Record, find_layout, split_rows
from boundlab.pools.readers.opening import open_bytes, open_text, reading
from boundlab.pools.readers.tables import Table, distinct_names, is_blank, position
from boundlab.pools.readers.words import key, listed, number

_WORD = 8  # bytes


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
    with reading(path, "a table"), ThreadPoolExecutor(1) as aside:
        layout = find_layout(path, header=header, decimal=decimal, expected=list(map(str, as_written)))
        _require_rectangle(path.name, layout, layout.sample)
        names = distinct_names(path.name, layout.header or [str(i) for i in range(layout.width)])
        separators: Callable[[], tuple[int, bool]] = partial(_count_separators, path, layout)
        if not all(row.cells[-1] for row in layout.sample):  # the count will be needed, and can overlap the parsing
            separators = aside.submit(separators).result
        try:
            frame = _parse(path, layout, names, _text_columns(layout, names, as_written))
        except pd.errors.ParserError:
            _check_every_row(path, layout)
            raise
        empty = _empty_rows(frame)
        if _may_have_short_rows(layout, frame, separators):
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


def _parse(path: Path, layout: Layout, names: list[str], text: list[str]) -> pd.DataFrame:
    """Text columns become categorical by hand: as "category", pandas would read +1 and 01 as 1."""
    # Most labels are a few bytes with no space before them, and then no Python string is needed for each row.
    head = [(name, cell) for row in layout.sample for name, cell in zip(names, row.cells, strict=True) if cell]
    if text and all(
        len(cell) < _WORD if name in text else number(cell, layout.decimal) is not None for name, cell in head
    ):
        with suppress(pd.errors.ParserError):
            frame = _read_csv(path, layout, names=names, dtype=dict.fromkeys(text, f"S{_WORD}"))
            packed = {name: _packed_categories(frame[name].to_numpy().astype(f"S{_WORD}", copy=False)) for name in text}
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
    with open_text(path) as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # Table.numbers finds the cell that mixes the types
        warnings.filterwarnings("ignore", "The 'float_precision' argument")  # pandas 3.1 is exact without it
        for _ in layout.preamble:
            file.readline()
        return pd.read_csv(
            path.absolute() if plain else file,
            skiprows=len(layout.preamble) if plain else 0,
            sep=r"\s+" if layout.separator == " " else layout.separator,
            decimal=layout.decimal,
            float_precision="round_trip",
            header=None,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,  # so that the index counts lines
            **columns,
        )


def _text_columns(layout: Layout, names: list[str], asked: Sequence[str | int]) -> list[str]:
    """The columns whose spelling matters. Measurements are left to the number parser, which is faster."""
    positions = {position(names, wanted) for wanted in asked}
    text = []
    for i, name in enumerate(names):
        plain = key(name)
        if i in positions or any(p.fullmatch(plain) for p in (words.LABEL_OR_Y, words.PREDICTED, words.SPLIT)):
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


def _may_have_short_rows(layout: Layout, frame: pd.DataFrame, separators: Callable[[], tuple[int, bool]]) -> bool:
    """pandas pads a short row, which would pass for an unlabeled one. Counting separators mostly rules that out."""
    if layout.width == 1 or not is_blank(frame.iloc[:, -1]).any():
        return False
    if layout.separator == " ":
        return True
    count, quoted = separators()
    if count != len(frame) * (layout.width - 1) or layout.decimal == layout.separator:
        return True
    texts = (cells.dropna().unique() for _, cells in frame.items() if cells.dtype.kind == "O")
    return quoted and any(layout.separator in "".join(map(str, distinct)) for distinct in texts)


def _count_separators(path: Path, layout: Layout) -> tuple[int, bool]:
    """How many there are below the preamble, and whether the file has a quotation mark."""
    count, quoted = -"".join(layout.preamble).count(layout.separator), False
    with open_bytes(path) as file:
        while block := file.read(1 << 18):
            count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(layout.separator)))
            quoted = quoted or b'"' in block
    return count, quoted


def _check_every_row(path: Path, layout: Layout) -> None:
    with open_text(path) as file:
        lines = chain(["\n"] * len(layout.preamble), islice(file, len(layout.preamble), None))
        _require_rectangle(path.name, layout, split_rows(lines, layout.separator))


def _require_rectangle(name: str, layout: Layout, rows: Iterable[Record]) -> None:
    for line, cells in rows:
        if len(cells) != layout.width:
            raise InputError(
                f"Line {line} of {name} has {len(cells)} cell{'s' * (len(cells) > 1)} ({listed(cells, 4)}), where the "
                f"{'header' if layout.header else 'first row'} has {layout.width}. Every row needs the same number; "
                "an unlabeled row keeps its separator and leaves the label empty."
            )

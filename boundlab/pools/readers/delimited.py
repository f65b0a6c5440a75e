"""Parsing a delimited text file into a table."""

import re
import warnings
from collections.abc import Callable, Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.pools.readers import words
from boundlab.pools.readers.contents import ReadOptions
from boundlab.pools.readers.formats import as_delimited, read_typed
from boundlab.pools.readers.layout import Layout, Record, doubt_points, find_layout, split_rows, without_thousands
from boundlab.pools.readers.opening import TYPED, Holds, TextFile, reading, suffix
from boundlab.pools.readers.tables import ParsedTable, Reread, distinct_names, is_blank, position
from boundlab.pools.readers.words import is_unnamed, key, listed, number

_WORD = 8  # bytes
LINQS_NODES = ".content"  # id, features and class, with no header
_BLOCK = 1 << 18  # bytes that stay in the cache
_PADDED = re.compile(r"0\d+")
_EDGE_LISTS = (".edges", ".edgelist", ".cites")


def read_table(
    path: Path,
    options: ReadOptions,
    as_text: Sequence[str | int] = (),
    holds: Holds = None,
    points: Container[str] = (),
) -> ParsedTable:
    """Read a table, whatever its format or separator. Empty rows and unnamed empty columns are dropped.

    Columns of labels, predictions and splits, and those in `as_text`, are categorical text. An empty
    cell is NaN. `holds` and `points` help to tell a header from data, as in `TextFile`.
    """
    if suffix(path) in TYPED:
        return read_typed(path, options.encoding)
    with reading(path, "a table"):
        file = as_delimited(path, options)
        known: Holds = "edges" if suffix(path) in _EDGE_LISTS else file.holds
        header = False if suffix(path) == LINQS_NODES and options.header is None else options.header
        file = replace(file, header=file.header or header, holds=known or holds, points=points)
        return replace(_read(file, as_text, options.decimal), holds=known)


def _read(file: TextFile, asked: Sequence[str | int], decimal: str | None) -> ParsedTable:
    layout = find_layout(file, decimal=decimal, expected=list(map(str, asked)))
    _require_rectangle(file, layout, layout.sample)
    names = distinct_names(file.name, layout.header or [str(i) for i in range(layout.width)])
    if suffix(file.path) == LINQS_NODES and not layout.header:
        names[0], names[-1] = "id", "label"
    text = _text_columns(layout, names, [*asked, *filter(None, [file.label])])
    with ThreadPoolExecutor(1) as aside:
        separators: Callable[[], tuple[int, bool]] = partial(_count_separators, file, layout)
        if not all(row.cells[-1] for row in layout.sample):  # the count will be needed, and can overlap the parsing
            separators = aside.submit(separators).result
        try:
            frame = _parse(file, layout, names, text)
        except pd.errors.ParserError:
            _check_every_row(file, layout)
            raise
        empty = _empty_rows(frame)
        if _may_have_short_rows(layout, frame, separators):
            _check_every_row(file, layout)
    unnamed = [name for name in names if is_unnamed(name)] if layout.header else names[-1:]
    unused = [name for name in unnamed if is_blank(frame[name]).all()]
    frame = frame.drop(columns=unused)
    labels_alone = file.holds == "labels" and frame.shape[1] == 1  # then an empty line is an unlabeled point
    if len(empty) and not labels_alone:
        frame = frame.drop(index=empty)
        if len(frame) and (inner := int((empty < frame.index[-1]).sum())) and layout.width > 1:
            layout.notes.append(f"skipped {counted(inner, 'empty row')}")

    as_text = partial(_as_text, file, layout, names)
    as_written = partial(_as_written, as_text, cache(partial(_has_padded_number, file)), bool(len(empty)))
    if decimal is not None:
        plain = {name: without_thousands(cells, decimal) for name, cells in frame.items()}
        if changed := {name: cells for name, cells in plain.items() if cells is not None}:
            frame, as_written = frame.assign(**changed), as_text  # an id such as 1.100 keeps its mark
    elif layout.decimal == "." and not file.converted:
        doubt_points(file.name, frame, layout, as_text)
    for name in text if layout.quoted else ():
        if name in frame and _has_missing_of_r(file, frame[name], name == names[0]):
            frame[name] = frame[name].cat.remove_categories("NA")
    return ParsedTable(
        file.name,
        frame,
        bool(layout.header),
        layout.decimal,
        file.lines_above + len(layout.preamble) + 1,
        layout.notes,
        label=file.label,
        label_set=file.label_set,
        as_written=as_written,
    )


def _as_text(file: TextFile, layout: Layout, names: list[str], cells: pd.Series) -> pd.Series:
    with reading(file.path, "a table"):
        frame = _read_csv(file, layout, names=names, usecols=[cells.name], dtype=object, skipinitialspace=True)
    return frame[cells.name].reindex(cells.index)


def _as_written(as_text: Reread, padded: Callable[[], bool], has_empty_rows: bool, cells: pd.Series) -> pd.Series:
    """Text is slow to read, so whole numbers stand if the file has none like 007 or +7."""
    if cells.dtype == "category" or pd.api.types.infer_dtype(cells) == "string":
        return cells
    # An empty row turns integers into floats.
    if cells.dtype.kind == "i" or (cells.dtype.kind == "f" and has_empty_rows and words.is_whole(cells.to_numpy())):
        rising = bool(np.all(np.diff(cells.to_numpy()) > 0))  # then padding would have shown in the first rows
        if rising or not padded():
            return cells
    return as_text(cells)


def _has_padded_number(file: TextFile) -> bool:
    """Whether a cell may start with a plus, or with a zero before another digit."""
    with file.open_bytes() as stream:
        carried = b"\n"
        while block := stream.read(_BLOCK):
            letters = np.frombuffer(carried + block, np.uint8)
            before, at, after = letters[:-2], letters[1:-1], letters[2:]
            starts_cell = (before <= ord(",")) & (before != ord("+")) | (before == ord(";")) | (before == ord("|"))
            before_digit = (after >= ord("0")) & (after <= ord("9"))
            if (starts_cell & ((at == ord("0")) | (at == ord("+"))) & before_digit).any():
                return True
            carried = letters[-2:].tobytes()
    return False


def _has_missing_of_r(file: TextFile, cells: pd.Series, starts_lines: bool) -> bool:
    """R puts text in quotation marks, and writes a missing value as NA without them."""
    if cells.dtype != "category" or "NA" not in (texts := cells.cat.categories):
        return False
    content = file.read()
    quoted = re.search(rb'[\r\n]"NA"' if starts_lines else rb'[ \t,;|]"NA"', content)
    return not quoted and any(f'"{text}"'.encode() in content for text in texts[:3])


def _parse(file: TextFile, layout: Layout, names: list[str], text: list[str]) -> pd.DataFrame:
    """Text columns become categorical by hand: as "category", pandas would read +1 and 01 as 1."""
    # Most labels are a few bytes with no space before them, and then no Python string is needed for each row.
    head = [(name, cell) for row in layout.sample for name, cell in zip(names, row.cells, strict=True) if cell]
    if text and all(
        len(cell) < _WORD if name in text else number(cell, layout.decimal) is not None for name, cell in head
    ):
        with suppress(pd.errors.ParserError):
            frame = _read_csv(file, layout, names=names, dtype=dict.fromkeys(text, f"S{_WORD}"))
            packed = {name: _packed_categories(frame[name].to_numpy().astype(f"S{_WORD}", copy=False)) for name in text}
            numeric = all(frame[name].dtype.kind in "biuf" for name in names if name not in text)
            if numeric and all(column is not None for column in packed.values()):
                return pd.DataFrame({name: packed.get(name, frame[name]) for name in names}, copy=False)
    frame = _read_csv(file, layout, names=names, dtype=dict.fromkeys(text, object) or None, skipinitialspace=True)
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


def _read_csv(file: TextFile, layout: Layout, **columns: Any) -> pd.DataFrame:
    # pandas is fastest when given a path, but counts the lines of a long or odd preamble in its own way.
    plain = len(layout.preamble) <= 1 and all(line[-1] == "\n" and line.count('"') % 2 == 0 for line in layout.preamble)
    plain = plain and file.content is None
    with file.open_text() as text, warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # the cell that mixes the types is named later
        warnings.filterwarnings("ignore", "The 'float_precision' argument")  # pandas 3.1 is exact without it
        for _ in layout.preamble:
            text.readline()
        return pd.read_csv(
            file.path.absolute() if plain else text,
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
        elif any(_PADDED.fullmatch(row.cells[i]) for row in layout.sample):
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


def _count_separators(file: TextFile, layout: Layout) -> tuple[int, bool]:
    """How many there are below the preamble, and whether the file has a quotation mark."""
    count, quoted = -"".join(layout.preamble).count(layout.separator), False
    with file.open_bytes() as stream:
        while block := stream.read(_BLOCK):
            count += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord(layout.separator)))
            quoted = quoted or b'"' in block
    return count, quoted


def _check_every_row(file: TextFile, layout: Layout) -> None:
    with file.open_text() as text:
        lines = chain(["\n"] * len(layout.preamble), islice(text, len(layout.preamble), None))
        _require_rectangle(file, layout, split_rows(lines, layout.separator))


def _require_rectangle(file: TextFile, layout: Layout, rows: Iterable[Record]) -> None:
    for line, cells in rows:
        if len(cells) != layout.width:
            if file.holds == "labels" and not layout.header and min(len(cells), layout.width) > 1:
                raise words.several_labels(f"The rows of {file.name} differ in length at line {line}, so a point")
            raise InputError(
                f"Line {line} of {file.name} has {counted(len(cells), 'cell')} "
                f"({listed(cells, 4)}), where the {'header' if layout.header else 'first row'} has {layout.width}. "
                "Every row needs the same number; an unlabeled row keeps its separator and leaves the label empty."
            )

"""Where the table is in a text file: its separator, decimal mark, header and first row."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import NamedTuple

from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.opening import open_text, suffix
from boundlab.pools.readers.words import key, number, option

_HEAD_LINES = 100
_COMMENT = re.compile(r"(#(?![A-Z/0]+[!?]|N/A)|%|```|sep=.\s*$)")  # a spreadsheet's #DIV/0! is a cell
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?\d*,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_KNOWN_NAMES = (words.LABEL, words.SPLIT, words.EIGENVALUES, re.compile("y|node|id|source|src|from|i|node_?1"))
ONE_COLUMN = "\x1f"  # a separator that text does not contain


class Record(NamedTuple):
    line: int  # counted from 1
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    separator: str  # a space stands for any run of blanks
    decimal: str
    header: list[str] | None
    sample: list[Record]  # the first rows of data
    width: int
    preamble: list[str]  # the lines above the data
    notes: list[str]


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Record]:
    """The rows that are not empty."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Record(line, stripped)
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"Line {line} opens a quotation that does not end, or is not text.") from None


def find_layout(
    path: Path, *, header: bool | None = None, decimal: str | None = None, expected: Sequence[str] = ()
) -> Layout:
    """Read the head of a file. `expected` lists names that the caller looks for in the header."""
    with open_text(path) as file:
        name, lines = path.name, list(islice(file, _HEAD_LINES))
    if any("\0" in line for line in lines):
        raise InputError(f"{name} is not UTF-8 text. Save a table as UTF-8; arrays end in .npy, .npz or .mat.")
    opening = takewhile(lambda line: not line.strip() or _COMMENT.match(line), lines)
    comments = max((i + 1 for i, line in enumerate(opening) if line.strip()), default=0)
    body = ["\n"] * comments + lines[comments:]
    separator = _separator(body, decimal, suffix(path) in (".csv", ".tsv"))
    rows = list(split_rows(body, separator))
    if not rows:
        raise InputError(f"{name} has no rows of data.")

    at = _header_position(name, rows, header, expected)
    if at is None:
        names, start = None, 0 if header is False else _titles(rows)
        skipped = rows[start].line - 1 if start else comments
    else:
        names, start, skipped = rows[at].cells, at + 1, rows[at].line
    sample = rows[start:]
    if not sample:
        raise InputError(f"{name} has a header and no rows of data.")
    titles = rows[: start if at is None else at]
    notes = [f"skipped {words.listed(map(_text, titles))} above the table"] if titles else []
    if names is None and comments and header is None:
        names = _commented_header(lines[comments - 1], separator, len(sample[0].cells))
    if names and names[0] == "0":
        notes.append(f"took line {skipped} as column numbers, not data: else pass {option('header', False)}")
    names = names and _completed(names, sample)
    decimal = decimal or _decimal_mark(name, sample, separator)
    notes += ["decimal commas"] if decimal == "," else []
    return Layout(separator, decimal, names, sample, len(names or sample[0].cells), lines[:skipped], notes)


def _separator(lines: list[str], decimal: str | None, delimited: bool) -> str:
    """The one that cuts the most lines into the same number of cells."""
    filled = [line.strip() for line in lines if line.strip()]
    fractions = [line for line in filled if "," in line]
    # One column of 0,25 and 0,0625 is told from two columns of whole numbers by a zero after the comma.
    if all(map(_DECIMAL_COMMA.fullmatch, fractions)) and (
        fractions and (decimal == "," or any(re.search(r",0\d", line) for line in fractions))
    ):
        return ONE_COLUMN
    agreeing = {}
    for separator in "\t;,|":
        if any(separator in line for line in lines):
            widths = [len(row.cells) for row in split_rows(lines, separator)]
            cut = Counter(width for width in widths if width > 1)
            if cut and (2 * cut.total() >= len(widths) or widths[-1] > 1 < cut.total()):
                agreeing[separator] = max(cut.values())
    if agreeing:
        return max(agreeing, key=lambda separator: agreeing[separator])
    if delimited and all(_value(word) is None for line in filled for word in line.split()):
        return ONE_COLUMN  # of words, such as New York
    return " " if 2 * sum(len(line.split(None, 1)) > 1 for line in filled) > len(filled) else ONE_COLUMN


def _header_position(name: str, rows: list[Record], header: bool | None, expected: Sequence[str]) -> int | None:
    if header is False:
        return None
    width = max(_filled(row) for row in rows)
    first_data = next((i for i, row in enumerate(rows) if _looks_like_data(row, width)), len(rows))
    wanted = {key(text) for text in expected if _value(text) is None}

    def known(row: Record) -> bool:
        return any(key(cell) in wanted or any(p.fullmatch(key(cell)) for p in _KNOWN_NAMES) for cell in row.cells)

    if first_data == len(rows):  # only text, so only its words can tell a header from a row
        found = (i for i, row in enumerate(rows[:10]) if _filled(row) >= width - 1 and known(row))
        return next(found, _titles(rows) if header else None)
    if first_data:
        fullest = max(range(first_data), key=lambda i: (_filled(rows[i]), known(rows[i]), width == 1 and i))
        if _filled(rows[fullest]) > 1 or len(rows[first_data].cells) == 1 or known(rows[fullest]):
            return fullest
        if rows[fullest].cells[0] == "" and len(rows[fullest].cells) == 2:  # an index and one named column
            return fullest
    row, below = rows[first_data], rows[first_data + 1 :]
    repeated = any(known(other) for other in below[:10])  # "class 1" may be a label, and "y" an answer
    return first_data if header or (known(row) and not repeated) or _numbers_columns(name, row, below) else None


def _numbers_columns(name: str, row: Record, below: list[Record]) -> bool:
    """Whether a row is the 0, 1, 2, ... that pandas writes over columns that have no names."""
    cells = row.cells[1:] if row.cells[0] == "" else row.cells
    if not below or cells != [str(i) for i in range(len(cells))]:
        return False
    if row.cells[0] == "" or all(re.search("[.,e]", other.cells[0]) for other in below):
        return True
    if len(cells) > 3:
        raise InputError(
            f"Line {row.line} of {name} counts 0, 1, 2, ..., which may be column numbers or data. "
            f"Pass {option('header', True)} or {option('header', False)}."
        )
    return False


def _looks_like_data(row: Record, width: int) -> bool:
    """Unlike a title, a header, or a remark such as "Rows:, 150"."""
    filled = [cell for cell in row.cells if cell]
    if _value(filled[0]) is not None:
        return True
    full = len(filled) > 2 or len(filled) == width
    return full and any(_value(cell) is not None for cell in filled)


def _titles(rows: list[Record]) -> int:
    """How many leading rows hold a single piece of text, in a table of several columns."""
    if all(_filled(row) == 1 for row in rows):
        return 0
    return next(i for i, row in enumerate(rows) if _filled(row) > 1 or _value(_text(row)) is not None)


def _commented_header(line: str, separator: str, width: int) -> list[str] | None:
    """The names in "# x,y,label", as numpy.savetxt writes them. Prose is told from names by a known one."""
    for _, cells in split_rows([line.lstrip("#% ")], separator):
        known = any(words.matching(pattern, cells) for pattern in (*_KNOWN_NAMES, words.SOURCE, words.FEATURE))
        if len(cells) == width and known:
            return cells
    return None


def _completed(names: list[str], sample: list[Record]) -> list[str]:
    """The header with the cell that R leaves out over row names, or that a separator after each row calls for."""
    if any(len(row.cells) != len(names) + 1 for row in sample):
        return names
    first = [row.cells[0] for row in sample]
    counted = first == [str(i + 1) for i in range(len(first))]
    if not any(row.cells[-1] for row in sample):
        return [*names, ""]
    named = len(set(first)) == len(first) and all(_value(cell) is None for cell in first)
    return ["", *names] if counted or named else names


def _decimal_mark(name: str, sample: list[Record], separator: str) -> str:
    found = [(row.line, cell) for row in sample for cell in row.cells if "," in cell and _DECIMAL_COMMA.fullmatch(cell)]
    if found and separator != ";" and all(_THOUSANDS.fullmatch(cell) for _, cell in found):
        raise InputError(
            f"Line {found[0][0]} of {name} has {found[0][1]!r}, where the comma may mark decimals or thousands. "
            f"Pass {option('decimal', ',')}, or save the numbers without thousands separators."
        )
    return "," if found else "."


def _value(cell: str) -> float | None:
    return number(cell, "," if "," in cell else ".")


def _filled(row: Record) -> int:
    return len(row.cells) - row.cells.count("")


def _text(row: Record) -> str:
    return " ".join(filter(None, row.cells))

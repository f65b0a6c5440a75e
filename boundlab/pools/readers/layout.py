"""Where the table is in a text file: its separator, decimal mark, header and first row."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.opening import TextFile, not_text, suffix
from boundlab.pools.readers.tables import Reread
from boundlab.pools.readers.words import either_option, grouped, key, number, option

_HEAD_LINES = 100
_TOP_ROWS = 10  # a header is among these, and this many rows show what a column is like
_COMMENT = re.compile(r"(#(?![A-Z/0]+[!?]|N/A)|%|```|sep=.\s*$)")  # a spreadsheet's #DIV/0! is a cell
_KNOWN_NAMES = (words.LABEL, words.SPLIT, words.EIGENVALUES, re.compile("y|node|id|source|src|from|i|node_?1"))
ONE_COLUMN = "\x1f"  # a separator that text does not contain
_DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?\d*,\d+([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 and 1,234 are each a fraction or a thousand
_HUNDREDS = re.compile(r"[-+]?\d{3}")  # beside 850, 2.497 is more likely 2497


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
    quoted: bool  # whether the header is in quotation marks, as R writes it
    notes: list[str]


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Record]:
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


def find_layout(file: TextFile, *, decimal: str | None = None, expected: Sequence[str] = ()) -> Layout:
    """Read the head of a file. `expected` lists names that the caller looks for in the header."""
    with file.open_text() as text:
        name, header, lines = file.name, file.header, list(islice(text, _HEAD_LINES))
    if any("\0" in line for line in lines):
        raise not_text(name)
    opening = takewhile(lambda line: not line.strip() or _is_comment(file, line, lines), lines)
    comments = max((i + 1 for i, line in enumerate(opening) if line.strip()), default=0)
    body = ["\n"] * comments + lines[comments:]
    separator = "," if file.converted else _separator(file, body, decimal)
    rows = list(split_rows(body, separator))
    if not rows:
        raise InputError(f"{name} has no rows of data.")

    if header is None and len(rows[0].cells) > 1 and rows[0].cells[0] in file.points and not _all_known(rows[0]):
        header = False
    at = None if header is False else _header_position(file, rows, expected)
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
        notes.append(f"took line {skipped} as column numbers, not data: if it is data pass {option('header', False)}")
    quoted = skipped > 0 and lines[skipped - 1].startswith('"')
    names = names and _completed(names, sample, separator == " " or quoted)
    decimal = decimal or _decimal_mark(name, sample, separator)
    if decimal == ",":
        notes.append("decimal commas")
    return Layout(separator, decimal, names, sample, len(names or sample[0].cells), lines[:skipped], quoted, notes)


def _is_comment(file: TextFile, line: str, lines: list[str]) -> bool:
    """In a list of edges or labels, "#ai #ml" is a row if it is like the last and one of its words comes again."""
    if not file.holds or not re.match(r"#\w", line):
        return bool(_COMMENT.match(line))
    cells, *others = (re.split(r"[\s,;]+", each.strip()) for each in [line, *lines] if each)
    again = sum(not set(cells[:2]).isdisjoint(other) for other in others) > 1
    return not again or len(cells) != len(others[-1])


def _separator(file: TextFile, lines: list[str], decimal: str | None) -> str:
    """The one that cuts the most lines into the same number of cells."""
    filled = [line.strip() for line in lines if line.strip()]
    fractions = [line for line in filled if "," in line and file.holds != "edges"]
    # One column of 0,25 and 0,0625 is told from two columns of whole numbers by a zero after the comma.
    decimal_commas = decimal == "," or any(re.search(r",0\d", line) for line in fractions)
    if fractions and decimal_commas and all(map(_DECIMAL_COMMA.fullmatch, fractions)):
        return ONE_COLUMN
    agreeing = {}
    for separator in "\t;,|":
        if any(separator in line for line in lines):
            widths = [len(row.cells) for row in split_rows(lines, separator)]
            cut = Counter(width for width in widths if width > 1)
            if cut and (2 * cut.total() >= len(widths) or (widths[-1] > 1 and cut.total() > 1)):
                agreeing[separator] = max(cut.values())
    if agreeing:
        return max(agreeing, key=lambda separator: agreeing[separator])
    delimited = suffix(file.path) in (".csv", ".tsv") and file.holds != "edges" and '" "' not in "".join(filled)
    if delimited and all(_value(word) is None for line in filled for word in line.split()):
        return ONE_COLUMN  # of words, such as New York
    return " " if 2 * sum(len(line.split(None, 1)) > 1 for line in filled) > len(filled) else ONE_COLUMN


def _header_position(file: TextFile, rows: list[Record], expected: Sequence[str]) -> int | None:
    header = file.header
    if header and file.lines_above:  # the conversion wrote it
        return 0
    width = max(_filled(row) for row in rows)
    first_data = next((i for i, row in enumerate(rows) if _looks_like_data(row, width)), len(rows))
    wanted = {key(text) for text in expected if _value(text) is None}

    def known(row: Record) -> bool:
        named = any(key(cell) in wanted or any(p.fullmatch(key(cell)) for p in _KNOWN_NAMES) for cell in row.cells)
        return bool(words.node_pair(row.cells)) or (named and file.holds != "edges")

    # Where names are the data, a row of text is no sign of a header.
    only_names = file.holds and width > 1 and not any(_all_numbers(rows[first_data:], i) for i in range(2, width))
    if first_data == len(rows) or (only_names and first_data > _titles(rows)):
        found = _header_over_names(rows, known)
        return _titles(rows) if found is None and header else found
    if first_data:
        fullest = max(range(first_data), key=lambda i: (_filled(rows[i]), known(rows[i]), width == 1 and i))
        if _filled(rows[fullest]) > 1 or len(rows[first_data].cells) == 1 or known(rows[fullest]):
            return fullest
        if rows[fullest].cells[0] == "" and len(rows[fullest].cells) == 2:  # an index and one named column
            return fullest
    row, below = rows[first_data], rows[first_data + 1 :]
    if header or _numbers_columns(file.name, row, below):
        return first_data
    if file.holds and width <= 3:
        return None
    if known(row) and not any(map(known, below[:_TOP_ROWS])):  # "class 1" may be a label, and "y" an answer
        return first_data
    if not file.holds and (odd := _unlike_the_rest(row, below)) is not None:
        raise InputError(
            f"There may be a header: line {row.line} of {file.name} (row 0) has {odd!r:.40}, unlike the rows below. "
            f"Pass {either_option('header', True, False)}, or correct the cell."
        )
    return None


def _header_over_names(rows: list[Record], known: Callable[[Record], bool]) -> int | None:
    """A header shows by its words, or by standing over numbers. A row whose cells come again below is data."""
    width = len(rows[-1].cells)
    top = [i for i, row in enumerate(rows[:_TOP_ROWS]) if _filled(row) >= width - 1 and len(row.cells) <= width]
    for i in top:
        row, below = rows[i], rows[i + 1 :]
        filled = list(filter(None, row.cells))
        again = any(cell in other.cells for other in below for cell in filled)
        if i == top[0] and _all_known(row):
            return i
        if again or any(_value(cell) is not None for cell in filled):
            return None
        full = len(filled) > 1 or not row.cells[0] or width == 1
        first_full = full and all(_filled(rows[above]) == 1 for above in range(i))
        if (known(row) and full) or (first_full and any(_all_numbers(below, column) for column in range(width))):
            return i
    return None


def _all_known(row: Record) -> bool:
    """Whether two cells are the words of a header, as no edge or label is by chance. Nodes may be single letters."""
    if pair := words.node_pair(row.cells):
        return len(pair[0]) > 1
    return bool(words.ids_among(row.cells) and words.matching(words.LABEL_OR_Y, row.cells[1:]))


def _unlike_the_rest(row: Record, below: list[Record]) -> str | None:
    """A cell by which a row with numbers, such as the wavelengths "400,410,kind", may be a header."""
    if any(len(other.cells) != len(row.cells) for other in below):
        return None
    columns = list(zip(*(other.cells for other in below), strict=True))
    for i, (cell, column) in enumerate(zip(row.cells, columns, strict=False)):
        if cell and _value(cell) is None and not words.may_mean_missing(cell):
            no_class = len(below) >= _TOP_ROWS and cell not in column and 4 * len(set(column)) <= len(column)
            if no_class or _all_numbers(below, i):
                return cell
    numbers = [i for i, cell in enumerate(row.cells) if _value(cell) is not None]
    counted = len(numbers) > 1 and len({row.cells[i] for i in numbers if row.cells[i].isdecimal()}) == len(numbers)
    if counted and len(below) >= _TOP_ROWS and not any(cell.isdecimal() for i in numbers for cell in columns[i]):
        return row.cells[numbers[0]]
    return None


def _all_numbers(rows: list[Record], column: int) -> bool:
    cells = [cell for row in rows for cell in row.cells[column : column + 1] if cell]
    return bool(cells) and all(_value(cell) is not None for cell in cells)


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
            f"Pass {either_option('header', True, False)}."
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


def _completed(names: list[str], sample: list[Record], like_r: bool) -> list[str]:
    """The header with the cell that R leaves out over row names, or that a separator after each row calls for."""
    if any(len(row.cells) != len(names) + 1 for row in sample):
        return names
    first = [row.cells[0] for row in sample]
    counted = first == [str(i + 1) for i in range(len(first))]
    if not any(row.cells[-1] for row in sample):
        return [*names, ""]
    # After rows were dropped or sorted, R's row numbers are any distinct whole numbers.
    numbered = len(first) >= _TOP_ROWS and all(map(str.isdecimal, first))
    named = len(set(first)) == len(first) and (like_r or numbered or all(_value(cell) is None for cell in first))
    return ["", *names] if counted or named else names


def _value(cell: str) -> float | None:
    return number(cell, "," if "," in cell else ".")


def _filled(row: Record) -> int:
    return len(row.cells) - row.cells.count("")


def _text(row: Record) -> str:
    return " ".join(filter(None, row.cells))


def _decimal_mark(name: str, rows: list[Record], separator: str) -> str:
    commas = [(line, column, cell) for line, cells in rows for column, cell in enumerate(cells) if "," in cell]
    found = [(line, column, cell) for line, column, cell in commas if _DECIMAL_COMMA.fullmatch(cell)]
    if found and all(_EITHER.fullmatch(cell) for *_, cell in found):
        line, column, example = found[0]
        if separator != ";" or any(_HUNDREDS.fullmatch(cell) for _, cells in rows for cell in cells[column:][:1]):
            raise _in_doubt(f"Line {line} of {name}", example)
    return "," if found else "."


def doubt_points(name: str, frame: pd.DataFrame, layout: Layout, as_text: Reread) -> None:
    """Refuse a column such as 2.497, 850, 4.263, unless the first rows have a point that cannot mark thousands."""
    first = (cell for row in layout.sample for cell in row.cells if "." in cell)
    if any(number(cell) is not None and not _EITHER.fullmatch(cell) for cell in first):
        return
    for column, cells in frame.items():
        if cells.dtype.kind == "f":  # only suspects are read again as text
            sizes = np.abs(cells.to_numpy())
            whole = sizes == np.floor(sizes)
            if (sizes >= 1000).any() or (~whole & (sizes < 1)).any() or (whole & (sizes < 1)).all():
                continue
            cells = as_text(cells)
        elif cells.dtype != "category":
            continue
        texts = [str(cell).strip() for cell in cells.dropna().unique()]
        pointed = [text for text in texts if "." in text]
        # Files with semicolons come from where points mark thousands.
        suspect = layout.separator == ";" or any(map(_HUNDREDS.fullmatch, texts))
        if suspect and pointed and all(map(_EITHER.fullmatch, pointed)):
            raise _in_doubt(f"Column {column!r} of {name}", pointed[0])


def without_thousands(cells: pd.Series, decimal: str) -> pd.Series | None:
    """A column without its thousands marks, if it has any. pandas' own option would also turn 1.5 into 15."""
    mark, pattern = "." if decimal == "," else ",", grouped(decimal)
    if cells.dtype.kind in "biuf":
        return None
    found = [cell for cell in cells.unique() if isinstance(cell, str) and pattern.fullmatch(cell.strip())]
    plain = {cell: cell.replace(mark, "") for cell in found}
    return cells.astype(object).map(lambda cell: plain.get(cell, cell)) if plain else None


def _in_doubt(place: str, cell: str) -> InputError:
    return InputError(
        f"{place} has {cell!r}, where the {'comma' if ',' in cell else 'point'} may mark decimals or thousands. "
        f"Name the decimal mark: {either_option('decimal', ',', '.')}."
    )

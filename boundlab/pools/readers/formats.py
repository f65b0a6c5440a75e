"""Text and tables in formats of their own: Parquet, JSON Lines, SVMlight, workbooks, ARFF and networkx's edge lists.

The last three are rewritten as CSV, so that one reader decides what their cells mean.
"""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.matrices import is_symmetric
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import Contents, ReadOptions
from boundlab.pools.readers.opening import (
    MAX_FEATURES,
    PARQUET,
    TYPED,
    WORKBOOKS,
    TextFile,
    open_bytes,
    reading,
    require_within_limits,
    suffix,
)
from boundlab.pools.readers.tables import ParsedTable
from boundlab.pools.readers.words import MERGED, UNCOMPUTED, is_whole, listed, option, several_labels

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_ARFF_CELL = re.compile(rf"{_QUOTED}|[^\s,]+")
_NETWORKX_LINE = re.compile(r"([^\s,;]+)[\s,;]([^\s,;]+)[\s,;]\{([^{}]*)\}")
_NETWORKX_START = re.compile(rb"\A(?:\s*#.*\n)*\s*[^{}\n]+[ \t,;]\{(?:\}|'[^\n]*': )")
_NETWORKX_ITEM = re.compile(rf"({_QUOTED}): (?:np\.\w+\()?({_QUOTED}|[^,)]*)")
_VALUE = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_SVMLIGHT_LINE = re.compile(rb"\s*%b(?:\s+(?:qid|\d+):%b)*\s*" % (_VALUE, _VALUE))
_SVMLIGHT_START = re.compile(rb"(?:\A|[\r\n]) *[-+]?\d[\d.,]*[ \t]+(?:qid|\d+):[-+.\d?]+(?:[eE][-+]?\d+)?(?:\s|\Z)")


def read_typed(path: Path, encoding: str | None) -> ParsedTable:
    """A table whose format says which cells are numbers."""
    if suffix(path) in PARQUET:
        with reading(path, "a Parquet file"), open_bytes(path) as file:
            return ParsedTable.of(pd.read_parquet(file), path.name)
    with reading(path, "JSON Lines"):
        text = io.StringIO(TextFile.decoded(path, encoding).read().decode(), newline=None)
        as_written = {"dtype": False, "convert_dates": False, "convert_axes": False, "precise_float": True}
        return ParsedTable.of(pd.read_json(text, lines=True, dtype_backend="numpy_nullable", **as_written), path.name)


def as_delimited(path: Path, options: ReadOptions) -> TextFile:
    if suffix(path) in WORKBOOKS:
        return _workbook(path, options.sheet)
    file = TextFile.decoded(path, options.encoding)
    if suffix(path) == ".arff":
        return _arff(file)
    return _networkx(file) if _NETWORKX_START.match(file.read(1 << 14)) else file


def _workbook(path: Path, sheet: str | None) -> TextFile:
    with reading(path, "a workbook"), open_bytes(path) as file:
        from openpyxl import load_workbook

        book, formulas = load_workbook(file, data_only=True), load_workbook(file, read_only=True)
        for each in book.worksheets:
            _mark_failures(each, formulas[each.title])
            _unmerge(each)
        sheets = pd.read_excel(book, None, engine="openpyxl", header=None, dtype=object, keep_default_na=False)
    filled = [name for name, cells in sheets.items() if not cells.empty] or list(sheets)[:1]
    if len(filled) > 1 and sheet is None:
        raise InputError(f"{path.name} has the sheets {listed(filled)}. Choose one: {option('sheet', filled[0])}.")
    chosen = filled[0] if len(sheets) == 1 or sheet is None else checks.choice("sheet", sheet, sheets)
    return TextFile(path, sheets[chosen].to_csv(header=False, index=False).encode(), converted=True)


def _mark_failures(sheet: Any, formulas: Any) -> None:
    """Write into each cell that has an error, or a formula and no value. pandas would take both for empty."""
    formulas.reset_dimensions()  # some programs declare too small a sheet
    for written in chain.from_iterable(formulas.rows):
        if written.data_type in ("e", "f"):
            cell = sheet[written.coordinate]
            if cell.data_type == "e":
                cell.value = f"{cell.value} [{cell.coordinate}]"
            elif cell.value is None and cell.data_type == "n":  # a formula that gave "" has the type of text
                cell.value = f"{UNCOMPUTED} [{cell.coordinate}]"


def _unmerge(sheet: Any) -> None:
    """A cell that spans several rows gives its value to each. The further columns that it spans are marked.

    Titles and headers stay as they are: they end with the first of the fullest rows, or before it.
    """
    if not (areas := list(sheet.merged_cells.ranges)):
        return
    filled = [len(row) - row.count(None) for row in sheet.values]
    top = filled.index(max(filled)) + 1
    for area in areas:
        sheet.unmerge_cells(area.coord)
        value = sheet.cell(area.min_row, area.min_col).value
        for row, column in area.cells:
            if row > top and value is not None:
                sheet.cell(row, column).value = value if column == area.min_col else f"{MERGED} [{area.coord}]"


def _arff(file: TextFile) -> TextFile:
    with file.open_text() as text:
        lines = ["" if line.lstrip().startswith("%") else line.strip() for line in text]
    start = next((i + 1 for i, line in enumerate(lines) if line.lower().startswith("@data")), 0)
    attributes = [found.groups() for line in lines[:start] if (found := _ATTRIBUTE.match(line))]
    if not attributes:
        raise InputError(f"{file.name} is not an ARFF file, which has @attribute lines and then @data.")
    if any(re.match(r"(?i:@relation).*\s-C -?([2-9]|\d\d)", line) for line in lines[:start]):  # as MEKA marks them
        raise several_labels(f"Each row of {file.name}")
    names = [_unquoted(name) for name, _ in attributes]
    # A sparse row leaves out zeros, and the first value of a nominal attribute.
    declared = [_arff_cells(kind[1 : kind.rfind("}")]) if kind.startswith("{") else [] for _, kind in attributes]
    omitted = [values[0] if values else "0" for values in declared]
    rows = [_sparse_row(line, omitted) if line.startswith("{") else _arff_cells(line) for line in lines[start:]]
    for position, (line, row) in enumerate(zip(lines[start:], rows, strict=True), start + 1):
        if line and len(row) != len(names):
            raise InputError(f"Line {position} of {file.name} must give its {len(names)} attributes, got {line!r:.80}.")
        if line and declared[-1] and row[-1] not in ("", *declared[-1]):
            raise InputError(f"Line {position} of {file.name} has {row[-1]!r:.40}, not one of {listed(declared[-1])}.")
    table = _rewritten(file, names, rows, lines_above=start - 1)
    return replace(table, label=names[-1] if declared[-1] else None, label_set=_label_set(names, declared))


def _label_set(names: list[str], declared: list[list[str]]) -> tuple[str, ...]:
    """The last attributes of type {0,1}, where MULAN puts its labels, unless they look like features and one class."""
    stems = [name.rstrip("0123456789") for name in names]
    # Those numbered like the first attribute, as att1, att2, ... are, belong to the features.
    last = list(takewhile(lambda i: declared[i] == ["0", "1"] and stems[i] != stems[0], reversed(range(len(names)))))
    last_alike = len(last) > 1 and stems[-2] == stems[-1]
    numbered_features = len(last) > 2 and stems[-3] == stems[-2] != stems[-1]
    return tuple(names[-len(last) :]) if last_alike or (len(last) > 2 and not numbered_features) else ()


def _arff_cells(line: str) -> list[str]:
    cells = takewhile(lambda cell: not cell.startswith("%"), _ARFF_CELL.findall(line))
    return ["" if cell == "?" else _unquoted(cell) for cell in cells]


def _sparse_row(line: str, omitted: list[str]) -> list[str]:
    """The cells of "{1 0.5, 3 yes}", or none if it is damaged."""
    row, cells = omitted.copy(), _arff_cells(line.strip("{}"))
    if not line.endswith("}") or len(cells) % 2 or not all(i.isdecimal() and int(i) < len(row) for i in cells[::2]):
        return []
    for index, cell in zip(cells[::2], cells[1::2], strict=True):
        row[int(index)] = cell
    return row


def _networkx(file: TextFile) -> TextFile:
    """Lines such as `ann bo {'weight': 2}`. The attributes are matched as text, and never evaluated."""
    edges: list[tuple[Sequence[str], dict[str, str]]] = []
    with file.open_text() as text:
        for position, line in enumerate(map(str.strip, text), 1):
            if found := _NETWORKX_LINE.fullmatch(line):
                items = _NETWORKX_ITEM.findall(found[3])
                edges.append((found.groups()[:2], {_unquoted(name): _unquoted(value) for name, value in items}))
            elif not line or line.startswith("#"):
                edges.append(((), {}))
            else:
                raise InputError(
                    f"Line {position} of {file.name} must read 'node node {{attributes}}', as networkx writes it, got "
                    f"{line!r:.80}. For node names with blanks, save networkx.to_pandas_edgelist(G) as CSV."
                )
    names = list(dict.fromkeys(name for _, attributes in edges for name in attributes))
    # networkx gives an edge without a weight the weight 1.
    rows = (
        [*ends, *(attributes.get(name, "1" if name == "weight" else "") for name in names)] if ends else []
        for ends, attributes in edges
    )
    return replace(_rewritten(file, ["node 1", "node 2", *names], rows, lines_above=-1), holds="edges")


def _rewritten(file: TextFile, header: list[str], rows: Iterable[list[str]], lines_above: int) -> TextFile:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return TextFile(file.path, text.getvalue().encode(), converted=True, header=True, lines_above=lines_above)


def _unquoted(cell: str) -> str:
    return re.sub(r"\\(.)", r"\1", cell[1:-1]) if cell.startswith(("'", '"')) else cell


def is_svmlight(path: Path, encoding: str | None) -> bool:
    if suffix(path) in (*WORKBOOKS, *TYPED, ".arff"):
        return False
    return bool(_SVMLIGHT_START.search(TextFile.decoded(path, encoding).read(1 << 14)))


def svmlight_contents(path: Path, options: ReadOptions) -> Contents:
    from sklearn.datasets import load_svmlight_file

    if options.named_label or options.ignore or options.keep:
        raise InputError(f"{path.name} is an SVMlight file, which has no named columns for label, ignore or keep.")
    lines = [line.partition(b"#")[0] for line in TextFile.decoded(path, options.encoding).read().splitlines()]
    with reading(path, "an SVMlight file"):
        try:
            X, _ = load_svmlight_file(io.BytesIO(b"\n".join(lines)))
        except (ValueError, OverflowError):
            _point_at_fault(path.name, lines)
            raise
    require_within_limits(path.name, *X.shape)
    found = Contents(path.name)
    if options.kind != "features" and (kernel := _precomputed_kernel(path.name, X, lines)) is not None:
        found.parts[options.kind or "gram"] = kernel
        found.notes.append("a precomputed kernel of LIBSVM")
    else:
        found.parts[options.kind or "features"] = X.toarray() if 2 * X.nnz >= X.shape[0] * X.shape[1] else X
    if options.label != "none":
        targets = [first[0].decode() for line in lines if (first := line.split(None, 1))]
        found.labels = parse_labels(pd.Series(targets), options, found.notes, zero_is_unlabeled=True)
    return found


def _precomputed_kernel(name: str, X: sp.csr_matrix, lines: list[bytes]) -> Array | None:
    """Each line of such a file starts with 0:serial, and then has the kernel's value for each serial number."""
    if not all(re.match(rb"\s*\S+\s+0:", line) for line in lines if line.strip()):
        return None
    serials = X[:, 0].toarray().ravel()
    if not is_whole(serials) or serials.min() < 1 or len(np.unique(serials)) < len(serials):
        return None
    if serials.max() < X.shape[1] and is_symmetric(kernel := X[:, serials.astype(int)]):
        return kernel.toarray()
    if np.ptp(serials) >= len(serials):
        return None
    raise InputError(
        f"Index 0 of {name} counts the rows, as in LIBSVM's precomputed kernel format, but the rest is no symmetric "
        f"matrix. Give the kernel between all points, or pass {option('kind', 'features')} if index 0 is a feature."
    )


def _point_at_fault(name: str, lines: list[bytes]) -> None:
    for position, line in enumerate(lines, start=1):
        if re.match(rb"\s*\d+(,\d+)+(\s|$)", line) and not re.search(rb":-?\d+,", line):  # or else decimal commas
            raise several_labels(f"Line {position} of {name}")
        if re.search(rb"\s0:\?", line):
            raise InputError(f"{name} has the test rows of LIBSVM's precomputed kernel. Give the kernel of all points.")
        indices = [int(index) for index in re.findall(rb"\s(\d{1,30}):", line)]
        if max(indices, default=0) > MAX_FEATURES:
            require_within_limits(f"Line {position} of {name}", 1, max(indices))
        if line.strip() and (not _SVMLIGHT_LINE.fullmatch(line) or indices != sorted(set(indices))):
            raise InputError(
                f"Line {position} of {name} must read 'label index:value ...', in numbers and with rising indices, "
                f"got {line.decode(errors='replace')[:80]!r}."
            )

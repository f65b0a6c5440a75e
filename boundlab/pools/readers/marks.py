"""Decimal and thousands marks."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from boundlab.core.errors import InputError
from boundlab.pools.readers.words import either_option, grouped, number

Rows = Sequence[tuple[int, list[str]]]  # each with its line

DECIMAL_COMMA = re.compile(r"[-+\N{MINUS SIGN}]?\d*,\d+([eE][-+]?\d+)?")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1.234 and 1,234 are each a fraction or a thousand
_HUNDREDS = re.compile(r"[-+]?\d{3}")  # beside 850, 2.497 is more likely 2497


def decimal_mark(name: str, rows: Rows, separator: str) -> str:
    """The mark that the first rows show."""
    commas = [(line, column, cell) for line, cells in rows for column, cell in enumerate(cells) if "," in cell]
    found = [(line, column, cell) for line, column, cell in commas if DECIMAL_COMMA.fullmatch(cell)]
    if found and all(_EITHER.fullmatch(cell) for *_, cell in found):
        line, column, example = found[0]
        if separator != ";" or any(_HUNDREDS.fullmatch(cell) for _, cells in rows for cell in cells[column:][:1]):
            raise _in_doubt(f"Line {line} of {name}", example)
    return "," if found else "."


def shows_decimals(rows: Rows) -> bool:
    """Whether a cell has a point that cannot mark thousands."""
    pointed = (cell for _, cells in rows for cell in cells if "." in cell)
    return any(number(cell) is not None and not _EITHER.fullmatch(cell) for cell in pointed)


def doubt_points(name: str, cells: pd.Series, separator: str, as_text: Callable[[pd.Series], pd.Series]) -> None:
    """Refuse a column such as 2.497, 850, 4.263, in a file that shows no decimals elsewhere."""
    if cells.dtype.kind == "f":  # only suspects are read again as text
        sizes = np.abs(cells.to_numpy())
        whole = sizes == np.floor(sizes)
        if (sizes >= 1000).any() or (~whole & (sizes < 1)).any() or (whole & (sizes < 1)).all():
            return
        cells = as_text(cells)
    elif cells.dtype != "category":
        return
    texts = [str(cell).strip() for cell in cells.dropna().unique()]
    pointed = [text for text in texts if "." in text]
    # Files with semicolons come from where points mark thousands.
    suspect = separator == ";" or any(map(_HUNDREDS.fullmatch, texts))
    if suspect and pointed and all(map(_EITHER.fullmatch, pointed)):
        raise _in_doubt(f"Column {cells.name!r} of {name}", pointed[0])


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

"""CSV that is safe to open in a spreadsheet. Importing this module imports pandas."""

import csv
import re
from typing import Any

import pandas as pd

# A spreadsheet runs a cell that starts with one of =+-@, unless it is a number or a lone sign.
_FORMULA = re.compile(r"(?![+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)?\Z)(\s*[=+\-@]|[\t\r])")


def csv_text(frame: pd.DataFrame) -> str:
    """CSV at full precision. Text that a spreadsheet would run gets an apostrophe in front."""
    safe = with_index(frame).copy(deep=False)
    for place, (_, column) in enumerate(safe.items()):
        if column.dtype.kind not in "biufcmM":
            safe.isetitem(place, _defused_column(column))
    safe = safe.rename(columns=_defused)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Minimal quoting can leave a carriage return bare, where it would start a new row.
    return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index with a name, or of text, becomes columns. Row numbers are dropped."""
    return frame if frame.index.name is None and frame.index.dtype.kind in "iu" else frame.reset_index()


def _defused(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _defused_column(column: pd.Series) -> pd.Series:
    try:
        distinct = column.unique()
    except TypeError:  # lists and dicts cannot be hashed
        distinct = column
    return column.map(_defused) if any(_defused(value) is not value for value in distinct) else column

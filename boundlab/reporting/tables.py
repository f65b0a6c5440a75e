"""Results and DataFrames as LaTeX, Markdown or CSV."""

import csv
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.paths import TABLE_FORMATS
from boundlab.reporting import markup

_MOST_DIGITS = 15

# A spreadsheet runs a cell that starts with one of =+-@, unless it is a number or a lone sign.
_FORMULA = re.compile(r"(?![+-]((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|inf)?\Z)(\s*[=+\-@]|[\t\r])")


def table(source: Any, *, format: str = "latex", digits: int = 3, bounds: Sequence[str] = ()) -> str:
    r"""A result, a dict of named reports or a DataFrame, as a bare booktabs tabular, "markdown" or "csv".

    Bounds are rounded outward to `digits` decimals, and the best valid one is bold. CSV keeps full precision.
    For a DataFrame, `bounds` names the columns that hold upper bounds on one and the same risk.

    >>> frame = pd.DataFrame({"pool": ["a_b"], "ours": [0.1231], "theirs": [1.7]})
    >>> print(table(frame, format="markdown", bounds=["ours", "theirs"]).splitlines()[-1])
    | a\_b | **0.124** | *vacuous* |
    """
    from boundlab.checking.calibration_result import Calibration
    from boundlab.checking.report import Report
    from boundlab.comparison.comparing import Comparison
    from boundlab.reporting import cells

    checks.choice("format", format, TABLE_FORMATS.values())
    if (digits := checks.count("digits", digits)) > _MOST_DIGITS:
        raise InputError(f"digits must be at most {_MOST_DIGITS}, got {digits}. The csv format keeps every digit.")
    if len(bounds) and not isinstance(source, pd.DataFrame):
        raise InputError(f"bounds= names columns of a DataFrame, and a {type(source).__name__} knows its own bounds.")
    several = isinstance(source, Mapping) and len(source) > 0 and all(isinstance(r, Report) for r in source.values())
    if format == "csv":
        parts = {name: _frame(report) for name, report in source.items()} if several else None
        return csv_text(pd.concat(parts, names=["report"]).droplevel(1) if parts else _frame(source))
    if several:
        grid = cells.of_reports(source, digits)
    elif isinstance(source, Report):
        grid = cells.of_report(source, digits)
    elif isinstance(source, Comparison):
        grid = cells.of_comparison(source, digits)
    elif isinstance(source, Calibration):
        grid = cells.of_calibration(source, digits)
    else:
        frame = _with_index(source.brief() if hasattr(type(source), "brief") else _frame(source))
        numeric = [name for name in frame.select_dtypes("number") if isinstance(name, str)]
        rivals = [checks.choice("A column of bounds", name, numeric) for name in pd.Series(bounds)]
        grid = cells.of_frame(frame, digits, rivals)
    return markup.latex(*grid) if format == "latex" else markup.markdown(*grid)


def csv_text(frame: pd.DataFrame) -> str:
    """The frame as CSV at full precision. Text that a spreadsheet would run gets an apostrophe in front.

    >>> csv_text(pd.DataFrame({"label": ["=1+1", "-1", "+1"]})).split()
    ['label', "'=1+1", '-1', '+1']
    """
    safe = _with_index(frame).copy(deep=False)
    for place, (_, column) in enumerate(safe.items()):
        if column.dtype.kind not in "biufcmM":
            safe.isetitem(place, _defused(column))
    safe = safe.rename(columns=_as_text)
    text = safe.to_csv(index=False, lineterminator="\n")
    # Minimal quoting can leave a carriage return bare, where it would start a new row.
    return safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC) if "\r" in text else text


def _frame(source: Any) -> pd.DataFrame:
    if not isinstance(source, pd.DataFrame) and not hasattr(type(source), "to_frame"):
        raise InputError(f"table takes a result, a dict of reports or a DataFrame; got {type(source).__name__}.")
    return source if isinstance(source, pd.DataFrame) else source.to_frame()


def _with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index with a name, or of text, becomes columns. Row numbers are dropped."""
    return frame if frame.index.name is None and frame.index.dtype.kind in "iu" else frame.reset_index()


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _defused(column: pd.Series) -> pd.Series:
    try:
        distinct = column.unique()
    except TypeError:  # lists and dicts cannot be hashed
        distinct = column
    return column.map(_as_text) if any(_as_text(value) is not value for value in distinct) else column

"""Columns that only name or order the rows, and rows that only sum up the others."""

import math
import re
from dataclasses import replace

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.tables import Table
from boundlab.pools.readers.words import key, number, option

CHANCE_ROWS = 10  # in fewer rows than this, a feature may well be sorted or count 0, 1, 2, ... by chance
_NEARLY_ALL = 0.9
_PEOPLE = ("subject", "patient", "participant", "respondent", "customer", "client", "user")
_PERHAPS_IDS = {*_PEOPLE, *(f"{each}id" for each in _PEOPLE), "obs", "serial", "serialno", "serial_no", "serial_number"}
_SUMMARY = re.compile(r"(grand_|sub_?)?(totals?|sum|summe|gesamt|mean|average|avg)")


def doubt_feature(table: Table, name: str, values: Array, *, dominates: bool, notes: list[str]) -> None:
    """Refuse a column that may only name or order the rows. `dominates` says that it makes up most of the distances."""
    sign = _sign_in_name(name, values) or _sign_in_values(values, dominates)
    if sign is None:
        return
    # In lower case such a name is the user's own. R and its readers call an unnamed index X, X1 or V1.
    if words.FEATURE.fullmatch(name):
        notes.append(f"kept {name!r} as a feature, though it {sign}: to drop it pass {option('ignore', name)}")
        return
    raise InputError(
        f"Column {name!r} of {table.name} {sign}, so it may only name or order the rows, and not be a feature. "
        f"Pass {option('ignore', name)} or {option('keep', name)}."
    )


def _sign_in_name(name: str, values: Array) -> str | None:
    if words.is_time(name) and not words.is_binary(values):
        return "is named like a time"
    if (key(name) in _PERHAPS_IDS or key(name).startswith("id_")) and words.is_whole(values):
        return None if words.is_binary(values) else "is named like an id"
    return None


def _sign_in_values(values: Array, dominates: bool) -> str | None:
    if len(values) < CHANCE_ROWS or values.dtype == bool:
        return None
    is_sorted = _is_sorted(values)
    if not (is_sorted or dominates) or np.any(values != np.floor(values)) or not nearly_distinct(values):
        return None
    if is_sorted:
        return "holds nearly distinct whole numbers in order"
    return "holds evenly spread whole numbers that make up most of the distances" if _is_even(values) else None


def _is_even(values: Array) -> bool:
    """Whether they are spread evenly over their range, as codes are. Measurements thin out toward its ends."""
    ordered, n = np.sort(values).astype(float), len(values)
    ahead = (ordered - ordered[0]) / max(1, ordered[-1] - ordered[0]) - np.arange(n) / (n - 1)
    # Kuiper's test, which a uniform sample passes 999 times in 1000. The floor lets many codes have a few gaps.
    return bool(np.ptp(ahead) < max(2.3 / math.sqrt(n), 0.2))


def nearly_distinct(values: Array) -> bool:
    return len(pd.unique(values)) >= _NEARLY_ALL * len(values)


def _is_sorted(values: Array) -> bool:
    before, after = values[:-1], values[1:]
    return bool(np.all(before <= after) or np.all(before >= after))


def without_totals(table: Table) -> Table:
    """The table without the last rows, if they hold the sums or means of those above."""
    frame = table.frame
    naming = {*table.columns[:1], *words.ids_among(table.columns)}
    labels = words.matching(words.LABEL_OR_Y, table.columns)
    points = len(frame)
    while points > 2 and any(_is_summary_word(frame[name], points - 1) for name in naming):
        points -= 1
    if points == len(frame):
        if points <= CHANCE_ROWS or not _sums_every_column(frame):
            return table
        points -= 1
    elif not _add_up(table, [name for name in table.columns if name not in {*naming, *labels}], points):
        if naming <= set(labels):  # a class such as "average"
            return table
        raise InputError(
            f"The last rows, from {table.place(points)}, are named like totals, and do not add up. "
            "Remove them, or rename them if they are points."
        )
    notes = [*table.notes, f"left out the totals from {table.place(points)}"]
    return replace(table, frame=frame.iloc[:points], notes=notes)


def _is_summary_word(cells: pd.Series, row: int) -> bool:
    cell = cells.iloc[row]
    return isinstance(cell, str) and bool(_SUMMARY.fullmatch(key(cell))) and (cells == cell).sum() == 1


def _add_up(table: Table, columns: list[str], points: int) -> bool:
    """Whether each number in the row below the points is the sum or mean of its column, up to rounding."""
    agreeing = []
    for name in columns:
        cells = table.frame[name].iloc[: points + 1]
        if cells.dtype.kind not in "biuf":
            cells = pd.Series([number(str(cell), table.decimal) for cell in cells], dtype=float)
        above, last = cells.iloc[:-1], cells.iloc[-1]
        if pd.notna(last):
            agreeing.append(np.isclose(last, [above.sum(), above.mean()], rtol=0.01, atol=0.005).any())
    return bool(agreeing) and all(agreeing)


def _sums_every_column(frame: pd.DataFrame) -> bool:
    last = frame.iloc[-1]
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "iuf" and pd.notna(last[name])]
    return len(numeric) > 1 and all(
        last[name] != 0 and np.isclose(2.0 * last[name], frame[name].sum(), rtol=1e-4, atol=0) for name in numeric
    )

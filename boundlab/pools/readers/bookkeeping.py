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
LEAST_TIMESTAMP = 1e7  # dates such as 20240131, and seconds since 1970, are larger
_EPOCHS = 8e8, 2.2e9  # the seconds since 1970 of the years 1995 to 2039
_NEARLY_ALL, _ROWS_FOR_AN_ID = 0.9, 5
_ROWS_FOR_A_SPREAD = 50  # in fewer rows, measurements may look evenly spread
_SUMMARY = re.compile(r"(grand_|sub_?)?(totals?|sum|summe|gesamt|mean|average|avg)")


def doubt_feature(table: Table, name: str, values: Array, *, leads: bool, notes: list[str]) -> None:
    """Refuse a column that may only name or order the rows. `leads` says that it is the first."""
    sign = _sign_in_name(name, values) or _sign_of_dates(values)
    sign = sign or _sign_in_values(values, leads and not table.has_header)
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
    spaced = words.spaced(name)
    if words.TIMESTAMP.fullmatch(spaced) and not words.is_binary(values):
        return "is named like a time"
    if words.LIKE_ID.fullmatch(spaced) and words.is_whole(values) and not words.is_binary(values):
        return "is named like an id"
    if len(values) < CHANCE_ROWS:
        return None
    if words.PERHAPS_TIME.search(spaced) and (_is_sorted(values) or values.min() >= LEAST_TIMESTAMP):
        return "is named like a time"
    if words.PERHAPS_ID.search(spaced) and words.is_whole(values) and _may_number_rows(values):
        return "is named like an id"
    return None


def _sign_of_dates(values: Array) -> str | None:
    if len(values) < CHANCE_ROWS or not values[0] >= LEAST_TIMESTAMP:
        return None
    low, high = values.min(), values.max()
    if any(_EPOCHS[0] * unit <= low < high <= _EPOCHS[1] * unit for unit in (1, 1e3, 1e6, 1e9)):
        return "holds numbers like times since 1970"
    if 19000101 <= low < high <= 21001231 and words.is_whole(values):
        months, days = values // 100 % 100, values % 100
        if np.all((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)):
            return "holds numbers like dates"
    return None


def _may_number_rows(values: Array) -> bool:
    """Whether there are as many values as with one or a few rows for each thing named."""
    return len(pd.unique(values)) >= max(CHANCE_ROWS * _NEARLY_ALL, len(values) / _ROWS_FOR_AN_ID)


def _sign_in_values(values: Array, leads_without_header: bool) -> str | None:
    n = len(values)
    # The first values rule out most features, at no cost.
    if n < CHANCE_ROWS or values.dtype == bool or np.any(values[:20] % 1) or len(set(values[:20])) < min(n, 20) / 2:
        return None
    if values.dtype.kind == "f" and np.any(values != np.floor(values)):
        return None
    step = math.gcd(*(int(value) - int(values[0]) for value in values[:50])) or 1
    possible = (int(values.max()) - int(values.min())) // step + 1
    if possible < _NEARLY_ALL * n or (distinct := len(pd.unique(values))) < _NEARLY_ALL * n:
        return None
    expected_repeats = n * n / (2 * possible)  # of n measurements; more if they are not spread evenly
    if possible <= 10 * n and expected_repeats >= 5 + 10 * (n - distinct):
        return "counts the rows"
    if _is_sorted(values):
        return "holds distinct whole numbers in order"
    if distinct == n and expected_repeats >= 10:
        return f"never repeats a value, where measurements would about {expected_repeats:.0f} times"
    if distinct == n and step == 1 and _are_random_codes(values):
        return f"holds distinct codes of {len(str(int(values[0])))} digits"
    return "leads the table with distinct whole numbers" if leads_without_header else None


def _are_random_codes(values: Array) -> bool:
    """Whether they are spread evenly over all numbers of one length, such as 1000 to 9999. Measurements are not."""
    n, least = len(values), 10 ** (len(str(int(values.max()))) - 1)
    if n < _ROWS_FOR_A_SPREAD or least < 1000 or values.min() < least:
        return False
    places = (np.sort(values) / least - 1) / 9
    reach_the_ends = max(places[0], 1 - places[-1]) < 6 / n
    # Kolmogorov and Smirnov's test, which an even spread passes 999 times in 1000.
    return bool(reach_the_ends and np.abs(places - (np.arange(n) + 0.5) / n).max() < 1.95 / math.sqrt(n))


def nearly_distinct(values: Array) -> bool:
    return len(pd.unique(values)) >= _NEARLY_ALL * len(values)


def _is_sorted(values: Array) -> bool:
    before, after = values[:-1], values[1:]
    return bool(values[0] != values[-1] and (np.all(before <= after) or np.all(before >= after)))


def without_totals(table: Table) -> Table:
    """The table without the last rows, if they hold the sums or means of those above."""
    frame = table.frame
    naming = {*table.columns[:1], *words.matching(words.IDENTIFIER, table.columns)}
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

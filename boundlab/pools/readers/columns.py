"""What each column of a table is for: labels, splits, row names or features. Rows of totals are no points."""

import math
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, slices
from boundlab.core.errors import InputError
from boundlab.pools.labels import MANY_CLASSES
from boundlab.pools.matrices import spaced_rows
from boundlab.pools.readers import words
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import Contents, ReadOptions
from boundlab.pools.readers.edges import edges_in_table
from boundlab.pools.readers.masks import splits_in_table
from boundlab.pools.readers.tables import CHANCE_ROWS, ParsedTable, is_blank, nearly_distinct, require_one_role
from boundlab.pools.readers.words import is_unnamed, key, listed, matching, number, option

_PEOPLE = ("subject", "patient", "participant", "respondent", "customer", "client", "user")
_PERHAPS_IDS = {*_PEOPLE, *(f"{each}id" for each in _PEOPLE), "obs", "serial", "serialno", "serial_no", "serial_number"}
_SUMMARY = re.compile(r"(grand_|sub_?)?(totals?|sum|summe|gesamt|mean|average|avg)")


def table_contents(table: ParsedTable, options: ReadOptions) -> Contents:
    found = Contents(table.name, notes=list(table.notes))
    ignored = [table.column(name) for name in options.ignore]
    kept = [table.column(name) for name in options.keep]
    label = [table.column(name) for name in options.named_label]
    weight = [] if options.weight in (None, "none") else [table.column(str(options.weight))]
    require_one_role(table.name, {"the labels": label, "a feature": kept, "the weights": weight})
    require_one_role(table.name, {"a feature": kept, "left out": ignored})
    columns = _without(table.columns, ignored)
    table.require_single_values(columns)
    found.edges = edges_in_table(table, columns, options, found.notes)
    if found.edges is not None:
        return found

    above_totals = without_totals(table)
    found.notes += above_totals.notes[len(table.notes) :]
    table = above_totals
    undecided = take_annotations(table, _without(columns, kept), options, found)
    if found.ids is None and table.index is not None:
        found.ids = table.index[: len(table.frame)]
    alone = len(undecided) + len(kept) == 1
    answers = matching(words.LABEL, undecided) + matching(words.PREDICTED, undecided)
    answers += [name for name in undecided if key(name) == "y" and not _is_coordinate(table, name)]
    answers += [name for name in _without(undecided, answers) if _is_given_apart(table, name, options.labels_apart)]
    undecided = _without(undecided, answers)
    empty = [
        name for name in undecided if table.frame[name].iloc[:1].isna().all() and is_blank(table.frame[name]).all()
    ]
    text = [name for name in _without(undecided, empty) if table.is_text(name)]
    for reason, names in {"as asked": ignored, "labels": answers, "empty": empty, "text": text}.items():
        if names:
            found.notes.append(f"left out {listed(names)} ({reason})")
    chosen = {*kept, *_without(undecided, empty + text)}
    features = [name for name in columns if name in chosen]
    if not features:
        raise InputError(
            f"There is no column of features in {table.name}: {'; '.join(found.notes)}. "
            f"To use a column as a feature pass {option('keep', 'COLUMN')}."
        )

    if len(table.frame) < 2:
        raise InputError(f"A pool needs two or more points, and {table.name} has {len(table.frame)}.")

    square = len(features) == len(table.frame)
    values = [table.numbers(name, _advice(name, found)) for name in features]
    found.matrix, found.checked, found.feature_names = _side_by_side(values), True, features
    if not square and not alone:
        dominant = _dominant_column(found.matrix)
        for place, (name, column) in enumerate(zip(features, values, strict=True)):
            if name not in kept:
                _doubt_feature(table, name, column, dominates=place == dominant, notes=found.notes)
    return found


def _dominant_column(matrix: Array) -> int | None:
    """The column that makes up over half of the mean squared distance."""
    with np.errstate(all="ignore"):
        variances = spaced_rows(matrix).var(axis=0)
        return int(variances.argmax()) if 2 * variances.max() > variances.sum() else None


def _advice(column: str, found: Contents) -> str:
    advice = f"Correct the cell, or leave the column out with {option('ignore', column)}."
    return advice if found.labels else f"{advice} If it holds the labels pass {option('label', column)}."


def _side_by_side(columns: list[Array]) -> Array:
    """Like column_stack, in blocks that stay in the cache."""
    matrix = np.empty((len(columns[0]), len(columns)))
    for rows in slices(len(matrix), max(4096, (1 << 16) // len(columns))):
        for place, column in enumerate(columns):
            matrix[rows, place] = column[rows]
    return matrix


def take_annotations(table: ParsedTable, columns: list[str], options: ReadOptions, found: Contents) -> list[str]:
    """Fill in the labels, splits and row names, and return the other columns."""
    if (label := _label_column(table, columns, options)) is not None:
        if key(label) != "label":
            found.notes.append(f"labels from column {label!r}")
        if label == table.label and options.unlabeled is None:  # the format declares its classes
            options = replace(options, unlabeled="none")
        columns = _without(columns, [label])
        splits = partial(splits_in_table, table, columns)
        found.labels = parse_labels(
            table.frame[label], options, found.notes, decimal=table.decimal, splits=lambda _: splits()[0]
        )
    elif options.label is None and len(columns) != len(table.frame):  # a square matrix is not expected to have one
        found.notes.append(
            f"no label column among {listed(columns)}"
            if table.has_header
            else f"no header, so no label column: {option('label', -1)} takes the last"
        )
    found.splits, masks = splits_in_table(table, columns)
    if masks:
        found.notes.append(f"named splits from {listed(masks)}: {', '.join(found.splits)}")
    columns = _without(columns, masks)
    identifiers = [name for name in words.ids_among(columns) if not has_fractions(table, name)]
    if identifiers:
        found.notes.append(f"left out {listed(identifiers)} (an index or id)")
        shown = min(identifiers, key=is_unnamed)
        found.ids = row_names(table, shown)
        for name in words.item_ids(identifiers):
            found.item_ids[name] = np.asarray(found.ids) if name == shown else table.names(name)
    return _without(columns, identifiers)


def row_names(table: ParsedTable, column: str) -> pd.Index:
    return pd.Index(table.names(column), name=None if is_unnamed(column) else column)


def _label_column(table: ParsedTable, columns: list[str], options: ReadOptions) -> str | None:
    if options.label is not None:
        return None if options.label == "none" else table.column(options.label)
    named = matching(words.LABEL, columns)
    named = [name for name in named if key(name) == "label"] or named or [c for c in columns if key(c) == "y"]
    if len(named) > 1:
        raise InputError(f"The labels may be in {listed(named)} of {table.name}. Choose: {option('label', named[0])}.")
    if named and key(named[0]) == "y" and "x" in map(key, columns) and has_fractions(table, named[0]):
        raise InputError(
            f"Column {named[0]!r} of {table.name} may be a coordinate or the target. Pass {option('label', named[0])}, "
            f"name another column, or pass {option('label', 'none')} if there are no labels."
        )
    if named:
        return named[0]
    if len(candidates := [name for name in table.label_set if name in columns]) > 1:
        raise InputError(
            f"{table.name} ends with the 0/1 attributes {listed(candidates)}, so it may be multi-label data, and here "
            f"each point needs one class. Name the one to learn, as with {option('label', candidates[-1])}, and leave "
            "out any other labels with --ignore (ignore=), or they become features."
        )
    return table.label if table.label in columns else None


def _is_given_apart(table: ParsedTable, name: str, labels: pd.Series | str | int | None) -> bool:
    """Whether a column is the one that also comes from elsewhere as the labels. A y beside an x is another."""
    if isinstance(labels, pd.Series):
        return name == labels.name and table.frame[name].equals(labels)
    is_coordinate = key(name) == "y" and "x" in map(key, table.columns)
    return isinstance(labels, str) and key(name) == key(labels) and not name.isdecimal() and not is_coordinate


def _is_coordinate(table: ParsedTable, name: str) -> bool:
    """Whether a y that is not the label column is a feature, and no second copy of the labels."""
    return "x" in map(key, table.columns) or has_fractions(table, name) or table.frame[name].nunique() > MANY_CLASSES


def has_fractions(table: ParsedTable, name: str) -> bool:
    """Whether a named column holds measurements, judged by its first cells."""
    values = (words.number(str(cell).replace(",", ".")) for cell in table.frame[name].iloc[:100])
    return not name.startswith("Unnamed: 0") and any(value and not value.is_integer() for value in values)


def _without(names: list[str], removed: list[str]) -> list[str]:
    gone = set(removed)
    return [name for name in names if name not in gone]


def _doubt_feature(table: ParsedTable, name: str, values: Array, *, dominates: bool, notes: list[str]) -> None:
    """Refuse a column that may only name or order the rows. `dominates` says that it makes up most of the distances."""
    sign = _sign_in_name(name, values) or _sign_in_values(values, dominates)
    if sign is None:
        return
    # In lower case such a name is the user's own. R and its readers call an unnamed index X, X1 or V1.
    if words.FEATURE.fullmatch(name):
        notes.append(f"kept {name!r} as a feature, though it {sign}: to drop it pass {option('ignore', name)}")
        return
    as_edges = f" If the rows are edges pass {option('kind', 'graph')}." if len(table.columns) == 2 else ""
    raise InputError(
        f"Column {name!r} of {table.name} {sign}, so it may only name or order the rows, and not be a feature. "
        f"Pass {option('ignore', name)} or {option('keep', name)}.{as_edges}"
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
    before, after = values[:-1], values[1:]
    is_sorted = np.all(before <= after) or np.all(before >= after)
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


def without_totals(table: ParsedTable) -> ParsedTable:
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


def _add_up(table: ParsedTable, columns: list[str], points: int) -> bool:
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

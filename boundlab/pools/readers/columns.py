"""What each column of a table is for: labels, splits, row names or features."""

from dataclasses import replace

import numpy as np
import pandas as pd

from boundlab.core.arrays import Array, slices
from boundlab.core.errors import InputError
from boundlab.pools.labels import MANY_CLASSES
from boundlab.pools.readers import words
from boundlab.pools.readers.bookkeeping import doubt_feature, without_totals
from boundlab.pools.readers.contents import Contents, Request
from boundlab.pools.readers.edge_tables import edges_in_table
from boundlab.pools.readers.masks import splits_in_table
from boundlab.pools.readers.tables import Table, is_blank, require_one_role
from boundlab.pools.readers.words import is_unnamed, key, listed, matching, option
from boundlab.pools.scaling import spaced_rows


def table_contents(table: Table, request: Request) -> Contents:
    found = Contents(table.name, notes=list(table.notes))
    ignored = [table.column(name) for name in request.ignore]
    kept = [table.column(name) for name in request.keep]
    label = [table.column(name) for name in request.named_label]
    weight = [] if request.weight in (None, "none") else [table.column(str(request.weight))]
    require_one_role(table.name, {"the labels": label, "a feature": kept, "the weights": weight})
    require_one_role(table.name, {"a feature": kept, "left out": ignored})
    columns = _without(table.columns, ignored)
    table.require_single_values(columns)
    found.edges = edges_in_table(table, columns, request, found.notes)
    if found.edges is not None:
        return found

    above_totals = without_totals(table)
    found.notes += above_totals.notes[len(table.notes) :]
    table = above_totals
    undecided = take_annotations(table, _without(columns, kept), request, found)
    if found.ids is None and table.index is not None:
        found.ids = table.index[: len(table.frame)]
    alone = len(undecided) + len(kept) == 1
    answers = matching(words.LABEL, undecided) + matching(words.PREDICTED, undecided)
    answers += [name for name in undecided if key(name) == "y" and not _is_coordinate(table, name)]
    answers += [name for name in _without(undecided, answers) if request.is_given_apart(name, table.frame[name])]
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
                doubt_feature(table, name, column, dominates=place == dominant, notes=found.notes)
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


def take_annotations(table: Table, columns: list[str], request: Request, found: Contents) -> list[str]:
    """Fill in the labels, splits and row names, and return the other columns."""
    if (label := _label_column(table, columns, request)) is not None:
        if key(label) != "label":
            found.notes.append(f"labels from column {label!r}")
        if label == table.label and request.unlabeled is None:  # the format declares its classes
            request = replace(request, unlabeled="none")
        columns = others = _without(columns, [label])
        found.take_labels(
            table.frame[label], request, decimal=table.decimal, splits=lambda _: splits_in_table(table, others)[0]
        )
    elif request.label is None and len(columns) != len(table.frame):  # a square matrix is not expected to have one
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


def row_names(table: Table, column: str) -> pd.Index:
    return pd.Index(table.names(column), name=None if is_unnamed(column) else column)


def _label_column(table: Table, columns: list[str], request: Request) -> str | None:
    if request.label is not None:
        return None if request.label == "none" else table.column(request.label)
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


def _is_coordinate(table: Table, name: str) -> bool:
    """Whether a y that is not the label column is a feature, and no second copy of the labels."""
    return "x" in map(key, table.columns) or has_fractions(table, name) or table.frame[name].nunique() > MANY_CLASSES


def has_fractions(table: Table, name: str) -> bool:
    """Whether a named column holds measurements, judged by its first cells."""
    values = (words.number(str(cell).replace(",", ".")) for cell in table.frame[name].iloc[:100])
    return not name.startswith("Unnamed: 0") and any(value and not value.is_integer() for value in values)


def _without(names: list[str], removed: list[str]) -> list[str]:
    gone = set(removed)
    return [name for name in names if name not in gone]

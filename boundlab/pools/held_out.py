"""A model's predictions, with the rows that it never saw the labels of."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import Printable, printable
from boundlab.pools import labels
from boundlab.pools.pool import row_indices
from boundlab.pools.readers.words import number


class HeldOut(Printable):
    """A prediction for each row, and the labels y of the `held_out` rows, which the model must not have seen.

    Predictions are labels, or scores with a column for each class. `held_out` and `test` are indices or masks;
    the test rows are by default those without a label. Other rows play no part. If the model did see the
    held-out labels, give as `reference` the predictions of one that did not.

    >>> HeldOut(["a", "b", "b", "a"], ["a", "b", None, None], held_out=[0, 1])
    predictions: 4 rows, 2 held out, 2 to certify
    """

    def __init__(
        self,
        predictions: Any,
        y: Any,
        *,
        held_out: Any,
        test: Any = None,
        reference: Any = None,
        name: str = "predictions",
        notes: Iterable[str] = (),
    ) -> None:
        self.n = len(y.codes if isinstance(y, labels.Encoded) else np.atleast_1d(y))
        self.classes, self.codes = labels.encode(y, self.n)
        self.held_out = self._rows("held_out", held_out)
        self.test = self._rows("test", self.codes == labels.UNLABELED if test is None else test)
        checks.require("held_out", self.held_out, self.codes[self.held_out] >= 0, "hold labeled rows only")
        checks.require("test", self.test, ~np.isin(self.test, self.held_out), "share no row with held_out")
        needed = np.r_[self.held_out, self.test]
        self.predictions = predicted_labels("predictions", predictions, self.classes, self.n, needed)
        self.reference = (
            None if reference is None else predicted_labels("reference", reference, self.classes, self.n, needed)
        )
        self.name, self.notes = name, tuple(notes)

    def _rows(self, name: str, given: Any) -> Array:
        rows = row_indices(name, given, self.n)
        if rows.ndim != 1 or not len(rows):
            raise InputError(f"{name} must be one set of rows, and not empty; got shape {rows.shape}. Name its rows.")
        return np.sort(rows)

    def __str__(self) -> str:
        facts = f"{self.name}: {self.n:,} rows, {len(self.held_out):,} held out, {len(self.test):,} to certify"
        return printable("; ".join([facts, *self.notes]))


def predicted_labels(name: str, given: Any, classes: Array, n: int, needed: Array) -> Array:
    """n labels that can be compared with `classes`, from labels or scores. Only the `needed` rows must have one."""
    if not isinstance(given, labels.Encoded):
        try:
            shape = np.shape(given)
        except ValueError:
            raise InputError(f"{name} must have the same number of scores in every row.") from None
        if shape[:1] != (n,) or len(shape) > 2:
            raise InputError(f"{name} must hold a label or a row of scores for each of {n:,} rows, got shape {shape}.")
        if len(shape) == 2 and shape[1] > 1:
            given = _top_classes(name, checks.numbers(name, given), classes)
    found, codes = labels.encode(given, n)
    if (missing := codes[needed] == labels.UNLABELED).any():
        raise InputError(f"{name} must cover each held-out and test row, and row {needed[missing.argmax()]} has none.")
    if found.dtype.kind == "f" and (fractions := found[(found != np.round(found)) & ~np.isin(found, classes)]).size:
        raise InputError(
            f"{name} must be classes, got {fractions[0]:.6g}. Apply your threshold, or give a score for each class."
        )
    if (found.dtype.kind in "biuf") != (classes.dtype.kind in "biuf"):
        raise InputError(
            f"{name} and the labels must be both numbers or both text, got {_telling(found)!r:.40} and "
            f"{_telling(classes)!r:.40}. Correct that value, or write them the same way."
        )
    values = found[codes]
    return values if codes.min() >= 0 else np.where(codes < 0, None, values)  # type: ignore[call-overload]


def _telling(classes: Array) -> Any:
    """One of the classes: if a single word turned a column of numbers into text, that word."""
    return min(classes.tolist(), key=lambda label: number(str(label)) is not None and not str(label).isalpha())


def _top_classes(name: str, scores: Array, classes: Array) -> labels.Encoded:
    columns = np.arange(scores.shape[1])
    if classes.dtype.kind in "iuf" and np.isin(classes, columns).all():
        classes = columns
    elif len(classes) != len(columns):
        raise InputError(
            f"{name} has {len(columns)} scores in a row, and the labels have {len(classes)} classes that are not "
            "column numbers. Give the predicted labels in place of the scores."
        )
    return labels.Encoded(classes, np.where(np.isnan(scores).any(axis=1), labels.UNLABELED, scores.argmax(axis=1)), {})


def load_predictions(
    path: str | os.PathLike[str],
    *,
    predictions: str | None = None,
    label: str | None = None,
    reference: str | None = None,
    held_out: str | None = None,
    test: str | None = None,
    unlabeled: Any = None,
    decimal: str | None = None,
) -> HeldOut:
    """Read a table or a file of arrays that holds predictions, labels and splits.

    predictions  their column or array; by default the one named like y_pred or logits
    label        the column or array of true labels; by default the one named like label, y or y_true
    reference    the predictions of a model that never saw the held-out labels, if the other did
    held_out     the split that the model never saw: by default val; "labeled" for the labeled rows of no other split
    test         the split to certify: by default test, else the rows without a label
    unlabeled    the label that marks an unlabeled row, such as -1
    decimal      "." or ","
    """
    from boundlab.pools.readers.predictions import PredictionsFile

    file = PredictionsFile(path, [name for name in (predictions, label, reference) if name], decimal)
    y = file.labels(label, unlabeled)
    rows, test_rows = file.held_out_and_test(y, held_out, test)
    return HeldOut(
        file.predictions(predictions, other_than=reference),
        y,
        held_out=rows,
        test=test_rows,
        reference=None if reference is None else file.predictions(reference),
        name=file.name,
        notes=file.notes,
    )

"""A model's predictions, with the rows that it never saw the labels of."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.core.text import Printable, printable
from boundlab.pools import labels
from boundlab.pools.pool import row_indices
from boundlab.pools.readers.words import folded, listed, number, option
from boundlab.pools.scores import column_classes, top_classes


class HeldOut(Printable):
    """A model's predictions, with the true labels of rows that it never saw.

    Rows that are neither held out nor test rows play no part.

    Parameters
    ----------
    predictions : array_like of shape (n,) or (n, classes)
        A label for each row, or scores with a column for each class.
    y : array_like of shape (n,)
        The true labels. None or NaN marks a row without one. So does a negative number, such as -1, that is on every
        test row and on no held-out row, if there are two other classes and the model never predicts it.
    held_out : array_like
        The rows whose labels the model must not have seen, as indices or a mask.
    test : array_like, optional
        The rows to certify, as indices or a mask. By default those without a label.
    reference : array_like, optional
        If the model did see the held-out labels: the predictions of one that did not.
    score_classes : sequence, optional
        The class of each column of scores, as scikit-learn's `classes_` gives it. A DataFrame's columns may name them.
    spelling : {"exact", "loose"}, optional
        Whether a predicted DOG is the label dog ("loose") or not ("exact"). Without it such a pair is refused.
    name : str, optional
        What a certificate calls the predictions.
    notes : iterable of str, optional
        What a reader did to get here.

    See Also
    --------
    certify : Limit the errors on the test rows.
    load_predictions : The same from a file.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.HeldOut(["a", "b", "b", "a"], ["a", "b", None, None], held_out=[0, 1])
    predictions: 4 rows, 2 held out, 2 to certify
    """

    def __init__(
        self,
        predictions: ArrayLike,
        y: ArrayLike | Sequence[object],
        *,
        held_out: ArrayLike,
        test: ArrayLike | None = None,
        reference: ArrayLike | None = None,
        score_classes: Sequence[Any] | Array | None = None,
        spelling: str | None = None,
        name: str = "predictions",
        notes: Iterable[str] = (),
    ) -> None:
        y, predictions, score_classes = native(y), native(predictions), native(score_classes)
        self.n = len(y.codes if isinstance(y, labels.Encoded) else np.atleast_1d(np.asarray(y, dtype=object)))
        self.classes, self.codes = labels.encode(y, self.n)
        self.held_out = self._rows("held_out", held_out)
        if test is None and (self.codes != labels.UNLABELED).all():
            raise InputError(
                f"All {self.n:,} rows have a label, so none is left to certify. Name the test rows with test=, or put "
                "None or NaN in y where a value such as -1 stands for no label."
            )
        self.test = self._rows("test", self.codes == labels.UNLABELED if test is None else test)
        labeled, apart = self.codes[self.held_out] >= 0, ~np.isin(self.test, self.held_out)
        advice = "Label it too: leaving out the rows that are hard to label skews the draw."
        checks.require_rows("held_out", self.held_out, labeled, "hold labeled rows only", f"has no label. {advice}")
        checks.require_rows("test", self.test, apart, "share no row with held_out", "is in both. Keep it in one.")
        needed = np.r_[self.held_out, self.test]
        if spelling is not None:
            checks.choice("spelling", spelling, labels.SPELLINGS)
        self.name, self.notes = name, tuple(notes)
        if not isinstance(y, labels.Encoded):  # a reader has settled what its labels mean
            self._drop_placeholder(predictions, score_classes)
        read = partial(
            predicted_labels,
            classes=self.classes,
            n=self.n,
            needed=needed,
            score_classes=score_classes,
            spelling=spelling,
        )
        self.predictions = read("predictions", predictions)
        self.reference = None if reference is None else read("reference", reference)
        if score_classes is None and not isinstance(predictions, labels.Encoded):
            self._note_score_columns(predictions)

    def _note_score_columns(self, predictions: Any) -> None:
        """A model may order its classes in another way, and most of its predictions would then count as wrong."""
        shape = _shape("predictions", predictions, self.n)
        if len(shape) == 2 and shape[1] > 1:
            columns = column_classes("predictions", predictions, self.classes, None).tolist()
            if columns != list(range(shape[1])):
                self.notes += (f"took the scores for {listed(columns)}, in that order (--score-classes gives another)",)

    def _drop_placeholder(self, predictions: Any, score_classes: Sequence[Any] | Array | None) -> None:
        """Take a label such as -1 off the test rows, unless it may be one of the model's classes."""
        code = labels.placeholder(self.classes, self.codes, self.test, self.held_out)
        if code is None:
            return
        label, shape = self.classes[code].item(), _shape("predictions", predictions, self.n)
        if len(shape) == 1 or shape[1] == 1:
            found, codes = labels.encode(predictions, self.n)
            codes = codes[np.r_[self.held_out, self.test]]
            is_class = label in found[codes[codes >= 0]].tolist()
        elif score_classes is not None:
            is_class = label in [number(str(each)) for each in score_classes]
        else:
            is_class = shape[1] == len(self.classes)
            only_there = np.sum(self.codes == code) == len(self.test)
            if is_class and only_there and not hasattr(predictions, "columns"):
                raise InputError(
                    f"The label {label:g} is on the test rows and on no others, yet predictions has a score for each "
                    f"of the {shape[1]} labels. If it stands for no label, put None or NaN in its place. If it is a "
                    f"class, pass score_classes={self.classes.tolist()}."
                )
        if not is_class and len(self.classes) > 2:
            dropped = np.arange(len(self.classes)) == code
            self.classes, self.codes, _ = labels.Encoded(self.classes, self.codes, {}).without(dropped)
            self.notes += (f"read the label {label:g} as unlabeled, since it fills the test rows",)

    def _rows(self, name: str, given: Any) -> Array:
        rows = row_indices(name, given, self.n)
        if rows.ndim != 1 or not len(rows):
            raise InputError(f"{name} must be one set of rows, and not empty; got shape {rows.shape}. Name its rows.")
        return np.sort(rows)

    def __str__(self) -> str:
        facts = f"{self.name}: {self.n:,} rows, {len(self.held_out):,} held out, {len(self.test):,} to certify"
        return printable("; ".join([facts, *self.notes]))


def predicted_labels(
    name: str,
    given: Any,
    classes: Array,
    n: int,
    needed: Array,
    *,
    score_classes: Sequence[Any] | Array | None = None,
    spelling: str | None = None,
) -> Array:
    """n labels that can be compared with `classes`, from labels or scores. Only the `needed` rows must have one."""
    if not isinstance(given, labels.Encoded):
        given = native(given)
        shape = _shape(name, given, n)
        if len(shape) == 2 and shape[1] > 1:
            given = top_classes(name, given, classes, score_classes)
    found, codes = labels.encode(given, n)
    if (missing := codes[needed] == labels.UNLABELED).any():
        raise InputError(f"{name} must cover each held-out and test row, and row {needed[missing.argmax()]} has none.")
    if found.dtype.kind == "f" and (fractions := found[(found != np.round(found)) & ~np.isin(found, classes)]).size:
        raise InputError(
            f"{name} must be classes, got {fractions[0]:.6g} in row {_first_row(found, codes, fractions[0])}. "
            "Apply your threshold, or give a score for each class."
        )
    if (found.dtype.kind in "biuf") != (classes.dtype.kind in "biuf"):
        raise InputError(
            f"{name} and the labels must be both numbers or both text, got {_telling(found)!r:.40} in row "
            f"{_first_row(found, codes, _telling(found))} and the label {_telling(classes)!r:.40}. Correct that value, "
            "or write them the same way."
        )
    if found.dtype.kind not in "biuf" and spelling != "exact":
        found = _spelled_as(classes, found, merge=spelling == "loose")
    values = found[codes]
    return values if codes.min() >= 0 else np.where(codes < 0, None, values)  # type: ignore[call-overload]


def _shape(name: str, given: Any, n: int) -> tuple[int, ...]:
    try:
        shape = np.shape(given)
    except ValueError:
        raise InputError(f"{name} must have the same number of scores in every row.") from None
    if shape[:1] != (n,) or len(shape) > 2:
        raise InputError(f"{name} must hold a label or a row of scores for each of {n:,} rows, got shape {shape}.")
    return shape


def _first_row(classes: Array, codes: Array, label: Any) -> int:
    return int((codes == classes.tolist().index(label)).argmax())


def _telling(classes: Array) -> Any:
    """One of the classes: if a single word turned a column of numbers into text, that word."""
    return min(classes.tolist(), key=lambda label: number(str(label)) is not None and not str(label).isalpha())


def _spelled_as(classes: Array, predicted: Array, merge: bool) -> Array:
    """The predicted classes in the spelling of the labels. One that differs only in case would count as wrong."""
    known = set(classes.tolist())
    alike = {folded(str(label)): label for label in classes.tolist()}
    twins = {
        text: alike[folded(str(text))]
        for text in predicted.tolist()
        if text not in known and folded(str(text)) in alike
    }
    if twins and not merge:
        raise labels.alike_labels(*next(iter(twins.items())))
    return np.array([twins.get(text, text) for text in predicted.tolist()]) if twins else predicted


def load_predictions(
    path: str | os.PathLike[str],
    *,
    predictions: str | None = None,
    label: str | None = None,
    reference: str | None = None,
    held_out: str | None = None,
    test: str | None = None,
    score_classes: str | Sequence[Any] | None = None,
    ignore: str | Sequence[str] = (),
    unlabeled: str | float | None = None,
    spelling: str | None = None,
    count_from: int | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> HeldOut:
    """Read a table or a file of arrays that holds predictions, labels and splits.

    Parameters
    ----------
    path : str or path
        The file.
    predictions : str, optional
        Their column or array. By default the one named like `y_pred` or `logits`.
    label : str, optional
        The column or array of true labels. By default the one named like `label`, `y` or `y_true`.
    reference : str, optional
        The predictions of a model that never saw the held-out labels, if the other did.
    held_out : str, optional
        The split that the model never saw, a file of its row numbers, or "labeled" for the labeled rows of no other
        split. By default `val`, or the labeled rows of a file without splits.
    test : str, optional
        The split to certify, or a file of its row numbers. By default `test`, else the rows without a label.
    score_classes : str or sequence, optional
        The class of each column of scores, as a list or as "1,2,3".
    ignore : str or sequence of str, optional
        Columns or arrays to leave out, as a list or as "a,b".
    unlabeled : str or float, optional
        The label that marks an unlabeled row, such as -1.
    spelling : {"exact", "loose"}, optional
        Whether labels such as dog and DOG are two classes ("exact") or one ("loose").
    count_from : {0, 1}, optional
        The number that stands for the first row in splits.
    header : bool, optional
        Whether a table has a header.
    decimal, encoding, sheet : str, optional
        As in `load`.

    Returns
    -------
    HeldOut
        The predictions, ready for `certify`.

    Examples
    --------
    >>> import pandas as pd
    >>> import boundlab as bl
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "model.csv")
    ...     pd.DataFrame({"y_pred": ["a", "b", "b"], "label": ["a", "a", None]}).to_csv(path, index=False)
    ...     bl.load_predictions(path).test.tolist()
    [2]
    """
    from boundlab.pools.readers.contents import Request
    from boundlab.pools.readers.predictions import PredictionsFile

    request = Request(
        label=label,
        ignore=tuple(filter(None, ignore.split(",")) if isinstance(ignore, str) else ignore),
        unlabeled=unlabeled,
        spelling=spelling,
        count_from=count_from,
        header=header,
        decimal=decimal,
        encoding=encoding,
        sheet=sheet,
    )
    file = PredictionsFile(path, request, predictions=predictions, reference=reference)
    y = file.labels(test)
    splits = file.splits(len(y.codes))
    splits |= file.splits_in_files([held_out, test], splits, len(y.codes))
    if unmarked := held_out is None and not splits:
        file.require_plain()
    rows, test_rows = file.held_out_and_test(y, splits, "labeled" if unmarked else held_out, test)
    file.require_distinct_ids(rows, test_rows, len(y.codes))
    predicted = file.predictions("predictions", y)
    if isinstance(score_classes, str):
        score_classes = [text.strip() for text in score_classes.split(",")]
    found = HeldOut(
        predicted,
        y,
        held_out=rows,
        test=test_rows,
        reference=None if reference is None else file.predictions("reference", y),
        score_classes=file.score_classes(predicted, y) if score_classes is None else score_classes,
        spelling=spelling,
        name=file.name,
        notes=file.notes,
    )
    scored = found.predictions if found.reference is None else found.reference
    if unmarked and np.all(scored[rows] == y.classes[y.codes[rows]]):
        raise InputError(
            f"The predictions in {file.name} match every label, as those of a model that was fitted on them do, and "
            f"errors on such rows prove nothing. If it never saw these labels pass {option('held_out', 'labeled')}."
        )
    return found

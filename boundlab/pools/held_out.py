"""A model's predictions, with the rows that it never saw the labels of."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product, takewhile
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.checks import row_indices
from boundlab.core.errors import InputError
from boundlab.core.text import Printable, printable
from boundlab.pools.labels import SPELLINGS, UNLABELED, Encoded, alike_labels, encode, placeholder
from boundlab.pools.readers.words import folded, key, listed, number, option

_NAME_THEM = "list the class of each column, in order, with --score-classes (score_classes=)."
_GIVE_OR_NAME = f"Give the predicted labels in place of the scores, or {_NAME_THEM}"

_Stated = Sequence[Any] | Array | None  # the class of each column of scores, if the user says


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
        self.n = len(y.codes if isinstance(y, Encoded) else np.atleast_1d(np.asarray(y, dtype=object)))
        self.classes, self.codes = encode(y, self.n)
        self.held_out = self._rows("held_out", held_out)
        if test is None and (self.codes != UNLABELED).all():
            raise InputError(
                f"All {self.n:,} rows have a label, so none is left to certify. Name the test rows with test=, or put "
                "None or NaN in y where a value such as -1 stands for no label."
            )
        self.test = self._rows("test", self.codes == UNLABELED if test is None else test)
        labeled, apart = self.codes[self.held_out] >= 0, ~np.isin(self.test, self.held_out)
        advice = "Label it too: leaving out the rows that are hard to label skews the draw."
        checks.require_rows("held_out", self.held_out, labeled, "hold labeled rows only", f"has no label. {advice}")
        checks.require_rows("test", self.test, apart, "share no row with held_out", "is in both. Keep it in one.")
        needed = np.r_[self.held_out, self.test]
        if spelling is not None:
            checks.choice("spelling", spelling, SPELLINGS)
        self.name, self.notes = name, tuple(notes)
        if not isinstance(y, Encoded):  # a reader has settled what its labels mean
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
        if score_classes is None and _are_scores("predictions", predictions, self.n):
            # A model may order its classes in another way, and most of its predictions would then count as wrong.
            columns = _column_classes("predictions", predictions, self.classes, None).tolist()
            if columns != list(range(len(columns))):
                self.notes += (f"took the scores for {listed(columns)}, in that order (--score-classes gives another)",)

    def _drop_placeholder(self, predictions: Any, score_classes: _Stated) -> None:
        """Take a label such as -1 off the test rows, unless it may be one of the model's classes."""
        code = placeholder(self.classes, self.codes, self.test, self.held_out)
        if code is None:
            return
        label = self.classes[code].item()
        if not _are_scores("predictions", predictions, self.n):
            found, codes = encode(predictions, self.n)
            codes = codes[np.r_[self.held_out, self.test]]
            is_class = label in found[codes[codes >= 0]].tolist()
        elif score_classes is not None:
            is_class = label in [number(str(each)) for each in score_classes]
        else:
            is_class = np.shape(predictions)[1] == len(self.classes)
            only_there = np.sum(self.codes == code) == len(self.test)
            if is_class and only_there and not hasattr(predictions, "columns"):
                raise InputError(
                    f"The label {label:g} is on the test rows and on no others, yet predictions has a score for each "
                    f"of the {len(self.classes)} labels. If it stands for no label, put None or NaN in its place. "
                    f"If it is a class, pass score_classes={self.classes.tolist()}."
                )
        if not is_class and len(self.classes) > 2:
            dropped = np.arange(len(self.classes)) == code
            self.classes, self.codes, _ = Encoded(self.classes, self.codes, {}).without(dropped)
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
    score_classes: _Stated = None,
    spelling: str | None = None,
) -> Array:
    """n labels that can be compared with `classes`, from labels or scores. Only the `needed` rows must have one."""
    given = native(given)
    if _are_scores(name, given, n):
        given = _top_classes(name, given, classes, score_classes)
    found, codes = encode(given, n)
    if (missing := codes[needed] == UNLABELED).any():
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


def _are_scores(name: str, given: Any, n: int) -> bool:
    if isinstance(given, Encoded):
        return False
    try:
        shape = np.shape(given)
    except ValueError:
        raise InputError(f"{name} must have the same number of scores in every row.") from None
    if shape[:1] != (n,) or len(shape) > 2:
        raise InputError(f"{name} must hold a label or a row of scores for each of {n:,} rows, got shape {shape}.")
    return len(shape) == 2 and shape[1] > 1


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
        raise alike_labels(*next(iter(twins.items())))
    return np.array([twins.get(text, text) for text in predicted.tolist()]) if twins else predicted


def _top_classes(name: str, given: Any, classes: Array, stated: _Stated) -> Encoded:
    """The class with the highest score in each row. `classes` are those of the labels, which may lack some."""
    scores, columns = checks.numbers(name, given), _column_classes(name, given, classes, stated)
    order = np.argsort(columns)  # so that a tie goes to the first class, however the columns are ordered
    codes = np.where(np.isnan(scores).any(axis=1), UNLABELED, scores[:, order].argmax(axis=1))
    return Encoded(columns[order], codes, {})


def _column_classes(name: str, given: Any, classes: Array, stated: _Stated) -> Array:
    """The class of each column of scores: as stated, else by its heading, else by its place."""
    width = np.shape(given)[1]
    headings = [str(heading) for heading in getattr(given, "columns", ())]
    if stated is not None:
        columns = _as_classes([str(each) for each in stated], classes)
        if columns is None or len(columns) != width or not np.isin(classes, columns).any():
            raise InputError(
                f"score_classes must name a different class for each of the {width} columns of {name}, as the labels "
                f"{listed(classes.tolist())} do; got {listed(map(str, stated))}."
            )
    elif not headings or hasattr(given.columns, "step"):  # a RangeIndex only counts the columns
        columns = _by_position(name, width, classes)
    elif (columns := _by_heading(headings, classes)) is None:
        places = _positions(name, headings, classes)
        columns = _by_position(name, width, classes)[places]
    return columns


def _by_heading(headings: list[str], classes: Array) -> Array | None:
    """The classes in headings such as prob_cat and prob_dog, if every label is among them."""
    first = headings[0]
    # What they all start or end with is dropped, but no number and no last word is cut in two.
    starts = [i for i in range(_shared(headings), -1, -1) if not re.fullmatch(r"\d\d", first[i - 1 : i + 1])]
    ends = [i for i in range(_shared([text[::-1] for text in headings]), 0, -1) if not first[-i].isalnum()]
    for start, end in product(starts, [*ends, 0]):
        columns = _as_classes([text[start : len(text) - end] for text in headings], classes)
        if columns is not None and np.isin(classes, columns).all():
            return columns
    return None


def _shared(texts: list[str]) -> int:
    """How many letters they all start with."""
    return len(list(takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))))


def _as_classes(texts: list[str], classes: Array) -> Array | None:
    """Distinct texts as values like the labels. A heading may differ from its class in case and punctuation."""
    values: list[Any]
    if classes.dtype.kind in "iuf":
        values = [number(text) for text in texts]
        values = [int(value) if value is not None and value.is_integer() else value for value in values]
    else:
        known = {key(label): label for label in classes.tolist() if str(label) not in texts and key(label)}
        known_exactly = {str(label): label for label in classes.tolist()}
        values = [known_exactly.get(text, known.get(key(text), text)) for text in texts]
    return np.array(values) if None not in values and len(set(values)) == len(values) else None


def _positions(name: str, headings: list[str], classes: Array) -> Array:
    """The place of each heading, such as logit_0, that only numbers its column."""
    numbers = np.array([int(found[0]) if (found := re.search(r"\d{1,9}$", text)) else -1 for text in headings])
    consecutive = numbers.min() in (0, 1) and np.array_equal(np.sort(numbers) - numbers.min(), np.arange(len(numbers)))
    # Beside the labels 1, 2 and 4, the columns 1, 2 and 3 are more likely classes than places.
    like_classes = (
        classes.dtype.kind in "iuf" and np.isin(classes, numbers).sum() > 1 and np.ptp(classes) >= len(numbers)
    )
    if not consecutive or like_classes:
        raise InputError(
            f"The scores {listed(headings)} of {name} must be named after the classes {listed(classes.tolist())}, or "
            f"be numbered from 0 or 1, without gaps. {_GIVE_OR_NAME}"
        )
    return numbers - numbers.min()


def _by_position(name: str, width: int, classes: Array) -> Array:
    if len(classes) == width:
        return classes
    if classes.dtype.kind in "iuf":
        fitting = [columns for columns in (np.arange(width), np.arange(width) + 1) if np.isin(classes, columns).all()]
        if len(fitting) == 1:
            return fitting[0]
        if len(classes) > width and classes[0] < 0:
            raise InputError(
                f"{name} has {width} scores in a row, and there are {len(classes)} labels: {listed(classes.tolist())}. "
                f"If {classes[0]:g} stands for no label, put None or NaN in its place, or read a file with "
                f"{option('unlabeled', classes[0].item())}; such rows cannot be held out. "
                f"If it is a class, {_NAME_THEM}"
            )
    raise InputError(
        f"{name} has {width} scores in a row, and the labels {listed(classes.tolist())} do not show which is which. "
        + _GIVE_OR_NAME
    )

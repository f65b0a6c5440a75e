"""Which class each column of a model's scores stands for."""

import re
from collections.abc import Sequence
from itertools import product, takewhile
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.labels import UNLABELED, Encoded
from boundlab.pools.readers.words import key, listed, number, option

_NAME_THEM = "list the class of each column, in order, with --score-classes (score_classes=)."


def top_classes(name: str, given: Any, classes: Array, stated: Sequence[Any] | Array | None) -> Encoded:
    """The class with the highest score in each row. `classes` are those of the labels, which may lack some."""
    scores, columns = checks.numbers(name, given), column_classes(name, given, classes, stated)
    order = np.argsort(columns)  # so that a tie goes to the first class, however the columns are ordered
    codes = np.where(np.isnan(scores).any(axis=1), UNLABELED, scores[:, order].argmax(axis=1))
    return Encoded(columns[order], codes, {})


def column_classes(name: str, given: Any, classes: Array, stated: Sequence[Any] | Array | None) -> Array:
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
        raise _which_classes(
            f"The scores {listed(headings)} of {name} must be named after the classes {listed(classes.tolist())}, or "
            "be numbered from 0 or 1, without gaps."
        )
    return np.asarray(numbers - numbers.min())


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
    raise _which_classes(
        f"{name} has {width} scores in a row, and the labels {listed(classes.tolist())} do not show which is which."
    )


def _which_classes(cause: str) -> InputError:
    return InputError(f"{cause} Give the predicted labels in place of the scores, or {_NAME_THEM}")

"""Labels as users write them, and the class codes that learners work with."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from boundlab.core.arrays import Array, dense, native
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.pools.readers.words import is_binary, option, several_labels

UNLABELED = -1
MANY_CLASSES = 20  # more distinct real numbers than this may be measurements
SPELLINGS = ("exact", "loose")


class Encoded(NamedTuple):
    """The sorted classes, each row's index among them, and how a file wrote those numbers that it wrote its own way."""

    classes: Array
    codes: Array
    spellings: Mapping[Any, str]

    def without(self, dropped: Array) -> "Encoded":
        """With the rows of some classes, given as a mask, unlabeled."""
        recoded = np.r_[np.where(dropped, UNLABELED, np.cumsum(~dropped) - 1), UNLABELED].astype(np.int32)
        return Encoded(self.classes[~dropped], recoded[self.codes], self.spellings)


def encode(y: Any, n: int) -> tuple[Array, Array]:
    """The sorted classes, and each row's index among them. None, NaN and "" are UNLABELED."""
    if isinstance(y, Encoded):
        _require_length(y.codes, n)
        return y.classes, y.codes
    y = native(y)
    if getattr(y, "ndim", 0) == 2 and hasattr(y, "iloc") and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if hasattr(y, "isna") and y.ndim == 1 and not isinstance(y.dtype, np.dtype):
        # Beside a missing value, NumPy would turn pandas' nullable integers into floats.
        present = ~np.asarray(y.isna())
        _require_length(present, n)
        codes = np.full(n, UNLABELED, dtype=np.int32)
        classes, codes[present] = encode(np.asarray(y[present]), int(present.sum()))
        return classes, codes
    # NumPy would turn a list of text and NaN into the text "nan".
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else dense(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim == 2 and is_binary(values) and (several := values.sum(axis=1) > 1).any():
        raise several_labels(f"Row {several.argmax()} of y")
    if values.ndim != 1:
        raise InputError(f"y must hold one label per point, got an array of shape {values.shape}.")
    _require_length(values, n)

    labeled = ~_is_missing(values)
    if np.ma.isMaskedArray(y):
        labeled &= ~np.ma.getmaskarray(y).ravel()
    try:
        classes, inverse = np.unique(values[labeled], return_inverse=True)
    except TypeError:
        is_text = np.array([isinstance(value, str) for value in values])
        text, other = (labeled & is_text).argmax(), (labeled & ~is_text).argmax()
        raise InputError(
            f"y mixes text and numbers: row {text} has {values[text]!r:.40}, and row {other} has "
            f"{values[other]!r:.40}. Use one kind of label, and None for an unlabeled row."
        ) from None
    if classes.dtype == object and all(np.isscalar(label) for label in classes):
        classes = np.array(classes.tolist())
    codes = np.full(n, UNLABELED, dtype=np.int32)
    codes[labeled] = inverse
    return classes, codes


def placeholder(classes: Array, codes: Array, test: Array, known: Array) -> int | None:
    """The code of a label, such as -1, that fills the test rows and is on none of the rows whose labels are `known`.

    It must look like a marker: negative, or 0 beside -1 and +1. A real class that fills the test rows shows a skewed
    split, which must stay in sight.
    """
    if classes.dtype.kind not in "if" or not len(test) or (code := int(codes[test[0]])) == UNLABELED:
        return None
    is_marker = (code == 0 and classes[0] < 0) or (code == 1 and classes.tolist() == [-1, 0, 1])
    return code if is_marker and (codes[test] == code).all() and not (codes[known] == code).any() else None


def written(label: object, spellings: Mapping[Any, str]) -> str:
    return spellings.get(label, str(label))


def alike_labels(one: str, other: str) -> InputError:
    return InputError(
        f"The labels {one!r:.40} and {other!r:.40} are ambiguous: they may be one class or two. For one pass "
        f"{option('spelling', 'loose')}; for two pass {option('spelling', 'exact')}."
    )


def _require_length(values: Array, n: int) -> None:
    if len(values) != n:
        raise InputError(f"The lengths do not match: the pool has {n} points, and y has {len(values)} labels.")


def _is_missing(values: Array) -> Array:
    if values.dtype.kind in "OUT":
        missing = pd.isna(values)
        missing[~missing] = values[~missing] == ""
        return missing
    return np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), dtype=bool)

"""Checks of the rows and labels of a batch of splits. Each returns them in the form that compiled loops take."""

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError
from boundlab.pools.pool import row_indices


def checked_splits(train: ArrayLike, n: float) -> Array:
    """(B, m) rows of a pool of n points, distinct within each split."""
    rows = row_indices("train", train, n)
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"train must have shape (B, m), with one row or more for each of B splits; got {rows.shape}.")
    return rows


def checked_labels(y: ArrayLike, train: Array) -> Array:
    """A label of any kind for each row of `train`."""
    try:
        labels = dense(y)
    except ValueError:
        raise InputError("Every split must have the same number of labels.") from None
    if labels.shape != train.shape:
        raise InputError(f"train and its labels must both have shape (B, m), got {train.shape} and {labels.shape}.")
    return labels


def checked_codes(y: ArrayLike, train: Array, n_classes: int) -> Array:
    codes = checked_labels(y, train)
    if codes.dtype.kind not in "iu":
        raise InputError(f"y must hold indices into the classes, got values of type {codes.dtype}.")
    checks.require("y", codes, (codes >= 0) & (codes < n_classes), f"hold indices into the {n_classes} classes")
    return np.ascontiguousarray(codes, dtype=np.int32)


def checked_targets(y: ArrayLike, train: Array) -> Array:
    targets = checks.numbers("A target", checked_labels(y, train))
    return checks.require("A target", targets, np.isfinite(targets), "be finite")

"""Rates: bounds with a constant that nobody has published."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

_SMALLEST, _LARGEST = 1e-12, 1e12
_HALVINGS = 50


def at_constant(rate: Bound, arguments: Mapping[str, Any], constant: float | Array) -> Array:
    return np.asarray(rate(**{**arguments, "constant": constant}))


def least_constants(rate: Bound, inputs: Mapping[str, Any], truth: Array) -> Array:
    """For each entry of `truth`, the least constant that puts the rate at or above it: 0 or infinite at the ends."""
    varying = {name: value for name, value in inputs.items() if np.ndim(value)}
    cases = np.column_stack([truth, *varying.values()])
    _, first, inverse = np.unique(cases, axis=0, return_index=True, return_inverse=True)
    distinct, truth = {**inputs, **{name: value[first] for name, value in varying.items()}}, truth[first]

    at = partial(at_constant, rate, distinct)
    low, high = np.full(len(first), _SMALLEST), np.full(len(first), _LARGEST)
    at_smallest, at_largest = at(low), at(high)
    if np.any(at_largest < at_smallest):
        raise InputError(f"{rate.name} must grow with its constant, and it falls. Use the constant's reciprocal.")
    for _ in range(_HALVINGS):
        middle = np.sqrt(low * high)
        holds = at(middle) >= truth
        low, high = np.where(holds, low, middle), np.where(holds, middle, high)
    return np.asarray(np.select([at_smallest >= truth, at_largest < truth], [0, np.inf], high)[inverse.ravel()])

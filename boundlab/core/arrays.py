"""Names for the array types, the tolerance that defines a tie, and helpers for indexing rows."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Annotated[Any, "a 2-D NumPy array or a SciPy sparse array"]  # SciPy ships no types

TIE = 1e-9  # two scores or distances this close, relative to the larger, are equal


def complement_mask(rows: Array, n: int) -> Array:
    """For (B, m) indices, a (B, n) mask that is true on the rest of range(n)."""
    others = np.ones((len(rows), n), dtype=bool)
    np.put_along_axis(others, rows, False, axis=1)
    return others


def complement(rows: Array, n: int) -> Array:
    """For each line of indices, the rest of range(n), ascending."""
    return np.nonzero(complement_mask(rows, n))[1].reshape(len(rows), -1)


def slices(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of this size, or of 1 if the size is 0. The last may be shorter.

    >>> [(part.start, part.stop) for part in slices(5, 2)]
    [(0, 2), (2, 4), (4, 5)]
    """
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]

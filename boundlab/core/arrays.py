"""Names for the array types, the rows outside a split, and the tolerance that defines a tie."""

from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Annotated[Any, "a 2-D NumPy array or a SciPy sparse array"]  # SciPy ships no types

TIE = 1e-9  # two scores or distances this close, relative to the larger, are equal


def complement(rows: Array, n: int) -> Array:
    """For each line of indices, the rest of range(n), ascending."""
    others = np.ones((len(rows), n), dtype=bool)
    np.put_along_axis(others, rows, False, axis=1)
    return np.nonzero(others)[1].reshape(len(rows), -1)

"""Small positive definite systems inside compiled loops, where a call to LAPACK costs more than the arithmetic."""

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import inner_vectorized
from boundlab.core.lanes import LANES, load, store

SPARE_ROWS = 2


@inner_vectorized
def solve_symmetric(system: Array, size: int, solutions: Array, multipliers: Array) -> None:
    """Gaussian elimination without pivoting, three rows at a time. It fills solutions[:, :size].

    `system` has the matrix in its upper triangle, and a right-hand side in the next column for each row of
    `solutions`. It needs SPARE_ROWS and a whole number of vectors in a row, and is overwritten. `multipliers` is
    (4, size + SPARE_ROWS) of space.
    """
    stride, inverses = system.shape[1] // LANES, multipliers[3]
    for j in range(0, size, 3):
        for i in range(j):
            for k in range(3):
                multipliers[k, i] = system[i, min(j + k, size - 1)] * inverses[i]
        for vector in range(j // LANES, stride):
            at = j * stride + vector
            a, b, c = load(system, at), load(system, at + stride), load(system, at + 2 * stride)
            for i in range(np.uint64(j)):
                row = load(system, np.int64(i) * stride + vector)
                a, b, c = a - multipliers[0, i] * row, b - multipliers[1, i] * row, c - multipliers[2, i] * row
            store(system, at, a)
            store(system, at + stride, b)
            store(system, at + 2 * stride, c)
        for i in range(j, min(j + 3, size)):
            inverses[i] = 1 / system[i, i]
            for k in range(i + 1, min(j + 3, size)):
                factor = system[i, k] * inverses[i]
                for vector in range(j // LANES, stride):
                    at = k * stride + vector
                    store(system, at, load(system, at) - factor * load(system, i * stride + vector))
    for j in range(size - 1, -1, -1):
        for side in range(len(solutions)):
            total = system[j, size + side]
            for i in range(np.uint64(j + 1), np.uint64(size)):
                total -= system[j, i] * solutions[side, i]
            solutions[side, j] = total * inverses[j]

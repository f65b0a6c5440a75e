"""Linear algebra for compiled loops: on scattered rows of a matrix, and on systems too small for a call to LAPACK."""

from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, inner, inner_vectorized
from boundlab.core.lanes import LANES, load, store

_GROUP, _TILE = 8, 384  # this many rows and columns stay in the first-level cache while they serve every sum
SPARE_ROWS = 2


@inner_vectorized
def add_rows(total: Array, matrix: Array, rows: Array, weights: Array, first: int, stop: int, column: int) -> None:
    """total[column:] += weights[first:stop] @ matrix[rows[first:stop], column:]

    Several rows go at once, so that `total` is loaded and stored less often. Unsigned indices let the
    loop vectorize.
    """
    columns = range(np.uint64(column), np.uint64(len(total)))
    while first + 8 <= stop:
        a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
        e, f, g, h = rows[first + 4], rows[first + 5], rows[first + 6], rows[first + 7]
        p, q, r, s = weights[first], weights[first + 1], weights[first + 2], weights[first + 3]
        t, u, v, w = weights[first + 4], weights[first + 5], weights[first + 6], weights[first + 7]
        for i in columns:
            half = p * matrix[a, i] + q * matrix[b, i] + r * matrix[c, i] + s * matrix[d, i]
            total[i] += half + t * matrix[e, i] + u * matrix[f, i] + v * matrix[g, i] + w * matrix[h, i]
        first += 8
    if first + 4 <= stop:
        a, b, c, d = rows[first], rows[first + 1], rows[first + 2], rows[first + 3]
        p, q, r, s = weights[first], weights[first + 1], weights[first + 2], weights[first + 3]
        for i in columns:
            total[i] += p * matrix[a, i] + q * matrix[b, i] + r * matrix[c, i] + s * matrix[d, i]
        first += 4
    for place in range(first, stop):
        a, p = rows[place], weights[place]
        for i in columns:
            total[i] += p * matrix[a, i]


@inner
def add_neighbors(
    total: Any, starts: Array, neighbors: Array, weights: Array, point: int, x: Array, vectors: int, vector: int
) -> Any:
    """total + (W @ x)[point], for W in CSR form, in one of the `vectors` of lanes that each row of x has."""
    for entry in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
        total += weights[entry] * load(x, neighbors[entry] * vectors + vector)
    return total


@compiled
def combine_rows(matrix: Array, rows: Array, weights: Array) -> Array:
    """weights @ matrix[rows], for (B, m) rows and (B, sums, m) weights, without a copy of the rows."""
    (count, sums, m), n = weights.shape, matrix.shape[1]
    totals = np.zeros((count, sums, n))
    for split in range(count):
        for first in range(0, m, _GROUP):
            for column in range(0, n, _TILE):
                for each in range(sums):
                    total = totals[split, each, : column + _TILE]
                    add_rows(total, matrix, rows[split], weights[split, each], first, min(m, first + _GROUP), column)
    return totals


@compiled
def largest_in_rows(matrix: Array, rows: Array) -> Array:
    """abs(matrix[rows]).max(axis=1), for (B, m) rows, without a copy of the rows."""
    largest = np.zeros((len(rows), matrix.shape[1]))
    for split in range(len(rows)):
        own = largest[split]
        for row in rows[split]:
            line = matrix[row]
            for i in range(len(line)):
                own[i] = abs(line[i]) if abs(line[i]) > own[i] else own[i]
    return largest


@compiled
def principal_blocks(matrix: Array, rows: Array) -> Array:
    """The (B, m, m) blocks of a symmetric matrix on (B, m) rows. Only one triangle is read."""
    count, m = rows.shape
    blocks = np.empty((count, m, m))
    for split in range(count):
        block, order = blocks[split], np.argsort(rows[split])
        ascending = rows[split][order]
        for i in range(m):
            line = matrix[ascending[i]]
            for j in range(i, m):
                block[order[i], order[j]] = block[order[j], order[i]] = line[ascending[j]]
    return blocks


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

"""Candidates for the nearest neighbors in many dimensions, from products of blocks of rows."""

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, dense, slices
from boundlab.core.compiled import in_place, inner
from boundlab.core.progress import job_part, progress_bar
from boundlab.pools.matrices import largest_magnitude, squared_norms

_BLOCK = 1024  # rows
_RUN = 64  # distances that are screened at once


def candidates(queries: Matrix, X: Matrix, center: Array | None, count: int, precision: type) -> tuple[Array, Array]:
    """For each query `count` rows of X, and a floor under the squared distance to any other row."""
    matrices = [X] if queries is X else [queries, X]
    scale = max(_largest_offset(matrix, center) for matrix in matrices) or 1.0
    blocks = _blocks(X, center, scale, precision)
    query_blocks = blocks if queries is X else _blocks(queries, center, scale, precision)
    # Each query has a heap of candidates. `farthest` copies the tops into one contiguous array, for SIMD.
    distances, rows = np.full((queries.shape[0], count), np.inf, precision), np.zeros((queries.shape[0], count), int)
    farthest = distances[:, 0].copy()
    pairs = [(i, j) for i in range(len(query_blocks)) for j in range(i if queries is X else 0, len(blocks))]
    with job_part(apart=True), progress_bar("Neighbors", len(pairs), wanted=False) as advance:
        for i, j in pairs:
            (A, a_norms), (B, b_norms) = query_blocks[i], blocks[j]
            mutual = queries is X and i < j  # then one product serves both blocks
            products = np.ascontiguousarray(dense(A @ B.T))
            _offer_block(products, a_norms, b_norms, i * _BLOCK, j * _BLOCK, mutual, distances, rows, farthest)
            advance(1)
    # A computed |a|^2 + |b|^2 - 2 a.b is off by at most `rounding` times |a|^2 + |b|^2 <= 3 |a|^2 + 2 |a - b|^2.
    terms, limits = max(map(_terms, matrices)), np.finfo(precision)
    rounding = (terms + 8) * float(limits.eps) / max(2 - (terms + 8) * float(limits.eps), 1e-9)
    norms = np.concatenate([norms for _, norms in query_blocks]).astype(float)
    floors = (farthest - 3.01 * rounding * norms - 8 * terms * float(limits.tiny)) / (1 + 2 * rounding)
    return rows, floors * scale**2


def _largest_offset(X: Matrix, center: Array | None) -> float:
    if center is None:
        return largest_magnitude(X)
    return float(np.maximum(X.max(axis=0) - center, center - X.min(axis=0)).max())


def _terms(X: Matrix) -> int:
    """The most terms in the inner product of a row."""
    return int(np.diff(X.indptr).max()) if sp.issparse(X) else int(X.shape[1])


def _blocks(X: Matrix, center: Array | None, scale: float, precision: type) -> list[tuple[Matrix, Array]]:
    """The rows, centered and scaled to at most 1, and their squared norms."""
    blocks: list[tuple[Matrix, Array]] = []
    for rows in slices(X.shape[0], _BLOCK):
        block = (X[rows] if center is None else X[rows] - center) / scale
        blocks.append((block.astype(precision), squared_norms(block).astype(precision)))
    return blocks


@in_place
def _offer_block(
    products: Array,
    a_norms: Array,
    b_norms: Array,
    a_first: int,
    b_first: int,
    mutual: bool,
    distances: Array,
    rows: Array,
    farthest: Array,
) -> None:
    """Offer each row of B to each row of A; if `mutual`, the other way too."""
    b_farthest = farthest[b_first if mutual else 0 :]
    for i in range(len(a_norms)):
        line, a = products[i], a_first + i
        for start in range(0, len(b_norms), _RUN):
            run = range(np.uint64(start), np.uint64(min(start + _RUN, len(b_norms))))
            near, own = 0, farthest[a]  # a first pass without branches screens the run; most have no near pair
            for j in run:
                distance = a_norms[i] + b_norms[j] - (line[j] + line[j])
                near |= (distance < own) | (mutual and distance < b_farthest[j])
            if near:
                for j in run:
                    distance, b = a_norms[i] + b_norms[j] - (line[j] + line[j]), b_first + int(np.int64(j))
                    if distance < farthest[a]:
                        farthest[a] = _replace_top(distances[a], rows[a], distance, b)
                    if mutual and distance < farthest[b]:
                        farthest[b] = _replace_top(distances[b], rows[b], distance, a)


@inner
def _replace_top(distances: Array, rows: Array, distance: float, row: int) -> float:
    """Put this in place of the largest of a heap, and return the new largest."""
    hole = 0
    while 2 * hole + 1 < len(rows):
        left, right = 2 * hole + 1, min(2 * hole + 2, len(rows) - 1)
        child = right if distances[right] > distances[left] else left
        if distances[child] <= distance:
            break
        distances[hole], rows[hole], hole = distances[child], rows[child], child
    distances[hole], rows[hole] = distance, row
    return distances[0]

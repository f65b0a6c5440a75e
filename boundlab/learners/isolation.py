"""The pool that a user's code is handed: a copy of its own, which no fit may change for the next."""

import copy
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Matrix
from boundlab.core.errors import InputError
from boundlab.pools.pool import Pool


def private_copy(pool: Pool) -> Pool:
    """A pool that shares no array with this one."""
    return copy.deepcopy(pool)


def matrices_of(pool: Pool) -> list[Matrix]:
    """Those that it has of the features, the graph and the Gram matrix, in that order."""
    return [matrix for matrix in (pool.X, pool.graph, pool.gram) if matrix is not None]


def watched(name: str, label: Callable[..., Any], handed: Callable[[], list[Matrix]]) -> Callable[..., Any]:
    """`label`, refusing its answer once the `handed` matrices differ from what they are now.

    A read-only flag would not do: it can be set back, and PyTorch and compiled code write past it.
    """
    before = list(map(_checksum, handed()))

    def checked(*arguments: Any) -> Any:
        answers = label(*arguments)
        if list(map(_checksum, handed())) != before:
            raise InputError(
                f"{name} changed the pool's points while it fitted a split, and the next fit would see the change. "
                "They are read-only: work on a copy, such as X.copy()."
            )
        return answers

    return checked


def _checksum(matrix: Any) -> tuple[Any, ...]:
    if sp.issparse(matrix):
        rows = matrix.tocsr().sorted_indices()  # merely reading a sparse matrix may sort it in place
        return rows.shape, *map(_checksum, (rows.data, rows.indices, rows.indptr))
    if isinstance(matrix, np.ndarray) and not matrix.dtype.hasobject:
        return matrix.shape, matrix.dtype, zlib.crc32(matrix.ravel(order="K").view(np.uint8).data)
    return (id(matrix),)  # the learner's own object, which it put in place of ours

"""Randomly pivoted Cholesky: a low-rank factor of a kernel matrix from a few of its rows."""

from collections.abc import Callable
from typing import Self

import numpy as np

from boundlab.core.arrays import Array

_EPS = np.finfo(float).eps
_PROPOSALS = 96  # pivots proposed in a round
_SPREAD = 1e-2  # a round skips pivots this much smaller than its first: dividing by them would magnify rounding


class PartialCholesky:
    """K = F'F + E, where E is positive semidefinite if K is. `block(rows, columns)` gives a fresh piece of K."""

    def __init__(self, block: Callable[[Array, Array | slice], Array], diagonal: Array, max_rank: int) -> None:
        self._block, self._diagonal = block, diagonal
        self._storage = np.empty((min(max_rank, 4 * _PROPOSALS), len(diagonal)))
        self._random = np.random.default_rng(0)
        self._history = [(0, float(diagonal.mean()))]
        self.max_rank = max_rank
        self.pivots = np.empty(0, dtype=np.int64)
        self.residual = diagonal.astype(float)  # the diagonal of E

    @classmethod
    def of_matrix(cls, K: Array, max_rank: int) -> Self:
        return cls(lambda rows, columns: K[rows][:, columns], K.diagonal(), max_rank)

    @property
    def factor(self) -> Array:
        return self._storage[: len(self.pivots)]

    @property
    def error(self) -> float:
        """tr(E) / n. An entry that rounding made negative counts as doubt, and cancels nothing."""
        return self._history[-1][1]

    def reduce_to(self, goal: float, *, persist: bool = False) -> bool:
        """Add pivots until `error` is at most the goal. Unless told to persist, stop once that looks out of reach."""
        while self.error > goal:
            if not (persist or self._within_reach(goal)) or not self._extend():
                return False
        return True

    def _within_reach(self, goal: float) -> bool:
        if len(self._history) < 3:
            return True
        (earlier, before), (rank, error) = self._history[-3], self._history[-1]
        return bool(error * min(1, error / before) ** ((self.max_rank - rank) / (rank - earlier)) <= goal)

    def _extend(self) -> bool:
        from scipy.linalg import blas, lapack

        rank, known = len(self.pivots), self.factor
        weights = np.where(self.residual > 4 * (rank + 1) * _EPS * self._diagonal, self.residual, 0)
        if rank == self.max_rank or not weights.any():
            return False
        proposed = np.unique(self._random.choice(len(weights), _PROPOSALS, p=weights / weights.sum()))
        schur = self._block(proposed, proposed) - known[:, proposed].T @ known[:, proposed]
        lower, order, size, _ = lapack.dpstrf(schur, tol=_SPREAD * schur.diagonal().max(), lower=True)
        if not (size := min(size, self.max_rank - rank)):
            return False
        chosen = proposed[order[:size] - 1]
        rows = self._block(chosen, slice(None))
        rows -= known[:, chosen].T @ known
        rows = blas.dtrsm(1.0, lower[:size, :size], rows.T, side=1, lower=True, trans_a=1, overwrite_b=True).T

        if rank + size > len(self._storage):
            self._storage = np.empty((min(self.max_rank, 2 * len(self._storage)), len(weights)))
            self._storage[:rank] = known
        self._storage[rank : rank + size] = rows
        self.pivots = np.r_[self.pivots, chosen]
        self.residual -= np.einsum("ij,ij->j", rows, rows)
        self._history.append((rank + size, float(np.abs(self.residual).mean())))
        return True

"""Sparse elimination without subtraction, in floats or, where weights underflow, in logarithms.

Eliminating point k sends a share p[i, k] of what reaches it to each later point i, and the rest to ground.
The matrix is then (I - p) diag(pivots) (I - p)'.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled
from boundlab.core.errors import InputError
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_MAX_FILL = 250_000_000
_NEGLIGIBLE = 40.0  # exp(-40) is below the rounding of 1


class Columns(NamedTuple):
    """A compressed sparse matrix, as compiled code takes it. Unsigned indices need no check for wrap-around."""

    starts: Array
    rows: Array
    values: Array


class Factor(NamedTuple):
    shares: Columns
    pivots: Array
    parents: Array  # the elimination tree; -1 at a root


@compiled
def _plus(a: float, b: float, logs: bool) -> float:
    if not logs:
        return a + b
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - _NEGLIGIBLE else high


@compiled
def _times(a: float, b: float, logs: bool) -> float:
    return a + b if logs else a * b


@compiled
def _over(a: float, b: float, logs: bool) -> float:
    return a - b if logs else a / b


@compiled
def _feeders(edges: Columns, free: Array, k: int, parents: Array, seen: Array, found: Array) -> int:
    """List in `found` the earlier points that send a share to k, growing the elimination tree on the way."""
    count, seen[k] = 0, k
    for entry in range(edges.starts[k], edges.starts[k + 1]):
        j = np.int64(edges.rows[entry])
        if j < k and free[j]:
            while seen[j] != k:
                found[count], seen[j] = j, k
                count += 1
                if parents[j] < 0:
                    parents[j] = k
                j = parents[j]
    return count


@compiled
def _count_fill(edges: Columns, free: Array) -> Array:
    """Where each column of the factor starts."""
    n = len(free)
    parents, seen, found, sizes = np.full(n, -1), np.full(n, -1), np.empty(n, np.uint32), np.zeros(n + 1, np.int64)
    for k in np.flatnonzero(free):
        for place in range(_feeders(edges, free, k, parents, seen, found)):
            sizes[found[place] + 1] += 1
    return np.cumsum(sizes)


@compiled
def _eliminate(edges: Columns, free: Array, ground: Array, starts: Array, logs: bool) -> Factor:
    n, zero = len(free), -np.inf if logs else 0.0
    parents, seen, found = np.full(n, -1), np.full(n, -1), np.empty(n, np.uint32)
    rows, shares, cursor = np.empty(starts[n], np.uint32), np.empty(starts[n]), starts.copy()
    for k in np.flatnonzero(free):
        for place in range(_feeders(edges, free, k, parents, seen, found)):
            rows[cursor[found[place]]] = k
            cursor[found[place]] += 1

    ground, pivots, column = ground.copy(), np.ones(n), np.full(n, zero)
    cursor[:], seen[:] = starts, -1
    for k in np.flatnonzero(free):
        for entry in range(edges.starts[k], edges.starts[k + 1]):
            i = edges.rows[entry]
            if not free[i]:
                ground[k] = _plus(ground[k], edges.values[entry], logs)
            elif i > k:
                column[i] = edges.values[entry]
        for place in range(_feeders(edges, free, k, parents, seen, found)):
            j = found[place]
            ground[k] = _plus(ground[k], _times(shares[cursor[j]], ground[j], logs), logs)
            weight = _times(shares[cursor[j]], pivots[j], logs)
            cursor[j] += 1
            for entry in range(np.uint64(cursor[j]), np.uint64(starts[j + 1])):
                column[rows[entry]] = _plus(column[rows[entry]], _times(shares[entry], weight, logs), logs)
        pivot = ground[k]
        for entry in range(starts[k], starts[k + 1]):
            pivot = _plus(pivot, column[rows[entry]], logs)
        for entry in range(starts[k], starts[k + 1]):
            shares[entry], column[rows[entry]] = _over(column[rows[entry]], pivot, logs), zero
        pivots[k] = pivot
    return Factor(Columns(starts, rows, shares), pivots, parents)


@compiled
def substitute(factor: Factor, right: Array, logs: bool) -> None:
    """Overwrite each row of `right` with its solution."""
    (starts, rows, shares), zero = factor.shares, -np.inf if logs else 0.0
    for x in right:
        for k in range(len(x)):
            arrived = x[k]
            if arrived != zero:
                for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                    x[rows[entry]] = _plus(x[rows[entry]], _times(shares[entry], arrived, logs), logs)
        for k in range(len(x) - 1, -1, -1):
            value = _over(x[k], factor.pivots[k], logs)
            for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                value = _plus(value, _times(shares[entry], x[rows[entry]], logs), logs)
            x[k] = value


@compiled
def _add_weights_to_labels(edges: Columns, train: Array, y: Array, right: Array, logs: bool) -> None:
    for place, point in enumerate(train):
        for entry in range(edges.starts[point], edges.starts[point + 1]):
            right[y[place], edges.rows[entry]] = _plus(right[y[place], edges.rows[entry]], edges.values[entry], logs)


@dataclass(frozen=True, eq=False)
class SparseElimination:
    """One elimination for each split, all in one order. With `logs`, the scores are logarithms."""

    system: System
    logs: bool = False

    @cached_property
    def places(self) -> Array:
        """Each point's turn, by minimum degree."""
        from scipy.sparse.linalg import spilu

        if not self.system.graph.is_sparse:
            return np.arange(self.system.n)
        # SciPy offers this ordering only with a factorization; one that drops every entry costs next to nothing.
        edges = self.system.graph.edges
        dominant = sp.csc_array((edges + sp.diags_array(1e3 * (edges.sum(axis=1) + 1))).T)
        settings = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
        return np.asarray(spilu(dominant, drop_tol=1, fill_factor=1, panel_size=1, **settings).perm_c, dtype=np.int64)

    @cached_property
    def order(self) -> Array:
        return np.argsort(self.places)

    @cached_property
    def edges(self) -> Columns:
        weights = self.system.log_weights if self.logs else self.system.weights
        if self.system.graph.is_sparse:
            moved = weights[self.order]
            return Columns(moved.indptr.astype(np.int64), self.places[moved.indices].astype(np.uint32), moved.data)
        present = weights > (-np.inf if self.logs else 0)
        return Columns(np.r_[0, present.sum(axis=1).cumsum()], present.nonzero()[1].astype(np.uint32), weights[present])

    def factor(self, free: Array, ground: Array) -> Factor:
        """Eliminate the free points; edges to the others count as ground. The factor numbers points by turn."""
        starts = _count_fill(self.edges, free[self.order])
        if starts[-1] > _MAX_FILL:
            raise InputError(
                f"This graph is too ill-conditioned for iteration, and exact elimination needs {starts[-1]:,} entries; "
                f"the limit is {_MAX_FILL:,}. Use a k-NN graph, a wider bandwidth or fewer points."
            )
        return _eliminate(self.edges, free[self.order], ground[self.order], starts, self.logs)

    def estimate(self, batch: Batch, previous: Estimate | None) -> Estimate:
        system, logs = self.system, self.logs
        zero, one = (-np.inf, 0.0) if logs else (0.0, 1.0)
        if system.clamped:
            ground, seeds = np.full(system.n, zero), np.full(system.n, one)
        elif logs:
            ground, seeds = system.log_degrees + np.log(system.leak), system.log_degrees / 2
        else:
            ground, seeds = system.ground, np.sqrt(system.degrees)
        scores = np.empty((len(batch), len(batch.classes), system.n))
        for own, train, y, free in zip(scores, batch.train, batch.y, system.free(batch.train), strict=True):
            right = np.full(own.shape, zero)
            if system.clamped:
                _add_weights_to_labels(self.edges, self.places[train], y, right, logs)
                right[:, self.places[train]] = zero
            right[y, self.places[train]] = seeds[train]
            factor = self.factor(free, ground)
            factor.pivots[~free[self.order]] = one
            substitute(factor, right, logs)
            right.take(self.places, axis=1, out=own)
        return Estimate(scores, np.full(len(batch), 0.0 if logs else system.underflow_error))

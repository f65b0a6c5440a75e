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
from boundlab.core.compiled import compiled, inner
from boundlab.core.errors import InputError
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_MAX_FILL = 250_000_000
_NEGLIGIBLE = 40.0  # exp(-40) is below the rounding of 1


class Compressed(NamedTuple):
    """A compressed sparse matrix, as compiled code takes it. Unsigned indices need no check for wrap-around."""

    starts: Array
    rows: Array
    values: Array


class FactorSize(NamedTuple):
    entries: float
    work: float  # multiplications
    height: float  # of a point in the elimination tree, on average


class Factor(NamedTuple):
    shares: Compressed
    pivots: Array
    parents: Array  # the elimination tree; -1 at a root


@inner
def _plus(a: float, b: float, logs: bool) -> float:
    if not logs:
        return a + b
    high, low = max(a, b), min(a, b)
    return high + math.log1p(math.exp(low - high)) if low > high - _NEGLIGIBLE else high


@inner
def _times(a: float, b: float, logs: bool) -> float:
    return a + b if logs else a * b


@inner
def _over(a: float, b: float, logs: bool) -> float:
    return a - b if logs else a / b


@compiled
def _feeders(edges: Compressed, free: Array) -> tuple[Array, Array, Array]:
    """For each point, the earlier ones that send it a share: where its list starts, the lists, and the tree.

    The lists stop short once they pass _MAX_FILL.
    """
    n, count = len(free), 0
    parents, seen, starts = np.full(n, -1), np.full(n, -1), np.zeros(n + 1, np.int64)
    found = np.empty(4 * len(edges.rows) + n, np.uint32)
    for k in range(n):
        if count + n > len(found):
            found = np.concatenate((found, found))
        if free[k] and count <= _MAX_FILL:
            count = _list_feeders(edges, free, k, parents, seen, found, count)
        starts[k + 1] = count
    return starts, found[:count], parents


@inner
def _list_feeders(edges: Compressed, free: Array, k: int, parents: Array, seen: Array, found: Array, count: int) -> int:
    seen[k] = k
    for entry in range(np.uint64(edges.starts[k]), np.uint64(edges.starts[k + 1])):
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
def tree_depths(parents: Array) -> Array:
    depths = np.zeros(len(parents), np.uint32)
    for k in range(len(parents) - 1, -1, -1):
        depths[k] = depths[parents[k]] + 1 if parents[k] >= 0 else 0
    return depths


@compiled
def _eliminate(
    edges: Compressed, free: Array, ground: Array, lists: Array, feeders: Array, parents: Array, logs: bool
) -> Factor:
    n, zero = len(free), -np.inf if logs else 0.0
    sizes = np.zeros(n + 1, np.int64)
    for j in feeders:
        sizes[j + 1] += 1
    starts = np.cumsum(sizes)
    rows, shares, cursor = np.empty(starts[n], np.uint32), np.empty(starts[n]), starts.copy()
    for k in range(n):
        for place in range(np.uint64(lists[k]), np.uint64(lists[k + 1])):
            rows[cursor[feeders[place]]] = k
            cursor[feeders[place]] += 1

    ground, pivots, column = ground.copy(), np.ones(n), np.full(n, zero)
    cursor[:] = starts
    for k in range(n):
        if not free[k]:
            continue
        for entry in range(edges.starts[k], edges.starts[k + 1]):
            i = edges.rows[entry]
            if not free[i]:
                ground[k] = _plus(ground[k], edges.values[entry], logs)
            elif i > k:
                column[i] = edges.values[entry]
        for place in range(np.uint64(lists[k]), np.uint64(lists[k + 1])):
            j = feeders[place]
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
    return Factor(Compressed(starts, rows, shares), pivots, parents)


@compiled
def substitute(factor: Factor, right: Array, logs: bool) -> None:
    """Overwrite each row of `right` with its solution. Two rows share each pass over the factor."""
    (starts, rows, shares), pivots, zero = factor.shares, factor.pivots, -np.inf if logs else 0.0
    for first in range(0, len(right), 2):
        x, y = right[first], right[first + 1] if first + 1 < len(right) else np.full(len(pivots), zero)
        for k in range(len(x)):
            a, b = x[k], y[k]
            if a != zero or b != zero:
                for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                    i, share = rows[entry], shares[entry]
                    x[i], y[i] = _plus(x[i], _times(share, a, logs), logs), _plus(y[i], _times(share, b, logs), logs)
        for k in range(len(x) - 1, -1, -1):
            a, b = _over(x[k], pivots[k], logs), _over(y[k], pivots[k], logs)
            for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                i, share = rows[entry], shares[entry]
                a, b = _plus(a, _times(share, x[i], logs), logs), _plus(b, _times(share, y[i], logs), logs)
            x[k], y[k] = a, b


@compiled
def _add_weights_to_labels(edges: Compressed, train: Array, y: Array, right: Array, logs: bool) -> None:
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
    def edges(self) -> Compressed:
        weights = self.system.log_weights if self.logs else self.system.weights
        if self.system.graph.is_sparse:
            moved = weights[self.order]
            return Compressed(moved.indptr.astype(np.int64), self.places[moved.indices].astype(np.uint32), moved.data)
        present = weights > (-np.inf if self.logs else 0)
        return Compressed(
            np.r_[0, present.sum(axis=1).cumsum()], present.nonzero()[1].astype(np.uint32), weights[present]
        )

    @cached_property
    def size(self) -> FactorSize:
        """That of the whole graph's factor, found without its values."""
        _, feeders, parents = _feeders(self.edges, np.ones(self.system.n, dtype=bool))
        if len(feeders) > _MAX_FILL:
            return FactorSize(math.inf, math.inf, math.inf)
        return FactorSize(len(feeders), float((np.bincount(feeders) ** 2).sum()), float(tree_depths(parents).mean()))

    @property
    def is_counted(self) -> bool:
        return "size" in vars(self)

    @cached_property
    def whole(self) -> Factor:
        """The factor of the whole grounded graph, which serves every split."""
        system = self.system
        ground = system.ground
        if self.logs:  # a degree may have underflowed
            with np.errstate(divide="ignore"):
                ground = system.log_degrees + np.log(ground / system.degrees)
        return self.factor(np.ones(system.n, dtype=bool), ground)

    def factor(self, free: Array, ground: Array) -> Factor:
        """Eliminate the free points; edges to the others count as ground. The factor numbers points by turn."""
        lists, feeders, parents = _feeders(self.edges, free[self.order])
        if len(feeders) > _MAX_FILL:
            raise InputError(
                "This graph is too ill-conditioned for iteration, and exact elimination would pass its limit of "
                f"{_MAX_FILL:,} entries. Use a k-NN graph, a wider bandwidth or fewer points."
            )
        return _eliminate(self.edges, free[self.order], ground[self.order], lists, feeders, parents, self.logs)

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        """From the one factor of the whole graph. With `logs`, the charges are logarithms too."""
        right = charges.take(self.order, axis=1)
        substitute(self.whole, right, self.logs)
        return right.take(self.places, axis=1), np.full(len(charges), self.system.underflow_error)

    def estimate(self, batch: Batch) -> Estimate:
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

"""The linear system behind the graph learners, and the form in which a solver answers it."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp

from boundlab.core.arrays import Array, Matrix
from boundlab.core.compiled import in_place
from boundlab.learners.protocol import Batch
from boundlab.pools.graphs import Graph, components_of

EPS = float(np.finfo(float).eps)
UNDERFLOW = 1e-300  # what one operation can lose by underflow, with room for the sums that it enters
_WEAKEST_LINK = 1e-200
_THIN = 50  # entries for each point, in a dense block on the widest level
_COLUMNS = 63  # (split, class) pairs solved together; the time to absorption takes one more
_SCORES_HELD = 1 << 23
_SPACING = 32  # places between two edges at one point, so that the second need not wait for the first


@dataclass(frozen=True)
class Estimate:
    """Scores (B, classes, n), each within its split's error of the truth, up to a factor for each point."""

    scores: Array
    errors: Array
    final: Array | bool = True  # whether only rounding is left of the error


class Solver(Protocol):
    def estimate(self, batch: Batch) -> Estimate: ...


@runtime_checkable
class Labeler(Protocol):
    def label(self, batch: Batch, splits: Array, labels: Array, flags: Array) -> Array:
        """Label the free points of these splits of the batch, and return the splits that stay in doubt."""


class PotentialSolver(Protocol):
    """A solver for potentials, on a graph grounded at each component's root. Only iteration takes negative charges."""

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        """A row of n potentials for each row of charges, and a bound on each row's error beyond that of rounding."""


class EdgeList(NamedTuple):
    """A sparse graph as the iteration takes it: each edge once, with the lanes in which it exists.

    All of a point's edges to lower points come before any of its edges to higher ones. A pass over such a list has no
    branch to mispredict, and serves a matrix and its transpose alike.
    """

    high: Array
    low: Array
    weights: Array
    lanes: Array  # a bit for each


@dataclass(frozen=True, eq=False)
class System:
    """(D - W + leak D) x = b on the free points, for each class.

    Harmonic has no leak; its labeled points are clamped, and b holds the weights to them. Spreading has
    leak = (1 - alpha) / alpha and b = sqrt(D) Y; its scores are x, up to a factor for each point.
    """

    graph: Graph
    leak: float = 0.0

    @property
    def clamped(self) -> bool:
        return self.leak == 0

    @property
    def n(self) -> int:
        return self.graph.n

    @cached_property
    def weights(self) -> Matrix:
        """W, scaled so that its largest entry is 1."""
        if self.graph.exponents is not None:
            return np.exp(self.graph.exponents - self.graph.exponents.max())
        weights = self.graph.weights
        largest = (weights.data if self.graph.is_sparse else weights).max(initial=0)
        if largest in (0, 1):
            return weights
        scaled = weights.copy()
        entries = scaled.data if self.graph.is_sparse else scaled
        entries /= largest
        return scaled

    @cached_property
    def degrees(self) -> Array:
        """An isolated point counts as 1, so that it keeps its own label."""
        degrees = np.asarray(self.weights.sum(axis=1))
        return np.where(degrees > 0, degrees, 1)

    @cached_property
    def scales(self) -> Array:
        """The factors, for rows and columns alike, that give the matrix a unit diagonal."""
        return np.asarray((self.degrees * (1 + self.leak)) ** -0.5)

    @cached_property
    def adjacency(self) -> tuple[Array, Array, Array]:
        """The CSR arrays of sparse weights, for compiled loops. Unsigned indices need no check for wrap-around."""
        return self.weights.indptr.astype(np.uint64), self.weights.indices.astype(np.uint32), self.weights.data

    @cached_property
    def scaled_edges(self) -> EdgeList:
        return _scaled_edges(self.weights, self.scales)

    @cached_property
    def residual_rounding(self) -> float:
        """The rounding of a residual over its diagonal entry, relative to the largest score."""
        terms = np.diff(self.weights.indptr).max() if self.graph.is_sparse else self.n
        return float((6 + np.sqrt(terms)) * EPS)

    @cached_property
    def log_weights(self) -> Matrix:
        if self.graph.exponents is not None:
            return self.graph.exponents
        logs = self.graph.weights.copy()
        entries = logs.data if self.graph.is_sparse else logs
        with np.errstate(divide="ignore"):
            np.log(entries, out=entries)
        return logs

    @cached_property
    def log_degrees(self) -> Array:
        logs = self.log_weights
        if self.graph.is_sparse:
            totals = np.full(self.n, -np.inf)
            np.logaddexp.at(totals, logs.indices, logs.data)
        else:
            totals = logsumexp(logs, axis=1)
        return np.where(totals > -np.inf, totals, 0)

    @cached_property
    def fits_floats(self) -> bool:
        """Whether the graph hangs together without its tiniest weights. Then no pivot comes near underflow."""
        if self.graph.is_sparse and self.weights.data.min(initial=1) > _WEAKEST_LINK:
            return True
        strong = self.weights > _WEAKEST_LINK
        if strong.sum() == self.graph.edges.sum():
            return True
        return bool(components_of(strong).max() == self.graph.components.max())

    @cached_property
    def underflow_error(self) -> float:
        """The most that underflow can move a score, when elimination runs in plain floats."""
        return UNDERFLOW / (_WEAKEST_LINK if self.clamped else self.leak * self.degrees.min())

    @cached_property
    def roots(self) -> Array:
        """The point of largest degree in each component."""
        by_degree = np.argsort(-self.degrees, kind="stable")
        return by_degree[np.unique(self.graph.components[by_degree], return_index=True)[1]]

    @cached_property
    def ground(self) -> Array:
        """Conductances to ground that make the whole graph's matrix invertible: the leak, or one at each root."""
        if not self.clamped:
            return self.leak * self.degrees
        ground = np.zeros(self.n)
        ground[self.roots] = self.degrees[self.roots]
        return ground

    @property
    def breadth(self) -> float:
        """The widest level of a breadth-first search from the roots. It foretells how much elimination fills in."""
        return self._levels[0]

    @property
    def is_thin(self) -> bool:
        """Whether it is like a ring or a grid, which has crowded eigenvalues and a sparse factor."""
        return self.breadth**2 <= _THIN * self.n

    @property
    def depth(self) -> float:
        return self._levels[1]

    @cached_property
    def _levels(self) -> tuple[float, float]:
        weights, space = self.graph.weights, (np.zeros(self.n, bool), np.empty(self.n, np.int64))
        return _widest_and_deepest(weights.indptr, weights.indices, self.roots, *space)

    def normalized(self, power: float) -> Matrix:
        """D^-power W D^(power - 1), through logarithms so that no row underflows."""
        logs, degrees = self.log_weights, self.log_degrees
        if not self.graph.is_sparse:
            return np.exp(logs - power * degrees[:, None] - (1 - power) * degrees)
        entries = logs.tocoo()
        values = np.exp(entries.data - power * degrees[entries.row] - (1 - power) * degrees[entries.col])
        return sp.csr_array((values, entries.coords), shape=logs.shape)

    def splits_at_once(self, n_classes: int) -> int:
        """How many splits a solver that keeps scores is given together."""
        return max(1, min(_COLUMNS, _SCORES_HELD // self.n) // n_classes)

    def reached(self, train: Array) -> Array:
        """(B, n): the points that some label has a path to."""
        if len(self.roots) == 1:
            return np.ones((len(train), self.n), dtype=bool)
        touched = np.zeros((len(train), len(self.roots)), dtype=bool)
        _mark(touched, self.graph.components.take(train).astype(np.int64), True)
        return touched.take(self.graph.components, axis=1)

    def free(self, train: Array) -> Array:
        free = self.reached(train)
        if self.clamped:
            _mark(free, np.ascontiguousarray(train, dtype=np.int64), False)
        return free

    def seeds(self, batch: Batch) -> Array:
        """(B, classes, n): the clamped values, or spreading's right-hand side."""
        seeds = np.zeros((len(batch), len(batch.classes), self.n))
        values = 1 if self.clamped else np.sqrt(self.degrees[batch.train])
        seeds[np.arange(len(batch))[:, None], batch.y, batch.train] = values
        return seeds


@in_place
def _mark(table: Array, places: Array, value: bool) -> None:
    for row in range(len(places)):
        for place in range(places.shape[1]):
            table[row, places[row, place]] = value


@in_place
def _widest_and_deepest(starts: Array, neighbors: Array, roots: Array, seen: Array, queue: Array) -> tuple[int, int]:
    """The most points in a level, and the most levels, of a breadth-first search from any root."""
    widest = deepest = 0
    for root in roots:
        queue[0], seen[root] = root, True
        first, found, depth = 0, 1, 0
        while first < found:
            stop = found
            widest, deepest, depth = max(widest, stop - first), max(deepest, depth), depth + 1
            for place in range(first, stop):
                for entry in range(starts[queue[place]], starts[queue[place] + 1]):
                    if not seen[neighbors[entry]]:
                        queue[found], seen[neighbors[entry]] = neighbors[entry], True
                        found += 1
            first = stop
    return widest, deepest


def _scaled_edges(weights: sp.csr_array, scales: Array) -> EdgeList:
    high = np.repeat(np.arange(len(scales), dtype=np.uint32), np.diff(weights.indptr))
    lower = np.flatnonzero(weights.indices < high)
    high, low = high[lower], weights.indices[lower].astype(np.uint32)
    turns = np.empty(len(lower), np.int64)
    _schedule(high, low, np.zeros(len(scales), np.int64), turns)
    order = np.argsort(turns)
    high, low = high[order], low[order]
    return EdgeList(high, low, weights.data[lower[order]] * scales[high] * scales[low], np.zeros(len(low), np.uint16))


@in_place
def _schedule(high: Array, low: Array, ready: Array, turns: Array) -> None:
    for edge in range(len(high)):
        turns[edge] = max(edge, ready[high[edge]], ready[low[edge]])
        ready[high[edge]] = ready[low[edge]] = turns[edge] + _SPACING

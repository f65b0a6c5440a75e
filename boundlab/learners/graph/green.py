"""The solvers for many splits: invert or factor the graph once, and take from that what each split needs.

With G the inverse of the grounded Laplacian, f = G a is harmonic away from the charges a. Those on the labeled
points of a component sum to zero and make f match the labels; one on its root adds a constant. By the maximum
principle, f is nowhere further from the solution than it is on the labeled points, which bounds the error.

A small pool has the inverse itself, and `_label_splits` is where most Monte Carlo runs spend their time. A large, thin
graph has a sparse factor.
"""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import TIE, Array, dense
from boundlab.core.compiled import in_place, inner, vectorized
from boundlab.core.lanes import LANES, above, aligned_zeros, choose, filled, load, prefetch, store, vectors_for
from boundlab.learners.graph.decision import decide_point
from boundlab.learners.graph.dense import invert
from boundlab.learners.graph.sparse import Factor, SparseElimination, substitute, tree_depths
from boundlab.learners.graph.system import EPS, Estimate, System
from boundlab.learners.linear_algebra import SPARE_ROWS, solve_symmetric
from boundlab.learners.protocol import Batch

_BUILDING = threading.RLock()  # a run may turn to this solver midway, when all its threads would invert at once
_STRIP = 2 * LANES  # points scored at once
_SINGLE_EPS = 2.0**-24
_SINGLE_TINY = 1e-37
_SINGLE_HUGE = 1e30


class Charges(NamedTuple):
    """One split's charges, and the space to find them in. Reused from split to split."""

    sources: Array  # the labeled points, then the roots of their components
    values: Array  # (classes + 1, sources); the last row is the response to the constant 1
    block: Array  # G on the labeled points
    reduced: Array
    multipliers: Array
    components: Array
    roots: Array
    ground: Array


def space_for(system: System, m: int, n_classes: int) -> Charges:
    width = m + min(m, len(system.roots))
    rows, columns = m + SPARE_ROWS, LANES * vectors_for(m + n_classes + 1)
    work = np.empty((m, m)), aligned_zeros((rows, columns), float), np.empty((4, rows))
    pool = system.graph.components, system.roots, system.ground
    return Charges(np.zeros(width, np.int64), np.zeros((n_classes + 1, width)), *work, *pool)


@vectorized
def find_charges(charges: Charges, train: Array, y: Array) -> tuple[int, float]:
    """Fill in the sources and their values from the block. Return how many there are, and the error bound."""
    sources, values, block, components = charges.sources, charges.values, charges.block, charges.components
    m = count = len(train)
    for place in range(m):
        sources[place], row = train[place], charges.reduced[place]
        for other in range(m):
            row[other] = block[place, other]
        for code in range(len(values)):
            row[m + code] = code == y[place] or code == len(values) - 1
    solve_symmetric(charges.reduced, m, values, charges.multipliers)
    for place in range(m):
        component, root = components[train[place]], m
        while root < count and sources[root] != charges.roots[component]:
            root += 1
        if root == count:
            sources[count] = charges.roots[component]
            count += 1

    error, mismatch = 0.0, charges.multipliers[0]
    for code in range(len(values) - 1):
        size = 1.0
        for root in range(m, count):
            own, constant = 0.0, 0.0
            for place in range(m):
                if components[train[place]] == components[sources[root]]:
                    own, constant = own + values[code, place], constant + values[-1, place]
            level = own / constant
            values[code, root] = level * charges.ground[sources[root]]
            for place in range(m):
                if components[train[place]] == components[sources[root]]:
                    size += (abs(values[code, place]) + abs(level * values[-1, place])) * block[place, place]
                    values[code, place] -= level * values[-1, place]
                    mismatch[place] = level - (y[place] == code)
        worst = 0.0
        for place in range(m):
            total = mismatch[place]
            for other in range(m):
                total += block[place, other] * values[code, other]
            worst = max(worst, abs(total))
        # Each entry of G has a relative error near n eps, and a row of G peaks on the diagonal.
        bound = worst + 2 * len(components) * EPS * size
        error = max(error, bound if bound < 1 and size < np.inf else np.inf)
    return count, error


@dataclass(frozen=True, eq=False)
class DenseGreen:
    system: System

    @property
    def inverse(self) -> Array:
        with _BUILDING:
            return self._inverse

    @property
    def single(self) -> Array:
        with _BUILDING:
            return self._single

    @cached_property
    def _inverse(self) -> Array:
        """G; for spreading, sqrt(D) G sqrt(D), whose rows are the scores that single labels give."""
        system = self.system
        inverse = invert(dense(system.weights) if system.graph.is_sparse else system.weights.copy(), system.ground)
        if not system.clamped:
            inverse *= np.sqrt(system.degrees)
            inverse *= np.sqrt(system.degrees)[:, None]
        return inverse

    @property
    def is_inverted(self) -> bool:
        return "_inverse" in vars(self)

    @cached_property
    def _single(self) -> Array:
        """The inverse in single precision. A row has an odd number of strips, which spreads rows over the cache."""
        n = self.system.n
        single = aligned_zeros((n, _STRIP * (-(-n // _STRIP) | 1)), np.float32)
        with np.errstate(over="ignore"):  # a split that meets such a row is done in double precision
            single[:, :n] = self.inverse
        return single

    def estimate(self, batch: Batch) -> Estimate:
        charges, clamped = self._space(batch), self.system.clamped
        scores, errors = np.empty((len(batch), len(batch.classes), self.system.n)), np.empty(len(batch))
        for split, (train, y) in enumerate(zip(batch.train, batch.y, strict=True)):
            if clamped:
                _gather_block(self.inverse, train, charges.block)
            count, error = (find_charges if clamped else _unit_charges)(charges, train, y)
            errors[split] = error + self.system.underflow_error
            scores[split] = charges.values[:-1, :count] @ self.inverse[charges.sources[:count]] if error < 1 else 0
        return Estimate(scores, errors)

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        return sp.csr_array(charges) @ self.inverse, np.full(len(charges), self.system.underflow_error)

    def label(self, batch: Batch, splits: Array, labels: Array, flags: Array) -> Array:
        system, charges = self.system, self._space(batch)
        scoring = _scoring_space(charges, self.single.shape[1])
        order = np.argsort(batch.train, axis=1)  # ascending rows are kinder to the cache
        train, y = (np.take_along_axis(values, order, axis=1) for values in (batch.train, batch.y))
        settled, found = np.ones(len(splits), bool), (splits, train, y, labels, flags)
        _label_splits(
            charges, scoring, self.inverse, self.single, *found, system.clamped, system.underflow_error, settled
        )
        return np.asarray(splits[~settled])

    def _space(self, batch: Batch) -> Charges:
        return space_for(self.system, batch.train.shape[1], len(batch.classes))


class _Scoring(NamedTuple):
    values: Array  # the charges in single precision, with two rows to spare
    spans: Array  # for each class, the sources outside which its charges are zero
    best: Array  # for each point its class, or -1 if that is in doubt
    exact: Array  # one point's scores in double precision
    touched_by: Array  # for each component, the last split with a label on it


def _scoring_space(charges: Charges, padded: int) -> _Scoring:
    n_classes, sources = len(charges.values) - 1, len(charges.sources)
    values, spans = np.zeros((n_classes + 2, sources), np.float32), np.zeros((n_classes, 2), np.int64)
    return _Scoring(
        values, spans, np.empty(padded, np.float32), np.empty((n_classes, 1)), np.full(len(charges.roots), -1)
    )


@in_place
def _gather_block(inverse: Array, train: Array, block: Array) -> None:
    for i in range(len(train)):
        for j in range(i + 1):
            block[i, j] = block[j, i] = inverse[train[i], train[j]]


@in_place
def _unit_charges(charges: Charges, train: Array, y: Array) -> tuple[int, float]:
    """Spreading puts one on each labeled point. They are listed class by class, and have no error."""
    count = 0
    for code in range(len(charges.values) - 1):
        for place in range(len(train)):
            charges.values[code, place] = 0
        for place in range(len(train)):
            if y[place] == code:
                charges.sources[count], charges.values[code, count] = train[place], 1
                count += 1
    return count, 0.0


@inner
def _rank(scores: Any, code: int, top: Any, second: Any, best: Any) -> tuple[Any, Any, Any]:
    """The two highest scores in each lane and the best class, once this class has competed."""
    leads = above(scores, top)
    beaten = choose(leads, top, scores)
    return choose(leads, scores, top), choose(above(beaten, second), beaten, second), choose(leads, code, best)


@inner
def _screen(single: Array, sources: Array, scoring: _Scoring, clamped: bool, relative: float, absolute: float) -> None:
    """Find the best class of each point whose lead is beyond the given error.

    Three classes of a strip are summed in registers. If `clamped`, the charges give leads over the first class.
    """
    values, spans, stride = scoring.values, scoring.spans, single.shape[1] // LANES
    zero, never = filled(single, 0.0), filled(single, -np.inf)
    for vector in range(0, stride, 2):
        left = right = (zero if clamped else never, never, zero)
        for code in range(int(clamped), len(spans), 3):
            a = b = c = d = e = f = zero
            last = min(code + 2, len(spans) - 1)
            for place in range(np.uint64(spans[code, 0]), np.uint64(spans[last, 1])):
                at = sources[place] * stride + vector
                prefetch(single, at + 2)
                prefetch(single, at + 3)
                one, two = load(single, at), load(single, at + 1)
                p, q, r = values[code, place], values[code + 1, place], values[code + 2, place]
                a, b, c, d, e, f = a + p * one, b + p * two, c + q * one, d + q * two, e + r * one, f + r * two
            left, right = _rank(a, code, *left), _rank(b, code, *right)
            if code + 1 <= last:
                left, right = _rank(c, code + 1, *left), _rank(d, code + 1, *right)
            if code + 2 <= last:
                left, right = _rank(e, code + 2, *left), _rank(f, code + 2, *right)
        for half, (top, second, best) in ((0, left), (1, right)):
            clear = above(top * (1 - relative) - second, absolute) & above(np.inf, top)
            store(scoring.best, vector + half, choose(clear, best, -1.0))


@in_place
def _label_splits(
    charges: Charges,
    scoring: _Scoring,
    inverse: Array,
    single: Array,
    splits: Array,
    train: Array,
    y: Array,
    labels: Array,
    flags: Array,
    clamped: bool,
    underflow: float,
    settled: Array,
) -> None:
    """Score in single precision, and redo in double precision the few points that this leaves in doubt."""
    sources, values, components = charges.sources, charges.values, charges.components
    spans, exact = scoring.spans, scoring.exact
    for turn in range(len(splits)):
        split = splits[turn]
        if clamped:
            _gather_block(inverse, train[split], charges.block)
            count, error = find_charges(charges, train[split], y[split])
        else:
            count, error = _unit_charges(charges, train[split], y[split])
        if not error < 1:
            settled[turn] = False
            continue
        error += underflow
        largest, stop = 0.0, 0
        for code in range(len(spans)):
            size, spans[code, 0] = 0.0, 0 if clamped else stop
            for place in range(count):
                value = values[code, place] - (values[0, place] if clamped else 0.0)
                scoring.values[code, place] = value
                stop = place + 1 if clamped or value else stop
                size += abs(value) * (charges.block[place, place] if clamped and place < train.shape[1] else 0.0)
            spans[code, 1], largest = stop, max(largest, size)
        for place in range(count):
            scoring.touched_by[components[sources[place]]] = split
            if inverse[sources[place], sources[place]] > _SINGLE_HUGE:
                largest = np.inf
        # Charges of both signs cancel, which leaves an absolute error; unit charges leave a relative one.
        rounding = 2 * (count + 2) * _SINGLE_EPS
        absolute = 2 * error + count * _SINGLE_TINY + (rounding * (largest + 1) + TIE if clamped else 0.0)
        _screen(single, sources, scoring, clamped, rounding + TIE, absolute if largest < np.inf else np.inf)
        own, least = labels[split], np.int32(0)
        for point in range(len(own)):
            own[point] = np.int32(scoring.best[point])
            least = min(least, own[point])
        for point in range(len(own) if least < 0 else 0):
            if own[point] < 0 and scoring.touched_by[components[point]] == split:
                for code in range(len(spans)):
                    exact[code, 0] = 0
                    for place in range(spans[code, 0], spans[code, 1]):
                        exact[code, 0] += values[code, place] * inverse[point, sources[place]]
                own[point], flags[split, point], sure = decide_point(exact, 0, error, True)
                settled[turn] &= sure


@dataclass(frozen=True, eq=False)
class SparseGreen:
    elimination: SparseElimination

    @property
    def factor(self) -> Factor:
        return self.elimination.whole

    @cached_property
    def depths(self) -> tuple[Array, Array]:
        """The depth in the elimination tree of each point, and of the row of each entry of the factor."""
        depths = tree_depths(self.factor.parents)
        return depths, depths[self.factor.shares.rows]

    def estimate(self, batch: Batch) -> Estimate:
        system, places = self.elimination.system, self.elimination.places
        scores, errors = system.seeds(batch), np.full(len(batch), system.underflow_error)
        charges = space_for(system, batch.train.shape[1], len(batch.classes)) if system.clamped else None
        for split, (own, train, y) in enumerate(zip(scores, batch.train, batch.y, strict=True)):
            right = np.zeros(own.shape)
            if charges is None:
                right[:, places[train]] = own[:, train]
            else:
                _inverse_block(self.factor, *self.depths, places[train], charges.block)
                count, error = find_charges(charges, train, y)
                errors[split] += error
                if error < 1:
                    np.add.at(right.T, places[charges.sources[:count]], charges.values[:-1, :count].T)
            substitute(self.factor, right, False)
            right.take(places, axis=1, out=own)
        return Estimate(scores, errors)


def _inverse_block(factor: Factor, depths: Array, entry_depths: Array, points: Array, block: Array) -> None:
    """block = G[points][:, points]. A unit charge flows only along its path to the root, which is short."""
    shape = len(points), depths[points].max() + 1
    _follow_paths(
        factor, depths, entry_depths, points, block, np.zeros(shape), np.empty(shape, np.int32), np.empty(shape[1])
    )


@vectorized
def _follow_paths(
    factor: Factor,
    depths: Array,
    entry_depths: Array,
    points: Array,
    block: Array,
    flows: Array,
    paths: Array,
    scaled: Array,
) -> None:
    starts, _, shares = factor.shares
    for i, k in enumerate(points):
        flow = flows[i]
        flow[depths[k]] = 1
        while k >= 0:
            arrived = flow[depths[k]]
            for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                flow[entry_depths[entry]] += shares[entry] * arrived
            paths[i, depths[k]], scaled[depths[k]] = k, arrived / factor.pivots[k]
            k = factor.parents[k]
        for j in range(i + 1):
            shared, beyond = np.int64(0), np.int64(min(depths[points[i]], depths[points[j]])) + 1
            while shared < beyond:
                middle = (shared + beyond) // 2
                shared, beyond = (middle + 1, beyond) if paths[i, middle] == paths[j, middle] else (shared, middle)
            total = 0.0
            for depth in range(shared):
                total += scaled[depth] * flows[j, depth]
            block[i, j] = block[j, i] = total

"""The solver for many splits of a small pool: invert once, then combine m rows of the inverse for each split.

`_label_splits` is the compiled loop that most Monte Carlo runs spend their time in.
"""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import TIE, Array, dense
from boundlab.core.compiled import in_place, inner
from boundlab.core.lanes import LANES, above, aligned_zeros, choose, filled, load, prefetch, store
from boundlab.learners.graph.charges import Charges, find_charges, space_for
from boundlab.learners.graph.decision import decide_point
from boundlab.learners.graph.dense import invert
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_BUILDING = threading.RLock()  # a run may turn to this solver midway, when all its threads would invert at once
_STRIP = 2 * LANES  # points scored at once
_SINGLE_EPS = 2.0**-24
_SINGLE_TINY = 1e-37
_SINGLE_HUGE = 1e30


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
    """The space in which one split is scored."""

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

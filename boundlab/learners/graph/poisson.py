"""Poisson learning on one pool: each split goes down the solvers until its labels are settled.

With P_c the potential of unit charges on the labeled points of class c, and s_c that class's share of the labels on a
component, the scores there are P_c - s_c sum(P), less their mean by degree. The potentials are accurate, but their
differences can cancel, so each point's scores carry an error bound of their own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.graph.decimals import DecimalFactor
from boundlab.learners.graph.decision import label_the_rest
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.solvers import Solvers
from boundlab.learners.graph.system import EPS, PotentialSolver, System
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Flag, Predictions

_IN_DOUBT = -1
_FIRST_DIGITS = 40
_REMEMBERED, _SAFETY = 30, 40  # an iteration aims for this part of the least lead that so many splits usually had
_LOG_LARGEST_UNIT = 600.0  # a point's scores are scaled down together rather than overflow


class Scores(NamedTuple):
    """Each point's scores are within its error of the truth, and are in a unit of its own."""

    values: Array  # (B, classes, n)
    errors: Array  # (B, n)
    log_units: Array  # (B, n), or (1, n) for all splits

    def select(self, splits: Array) -> "Scores":
        units = np.broadcast_to(self.log_units, self.errors.shape)
        return Scores(self.values[splits], self.errors[splits], units[splits])


Stage = Callable[[Batch, Scores], Scores]  # from the last stage's scores, of the splits that it left in doubt


@dataclass(eq=False)
class PoissonFit(PoolFit):
    system: System

    def __post_init__(self) -> None:
        self.n, self.solvers = self.system.n, Solvers(self.system)
        self.components = self.system.graph.components
        self.sizes = np.bincount(self.components)
        self._decimal_factors: dict[tuple[int, int], DecimalFactor] = {}
        self._least_leads: dict[int, list[float]] = defaultdict(list)  # for each m; they guide the speed alone

    def _solve(self, batch: Batch) -> Predictions:
        n, n_classes = self.system.n, len(batch.classes)
        labels, flags = np.empty((len(batch), n), np.int32), np.empty((len(batch), n), np.uint8)
        found = Predictions(labels, flags, np.empty((len(batch), n, n_classes)) if batch.wants_scores else None)
        together = self.system.splits_at_once(_columns(batch))
        starts = range(1 if self.solvers.is_untried else together, len(batch), together)
        for splits in np.split(np.arange(len(batch)), starts):
            self._settle(batch, splits, list(self._stages(batch)), found)
        label_the_rest(self.system, batch, False, labels, flags)
        return found

    def _stages(self, batch: Batch) -> Iterator[Stage]:
        leads = self._least_leads[batch.train.shape[1]]
        accuracy = np.median(leads) / _SAFETY if leads else 1 / self.n**2
        in_floats = self.solvers.for_potentials(batch, 0.0 if batch.wants_scores else float(accuracy))
        for solver in in_floats:
            yield partial(self._balanced if isinstance(solver, Iteration) else self._in_floats, solver)
            if not (isinstance(solver, Iteration) and solver.accuracy):  # a finer iteration is cheaper than refining
                yield partial(self._refined, solver)
        if not in_floats:
            yield self._in_logarithms
        yield self._in_decimals

    @np.errstate(over="ignore", invalid="ignore")  # an infinite or undefined error only unsettles its split
    def _settle(self, whole: Batch, pending: Array, stages: list[Stage], found: Predictions) -> None:
        assert found.flags is not None
        scores = Scores(np.empty(0), np.empty(0), np.empty(0))
        for stage in stages:
            batch = whole.select(pending)
            scores = stage(batch, scores)
            labels, flags, settled = self._decide(batch, scores)
            found.labels[pending], found.flags[pending] = labels, flags
            if found.scores is not None:
                units = np.exp(np.minimum(scores.log_units, _LOG_LARGEST_UNIT))
                found.scores[pending] = (scores.values * units[:, None]).transpose(0, 2, 1)
            if settled.all():
                return
            pending, scores = pending[~settled], scores.select(~settled)
        raise AssertionError("Elimination in decimals settles every split.")

    def _decide(self, batch: Batch, scores: Scores) -> tuple[Array, Array, Array]:
        floors = np.broadcast_to(np.exp(self._log_floors - scores.log_units), scores.errors.shape).copy()
        labels, flags, least = _decide(scores.values, scores.errors, floors, self._counts(batch), self.components)
        leads = self._least_leads[batch.train.shape[1]]
        leads[:] = [*leads, least][-_REMEMBERED:]
        if batch.wants_scores:
            largest = np.maximum(abs(scores.values).max(axis=(1, 2))[:, None], floors)
            labels[~(scores.errors <= TIE * largest)] = _IN_DOUBT
        return labels, flags, (labels != _IN_DOUBT).all(axis=1)

    def _in_floats(self, solver: PotentialSolver, batch: Batch, previous: Scores) -> Scores:
        charges = self.system.seeds(batch)
        potentials, errors = solver.potentials(charges.reshape(-1, self.system.n))
        potentials, errors = potentials.reshape(charges.shape), errors.reshape(len(batch), -1).sum(axis=1)
        sizes = _center(potentials, self._shares(batch), self.components, self._mean_weights)
        return Scores(potentials, self._rounding * sizes + 4 * errors[:, None], self._log_unit)

    def _balanced(self, solver: PotentialSolver, batch: Batch, previous: Scores) -> Scores:
        """The same from charges that sum to 0, so that nothing cancels."""
        charges, splits = self.system.seeds(batch), np.arange(len(batch))[:, None]
        counts = self._counts(batch)[splits, self.components[batch.train]]
        totals = counts.sum(axis=2, keepdims=True)
        charges[splits, :, batch.train] = (totals * charges[splits, :, batch.train] - counts) / totals  # rounded once
        solved = charges[:, : _columns(batch)]
        potentials, errors = solver.potentials(solved.reshape(-1, self.n))
        values = potentials.reshape(solved.shape)
        values = np.concatenate([values, -values], axis=1) if len(batch.classes) == 2 else values
        sizes = _center(values, np.zeros_like(self._shares(batch)), self.components, self._mean_weights)
        errors = errors.reshape(len(batch), -1).max(axis=1, keepdims=True)
        return Scores(values, self._rounding * sizes + 2 * errors, self._log_unit)

    def _refined(self, solver: PotentialSolver, batch: Batch, previous: Scores) -> Scores:
        """One step of iterative refinement in extended precision, for the points in doubt and their rival classes."""
        incidence, weights, averaging = self._extended
        tiny, components = np.finfo(np.longdouble).eps, self.components
        terms = 4 + np.diff(incidence.indptr)[:, None]
        values, errors = np.nan_to_num(previous.values, posinf=0, neginf=0), previous.errors.copy()
        doubts = (self._decide(batch, previous)[0] == _IN_DOUBT) | batch.wants_scores
        for split, (seeds, counts) in enumerate(zip(self.system.seeds(batch), self._counts(batch), strict=True)):
            rows = np.flatnonzero(doubts[split])
            own = np.where(counts[components[rows]].T > 0, values[split][:, rows], -np.inf)
            beaten = own < own.max(axis=0) - 6 * errors[split, rows]  # an error in doubt exceeds half a tie
            rivals = np.flatnonzero(~beaten.all(axis=1) | batch.wants_scores)
            x, labeled = values[split, rivals].T.astype(np.longdouble), seeds.sum(axis=0)[:, None]
            shares = counts[:, rivals] / np.maximum(1, counts.sum(axis=1, keepdims=True)).astype(np.longdouble)
            currents = weights[:, None] * (incidence.T @ x)
            residuals = seeds[rivals].T - labeled * shares[components] - incidence @ currents
            rounding = (terms * tiny * (labeled + abs(incidence) @ abs(currents))).max(axis=1)
            charges = np.vstack([np.maximum(residuals.T, 0), np.maximum(-residuals.T, 0), rounding])
            potentials, misses = solver.potentials(np.ascontiguousarray(charges, dtype=float))
            raised, lowered = np.split(potentials[:-1], 2)
            x += (raised - lowered).T
            bounds = self._rounding * abs(potentials[:-1]).sum(axis=0) + abs(potentials[-1]) + misses.sum()
            bounds = bounds + 2 * self.sizes[components] * tiny * abs(x).max(axis=1)
            refined = (x - (averaging @ x)[components])[rows].T
            values[split][np.ix_(rivals, rows)] = refined
            errors[split, rows] = (bounds + (averaging @ bounds)[components])[rows] + EPS * abs(refined).max(axis=0)
        return Scores(values, errors, self._log_unit)

    def _in_logarithms(self, batch: Batch, previous: Scores) -> Scores:
        """For a graph that hangs together by weights that underflow. A point's unit is its largest term."""
        system, components = self.system, self.components
        charges = np.where(system.seeds(batch) > 0, 0.0, -np.inf)
        logs = self.solvers.in_logarithms.potentials(charges.reshape(-1, system.n))[0].reshape(charges.shape)
        order, starts = np.argsort(components, kind="stable"), np.cumsum(self.sizes) - self.sizes
        volumes = np.logaddexp.reduceat(system.log_degrees[order], starts)
        means = (np.logaddexp.reduceat((logs + system.log_degrees)[..., order], starts, axis=2) - volumes)[
            ..., components
        ]
        units = np.maximum(np.maximum(logs, means).max(axis=1), self._log_floors)
        own, mean = np.exp(logs - units[:, None]), np.exp(means - units[:, None])
        shares = self._shares(batch)[:, components].transpose(0, 2, 1)
        values = own - mean - shares * (own - mean).sum(axis=1, keepdims=True)
        # The rounding of a logarithm grows with its size.
        widest = 1 + abs(units).max(axis=1, keepdims=True) + abs(system.log_degrees).max()
        return Scores(np.ascontiguousarray(values), widest * self._rounding * (own + mean).sum(axis=1), units)

    def _in_decimals(self, batch: Batch, previous: Scores) -> Scores:
        """Each component that is still in doubt, with as many digits as it takes."""
        scores, digits = previous, _FIRST_DIGITS
        while (doubts := self._decide(batch, scores)[0] == _IN_DOUBT).any():
            for split, in_doubt in enumerate(doubts):
                for component in np.unique(self.components[in_doubt]).tolist():
                    rows = np.flatnonzero(self.components == component)
                    if (component, digits) not in self._decimal_factors:
                        graph = self.system.graph.subgraph(rows)
                        self._decimal_factors[component, digits] = DecimalFactor(System(graph), digits)
                    inside = self.components[batch.train[split]] == component
                    train, y = np.searchsorted(rows, batch.train[split, inside]), batch.y[split, inside]
                    found = self._decimal_factors[component, digits].scores(train, y, len(batch.classes))
                    scores.values[split][:, rows], scores.errors[split, rows], scores.log_units[split, rows] = found
            digits *= 4
        return scores

    def _counts(self, batch: Batch) -> Array:
        """(B, components, classes): the labels of each class on each component."""
        shape = len(batch), len(self.sizes), len(batch.classes)
        cells = np.ravel_multi_index((np.arange(len(batch))[:, None], self.components[batch.train], batch.y), shape)
        return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)

    def _shares(self, batch: Batch) -> Array:
        counts = self._counts(batch)
        return np.asarray(counts / np.maximum(1, counts.sum(axis=2, keepdims=True)))

    @cached_property
    def _rounding(self) -> Array:
        """For each point, the relative error of a potential, and of sums over its component."""
        return np.asarray(4 * EPS * (self.sizes + 4)[self.components])

    @cached_property
    def _mean_weights(self) -> Array:
        return np.asarray(self.system.degrees / np.bincount(self.components, self.system.degrees)[self.components])

    @cached_property
    def _log_unit(self) -> Array:
        """The solvers in floats divide the weights by the largest."""
        logs = self.system.log_weights
        largest = (logs.data if self.system.graph.is_sparse else logs).max(initial=-np.inf)
        return np.full((1, self.system.n), -largest if largest > -np.inf else 0.0)

    @cached_property
    def _log_floors(self) -> Array:
        """The scale on which scores near 0 are compared: one over the largest degree of their component."""
        largest = np.full(len(self.sizes), -np.inf)
        np.maximum.at(largest, self.components, self.system.log_degrees)
        return np.asarray(-largest[self.components])

    @cached_property
    def _extended(self) -> tuple[sp.csr_array, Array, sp.csr_array]:
        """In extended precision: the incidence matrix, the edges' weights, and each component's mean by degree."""
        edges, n = sp.triu(sp.coo_array(self.system.weights), format="coo"), self.system.n
        signs, numbers = np.repeat(np.array([1, -1], np.longdouble), edges.nnz), np.tile(np.arange(edges.nnz), 2)
        incidence = sp.csr_array((signs, (np.r_[edges.row, edges.col], numbers)), shape=(n, edges.nnz))
        weights = edges.data.astype(np.longdouble)
        averaging = sp.csr_array((abs(incidence) @ weights, (self.components, np.arange(n))))
        volumes = averaging @ np.ones(n, np.longdouble)
        averaging.data /= np.repeat(np.where(volumes > 0, volumes, 1), np.diff(averaging.indptr))
        return incidence, weights, averaging


def _columns(batch: Batch) -> int:
    """Of two classes, one has minus the other's scores."""
    return 1 if len(batch.classes) == 2 else len(batch.classes)


@compiled
def _center(potentials: Array, shares: Array, components: Array, mean_weights: Array) -> Array:
    """Turn potentials into scores in place. Return, for each split and point, the size of the terms that cancelled."""
    count, n_classes, n = potentials.shape
    sizes, totals = np.zeros((count, n)), np.empty(n)
    means = np.empty((shares.shape[1], n_classes))
    for split in range(count):
        own, size = potentials[split], sizes[split]
        means[:], totals[:] = 0, 0
        for point in range(n):
            for code in range(n_classes):
                means[components[point], code] += mean_weights[point] * own[code, point]
        for code in range(n_classes):
            for point in range(n):
                mean = means[components[point], code]
                size[point] += abs(own[code, point]) + abs(mean)
                own[code, point] -= mean
                totals[point] += own[code, point]
        for code in range(n_classes):
            for point in range(n):
                own[code, point] -= shares[split, components[point], code] * totals[point]
    return sizes


@compiled
def _decide(
    scores: Array, errors: Array, floors: Array, counts: Array, components: Array
) -> tuple[Array, Array, float]:
    """Labels, flags, and the least lead beyond a tie. Only the classes with a label on a point's component compete."""
    labels, flags = np.zeros(errors.shape, np.int32), np.zeros(errors.shape, np.uint8)
    least = 1.0
    for split in range(len(scores)):
        own = scores[split]
        for point in range(len(components)):
            component, best, top, second, rivals = components[point], 0, -np.inf, -np.inf, -1
            for code in range(len(own)):
                if counts[split, component, code]:
                    score = own[code, point]
                    rivals += 1
                    best = code if score > top or rivals == 0 else best
                    second, top = max(second, min(top, score)), max(top, score)
            tolerance, doubt = TIE * max(top, floors[split, point]), 2 * errors[split, point]
            least = top - second if tolerance < top - second < least else least
            if rivals < 1 or top - second > doubt + tolerance:
                labels[split, point] = best
            elif not doubt <= tolerance < np.inf:
                labels[split, point] = _IN_DOUBT
            else:
                first = 0
                while first < best and not (counts[split, component, first] and own[first, point] >= top - tolerance):
                    first += 1
                labels[split, point] = first
                flags[split, point] = Flag.TIE.value if second >= top - tolerance else Flag.NONE.value
    return labels, flags, least

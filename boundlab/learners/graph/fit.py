"""A graph learner on one pool: each split goes down the solvers until its labels are settled."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import logsumexp, softmax

from boundlab.core.arrays import TIE, Array, slices
from boundlab.core.errors import InputError
from boundlab.learners.graph.decision import decide, label_the_rest
from boundlab.learners.graph.lane_systems import splits_together
from boundlab.learners.graph.solvers import Solvers
from boundlab.learners.graph.system import Estimate, Labeler, Solver, System
from boundlab.learners.pool_fit import FitByFunction, PoolFit, solve_valid
from boundlab.learners.protocol import Batch, Predictions
from boundlab.pools.graphs import Graph

_BEYOND_THE_CACHE, _FEWEST_SPLITS = 30_000, 8  # points, and splits that repay ordering them


def in_cache_order(graph: Graph, fit_on: Callable[[Graph], PoolFit]) -> PoolFit:
    """A fit that numbers the points of a large graph anew for a long run, so that neighbors lie close in memory."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    if not graph.is_sparse or graph.n < _BEYOND_THE_CACHE:
        return fit_on(graph)

    @cache
    def ordered(is_long: bool) -> tuple[PoolFit, Array]:
        order = reverse_cuthill_mckee(graph.weights, symmetric_mode=True) if is_long else np.arange(graph.n)
        return fit_on(graph.subgraph(order) if is_long else graph), np.argsort(order)

    def solve(batch: Batch) -> Predictions:
        fit, places = ordered(batch.planned >= _FEWEST_SPLITS)
        found = solve_valid(fit, replace(batch, train=places[batch.train]))
        flags, scores = (None if part is None else part.take(places, axis=1) for part in (found.flags, found.scores))
        return Predictions(found.labels.take(places, axis=1), flags, scores)

    return FitByFunction(graph.n, solve)


@dataclass
class GraphFit(PoolFit):
    system: System
    class_mass: str | tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        self.n, self.solvers = self.system.n, Solvers(self.system)

    def _solve(self, batch: Batch) -> Predictions:
        system, n_classes = self.system, len(batch.classes)
        shape = (len(batch), system.n)
        scores = np.empty((*shape, n_classes)) if batch.wants_scores else None
        labels, flags = np.empty(shape, np.int32), np.zeros(shape, np.uint8)
        found = Predictions(labels, flags, scores)
        ahead = splits_together(n_classes) if self.solvers.is_untried else 0
        for splits in np.split(np.arange(len(batch)), [ahead] if 0 < ahead < len(batch) else []):
            self._label(batch, splits, found)
        label_the_rest(system, batch, system.clamped, labels, flags)
        return found

    def _label(self, batch: Batch, pending: Array, found: Predictions) -> None:
        assert found.flags is not None
        labels_only = not (batch.wants_scores or self.class_mass)
        solvers = self.solvers.in_floats(batch, labels_only)
        while labels_only and solvers and isinstance(solvers[0], Labeler):
            pending = solvers[0].label(batch, pending, found.labels, found.flags) if len(pending) else pending
            solvers = solvers[1:]
        for part in slices(len(pending), self.system.splits_at_once(len(batch.classes))):
            self._settle(batch, pending[part], [*solvers, self.solvers.in_logarithms], found)

    @np.errstate(over="ignore", invalid="ignore")  # an infinite or undefined error only unsettles its split
    def _settle(self, whole: Batch, pending: Array, solvers: list[Solver], found: Predictions) -> None:
        assert found.flags is not None
        for solver in solvers:
            batch = whole.select(pending)
            free, estimate = self.system.free(batch.train), solver.estimate(batch)
            if solver is self.solvers.in_logarithms:
                scores, errors = self._from_logarithms(estimate.scores, batch, free), estimate.errors
            else:
                scores, errors = self._reweighted(estimate, batch, free)
            labels, flags = np.zeros(free.shape, np.int32), np.zeros(free.shape, np.uint8)
            settled = decide(scores, errors, np.full(len(batch), estimate.final), free, labels, flags)
            if found.scores is not None:
                settled &= errors <= TIE * np.min(scores.sum(axis=1), axis=1, where=free, initial=np.inf)
                found.scores[pending[settled]] = self._shares(scores[settled], batch.select(settled), free[settled])
            found.labels[pending], found.flags[pending] = labels, flags
            if settled.all():
                return
            pending = pending[~settled]
        raise AssertionError("Elimination in logarithms settles every split.")

    def _reweighted(self, estimate: Estimate, batch: Batch, free: Array) -> tuple[Array, Array]:
        """Class-mass normalization, and what it does to the error."""
        if self.class_mass is None:
            return np.ascontiguousarray(estimate.scores), estimate.errors
        targets = self._target_masses(batch, free)
        masses = np.sum(estimate.scores, axis=2, where=free[:, None])
        doubt = estimate.errors[:, None] * self.system.n
        known = masses > 2 * doubt
        masses = np.where(known, masses, 1)
        weights = targets / masses
        # A score is at most 1, and at most its class's mass.
        errors = np.where(known, 2 * weights * (estimate.errors[:, None] + doubt / np.maximum(masses, 1)), np.inf)
        return estimate.scores * weights[:, :, None], np.max(errors, axis=1, where=targets > 0, initial=0)

    def _from_logarithms(self, logs: Array, batch: Batch, free: Array) -> Array:
        logs = np.where(free[:, None], logs, -np.inf)
        if self.class_mass is not None:
            targets = self._target_masses(batch, free)[:, :, None]
            with np.errstate(divide="ignore", invalid="ignore"):
                logs = np.where(targets > 0, logs + np.log(targets) - logsumexp(logs, axis=2, keepdims=True), -np.inf)
        return np.ascontiguousarray(softmax(np.where(free[:, None], logs, 0), axis=1))

    def _target_masses(self, batch: Batch, free: Array) -> Array:
        """(B, classes). A class with no edge to a free point has no mass to rescale, and gets 0."""
        seeds, graph = self.system.seeds(batch), self.system.graph
        targets = seeds.sum(axis=2) if self.class_mass == "labeled" else np.array(self.class_mass)
        if targets.shape[-1] != len(batch.classes):
            raise InputError(f"class_mass has {len(targets)} shares, and the pool has {len(batch.classes)} classes.")
        beside_free = (graph.edges @ free.T).T
        return np.where(np.any(seeds > 0, axis=2, where=beside_free[:, None]), targets, 0)

    def _shares(self, scores: Array, batch: Batch, free: Array) -> Array:
        """(B, n, classes), rows summing to 1. An unreached point gets the classes' shares of the training labels."""
        seeds = self.system.seeds(batch) > 0
        fixed = np.where(seeds.any(axis=1, keepdims=True), seeds, seeds.sum(axis=2, keepdims=True))
        shares = np.where(free[:, None], np.maximum(scores, 0), fixed)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True)).transpose(0, 2, 1)

"""Scores by iteration, for graphs that fill in when eliminated.

A small residual alone proves nothing. The error is at most the largest residual, over its diagonal entry, times the
longest expected time for a random walk to be absorbed. That time is itself solved for, and verified.
"""

from dataclasses import dataclass, field
from itertools import count, product

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, dense, slices
from boundlab.core.lanes import LANES
from boundlab.learners.graph.lane_systems import (
    COARSEST_GOAL,
    FINEST_GOAL,
    ROUNDS,
    Effort,
    LaneSystems,
    improve,
    lane_systems,
    pose,
    splits_together,
)
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_TRANSPOSED = 1024  # points at a time, which stay in the cache


@dataclass(frozen=True)
class Iteration:
    """Iterate until the error is provably under `accuracy`, only rounding is left, or the steps run out."""

    system: System
    accuracy: float
    max_steps: int
    precision: type = np.float32  # of the corrections on a sparse graph
    effort: Effort = field(default_factory=Effort)
    modes: Array | None = None  # from `SlowModes`

    def lane_systems(self, columns: int) -> LaneSystems:
        modes = np.empty((self.system.n, 0), np.float32) if self.modes is None else self.modes
        return lane_systems(self.system.scaled_edges, modes, columns, self.precision)

    def estimate(self, batch: Batch) -> Estimate:
        system, seeds = self.system, self.system.seeds(batch)
        right = self._weights_to_labels(batch) if system.clamped else seeds
        scores, errors, final = self._solve(system.free(batch.train), right)
        return Estimate(scores + seeds if system.clamped else scores, errors.max(axis=1), final)

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        """The potentials of each row of charges while the roots are held at 0, and a bound on each row's error."""
        free = np.ones((1, self.system.n), bool)
        free[0, self.system.roots] = False
        potentials, errors, _ = self._solve(free, charges[None])
        return potentials[0], errors[0]

    def _weights_to_labels(self, batch: Batch) -> Array:
        """(B, classes, n): each point's total weight to the labeled points of each class."""
        count, n_classes, n = len(batch), len(batch.classes), self.system.n
        columns = np.arange(count)[:, None] * n_classes + batch.y
        places = columns.ravel(), batch.train.ravel()
        labels = sp.csr_array((np.ones(columns.size), places), shape=(count * n_classes, n))
        return dense(labels @ self.system.weights).reshape(count, n_classes, n)

    def _solve(self, free: Array, right: Array) -> tuple[Array, Array, Array]:
        """The (B, columns, n) solutions on the (B, n) free points, their errors, and which splits are final.

        `right` may be overwritten.
        """
        system, errors = self.system, np.empty(right.shape[:2])
        if system.clamped:
            right = np.concatenate([np.broadcast_to(system.degrees, (len(free), 1, system.n)), right], axis=1)
        right *= (free * system.scales)[:, None]
        together = splits_together(right.shape[1]) if system.graph.is_sparse else len(free)
        final = np.empty(len(free), bool)
        for group in slices(len(free), together):
            rounds = (
                _LaneRounds(self, free[group], right[group])
                if system.graph.is_sparse
                else _DenseRounds(system, free[group], right[group])
            )
            errors[group], final[group] = self._improve(rounds)
            rounds.write_solutions(right[group])
        right *= system.scales
        return right[:, int(system.clamped) :], errors, final

    def _improve(self, rounds: "_LaneRounds | _DenseRounds") -> tuple[Array, Array]:
        system, steps, goal = self.system, 0, self.accuracy / 100
        finest = FINEST_GOAL if system.graph.is_sparse and self.precision is np.float32 else FINEST_GOAL**2
        for done in count(1):
            steps += rounds.improve(float(np.clip(goal, finest, COARSEST_GOAL)), self.max_steps - steps)
            rounding = system.residual_rounding * rounds.sizes + system.underflow_error
            residuals, longest = rounds.largest + rounding, np.asarray(1 + 1 / (system.leak or 1))
            if system.clamped:
                shortfalls = residuals[:, :1]
                longest = np.where(shortfalls < 0.9, rounds.sizes[:, :1] / (1 - np.minimum(shortfalls, 0.9)), np.inf)
            own = np.s_[:, int(system.clamped) :]
            errors = np.nan_to_num(residuals[own] * longest, nan=np.inf, posinf=np.inf)
            final = (rounds.largest <= rounding)[own] & np.isfinite(longest)
            improvable = (errors > self.accuracy) & ~final
            if not improvable.any() or steps >= self.max_steps or done == ROUNDS:
                break
            goal = self.accuracy / errors[improvable].max() / 4
        self.effort.add(groups=1, rounds=done, steps=steps, failures=float(improvable.any(axis=1).mean()))
        return errors, final.all(axis=1)


class _LaneRounds:
    def __init__(self, iteration: Iteration, free: Array, right: Array) -> None:
        system, columns = iteration.system, right.reshape(-1, right.shape[2])
        systems = self.systems = iteration.lane_systems(len(columns))
        self.counts = pose(systems, system.scaled_edges, system.scales, right.shape[1], free.view(np.uint8))
        self.points = np.flatnonzero(systems.bits)
        for (vector, residual), some in product(enumerate(systems.residual), slices(len(self.points), _TRANSPOSED)):
            own = columns[vector * LANES : (vector + 1) * LANES].take(self.points[some], axis=1)
            residual[some, : len(own)] = own.T
        self.largest, self.sizes = (
            values[: len(columns)].reshape(len(free), -1) for values in (systems.largest, systems.sizes)
        )
        self.largest[:] = np.maximum(right.max(axis=2), -right.min(axis=2))  # the first round only scales by it

    def improve(self, goal: float, most: int) -> int:
        return improve(self.systems, *self.counts, goal, most)

    def write_solutions(self, right: Array) -> None:
        """Over the right-hand sides, which are zero wherever there is no unknown."""
        columns = right.reshape(-1, right.shape[2])
        for some in slices(len(self.points), _TRANSPOSED):
            columns[:, self.points[some]] = self.systems.solution[some, : len(columns)].T


class _DenseRounds:
    """The scaled systems of some splits on a dense graph, by plain conjugate gradients."""

    def __init__(self, system: System, free: Array, right: Array) -> None:
        self.weights, self.scales = system.weights, (free * system.scales)[:, None]
        self.solution, self.residual = np.zeros(right.shape), right.copy()
        self.largest, self.sizes = np.zeros(right.shape[:2]), np.zeros(right.shape[:2])

    def improve(self, goal: float, most: int) -> int:
        change, remainder, direction = np.zeros(self.solution.shape), self.residual.copy(), self.residual
        energy = np.vecdot(remainder, remainder)[..., None]
        enough, steps = goal**2 * energy, 0
        while steps < most and (energy > enough).any():
            image = self._times(direction)
            length = _ratio(energy, np.vecdot(direction, image)[..., None])
            change += length * direction
            remainder -= length * image
            before, energy = energy, np.vecdot(remainder, remainder)[..., None]
            direction = remainder + _ratio(energy, before) * direction
            steps += 1
        self.solution += change
        self.residual -= self._times(change)
        self.largest = abs(self.residual * self.scales).max(axis=2)
        self.sizes += abs(change * self.scales).max(axis=2)
        return steps

    def write_solutions(self, right: Array) -> None:
        right[:] = self.solution

    def _times(self, x: Array) -> Array:
        spread = (x * self.scales).reshape(-1, x.shape[2]) @ self.weights
        return np.asarray(x - self.scales * spread.reshape(x.shape))


def _ratio(a: Array, b: Array) -> Array:
    return np.asarray(np.divide(a, b, out=np.zeros(a.shape), where=b > 0))

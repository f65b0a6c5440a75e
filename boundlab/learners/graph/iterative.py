"""The routes for graphs that fill in when eliminated. Many right-hand sides share each pass over the weights."""

import math
from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, vectorized
from boundlab.learners.graph.system import EPS, Estimate, System
from boundlab.learners.protocol import Batch
from boundlab.learners.rows import add_rows


@dataclass(frozen=True)
class ConjugateGradients:
    """Iterate until the error is provably under `accuracy`, or until the steps run out.

    A small residual alone proves nothing. The error is at most the largest scaled residual times the longest
    expected time for a random walk to be absorbed, and that time is itself solved for and verified.
    """

    system: System
    accuracy: float
    max_steps: int

    def estimate(self, batch: Batch, previous: Estimate | None) -> Estimate:
        system, seeds = self.system, self.system.seeds(batch)
        diagonal = system.degrees * (1 + system.leak)
        scale = np.ascontiguousarray(system.free(batch.train).T) / diagonal[:, None]
        if previous is None or previous.hitting_times is None:
            times = np.zeros(scale.shape)
            shortfall = self._solve(times, diagonal[:, None], scale, np.full(len(batch), 0.5))
            longest = np.where(shortfall < 1, times.max(axis=0) / np.maximum(1 - shortfall, EPS), np.inf)
            previous = Estimate(seeds * system.clamped, np.full(len(batch), np.inf), longest)
        assert previous.hitting_times is not None
        if np.isinf(previous.hitting_times).all():
            return previous

        # Harmonic scores sum to 1, which gives the last class.
        solved = max(1, len(batch.classes) - system.clamped)
        x = _as_columns(previous.scores[:, :solved])
        right = 0.0 if system.clamped else _as_columns(seeds)
        tolerances = np.repeat(np.maximum(self.accuracy / previous.hitting_times, 2 * EPS), solved)
        residuals = self._solve(x, right, np.repeat(scale, solved, axis=1), tolerances).reshape(-1, solved)
        scores = np.empty(seeds.shape)
        scores[:, :solved] = x.T.reshape(len(batch), solved, -1)
        if solved < len(batch.classes):
            scores[:, -1] = 1 - scores[:, :-1].sum(axis=1)
        worst = residuals.sum(axis=1) if system.clamped else residuals.max(axis=1)
        return Estimate(scores, (worst + system.underflow_error) * previous.hitting_times, previous.hitting_times)

    def _solve(self, x: Array, right: Array | float, scale: Array, tolerances: Array) -> Array:
        """Improve each column of x where `scale`, the inverse diagonal, is not zero. Bound its scaled residual."""
        system, image = self.system, np.empty(x.shape)
        diagonal = system.degrees * (1 + system.leak)

        def residual() -> Array:
            return (right - diagonal[:, None] * x + multiply(system, x, image)) * scale

        scaled = residual()
        direction, energy = scaled.copy(), np.einsum("i,ij,ij->j", diagonal, scaled, scaled)
        largest = np.abs(scaled).max(axis=0)
        for _ in range(self.max_steps):
            if not (largest > tolerances).any():
                break
            _step(x, scaled, direction, multiply(system, direction, image), diagonal, scale, energy, largest)
        terms = np.diff(system.weights.indptr).max() if system.graph.is_sparse else system.n
        return np.abs(residual()).max(axis=0) + (2 + math.sqrt(terms)) * EPS * np.abs(x).max(axis=0)


@dataclass(frozen=True)
class Series:
    """Spreading's own iteration. It never subtracts, so it resolves scores far below the rounding of the largest."""

    system: System
    accuracy: float

    @property
    def sweeps(self) -> int:
        return math.ceil(-math.log(self.accuracy) / math.log1p(self.system.leak))

    def estimate(self, batch: Batch, previous: Estimate | None) -> Estimate:
        system, seeds = self.system, self.system.seeds(batch)
        right, diagonal = _as_columns(seeds), (system.degrees * (1 + system.leak))[:, None]
        x, image = np.zeros(right.shape), np.empty(right.shape)
        for _ in range(self.sweeps):
            np.divide(np.add(multiply(system, x, image), right, out=image), diagonal, out=x)
        largest = (seeds / system.ground).max(axis=(1, 2))  # no score exceeds it
        return Estimate(x.T.reshape(seeds.shape), self.accuracy * largest + system.underflow_error)


def multiply(system: System, columns: Array, out: Array) -> Array:
    weights = system.weights
    if system.graph.is_sparse:
        _multiply_sparse(weights.indptr, weights.indices, weights.data, columns, out)
        return out
    return np.asarray(np.matmul(weights, columns, out=out))


def _as_columns(scores: Array) -> Array:
    return np.array(scores.reshape(-1, scores.shape[2]).T, order="C")


@compiled
def _multiply_sparse(starts: Array, neighbors: Array, weights: Array, columns: Array, out: Array) -> None:
    out[:] = 0
    for i in range(len(out)):
        add_rows(out[i], columns, neighbors, weights, starts[i], starts[i + 1], 0)


@vectorized
def _step(
    x: Array,
    scaled: Array,
    direction: Array,
    image: Array,
    diagonal: Array,
    scale: Array,
    energy: Array,
    largest: Array,
) -> None:
    """One step of Jacobi-preconditioned conjugate gradients in each column. `image` is W times `direction`."""
    n, width = x.shape
    curvature, remaining = np.zeros(width), np.zeros(width)
    for i in range(n):
        for j in range(width):
            image[i, j] = diagonal[i] * direction[i, j] - image[i, j]
            curvature[j] += direction[i, j] * image[i, j]
    length = np.where(curvature > 0, energy / curvature, 0)
    largest[:] = 0
    for i in range(n):
        for j in range(width):
            value = scaled[i, j] = scaled[i, j] - length[j] * image[i, j] * scale[i, j]
            remaining[j] += diagonal[i] * value * value
            largest[j] = abs(value) if abs(value) > largest[j] else largest[j]
    kept = np.where(energy > 0, remaining / energy, 0)
    energy[:] = remaining
    for i in range(n):
        for j in range(width):
            x[i, j] += length[j] * direction[i, j]
            direction[i, j] = scaled[i, j] + kept[j] * direction[i, j]

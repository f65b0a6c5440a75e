"""The solver for graphs that fill in when eliminated. Many right-hand sides share each pass over the weights."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array, Matrix
from boundlab.core.compiled import compiled, vectorized
from boundlab.learners.graph.system import EPS, Estimate, System
from boundlab.learners.protocol import Batch

_WIDE = 16  # columns, from which a pass over the weights vectorizes
_SINGLE_GAIN = 2e-5  # how far one pass in single precision lowers a residual
_LEAST_SINGLE_DEGREE = 1e-12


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
        # About 1' A 1: the conductance from the free points to the labels, or to ground.
        drains = system.degrees[batch.train].sum(axis=1) * system.clamped + system.leak * system.degrees.sum()
        if previous is None or previous.hitting_times is None:
            longest = self._longest_walks(scale, drains)
            previous = Estimate(seeds * system.clamped, np.full(len(batch), np.inf), longest)
        assert previous.hitting_times is not None
        if np.isinf(previous.hitting_times).all():
            return previous

        # Harmonic scores sum to 1, which gives the last class.
        solved = max(1, len(batch.classes) - system.clamped)
        x = _as_columns(previous.scores[:, :solved])
        right = np.zeros(x.shape) if system.clamped else _as_columns(seeds)
        tolerances = np.repeat(np.maximum(self.accuracy / previous.hitting_times, 2 * EPS), solved)
        residuals = self._solve(
            x, right, np.repeat(scale, solved, axis=1), np.repeat(drains, solved), tolerances
        ).reshape(-1, solved)
        scores = np.empty(seeds.shape)
        scores[:, :solved] = x.T.reshape(len(batch), solved, -1)
        if solved < len(batch.classes):
            scores[:, -1] = 1 - scores[:, :-1].sum(axis=1)
        worst = residuals.sum(axis=1) if system.clamped else residuals.max(axis=1)
        return Estimate(scores, (worst + system.underflow_error) * previous.hitting_times, previous.hitting_times)

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        """The potentials of each row of charges while the roots are held at 0, and a bound on each row's error."""
        scale, drain, longest = self._to_the_roots
        count, x = len(charges), np.zeros(charges.shape[::-1])
        if np.isinf(longest):
            return np.zeros(charges.shape), np.full(count, np.inf)
        tolerances = self.accuracy / longest * (charges * scale.T).max(axis=1)
        right, scales = np.ascontiguousarray(charges.T), np.repeat(scale, count, axis=1)
        residuals = self._solve(x, right, scales, np.repeat(drain, count), tolerances)
        return np.ascontiguousarray(x.T), (residuals + self.system.underflow_error) * longest

    @cached_property
    def _to_the_roots(self) -> tuple[Array, Array, float]:
        """The scale, the drain and the longest walk when the roots alone are clamped."""
        system = self.system
        scale, drain = 1 / system.degrees[:, None], system.degrees[system.roots].sum(keepdims=True)
        scale[system.roots] = 0
        return scale, drain, float(self._longest_walks(scale, drain)[0])

    def _longest_walks(self, scale: Array, drains: Array) -> Array:
        """For each column, a bound on the expected time until a walk is absorbed; infinite if none was verified."""
        diagonal, times = self.system.degrees * (1 + self.system.leak), np.zeros(scale.shape)
        right = np.repeat(diagonal[:, None], len(drains), axis=1)
        shortfall = self._solve(times, right, scale, drains, np.full(len(drains), 0.5))
        return np.where(shortfall < 1, times.max(axis=0, initial=1) / np.maximum(1 - shortfall, EPS), np.inf)

    def _solve(self, x: Array, right: Array, scale: Array, drains: Array, tolerances: Array) -> Array:
        """Improve each column of x where `scale`, the inverse diagonal, is not zero. Bound its scaled residual.

        Corrections are found in single precision, at half the memory traffic, for as long as they help.
        """
        system, steps_left, before = self.system, self.max_steps, np.full(len(tolerances), np.inf)
        terms = np.diff(system.weights.indptr).max() if system.graph.is_sparse else system.n
        single = system.degrees.min() > _LEAST_SINGLE_DEGREE and len(tolerances) >= _WIDE
        while True:
            scaled = _multiply(system.weights, x) if x.any() else np.zeros(x.shape)
            largest, size = _residual(scaled, x, right, scale)
            pending = largest > tolerances
            helping = (largest < before / 100)[pending].all()
            if not (pending.any() and steps_left > 0 and (helping or single)):
                return largest + (2 + math.sqrt(terms)) * EPS * size
            single, before = single and helping, largest
            unit = np.where(largest > 0, largest, 1)
            goals = np.maximum(tolerances / unit / 2, _SINGLE_GAIN if single else 0)
            weights = system.single_weights if single else system.weights
            start = np.divide(scaled, unit, out=np.empty(x.shape, weights.dtype), casting="same_kind")
            correction, steps = self._correction(weights, start, scale, drains, goals, steps_left)
            x += correction * unit
            steps_left -= steps + 1

    def _correction(
        self, weights: Matrix, scaled: Array, scale: Array, drains: Array, goals: Array, most: int
    ) -> tuple[Array, int]:
        diagonal = self.system.degrees * (1 + self.system.leak)
        diagonal, scale, drains = (values.astype(scaled.dtype, copy=False) for values in (diagonal, scale, drains))
        x, direction, energy = np.zeros_like(scaled), np.zeros_like(scaled), np.zeros(len(goals), scaled.dtype)
        for steps in range(most):
            largest = _turn(direction, scaled, diagonal, scale, drains, energy)
            if not (largest > goals).any():
                return x, steps
            _advance(x, scaled, direction, _multiply(weights, direction), diagonal, scale, energy)
        return x, most


def _multiply(weights: Matrix, columns: Array) -> Array:
    if isinstance(weights, np.ndarray) or columns.shape[1] < _WIDE:
        return np.ascontiguousarray(weights @ columns)
    return _multiply_sparse(weights.indptr, weights.indices, weights.data, columns)


def _as_columns(scores: Array) -> Array:
    return np.array(scores.reshape(-1, scores.shape[2]).T, order="C")


@vectorized
def _multiply_sparse(starts: Array, neighbors: Array, weights: Array, columns: Array) -> Array:
    """Four neighbors at a time. Rows are too short to pay for a call to `add_rows` each."""
    product, zero = np.zeros_like(columns), columns.dtype.type(0)
    for i in range(len(product)):
        last = starts[i + 1] - 1
        for e in range(starts[i], last + 1, 4):
            f, g, h = min(e + 1, last), min(e + 2, last), min(e + 3, last)
            a, b, c, d = neighbors[e], neighbors[f], neighbors[g], neighbors[h]
            p, q = weights[e], weights[f] if f > e else zero
            r, s = weights[g] if g > f else zero, weights[h] if h > g else zero
            for j in range(columns.shape[1]):
                product[i, j] += p * columns[a, j] + q * columns[b, j] + r * columns[c, j] + s * columns[d, j]
    return product


@compiled
def _residual(image: Array, x: Array, right: Array, scale: Array) -> tuple[Array, Array]:
    """Turn W x into the scaled residual. Return the largest entry of each of its columns, and of each of x's."""
    largest, size = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for i in range(len(x)):
        for j in range(x.shape[1]):
            value = image[i, j] = (right[i, j] + image[i, j]) * scale[i, j] - (x[i, j] if scale[i, j] else 0.0)
            largest[j] = largest[j] if abs(value) <= largest[j] else abs(value) if value == value else np.inf
            size[j] = abs(x[i, j]) if abs(x[i, j]) > size[j] else size[j]
    return largest, size


@vectorized
def _turn(direction: Array, scaled: Array, diagonal: Array, scale: Array, drains: Array, energy: Array) -> Array:
    """The next direction in each column, and its largest scaled residual.

    The preconditioner is the diagonal plus a correction along the constant, the slowest mode when labels are few.
    """
    n, width = scaled.shape
    total, remaining, largest = np.zeros_like(energy), np.zeros_like(energy), np.zeros_like(energy)
    for i in range(n):
        degree = diagonal[i]
        for j in range(width):
            value = scaled[i, j]
            total[j] += degree * value
            remaining[j] += degree * value * value
            largest[j] = abs(value) if abs(value) > largest[j] else largest[j]
    constant = total / drains
    remaining += total * constant
    kept = np.where(energy > 0, remaining / energy, 0).astype(energy.dtype)
    energy[:] = remaining
    for i in range(n):
        degree = diagonal[i]
        for j in range(width):
            direction[i, j] = scaled[i, j] + constant[j] * (scale[i, j] * degree) + kept[j] * direction[i, j]
    return largest


@vectorized
def _advance(
    x: Array, scaled: Array, direction: Array, image: Array, diagonal: Array, scale: Array, energy: Array
) -> None:
    """The best step along each column of `direction`. `image` is W times it."""
    n, width = x.shape
    curvature = np.zeros_like(energy)
    for i in range(n):
        degree = diagonal[i]
        for j in range(width):
            curvature[j] += direction[i, j] * (degree * direction[i, j] - image[i, j])
    length = np.where(curvature > 0, energy / curvature, 0).astype(x.dtype)
    for i in range(n):
        for j in range(width):
            x[i, j] += length[j] * direction[i, j]
            scaled[i, j] -= length[j] * (direction[i, j] - image[i, j] * scale[i, j])

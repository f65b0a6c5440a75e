"""Dense elimination without subtraction, in blocks that BLAS can multiply.

The matrix is diag(W 1 + ground) - W. Each pivot is the sum of the weights that remain (Grassmann, Taksar and
Heyman), so every entry of the result has a small relative error, however ill-conditioned the graph.
The diagonal of W is never read.
"""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_SMALL = 48


def invert(weights: Array, ground: Array) -> Array:
    """Overwrite the weights with the inverse, and return it."""
    if len(ground) <= _SMALL:
        weights[:] = _invert_small(weights.copy(), ground.copy())
        return weights
    half, exits, rest_ground = _eliminate_half(weights, ground)
    weights[:half, half:] = exits @ invert(weights[half:, half:], rest_ground)
    weights[half:, :half] = weights[:half, half:].T
    weights[:half, :half] += exits @ weights[half:, :half]
    return weights


def solve(weights: Array, ground: Array, right: Array) -> Array:
    """The solution for each column of `right`. The weights are overwritten."""
    if len(ground) <= _SMALL:
        return np.asarray(invert(weights, ground) @ right)
    half, exits, rest_ground = _eliminate_half(weights, ground)
    rest = solve(weights[half:, half:], rest_ground, right[half:] + exits.T @ right[:half])
    return np.vstack([weights[:half, :half] @ right[:half] + exits @ rest, rest])


def _eliminate_half(weights: Array, ground: Array) -> tuple[int, Array, Array]:
    """Invert the first block in place and fold it into the second. `exits` says where a walk enters the second."""
    half = len(ground) // 2
    across = weights[:half, half:]
    exits = invert(weights[:half, :half], ground[:half] + across.sum(axis=1)) @ across
    weights[half:, half:] += across.T @ exits
    return half, exits, ground[half:] + ground[:half] @ exits


@compiled  # not `vectorized`: reordering would multiply two tiny weights before dividing, and underflow
def _invert_small(weights: Array, ground: Array) -> Array:
    """Gauss-Jordan: after step k, the leading block holds the inverse so far."""
    n = len(ground)
    for k in range(n):
        pivot = ground[k] + weights[k, k + 1 :].sum()
        weights[k, k] = 1
        for j in range(n):
            weights[k, j] /= pivot
        for i in range(n):
            if i != k:
                factor, weights[i, k] = weights[i, k], 0.0
                ground[i] += factor * (ground[k] / pivot) * (i > k)
                for j in range(n):
                    weights[i, j] += factor * weights[k, j]
    return weights


@dataclass(frozen=True)
class DenseElimination:
    system: System

    def estimate(self, batch: Batch) -> Estimate:
        system, scores = self.system, self.system.seeds(batch)
        for own, train, free in zip(scores, batch.train, system.free(batch.train), strict=True):
            rows = system.weights[free]
            if system.clamped:
                ground, right = rows[:, train].sum(axis=1), rows[:, train] @ own[:, train].T
            else:
                ground, right = system.ground[free], own[:, free].T
            own[:, free] = solve(rows.compress(free, axis=1), ground, right).T
        return Estimate(scores, np.full(len(batch), system.underflow_error))

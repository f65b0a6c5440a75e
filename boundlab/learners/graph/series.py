"""The solver for spreading with a small alpha on a sparse graph: its own iteration, in Gauss-Seidel order.

It never subtracts, so it resolves scores far below the rounding of the largest.
"""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch


@dataclass(frozen=True)
class Series:
    system: System
    max_sweeps: int

    def estimate(self, batch: Batch, previous: Estimate | None) -> Estimate:
        system, weights, n_classes = self.system, self.system.weights, len(batch.classes)
        scores, errors = system.seeds(batch), np.empty(len(batch))
        scale = 1 / (system.degrees * (1 + system.leak))
        right = np.zeros((system.n, 4 * -(-n_classes // 4)))
        for split, free in enumerate(system.free(batch.train)):
            right[:, :n_classes], x = scores[split].T, np.zeros(right.shape)
            for _ in range(self.max_sweeps):
                step, least = _sweep(weights.indptr, weights.indices, weights.data, scale, right, free, x)
                # Each sweep shrinks the error by alpha or more, so the rest of the way is at most step / leak.
                errors[split] = step / system.leak + system.underflow_error
                if step / system.leak <= least * TIE / 2:
                    break
            scores[split] = x[:, :n_classes].T
        return Estimate(scores, errors)


@compiled
def _sweep(
    starts: Array, neighbors: Array, weights: Array, scale: Array, right: Array, free: Array, x: Array
) -> tuple[float, float]:
    """Update x in place, four classes at a time. Return the largest rise, and the least total of a point's scores."""
    step, least, one = 0.0, np.inf, np.uint64(1)
    for i in np.flatnonzero(free):
        total = 0.0
        for j in range(np.uint64(0), np.uint64(x.shape[1]), np.uint64(4)):
            k, p, q = j + one, j + one + one, j + one + one + one
            a, b, c, d = right[i, j], right[i, k], right[i, p], right[i, q]
            for entry in range(np.uint64(starts[i]), np.uint64(starts[i + 1])):
                row, weight = np.uint64(neighbors[entry]), weights[entry]
                a, b, c, d = (
                    a + weight * x[row, j],
                    b + weight * x[row, k],
                    c + weight * x[row, p],
                    d + weight * x[row, q],
                )
            for column, value in ((j, a * scale[i]), (k, b * scale[i]), (p, c * scale[i]), (q, d * scale[i])):
                step, total, x[i, column] = max(step, value - x[i, column]), total + value, value
        least = min(least, total)
    return step, least

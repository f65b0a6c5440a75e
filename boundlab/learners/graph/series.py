"""The solver for spreading with a small alpha on a sparse graph: its own iteration, in Gauss-Seidel order.

It never subtracts, so it resolves scores far below the rounding of the largest.
"""

import math
from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import in_place
from boundlab.core.lanes import LANES, aligned_zeros, filled, larger_size, load, store, vectors_for
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.linear_algebra import add_neighbors
from boundlab.learners.protocol import Batch

_ACCURACY = TIE / 2000  # of the least total of a point's scores: as good as final for a tie


@dataclass(frozen=True)
class NeumannSeries:
    system: System
    max_sweeps: int

    def estimate(self, batch: Batch) -> Estimate:
        system, weights, n_classes = self.system, self.system.weights, len(batch.classes)
        scores, errors = system.seeds(batch), np.empty(len(batch))
        scale = 1 / (system.degrees * (1 + system.leak))
        right, x = (aligned_zeros((system.n, LANES * vectors_for(n_classes)), float) for _ in range(2))
        rises, final = np.empty(LANES), np.zeros(len(batch), bool)
        for split, free in enumerate(system.free(batch.train)):
            right[:, :n_classes], x[:], points = scores[split].T, 0, np.flatnonzero(free)
            weakest = points[0]
            for _ in range(self.max_sweeps):
                _sweep(weights.indptr, weights.indices, weights.data, scale, right, points, x, rises)
                # Each sweep shrinks the error by alpha or more, which bounds the rest of the way.
                rest = rises.max() / system.leak
                if rest <= _ACCURACY * x[weakest].sum():  # one point is enough to show that it must go on
                    weakest = points[(x @ np.ones(x.shape[1]))[points].argmin()]
                    if rest <= _ACCURACY * x[weakest].sum():
                        final[split] = True
                        break
            scores[split], errors[split] = x[:, :n_classes].T, rest + system.underflow_error
        return Estimate(scores, errors, final)


def likely_sweeps(system: System) -> float:
    return 5 + 16 / math.log1p(system.leak)


@in_place
def _sweep(
    starts: Array, neighbors: Array, weights: Array, scale: Array, right: Array, points: Array, x: Array, rises: Array
) -> None:
    """Update x in place on these points, and note the largest rise in each lane."""
    vectors, rise = x.shape[1] // LANES, filled(x, 0.0)
    for i in points:
        for vector in range(vectors):
            total = add_neighbors(load(right, i * vectors + vector), starts, neighbors, weights, i, x, vectors, vector)
            rise = larger_size(rise, total * scale[i] - load(x, i * vectors + vector))
            store(x, i * vectors + vector, total * scale[i])
    store(rises, 0, rise)

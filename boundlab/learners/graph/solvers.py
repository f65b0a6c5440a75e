"""Which solvers a split goes through. Each hands on what it cannot settle, so the choice changes no label."""

from collections import defaultdict

import numpy as np

from boundlab.core.arrays import TIE
from boundlab.learners.graph.costs import Costs
from boundlab.learners.graph.dense import DenseElimination
from boundlab.learners.graph.green import DenseGreen
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.lane_systems import Effort
from boundlab.learners.graph.series import Series
from boundlab.learners.graph.sparse import SparseElimination
from boundlab.learners.graph.sparse_green import SparseGreen
from boundlab.learners.graph.system import Solver, System
from boundlab.learners.protocol import Batch

_FINEST = 0.0  # an iteration then goes on until only rounding is left
_SLOW_LEAK = 1e-3  # under this, spreading may be too ill-conditioned for single precision
_MOST_SINGLE_STEPS = 3000  # and so is any system that takes more


class Solvers:
    """The solvers of one system."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.in_logarithms = SparseElimination(system, logs=True)
        self._sparse = SparseElimination(system)
        self._dense_green, self._sparse_green = DenseGreen(system), SparseGreen(self._sparse)
        self._efforts: dict[tuple[int, int, bool], Effort] = defaultdict(Effort)

    def in_floats(self, batch: Batch, labels_only: bool) -> list[Solver]:
        """The cheapest solver for the whole run, as far as the splits so far tell, and those that it falls back on."""
        system, sizes = self.system, (batch.train.shape[1], len(batch.classes))
        if not system.fits_floats:
            return []
        effort, inverted = self._efforts[*sizes, labels_only], self._dense_green.is_inverted
        costs = Costs(system, *sizes, batch.planned, not labels_only, effort, inverted)
        costs = costs.with_counted_factor(self._sparse)
        series: list[Solver] = [Series(system, int(50 * costs.sweeps))] if costs.series < costs.elimination else []
        iterations = [*self._iterations(batch, labels_only, costs), *series]
        options: list[tuple[float, list[Solver]]] = [
            (costs.elimination, []),
            (costs.iteration, iterations),
            (costs.series, series),
            (costs.dense_green, [self._dense_green, *(iterations if costs.iteration < costs.elimination else [])]),
            (costs.sparse_green, [self._sparse_green]),
        ]
        exact = self._sparse if system.graph.is_sparse else DenseElimination(system)
        return [*min(options, key=lambda option: option[0])[1], exact]

    def _iterations(self, batch: Batch, labels_only: bool, costs: Costs) -> list[Solver]:
        system = self.system
        in_double = system.graph.is_sparse and system.leak < _SLOW_LEAK
        patience = min(costs.patience, _MOST_SINGLE_STEPS) if in_double else costs.patience
        if labels_only and system.graph.is_sparse:
            first: list[Solver] = [LaneLabels(system, _FINEST, patience, effort=costs.effort)]
        else:
            # 0.01 / n is about the least margin that n points are likely to have.
            likely = (TIE / 2 if system.clamped else _FINEST) if batch.wants_scores else 0.01 / system.n
            first = [Iteration(system, likely, patience, effort=costs.effort)]
            first += [Iteration(system, _FINEST, patience)] if likely > _FINEST else []
        return [*first, LaneLabels(system, _FINEST, costs.patience, np.float64)] if in_double else first

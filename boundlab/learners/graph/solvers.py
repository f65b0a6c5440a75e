"""Which solvers a split goes through. Each hands on what it cannot settle, so the choice changes no label."""

from boundlab.core.arrays import TIE
from boundlab.learners.graph.costs import Costs
from boundlab.learners.graph.dense import DenseElimination
from boundlab.learners.graph.green import DenseGreen
from boundlab.learners.graph.iterative import ConjugateGradients
from boundlab.learners.graph.series import Series
from boundlab.learners.graph.sparse import SparseElimination
from boundlab.learners.graph.sparse_green import SparseGreen
from boundlab.learners.graph.system import Solver, System
from boundlab.learners.protocol import Batch

_FINEST = 1e-13


class Solvers:
    """The solvers of one system."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.in_logarithms = SparseElimination(system, logs=True)
        self._sparse = SparseElimination(system)
        self._dense_green, self._sparse_green = DenseGreen(system), SparseGreen(self._sparse)

    def in_floats(self, batch: Batch) -> list[Solver]:
        """The cheapest solver for the whole run, then elimination."""
        system = self.system
        if not system.fits_floats:
            return []
        costs = Costs(system, batch.train.shape[1], len(batch.classes), batch.planned, batch.wants_scores)
        exact: Solver = self._sparse if system.graph.is_sparse else DenseElimination(system)
        if costs.series < costs.least_ordering:
            return [Series(system, int(50 * costs.sweeps)), exact]

        # The first accuracy is about the least margin that n points are likely to have.
        accuracies = (TIE / 2, _FINEST) if batch.wants_scores else (0.01 / system.n, TIE / 2, _FINEST)
        series: list[Solver] = [Series(system, costs.patience)] if costs.sweeps < costs.patience else []
        iterative = [*(ConjugateGradients(system, accuracy, costs.patience) for accuracy in accuracies), *series]
        options: list[tuple[float, list[Solver]]] = [
            (costs.elimination, []),
            (costs.iteration, iterative),
            (costs.series, series),
            (costs.dense_green, [self._dense_green, *(iterative if costs.iteration < costs.elimination else [])]),
            (costs.sparse_green, [self._sparse_green]),
        ]
        return [*min(options, key=lambda option: option[0])[1], exact]

"""Which routes a split goes through. Each hands on the splits that it cannot settle, so the choice changes no label."""

import math
from functools import cached_property

import numpy as np

from boundlab.core.arrays import TIE
from boundlab.learners.graph.dense import DenseElimination
from boundlab.learners.graph.green import DenseGreen
from boundlab.learners.graph.iterative import ConjugateGradients
from boundlab.learners.graph.series import Series
from boundlab.learners.graph.sparse import SparseElimination
from boundlab.learners.graph.sparse_green import SparseGreen
from boundlab.learners.graph.system import Route, System
from boundlab.learners.protocol import Batch

_MAX_INVERTED = 10_000  # points; the inverse takes 12 n^2 bytes
_MAX_CHARGES = 4000
_FINEST = 1e-13


class Routes:
    """The routes of one system. Costs are rough nanoseconds."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.in_logarithms = SparseElimination(system, logs=True)
        self._sparse = SparseElimination(system)
        self._dense_green, self._sparse_green = DenseGreen(system), SparseGreen(self._sparse)

    def in_floats(self, batch: Batch) -> list[Route]:
        """The cheapest route for the whole run, then elimination."""
        system, n, m, n_classes = self.system, self.system.n, batch.train.shape[1], len(batch.classes)
        if not system.fits_floats:
            return []
        sparse, clamped, unknowns = system.graph.is_sparse, system.clamped, n - m * system.clamped
        exact: Route = self._sparse if sparse else DenseElimination(system)
        sweeps = 5 + 18 / math.log1p(system.leak) if sparse and not clamped else math.inf
        if sparse:
            edges = system.weights.nnz
            sweep = 0.35 * edges * (n_classes + 2)
            if batch.planned * sweeps * sweep < 150 * edges:  # less than it takes to find an ordering
                return [Series(system, int(50 * sweeps)), exact]
            width, depth = self._shape
            fill, work = 2 * edges + width**2 / 4, 30 * edges + width**3 / 20
            ordering = 150 * edges + work / 3
            elimination = 1e5 + work * (unknowns / n) ** 4 + fill * (10 + 2 * n_classes) * (unknowns / n) ** 2
        else:
            depth, edges, ordering = 10, n * n / 4, 0.0
            elimination = 2e5 + 0.025 * unknowns**3 + 6 * n * n

        # The first accuracy is about the least margin that n points are likely to have.
        accuracies = (TIE / 2, _FINEST) if batch.wants_scores else (0.01 / n, TIE / 2, _FINEST)
        reach = n / m if clamped else min(n, 1 / system.leak)
        steps = min(30 + 4 * depth, 10 + 14 * math.sqrt(reach)) * (3 if batch.wants_scores else 1)
        step = 2e4 / min(batch.planned, 8) + max(n_classes, 8 / batch.planned) * (0.25 * edges + 4 * n)
        patience = int(min(20 * n, 4 * steps + (elimination + ordering / batch.planned) / step))
        iterative: list[Route] = [ConjugateGradients(system, accuracy, patience) for accuracy in accuracies]
        series: list[Route] = [Series(system, patience)] if sweeps < patience else []
        iterative += series

        # Each option: the cost of setting up, the cost of a split, and the routes.
        options: list[tuple[float, float, list[Route]]] = [(ordering, elimination, []), (0, steps * step, iterative)]
        if series:
            options.append((0, sweeps * sweep, series))
        charges = (m**3 / 80 + m * m * (3 + 0.3 * n_classes)) * clamped
        if n <= _MAX_INVERTED and m <= _MAX_CHARGES:
            rows = m * n * (0.04 * n_classes if clamped else 0.15)
            # Past an ill-conditioned block, iteration is the next best where it beats elimination.
            after = iterative if steps * step < elimination else []
            options.append((2e5 + 0.04 * n**3 + 10 * n * n, charges + rows, [self._dense_green, *after]))
        if sparse and (m <= _MAX_CHARGES or not clamped):
            paths = m * width**2 / 4 * clamped
            options.append((ordering + work, 1e5 + charges + paths + 2 * n_classes * fill, [self._sparse_green]))
        return [*min(options, key=lambda option: option[0] + batch.planned * option[1])[2], exact]

    @cached_property
    def _shape(self) -> tuple[float, float]:
        """The widest level of a breadth-first search, which foretells fill-in, and the number of levels."""
        from scipy.sparse.csgraph import dijkstra

        system = self.system
        levels = dijkstra(system.graph.weights, indices=system.roots, unweighted=True, min_only=True).astype(np.int64)
        sizes = np.unique(levels * len(system.roots) + system.graph.components, return_counts=True)[1]
        return float(sizes.max()), float(levels.max())

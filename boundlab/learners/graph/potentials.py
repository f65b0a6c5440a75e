"""Solvers for the potentials that nonnegative charges create on a graph that is grounded at the root of each component.

Nothing is subtracted in an elimination, so each of its potentials has a small relative error.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.learners.graph.costs import Costs
from boundlab.learners.graph.green import DenseGreen
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_systems import Effort
from boundlab.learners.graph.sparse import SparseElimination, substitute
from boundlab.learners.graph.system import System

_ACCURACY = 1e-11  # the potentials of the classes nearly cancel, so labels need many digits


class Grounded(Protocol):
    def potentials(self, charges: Array) -> tuple[Array, Array]:
        """A row of n potentials for each row of charges, and a bound on each row's error beyond that of rounding."""


@dataclass(frozen=True, eq=False)
class Factored:
    """One sparse factor for all splits. With `logs`, the charges and the potentials are logarithms."""

    elimination: SparseElimination

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        elimination = self.elimination
        right = charges.take(elimination.order, axis=1)
        substitute(elimination.whole, right, elimination.logs)
        return right.take(elimination.places, axis=1), np.full(len(charges), elimination.system.underflow_error)


@dataclass(frozen=True, eq=False)
class Inverted:
    green: DenseGreen

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        return sp.csr_array(charges) @ self.green.inverse, np.full(len(charges), self.green.system.underflow_error)


class GroundedSolvers:
    """The solvers of one system."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.in_logarithms = Factored(SparseElimination(system, logs=True))
        self._sparse, self._effort = SparseElimination(system), Effort()
        self._exact = Factored(self._sparse) if system.graph.is_sparse else Inverted(DenseGreen(system))

    def in_floats(self, n_classes: int, splits: int) -> list[Grounded]:
        """Iteration if it is cheaper for the whole run, then elimination. The root counts as the one label."""
        system = self.system
        if not system.fits_floats:
            return []
        costs = Costs(system, m=1, n_classes=n_classes, splits=splits, precise=True, effort=self._effort)
        costs = costs.with_counted_factor(self._sparse)
        if costs.iteration < (costs.sparse_green if system.graph.is_sparse else costs.dense_green):
            return [Iteration(system, _ACCURACY, costs.patience, effort=self._effort), self._exact]
        return [self._exact]

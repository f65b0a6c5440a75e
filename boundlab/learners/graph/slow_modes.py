"""The few directions in which iteration crawls on a clustered graph, found once and magnified in every step.

They only precondition, so an inaccurate one costs steps and no digit.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.learners.graph.system import System

_SPARE, _MOST = 6, 64  # eigenvectors: beyond one for each class, and in all
_TOLERANCE, _RESTARTS = 5e-3, 30
_GAP = 3  # a mode is kept if it is this many times slower than the rest
_ABSORBED = 0.8  # about how much of a smooth vector's weight on the labeled points becomes energy


@dataclass(frozen=True, eq=False)
class SlowModes:
    """The first eigenvalues and eigenvectors of the scaled matrix. `rest` is about the next eigenvalue."""

    system: System
    values: Array
    vectors: Array
    rest: float
    _magnified: dict[float, Array] = field(default_factory=dict)

    @classmethod
    def constant(cls, system: System) -> Self:
        """The one that needs no search, on the largest component."""
        vector = (system.graph.components == np.bincount(system.graph.components).argmax()) / system.scales
        return cls(system, np.array([system.leak / (1 + system.leak)]), vector[:, None] / np.linalg.norm(vector), 0.1)

    def searched(self, n_classes: int) -> "SlowModes":
        from scipy.sparse.linalg import ArpackNoConvergence, eigsh

        walk, count = _walk(self.system), min(_MOST, n_classes + _SPARE)
        start = (self.vectors[:, 0] * np.random.default_rng(0).random(self.system.n)).astype(np.float32)
        try:
            values, vectors = eigsh(walk, count, which="LA", v0=start, tol=_TOLERANCE, maxiter=_RESTARTS)
        except ArpackNoConvergence:
            return self
        return SlowModes(self.system, np.maximum(1 - values, self.values[0]), vectors, 1 - values.min())

    def magnified(self, clamped_share: float) -> Array:
        """(n, a multiple of 4): the slow ones over the roots of their eigenvalues, as the iteration sees them."""
        if clamped_share not in self._magnified:
            values, rest = self.values + _ABSORBED * clamped_share, self.rest + _ABSORBED * clamped_share
            slow = _GAP * values < rest
            vectors = self.vectors[:, slow] / np.sqrt(values[slow])
            vectors = vectors - sp.triu(_walk(self.system)) @ vectors if slow.any() else vectors
            padding = [(0, 0), (0, -sum(slow) % 4)]
            self._magnified[clamped_share] = np.pad(vectors.astype(np.float32, order="C"), padding)
        return self._magnified[clamped_share]


def _walk(system: System) -> sp.csr_array:
    weights, scales = system.weights, system.scales
    values = weights.data * np.repeat(scales, np.diff(weights.indptr)) * scales[weights.indices]
    return sp.csr_array((values.astype(np.float32), weights.indices, weights.indptr), weights.shape)

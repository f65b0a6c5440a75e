"""The few directions in which iteration crawls on a clustered graph, found once and magnified in every step.

They only precondition, so an inaccurate one costs steps and no digit.
"""

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.learners.graph.system import System

_SPARE, _MOST = 6, 64  # eigenvectors: beyond one for each class, and in all
_TOLERANCE, _RESTARTS = 5e-3, 30
_GAP = 3  # a mode is kept if it is this many times slower than the rest
_ABSORBED = 0.8  # about how much of a smooth vector's weight on the labeled points becomes energy


class SlowModes:
    """The first eigenvectors of the scaled matrix. Until `search` finds more, that is the constant alone."""

    def __init__(self, system: System) -> None:
        self.system, self.searched = system, False
        constant = (system.graph.components == np.bincount(system.graph.components).argmax()) / system.scales
        self._values, self._rest = np.array([system.leak / (1 + system.leak)]), 0.1
        self._vectors = (constant / np.linalg.norm(constant))[:, None]
        self._magnified: dict[float, Array] = {}

    def search(self, n_classes: int) -> None:
        from scipy.sparse.linalg import ArpackNoConvergence, eigsh

        self.searched, count = True, min(_MOST, n_classes + _SPARE)
        start = (self._vectors[:, 0] * np.random.default_rng(0).random(self.system.n)).astype(np.float32)
        try:
            values, vectors = eigsh(self._walk, count, which="LA", v0=start, tol=_TOLERANCE, maxiter=_RESTARTS)
        except ArpackNoConvergence:
            return
        self._values, self._rest, self._vectors, self._magnified = abs(1 - values), 1 - values.min(), vectors, {}

    def magnified(self, clamped_share: float) -> Array:
        """(n, a multiple of 4): the slow ones over the roots of their eigenvalues, as the iteration sees them."""
        if clamped_share not in self._magnified:
            values = self._values + _ABSORBED * clamped_share
            slow = _GAP * values < self._rest + _ABSORBED * clamped_share
            vectors = self._vectors[:, slow] / np.sqrt(values[slow])
            vectors = vectors - sp.triu(self._walk) @ vectors if slow.any() else vectors
            self._magnified[clamped_share] = np.pad(
                vectors.astype(np.float32, order="C"), [(0, 0), (0, -sum(slow) % 4)]
            )
        return self._magnified[clamped_share]

    @property
    def _walk(self) -> sp.csr_array:
        weights, scales = self.system.weights, self.system.scales
        values = weights.data * np.repeat(scales, np.diff(weights.indptr)) * scales[weights.indices]
        return sp.csr_array((values.astype(np.float32), weights.indices, weights.indptr), weights.shape)

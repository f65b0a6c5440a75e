"""The solver for many splits of a small pool: invert once, then combine m rows of the inverse for each split."""

import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, dense
from boundlab.core.lanes import aligned_zeros
from boundlab.learners.graph.charges import Charges, find_charges, space_for
from boundlab.learners.graph.dense import invert
from boundlab.learners.graph.superposition import STRIP, gather_block, label_splits, scoring_space, unit_charges
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch

_BUILDING = threading.RLock()  # a run may turn to this solver midway, when all its threads would invert at once


@dataclass(frozen=True, eq=False)
class DenseGreen:
    system: System

    @property
    def inverse(self) -> Array:
        with _BUILDING:
            return self._inverse

    @property
    def single(self) -> Array:
        with _BUILDING:
            return self._single

    @cached_property
    def _inverse(self) -> Array:
        """G; for spreading, sqrt(D) G sqrt(D), whose rows are the scores that single labels give."""
        system = self.system
        inverse = invert(dense(system.weights) if system.graph.is_sparse else system.weights.copy(), system.ground)
        if not system.clamped:
            inverse *= np.sqrt(system.degrees)
            inverse *= np.sqrt(system.degrees)[:, None]
        return inverse

    @property
    def is_inverted(self) -> bool:
        return "_inverse" in vars(self)

    @cached_property
    def _single(self) -> Array:
        """The inverse in single precision. A row has an odd number of strips, which spreads rows over the cache."""
        n = self.system.n
        single = aligned_zeros((n, STRIP * (-(-n // STRIP) | 1)), np.float32)
        with np.errstate(over="ignore"):  # a split that meets such a row is done in double precision
            single[:, :n] = self.inverse
        return single

    def estimate(self, batch: Batch) -> Estimate:
        charges, clamped = self._space(batch), self.system.clamped
        scores, errors = np.empty((len(batch), len(batch.classes), self.system.n)), np.empty(len(batch))
        for split, (train, y) in enumerate(zip(batch.train, batch.y, strict=True)):
            if clamped:
                gather_block(self.inverse, train, charges.block)
            count, error = (find_charges if clamped else unit_charges)(charges, train, y)
            errors[split] = error + self.system.underflow_error
            scores[split] = charges.values[:-1, :count] @ self.inverse[charges.sources[:count]] if error < 1 else 0
        return Estimate(scores, errors)

    def potentials(self, charges: Array) -> tuple[Array, Array]:
        return sp.csr_array(charges) @ self.inverse, np.full(len(charges), self.system.underflow_error)

    def label(self, batch: Batch, splits: Array, labels: Array, flags: Array) -> Array:
        system, charges = self.system, self._space(batch)
        scoring = scoring_space(charges, self.single.shape[1])
        order = np.argsort(batch.train, axis=1)  # ascending rows are kinder to the cache
        train, y = (np.take_along_axis(values, order, axis=1) for values in (batch.train, batch.y))
        settled, found = np.ones(len(splits), bool), (splits, train, y, labels, flags)
        label_splits(
            charges, scoring, self.inverse, self.single, *found, system.clamped, system.underflow_error, settled
        )
        return np.asarray(splits[~settled])

    def _space(self, batch: Batch) -> Charges:
        return space_for(self.system, batch.train.shape[1], len(batch.classes))

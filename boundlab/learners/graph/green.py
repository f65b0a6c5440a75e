"""The solver for many splits of a small pool: invert once, then combine m rows of the inverse for each split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.learners.graph.charges import Charges, space_for
from boundlab.learners.graph.dense import invert
from boundlab.learners.graph.superposition import label_splits, place_charges
from boundlab.learners.graph.system import Estimate, System
from boundlab.learners.protocol import Batch
from boundlab.pools.matrices import dense

_TILE = 480  # points scored at once, so that their scores stay in the first-level cache


@dataclass(frozen=True, eq=False)
class DenseGreen:
    system: System

    @cached_property
    def inverse(self) -> Array:
        """G; for spreading, sqrt(D) G sqrt(D), whose rows are the scores that single labels give."""
        system = self.system
        inverse = invert(dense(system.weights) if system.graph.is_sparse else system.weights.copy(), system.ground)
        if not system.clamped:
            inverse *= np.sqrt(system.degrees)
            inverse *= np.sqrt(system.degrees)[:, None]
        return inverse

    @cached_property
    def tiles(self) -> Array:
        """The inverse in single precision, cut into equal bands of columns."""
        n = self.system.n
        count = -(-n // _TILE)
        width = 32 * -(-n // (32 * count))
        tiles = np.zeros((count, n, width), np.float32)
        with np.errstate(over="ignore"):  # a split that meets such a row is done in double precision
            for tile, start in zip(tiles, range(0, n, width), strict=False):
                tile[:, : n - start] = self.inverse[:, start : start + width]
        return tiles

    def estimate(self, batch: Batch, previous: Estimate | None) -> Estimate:
        charges, clamped = self._space(batch), self.system.clamped
        scores, errors = np.empty((len(batch), len(batch.classes), self.system.n)), np.empty(len(batch))
        for split, (train, y) in enumerate(zip(batch.train, batch.y, strict=True)):
            count, error = place_charges(charges, self.inverse, train, y, clamped)
            errors[split] = error + self.system.underflow_error
            scores[split] = charges.values[:-1, :count] @ self.inverse[charges.sources[:count]] if error < 1 else 0
        return Estimate(scores, errors)

    def label(self, batch: Batch, labels: Array, flags: Array) -> Array:
        """Label the reached points without keeping scores, and return which splits are settled."""
        system, charges = self.system, self._space(batch)
        order = np.argsort(batch.train, axis=1)  # ascending rows are kinder to the cache
        train, y = (np.take_along_axis(values, order, axis=1) for values in (batch.train, batch.y))
        arrays = self.inverse, self.tiles, train, y, labels, flags
        return label_splits(charges, *arrays, system.clamped, system.underflow_error)

    def _space(self, batch: Batch) -> Charges:
        return space_for(self.system, batch.train.shape[1], len(batch.classes))

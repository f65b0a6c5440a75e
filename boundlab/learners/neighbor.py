"""The supervised baseline."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.protocol import Batch, Fit, Flag, Learner, Predictions
from boundlab.pools.distances import squared_distances
from boundlab.pools.pool import Pool

_MAX_TABLE_POINTS = 8000
_BLOCK = 1 << 22  # distances held at once when there is no table


@dataclass(frozen=True)
class NearestNeighbor(Learner):
    """Each point takes the label of the nearest training point, by features or by the pool's Gram matrix."""

    def prepare(self, pool: Pool) -> Fit:
        if pool.gram is None:
            pool.features("NearestNeighbor")
        return _NeighborFit(pool)


@dataclass
class _NeighborFit(Fit):
    pool: Pool
    table: Array | None = None

    def solve(self, batch: Batch) -> Predictions:
        n, m = self.pool.n, batch.train.shape[1]
        if self.table is None and n <= min(_MAX_TABLE_POINTS, batch.planned * m):
            self.table = self._distances(slice(None), slice(None))
        labels, flags = np.empty((len(batch), n), np.int32), np.empty((len(batch), n), np.uint8)
        if self.table is not None:
            _label_by_nearest(self.table, batch.train, batch.y, labels, flags)
            return Predictions(labels, flags)
        step = max(1, _BLOCK // m)
        for split, train in enumerate(batch.train):
            for start in range(0, n, step):
                block = np.s_[split : split + 1, start : start + step]
                distances = self._distances(train, block[1])
                _label_by_nearest(distances, np.arange(m)[None], batch.y[block[0]], labels[block], flags[block])
        return Predictions(labels, flags)

    def _distances(self, rows: Array | slice, columns: slice) -> Array:
        if self.pool.X is not None:
            return squared_distances(self.pool.X[rows], self.pool.X[columns])
        K = self.pool.gram
        assert K is not None
        return np.maximum(0, K.diagonal()[rows, None] + K.diagonal()[columns] - 2 * K[rows, columns])


@compiled
def _label_by_nearest(distances: Array, train: Array, y: Array, labels: Array, flags: Array) -> None:
    n = distances.shape[1]
    to_class, nearest = np.empty((y.max() + 1, n)), np.empty(n)
    for split in range(len(train)):
        to_class[:], nearest[:] = np.inf, np.inf
        for place in range(train.shape[1]):
            row, best = distances[train[split, place]], to_class[y[split, place]]
            for point in range(n):
                best[point] = row[point] if row[point] < best[point] else best[point]
        for best in to_class:
            for point in range(n):
                nearest[point] = best[point] if best[point] < nearest[point] else nearest[point]
        label, flag = labels[split], flags[split]
        label[:], flag[:] = -1, Flag.NONE.value
        for code in range(len(to_class) - 1, -1, -1):
            for point in range(n):
                if to_class[code, point] <= nearest[point] * (1 + TIE):
                    flag[point] = Flag.TIE.value if label[point] >= 0 else Flag.NONE.value
                    label[point] = code

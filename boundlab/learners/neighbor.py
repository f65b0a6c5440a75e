"""The supervised baseline."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Fit, Flag, Learner, Predictions
from boundlab.pools.distances import nearest, squared_distances
from boundlab.pools.pool import Pool

_MAX_TABLE_POINTS = 8000


@dataclass(frozen=True)
class NearestNeighbor(Learner):
    """The supervised baseline: each point takes the label of the nearest training point.

    Distances come from the features or, if the pool has none, from its Gram matrix.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.Pool([[0.0], [1.0], [5.0]], ["a", None, "b"]), bl.NearestNeighbor()).labels.tolist()
    ['a', 'a', 'b']
    """

    thread_safe = True

    def compression_size(self, m: int) -> int:
        return m

    def baseline(self) -> Learner:
        return self

    def prepare(self, pool: Pool) -> Fit:
        if pool.gram is None:
            pool.features("NearestNeighbor")
        return _NeighborFit(pool, pool.n)


@dataclass
class _NeighborFit(PoolFit):
    pool: Pool
    n: int
    table: Array | None = None

    def _solve(self, batch: Batch) -> Predictions:
        X, K, n = self.pool.X, self.pool.gram, self.n
        if self.table is None and X is None and K is not None:
            self.table = np.maximum(0, K.diagonal()[:, None] + K.diagonal() - 2 * K)
        elif self.table is None and n <= min(_MAX_TABLE_POINTS, batch.planned * batch.train.shape[1]):
            self.table = squared_distances(X, X)
        labels = np.full((len(batch), n), len(batch.classes), np.int32)
        flags = np.empty((len(batch), n), np.uint8)
        if self.table is not None:
            _label_by_nearest(self.table, batch.train, batch.y, labels, flags)
            return Predictions(labels, flags)
        assert X is not None
        for label, flag, train, y in zip(labels, flags, batch.train, batch.y, strict=True):
            point, neighbor, _ = nearest(X, X[train], 1)
            np.minimum.at(label, point, y[neighbor])
            flag[:] = Flag.NONE
            flag[point[y[neighbor] != label[point]]] = Flag.TIE
        return Predictions(labels, flags)


@compiled
def _label_by_nearest(distances: Array, train: Array, y: Array, labels: Array, flags: Array) -> None:
    n = distances.shape[1]
    to_class, closest = np.empty((y.max() + 1, n)), np.empty(n)
    for split in range(len(train)):
        to_class.fill(np.inf)
        closest.fill(np.inf)
        for place in range(train.shape[1]):
            row, best = distances[train[split, place]], to_class[y[split, place]]
            for point in range(n):
                best[point] = np.minimum(best[point], row[point])  # min() would compile to a slow masked store
        for code in range(len(to_class)):
            for point in range(n):
                closest[point] = np.minimum(closest[point], to_class[code, point])
        label, flag = labels[split], flags[split]
        label.fill(-1)
        for code in range(len(to_class) - 1, -1, -1):
            for point in range(n):
                near = to_class[code, point] <= closest[point] * (1 + TIE)
                flag[point] = np.uint8(label[point] >= 0) * np.uint8(Flag.TIE.value) if near else flag[point]
                label[point] = np.int32(code) if near else label[point]

"""Regions of a pool that are found without labels: the points nearest to each of a few random anchors."""

import numpy as np

from boundlab.core.arrays import Array, dense
from boundlab.pools.pool import Pool

_ANCHORS = 20


def random_regions(pool: Pool, key: int) -> tuple[Array, Array]:
    """The anchors' rows, and for each point the row of its nearest anchor; -1 where a graph leads to none."""
    anchors = np.random.default_rng(key).choice(pool.n, min(_ANCHORS, pool.n // 2), replace=False)
    if pool.graph is not None:
        from scipy.sparse.csgraph import dijkstra

        found = dijkstra(pool.graph > 0, indices=anchors, unweighted=True, min_only=True, return_predecessors=True)
        return anchors, np.maximum(found[2], -1)
    with np.errstate(all="ignore"):  # any regions give a valid test
        if pool.gram is not None:
            products = pool.gram[:, anchors]
        else:
            X = pool.features("Regions")
            products = dense(X @ X[anchors].T)
        return anchors, anchors[(products - products[anchors].diagonal() / 2).argmax(axis=1)]

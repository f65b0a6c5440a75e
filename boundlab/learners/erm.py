"""Empirical risk minimization over a class that can be listed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from boundlab.core.arrays import Array
from boundlab.hypotheses.finite import ClassLike, FiniteClass, list_members
from boundlab.hypotheses.losses import Losses, padded_parts
from boundlab.learners.pool_fit import FitByFunction, PoolOracle
from boundlab.learners.protocol import Batch, Fit, Learner, Predictions
from boundlab.pools.pool import Pool


@dataclass(frozen=True)
class ERM(Learner):
    """Empirical risk minimization over a class that can be listed.

    It takes the member with the fewest training errors; of several, the first in the class's own order.

    Parameters
    ----------
    hypotheses : HypothesisClass or str, optional
        A class that can list its members, such as a `FiniteClass`, or "thresholds", "intervals", "stumps" or
        "half-planes" on the pool's features.

    Examples
    --------
    >>> import boundlab as bl
    >>> run = bl.simulate(bl.load("two-moons"), bl.ERM("half-planes"), m=50, splits=100)
    >>> int(run.train_errors.max())
    0
    """

    hypotheses: ClassLike = "stumps"

    thread_safe = True

    def resolved(self, pool: Pool) -> Self:
        return replace(self, hypotheses=self.hypothesis_class(pool))

    def hypothesis_class(self, pool: Pool) -> FiniteClass:
        hypotheses = list_members(self.hypotheses, pool)
        hypotheses.require_size(pool.n)
        return hypotheses

    def prepare(self, pool: Pool) -> Fit:
        return FitByFunction(pool.n, partial(_first_minimizers, self.hypothesis_class(pool)))

    def baseline(self) -> Learner:
        from boundlab.learners.neighbor import NearestNeighbor

        return NearestNeighbor()

    def test_oracle(self, pool: Pool) -> Callable[[Array], Array]:
        losses = self.hypothesis_class(pool).losses(pool)
        return PoolOracle(pool.n, partial(_least_test_risk, losses, *np.unique(losses.totals, return_inverse=True)))


def _first_minimizers(hypotheses: FiniteClass, batch: Batch) -> Predictions:
    from boundlab.hypotheses.scans import note_first_minimum

    members, chosen = hypotheses.coded(batch.classes), []
    for train, y in zip(padded_parts(batch.train), padded_parts(batch.y), strict=True):
        least = np.full(len(train), train.shape[1] + 1, np.int32)
        where = np.zeros(len(train), np.int32)
        for start, block in members.mistakes(train, y):
            note_first_minimum(block, start, least, where)
        chosen.append(where)
    return Predictions(np.ascontiguousarray(members.labelings(np.concatenate(chosen)[: len(batch)]), dtype=np.int32))


def _least_test_risk(losses: Losses, totals: Array, groups: Array, train: Array) -> Array:
    _, most = losses.extremes(train, groups)
    return np.asarray((totals - most).min(axis=1) / (losses.n - train.shape[1]))

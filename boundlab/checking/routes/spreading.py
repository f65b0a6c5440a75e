"""Label spreading's scores are a fixed matrix U times the labels, so its spectrum bounds its complexity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.trial import Evidence, NotApplicable, Trial
from boundlab.core.arrays import Array
from boundlab.core.compiled import vectorized
from boundlab.core.vocabulary import Assumes
from boundlab.learners.graph.learners import Spreading
from boundlab.learners.graph.system import System
from boundlab.pools.graphs import graph_for
from boundlab.pools.pool import Pool

_MAX_POINTS = 3000


@vectorized
def _labeled_margins(signed: Array, train: Array) -> Array:
    """The row sums of signed[rows][:, rows] for each split. The matrix is symmetric, so half of it is read."""
    margins = np.zeros(train.shape)
    for split in range(len(train)):
        rows, sums = train[split], margins[split]
        for i in range(len(rows)):
            line = signed[rows[i]]
            total = line[rows[i]]
            for j in range(i):
                entry = line[rows[j]]
                total += entry
                sums[j] += entry
            sums[i] += total
    return margins


@dataclass(frozen=True)
class RampRisk:
    """The measurement of the ramp loss of the raw scores on the labeled points, and of U's norm."""

    pool: Pool
    learner: Spreading
    margin: float

    @cached_property
    def _signed(self) -> tuple[Array, float]:
        """y_i U_ij y_j, and its Frobenius norm, which is U's."""
        from scipy.linalg import inv

        system, alpha = System(graph_for(self.pool, self.learner.graph)), self.learner.alpha
        logs, half = system.log_weights, system.log_degrees / 2
        if system.graph.is_sparse:
            edges, logs = logs.tocoo(), np.full(logs.shape, -np.inf)
            logs[edges.row, edges.col] = edges.data
        signs = 2.0 * self.pool.codes - 1
        normalized = np.exp(logs - half - half[:, None]) * signs * signs[:, None]
        signed = (1 - alpha) * inv(np.eye(self.pool.n) - alpha * normalized, overwrite_a=True, check_finite=False)
        return np.ascontiguousarray(signed), float(np.linalg.norm(signed))

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        signed, frobenius = self._signed
        margins = _labeled_margins(signed, np.sort(train, axis=1).astype(np.uint32))
        ramp_risk = np.clip(1 - margins / self.margin, 0, 1).mean(axis=1)
        return {"ramp_risk": ramp_risk, "frobenius": np.full(len(train), frobenius)}


def by_linear_scores(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    learner, pool, m = trial.subject.learner, trial.subject.pool, trial.splits.m
    if not isinstance(learner, Spreading):
        raise NotApplicable("the scores are not a fixed matrix times the labels, as label spreading's are")
    if len(pool.classes) != 2:
        raise NotApplicable(f"it is about two classes, and the pool has {len(pool.classes)}")
    if pool.n > _MAX_POINTS:
        raise NotApplicable(f"it inverts a dense matrix, which is done for up to {_MAX_POINTS:,} points")
    margin = m / pool.n  # the score inside a large cluster of one class
    ramp = trial.run("ramp", RampRisk(pool, learner, margin), trial.splits)
    yield trial.risk_evidence(
        trial.full_fit,
        m=m,
        route="linear scores",
        predictor=f"the fit on all {m} labels, with margin m / n",
        ramp_risk=ramp.ramp_risk,
        frobenius=ramp.frobenius[0],
        margin=margin,
    )


ROUTES = {Assumes.LINEAR_SCORES: by_linear_scores}

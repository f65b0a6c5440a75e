"""The margins and the ramp loss of scores that are a fixed matrix times the labels. They need no fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array, dense
from boundlab.core.compiled import vectorized
from boundlab.learners.margins import margin_columns
from boundlab.learners.protocol import ScoreKernel
from boundlab.simulation.scoring import Experiment


@dataclass(frozen=True)
class KernelMargins:
    """Measures `ramp_risk` and `relative_margin` of the scores K Y. `miss` is for a trace that is estimated."""

    experiment: Experiment
    miss: float

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        kernel, trace = self._kernel_and_trace
        pool = self.experiment.pool
        m = train.shape[1]
        y = self.experiment.answers[train]
        scores, doubt = kernel.labeled_scores(train, y, len(pool.classes))
        own = np.take_along_axis(scores, y[:, None], axis=1)[:, 0]
        squared_norms = (own - scores.mean(axis=1)).sum(axis=1) + m * doubt  # of the scores less their mean
        sizes = np.sqrt(trace * squared_norms.clip(0))
        return margin_columns(scores, y, sizes=sizes, doubts=np.full(len(train), doubt), u=pool.n - m)

    @cached_property
    def _kernel_and_trace(self) -> tuple[ScoreKernel, float]:
        kernel = self.experiment.score_kernel
        assert kernel is not None
        return kernel, self.experiment.once(("trace", self.miss), lambda: kernel.trace(self.miss))


@dataclass(frozen=True)
class RampRisk:
    """Measures the ramp loss of the raw scores U y on the labeled points, and U's Frobenius norm."""

    experiment: Experiment
    margin: float

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        signed, frobenius = self.experiment.once("signed scores", self._signed)
        margins = np.zeros(train.shape)
        _add_margins(signed, np.sort(train, axis=1).astype(np.uint32), margins)
        ramp_risk = np.clip(1 - margins / self.margin, 0, 1).mean(axis=1)
        return {"ramp_risk": ramp_risk, "frobenius": np.full(len(train), frobenius)}

    def _signed(self) -> tuple[Array, float]:
        """y_i U_ij y_j, and its Frobenius norm, which is U's."""
        score_matrix = self.experiment.learner.linear_scores(self.experiment.bare)
        assert score_matrix is not None
        signs = 2.0 * self.experiment.pool.codes - 1
        signed = np.ascontiguousarray(dense(score_matrix()) * signs * signs[:, None])
        return signed, float(np.linalg.norm(signed))


@vectorized
def _add_margins(signed: Array, train: Array, margins: Array) -> None:
    """The row sums of signed[rows][:, rows] for each split. The matrix is symmetric, so half of it is read."""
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

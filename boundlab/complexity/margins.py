"""The margins of scores that are a fixed kernel times the labels. They need no fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.learners.margins import margin_columns
from boundlab.learners.protocol import ScoreKernel
from boundlab.simulation.scoring import Experiment


@dataclass(frozen=True)
class KernelMargins:
    """Measures `ramp_risk` and `relative_margin` of the scores K Y. `miss` is for a trace that is estimated."""

    experiment: Experiment
    miss: float

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        (kernel, trace), pool, m = self._kernel_and_trace, self.experiment.pool, train.shape[1]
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

"""Classification by ridge regression on one-hot labels."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import slices
from boundlab.learners.choice import one_hot
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Fit, Predictions
from boundlab.learners.ridge import RidgeLearner, RidgeSolver
from boundlab.pools.kernels import FeatureKernel
from boundlab.pools.pool import Pool

_SCORES_HELD = 1 << 18
_NOISE = 1e-13


@dataclass(frozen=True)
class RidgeClassifier(RidgeLearner):
    r"""Fit kernel ridge regression to each class's indicator, and take the class with the largest score.

    Parameters
    ----------
    kernel : Kernel or callable, optional
        By default the pool's Gram matrix, else diffusion on its graph, else `RBF`. ``Propagated(hops=2)`` gives SGC.
    ridge : float, optional
        Added to the diagonal of K, as `alpha` is in scikit-learn's RidgeClassifier.

    Notes
    -----
    With T the training rows and Y their one-hot labels, the scores are
    :math:`K_{\cdot T} (K_{TT} + \mathrm{ridge} \cdot I)^{-1} Y`. There is no intercept. A class without a training
    label is never predicted.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[1.0, 0.0], [0.0, 1.0], [0.2, 0.9]], ["a", "b", None])
    >>> bl.predict(pool, bl.RidgeClassifier(bl.Linear())).scores[2].round(6).tolist()
    [0.1, 0.45]
    """

    thread_safe = True

    def prepare(self, pool: Pool) -> Fit:
        return _OneHotFit(self._solver(pool))


@dataclass(frozen=True)
class _OneHotFit(PoolFit):
    solver: RidgeSolver

    def _n_rows(self) -> int:
        return self.solver.pool.n

    def _solve(self, batch: Batch) -> Predictions:
        from boundlab.learners.leaders import label_by_scores

        # A formula gives even tiny entries of K to full precision. Any other K is rounded on the scale of its largest.
        noise = 0.0 if isinstance(self.solver.kernel, FeatureKernel) else _NOISE
        n, n_classes = self.solver.pool.n, len(batch.classes)
        labels, flags = np.empty((len(batch), n), np.int32), np.empty((len(batch), n), np.uint8)
        kept = np.empty((len(batch), n, n_classes)) if batch.wants_scores else None
        for some in slices(len(batch), _SCORES_HELD // (n * n_classes)):
            targets = one_hot(batch.select(some))
            scores = self.solver.solve(batch.train[some], targets)[0]
            if kept is not None:
                kept[some] = scores.transpose(0, 2, 1)
            label_by_scores(scores, targets.sum(axis=2) > 0, noise, labels[some], flags[some])
        return Predictions(labels, flags, kept)

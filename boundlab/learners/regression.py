"""What any regressor may need: a stated range that limits its loss, and a baseline."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.adapters import as_learner, as_regressor
from boundlab.learners.left_out import LeftOut
from boundlab.learners.pool_fit import FitByFunction, solve_valid
from boundlab.learners.protocol import Batch, Fit, Learner, LearnerLike, Predictions
from boundlab.pools.pool import Pool

_WIDTHS = 1e-60, 1e60  # the variance of the squared loss has the fourth power of the width


@dataclass(frozen=True, init=False)
class Clipped(Learner):
    """A regressor whose predictions are clipped to [low, high].

    Its squared loss is then at most ``(high - low) ** 2``, which opens the hold-out bounds of `check` and `certify` to
    it.

    Parameters
    ----------
    learner : LearnerLike
        A built-in regressor, a scikit-learn one, a function or an object with `prepare`.
    low, high : float
        The range of every target, those of unlabeled rows included. State it from what the targets measure, and never
        from the labels. A known target outside it is refused.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[1.0], [2.0], [30.0]], [2.0, 4.0, None])
    >>> bl.predict(pool, bl.Clipped(bl.KernelRidge(bl.Linear(), ridge=5), 0, 10)).labels.round(6).tolist()
    [1.0, 2.0, 10.0]
    """

    learner: Learner
    low: float
    high: float

    regression = True

    def __init__(self, learner: LearnerLike, low: float, high: float) -> None:
        low, high = checks.number("low", low), checks.number("high", high)
        if not _WIDTHS[0] <= high - low <= _WIDTHS[1]:
            raise InputError(
                f"The range must have low below high, by {_WIDTHS[0]:g} to {_WIDTHS[1]:g}; got {low:g} and {high:g}."
            )
        inner = as_regressor(as_learner(learner))
        if not inner.regression:
            raise InputError(f"Only a regressor can be clipped to a range, and {inner!r} is a classifier.")
        vars(self).update(learner=inner, low=low, high=high, randomized=inner.randomized, thread_safe=inner.thread_safe)

    @property
    def needs_own_pool(self) -> bool:
        return self.learner.needs_own_pool

    @property
    def is_users(self) -> bool:
        return self.learner.is_users

    def fitted_part(self) -> str | None:
        return self.learner.fitted_part()

    @property
    def target_range(self) -> tuple[float, float]:
        return self.low, self.high

    def resolved(self, pool: Pool) -> Self:
        return replace(self, learner=self.learner.resolved(pool))

    def prepare(self, pool: Pool) -> Fit:
        return FitByFunction(pool.n, partial(_clip, self, self.learner.prepare(pool)), regression=True)

    def left_out(self, pool: Pool) -> LeftOut | None:
        return None if isinstance(self.learner, Clipped) else self.learner.left_out(pool)

    def baseline(self) -> Learner:
        return replace(self, learner=self.learner.baseline() or TrainingMean())

    def answers(self, pool: Pool) -> Array:
        targets = self.learner.answers(pool)
        if len(outside := np.flatnonzero((targets < self.low) | (targets > self.high))):
            raise InputError(
                f"Every target must lie in the stated range, {self.low:.15g} to {self.high:.15g}, and row {outside[0]} "
                f"has {targets[outside[0]]:.15g}. State the range that the measurement allows: one that is fitted to "
                "the labels voids the bounds."
            )
        return targets

    def __repr__(self) -> str:
        return f"Clipped({self.learner!r}, {self.low:.15g}, {self.high:.15g})"


def _clip(clipped: Clipped, unclipped: Fit, batch: Batch) -> Predictions:
    found = solve_valid(unclipped, batch)
    if np.isnan(found.labels).any():
        raise InputError(f"{clipped.learner!r} predicted NaN, which lies in no range.")
    return replace(found, labels=np.clip(np.asarray(found.labels, dtype=float), *clipped.target_range))


@dataclass(frozen=True)
class TrainingMean(Learner):
    regression = True
    thread_safe = True

    def prepare(self, pool: Pool) -> Fit:
        return FitByFunction(pool.n, partial(_means, pool.n), regression=True)


def _means(n: int, batch: Batch) -> Predictions:
    return Predictions(np.repeat(batch.y.mean(axis=1, keepdims=True), n, axis=1))

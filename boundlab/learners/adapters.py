"""Users' own learners, behind the same protocol as the built-in ones."""

import copy
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.learners.protocol import Fit, Learner, LearnerLike
from boundlab.learners.user_fit import Adapter, matrices_of, split_by_split, watched
from boundlab.pools.pool import Pool


def as_learner(given: LearnerLike) -> Learner:
    """Accept a built-in learner, an object with `prepare`, a scikit-learn estimator or a function."""
    learner = _adapted(given)
    return as_regressor(learner) if isinstance(learner, Adapter) and learner.declared_regression else learner


def as_regressor(learner: Learner) -> Learner:
    """A user's learner as a regressor, unless it says that it is a classifier. Any other stays what it is."""
    if not isinstance(learner, Adapter) or learner.declared_regression is False:
        return learner
    regressor = copy.copy(learner)
    object.__setattr__(regressor, "regression", True)
    return regressor


def learner_for(pool: Pool, given: LearnerLike) -> Learner:
    """A user's learner that does not say what it is counts as a regressor if the pool has real-valued targets."""
    return as_regressor(as_learner(given)) if pool.real_valued else as_learner(given)


def _adapted(given: LearnerLike) -> Learner:
    if isinstance(given, type):
        raise InputError(f"Pass a learner, not its class: {given.__name__}().")
    if isinstance(given, Learner):
        return given
    if hasattr(given, "prepare"):
        return BatchedLearner(given)
    if hasattr(given, "fit") and hasattr(given, "predict"):
        from boundlab.learners.estimators import EstimatorLearner

        return EstimatorLearner(given)
    if callable(given):
        return FunctionLearner(given)
    raise InputError(
        "A learner is a built-in one such as Harmonic(), a scikit-learn estimator, "
        f"or a function (X, train, y_train) -> n labels; got {given!r:.80}."
    )


def resolved_on(pool: Pool, given: LearnerLike) -> tuple[Learner, Pool]:
    """The learner with its defaults filled in, and the pool without labels to prepare it on."""
    learner, bare = learner_for(pool, given), pool.without_labels()
    if learner.needs_own_pool:
        bare = copy.deepcopy(bare)
    return learner.resolved(bare), bare


@dataclass(frozen=True, repr=False)
class BatchedLearner(Adapter):
    """An object whose prepare(pool) gives a function from (train, y_train, seeds) to (B, n) labels."""

    wrapped: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", getattr(self.wrapped, "randomized", True))
        object.__setattr__(self, "thread_safe", getattr(self.wrapped, "thread_safe", False))

    @property
    def declared_regression(self) -> bool | None:
        return getattr(self.wrapped, "regression", None)

    def prepare(self, pool: Pool) -> Fit:
        own = copy.deepcopy(pool)
        label = partial(_with_distinct_answers, self.wrapped.prepare(own))
        return self.checked_fit(pool.n, watched(repr(self), label, partial(matrices_of, own)))

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        return self.wrapped.hypothesis_class(copy.deepcopy(pool)) if hasattr(self.wrapped, "hypothesis_class") else None

    def compression_size(self, m: int) -> int | None:
        return self.wrapped.compression_size(m) if hasattr(self.wrapped, "compression_size") else None

    def linear_scores(self, pool: Pool) -> Callable[[], Array] | None:
        return self.wrapped.linear_scores(copy.deepcopy(pool)) if hasattr(self.wrapped, "linear_scores") else None

    def __repr__(self) -> str:
        return type(self.wrapped).__name__ if type(self.wrapped).__repr__ is object.__repr__ else repr(self.wrapped)


@dataclass(frozen=True, repr=False)
class FunctionLearner(Adapter):
    """A function (X, train, y_train) -> n labels. If it has a `seed` parameter, it gets the split's seed."""

    wrapped: Callable[..., Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", "seed" in inspect.signature(self.wrapped).parameters)

    @property
    def declared_regression(self) -> bool | None:
        declaring = inspect.unwrap(self.wrapped, stop=lambda function: hasattr(function, "regression"))
        return getattr(declaring, "regression", None)

    def prepare(self, pool: Pool) -> Fit:
        points = matrices_of(pool)[0].copy()
        label = partial(split_by_split, self._label, points)
        if isinstance(points, np.ndarray):  # shared by the splits: copying a Gram matrix can cost far more than a fit
            points.flags.writeable = False
            return self.checked_fit(pool.n, watched(repr(self), label, lambda: [points]))
        return self.checked_fit(pool.n, label)

    def _label(self, points: Matrix, train: Array, y_train: Array, seed: int) -> Any:
        X = points.view() if isinstance(points, np.ndarray) else points.copy()
        return self.wrapped(X, train, y_train, **({"seed": seed} if self.randomized else {}))

    def __repr__(self) -> str:
        return getattr(self.wrapped, "__name__", type(self.wrapped).__name__)


def _with_distinct_answers(label: Callable[..., Any], train: Array, y_train: Array, seeds: Array) -> Any:
    """A batch's answers. If a list holds one array twice, a split may have overwritten another: ask for each alone."""

    def ask(splits: slice) -> Any:
        return label(train[splits].copy(), y_train[splits].copy(), seeds[splits].copy())

    answers = ask(slice(None))
    if isinstance(answers, list | tuple) and len(answers) == len(train) and _repeats_an_array(answers):
        return [dense(answer).copy() for i in range(len(train)) for answer in ask(slice(i, i + 1))]
    return answers


def _repeats_an_array(answers: Sequence[Any]) -> bool:
    arrays = [dense(answer) for answer in answers]
    addresses = {array.ctypes.data for array in arrays}
    return len(addresses) < len(answers) or len(set(map(id, answers))) < len(answers)

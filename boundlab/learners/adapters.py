"""Users' own learners, behind the same protocol as the built-in ones."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.learners.isolation import matrices_of, private_copy, watched
from boundlab.learners.protocol import Batch, Fit, HypothesisClass, Learner, Predictions
from boundlab.pools.pool import Pool


def as_learner(given: Any) -> Learner:
    """Accept a built-in learner, an object with `prepare`, a scikit-learn classifier or a function."""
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
        "A learner is a built-in one such as Harmonic(), a scikit-learn classifier, "
        f"or a function (X, train, y_train) -> n labels; got {given!r:.80}."
    )


def resolved_on(pool: Pool, given: Any) -> tuple[Learner, Pool]:
    """The learner with its defaults filled in, and the pool without labels to prepare it on."""
    learner, bare = as_learner(given), pool.without_labels()
    if not type(learner).__module__.startswith("boundlab."):  # a user's subclass, which no adapter stands before
        bare = private_copy(bare)
    return learner.resolved(bare), bare


@dataclass(frozen=True, repr=False)
class BatchedLearner(Learner):
    """An object whose prepare(pool) gives a function from (train, y_train, seeds) to (B, n) labels."""

    wrapped: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", getattr(self.wrapped, "randomized", True))

    def prepare(self, pool: Pool) -> Fit:
        own = private_copy(pool)
        label = partial(_with_distinct_answers, self.wrapped.prepare(own))
        return UserFit(repr(self), pool.n, watched(repr(self), label, partial(matrices_of, own)))

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        return self.wrapped.hypothesis_class(private_copy(pool)) if hasattr(self.wrapped, "hypothesis_class") else None

    def __repr__(self) -> str:
        return type(self.wrapped).__name__ if type(self.wrapped).__repr__ is object.__repr__ else repr(self.wrapped)


@dataclass(frozen=True, repr=False)
class FunctionLearner(Learner):
    """A function (X, train, y_train) -> n labels. If it has a `seed` parameter, it gets the split's seed."""

    wrapped: Callable[..., Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", "seed" in inspect.signature(self.wrapped).parameters)

    def prepare(self, pool: Pool) -> Fit:
        points = matrices_of(pool)[0].copy()
        label = partial(split_by_split, self._label, points)
        if isinstance(points, np.ndarray):  # shared by the splits: copying a Gram matrix can cost far more than a fit
            points.flags.writeable = False
            return UserFit(repr(self), pool.n, watched(repr(self), label, lambda: [points]))
        return UserFit(repr(self), pool.n, label)

    def _label(self, points: Matrix, train: Array, y_train: Array, seed: int) -> Any:
        X = points.view() if isinstance(points, np.ndarray) else points.copy()
        return self.wrapped(X, train, y_train, **({"seed": seed} if self.randomized else {}))

    def __repr__(self) -> str:
        return getattr(self.wrapped, "__name__", type(self.wrapped).__name__)


def split_by_split(label: Callable[..., Any], X: Matrix, train: Array, y_train: Array, seeds: Array) -> list[Array]:
    """Each answer is copied at once, since the next call may write into the same array."""
    splits = zip(train, y_train, seeds, strict=True)
    return [np.asarray(label(X, rows, labels, int(seed))).copy() for rows, labels, seed in splits]


def _with_distinct_answers(label: Callable[..., Any], train: Array, y_train: Array, seeds: Array) -> Any:
    """A batch's answers. If a list holds one array twice, a split may have overwritten another: ask for each alone."""

    def ask(splits: slice) -> Any:
        return label(train[splits].copy(), y_train[splits].copy(), seeds[splits].copy())

    answers = ask(slice(None))
    if isinstance(answers, list | tuple) and len(answers) == len(train) and _repeats_an_array(answers):
        return [np.asarray(answer).copy() for i in range(len(train)) for answer in ask(slice(i, i + 1))]
    return answers


def _repeats_an_array(answers: Sequence[Any]) -> bool:
    arrays = [np.asarray(answer) for answer in answers]
    addresses = {array.ctypes.data for array in arrays}
    return len(addresses) < len(answers) or len(set(map(id, answers))) < len(answers)


@dataclass
class UserFit(Fit):
    """Hands over labels as the user wrote them, and checks what comes back."""

    name: str
    n: int
    label: Callable[[Array, Array, Array], Any]

    def solve(self, batch: Batch) -> Predictions:
        import pandas as pd

        answers = self.label(batch.train.copy(), batch.classes[batch.y], batch.seeds.copy())
        if not hasattr(answers, "__len__"):
            raise InputError(f"{self.name} must return an array or a list of answers, got {type(answers).__name__}.")
        if len(answers) != len(batch):
            raise InputError(f"{self.name} must answer each of {len(batch)} splits, got {len(answers)} answers.")
        for answer in answers:
            if np.shape(answer) != (self.n,):
                raise InputError(
                    f"{self.name} must return a label for each of the {self.n} points, training rows included; "
                    f"got shape {np.shape(answer)}."
                )
        flat = np.asarray(answers).ravel()
        found, distinct = pd.factorize(flat, use_na_sentinel=False)
        code_of = {label: code for code, label in enumerate(batch.classes.tolist())}
        if strangers := [label for label in distinct.tolist() if label not in code_of]:
            known = ", ".join(map(repr, batch.classes[:10].tolist()))
            raise InputError(f"{self.name} returned the label {strangers[0]!r}, which is not a class ({known}).")
        codes = np.array([code_of[label] for label in distinct.tolist()], dtype=np.int32)
        return Predictions(codes[found].reshape(len(batch), self.n))

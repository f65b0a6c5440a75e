"""Users' own learners, behind the same protocol as the built-in ones."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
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


@dataclass(frozen=True, repr=False)
class BatchedLearner(Learner):
    """An object whose prepare(pool) gives a function from (train, y_train, seeds) to (B, n) labels."""

    wrapped: Any

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", getattr(self.wrapped, "randomized", True))

    def prepare(self, pool: Pool) -> Fit:
        return UserFit(repr(self), pool.n, self.wrapped.prepare(pool))

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        return self.wrapped.hypothesis_class(pool) if hasattr(self.wrapped, "hypothesis_class") else None

    def __repr__(self) -> str:
        return type(self.wrapped).__name__ if type(self.wrapped).__repr__ is object.__repr__ else repr(self.wrapped)


@dataclass(frozen=True, repr=False)
class FunctionLearner(Learner):
    """A function (X, train, y_train) -> n labels. If it has a `seed` parameter, it gets the split's seed."""

    wrapped: Callable[..., Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "randomized", "seed" in inspect.signature(self.wrapped).parameters)

    def prepare(self, pool: Pool) -> Fit:
        return UserFit(repr(self), pool.n, partial(split_by_split, self._label, _points(pool)))

    def _label(self, X: Matrix, train: Array, y_train: Array, seed: int) -> Any:
        return self.wrapped(X, train, y_train, **({"seed": seed} if self.randomized else {}))

    def __repr__(self) -> str:
        return getattr(self.wrapped, "__name__", type(self.wrapped).__name__)


def _points(pool: Pool) -> Matrix:
    """The features, else the graph, else the Gram matrix; read-only, so that no split can change the next."""
    points = next(matrix for matrix in (pool.X, pool.graph, pool.gram) if matrix is not None).copy()
    (points if isinstance(points, np.ndarray) else points.data).flags.writeable = False
    return points


def split_by_split(label: Callable[..., Any], X: Matrix, train: Array, y_train: Array, seeds: Array) -> list[Any]:
    return [label(X, rows, labels, int(seed)) for rows, labels, seed in zip(train, y_train, seeds, strict=True)]


@dataclass
class UserFit(Fit):
    """Hands over labels as the user wrote them, and checks what comes back."""

    name: str
    n: int
    label: Callable[[Array, Array, Array], Any]

    def solve(self, batch: Batch) -> Predictions:
        import pandas as pd

        answers = self.label(batch.train.copy(), batch.classes[batch.y], batch.seeds)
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

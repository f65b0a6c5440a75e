"""Users' own learners behind the same protocol as the built-in ones, with their answers and the pool checked."""

import copy
import inspect
import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.learners.estimators import is_fitted, is_semi_supervised, last_step, parts, seeded
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Fit, Learner, LearnerLike, Predictions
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


class Adapter(Learner):
    """Wraps a user's function, estimator or object, and hands it copies of its own."""

    needs_own_pool = False
    is_users = True

    @property
    @abstractmethod
    def declared_regression(self) -> bool | None:
        """Whether the user's code says that it is a regressor, or a classifier; None if it says neither."""

    def checked_fit(self, n: int, label: Callable[[Array, Array, Array], Any]) -> Fit:
        return _UserFit(repr(self), n, label, self.regression)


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
        return self.checked_fit(pool.n, _watched(repr(self), label, partial(_matrices_of, own)))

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
        points = _matrices_of(pool)[0].copy()
        label = partial(_split_by_split, self._label, points)
        if isinstance(points, np.ndarray):  # shared by the splits: copying a Gram matrix can cost far more than a fit
            points.flags.writeable = False
            return self.checked_fit(pool.n, _watched(repr(self), label, lambda: [points]))
        return self.checked_fit(pool.n, label)

    def _label(self, points: Matrix, train: Array, y_train: Array, seed: int) -> Any:
        X = points.view() if isinstance(points, np.ndarray) else points.copy()
        return self.wrapped(X, train, y_train, **({"seed": seed} if self.randomized else {}))

    def __repr__(self) -> str:
        return getattr(self.wrapped, "__name__", type(self.wrapped).__name__)


@dataclass(frozen=True, repr=False)
class EstimatorLearner(Adapter):
    """Cloned for each split. A semi-supervised one also sees the unlabeled rows."""

    wrapped: Any

    def __post_init__(self) -> None:
        if not hasattr(self.wrapped, "get_params"):
            raise InputError(f"{self!r} cannot be cloned for each split: derive it from sklearn.base.BaseEstimator.")
        object.__setattr__(self, "randomized", seeded(self.wrapped, 0) is not self.wrapped)

    @property
    def declared_regression(self) -> bool | None:
        from sklearn.base import is_classifier, is_regressor

        with suppress(AttributeError):  # it has none of scikit-learn's tags
            if is_regressor(self.wrapped) or is_classifier(self.wrapped):
                return bool(is_regressor(self.wrapped))
        return getattr(self.wrapped, "regression", None)

    def fitted_part(self) -> str | None:
        from sklearn.base import clone

        owners = (getattr(part, "__self__", part) for part in parts(clone(self.wrapped)))  # a method holds its object
        return next((f"its {type(part).__name__}" for part in owners if is_fitted(part)), None)

    def prepare(self, pool: Pool) -> Fit:
        semi_supervised = is_semi_supervised(last_step(self.wrapped))
        if not semi_supervised and any(map(is_semi_supervised, parts(self.wrapped))):
            raise InputError(
                f"{self!r} would hide the unlabeled rows from the semi-supervised estimator inside it. "
                "Pass that estimator alone or as the last step of a Pipeline, or write a function."
            )
        settings = self.wrapped.get_params()
        precomputed = [name for name, value in settings.items() if isinstance(value, str) and value == "precomputed"]
        if precomputed and (pool.gram is None or not all(name.endswith("kernel") for name in precomputed)):
            raise InputError(f"{self!r} needs kernel='precomputed' on a pool with a Gram matrix: Pool(gram=K, y=y).")
        X = pool.gram if precomputed else pool.features(repr(self))
        label = partial(self._label, semi_supervised=semi_supervised, precomputed=bool(precomputed))
        return self.checked_fit(pool.n, partial(_split_by_split, label, X))

    def _label(
        self, X: Matrix, train: Array, y_train: Array, seed: int, *, semi_supervised: bool, precomputed: bool
    ) -> Any:
        from sklearn.base import clone

        classes, codes = np.unique(y_train, return_inverse=True)
        if len(classes) == 1 and not self.regression:  # many refuse this split, and dropping it would bias the run
            return np.repeat(classes, X.shape[0])
        model = seeded(clone(self.wrapped), seed)
        if not semi_supervised:
            X = X[:, train] if precomputed else X
            return model.fit(X[train], y_train).predict(X.copy())  # an estimator with copy=False works in place
        marked = np.full(X.shape[0], -1)
        marked[train] = codes
        final = last_step(model.fit(X.copy(), marked))
        return classes[final.transduction_ if hasattr(final, "label_distributions_") else model.predict(X.copy())]

    def __repr__(self) -> str:
        return " ".join(repr(self.wrapped).split())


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


def _split_by_split(label: Callable[..., Any], X: Matrix, train: Array, y_train: Array, seeds: Array) -> list[Array]:
    """Each answer is copied at once, since the next call may write into the same array."""
    splits = zip(train, y_train, seeds, strict=True)
    return [dense(label(X, rows, labels, int(seed))).copy() for rows, labels, seed in splits]


@dataclass
class _UserFit(PoolFit):
    """Hands over labels as the user wrote them, and checks what comes back."""

    name: str
    n: int
    label: Callable[[Array, Array, Array], Any]
    regression: bool

    def _solve(self, batch: Batch) -> Predictions:
        y_train = batch.y.copy() if self.regression else batch.classes[batch.y]
        answers = native(self.label(batch.train.copy(), y_train, batch.seeds.copy()))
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
        found = dense(answers)
        return Predictions(self._numbers(found) if self.regression else self._codes(found, batch.classes))

    def _numbers(self, answers: Array) -> Array:
        if answers.dtype.kind not in "biufO":
            raise InputError(
                f"{self.name} is a regressor and must return real numbers, got {answers.flat[0].item()!r}."
            )
        name = f"A prediction of {self.name}"
        values = checks.numbers(name, answers).copy()
        return checks.require(name, values, np.isfinite(values), "be finite")

    def _codes(self, answers: Array, classes: Array) -> Array:
        found, distinct = pd.factorize(answers.ravel(), use_na_sentinel=False)
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        if strangers := [label for label in distinct.tolist() if label not in code_of]:
            known = ", ".join(map(repr, classes[:10].tolist()))
            advice = " If it is a regressor, set its attribute regression = True." if answers.dtype.kind == "f" else ""
            raise InputError(
                f"{self.name} returned the label {strangers[0]!r}, which is not a class ({known}).{advice}"
            )
        codes = np.array([code_of[label] for label in distinct.tolist()], dtype=np.int32)
        return np.asarray(codes[found].reshape(answers.shape))


def _matrices_of(pool: Pool) -> list[Matrix]:
    """Those that it has of the features, the graph and the Gram matrix, in that order."""
    return [matrix for matrix in (pool.X, pool.graph, pool.gram) if matrix is not None]


def _watched(name: str, label: Callable[..., Any], handed: Callable[[], list[Matrix]]) -> Callable[..., Any]:
    """`label`, refusing its answer once the `handed` matrices differ from what they are now.

    A read-only flag would not do: it can be set back, and PyTorch and compiled code write past it.
    """
    before = list(map(_checksum, handed()))

    def checked(*arguments: Any) -> Any:
        answers = label(*arguments)
        if list(map(_checksum, handed())) != before:
            raise InputError(
                f"{name} changed the pool's points while it fitted a split, and the next fit would see the change. "
                "They are read-only: work on a copy, such as X.copy()."
            )
        return answers

    return checked


def _checksum(matrix: Any) -> tuple[Any, ...]:
    if sp.issparse(matrix):
        rows = matrix.tocsr().sorted_indices()  # merely reading a sparse matrix may sort it in place
        return rows.shape, *map(_checksum, (rows.data, rows.indices, rows.indptr))
    if isinstance(matrix, np.ndarray) and not matrix.dtype.hasobject:
        return matrix.shape, matrix.dtype, zlib.crc32(matrix.ravel(order="K").view(np.uint8).data)
    return (id(matrix),)  # the learner's own object, which it put in place of ours

"""What a learner is: prepared once on the unlabeled pool, then asked for a batch of splits at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, dense, native
from boundlab.core.checks import row_indices
from boundlab.core.errors import InputError
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.learners.left_out import LeftOut
from boundlab.pools.graphs import Similarity
from boundlab.pools.kernels import Kernel
from boundlab.pools.pool import Pool


class Flag(IntEnum):
    """Why a label came from a convention and not from the scores."""

    NONE = 0
    """It came from the scores."""
    TIE = 1
    """It went to the first of the tied classes, in sorted order."""
    UNREACHED = 2
    """No label has a path to the point, so it went to the commonest training label."""


@dataclass(frozen=True)
class Batch:
    """The B splits that a `Fit` is asked to solve at once.

    The fit of a built-in learner refuses a batch with a row outside its pool, a row twice in one split, or a label that
    is not an index into `classes`.
    """

    train: Array
    """(B, m): the labeled rows, in the order drawn. Those of one split are distinct."""
    y: Array
    """(B, m): their labels as indices into `classes`, or for a regressor their targets."""
    classes: Array
    """The pool's classes, in sorted order. It is empty for a regressor."""
    seeds: Array
    """(B,): a seed for the learner's own randomness on each split."""
    planned: int = 1
    """The number of splits in the whole run, which decides how much set-up pays."""
    wants_scores: bool = False

    def __len__(self) -> int:
        return len(self.train)

    def select(self, splits: Array | slice) -> "Batch":
        """The smaller batch of the splits at these places."""
        return replace(self, train=self.train[splits], y=self.y[splits], seeds=self.seeds[splits])


@dataclass(frozen=True)
class Predictions:
    """What a learner says about all n points, for each split of a `Batch`."""

    labels: Array
    """(B, n): the predictions, coded like `Batch.y`."""
    flags: Array | None = None
    """(B, n): a `Flag` for each label."""
    scores: Array | None = None
    """(B, n, classes): the scores, if the batch wants them and the learner has them."""
    columns: Mapping[str, Array] = field(default_factory=dict)
    """(B,): further numbers for each split, such as an objective. They become columns of the run."""

    def __post_init__(self) -> None:
        vars(self).update({name: native(getattr(self, name)) for name in ("labels", "flags", "scores")})


class Fit(ABC):
    """A learner with its per-pool work done, as `Learner.prepare` returns it.

    A subclass defines `solve`. Calling a fit with (B, m) rows and their labels, as the user wrote them, gives (B, n)
    predictions.
    """

    regression = False
    """Whether it predicts real targets and not classes."""

    @abstractmethod
    def solve(self, batch: Batch) -> Predictions:
        """Fit on each split of a batch, and predict all n points."""

    def _n_rows(self) -> float:
        return np.inf

    def __call__(self, train: ArrayLike, y_train: ArrayLike, seeds: ArrayLike | None = None) -> Array:
        """(B, n) predictions from (B, m) rows and their labels as the user wrote them."""
        train = checked_splits(train, self._n_rows())
        y_train = checked_labels(y_train, train)
        seeds = np.arange(len(train)) if seeds is None else dense(seeds)
        if self.regression:
            return self.solve(Batch(train, checked_targets(y_train, train), np.empty(0), seeds, len(train))).labels
        classes, codes = np.unique(y_train, return_inverse=True)
        batch = Batch(train, codes.reshape(train.shape).astype(np.int32), classes, seeds, len(train))
        return np.asarray(classes[self.solve(batch).labels])


class KernelBall(NamedTuple):
    """The functions of norm at most `radius` in the RKHS of `kernel`."""

    kernel: Kernel
    radius: float
    """The largest norm, and not its square."""


class ScoreKernel(ABC):
    """A positive semidefinite K, fixed by the unlabeled pool, for a learner whose scores are K times one-hot labels."""

    iterative = False
    """Whether it solves a system for each split, and estimates its trace from random draws."""

    @abstractmethod
    def trace(self, miss: float) -> float:
        """An upper bound on the trace of K/n. One that is estimated may fail with probability `miss` at most."""

    @abstractmethod
    def labeled_scores(self, train: Array, y: Array, classes: int) -> tuple[Array, float]:
        """The (B, classes, m) scores on the labeled points, and the lead that rounding or a tie may hide anywhere.

        `train` holds the (B, m) labeled rows, `y` their class codes, and `classes` is the number of classes.
        """


class Learner(ABC):
    """The base of all learners.

    Only `prepare` is required. The other methods declare what a learner offers, and each opens further bounds to it.
    Every pool that a learner is given has no labels, except in `test_oracle`, `answers` and `classes_shown`. Each
    built-in learner is a frozen dataclass whose repr names its settings.
    """

    regression = False
    """Whether it predicts real targets and not classes."""
    randomized = False
    """Whether its predictions depend on the per-split seed."""
    reports_margins = False
    """Whether its fit reports the columns that the margin bound needs, as that of `SVM` does."""
    thread_safe = False
    """Whether threads can share its fit once that has been called, and gain by it. A subclass does not inherit this."""

    def __init_subclass__(cls) -> None:
        """Thread safety is not inherited: a subclass may add code that lacks it."""
        super().__init_subclass__()
        cls.thread_safe = vars(cls).get("thread_safe", False)

    @property
    def needs_own_pool(self) -> bool:
        """Whether it might change the pool that it is given. One that threads can share changes nothing."""
        return not self.thread_safe

    @property
    def is_users(self) -> bool:
        """Whether any of its fitting is done by a user's code, of which nothing is taken on trust."""
        return type(self).__module__.partition(".")[0] != "boundlab"

    def fitted_part(self) -> str | None:
        """The name of a part of it that was fitted beforehand, if it is known to have one."""
        return None

    @property
    def target_range(self) -> tuple[float, float] | None:
        """For a regressor with the squared loss: a range, stated in advance, that holds every target and prediction."""
        return None

    @property
    def largest_loss(self) -> float | None:
        """What no loss can exceed, if that is known before any label is seen."""
        if not self.regression:
            return 1.0
        return None if self.target_range is None else (self.target_range[1] - self.target_range[0]) ** 2

    @abstractmethod
    def prepare(self, pool: Pool) -> Fit:
        """Do the per-pool work, and give what solves batches of splits."""

    def resolved(self, pool: Pool) -> Self:
        """This learner with its label-free defaults filled in, so that a report can name them."""
        return self

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        """A class that contains every labeling of all n points that the learner can output, if it has one."""
        return None

    def similarity(self) -> Similarity | None:
        """The graph that it works on, if it names one. The default reference class is built on the same."""
        return None

    def compression_size(self, m: int) -> int | None:
        """How many of m labeled points, with the unlabeled pool, are enough to rebuild its labeling, if it says."""
        return None

    def linear_scores(self, pool: Pool) -> Callable[[], Array] | None:
        """If its scores are U Y, for one-hot labels Y and a fixed symmetric U: a function that computes U."""
        return None

    def left_out(self, pool: Pool) -> LeftOut | None:
        """A closed form for each labeled row's scores in the fit on the others, if a built-in learner has one."""
        return None

    def score_kernel(self, pool: Pool) -> ScoreKernel | None:
        """The kernel K, if each label is the largest of the scores K Y, for one-hot labels Y."""
        return None

    def kernel_ball(self, pool: Pool) -> KernelBall | None:
        """The ball over which it minimizes the squared training loss exactly, if it does."""
        return None

    def baseline(self) -> "Learner | None":
        """The supervised learner to compare with on the same labels. By default 1-NN, or the mean of the targets."""
        return None

    def losses(self, predictions: Array, targets: Array) -> Array:
        """A regressor's (B, n) losses, from (B, n) predictions and n targets. By default the squared errors."""
        return np.asarray((predictions - targets) ** 2)

    def test_oracle(self, pool: Pool) -> Callable[[Array], Array] | None:
        """A function from (B, m) splits to the B least test risks in its class, if it offers one.

        The pool has every label. This is for scoring, never for fitting.
        """
        return None

    def answers(self, pool: Pool) -> Array:
        """The pool's n labels as this learner predicts them: class codes with -1 for none, or targets with NaN."""
        if not len(pool.classes):
            raise InputError(f"The pool {pool.name!r} has no labels.")
        if self.regression:
            if pool.classes.dtype.kind not in "biuf":
                raise InputError(f"{self!r} needs numbers as targets, got labels such as {str(pool.classes[0])!r}.")
            return np.where(pool.codes < 0, np.nan, pool.classes[pool.codes].astype(float))
        if pool.real_valued:
            raise InputError(
                f"{self!r} is a classifier, but the labels are {len(pool.classes):,} different real numbers. "
                "Use a regressor such as KernelRidge, or pass classes as integers or text."
            )
        return pool.codes

    def classes_shown(self, pool: Pool) -> Array:
        """The classes for its batches. A regressor gets none: they would be the targets of the test rows."""
        return np.empty(0) if self.regression else pool.classes


class Preparable(Protocol):
    """An object whose `prepare` gives a function from (B, m) rows, their labels and B seeds to (B, n) labels."""

    def prepare(self, pool: Pool) -> Callable[[Array, Array, Array], ArrayLike]: ...


class Estimator(Protocol):
    def fit(self, X: Array, y: Array) -> object: ...

    def predict(self, X: Array) -> ArrayLike: ...


LearnerLike: TypeAlias = Learner | Preparable | Estimator | Callable[..., ArrayLike]


def checked_splits(train: ArrayLike, n: float) -> Array:
    """(B, m) rows of a pool of n points, distinct within each split, in the form that compiled loops take."""
    rows = row_indices("train", train, n)
    if rows.ndim != 2 or not rows.shape[1]:
        raise InputError(f"train must have shape (B, m), with one row or more for each of B splits; got {rows.shape}.")
    return rows


def checked_labels(y: ArrayLike, train: Array) -> Array:
    try:
        labels = dense(y)
    except ValueError:
        raise InputError("Every split must have the same number of labels.") from None
    if labels.shape != train.shape:
        raise InputError(f"train and its labels must both have shape (B, m), got {train.shape} and {labels.shape}.")
    return labels


def checked_codes(y: ArrayLike, train: Array, n_classes: int) -> Array:
    codes = checked_labels(y, train)
    if codes.dtype.kind not in "iu":
        raise InputError(f"y must hold indices into the classes, got values of type {codes.dtype}.")
    checks.require("y", codes, (codes >= 0) & (codes < n_classes), f"hold indices into the {n_classes} classes")
    return np.ascontiguousarray(codes, dtype=np.int32)


def checked_targets(y: ArrayLike, train: Array) -> Array:
    targets = checks.numbers("A target", checked_labels(y, train))
    return checks.require("A target", targets, np.isfinite(targets), "be finite")

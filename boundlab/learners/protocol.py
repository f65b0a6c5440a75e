"""What a learner is: prepared once on the unlabeled pool, then asked for a batch of splits at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.classes.adversary import Adversary
from boundlab.pools.graphs import Similarity
from boundlab.pools.kernels import Kernel
from boundlab.pools.pool import Pool


class Flag(IntEnum):
    """Why a label came from a convention and not from the scores."""

    NONE = 0
    TIE = 1  # to the first of the tied classes, in sorted order
    UNREACHED = 2  # no label has a path to the point: to the commonest training label


@dataclass(frozen=True)
class Batch:
    """B splits. `y` holds indices into `classes`, or for a regressor the targets, and `classes` is empty."""

    train: Array  # (B, m), in the order drawn
    y: Array  # (B, m)
    classes: Array
    seeds: Array  # (B,)
    planned: int = 1  # splits in the whole run, which decides how much set-up pays
    wants_scores: bool = False

    def __len__(self) -> int:
        return len(self.train)

    def select(self, splits: Array | slice) -> "Batch":
        return replace(self, train=self.train[splits], y=self.y[splits], seeds=self.seeds[splits])


@dataclass(frozen=True)
class Predictions:
    """What a learner says about all n points, for each split of a batch."""

    labels: Array  # (B, n), coded like Batch.y
    flags: Array | None = None  # (B, n) of Flag
    scores: Array | None = None  # (B, n, classes), if the batch wants them and the learner has them
    columns: Mapping[str, Array] = field(default_factory=dict)  # (B,) each, such as an objective


class Fit(ABC):
    """A learner with its per-pool work done."""

    regression = False

    @abstractmethod
    def solve(self, batch: Batch) -> Predictions: ...

    def __call__(self, train: ArrayLike, y_train: ArrayLike, seeds: ArrayLike | None = None) -> Array:
        """(B, n) predictions from (B, m) rows and their labels as the user wrote them."""
        train, y_train = np.array(train, dtype=np.int64, order="C"), np.asarray(y_train)
        if train.ndim != 2 or train.shape != y_train.shape:
            raise InputError(f"train and y_train must both have shape (B, m), got {train.shape} and {y_train.shape}.")
        seeds = np.arange(len(train)) if seeds is None else np.asarray(seeds)
        if self.regression:
            return self.solve(Batch(train, y_train.astype(float), np.empty(0), seeds, len(train))).labels
        classes, codes = np.unique(y_train, return_inverse=True)
        batch = Batch(train, codes.reshape(train.shape).astype(np.int32), classes, seeds, len(train))
        return np.asarray(classes[self.solve(batch).labels])


class HypothesisClass(ABC):
    """Labelings of all n points, fixed by the unlabeled pool."""

    @abstractmethod
    def __str__(self) -> str:
        """A short noun phrase, such as "half-spaces in 2 dimensions"."""

    @abstractmethod
    def log_labelings(self, n_classes: int) -> float:
        """ln G, or an upper bound on it."""

    @property
    @abstractmethod
    def vc_dim(self) -> int:
        """The VC dimension for two classes, or an upper bound on it."""

    @abstractmethod
    def realizes(self, pool: Pool) -> bool:
        """Whether one member has every label of the pool right. Doubt means no."""

    @property
    def n_clusters(self) -> int | None:
        """If the members are the labelings that are constant on each of some clusters, their number."""
        return None

    def adversary(self, pool: Pool) -> Adversary | None:
        """What finds its worst members on the splits of this fully labeled pool, if anything can."""
        return None


class KernelBall(NamedTuple):
    """The functions of RKHS norm at most `radius`."""

    kernel: Kernel
    radius: float


class ScoreKernel(ABC):
    """A positive semidefinite K, fixed by the unlabeled pool, for a learner whose scores are K times one-hot labels."""

    iterative = False  # whether it solves a system for each split, and estimates its trace from random draws

    @abstractmethod
    def trace(self, miss: float) -> float:
        """An upper bound on tr(K/n). If it is estimated, it fails with probability at most `miss`."""

    @abstractmethod
    def labeled_scores(self, train: Array, y: Array, classes: int) -> tuple[Array, float]:
        """The (B, classes, m) scores on the labeled points, and the lead that rounding or a tie may hide anywhere."""


class Learner(ABC):
    """The base of all learners. Each built-in one is a frozen dataclass whose repr names its settings.

    Only `prepare` is required. The other methods declare what a learner offers, and each opens further bounds to it.
    Every pool that a learner is given has no labels, except in `test_oracle`, `answers` and `classes_shown`.
    """

    regression = False
    randomized = False  # whether predictions depend on the per-split seed
    reports_margins = False  # whether its fit gives the columns of learners/margins.py
    thread_safe = False  # whether threads can share its fit once that has been called, and gain by it

    def __init_subclass__(cls) -> None:
        """Thread safety is not inherited: a subclass may add code that lacks it."""
        super().__init_subclass__()
        cls.thread_safe = vars(cls).get("thread_safe", False)

    @property
    def needs_own_pool(self) -> bool:
        """Whether it might change the pool that it is given. One that threads can share changes nothing."""
        return not self.thread_safe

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
        """Do the per-pool work. The pool has no labels."""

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
        """How many of the m labeled points, with the unlabeled pool, are enough to rebuild its labeling."""
        return None

    def linear_scores(self, pool: Pool) -> Callable[[], Array] | None:
        """If its scores are U Y for one-hot labels Y and a fixed symmetric U: a function that computes U."""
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
        """A regression learner's (B, n) losses."""
        return np.asarray((predictions - targets) ** 2)

    def test_oracle(self, pool: Pool) -> Callable[[Array], Array] | None:
        """For scoring, never for fitting: from (B, m) splits of the labeled pool to the class's least test risk."""
        return None

    def answers(self, pool: Pool) -> Array:
        """The pool's labels in the form that this learner predicts: class codes, or targets."""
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
    """A scikit-learn classifier or regressor."""

    def fit(self, X: Array, y: Array) -> object: ...

    def predict(self, X: Array) -> ArrayLike: ...


LearnerLike: TypeAlias = Learner | Preparable | Estimator | Callable[..., ArrayLike]

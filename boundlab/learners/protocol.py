"""What a learner is: prepared once on the unlabeled pool, then asked for a batch of splits at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any, Self

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.pool import Pool


class Flag(IntEnum):
    """Why a label came from a convention and not from the scores."""

    NONE = 0
    TIE = 1  # to the first of the tied classes, in sorted order
    UNREACHED = 2  # no label has a path to the point: to the commonest training label


@dataclass(frozen=True)
class Batch:
    """B splits. `y` holds indices into `classes`, or the targets themselves for a regression learner."""

    train: Array  # (B, m), in the order drawn
    y: Array  # (B, m)
    classes: Array
    seeds: Array  # (B,)
    planned: int = 1  # splits in the whole run, which decides how much set-up pays
    wants_scores: bool = False

    def __len__(self) -> int:
        return len(self.train)

    def select(self, splits: Any) -> "Batch":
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

    def __call__(self, train: Any, y_train: Any, seeds: Any = None) -> Array:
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


class Learner(ABC):
    """The base of the built-in learners. Each is a frozen dataclass whose repr names its settings."""

    regression = False
    randomized = False  # whether predictions depend on the per-split seed

    @abstractmethod
    def prepare(self, pool: Pool) -> Fit:
        """Do the per-pool work. The pool has no labels."""

    def resolved(self, pool: Pool) -> Self:
        """This learner with its label-free defaults filled in, so that a report can name them."""
        return self

    def hypothesis_class(self, pool: Pool) -> HypothesisClass | None:
        """A class that contains every labeling of all n points that the learner can output, if it has one."""
        return None

    def baseline(self) -> "Learner":
        """The supervised learner to compare with on the same labels."""
        from boundlab.learners.neighbor import NearestNeighbor

        return NearestNeighbor()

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
            return np.where(pool.codes < 0, np.nan, pool.classes[pool.codes])
        if pool.real_valued:
            raise InputError(
                f"{self!r} is a classifier, but the labels are {len(pool.classes):,} different real numbers. "
                "Use KernelERM for regression, or pass classes as integers or text."
            )
        return pool.codes

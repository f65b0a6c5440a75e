"""What the built-in fits share. Their compiled loops check no index, so a batch is checked on its way in."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from boundlab.core.arrays import TIE, Array, dense, slices
from boundlab.core.errors import InputError
from boundlab.learners.protocol import Batch, Fit, Flag, Predictions, checked_codes, checked_splits, checked_targets

_SCORES_HELD = 1 << 20


class PoolFit(Fit):
    """A fit that knows the size of its pool, and refuses a batch that is not one of that pool."""

    n: int

    def _n_rows(self) -> int:
        return self.n

    @abstractmethod
    def _solve(self, batch: Batch) -> Predictions:
        """Like `solve`, for a batch that is known to be valid."""

    def solve(self, batch: Batch) -> Predictions:
        train = checked_splits(batch.train, self.n)
        classes, seeds = dense(batch.classes), dense(batch.seeds)
        y = checked_targets(batch.y, train) if self.regression else checked_codes(batch.y, train, len(classes))
        if seeds.shape != (len(train),):
            raise InputError(f"seeds must hold one seed for each of the {len(train)} splits, got shape {seeds.shape}.")
        return self._solve(replace(batch, train=train, y=y, classes=classes, seeds=seeds))


@dataclass(frozen=True, eq=False)
class FitByFunction(PoolFit):
    """A fit that keeps no state: a function of a valid batch."""

    n: int
    function: Callable[[Batch], Predictions]
    regression: bool = False

    def _solve(self, batch: Batch) -> Predictions:
        return self.function(batch)


class AllScoresFit(PoolFit):
    """A fit that holds every class's score on every point. It takes a few splits at a time, to bound its memory."""

    @abstractmethod
    def _solve_part(self, batch: Batch) -> Predictions: ...

    def _solve(self, batch: Batch) -> Predictions:
        parts = slices(len(batch), _SCORES_HELD // (self.n * len(batch.classes)))
        if len(parts) <= 1:
            return self._solve_part(batch)
        found = [self._solve_part(batch.select(part)) for part in parts]
        return Predictions(
            np.concatenate([part.labels for part in found]),
            _joined([part.flags for part in found]),
            _joined([part.scores for part in found]),
            {name: np.concatenate([part.columns[name] for part in found]) for name in found[0].columns},
        )


def solve_valid(fit: Fit, batch: Batch) -> Predictions:
    """Solve a batch that is known to be valid. For the quickest fits, checking it again would cost much of the time."""
    return fit._solve(batch) if isinstance(fit, PoolFit) else fit.solve(batch)


@dataclass(frozen=True)
class PoolOracle:
    """A learner's `test_oracle` that refuses rows which are not splits of its pool."""

    n: int
    unchecked: Callable[[Array], Array]

    def __call__(self, train: Array) -> Array:
        return self.unchecked(checked_splits(train, self.n))


def for_valid_splits(oracle: Callable[[Array], Array] | None) -> Callable[[Array], Array] | None:
    """The oracle for splits that are known to be valid, as in `solve_valid`."""
    return oracle.unchecked if isinstance(oracle, PoolOracle) else oracle


def _joined(parts: list[Array | None]) -> Array | None:
    given = [part for part in parts if part is not None]
    return np.concatenate(given) if given else None


def best_classes(scores: Array) -> tuple[Array, Array]:
    """Labels and flags from (B, classes, points) scores. A tie goes to the first class."""
    top = scores.max(axis=1, keepdims=True)
    leading = scores >= top - TIE * np.maximum(1, np.abs(top))
    tied = leading.sum(axis=1, dtype=np.int32) > 1
    return leading.argmax(axis=1).astype(np.int32), tied * np.uint8(Flag.TIE)


def one_hot(batch: Batch) -> Array:
    return (batch.y[:, None] == np.arange(len(batch.classes))[:, None]).astype(float)

"""What a learner does when its labels change a little: one is left out, or swapped with a test row."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from boundlab.core.arrays import TIE, Array, slices
from boundlab.learners.left_out import LeftOut
from boundlab.simulation.designs import capped_comb
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits

_MOST_DENSE = 5000  # points, for a closed form
_ENTRIES = 1 << 19  # predictions held at once
_REAL_DOUBT = 1e-8  # of the largest target
_MOST_EXACT_FITS, _SEARCH_FITS, _SWAPS = 2 * 10**6, 4000, 16


def closed_form(experiment: Experiment) -> LeftOut | None:
    """A subclass of the user's may fit in another way than the learner that it extends."""
    learner = experiment.learner
    if learner.is_users or experiment.pool.n > _MOST_DENSE:
        return None
    return experiment.once("left out", lambda: learner.left_out(experiment.bare))


def _losses(experiment: Experiment, predictions: Array, rows: Array | slice = slice(None)) -> Array:
    """On the scale on which no loss exceeds 1."""
    learner, answers = experiment.learner, experiment.answers[rows]
    if not learner.regression:
        return np.asarray(predictions != answers, dtype=float)
    return np.minimum(learner.losses(predictions, answers) / (learner.largest_loss or 1), 1)


@dataclass(frozen=True)
class LeaveOneOut:
    """Measures `loo_risk`: the mean loss of the labeled rows, each in the fit on the others."""

    experiment: Experiment

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        experiment, (count, m) = self.experiment, train.shape
        predictions, settled = np.zeros(train.shape), np.zeros(train.shape, dtype=bool)
        if scores_of := closed_form(experiment):
            for index, rows in enumerate(train):
                predictions[index], settled[index] = self._by_closed_form(scores_of, rows)
        splits, places = np.nonzero(~settled)
        for some in slices(len(splits), _ENTRIES // experiment.pool.n):
            split, place = splits[some], places[some]
            others = train[split][np.arange(m) != place[:, None]].reshape(-1, m - 1)
            labels = experiment.solve(others, seeds[split], planned * len(splits) // count + 1).labels
            predictions[split, place] = labels[np.arange(len(split)), train[split, place]]
        return {"loo_risk": _losses(experiment, predictions, train).mean(axis=1)}

    def _by_closed_form(self, scores_of: LeftOut, rows: Array) -> tuple[Array, Array]:
        """The predictions, and which of them rounding leaves no doubt about."""
        learner, y = self.experiment.learner, self.experiment.answers[rows]
        if learner.regression:
            scores, doubt = scores_of(rows, y[:, None])
            clipped = np.clip(scores[:, 0], *(learner.target_range or (-np.inf, np.inf)))
            return clipped, doubt <= _REAL_DOUBT * abs(y).max()
        targets = np.eye(len(self.experiment.pool.classes) + 1)[y]  # with a spare class, so that there is a second
        scores, doubt = scores_of(rows, targets)
        scores = np.where(targets.sum(axis=0) > targets, scores, -np.inf)
        second, first = np.sort(scores)[:, -2:].T
        return scores.argmax(axis=1), first - second > 2 * (doubt + TIE * abs(first))


@dataclass(frozen=True)
class RiskOfOneFewer:
    """Measures the risk of the fit on all labels but the last, on the n - m + 1 rows that it was not fitted on."""

    experiment: Experiment

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        losses = _losses(self.experiment, self.experiment.predict(train[:, :-1], seeds, planned).labels)
        np.put_along_axis(losses, train[:, :-1], 0, axis=1)
        return {"risk": losses.sum(axis=1) / (losses.shape[1] - train.shape[1] + 1)}


def largest_swap(experiment: Experiment, run: Run) -> tuple[float, bool]:
    """The most that one swap changes the loss at any row, and whether that is exact. If not, it is a lower limit.

    Two splits that differ by a swap share m - 1 rows. So this takes sets of that many, and tries rows to complete them.
    """
    if not experiment.learner.regression and np.ptp(run.train_errors + run.test_errors):
        return 1.0, True  # swaps lead from any split to any other, so one of them changes a label
    splits = run.splits
    n, m, largest = splits.n, splits.m, 0.0
    if not (splits.exhaustive and capped_comb(n, m - 1) * (n - m + 1) <= _MOST_EXACT_FITS):
        largest = _searched_swap(experiment, splits)
        return largest, largest == 1
    for kept in map(np.array, combinations(range(n), m - 1)):
        completions = np.setdiff1d(np.arange(n), kept)
        largest = max(largest, float(np.ptp(_completed(experiment, kept, completions), axis=0).max()))
        if largest == 1:
            break
    return largest, True


def _searched_swap(experiment: Experiment, splits: Splits) -> float:
    """Try random swaps, and go on from the best one so far: with other rows to swap, and with other rows to keep."""
    rng, n, m = np.random.default_rng(splits.seed), splits.n, splits.m
    order, largest = rng.permutation(n), 0.0  # the rows that are kept, then the two that are swapped
    for _ in range(math.ceil(min(_SEARCH_FITS, splits.count) / _SWAPS)):
        tried = order.copy()
        if m > 1 and n > m + 1 and rng.random() < 0.5:
            places = [rng.integers(m - 1), rng.integers(m + 1, n)]
            tried[places] = tried[places[::-1]]
        rng.shuffle(tried[m + 1 :])
        completions = tried[m - 1 : m - 1 + _SWAPS]
        losses = _completed(experiment, tried[: m - 1], completions)
        row = np.ptp(losses, axis=0).argmax()
        if (change := float(np.ptp(losses[:, row]))) >= largest:
            ranked = np.argsort(losses[:, row])
            completions[:] = completions[np.roll(ranked, 1)]  # the two extremes first
            order, largest = tried, change
        if largest == 1:
            break
    return largest


def _completed(experiment: Experiment, kept: Array, completions: Array) -> Array:
    """The (completions, n) losses of the fits on the kept rows and one more."""
    train = np.sort(np.c_[np.tile(kept, (len(completions), 1)), completions]).astype(np.int64)
    return _losses(experiment, experiment.solve(train, np.zeros(len(train), np.int64), _SEARCH_FITS).labels)

"""A support vector machine on one pool: its Gram matrix or features, and some two-class problems for each split."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.learners.margins import margin_columns
from boundlab.learners.pool_fit import AllScoresFit, best_classes, one_hot
from boundlab.learners.protocol import Batch, Predictions
from boundlab.learners.svm.annealing import FREE, anneal_each
from boundlab.learners.svm.dual import EXACT, Dual, move_to, new_dual, objective, optimize, restart
from boundlab.learners.svm.features import Features

_OFFSET_SHARE = 0.25  # b0^2, over the mean diagonal entry of the centered kernel
_DRIFT = 1e-13  # of the outputs from K beta, relative to the sum of the terms' sizes
_MAX_TEST_POINTS = 20


@dataclass(frozen=True)
class MarginSpace:
    """One RKHS that the unlabeled pool fixes, in which a machine's outputs are scores and have margins.

    Its kernel is K, centered on the pool and lifted above its negative eigenvalues, plus b0^2 for the offset.
    """

    lift: float  # twice the most that an eigenvalue of K lies below zero
    spread: float  # the mean diagonal entry of the centered and lifted kernel
    largest: float  # entry of K

    @classmethod
    def of(cls, diagonal: Array, mean: float, negative: float) -> Self:
        """From K's diagonal and its mean entry. No eigenvalue of K may be below zero by more than `negative`."""
        return cls(2 * negative, max(0.0, diagonal.mean() - mean) + 2 * negative, diagonal.max())

    def margins(self, batch: Batch, scores: Array, weights: Array) -> dict[str, Array]:
        """From (B, classes, n) scores K beta + b and their beta. A class without a label has the score -inf."""
        present, n = np.isfinite(scores[:, :, :1]), scores.shape[2]
        if not present.all():
            scores = np.where(present, scores, 0)
        counts, squared_weights = present.sum(axis=(1, 2)), np.vecdot(weights, weights).sum(axis=1)
        doubts = 2 * TIE * np.maximum(1, np.maximum(scores.max(axis=(1, 2)), -scores.min(axis=(1, 2))))
        doubts += _DRIFT * self.largest * np.sqrt(counts * n * squared_weights)
        # Each beta sums to 0, so beta'f is beta'K beta. The mean over the classes is taken off at the end.
        common = np.vecdot(weights.sum(axis=1), scores.sum(axis=1)) / counts
        squared_norms = np.vecdot(weights, scores).sum(axis=1) - common + self.lift * squared_weights
        doubts[squared_norms < 0] = np.inf  # the kernel is not what it must be
        offsets = _less_their_mean(scores.mean(axis=2, keepdims=True), present)[:, :, 0]
        squared_sizes = (1 + _OFFSET_SHARE) * (self.spread * squared_norms + (offsets**2).sum(axis=1) / _OFFSET_SHARE)
        labeled = _less_their_mean(np.take_along_axis(scores, batch.train[:, None], axis=2), present)
        u = max(1, n - batch.train.shape[1])
        return margin_columns(labeled, batch.y, sizes=np.sqrt(abs(squared_sizes)), doubts=doubts, u=u)


def _less_their_mean(values: Array, present: Array) -> Array:
    """A class without a label takes the mean of the others. So it never leads, as in the fit, and costs no norm."""
    return np.where(present, values - values.mean(axis=1, where=present, keepdims=True), 0)


@dataclass
class MachineFit(AllScoresFit):
    K: Array  # empty if there are features
    features: Features | None
    diagonal: Array
    margin_space: MarginSpace
    C: float
    C_star: float = 0.0
    positive_fraction: float | str | None = None
    exact: bool = False

    def __post_init__(self) -> None:
        self.n = len(self.diagonal)

    def _solve_part(self, batch: Batch) -> Predictions:
        if len(batch.classes) > 2 and not isinstance(self.positive_fraction, str | None):
            raise InputError(
                f"A number as positive_fraction needs two classes, and the pool has {len(batch.classes)}. "
                "Use 'labeled' or None, or keep two classes."
            )
        # Each class that has a label goes against the rest. Of just two, the first mirrors the second.
        indicators = one_hot(batch)
        present = indicators.max(axis=2) > 0
        counts, first = present.sum(axis=1), present.argmax(axis=1)
        solved, alone, mirrored = present.copy(), np.flatnonzero(counts == 1), np.flatnonzero(counts == 2)
        solved[counts <= 2, first[counts <= 2]] = False
        splits = solved.nonzero()[0]
        f, beta, objectives, hats = self._separate(batch.train[splits], 2 * indicators[solved] - 1)
        scores = np.full((*present.shape, self.n), -np.inf)
        weights = np.zeros(scores.shape)
        scores[solved], weights[solved], second = f, beta, counts[splits] == 2
        scores[mirrored, first[mirrored]], weights[mirrored, first[mirrored]] = -f[second], -beta[second]
        scores[alone] = -1
        scores[alone, first[alone]] = 1
        kept = scores.transpose(0, 2, 1) if batch.wants_scores else None
        losses = {"objective": objectives, "hat_loss": hats}
        columns = {name: np.bincount(splits, values, len(batch)).astype(float) for name, values in losses.items()}
        columns |= self.margin_space.margins(batch, scores, weights)
        return Predictions(*best_classes(scores), kept, columns)

    def _separate(self, train: Array, signs: Array) -> tuple[Array, Array, Array, Array]:
        """For each problem: f = K beta + b on every point, beta, the objective, and the hat loss on the test points."""
        (count, m), n = train.shape, self.n
        shares = (signs > 0).mean(axis=1) if self.positive_fraction == "labeled" else self.positive_fraction
        positives = np.full(count, FREE)
        if shares is not None:
            positives[:] = np.rint(np.asarray(shares, dtype=float) * (n - m))
        dual, found, offsets = new_dual(self.K, self.features, self.diagonal), np.empty((2, count, n)), np.empty(count)
        if self.exact and self.C_star:
            for problem in range(count):
                restart(dual, train[problem], signs[problem], self.C)
                offsets[problem] = _search(dual, np.flatnonzero(dual.costs == 0), positives[problem], self.C_star)
                found[:, problem] = dual.beta, dual.outputs
        else:
            test = np.empty(n - m, np.int64)
            anneal_each(dual, train, signs, float(self.C), positives, float(self.C_star), test, found, offsets)
        if np.isnan(offsets).any():
            raise InputError(
                f"Rounding swamps the SVM: the kernel reaches {self.diagonal.max():.3g} and the cost "
                f"{max(self.C, self.C_star):.3g}. Standardize the features, or lower C and C_star."
            )
        f = found[1] + offsets[:, None]
        hats = np.maximum(0, 1 - np.abs(f))
        np.put_along_axis(hats, train, 0, axis=1)
        return f, found[0], objective(*found), hats.sum(axis=1)


def _search(dual: Dual, test: Array, positives: int, C_star: float) -> float:
    """Leave `dual` at the best labeling of the test points, found by branch and bound. Return the offset b."""
    if len(test) > _MAX_TEST_POINTS:
        raise InputError(
            f"The exact TSVM searches 2^u labelings, so u must be at most {_MAX_TEST_POINTS}, got {len(test)}. "
            "Leave out exact=True to use the heuristic."
        )
    best_value, best_signs = np.inf, dual.signs.copy()

    def solve(assigned: int) -> float:
        dual.costs[test] = np.where(np.arange(len(test)) < assigned, C_star, 0)
        move_to(dual, dual.beta.copy())
        return optimize(dual, EXACT)

    def explore(assigned: int, positives_so_far: int) -> None:
        nonlocal best_value, best_signs
        if positives != FREE and not 0 <= positives - positives_so_far <= len(test) - assigned:
            return
        offset = solve(assigned)
        value = float(objective(dual.beta, dual.outputs))  # more points can only add to it
        if value >= best_value * (1 - TIE):
            return
        if assigned == len(test):
            best_value, best_signs = value, dual.signs.copy()
            return
        likelier = 1 if dual.outputs[test[assigned]] + offset > 0 else -1
        for sign in (likelier, -likelier):
            dual.signs[test[assigned]] = sign
            explore(assigned + 1, positives_so_far + (sign > 0))

    explore(0, 0)
    dual.signs[:] = best_signs
    return solve(len(test))

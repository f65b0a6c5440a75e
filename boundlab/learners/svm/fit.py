"""A support vector machine on one pool: the Gram matrix once, then a two-class problem or several for each split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.choice import best_classes, one_hot
from boundlab.learners.pool_fit import AllScoresFit
from boundlab.learners.protocol import Batch, Predictions
from boundlab.learners.svm.annealing import FREE, anneal_each
from boundlab.learners.svm.dual import new_dual, objective, restart
from boundlab.learners.svm.geometry import Geometry
from boundlab.learners.svm.search import search


@dataclass
class MachineFit(AllScoresFit):
    K: Array
    geometry: Geometry
    C: float
    C_star: float = 0.0
    positive_fraction: float | str | None = None
    exact: bool = False

    @cached_property
    def diagonal(self) -> Array:
        return self.K.diagonal().copy()

    def _n_rows(self) -> int:
        return len(self.K)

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
        scores = np.full((*present.shape, len(self.K)), -np.inf)
        weights = np.zeros(scores.shape)
        scores[solved], weights[solved], second = f, beta, counts[splits] == 2
        scores[mirrored, first[mirrored]], weights[mirrored, first[mirrored]] = -f[second], -beta[second]
        scores[alone] = -1
        scores[alone, first[alone]] = 1
        kept = scores.transpose(0, 2, 1) if batch.wants_scores else None
        losses = {"objective": objectives, "hat_loss": hats}
        columns = {name: np.bincount(splits, values, len(batch)).astype(float) for name, values in losses.items()}
        columns |= self.geometry.margins(batch, scores, weights)
        return Predictions(*best_classes(scores), kept, columns)

    def _separate(self, train: Array, signs: Array) -> tuple[Array, Array, Array, Array]:
        """For each problem: f = K beta + b on every point, beta, the objective, and the hat loss on the test points."""
        (count, m), n = train.shape, len(self.K)
        shares = (signs > 0).mean(axis=1) if self.positive_fraction == "labeled" else self.positive_fraction
        positives = np.full(count, FREE)
        if shares is not None:
            positives[:] = np.rint(np.asarray(shares, dtype=float) * (n - m))
        dual, found, offsets = new_dual(self.K, self.diagonal), np.empty((2, count, n)), np.empty(count)
        if self.exact and self.C_star:
            for problem in range(count):
                restart(dual, train[problem], signs[problem], self.C)
                offsets[problem] = search(dual, np.flatnonzero(dual.costs == 0), positives[problem], self.C_star)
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

"""A support vector machine on one pool: the Gram matrix once, then a two-class problem or several for each split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.choice import best_classes
from boundlab.learners.protocol import Batch, Fit, Predictions
from boundlab.learners.svm.annealing import FREE, anneal
from boundlab.learners.svm.dual import EXACT, new_dual, objective, optimize
from boundlab.learners.svm.geometry import Geometry
from boundlab.learners.svm.search import search


@dataclass
class MachineFit(Fit):
    K: Array
    geometry: Geometry
    C: float
    C_star: float = 0.0
    positive_fraction: float | str | None = None
    exact: bool = False

    @cached_property
    def diagonal(self) -> Array:
        return self.K.diagonal().copy()

    def solve(self, batch: Batch) -> Predictions:
        if len(batch.classes) > 2 and not isinstance(self.positive_fraction, str | None):
            raise InputError(
                f"A number as positive_fraction needs two classes, and the pool has {len(batch.classes)}. "
                "Use 'labeled' or None, or keep two classes."
            )
        scores = np.full((len(batch), len(batch.classes), len(self.K)), -np.inf)
        weights, losses = np.zeros(scores.shape), np.zeros((2, len(batch)))
        for split, (train, y) in enumerate(zip(batch.train, batch.y, strict=True)):
            present = np.unique(y)
            if len(present) == 1:
                scores[split], scores[split, present[0]] = -1, 1
                continue
            for code in present[1:] if len(present) == 2 else present:
                scores[split, code], weights[split, code], *found = self._separate(
                    train, np.where(y == code, 1.0, -1.0)
                )
                losses[:, split] += found
            if len(present) == 2:
                scores[split, present[0]] = -scores[split, present[1]]
                weights[split, present[0]] = -weights[split, present[1]]
        kept = scores.transpose(0, 2, 1) if batch.wants_scores else None
        columns = {"objective": losses[0], "hat_loss": losses[1]} | self.geometry.margins(batch, scores, weights)
        return Predictions(*best_classes(scores), kept, columns)

    def _separate(self, train: Array, signs: Array) -> tuple[Array, Array, float, float]:
        """f = K beta + b on every point, beta, the objective, and the hat loss on the test points."""
        dual = new_dual(self.K, self.diagonal, train, signs, self.C)
        test = np.flatnonzero(dual.costs == 0)
        if self.C_star:
            share = (signs > 0).mean() if self.positive_fraction == "labeled" else self.positive_fraction
            positives = FREE if share is None else round(float(share) * len(test))
            offset = (search if self.exact else anneal)(dual, test, positives, self.C_star)
        else:
            offset = optimize(dual, EXACT)
        if np.isnan(offset):
            raise InputError(
                f"Rounding swamps the SVM: the kernel reaches {self.diagonal.max():.3g} and the cost "
                f"{max(self.C, self.C_star):.3g}. Standardize the features, or lower C and C_star."
            )
        f = dual.outputs + offset
        return f, dual.beta, objective(dual), np.maximum(0, 1 - np.abs(f[test])).sum()

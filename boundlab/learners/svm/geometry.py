"""A machine's outputs as scores in one RKHS that the unlabeled pool fixes, and their margins there.

The kernel is K, centered on the pool and lifted above its negative eigenvalues, plus a constant b0^2 for the offset.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.learners.margins import margin_columns
from boundlab.learners.protocol import Batch

_OFFSET_SHARE = 0.25  # b0^2, over the mean diagonal entry of the centered kernel
_DRIFT = 1e-13  # of the outputs from K beta, relative to the sum of the terms' sizes


@dataclass(frozen=True)
class Geometry:
    lift: float  # twice the most that an eigenvalue of K lies below zero
    spread: float  # the mean diagonal entry of the centered and lifted kernel
    largest: float  # entry of K

    @classmethod
    def of(cls, K: Array, rounding: float) -> Self:
        """No eigenvalue of K may be below zero by more than `rounding` times its Frobenius norm."""
        lift = 2 * rounding * float(np.linalg.norm(K))
        return cls(lift, max(0.0, K.diagonal().mean() - K.mean()) + lift, K.diagonal().max())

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

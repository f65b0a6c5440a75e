"""A search for half-spaces that fit the training labels and miss the test labels."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, complement_mask
from boundlab.hypotheses.affine import with_intercept
from boundlab.hypotheses.protocol import Adversary, in_parts

_MAX_RANK = 512  # beyond it, the search keeps to the leading directions
_NOISE = 1e-7  # a smaller singular value, relative to the largest, may be rounding and no direction of the features
_DOUBT = 1e-4  # of the largest score: a point this near the boundary counts in the bound's favor
_STEPS, _STEP_SIZE, _MOMENTUM = 16, 0.6, 0.7
_INSISTENCE = (None, None, 1.0, 8.0)  # for each stage, the weight of fitting every training label; None for the gap
_OPERATIONS = 1e11  # over all splits
_FEWEST_SPLITS, _MOST_SPLITS = 100, 1000


class HalfSpaceSearch(Adversary):
    """Gradient ascent on the gap between test and training error, with the argmax smoothed to a softmax.

    Every iterate is a member of the class. The later stages insist on the training labels, and so reach the members
    with few training errors that a bound other than "training risk plus a slack" is weakest on.
    """

    complete = False

    def __init__(self, points: Matrix, answers: Array, n_classes: int, name: str) -> None:
        self.name, self._points = name, points
        self._is_answer = (answers == np.arange(n_classes)[:, None])[:, None]  # (classes, 1, n)

    def affordable_splits(self, m: int) -> float:
        rank = min(self._points.shape[1] + 1, _MAX_RANK)
        each = len(_INSISTENCE) * _STEPS * self._is_answer.size * (4 * rank + 200)
        return min(max(_OPERATIONS / each, _FEWEST_SPLITS), _MOST_SPLITS)

    def most_test_errors(self, train: Array) -> Array:
        return np.vstack([self._search(part) for part in in_parts(train, 16 * self._is_answer.size)])

    @cached_property
    def _basis(self) -> Array:
        """(rank, n): orthogonal affine functions of the features, each of mean square 1."""
        from sklearn.utils.extmath import randomized_svd

        affine, n = with_intercept(self._points), self._points.shape[0]
        affine = affine @ sp.diags_array(1 / abs(affine).max(axis=0).toarray().ravel())
        left, singular, _ = randomized_svd(affine, min(*affine.shape, _MAX_RANK), n_iter=1, random_state=0)
        return np.ascontiguousarray(np.sqrt(n) * left[:, singular > _NOISE * singular[0]].T)

    def _search(self, train: Array) -> Array:
        (splits, m), basis = train.shape, self._basis
        n_classes, _, n = self._is_answer.shape
        labeled = ~complement_mask(train, n)
        most = np.full((splits, m + 1), -1)
        weights, velocity = np.zeros((2, n_classes, splits, len(basis)))
        scores = np.zeros((n_classes, splits, n))
        for insistence in _INSISTENCE:
            for _ in range(_STEPS):
                chances = np.exp(scores - scores.max(axis=0))
                chances /= chances.sum(axis=0)
                right = (chances * self._is_answer).sum(axis=0)
                pull = np.where(labeled, (insistence or right) / m, -right / (n - m))
                ascent = (((self._is_answer - chances) * pull).reshape(-1, n) @ basis.T).reshape(weights.shape)
                length = np.sqrt((ascent**2).sum(axis=(0, 2), keepdims=True))
                velocity = _MOMENTUM * velocity + ascent / np.maximum(length, 1e-12)
                weights += _STEP_SIZE * velocity
                scores = (weights.reshape(-1, len(basis)) @ basis).reshape(scores.shape)
                self._note(scores, labeled, most)
        return most

    def _note(self, scores: Array, labeled: Array, most: Array) -> None:
        """Enter each split's present member under its number of training errors."""
        lead = (scores * self._is_answer).sum(axis=0) - np.where(self._is_answer, -np.inf, scores).max(axis=0)
        doubt = _DOUBT * abs(lead).max(axis=1, keepdims=True)
        train_errors = ((lead <= doubt) & labeled).sum(axis=1)
        test_errors = ((lead < -doubt) & ~labeled).sum(axis=1)
        np.maximum.at(most, (np.arange(len(most)), train_errors), test_errors)

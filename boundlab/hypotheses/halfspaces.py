"""Affine half-spaces: counted in any dimension, listed in one or two, and searched in the others."""

import math
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, complement_mask
from boundlab.core.counting import log_cover
from boundlab.hypotheses.finite import Enumerable, FiniteClass, require_points
from boundlab.hypotheses.geometric import AffineSpan, with_intercept
from boundlab.hypotheses.protocol import Adversary, in_parts
from boundlab.pools import matrices
from boundlab.pools.pool import Pool

_CHEAP_TO_COUNT = 300_000  # labelings
_MAX_RANK = 512  # beyond it, the search keeps to the leading directions
_NOISE = 1e-7  # a smaller singular value, relative to the largest, may be rounding and no direction of the features
_DOUBT = 1e-4  # of the largest score: a point this near the boundary counts in the bound's favor
_STEPS, _STEP_SIZE, _MOMENTUM = 16, 0.6, 0.7
_LEAST_EXPONENT = -25  # far smaller chances would be subnormal numbers, which are slow
_INSISTENCE = (None, None, 1.0, 8.0)  # for each stage, the weight of fitting every training label; None for the gap
_OPERATIONS = 1e11  # over all splits
_FEWEST_SPLITS, _MOST_SPLITS = 100, 1000


class HalfSpaces(Enumerable):
    r"""The labelings of points by affine half-spaces.

    For two classes a member is :math:`\operatorname{sign}(w \cdot x + b)`, and for C classes the argmax of C affine
    scores. They are counted in any dimension, and listed in one or two.

    Parameters
    ----------
    X : array_like or sparse matrix of shape (n, d)
        The points.

    Examples
    --------
    >>> import boundlab as bl
    >>> square = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> len(bl.HalfSpaces(square).enumerated())
    14
    """

    def __init__(self, X: Matrix) -> None:
        self.X: Matrix = matrices.features(X)
        self._span = AffineSpan(self.X)

    def __str__(self) -> str:
        return self._span.name

    @property
    def dimension(self) -> int:
        """The affine rank of the points, or more: only a dependence that holds exactly lowers it."""
        return self._span.dimension

    @property
    def vc_dim(self) -> int:
        return self.dimension + 1

    def log_labelings(self, n_classes: int) -> float:
        n = self.X.shape[0]
        cheap = self.scan_cost(2) <= _CHEAP_TO_COUNT
        two_class = math.log(len(self._listed)) if cheap else float(log_cover(n=n, dimension=self.dimension))
        # An argmax is decided by its pairwise comparisons, and each of those is a half-space.
        return min(math.comb(n_classes, 2) * two_class, n * math.log(n_classes))

    def log_growth(self, points: float, n_classes: int) -> float:
        return math.comb(n_classes, 2) * float(log_cover(n=points, dimension=self.dimension))

    def realizes(self, pool: Pool) -> bool:
        from scipy.optimize import linprog

        points, codes, n_classes = self._span.points[pool.labeled], pool.codes[pool.labeled], len(pool.classes)
        if n_classes < 2:
            return True
        # Centering rounds each entry by a relative eps at most, which the allowance below covers.
        affine = with_intercept(points)
        _, exponents = np.frexp(abs(affine).max(axis=0).toarray().ravel())
        affine = affine @ sp.diags_array(np.ldexp(1.0, -exponents.clip(-999)))  # powers of two scale exactly
        # A row for each point and each wrong class: its own score minus that class's. Class 0 scores zero.
        row, rival = np.nonzero(codes[:, None] != np.arange(n_classes))
        signs = [(codes[row] == c).astype(float) - (rival == c) for c in range(1, n_classes)]
        margins = sp.hstack([sp.diags_array(sign) @ affine[row] for sign in signs], format="csr")
        weights = linprog(np.zeros(margins.shape[1]), -margins, -np.ones(len(row)), bounds=(None, None)).x
        if weights is None:
            return False
        allowance = (len(weights) + 2) * np.finfo(float).eps * (abs(margins) @ abs(weights))
        return bool(np.all(margins @ weights > allowance))

    def scan_cost(self, n_classes: int) -> float:
        return self._span.scan_cost(n_classes)

    def enumerated(self, n_classes: int = 2) -> FiniteClass:
        self._span.require_listable(n_classes)
        return self._listed

    def adversary(self, pool: Pool) -> Adversary | None:
        require_points(self.X.shape[0], pool.n)
        if len(pool.classes) < 2:
            return None
        return super().adversary(pool) or HalfSpaceSearch(self._span.points, pool.codes, len(pool.classes), str(self))

    @cached_property
    def _listed(self) -> FiniteClass:
        return FiniteClass.of(self._span.half_spaces(), str(self), self.vc_dim, half_spaces=True)


class HalfSpaceSearch(Adversary):
    """Gradient ascent on the gap between test and training error, with the argmax smoothed to a softmax.

    Every iterate is a member of the class. The later stages insist on the training labels, and so reach the members
    with few training errors that a bound other than "training risk plus a slack" is weakest on.
    """

    complete = False

    def __init__(self, points: Matrix, answers: Array, n_classes: int, name: str) -> None:
        self.name, self._points = name, points
        self._answers, self._n_classes = answers, n_classes

    def affordable_splits(self, m: int) -> float:
        rank = min(self._points.shape[1] + 1, _MAX_RANK)
        each = len(_INSISTENCE) * _STEPS * self._n_classes * len(self._answers) * (4 * rank + 200)
        return min(max(_OPERATIONS / each, _FEWEST_SPLITS), _MOST_SPLITS)

    def most_test_errors(self, train: Array) -> Array:
        return np.vstack([self._search(part) for part in in_parts(train, 16 * self._n_classes * len(self._answers))])

    @cached_property
    def _basis(self) -> Array:
        """(rank, n): orthogonal affine functions of the features, each of mean square 1."""
        from sklearn.utils.extmath import randomized_svd

        affine, n = with_intercept(self._points), self._points.shape[0]
        affine = affine @ sp.diags_array(1 / abs(affine).max(axis=0).toarray().ravel())
        left, singular, _ = randomized_svd(affine, min(*affine.shape, _MAX_RANK), n_iter=1, random_state=0)
        return np.ascontiguousarray(np.sqrt(n) * left[:, singular > _NOISE * singular[0]].T, dtype=np.float32)

    def _search(self, train: Array) -> Array:
        (splits, m), basis = train.shape, self._basis
        n_classes, n = self._n_classes, len(self._answers)
        labeled, most = ~complement_mask(train, n), np.full((splits, m + 1), -1)
        answers = np.ravel_multi_index(
            (self._answers, np.arange(splits)[:, None], np.arange(n)), (n_classes, splits, n)
        )
        weights, velocity = np.zeros((2, n_classes, splits, len(basis)), np.float32)
        scores, top = np.zeros((n_classes, splits, n), np.float32), np.zeros((splits, n), np.float32)
        for insistence in _INSISTENCE:
            for _ in range(_STEPS):
                scores -= top
                chances = np.exp(scores.clip(_LEAST_EXPONENT, out=scores), out=scores)
                totals = chances.sum(axis=0)
                right = chances.take(answers) / totals
                pull = np.where(labeled, (insistence or right) / m, -right / (n - m))
                chances *= -pull / totals
                chances.put(answers, (1 - right) * pull)
                ascent = (chances.reshape(-1, n) @ basis.T).reshape(weights.shape)
                length = np.sqrt((ascent**2).sum(axis=(0, 2), keepdims=True))
                velocity = _MOMENTUM * velocity + ascent / np.maximum(length, 1e-12)
                weights += _STEP_SIZE * velocity
                scores = (weights.reshape(-1, len(basis)) @ basis).reshape(scores.shape)
                top = _note(scores, answers, labeled, most)
        return most


def _note(scores: Array, answers: Array, labeled: Array, most: Array) -> Array:
    """Enter each split's present member under its number of training errors. Return the top score at each point."""
    own = scores.take(answers)
    scores.put(answers, -np.inf)
    rival = scores.max(axis=0)
    scores.put(answers, own)
    lead = own - rival
    doubt = _DOUBT * abs(lead).max(axis=1, keepdims=True)
    train_errors = ((lead <= doubt) & labeled).sum(axis=1)
    test_errors = ((lead < -doubt) & ~labeled).sum(axis=1)
    np.maximum.at(most, (np.arange(len(most)), train_errors), test_errors)
    return np.asarray(np.maximum(own, rival))

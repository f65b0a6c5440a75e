"""Classification by ridge regression on one-hot labels.

A point far from the labels has tiny scores, which still decide its label. So rounding never makes a tie: a label that
it leaves in doubt is worked out again, on that point's own scale and in extended precision.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import TIE, Array, dense, slices
from boundlab.core.compiled import compiled
from boundlab.learners.linear_algebra import largest_in_rows
from boundlab.learners.pool_fit import PoolFit, one_hot
from boundlab.learners.protocol import Batch, Fit, Flag, Predictions
from boundlab.learners.ridge import RidgeLearner, RidgeSolver
from boundlab.pools.kernels import FAINT, Blocks, without_cancelled
from boundlab.pools.matrices import squared_norms
from boundlab.pools.pool import Pool

_SCORES_HELD = 1 << 18
_ROUNDING = 8 * np.finfo(float).eps  # in a sum, relative to the sum of its terms' sizes
_UNDERFLOW = 1e-290
_MOST_REFINEMENTS = 6  # each gains four digits or more, since the solver refuses a worse condition
_IN_DOUBT = 255  # in place of a flag


@dataclass(frozen=True)
class RidgeClassifier(RidgeLearner):
    r"""Fit kernel ridge regression to each class's indicator, and take the class with the largest score.

    Parameters
    ----------
    kernel : Kernel or callable, optional
        By default the pool's Gram matrix, else diffusion on its graph, else `RBF`. ``Propagated(hops=2)`` gives SGC.
    ridge : float, optional
        Added to the diagonal of K, as `alpha` is in scikit-learn's RidgeClassifier.

    Notes
    -----
    With T the training rows and Y their one-hot labels, the scores are
    :math:`K_{\cdot T} (K_{TT} + \mathrm{ridge} \cdot I)^{-1} Y`. There is no intercept. A class without a training
    label is never predicted.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[1.0, 0.0], [0.0, 1.0], [0.2, 0.9]], ["a", "b", None])
    >>> bl.predict(pool, bl.RidgeClassifier(bl.Linear())).scores[2].round(6).tolist()
    [0.1, 0.45]
    """

    thread_safe = True

    def prepare(self, pool: Pool) -> Fit:
        return _OneHotFit(self._solver(pool), pool.n)


@dataclass(frozen=True)
class _OneHotFit(PoolFit):
    solver: RidgeSolver
    n: int

    def _solve(self, batch: Batch) -> Predictions:
        n, n_classes = self.n, len(batch.classes)
        labels = np.empty((len(batch), n), np.int32)
        flags = np.empty((len(batch), n), np.uint8)
        kept = np.empty((len(batch), n, n_classes)) if batch.wants_scores else None
        for some in slices(len(batch), _SCORES_HELD // (n * n_classes)):
            scores = self._label(batch.train[some], one_hot(batch.select(some)), labels[some], flags[some])
            if kept is not None:
                kept[some] = scores.transpose(0, 2, 1)
        return Predictions(labels, flags, kept)

    @np.errstate(over="ignore", invalid="ignore")  # an infinite error only leaves labels in doubt
    def _label(self, train: Array, targets: Array, labels: Array, flags: Array) -> Array:
        """Fill in the labels and flags, and return the (B, classes, n) scores."""
        scores, _, weights, diagonal = self.solver.solve(train, targets)
        competing = targets.sum(axis=2) > 0
        anywhere, relative = self._error_bounds(train.shape[1], weights, diagonal)
        errors = np.repeat(anywhere[:, None], scores.shape[2], axis=1)
        _label_by_scores(scores, competing, errors, labels, flags)
        if flags.max() == _IN_DOUBT and self.solver.forms_gram(train.shape[1]) and self._term_sizes is None:
            largest = largest_in_rows(self.solver.gram, train)
            trusted = largest >= (0 if self._scaled_rows is None else FAINT)
            np.fmin(errors, relative[:, None] * largest + _UNDERFLOW, out=errors, where=trusted)
            _label_by_scores(scores, competing, errors, labels, flags)
        for split in np.flatnonzero(flags.max(axis=1) == _IN_DOUBT):
            points = np.flatnonzero(flags[split] == _IN_DOUBT)
            codes = np.flatnonzero(competing[split])
            leading = self._leading(train[split], targets[split, codes], points)
            labels[split, points] = codes[leading.argmax(axis=0)]
            flags[split, points] = np.where(leading.sum(axis=0) > 1, Flag.TIE, Flag.NONE)
        return scores

    def _error_bounds(self, m: int, weights: Array, diagonal: Array) -> tuple[Array, Array]:
        """For each split: the most rounding in any score, and in a point's score over its largest entry in K[:, train].

        Cholesky's method solves a system whose entry (j, k) is off by a rounding of the roots of its diagonal entries
        j and k. That leaves a residual, which the inverse magnifies by at most 1 / ridge.
        """
        ridge, by_features = self.solver.ridge, self.solver.weighs_features(m)
        sides = np.sqrt(m) if by_features else 0  # sums of features are rounded too
        terms = np.vecdot(abs(weights), np.sqrt(diagonal)[:, None]).max(axis=1) + sides
        residuals = _ROUNDING * np.sqrt(diagonal.sum(axis=1)) * terms
        # The inverse takes a row of K to weights no longer than sqrt(k(x, x) / ridge).
        anywhere = residuals * self._longest / (ridge if by_features else np.sqrt(ridge))
        return anywhere + _UNDERFLOW, residuals * np.sqrt(m) / ridge

    def _leading(self, train: Array, targets: Array, points: Array) -> Array:
        """Which classes lead at these points of one split: (classes, points), from (classes, m) targets."""
        rows = self._rows(points, train)
        leading = np.ones((len(targets), len(points)), dtype=bool)
        reached = rows.any(axis=1)
        if not reached.any():
            return leading
        rows = np.ldexp(rows, -np.frexp(abs(rows).max(axis=1, keepdims=True))[1])[reached].T
        weights, last_step = self._refined_weights(train, targets)
        scores, sizes = weights @ rows, abs(weights).astype(float) @ abs(rows)
        if self._term_sizes is not None:  # the rows are rounded sums themselves
            scores = without_cancelled(scores, sizes)
        errors = 4 * (np.finfo(np.longdouble).eps * sizes + abs(last_step @ rows))
        least = (scores - errors).max(axis=0)
        leading[:, reached] = scores + errors >= least - TIE * abs(least)
        return leading

    def _rows(self, points: Array, train: Array) -> Array:
        """What the weights multiply at each of the points, up to a positive factor."""
        if self.solver.weighs_features(len(train)):
            return self._features(points)
        rows = self._block(points, train)
        if self._term_sizes is not None:
            rows = without_cancelled(rows, self._term_sizes(points, train))
        faint = abs(rows).max(axis=1) < FAINT
        if faint.any() and self._scaled_rows is not None:
            rows[faint] = self._scaled_rows(points[faint], train)
        return rows

    def _refined_weights(self, train: Array, targets: Array) -> tuple[Array, Array]:
        """The weights in extended precision, and their last correction, which is about as large as their error."""
        from scipy.linalg import cho_factor, cho_solve

        ridge, by_features = self.solver.ridge, self.solver.weighs_features(len(train))
        rows = self._features(train) if by_features else self._block(train, train)
        system = (rows.T @ rows if by_features else rows) + ridge * np.eye(rows.shape[1])
        factor, rows = cho_factor(system, lower=True), rows.astype(np.longdouble)
        weights, before = np.zeros((len(targets), len(system)), np.longdouble), np.inf
        for _ in range(_MOST_REFINEMENTS):
            misfit = targets - weights @ rows.T
            residual = (misfit @ rows if by_features else misfit) - ridge * weights
            step = cho_solve(factor, residual.T.astype(float)).T
            weights += step
            if abs(step).max() <= _ROUNDING * abs(weights).max() or abs(step).max() > before / 2:
                break
            before = abs(step).max()
        return weights, step

    def _features(self, rows: Array) -> Array:
        assert self.solver.features is not None
        return dense(self.solver.features[rows])

    def _block(self, rows: Array, train: Array) -> Array:
        if self.solver.forms_gram(len(train)):
            return self.solver.gram[np.ix_(rows, train)]
        return np.asarray(self._features(rows) @ self._features(train).T)

    @cached_property
    def _longest(self) -> float:
        features = self.solver.features
        return float(np.sqrt((self.solver.gram.diagonal() if features is None else squared_norms(features)).max()))

    @cached_property
    def _term_sizes(self) -> Blocks | None:
        return self.solver.kernel.term_sizes(self.solver.pool)

    @cached_property
    def _scaled_rows(self) -> Blocks | None:
        return self.solver.kernel.scaled_rows(self.solver.pool)


@compiled
def _label_by_scores(scores: Array, competing: Array, errors: Array, labels: Array, flags: Array) -> None:
    """The best of the (B, classes) competing classes, by (B, classes, n) scores. A tie goes to the first class.

    Two scores tie if they differ by TIE of the larger. A point is _IN_DOUBT if an error as large as its entry in the
    (B, n) `errors` could move a class into or out of a tie for the lead.
    """
    n = scores.shape[2]
    least, leaders, close = np.empty(n), np.empty(n, np.int32), np.empty(n, np.int32)
    for split in range(len(scores)):
        codes, best, error = np.flatnonzero(competing[split]), labels[split], errors[split]
        least[:], leaders[:], close[:] = -np.inf, 0, 0
        for code in codes:
            own = scores[split, code]
            for i in range(n):
                least[i] = own[i] if own[i] > least[i] else least[i]
        for i in range(n):
            least[i] -= TIE * abs(least[i])
        for code in codes[::-1]:
            own = scores[split, code]
            for i in range(n):
                best[i] = np.int32(code) if own[i] >= least[i] else best[i]
                leaders[i] += own[i] >= least[i] - 2 * error[i]
                close[i] += abs(own[i] - least[i]) <= 2 * error[i]
        for i in range(n):
            flags[split, i] = Flag.NONE.value if leaders[i] == 1 else _IN_DOUBT if close[i] else Flag.TIE.value

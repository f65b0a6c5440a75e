"""Empirical risk minimization over an RKHS ball, with the squared loss.

The solution is kernel ridge regression at the one ridge for which its norm equals the radius, or at ridge zero if
that is inside the ball. In an eigenbasis of the subset's Gram matrix the ridge is the root of a scalar equation.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array, complement, complement_mask, dense, native, slices
from boundlab.core.errors import InputError
from boundlab.learners.pool_fit import FitByFunction, PoolOracle
from boundlab.learners.protocol import Batch, Fit, KernelBall, Learner, Predictions
from boundlab.pools.graph_kernels import natural_kernel
from boundlab.pools.kernels import KernelLike
from boundlab.pools.pool import Pool

_FEW_FEATURES = 100
_OUT_OF_REACH = 10  # with targets this many times the ball's reach, no fit removes a fifth of the squared loss
_EPS = np.finfo(float).eps
_ENTRIES = 1 << 21  # numbers held at once in each work array
_DIRECT_SIZE = 48  # up to here a full eigendecomposition beats an iteration
_CHECKPOINTS = (12, 20, 30, 44, 64, 96, 144)  # Lanczos steps after which convergence is tested
_ACCURACY = 1e-11  # of the predictions, relative to the targets

Solution = tuple[Array, Array]  # (B, n) predictions and (B,) RKHS norms


@dataclass(frozen=True)
class KernelERM(Learner):
    r"""Least squares over an RKHS ball.

    It takes the function of norm at most `radius` with the least squared training error; of several, the shortest.

    Parameters
    ----------
    kernel : Kernel or callable, optional
        By default the pool's Gram matrix, else diffusion on its graph, else `RBF`.
    radius : float, optional
        The largest RKHS norm.

    Notes
    -----
    There is no intercept, and :math:`\lvert f(x) \rvert \leq \mathrm{radius} \sqrt{k(x, x)}`: center the targets, and
    choose a radius on their scale. Targets far beyond that reach are refused; see `Pool.with_standardized_targets`. A
    run has the columns `rkhs_norm` and `excess_risk`.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool = bl.Pool([[1.0], [2.0], [3.0]], [2.0, 4.0, None])
    >>> bl.predict(pool, bl.KernelERM(bl.Linear(), radius=1.5)).labels.round(6).tolist()
    [1.5, 3.0, 4.5]
    """

    kernel: KernelLike | None = None
    radius: float = 1.0

    regression = True
    thread_safe = True

    def __post_init__(self) -> None:
        checks.positive_number("radius", self.radius)

    def resolved(self, pool: Pool) -> Self:
        return replace(self, kernel=natural_kernel(pool, self.kernel))

    def prepare(self, pool: Pool) -> Fit:
        return FitByFunction(pool.n, partial(_least_squares, self._ball(pool)), regression=True)

    def answers(self, pool: Pool) -> Array:
        targets = super().answers(pool)
        size = math.sqrt(np.nanmean(targets.astype(float) ** 2))
        unit = math.sqrt(max(0.0, natural_kernel(pool, self.kernel).mean_diagonal(pool)))
        # A radius below 1 shrinks the fit on purpose, and for the zero kernel no scale is better than another.
        if unit and size > _OUT_OF_REACH * unit * max(self.radius, 1):
            raise InputError(
                f"The targets are far out of the ball's reach: their root mean square is {size:.3g}, and no function "
                f"of norm {self.radius:g} has more than {self.radius * unit:.3g}. Standardize them with "
                "--standardize-targets (pool.with_standardized_targets()), or give a radius near "
                f"{size / unit:.3g} with --radius (radius=)."
            )
        return targets

    def kernel_ball(self, pool: Pool) -> KernelBall:
        return KernelBall(natural_kernel(pool, self.kernel), self.radius)

    def baseline(self) -> Learner:
        """The fit depends on the labeled points alone, so it is its own supervised baseline."""
        return self

    def test_oracle(self, pool: Pool) -> Callable[[Array], Array]:
        ball, targets = self._ball(pool), self.answers(pool).astype(float)

        def least_test_risk(train: Array) -> Array:
            test = complement(train, pool.n)
            predictions, _ = ball.fit(test, targets[test])
            return np.asarray(self.losses(predictions, targets).mean(axis=1, where=complement_mask(train, pool.n)))

        return PoolOracle(pool.n, least_test_risk)

    def _ball(self, pool: Pool) -> "FeatureBall | GramBall":
        kernel = natural_kernel(pool, self.kernel)
        F = native(kernel.feature_map(pool))
        if F is not None and (F.shape[1] <= _FEW_FEATURES or pool.n > checks.MAX_DENSE_POINTS):
            return FeatureBall(np.ascontiguousarray(dense(F)), self.radius)
        return GramBall(native(kernel.gram(pool)), self.radius)


@dataclass(frozen=True, eq=False)
class FeatureBall:
    """{F w : |w| <= radius}. Singular values keep the digits that the Gram matrix of unscaled features loses."""

    F: Array
    radius: float

    def fit(self, rows: Array, y: Array) -> Solution:
        return _in_chunks(self._fit, rows, y, entries=rows.shape[1] * self.F.shape[1])

    def _fit(self, rows: Array, y: Array) -> Solution:
        left, singular, right = np.linalg.svd(self.F[rows], full_matrices=False)
        singular[singular <= max(left.shape[1:]) * _EPS * singular[:, :1]] = 0
        dual, norms, _ = shrink(singular**2, _times(y, left), self.radius)
        return _times(singular * dual, right) @ self.F.T, norms


@dataclass(frozen=True, eq=False)
class GramBall:
    """{K a : a'K a <= radius^2}."""

    K: Array
    radius: float

    def fit(self, rows: Array, y: Array) -> Solution:
        size = rows.shape[1]
        if size <= _DIRECT_SIZE:
            dual, norms = _in_chunks(self._decompose, rows, y, entries=size**2)
        else:
            entries = size * (_CHECKPOINTS[-1] if self._is_large(size) else max(size, _CHECKPOINTS[-1]))
            dual, norms = _in_chunks(self._iterate, rows, y, entries=entries // 4)
            if (hard := np.isnan(norms)).any():
                dual[hard], norms[hard] = _in_chunks(self._decompose, rows[hard], y[hard], entries=size**2)
        return self._predict(rows, dual), norms

    def _is_large(self, size: int) -> bool:
        """Whether one product with all of K, for the whole batch, beats a product with each subset's own block."""
        return 3 * size > len(self.K)

    def _blocks(self, rows: Array) -> Array:
        return np.asarray(self.K.take(rows[:, :, None] * len(self.K) + rows[:, None, :]))

    def _predict(self, rows: Array, dual: Array) -> Array:
        if 16 * rows.shape[1] < len(self.K):
            return np.array([weights @ self.K[subset] for subset, weights in zip(rows, dual, strict=True)])
        spread = np.zeros((len(rows), len(self.K)))
        np.put_along_axis(spread, rows, dual, axis=1)
        return spread @ self.K

    def _decompose(self, rows: Array, y: Array) -> Solution:
        values, vectors = np.linalg.eigh(self._blocks(rows))
        noise = np.maximum(rows.shape[1] * _EPS * values[:, -1:], -2 * values[:, :1])
        dual, norms, _ = shrink(np.where(values > noise, values, 0), _times(y, vectors), self.radius)
        return _times(dual, vectors.mT), norms

    def _iterate(self, rows: Array, y: Array) -> Solution:
        """Lanczos from y, which serves every ridge at once. A norm is NaN where it does not reach full accuracy."""
        count, size = rows.shape
        dual = np.zeros(rows.shape)
        norms = np.full(count, np.nan)
        lengths = np.linalg.norm(y, axis=1)
        checkpoints = [steps for steps in _CHECKPOINTS if 2 * steps <= size]
        blocks = None if self._is_large(size) else self._blocks(rows)
        basis = np.empty((count, checkpoints[-1], size))
        alpha, beta = np.empty((2, count, checkpoints[-1]))
        vector, pending = _scaled(y, lengths), np.arange(count)
        for step in range(1, checkpoints[-1] + 1):
            basis[:, step - 1], known = vector, basis[:, :step]
            if blocks is None:
                image = np.take_along_axis(self._predict(rows, vector), rows, axis=1)
            else:
                image = _times(vector, blocks)
            alpha[:, step - 1] = np.vecdot(image, vector)
            for _ in range(2):
                image -= _times(_times(image, known.mT), known)
            length = np.linalg.norm(image, axis=1)
            beta[:, step - 1] = length * (length > 1e-14 * alpha[:, :step].max(axis=1))  # else the space is complete
            vector = _scaled(image, beta[:, step - 1])
            if step in checkpoints:
                found, norm, done = self._project(alpha[pending, :step], beta[pending, :step], lengths[pending])
                dual[pending[done]] = _times(found[done], known[pending[done]])
                norms[pending[done]] = norm[done]
                if not len(pending := pending[~done]):
                    break
        return dual, norms

    def _project(self, alpha: Array, beta: Array, lengths: Array) -> tuple[Array, Array, Array]:
        """The solution in the Lanczos basis, its norm, and whether its residual proves it accurate."""
        index = np.arange(alpha.shape[1])
        tridiagonal = np.zeros((len(alpha), len(index), len(index)))
        tridiagonal[:, index, index] = alpha
        tridiagonal[:, index[1:], index[:-1]] = beta[:, :-1]
        values, vectors = np.linalg.eigh(tridiagonal)
        values = np.maximum(values, np.finfo(float).tiny ** 0.25)  # none is dropped: the residual covers them all
        dual, norms, ridge = shrink(values, lengths[:, None] * vectors[:, 0], self.radius)
        dual, top = _times(dual, vectors.mT), values[:, -1]
        residual = beta[:, -1] * abs(dual[:, -1])
        accurate = residual * np.sqrt(top) <= _ACCURACY * lengths * np.sqrt(ridge)
        return dual, norms, accurate & (ridge > 1e-6 * top)


def _least_squares(ball: FeatureBall | GramBall, batch: Batch) -> Predictions:
    predictions, norms = ball.fit(batch.train, batch.y.astype(float))
    return Predictions(predictions, columns={"rkhs_norm": norms})


def shrink(values: Array, targets: Array, radius: float) -> tuple[Array, Array, Array]:
    """targets / (values + ridge), its RKHS norm and the ridge. A direction of value zero gets nothing."""
    targets, values = np.where(values > 0, targets, 0), np.where(values > 0, values, 1)
    pull = np.sqrt(values) * abs(targets) / radius
    # 1 / norm is concave in the ridge, so Newton's steps rise to the root from this lower bound and never overshoot.
    ridge = np.maximum(0, (pull - values).max(axis=1, keepdims=True))
    for _ in range(200):
        shares = (pull / (values + ridge)) ** 2
        norm = np.sqrt(shares.sum(axis=1, keepdims=True))
        if not (outside := norm > 1 + 1e-14).any():
            return targets / (values + ridge), radius * norm[:, 0], ridge[:, 0]
        slope = (shares / (values + ridge)).sum(axis=1, keepdims=True)
        ridge += np.divide((norm - 1) * norm**2, slope, out=np.zeros_like(ridge), where=outside)
    raise ArithmeticError("The ridge that meets the radius was not found.")


def _times(vectors: Array, matrices: Array) -> Array:
    """Each row times its own matrix."""
    return np.asarray((vectors[:, None] @ matrices)[:, 0])


def _scaled(vectors: Array, lengths: Array) -> Array:
    return np.asarray(vectors / np.where(lengths > 0, lengths, np.inf)[:, None])


def _in_chunks(solve: Callable[[Array, Array], Solution], rows: Array, y: Array, *, entries: int) -> Solution:
    parts = [solve(rows[some], y[some]) for some in slices(len(rows), _ENTRIES // entries)]
    first, second = map(np.concatenate, zip(*parts, strict=True))
    return first, second

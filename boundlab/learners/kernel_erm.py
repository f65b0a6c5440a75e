"""Empirical risk minimization over an RKHS ball, with the squared loss."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array, complement, complement_mask, dense, native
from boundlab.core.errors import InputError
from boundlab.learners.ball import FeatureBall, GramBall
from boundlab.learners.pool_fit import PoolFit, PoolOracle
from boundlab.learners.protocol import Batch, Fit, KernelBall, Learner, Predictions
from boundlab.pools.graph_kernels import natural_kernel
from boundlab.pools.kernels import KernelLike
from boundlab.pools.pool import Pool

_FEW_FEATURES = 100
_OUT_OF_REACH = 10  # with targets this many times the ball's reach, no fit removes a fifth of the squared loss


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
        return _BallFit(self._ball(pool), pool.n)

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

    def _ball(self, pool: Pool) -> FeatureBall | GramBall:
        kernel = natural_kernel(pool, self.kernel)
        F = native(kernel.feature_map(pool))
        if F is not None and (F.shape[1] <= _FEW_FEATURES or pool.n > checks.MAX_DENSE_POINTS):
            return FeatureBall(np.ascontiguousarray(dense(F)), self.radius)
        return GramBall(native(kernel.gram(pool)), self.radius)


@dataclass(frozen=True)
class _BallFit(PoolFit):
    ball: FeatureBall | GramBall
    n: int

    regression = True

    def _n_rows(self) -> int:
        return self.n

    def _solve(self, batch: Batch) -> Predictions:
        predictions, norms = self.ball.fit(batch.train, batch.y.astype(float))
        return Predictions(predictions, columns={"rkhs_norm": norms})

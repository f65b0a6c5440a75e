"""Spectral bounds reach ERM over an RKHS ball, whose loss constants follow from the pool."""

from collections.abc import Iterator

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import Observations, Trial
from boundlab.core.arrays import Array, native
from boundlab.core.vocabulary import Target
from boundlab.learners.protocol import KernelBall
from boundlab.pools.kernels import FeatureKernel


def by_spectrum(setting: Setting, bound: Bound) -> Iterator[Trial]:
    yield Trial(
        route=Route.KERNEL_SPECTRUM,
        predictor=setting.full_fit_name,
        known=setting.known | setting.shared(_pool_constants),
        requests=(setting.full_fit,),
        observe=lambda run: Observations({Target.EXCESS_RISK: run.excess_risk}),
        supplies=(),
        targets=(Target.EXCESS_RISK,),
    )


def ball_and_diagonal(setting: Setting) -> tuple[KernelBall, Array]:
    """The learner's ball, and k(x, x) on the pool."""
    pool = setting.experiment.bare
    if (ball := setting.experiment.learner.kernel_ball(pool)) is None:
        raise NotApplicable("it is about ERM over an RKHS ball, which is KernelERM")
    kernel = ball.kernel
    diagonal = kernel.diagonal(pool.X) if isinstance(kernel, FeatureKernel) else native(kernel.gram(pool)).diagonal()
    if not diagonal.any():
        raise NotApplicable("the kernel is zero, so the ball holds one function")
    return ball, diagonal.clip(0)


def largest_residual(setting: Setting) -> float:
    """Of any function in the ball, at any point of the pool."""
    ball, diagonal = setting.shared(ball_and_diagonal)
    return float(np.max(ball.radius * np.sqrt(diagonal) + abs(setting.experiment.answers.astype(float))))


def _pool_constants(setting: Setting) -> dict[str, float]:
    pool, m, u = setting.experiment.bare, setting.splits.m, setting.splits.u
    (ball, diagonal), residual = setting.shared(ball_and_diagonal), largest_residual(setting)

    from boundlab.bounds.theorems.spectrum import least_r, one_sided_r
    from boundlab.complexity.spectra import pool_spectrum

    tails = pool_spectrum(pool, ball.kernel, np.array([m, m, u]), np.array([u, m, u]))[0].upper
    r_m, r_u = map(float, one_sided_r(tails / diagonal.max(), m, u))
    return {
        "fixed_point": float(least_r(tails, m, u)[0]),
        "train_fixed_point": r_m,
        "test_fixed_point": r_u,
        "radius": ball.radius,
        "L_0": residual**2,
        "lipschitz": 2 * residual,
        "localization": 1.0,  # the squared loss over a convex class, by the projection inequality
    }

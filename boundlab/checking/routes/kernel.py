"""Spectral bounds reach ERM over an RKHS ball, whose loss constants follow from the pool."""

from collections.abc import Iterator

import numpy as np

from boundlab.bounds.spectrum import least_r, one_sided_r
from boundlab.bounds.statement import Bound
from boundlab.checking.trial import Evidence, NotApplicable, Trial
from boundlab.complexity.fixed_point import pool_spectrum
from boundlab.core.vocabulary import Assumes, Target
from boundlab.learners.kernel_erm import KernelERM
from boundlab.pools.kernels import FeatureKernel


def _pool_constants(trial: Trial, learner: KernelERM) -> dict[str, float]:
    pool, kernel, m, u = trial.subject.bare, learner.kernel, trial.splits.m, trial.splits.u
    assert kernel is not None
    diagonal = kernel.diagonal(pool.X) if isinstance(kernel, FeatureKernel) else kernel.gram(pool).diagonal()
    if not diagonal.any():
        raise NotApplicable("the kernel is zero, so the ball holds one function")
    largest_residual = np.max(learner.radius * np.sqrt(diagonal.clip(0)) + abs(trial.subject.answers.astype(float)))
    tails = pool_spectrum(pool, kernel, np.array([m, m, u]), np.array([u, m, u]))[0].upper
    r_m, r_u = map(float, one_sided_r(tails / diagonal.max(), m, u))
    return {
        "fixed_point": float(least_r(tails, m, u)[0]),
        "train_fixed_point": r_m,
        "test_fixed_point": r_u,
        "radius": learner.radius,
        "L_0": largest_residual**2,
        "lipschitz": 2 * largest_residual,
        "localization": 1.0,  # the squared loss over a convex class, by the projection inequality
    }


def by_spectrum(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    learner, splits = trial.subject.learner, trial.splits
    if not isinstance(learner, KernelERM):
        raise NotApplicable("it is about ERM over an RKHS ball, which is KernelERM")
    constants = trial.once("kernel constants", lambda: _pool_constants(trial, learner))
    yield Evidence(
        route="kernel spectrum",
        predictor=f"the fit on all {splits.m} labels",
        splits=splits,
        inputs={"m": splits.m, "u": splits.u, "n": splits.n, "delta": trial.delta, **constants},
        truth={Target.EXCESS_RISK: trial.full_fit.excess_risk},
        trivial=constants["L_0"],
    )


ROUTES = {Assumes.KERNEL_BALL: by_spectrum}

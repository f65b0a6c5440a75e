"""Bounds that reach least squares over an RKHS ball: by the kernel's spectrum, and by the noise in the targets."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Observations, Setting, Trial, first_splits, on_splits_of
from boundlab.core.arrays import Array, native
from boundlab.core.text import Rounding, rounded
from boundlab.core.vocabulary import Target
from boundlab.learners.protocol import KernelBall
from boundlab.pools.kernels import FeatureKernel
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run

if TYPE_CHECKING:
    from boundlab.complexity.ball_noise import Eigenbasis, Noise

_OF_A_SPLIT = ("train_distortion", "test_distortion", "curvature", "fit_ridge")
_SPLITS = 1000  # each costs two eigendecompositions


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


def _ball_and_diagonal(setting: Setting) -> tuple[KernelBall, Array]:
    """The learner's ball, and k(x, x) on the pool."""
    pool = setting.experiment.bare
    if (ball := setting.experiment.learner.kernel_ball(pool)) is None:
        raise NotApplicable("it is about ERM over an RKHS ball, which is KernelERM")
    kernel = ball.kernel
    diagonal = kernel.diagonal(pool.X) if isinstance(kernel, FeatureKernel) else native(kernel.gram(pool)).diagonal()
    if not diagonal.any():
        raise NotApplicable("the kernel is zero, so the ball holds one function")
    return ball, diagonal.clip(0)


def _largest_residual(setting: Setting) -> float:
    """Of any function in the ball, at any point of the pool."""
    ball, diagonal = setting.shared(_ball_and_diagonal)
    return float(np.max(ball.radius * np.sqrt(diagonal) + abs(setting.experiment.answers.astype(float))))


def _pool_constants(setting: Setting) -> dict[str, float]:
    pool, m, u = setting.experiment.bare, setting.splits.m, setting.splits.u
    (ball, diagonal), residual = setting.shared(_ball_and_diagonal), _largest_residual(setting)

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


def by_noise(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if bound.draws_on(_OF_A_SPLIT):
        yield from setting.shared(_noise_trials)


def _noise_trials(setting: Setting) -> list[Trial]:
    from boundlab.complexity.ball_noise import MAX_POINTS, NoEigenbasis, eigenbasis, noise_in_range, noise_of_targets

    ball, _ = setting.shared(_ball_and_diagonal)
    try:
        basis = setting.experiment.once("eigenbasis", lambda: eigenbasis(setting.experiment.bare, ball.kernel))
    except NoEigenbasis:
        raise NotApplicable(
            f"it needs every eigenvector, which is feasible for up to {MAX_POINTS:,} points or a kernel of low rank"
        ) from None
    targets, fit = setting.experiment.answers.astype(float), setting.full_fit_name
    largest = float(np.max(abs(targets)))
    from_labels, from_range = noise_of_targets(basis, ball.radius, targets), noise_in_range(basis, ball.radius, largest)
    knowing = f"knowing of the others only |y| <= {rounded(largest, '.3g', Rounding.UP)}"
    return [
        _noise_trial(setting, basis, from_labels, Route.POOL_RESIDUALS, fit),
        _noise_trial(setting, basis, from_range, Route.TARGET_RANGE, f"{fit}, {knowing}"),
    ]


def _noise_trial(setting: Setting, basis: "Eigenbasis", noise: "Noise", route: Route, predictor: str) -> Trial:
    from boundlab.complexity.ball_noise import Distortions, Whitened, before_the_split

    (ball, _), m = setting.shared(_ball_and_diagonal), setting.splits.m
    known = before_the_split(basis, noise, m=m, delta=setting.delta, radius=ball.radius)
    measurement = Distortions(Whitened.of(basis, known["ridge"], m), known, setting.experiment)
    request = RunRequest(route.value, measurement, first_splits(setting.splits, _SPLITS), depends_on=setting.delta)
    return Trial(
        route=route,
        predictor=predictor,
        known=setting.known | known | {"L_0": _largest_residual(setting) ** 2},
        requests=(request, setting.full_fit),
        observe=_with_distortions,
        supplies=_OF_A_SPLIT,
        targets=(Target.EXCESS_RISK,),
    )


def _with_distortions(distortions: Run, fit: Run) -> Observations:
    return Observations({Target.EXCESS_RISK: on_splits_of(distortions, fit).excess_risk}, distortions.columns)

"""Bounds in terms of the noise reach least squares over an RKHS ball: from all labels, and from their range alone."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.routes.first_splits import first_splits, on_splits_of
from boundlab.checking.routes.kernel_ball import ball_and_diagonal, largest_residual
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import Observations, Trial
from boundlab.core.text import Rounding, rounded
from boundlab.core.vocabulary import Target
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run

if TYPE_CHECKING:
    from boundlab.complexity.ball_noise import Noise
    from boundlab.complexity.eigenbasis import Eigenbasis

_OF_A_SPLIT = ("train_distortion", "test_distortion", "curvature", "fit_ridge")
_SPLITS = 1000  # each costs two eigendecompositions


def by_noise(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if bound.draws_on(_OF_A_SPLIT):
        yield from setting.shared(_trials)


def _trials(setting: Setting) -> list[Trial]:
    from boundlab.complexity.ball_noise import noise_in_range, noise_of_targets
    from boundlab.complexity.eigenbasis import MAX_POINTS, NoEigenbasis, eigenbasis

    ball, _ = setting.shared(ball_and_diagonal)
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
        _trial(setting, basis, from_labels, Route.POOL_RESIDUALS, fit),
        _trial(setting, basis, from_range, Route.TARGET_RANGE, f"{fit}, {knowing}"),
    ]


def _trial(setting: Setting, basis: "Eigenbasis", noise: "Noise", route: Route, predictor: str) -> Trial:
    from boundlab.complexity.ball_noise import Distortions, before_the_split
    from boundlab.complexity.eigenbasis import Whitened

    (ball, _), m = setting.shared(ball_and_diagonal), setting.splits.m
    known = before_the_split(basis, noise, m=m, delta=setting.delta, radius=ball.radius)
    measurement = Distortions(Whitened.of(basis, known["ridge"], m), known, setting.experiment)
    request = RunRequest(route.value, measurement, first_splits(setting.splits, _SPLITS), depends_on=setting.delta)
    return Trial(
        route=route,
        predictor=predictor,
        known=setting.known | known | {"L_0": largest_residual(setting) ** 2},
        requests=(request, setting.full_fit),
        observe=_with_distortions,
        supplies=_OF_A_SPLIT,
        targets=(Target.EXCESS_RISK,),
    )


def _with_distortions(distortions: Run, fit: Run) -> Observations:
    return Observations({Target.EXCESS_RISK: on_splits_of(distortions, fit).excess_risk}, distortions.columns)

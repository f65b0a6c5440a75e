"""Scores that are a fixed matrix U times the labels, as label spreading's are, have a complexity that U bounds."""

from collections.abc import Iterator
from dataclasses import replace

from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import OF_A_PREDICTOR, Observations, Trial, risks_of
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run

_MAX_POINTS = 3000


def by_linear_scores(setting: Setting, bound: Bound) -> Iterator[Trial]:
    experiment, splits = setting.experiment, setting.splits
    if experiment.learner.linear_scores(experiment.bare) is None:
        raise NotApplicable("the scores are not a fixed matrix times the labels, as label spreading's are")
    if setting.n_classes != 2:
        raise NotApplicable(f"it is about two classes, and the pool has {setting.n_classes}")
    if splits.n > _MAX_POINTS:
        raise NotApplicable(f"it inverts a dense matrix, which is feasible for up to {_MAX_POINTS:,} points")
    yield Trial(
        route=Route.LINEAR_SCORES,
        predictor=f"{setting.full_fit_name}, with margin m / n",
        known=setting.known | {"margin": _margin(setting)},
        requests=(setting.full_fit, setting.shared(_ramp)),
        observe=_with_ramp_risk,
        supplies=(*OF_A_PREDICTOR, "ramp_risk", "frobenius"),
    )


def _margin(setting: Setting) -> float:
    """The score inside a large cluster of one class."""
    return setting.splits.m / setting.splits.n


def _ramp(setting: Setting) -> RunRequest:
    from boundlab.complexity.margins import RampRisk

    return RunRequest("ramp", RampRisk(setting.experiment, _margin(setting)), setting.splits)


def _with_ramp_risk(fit: Run, ramp: Run) -> Observations:
    observed = risks_of(fit)
    further = {"ramp_risk": ramp.ramp_risk, "frobenius": ramp.frobenius[0]}
    return replace(observed, quantities={**observed.quantities, **further})

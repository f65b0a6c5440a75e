"""Bounds on a classifier's margins: its scores lie in an RKHS, or are a fixed matrix times the labels."""

from collections.abc import Iterator
from dataclasses import replace

from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import OF_A_PREDICTOR, Observations, Trial, first_splits, on_splits_of, risks_of
from boundlab.core import checks
from boundlab.core.margins import margin_grid
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run

_TRACE_SHARE = 0.01  # of delta, for a trace that is estimated
_ITERATED_SPLITS = 500

_MAX_POINTS = 3000


def by_margins(setting: Setting, bound: Bound) -> Iterator[Trial]:
    yield setting.shared(_trial)


def _trial(setting: Setting) -> Trial:
    splits, classes = setting.splits, setting.n_classes
    setting.require_classifier()
    if classes < 2:
        raise NotApplicable("a margin needs two classes, and the pool has one")
    # A relative margin is that of the scores scaled to norm 1, under the kernel scaled to tr(K/n) = 1.
    scales = {"radius": 1.0, "trace": 1.0}
    tried = len(margin_grid(splits.m, splits.u, classes))
    trial = Trial(
        route=Route.MARGIN,
        predictor=f"{setting.full_fit_name}, by its margin",
        known=setting.known | scales | {"classes": classes, "margins_tried": tried},
        requests=(setting.full_fit, setting.full_fit),
        observe=_with_margins,
        supplies=(*OF_A_PREDICTOR, "ramp_risk", "margin"),
    )
    return trial if setting.experiment.learner.reports_margins else _from_score_kernel(setting, trial)


def _from_score_kernel(setting: Setting, trial: Trial) -> Trial:
    from boundlab.complexity.margins import KernelMargins

    experiment, splits, miss = setting.experiment, setting.splits, 0.0
    if (kernel := experiment.score_kernel) is None:
        raise NotApplicable("the scores are not known to lie in an RKHS, as those of an SVM or of spreading do")
    if kernel.iterative:
        splits, miss = first_splits(splits, _ITERATED_SPLITS), setting.share_of_delta(_TRACE_SHARE)
    elif splits.n > checks.MAX_DENSE_POINTS:
        raise NotApplicable(
            f"it inverts a dense matrix, which is feasible for up to {checks.MAX_DENSE_POINTS:,} points"
        )
    margins = RunRequest("margins", KernelMargins(experiment, miss), splits, depends_on=miss)
    known = {**trial.known, "delta": setting.delta - miss}
    return replace(trial, known=known, requests=(margins, setting.full_fit), sampled=kernel.iterative)


def _with_margins(margins: Run, fit: Run) -> Observations:
    observed = risks_of(on_splits_of(margins, fit))
    further = {"ramp_risk": margins.ramp_risk, "margin": margins.relative_margin}
    return replace(observed, quantities={**observed.quantities, **further})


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

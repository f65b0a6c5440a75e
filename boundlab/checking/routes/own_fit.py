"""Bounds that reach the fit on all labels directly: by its class, learner, margins, compression or RKHS ball."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.bounds.terms import Term
from boundlab.checking.class_facts import NO_CLUSTERS, own_class
from boundlab.checking.routes.holdout import loss_scale
from boundlab.checking.rows import Route
from boundlab.checking.setting import (
    OF_A_PREDICTOR,
    RISKS,
    NotApplicable,
    NotOffered,
    Observations,
    Setting,
    Trial,
    first_splits,
    on_splits_of,
    risks_of,
)
from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.margins import margin_grid
from boundlab.core.text import Rounding, rounded
from boundlab.core.vocabulary import Assumes, Subject, Target
from boundlab.learners.protocol import KernelBall
from boundlab.pools.kernels import FeatureKernel
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.perturbations import LeaveOneOut, RiskOfOneFewer, closed_form, largest_swap
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment, Risks, pool_inputs
from boundlab.simulation.splits import Splits

if TYPE_CHECKING:
    from boundlab.complexity.ball_noise import Eigenbasis, Noise

_COST = "loo_risk fits %r again without each label: %s fits, where the splits alone take %s."
_WORTH_SAYING = 1000  # fits
_LEAST_SWAP, _SWAPS_TRIED = 1e-6, 12  # of the values that the true one may have
_TRACE_SHARE = 0.01  # of delta, for a trace that is estimated
_ITERATED_SPLITS = 500
_MAX_POINTS = 3000
_OF_A_SPLIT = ("train_distortion", "test_distortion", "curvature", "fit_ridge")
_NOISE_SPLITS = 1000  # each costs two eigendecompositions


def by_class(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if bound.assumes is Assumes.CLUSTERING and _clusters(setting) is None:
        raise NotOffered(NO_CLUSTERS)
    facts = setting.shared(own_class)
    facts.require_hypotheses(bound)
    if bound.target in RISKS:
        known, sampled = facts.quantities(bound)
        yield Trial(
            route=Route.CLASS,
            predictor=f"{setting.full_fit_name}, one of the {facts.hypotheses}",
            known=known,
            requests=(setting.full_fit,),
            observe=_where_consistent if bound.assumes is Assumes.REALIZABLE_CLASS else risks_of,
            sampled=sampled,
            hypotheses=facts.hypotheses,
        )


def by_compression(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A point of each cluster, with its label, rebuilds a clustering. Other learners state their own size."""
    m, classes = setting.splits.m, {"classes": setting.n_classes}
    if (size := _clusters(setting)) is not None:
        for trial in by_class(setting, bound):
            yield replace(trial, known={**trial.known, "compression_size": size} | classes)
    elif (size := setting.experiment.learner.compression_size(m)) is not None:
        setting.require_classifier()
        kept = "each of which it keeps" if size == m else f"of which it keeps {size}"
        yield Trial(
            route=Route.COMPRESSION,
            predictor=f"{setting.full_fit_name}, {kept}",
            known=setting.known | {"compression_size": size} | classes,
            requests=(setting.full_fit,),
        )
    else:
        raise NotOffered("the learner is not known to be rebuilt from a few labeled points")


def _clusters(setting: Setting) -> int | None:
    hypotheses = setting.experiment.hypothesis_class
    return None if hypotheses is None else hypotheses.n_clusters


def _where_consistent(run: Run) -> Observations:
    return replace(risks_of(run), covered=run.train_errors == 0)


def by_learner(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A user's bound for a class comes here too if the learner has none, in case it measures the fit itself."""
    experiment, about_it = setting.experiment, bound.assumes.subject is Subject.LEARNER
    if not about_it and (bound.builtin or experiment.learner.regression or experiment.hypothesis_class is not None):
        return
    if bound.assumes is Assumes.WORST_POOL:
        setting.require_class()
    trial = Trial(
        route=Route.LEARNER if about_it else Route.OWN_TERMS,
        predictor=setting.full_fit_name,
        known=setting.known | ({} if experiment.learner.regression else {"classes": setting.n_classes}),
        requests=(setting.full_fit,),
        loss_scale=loss_scale(setting, bound),
        no_verdict="it is about the hardest pool, not this one" if bound.assumes is Assumes.WORST_POOL else None,
    )
    if not experiment.learner.regression and experiment.hypothesis_class is not None:
        known, sampled = setting.shared(own_class).quantities(bound)
        trial = replace(trial, known={**trial.known, **known}, sampled=sampled, hypotheses=experiment.hypothesis_class)
    takes = bound.parameters.keys() - bound.fixed.keys() - {term.name for term in bound.terms}
    if about_it and bound.target is Target.ONE_FEWER:
        trial = replace(trial, requests=setting.shared(_with_one_fewer), targets=(Target.ONE_FEWER,))
    elif about_it and "loo_risk" in takes:
        trial = replace(trial, requests=(setting.full_fit, setting.shared(_leave_one_out)))
    supplies = (*OF_A_PREDICTOR, "loo_risk") if len(trial.requests) > 1 else OF_A_PREDICTOR
    observe: Callable[..., Observations] = partial(_observed, trial.loss_scale)
    if terms := [term for term in bound.terms if term.of_swaps]:
        if experiment.learner.randomized:
            raise NotApplicable("stability is measured of a deterministic learner, and this one is randomized")
        observe = partial(_with_swaps, observe, terms, experiment, setting.splits)
    yield replace(trial, observe=observe, supplies=(*supplies, *(term.name for term in terms)))


def _with_swaps(
    observe: Callable[..., Observations], terms: Sequence[Term], experiment: Experiment, splits: Splits, *runs: Run
) -> Observations:
    key = "largest swap", splits.m, splits.count, splits.seed, splits.exhaustive
    found, is_exact = experiment.once(key, lambda: largest_swap(experiment, runs[0]))

    def terms_at(swap: float) -> dict[str, float]:
        inputs = {"m": splits.m, "u": splits.u, "largest_swap": swap}
        return {term.name: term(inputs | pool_inputs(experiment, term)) for term in terms}

    possible = () if is_exact else tuple(map(terms_at, np.geomspace(max(found, _LEAST_SWAP), 1, _SWAPS_TRIED)))
    observed = observe(*runs)
    return replace(observed, quantities={**observed.quantities, **terms_at(found)}, possible_terms=possible)


def _leave_one_out(setting: Setting, splits: Splits | None = None) -> RunRequest:
    experiment, splits = setting.experiment, splits or setting.splits
    if not splits.uniform_from(0):
        raise NotApplicable(f"loo_risk needs uniform splits, and {splits.design.why_not_uniform}")
    if splits.m < 2:
        raise NotApplicable("loo_risk needs two labels or more")
    if splits.count * splits.m >= _WORTH_SAYING and closed_form(experiment) is None:
        fits = f"{splits.count * splits.m:,}", f"{splits.count:,}"
        experiment.once((_COST, fits), lambda: logging.getLogger("boundlab").warning(_COST, experiment.learner, *fits))
    return RunRequest("leave-one-out", LeaveOneOut(experiment), splits)


def _with_one_fewer(setting: Setting) -> tuple[RunRequest, ...]:
    """An enumeration is repeated with each of a split's rows last, since to drop the largest would be biased."""
    splits = setting.splits.for_holdout(max(1, setting.splits.m - 1))
    return (
        RunRequest("all labels", Risks(setting.experiment), splits),
        _leave_one_out(setting, splits),
        RunRequest("one fewer", RiskOfOneFewer(setting.experiment), splits),
    )


def _observed(scale: float, fit: Run, left_out: Run | None = None, fewer: Run | None = None) -> Observations:
    """The truth on the loss's own scale, and the quantities for a loss in [0, 1]."""
    found = risks_of(fit)
    quantities = {name: np.minimum(risks / scale, 1) for name, risks in found.quantities.items()}
    quantities |= {} if left_out is None else left_out.columns
    return Observations(found.truth if fewer is None else {Target.ONE_FEWER: scale * fewer.risk}, quantities)


def by_margins(setting: Setting, bound: Bound) -> Iterator[Trial]:
    yield setting.shared(_margin_trial)


def _margin_trial(setting: Setting) -> Trial:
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
    return risks_of(on_splits_of(margins, fit), ramp_risk=margins.ramp_risk, margin=margins.relative_margin)


def by_linear_scores(setting: Setting, bound: Bound) -> Iterator[Trial]:
    yield setting.shared(_ramp_trial)


def _ramp_trial(setting: Setting) -> Trial:
    experiment, splits = setting.experiment, setting.splits
    if experiment.learner.linear_scores(experiment.bare) is None:
        raise NotApplicable("the scores are not a fixed matrix times the labels, as label spreading's are")
    if setting.n_classes != 2:
        raise NotApplicable(f"it is about two classes, and the pool has {setting.n_classes}")
    if splits.n > _MAX_POINTS:
        raise NotApplicable(f"it inverts a dense matrix, which is feasible for up to {_MAX_POINTS:,} points")

    from boundlab.complexity.margins import RampRisk

    margin = splits.m / splits.n  # the score inside a large cluster of one class
    return Trial(
        route=Route.LINEAR_SCORES,
        predictor=f"{setting.full_fit_name}, with margin m / n",
        known=setting.known | {"margin": margin},
        requests=(setting.full_fit, RunRequest("ramp", RampRisk(experiment, margin), splits)),
        observe=_with_ramp_risk,
        supplies=(*OF_A_PREDICTOR, "ramp_risk", "frobenius"),
    )


def _with_ramp_risk(fit: Run, ramp: Run) -> Observations:
    return risks_of(fit, ramp_risk=ramp.ramp_risk, frobenius=ramp.frobenius[0])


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
    splits = first_splits(setting.splits, _NOISE_SPLITS)
    request = RunRequest(route.value, measurement, splits, depends_on=setting.delta)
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

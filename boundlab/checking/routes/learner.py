"""A claim about a learner is tested on its fit on all labels, with that fit's own training risk."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.bounds.terms import Term
from boundlab.checking.class_facts import own_class
from boundlab.checking.routes.holdout import loss_scale
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import OF_A_PREDICTOR, Observations, Trial, risks_of
from boundlab.core.vocabulary import Assumes, Subject, Target
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.perturbations import LeaveOneOut, RiskOfOneFewer, closed_form, largest_swap
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment, Risks, pool_inputs
from boundlab.simulation.splits import Splits

_COST = "loo_risk fits %r again without each label: %s fits, where the splits alone take %s."
_WORTH_SAYING = 1000  # fits
_LEAST_SWAP, _SWAPS_TRIED = 1e-6, 12  # of the values that the true one may have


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

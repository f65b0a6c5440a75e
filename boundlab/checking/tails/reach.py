"""Which method measures which outcome beyond its counts. The choice rests on no draw that the method will use."""

import logging
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import CONVERTIBLE
from boundlab.checking.intervals import Estimates, Tail
from boundlab.checking.measuring import Measurer, Outcome, outcome_of
from boundlab.checking.planning import Attempts
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting, Trial
from boundlab.checking.tails import splitting
from boundlab.checking.tails.counts import Allowance, Union, conditioned
from boundlab.checking.verdicts import Method
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.progress import duration, job_part
from boundlab.core.text import counted
from boundlab.core.vocabulary import Assumes, Status, Target
from boundlab.hypotheses.losses import Errors
from boundlab.simulation.designs import Sampled
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits

_WELL_COUNTED = 50  # splits in a tail of delta
_FAR = 0.005  # a delta from which a union says more of a quantile than fewer splits than those
_FAILING = 1e-300  # the least score of a split on which a claim fails
_DIGITS = 12  # of a score, so that rounding breaks no tie
_COST = "Splitting to delta = %g takes up to %s fits, or %s on one core. It follows %s."


def with_exact_tails(setting: Setting, attempts: Attempts[Outcome]) -> Attempts[Outcome]:
    """The outcomes with what conditioning and the union add to them, and with whose upper limits they inherit."""
    if attempts.bound.sense == "expectation":
        return attempts
    measured = attempts.then(lambda _, outcome: with_class_tail(setting, _with_estimates(setting, outcome)))
    return measured.then(lambda _, outcome: replace(outcome, parent=_parent(outcome, measured.kept)))


def with_class_tail(setting: Setting, outcome: Outcome) -> Outcome:
    """With the far tail of the supremum gap or of the worst consistent member, if that is its truth."""
    trial, delta = outcome.trial, setting.delta
    is_far = outcome.bound.side == "upper" and delta <= _FAR and trial.splits.count * delta < _WELL_COUNTED
    of_a_gap = trial.route is Route.SUPREMUM
    if not (is_far and (of_a_gap or outcome.bound.assumes is Assumes.REALIZABLE_CLASS) and (union := _union(outcome))):
        return outcome
    key = "tail", trial.adversary, of_a_gap
    if key not in setting.made:
        setting.made[key] = union.tail_of_gap(delta) if of_a_gap else union.tail_of_consistent(delta)
    scale = trial.splits.u / trial.splits.n if outcome.target is Target.POOL_RISK else 1
    return replace(outcome, tail=setting.made[key]._replace(scale=scale))


def _with_estimates(setting: Setting, outcome: Outcome) -> Outcome:
    trial = outcome.trial
    if trial.route is Route.HOLD_OUT and not setting.experiment.learner.regression:
        if (allowance := _allowance(outcome)) is None:
            return outcome
        errors = outcome.runs[0].train_errors + outcome.runs[0].test_errors
        estimates, counterexample = conditioned(allowance, errors, setting.delta, side=outcome.bound.side)
        unproved = outcome.bound.status is Status.CONJECTURED
        return replace(outcome, estimates=estimates, counterexample=counterexample if unproved else None)
    union = _union(outcome) if outcome.bound.side == "upper" else None
    allowance = _allowance(outcome) if union else None
    # A draw from the union is worth 1 / mass splits.
    if union and allowance and union.mass(allowance) * trial.splits.count < union.draws:
        return replace(outcome, estimates=union.failure(allowance, setting.delta))
    return outcome


def _union(outcome: Outcome) -> Union | None:
    trial, adversary = outcome.trial, outcome.trial.adversary
    listed = adversary is not None and adversary.complete and isinstance(adversary.losses, Errors)
    if adversary and listed and trial.splits.uniform_from(0) and not outcome.enumerated:
        return Union(adversary, trial.splits.m, trial.splits.seed)
    return None


def _allowance(outcome: Outcome) -> Allowance | None:
    """None unless the number of training errors is all of a split that moves the bound."""
    bound, known = outcome.bound, outcome.trial.known
    constant = {name for name, value in known.items() if outcome.known[name] is value}  # a term may replace one
    if bound.target not in CONVERTIBLE or bound.draws_on(outcome.known) - {*constant, "train_risk"}:
        return None
    try:
        return Allowance.of(bound, known)
    except InputError:  # the user's function is not defined at some number of errors
        return None


def _parent(outcome: Outcome, others: Sequence[Outcome]) -> int | None:
    """The place of the same claim about the hold-out fit, or about the class that holds this fit or its reference."""
    trial = outcome.trial
    for place, other in enumerate(others):
        if trial.route is Route.HOLD_OUT_REFERENCE:
            holds_it = other.trial.route is Route.HOLD_OUT
        else:
            is_member = trial.route in (Route.CLASS, Route.REFERENCE) and trial.hypotheses is not None
            holds_it = is_member and other.trial.hypotheses is trial.hypotheses
        if holds_it and other.estimates:
            return place
    return None


@dataclass(frozen=True)
class _SplitScore:
    """A trial's truth on any splits or, with `overshoot`, by how much its bound fails there."""

    experiment: Experiment
    bound: Bound
    trial: Trial
    planned: int
    overshoot: bool

    def __call__(self, train: Array, seeds: Array) -> Array:
        splits = Splits(design=Sampled(), n=self.trial.splits.n, m=train.shape[1], count=len(train), seed=0)
        with self.experiment.sharing_fits():
            runs = {
                request: Run("", "", splits, request.measurement(train, seeds, self.planned), request.fit_size)
                for request in self.trial.requests
            }
        if not self.overshoot:
            return np.asarray(runs[self.trial.requests[0]].test_risk)
        try:
            outcome = outcome_of(runs, False, self.bound, self.trial)
        except NotApplicable:  # its conditions hold on none of these
            return np.full(len(train), -np.inf)
        by = np.nan_to_num(np.round(outcome.overshoot, _DIGITS), nan=-np.inf, neginf=-np.inf)
        return np.where(outcome.fails, np.maximum(by, _FAILING), np.minimum(by, 0))


def with_splitting(
    setting: Setting, measurer: Measurer, bounds: Sequence[Attempts[Outcome]], named: Collection[Bound]
) -> list[Attempts[Outcome]]:
    """With the far tail of the learner's test risk, and of each claim that is unproved or was `named`."""
    every = [outcome for attempts in bounds for outcome in attempts.kept if not outcome.enumerated]
    every = [outcome for outcome in every if outcome.bound.sense == "probability" and not outcome.trial.no_verdict]
    claims = [outcome for outcome in every if _is_unreached(outcome, setting.delta, named)]
    risks = [outcome for outcome in every if outcome.target is Target.TEST_RISK and outcome.trial.adversary is None]
    risks = [outcome for outcome in risks if outcome.bound.side == "upper"]
    of_full_fit = [outcome for outcome in risks if outcome.trial.route is not Route.HOLD_OUT]
    risks = [outcome for outcome in of_full_fit or risks if len(outcome.truth) * setting.delta < 1]

    planned = (1 + splitting.REPLICATES) * splitting.fits_for(setting.delta)
    score_of = partial(_SplitScore, setting.experiment, planned=planned)
    scores = [score_of(outcome.bound, outcome.trial, overshoot=True) for outcome in claims]
    if risks:
        fit = setting.full_fit if of_full_fit else setting.hold_out
        scores.append(score_of(risks[0].bound, replace(risks[0].trial, requests=(fit,)), overshoot=False))
    if not scores:
        return list(bounds)
    seconds = planned * sum(_seconds_for_a_split(score, setting.splits) for score in scores)
    followed = " and ".join(["the learner's quantile"] * bool(risks) + [counted(len(claims), "claim")] * bool(claims))
    fits = f"{planned * len(scores):,}"
    logging.getLogger("boundlab").warning(_COST, setting.delta, fits, duration(seconds), followed)

    found: dict[int, Outcome] = {}
    for claim, score in zip(claims, scores, strict=False):
        if tail := _climbed(setting, measurer, score):
            found[id(claim)] = replace(claim, estimates=tail.reaching(_FAILING))
    tail = _climbed(setting, measurer, scores[-1]) if risks else None
    found |= {id(outcome): replace(found.get(id(outcome), outcome), tail=tail) for outcome in risks}
    return [attempts.then(lambda _, outcome: found.get(id(outcome), outcome)) for attempts in bounds]


def _is_unreached(outcome: Outcome, delta: float, named: Collection[Bound]) -> bool:
    """The order of the held-out losses is drawn apart from the split, so no walk can follow it."""
    bound, splits = outcome.bound, len(outcome.truth)
    wanted = (bound.status is not Status.PROVED or bound in named) and not bound.needs_order
    is_counted = splits * delta >= _WELL_COUNTED
    says_something = bool(outcome.informative.any()) and not outcome.possible_terms
    return wanted and says_something and not is_counted and outcome.estimates is None and outcome.parent is None


def _seconds_for_a_split(score: _SplitScore, splits: Splits) -> float:
    train, seeds = Sampled().draw(splits.n, splits.m, np.uint64(0), 0, splitting.CHAINS), np.arange(splitting.CHAINS)
    score(train, seeds)  # a learner may prepare itself for so many splits
    began = time.perf_counter()
    score(train, seeds)
    return (time.perf_counter() - began) / len(train)


def _climbed(setting: Setting, measurer: Measurer, score: _SplitScore) -> Tail | None:
    """The replicates are stored and shared out like splits. Stored ones serve only a pilot that comes out the same."""
    n, m, seed = setting.splits.n, setting.splits.m, setting.splits.seed
    climb = splitting.pilot(score, n=n, m=m, delta=setting.delta, seed=seed, goal=_FAILING if score.overshoot else None)
    if climb is None:
        return None
    replicates = Splits(design=Sampled(), n=n, m=m, count=splitting.REPLICATES, seed=seed)
    identity: list[object] = [request.folder_name for request in score.trial.requests]
    identity += [score.bound, score.trial.route, score.trial.known] if score.overshoot else []
    request = RunRequest("splitting", climb, replicates, [identity, climb.stages, climb.values], spot_checked=False)
    with job_part(apart=True):
        columns = dict(zip(climb.values, measurer.run(setting, [request])[0].reaching.T, strict=True))
    return Tail(climb.values, lambda value: Estimates(columns[value], math.inf, Method.SPLITTING))

"""The third step of a check: from outcomes to a bound's values, the evidence on its claim, and a verdict."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from boundlab.bounds.adapting import sees_test_losses
from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import ROUNDING
from boundlab.bounds.terms import STABILITY
from boundlab.checking.intervals import Estimates, Tail, lower_limit, upper_quantile
from boundlab.checking.measuring import Outcome
from boundlab.checking.planning import Attempts
from boundlab.checking.report import Measured, Report
from boundlab.checking.rows import Route, Row, with_quantile
from boundlab.checking.setting import NoVerdict
from boundlab.checking.verdicts import Evidence, Method, Verdict, counted_evidence, miss_for_each, verdict
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Status, Target
from boundlab.simulation.run import Run
from boundlab.storage.chunks import Packed

_NEVER = 1e-15
NO_LIMITS = "a mean needs a range that holds the bound's every value, so state limits=(low, high) (--limits)"
_MOST_POINTS = 10**6  # at which a bound is evaluated to find its range


class Differences(NamedTuple):
    """By how much the truth is beyond the bound on each split, and a range for that which no split has shaped."""

    values: Array
    least: float
    most: float

    def evidence(self, miss: float, *, exact: bool) -> Evidence:
        if exact:
            mean = float(self.values.mean())
            mean = 0.0 if abs(mean) <= ROUNDING * max(1, abs(self.values).max()) else mean
            return Evidence((mean, mean), Method.ENUMERATED)
        low, high = self.least, self.most
        if math.isfinite(self.least):
            low = self.least + lower_limit(self.values - self.least, miss / 2)
        if math.isfinite(self.most):
            high = self.most - lower_limit(self.most - self.values, miss / 2)
        return Evidence((low, high), Method.MEAN)


class _Pending(NamedTuple):
    """What a row's intervals follow from, once the number of rows is known."""

    truth: Array
    enumerated: bool
    estimates: Estimates | None
    tail: Tail | None
    parent: int | None
    differences: Differences | None


def judge(measured_bounds: Iterable[Attempts[Outcome]], delta: float, main_run: Run, runs: dict[str, Run]) -> Report:
    """A row for each route that reaches a bound; failing that, one row with the first reason."""
    rows: list[Row] = []
    measured: Measured = {}
    pending, bound_values, omitted = {}, {}, []
    for attempts in measured_bounds:
        if not attempts.kept:
            word = Verdict.NONE if isinstance(attempts.telling_refusal, NoVerdict) else Verdict.NOT_APPLICABLE
            rows.append(_untested_row(attempts.bound, word, str(attempts.telling_refusal)))
            continue
        omitted += attempts.omissions
        first = len(rows)
        for outcome in attempts.kept:
            row = _counted_row(outcome, delta)
            key: tuple[str | None, ...] = row.route, row.predictor, row.target
            if not np.array_equal(measured.setdefault(key, outcome.truth), outcome.truth):
                key = (*key, row.key)
                measured[key] = outcome.truth
            parent = None if outcome.parent is None else first + outcome.parent
            means = differences(outcome) if row.sense == "expectation" else None
            row = replace(row, reason=_why_no_verdict(outcome, means))
            pending[len(rows)] = _Pending(
                measured[key], outcome.enumerated, outcome.estimates, outcome.tail, parent, means
            )
            bound_values[len(rows)] = Packed.of(outcome.values)
            rows.append(row)

    miss = miss_for_each(2 * len(rows))  # a row has two intervals
    evidence = {place: _evidence(rows[place], each, miss) for place, each in pending.items()}
    for place, each in pending.items():
        own = evidence[place] if each.parent is None else _inheriting(evidence[place], evidence[each.parent])
        rows[place] = with_verdict(rows[place], own, delta)
        rows[place] = with_quantile(rows[place], each.truth, each.tail, delta, miss=miss, exact=each.enumerated)
    return Report(delta, tuple(rows), main_run, runs, measured, tuple(dict.fromkeys(omitted)), _values=bound_values)


def with_verdict(row: Row, evidence: Evidence, delta: float) -> Row:
    """Judge a row that has counts, unless it has a reason against a verdict."""
    if row.reason:
        return row
    of_means, (low, high) = row.sense == "expectation", evidence.interval
    found = verdict(evidence, allowed=0 if of_means else delta, always_trivial=row.always_trivial)
    interval = (0 - high, 0 - low) if of_means and row.side == "lower" else (low, high)
    return replace(row, interval=interval, method=evidence.method, verdict=found)


def _why_no_verdict(outcome: Outcome, means: Differences | None) -> str | None:
    bound, trial = outcome.bound, outcome.trial
    if not trial.splits.uniform_from(trial.scored_from):
        return trial.splits.design.why_not_uniform
    if means and not outcome.exact and np.isinf([means.least, means.most]).all():
        return trial.no_verdict or NO_LIMITS
    for terms in outcome.possible_terms:
        other = values_where_claimed(bound, bound.arguments({**outcome.known, **terms}))
        if (np.isfinite(other) & (bound.sign * (other - bound.at_each(outcome.arguments)) < 0)).any():
            return "only a lower limit on the learner's stability is known, and a larger value makes the claim stronger"
    return trial.no_verdict


def _evidence(row: Row, pending: _Pending, miss: float) -> Evidence:
    if pending.differences:
        found = pending.differences.evidence(miss, exact=row.exact)
    else:
        found = _on_failures(row, pending.estimates, miss)
    if row.searched_stability:  # the claim may be weaker than it was tested as, so its failures here prove nothing
        found = found._replace(interval=(-np.inf if pending.differences else 0.0, found.interval[1]))
    return found._replace(searched=row.route is Route.SEARCH)


def _on_failures(row: Row, estimates: Estimates | None, miss: float) -> Evidence:
    def counted(miss: float) -> Evidence:
        return counted_evidence(row.violations, row.splits, exact=row.exact, miss=miss)

    if estimates is None or row.exact:
        return counted(miss)
    if estimates.method is Method.SPLITTING:  # two lower limits share the level of that end
        low = max(counted(miss / 2).interval[0], estimates.interval(miss / 2)[0])
        return counted(miss)._replace(interval=(low, max(low, counted(miss).interval[1])), method=Method.SPLITTING)
    # A learner that knows its held-out rows fails more often than any fit can that does not.
    is_contradicted = counted(_NEVER).interval[0] > estimates.most
    return counted(miss) if is_contradicted else Evidence(estimates.interval(miss), estimates.method)


def _inheriting(own: Evidence, parent: Evidence) -> Evidence:
    """Both intervals hold, so the lesser upper end does. It is not taken if the row's own violations contradict it."""
    (low, high), inherited = own.interval, parent.interval[1]
    is_exact_method = parent.method in (Method.CONDITIONED, Method.UNION)
    return Evidence((low, inherited), parent.method) if is_exact_method and low <= inherited < high else own


def _untested_row(bound: Bound, word: Verdict, reason: str | None) -> Row:
    return Row(
        name=bound.name,
        label=bound.label,
        builtin=bound.builtin,
        labeled=bound.labeled,
        settings=bound.settings,
        status=bound.status,
        assumes=bound.assumes,
        side=bound.side,
        sense=bound.sense,
        target=bound.target,
        verdict=word,
        reason=reason,
        reading=bound.reading,
    )


def _counted_row(outcome: Outcome, delta: float) -> Row:
    bound, trial, truth, covered = outcome.bound, outcome.trial, outcome.truth, outcome.covered
    values = outcome.values[covered]
    own_member = trial.picks_a_member and trial.route.tests_whole_class
    unproved = bound.status is Status.PROVED and bound.overrides([*outcome.known, STABILITY])
    return replace(
        _untested_row(bound, Verdict.NONE, None),
        status=Status.CONJECTURED if unproved else bound.status,
        target=trial.tested_as or outcome.target,
        route=trial.route,
        predictor=trial.predictor,
        reference=trial.reference,
        **_parts(outcome),
        violations=int(outcome.fails.sum()),
        splits=len(truth),
        exact=outcome.exact,
        sampled_argument=trial.sampled,
        mean_bound=float(values.mean()) if len(values) else None,
        measured_mean=float(truth.mean()),
        margin=_margin(outcome, delta) if own_member else None,
        covered_share=float(covered.mean()) if outcome.conditional or not covered.all() else None,
        trivial_share=float(1 - outcome.informative.sum() / len(truth)),
        sees_test_labels=bool(len(values)) and sees_test_losses(bound, outcome.known),
        searched_stability=bool(outcome.possible_terms),
        loss_scale=trial.loss_scale,
        counterexample=outcome.counterexample,
    )


def _parts(outcome: Outcome) -> dict[str, Any]:
    """A bound on an excess risk has no training risk in it, and is all slack."""
    if outcome.disagreement is None or not outcome.covered.any():
        return {}
    risk = float(np.mean(outcome.known["train_risk"])) if outcome.target is Target.TEST_RISK else 0.0
    return {
        "reference_risk": risk,
        "slack": float(outcome.claimed.mean()) - risk,
        "disagreement": float(outcome.disagreement.mean()),
        "length": None if outcome.length is None else float(outcome.length.mean()),
    }


def _margin(outcome: Outcome, delta: float) -> float | None:
    """How far the bound could be lowered, and still be true of these splits."""
    overshoot = np.where(outcome.covered, outcome.overshoot, -np.inf)
    margin = 0 - (upper_quantile(overshoot, delta) if outcome.bound.sense == "probability" else float(overshoot.mean()))
    return margin if np.isfinite(margin) else None


def differences(outcome: Outcome) -> Differences:
    bound, scale = outcome.bound, outcome.trial.loss_scale
    if not np.isfinite(outcome.claimed).all():
        raise InputError(f"{bound.key} is infinite on some split, and so has no mean.")
    stated_low, stated_high = bound.limits or (-math.inf, math.inf)
    outside = (outcome.claimed < stated_low - ROUNDING) | (outcome.claimed > stated_high + ROUNDING)
    if outside.any() and not outcome.trial.tested_as:  # against a gap, only its slack is left
        raise InputError(
            f"{bound.key} is {outcome.claimed[outside][0]:g} on a split, outside its limits {bound.limits}. "
            "State limits that hold on every split."
        )
    low, high = _range(outcome) or (stated_low, stated_high)
    least = (outcome.trial.tested_as or outcome.target).least
    ends = sorted([bound.sign * scale * (least - high), bound.sign * scale * (1 - low)])
    return Differences(outcome.overshoot, *ends)


def _range(outcome: Outcome) -> tuple[float, float] | None:
    """The bound's least and largest value, if only counts of errors move it, and few enough to try them all."""
    bound, known = outcome.bound, dict(outcome.known)
    moving = sorted(name for name in bound.draws_on(known) if np.ndim(known[name]))
    sizes = {"train_risk": known["m"], "loo_risk": known["m"], "pool_risk": known["m"] + known["u"]}
    counted = "test_errors" in outcome.runs[0].columns or outcome.trial.adversary is not None
    if moving and not (counted and set(moving) <= sizes.keys()):
        return None
    if math.prod(sizes[name] + 1 for name in moving) > _MOST_POINTS:
        return None
    grids = np.meshgrid(*(np.arange(sizes[name] + 1) / sizes[name] for name in moving))
    try:
        values = np.ravel(values_where_claimed(bound, bound.arguments(known | dict(zip(moving, grids, strict=True)))))
    except InputError:  # the user's function is not defined at some count
        return None
    return (float(values.min()), float(values.max())) if np.isfinite(values).all() else None

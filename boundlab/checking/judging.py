"""The last step of a check: from finished runs to bound values, counts of violations and verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boundlab.bounds.adapting import sees_test_losses
from boundlab.bounds.counterexamples import counterexample
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import CONVERTIBLE, converted, exceeds, is_vacuous
from boundlab.checking import verdicts
from boundlab.checking.pipeline import Agenda
from boundlab.checking.rows import Route, Row
from boundlab.checking.setting import NotApplicable, NotOffered, TooLarge
from boundlab.checking.trial import Trial
from boundlab.checking.verdicts import Verdict
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Status, Target
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run


@dataclass(frozen=True)
class Hearing:
    """A trial with its observations."""

    bound: Bound
    trial: Trial
    truth: Array  # on all splits
    covered: Array  # the splits on which the hypotheses hold
    known: Mapping[str, Any]  # the quantities, on those splits only
    exact: bool
    conditional: bool  # the route has hypotheses of its own, even if they held throughout
    target: Target  # of the truth
    disagreement: Array | None  # this and the length, too, on the covered splits only
    length: Array | None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.bound.arguments(self.known)


def hear(
    agenda: Agenda, runs: Mapping[RunRequest, Run], deterministic: bool
) -> tuple[list[Hearing], list[NotApplicable]]:
    """The observations of each trial on the agenda, and the reasons of the routes that gave none."""
    heard = [
        item if isinstance(item, NotApplicable) else _heard(agenda.bound, item, runs, deterministic)
        for item in agenda.items
    ]
    return [each for each in heard if isinstance(each, Hearing)], [e for e in heard if isinstance(e, NotApplicable)]


def telling_reason(refusals: Sequence[NotApplicable]) -> str:
    return str(min(refusals, key=lambda refusal: isinstance(refusal, NotOffered)))


def omissions(refusals: Sequence[NotApplicable]) -> list[str]:
    return [str(refusal) for refusal in refusals if isinstance(refusal, TooLarge)]


def _heard(bound: Bound, trial: Trial, runs: Mapping[RunRequest, Run], deterministic: bool) -> Hearing | NotApplicable:
    observed = trial.observe(*(runs[request] for request in trial.requests))
    through_reference = observed.disagreement is not None
    target = Target.TEST_RISK if through_reference and bound.target in CONVERTIBLE else bound.target
    truth, known = observed.truth[target], {**trial.known, **observed.quantities}
    covered = np.broadcast_to(bound.applies(**bound.arguments(known)), truth.shape)
    if not covered.any():
        return NotApplicable(f"it needs {' and '.join(condition.text for condition in bound.conditions)}")
    if observed.covered is not None:
        covered = covered & observed.covered
    if not covered.all():
        known |= {name: value[covered] for name, value in observed.quantities.items() if np.ndim(value)}
    exact = trial.splits.exhaustive and deterministic and not trial.sampled
    disagreement, length = (
        None if each is None else each[covered] for each in (observed.disagreement, observed.length)
    )
    return Hearing(
        bound, trial, truth, covered, known, exact, observed.covered is not None, target, disagreement, length
    )


def untested_row(bound: Bound, verdict: Verdict, reason: str | None) -> Row:
    return Row(
        name=bound.name,
        label=bound.label,
        builtin=bound.builtin,
        labeled=bound.labeled,
        settings=bound.settings,
        status=bound.status,
        target=bound.target,
        verdict=verdict,
        reason=reason,
    )


def counted_row(hearing: Hearing, delta: float) -> Row:
    """The row without its verdict, which depends on how many rows the report has."""
    bound, trial, truth, covered = hearing.bound, hearing.trial, hearing.truth, hearing.covered
    values = np.broadcast_to(bound.at_each(hearing.arguments), int(covered.sum())) if covered.any() else np.empty(0)
    parts: dict[str, Any] = {}
    if hearing.disagreement is not None and len(values):
        values = converted(values, bound.target, hearing.target, hearing.known)
        parts = _parts(hearing, values, hearing.disagreement)
        values = values + hearing.disagreement
    informative = ~is_vacuous(values, hearing.target, hearing.known)
    values = values * trial.loss_scale
    uniform = trial.splits.uniform_from(trial.scored_from)
    unproved = bound.status is Status.PROVED and bound.overrides(hearing.known)
    return replace(
        untested_row(bound, Verdict.NONE, None if uniform else trial.splits.design.why_not_uniform),
        status=Status.CONJECTURED if unproved else bound.status,
        target=trial.tested_as or hearing.target,
        route=trial.route,
        predictor=trial.predictor,
        reference=trial.reference,
        **parts,
        violations=int(exceeds(truth[covered], values).sum()),
        splits=len(truth),
        exact=hearing.exact,
        mean_bound=float(values.mean()) if len(values) else None,
        quantile=verdicts.upper_quantile(truth, delta),
        margin=_margin(truth, covered, values, delta) if trial.own_member else None,
        covered_share=float(covered.mean()) if hearing.conditional or not covered.all() else None,
        trivial_share=float(1 - informative.sum() / len(truth)),
        sees_test_labels=bool(len(values)) and sees_test_losses(bound, hearing.known),
        loss_scale=trial.loss_scale,
    )


def _parts(hearing: Hearing, of_reference: Array, disagreement: Array) -> dict[str, float | None]:
    """A bound on an excess risk has no training risk in it, and is all slack."""
    risk = float(np.mean(hearing.known["train_risk"])) if hearing.target is Target.TEST_RISK else 0.0
    return {
        "reference_risk": risk,
        "slack": float(of_reference.mean()) - risk,
        "disagreement": float(disagreement.mean()),
        "length": None if hearing.length is None else float(hearing.length.mean()),
    }


def with_verdicts(rows: Sequence[Row], delta: float) -> tuple[Row, ...]:
    """Judge each row that has counts and no reason against a verdict. Their intervals hold together."""
    miss = (1 - verdicts.CONFIDENCE) / max(1, len(rows))
    return tuple(_judged(row, delta, miss) if row.route and not row.reason else row for row in rows)


def _judged(row: Row, delta: float, miss: float) -> Row:
    rate = row.violations / row.splits
    interval = (rate, rate) if row.exact else verdicts.clopper_pearson(row.violations, row.splits, miss=miss)
    searched = row.route is Route.SEARCH
    verdict = verdicts.verdict(interval, delta=delta, always_trivial=row.always_trivial, searched=searched)
    return replace(row, interval=interval, verdict=verdict)


def _margin(truth: Array, covered: Array, values: Array, delta: float) -> float | None:
    """How far the bound could be lowered, and fail on at most a share delta of the splits."""
    overshoot = np.full(len(truth), -np.inf)
    overshoot[covered] = truth[covered] - values
    margin = 0 - verdicts.upper_quantile(overshoot, delta)
    return margin if np.isfinite(margin) else None


def refutation(hearing: Hearing) -> str | None:
    """A counterexample at a hold-out's sizes. Few splits, or an easy pool, can hide that a bound is false."""
    bound, trial = hearing.bound, hearing.trial
    if trial.route is not Route.HOLD_OUT or bound.status is not Status.CONJECTURED or not hearing.covered.any():
        return None
    if bound.draws_on(hearing.known) - {*trial.known, "train_risk"}:
        return None  # more than the count of errors moves it, so another predictor's values are unknown
    return counterexample(bound, trial.known, np.unique(np.rint(trial.known["m"] * hearing.known["train_risk"])))

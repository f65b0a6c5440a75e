"""The third step of a check: from outcomes to a bound's values, the evidence on its claim, and a verdict."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.adapting import sees_test_losses
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import converted, exceeds, is_vacuous
from boundlab.checking.measuring import Outcome
from boundlab.checking.planning import Attempts
from boundlab.checking.quantiles import upper_quantile
from boundlab.checking.report import Measured, Report
from boundlab.checking.rows import Route, Row
from boundlab.checking.setting import NoVerdict
from boundlab.checking.verdicts import Verdict, counted_evidence, miss_for_each, verdict
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Status, Target
from boundlab.simulation.run import Run
from boundlab.storage.documents import Packed


def judge(measured_bounds: Iterable[Attempts[Outcome]], delta: float, main_run: Run, runs: dict[str, Run]) -> Report:
    """A row for each route that reaches a bound; failing that, one row with the first reason."""
    rows: list[Row] = []
    measured: Measured = {}
    truths, bound_values, omitted = {}, {}, []
    for attempts in measured_bounds:
        if not attempts.kept:
            word = Verdict.NONE if isinstance(attempts.telling_refusal, NoVerdict) else Verdict.NOT_APPLICABLE
            rows.append(_untested_row(attempts.bound, word, str(attempts.telling_refusal)))
            continue
        omitted += attempts.omissions
        for outcome in attempts.kept:
            row, values = _counted_row(outcome, delta)
            key: tuple[str | None, ...] = row.route, row.predictor, row.target
            if not np.array_equal(measured.setdefault(key, outcome.truth), outcome.truth):
                key = (*key, row.key)
                measured[key] = outcome.truth
            truths[len(rows)], bound_values[len(rows)] = (measured[key], outcome.enumerated), Packed.of(values)
            rows.append(row)
    miss = miss_for_each(len(rows))  # so the intervals depend on how many rows there are
    for place, (truth, enumerated) in truths.items():
        rows[place] = with_verdict(rows[place], delta, miss).with_quantile(truth, delta, miss=miss, exact=enumerated)
    return Report(delta, tuple(rows), main_run, runs, measured, tuple(dict.fromkeys(omitted)), _values=bound_values)


def with_verdict(row: Row, delta: float, miss: float) -> Row:
    """Judge a row that has counts, unless it has a reason against a verdict."""
    if row.reason:
        return row
    evidence = counted_evidence(row.violations, row.splits, exact=row.exact, miss=miss)
    evidence = evidence._replace(searched=row.route is Route.SEARCH)
    found = verdict(evidence, allowed=delta, always_trivial=row.always_trivial)
    return replace(row, interval=evidence.interval, method=evidence.method, verdict=found)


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
    )


def _counted_row(outcome: Outcome, delta: float) -> tuple[Row, Array]:
    """The row without its intervals, and the bound on each split: NaN where its hypotheses fail."""
    bound, trial, truth, covered = outcome.bound, outcome.trial, outcome.truth, outcome.covered
    values = np.broadcast_to(bound.at_each(outcome.arguments), int(covered.sum())) if covered.any() else np.empty(0)
    parts: dict[str, Any] = {}
    if outcome.disagreement is not None and len(values):
        values = converted(values, bound.target, outcome.target, outcome.known)
        parts = _parts(outcome, values, outcome.disagreement)
        values = values + outcome.disagreement
    informative = ~is_vacuous(values, outcome.target, outcome.known)
    values = values * trial.loss_scale
    on_each_split = np.full(len(truth), np.nan)
    on_each_split[covered] = values
    uniform = trial.splits.uniform_from(trial.scored_from)
    unproved = bound.status is Status.PROVED and bound.overrides(outcome.known)
    row = replace(
        _untested_row(bound, Verdict.NONE, None if uniform else trial.splits.design.why_not_uniform),
        status=Status.CONJECTURED if unproved else bound.status,
        target=trial.tested_as or outcome.target,
        route=trial.route,
        predictor=trial.predictor,
        reference=trial.reference,
        **parts,
        violations=int(exceeds(truth[covered], values).sum()),
        splits=len(truth),
        exact=outcome.exact,
        mean_bound=float(values.mean()) if len(values) else None,
        margin=_margin(np.where(covered, truth - on_each_split, -np.inf), delta) if trial.own_member else None,
        covered_share=float(covered.mean()) if outcome.conditional or not covered.all() else None,
        trivial_share=float(1 - informative.sum() / len(truth)),
        sees_test_labels=bool(len(values)) and sees_test_losses(bound, outcome.known),
        loss_scale=trial.loss_scale,
        counterexample=outcome.counterexample,
    )
    return row, on_each_split


def _parts(outcome: Outcome, of_reference: Array, disagreement: Array) -> dict[str, float | None]:
    """A bound on an excess risk has no training risk in it, and is all slack."""
    risk = float(np.mean(outcome.known["train_risk"])) if outcome.target is Target.TEST_RISK else 0.0
    return {
        "reference_risk": risk,
        "slack": float(of_reference.mean()) - risk,
        "disagreement": float(disagreement.mean()),
        "length": None if outcome.length is None else float(outcome.length.mean()),
    }


def _margin(overshoot: Array, delta: float) -> float | None:
    """How far the bound could be lowered, and fail on at most a share delta of these splits."""
    margin = 0 - upper_quantile(overshoot, delta)
    return margin if np.isfinite(margin) else None

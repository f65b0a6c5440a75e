"""`check`: bounds against a real learner, split by split."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab import bounds as built_in
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Status, Target
from boundlab.pools.pool import Pool
from boundlab.simulation.scoring import Subject
from boundlab.simulation.splits import make_splits
from boundlab.simulation.store import Folder, storing_run
from boundlab.simulation.workers import checked_jobs
from boundlab.verification import verdicts
from boundlab.verification.report import Measured, Report, Row
from boundlab.verification.routes import routes_for
from boundlab.verification.stored import store_report
from boundlab.verification.trial import Evidence, NotApplicable, Trial
from boundlab.verification.verdicts import Verdict


def check(
    pool: Pool,
    learner: Any,
    *,
    m: int | None = None,
    delta: float = 0.05,
    splits: Any = 10_000,
    seed: int = 0,
    bounds: Iterable[str | Bound] | None = None,
    fit_size: int | None = None,
    uniform: bool = False,
    jobs: int = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Report:
    """Count how often each bound fails for this learner on this pool, and give a verdict.

    `bounds` defaults to the whole catalog. A hold-out fits on `fit_size` of the m labels, by default half.
    Given splits get a verdict only if `uniform` affirms that they are independent uniform draws.
    `jobs` and `out` are as in `simulate`; a stored run can be checked again with another delta or other bounds.

    >>> import boundlab as bl
    >>> report = check(bl.load("two-moons"), bl.NearestNeighbor(), m=50, splits=1000, bounds=["serfling"])
    >>> print(report["serfling"].verdict)
    holds
    """
    delta = checks.level("delta", delta)
    listed = [bounds] if isinstance(bounds, str) or callable(bounds) else bounds
    chosen = [built_in.get(bound) for bound in (built_in.catalog() if listed is None else listed)]
    subject = Subject(pool, learner)
    drawn = make_splits(pool, m=m, splits=splits, seed=seed)
    if fit_size is not None and not checks.count("fit_size", fit_size) < drawn.m:
        raise InputError(f"fit_size must be less than m = {drawn.m}, to leave a label to hold out; got {fit_size}.")
    fit_size, jobs = int(fit_size or drawn.m // 2), checked_jobs(jobs)

    with storing_run(out, subject, drawn, fit_size=fit_size) as store:
        trial = Trial(subject, drawn, delta, fit_size, progress, jobs, store)
        run = trial.full_fit
        measured: Measured = {}
        counted = [row for bound in chosen for row in _rows(trial, bound, measured)]
        miss = (1 - verdicts.CONFIDENCE) / max(1, len(counted))
        rows = (_judged(row, delta=delta, miss=miss, uniform=uniform or drawn.kind != "given") for row in counted)
        report = Report(delta, tuple(rows), run, trial.runs, measured)
        if store:
            store_report(store, report)
    return report


def _rows(trial: Trial, bound: Bound, measured: Measured) -> list[Row]:
    """A row for each route that reaches the learner; failing that, one row with the first reason."""
    blank = Row(name=bound.name, status=bound.status.value, target=bound.target.value, verdict=Verdict.NONE)
    if bound.status is Status.RATE:
        return [replace(blank, reason="a rate has no published constant; calibrate measures one")]
    rows, reasons = [], []
    for route in routes_for(bound.assumes):
        try:
            for evidence in route(trial, bound):
                rows.append(_counted(blank, bound, evidence, trial))
                key = evidence.route, evidence.predictor, blank.target
                values = np.sort(evidence.truth[bound.target])
                if not np.array_equal(measured.setdefault(key, values), values):
                    measured[*key, bound.name] = values
        except NotApplicable as refusal:
            reasons.append(str(refusal))
    reason = reasons[0] if reasons else f"it speaks of the {bound.assumes}, not of this pool's splits"
    return rows or [replace(blank, verdict=Verdict.NOT_APPLICABLE, reason=reason)]


def _counted(blank: Row, bound: Bound, evidence: Evidence, trial: Trial) -> Row:
    if bound.side != "upper" or bound.sense != "probability":
        raise NotApplicable(f"it is a{'n' * (bound.side == 'upper')} {bound.side} bound in {bound.sense}")
    if bound.target not in evidence.truth:
        raise NotApplicable(f"the {evidence.route} route does not measure the {bound.target.replace('_', ' ')}")
    if missing := bound.missing(evidence.inputs):
        raise NotApplicable(f"it needs {', '.join(missing)}, which this learner and pool do not supply")
    inputs, truth = bound.pick(evidence.inputs), evidence.truth[bound.target]
    covered = np.broadcast_to(bound.applies(**inputs), truth.shape)
    if not covered.any():
        raise NotApplicable(f"it needs {' and '.join(condition.text for condition in bound.conditions)}")
    if evidence.covered is not None:
        covered = covered & evidence.covered

    values = _evaluate(bound, inputs, covered)
    informative = verdicts.exceeds(_worst_case(bound, evidence)[covered], values)
    return replace(
        blank,
        route=evidence.route,
        predictor=evidence.predictor,
        violations=int(verdicts.exceeds(truth[covered], values).sum()),
        splits=len(truth),
        exact=evidence.splits.exhaustive and not trial.subject.learner.randomized,
        mean_bound=float(values.mean()) if len(values) else None,
        quantile=verdicts.upper_quantile(truth, trial.delta),
        covered_share=None if evidence.covered is None and covered.all() else float(covered.mean()),
        trivial_share=float(1 - informative.sum() / len(truth)),
    )


def _worst_case(bound: Bound, evidence: Evidence) -> Array:
    """What is known on each split without any bound. For the pool risk, that is every test point being wrong."""
    known, worst = evidence.inputs, evidence.trivial
    if bound.target is Target.POOL_RISK and {"m", "u", "train_risk"} <= known.keys():
        worst = (known["m"] * known["train_risk"] + known["u"] * worst) / (known["m"] + known["u"])
    return np.broadcast_to(worst, evidence.truth[bound.target].shape)


def _evaluate(bound: Bound, inputs: Mapping[str, Any], covered: Array) -> Array:
    """The bound on each covered split. A training risk takes few values, and each is computed once."""
    varying = {name: value[covered] for name, value in inputs.items() if np.ndim(value)}
    if not covered.any():
        return np.empty(0)
    if list(varying) == ["train_risk"]:
        distinct = np.unique(varying["train_risk"])
        values = np.broadcast_to(bound(**{**inputs, "train_risk": distinct}), distinct.shape)
        return np.asarray(values[np.searchsorted(distinct, varying["train_risk"])])
    return np.broadcast_to(bound(**{**inputs, **varying}), int(covered.sum()))


def _judged(row: Row, *, delta: float, miss: float, uniform: bool) -> Row:
    if row.route is None:
        return row
    if not uniform:
        return replace(row, reason="splits not affirmed as uniform")
    rate = row.violations / row.splits
    interval = (rate, rate) if row.exact else verdicts.clopper_pearson(row.violations, row.splits, miss=miss)
    verdict = verdicts.verdict(interval, delta=delta, always_trivial=row.trivial_share == 1)
    return replace(row, interval=interval, verdict=verdict)

"""`check`: bounds against a real learner, split by split."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab import bounds as built_in
from boundlab.bounds.statement import Bound
from boundlab.checking import verdicts
from boundlab.checking.report import Measured, Report, Row
from boundlab.checking.routes import by_every_route
from boundlab.checking.stored import store_report
from boundlab.checking.trial import Evidence, NotApplicable, Trial, evaluate
from boundlab.checking.verdicts import Verdict
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Status, Target
from boundlab.pools.pool import Pool
from boundlab.simulation.scoring import Subject
from boundlab.simulation.splits import make_splits
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.store import Folder, storing_run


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
        report = Report(delta, tuple(rows), run, trial.runs, measured, tuple(trial.omitted))
        if store:
            store_report(store, report)
    return report


def _rows(trial: Trial, bound: Bound, measured: Measured) -> list[Row]:
    """A row for each route that reaches the learner; failing that, one row with the first reason."""
    blank = Row(name=bound.name, status=bound.status.value, target=bound.target.value, verdict=Verdict.NONE)
    if bound.target is Target.FIXED_POINT:
        return [replace(blank, reason="a complexity, not a bound on a risk; `boundlab spectrum` computes it")]
    if bound.status is Status.RATE:
        return [replace(blank, reason="a rate has no published constant; calibrate measures one")]

    def counted(evidence: Evidence) -> Row:
        row, values = _counted(blank, bound, evidence, trial), np.sort(evidence.truth[bound.target])
        key = row.route, row.predictor, row.target
        if not np.array_equal(measured.setdefault(key, values), values):
            measured[*key, bound.name] = values
        return row

    try:
        return by_every_route(trial, bound, counted)
    except NotApplicable as refusal:
        return [replace(blank, verdict=Verdict.NOT_APPLICABLE, reason=str(refusal))]


def _counted(blank: Row, bound: Bound, evidence: Evidence, trial: Trial) -> Row:
    inputs, truth, covered = evidence.for_bound(bound)
    values = np.broadcast_to(evaluate(bound, inputs), int(covered.sum())) if covered.any() else np.empty(0)
    informative = verdicts.exceeds(_worst_case(bound, evidence)[covered], values)
    return replace(
        blank,
        target=evidence.quantity or blank.target,
        route=evidence.route,
        predictor=evidence.predictor,
        violations=int(verdicts.exceeds(truth[covered], values).sum()),
        splits=len(truth),
        exact=trial.is_exact(evidence),
        mean_bound=float(values.mean()) if len(values) else None,
        quantile=verdicts.upper_quantile(truth, trial.delta),
        margin=_margin(truth, covered, values, trial.delta) if evidence.own_member else None,
        covered_share=None if evidence.covered is None and covered.all() else float(covered.mean()),
        trivial_share=float(1 - informative.sum() / len(truth)),
    )


def _margin(truth: Array, covered: Array, values: Array, delta: float) -> float | None:
    """How far the bound could be lowered, and fail on at most a share delta of the splits."""
    overshoot = np.full(len(truth), -np.inf)
    overshoot[covered] = truth[covered] - values
    margin = 0 - verdicts.upper_quantile(overshoot, delta)
    return margin if np.isfinite(margin) else None


def _worst_case(bound: Bound, evidence: Evidence) -> Array:
    """What is known on each split without any bound. For the pool risk, that is every test point being wrong."""
    known, worst = evidence.inputs, evidence.trivial
    if bound.target is Target.POOL_RISK and {"m", "u", "train_risk"} <= known.keys():
        worst = (known["m"] * known["train_risk"] + known["u"] * worst) / (known["m"] + known["u"])
    return np.broadcast_to(worst, evidence.truth[bound.target].shape)


def _judged(row: Row, *, delta: float, miss: float, uniform: bool) -> Row:
    if row.route is None:
        return row
    if not uniform:
        return replace(row, reason="splits not affirmed as uniform")
    rate = row.violations / row.splits
    interval = (rate, rate) if row.exact else verdicts.clopper_pearson(row.violations, row.splits, miss=miss)
    verdict = verdicts.verdict(interval, delta=delta, always_trivial=row.trivial_share == 1)
    return replace(row, interval=interval, verdict=verdict)

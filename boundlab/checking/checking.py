"""`check`: bounds against a real learner, split by split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.statement import Bound
from boundlab.checking import judging
from boundlab.checking.pipeline import Agenda, make_runs, plan_trials
from boundlab.checking.report import Measured, Report
from boundlab.checking.rows import Row
from boundlab.checking.setting import Setting
from boundlab.checking.stored import store_report
from boundlab.checking.verdicts import Verdict
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Target
from boundlab.learners.protocol import LearnerLike
from boundlab.learners.references.tree import ReferenceLike
from boundlab.pools.pool import Pool
from boundlab.simulation.designs import Design
from boundlab.simulation.loop import Request
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Subject
from boundlab.simulation.splits import SplitsLike, make_splits
from boundlab.simulation.stored_runs import storing_run
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.store import Folder


def check(
    pool: Pool,
    learner: LearnerLike,
    *,
    m: int | None = None,
    design: Design | None = None,
    delta: float = 0.05,
    splits: SplitsLike = 10_000,
    seed: int = 0,
    bounds: BoundsLike | None = None,
    reference: ReferenceLike | None = None,
    fit_size: int | None = None,
    uniform: bool = False,
    jobs: int = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Report:
    """Count how often each bound fails for this learner on this pool, and give a verdict.

    `bounds` defaults to the whole catalog. A hold-out fits on `fit_size` of the m labels, by default half.
    A bound for a class reaches any classifier through the nearest member of `reference`, by default a `ClusterTree`.
    Given splits get a verdict only if `uniform` affirms that they are independent uniform draws.
    Under a `design` such as `PerClass(20, held_out=500)`, only bounds on its uniform rows get one.
    `jobs` and `out` are as in `simulate`; a stored run can be checked again with another delta or other bounds.

    >>> import boundlab as bl
    >>> report = check(bl.load("two-moons"), bl.NearestNeighbor(), m=50, splits=1000, bounds=["serfling"])
    >>> print(report["serfling"].verdict)
    holds
    """
    delta, jobs = checks.level("delta", delta), checked_jobs(jobs)
    chosen = resolve(list(catalog()) if bounds is None else bounds)
    subject = Subject(pool, learner)
    drawn = make_splits(pool, m=m, splits=splits, seed=seed, design=design)
    if uniform:
        drawn = replace(drawn, design=drawn.design.affirmed_uniform())
    if fit_size is not None and not checks.count("fit_size", fit_size) < drawn.m:
        raise InputError(f"fit_size must be less than m = {drawn.m}, to leave a label to hold out; got {fit_size}.")
    setting = Setting(subject, drawn, delta, int(fit_size or drawn.default_fit_size), reference=reference)

    with storing_run(out, subject, drawn, fit_size=setting.fit_size) as store:
        agendas = [Agenda(bound, []) if _why_no_verdict(bound) else plan_trials(setting, bound) for bound in chosen]
        requests = [setting.main_fit, *(request for agenda in agendas for request in agenda.requests)]
        runs = make_runs(setting, requests, jobs=jobs, store=store, progress=progress)
        report = _judged(setting, agendas, runs)
        if store:
            store_report(store, report)
    return report


def _why_no_verdict(bound: Bound) -> str | None:
    if bound.target is Target.FIXED_POINT:
        return "a complexity, not a bound on a risk; `boundlab spectrum` computes it"
    if bound.needs_constant:
        return "a rate has no published constant; calibrate measures one"
    return None


def _judged(setting: Setting, agendas: Sequence[Agenda], runs: Mapping[Request, Run]) -> Report:
    """A row for each route that reaches a bound; failing that, one row with the first reason."""
    rows: list[Row] = []
    measured: Measured = {}
    omitted: list[str] = []
    for agenda in agendas:
        hearings, refusals = judging.hear(setting, agenda, runs)
        if reason := _why_no_verdict(agenda.bound):
            rows.append(judging.untested_row(agenda.bound, Verdict.NONE, reason))
        elif not hearings:
            rows.append(judging.untested_row(agenda.bound, Verdict.NOT_APPLICABLE, judging.telling_reason(refusals)))
        else:
            omitted += judging.omissions(refusals)
        for hearing in hearings:
            rows.append(row := judging.counted_row(hearing, setting.delta))
            key, values = (row.route, row.predictor, row.target), np.sort(hearing.truth)
            if not np.array_equal(measured.setdefault(key, values), values):
                measured[*key, row.key] = values
    by_name = {request.name: run for request, run in runs.items()}
    judged = judging.with_verdicts(rows, setting.delta)
    return Report(setting.delta, judged, runs[setting.main_fit], by_name, measured, tuple(dict.fromkeys(omitted)))

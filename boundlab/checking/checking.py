"""`check`: bounds against a real learner, split by split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.statement import Bound
from boundlab.checking import judging
from boundlab.checking.pipeline import Agenda, is_deterministic, make_runs, plan_trials
from boundlab.checking.report import Measured, Report
from boundlab.checking.rows import Row
from boundlab.checking.setting import Setting
from boundlab.checking.stored import store_report, store_study
from boundlab.checking.study import Study
from boundlab.checking.verdicts import Verdict
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.progress import job_part
from boundlab.core.vocabulary import Target
from boundlab.hypotheses.references.tree import ReferenceLike, checked_reference
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.simulation.designs import Design
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.series import (
    Learners,
    Pools,
    Series,
    Sizes,
    count_splits,
    folder_name,
    plan_series,
    storing_series,
    used_up,
)
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.simulation.stored_runs import storing_run
from boundlab.simulation.variants import as_list, is_several
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.store import Folder


def check(
    pool: Pools,
    learner: Learners,
    *,
    m: Sizes | None = None,
    design: Design | Sequence[Design] | None = None,
    delta: float | Sequence[float] = 0.05,
    splits: SplitsLike = 10_000,
    seed: int = 0,
    bounds: BoundsLike | None = None,
    reference: ReferenceLike | None = None,
    fit_size: int | None = None,
    uniform: bool = False,
    jobs: int | None = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Report | Study:
    """Count how often each bound fails for a learner on a pool, and give a verdict.

    A list for the pool, the learner, `m`, the design or `delta` gives a `Study`, with a report for each combination.
    All learners get the same splits.

    Parameters
    ----------
    pool : Pool or str, or a list or dict of them
        A fully labeled pool, or a name or path that `load` takes. A dict names the pools.
    learner : LearnerLike, or a list or dict of them
        A built-in learner, a scikit-learn estimator, a function ``(X, train, y_train)`` that returns n labels, or an
        object with `prepare`. A dict names the learners.
    m : int, list of int or dict, optional
        The number of labeled points. A dict gives each pool its own. Leave it out if `design` or `splits` fixes it.
    design : Design or list of Design, optional
        How the labeled rows are drawn. By default uniformly. Under one such as ``PerClass(20, held_out=500)``, only
        bounds on its uniform rows get a verdict.
    delta : float or list of float, optional
        The probability with which a bound may fail.
    splits : int, str or array_like, optional
        How many splits to sample, "all" for every one, the name of one of the pool's splits, or a (B, m) array of row
        indices.
    seed : int, optional
        Fixes the splits, and the seed that a randomized learner gets on each.
    bounds : BoundsLike, optional
        Names, formulas or `Bound` objects, each perhaps paired with its own arguments. A dict gives them labels. By
        default the whole catalog.
    reference : ClusterTree, HypothesisClass or str, optional
        A bound for a class reaches any classifier through the nearest member of this class. By default a `ClusterTree`.
    fit_size : int, optional
        How many of the m labels a hold-out fits on. By default half, or those that the design does not hold out.
    uniform : bool, optional
        Affirms that given splits are independent uniform draws. Without it they get counts and no verdict.
    jobs : int or None, optional
        How many workers share the splits. -1 means every core. None means every core if the learner can run on threads,
        and otherwise 1.
    out : str or path, optional
        A folder in which the run is stored, and from which it resumes. A stored run can be checked again with another
        `delta` or other bounds.
    progress : bool, optional
        Whether to show a progress bar.

    Returns
    -------
    Report or Study
        A row for each bound and each route by which it reaches the learner. A study holds several reports.

    See Also
    --------
    simulate : The risks alone, without bounds.
    refute : Search for a pool on which a bound fails.

    Notes
    -----
    Each row has a Clopper-Pearson interval on its violation rate, and the intervals of a report hold together at 99.9%.
    A bound is violated if its interval lies above `delta`, and holds if the interval ends at `delta` or below.
    `Verdict` lists the other outcomes. A verdict speaks of this pool alone.

    Examples
    --------
    >>> import boundlab as bl
    >>> report = bl.check(bl.load("two-moons"), bl.NearestNeighbor(), m=50, splits=1000, bounds=["serfling"])
    >>> print(report["serfling"].verdict)
    holds
    >>> study = bl.check("two-moons", {"1-NN": bl.NearestNeighbor()}, m=[20, 50], splits=1000, bounds=["serfling"])
    >>> list(study.reports)
    [('two-moons', '1-NN', 20, 0.05), ('two-moons', '1-NN', 50, 0.05)]
    """
    deltas = list(dict.fromkeys(checks.level("delta", each) for each in as_list(delta)))
    if not deltas:
        raise InputError("delta needs at least one value, got none.")
    chosen = resolve(list(catalog()) if bounds is None else bounds)
    checker = _Checker(chosen, deltas, checked_reference(reference), fit_size, uniform, checked_jobs(jobs), progress)
    if any(is_several(given) or isinstance(given, Mapping) for given in (pool, learner, m, design, delta)):
        planned = plan_series(pool, learner, grid={}, m=m, design=design, splits=splits, seed=seed)
        return checker.study(planned, out)
    experiment = Experiment(as_pool(cast(PoolLike, pool)), cast(LearnerLike, learner))
    drawn = make_splits(experiment.pool, m=cast(int, m), splits=splits, seed=seed, design=cast(Design, design))
    return checker.reports(experiment, checker.prepared(drawn), out)[0]


@dataclass(frozen=True)
class _Checker:
    """What is the same for every pool, learner and size."""

    bounds: Sequence[Bound]
    deltas: Sequence[float]
    reference: ReferenceLike | None
    fit_size: int | None
    uniform: bool
    jobs: int | None
    progress: bool

    def prepared(self, splits: Splits) -> Splits:
        """The splits as they are checked, once the options are known to suit them."""
        if self.fit_size is not None and not checks.count("fit_size", self.fit_size) < splits.m:
            raise InputError(
                f"fit_size must be less than m = {splits.m}, to leave a label to hold out; got {self.fit_size}."
            )
        return replace(splits, design=splits.design.affirmed_uniform()) if self.uniform else splits

    def study(self, planned: list[Series], out: Folder | None) -> Study:
        if not self.bounds:
            raise InputError("A study needs at least one bound, got none. To measure risks alone, use sweep.")
        planned[:] = [replace(series, sizes=list(map(self.prepared, series.sizes))) for series in planned]
        total, reports, folders = count_splits(planned), {}, {}
        with storing_series(out, "study", planned) as store, job_part():
            for series in used_up(planned):
                for splits in series.sizes:
                    name = folder_name(splits, *series.labels.values())
                    with job_part(splits.count / total, series.heading(splits)):
                        found = self.reports(series.experiment, splits, store.folder / name if store else None)
                    for report in found:
                        key = series.labels["pool"], series.labels["learner"], splits.m, report.delta
                        reports[key], folders[key] = report, name
            study = Study(reports, {bound.key: bound.assumes for bound in self.bounds})
            if store:
                store_study(store, study, folders, splits=total)
        return study

    def reports(self, experiment: Experiment, splits: Splits, out: Folder | None) -> list[Report]:
        """One for each delta. They share every run that does not depend on delta. The folder keeps the first."""
        fit_size, reports = int(self.fit_size or splits.default_fit_size), []
        earlier: dict[RunRequest, Run] = {}
        with storing_run(out, experiment, splits, fit_size=fit_size) as store:
            for delta in self.deltas:
                setting = Setting(experiment, splits, delta, fit_size, reference=self.reference)
                agendas = [Agenda(b, []) if _why_no_verdict(b) else plan_trials(setting, b) for b in self.bounds]
                requests = [setting.main_fit, *(request for agenda in agendas for request in agenda.requests)]
                runs = _made_already(requests, earlier)
                missing = (request for request in requests if request not in runs)
                earlier = runs | make_runs(setting, missing, jobs=self.jobs, store=store, progress=self.progress)
                reports.append(_judged(setting, agendas, earlier))
            if store:
                store_report(store, reports[0])
        return reports


def _made_already(requests: Sequence[RunRequest], runs: Mapping[RunRequest, Run]) -> dict[RunRequest, Run]:
    """Two requests on one cell give the same run if a store would keep them in the same folder."""
    if not runs:
        return {}
    known = {(request.folder_name, request.splits.count): run for request, run in runs.items()}
    keys = {request: (request.folder_name, request.splits.count) for request in dict.fromkeys(requests)}
    return {request: known[key] for request, key in keys.items() if key in known}


def _why_no_verdict(bound: Bound) -> str | None:
    if bound.target is Target.FIXED_POINT:
        return "a complexity, not a bound on a risk; `boundlab spectrum` computes it"
    if bound.needs_constant:
        return "a rate, whose constant is not published; `boundlab calibrate` measures one"
    return None


def _judged(setting: Setting, agendas: Sequence[Agenda], runs: Mapping[RunRequest, Run]) -> Report:
    """A row for each route that reaches a bound; failing that, one row with the first reason."""
    rows: list[Row] = []
    measured: Measured = {}
    omitted: list[str] = []
    deterministic = is_deterministic(setting, runs)
    for agenda in agendas:
        hearings, refusals = judging.hear(agenda, runs, deterministic)
        if reason := _why_no_verdict(agenda.bound):
            rows.append(judging.untested_row(agenda.bound, Verdict.NONE, reason))
        elif not hearings:
            rows.append(judging.untested_row(agenda.bound, Verdict.NOT_APPLICABLE, judging.telling_reason(refusals)))
        else:
            omitted += judging.omissions(refusals)
        for hearing in hearings:
            row = replace(judging.counted_row(hearing, setting.delta), counterexample=judging.refutation(hearing))
            rows.append(row)
            key, values = (row.route, row.predictor, row.target), np.sort(hearing.truth)
            if not np.array_equal(measured.setdefault(key, values), values):
                measured[*key, row.key] = values
    by_name = {request.name: run for request, run in runs.items()}
    judged = judging.with_verdicts(rows, setting.delta)
    return Report(setting.delta, judged, runs[setting.main_fit], by_name, measured, tuple(dict.fromkeys(omitted)))

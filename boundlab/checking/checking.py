"""`check`: bounds against a real learner, split by split."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import cast

from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.statement import Bound
from boundlab.checking.judging import judge
from boundlab.checking.measuring import Measurer, Outcome
from boundlab.checking.planning import Attempts, plan_trials
from boundlab.checking.report import Report
from boundlab.checking.rows import Row
from boundlab.checking.setting import Setting
from boundlab.checking.stored import report_document, store_study
from boundlab.checking.study import Study
from boundlab.checking.tails.reach import with_exact_tails, with_splitting
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.hypotheses.references.tree import ReferenceLike, checked_reference
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.simulation.designs import Design
from boundlab.simulation.grid import Grid, GridCell, Learners, Pools, Sizes, as_list, is_several
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.simulation.stored_runs import storing_run
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.store import Folder

_OWN_COLUMNS = ("pool", "learner", "m", "per_class", "delta", "measured_mean", *(field.name for field in fields(Row)))


def check(
    pool: Pools,
    learner: Learners,
    *,
    m: Sizes | None = None,
    design: Design | Sequence[Design] | None = None,
    grid: Mapping[str, object] | None = None,
    delta: float | Sequence[float] = 0.05,
    splits: SplitsLike = 10_000,
    seed: int = 0,
    bounds: BoundsLike | None = None,
    reference: ReferenceLike | None = None,
    fit_size: int | None = None,
    uniform: bool = False,
    deep: bool = False,
    jobs: int | None = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Report | Study:
    """Count how often each bound fails for a learner on a pool, and give a verdict.

    A list for the pool, the learner, `m`, the design or `delta`, or a `grid`, gives a `Study`, with a report for each
    combination. All learners get the same splits.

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
    grid : mapping, optional
        Maps a parameter of the learners, such as "sigma", to its values, as in `sweep`.
    delta : float or list of float, optional
        The probability with which a bound may fail.
    splits, seed : optional
        As in `simulate`.
    bounds : BoundsLike, optional
        Names, formulas or `Bound` objects, each perhaps paired with its own arguments. A dict gives them labels. By
        default the whole catalog.
    reference : ClusterTree, HypothesisClass or str, optional
        A bound for a class reaches any classifier through the nearest member of this class. By default a `ClusterTree`.
    fit_size : int, optional
        How many of the m labels a hold-out fits on. By default half, or those that the design does not hold out.
    uniform : bool, optional
        Affirms that given splits are independent uniform draws. Without it they get counts and no verdict.
    deep : bool, optional
        Spend further fits on splitting, where delta is too small for the splits and no exact method applies. It gives
        lower limits: on the learner's quantile, and on how often each bound fails that is unproved or in `bounds`.
    jobs, out, progress : optional
        As in `simulate`. A run that is stored in `out` can be checked again with another `delta` or other bounds.

    Returns
    -------
    Report or Study
        A row for each bound and each route by which it reaches the learner. A study holds several reports.

    Notes
    -----
    Each row has an interval on its failure probability and one on the quantile, and those of a report hold together at
    99.9%. `Method` lists how they are found, at any `delta`.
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
    checker = _Checker(
        bounds=chosen,
        named=() if bounds is None else chosen,
        deep=deep,
        deltas=deltas,
        reference=checked_reference(reference),
        fit_size=fit_size,
        uniform=uniform,
        jobs=checked_jobs(jobs),
        progress=progress,
    )
    if any(is_several(given) or isinstance(given, Mapping) for given in (pool, learner, m, design, delta)) or grid:
        cells = Grid(pool, learner, grid or {}, m=m, design=design, splits=splits, seed=seed, reserved=_OWN_COLUMNS)
        return checker.study(cells, tuple(grid or ()), out)
    experiment = Experiment(as_pool(cast(PoolLike, pool)), cast(LearnerLike, learner))
    drawn = make_splits(experiment.pool, m=cast(int, m), splits=splits, seed=seed, design=cast(Design, design))
    return checker.reports(experiment, checker.prepared(drawn), out)[0]


@dataclass(frozen=True)
class _Checker:
    bounds: Sequence[Bound]
    named: Sequence[Bound]  # by the user
    deep: bool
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
        splits = replace(splits, design=splits.design.affirmed_uniform()) if self.uniform else splits
        if self.deep and not splits.uniform_from(0):
            raise InputError(f"deep walks among uniform splits, and {splits.design.why_not_uniform}. Leave it out.")
        return splits

    def study(self, grid: Grid, parameters: tuple[str, ...], out: Folder | None) -> Study:
        if not self.bounds:
            raise InputError("A study needs at least one bound, got none. To measure risks alone, use sweep.")
        grid.cells[:] = [replace(cell, splits=self.prepared(cell.splits)) for cell in grid.cells]
        reports: dict[tuple[object, ...], Report] = {}
        folders: dict[tuple[object, ...], str] = {}

        def check_cell(cell: GridCell) -> None:
            names = [cell.coordinates.get(name) for name in ("pool", "learner", *parameters)]
            folder = store.folder / cell.folder_name if store else None
            for report in self.reports(cell.experiment, cell.splits, folder):
                key = *names, cell.splits.m, report.delta
                reports[key], folders[key] = report, cell.folder_name

        with grid.storing(out, "study") as store:
            grid.run(check_cell)
            study = Study(reports, parameters)
            if store:
                store_study(store, study, folders, splits=grid.total_splits)
        return study

    def reports(self, experiment: Experiment, splits: Splits, out: Folder | None) -> list[Report]:
        """Plan, measure and judge, for each delta. The folder keeps the first report."""
        fit_size, reports = int(self.fit_size or splits.default_fit_size), []
        with storing_run(out, experiment, splits, fit_size=fit_size) as store:
            measurer = Measurer(self.jobs, store, self.progress)
            for delta in self.deltas:
                setting = Setting(experiment, splits, delta, fit_size, reference=self.reference)
                plans = [plan_trials(setting, bound) for bound in self.bounds]
                counted = measurer.measure(setting, plans, setting.main_fit)
                outcomes: Iterable[Attempts[Outcome]] = (with_exact_tails(setting, each) for each in counted)
                if self.deep:
                    outcomes = with_splitting(setting, measurer, list(outcomes), self.named)
                runs = {request.name: run for request, run in measurer.runs.items()}
                reports.append(judge(outcomes, delta, runs[setting.main_fit.name], runs))
            if store:
                store.finish(report_document(reports[0]))
        return reports

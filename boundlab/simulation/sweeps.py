"""`sweep`: pools, learners, their parameters and m, on shared splits."""

from collections.abc import Mapping, Sequence
from typing import Any

from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.progress import job_part
from boundlab.learners.adapters import learner_for
from boundlab.learners.protocol import LearnerLike
from boundlab.learners.regression import TrainingMean
from boundlab.simulation.designs import Design
from boundlab.simulation.grid import Grid, GridCell, Learners, Pools, Sizes, folder_name
from boundlab.simulation.loop import simulated
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits, SplitsLike
from boundlab.simulation.stored_runs import checksum_of, require_own_runs, stored_run, stored_splits
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.store import Folder, Store, anonymous

_OWN_COLUMNS = ("pool", "learner", "m", "split", "settings", "sampling", "held_out", "baseline", "baseline_risk")


def sweep(
    pools: Pools,
    learners: Learners,
    *,
    m: Sizes | None = None,
    design: Design | Sequence[Design] | None = None,
    grid: Mapping[str, object] | None = None,
    baseline: bool | LearnerLike | None = False,
    splits: SplitsLike = 1000,
    seed: int = 0,
    jobs: int | None = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """Measure the risks of several learners, on several pools and at several sizes.

    All learners on a pool get the same splits.

    Parameters
    ----------
    pools : Pool or str, or a list or dict of them
        Fully labeled pools, or names or paths that `load` takes. A dict names them.
    learners : LearnerLike, or a list or dict of them
        The learners, as in `simulate`. A dict names them.
    m : int, list of int or dict, optional
        The numbers of labeled points. A dict gives each pool its own.
    design : Design or list of Design, optional
        In place of `m`: one design or several, such as ``[PerClass(1), PerClass(20)]``.
    grid : mapping, optional
        Maps a parameter of the learners, such as "sigma", to its values.
    baseline : bool or LearnerLike, optional
        True sets each learner's supervised baseline beside it, split by split. Or pass a learner to compare with.
    splits, seed, jobs, out, progress : optional
        As in `simulate`.

    Returns
    -------
    pandas.DataFrame
        A row for each pool, learner, point of the grid, m and split, at most 2e7 in all. The columns before `split` say
        which run a row belongs to.

    Examples
    --------
    >>> import boundlab as bl
    >>> table = bl.sweep(bl.moons(40), bl.NearestNeighbor(), m=[2, 8], splits=50)
    >>> table.groupby("m").size().to_dict()
    {2: 50, 8: 50}
    """
    jobs = checked_jobs(jobs)
    planned = Grid(pools, learners, grid or {}, m=m, design=design, splits=splits, seed=seed, reserved=_OWN_COLUMNS)
    for cell in planned.cells:
        rival = _rival(cell.experiment, baseline)
        if rival and out is not None:
            _ = rival.fingerprints  # before anything runs, as the learners' are
    runs: dict[str, Run] = {}

    def measured(name: str, experiment: Experiment, drawn: Splits) -> str:
        if name not in runs:
            folder = store.folder / name if store else None
            runs[name] = simulated(experiment, drawn, jobs=jobs, out=folder, progress=progress)
        return name

    def with_its_runs(cell: GridCell) -> dict[str, Any]:
        rival = _rival(cell.experiment, baseline)
        found: dict[str, Any] = {"labels": cell.coordinates, "splits": cell.splits.count}
        with job_part(0.5 if rival else 1):
            found["run"] = measured(cell.folder_name, cell.experiment, cell.splits)
        if rival:
            names = [cell.coordinates["pool"], "baseline", anonymous(repr(rival.learner))]
            if baseline is True:  # the baselines of two learners may share a name
                names.append(rival.fingerprints["learner"].digest[:8])
            with job_part(0.5):
                found["baseline"] = measured(folder_name(cell.splits, *names), rival, cell.splits)
        return found

    with planned.storing(out, "sweep") as store:
        cells = planned.run(with_its_runs)
        if store:
            store.finish({"splits": planned.total_splits, "cells": cells, "runs": checksum_of(runs.values())})
    return _table(cells, runs)


def load_sweep(store: Store, result: dict[str, Any]) -> "pd.DataFrame":
    runs = {}
    for cell in result["cells"]:
        for key in filter(None, (cell["run"], cell.get("baseline"))):
            inner = store.inner_run(key)
            splits = stored_splits(inner, cell["splits"])
            runs[key] = stored_run(inner, splits, hold_out=splits.design.held_out > 0)
    require_own_runs(store, result, runs.values())
    return _table(result["cells"], runs)


def _rival(experiment: Experiment, baseline: Any) -> Experiment | None:
    """The baseline's experiment, which lives as long as the learner's."""
    unwanted = baseline is False or baseline is None
    return None if unwanted else experiment.once("baseline", lambda: _baseline(experiment, baseline))


def _baseline(experiment: Experiment, baseline: Any) -> Experiment:
    from boundlab.learners.neighbor import NearestNeighbor

    pool = experiment.pool
    default = TrainingMean() if experiment.learner.regression else NearestNeighbor()
    chosen = learner_for(pool, (experiment.learner.baseline() or default) if baseline is True else baseline)
    way_out = "Pass another learner as baseline=, or go without: --no-baseline (baseline=False)."
    if baseline is True and pool.X is None and pool.gram is None:
        raise InputError(f"A baseline needs features or a Gram matrix, and {pool.name} has only a graph. {way_out}")
    if chosen.regression != experiment.learner.regression:
        raise InputError(f"{experiment.learner!r} and the baseline {chosen!r} have different losses. {way_out}")
    return Experiment(pool, chosen)


def _table(cells: list[dict[str, Any]], runs: Mapping[str, Run]) -> "pd.DataFrame":
    """The columns before `split` say which run a row belongs to."""
    frames = []
    for cell in cells:
        run = runs[cell["run"]]
        more = {"m": run.splits.m, "settings": anonymous(run.learner_name), "sampling": run.splits.design.name}
        if held_out := run.splits.design.held_out:
            more["held_out"] = held_out
        if rival := runs.get(cell.get("baseline", "")):
            more |= {"baseline": anonymous(rival.learner_name), "baseline_risk": rival.test_risk}
        frames.append(run.to_frame().reset_index().assign(**cell["labels"], **more))
    table = pd.concat(frames, ignore_index=True)
    keys = [*dict.fromkeys(key for cell in cells for key in cell["labels"]), "m", "split"]
    return table[keys + [name for name in table if name not in keys]]

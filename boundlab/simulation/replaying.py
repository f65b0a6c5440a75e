"""`replay`: one split of a run, fitted again on its own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.result import Result
from boundlab.core.table import Column, Table
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment, Risks
from boundlab.simulation.splits import Splits
from boundlab.simulation.stored_runs import FULL_FIT, HOLD_OUT, identify, stored_fit_size, stored_splits
from boundlab.storage.chunks import same_columns, stored_split
from boundlab.storage.store import Folder, Store


@dataclass(frozen=True, repr=False, eq=False)
class Replay(Result):
    """What the learner did on one split, as `replay` returns it."""

    split: int
    train: Array
    """The labeled rows, in the order drawn."""
    seed: int
    labels: Array
    """Its prediction for each point. Its shape is (n,)."""
    scores: Array | None
    """Its scores, if it has any. Its shape is (n, classes)."""
    wrong: Array | None
    """The mislabeled test rows. None for a regressor."""
    columns: dict[str, Any]
    recorded: dict[str, Any] | None
    """The run's own row, or None if it never got that far."""

    @property
    def matches(self) -> bool | None:
        """Whether the new fit agrees with the run's own row, or None if the run has none."""
        if self.recorded is None:
            return None
        return same_columns(self.recorded, {name: self.columns.get(name, np.nan) for name in self.recorded})

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"matches": self.matches}

    def to_table(self) -> Table:
        recorded = self.recorded or {}
        columns = [Column("column"), Column("replayed", spec=".6g"), Column("recorded", spec=".6g")]
        return Table(columns, [[name, value, recorded.get(name, "-")] for name, value in self.columns.items()])

    def parts(self) -> Sequence[str | Table]:
        outcome = {True: "as recorded", False: "NOT as recorded", None: "which the run has not recorded"}[self.matches]
        lines = [f"Split {self.split}, {outcome}"]
        for title, rows in {"Training rows, as drawn": self.train, "Mislabeled test rows": self.wrong}.items():
            if rows is not None:
                shown = " ".join(map(str, rows[:100])) + (f" and {len(rows) - 100:,} more" if len(rows) > 100 else "")
                lines.append(f"{title}: {shown or 'none'}")
        return [*lines, self.to_table()]


def replay(run: Run | Folder, pool: PoolLike, learner: LearnerLike, *, split: int, holdout: bool = False) -> Replay:
    """Fit one split of a run again, with the rows and the seed that it had.

    Parameters
    ----------
    run : Run, str or path
        A run, or a stored run's folder. A folder need not be finished, and refuses another pool or learner.
        That of a study or a sweep will do if it has just one run of this pool and this learner.
    pool, learner : PoolLike, LearnerLike
        Those of the run, as in `simulate`.
    split : int
        The number of the split, from 0.
    holdout : bool, optional
        Replay the folder's hold-out fit. That is the default where the design holds rows out.

    Returns
    -------
    Replay
        The labels, scores and mistakes on that split, and whether they match what the run recorded.

    Examples
    --------
    >>> import boundlab as bl
    >>> pool, learner = bl.moons(60), bl.NearestNeighbor()
    >>> bl.replay(bl.simulate(pool, learner, m=4, splits=100), pool, learner, split=71).matches
    True
    """
    pool = as_pool(pool)
    experiment, split = Experiment(pool, learner), checks.count("split", split, least=0)
    if not isinstance(run, Run | str | os.PathLike):
        raise InputError(f"replay takes a Run, such as report.run, or a folder; got {type(run).__name__}.")
    if isinstance(run, Run):
        splits, fit_size = run.splits, run.fit_size
        if "train_risk" not in run.columns:
            raise InputError("This run is not of the learner's own fits. Pass report.run or report.runs['hold-out'].")
        if splits.n != pool.n:
            raise InputError(f"The run is on {splits.n:,} points, and this pool has {pool.n:,}. Pass the run's pool.")
        if holdout and not fit_size:
            raise InputError("This run is not a hold-out. Pass report.runs['hold-out'].")
        recorded = {name: values[split].item() for name, values in run.columns.items() if split < len(run)}
    else:
        splits, fit_size, recorded = _from_folder(run, experiment, split, holdout)
    if split >= splits.count:
        raise InputError(f"split must lie between 0 and {splits.count - 1}, got {split}.")

    train, seeds = splits.take(split, split + 1), splits.seeds(split, split + 1)
    found = experiment.predict(train[:, :fit_size], seeds, 1, wants_scores=True)
    labels, wrong = found.labels[0], None
    if not experiment.learner.regression:
        labels, wrong = pool.classes[labels], np.setdiff1d(np.flatnonzero(labels != pool.codes), train)
    return Replay(
        split=split,
        train=train[0],
        seed=int(seeds[0]),
        labels=labels,
        scores=None if found.scores is None else found.scores[0],
        wrong=wrong,
        columns={name: values[0].item() for name, values in Risks(experiment, fit_size).score(found, train).items()},
        recorded=recorded or None,
    )


def _from_folder(
    out: Folder, experiment: Experiment, split: int, holdout: bool
) -> tuple[Splits, int | None, dict[str, Any]]:
    store = Store.read(out)
    if store.settings.get("command") in ("sweep", "study"):
        store = _inner_run(store, experiment)
    store.require(*identify(experiment), "Give the pool and the learner that made it.")
    splits = stored_splits(store)
    holdout = holdout or splits.design.held_out > 0
    fit_size = stored_fit_size(store) if holdout else None
    if fit_size:
        splits = splits.for_holdout(fit_size)
    return splits, fit_size, stored_split(store.folder / (HOLD_OUT if holdout else FULL_FIT), split)


def _inner_run(store: Store, experiment: Experiment) -> Store:
    """The one run in a sweep or a study that has this pool and this learner."""
    _, hashes = identify(experiment)
    matching = [run for run in store.inner_runs() if hashes.items() <= run.settings.items()]
    if len(matching) == 1:
        return matching[0]
    holds = f"{store.folder} holds a {store.settings['command']}"
    if not matching:
        raise InputError(f"{holds} with no run of this pool and this learner. Give a pair that it was made with.")
    folders = ", ".join(str(run.folder) for run in matching)
    raise InputError(f"{holds} with several runs of this pool and this learner. Name the folder of one: {folders}.")

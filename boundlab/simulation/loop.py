"""The batch loop: one measurement over all the splits of a run, in bounded memory."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.progress import progress_bar
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.simulation.designs import Design
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment, Risks
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.simulation.stored_runs import FULL_FIT, HOLD_OUT, checksum_of, storing_run
from boundlab.simulation.workers import Measurement, Measurements, checked_jobs, measured_ranges
from boundlab.storage.chunks import Columns, StoredColumns, rows_of, same_columns
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import Folder, Store

_SPOT_CHECKS = 6  # stored splits of each kind that are measured again before the others are trusted
_REPEATS = 128  # fits that must agree with a run before its learner is taken to be deterministic


@dataclass(frozen=True, eq=False)
class RunRequest:
    """A measurement to make on some splits, under the name that its run will have.

    Workers may call the measurement at the same time, once its first call has returned. `depends_on` is whatever
    decides its numbers beyond the pool, the learner and the splits; a stored run is kept apart for each.
    """

    name: str
    measurement: Measurement
    splits: Splits
    depends_on: object = ()
    fit_size: int | None = None
    spot_checked: bool = True  # before stored splits are reused

    @classmethod
    def full_fit(cls, experiment: Experiment, splits: Splits) -> Self:
        return cls(FULL_FIT, Risks(experiment), splits)

    @classmethod
    def hold_out(cls, experiment: Experiment, splits: Splits, fit_size: int) -> Self:
        """The learner fitted on the first labels of each split, and scored on the others."""
        return cls(HOLD_OUT, Risks(experiment, fit_size), splits.for_holdout(fit_size), fit_size=fit_size)

    @property
    def folder_name(self) -> str:
        if self.name in (FULL_FIT, HOLD_OUT):
            return self.name
        drawn = [self.splits.design.name, self.splits.leading, self.splits.shuffled]
        return f"{slug(self.name)}-{fingerprint([self.name, self.depends_on, drawn])[:12]}"


def simulate(
    pool: PoolLike,
    learner: LearnerLike,
    *,
    m: int | None = None,
    design: Design | None = None,
    splits: SplitsLike = 10_000,
    seed: int = 0,
    jobs: int | None = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Run:
    """Fit a learner on each split of a pool, and record its risks.

    Parameters
    ----------
    pool : Pool, str or path
        The points, with every label. On each split the learner sees the training labels only.
    learner : LearnerLike
        A built-in learner, a scikit-learn estimator, a function ``(X, train, y_train)`` that returns n labels, or an
        object with `prepare`.
    m : int, optional
        The number of labeled points. Leave it out if `design` or `splits` fixes it.
    design : Design, optional
        How the labeled rows are drawn, such as ``PerClass(20)``. By default uniformly. If the design holds rows out,
        the learner is not fitted on them, `train_risk` is its risk on them, and the test rows are those that remain.
    splits : int, str or array_like, optional
        How many splits to sample, "all" for every one, the name of one of the pool's splits, or a (B, m) array of row
        indices.
    seed : int, optional
        Fixes the splits, and the seed that a randomized learner gets on each.
    jobs : int or None, optional
        How many workers share the splits. -1 means every core. None means every core if the learner can run on threads,
        and otherwise 1.
    out : str or path, optional
        A folder in which the run is stored. It resumes from what is there.
    progress : bool, optional
        Whether to show a progress bar.

    Returns
    -------
    Run
        Columns such as `train_risk` and `test_risk`, with an entry for each split.

    Examples
    --------
    >>> import boundlab as bl
    >>> len(bl.simulate(bl.moons(10), bl.NearestNeighbor(), m=3, splits="all").test_errors)
    120
    """
    pool = as_pool(pool)
    experiment = Experiment(pool, learner)
    drawn = make_splits(pool, m=m, splits=splits, seed=seed, design=design)
    return simulated(experiment, drawn, jobs=checked_jobs(jobs), out=out, progress=progress)


def simulated(experiment: Experiment, splits: Splits, *, jobs: int | None, out: Folder | None, progress: bool) -> Run:
    """The learner fitted on all the labels but those that the design holds out."""
    if splits.design.held_out:
        fit_size = splits.m - splits.design.held_out
        request, settings = RunRequest.hold_out(experiment, splits, fit_size), {"fit_size": fit_size}
    else:
        request, settings = RunRequest.full_fit(experiment, splits), {}
    with storing_run(out, experiment, splits, **settings) as store:
        (run,) = record(experiment, [request], jobs=jobs, store=store, progress=progress)
        if store:
            store.finish({"splits": splits.count, "runs": checksum_of([run])})
    return run


def record(
    experiment: Experiment, requests: Sequence[RunRequest], *, jobs: int | None, store: Store | None, progress: bool
) -> list[Run]:
    """The runs of these requests, which share their splits. They are taken from the store as far as it goes."""
    splits = requests[0].splits
    stored = [store.columns(request.folder_name, splits.count) for request in requests] if store else []
    if store:
        _spot_check(experiment, requests, stored, store)
    for columns in stored:
        columns.discard_damaged()
    kept: Sequence[Columns] = stored if store else [Columns(splits.count) for _ in requests]
    unfinished = [columns for columns in kept if columns.gaps]
    measurements = [request.measurement for request, columns in zip(requests, kept, strict=True) if columns.gaps]

    def jointly(*batch: Any) -> list[Mapping[str, Array]]:
        with experiment.sharing_fits():
            return [measurement(*batch) for measurement in measurements]

    try:
        if unfinished:
            _fill(unfinished, jointly, splits, jobs, experiment.learner.thread_safe, store, progress)
    except KeyboardInterrupt:
        if store:
            done = f"{min(columns.stored for columns in stored):,} of {splits.count:,} splits"
            logging.getLogger("boundlab").warning(
                "Stopped. %s are kept in %s; the same command resumes.", done, store.folder
            )
        raise
    names = experiment.pool.name, repr(experiment.learner)
    return [
        Run(*names, splits, columns.values, request.fit_size) for request, columns in zip(requests, kept, strict=True)
    ]


def measure(
    measurement: Measurement, splits: Splits, *, jobs: int | None = 1, thread_safe: bool = False, progress: bool = False
) -> dict[str, Array]:
    columns = Columns(splits.count)
    _fill([columns], lambda *batch: [measurement(*batch)], splits, jobs, thread_safe, None, progress)
    return columns.values


def _fill(
    kept: Sequence[Columns],
    measurements: Measurements,
    splits: Splits,
    jobs: int | None,
    thread_safe: bool,
    store: Store | None,
    progress: bool,
) -> None:
    """Measure the splits that any of the runs lacks. They are cut so that a run lacks all of a piece, or none."""
    ends = sorted({end for columns in kept for gap in columns.gaps for end in (gap.start, gap.stop)})
    between = starmap(range, pairwise(ends))
    gaps = [gap for gap in between if any(columns.lacks(gap.start) for columns in kept)]
    pieces = measured_ranges(measurements, splits, gaps, jobs=jobs, thread_safe=thread_safe)
    try:
        with progress_bar("Splits", sum(map(len, gaps)), progress) as advance, closing(pieces):
            for piece in pieces:
                if store and piece.modules:
                    store.note_modules(piece.modules)
                for columns, found in zip(kept, piece.columns, strict=True):
                    if columns.lacks(piece.start):
                        columns.put(piece.start, piece.stop, found)
                advance(piece.stop - piece.start)
    except SystemError as error:  # how Numba reports a Ctrl-C that arrives as a compiled loop returns
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
    finally:
        for columns in kept:
            columns.save()


def is_repeatable(request: RunRequest, run: Run) -> bool:
    """Whether splits of the run come out the same when they are fitted again. Of a few, each is fitted often."""
    return _comes_out_the_same(request, run.columns, np.linspace(0, len(run), _REPEATS, endpoint=False).astype(int))


def _comes_out_the_same(request: RunRequest, columns: Mapping[str, Array], chosen: Array) -> bool:
    train = np.vstack([request.splits.take(split, split + 1) for split in chosen])
    seeds = np.concatenate([request.splits.seeds(split, split + 1) for split in chosen])
    return same_columns(rows_of(columns, chosen), request.measurement(train, seeds, len(chosen)))


def _spot_check(
    experiment: Experiment, requests: Sequence[RunRequest], stored: Sequence[StoredColumns], store: Store
) -> None:
    """Measure a few stored splits again. That catches what no fingerprint sees, such as a file that is read."""
    agreed = []
    with experiment.sharing_fits():
        for request, columns in zip(requests, stored, strict=True):
            if request.spot_checked and len(chosen := columns.telling(_SPOT_CHECKS)):
                agreed.append(_comes_out_the_same(request, columns.values, chosen))
    store.require_unedited_modules()  # the fits may have loaded some that could not be found before
    if not all(agreed):
        raise InputError(
            f"The splits stored in {store.folder} come out differently when they are fitted again. Either a file or "
            "a setting that the learner reads has changed, or it draws random numbers that do not come from its "
            "`seed` parameter. Nothing was changed. Name a new folder."
        )


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:60].strip("-.")

"""The batch loop: one measurement over all the splits of a run, in bounded memory."""

import logging
import re
from contextlib import closing
from typing import Any

from boundlab.core.arrays import Array
from boundlab.core.progress import progress_bar
from boundlab.learners.protocol import Fit, HypothesisClass, Learner
from boundlab.pools.pool import Pool
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Risks, Subject
from boundlab.simulation.splits import Splits, make_splits
from boundlab.simulation.workers import Measurement, checked_jobs, measured_ranges
from boundlab.storage.chunks import Columns
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import Folder, Store, storing_run


def simulate(
    pool: Pool,
    learner: Any,
    *,
    m: int | None = None,
    splits: Any = 10_000,
    seed: int = 0,
    jobs: int = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> Run:
    """Fit the learner on each split and record its risks.

    `splits` is a count, "all", a (B, m) index array or the name of one of the pool's splits. `jobs` workers share
    them (-1: every core). With `out`, the run is stored in that folder, and resumes from what is there.

    >>> import boundlab as bl
    >>> len(simulate(bl.moons(10), bl.NearestNeighbor(), m=3, splits="all").test_errors)
    120
    """
    subject = Subject(pool, learner)
    drawn = make_splits(pool, m=m, splits=splits, seed=seed)
    return full_fit(subject, drawn, jobs=checked_jobs(jobs), out=out, progress=progress)


def full_fit(subject: Subject, splits: Splits, *, jobs: int, out: Folder | None, progress: bool) -> Run:
    with storing_run(out, subject, splits) as store:
        run = record("full-fit", subject, Risks(subject), splits, jobs=jobs, store=store, progress=progress)
        if store:
            store.finish({"splits": splits.count})
    return run


def record(
    name: str,
    subject: Subject,
    measurement: Measurement,
    splits: Splits,
    *,
    jobs: int,
    store: Store | None,
    progress: bool,
) -> Run:
    """A named run of the subject, taken from the store as far as it goes."""
    stored = None
    if store:
        stored = store.columns(_folder_name(name, measurement, splits), splits.count)
        stored.discard_damaged()
    try:
        columns = measure(measurement, splits, jobs=jobs, thread_safe=subject.built_in, into=stored, progress=progress)
    except KeyboardInterrupt:
        if stored:
            kept = f"{stored.stored:,} of {splits.count:,} splits are kept in {stored.folder}"
            logging.getLogger("boundlab").warning("Stopped. %s; the same command resumes.", kept)
        raise
    fit_size = measurement.fit_size if isinstance(measurement, Risks) else None
    return Run(subject.pool.name, repr(subject.learner), splits, columns, fit_size)


def measure(
    measurement: Measurement,
    splits: Splits,
    *,
    jobs: int = 1,
    thread_safe: bool = False,
    into: Columns | None = None,
    progress: bool = False,
) -> dict[str, Array]:
    """The measurement's columns over all the splits. Only the gaps of `into` are measured."""
    columns = into or Columns(splits.count)
    pieces = measured_ranges(measurement, splits, columns.gaps, jobs=jobs, thread_safe=thread_safe)
    try:
        with progress_bar("Splits", sum(map(len, columns.gaps)), progress) as advance, closing(pieces):
            for start, stop, found, _ in pieces:
                columns.put(start, stop, found)
                advance(stop - start)
    except SystemError as error:  # how Numba reports a Ctrl-C that arrives as a compiled loop returns
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise
    finally:
        columns.save()
    return columns.values


def _folder_name(name: str, measurement: Measurement, splits: Splits) -> str:
    """The manifest pins down the two standard runs. Any other may depend on more, such as delta, and is keyed by it."""
    if name in ("full-fit", "hold-out") and isinstance(measurement, Risks):
        return name
    drawn = [splits.n, splits.m, splits.seed, splits.kind, splits.given, splits.leading, splits.shuffled]
    pinned = (Subject, Pool, Learner, Fit, HypothesisClass, Splits)
    return f"{slug(name)}-{fingerprint([name, measurement, drawn], ignoring=pinned)[:12]}"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:60].strip("-.")

"""Ranges of splits, measured here, on threads, or on whatever back end joblib is given."""

import math
import os
import pickle
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from itertools import islice
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, TypeVar

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.simulation.splits import Splits
from boundlab.storage.chunks import Columns
from boundlab.storage.fingerprint import loaded_sources

# From (B, m) training rows, (B,) seeds and the size of the whole run to named columns of length B.
Measurement = Callable[[Array, Array, int], Mapping[str, Array]]
Measurements = Callable[[Array, Array, int], Sequence[Mapping[str, Array]]]  # several in one call
Kept = TypeVar("Kept")

_BATCH_ENTRIES = 1 << 19  # predictions held at once
_TASK_SECONDS = 1.0  # tasks grow until they take this long, so that progress and Ctrl-C stay prompt
_TASK_BATCHES = 32  # and hold at most this many batches

_this_worker = threading.local()


class Measured(NamedTuple):
    start: int
    stop: int
    columns: Sequence[Mapping[str, Array]]  # of each measurement
    seconds: float
    modules: Mapping[str, str] | None = None  # the sources of the user's modules, from a worker in another process


def checked_jobs(jobs: Any) -> int | None:
    if jobs is None:
        return None
    number = checks.numbers("jobs", jobs)
    checks.require("jobs", number, (number >= 1) | (number == -1), "be at least 1, or -1 for every core")
    return checks.count("jobs", jobs, least=-1)


def kept_by_worker(slot: str, token: bytes, build: Callable[[], Kept]) -> Kept:
    """Build once on each worker. A new token replaces what the slot held."""
    slots = vars(_this_worker)
    if slot not in slots or slots[slot][0] != token:
        slots.pop(slot, None)
        slots[slot] = token, build()
    return slots[slot][1]


def measured_ranges(
    measurements: Measurements, splits: Splits, gaps: list[range], *, jobs: int | None, thread_safe: bool
) -> Generator[Measured, None, None]:
    """Measure the gaps, and yield them piece by piece, in order.

    `thread_safe` says that the measurements release the GIL, and can be shared once they have been called.
    """
    pace = _Pace(gaps, most=_TASK_BATCHES * _batch_size(splits), shares_work=thread_safe)
    tasks, here = pace.tasks(), partial(_measure_range, measurements, splits)
    jobs = jobs or (-1 if thread_safe else 1)
    if jobs == 1 or pace.remaining < 2:
        yield from pace.watch(here(*task) for task in tasks)
        return

    from joblib import Parallel, cpu_count, delayed, wrap_non_picklable_objects
    from joblib.parallel import get_active_backend
    from threadpoolctl import ThreadpoolController

    prefer = "threads" if thread_safe else "processes"
    backend, _ = get_active_backend(prefer=prefer)
    if backend.default_n_jobs == 1:  # it runs on this machine, where workers beyond the cores only cost memory
        jobs = min(jobs, max(2, cpu_count()))
    pace.workers = backend.effective_n_jobs(jobs)
    if thread_safe and getattr(backend, "uses_threads", False):
        yield from pace.watch(here(*task) for task in islice(tasks, 1))  # the per-pool work, with all BLAS threads
        calls = (delayed(here)(*task) for task in tasks)
    else:
        # As an array, a large parcel is sent once and not with each task: joblib maps it, and Dask scatters it.
        parcel = np.frombuffer(pickle.dumps(wrap_non_picklable_objects(here, keep_wrapper=False)), np.uint8)
        token = os.urandom(16)
        calls = (delayed(_measure_parcel)(token, parcel, *task) for task in tasks)

    # Threads and Dask, which start no processes of ours, ignore these.
    configured = backend.backend_kwargs
    users = configured.get("initializer"), configured.get("initargs", ())
    start_up = {"initializer": _start_worker, "initargs": (_lifeline()[0], *users)}
    # The search for BLAS libraries runs in a C callback, which would swallow a Ctrl-C on the main thread.
    with ThreadPoolExecutor(1) as aside:
        libraries = aside.submit(ThreadpoolController).result()
    with libraries.limit(limits=1):
        results = Parallel(jobs, prefer=prefer, batch_size=1, return_as="generator", **start_up)(calls)
        try:
            yield from pace.watch(results)
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib objects to the tasks that an error cancels
                results.close()


class _Pace:
    """Cuts the gaps into tasks, whose size follows the speed seen so far."""

    def __init__(self, gaps: list[range], most: int, *, shares_work: bool) -> None:
        self.gaps, self.most, self.size, self.workers = gaps, most, 1, 1
        self.remaining = sum(map(len, gaps))
        self.shares_work, self.fastest = shares_work, math.inf  # the least seconds for a split so far

    def tasks(self) -> Iterator[tuple[int, int]]:
        for gap in self.gaps:
            start = gap.start
            while start < gap.stop:
                size = min(self.size, gap.stop - start)
                if self.workers > 1:  # smaller tasks near the end let the workers finish together
                    size = min(size, max(self.size // 16, math.ceil(self.remaining / (3 * self.workers))))
                self.remaining -= size
                yield start, start + size
                start += size

    def watch(self, results: Iterable[Measured]) -> Iterator[Measured]:
        for result in results:
            size, seconds = result.stop - result.start, max(result.seconds, 1e-9)
            growth = min(8.0, _TASK_SECONDS / seconds)
            # Compiled learners solve several splits in the time of one, so even slow tasks grow while that pays.
            if self.shares_work and seconds / size < 0.7 * self.fastest:
                growth = max(growth, 2.0)
            self.fastest = min(self.fastest, seconds / size)
            self.size = min(self.most, max(self.size, math.ceil(size * growth)))
            yield result


def _batch_size(splits: Splits) -> int:
    return max(32, _BATCH_ENTRIES // splits.n)


def _measure_range(measurements: Measurements, splits: Splits, start: int, stop: int) -> Measured:
    began, step = time.monotonic(), _batch_size(splits)
    kept: dict[int, Columns] = defaultdict(lambda: Columns(stop - start))
    for first in range(start, stop, step):
        last = min(first + step, stop)
        try:
            found = measurements(splits.take(first, last), splits.seeds(first, last), splits.count)
        except Exception as error:
            error.add_note(f"This happened in splits {first} to {last - 1}.")
            raise
        for place, columns in enumerate(found):
            kept[place].put(first - start, last - start, columns)
    return Measured(start, stop, [columns.values for columns in kept.values()], time.monotonic() - began)


def _measure_parcel(token: bytes, parcel: Array, start: int, stop: int) -> Measured:
    import scipy.linalg  # noqa: F401  It brings a BLAS of its own, and only a loaded one can be limited.
    from threadpoolctl import threadpool_limits

    here = kept_by_worker("measurement", token, lambda: pickle.loads(parcel.data))
    with threadpool_limits(1):
        return here(start, stop)._replace(modules=loaded_sources())


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe. Only this process holds the writing end, so the system closes it when this process ends."""
    return Pipe(duplex=False)


def _start_worker(lifeline: Connection, initializer: Callable[..., None] | None, arguments: tuple[Any, ...]) -> None:
    """Make a worker end with its parent, even if that is killed. The user's own initializer still runs."""

    def exit_when_closed() -> None:
        wait([lifeline])
        os._exit(1)

    threading.Thread(target=exit_when_closed, daemon=True).start()
    if initializer is not None:
        initializer(*arguments)

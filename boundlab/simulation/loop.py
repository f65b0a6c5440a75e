"""The batch loop: one measurement over all the splits of a run, in bounded memory."""

import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.progress import progress_bar
from boundlab.pools.pool import Pool
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Risks, Subject
from boundlab.simulation.splits import Splits, make_splits

# From (B, m) training rows, (B,) seeds and the size of the whole run to named columns of length B.
Measurement = Callable[[Array, Array, int], Mapping[str, Array]]

_BATCH_ENTRIES = 1 << 19  # predictions held at once
_BATCH_SECONDS = 0.25  # batches grow until they take this long, so that progress and Ctrl-C stay prompt


def measure(measurement: Measurement, splits: Splits, *, progress: bool = False) -> dict[str, Array]:
    columns: dict[str, Array] = {}
    largest = max(8, _BATCH_ENTRIES // splits.n)
    start, size = 0, 1
    with progress_bar("Splits", splits.count, progress) as advance:
        while start < splits.count:
            stop, began = min(start + size, splits.count), time.monotonic()
            for name, values in measurement(splits.take(start, stop), splits.seeds(start, stop), splits.count).items():
                if name not in columns:
                    columns[name] = np.empty((splits.count, *values.shape[1:]), values.dtype)
                columns[name][start:stop] = values
            advance(stop - start)
            start = stop
            if time.monotonic() - began < _BATCH_SECONDS:
                size = min(4 * size, largest)
    return columns


def simulate(
    pool: Pool, learner: Any, *, m: int | None = None, splits: Any = 10_000, seed: int = 0, progress: bool = False
) -> Run:
    """Fit the learner on each split and record its risks.

    `splits` is a count, "all", a (B, m) index array or the name of one of the pool's splits.

    >>> import boundlab as bl
    >>> len(simulate(bl.moons(10), bl.NearestNeighbor(), m=3, splits="all").test_errors)
    120
    """
    subject = Subject(pool, learner)
    drawn = make_splits(pool, m=m, splits=splits, seed=seed)
    return Run(pool.name, repr(subject.learner), drawn, measure(Risks(subject), drawn, progress=progress))

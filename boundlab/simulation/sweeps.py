"""`sweep`: pools, learners, their parameters and m, on shared splits."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boundlab.core.errors import InputError
from boundlab.learners.adapters import learner_for
from boundlab.learners.protocol import LearnerLike
from boundlab.learners.regression import TrainingMean
from boundlab.pools.pool import Pool
from boundlab.simulation.designs import Design
from boundlab.simulation.loop import simulated, slug
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Subject
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.simulation.stored_runs import checksum_of, require_own_runs, stored_run, stored_splits
from boundlab.simulation.variants import Variant, as_list, by_name, variants
from boundlab.simulation.workers import checked_jobs
from boundlab.storage.documents import anonymous
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import Folder, Store, storing

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 2 * 10**7
_OWN_COLUMNS = ("pool", "learner", "m", "split", "settings", "sampling", "held_out", "baseline", "baseline_risk")


def sweep(
    pools: Pool | Sequence[Pool] | Mapping[str, Pool],
    learners: LearnerLike | Sequence[LearnerLike] | Mapping[str, LearnerLike],
    *,
    m: int | Iterable[int] | None = None,
    design: Design | Sequence[Design] | None = None,
    grid: Mapping[str, object] | None = None,
    baseline: bool | LearnerLike | None = False,
    splits: SplitsLike = 1000,
    seed: int = 0,
    jobs: int = 1,
    out: Folder | None = None,
    progress: bool = False,
) -> "pd.DataFrame":
    """A row for each pool, learner, point of the grid, m and split. All learners on a pool get the same splits.

    Pools and learners come singly, in lists, or in dicts that name them. `grid` maps a parameter, such as "sigma",
    to its values. `baseline=True` sets each learner's supervised baseline beside it, split by split; or pass a learner
    to compare with. `summarize` turns the table into means and paired differences. In place of m, `design` takes
    one design or several, such as `[PerClass(1), PerClass(20)]`.

    >>> import boundlab as bl
    >>> table = sweep(bl.moons(40), bl.NearestNeighbor(), m=[2, 8], splits=50)
    >>> table.groupby("m").size().to_dict()
    {2: 50, 8: 50}
    """
    jobs, named = checked_jobs(jobs), by_name("pools", pools, lambda pool: getattr(pool, "name", ""))
    if taken := [key for key in grid or {} if key in _OWN_COLUMNS]:
        raise InputError(f"The grid cannot vary {taken[0]!r}, which names a column of the table. For m, pass m=[...].")
    varied = variants(learners, grid or {})
    # Everything is checked before anything is measured.
    subjects = {
        name: [_pair(pool, variant.learner, baseline, out) for variant in varied] for name, pool in named.items()
    }
    labeled = _labels(named, varied)
    drawn = {name: _splits(pool, m, design, splits, seed) for name, pool in named.items()}
    rows = len(varied) * sum(each.count for of_pool in drawn.values() for each in of_pool)
    if rows > MAX_ROWS:
        raise InputError(
            f"A sweep has at most {MAX_ROWS:,} rows, and this one {rows:,}. Use fewer splits, or divide it."
        )

    first = next(iter(drawn.values()))[0]
    with storing(out, {}, {"command": "sweep", "seed": first.seed, "sampling": first.design.name}) as store:
        runs: dict[str, Run] = {}

        def measured(subject: Subject, splits: Splits, *labels: Any) -> str:
            key = f"{slug(' '.join(map(str, labels)))}-m{splits.m}-{fingerprint(labels)[:8]}"
            if key not in runs:
                folder = store.folder / key if store else None
                runs[key] = simulated(subject, splits, jobs=jobs, out=folder, progress=progress)
            return key

        cells = []
        for pool_name, pairs in subjects.items():
            for labels in labeled[pool_name]:
                subject, rival = pairs.pop(0)  # so that its per-pool work is freed after use
                for each in drawn[pool_name]:
                    cell = {"labels": labels, "splits": each.count, "run": measured(subject, each, *labels.values())}
                    if rival:
                        name = anonymous(repr(rival.learner))
                        own = (
                            [rival.fingerprints["learner"].digest[:8]] if baseline is True else []
                        )  # two may share a name
                        cell["baseline"] = measured(rival, each, labels["pool"], "baseline", name, *own)
                    cells.append(cell)
        if store:
            store.finish({"splits": rows, "cells": cells, "runs": checksum_of(runs.values())})
    return _table(cells, runs)


def load_sweep(store: Store, result: dict[str, Any]) -> "pd.DataFrame":
    runs = {}
    for cell in result["cells"]:
        for key in filter(None, (cell["run"], cell.get("baseline"))):
            inner = Store.read(store.folder / Path(key).name)
            splits = stored_splits(inner, cell["splits"])
            runs[key] = stored_run(inner, splits, hold_out=splits.design.held_out > 0)
    require_own_runs(store, result, runs.values())
    return _table(result["cells"], runs)


def _labels(pools: Iterable[str], varied: list[Variant]) -> dict[str, list[dict[str, Any]]]:
    """What tells each pool's runs apart, in the table and on disk."""
    labeled: dict[str, list[dict[str, Any]]] = {pool: [] for pool in pools}
    seen = set()
    for pool, variant in product(labeled, varied):
        given = {"pool": pool, "learner": variant.name} | variant.parameters
        labels = {key: _plain(value) for key, value in given.items()}
        if (key := tuple(labels.items())) in seen:
            raise InputError(
                f"Two runs would both be labeled {labels}; a label drops folders and shortens arrays. "
                "Name the pools or learners in a dict, {'first': ..., 'second': ...}, with a learner for each value."
            )
        seen.add(key)
        labeled[pool].append(labels)
    return labeled


def _splits(pool: Pool, m: Any, designs: Any, splits: Any, seed: int) -> list[Splits]:
    """The splits of each size. Their m tells them apart in the table."""
    by_size: dict[int, tuple[Design | None, Splits]] = {}
    for size, design in product(as_list(m) or [None], as_list(designs) or [None]):
        drawn = make_splits(pool, m=size, splits=splits, seed=seed, design=design)
        if (earlier := by_size.setdefault(drawn.m, (design, drawn))[0]) != design:
            raise InputError(f"{earlier!r} and {design!r} both give m = {drawn.m}. Sweep them one at a time.")
    return [drawn for _, drawn in by_size.values()]


def _pair(pool: Pool, learner: Any, baseline: Any, out: Folder | None) -> tuple[Subject, Subject | None]:
    subject = Subject(pool, learner)
    rival = None if baseline is False or baseline is None else _baseline(subject, baseline)
    if out is not None:  # hashed now, since a user's learner may change as it runs, and a resumed sweep skips runs
        _ = subject.fingerprints, rival and rival.fingerprints
    return subject, rival


def _baseline(subject: Subject, baseline: Any) -> Subject:
    from boundlab.learners.neighbor import NearestNeighbor

    pool = subject.pool
    default = TrainingMean() if subject.learner.regression else NearestNeighbor()
    chosen = learner_for(pool, (subject.learner.baseline() or default) if baseline is True else baseline)
    way_out = "Pass another learner as baseline=, or go without (--no-baseline)."
    if baseline is True and pool.X is None and pool.gram is None:
        raise InputError(f"A baseline needs features or a Gram matrix, and {pool.name} has only a graph. {way_out}")
    if chosen.regression != subject.learner.regression:
        raise InputError(f"{subject.learner!r} and the baseline {chosen!r} have different losses. {way_out}")
    return Subject(pool, chosen)


def _plain(value: Any) -> Any:
    """A parameter as a cell of a table."""
    if isinstance(value, bool | int | float):
        return value
    return anonymous(value if isinstance(value, str) else repr(value))


def _table(cells: list[dict[str, Any]], runs: Mapping[str, Run]) -> "pd.DataFrame":
    """The columns before `split` say which run a row belongs to."""
    import pandas as pd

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

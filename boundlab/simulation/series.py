"""What a sweep and a study both run: each learner on each pool at each size, with the same splits for all learners."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from boundlab.core.errors import InputError
from boundlab.core.markup import Latex
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool
from boundlab.simulation.designs import Design
from boundlab.simulation.loop import slug
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.simulation.variants import as_list, by_name, variants
from boundlab.storage.documents import anonymous
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import Folder, Store, storing

Pools: TypeAlias = PoolLike | Sequence[PoolLike] | Mapping[str, PoolLike]
Learners: TypeAlias = LearnerLike | Sequence[LearnerLike] | Mapping[str, LearnerLike]
Sizes: TypeAlias = int | Sequence[int] | Mapping[str, int | Sequence[int]]  # a dict has those of each pool
Item = TypeVar("Item")

MAX_ROWS = 2 * 10**7


@dataclass(frozen=True)
class Series:
    """One learner on one pool, at every size. The sizes share the experiment, and so its per-pool work."""

    labels: dict[str, Any]  # what tells it from the others: the pool, the learner and any parameters
    experiment: Experiment
    sizes: list[Splits]

    def heading(self, splits: Splits) -> str:
        return f"{', '.join(map(str, self.labels.values()))}, m = {splits.m}"


def plan_series(
    pools: Pools,
    learners: Learners,
    *,
    grid: Mapping[str, object],
    m: Sizes | None,
    design: Design | Sequence[Design] | None,
    splits: SplitsLike,
    seed: int,
) -> list[Series]:
    """Pool by pool, and within a pool learner by learner. Everything is checked, and nothing is measured."""
    named, varied = named_pools(pools), variants(learners, grid)
    if isinstance(m, Mapping) and set(m) != set(named):
        raise InputError(f"A dict for m gives the sizes of each pool, {list(named)}; got the keys {list(m)}.")
    sizes_of = m if isinstance(m, Mapping) else dict.fromkeys(named, as_list(m))
    designs, planned = as_list(design), []
    for name, pool in named.items():
        experiments = [Experiment(pool, variant.learner) for variant in varied]
        try:
            sizes = _sizes(pool, sizes_of[name], designs, splits, seed)
        except InputError as error:
            raise InputError(f"On {name}: {error}" if len(named) > 1 else str(error)) from None
        for variant, experiment in zip(varied, experiments, strict=True):
            given = {"pool": name, "learner": variant.name} | variant.parameters
            planned.append(Series({key: _plain(value) for key, value in given.items()}, experiment, sizes))
    _require_distinct(planned)
    if (rows := count_splits(planned)) > MAX_ROWS:
        raise InputError(
            f"A sweep or a study has at most {MAX_ROWS:,} rows, one for each pool, learner, m and split, and this one "
            f"would have {rows:,}. Use fewer splits, or divide it."
        )
    return planned


def count_splits(planned: Sequence[Series]) -> int:
    return sum(splits.count for series in planned for splits in series.sizes)


def named_pools(pools: Pools) -> dict[str, Pool]:
    """One pool or several, each under a name of its own: a dict's key, else the first naming that tells them apart."""
    if isinstance(pools, Mapping):
        return by_name("pools", {name: as_pool(pool) for name, pool in pools.items()})
    given = as_list(pools)
    read = [as_pool(each) for each in given]

    def own_name(place: int) -> str:
        return read[place].name

    def as_given(place: int) -> str:  # tells moons:100 from moons:200
        return anonymous(given[place]) if isinstance(given[place], str) else own_name(place)

    def numbered(place: int) -> str:  # a pool that is listed twice keeps one number, and so is refused
        shared = sum(pool.name == own_name(place) for pool in read) > 1
        return f"{own_name(place)} ({given.index(given[place]) + 1})" if shared else own_name(place)

    places = by_name("pools", range(len(read)), own_name, as_given, numbered)
    return {name: read[place] for name, place in places.items()}


def used_up(items: list[Item]) -> Iterator[Item]:
    """Take the items out of the list one by one, so that each one's per-pool work is freed after use."""
    while items:
        yield items.pop(0)


def storing_series(out: Folder | None, command: str, planned: Sequence[Series]) -> AbstractContextManager[Store | None]:
    """The store that holds a folder for each run, or None without `out`."""
    if out is not None:  # hashed now, since a user's learner may change as it runs, and resuming skips runs
        _ = [series.experiment.fingerprints for series in planned]
    first = planned[0].sizes[0]
    return storing(out, {}, {"command": command, "seed": first.seed, "sampling": first.design.name})


def folder_name(splits: Splits, *labels: Any) -> str:
    return f"{slug(' '.join(map(str, labels)))}-m{splits.m}-{fingerprint(labels)[:8]}"


def inner_store(store: Store, name: str) -> Store:
    """The stored run of this name, which cannot lie outside the store."""
    return Store.read(store.folder / Path(name).name)


def _require_distinct(planned: Sequence[Series]) -> None:
    seen = set()
    for series in planned:
        if (key := tuple(series.labels.items())) in seen:
            raise InputError(
                f"Two runs would both be labeled {series.labels}; a label drops folders and shortens arrays. "
                "Name the pools or learners in a dict, {'first': ..., 'second': ...}, with a learner for each value."
            )
        seen.add(key)


def _sizes(pool: Pool, m: Any, designs: Any, splits: Any, seed: int) -> list[Splits]:
    """The splits of each size. Their m tells them apart in the table."""
    by_size: dict[int, tuple[Design | None, Splits]] = {}
    for size, design in product(as_list(m) or [None], as_list(designs) or [None]):
        drawn = make_splits(pool, m=size, splits=splits, seed=seed, design=design)
        if (earlier := by_size.setdefault(drawn.m, (design, drawn))[0]) != design:
            raise InputError(f"{earlier!r} and {design!r} both give m = {drawn.m}. Run them one at a time.")
    return [drawn for _, drawn in by_size.values()]


def _plain(value: Any) -> Any:
    """A name or a parameter as a cell of a table."""
    if isinstance(value, bool | int | float | Latex):
        return value
    return anonymous(value if isinstance(value, str) else repr(value))

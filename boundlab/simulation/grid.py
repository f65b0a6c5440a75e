"""The grid that a sweep and a study both run: each learner, at each value of its parameters, on each pool and size."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set, ValuesView
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import partial, update_wrapper
from itertools import product
from typing import Any, TypeAlias, TypeVar

import numpy as np

from boundlab.core.arrays import native
from boundlab.core.errors import InputError
from boundlab.core.markup import Latex, as_text
from boundlab.core.progress import job_part
from boundlab.learners.adapters import FunctionLearner, as_learner
from boundlab.learners.protocol import Learner, LearnerLike
from boundlab.pools.graphs import KNN
from boundlab.pools.kernels import RBF
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool
from boundlab.simulation.designs import Design
from boundlab.simulation.loop import slug
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits, SplitsLike, make_splits
from boundlab.storage.fingerprint import fingerprint
from boundlab.storage.store import Folder, Store, anonymous, storing

Pools: TypeAlias = PoolLike | Sequence[PoolLike] | Mapping[str, PoolLike]
Learners: TypeAlias = LearnerLike | Sequence[LearnerLike] | Mapping[str, LearnerLike]
Sizes: TypeAlias = int | Sequence[int] | Mapping[str, int | Sequence[int]]  # a dict has those of each pool
Found = TypeVar("Found")

MAX_ROWS = 2 * 10**7


@dataclass(frozen=True)
class GridCell:
    """One learner on one pool, at one size. The sizes share the experiment, and so its per-pool work."""

    coordinates: dict[str, Any]  # the pool, the learner and those parameters of the grid that it has
    experiment: Experiment
    splits: Splits

    @property
    def folder_name(self) -> str:
        return folder_name(self.splits, *self.coordinates.values())


class Grid:
    """The cells pool by pool, and within a pool learner by learner. Making it checks everything and measures nothing.

    No parameter may bear one of the `reserved` names, which the result's table has for columns of its own.
    """

    def __init__(
        self,
        pools: Pools,
        learners: Learners,
        parameters: Mapping[str, object],
        *,
        m: Sizes | None,
        design: Design | Sequence[Design] | None,
        splits: SplitsLike,
        seed: int,
        reserved: Collection[str] = (),
    ) -> None:
        if not isinstance(parameters, Mapping):
            raise InputError(f'grid maps parameters to values, as in {{"sigma": [1, 2]}}; got {parameters!r:.60}.')
        if taken := [name for name in parameters if name in reserved]:
            raise InputError(
                f"The grid cannot vary {taken[0]!r}, which names a column of the table. For m, pass m=[...]."
            )
        named, varied = named_pools(pools), _variants(learners, parameters)
        if isinstance(m, Mapping) and set(m) != set(named):
            raise InputError(f"A dict for m gives the sizes of each pool, {list(named)}; got the keys {list(m)}.")
        sizes_of = m if isinstance(m, Mapping) else dict.fromkeys(named, as_list(m))
        designs = as_list(design)
        self.cells: list[GridCell] = []
        for name, pool in named.items():
            experiments = [Experiment(pool, learner) for _, learner in varied]
            try:
                sizes = _sizes(pool, sizes_of[name], designs, splits, seed)
            except InputError as error:
                raise InputError(f"On {name}: {error}" if len(named) > 1 else str(error)) from None
            for (own, _), experiment in zip(varied, experiments, strict=True):
                coordinates = {key: _plain(value) for key, value in ({"pool": name} | own).items()}
                self.cells += [GridCell(coordinates, experiment, drawn) for drawn in sizes]
        _require_distinct(self.cells)
        self.total_splits = sum(cell.splits.count for cell in self.cells)
        if self.total_splits > MAX_ROWS:
            raise InputError(
                f"A sweep or a study has at most {MAX_ROWS:,} rows, one for each pool, learner, m and split, and this "
                f"one would have {self.total_splits:,}. Use fewer splits, or divide it."
            )

    def storing(self, out: Folder | None, command: str) -> AbstractContextManager[Store | None]:
        """The store that holds a folder for each cell, or None without `out`."""
        if out is None:
            return nullcontext()
        # Hashed now, since a user's learner may change as it runs, and resuming skips runs.
        _ = [cell.experiment.fingerprints for cell in self.cells]
        first = self.cells[0].splits
        return storing(out, {}, {"command": command, "seed": first.seed, "sampling": first.design.name})

    def run(self, work: Callable[[GridCell], Found]) -> list[Found]:
        """The work on each cell, as one job. It uses the cells up, which frees per-pool work after its last use."""
        found = []
        with job_part():
            while self.cells:
                cell = self.cells.pop(0)
                heading = f"{', '.join(map(str, cell.coordinates.values()))}, m = {cell.splits.m}"
                with job_part(cell.splits.count / self.total_splits, heading):
                    found.append(work(cell))
        return found


def folder_name(splits: Splits, *labels: Any) -> str:
    return f"{slug(' '.join(map(str, labels)))}-m{splits.m}-{fingerprint(labels)[:8]}"


def is_several(given: object) -> bool:
    """Whether an argument lists its values, even if it lists just one."""
    listed = isinstance(given, list | tuple | range | Iterator | Set | ValuesView)
    return listed or (hasattr(given, "tolist") and np.ndim(given) > 0)  # type: ignore[arg-type]


def as_list(given: Any) -> list[Any]:
    given = native(given)
    return [item.item() if isinstance(item, np.generic) else item for item in (given if is_several(given) else [given])]


def _by_name(what: str, given: Any, convert: Callable[[Any], Any], namings: Callable[..., Any]) -> dict[str, Any]:
    """The converted items under a mapping's keys, or else under the first of the namings that tells them apart."""
    named = isinstance(given, Mapping)
    listed = list(given.values()) if named else as_list(given)
    items = list(map(convert, listed))
    if not items:
        raise InputError(f"The list of {what} needs at least one, got none.")
    candidates = [list(map(as_text, given))] if named else namings(listed, items)
    for names in candidates:
        if len(set(names)) == len(items):
            return dict(zip(names, items, strict=True))
    twice = next(name for name in names if names.count(name) > 1)
    raise InputError(
        f"Two {what} are both called {twice}. List each once, or name them: {{'first': ..., 'second': ...}}."
    )


def named_pools(pools: Pools) -> dict[str, Pool]:
    return _by_name("pools", pools, as_pool, _pool_names)


def _pool_names(given: list[PoolLike], pools: list[Pool]) -> Iterator[list[str]]:
    own = [pool.name for pool in pools]
    yield own
    pairs = list(zip(given, own, strict=True))
    yield [anonymous(each) if isinstance(each, str) else name for each, name in pairs]  # moons:100 and moons:200
    # A pool that is listed twice keeps one number, and so is refused.
    yield [f"{name} ({given.index(each) + 1})" if own.count(name) > 1 else name for each, name in pairs]


def _learner_names(given: list[LearnerLike], learners: list[Learner]) -> Iterator[list[str]]:
    yield [repr(learner).partition("(")[0] for learner in learners]
    yield list(map(repr, learners))


def _require_distinct(cells: Sequence[GridCell]) -> None:
    seen = set()
    for cell in cells:
        if (key := (*cell.coordinates.items(), cell.splits.m)) in seen:
            raise InputError(
                f"Two runs would both be labeled {cell.coordinates}; a label drops folders and shortens arrays. "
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
    if isinstance(value, bool | int | float | Latex):
        return value
    return anonymous(value if isinstance(value, str) else repr(value))


def _variants(learners: Any, grid: Mapping[str, Any]) -> list[tuple[dict[str, Any], Learner]]:
    """Each learner at each combination of those parameters of the grid that it has, after its coordinates."""
    named = _by_name("learners", learners, as_learner, _learner_names)
    values = {key: list({fingerprint(each): each for each in as_list(given)}.values()) for key, given in grid.items()}
    if empty := [key for key in values if not values[key]]:
        raise InputError(f"The grid needs at least one value of {empty[0]!r}, got none.")
    found = []
    for name, learner in named.items():
        own = [key for key in values if _with(learner, key, values[key][0]) is not None]
        for point in product(*(values[key] for key in own)):
            varied = learner
            for key, value in zip(own, point, strict=True):
                if (varied := _with(varied, key, value)) is None:
                    raise InputError(f"{name} cannot vary {' and '.join(own)} together. Sweep them one at a time.")
            found.append(({"learner": name} | dict(zip(own, point, strict=True)), varied))
    if unused := [key for key in values if not any(key in coordinates for coordinates, _ in found)]:
        raise InputError(f"The grid varies {unused[0]!r}, which is not a parameter of {' or '.join(named)}.")
    return found


def _with(item: Any, key: str, value: Any) -> Any:
    """A copy of a learner, or of its graph or kernel, with this parameter set. None if it has no such parameter."""
    if hasattr(getattr(item, "wrapped", None), "get_params"):
        from sklearn.base import clone

        has = key in item.wrapped.get_params()
        return as_learner(clone(item.wrapped).set_params(**{key: value})) if has else None
    if isinstance(item, FunctionLearner):
        if key not in list(inspect.signature(item.wrapped).parameters)[3:]:
            return None
        return FunctionLearner(update_wrapper(partial(item.wrapped, **{key: value}), item.wrapped, updated=()))
    if not is_dataclass(item) or isinstance(item, type):
        return None
    settings = {field.name: getattr(item, field.name) for field in fields(item) if field.init}
    if key in settings:
        return replace(item, **{key: value})
    for name, inner in settings.items():
        if inner is None and (name, key) in (("graph", "sigma"), ("kernel", "sigma"), ("graph", "k")):
            return replace(item, **{name: RBF(value) if key == "sigma" else KNN(value)})
        if (changed := _with(inner, key, value)) is not None:
            return replace(item, **{name: changed})
    return None

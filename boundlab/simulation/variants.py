"""The learners of a sweep or a study: named, and copied for each point of a grid of parameters."""

import inspect
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from dataclasses import fields, is_dataclass, replace
from functools import partial, update_wrapper
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from boundlab.core.arrays import native
from boundlab.core.errors import InputError
from boundlab.learners.adapters import FunctionLearner, as_learner
from boundlab.learners.protocol import Learner
from boundlab.storage.fingerprint import fingerprint


class Variant(NamedTuple):
    name: str
    parameters: dict[str, Any]
    learner: Learner


def is_several(given: object) -> bool:
    """Whether an argument lists its values, even if it lists just one."""
    listed = isinstance(given, list | tuple | range | Iterator | Set | ValuesView)
    return listed or (hasattr(given, "tolist") and np.ndim(given) > 0)  # type: ignore[arg-type]


def as_list(given: Any) -> list[Any]:
    """One value or several, as a list."""
    given = native(given)
    return [item.item() if isinstance(item, np.generic) else item for item in (given if is_several(given) else [given])]


def by_name(what: str, given: Any, *namings: Any) -> dict[str, Any]:
    """A mapping as it is; else the items under the first naming that tells them apart."""
    items = list(given.values()) if isinstance(given, Mapping) else as_list(given)
    if not items:
        raise InputError(f"The list of {what} needs at least one, got none.")
    candidates: Iterable[list[str]]
    if isinstance(given, Mapping):
        candidates = [[key if isinstance(key, str) else str(key) for key in given]]
    else:
        candidates = (list(map(naming, items)) for naming in namings)
    for names in candidates:
        if len(set(names)) == len(items):
            return dict(zip(names, items, strict=True))
    twice = next(name for name in names if names.count(name) > 1)
    raise InputError(
        f"Two {what} are both called {twice}. List each once, or name them: {{'first': ..., 'second': ...}}."
    )


def variants(learners: Any, grid: Mapping[str, Any]) -> list[Variant]:
    """Each learner at each combination of those parameters of the grid that it has."""
    named = by_name("learners", learners, _short_name, _full_name)
    values = {key: list({fingerprint(each): each for each in as_list(given)}.values()) for key, given in grid.items()}
    if empty := [key for key in values if not values[key]]:
        raise InputError(f"The grid needs at least one value of {empty[0]!r}, got none.")
    found = []
    for name, given in named.items():
        learner = as_learner(given)
        own = [key for key in values if _with(learner, key, values[key][0]) is not None]
        for point in product(*(values[key] for key in own)):
            varied = learner
            for key, value in zip(own, point, strict=True):
                if (varied := _with(varied, key, value)) is None:
                    raise InputError(f"{name} cannot vary {' and '.join(own)} together. Sweep them one at a time.")
            found.append(Variant(name, dict(zip(own, point, strict=True)), varied))
    if unused := [key for key in values if not any(key in variant.parameters for variant in found)]:
        raise InputError(f"The grid varies {unused[0]!r}, which is not a parameter of {' or '.join(named)}.")
    return found


def _full_name(given: Any) -> str:
    return repr(as_learner(given))


def _short_name(given: Any) -> str:
    return _full_name(given).partition("(")[0]


def _with(item: Any, key: str, value: Any) -> Any:
    """A copy of a learner, or of its graph or kernel, with this parameter set. None if it has no such parameter."""
    from boundlab.pools.graphs import KNN
    from boundlab.pools.kernels import RBF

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

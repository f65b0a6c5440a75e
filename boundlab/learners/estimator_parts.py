"""Find and seed everything inside a scikit-learn estimator. `get_params` alone stops at a search grid."""

import copy
import inspect
from collections.abc import Iterator
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

_GENERATORS = (np.random.RandomState, np.random.Generator)


def parts(model: Any) -> Iterator[Any]:
    """The model and all that it holds at any depth, such as steps, splitters and the candidates of a search."""
    yield model
    for inner in _contents(model).values():
        yield from parts(inner)


def seeded(part: Any, seed: int, name: str = "") -> Any:
    """A copy with this seed wherever one is missing; the part itself if none is. `name` is the parameter it fills."""
    if _is_missing_seed(name, part):
        return seed
    if _is_unseeded_function(part):
        return partial(part, random_state=seed)
    contents = _contents(part)
    # The items of a list go by the list's name, as in the grid {"tree__random_state": [None, 1]}.
    updated = {key: seeded(inner, seed, key if isinstance(key, str) else name) for key, inner in contents.items()}
    changes = {key: inner for key, inner in updated.items() if inner is not contents[key]}
    return _copy_with(part, changes) if changes else part


def _is_missing_seed(name: str, value: Any) -> bool:
    """A generator counts as missing: every clone would start from its one state, whatever the split's seed."""
    is_seed = name.rpartition("__")[2] in ("random_state", "seed")
    return is_seed and (value is None or value is np.random or isinstance(value, _GENERATORS))


def _is_unseeded_function(part: Any) -> bool:
    """As in SelectKBest(mutual_info_classif)."""
    if not isinstance(part, FunctionType | partial):
        return False
    try:
        return inspect.signature(part).parameters["random_state"].default is None
    except (KeyError, ValueError):  # ValueError: a partial of a compiled function may have no signature
        return False


def _contents(part: Any) -> dict[Any, Any]:
    """What a part holds directly, by key, position or attribute."""
    if isinstance(part, dict):
        return part
    if isinstance(part, list | tuple) or (isinstance(part, np.ndarray) and part.dtype == object and part.ndim):
        return dict(enumerate(part))
    if isinstance(part, type) or hasattr(part, "rvs"):  # a search hands its own generator to a distribution
        return {}
    own_state = {"random_state": part.random_state} if hasattr(part, "random_state") else {}
    if hasattr(part, "get_params"):
        return own_state | part.get_params(deep=False)
    if not getattr(part, "shuffle", True):
        return {}
    return vars(part) if hasattr(part, "get_n_splits") else own_state


def _copy_with(part: Any, changes: dict[Any, Any]) -> Any:
    if isinstance(part, tuple):
        return tuple(_copy_with(list(part), changes))
    changed = copy.copy(part)
    for key, value in changes.items():
        if isinstance(part, dict | list | np.ndarray):
            changed[key] = value
        else:
            setattr(changed, key, value)
    return changed

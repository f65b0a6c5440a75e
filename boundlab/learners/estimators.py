"""Everything inside a scikit-learn estimator: found, seeded, and asked whether it is fitted."""

import copy
import inspect
from collections.abc import Iterator
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

_GENERATORS = (np.random.RandomState, np.random.Generator)


def last_step(model: Any) -> Any:
    from sklearn.pipeline import Pipeline

    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def is_semi_supervised(part: Any) -> bool:
    return any(base.__module__.startswith("sklearn.semi_supervised") for base in type(part).__mro__)


def is_fitted(part: Any) -> bool:
    """By scikit-learn's convention. A container calls itself fitted if its steps need no fit, so it is not asked."""
    if isinstance(part, type) or not hasattr(part, "fit"):
        return False
    new = vars(type(part)(**part.get_params(deep=False))) if hasattr(part, "get_params") else {}
    held = [name for name, value in getattr(part, "__dict__", {}).items() if value is not None]
    if any(name.endswith("_") and new.get(name) is None for name in held):
        return True
    is_container = sum(hasattr(inner, "fit") for inner in parts(part)) > 1
    if is_container or not (hasattr(part, "__sklearn_is_fitted__") and hasattr(part, "__sklearn_tags__")):
        return False
    return bool(part.__sklearn_tags__().requires_fit and part.__sklearn_is_fitted__())


def parts(model: Any) -> Iterator[Any]:
    """The model and all that it holds at any depth, such as steps, splitters and the candidates of a search.

    `get_params` alone stops at a search grid.
    """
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

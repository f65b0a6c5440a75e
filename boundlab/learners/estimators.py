"""A scikit-learn classifier or regressor as a learner, with everything inside it found and seeded."""

import copy
import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.learners.protocol import Fit
from boundlab.learners.user_fit import Adapter, split_by_split
from boundlab.pools.pool import Pool

_GENERATORS = (np.random.RandomState, np.random.Generator)


@dataclass(frozen=True, repr=False)
class EstimatorLearner(Adapter):
    """Cloned for each split. A semi-supervised one also sees the unlabeled rows."""

    wrapped: Any

    def __post_init__(self) -> None:
        if not hasattr(self.wrapped, "get_params"):
            raise InputError(f"{self!r} cannot be cloned for each split: derive it from sklearn.base.BaseEstimator.")
        object.__setattr__(self, "randomized", seeded(self.wrapped, 0) is not self.wrapped)

    @property
    def declared_regression(self) -> bool | None:
        with suppress(AttributeError):  # it has none of scikit-learn's tags
            if is_regressor(self.wrapped) or is_classifier(self.wrapped):
                return bool(is_regressor(self.wrapped))
        return getattr(self.wrapped, "regression", None)

    def fitted_part(self) -> str | None:
        owners = (getattr(part, "__self__", part) for part in parts(clone(self.wrapped)))  # a method holds its object
        return next((f"its {type(part).__name__}" for part in owners if _is_fitted(part)), None)

    def prepare(self, pool: Pool) -> Fit:
        semi_supervised = _is_semi_supervised(_last_step(self.wrapped))
        if not semi_supervised and any(map(_is_semi_supervised, parts(self.wrapped))):
            raise InputError(
                f"{self!r} would hide the unlabeled rows from the semi-supervised estimator inside it. "
                "Pass that estimator alone or as the last step of a Pipeline, or write a function."
            )
        settings = self.wrapped.get_params()
        precomputed = [name for name, value in settings.items() if isinstance(value, str) and value == "precomputed"]
        if precomputed and (pool.gram is None or not all(name.endswith("kernel") for name in precomputed)):
            raise InputError(f"{self!r} needs kernel='precomputed' on a pool with a Gram matrix: Pool(gram=K, y=y).")
        X = pool.gram if precomputed else pool.features(repr(self))
        label = partial(self._label, semi_supervised=semi_supervised, precomputed=bool(precomputed))
        return self.checked_fit(pool.n, partial(split_by_split, label, X))

    def _label(
        self, X: Matrix, train: Array, y_train: Array, seed: int, *, semi_supervised: bool, precomputed: bool
    ) -> Any:
        classes, codes = np.unique(y_train, return_inverse=True)
        if len(classes) == 1 and not self.regression:  # many refuse this split, and dropping it would bias the run
            return np.repeat(classes, X.shape[0])
        model = seeded(clone(self.wrapped), seed)
        if not semi_supervised:
            X = X[:, train] if precomputed else X
            return model.fit(X[train], y_train).predict(X.copy())  # an estimator with copy=False works in place
        marked = np.full(X.shape[0], -1)
        marked[train] = codes
        final = _last_step(model.fit(X.copy(), marked))
        return classes[final.transduction_ if hasattr(final, "label_distributions_") else model.predict(X.copy())]

    def __repr__(self) -> str:
        return " ".join(repr(self.wrapped).split())


def _last_step(model: Any) -> Any:
    return _last_step(model[-1]) if isinstance(model, Pipeline) else model


def _is_semi_supervised(part: Any) -> bool:
    return any(base.__module__.startswith("sklearn.semi_supervised") for base in type(part).__mro__)


def _is_fitted(part: Any) -> bool:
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

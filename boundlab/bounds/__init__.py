"""Statements: numbers in, numbers out. Every public Bound defined in this folder is an attribute of it.

>>> from boundlab import bounds
>>> bounds.serfling is bounds.catalog()["serfling"]
True
"""

import functools
import importlib.util
import pkgutil
from collections.abc import Mapping
from types import MappingProxyType

from boundlab.bounds.formula import formula_bound, is_name
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.errors import InputError

_NOT_STATEMENTS = ("typesetting", "numerics")  # these import SymPy and Numba, so they load on use


@functools.cache
def catalog() -> Mapping[str, Bound]:
    """The built-in bounds by name. Read-only."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name not in _NOT_STATEMENTS]
    members = (member for name in names for member in vars(importlib.import_module(f"{__name__}.{name}")).items())
    found = {name: value for name, value in members if isinstance(value, Bound) and name == value.name}
    return MappingProxyType(dict(sorted(found.items())))


def get(bound: str | Bound) -> Bound:
    """A built-in bound by its name, or a typed formula as a conjectured bound. A Bound passes through."""
    if isinstance(bound, Bound):
        return bound
    if callable(bound):
        raise InputError('A function must say what it assumes: decorate it with @bl.bound(assumes="fixed predictor").')
    if isinstance(bound, str) and not is_name(bound):
        return formula_bound(bound)
    return catalog()[checks.choice("The bound", bound, catalog())]


def __getattr__(name: str) -> Bound:
    # `from boundlab.bounds import algebra` asks here first, perhaps while the catalog is being built.
    if not name.startswith("_") and not importlib.util.find_spec(f"{__name__}.{name}") and name in catalog():
        return catalog()[name]
    raise AttributeError(f"boundlab.bounds has no bound {name!r}; boundlab.bounds.catalog() lists them.")


def __dir__() -> list[str]:
    return ["catalog", "get", *catalog()]

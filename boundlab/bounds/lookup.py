"""The catalog of built-in bounds, and finding a bound by its name or its formula."""

import functools
import importlib
from collections.abc import Mapping
from types import MappingProxyType
from typing import TypeAlias

from boundlab.bounds.custom import formula_bound
from boundlab.bounds.formula import is_name
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.errors import InputError

BoundLike: TypeAlias = str | Bound  # a name from the catalog, a typed formula, or a Bound

_STATEMENT_MODULES = (
    *("subgaussian", "variance", "exact", "implicit", "inductive", "vc"),
    *("priors", "posteriors", "rademacher_bounds"),
    *("stlc", "stlc_sharper", "local_rivals", "spectrum", "kernel", "kernel_sharper"),
)


@functools.cache
def catalog() -> Mapping[str, Bound]:
    """The built-in bounds by name. Read-only."""
    modules = [importlib.import_module(f"{__package__}.{name}") for name in _STATEMENT_MODULES]
    members = [member for module in modules for member in vars(module).items()]
    found = {name: value for name, value in members if isinstance(value, Bound) and name == value.name}
    return MappingProxyType(dict(sorted(found.items())))


def get(bound: BoundLike) -> Bound:
    """A built-in bound by its name, or a typed formula as a conjectured bound. A Bound passes through."""
    if isinstance(bound, Bound):
        return bound
    if callable(bound):
        raise InputError('A function must say what it assumes: decorate it with @bl.bound(assumes="fixed predictor").')
    if isinstance(bound, str) and not is_name(bound):
        return formula_bound(bound)
    return catalog()[checks.choice("The bound", bound, catalog())]

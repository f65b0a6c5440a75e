"""The catalog of built-in bounds, and reading bounds in each of the forms that users give them in."""

import functools
import importlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any, TypeAlias

from boundlab.bounds.custom import formula_bound, with_label
from boundlab.bounds.formula import is_name
from boundlab.bounds.numbering import bound_names, is_number
from boundlab.bounds.statement import Bound
from boundlab.core import checks
from boundlab.core.errors import InputError

BoundLike: TypeAlias = str | Bound  # a name from the catalog, a number in the sources, a typed formula, or a Bound
BoundEntry: TypeAlias = BoundLike | tuple[BoundLike, Mapping[str, object]]  # perhaps with its own arguments
BoundsLike: TypeAlias = BoundEntry | Iterable[BoundEntry] | Mapping[str, BoundEntry]  # a dict's keys are labels

SHARED = ("m", "u", "n", "share", "delta", "train_risk", "vc_dim", "log_labelings")  # by bounds that are compared
_NEVER_PAIRED = (*SHARED, "target")

_STATEMENT_MODULES = (
    *("subgaussian", "variance", "exact", "vc", "posteriors", "rademacher_bounds", "stability"),
    *("stlc", "ghost", "local_rivals", "spectrum", "kernel"),
)


@functools.cache
def catalog() -> Mapping[str, Bound]:
    """List the built-in bounds.

    Returns
    -------
    mapping of str to Bound
        The bounds by name, in alphabetical order. It is read-only.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bounds.catalog()["serfling"].label
    'Serfling (1974)'
    """
    modules = [importlib.import_module(f"{__package__}.theorems.{name}") for name in _STATEMENT_MODULES]
    members = [member for module in modules for member in vars(module).items()]
    found = {name: value for name, value in members if isinstance(value, Bound) and name == value.name}
    return MappingProxyType(dict(sorted(found.items())))


def get(bound: BoundLike) -> Bound:
    """Look up one bound.

    Parameters
    ----------
    bound : str or Bound
        A built-in bound's name, its number in the sources such as "61.1", or a typed formula. A `Bound` passes through.

    Returns
    -------
    Bound
        The bound. That of a formula is conjectured.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.bounds.get("train_risk + 1/sqrt(m)").status
    'conjectured'
    """
    if isinstance(bound, Bound):
        return bound
    if callable(bound):
        raise InputError('A function must say what it assumes: decorate it with @bl.bound(assumes="fixed predictor").')
    if is_number(bound):
        return catalog()[bound_names(bound)[0]]
    return formula_bound(bound) if is_formula(bound) else catalog()[checks.choice("The bound", bound, catalog())]


def is_formula(bound: object) -> bool:
    """Tell whether `get` reads it as a typed formula."""
    return isinstance(bound, str) and not (is_number(bound) or is_name(bound))


def resolve(bounds: BoundsLike) -> list[Bound]:
    """Bounds in any form as a list, in which no two have the same key or label. A plain repeat is dropped."""
    found = list(dict.fromkeys(_each(bounds)))
    for names in ([bound.key for bound in found], [bound.label for bound in found]):
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(
                f"Two bounds are called {repeated[0]!r}. Drop one, or name them in a dict: {{label: bound}}."
            )
    return found


def _each(given: Any) -> Iterator[Bound]:
    if isinstance(given, Mapping):
        for label, entry in given.items():
            if len(found := list(_each(entry))) != 1:
                raise InputError(f"A label names one bound, and {label!r} has {len(found)}. Give each its own label.")
            yield with_label(found[0], label)
    elif isinstance(given, str) or not isinstance(given, Iterable):
        yield get(given)
    elif _is_pair(given):
        yield _with_arguments(*given)
    else:
        for entry in given:
            yield from _each(entry)


def _is_pair(given: Any) -> bool:
    """A list of a bound and a dict is a pair only if the dict names arguments. Otherwise it labels further bounds."""
    if not (isinstance(given, tuple | list) and len(given) == 2 and isinstance(given[1], Mapping)):
        return False
    if not (isinstance(given[0], str) or callable(given[0])):
        return False
    return isinstance(given, tuple) or given[1].keys() <= {*get(given[0]).parameters, *_NEVER_PAIRED}


def _with_arguments(bound: BoundLike, arguments: Mapping[str, object]) -> Bound:
    stated = get(bound)
    for name in arguments:
        if name in _NEVER_PAIRED:
            raise InputError(f"{name} is the same for every bound, and cannot be given to {stated.name} alone.")
        checks.choice(f"An argument of {stated.name}", name, stated.parameters)
    computed = tuple(term for term in stated.terms if term.name not in arguments)
    return replace(stated, fixed={**stated.fixed, **arguments}, terms=computed) if arguments else stated

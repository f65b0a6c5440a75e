"""Statements: numbers in, numbers out. Every bound of the catalog is an attribute of this package."""

import importlib.util

from boundlab.bounds.evaluation import evaluate as evaluate
from boundlab.bounds.lookup import catalog as catalog
from boundlab.bounds.lookup import get as get
from boundlab.bounds.lookup import is_formula as is_formula
from boundlab.bounds.lookup import resolve as resolve
from boundlab.bounds.numbering import is_number as is_number
from boundlab.bounds.numbering import numbered as numbered
from boundlab.bounds.statement import Bound


def __getattr__(name: str) -> Bound:
    # `from boundlab.bounds import algebra` asks here first, perhaps while the catalog is being built.
    if not name.startswith("_") and not importlib.util.find_spec(f"{__name__}.{name}") and name in catalog():
        return catalog()[name]
    raise AttributeError(f"boundlab.bounds has no bound {name!r}; boundlab.bounds.catalog() lists them.")


def __dir__() -> list[str]:
    return ["catalog", "evaluate", "get", "is_formula", "is_number", "numbered", "resolve", *catalog()]

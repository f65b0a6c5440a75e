"""The ways in which a bound can meet a learner. Each module here maps assumptions to routes in its ROUTES."""

import importlib
import pkgutil

from boundlab.core.vocabulary import Assumes
from boundlab.verification.trial import Route


def routes_for(assumption: Assumes) -> list[Route]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [module.ROUTES[assumption] for module in modules if assumption in module.ROUTES]

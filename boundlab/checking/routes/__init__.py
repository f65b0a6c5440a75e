"""The ways in which a bound can meet a learner. Each module here maps assumptions to routes in its ROUTES."""

import importlib
import pkgutil
from collections.abc import Callable

from boundlab.bounds.statement import Bound
from boundlab.checking.trial import Evidence, NotApplicable, Result, Route, TooLarge, Trial
from boundlab.core.vocabulary import Assumes

NOT_ABOUT_A_SPLIT = "not an upper bound in probability over this pool's splits"


def by_every_route(trial: Trial, bound: Bound, measure: Callable[[Evidence], Result]) -> list[Result]:
    """A result for each way in which the bound reaches the learner. If there is none, the first refusal is raised."""
    if (bound.side, bound.sense) != ("upper", "probability"):
        raise NotApplicable(NOT_ABOUT_A_SPLIT)
    results, refusals = [], []
    for route in _routes_for(bound.assumes):
        try:
            for evidence in route(trial, bound):
                results.append(measure(evidence))
        except NotApplicable as refusal:
            refusals.append(refusal)
    if not results:
        raise refusals[0] if refusals else NotApplicable(NOT_ABOUT_A_SPLIT)
    trial.omitted += [str(why) for why in refusals if isinstance(why, TooLarge) and str(why) not in trial.omitted]
    return results


def _routes_for(assumption: Assumes) -> list[Route]:
    modules = [importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return [module.ROUTES[assumption] for module in modules if assumption in module.ROUTES]

"""A pool of 0/1 losses of given sizes on which an unproved bound for one predictor fails. `refute` searches further."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import converted, exceeds
from boundlab.bounds.theorems.exact import hypergeometric
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import rounded_down
from boundlab.core.vocabulary import Target

_DOUBT = 1e-9  # a probability this close to delta, relative, decides nothing
_MOST_OUTCOMES = 100_000


def counterexample(bound: Bound, known: Mapping[str, Any], errors: Array) -> str | None:
    """A clause that describes one, if the bound is below the exact one at some of these counts of training errors.

    `known` has a single value for each of the bound's arguments but the training risk.
    """
    m, u, delta = int(known["m"]), int(known["u"]), float(known["delta"])
    if min(m, u) > _MOST_OUTCOMES:
        return None
    limit = hypergeometric(m=m, u=u, delta=delta, train_risk=errors / m)
    try:
        claimed = _claimed(bound, known, errors)
        if not exceeds(limit, claimed).any():
            return None
        # The most errors that the exact bound allows where this one claims the least.
        worst = np.argmax(limit - claimed)
        wrong = round(errors[worst] + u * limit[worst])
        probability = _failure_probability(bound, known, wrong)
    except InputError:  # the user's function is not defined at some count of errors
        return None
    if probability <= delta * (1 + _DOUBT):
        return None
    return (
        f"with m = {m} and u = {u}, a predictor that errs on {wrong:,} of the points makes it fail with probability "
        f"{rounded_down(probability)}, above delta = {delta:g}"
    )


def _claimed(bound: Bound, known: Mapping[str, Any], errors: Array) -> Array:
    """The bound on the test risk, for each of these counts of training errors."""
    known = {**known, "train_risk": errors / known["m"]}
    values = np.broadcast_to(values_where_claimed(bound, bound.arguments(known)), errors.shape)
    return np.asarray(converted(values, bound.target, Target.TEST_RISK, known))


def _failure_probability(bound: Bound, known: Mapping[str, Any], wrong: int) -> float:
    from scipy.stats import hypergeom

    m, u = int(known["m"]), int(known["u"])
    drawn = np.arange(max(0, wrong - u), min(m, wrong) + 1)
    failing = drawn[exceeds((wrong - drawn) / u, _claimed(bound, known, drawn))]
    return float(hypergeom.pmf(failing, m + u, wrong, m).sum())

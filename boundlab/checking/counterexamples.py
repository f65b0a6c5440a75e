"""A pool of 0/1 losses on which an unproved bound for one predictor fails, whatever it did on the pool at hand."""

import numpy as np

from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.exact import hypergeometric
from boundlab.bounds.targets import converted, exceeds
from boundlab.checking.judging import Hearing
from boundlab.checking.rows import Route
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.text import rounded_down
from boundlab.core.vocabulary import Status, Target

_DOUBT = 1e-9  # a probability this close to delta, relative, decides nothing


def counterexample(hearing: Hearing) -> str | None:
    """A clause that describes one, if a hold-out's values fell below the exact bound and one is found there.

    Few splits, or an easy pool, can hide that a bound is false. A table would then show it as the best.
    """
    bound, trial = hearing.bound, hearing.trial
    if trial.route is not Route.HOLD_OUT or bound.status is not Status.CONJECTURED or not hearing.covered.any():
        return None
    if bound.draws_on(hearing.known) - {*trial.known, "train_risk"}:
        return None  # more than the count of errors moves it, so another predictor's values are unknown
    m, u, delta = (trial.known[name] for name in ("m", "u", "delta"))
    seen = np.unique(np.rint(m * hearing.known["train_risk"]))
    limit = hypergeometric(m=m, u=u, delta=delta, train_risk=seen / m)
    try:
        claimed = _claimed(hearing, seen)
        if not exceeds(limit, claimed).any():
            return None
        # The most errors that the exact bound allows where this one claims the least.
        worst = np.argmax(limit - claimed)
        wrong = round(seen[worst] + u * limit[worst])
        probability = _failure_probability(hearing, wrong)
    except InputError:  # the user's function is not defined at some count of errors
        return None
    if probability <= delta * (1 + _DOUBT):
        return None
    return (
        f"with m = {m} and u = {u}, a predictor that errs on {wrong:,} of the points makes it fail with probability "
        f"{rounded_down(probability)}, above delta = {delta:g}"
    )


def _claimed(hearing: Hearing, errors: Array) -> Array:
    """The bound on the test risk, for each of these counts of errors on the held-out labels."""
    bound = hearing.bound
    known = {**hearing.trial.known, "train_risk": errors / hearing.trial.known["m"]}
    values = np.broadcast_to(values_where_claimed(bound, bound.arguments(known)), errors.shape)
    return np.asarray(converted(values, bound.target, Target.TEST_RISK, known))


def _failure_probability(hearing: Hearing, wrong: int) -> float:
    from scipy.stats import hypergeom

    m, u = hearing.trial.known["m"], hearing.trial.known["u"]
    drawn = np.arange(max(0, wrong - u), min(m, wrong) + 1)
    failing = drawn[exceeds((wrong - drawn) / u, _claimed(hearing, drawn))]
    return float(hypergeom.pmf(failing, m + u, wrong, m).sum())

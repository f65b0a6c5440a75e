"""Bounds for one fixed predictor reach any learner: fit on some of the labels, and score on the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.trial import Evidence, NotApplicable, Trial
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Target
from boundlab.simulation.scoring import Risks

_MAX_LOSSES = 1 << 28  # a byte each
_ORDER_STREAM = 1  # keeps the orders independent of the splits, which the bare seed draws


def by_holdout(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    trial.require_classifier()
    if trial.splits.m < 2:
        raise NotApplicable("a hold-out needs two labels or more")
    fit_size, held_out = trial.fit_size, trial.splits.m - trial.fit_size
    run = trial.run("hold-out", Risks(trial.subject, fit_size), trial.splits.for_holdout(fit_size))
    predictor = f"the fit on {fit_size} labels, scored on the other {held_out}"
    evidence = trial.risk_evidence(run, m=held_out, route="hold-out", predictor=predictor)

    wanted, pool_risk = bound.missing(evidence.inputs), evidence.truth[Target.POOL_RISK]
    if "losses" in wanted and "losses" not in bound.argument_checks:
        raise NotApplicable("a user's bound is given single numbers, such as train_risk and train_variance, not losses")
    further = {
        "train_variance": lambda: run.train_risk * (1 - run.train_risk),
        "pool_risk": lambda: pool_risk,
        "pool_variance": lambda: pool_risk * (1 - pool_risk),
        "losses": lambda: _losses_in_random_order(run.train_errors, held_out, run.splits.seed),
    }
    inputs = {**evidence.inputs, **{name: further[name]() for name in wanted if name in further}}
    yield replace(evidence, inputs=inputs, splits=run.splits.in_random_order() if "losses" in wanted else run.splits)


def as_class_of_one(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    """A bound for a class whose size defaults to one labeling covers the hold-out predictor too."""
    if "log_labelings" in bound.parameters and bound.parameters["log_labelings"].default == 0:
        yield from by_holdout(trial, bound)


def _losses_in_random_order(errors: Array, held_out: int, seed: int) -> Array:
    """Each split's 0/1 losses, in an independent shuffle. The count of errors is all that it takes."""
    if len(errors) * held_out > _MAX_LOSSES:
        raise NotApplicable(f"it needs every held-out loss, which fits for up to {_MAX_LOSSES // held_out:,} splits")
    losses = np.arange(held_out) < errors[:, None]
    return np.random.default_rng([seed, _ORDER_STREAM]).permuted(losses, axis=1, out=losses)


ROUTES = {Assumes.FIXED_PREDICTOR: by_holdout, Assumes.FINITE_CLASS: as_class_of_one}

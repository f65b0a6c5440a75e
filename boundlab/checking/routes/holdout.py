"""Bounds for one fixed predictor reach any learner: fit on some of the labels, and score on the others."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from boundlab.bounds.adapting import covers_one_predictor
from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import Evidence, Trial, risks_of
from boundlab.core.arrays import Array
from boundlab.simulation.run import Run

_MAX_LOSSES = 1 << 28  # a byte each
_ORDER_STREAM = 1  # keeps the orders independent of the splits, which the bare seed draws


def by_holdout(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if not covers_one_predictor(bound):
        return
    setting.require_classifier()
    if setting.splits.m < 2:
        raise NotApplicable("a hold-out needs two labels or more")
    held_out = setting.splits.m - setting.fit_size
    trial = Trial(
        route=Route.HOLD_OUT,
        predictor=f"the fit on {setting.fit_size} labels, scored on the other {held_out}",
        known=setting.known | {"m": held_out, "log_labelings": 0, "vc_dim": 1},
        requests=(setting.hold_out,),
        scored_from=setting.fit_size,
    )
    if bound.needs_order:
        if trial.splits.count * held_out > _MAX_LOSSES:
            raise NotApplicable(
                f"it needs every held-out loss, which fits for up to {_MAX_LOSSES // held_out:,} splits"
            )
        trial = replace(trial, evidence=_with_losses, supplies=(*trial.supplies, "losses"), sampled=True)
    yield trial


def _with_losses(run: Run) -> Evidence:
    evidence, held_out = risks_of(run), run.splits.m - (run.fit_size or 0)
    losses = _losses_in_random_order(run.train_errors, held_out, run.splits.seed)
    return replace(evidence, quantities={**evidence.quantities, "losses": losses})


def _losses_in_random_order(errors: Array, held_out: int, seed: int) -> Array:
    """Each split's 0/1 losses, in an independent shuffle. The count of errors is all that it takes."""
    losses = np.arange(held_out) < errors[:, None]
    return np.random.default_rng([seed, _ORDER_STREAM]).permuted(losses, axis=1, out=losses)

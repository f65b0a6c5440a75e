"""Bounds for one fixed predictor reach any learner: fit on some of the labels, and score on the others."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from boundlab.bounds.adapting import covers_one_predictor, sees_test_losses
from boundlab.bounds.statement import Bound
from boundlab.checking.rows import Route, fit_name
from boundlab.checking.setting import NotApplicable, Observations, Setting, Trial, risks_of
from boundlab.core.arrays import Array
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import HeldOutLosses

_MAX_LOSS_BYTES = 1 << 28
_ORDER_STREAM = 1  # keeps the orders independent of the splits, which the bare seed draws


def by_holdout(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if not covers_one_predictor(bound):
        return
    if setting.splits.m < 2:
        raise NotApplicable("a hold-out needs two labels or more")
    held_out = setting.splits.m - setting.fit_size
    trial = Trial(
        route=Route.HOLD_OUT,
        predictor=f"{fit_name(setting.splits.m, setting.fit_size)}, scored on the other {held_out}",
        known=setting.known | {"m": held_out, "log_labelings": 0, "vc_dim": 1},
        requests=(setting.hold_out,),
        scored_from=setting.fit_size,
    )
    if setting.experiment.learner.regression:
        trial = _for_a_regressor(setting, bound, trial)
    elif bound.needs_order:
        trial = replace(_in_order(trial, bytes_each=1), observe=_with_zero_one_losses)
    yield trial


def loss_scale(setting: Setting, bound: Bound) -> float:
    """The largest loss, by which a bound for losses in [0, 1] is multiplied."""
    if not setting.experiment.learner.regression:
        return 1.0
    if bound.zero_one_only:
        raise NotApplicable("it is for the 0/1 loss, and the learner is a regressor")
    if (scale := setting.experiment.learner.largest_loss) is None:
        raise NotApplicable(
            "it needs a bounded loss, so state the targets' range with bl.Clipped(learner, low, high), "
            "or --clip LOW,HIGH"
        )
    return scale


def _for_a_regressor(setting: Setting, bound: Bound, trial: Trial) -> Trial:
    """The bound takes the losses over their largest value, and measured variances where a classifier's are derived."""
    scale = loss_scale(setting, bound)
    variances = ["train_variance", "pool_variance"] if sees_test_losses(bound, ["pool_risk"]) else ["train_variance"]
    trial = replace(
        trial,
        observe=partial(_rescaled, scale, variances),
        supplies=(*trial.supplies, *variances),
        loss_scale=scale,
    )
    if bound.needs_order:
        trial = replace(_in_order(trial, bytes_each=8), requests=(setting.hold_out, setting.shared(_each_loss)))
    return trial


def _in_order(trial: Trial, *, bytes_each: int) -> Trial:
    """The trial, promising the held-out losses in a random order."""
    if trial.splits.count > (most := _MAX_LOSS_BYTES // (bytes_each * trial.known["m"])):
        raise NotApplicable(f"it needs every held-out loss, and memory holds those of up to {most:,} splits")
    return replace(trial, supplies=(*trial.supplies, "losses"), sampled=True)


def _each_loss(setting: Setting) -> RunRequest:
    measurement = HeldOutLosses(setting.experiment, setting.fit_size)
    return replace(setting.hold_out, name="held-out losses", measurement=measurement, depends_on=setting.fit_size)


def _rescaled(scale: float, variances: list[str], hold_out: Run, with_losses: Run | None = None) -> Observations:
    """The truth on the loss's own scale, and the quantities for a loss in [0, 1]. The caps only undo rounding."""
    run = hold_out if with_losses is None else with_losses
    observed = risks_of(run)
    quantities = {name: np.minimum(risks / scale, 1) for name, risks in observed.quantities.items()}
    quantities |= {name: np.minimum(run.columns[name] / scale**2, 0.25) for name in variances}
    if with_losses is not None:
        quantities["losses"] = _shuffled(np.minimum(run.losses / scale, 1), run.splits.seed)
    return replace(observed, quantities=quantities)


def _with_zero_one_losses(run: Run) -> Observations:
    """In a random order, the count of errors is all that it takes."""
    held_out = run.splits.m - (run.fit_size or 0)
    return risks_of(run, losses=_shuffled(np.arange(held_out) < run.train_errors[:, None], run.splits.seed))


def _shuffled(losses: Array, seed: int) -> Array:
    """Each split's losses in an independent order, in place. Enumerated and given splits come in no random one."""
    return np.random.default_rng([seed, _ORDER_STREAM]).permuted(losses, axis=1, out=losses)

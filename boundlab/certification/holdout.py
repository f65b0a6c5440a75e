"""The hold-out: fit on some of the labels, score on the others, and keep the fit with the least limit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.certification.budget import Budget, error_limits, risk_limits
from boundlab.certification.certificate import Certificate, RegressionCertificate, asks_for_refit
from boundlab.certification.draws import HoldOuts
from boundlab.certification.scrutiny import Fitter, repeats_its_first_fit
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.protocol import Flag, Predictions
from boundlab.pools.held_out import predicted_labels
from boundlab.pools.pool import Pool

_OUTWARD = 1 + 1e-14  # more than roots, squares and rescaling can round away


@dataclass(frozen=True)
class Fits:
    """The fit of each hold-out, and the labels to certify if those are others."""

    predictions: Array  # (hold-outs, n), as the pool's classes or as numbers
    flags: list[Array | None]
    model: Array | None
    refit: bool  # the model is the learner's fit on all the labels
    repeatable: bool  # if not, only the first fit is known to have seen no label of its held-out rows


def fit_holdouts(pool: Pool, fitter: Fitter, holdouts: HoldOuts, model: ArrayLike | str | None) -> Fits:
    learner, test, refit = fitter.learner, holdouts.test, asks_for_refit(model)
    labels = None if model is None or refit else _given(pool, fitter, model, test)
    fitted_on, seeds, planned = holdouts.fitted_on, holdouts.seeds, len(holdouts) + refit

    def decoded(found: Predictions) -> Array:
        return found.labels if learner.regression else pool.classes[found.labels]

    # A user's learner is asked for its first fit before it is shown any other label.
    batches = [slice(0, 1), slice(1, None)] if learner.is_users and len(holdouts) > 1 else [slice(None)]
    found = [fitter.solve(fitted_on[batch], seeds[batch], planned=planned) for batch in batches]
    if refit:
        labels = decoded(fitter.solve(holdouts.labeled[None], np.array([holdouts.refit_seed])))[0]
    rows = {"fitted_on": fitted_on[0], "held_out": holdouts.held_out[0], "test": test}
    repeatable = not learner.is_users or repeats_its_first_fit(
        fitter, found[0].labels[0], **rows, seed=np.asarray(seeds[0]), others_since=planned > 1
    )
    flags = [row for each in found for row in ([None] * len(each.labels) if each.flags is None else each.flags)]
    return Fits(np.concatenate([decoded(each) for each in found]), flags, labels, refit, repeatable)


def classifier_certificate(pool: Pool, fitter: Fitter, holdouts: HoldOuts, fits: Fits, budget: Budget) -> Certificate:
    """Other labels are charged one error for each test row on which they differ from the hold-out fit."""
    test, truth = holdouts.test, pool.classes[pool.codes]
    losses = np.take_along_axis(fits.predictions, holdouts.held_out, axis=1) != truth[holdouts.held_out]
    limits = error_limits(budget, losses, len(test))
    charges = 0 * limits if fits.model is None else (fits.predictions[:, test] != fits.model[test]).sum(axis=1)
    best = _best(fits, limits + charges, losses)
    flags = np.empty(0) if (flagged := fits.flags[best]) is None else flagged[test]
    return Certificate(
        **_described(pool, fitter, holdouts, fits, budget, best, truth),
        held_out_errors=int(losses[best].sum()),
        reference_limit=int(limits[best]),
        disagreements=None if fits.model is None else int(charges[best]),
        fixed_rows=np.sort(holdouts.fitted_on[0]) if holdouts.fixed else None,
        ties=int(np.sum(flags == Flag.TIE)),
        unreached=int(np.sum(flags == Flag.UNREACHED)),
        spellings=pool.spellings,
    )


def regressor_certificate(
    pool: Pool, fitter: Fitter, holdouts: HoldOuts, fits: Fits, budget: Budget
) -> RegressionCertificate:
    """The squared loss is rescaled to [0, 1]. Other predictions are reached by the triangle inequality."""
    assert fitter.learner.target_range is not None
    (low, high), test, truth = fitter.learner.target_range, holdouts.test, fitter.answers
    largest = (high - low) ** 2
    losses = (np.take_along_axis(fits.predictions, holdouts.held_out, axis=1) - truth[holdouts.held_out]) ** 2
    limits = largest * risk_limits(budget, np.minimum(losses / largest, 1), len(test))
    distances = np.zeros(len(holdouts))
    if fits.model is not None:
        distances = np.sqrt(np.mean((fits.predictions - fits.model)[:, test] ** 2, axis=1))
    totals = _OUTWARD * (np.sqrt(limits) + distances) ** 2
    best = _best(fits, totals, losses)
    return RegressionCertificate(
        **_described(pool, fitter, holdouts, fits, budget, best, truth),
        bound=min(largest, float(totals[best])),
        held_out_risk=float(losses[best].mean()),
        reference_limit=float(limits[best]),
        distance=None if fits.model is None else float(distances[best]),
        low=low,
        high=high,
    )


def _best(fits: Fits, limits: Array, losses: Array) -> int:
    """Whether a learner repeats itself may depend on the labels, so the first hold-out keeps its share of delta."""
    return int(np.lexsort((losses.sum(axis=1), limits))[0]) if fits.repeatable else 0


def _described(
    pool: Pool, fitter: Fitter, holdouts: HoldOuts, fits: Fits, budget: Budget, best: int, truth: Array
) -> dict[str, Any]:
    """The fields that every certificate of a hold-out has."""
    learner, labeled = fitter.learner, holdouts.labeled
    labels = np.array(fits.predictions[best] if fits.model is None else fits.model)
    if fits.model is None or fits.refit:
        labels[labeled] = truth[labeled]
    reference = f"{learner!r} fitted on {holdouts.describe(best)}"
    if fits.model is None:
        predictor = reference
    elif fits.refit:
        predictor = f"{learner!r} fitted on all {f'{len(labeled):,} ' if holdouts.fixed else ''}labels"
    else:
        predictor = "the model given, clipped to the range" if learner.regression else "the model given"
    drew_nothing = holdouts.fixed and not budget.bound.needs_order
    return {
        "labels": labels,
        "test": holdouts.test,
        "held_out": np.sort(holdouts.held_out[best]),
        "fitted_on": None if holdouts.fixed else np.sort(holdouts.fitted_on[best]),
        "budget": budget,
        "predictor": predictor,
        "reference": reference,
        "holdouts": len(holdouts),
        "kept": best + 1,
        "repeatable": fits.repeatable,
        "seed": None if drew_nothing else holdouts.seed,
        "ids": pool.ids,
    }


def _given(pool: Pool, fitter: Fitter, model: ArrayLike | str, test: Array) -> Array:
    if fitter.learner.target_range is None:
        return predicted_labels("model", model, pool.classes, pool.n, test)
    values = checks.numbers("model", model)
    if values.shape not in ((pool.n,), (pool.n, 1)):
        raise InputError(f"model must hold a prediction for each of {pool.n:,} rows, got shape {values.shape}.")
    values = values.ravel()
    checks.require_rows("model", test, np.isfinite(values[test]), "be finite on each test row", "is NaN or infinite.")
    return np.asarray(np.clip(values, *fitter.learner.target_range))

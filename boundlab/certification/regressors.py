"""The way to a regressor's certificate: a hold-out on the squared loss, rescaled to [0, 1]."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from boundlab.certification.budget import Budget, risk_limits
from boundlab.certification.certified import asks_for_refit
from boundlab.certification.regression_certificate import RegressionCertificate
from boundlab.certification.uniformity import position_signs, value_signs
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.protocol import Batch, Learner
from boundlab.pools.pool import Pool

_OUTWARD = 1 + 1e-14  # more than roots, squares and rescaling can round away


def certify_regressor(
    pool: Pool,
    learner: Learner,
    bare: Pool,
    draws: tuple[Array, Array],
    *,
    model: ArrayLike | str | None,
    budget: Budget,
    seed: int,
    fit_size: int,
) -> RegressionCertificate:
    """`draws` has a uniform order of the labeled rows and a learner's seed, for each hold-out."""
    if learner.target_range is None:
        raise InputError(
            f"A certificate needs a limit on the loss, and {learner!r} is a regressor with none. State the range of "
            "the targets, without a look at the labels: bl.Clipped(learner, low, high), or --clip LOW,HIGH."
        )
    (low, high), (orders, seeds) = learner.target_range, draws
    answers, rows, holdouts, largest = learner.answers(pool), np.sort(orders[0]), len(orders), (high - low) ** 2
    test, no_classes = np.delete(np.arange(pool.n), rows), learner.classes_shown(pool)
    refit = asks_for_refit(model)
    labels = None if model is None or refit else np.clip(_given_values(model, pool.n, test), low, high)

    fit = learner.prepare(bare)
    fitted_on, held_out = np.ascontiguousarray(orders[:, :fit_size]), orders[:, fit_size:]
    found = fit.solve(Batch(fitted_on, answers[fitted_on], no_classes, seeds, planned=holdouts + refit)).labels
    losses = (np.take_along_axis(found, held_out, axis=1) - answers[held_out]) ** 2
    limits = largest * risk_limits(budget, np.minimum(losses / largest, 1), len(test))
    if refit:
        labels = fit.solve(Batch(rows[None], answers[rows][None], no_classes, np.array([seed]))).labels[0]
    distances = np.zeros(holdouts) if labels is None else np.sqrt(np.mean((found - labels)[:, test] ** 2, axis=1))
    totals = _OUTWARD * (np.sqrt(limits) + distances) ** 2  # the triangle inequality
    best = int(np.lexsort((losses.mean(axis=1), totals))[0])

    reference = f"{learner!r} fitted on {fit_size:,} of the {len(rows):,} labels (seed {seed})"
    labels = np.array(found[best] if labels is None else labels)
    if model is None or refit:
        labels[rows] = answers[rows]
    other = f"{learner!r} fitted on all labels" if refit else "the model given, clipped to the range"
    return RegressionCertificate(
        labels=labels,
        test=test,
        held_out=np.sort(held_out[best]),
        fitted_on=np.sort(fitted_on[best]),
        bound=min(largest, float(totals[best])),
        held_out_risk=float(losses[best].mean()),
        reference_limit=float(limits[best]),
        distance=None if model is None else float(distances[best]),
        low=low,
        high=high,
        budget=budget,
        predictor=reference if model is None else other,
        reference=reference,
        # The first hold-out, not the best: the best was chosen by its held-out rows.
        skew=tuple(_skew(answers, rows, found[0], held_out[0], test)),
        patterns=tuple(position_signs(rows, test, rows="labeled")),
        holdouts=holdouts,
        kept=best + 1,
        seed=seed,
        ids=pool.ids,
    )


def _skew(targets: Array, rows: Array, predictions: Array, held_out: Array, test: Array) -> Iterator[str]:
    if not np.isnan(targets).any():
        yield from value_signs(targets, rows, test, rows="labeled", what="targets")
    yield from value_signs(predictions, held_out, test, rows="held-out", what="predictions")


def _given_values(model: ArrayLike | str, n: int, test: Array) -> Array:
    values = checks.numbers("model", model)
    if values.shape not in ((n,), (n, 1)):
        raise InputError(f"model must hold a prediction for each of {n:,} rows, got shape {values.shape}.")
    values = values.ravel()
    checks.require("model", values[test], np.isfinite(values[test]), "be finite on each test row")
    return values

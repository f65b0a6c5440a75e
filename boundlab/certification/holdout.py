"""The hold-out: fit on some of the labels, score on the others, and keep the fit with the least limit.

It assumes that a fit knows no labels but those handed to it, and puts a user's learner to the test.
docs/certificates.md says what each test can catch, and what none can.
"""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.certification.budget import Budget, error_limits, risk_limits
from boundlab.certification.certificate import Certificate, RegressionCertificate, asks_for_refit
from boundlab.certification.draws import HoldOuts
from boundlab.certification.uniformity import rarest_share
from boundlab.core import checks
from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.learners.adapters import resolved_on
from boundlab.learners.protocol import Batch, Flag, LearnerLike, Predictions
from boundlab.pools.held_out import predicted_labels
from boundlab.pools.pool import Pool

_OUTWARD = 1 + 1e-14  # more than roots, squares and rescaling can round away
_LOG_PLAIN = math.log(1e-6)  # a learner without a memory is taken for one that has it less often than this
_USE_HELD_OUT = (
    "To certify a model that is already fitted, pass its predictions on rows that it never saw: "
    "bl.certify(bl.HeldOut(predictions, y, held_out=rows))."
)


class Fits:
    """The fit of each hold-out, and the `model`'s labels if those are to be certified in its place."""

    def __init__(self, pool: Pool, learner: LearnerLike, holdouts: HoldOuts, model: ArrayLike | str | None) -> None:
        fitter = _Fitter(pool, learner)
        self.pool = pool
        self.holdouts = holdouts
        self.learner = fitter.learner
        self.truth = fitter.answers if self.learner.regression else pool.classes[pool.codes]
        self.refit = asks_for_refit(model)
        self.model = None if model is None or self.refit else self._given(model)
        planned = len(holdouts) + self.refit
        is_users = self.learner.is_users

        # A user's learner is asked for its first fit before it is shown any other label.
        batches = [slice(0, 1), slice(1, None)] if is_users and len(holdouts) > 1 else [slice(None)]
        found = [fitter.solve(holdouts.fitted_on[some], holdouts.seeds[some], planned=planned) for some in batches]
        if self.refit:
            self.model = self._decoded(fitter.solve(holdouts.labeled[None], np.array([holdouts.refit_seed])))[0]
        # If it does not repeat itself, only the first fit is known to have seen no label of its held-out rows.
        self.repeatable = not is_users or _repeats_its_first_fit(fitter, found[0].labels[0], holdouts, planned)
        self.predictions = np.concatenate([self._decoded(each) for each in found])  # (hold-outs, n)
        self.flags = [
            row for each in found for row in ([None] * len(each.labels) if each.flags is None else each.flags)
        ]

    def certificate(self, budget: Budget) -> Certificate | RegressionCertificate:
        held_out = self.holdouts.held_out
        predicted = np.take_along_axis(self.predictions, held_out, axis=1)
        truth = self.truth[held_out]
        if not self.learner.regression:
            return self._of_classifier(predicted != truth, budget)
        assert self.learner.target_range is not None
        return self._of_regressor((predicted - truth) ** 2, budget, *self.learner.target_range)

    def _of_classifier(self, losses: Array, budget: Budget) -> Certificate:
        """Other labels are charged one error for each test row on which they differ from the hold-out fit."""
        test = self.holdouts.test
        limits = error_limits(budget, losses, len(test))
        charges = 0 * limits if self.model is None else (self.predictions[:, test] != self.model[test]).sum(axis=1)
        best = self._best(limits + charges, losses)
        flags = np.empty(0) if (flagged := self.flags[best]) is None else flagged[test]
        return Certificate(
            **self._described(best, budget),
            held_out_errors=int(losses[best].sum()),
            reference_limit=int(limits[best]),
            disagreements=None if self.model is None else int(charges[best]),
            fixed_rows=np.sort(self.holdouts.fitted_on[0]) if self.holdouts.fixed else None,
            ties=int(np.sum(flags == Flag.TIE)),
            unreached=int(np.sum(flags == Flag.UNREACHED)),
            spellings=self.pool.spellings,
        )

    def _of_regressor(self, losses: Array, budget: Budget, low: float, high: float) -> RegressionCertificate:
        """The squared loss is rescaled to [0, 1]. Other predictions are reached by the triangle inequality."""
        test, largest = self.holdouts.test, (high - low) ** 2
        limits = largest * risk_limits(budget, np.minimum(losses / largest, 1), len(test))
        distances = np.zeros(len(limits))
        if self.model is not None:
            distances = np.sqrt(np.mean((self.predictions - self.model)[:, test] ** 2, axis=1))
        totals = _OUTWARD * (np.sqrt(limits) + distances) ** 2
        best = self._best(totals, losses)
        return RegressionCertificate(
            **self._described(best, budget),
            bound=min(largest, float(totals[best])),
            held_out_risk=float(losses[best].mean()),
            reference_limit=float(limits[best]),
            distance=None if self.model is None else float(distances[best]),
            low=low,
            high=high,
        )

    def _best(self, limits: Array, losses: Array) -> int:
        """Whether a learner repeats itself may depend on the labels, so the first hold-out keeps its share of delta."""
        return int(np.lexsort((losses.sum(axis=1), limits))[0]) if self.repeatable else 0

    def _described(self, best: int, budget: Budget) -> dict[str, Any]:
        """The fields that every certificate of a hold-out has."""
        learner, holdouts, labeled = self.learner, self.holdouts, self.holdouts.labeled
        labels = np.array(self.predictions[best] if self.model is None else self.model)
        if self.model is None or self.refit:
            labels[labeled] = self.truth[labeled]
        reference = f"{learner!r} fitted on {holdouts.describe(best)}"
        if self.model is None:
            predictor = reference
        elif self.refit:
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
            "repeatable": self.repeatable,
            "seed": None if drew_nothing else holdouts.seed,
            "ids": self.pool.ids,
        }

    def _decoded(self, found: Predictions) -> Array:
        return found.labels if self.learner.regression else self.pool.classes[found.labels]

    def _given(self, model: ArrayLike | str) -> Array:
        n, test = self.pool.n, self.holdouts.test
        if self.learner.target_range is None:
            return predicted_labels("model", model, self.pool.classes, n, test)
        values = checks.numbers("model", model)
        if values.shape not in ((n,), (n, 1)):
            raise InputError(f"model must hold a prediction for each of {n:,} rows, got shape {values.shape}.")
        values = values.ravel()
        finite = np.isfinite(values[test])
        checks.require_rows("model", test, finite, "be finite on each test row", "is NaN or infinite.")
        return np.asarray(np.clip(values, *self.learner.target_range))


class _Fitter:
    """A learner that is ready to be fitted on rows of a partly labeled pool."""

    def __init__(self, pool: Pool, learner: LearnerLike) -> None:
        self.learner, bare = resolved_on(pool, learner)
        if self.learner.regression and self.learner.target_range is None:
            raise InputError(
                f"A certificate needs a limit on the loss, and {self.learner!r} is a regressor with none. State the "
                "range of the targets, without a look at the labels: bl.Clipped(learner, low, high), or "
                "--clip LOW,HIGH."
            )
        if fitted := self.learner.fitted_part():
            raise InputError(
                f"A certificate fits its learner from scratch, and {fitted} stays fitted when it is cloned, so it may "
                f"know the held-out labels. {_USE_HELD_OUT}"
            )
        self.answers = self.learner.answers(pool)
        self.classes = self.learner.classes_shown(pool)
        self._fit = self.learner.prepare(bare)

    def solve(self, train: Array, seeds: Array, *, y: Array | None = None, planned: int = 1) -> Predictions:
        y = self.answers[train] if y is None else y
        found = self._fit.solve(Batch(train.copy(), y, self.classes, seeds.copy(), planned))
        return copy.deepcopy(found) if self.learner.is_users else found  # it may reuse the arrays that it gives


def _repeats_its_first_fit(fitter: _Fitter, first: Array, holdouts: HoldOuts, fits_made: int) -> bool:
    """Whether the learner gives its `first` answers again. Refuses one that does not depend on its labels alone."""
    fitted_on, held_out, test = holdouts.fitted_on[0], holdouts.held_out[0], holdouts.test

    def answers_to(y: Array) -> Array:
        return np.asarray(fitter.solve(fitted_on[None], holdouts.seeds[:1], y=y[None]).labels[0])

    y, name = fitter.answers[fitted_on], repr(fitter.learner)
    again = answers_to(y.copy()) if fits_made > 1 else first
    _refuse_a_memory(name, _differ(first, again), held_out, test)

    exchanged = _exchanged(fitter, y)
    if (exchanged != y).any():
        changed, unseen = _differ(again, answers_to(exchanged)), np.r_[held_out, test]
        _refuse_a_memory(name, changed, held_out, test)
        reads_labels = changed[unseen].any()
        if not reads_labels and (again[unseen] == again[unseen[0]]).all():
            # One answer for every row may be that of a tied vote, which an exchange leaves tied.
            unanimous = np.full_like(y, _exchanged(fitter, again[unseen[0]]))
            reads_labels = changed.any() or _differ(again, answers_to(unanimous)).any()
        if not reads_labels:
            raise InputError(
                f"A certificate fits its learner from scratch, and {name} gives the same answers when its labels are "
                f"exchanged, as a model that was fitted beforehand does. {_USE_HELD_OUT}"
            )
    return not _differ(first, again).any()


def _exchanged(fitter: _Fitter, y: Array) -> Array:
    """Each class becomes the next one, and a real target is reflected in its range."""
    if fitter.learner.target_range is not None:
        return np.asarray(sum(fitter.learner.target_range) - y)
    return np.asarray((y + 1) % len(fitter.classes))


def _differ(first: Array, second: Array) -> Array:
    return np.asarray(abs(first.astype(float) - second) > TIE * abs(first).max())


def _refuse_a_memory(name: str, changed: Array, held_out: Array, test: Array) -> None:
    """Two fits that know nothing of the held-out rows differ on those as often as on the test rows, however noisy."""
    if rarest_share(changed, held_out, test).log_chance < _LOG_PLAIN:
        raise InputError(
            f"{name} has learned rows that were held out from it: two fits on the same rows differ on "
            f"{changed[held_out].sum():,} of the {len(held_out):,} held-out rows, and on {changed[test].sum():,} of "
            f"the {len(test):,} test rows. Build a new model in each fit, from the labels that it is handed alone. "
            f"{_USE_HELD_OUT}"
        )

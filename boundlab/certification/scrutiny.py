"""What a hold-out assumes of a user's learner, put to the test: that a fit knows no labels but those handed to it.

docs/certificates.md says what each test can catch, and what none can.
"""

import copy
import math

import numpy as np

from boundlab.certification.uniformity import rarest_share
from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.learners.adapters import resolved_on
from boundlab.learners.protocol import Batch, LearnerLike, Predictions
from boundlab.pools.pool import Pool

_LOG_PLAIN = math.log(1e-6)  # a learner without a memory is taken for one that has it less often than this
_USE_HELD_OUT = (
    "To certify a model that is already fitted, pass its predictions on rows that it never saw: "
    "bl.certify(bl.HeldOut(predictions, y, held_out=rows))."
)


class Fitter:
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
        self.answers, self.classes = self.learner.answers(pool), self.learner.classes_shown(pool)
        self._fit = self.learner.prepare(bare)

    def solve(self, train: Array, seeds: Array, *, y: Array | None = None, planned: int = 1) -> Predictions:
        y = self.answers[train] if y is None else y
        found = self._fit.solve(Batch(train.copy(), y, self.classes, seeds.copy(), planned))
        return copy.deepcopy(found) if self.learner.is_users else found  # it may reuse the arrays that it gives


def repeats_its_first_fit(
    fitter: Fitter, first: Array, *, fitted_on: Array, held_out: Array, test: Array, seed: Array, others_since: bool
) -> bool:
    """Whether the learner gives its `first` answers again. Refuses one that does not depend on its labels alone."""

    def answers_to(y: Array) -> Array:
        return np.asarray(fitter.solve(fitted_on[None], seed[None], y=y[None]).labels[0])

    y, name = fitter.answers[fitted_on], repr(fitter.learner)
    again = answers_to(y.copy()) if others_since else first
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


def _exchanged(fitter: Fitter, y: Array) -> Array:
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

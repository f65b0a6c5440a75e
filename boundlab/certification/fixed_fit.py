"""Certificates for a learner that is fitted on any rows, however chosen, and scored on a uniform draw from the rest."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from boundlab.certification.certificate import Certificate
from boundlab.certification.certified import asks_for_refit
from boundlab.core import checks
from boundlab.core.arrays import Array, dense
from boundlab.core.errors import InputError
from boundlab.learners.adapters import resolved_on
from boundlab.learners.prediction import training_rows
from boundlab.learners.protocol import Batch, Flag, LearnerLike, Predictions
from boundlab.pools.held_out import HeldOut
from boundlab.pools.labels import Encoded
from boundlab.pools.pool import Pool, RowsLike
from boundlab.simulation.designs import Design, Sampled
from boundlab.simulation.splits import Splits, make_splits

WAY_OUT = (
    "To fit on other rows, score on a uniform draw from the rest: --held-out 500 (held_out=500), or "
    "--per-class 20 --held-out 500 (design=PerClass(20, held_out=500))."
)


def refuse_public_split(pool: Pool, rows: Array) -> None:
    """Refuse rows that are one public split, or several taken together."""
    within = {name: public for name, public in pool.splits.items() if np.isin(public, rows).all()}
    if pool.splits_are_public and within and np.isin(rows, np.concatenate(list(within.values()), axis=None)).all():
        raise InputError(
            f"A certificate needs rows that were drawn uniformly at random, and {' with '.join(map(repr, within))} is "
            f"a fixed public split of {pool.name}. {WAY_OUT}"
        )


@dataclass(frozen=True)
class FixedSplit:
    """The rows to fit on, and the rows to score on. All others are certified."""

    fitted_on: Array
    held_out: Array
    drawn: bool  # whether the held-out rows were drawn here, so that they are known to be uniform
    seed: int
    learner_seeds: Array


def fixed_split(
    pool: Pool, *, design: Design | None, train: RowsLike | None, held_out: RowsLike | int | None, seed: int
) -> FixedSplit:
    """Read the `design`, `train` and `held_out` arguments of `certify`."""
    if design is not None:
        if train is not None or held_out is not None:
            raise InputError(f"{design!r} draws its own rows. Leave out train and held_out, or else the design.")
        splits = make_splits(pool, m=None, splits=1, seed=seed, design=design)
        if not (design.held_out and splits.uniform_from(splits.m - design.held_out)):
            raise InputError(f"{design!r} holds no uniform rows out, and a certificate needs some. {WAY_OUT}")
        fitted_on, scored = np.split(splits.take(0, 1)[0], [-design.held_out])
        return FixedSplit(fitted_on, scored, True, seed, splits.seeds(0, 1))

    if isinstance(held_out, int | float | np.number):
        fitted_on, count = training_rows(pool, train), checks.count("held_out", held_out)
        rest = np.delete(np.arange(pool.n), fitted_on)
        if len(pool.labeled) < pool.n:
            raise InputError(
                "Drawing the held-out rows needs every label. Label a uniform sample of the rows that are not fitted "
                "on, and give those rows, or the name of their split, as --held-out (held_out=)."
            )
        if count >= len(rest):
            raise InputError(f"held_out must leave one of the other {len(rest):,} rows to certify, got {count:,}.")
        # The fitted rows enter the key, since they may have been drawn with this same seed.
        key = int(np.random.SeedSequence([seed, *np.sort(fitted_on).tolist()]).generate_state(1, np.uint64)[0])
        splits = Splits(design=Sampled(), n=len(rest), m=count, count=1, seed=key)
        return FixedSplit(fitted_on, rest[splits.take(0, 1)[0]], True, seed, splits.seeds(0, 1))

    assert held_out is not None
    scored = pool.rows("held_out", held_out)
    if scored.ndim != 1:
        raise InputError(f"held_out must be one set of rows, got {len(scored)}.")
    if train is None and len(pool.labeled) < pool.n:
        train = np.setdiff1d(pool.labeled, scored)
    fitted_on = training_rows(pool, train)
    checks.require("held_out", scored, ~np.isin(scored, fitted_on), "share no row with train")
    return FixedSplit(fitted_on, scored, False, seed, np.array([seed]))


class FixedFit:
    """The learner's predictions on a fixed split, in the form that is certified for any model."""

    def __init__(self, pool: Pool, learner: LearnerLike, split: FixedSplit, model: ArrayLike | str | None) -> None:
        self.pool, self.split, self._own_labels = pool, split, model is None or isinstance(model, str)
        self.learner, bare = resolved_on(pool, learner)
        if self.learner.regression or pool.targets_standardized:
            raise InputError("design and held_out are for classifiers. Certify a regressor on uniform labels.")
        self._answers, self._fit = self.learner.answers(pool), self.learner.prepare(bare)
        self.scored, labeled = self._solve(split.fitted_on), np.r_[split.fitted_on, split.held_out]
        self.reference = f"{self.learner!r} fitted on {len(split.fitted_on):,} labels (seed {split.seed})"
        labels, reference = pool.classes[self.scored.labels[0]], None
        if model is None:
            self.predictor = self.reference
        elif asks_for_refit(model):
            self.predictor = f"{self.learner!r} fitted on all {len(labeled):,} labels"
            labels, reference = pool.classes[self._solve(labeled).labels[0]], labels
        else:
            self.predictor = "the model given"
            labels, reference = dense(model), labels
        y, test = Encoded(pool.classes, pool.codes, pool.spellings), np.delete(np.arange(pool.n), labeled)
        self.predictions = HeldOut(labels, y, held_out=split.held_out, test=test, reference=reference)

    def described(self, found: Certificate) -> Certificate:
        """The certificate of its predictions, with what is known here of where they came from."""
        flags = np.empty(0) if self.scored.flags is None else self.scored.flags[0, found.test]
        labels, known = found.labels.copy(), np.r_[self.split.fitted_on, self.split.held_out]
        if self._own_labels:
            labels[known] = self.pool.classes[self._answers[known]]
        return replace(
            found,
            labels=labels,
            predictor=self.predictor,
            reference=self.reference,
            skew=() if self.split.drawn else found.skew,
            patterns=() if self.split.drawn else found.patterns,
            fixed_rows=np.sort(self.split.fitted_on),
            ties=int(np.sum(flags == Flag.TIE)),
            unreached=int(np.sum(flags == Flag.UNREACHED)),
            ids=self.pool.ids,
            spellings=self.pool.spellings,
        )

    def _solve(self, rows: Array) -> Predictions:
        return self._fit.solve(
            Batch(rows[None], self._answers[rows][None], self.pool.classes, self.split.learner_seeds)
        )

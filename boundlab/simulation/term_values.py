"""The measurement of a bound's own arguments, split by split. Of the labels, only those of `train` are handed on."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from boundlab.core.arrays import Array, complement, dense
from boundlab.core.errors import InputError, Unavailable
from boundlab.hypotheses.view import ClassView
from boundlab.simulation.scoring import Experiment


class SplitTerm(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def needs(self) -> frozenset[str]: ...

    def __call__(self, inputs: Mapping[str, Any]) -> float: ...


def pool_inputs(experiment: Experiment, term: SplitTerm) -> dict[str, Any]:
    """The unlabeled pool and its classes, in copies that only this term gets."""
    inputs: dict[str, Any] = {"classes": experiment.learner.classes_shown(experiment.pool).copy()}
    if "pool" in term.needs:
        inputs["pool"] = experiment.once(("pool of", term), lambda: copy.deepcopy(experiment.pool.without_labels()))
    return inputs


@dataclass(frozen=True)
class TermValues:
    """A column for each term, and for each of the learner's own `columns`.

    With `fit_size`, the fit is on that many leading rows of a split, and a term's `train` is the others.
    """

    experiment: Experiment
    terms: tuple[SplitTerm, ...]
    columns: tuple[str, ...]
    hypotheses: ClassView | None
    fit_size: int | None

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        experiment, fitted_on, scored = self.experiment, train[:, : self.fit_size], train[:, self.fit_size or 0 :]
        answers = experiment.answers[scored]
        y_train = answers if experiment.learner.regression else experiment.pool.classes[answers]
        by_split = {"train": scored, "y_train": y_train}
        if any("test" in term.needs for term in self.terms):
            by_split["test"] = complement(train, experiment.pool.n)
        if any("scores" in term.needs for term in self.terms):
            by_split["scores"] = self._scores(fitted_on, seeds, planned)
        shared = {"m": scored.shape[1], "u": experiment.pool.n - train.shape[1], "hypotheses": self.hypotheses}

        values = {}
        for term in self.terms:
            inputs, varying = shared | pool_inputs(experiment, term), term.needs & by_split.keys()
            each = (inputs | {name: by_split[name][split].copy() for name in varying} for split in range(len(train)))
            values[term.name] = np.array([term(one) for one in each])
        for name in self.columns:
            values[name] = self._column(name, experiment.predict(fitted_on, seeds, planned).columns, len(train))
        return values

    def _scores(self, fitted_on: Array, seeds: Array, planned: int) -> Array:
        """A regressor's scores are its predictions."""
        if self.experiment.learner.regression:
            return self.experiment.predict(fitted_on, seeds, planned).labels
        if (scores := self.experiment.predict(fitted_on, seeds, planned, wants_scores=True).scores) is None:
            raise Unavailable("a term of it needs scores, and the learner gives labels only")
        return scores

    def _column(self, name: str, reported: Mapping[str, Array], splits: int) -> Array:
        values = dense(reported.get(name, np.nan))
        if values.shape != (splits,) or values.dtype.kind not in "biuf" or np.isnan(values).any():
            raise InputError(
                f"A bound takes the column {name} of {self.experiment.learner!r}, which must hold one number for each "
                f"split, and no NaN; got {values!r:.60}."
            )
        return values.astype(float)

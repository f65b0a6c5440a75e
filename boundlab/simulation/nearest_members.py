"""Measurements of a fit against a reference: a member of a class, or the hold-out fit."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array
from boundlab.hypotheses.references.finders import Finder
from boundlab.simulation.scoring import Experiment


@dataclass(frozen=True)
class NearestMembers:
    """The candidates that a finder offers for the fit on all labels. The test labels only score them afterwards."""

    experiment: Experiment
    finder: Finder

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        labels, answers = self.experiment.predict(train, seeds, planned).labels, self.experiment.answers
        found = self.finder(train, answers[train], labels)
        if (members := found.pop("members", None)) is not None:
            found["pool_errors"] = self.finder.pool_errors(members, answers)
        return found | {"fit_errors": _differing_test_rows(labels, answers, train)}


@dataclass(frozen=True)
class Disagreements:
    """The test rows on which the fit on all labels differs from the fit on the first `fit_size`."""

    experiment: Experiment
    fit_size: int

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        labels = self.experiment.predict(train, seeds, planned).labels
        reference = self.experiment.predict(train[:, : self.fit_size], seeds, planned).labels
        return {
            "disagreements": _differing_test_rows(labels, reference, train),
            "fit_errors": _differing_test_rows(labels, self.experiment.answers, train),
        }


def _differing_test_rows(labels: Array, others: Array, train: Array) -> Array:
    differing = labels != others
    np.put_along_axis(differing, train, False, axis=1)
    return np.asarray(differing.view(np.uint8).sum(axis=1, dtype=np.int32))

"""Measure each of a regressor's held-out losses, for the bounds that need more than their mean."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array
from boundlab.simulation.scoring import Risks


@dataclass(frozen=True)
class HeldOutLosses(Risks):
    """A hold-out's columns, and `losses` with an entry for each held-out row."""

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        subject, held_out = self.subject, train[:, self.fit_size :]
        found = subject.predict(train[:, : self.fit_size], seeds, planned)
        losses = np.take_along_axis(subject.learner.losses(found.labels, subject.answers), held_out, axis=1)
        return self.score(found, train) | {"losses": losses}

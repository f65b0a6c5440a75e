"""What the adapters for users' learners share: asking for labels, and checking the answers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.learners.protocol import Batch, Fit, Learner, Predictions


class Adapter(Learner):
    """Stands before a user's function, estimator or object, and hands it copies of its own."""

    @property
    def needs_own_pool(self) -> bool:
        return False


def split_by_split(label: Callable[..., Any], X: Matrix, train: Array, y_train: Array, seeds: Array) -> list[Array]:
    """Each answer is copied at once, since the next call may write into the same array."""
    splits = zip(train, y_train, seeds, strict=True)
    return [np.asarray(label(X, rows, labels, int(seed))).copy() for rows, labels, seed in splits]


@dataclass
class UserFit(Fit):
    """Hands over labels as the user wrote them, and checks what comes back."""

    name: str
    n: int
    label: Callable[[Array, Array, Array], Any]

    def solve(self, batch: Batch) -> Predictions:
        import pandas as pd

        answers = self.label(batch.train.copy(), batch.classes[batch.y], batch.seeds.copy())
        if not hasattr(answers, "__len__"):
            raise InputError(f"{self.name} must return an array or a list of answers, got {type(answers).__name__}.")
        if len(answers) != len(batch):
            raise InputError(f"{self.name} must answer each of {len(batch)} splits, got {len(answers)} answers.")
        for answer in answers:
            if np.shape(answer) != (self.n,):
                raise InputError(
                    f"{self.name} must return a label for each of the {self.n} points, training rows included; "
                    f"got shape {np.shape(answer)}."
                )
        flat = np.asarray(answers).ravel()
        found, distinct = pd.factorize(flat, use_na_sentinel=False)
        code_of = {label: code for code, label in enumerate(batch.classes.tolist())}
        if strangers := [label for label in distinct.tolist() if label not in code_of]:
            known = ", ".join(map(repr, batch.classes[:10].tolist()))
            raise InputError(f"{self.name} returned the label {strangers[0]!r}, which is not a class ({known}).")
        codes = np.array([code_of[label] for label in distinct.tolist()], dtype=np.int32)
        return Predictions(codes[found].reshape(len(batch), self.n))

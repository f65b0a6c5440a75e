"""What the adapters for users' learners share: asking for labels, and checking the answers and the pool afterwards."""

import zlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.learners.pool_fit import PoolFit
from boundlab.learners.protocol import Batch, Fit, Learner, Predictions
from boundlab.pools.pool import Pool


class Adapter(Learner):
    """Wraps a user's function, estimator or object, and hands it copies of its own."""

    @property
    def needs_own_pool(self) -> bool:
        return False

    @property
    def is_users(self) -> bool:
        return True

    @property
    @abstractmethod
    def declared_regression(self) -> bool | None:
        """Whether the user's code says that it is a regressor, or a classifier; None if it says neither."""

    def checked_fit(self, n: int, label: Callable[[Array, Array, Array], Any]) -> Fit:
        return UserFit(repr(self), n, label, self.regression)


def split_by_split(label: Callable[..., Any], X: Matrix, train: Array, y_train: Array, seeds: Array) -> list[Array]:
    """Each answer is copied at once, since the next call may write into the same array."""
    splits = zip(train, y_train, seeds, strict=True)
    return [dense(label(X, rows, labels, int(seed))).copy() for rows, labels, seed in splits]


@dataclass
class UserFit(PoolFit):
    """Hands over labels as the user wrote them, and checks what comes back."""

    name: str
    n: int
    label: Callable[[Array, Array, Array], Any]
    regression: bool

    def _solve(self, batch: Batch) -> Predictions:
        y_train = batch.y.copy() if self.regression else batch.classes[batch.y]
        answers = native(self.label(batch.train.copy(), y_train, batch.seeds.copy()))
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
        found = dense(answers)
        return Predictions(self._numbers(found) if self.regression else self._codes(found, batch.classes))

    def _numbers(self, answers: Array) -> Array:
        if answers.dtype.kind not in "biufO":
            raise InputError(
                f"{self.name} is a regressor and must return real numbers, got {answers.flat[0].item()!r}."
            )
        name = f"A prediction of {self.name}"
        values = checks.numbers(name, answers).copy()
        return checks.require(name, values, np.isfinite(values), "be finite")

    def _codes(self, answers: Array, classes: Array) -> Array:
        found, distinct = pd.factorize(answers.ravel(), use_na_sentinel=False)
        code_of = {label: code for code, label in enumerate(classes.tolist())}
        if strangers := [label for label in distinct.tolist() if label not in code_of]:
            known = ", ".join(map(repr, classes[:10].tolist()))
            advice = " If it is a regressor, set its attribute regression = True." if answers.dtype.kind == "f" else ""
            raise InputError(
                f"{self.name} returned the label {strangers[0]!r}, which is not a class ({known}).{advice}"
            )
        codes = np.array([code_of[label] for label in distinct.tolist()], dtype=np.int32)
        return np.asarray(codes[found].reshape(answers.shape))


def matrices_of(pool: Pool) -> list[Matrix]:
    """Those that it has of the features, the graph and the Gram matrix, in that order."""
    return [matrix for matrix in (pool.X, pool.graph, pool.gram) if matrix is not None]


def watched(name: str, label: Callable[..., Any], handed: Callable[[], list[Matrix]]) -> Callable[..., Any]:
    """`label`, refusing its answer once the `handed` matrices differ from what they are now.

    A read-only flag would not do: it can be set back, and PyTorch and compiled code write past it.
    """
    before = list(map(_checksum, handed()))

    def checked(*arguments: Any) -> Any:
        answers = label(*arguments)
        if list(map(_checksum, handed())) != before:
            raise InputError(
                f"{name} changed the pool's points while it fitted a split, and the next fit would see the change. "
                "They are read-only: work on a copy, such as X.copy()."
            )
        return answers

    return checked


def _checksum(matrix: Any) -> tuple[Any, ...]:
    if sp.issparse(matrix):
        rows = matrix.tocsr().sorted_indices()  # merely reading a sparse matrix may sort it in place
        return rows.shape, *map(_checksum, (rows.data, rows.indices, rows.indptr))
    if isinstance(matrix, np.ndarray) and not matrix.dtype.hasobject:
        return matrix.shape, matrix.dtype, zlib.crc32(matrix.ravel(order="K").view(np.uint8).data)
    return (id(matrix),)  # the learner's own object, which it put in place of ours

"""One fit, on one split."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Table
from boundlab.core.text import printable
from boundlab.learners.adapters import resolved_on
from boundlab.learners.protocol import Batch, Flag, Learner, LearnerLike
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool, RowsLike


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Result):
    """One fit on one split, as `predict` returns it."""

    pool: Pool
    learner: Learner
    """The learner, with its defaults filled in."""
    train: Array
    labels: Array
    """A class for each point, or a regressor's prediction. Its shape is (n,)."""
    scores: Array | None
    """A column for each of the pool's classes, if the learner has scores. Its shape is (n, classes)."""
    flags: Array
    """A `Flag` for each label. Its shape is (n,)."""
    details: Mapping[str, float]
    """What the learner reports about its fit, such as an objective."""

    @property
    def classes(self) -> Array:
        """The pool's classes, in the order of the columns of `scores`."""
        return self.pool.classes

    @property
    def test(self) -> Array:
        """The rows that the learner had no label for."""
        return np.delete(np.arange(self.pool.n), self.train)

    @property
    def ties(self) -> Array:
        """The rows whose label went to the first of several tied classes."""
        return np.flatnonzero(self.flags == Flag.TIE)

    @property
    def unreached(self) -> Array:
        """The rows that no label reached."""
        return np.flatnonzero(self.flags == Flag.UNREACHED)

    @property
    def one_class(self) -> bool:
        """Whether a classifier gave every test row the same class."""
        return not self.learner.regression and len(self.test) > 1 and len(np.unique(self.labels[self.test])) == 1

    @property
    def train_risk(self) -> float | None:
        """The mean loss on the training rows."""
        return self._risk(self.train)

    @property
    def test_risk(self) -> float | None:
        """The mean loss on the test rows whose label the pool knows; None if it knows none."""
        return self._risk(np.intersect1d(self.test, self.pool.labeled))

    def to_frame(self) -> "pd.DataFrame":
        """A line for each test row: row, label, the scores and the flag."""
        rows = self.test
        columns = {"row": rows, "label": self.labels[rows]}
        if self.scores is not None:
            columns |= {f"score_{label}": self.scores[rows, code] for code, label in enumerate(self.classes)}
        words = np.array(["" if flag is Flag.NONE else flag.name.lower() for flag in Flag])
        return pd.DataFrame(columns | {"flag": words[self.flags[rows]]})

    def parts(self) -> Sequence[str | Table]:
        return [str(self), self.to_table()]

    def __str__(self) -> str:
        facts = [f"{len(self.test):,} rows labeled from {len(self.train):,}"]
        facts += [f"{len(self.ties):,} tied", f"{len(self.unreached):,} unreached"]
        if self.one_class:
            facts.append("all in one class")
        if (risk := self.test_risk) is not None:
            facts.append(f"test risk {risk:.4f}")
        facts += [f"{name.replace('_', ' ')} {value:.6g}" for name, value in self.details.items()]
        return printable(f"{self.learner!r} on {self.pool.name}: {', '.join(facts)}")

    def _risk(self, rows: Array) -> float | None:
        if not len(rows):
            return None
        predicted, actual = self.labels[rows], self.classes[self.pool.codes[rows]]
        return float(
            np.mean(self.learner.losses(predicted, actual) if self.learner.regression else predicted != actual)
        )


def training_rows(pool: Pool, train: Any) -> Array:
    """One split's labeled rows, from indices, a mask or a split's name; None means every labeled row."""
    rows = pool.labeled if train is None else pool.rows("train", train)
    if rows.ndim != 1:
        raise InputError(f"train must be one split, got {len(rows)}. Pick one, or pass them to simulate as splits=.")
    if train is None and not len(rows):
        raise InputError(
            "No row is labeled, so there is nothing to learn from. Name the labels with --label or --labels "
            "(label= or labels= in load)."
        )
    if train is None and len(rows) == pool.n:
        named = f", such as {next(iter(pool.splits))!r}" if pool.splits else ""
        raise InputError(
            f"All {pool.n:,} rows are labeled, so there is nothing to predict. If a value such as -1 means unlabeled, "
            f"say --unlabeled -1 (unlabeled=-1 in load, None in y). Or name the rows to learn from with --train "
            f"(train=){named}."
        )
    checks.labeled_size(len(rows), pool.n)
    checks.require_rows(
        "train", rows, pool.codes[rows] >= 0, "hold labeled rows only", "has no label. Label it, or leave it out."
    )
    return rows


def predict(pool: PoolLike, learner: LearnerLike, *, train: RowsLike | None = None, seed: int = 0) -> Prediction:
    """Fit a learner once, and label all n points.

    Parameters
    ----------
    pool : Pool, str or path
        The points and their labels. The learner sees the labels of the `train` rows only.
    learner : LearnerLike
        A built-in learner, a scikit-learn estimator, a function ``(X, train, y_train)`` that returns n labels, or an
        object with `prepare`.
    train : array_like or str, optional
        The rows to learn from: indices, a mask or the name of a split. By default those that have a label, so a fully
        labeled pool needs it.
    seed : int, optional
        The seed that a randomized learner gets.

    Returns
    -------
    Prediction
        The labels and scores, with the test risk if the pool knows test labels.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.predict(bl.load("two-moons"), bl.Harmonic(bl.RBF(sigma=0.3)), train="chapter").test_risk
    0.0
    """
    pool = as_pool(pool)
    learner, bare = resolved_on(pool, learner)
    rows = training_rows(pool, train)
    seeds = np.array([checks.count("seed", seed, least=0)])
    batch = Batch(rows[None], learner.answers(pool)[rows][None], learner.classes_shown(pool), seeds, wants_scores=True)
    found = learner.prepare(bare).solve(batch)
    return Prediction(
        pool=pool,
        learner=learner,
        train=rows,
        labels=found.labels[0] if learner.regression else pool.classes[found.labels[0]],
        scores=None if found.scores is None else found.scores[0],
        flags=np.zeros(pool.n, dtype=np.uint8) if found.flags is None else found.flags[0],
        details={name: float(values[0]) for name, values in found.columns.items()},
    )

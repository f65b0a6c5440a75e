"""From a batch of splits to the columns of a run. Test labels stop here: the learner gets training labels only."""

import copy
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar

import numpy as np

from boundlab.core.arrays import Array, complement, complement_mask, dense
from boundlab.core.errors import InputError, Unavailable
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.hypotheses.references.finders import Finder
from boundlab.hypotheses.view import ClassView
from boundlab.learners.adapters import resolved_on
from boundlab.learners.pool_fit import for_valid_splits, solve_valid
from boundlab.learners.protocol import Batch, Fit, Flag, LearnerLike, Predictions, ScoreKernel
from boundlab.pools.pool import Pool
from boundlab.simulation.workers import kept_by_worker
from boundlab.storage.fingerprint import Fingerprint

Built = TypeVar("Built")


class Experiment:
    """A learner on a fully labeled pool. Its per-pool work is done once, on first use."""

    def __init__(self, pool: Pool, learner: LearnerLike) -> None:
        if unlabeled := pool.n - len(pool.labeled):
            raise InputError(
                f"Measuring test risk needs every label, and {unlabeled:,} of the {pool.n:,} rows have none. "
                "To label them use predict or certify."
            )
        self.pool = pool
        self.learner, self.bare = resolved_on(pool, learner)
        self.answers = self.learner.answers(pool)
        self._token = os.urandom(16)
        self._once: list[tuple[object, Any]] = []
        self._this_thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker gets the pool and the learner, and keeps its per-pool work from one run to the next."""
        return _on_worker, (self._token, self.pool, self.learner)

    @cached_property
    def fingerprints(self) -> dict[str, Fingerprint]:
        """The hashes that identify the pool and the learner in a stored run. Take them before the first fit."""
        pool = self.pool
        points = Fingerprint([pool.X, pool.graph, pool.gram, pool.codes, pool.classes.tolist()])
        return {"pool": points, "learner": Fingerprint(self.learner)}

    @cached_property
    def hypothesis_class(self) -> HypothesisClass | None:
        return self.learner.hypothesis_class(self.bare)

    @cached_property
    def score_kernel(self) -> ScoreKernel | None:
        return self.learner.score_kernel(self.bare)

    @cached_property
    def fit(self) -> Fit:
        fit = self.learner.prepare(self.bare)
        if not hasattr(fit, "solve"):
            raise InputError(f"The prepare of a bl.Learner must return a bl.Fit, with solve(batch); got {fit!r:.60}.")
        return fit

    @cached_property
    def test_oracle(self) -> Any:
        return for_valid_splits(self.learner.test_oracle(self.pool))

    def once(self, key: object, build: Callable[[], Built]) -> Built:
        """Further per-pool work, such as a reference tree, kept for every m."""
        for known, built in self._once:  # a user's kernel need not be hashable
            if known == key:
                return built
        self._once.append((key, build()))
        return self._once[-1][1]

    @contextmanager
    def sharing_fits(self) -> Iterator[None]:
        """Within the block, the same splits are fitted once, however many measurements ask for them."""
        outer, self._this_thread.fits = getattr(self._this_thread, "fits", None), []
        try:
            yield
        finally:
            self._this_thread.fits = outer

    def predict(self, train: Array, seeds: Array, planned: int, wants_scores: bool = False) -> Predictions:
        shared, key = getattr(self._this_thread, "fits", None), (seeds.tobytes(), wants_scores)
        fits = [] if shared is None else shared
        for known_key, known_train, found in fits:
            if known_key == key and np.array_equal(known_train, train):
                return found
        if self.learner.needs_own_pool:  # it may change the arrays that it is given, and reuse those that it gives
            fits.append((key, train.copy(), copy.deepcopy(self.solve(train, seeds, planned, wants_scores))))
        else:
            fits.append((key, train, self.solve(train, seeds, planned, wants_scores)))
        return fits[-1][2]

    def solve(self, train: Array, seeds: Array, planned: int, wants_scores: bool = False) -> Predictions:
        """For fits that no other measurement will ask for."""
        train, classes = np.ascontiguousarray(train), self.learner.classes_shown(self.pool)
        return solve_valid(self.fit, Batch(train, self.answers.take(train), classes, seeds, planned, wants_scores))


def _on_worker(token: bytes, pool: Pool, learner: Any) -> Experiment:
    return kept_by_worker("experiment", token, lambda: Experiment(pool, learner))


@dataclass(frozen=True)
class Risks:
    """The measurement of a learner's risks.

    With `fit_size`, the learner sees that many leading rows of each split. The training columns describe the rest.
    """

    experiment: Experiment
    fit_size: int | None = None

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        return self.score(self.experiment.predict(train[:, : self.fit_size], seeds, planned), train)

    def score(self, found: Predictions, train: Array) -> dict[str, Array]:
        from boundlab.simulation.tally import count_errors, count_missing_classes, gives_one_class

        experiment = self.experiment
        fitted_on, first_scored = train[:, : self.fit_size], self.fit_size or 0
        details = {}
        if experiment.learner.regression:
            losses = experiment.learner.losses(found.labels, experiment.answers)
            scored = np.take_along_axis(losses, train[:, first_scored:], axis=1)
            on_train = scored.sum(axis=1)
            if self.fit_size and experiment.learner.largest_loss is not None:
                unseen = complement_mask(fitted_on, experiment.pool.n)
                details = {"train_variance": scored.var(axis=1), "pool_variance": losses.var(axis=1, where=unseen)}
            np.put_along_axis(losses, train, 0, axis=1)
            on_test = losses.sum(axis=1)
        else:
            on_train, on_test = count_errors(found.labels, experiment.answers, train, first_scored)
            details = {
                "train_errors": on_train,
                "test_errors": on_test,
                "ties": _count_flags(found, Flag.TIE),
                "unreached": _count_flags(found, Flag.UNREACHED),
                "missing_classes": count_missing_classes(experiment.answers[fitted_on], len(experiment.pool.classes)),
                "one_class": gives_one_class(found.labels, train),
            }
        m = train.shape[1]
        risks = {"train_risk": on_train / (m - first_scored), "test_risk": on_test / (experiment.pool.n - m)}
        if self.fit_size is None and experiment.test_oracle is not None:
            risks["excess_risk"] = np.maximum(0, risks["test_risk"] - experiment.test_oracle(train))
        return risks | details | dict(found.columns)


@dataclass(frozen=True)
class HeldOutLosses(Risks):
    """A hold-out's columns, and `losses` with an entry for each held-out row."""

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        experiment, held_out = self.experiment, train[:, self.fit_size :]
        found = experiment.predict(train[:, : self.fit_size], seeds, planned)
        losses = np.take_along_axis(experiment.learner.losses(found.labels, experiment.answers), held_out, axis=1)
        return self.score(found, train) | {"losses": losses}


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
    return differing.view(np.uint8).sum(axis=1, dtype=np.int32)


def _count_flags(found: Predictions, flag: Flag) -> Array:
    if found.flags is None or not found.flags.any():
        return np.zeros(len(found.labels), dtype=np.int32)
    splits = np.flatnonzero(found.flags.ravel() == flag.value) // found.flags.shape[1]
    return np.bincount(splits, minlength=len(found.labels)).astype(np.int32)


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
    """A column for each of a bound's terms, which see the labels of `train` only, and for the learner's `columns`.

    With `fit_size`, the fit is on that many leading rows of a split, and a term's `train` is the others.
    """

    experiment: Experiment
    terms: tuple[SplitTerm, ...]
    columns: tuple[str, ...]
    hypotheses: ClassView | None
    fit_size: int | None

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        experiment = self.experiment
        fitted_on, scored = train[:, : self.fit_size], train[:, self.fit_size or 0 :]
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

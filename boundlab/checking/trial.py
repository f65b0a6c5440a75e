"""One learner on one pool's splits, and what a route draws from it to test a bound."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Target
from boundlab.learners.protocol import HypothesisClass
from boundlab.simulation.loop import record
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Risks, Subject
from boundlab.simulation.splits import Splits
from boundlab.simulation.workers import Measurement
from boundlab.storage.store import Store

Result = TypeVar("Result")


class NotApplicable(Exception):
    """The bound's hypotheses do not cover this learner or pool. The message says why, in a clause."""


class TooLarge(NotApplicable):
    """The route would apply, but costs too much. That is said even where another route tests the bound."""


def require_arguments(bound: Bound, available: Mapping[str, Any]) -> None:
    if missing := bound.missing(available):
        raise NotApplicable(f"it needs {', '.join(missing)}, which this learner and pool do not supply")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """A bound's arguments and the quantities that it may be about, split by split."""

    route: str
    predictor: str  # what the row is about
    splits: Splits
    inputs: Mapping[str, Any]  # by argument name: one value, or an array with the splits on its first axis
    truth: Mapping[Target, Array]
    covered: Array | None = None  # where the per-split hypotheses hold; elsewhere the bound is trivial
    trivial: float = 1.0  # the value from which the bound says nothing
    quantity: str | None = None  # what `truth` holds, if the route tests the claim in another form than its target
    own_member: bool = False  # the predictor on each split is picked for this bound

    def for_bound(self, bound: Bound, **further: Any) -> tuple[dict[str, Any], Array, Array]:
        """The bound's arguments on the splits that it covers, the truth on all splits, and the mask of the former."""
        if bound.target not in self.truth:
            raise NotApplicable(f"the {self.route} route does not measure the {bound.target.replace('_', ' ')}")
        require_arguments(bound, {**self.inputs, **further})
        inputs, truth = bound.pick(self.inputs), self.truth[bound.target]
        covered = np.broadcast_to(bound.applies(**inputs | further), truth.shape)
        if not covered.any():
            raise NotApplicable(f"it needs {' and '.join(condition.text for condition in bound.conditions)}")
        if self.covered is not None:
            covered = covered & self.covered
        return {name: value[covered] if np.ndim(value) else value for name, value in inputs.items()}, truth, covered


def evaluate(bound: Bound, inputs: Mapping[str, Any]) -> Array:
    """The bound on each split. A training risk takes few values, and each is computed once."""
    if [name for name, value in inputs.items() if np.ndim(value)] != ["train_risk"]:
        return np.asarray(bound(**inputs))
    distinct = np.unique(inputs["train_risk"])
    values = np.broadcast_to(bound(**{**inputs, "train_risk": distinct}), distinct.shape)
    return np.asarray(values[np.searchsorted(distinct, inputs["train_risk"])])


@dataclass
class Trial:
    """Runs are made on demand and kept, so that bounds share them."""

    subject: Subject
    splits: Splits
    delta: float
    fit_size: int  # labels that the hold-out predictor is fitted on
    progress: bool = False
    jobs: int = 1
    store: Store | None = None
    omitted: list[str] = field(default_factory=list, init=False)  # the routes that were too large, and why
    _kept: dict[str, Any] = field(default_factory=dict, init=False)

    def __getstate__(self) -> dict[str, Any]:
        """Only the settings go to a worker, or into the key of a stored run."""
        return vars(self) | {"progress": False, "jobs": 1, "store": None, "omitted": [], "_kept": {}}

    def once(self, name: str, compute: Callable[[], Result]) -> Result:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]

    def run(self, name: str, measurement: Measurement, splits: Splits) -> Run:
        """Workers may call the measurement at the same time, once its first call has returned."""
        how: dict[str, Any] = {"jobs": self.jobs, "store": self.store, "progress": self.progress}
        return self.once(name, lambda: record(name, self.subject, measurement, splits, **how))

    @property
    def runs(self) -> dict[str, Run]:
        return {name: kept for name, kept in self._kept.items() if isinstance(kept, Run)}

    @property
    def full_fit(self) -> Run:
        """The learner fitted on all m labels."""
        return self.run("full-fit", Risks(self.subject), self.splits)

    @cached_property
    def _hypothesis_class(self) -> HypothesisClass | None:
        return self.subject.learner.hypothesis_class(self.subject.bare)

    def hypothesis_class(self) -> HypothesisClass:
        if self._hypothesis_class is None:
            raise NotApplicable("the learner has no class of labelings that the unlabeled pool fixes")
        return self._hypothesis_class

    def is_exact(self, evidence: Evidence) -> bool:
        return evidence.splits.exhaustive and not self.subject.learner.randomized

    def require_classifier(self) -> None:
        if self.subject.learner.regression:
            raise NotApplicable("the learner is a regressor, and its loss is not known to lie in [0, 1]")

    def risk_evidence(self, run: Run, *, m: int, route: str, predictor: str, **inputs: Any) -> Evidence:
        """Evidence about one predictor per split, whose `train_risk` column is a mean over m points."""
        u = run.splits.u
        return Evidence(
            route=route,
            predictor=predictor,
            splits=run.splits,
            inputs={"m": m, "u": u, "n": m + u, "delta": self.delta, "train_risk": run.train_risk} | inputs,
            truth={
                Target.TEST_RISK: run.test_risk,
                Target.POOL_RISK: (m * run.train_risk + u * run.test_risk) / (m + u),
            },
        )


# A route yields a row's evidence for each way in which it can test the bound, or raises NotApplicable.
Route = Callable[[Trial, Bound], Iterator[Evidence]]

"""What a route takes, a `Setting`, and what it gives: a `Trial`, or the reason against one."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from boundlab.checking.rows import Route, fit_name
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Target
from boundlab.hypotheses.protocol import Adversary, HypothesisClass
from boundlab.hypotheses.references.tree import ReferenceLike
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits

Fact = TypeVar("Fact")
RISKS = (Target.TEST_RISK, Target.POOL_RISK)
OF_A_PREDICTOR = ("train_risk", "pool_risk")


class NotApplicable(Exception):
    """The bound's hypotheses do not cover this learner or pool. The message says why, in a clause."""


class TooLarge(NotApplicable):
    """The route would apply, but costs too much or lacks a term. That is said even if another tests the bound."""


class NotOffered(NotApplicable):
    """The learner does not offer what the route needs. If another route has a reason, that one says more."""


class NoVerdict(NotApplicable):
    """It makes no claim that splits could contradict."""


@dataclass(eq=False)
class Setting:
    """One cell of a check. It knows which runs can be asked for, and makes none of them."""

    experiment: Experiment
    splits: Splits
    delta: float
    fit_size: int  # labels that the hold-out predictor is fitted on
    given: Mapping[str, Any] = field(default_factory=dict)  # further quantities, for every bound that takes them
    reference: ReferenceLike | None = None  # None for the default
    uses_references: bool = True
    made: dict[object, Any] = field(default_factory=dict, init=False)  # shared by the bounds

    @property
    def known(self) -> dict[str, Any]:
        return {"m": self.splits.m, "u": self.splits.u, "delta": self.delta, **self.given}

    @property
    def n_classes(self) -> int:
        return len(self.experiment.pool.classes)

    @cached_property
    def full_fit(self) -> RunRequest:
        return RunRequest.full_fit(self.experiment, self.splits)

    @property
    def full_fit_name(self) -> str:
        return fit_name(self.splits.m)

    @cached_property
    def hold_out(self) -> RunRequest:
        return RunRequest.hold_out(self.experiment, self.splits, self.fit_size)

    @property
    def main_fit(self) -> RunRequest:
        """The fit that a report leads with: on all m labels, unless the design holds some out."""
        return self.hold_out if self.splits.design.held_out else self.full_fit

    def shared(self, find: Callable[["Setting"], Fact]) -> Fact:
        if find not in self.made:
            self.made[find] = find(self)
        return self.made[find]

    def share_of_delta(self, share: float) -> float:
        """What an estimate may spend."""
        if share * self.delta < checks.MIN_LEVEL:
            raise NotApplicable(f"it spends a share of delta on an estimate, which would be under {checks.MIN_LEVEL:g}")
        return share * self.delta

    def require_classifier(self) -> None:
        if self.experiment.learner.regression:
            raise NotApplicable("it is tested on classifiers, and the learner is a regressor")

    def require_two_classes(self) -> None:
        if self.n_classes > 2:
            raise NotApplicable(f"it is about two classes, and the pool has {self.n_classes}")

    def require_class(self) -> HypothesisClass:
        self.require_classifier()
        if self.experiment.hypothesis_class is None:
            raise NotOffered("the learner has no class of labelings that the unlabeled pool fixes")
        return self.experiment.hypothesis_class


@dataclass(frozen=True)
class Observations:
    """What a bound is compared with, and the quantities that it may take. Each has an entry for each split."""

    truth: Mapping[Target, Array]
    quantities: Mapping[str, Any] = field(default_factory=dict)
    covered: Array | None = None  # where the route's own hypotheses hold; elsewhere the bound is trivial
    disagreement: Array | None = None  # if the quantities are a reference's: how far the fit differs from it
    length: Array | None = None  # the reference's, if that stands in for ln G
    possible_terms: Sequence[Mapping[str, float]] = ()  # what they may truly be, where a search gave a lower limit


def risks_of(run: Run, **further: Any) -> Observations:
    """What is observed of a fit, with `further` quantities. A hold-out's pool is the rows that it was not fitted on."""
    m, u = run.splits.m - (run.fit_size or 0), run.splits.u
    pool_risk = (m * run.train_risk + u * run.test_risk) / (m + u)
    truth = {Target.TEST_RISK: run.test_risk, Target.POOL_RISK: pool_risk}
    return Observations(truth, {"train_risk": run.train_risk, "pool_risk": pool_risk, **further})


@dataclass(frozen=True, kw_only=True)
class Trial:
    route: Route
    predictor: str  # what the row is about, in words for the reader
    reference: str | None = None  # what stands in for the predictor, also in words
    known: Mapping[str, Any]  # the quantities that are the same on every split
    requests: tuple[RunRequest, ...]
    observe: Callable[..., Observations] = risks_of  # takes a Run for each request
    supplies: Collection[str] = OF_A_PREDICTOR  # the quantities that the observations will hold
    targets: Collection[Target] = RISKS  # and its truths
    tested_as: Target | None = None  # if the truth stands for the bound's target in another form
    sampled: bool = False  # some quantity is drawn at random, so no count of violations is exact
    hypotheses: HypothesisClass | None = None  # the class that the bound is applied to
    adversary: Adversary | None = None  # what finds the worst member, if the trial is about a whole class
    picks_a_member: bool = False  # by the bound's value, so `observe` takes its terms on each split as `own`
    scored_from: int = 0  # the bound needs the rows of a split to be uniform from this place on
    no_verdict: str | None = None  # why it gets none
    loss_scale: float = 1.0  # the quantities are of the loss divided by this; the truth is of the loss itself

    @property
    def splits(self) -> Splits:
        return self.requests[0].splits


def first_splits(splits: Splits, count: int) -> Splits:
    """For a costly measurement. They are as fair a sample as all the splits; an enumeration is never cut short."""
    return splits if splits.exhaustive else splits.at_most(count)


def on_splits_of(shorter: Run, run: Run) -> Run:
    columns = {name: values[: len(shorter)] for name, values in run.columns.items()}
    return replace(run, splits=shorter.splits, columns=columns)

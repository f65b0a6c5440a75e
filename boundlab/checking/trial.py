"""A trial is one planned test of a bound: the runs that it needs, and what is read from them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from boundlab.checking.rows import Route
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Target
from boundlab.hypotheses.protocol import Adversary, HypothesisClass
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.splits import Splits

RISKS = (Target.TEST_RISK, Target.POOL_RISK)
OF_A_PREDICTOR = ("train_risk", "pool_risk")


@dataclass(frozen=True)
class Observations:
    """What a bound is compared with, and the quantities that it may take. Each has an entry for each split."""

    truth: Mapping[Target, Array]
    quantities: Mapping[str, Any] = field(default_factory=dict)
    covered: Array | None = None  # where the route's own hypotheses hold; elsewhere the bound is trivial
    disagreement: Array | None = None  # if the quantities are a reference's: how far the fit differs from it
    length: Array | None = None  # the reference's, if that stands in for ln G
    possible_terms: Sequence[Mapping[str, float]] = ()  # what they may truly be, where a search gave a lower limit


def risks_of(run: Run) -> Observations:
    """What is observed of a fit. The pool of a hold-out is the rows that it was not fitted on."""
    m, u = run.splits.m - (run.fit_size or 0), run.splits.u
    pool_risk = (m * run.train_risk + u * run.test_risk) / (m + u)
    truth = {Target.TEST_RISK: run.test_risk, Target.POOL_RISK: pool_risk}
    return Observations(truth, {"train_risk": run.train_risk, "pool_risk": pool_risk})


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
    own_member: bool = False  # the predictor on each split is picked for this bound
    hypotheses: HypothesisClass | None = None  # the class that the bound is applied to
    adversary: Adversary | None = None  # what finds the worst member, if the trial is about a whole class
    picks_a_member: bool = False  # by the bound's value, so `observe` takes its terms on each split as `own`
    scored_from: int = 0  # the bound needs the rows of a split to be uniform from this place on
    no_verdict: str | None = None  # why it gets none
    loss_scale: float = 1.0  # the quantities are of the loss divided by this; the truth is of the loss itself

    @property
    def splits(self) -> Splits:
        return self.requests[0].splits

    @property
    def about_members(self) -> bool:
        """Whether the bound is applied to members of a class, and not to a fit of the learner."""
        return self.route.tests_whole_class or self.route is Route.REFERENCE


def first_splits(splits: Splits, count: int) -> Splits:
    """For a costly measurement. They are as fair a sample as all the splits; an enumeration is never cut short."""
    return splits if splits.exhaustive else splits.at_most(count)


def on_splits_of(shorter: Run, run: Run) -> Run:
    columns = {name: values[: len(shorter)] for name, values in run.columns.items()}
    return replace(run, splits=shorter.splits, columns=columns)

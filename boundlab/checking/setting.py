"""What the routes plan from: a learner on a pool, its splits and the level."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from boundlab.checking.rows import fit_name
from boundlab.core import checks
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.hypotheses.references.tree import ReferenceLike
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import Splits

Fact = TypeVar("Fact")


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
    _shared: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False)

    @property
    def known(self) -> dict[str, Any]:
        """The quantities that every route starts from."""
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
        """`find(self)`, computed once for all the bounds."""
        if find not in self._shared:
            self._shared[find] = find(self)
        return self._shared[find]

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

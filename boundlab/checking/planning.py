"""The first step of a check: by which routes a bound can be tested, and which runs that needs. Nothing is fitted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from boundlab.bounds.statement import Bound
from boundlab.checking.routes import holdout, own_fit, reference, whole_class
from boundlab.checking.rows import Route
from boundlab.checking.setting import RISKS, NotApplicable, NotOffered, NoVerdict, Setting, TooLarge, Trial
from boundlab.core.vocabulary import Assumes, Target

Item = TypeVar("Item")
Next = TypeVar("Next")
# It yields the trials by which the bound can be tested, or raises NotApplicable. It simulates nothing.
Planner = Callable[[Setting, Bound], Iterator[Trial]]

_A_COMPLEXITY = "a complexity, not a bound on a risk; `boundlab spectrum` computes it"
_A_RATE = "a rate, whose constant is not published; `boundlab calibrate` measures one"
_NOT_ABOUT_A_SPLIT = "not a claim about the splits of one pool"
_ONLY_UPPER = "in its setting only upper bounds in probability are tested"

_FOR_A_CLASS = {
    Assumes.FINITE_CLASS,
    Assumes.REALIZABLE_CLASS,
    Assumes.BOUNDED_CLASS,
    Assumes.POSTERIOR,
    Assumes.CLUSTERING,
}

_FOR_ANY_CLASS = {*_FOR_A_CLASS, Assumes.BERNSTEIN_CLASS}
_MAY_MEASURE_THE_FIT = {Assumes.FINITE_CLASS, Assumes.BOUNDED_CLASS, Assumes.POSTERIOR}
# In the order of a bound's rows. If none applies, the report gives the first telling reason.
ROUTES: list[tuple[Planner, set[Assumes]]] = [
    (own_fit.by_class, _FOR_A_CLASS),
    (own_fit.by_learner, {Assumes.LEARNER, Assumes.WORST_POOL, *_MAY_MEASURE_THE_FIT}),
    (holdout.by_holdout, {Assumes.FIXED_PREDICTOR, Assumes.FINITE_CLASS}),
    (own_fit.by_noise, {Assumes.KERNEL_BALL}),
    (own_fit.by_spectrum, {Assumes.KERNEL_BALL}),
    (own_fit.by_compression, {Assumes.COMPRESSION}),
    (own_fit.by_linear_scores, {Assumes.LINEAR_SCORES}),
    (own_fit.by_margins, {Assumes.KERNEL_SCORES}),
    (whole_class.by_worst_member, _FOR_ANY_CLASS),
    (reference.by_class_reference, {*_FOR_ANY_CLASS, Assumes.COMPRESSION, Assumes.FIXED_PREDICTOR}),
    (reference.by_holdout_reference, {Assumes.FIXED_PREDICTOR, Assumes.FINITE_CLASS}),
    (reference.by_worst_of_reference, _FOR_ANY_CLASS),
    (reference.by_worst_of_coarse_cut, _FOR_ANY_CLASS),
]
_ADDING_TO_A_BOUND = reference.by_class_reference, reference.by_holdout_reference
_FOR_UPPER_BOUNDS_ONLY = (*_ADDING_TO_A_BOUND, own_fit.by_noise, own_fit.by_spectrum)  # a kernel's loss has no limit


@dataclass(frozen=True)
class Attempts(Generic[Item]):
    """What each route has made of a bound so far, in the order of the table, or the reason that it gave up."""

    bound: Bound
    items: Sequence[Item | NotApplicable]

    @property
    def kept(self) -> list[Item]:
        return [item for item in self.items if not isinstance(item, NotApplicable)]

    @property
    def telling_refusal(self) -> NotApplicable:
        refusals = [item for item in self.items if isinstance(item, NotApplicable)]
        return min(refusals, key=lambda refusal: isinstance(refusal, NotOffered))

    @property
    def omissions(self) -> list[str]:
        return [str(item) for item in self.items if isinstance(item, TooLarge)]

    def then(self, step: Callable[[Bound, Item], Next]) -> "Attempts[Next]":
        """Take each route a step further. A step that raises NotApplicable ends that route."""
        items: list[Next | NotApplicable] = []
        for item in self.items:
            try:
                items.append(item if isinstance(item, NotApplicable) else step(self.bound, item))
            except NotApplicable as refusal:
                items.append(refusal)
        return Attempts(self.bound, items)


def plan_trials(setting: Setting, bound: Bound) -> Attempts[Trial]:
    if bound.target is Target.FIXED_POINT:
        return Attempts(bound, [NoVerdict(_A_COMPLEXITY)])
    if bound.needs_constant and not setting.given:
        return Attempts(bound, [NoVerdict(_A_RATE)])
    items: list[Trial | NotApplicable] = []
    for planner, assumptions in ROUTES:
        if bound.assumes in assumptions and planner in _FOR_UPPER_BOUNDS_ONLY and not bound.limits_a_split:
            items.append(NotOffered(_ONLY_UPPER))
        elif bound.assumes in assumptions:
            try:
                items += planner(setting, bound)
            except NotApplicable as refusal:
                items.append(refusal)
    return Attempts(bound, items or [NotApplicable(_NOT_ABOUT_A_SPLIT)]).then(_on_its_target)


def _on_its_target(bound: Bound, trial: Trial) -> Trial:
    if bound.target not in trial.targets:
        raise NotApplicable(f"the {trial.route} route does not measure the {bound.target.words}")
    if (
        bound.side == "lower"
        and trial.route.tests_whole_class
        and (bound.target in RISKS or trial.route is Route.SEARCH)
    ):
        raise TooLarge(f"{bound.key} is a lower bound, and a whole class is searched for its largest risks only")
    return trial

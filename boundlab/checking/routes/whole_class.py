"""A uniform bound speaks of every member of a class, so it is tested against the worst one on each split."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from boundlab.bounds.adapting import adds_a_slack, least_constants
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import is_vacuous
from boundlab.checking.class_facts import ClassFacts, own_class
from boundlab.checking.rows import Route
from boundlab.checking.setting import OF_A_PREDICTOR, RISKS, Observations, Setting, TooLarge, Trial
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Status, Target
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.splits import Splits

_MAX_PROFILE = 200_000_000  # splits times training-error counts
_MAX_WITH_SPLIT_TERMS = 1_000_000  # the same, where each of them takes a call of the user's bound
_SEARCHED_FOR_A_THEOREM = 40  # splits
_CHUNK = 1 << 20


def by_worst_member(setting: Setting, bound: Bound) -> Iterator[Trial]:
    yield from setting.shared(_own_tests).trials(bound)


def _own_tests(setting: Setting) -> "WholeClassTests":
    return WholeClassTests(setting.shared(own_class), setting.splits)


class WholeClassTests:
    """Plans the tests of one class. All bounds share its two measurements."""

    def __init__(self, facts: ClassFacts, splits: Splits, *, prefix: str = "", depends_on: object = ()) -> None:
        from boundlab.complexity.suprema import Suprema, WorstMembers

        if (adversary := facts.adversary) is None:
            raise TooLarge(f"the {facts.hypotheses} can be neither listed nor searched, so their worst is not tested")
        self.facts, self.complete, self.members = facts, adversary.complete, f"the {adversary.name}"
        affordable = max(1, int(min(adversary.affordable_splits(splits.m), _MAX_PROFILE // (splits.m + 1))))
        self.profile = RunRequest(
            f"{prefix}worst-members", WorstMembers(adversary, splits.n), splits.at_most(affordable), depends_on
        )
        self._profiles = {self.profile.splits.count: self.profile}  # bounds share a run by sharing its request
        self.suprema = RunRequest(f"{prefix}supremum", Suprema(adversary), splits, depends_on)

    def _profile_for(self, bound: Bound, *, nearest: bool = False) -> RunRequest:
        """A search is slow and can only refute, so a theorem gets a short one. A term of the split is slow too."""
        splits = self.profile.splits
        if not self.complete and bound.status is Status.PROVED and not bound.fixed:
            splits = splits.at_most(_SEARCHED_FOR_A_THEOREM)
        if nearest and any(term.of_a_split for term in bound.terms):
            splits = splits.at_most(max(1, _MAX_WITH_SPLIT_TERMS // (splits.m + 1)))
        return self._profiles.setdefault(splits.count, replace(self.profile, splits=splits))

    def trials(self, bound: Bound) -> Iterator[Trial]:
        self.facts.require_hypotheses(bound)
        known, sampled = self.facts.quantities(bound)
        worst = Trial(
            route=Route.WORST_MEMBER if self.complete else Route.SEARCH,
            predictor=f"the worst ERM {'among' if self.complete else 'found among'} {self.members}",
            known=known,
            requests=(self.suprema if self.complete else self._profile_for(bound),),
            sampled=sampled,
            hypotheses=self.facts.hypotheses,
            adversary=self.facts.adversary,
        )
        gap = replace(
            worst,
            route=Route.SUPREMUM if self.complete else Route.SEARCH,
            predictor=self.members if self.complete else f"the worst found among {self.members}",
            observe=_gaps,
            supplies=(),
        )
        if bound.assumes is Assumes.BERNSTEIN_CLASS:
            if self.complete:
                yield replace(worst, observe=_excess_risk, supplies=(), targets=(Target.EXCESS_RISK,))
        elif bound.target not in RISKS:
            yield replace(gap, targets=(Target.SUP_GAP,))
        elif bound.assumes is Assumes.REALIZABLE_CLASS:
            yield replace(worst, observe=_worst_consistent)
        elif adds_a_slack(bound, known, varying=OF_A_PREDICTOR):
            tested_as = Target.SUP_GAP if bound.target is Target.TEST_RISK else Target.SUP_POOL_GAP
            yield replace(gap, known=known | {"train_risk": 0.0}, tested_as=tested_as)
        else:
            member = "the member" if self.complete else "the member found"
            yield replace(
                worst,
                predictor=f"{member} nearest to failing, on each split, among {self.members}",
                requests=(self._profile_for(bound, nearest=True),),
                observe=partial(_nearest_to_failing, bound, known),
                picks_a_member=True,
            )


def _gaps(run: Run) -> Observations:
    """The largest gap, which also stands for each risk when a bound's training risk is set to 0."""
    m, u = run.splits.m, run.splits.u
    if "sup_gap" in run.columns:
        gap = run.sup_gap
    else:
        most = run.most_test_errors
        gap = np.where(most >= 0, m * most.astype(np.int64) - u * np.arange(m + 1), -m * u).max(axis=1) / (m * u)
    return Observations({Target.SUP_GAP: gap, Target.TEST_RISK: gap, Target.POOL_RISK: gap * u / (m + u)})


def _excess_risk(run: Run) -> Observations:
    return Observations({Target.EXCESS_RISK: run.excess_risk})


def _worst_consistent(run: Run) -> Observations:
    """The member without a training error that has the most test errors. A search may not find one."""
    m, u = run.splits.m, run.splits.u
    if "test_risk" in run.columns:
        return _member(np.zeros(len(run)), np.rint(run.test_risk * u), m, u)
    most = run.most_test_errors[:, 0].astype(np.int64)
    return replace(_member(np.zeros(len(run)), most.clip(0), m, u), covered=most >= 0)


def _member(train_errors: Array, test_errors: Array, m: int, u: int) -> Observations:
    pool_risk = (train_errors + test_errors) / (m + u)
    truth = {Target.TEST_RISK: test_errors / u, Target.POOL_RISK: pool_risk}
    return Observations(truth, {"train_risk": train_errors / m, "pool_risk": pool_risk})


def _nearest_to_failing(
    bound: Bound, known: Mapping[str, Any], run: Run, own: Mapping[str, Array] | None = None
) -> Observations:
    """On each split, the member that comes nearest to failing, or fails by most."""
    most, m, u = run.most_test_errors, run.splits.m, run.splits.u
    chosen = _by_pairs(bound, known, most, u) if own is None else _split_by_split(bound, known, most, u, own)
    return _member(chosen, most[np.arange(len(most)), chosen].astype(np.int64), m, u)


def _split_by_split(bound: Bound, known: Mapping[str, Any], most: Array, u: int, own: Mapping[str, Array]) -> Array:
    """The training errors of the most dangerous member of each split, for a bound whose terms differ by split."""
    splits, train_errors = np.nonzero(most >= 0)
    members = _member(train_errors, most[splits, train_errors].astype(np.int64), most.shape[1] - 1, u)
    quantities = {**members.quantities, **{name: values[splits] for name, values in own.items()}}
    scores = np.full(most.shape, -np.inf)
    scores[splits, train_errors] = _danger(bound, known, replace(members, quantities=quantities))
    return np.asarray(scores.argmax(axis=1))


def _by_pairs(bound: Bound, known: Mapping[str, Any], most: Array, u: int) -> Array:
    """The same for a bound that only the two error counts move."""
    m = most.shape[1] - 1
    # Each pair of error counts that occurs is scored once, at its own place in a table. -1 test errors is no member.
    chunks = np.array_split(most, -(-most.size // _CHUNK))
    fewest, largest = most.min(axis=0).astype(np.int64), most.max(axis=0).astype(np.int64)
    starts = np.r_[0, np.cumsum(largest - fewest + 1)]
    offsets, occurs = starts[:-1] - fewest, np.zeros(starts[-1], dtype=bool)
    for chunk in chunks:
        occurs[chunk + offsets] = True
    occurs[starts[:-1][fewest < 0]] = False
    places = np.flatnonzero(occurs)
    train_errors = np.searchsorted(starts, places, side="right") - 1
    scores = np.full(starts[-1], -np.inf)
    scores[places] = _danger(bound, known, _member(train_errors, places - offsets[train_errors], m, u))
    return np.concatenate([scores[chunk + offsets].argmax(axis=1) for chunk in chunks])


def _danger(bound: Bound, known: Mapping[str, Any], members: Observations) -> Array:
    """Larger for a member that fails by more, or needs a larger constant. Trivial values come last."""
    truth = members.truth[bound.target]
    covered = np.broadcast_to(bound.applies(**bound.arguments({**known, **members.quantities})), truth.shape)
    danger = np.full(len(truth), np.finfo(float).min)
    if covered.any():
        known = {**known, **{name: values[covered] for name, values in members.quantities.items()}}
        if bound.needs_constant:
            danger[covered] = least_constants(bound, bound.arguments(known), truth[covered])
        else:
            values = np.minimum(bound.at_each(bound.arguments(known)), 1e300)
            harmless = is_vacuous(values, bound.target, known) & (bound.sense == "probability")
            danger[covered] = truth[covered] - values - harmless
    return danger

"""A uniform bound speaks of every member of a class, so it is tested against the worst one on each split."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.checking.class_facts import NEED_THE_LIST, ClassFacts
from boundlab.checking.constants import least_constants
from boundlab.checking.routes.classes import by_class
from boundlab.checking.trial import Evidence, NotApplicable, TooLarge, Trial, evaluate, require_arguments
from boundlab.complexity.suprema import Suprema, WorstMembers
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Status, Target
from boundlab.simulation.run import Run

_MAX_PROFILE = 200_000_000  # splits times training-error counts
_CHUNK = 1 << 20
_RISKS = (Target.TEST_RISK, Target.POOL_RISK)


def by_supremum(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    facts = trial.once("class facts", lambda: ClassFacts(trial))
    realizable = bound.assumes is Assumes.REALIZABLE_CLASS
    if realizable and (len(trial.subject.pool.classes) > 2 or facts.errors.totals.min() > 0):
        raise NotApplicable(f"the pool is not a two-class one that one of the {facts.members} fits")
    known, sampled = facts.arguments(bound)
    # A rate of violations is exact only if the complexities are, too.
    splits = trial.splits.in_random_order() if sampled else trial.splits
    m, u = splits.m, splits.u

    def evidence(route: str, predictor: str, truth: Mapping[Target, Array], **inputs: Any) -> Evidence:
        return Evidence(route=route, predictor=predictor, splits=splits, inputs=known | inputs, truth=truth)

    def one_each(route: str, predictor: str, train_errors: Array, test_errors: Array) -> Evidence:
        truth, inputs = _member(train_errors, test_errors, m, u)
        return evidence(route, predictor, truth, **inputs)

    def suprema() -> Run:
        return trial.run("supremum", Suprema(facts.errors), trial.splits)

    among = f"the {facts.members}"
    if bound.assumes is Assumes.BERNSTEIN_CLASS:
        yield evidence("worst member", f"the worst ERM among {among}", {Target.EXCESS_RISK: suprema().excess_risk})
    elif bound.target is Target.SUP_GAP:
        yield evidence("supremum", among, {Target.SUP_GAP: suprema().sup_gap})
    elif bound.target in _RISKS:
        # These have no row for the learner itself yet: only this route knows their arguments.
        if bound.assumes is Assumes.BOUNDED_CLASS or NEED_THE_LIST.intersection(bound.missing({})):
            fit, predictor = trial.full_fit, next(by_class(trial, bound)).predictor
            own = one_each("class", predictor, fit.train_errors, fit.test_errors)
            yield replace(own, covered=fit.train_errors == 0 if realizable else None)
        if realizable:
            worst = np.rint(suprema().test_risk * u)
            yield one_each("worst member", f"the worst ERM among {among}", np.zeros(len(worst)), worst)
        elif _is_additive(bound, known):
            gap = suprema().sup_gap
            truth = {Target.TEST_RISK: gap, Target.POOL_RISK: gap * u / (m + u)}
            quantity = Target.SUP_GAP.value if bound.target is Target.TEST_RISK else "sup_pool_gap"
            yield replace(evidence("supremum", among, truth, train_risk=0.0), quantity=quantity)
        else:
            predictor = f"the member nearest to failing, on each split, among {among}"
            yield replace(one_each("worst member", predictor, *_nearest(facts, bound, known)), own_member=True)


def _member(train_errors: Array, test_errors: Array, m: int, u: int) -> tuple[dict[Target, Array], dict[str, Array]]:
    """A member's risks, and the arguments that are its own. The pool risk of a 0/1 loss is its second moment."""
    pool_risk = (train_errors + test_errors) / (m + u)
    truth = {Target.TEST_RISK: test_errors / u, Target.POOL_RISK: pool_risk}
    return truth, {"train_risk": train_errors / m, "surrogate": pool_risk}


def _is_additive(bound: Bound, known: Mapping[str, Any]) -> bool:
    """Whether the bound is the training risk plus a slack, which is then a bound on the supremum gap."""
    require_arguments(bound, dict.fromkeys([*known, "train_risk", "surrogate", "constant"]))
    risks = np.arange(known["m"] + 1) / known["m"]
    if "surrogate" in bound.parameters or "train_risk" not in bound.parameters:
        return False
    inputs = bound.pick({**known, "train_risk": risks})
    trials = [{"constant": 1.0}, {"constant": 2.0}] if bound.status is Status.RATE else [{}]
    return all(
        bound.applies(**inputs, **extra).all()
        and np.allclose(slack := bound(**inputs, **extra) - risks, slack[0], 0, 1e-14)
        for extra in trials
    )


def _nearest(facts: ClassFacts, bound: Bound, known: Mapping[str, Any]) -> tuple[Array, Array]:
    """The training and test errors, on each split, of the member that comes nearest to failing or fails by most."""
    splits = facts.trial.splits
    m, u = splits.m, splits.u
    if splits.count * (m + 1) > _MAX_PROFILE:
        raise TooLarge(f"the member nearest to failing is sought on at most {_MAX_PROFILE // (m + 1):,} splits")
    most = facts.trial.run("worst-members", WorstMembers(facts.errors), splits).most_test_errors
    # Each pair of error counts is scored once, under a key. A test count of -1 is no member.
    offsets = np.arange(m + 1) * (u + 2) + 1
    chunks = np.array_split(most, -(-most.size // _CHUNK))
    keys = np.unique(np.concatenate([np.unique(chunk + offsets) for chunk in chunks]))
    train_errors, shifted = np.divmod(keys, u + 2)
    scores, real = np.full(len(keys), -np.inf), shifted > 0
    scores[real] = _danger(bound, known, *_member(train_errors[real], shifted[real] - 1, m, u))
    chosen = np.concatenate([scores[np.searchsorted(keys, chunk + offsets)].argmax(axis=1) for chunk in chunks])
    return chosen, most[np.arange(len(most)), chosen].astype(np.int64)


def _danger(bound: Bound, known: Mapping[str, Any], truths: Mapping[Target, Array], own: Mapping[str, Array]) -> Array:
    """Larger for a member that fails by more, or needs a larger constant. Trivial values come last."""
    truth, is_rate = truths[bound.target], bound.status is Status.RATE
    covered = np.broadcast_to(bound.applies(**bound.pick({**known, **own, "constant": 1.0})), truth.shape)
    danger = np.full(len(truth), np.finfo(float).min)
    if covered.any():
        inputs = bound.pick({**known, **{name: values[covered] for name, values in own.items()}})
        if is_rate:
            danger[covered] = least_constants(bound, inputs, truth[covered])
        else:
            values = np.minimum(evaluate(bound, inputs), 1e300)
            danger[covered] = truth[covered] - values - (values >= 1)
    return danger


ROUTES = dict.fromkeys(
    (Assumes.FINITE_CLASS, Assumes.REALIZABLE_CLASS, Assumes.BOUNDED_CLASS, Assumes.BERNSTEIN_CLASS), by_supremum
)

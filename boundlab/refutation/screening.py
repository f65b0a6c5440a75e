"""Floats pick the suspects. They confirm nothing."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.bounds.claim import Claim
from boundlab.core.arrays import Array
from boundlab.core.text import rounded_down
from boundlab.refutation.outcomes import Outcomes

DOUBT = 1e-9  # floats do not decide a comparison this close, relative
_JUST_BELOW = 1 - 1e-8
_ROUND_LEVELS = np.array([0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
_MOST_LEVELS = 64


@dataclass(frozen=True)
class Nearness:
    """For each pool, how near the claim comes to failing. A ratio above 1 is a failure.

    The ratio is the true over the allowed probability. With delta searched, it is the needed over the claimed slack.
    """

    ratio: Array
    doubtful: Array  # might fail, if every close call went against the claim
    guide: Array  # what a local search climbs
    constant: float  # the least multiplier that repairs these pools and the earlier ones
    exponent: float = math.inf  # the largest power of a claimed tail that holds on these pools
    silent: bool = False  # the conditions excluded every outcome


def screen(claim: Claim, outcomes: Outcomes, constant: float) -> Nearness:
    """`constant` is what the earlier pools needed."""
    if claim.about_tail:
        claimed = _claimed(claim, outcomes, None)[0]
        ratio = np.maximum.reduceat(_quotient(outcomes.tail, claimed), outcomes.starts)
        with np.errstate(all="ignore"):
            exponent = 1 / abs(np.fmax.reduce(np.log(claimed.clip(0, 1)) / np.log(outcomes.tail), initial=0))
        silent = not ratio.any() and claimed.min() == np.inf
        return Nearness(ratio, ratio > 1 - DOUBT, ratio, max(constant, ratio.max()), exponent, silent)

    need, silent = _need(claim, outcomes, claim.delta or _attainable_levels(claim, outcomes))
    neediest = np.maximum.reduceat(need, outcomes.starts)
    if claim.delta is None:
        return Nearness(neediest, neediest > 1 - DOUBT, neediest, max(constant, neediest.max()), silent=silent)

    def rate(threshold: float) -> Array:
        return np.add.reduceat(outcomes.mass * (need > threshold), outcomes.starts) / claim.delta

    while (rates := rate(constant)).max() > 1 + DOUBT:
        cells = outcomes.cells(int(rates.argmax()))
        order = np.argsort(-need[cells])
        constant = need[cells][order][np.argmax(outcomes.mass[cells][order].cumsum() > claim.delta * (1 + DOUBT / 2))]
    ratio = rate(1 + DOUBT)
    return Nearness(ratio, rate(1 - DOUBT) > 1 - DOUBT, ratio + neediest.clip(0, 10), constant, silent=silent)


def in_order(claim: Claim, outcomes: Outcomes) -> Outcomes:
    """Enumerated splits, with those first on which the claim is likeliest to fail."""
    if claim.about_tail:
        return outcomes.worst_first(outcomes.sums.eps[0])
    if claim.delta is not None:
        return outcomes
    usual = min(0.05, claim.largest("delta", outcomes.sums.m, outcomes.sums.u))
    return outcomes.worst_first(_need(claim, outcomes, usual)[0])


def worst_cell(claim: Claim, pool: Outcomes) -> int:
    """The outcome at which one pool's tail most exceeds the claim."""
    return int(_quotient(pool.tail, _claimed(claim, pool, None)[0]).argmax())


def worst_delta(claim: Claim, pool: Outcomes) -> float | None:
    """A delta at which one pool seems to fail, with as few digits as will do; None if there is none."""
    if claim.delta is not None:
        return claim.delta
    levels = _attainable_levels(claim, pool)
    need = _need(claim, pool, levels)[0]
    threshold = 1 + DOUBT if need.max() > 1 + DOUBT else 1 - DOUBT
    neediest = np.argsort(-need, kind="stable")[:_MOST_LEVELS]
    suspects = np.unique(levels[neediest[need[neediest] > threshold]])
    for digits in (0, 1, 2, 4, 12):
        deltas = np.unique([float(rounded_down(level, digits)) for level in suspects]) if digits else _ROUND_LEVELS
        rates = (_need(claim, pool, deltas[:, None, None])[0] > threshold) @ pool.mass / deltas
        if rates.max() > 1 + DOUBT:
            return float(deltas[rates.argmax()])
    return None


def _attainable_levels(claim: Claim, outcomes: Outcomes) -> Array:
    """If a pool fails at some delta, its mildest failing outcome still fails just below its own tail probability."""
    levels, largest = outcomes.tail * _JUST_BELOW, claim.largest("delta", outcomes.sums.m, outcomes.sums.u)
    return levels if largest == 1 else np.minimum(levels, largest)


def _claimed(claim: Claim, outcomes: Outcomes, delta: Any) -> Array:
    """The claim at each cell, shaped (..., predictors, cells)."""
    sums = outcomes.sums
    given = {"m": sums.m, "u": sums.u, "n": sums.n, "delta": delta}
    if claim.about_classes:
        members = max(len(sums.drawn), claim.least_members)
        given |= {"log_labelings": math.log(members), "vc_dim": np.maximum(outcomes.vc_dim, claim.least_vc_dim)}
    else:
        given |= {"log_labelings": 0.0, "vc_dim": claim.least_vc_dim}
    given |= outcomes.terms
    known = {name: given[name] if name in given else getattr(sums, name) for name in claim.draws_on}
    inputs = claim.arguments(known)
    if claim.about_tail and (cap := claim.largest("eps", sums.m, sums.u)) < 1:
        inputs["eps"] = np.minimum(inputs["eps"], cap)  # an outcome beyond the cap is in the cap's tail too
    shape = np.broadcast_shapes(np.shape(delta), sums.drawn.shape)
    if claim.about_tail and outcomes.pools.ndim > 1:  # enumerated splits fall on both sides of the mean
        above = inputs["eps"] > 0
        values = np.full(shape, np.inf)
        values[above] = claim.values({name: v[above] if np.ndim(v) else v for name, v in inputs.items()})
        return values
    steps = sums.m * sums.scale
    one_array = sum(np.ndim(value) > 0 for value in known.values()) == 1
    if claim.varies_with_train_risk_alone and one_array and steps < sums.drawn.size:
        table = claim.values(claim.arguments(known | {"train_risk": np.arange(steps + 1) / steps}))
        return np.broadcast_to(table, steps + 1)[sums.drawn.astype(np.intp)]
    values = claim.values(inputs)
    return values if values.shape == shape else np.broadcast_to(values, shape)


def _quotient(tail: Array, claimed: Array) -> Array:
    with np.errstate(all="ignore"):
        return tail / (claimed if claimed.min() > 0 else np.where(claimed > 0, claimed, 0.0))


def _need(claim: Claim, outcomes: Outcomes, delta: Any) -> tuple[Array, bool]:
    """The multiple of the claimed slack that each cell needs, and whether the claim is silent on them all."""
    train_risk = outcomes.sums.train_risk
    gap, slack = getattr(outcomes.sums, claim.target) - train_risk, _claimed(claim, outcomes, delta) - train_risk
    least = slack.min()
    with np.errstate(all="ignore"):
        need = gap / slack
    if least <= 0:
        need = np.where(slack > 0, need, np.where(gap > slack + 1e-13, np.inf, 0.0))
    return need[..., 0, :] if need.shape[-2] == 1 else need.max(axis=-2), least == np.inf

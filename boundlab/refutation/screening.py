"""Floats pick the suspects among every outcome of a split, for a batch of pools of one size. They confirm nothing."""

import functools
import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boundlab.bounds.claim import Claim
from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled
from boundlab.core.text import rounded_down

_FLOOR = 1e-290  # outcomes this much rarer than the commonest are left out, before floats underflow
DOUBT = 1e-9  # floats do not decide a comparison this close, relative
_JUST_BELOW = 1 - 1e-8
_ROUND_LEVELS = np.array([0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
_MOST_LEVELS = 64


@dataclass(frozen=True)
class LossSums:
    """Sums of losses, in whole units of 1 / scale. Float arrays give correctly rounded means; Fractions, exact ones."""

    m: int
    u: int
    scale: int
    drawn: Any
    total: Any
    drawn_squares: Any
    total_squares: Any

    @property
    def n(self) -> int:
        return self.m + self.u

    @property
    def train_risk(self) -> Any:
        return self.drawn / (self.m * self.scale)

    @property
    def test_risk(self) -> Any:
        return (self.total - self.drawn) / (self.u * self.scale)

    @property
    def pool_risk(self) -> Any:
        return self.total / (self.n * self.scale)

    @property
    def eps(self) -> Any:
        return (self.drawn * self.n - self.total * self.m) / (self.m * self.n * self.scale)

    @property
    def train_variance(self) -> Any:
        return (self.m * self.drawn_squares - self.drawn**2) / (self.m * self.scale) ** 2

    @property
    def pool_variance(self) -> Any:
        return (self.n * self.total_squares - self.total**2) / (self.n * self.scale) ** 2

    def at(self, cells: Any) -> "LossSums":
        arrays = ("drawn", "total", "drawn_squares", "total_squares")
        return replace(self, **{name: getattr(self, name)[..., cells] for name in arrays})


@dataclass(frozen=True)
class Outcomes:
    """A cell for each outcome of each pool, worst first. The sums have a row for each predictor of a class."""

    pools: Array  # (P,) counts of ones, or (P, predictors, n) losses in units of 1 / scale
    starts: Array  # each pool's first cell
    sums: LossSums
    mass: Array  # the probability of a cell
    tail: Array  # that of the cell or a worse one
    vc_dim: Any = 1  # one number, or one for each cell
    terms: Mapping[str, Any] = field(default_factory=dict)  # the claim's own, each like vc_dim
    labels: Array | None = None  # for terms of a class: a member's labeling is these, flipped where it errs

    def cells(self, pool: int) -> slice:
        return slice(self.starts[pool], self.starts[pool + 1] if pool + 1 < len(self.starts) else len(self.mass))

    def only(self, pool: int) -> "Outcomes":
        cells = self.cells(pool)

        def its_own(values: Any) -> Any:
            return values[cells][0] if np.ndim(values) else values

        return Outcomes(
            self.pools[[pool]],
            np.zeros(1, int),
            self.sums.at(cells),
            self.mass[cells],
            self.tail[cells],
            its_own(self.vc_dim),
            {name: its_own(values) for name, values in self.terms.items()},
            self.labels,
        )

    def worst_first(self, badness: Array) -> "Outcomes":
        order = np.argsort(-badness.reshape(len(self.pools), -1), axis=1, kind="stable") + self.starts[:, None]
        return replace(self, sums=self.sums.at(order.ravel()))


def zero_one_outcomes(m: int, u: int, ones: Array, *, upper_tail: bool) -> Outcomes:
    """By the number of ones drawn: from the fewest up, or for the upper tail, from the most down to the mean."""
    starts, drawn, total, mass, tail = _hypergeometric_cells(m, u, ones, upper_tail)
    return Outcomes(ones, starts, LossSums(m, u, 1, drawn[None], total[None], drawn[None], total[None]), mass, tail)


@compiled
def _hypergeometric_cells(m: int, u: int, ones: Array, upper_tail: bool) -> tuple[Array, Array, Array, Array, Array]:
    n, room = m + u, 0
    for K in ones:
        room += min(m, K) - max(0, K - u) + 1
    starts, weight = np.empty(len(ones), np.int64), np.empty(min(m, u, ones.max()) + 1)
    drawn, total, mass, tail = np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    cell = 0
    for pool, K in enumerate(ones):
        # Ratios of neighbors, outward from the mode: nothing overflows, and nothing is subtracted.
        least, most = max(0, K - u), min(m, K)
        low = high = (m + 1) * (K + 1) // (n + 2)
        weight[low - least] = whole = term = 1.0
        while high < most and term > _FLOOR:
            term *= (K - high) * (m - high) / ((high + 1) * (u - K + high + 1))
            high += 1
            weight[high - least] = term
            whole += term
        term = 1.0
        while low > least and term > _FLOOR:
            term *= low * (u - K + low) / ((K - low + 1) * (m - low + 1))
            low -= 1
            weight[low - least] = term
            whole += term
        first, count, step = (high, high - K * m // n, -1) if upper_tail else (low, high - low + 1, 1)
        starts[pool], so_far, unit = cell, 0.0, 1 / whole
        for i in range(count):
            k = first + step * i
            share = weight[k - least] * unit
            so_far += share
            drawn[cell], total[cell], mass[cell], tail[cell] = k, K, share, so_far
            cell += 1
    return starts, drawn[:cell], total[:cell], mass[:cell], tail[:cell]


@functools.cache
def subsets(n: int, size: int) -> Array:
    """A row of indicators for each subset, in the order of `itertools.combinations`."""
    return np.eye(n)[list(itertools.combinations(range(n), size))].sum(axis=1)


def enumerated_outcomes(m: int, pools: Array, scale: int, *, with_vc_dim: bool) -> Outcomes:
    count, predictors, n = pools.shape
    train = subsets(n, m).T
    losses, splits = pools.transpose(1, 0, 2).astype(float), train.shape[1]
    drawn, drawn_squares = ((values @ train).reshape(predictors, -1) for values in (losses, losses**2))
    total, total_squares = (values.sum(axis=2).repeat(splits, axis=1) for values in (losses, losses**2))
    return Outcomes(
        pools,
        np.arange(count) * splits,
        LossSums(m, n - m, scale, drawn, total, drawn_squares, total_squares),
        np.full(count * splits, 1 / splits),
        np.tile(np.arange(1, splits + 1) / splits, count),
        vc_dimensions(pools).repeat(splits) if with_vc_dim else 1,
    )


def vc_dimensions(classes: Array) -> Array:
    """The most points that each 0/1 class of a batch (P, predictors, n) shatters."""
    _, predictors, n = classes.shape
    codes, dimensions = classes @ (1 << np.arange(n)), np.zeros(len(classes), int)
    for size in range(1, min(n, predictors.bit_length() - 1) + 1):
        masks = subsets(n, size).astype(int) @ (1 << np.arange(n))
        patterns = np.sort(codes[:, None, :] & masks[:, None], axis=2)
        dimensions += (np.count_nonzero(np.diff(patterns), axis=2) + 1 == 2**size).any(axis=1)
    return dimensions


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

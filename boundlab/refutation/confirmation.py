"""A suspect becomes a counterexample here, where every probability is a ratio of integers."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from boundlab.bounds.claim import Claim
from boundlab.bounds.formula import Formula
from boundlab.refutation import scripts
from boundlab.refutation.intervals import EXACT, approximately, surely_less
from boundlab.refutation.outcomes import Outcomes, Sums
from boundlab.refutation.results import Counterexample
from boundlab.refutation.screening import DOUBT, worst_cell

Event = tuple[Any, int, Sequence[Sums]]  # its name in a script, its number of splits, and each predictor's sums


def confirm(claim: Claim, pool: Outcomes, delta: float | None) -> Counterexample | None:
    """Recompute one pool's failure from its definition. None if it does not surely fail."""
    m, u, scale, losses = pool.sums.m, pool.sums.u, pool.sums.scale, pool.pools[0].tolist()
    zero_one = isinstance(losses, int)
    events = list(_by_count(m, u, losses) if zero_one else _by_split(m, u, losses, scale))
    predictors, vc_dim = max(len(events[0][2]), claim.least_members), max(int(pool.vc_dim), claim.least_vc_dim)
    given = {"log_labelings": EXACT["log"](Fraction(predictors)), "vc_dim": Fraction(vc_dim)}
    terms = {name: float(value) for name, value in pool.terms.items()}
    given |= terms
    eps, allowed, failures, spelled_out = None, None, {}, claim
    if delta is None:
        threshold = Fraction(pool.sums.drawn[0, worst_cell(claim, pool)])
        at_threshold = next(sums for _, _, (sums,) in events if sums.drawn == threshold)
        eps = given["eps"] = min(at_threshold.eps, Fraction(str(claim.largest("eps", m, u))))
        (allowed,) = _claimed(claim, [at_threshold], given)
        failing = sum(splits for _, splits, (sums,) in events if sums.eps >= eps)
    else:
        allowed = given["delta"] = Fraction(str(delta))
        cells = [(name, row, sums) for name, _, rows in events for row, sums in enumerate(rows)]
        values = _claimed(claim, [sums for _, _, sums in cells], given)
        if not all(isinstance(value, float) or math.isfinite(approximately(value)) for value in values):
            spelled_out = replace(claim, formula=None)  # plain Python would stop at the division by zero
        for (name, row, sums), value in zip(cells, values, strict=True):
            if _surely_exceeds(getattr(sums, claim.target), value, least_scale=1):
                failures[name] = (row, approximately(value))
        failing = sum(splits for name, splits, _ in events if name in failures)
        allowed = allowed if claim.formula else delta
    probability = Fraction(failing, sum(splits for _, splits, _ in events))
    if not _surely_exceeds(probability, allowed, least_scale=0):
        return None
    found = Counterexample(
        n=m + u,
        m=m,
        ones=losses if zero_one else None,
        losses=None if zero_one else tuple(tuple(Fraction(value, scale) for value in row) for row in losses),
        eps=eps,
        delta=delta,
        probability=probability,
        terms=terms,
        labels=None if pool.labels is None else tuple(pool.labels.tolist()),
        claimed=approximately(allowed) if delta is None else delta,
    )
    return replace(found, script=scripts.script(spelled_out, found, vc_dim=vc_dim, failures=failures))


def _surely_exceeds(truth: Fraction, claimed: Any, *, least_scale: int) -> bool:
    """A value that was computed in floats must be exceeded by a margin, far beyond its rounding error."""
    if not isinstance(claimed, float):
        return bool(surely_less(claimed, truth))
    return claimed == -math.inf or truth > claimed + DOUBT * max(abs(claimed), least_scale)


def _claimed(claim: Claim, outcomes: Sequence[Sums], given: Mapping[str, Any]) -> list[Any]:
    """The claim at each outcome: a fraction or an interval, or else a float. Infinity where a condition may fail."""
    known = [
        {name: given[name] if name in given else Fraction(getattr(sums, name)) for name in claim.draws_on}
        for sums in outcomes
    ]
    inputs = [claim.variables(point) for point in known]
    floats = claim.arguments(
        {name: np.array([approximately(point[name]) for point in known]) for name in claim.draws_on}
    )
    holds = np.ones(len(inputs), bool)
    for condition in claim.bound.conditions:
        test = condition.test
        holds &= (
            [test.evaluate(point, EXACT) for point in inputs] if isinstance(test, Formula) else condition.holds(floats)
        )
    if claim.formula is None:
        return list(np.where(holds, claim.values(floats), np.inf).tolist())
    return [
        claim.formula.evaluate(point, EXACT) if held else math.inf for point, held in zip(inputs, holds, strict=True)
    ]


def _by_count(m: int, u: int, ones: int) -> Iterator[Event]:
    """The hypergeometric law in integers, from whichever of its two symmetric forms has the smaller ones."""
    n, least = m + u, max(0, ones - u)
    marked, picked = (m, ones) if min(ones, n - ones) < min(m, u) else (ones, m)
    weight = math.comb(marked, least) * math.comb(n - marked, picked - least)
    for k in range(least, min(m, ones) + 1):
        yield k, weight, [Sums(m, u, 1, Fraction(k), Fraction(ones), Fraction(k), Fraction(ones))]
        weight = weight * (ones - k) * (m - k) // ((k + 1) * (u - ones + k + 1))


def _by_split(m: int, u: int, losses: list[list[int]], scale: int) -> Iterator[Event]:
    def sums(row: list[int], train: tuple[int, ...]) -> Sums:
        parts = ([row[i] for i in train], row)
        return Sums(m, u, scale, *(Fraction(sum(value**power for value in part)) for power in (1, 2) for part in parts))

    for train in itertools.combinations(range(m + u), m):
        yield train, 1, [sums(row, train) for row in losses]

"""Joachims' heuristic: raise the cost on the test points step by step, and switch their labels while that pays."""

import math

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import in_place, inner
from boundlab.learners.svm.dual import EXACT, Dual, move_to, optimize, restart, sort_by
from boundlab.learners.svm.features import add_gram_rows

FREE = -1  # no constraint on the number of positives
# Looser solves on the way are up to three times faster, but then the switches depend on the order of the rows.
_ON_THE_WAY = 1e-6
# A switch must gain this much. A slack counts from here too, as that of a point on the margin is only rounding.
_GAIN = 1e-3
_MAX_STAGES = 60
_MAX_SWITCHES = 1000  # rounds in one stage


@in_place
def anneal_each(
    dual: Dual,
    train: Array,
    signs: Array,
    C: float,
    positives: Array,
    C_star: float,
    test: Array,
    found: Array,
    offsets: Array,
) -> None:
    """Take each problem from its supervised solution to a local optimum; with C_star = 0, stay there.

    `found` gets each problem's beta and K beta, and `offsets` its b. `test` is space for its test points.
    """
    for problem in range(len(train)):
        restart(dual, train[problem], signs[problem], C)
        offset = optimize(dual, EXACT)
        if C_star and len(test) and not math.isnan(offset):
            in_pairs, wanted = positives[problem] != FREE, found[0, problem]
            weight = _first_labels(dual, offset, positives[problem], test)
            for halvings in range(_first_halvings(C_star, weight, len(test)), -1, -1):
                _raise_cost(dual, test, offset, C_star / 2.0**halvings, wanted)
                move_to(dual, wanted)
                offset = _descend(dual, test, in_pairs, wanted, _ON_THE_WAY)
            offset = _descend(dual, test, in_pairs, wanted, EXACT)
        offsets[problem] = offset
        for i in range(len(dual.beta)):
            found[0, problem, i], found[1, problem, i] = dual.beta[i], dual.outputs[i]


@inner
def _first_halvings(C_star: float, weight: float, u: int) -> int:
    """How often to halve C_star, so that the test points together have a small part of the labeled ones' weight."""
    gentle = weight / (16 * u)
    return int(min(_MAX_STAGES, max(0.0, np.ceil(math.log2(C_star / gentle)))))


@inner
def _raise_cost(dual: Dual, test: Array, offset: float, cost: float, wanted: Array) -> None:
    """Give the test points this cost. `wanted` becomes beta, with those inside the margin at their new bound."""
    for i in range(len(wanted)):
        wanted[i] = dual.beta[i]
    for i in test:
        if abs(wanted[i]) == dual.costs[i] and dual.signs[i] * (dual.outputs[i] + offset) < 1:
            wanted[i] = dual.signs[i] * cost
        dual.costs[i] = cost


@inner
def _descend(dual: Dual, test: Array, in_pairs: bool, wanted: Array, tolerance: float) -> float:
    """Solve, then switch labels and solve again for as long as that pays. Return the offset b."""
    offset = optimize(dual, tolerance)
    for _ in range(_MAX_SWITCHES):
        if not _switch(dual, test, offset, in_pairs, wanted):
            break
        move_to(dual, wanted)
        offset = optimize(dual, tolerance)
    return offset


@inner
def _first_labels(dual: Dual, offset: float, positives: int, test: Array) -> float:
    """List the test points and label them by the supervised outputs. Return the weight of the labeled points.

    Where those outputs tie, as when w = 0, the class means decide and not rounding.
    """
    n, count, balance, weight = len(dual.beta), 0, 0.0, 0.0
    keys = dual.floats[0]
    for i in range(n):
        keys[i], weight = 0, weight + abs(dual.beta[i])
        if dual.costs[i]:
            balance += dual.signs[i]
        else:
            test[count], count = i, count + 1
            dual.signs[i] = 1.0 if positives == FREE and dual.outputs[i] + offset > 0 else -1.0
    if positives == FREE:
        return weight
    shares = dual.floats[1]
    for row in range(n):
        shares[row] = dual.signs[row] - balance / (n - count) if dual.costs[row] else 0.0
    add_gram_rows(dual.K, dual.features, shares, keys)
    largest, ranked = 1e-300, dual.integers[0][:count]
    for i in range(n):
        largest = max(largest, abs(keys[i]))
    for place in range(count):
        i = ranked[place] = test[place]
        keys[i] = -(dual.outputs[i] + _ON_THE_WAY * keys[i] / largest)
    sort_by(keys, ranked)
    for place in range(positives):
        dual.signs[ranked[place]] = 1.0
    return weight


@inner
def _switch(dual: Dual, test: Array, offset: float, in_pairs: bool, wanted: Array) -> bool:
    """Switch the test points on the wrong side; with a fixed count, every pair whose slacks add up to more than 2.

    `wanted` becomes beta with those signs turned. Return whether there were any.
    """
    signs, leads, worst_positive, worst_negative = dual.signs, dual.floats[0], 0.0, 0.0
    for i in range(len(wanted)):
        wanted[i], leads[i] = dual.beta[i], signs[i] * (dual.outputs[i] + offset) - 1  # minus the slack
    for i in test:
        worst_positive = max(worst_positive, -leads[i] if signs[i] > 0 else 0.0)
        worst_negative = max(worst_negative, -leads[i] if signs[i] < 0 else 0.0)
    lists, positives, negatives = dual.integers, 0, 0
    for i in test:
        partner = worst_negative if signs[i] > 0 else worst_positive
        if -leads[i] > (max(_GAIN, 2 + _GAIN - partner) if in_pairs else 1 + _GAIN):
            if signs[i] > 0:
                lists[0, positives], positives = i, positives + 1
            else:
                lists[1, negatives], negatives = i, negatives + 1
    if in_pairs:
        sort_by(leads, lists[0][:positives])
        sort_by(leads, lists[1][:negatives])
        pairs = 0
        while pairs < min(positives, negatives) and -leads[lists[0, pairs]] - leads[lists[1, pairs]] > 2 + _GAIN:
            pairs += 1
        positives = negatives = pairs
    for side in range(2):
        for place in range(negatives if side else positives):
            i = lists[side, place]
            signs[i], wanted[i] = -signs[i], -wanted[i]
    return positives + negatives > 0

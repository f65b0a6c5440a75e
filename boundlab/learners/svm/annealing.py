"""Joachims' heuristic: raise the cost on the test points step by step, and switch their labels while that pays."""

import math

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled
from boundlab.learners.rows import add_rows
from boundlab.learners.svm.dual import EXACT, Dual, move_to, optimize

FREE = -1  # no constraint on the number of positives
# Looser solves on the way are up to three times faster, but then the switches depend on the order of the rows.
_ON_THE_WAY = 1e-6
# A switch must gain this much. A slack counts from here too, as that of a point on the margin is only rounding.
_GAIN = 1e-3
_MAX_STAGES = 60
_MAX_SWITCHES = 1000  # rounds in one stage


@compiled
def anneal(dual: Dual, test: Array, positives: int, C_star: float) -> float:
    """Start from the supervised solution, and leave `dual` at a local optimum. Return the offset b."""
    offset = optimize(dual, EXACT)
    if positives == FREE:
        dual.signs[test] = np.where(dual.outputs[test] + offset > 0, 1.0, -1.0)
    else:
        dual.signs[test] = -1.0
        dual.signs[test[np.argsort(-_ranking(dual)[test], kind="mergesort")[:positives]]] = 1.0
    # At first the test points together weigh a small part of what the labeled ones do, whatever the features' scale.
    gentle = np.abs(dual.beta).sum() / (16 * len(test))
    stages = int(min(_MAX_STAGES, max(0, math.ceil(math.log2(C_star / gentle)))))
    for stage in range(stages, -1, -1):
        cost, wanted = C_star / 2.0**stage, dual.beta.copy()
        for i in test:
            if abs(wanted[i]) == dual.costs[i] and dual.signs[i] * (dual.outputs[i] + offset) < 1:
                wanted[i] = dual.signs[i] * cost
            dual.costs[i] = cost
        move_to(dual, wanted)
        offset = _descend(dual, test, positives != FREE, _ON_THE_WAY)
    return _descend(dual, test, positives != FREE, EXACT)


@compiled
def _ranking(dual: Dual) -> Array:
    """The supervised outputs. Where they tie, as when w = 0, the class means decide and not rounding."""
    train = np.flatnonzero(dual.costs)
    signs, leaning = dual.signs[train], np.zeros(len(dual.costs))
    add_rows(leaning, dual.K, train, signs - signs.mean(), 0, len(train), 0)
    return dual.outputs + _ON_THE_WAY * leaning / max(np.abs(leaning).max(), 1e-300)


@compiled
def _descend(dual: Dual, test: Array, in_pairs: bool, tolerance: float) -> float:
    offset = optimize(dual, tolerance)
    for _ in range(_MAX_SWITCHES):
        switched = _worth_switching(dual, test, offset, in_pairs)
        if not len(switched):
            break
        wanted = dual.beta.copy()
        for i in switched:
            dual.signs[i], wanted[i] = -dual.signs[i], -wanted[i]
        move_to(dual, wanted)
        offset = optimize(dual, tolerance)
    return offset


@compiled
def _worth_switching(dual: Dual, test: Array, offset: float, in_pairs: bool) -> Array:
    """The test points on the wrong side; with a fixed count, every pair whose slacks add up to more than 2."""
    signs = dual.signs[test]
    slacks = 1 - signs * (dual.outputs[test] + offset)
    if not in_pairs:
        return test[slacks > 1 + _GAIN]
    worst_positive, worst_negative = np.where(signs > 0, slacks, 0).max(), np.where(signs < 0, slacks, 0).max()
    positives = np.flatnonzero((signs > 0) & (slacks > max(_GAIN, 2 + _GAIN - worst_negative)))
    negatives = np.flatnonzero((signs < 0) & (slacks > max(_GAIN, 2 + _GAIN - worst_positive)))
    positives, negatives = positives[np.argsort(-slacks[positives])], negatives[np.argsort(-slacks[negatives])]
    count = 0
    while count < min(len(positives), len(negatives)):
        if not slacks[positives[count]] + slacks[negatives[count]] > 2 + _GAIN:
            break
        count += 1
    return test[np.concatenate((positives[:count], negatives[:count]))]

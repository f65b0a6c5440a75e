"""The SVM dual over the whole pool, kept alive while labels and costs change.

It minimizes beta' K beta / 2 - signs' beta with sum(beta) = 0 and 0 <= signs * beta <= costs. Then f = K beta + b.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled
from boundlab.learners.rows import add_rows
from boundlab.learners.svm.pairs import MAX_WORKING, Subproblem, move_free_variables, move_pairs

EXACT = 1e-10  # the tolerance of a final solve
_MAX_ROUNDS = 20_000
_ROUNDING = 1e-15
_RESIDUE = 1e-8
_MAX_NOISE = 1e-3  # in f, whose margin is 1


class Dual(NamedTuple):
    K: Array
    diagonal: Array
    signs: Array
    costs: Array
    beta: Array
    outputs: Array  # K beta
    scratch: Array


@compiled
def new_dual(K: Array, diagonal: Array, train: Array, signs: Array, C: float) -> Dual:
    """A problem in which only the training rows count."""
    n = len(K)
    dual = Dual(K, diagonal, np.ones(n), np.zeros(n), np.zeros(n), np.zeros(n), np.empty(min(n, MAX_WORKING) ** 2))
    for place, point in enumerate(train):
        dual.signs[point], dual.costs[point] = signs[place], C
    return dual


@compiled
def _box(dual: Dual, i: int) -> tuple[float, float]:
    end = dual.signs[i] * dual.costs[i]
    return min(end, 0.0), max(end, 0.0)


@compiled
def move_to(dual: Dual, wanted: Array) -> None:
    """Start again from `wanted`, once it is clipped to the box and its sum is back at 0."""
    excess = 0.0
    for i in range(len(wanted)):
        lower, upper = _box(dual, i)
        wanted[i] = min(max(wanted[i], lower), upper)
        excess += wanted[i]
    if abs(excess) > _ROUNDING * np.abs(wanted).sum():
        side = np.sign(excess)
        givers = np.flatnonzero(side * wanted > 0)
        for i in givers[np.argsort(-side * dual.outputs[givers])]:  # those with the widest margin give way first
            taken = side * min(side * wanted[i], side * excess)
            wanted[i], excess = wanted[i] - taken, excess - taken
    _commit(dual, np.arange(len(wanted)).astype(np.uint32), wanted)


@compiled
def _commit(dual: Dual, members: Array, values: Array) -> None:
    rows, changes, count = np.empty(len(members), np.uint32), np.empty(len(members)), 0
    for place, i in enumerate(members):
        if values[place] != dual.beta[i]:
            rows[count], changes[count], dual.beta[i] = i, values[place] - dual.beta[i], values[place]
            count += 1
    add_rows(dual.outputs, dual.K, rows, changes, 0, count, 0)


@compiled
def _survey(dual: Dual, slack: float) -> tuple[float, float, float]:
    """The offset b, how far the optimality conditions are from met, and how much of that rounding explains.

    A variable within `slack` of a side of its box counts as on it. With none inside, b is the middle of its range.
    """
    highest, lowest, total, free, size = -np.inf, np.inf, 0.0, 0, 0.0
    signs, costs, betas, outputs, diagonal = dual.signs, dual.costs, dual.beta, dual.outputs, dual.diagonal
    for i in range(len(betas)):
        end, beta, pull = signs[i] * costs[i], betas[i], signs[i] - outputs[i]
        rises, falls = beta + slack < max(end, 0.0), beta - slack > min(end, 0.0)
        highest, lowest = max(highest, pull if rises else -np.inf), min(lowest, pull if falls else np.inf)
        total, free, size = total + pull * (rises & falls), free + (rises & falls), size + abs(beta) * diagonal[i]
    if free:
        offset = total / free
    else:  # with one class only, one end is infinite
        offset = lowest if highest == -np.inf else highest if lowest == np.inf else (highest + lowest) / 2
    return offset, highest - lowest, _ROUNDING * size


@compiled
def _working_set(dual: Dual, offset: float, gap: float) -> Subproblem:
    """The free variables, those that violate the conditions, and those that nearly do; the most urgent, if too many."""
    signs, costs, betas, outputs = dual.signs, dual.costs, dual.beta, dual.outputs
    members, urgencies, count = np.empty(len(betas), np.uint32), np.empty(len(betas)), 0
    for i in range(len(betas)):
        end, beta, pull = signs[i] * costs[i], betas[i], signs[i] - outputs[i] - offset
        urgency = max(pull if beta < max(end, 0.0) else -np.inf, -pull if beta > min(end, 0.0) else -np.inf)
        members[count], urgencies[count] = i, urgency
        count += urgency >= -gap / 8
    members = members[:count]
    if count > MAX_WORKING:
        order = np.argsort((signs - outputs)[members])
        members = np.sort(np.concatenate((members[order[: MAX_WORKING // 2]], members[order[-MAX_WORKING // 2 :]])))
        count = MAX_WORKING
    part = np.empty((5, count))
    for place in range(count):
        i = members[place]
        part[0, place], part[1, place], part[4, place] = betas[i], signs[i] - outputs[i], dual.diagonal[i]
        part[2, place], part[3, place] = _box(dual, i)
    block = dual.scratch[: count * count].reshape(count, count)
    return Subproblem(members, part[0], part[1], part[2], part[3], part[4], block, np.zeros(count, np.bool_))


@compiled
def optimize(dual: Dual, tolerance: float) -> float:
    """Solve from the present point. Return the offset b, or NaN if rounding swamps it."""
    for _ in range(_MAX_ROUNDS):
        offset, gap, noise = _survey(dual, 0.0)
        if not gap > max(tolerance, noise):
            # Where b has a range, a variable that rounding left just off its side would pin it to one end.
            return _survey(dual, _RESIDUE * np.abs(dual.beta).max())[0] if noise < _MAX_NOISE else np.nan
        part = _working_set(dual, offset, gap)
        if not move_pairs(dual.K, part, max(tolerance / 2, gap / 20), 10 * len(part.members)):
            move_free_variables(dual.K, part)
        _commit(dual, part.members, part.beta)
    return np.nan


def objective(dual: Dual) -> float:
    """|w|^2 / 2 plus the hinge losses, each times its cost, for a solved problem.

    It is taken from the dual, which has the same value there and does not multiply the tolerance by a huge cost.
    """
    return float(dual.beta @ (dual.signs - dual.outputs / 2))

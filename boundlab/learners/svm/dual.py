"""The SVM dual over the whole pool, kept alive while labels and costs change.

It minimizes beta' K beta / 2 - signs' beta with sum(beta) = 0 and 0 <= signs * beta <= costs. Then f = K beta + b.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import in_place, inner
from boundlab.core.lanes import LANES
from boundlab.learners.linear_algebra import add_rows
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
    floats: Array  # rows of space for the function at hand
    integers: Array
    squares: Array  # and two square matrices


def new_dual(K: Array, diagonal: Array) -> Dual:
    n = len(K)
    signs, costs, beta, outputs = np.zeros((4, n))
    squares = np.zeros((2, (min(n, MAX_WORKING) + LANES + 8) ** 2))
    return Dual(K, diagonal, signs, costs, beta, outputs, np.empty((6, n)), np.empty((3, n), np.int64), squares)


@in_place
def restart(dual: Dual, train: Array, signs: Array, C: float) -> None:
    """Pose a problem in which only the training rows count."""
    for i in range(len(dual.K)):
        dual.signs[i], dual.costs[i], dual.beta[i], dual.outputs[i] = 1, 0, 0, 0
    for place in range(len(train)):
        dual.signs[train[place]], dual.costs[train[place]] = signs[place], C


@inner
def _box(sign: float, cost: float) -> tuple[float, float]:
    end = sign * cost
    return min(end, 0.0), max(end, 0.0)


@in_place
def move_to(dual: Dual, wanted: Array) -> None:
    """Start again from `wanted`, once it is clipped to the box and its sum is back at 0."""
    n, excess, size = len(wanted), 0.0, 0.0
    points, margins, count = dual.integers[0], dual.floats[0], 0
    for i in range(n):
        lower, upper = _box(dual.signs[i], dual.costs[i])
        wanted[i] = min(max(wanted[i], lower), upper)
        excess, size = excess + wanted[i], size + abs(wanted[i])
    if abs(excess) > _ROUNDING * size:
        side = 1.0 if excess > 0 else -1.0
        for i in range(n):
            points[count], margins[i] = i, -side * dual.outputs[i]
            count += side * wanted[i] > 0
        sort_by(margins, points[:count])  # those with the widest margin give way first
        for place in range(count):
            i = points[place]
            taken = side * min(side * wanted[i], side * excess)
            wanted[i], excess = wanted[i] - taken, excess - taken
    for i in range(n):
        points[i] = i
    _commit(dual, points, wanted)


@inner
def _commit(dual: Dual, members: Array, values: Array) -> None:
    """Give the members these values. Both arrays are overwritten."""
    count = 0
    for place in range(len(members)):
        i, value = members[place], values[place]
        members[count], values[count], dual.beta[i] = i, value - dual.beta[i], value
        count += values[count] != 0
    add_rows(dual.outputs, dual.K, members, values, 0, count, 0)


@inner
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


@inner
def _working_set(dual: Dual, offset: float, gap: float) -> Subproblem:
    """The free variables, those that violate the conditions, and those that nearly do; the most urgent, if too many."""
    signs, costs, betas, outputs = dual.signs, dual.costs, dual.beta, dual.outputs
    members, keys, count = dual.integers[0], dual.floats[0], 0
    for i in range(len(betas)):
        end, beta, pull = signs[i] * costs[i], betas[i], signs[i] - outputs[i] - offset
        urgency = max(pull if beta < max(end, 0.0) else -np.inf, -pull if beta > min(end, 0.0) else -np.inf)
        members[count], keys[i] = i, signs[i] - outputs[i]
        count += urgency >= -gap / 8
    if count > MAX_WORKING:
        sort_by(keys, members[:count])
        for place in range(MAX_WORKING // 2, MAX_WORKING):
            members[place] = members[count - MAX_WORKING + place]
        count = MAX_WORKING
        for i in range(len(keys)):
            keys[i] = i
        sort_by(keys, members[:count])  # so that rows of K are read from left to right
    part, fetched, largest = dual.floats, dual.integers[1], 0.0
    for place in range(count):
        i = members[place]
        part[0, place], part[1, place], part[4, place] = betas[i], signs[i] - outputs[i], dual.diagonal[i]
        part[2, place], part[3, place] = _box(signs[i], costs[i])
        fetched[place], largest = False, max(largest, dual.diagonal[i])
    block = dual.squares[0][: count * count].reshape(count, count)
    return Subproblem(members[:count], part[0][:count], part[1], part[2], part[3], part[4], block, fetched, largest)


@in_place
def optimize(dual: Dual, tolerance: float) -> float:
    """Solve from the present point. Return the offset b, or NaN if rounding swamps it."""
    for _ in range(_MAX_ROUNDS):
        offset, gap, noise = _survey(dual, 0.0)
        if not gap > max(tolerance, noise):
            # Where b has a range, a variable that rounding left just off its side would pin it to one end.
            largest = 0.0
            for i in range(len(dual.beta)):
                largest = max(largest, abs(dual.beta[i]))
            return _survey(dual, _RESIDUE * largest)[0] if noise < _MAX_NOISE else np.nan
        part = _working_set(dual, offset, gap)
        if not move_pairs(dual.K, part, max(tolerance / 2, gap / 20), 10 * len(part.members), dual.squares[1]):
            move_free_variables(dual.K, part, dual.integers[2], dual.floats[5], dual.squares[1])
        _commit(dual, part.members, part.beta)
    return np.nan


def objective(beta: Array, outputs: Array) -> Array:
    """|w|^2 / 2 plus the hinge losses, each times its cost, for solved problems along the last axis.

    It is taken from the dual, which has the same value there and does not multiply the tolerance by a huge cost.
    """
    return np.asarray(abs(beta).sum(axis=-1) - np.vecdot(beta, outputs) / 2)


@inner
def sort_by(keys: Array, points: Array) -> None:
    """Shell's sort of the points, by ascending keys[point] and then by number."""
    gap = len(points)
    while gap > 1:
        gap = gap // 3 + 1
        for place in range(gap, len(points)):
            point, hole = points[place], place
            while hole >= gap:
                other = points[hole - gap]
                if keys[other] < keys[point] or (keys[other] == keys[point] and other < point):
                    break
                points[hole], hole = other, hole - gap
            points[hole] = point

"""The SVM dual over the whole pool, kept alive while labels and costs change.

It minimizes beta' K beta / 2 - signs' beta with sum(beta) = 0 and 0 <= signs * beta <= costs. Then f = K beta + b.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import in_place, inner
from boundlab.core.lanes import LANES
from boundlab.learners.linear_algebra import add_rows
from boundlab.learners.svm.features import Features, add, dot
from boundlab.learners.svm.pairs import MAX_WORKING, Subproblem, move_free_variables, move_pairs

EXACT = 1e-10  # the tolerance of a final solve
_MAX_ROUNDS = 20_000
_ROUNDING = 1e-15
_RESIDUE = 1e-8
_MAX_NOISE = 1e-3  # in f, whose margin is 1
_STIFFNESS = 0.1  # of the penalty on the sum, over the mean diagonal entry
_MOST_PASSES = 30  # of coordinate descent, before a working set is tried
_MULTIPLIER = np.uint64(6364136223846793005)  # of a linear congruential generator


class Dual(NamedTuple):
    K: Array  # empty if there are features
    features: Features | None
    diagonal: Array
    signs: Array
    costs: Array
    beta: Array
    outputs: Array  # K beta
    floats: Array  # rows of space for the function at hand
    integers: Array
    squares: Array  # and two square matrices


def new_dual(K: Array, features: Features | None, diagonal: Array) -> Dual:
    n = len(diagonal)
    signs, costs, beta, outputs = np.zeros((4, n))
    squares = np.zeros((2, (min(n, MAX_WORKING) + LANES + 8) ** 2))
    if features is not None:
        features = features._replace(weights=features.weights.copy(), spare=features.spare.copy())
    space = np.empty((6, n)), np.empty((3, n), np.int64), squares
    return Dual(K, features, diagonal, signs, costs, beta, outputs, *space)


@in_place
def restart(dual: Dual, train: Array, signs: Array, C: float) -> None:
    """Pose a problem in which only the training rows count."""
    _clear(dual.features)
    for i in range(len(dual.beta)):
        dual.signs[i], dual.costs[i], dual.beta[i], dual.outputs[i] = 1, 0, 0, 0
    for place in range(len(train)):
        dual.signs[train[place]], dual.costs[train[place]] = signs[place], C


@inner
def _clear(features: Features | None) -> None:
    if features is not None:
        for column in range(len(features.weights)):
            features.weights[column] = 0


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
    _commit(dual, dual.features, points, wanted)


@inner
def _commit(dual: Dual, features: Features | None, members: Array, values: Array) -> None:
    """Give the members these values. Both arrays are overwritten."""
    count = 0
    for place in range(len(members)):
        i, value = members[place], values[place]
        members[count], values[count], dual.beta[i] = i, value - dual.beta[i], value
        count += values[count] != 0
    if features is None:
        add_rows(dual.outputs, dual.K, members, values, 0, count, 0)
    else:
        for place in range(count):
            add(features, members[place], values[place], features.weights)
        _update_outputs(dual, features, True)


@inner
def _update_outputs(dual: Dual, features: Features | None, with_a_cost: bool) -> None:
    """From the weights. The points without a cost wait until a problem is solved."""
    if features is not None:
        for i in range(len(dual.beta)):
            if (dual.costs[i] > 0) == with_a_cost:
                dual.outputs[i] = dot(features, i, features.weights)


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
def _list_urgent(dual: Dual, offset: float, gap: float) -> int:
    """List the free variables, those that violate the conditions, and those that nearly do. Return their number."""
    signs, costs, betas, outputs = dual.signs, dual.costs, dual.beta, dual.outputs
    members, keys, count = dual.integers[0], dual.floats[0], 0
    for i in range(len(betas)):
        end, beta, pull = signs[i] * costs[i], betas[i], signs[i] - outputs[i] - offset
        urgency = max(pull if beta < max(end, 0.0) else -np.inf, -pull if beta > min(end, 0.0) else -np.inf)
        members[count], keys[i] = i, signs[i] - outputs[i]
        count += urgency >= -gap / 8
    return count


@inner
def _working_set(dual: Dual, count: int) -> Subproblem:
    """The variables that were listed; the most urgent, if they are too many."""
    signs, costs, betas, outputs = dual.signs, dual.costs, dual.beta, dual.outputs
    members, keys = dual.integers[0], dual.floats[0]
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
    beta, pull, lower, upper, diagonal = part[0][:count], part[1], part[2], part[3], part[4]
    return Subproblem(members[:count], beta, pull, lower, upper, diagonal, block, fetched, largest, dual.features)


@inner
def _move_singly(dual: Dual, features: Features | None, count: int, offset: float, tolerance: float) -> bool:
    """Coordinate descent on the listed variables, in random order. Return whether the tolerance was reached.

    One variable cannot move and keep the sum at 0. An augmented Lagrangian does that, with the offset as multiplier.
    """
    if features is None:
        return False
    active, beta, stiffness = dual.integers[0], dual.beta, 1e-300
    for place in range(count):
        stiffness += _STIFFNESS * dual.diagonal[active[place]] / count
    excess, worst, state, visits = 0.0, np.inf, np.uint64(1), _MOST_PASSES * count
    while visits > 0 and worst > tolerance:
        for place in range(count):
            state = state * _MULTIPLIER + np.uint64(1)
            other = place + np.int64((state >> np.uint64(32)) * np.uint64(count - place) >> np.uint64(32))
            active[place], active[other] = active[other], active[place]
        before, worst, kept, visits = worst, 0.0, 0, visits - count - 1
        for place in range(count):
            i = active[place]
            lower, upper = _box(dual.signs[i], dual.costs[i])
            pull = dual.signs[i] - dot(features, i, features.weights) - offset - stiffness * excess
            urgency = max(pull if beta[i] < upper else -np.inf, -pull if beta[i] > lower else -np.inf)
            active[kept], worst = i, max(worst, urgency)
            kept += urgency > -before  # one that is pressed against its side is left out from now on
            if urgency > 0:
                moved = min(max(beta[i] + pull / (dual.diagonal[i] + stiffness), lower), upper)
                add(features, i, moved - beta[i], features.weights)
                beta[i], excess = moved, excess + moved - beta[i]
        count, offset, worst = kept, offset + stiffness * excess, max(worst, abs(stiffness * excess))
    wanted = dual.floats[1]  # the first free variable takes what is left of the sum
    for i in range(len(beta)):
        lower, upper = _box(dual.signs[i], dual.costs[i])
        has_room = lower + abs(excess) < beta[i] < upper - abs(excess)
        wanted[i] = beta[i] - excess if has_room else beta[i]
        excess += wanted[i] - beta[i]
    move_to(dual, wanted)
    return worst <= tolerance


@in_place
def optimize(dual: Dual, tolerance: float) -> float:
    """Solve from the present point. Return the offset b, or NaN if rounding swamps it."""
    singly = True  # on features, coordinate descent goes on while it converges, or the working set would be too large
    for _ in range(_MAX_ROUNDS):
        offset, gap, noise = _survey(dual, 0.0)
        if not gap > max(tolerance, noise):
            _update_outputs(dual, dual.features, False)
            # Where b has a range, a variable that rounding left just off its side would pin it to one end.
            largest = 0.0
            for i in range(len(dual.beta)):
                largest = max(largest, abs(dual.beta[i]))
            return _survey(dual, _RESIDUE * largest)[0] if noise < _MAX_NOISE else np.nan
        count = _list_urgent(dual, offset, gap)
        if len(dual.K) == 0 and (singly or count > MAX_WORKING):
            singly = _move_singly(dual, dual.features, count, offset, max(tolerance, noise) / 3)
            continue
        part = _working_set(dual, count)
        if not move_pairs(dual.K, part, max(tolerance / 2, gap / 20), 10 * len(part.members), dual.squares[1]):
            move_free_variables(dual.K, part, dual.integers[2], dual.floats[5], dual.squares[1])
        _commit(dual, dual.features, part.members, part.beta)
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

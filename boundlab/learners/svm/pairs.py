"""The SVM dual on a small working set: minimal optimization by pairs, and Newton steps where pairs crawl.

The variables are beta = label * alpha, in a box, with a fixed sum. `pull` is minus the gradient.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import inner, inner_vectorized
from boundlab.core.lanes import LANES
from boundlab.learners.linear_algebra import SPARE_ROWS, solve_symmetric
from boundlab.learners.svm.features import Features, gram_row

MAX_WORKING = 1024  # an index must fit in the low bits of a key
_RIDGE = 1e-12
_NEWTON_BUDGET = 3e7


class Subproblem(NamedTuple):
    members: Array
    beta: Array
    pull: Array
    lower: Array
    upper: Array
    diagonal: Array
    block: Array  # rows of the Gram matrix on the members, fetched when first used
    fetched: Array
    largest: float  # entry of the diagonal
    features: Features | None


@inner
def _key(value: float | np.float32, index: int) -> np.int32:
    """A positive value and its index in one integer, in the order of the values: an integer maximum vectorizes."""
    return np.int32((np.float32(value).view(np.int32) & np.int32(-MAX_WORKING)) | np.int32(index))


@inner
def _fetch(K: Array, part: Subproblem, i: int) -> None:
    if not part.fetched[i]:
        gram_row(K, part.features, part.members[i], part.members, part.block[i])
        part.fetched[i] = True


@inner_vectorized
def move_pairs(K: Array, part: Subproblem, tolerance: float, max_steps: int, space: Array) -> bool:
    """Second-order pair selection (Fan, Chen and Lin). Return whether the tolerance was reached."""
    _, beta, pull, lower, upper, diagonal, block, _, largest, _ = part
    cannot_rise, cannot_fall, i = space[: len(beta)], space[len(beta) :], 0
    for k in range(len(beta)):
        cannot_rise[k], cannot_fall[k] = 0 if beta[k] < upper[k] else -np.inf, 0 if beta[k] > lower[k] else -np.inf
        i = k if pull[k] + cannot_rise[k] > pull[i] + cannot_rise[i] else i
    flattest, scale = _RIDGE * largest + 1e-300, largest + 1e-300
    for step in range(max_steps):
        _fetch(K, part, i)
        highest, own, best = pull[i] + cannot_rise[i], diagonal[i], np.int32(0)
        if step % 8 == 0:
            violated = False
            for k in range(len(beta)):
                violated |= highest + (cannot_fall[k] - pull[k]) > tolerance
            if not violated:
                return True
        for k in range(len(beta)):
            gap, curvature = np.float32(highest - pull[k] + cannot_fall[k]), own + diagonal[k] - 2 * block[i, k]
            best = max(best, _key(gap * abs(gap) / np.float32(max(curvature, flattest) / scale), k))
        if best < MAX_WORKING:
            return True
        j = int(best & (MAX_WORKING - 1))
        _fetch(K, part, j)
        curvature = max(own + diagonal[j] - 2 * block[i, j], flattest)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        length = min((highest - pull[j]) / curvature, room_i, room_j)
        beta[i] = upper[i] if length == room_i else beta[i] + length
        beta[j] = lower[j] if length == room_j else beta[j] - length
        for k in (i, j):
            cannot_rise[k], cannot_fall[k] = 0 if beta[k] < upper[k] else -np.inf, 0 if beta[k] > lower[k] else -np.inf
        # j can now rise, so the highest pull is at least its own.
        floor, best = pull[j] - length * (block[i, j] - block[j, j]), np.int32(j)
        for k in range(len(beta)):
            pull[k] -= length * (block[i, k] - block[j, k])
            best = max(best, _key(pull[k] - floor + cannot_rise[k], k))
        i = int(best & (MAX_WORKING - 1)) if best >= MAX_WORKING else j
    return False


@inner
def move_free_variables(K: Array, part: Subproblem, free: Array, change: Array, space: Array) -> None:
    """Newton steps on the variables strictly inside the box, dropping each one that meets a side."""
    _, beta, pull, lower, upper, diagonal, block, _, largest, _ = part
    budget = _NEWTON_BUDGET
    while budget > 0:
        size = 0
        for k in range(len(beta)):
            free[size], change[k] = k, 0
            size += lower[k] < beta[k] < upper[k]
        if size < 2:
            return
        budget -= size**3 / 8 + 1e4
        rows, columns = size + SPARE_ROWS, (size + 1 + LANES) // LANES * LANES
        table = space[: (rows + 6) * columns].reshape(rows + 6, columns)
        system, solved, multipliers = table[:rows], table[rows : rows + 2], table[rows + 2 :]
        for a in range(len(system)):
            for b in range(system.shape[1]):
                system[a, b] = 0
        for a in range(size):
            _fetch(K, part, free[a])
            for b in range(a, size):
                system[a, b] = block[free[a], free[b]] + diagonal[free[0]]  # a constant changes no step of sum 0
            system[a, a] += _RIDGE * largest + 1e-300
            system[a, size], system[a, size + 1] = pull[free[a]] - pull[free[0]], 1
        solve_symmetric(system, size, solved, multipliers)
        step, pulled, uniform, drift = solved[0], 0.0, 0.0, 0.0
        for a in range(size):
            pulled, uniform = pulled + solved[0, a], uniform + solved[1, a]
        for a in range(size):
            step[a] -= solved[1, a] * (pulled / uniform)
            drift += step[a]
        for a in range(size):
            step[a] -= drift / size
        for a in range(size):
            for k in range(len(beta)):
                change[k] += step[a] * block[free[a], k]
        slope, curvature = 0.0, 0.0
        for a in range(size):
            slope, curvature = slope + step[a] * (pull[free[a]] - pull[free[0]]), curvature + step[a] * change[free[a]]
        if not slope > 0:
            return
        length, blocked = slope / curvature if curvature > 0 else np.inf, -1
        for a in range(size):
            room = ((upper[free[a]] if step[a] > 0 else lower[free[a]]) - beta[free[a]]) / step[a]
            if step[a] != 0 and room < length:
                length, blocked = room, a
        for a in range(size):
            beta[free[a]] = min(max(beta[free[a]] + length * step[a], lower[free[a]]), upper[free[a]])
        for k in range(len(beta)):
            pull[k] -= length * change[k]
        if blocked < 0:
            return
        beta[free[blocked]] = upper[free[blocked]] if step[blocked] > 0 else lower[free[blocked]]

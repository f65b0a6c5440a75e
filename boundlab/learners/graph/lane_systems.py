"""Many right-hand sides on a sparse graph, solved side by side in the lanes of a vector.

The matrix is scaled to a unit diagonal: I - L - L', with L the edges from lower points to higher ones. A round finds
a correction by conjugate gradients, in single precision as a rule, and updates the residual in double precision.
Only that residual is trusted.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from boundlab.core.arrays import Array
from boundlab.core.compiled import in_place, inner
from boundlab.core.lanes import LANES, above, aligned_zeros, choose, filled, larger_size, load, store, vectors_for
from boundlab.learners.graph.system import EdgeList

FREE = 1  # the bit that marks an unknown
FINEST_GOAL = 1e-6  # about as far as one round in single precision lowers a residual
COARSEST_GOAL = 0.2
ROUNDS = 8
_TILE = 128  # rows that stay in the first-level cache while they serve every mode
_STALL = 3000  # steps that a stall counts for, when solvers are weighed
_PATIENCE = 50  # steps in which each squared residual must halve, or single precision has stalled


@dataclass
class Effort:
    """What the groups of splits have taken so far. It guides the speed alone, so threads may share it."""

    groups: int = 0
    rounds: int = 0
    steps: int = 0
    failures: float = 0  # groups, or parts of them, that were handed on
    first_goal: float | None = None

    def add(self, *, groups: int, rounds: int, steps: int, failures: float) -> None:
        self.rounds += rounds
        self.steps += min(steps, _STALL * groups)
        self.failures += failures
        self.groups += groups


class LaneSystems(NamedTuple):
    """The systems of a group of splits, and the space to solve them in. Reused from group to group."""

    edges: EdgeList
    weights: Array  # of the edges again, in the precision of the corrections
    modes: Array  # (points, a multiple of 4): see `SlowModes`
    bits: Array  # for each point, the lanes in which it is unknown
    rows: Array  # for each point
    points: Array  # for each row
    scales: Array  # for each row, one over the root of its diagonal entry
    solution: Array  # (rows, columns)
    residual: Array  # (vectors, rows, LANES)
    largest: Array  # for each column, the largest residual over its diagonal entry
    sizes: Array  # for each column, the size of the terms that were rounded
    scratch: Array  # (5, rows, LANES)
    amplitudes: Array  # (modes, LANES)


def splits_together(width: int) -> int:
    """The splits in a group, if each has so many columns."""
    return max(1, LANES // width)


@inner
def lanes_of(slot: int, width: int) -> int:
    """A bit for each lane of the split in this slot of its group. One that needs several vectors has them all."""
    return ((1 << min(width, LANES)) - 1) << (slot * width)


def lane_systems(edges: EdgeList, modes: Array, columns: int, precision: DTypeLike) -> LaneSystems:
    n, vectors = len(modes), vectors_for(columns)
    return LaneSystems(
        EdgeList(*map(np.empty_like, edges)),
        np.empty(len(edges.weights), precision),
        modes,
        np.empty(n, np.uint16),
        np.empty(n, np.uint32),
        np.empty(n + 1, np.uint32),
        np.empty(n + 1),
        aligned_zeros((n + 1, vectors * LANES), float),
        aligned_zeros((vectors, n + 1, LANES), float),
        np.empty(vectors * LANES),
        np.empty(vectors * LANES),
        aligned_zeros((5, n + 1, LANES), precision),
        aligned_zeros((modes.shape[1], LANES), precision),
    )


@in_place
def pose(systems: LaneSystems, edges: EdgeList, scales: Array, width: int, free: Array) -> tuple[int, int]:
    """Make the points that are `free` in each split, for `width` columns, the unknowns. Count the rows and the edges.

    The solutions and the right-hand sides start at zero.
    """
    _mark_unknowns(systems.bits, width, free)
    rows, kept = _renumber(systems, edges, scales)
    residual = systems.residual
    for vector in range(len(residual)):
        store(systems.largest, vector, 1.0)
        store(systems.sizes, vector, 0.0)
        for row in range(rows):
            store(residual, vector * residual.shape[1] + row, 0.0)
            store(systems.solution, vector * rows + row, 0.0)
    return rows, kept


@in_place
def narrow(systems: LaneSystems, edges: EdgeList, scales: Array, width: int, free: Array) -> tuple[int, int]:
    """Like `pose`, for whole pieces of the graph that was posed last. They keep their solutions and residuals."""
    bits, rows, solution, residual = systems.bits, systems.rows, systems.solution, systems.residual
    _mark_unknowns(bits, width, free)
    vectors, stride, row = len(residual), residual.shape[1], 0
    for point in range(len(bits)):
        if bits[point]:
            for vector in range(vectors):
                store(solution, row * vectors + vector, load(solution, rows[point] * vectors + vector))
                left = load(residual, vector * stride + rows[point])
                store(residual, vector * stride + row, choose(bits[point], left, 0.0))
            row += 1
    return _renumber(systems, edges, scales)


@inner
def _mark_unknowns(bits: Array, width: int, free: Array) -> None:
    for point in range(len(bits)):
        bits[point] = 0
    for slot in range(len(free)):
        own = np.uint16(lanes_of(slot, width))
        for point in range(len(bits)):
            bits[point] |= own if free[slot, point] & FREE else np.uint16(0)


@inner
def _renumber(systems: LaneSystems, edges: EdgeList, scales: Array) -> tuple[int, int]:
    """Give a row to each point that is unknown in some lane, and keep the edges between them. Count both."""
    bits, rows, row = systems.bits, systems.rows, 0
    for point in range(len(bits)):
        rows[point], systems.points[np.uint64(row)], systems.scales[np.uint64(row)] = row, point, scales[point]
        row += bits[point] != 0
    kept, count = systems.edges, np.uint64(0)
    for edge in range(len(edges.high)):
        high, low = edges.high[edge], edges.low[edge]
        lanes = bits[high] & bits[low]
        kept.high[count], kept.low[count] = rows[high], rows[low]
        kept.weights[count], kept.lanes[count] = edges.weights[edge], lanes
        systems.weights[count] = edges.weights[edge]
        count += np.uint64(lanes != 0)
    return row, int(np.int64(count))


@in_place
def improve(systems: LaneSystems, rows: int, edges: int, goal: float, most: int) -> int:
    """One round, which aims to shrink each residual by the factor `goal`. Return the most steps that a vector took.

    The preconditioner is a Gauss-Seidel sweep down and one up. By Eisenstat's identity the two also give the product
    with the matrix: M p = t + (I - L)^-1 (p - t) for t = (I - L')^-1 p, and p'M p = t'(2 p - t).

    Single precision can stall, as at a hub with very many edges. That counts as `most` steps, so its caller hands on.
    """
    (high, low, exact_weights, lanes), weights = systems.edges, systems.weights
    scratch, vectors, longest = systems.scratch, len(systems.residual), 0
    change, direction, remainder, down, up = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    for vector in range(vectors):
        residual, unit = systems.residual[vector], load(systems.largest, vector) + 1e-300
        inverse, energy = 1.0 / unit, filled(up, 0.0)
        for row in range(rows):
            store(up, row, load(residual, row) * inverse)
        _sweep(up, high, low, weights, lanes, 0, edges, 1)
        for row in range(rows):
            left = load(up, row)
            energy += left * left
            store(remainder, row, left)
            store(direction, row, 0.0)
            store(change, row, 0.0)

        enough, before, earlier = energy * (goal * goal), filled(up, 0.0), energy
        for step in range(most):
            before = _turn(systems, rows, energy, before)
            _sweep(down, low, high, weights, lanes, edges - 1, edges, -1)
            curvature = filled(up, 0.0)
            for row in range(rows):
                swept, rest = load(down, row), load(direction, row) - load(down, row)
                curvature += swept * (swept + 2.0 * rest)
                store(up, row, rest)
            _sweep(up, high, low, weights, lanes, 0, edges, 1)
            length, energy = choose(above(curvature, 0.0), before / curvature, 0.0), filled(up, 0.0)
            for row in range(rows):
                swept = load(down, row)
                left = load(remainder, row) - length * (swept + load(up, row))
                energy += left * left
                store(remainder, row, left)
                store(change, row, load(change, row) + length * swept)
            longest = max(longest, step + 1)
            if not above(energy, enough):
                break
            if (step + 1) % _PATIENCE == 0 and scratch.itemsize == 4:
                if above(energy + energy, earlier) & above(energy, enough):
                    longest = most
                    break
                earlier = energy

        for edge in range(np.uint64(edges)):
            a, b, weight = high[edge], low[edge], choose(lanes[edge], exact_weights[edge] * unit, 0.0)
            store(residual, a, load(residual, a) + weight * load(change, b))
            store(residual, b, load(residual, b) + weight * load(change, a))
        largest, size = filled(residual, 0.0), filled(residual, 0.0)
        for row in range(rows):
            moved, place = unit * load(change, row), row * vectors + vector
            rest64 = load(residual, row) - moved
            store(residual, row, rest64)
            store(systems.solution, place, load(systems.solution, place) + moved)
            largest = larger_size(largest, rest64 * systems.scales[row])
            size = larger_size(size, moved * systems.scales[row])
        store(systems.largest, vector, largest)
        store(systems.sizes, vector, load(systems.sizes, vector) + size)
    return longest


@inner
def _turn(systems: LaneSystems, rows: int, energy: Any, before: Any) -> Any:
    """The next direction, from the remainder r with its slow modes Z magnified: r + Z Z'r. Return r times that."""
    direction, remainder, down = systems.scratch[1], systems.scratch[2], systems.scratch[3]
    modes, points, amplitudes = systems.modes, systems.points, systems.amplitudes
    for mode in range(len(amplitudes)):
        store(amplitudes, mode, 0.0)
    for start in range(0, rows, _TILE):
        for first in range(np.uint64(0), np.uint64(len(amplitudes)), np.uint64(4)):
            a = b = c = d = filled(down, 0.0)
            for row in range(np.uint64(start), np.uint64(min(rows, start + _TILE))):
                left, own = load(remainder, row), modes[points[row], first:]
                a, b, c, d = a + own[0] * left, b + own[1] * left, c + own[2] * left, d + own[3] * left
            for place, amplitude in enumerate((a, b, c, d)):
                store(amplitudes, np.int64(first) + place, load(amplitudes, np.int64(first) + place) + amplitude)
    for mode in range(len(amplitudes)):
        energy += load(amplitudes, mode) * load(amplitudes, mode)
    kept = choose(above(before, 0.0), energy / before, 0.0)
    for row in range(rows):
        turned = load(remainder, row) + kept * load(direction, row)
        if len(amplitudes):
            slow = filled(down, 0.0)
            for first in range(np.uint64(0), np.uint64(len(amplitudes)), np.uint64(4)):
                own, at = modes[points[row], first:], np.int64(first)
                pair = own[0] * load(amplitudes, at) + own[1] * load(amplitudes, at + 1)
                slow += pair + (own[2] * load(amplitudes, at + 2) + own[3] * load(amplitudes, at + 3))
            turned += choose(systems.bits[points[row]], slow, 0.0)
        store(direction, row, turned)
        store(down, row, turned)
    return energy


@inner
def _sweep(
    x: Array, ends: Array, starts: Array, weights: Array, lanes: Array, first: int, count: int, step: int
) -> None:
    """A triangular solve in place: each edge in turn carries its share from its start to its end."""
    for done in range(count):
        edge = np.uint64(first + step * done)
        # Choosing between the old and the new value would compile to a masked store, which is slow on AMD's AVX2.
        weight = choose(lanes[edge], filled(x, weights[edge]), 0.0)
        store(x, ends[edge], load(x, ends[edge]) + weight * load(x, starts[edge]))

"""Labels by iteration on a sparse graph: each group of splits is improved until no label is in doubt.

The error bound is that of iterative.py, with each point's own time to absorption. Harmonic solves for those times in
a split's first column, and its other columns hold each class's lead over the first class.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import in_place, inner
from boundlab.core.lanes import LANES, choose, filled, load, store
from boundlab.learners.graph.decision import decide_point
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_systems import (
    COARSEST_GOAL,
    FINEST_GOAL,
    FREE,
    ROUNDS,
    LaneSystems,
    improve,
    lanes_of,
    narrow,
    pose,
    splits_together,
)
from boundlab.learners.graph.system import EdgeList
from boundlab.learners.protocol import Batch

_WIDTH = np.uint64(LANES)  # unsigned, so that dividing by it is a shift
_POCKET, _OPEN = FREE | 2, FREE | 4  # unknown points whose piece of the graph proved small, or large


class _Adjacency(NamedTuple):
    starts: Array
    neighbors: Array
    weights: Array
    scales: Array
    leak: float
    rounding: float
    underflow: float


class _Doubts(NamedTuple):
    points: Array  # for each split of the group, those whose label is in doubt
    counts: Array
    queue: Array  # of a search
    scores: Array  # (classes, 1), of one point


@dataclass(frozen=True)
class LaneLabels(Iteration):
    def label(self, batch: Batch, splits: Array, labels: Array, flags: Array) -> Array:
        system, n_classes, n = self.system, len(batch.classes), self.system.n
        graph = _Adjacency(
            *system.adjacency, system.scales, system.leak, system.residual_rounding, system.underflow_error
        )
        systems, together = self.lane_systems(n_classes), splits_together(n_classes)
        lists = np.empty((together, n + 1), np.uint32), np.empty(together, np.int64), np.empty(n, np.uint32)
        doubts, settled = _Doubts(*lists, np.empty((n_classes, 1))), np.zeros(len(splits), bool)
        states = system.free(batch.train if len(splits) == len(batch) else batch.train[splits]).view(np.uint8)
        found = splits, batch.train, batch.y, labels, flags
        goal = self.effort.first_goal or max(FINEST_GOAL, 0.1 / n)
        self.effort.first_goal, rounds, steps = _label_groups(
            graph, system.scaled_edges, systems, doubts, states, *found, settled, goal, self.max_steps
        )
        groups = -(-len(splits) // together)
        self.effort.add(groups=groups, rounds=rounds, steps=steps, failures=groups * (1 - settled.mean()))
        return np.asarray(splits[~settled])


@in_place
def _label_groups(
    graph: _Adjacency,
    edges: EdgeList,
    systems: LaneSystems,
    doubts: _Doubts,
    states: Array,
    splits: Array,
    train: Array,
    y: Array,
    labels: Array,
    flags: Array,
    settled: Array,
    first_goal: float,
    most: int,
) -> tuple[float, int, int]:
    """Return the next goal for a first round, which follows what splits need, and the rounds and steps on whole graphs.

    A tie takes the finest accuracy. Most lie in small pockets that labels enclose, which then go on alone.
    """
    width, together, all_rounds, all_steps = len(doubts.scores), len(doubts.counts), 0, 0
    for first in range(0, len(splits), together):
        group, own = splits[first : first + together], states[first : first + together]
        rows, kept = pose(systems, edges, graph.scales, width, own)
        for slot in range(len(group)):
            split = group[slot]
            _place_labels(graph, systems, doubts, slot, own[slot], train[split], y[split], labels[split])

        # Improve the whole graph, until no doubt is left outside the pockets.
        goal, rounds, steps = first_goal, 0, 0
        while goal < np.inf and rounds < ROUNDS and steps < most:
            steps += improve(systems, rows, kept, _within_reach(goal), most - steps)
            goal = _decide_group(graph, systems, doubts, group, own, labels, flags)
            rounds += 1
            if rounds == 1:
                first_goal = _within_reach(first_goal * (0.7 if goal < np.inf else 1.1))
        all_rounds, all_steps = all_rounds + rounds, all_steps + steps

        # Improve the pockets alone.
        if goal == np.inf and _in_doubt(doubts, len(group)):
            _keep_pockets(own)
            rows, kept = narrow(systems, edges, graph.scales, width, own)
        while _in_doubt(doubts, len(group)) and rounds < ROUNDS and steps < most:
            steps += improve(systems, rows, kept, FINEST_GOAL, most - steps)
            _decide_group(graph, systems, doubts, group, own, labels, flags)
            rounds += 1

        for slot in range(len(group)):
            settled[first + slot] = doubts.counts[slot] == 0
    return first_goal, all_rounds, all_steps


@inner
def _within_reach(goal: float) -> float:
    return max(FINEST_GOAL, min(COARSEST_GOAL, goal))


@inner
def _in_doubt(doubts: _Doubts, slots: int) -> bool:
    left = 0
    for slot in range(slots):
        left += doubts.counts[slot]
    return left > 0


@inner
def _keep_pockets(states: Array) -> None:
    for slot in range(len(states)):
        for point in range(states.shape[1]):
            states[slot, point] = _POCKET if states[slot, point] == _POCKET else 0


@inner
def _decide_group(
    graph: _Adjacency,
    systems: LaneSystems,
    doubts: _Doubts,
    group: Array,
    states: Array,
    labels: Array,
    flags: Array,
) -> float:
    """`_decide_doubts` for each split. Return the finest goal that one needs, which is infinite if none needs any."""
    goal = np.inf
    for slot in range(len(group)):
        split = group[slot]
        goal = min(goal, _decide_doubts(graph, systems, doubts, slot, states[slot], labels[split], flags[split]))
    return goal


@inner
def _place_labels(
    graph: _Adjacency,
    systems: LaneSystems,
    doubts: _Doubts,
    slot: int,
    free: Array,
    train: Array,
    y: Array,
    labels: Array,
) -> None:
    """Write the right-hand sides of one split, and put all its free points in doubt."""
    residual, rows, width, points = systems.residual, systems.rows, len(doubts.scores), doubts.points[slot]
    first, count = np.uint64(slot * width), np.uint64(0)
    for point in range(len(free)):
        points[count] = point
        count += np.uint64(free[point])
    doubts.counts[slot] = count
    if graph.leak:
        for place in range(len(train)):
            column = first + np.uint64(y[place])
            residual[column // _WIDTH, rows[train[place]], column % _WIDTH] = 1 / np.sqrt(1 + graph.leak)
        return

    # The edges between labeled and free points are found from the side that has fewer.
    if len(train) < count:
        for place in range(len(train)):
            column = first + np.uint64(y[place])
            for entry in range(graph.starts[train[place]], graph.starts[train[place] + 1]):
                other = graph.neighbors[entry]
                residual[column // _WIDTH, rows[other], column % _WIDTH] += free[other] * graph.weights[entry]
    else:
        for point in range(len(labels)):
            labels[point] = 0
        for place in range(len(train)):
            labels[train[place]] = y[place]
        for place in range(count):
            point = points[place]
            for entry in range(graph.starts[point], graph.starts[point + 1]):
                other = graph.neighbors[entry]
                column = first + np.uint64(labels[other])
                residual[column // _WIDTH, rows[point], column % _WIDTH] += (1 - free[other]) * graph.weights[entry]
    own = lanes_of(slot, width)
    for place in range(count):
        row, scale = rows[points[place]], graph.scales[points[place]]
        of_first_class = choose(own, filled(residual, residual[0, row, first]), 0.0)
        factor = choose(own, filled(residual, scale), 1.0)
        for vector in range(len(residual)):
            at = vector * residual.shape[1] + row
            store(residual, at, (load(residual, at) - of_first_class) * factor)
        residual[0, row, first] = 1 / scale


@inner
def _decide_doubts(
    graph: _Adjacency, systems: LaneSystems, doubts: _Doubts, slot: int, states: Array, labels: Array, flags: Array
) -> float:
    """Label what can be, and keep the rest in doubt. Return how far the residual must shrink, outside the pockets."""
    scores, points, count, solution = doubts.scores, doubts.points[slot], doubts.counts[slot], systems.solution
    width, clamped = len(scores), graph.leak == 0
    first, worst, shortfall = np.uint64(slot * width), graph.underflow, 0.0
    final = True
    for code in range(width):
        column = slot * width + code
        rounding = graph.rounding * (systems.sizes[column] + clamped)
        bound = systems.largest[column] + rounding
        if clamped and code == 0:
            shortfall = bound
        else:
            worst, final = max(worst, bound if bound < np.inf else np.inf), final and bound <= 2 * rounding
    if count and not (shortfall < 0.9 and worst < np.inf):
        return 0.01
    # The leads fix the scores but for a common shift, whose error moves only the tolerance of a tie.
    left, needed, worst = 0, np.inf, 1.001 * worst / (1 - shortfall)
    for place in range(count):
        point = points[place]
        row, scale = systems.rows[point], graph.scales[point]
        best, top, second = int(np.uint64(0)), 0.0 if clamped else -np.inf, -np.inf
        for other in range(np.uint64(clamped), np.uint64(width)):
            score = solution[row, first + other]
            best, beaten = (other, top) if score > top else (best, score)
            second = beaten if beaten > second else second
            top = score if score > top else top
        error = worst * (solution[row, first] * scale if clamped else 1 + 1 / graph.leak)
        lead = (top - second) * scale
        if lead > 2 * error + TIE * (1 if clamped else top * scale):
            labels[point], flags[point] = best, 0
            continue
        total = 0.0
        for code in range(width):
            scores[code, 0] = solution[row, slot * width + code] * scale if code or not clamped else 0.0
            total += scores[code, 0]
        for code in range(width if clamped else 0):
            scores[code, 0] += (1 - total) / width
        labels[point], flags[point], sure = decide_point(scores, 0, error, final)
        if not sure:
            points[left] = point
            left += 1
            if not _in_pocket(graph.starts, graph.neighbors, states, point, doubts.queue):
                needed = min(needed, abs(lead - TIE * scores[best, 0]) / (4 * error))
    doubts.counts[slot] = left
    return needed


@inner
def _in_pocket(starts: Array, neighbors: Array, states: Array, point: int, queue: Array) -> bool:
    """Whether few free points are connected to this one. Those that the search meets are marked."""
    if states[point] != FREE:
        return bool(states[point] == _POCKET)
    queue[0], states[point] = point, _POCKET
    done, found, small, most = 0, 1, True, 32 + len(states) // 32
    while small and done < found:
        for entry in range(starts[queue[done]], starts[queue[done] + 1]):
            other = neighbors[entry]
            if states[other] == FREE:
                queue[found], states[other] = other, _POCKET
                found += 1
            small &= found <= most and states[other] != _OPEN
        done += 1
    for place in range(0 if small else found):
        states[queue[place]] = _OPEN
    return small

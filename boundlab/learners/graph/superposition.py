"""Labels from m rows of a dense inverse: the compiled loop that most Monte Carlo runs spend their time in."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.graph.charges import Charges, find_charges
from boundlab.learners.graph.decision import decide_point
from boundlab.learners.rows import add_rows

_GROUP = 8
_SINGLE_EPS = 2.0**-24
_SINGLE_TINY = 1e-37
_SINGLE_HUGE = 1e30


@compiled
def place_charges(charges: Charges, inverse: Array, train: Array, y: Array, clamped: bool) -> tuple[int, float]:
    if clamped:
        block = charges.block
        for i in range(len(train)):
            for j in range(i + 1):
                block[i, j] = block[j, i] = inverse[train[i], train[j]]
        return find_charges(charges, train, y)
    # Spreading puts a unit charge on each labeled point. They are listed class by class.
    charges.values[:] = 0
    count = 0
    for code in range(len(charges.values) - 1):
        for place in range(len(train)):
            if y[place] == code:
                charges.sources[count], charges.values[code, count] = train[place], 1
                count += 1
    return count, 0.0


@compiled
def _add_sources(scores: Array, tile: Array, sources: Array, values: Array, spans: Array) -> None:
    """A few rows serve every class while they are in the cache. A class's charges are zero outside its span."""
    scores.reshape(-1).fill(0)
    for group in range(0, len(sources), _GROUP):
        for code in range(len(scores)):
            first, stop = max(group, spans[code, 0]), min(group + _GROUP, spans[code, 1])
            if first < stop:
                add_rows(scores[code], tile, sources, values[code], first, stop, 0)


@compiled
def _screen(scores: Array, relative: float, absolute: float, top: Array, second: Array, best: Array) -> int:
    """The best class of each point, or -1 where its lead is within the given error. Return how many of those."""
    top[:], second[:] = -np.inf, -np.inf
    for code in range(len(scores)):
        for i in range(len(top)):
            score, leader, runner_up = scores[code, i], top[i], second[i]
            beaten = leader if score > leader else score
            best[i] = np.int32(code) if score > leader else best[i]
            second[i] = runner_up if runner_up > beaten else beaten
            top[i] = score if score > leader else leader
    doubtful, kept, margin = np.int32(0), np.float32(1 - relative), np.float32(absolute)
    for i in range(len(best)):
        clear = (top[i] * kept - second[i] > margin) & (top[i] < np.float32(np.inf))
        best[i] = best[i] if clear else np.int32(-1)
        doubtful = np.int32(doubtful + (not clear))
    return int(doubtful)


@compiled
def label_splits(
    charges: Charges,
    inverse: Array,
    tiles: Array,
    train: Array,
    y: Array,
    labels: Array,
    flags: Array,
    clamped: bool,
    underflow: float,
) -> Array:
    """Score in single precision, and redo in double precision the few points that this leaves in doubt."""
    n, width, n_classes = len(inverse), tiles.shape[2], len(charges.values) - 1
    sources, values, components = charges.sources, charges.values, charges.components
    single, spans = np.empty(values.shape, np.float32), np.empty((n_classes, 2), np.int64)
    scores, exact = np.empty((n_classes, width), np.float32), np.empty((n_classes, 1))
    top, second = np.empty(width, np.float32), np.empty(width, np.float32)
    settled, touched_by = np.ones(len(train), np.bool_), np.full(len(charges.roots), -1)
    for split in range(len(train)):
        count, error = place_charges(charges, inverse, train[split], y[split], clamped)
        if not error < 1:
            settled[split] = False
            continue
        error += underflow
        largest = 0.0
        for code in range(n_classes):
            size, first, stop = 0.0, count, 0
            for place in range(count):
                single[code, place] = values[code, place]
                if values[code, place] != 0:
                    first, stop = min(first, place), place + 1
                    size += abs(values[code, place]) * (charges.block[place, place] if place < train.shape[1] else 0)
            spans[code, 0], spans[code, 1], largest = first, stop, max(largest, size)
        for place in range(count):
            touched_by[components[sources[place]]] = split
            if inverse[sources[place], sources[place]] > _SINGLE_HUGE:
                largest = np.inf
        # Charges of both signs cancel, which leaves an absolute error; unit charges leave a relative one.
        rounding = 2 * (count + 2) * _SINGLE_EPS
        absolute = 2 * error + count * _SINGLE_TINY + (rounding * (largest + 1) if clamped else 0.0)
        for tile in range(len(tiles)):
            _add_sources(scores, tiles[tile], sources[:count], single, spans)
            start = tile * width
            best = labels[split, start : min(n, start + width)]
            if not _screen(scores, rounding + TIE, absolute, top[: len(best)], second[: len(best)], best):
                continue
            for point in range(start, start + len(best)):
                if labels[split, point] < 0 and touched_by[components[point]] == split:
                    for code in range(n_classes):
                        exact[code, 0] = 0
                        for place in range(spans[code, 0], spans[code, 1]):
                            exact[code, 0] += values[code, place] * inverse[point, sources[place]]
                    labels[split, point], flags[split, point], sure = decide_point(exact, 0, error)
                    settled[split] &= sure
    return settled

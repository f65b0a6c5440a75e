"""From scores with an error bound to labels. A label that the bound leaves in doubt unsettles its split."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.protocol import Flag


@compiled
def decide_point(scores: Array, point: int, error: float) -> tuple[int, int, bool]:
    """The label, the flag, and whether scores[:, point] settle them."""
    best, top, second, total = 0, -np.inf, -np.inf, 0.0
    for code in range(len(scores)):
        score = scores[code, point]
        total += score
        best, beaten = (code, top) if score > top else (best, score)
        second = beaten if beaten > second else second
        top = score if score > top else top
    if top - second > 2 * error + TIE * top:
        return best, Flag.NONE.value, True
    first = 0
    while first < best and scores[first, point] < top * (1 - TIE):
        first += 1
    return first, Flag.TIE.value if second >= top * (1 - TIE) else Flag.NONE.value, error <= TIE * total


@compiled
def decide(scores: Array, errors: Array, free: Array, labels: Array, flags: Array) -> Array:
    """Label the free points of each split, and return which splits are settled."""
    settled = errors < np.inf
    for split in range(len(scores)):
        own = scores[split]
        for point in range(scores.shape[2]):
            if free[split, point] and settled[split]:
                labels[split, point], flags[split, point], settled[split] = decide_point(own, point, errors[split])
    return settled


@compiled
def label_the_rest(train: Array, y: Array, components: Array, clamped: bool, labels: Array, flags: Array) -> None:
    """Clamped points keep their labels, and points that no label reaches get the commonest one."""
    touched = np.zeros(components.max() + 1, np.bool_)
    for split in range(len(train)):
        if clamped:
            for place in range(train.shape[1]):
                labels[split, train[split, place]] = y[split, place]
                flags[split, train[split, place]] = Flag.NONE.value
        if len(touched) > 1:
            touched[:] = False
            touched[components[train[split]]] = True
            if not touched.all():
                commonest = np.bincount(y[split]).argmax()
                for point in range(len(components)):
                    if not touched[components[point]]:
                        labels[split, point], flags[split, point] = commonest, Flag.UNREACHED.value

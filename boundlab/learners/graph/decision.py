"""From scores with an error bound to labels. A label that the bound leaves in doubt unsettles its split."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled, in_place, inner
from boundlab.learners.graph.system import System
from boundlab.learners.protocol import Batch, Flag


@inner
def decide_point(scores: Array, point: int, error: float, final: bool) -> tuple[int, int, bool]:
    """The label, the flag, and whether scores[:, point] settle them.

    They do if no error within the bound could move a class into or out of a tie for the lead. If the scores are
    `final`, the bound only allows for rounding, which lies far below it; then it need only be as small as a tie.
    """
    best, top, second, total = 0, -np.inf, -np.inf, 0.0
    for code in range(len(scores)):
        score = scores[code, point]
        total += score
        best, beaten = (code, top) if score > top else (best, score)
        second = beaten if beaten > second else second
        top = score if score > top else top
    if top - second > 2 * error + TIE * top:
        return best, Flag.NONE.value, True
    first, tied, clear = best, False, True
    for code in range(len(scores)):
        beyond = top * (1 - TIE) - scores[code, point]
        if code != best and beyond <= 0:
            first, tied = min(first, code), True
        clear &= code == best or abs(beyond) > 2 * error
    return (
        first,
        Flag.TIE.value if tied else Flag.NONE.value,
        (clear and top > -np.inf) or (final and error <= TIE * total),
    )


@compiled
def decide(scores: Array, errors: Array, final: Array, free: Array, labels: Array, flags: Array) -> Array:
    """Label the free points of each split, and return which splits are settled."""
    settled = errors < np.inf
    for split in range(len(scores)):
        own = scores[split]
        for point in range(scores.shape[2]):
            if free[split, point] and settled[split]:
                labels[split, point], flags[split, point], settled[split] = decide_point(
                    own, point, errors[split], final[split]
                )
    return settled


def label_the_rest(system: System, batch: Batch, clamped: bool, labels: Array, flags: Array) -> None:
    """Clamped points keep their labels, and points that no label reaches get the commonest one."""
    if clamped:
        _keep_labels(batch.train, batch.y, labels, flags)
    if len(system.roots) > 1 and (unreached := ~system.reached(batch.train)).any():
        places = batch.y + len(batch.classes) * np.arange(len(batch))[:, None]
        counts = np.bincount(places.ravel(), minlength=len(batch) * len(batch.classes)).reshape(len(batch), -1)
        np.copyto(labels, counts.argmax(axis=1)[:, None], where=unreached, casting="same_kind")
        np.copyto(flags, Flag.UNREACHED.value, where=unreached)


@in_place
def _keep_labels(train: Array, y: Array, labels: Array, flags: Array) -> None:
    for split in range(len(train)):
        for place in range(train.shape[1]):
            labels[split, train[split, place]], flags[split, train[split, place]] = y[split, place], Flag.NONE.value

"""Labels from scores of any size, in one compiled pass."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.protocol import Flag


@compiled
def label_by_scores(scores: Array, competing: Array, noise: float, labels: Array, flags: Array) -> None:
    """The best of the (B, classes) competing classes, by (B, classes, n) scores. A tie goes to the first class.

    Two scores tie if they differ by TIE of the point's largest in size, or by `noise` of the split's largest.
    """
    n = scores.shape[2]
    least, size, leaders = np.empty(n), np.empty(n), np.empty(n, np.int32)
    for split in range(len(scores)):
        codes, best = np.flatnonzero(competing[split]), labels[split]
        least[:], size[:], leaders[:] = -np.inf, 0, 0
        for code in codes:
            own = scores[split, code]
            for i in range(n):
                least[i] = own[i] if own[i] > least[i] else least[i]
                size[i] = abs(own[i]) if abs(own[i]) > size[i] else size[i]
        floor = noise * size.max()
        for i in range(n):
            least[i] -= TIE * size[i] + floor
        for code in codes[::-1]:
            own = scores[split, code]
            for i in range(n):
                best[i] = np.int32(code) if own[i] >= least[i] else best[i]
                leaders[i] += own[i] >= least[i]
        for i in range(n):
            flags[split, i] = Flag.TIE.value if leaders[i] > 1 else Flag.NONE.value

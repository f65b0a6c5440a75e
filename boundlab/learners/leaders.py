"""Labels from scores of any size, in one compiled pass."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.compiled import compiled
from boundlab.learners.protocol import Flag

IN_DOUBT = 255  # in place of a flag


@compiled
def label_by_scores(scores: Array, competing: Array, errors: Array, labels: Array, flags: Array) -> None:
    """The best of the (B, classes) competing classes, by (B, classes, n) scores. A tie goes to the first class.

    Two scores tie if they differ by TIE of the larger. A point is IN_DOUBT if an error as large as its entry in the
    (B, n) `errors` could move a class into or out of a tie for the lead.
    """
    n = scores.shape[2]
    least, leaders, close = np.empty(n), np.empty(n, np.int32), np.empty(n, np.int32)
    for split in range(len(scores)):
        codes, best, error = np.flatnonzero(competing[split]), labels[split], errors[split]
        least[:], leaders[:], close[:] = -np.inf, 0, 0
        for code in codes:
            own = scores[split, code]
            for i in range(n):
                least[i] = own[i] if own[i] > least[i] else least[i]
        for i in range(n):
            least[i] -= TIE * abs(least[i])
        for code in codes[::-1]:
            own = scores[split, code]
            for i in range(n):
                best[i] = np.int32(code) if own[i] >= least[i] else best[i]
                leaders[i] += own[i] >= least[i] - 2 * error[i]
                close[i] += abs(own[i] - least[i]) <= 2 * error[i]
        for i in range(n):
            flags[split, i] = Flag.NONE.value if leaders[i] == 1 else IN_DOUBT if close[i] else Flag.TIE.value

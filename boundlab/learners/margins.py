"""From a fit's scores on its labeled points to the ramp loss at the margin that serves it best."""

import math

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.margins import margin_grid, margin_price

# The ramp starts this share of the margin above zero, so it also covers a lead that the learner takes for a tie.
_SHIFT = 1e-4


def margin_columns(scores: Array, y: Array, *, sizes: Array, doubts: Array, u: int) -> dict[str, Array]:
    """The columns `ramp_risk` and `relative_margin`, from (B, classes, m) scores and the (B, m) codes of the labels.

    For each split, `sizes` is at least sqrt(tr(K/n) sum_c |f_c - mean f|^2) in the RKHS of K. `doubts` is at least
    the rounding in a lead of one score over another, and the largest lead, at any point, that may count as a tie.
    """
    count, classes, m = scores.shape
    own = y[:, None] == np.arange(classes)[:, None]
    leads = np.where(own, scores, 0).sum(axis=1) - np.where(own, -np.inf, scores).max(axis=1)
    if classes == 2:  # the one score f_1 - f_0 has this norm
        sizes = math.sqrt(2) * sizes
    grid = margin_grid(m, u, classes)
    ramp_risks = np.ones((count, len(grid)))
    for place, relative in enumerate(grid):
        margins = relative * sizes
        clear = _SHIFT * margins > doubts
        ramp_risks[clear, place] = np.clip(1 + 2 * _SHIFT - leads[clear] / margins[clear, None], 0, 1).mean(axis=1)
    best = np.argmin(ramp_risks + margin_price(m, u, classes) / grid, axis=1)
    return {"ramp_risk": ramp_risks[np.arange(count), best], "relative_margin": grid[best]}

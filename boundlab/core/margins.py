"""What a margin costs, and the margins that a fit may choose from. docs/margins.md has the proof."""

import math

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core.arrays import Array

_STEPS_PER_HALVING = 4


def margin_price(m: ArrayLike, u: ArrayLike, classes: ArrayLike) -> Array:
    """The Rademacher complexity of the ramp losses is at most this, over the relative margin.

    The relative margin is gamma / (mu sqrt(tr(K/n))), for scores of RKHS norm at most mu.
    """
    m, u, classes = np.asarray(m), np.asarray(u), np.asarray(classes)
    contraction = np.where(classes > 2, np.pi * (classes - 1), 1)
    return np.asarray(np.sqrt(2 * contraction * (1 / m + 1 / u)))


def margin_grid(m: int, u: int, classes: int) -> Array:
    """The relative margins from 1 down to where the complexity alone reaches 1. No label and no split enters."""
    count = math.ceil(-_STEPS_PER_HALVING * math.log2(margin_price(m, u, classes)))
    return np.asarray(2.0 ** (-np.arange(max(1, count)) / _STEPS_PER_HALVING))

"""Labels from scores of order 1."""

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.learners.protocol import Batch, Flag


def best_classes(scores: Array) -> tuple[Array, Array]:
    """Labels and flags from (B, classes, points) scores. A tie goes to the first class."""
    top = scores.max(axis=1, keepdims=True)
    leading = scores >= top - TIE * np.maximum(1, np.abs(top))
    tied = leading.sum(axis=1, dtype=np.int32) > 1
    return leading.argmax(axis=1).astype(np.int32), tied * np.uint8(Flag.TIE)


def one_hot(batch: Batch) -> Array:
    """(B, classes, m) indicators of the training labels."""
    return (batch.y[:, None] == np.arange(len(batch.classes))[:, None]).astype(float)

"""Labels for points that were not in the pool."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array, Matrix, slices
from boundlab.core.errors import InputError
from boundlab.learners.graph.learners import Harmonic, Spreading
from boundlab.learners.pool_fit import best_classes
from boundlab.learners.prediction import Prediction
from boundlab.pools import matrices
from boundlab.pools.graphs import weights_to_pool

_WEIGHTS_HELD = 1 << 25


@dataclass(frozen=True, eq=False)
class Extension:
    """Labels for new points, as `extend` returns them."""

    labels: Array
    scores: Array
    """Their scores. Each row sums to 1. Its shape is (points, classes)."""
    ties: Array
    """The new points whose label went to the first of several classes."""


def extend(prediction: Prediction, points: Matrix) -> Extension:
    r"""Label points that were not in the pool. No bound covers these labels.

    Parameters
    ----------
    prediction : Prediction
        A fit of `Harmonic` or `Spreading` whose graph is a rule on the features, such as `KNN` or `RBF`.
    points : array_like or sparse matrix
        A row of features for each new point.

    Returns
    -------
    Extension
        The labels and scores of the new points.

    Notes
    -----
    The scores are the Nadaraya-Watson average of the pool's scores :math:`F_i`, with the learner's own weights:
    :math:`\sum_i w(x, x_i) F_i`, scaled to sum to 1 over the classes.

    Examples
    --------
    >>> import boundlab as bl
    >>> fitted = bl.predict(bl.load("two-moons"), bl.Harmonic(bl.RBF(sigma=0.3)), train="chapter")
    >>> bl.extend(fitted, [[0.0, 1.0], [1.0, -1.5]]).labels.tolist()
    [1, 2]
    """
    pool, learner = prediction.pool, prediction.learner
    if not isinstance(learner, Harmonic | Spreading):
        raise InputError(f"Only the scores of Harmonic and Spreading extend to new points, got {learner!r}.")
    points = matrices.features(points, name="The new points", least=1)
    step = max(1, _WEIGHTS_HELD // pool.n)
    blocks = (points[part] for part in slices(points.shape[0], step))
    scores = np.vstack([weights_to_pool(pool, learner.graph, block) @ prediction.scores for block in blocks])
    totals = scores.sum(axis=1, keepdims=True)
    if not totals.all():
        raise InputError(f"New point {totals.argmin()} has weight 0 to every point of the pool.")
    scores /= totals
    labels, flags = best_classes(scores.T[None])
    return Extension(pool.classes[labels[0]], scores, np.flatnonzero(flags[0]))

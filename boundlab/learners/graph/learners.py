"""Label propagation, label spreading and Poisson learning, by their closed forms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.left_out import LeftOut, of_harmonic, of_linear_scores
from boundlab.learners.protocol import Fit, Learner, ScoreKernel
from boundlab.pools.graphs import Similarity, graph_for, similarity_for
from boundlab.pools.pool import Pool

_ALPHA_MARGIN = 1e-12


@dataclass(frozen=True)
class GraphLearner(Learner):
    """Without a graph: the pool's own graph or Gram matrix, else its 10-NN graph."""

    graph: Similarity | None = None

    def similarity(self) -> Similarity | None:
        return self.graph

    def baseline(self) -> Learner:
        from boundlab.learners.neighbor import NearestNeighbor

        return NearestNeighbor()

    def resolved(self, pool: Pool) -> Self:
        return replace(self, graph=similarity_for(pool, self.graph))

    def _fit(self, pool: Pool, leak: float, class_mass: Any = None) -> Fit:
        from boundlab.learners.graph.fit import GraphFit, in_cache_order
        from boundlab.learners.graph.system import System

        return in_cache_order(graph_for(pool, self.graph), lambda graph: GraphFit(System(graph, leak), class_mass))


@dataclass(frozen=True)
class Harmonic(GraphLearner):
    """Label propagation: the harmonic function that agrees with the training labels.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    class_mass : "labeled" or sequence of float, optional
        Rescales each class's scores to a total: "labeled" for the classes' shares of the training labels, or one
        positive share for each class, in sorted order. By default the scores are not rescaled.

    Notes
    -----
    With :math:`P = D^{-1} W` and one-hot labels Y, the limit of propagate-and-clamp is

    .. math::

        F_u = (I - P_{uu})^{-1} P_{ul} Y.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> path = bl.Pool(graph=np.eye(4, k=1) + np.eye(4, k=-1), y=["a", None, None, "b"])
    >>> bl.predict(path, bl.Harmonic()).scores[:, 0].round(3).tolist()
    [1.0, 0.667, 0.333, 0.0]
    """

    class_mass: str | Sequence[float] | None = field(default=None, kw_only=True)

    thread_safe = True

    def __post_init__(self) -> None:
        if isinstance(self.class_mass, str):
            checks.choice("class_mass", self.class_mass, ["labeled"])
        elif self.class_mass is not None:
            shares = checks.positive("A share in class_mass", self.class_mass)
            if shares.ndim != 1 or len(shares) < 2:
                raise InputError(f"class_mass must be 'labeled' or a share for each class, got {self.class_mass!r}.")
            object.__setattr__(self, "class_mass", tuple(shares.tolist()))

    def prepare(self, pool: Pool) -> Fit:
        return self._fit(pool, 0.0, self.class_mass)

    def left_out(self, pool: Pool) -> LeftOut | None:
        return of_harmonic(graph_for(pool, self.graph).weights) if self.class_mass is None else None


@dataclass(frozen=True)
class Spreading(GraphLearner):
    r"""Label spreading, in which a training row may change its label.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    alpha : float, optional
        The weight of a point's neighbors against its own label, strictly between 0 and 1.

    Notes
    -----
    With :math:`S = D^{-1/2} W D^{-1/2}` and one-hot labels Y,

    .. math::

        F = (1 - \alpha) (I - \alpha S)^{-1} Y.

    The scores of a `Prediction` are the rows of F, each scaled to sum to 1.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> path = bl.Pool(graph=np.eye(4, k=1) + np.eye(4, k=-1), y=["a", None, None, "b"])
    >>> bl.predict(path, bl.Spreading(alpha=0.5)).labels.tolist()
    ['a', 'a', 'b', 'b']
    """

    alpha: float = field(default=0.8, kw_only=True)

    thread_safe = True

    def __post_init__(self) -> None:
        alpha = checks.level("alpha", self.alpha)
        if min(alpha, 1 - alpha) < _ALPHA_MARGIN:
            raise InputError(f"alpha must be {_ALPHA_MARGIN:g} or more from 0 and 1, got {alpha:.15g}.")

    def prepare(self, pool: Pool) -> Fit:
        alpha = float(self.alpha)  # with a float32, the solvers' error bounds would miss the rounding of 1 + leak
        return self._fit(pool, (1 - alpha) / alpha)

    def linear_scores(self, pool: Pool) -> Callable[[], Array]:
        return partial(self._score_matrix, pool)

    def left_out(self, pool: Pool) -> LeftOut:
        return of_linear_scores(self._score_matrix(pool), 2 / (1 - float(self.alpha)))

    def score_kernel(self, pool: Pool) -> ScoreKernel:
        from boundlab.learners.graph.score_kernel import spreading_kernel
        from boundlab.learners.graph.system import System

        return spreading_kernel(System(graph_for(pool, self.graph)), float(self.alpha))

    def _score_matrix(self, pool: Pool) -> Array:
        from boundlab.learners.graph.score_kernel import score_matrix
        from boundlab.learners.graph.system import System

        return score_matrix(System(graph_for(pool, self.graph)), float(self.alpha))


@dataclass(frozen=True)
class Poisson(GraphLearner):
    r"""Poisson learning (Calder, Cook, Thorpe and Slepcev, 2020): labels are sources and sinks, not boundary values.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.

    Notes
    -----
    On each component, solve

    .. math::

        (D - W) F = B, \qquad \sum_i d_i F_i = 0.

    A labeled row of B is its one-hot label less the mean one-hot label on that component, and the other rows are 0. A
    point gets the class with the largest score, among those that have a label on its component. A training row may
    change its label.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> path = bl.Pool(graph=np.eye(4, k=1) + np.eye(4, k=-1), y=["a", None, None, "b"])
    >>> bl.predict(path, bl.Poisson()).scores[:, 0].round(6).tolist()
    [0.75, 0.25, -0.25, -0.75]
    """

    thread_safe = True

    def prepare(self, pool: Pool) -> Fit:
        from boundlab.learners.graph.fit import in_cache_order
        from boundlab.learners.graph.poisson import PoissonFit
        from boundlab.learners.graph.system import System

        return in_cache_order(graph_for(pool, self.graph), lambda graph: PoissonFit(System(graph)))

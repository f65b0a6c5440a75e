"""Kernels on the nodes of a graph."""

from dataclasses import dataclass, replace

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.pools.graphs import Similarity, graph_for, similarity_for
from boundlab.pools.kernels import RBF, Kernel, kernel_for
from boundlab.pools.matrices import dense
from boundlab.pools.pool import Pool


@dataclass(frozen=True)
class Diffusion(Kernel):
    """The heat kernel exp(-time L) of a graph, divided by its mean diagonal entry so that tr(K/n) = 1.

    L = I - D^-1/2 W D^-1/2, or D - W if not `normalized`. Without `graph`: the pool's own, else the 10-NN graph.

    >>> Diffusion(time=0.5).gram(Pool(graph=[[0, 1], [1, 0]])).round(3).tolist()
    [[1.0, 0.462], [0.462, 1.0]]
    """

    graph: Similarity | None = None
    time: float = 10.0
    normalized: bool = True

    def __post_init__(self) -> None:
        checks.single("time", checks.positive("time", self.time))

    def resolved(self, pool: Pool) -> "Diffusion":
        checks.fits_densely(pool.n, "A diffusion kernel", "Use RBF on the features, or a subset of the pool.")
        return replace(self, graph=similarity_for(pool, self.graph))

    def gram(self, pool: Pool) -> Array:
        frequencies, modes = np.linalg.eigh(self._laplacian(pool))
        modes *= np.sqrt(self._heat(frequencies))
        return np.asarray(modes @ modes.T)

    def mean_diagonal(self, pool: Pool) -> float:
        return 1.0

    def eigenvalues(self, pool: Pool) -> Array:
        return self._heat(np.linalg.eigvalsh(self._laplacian(pool)))

    def _heat(self, frequencies: Array) -> Array:
        heat = np.exp(-self.time * (frequencies - frequencies[0]))  # the least is zero but for rounding
        return np.asarray(heat / heat.mean())

    def _laplacian(self, pool: Pool) -> Array:
        from scipy.special import logsumexp

        graph = graph_for(pool, self.resolved(pool).graph)
        weights = dense(graph.weights)
        degrees = weights.sum(axis=1)
        if not self.normalized:
            return np.asarray(np.diag(degrees) - weights)
        if graph.exponents is not None:  # weights that underflow still count once they are normalized
            half = logsumexp(graph.exponents, axis=1) / 2
            return np.asarray(np.eye(pool.n) - np.exp(graph.exponents - half[:, None] - half))
        connected = degrees > 0
        roots = np.sqrt(np.where(connected, degrees, 1))
        return np.asarray(np.diag(connected) - weights / roots[:, None] / roots)


def natural_kernel(pool: Pool, kernel: Kernel | None) -> Kernel:
    """The kernel asked for, else the pool's Gram matrix, else diffusion on its graph, else RBF on its features."""
    return kernel_for(pool, kernel, RBF() if pool.graph is None else Diffusion())

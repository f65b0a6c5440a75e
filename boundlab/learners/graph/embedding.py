"""The smoothest functions on a graph: the first eigenvectors of its normalized Laplacian."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh
from scipy.sparse.linalg import LinearOperator, eigsh

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.graph.system import System
from boundlab.pools.graphs import Graph
from boundlab.pools.matrices import dense

_MAX_DENSE = 500
_LEAST_LOG_DEGREE = -30.0  # relative; an all but isolated point must not dominate a coordinate


def eigenvectors(graph: Graph, count: int) -> Array:
    """(n, count) solutions of (D - W) v = lambda D v after the constant, each scaled to mean square 1."""
    if count >= graph.n:
        raise InputError(f"A graph on {graph.n} points has only {graph.n - 1} such eigenvectors; {count} are needed.")
    # Eigenvalue 0 belongs to the components. They are taken out by hand, as Lanczos can miss a repeated value.
    by_size = np.argsort(-np.bincount(graph.components), kind="stable")
    found = (graph.components[:, None] == by_size[: min(count, len(by_size) - 1)]).astype(float)
    if (remaining := count - found.shape[1]) > 0:
        system = System(graph)
        roots = np.exp(np.maximum(system.log_degrees - system.log_degrees.max(), _LEAST_LOG_DEGREE) / 2)
        lengths = np.sqrt(np.bincount(graph.components, roots**2))[graph.components]
        null = sp.csr_array((roots / lengths, (np.arange(graph.n), graph.components)))
        walk = system.normalized(0.5)
        if graph.n <= max(_MAX_DENSE, 4 * remaining):
            deflated = dense(walk) - 3 * dense(null @ null.T)
            vectors = eigh(deflated, subset_by_index=(graph.n - remaining, graph.n - 1))[1]
        else:
            operator = LinearOperator(walk.shape, lambda v: walk @ v - 3 * (null @ (null.T @ v)), dtype=float)
            start = np.random.default_rng(0).standard_normal(graph.n)
            vectors = eigsh(operator, remaining, which="LA", v0=start, ncv=max(60, 3 * remaining), tol=1e-10)[1]
        found = np.hstack([found, vectors[:, ::-1] / roots[:, None]])
    return np.asarray(found / np.sqrt(np.mean(found**2, axis=0)))

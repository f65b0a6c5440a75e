"""The smoothest functions on a graph: the first eigenvectors of its normalized Laplacian."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import eigh
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh
from threadpoolctl import threadpool_limits

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.learners.graph.system import System
from boundlab.pools.graphs import Graph
from boundlab.pools.matrices import dense

_MAX_DENSE = 500
_MAX_RESTARTS = 1000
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
        # A repeated eigenvalue leaves a choice. One thread and one seed make the same choice on every call.
        with threadpool_limits(1):
            vectors = _leading(system.normalized(0.5), null, remaining)
        found = np.hstack([found, vectors[:, ::-1] / roots[:, None]])
    return np.asarray(found / np.sqrt(np.mean(found**2, axis=0)))


def _leading(walk: Matrix, null: Matrix, count: int) -> Array:
    """The top eigenvectors of `walk` outside the span of `null`, in ascending order."""
    n = walk.shape[0]
    if not sp.issparse(walk) or n <= max(_MAX_DENSE, 4 * count):
        return np.asarray(eigh(dense(walk) - 3 * dense(null @ null.T), subset_by_index=(n - count, n - 1))[1])
    operator = LinearOperator(walk.shape, lambda v: walk @ v - 3 * (null @ (null.T @ v)), dtype=float)
    try:
        return np.asarray(
            eigsh(operator, count, which="LA", ncv=max(60, 3 * count), maxiter=_MAX_RESTARTS, tol=1e-10, rng=0)[1]
        )
    except ArpackNoConvergence:
        raise InputError(
            "The graph's first eigenvalues lie too close together to tell apart: it nearly falls into pieces. "
            "Use more neighbors or more even weights."
        ) from None

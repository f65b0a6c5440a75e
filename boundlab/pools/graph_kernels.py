"""Kernels on the nodes of a graph."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError
from boundlab.pools.graphs import Graph, Similarity, graph_for, similarity_for
from boundlab.pools.kernels import RBF, Blocks, Kernel, KernelLike, Linear, kernel_for, without_cancelled
from boundlab.pools.matrices import squared_norms, with_unit_rows
from boundlab.pools.pool import Pool

_MAX_HOPS = 1000
_SPARSE_SHARE = 0.05  # of nonzero features, under which a sparse product is the faster
_NEGLIGIBLE = 1e-150  # far under kernels.FAINT, and the product of two larger numbers is still a normal float
_LOG_ROUNDING = -40.0
_MOST_JUMPS = 1e5  # that are followed one at a time
# The jumps that a piece of the time may have on average, and the terms that then sum its series. On a sparse graph a
# term costs much less than doubling the time does.
_SPARSE_SERIES, _DENSE_SERIES = (16, 58), (1 / 16, 8)


@dataclass(frozen=True)
class Diffusion(Kernel):
    r"""The heat kernel of a graph, for at most 20,000 points.

    Parameters
    ----------
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    time : float, optional
        How long heat spreads. A longer time gives a smoother kernel.
    normalized : bool, optional
        Whether the Laplacian is :math:`L = I - D^{-1/2} W D^{-1/2}` or :math:`L = D - W`.

    Notes
    -----
    K is :math:`\exp(-\mathrm{time} \cdot L)` divided by its mean diagonal entry, so that
    :math:`\operatorname{tr}(K/n) = 1`.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.Diffusion(time=0.5).gram(bl.Pool(graph=[[0, 1], [1, 0]])).round(3).tolist()
    [[1.0, 0.462], [0.462, 1.0]]
    """

    graph: Similarity | None = None
    time: float = 10.0
    normalized: bool = True

    def __post_init__(self) -> None:
        checks.positive_number("time", self.time)

    def resolved(self, pool: Pool) -> "Diffusion":
        checks.fits_densely(pool.n, "A diffusion kernel", "Use RBF on the features, or a subset of the pool.")
        return replace(self, graph=similarity_for(pool, self.graph))

    def gram(self, pool: Pool) -> Array:
        K = self._walk(pool).kernel()
        K /= K.diagonal().mean()
        return K

    def scaled_rows(self, pool: Pool) -> Blocks:
        return self._walk(pool).scaled_rows

    def mean_diagonal(self, pool: Pool) -> float:
        return 1.0

    def eigenvalues(self, pool: Pool) -> Array:
        frequencies = np.linalg.eigvalsh(self._laplacian(pool))
        heat = np.exp(-self.time * (frequencies - frequencies[0]))  # the least is zero but for rounding
        return heat / heat.mean()

    def _walk(self, pool: Pool) -> "HeatWalk":
        return HeatWalk(graph_for(pool, self.resolved(pool).graph), float(self.time), self.normalized)

    def _laplacian(self, pool: Pool) -> Array:
        from scipy.special import logsumexp

        graph = graph_for(pool, self.resolved(pool).graph)
        weights = dense(graph.weights)
        degrees = weights.sum(axis=1)
        if not self.normalized:
            return np.diag(degrees) - weights
        if graph.exponents is not None:  # weights that underflow still count once they are normalized
            half = logsumexp(graph.exponents, axis=1) / 2
            return np.eye(pool.n) - np.exp(graph.exponents - half[:, None] - half)
        connected = degrees > 0
        roots = np.sqrt(np.where(connected, degrees, 1))
        return np.diag(connected) - weights / roots[:, None] / roots


@dataclass(frozen=True)
class Propagated(Kernel):
    r"""The linear kernel of features that were averaged along the graph.

    With `RidgeClassifier` this is SGC (Wu et al., 2019) under the squared loss.

    Parameters
    ----------
    hops : int, optional
        The number h of averaging steps, from 0 to 1,000.
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    unit_rows : bool, optional
        Whether the rows of X are first scaled to unit length.

    Notes
    -----
    .. math::

        K = S^h X X^\top S^h, \qquad S = (D + I)^{-1/2} (W + I) (D + I)^{-1/2}

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> bl.Propagated(hops=1).gram(bl.Pool(np.eye(2), graph=[[0, 1], [1, 0]])).round(3).tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """

    hops: int = 2
    graph: Similarity | None = field(default=None, kw_only=True)
    unit_rows: bool = field(default=True, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "hops", checks.count("hops", self.hops, least=0))
        if self.hops > _MAX_HOPS:
            raise InputError(f"hops must be at most {_MAX_HOPS:,}, got {self.hops:,}.")

    def resolved(self, pool: Pool) -> "Propagated":
        pool.features("Propagated")
        return replace(self, graph=similarity_for(pool, self.graph))

    def gram(self, pool: Pool) -> Array:
        checks.fits_densely(pool.n, repr(self), "Use fewer features, or a subset of the pool.")
        X, step = self._rows(pool), self._step(pool)
        if not sp.issparse(X):
            features = self._after_hops(step, X)
            return features @ features.T
        K = self._after_hops(step, self._after_hops(step, dense(X @ X.T)).T)
        return (K + K.T) / 2

    def feature_map(self, pool: Pool) -> Array | None:
        width = pool.features("Propagated").shape[1]
        if width >= pool.n or width * pool.n > checks.MAX_DENSE_POINTS**2:  # hops fill in sparse features
            return None
        X, step = dense(self._rows(pool)), self._step(pool)
        features = self._after_hops(step, X)
        return features if X.min() >= 0 else without_cancelled(features, self._after_hops(step, abs(X)))

    def term_sizes(self, pool: Pool) -> Blocks | None:
        if pool.features("Propagated").min() >= 0:
            return None
        X, step = abs(self._rows(pool)), self._step(pool)

        def block(rows: Array, columns: Array) -> Array:
            chosen = self._after_hops(step, (np.arange(pool.n)[:, None] == rows).astype(float))
            return self._after_hops(step, X @ (X.T @ chosen))[columns].T

        return block

    def mean_diagonal(self, pool: Pool) -> float:
        features = self.feature_map(pool)
        return super().mean_diagonal(pool) if features is None else float(squared_norms(features).mean())

    def _rows(self, pool: Pool) -> Matrix:
        """The features before any hop; sparse if they are mostly zero, as counts of words are."""
        X = pool.features("Propagated")
        if not sp.issparse(X) and np.count_nonzero(X) < _SPARSE_SHARE * X.size:
            X = sp.csr_array(X)
        Linear().checked_diagonal(X)  # refuses features whose products would overflow
        return with_unit_rows(X) if self.unit_rows else X

    def _step(self, pool: Pool) -> Matrix:
        looped = graph_for(pool, self.graph).weights + sp.eye_array(pool.n)
        scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
        return scale @ looped @ scale

    def _after_hops(self, step: Matrix, columns: Array) -> Array:
        for _ in range(self.hops):
            columns = step @ columns
        return columns


def natural_kernel(pool: Pool, kernel: KernelLike | None) -> Kernel:
    """The kernel asked for, else the pool's Gram matrix, else diffusion on its graph, else RBF on its features."""
    return kernel_for(pool, kernel, RBF() if pool.graph is None else Diffusion())


class HeatWalk:
    """The heat kernel of a graph, with each entry accurate relative to itself, however small it is.

    An eigendecomposition rounds every entry on the scale of the largest. Here exp(-time L) is a sum over random walks,
    in which nothing is subtracted. A walk makes a Poisson number of jumps, `jumps` on average.

    If M holds the chances of where it ends, exp(-time L) is V^(1/2) M V^(-1/2). The volumes V are the degrees for the
    normalized Laplacian, and 1 for the other.
    """

    def __init__(self, graph: Graph, time: float, normalized: bool) -> None:
        self.graph, n = graph, graph.n
        edges = sp.csr_array(graph.edges + sp.eye_array(n, dtype=bool))  # a jump may go nowhere
        self.starts, self.ends = edges.indptr, edges.indices
        self.origins = np.repeat(np.arange(n), np.diff(self.starts))
        with np.errstate(divide="ignore"):
            if graph.exponents is None:
                logs = np.log(graph.weights[self.origins, self.ends])
            else:
                logs = graph.exponents[self.origins, self.ends]
            log_degrees = self._log_row_sums(logs)
            if normalized:
                self.log_volumes = log_totals = np.nan_to_num(log_degrees, neginf=0)
                self.jumps = time
            else:
                self.log_volumes, log_totals = np.zeros(n), np.full(n, np.nan_to_num(log_degrees.max(), neginf=0))
                self.jumps = min(time * math.exp(log_totals[0]), 1e300)
            self.log_chances = logs - log_totals[self.origins]
            self.log_chances[self.origins == self.ends] = np.log(-np.expm1(log_degrees - log_totals))

    def kernel(self) -> Array:
        """exp(-time L). Entries that lie under kernels.FAINT may be lost."""
        ending = self._ending_chances()
        # Of an entry and its mirror image, the one that starts from the smaller volume is the less prone to underflow.
        ending *= np.exp(np.minimum(0, self.log_volumes[:, None] - self.log_volumes) / 2)
        return np.maximum(ending, ending.T)

    def scaled_rows(self, rows: Array, columns: Array) -> Array:
        """A block of the kernel, each row up to a factor. The factors are held as logarithms, so nothing underflows."""
        if not np.isin(self.graph.components[rows], self.graph.components[columns]).any():
            return np.zeros((len(rows), len(columns)))
        if self.jumps > _MOST_JUMPS:
            raise InputError(
                f"The diffusion kernel underflows far from the labels, and its walk of {self.jumps:.3g} jumps is too "
                f"long to follow in logarithms (at most {_MOST_JUMPS:g}). Give a shorter time, or a wider graph."
            )
        # A term of the series, and the sum so far, are each exp(size) times shares that add up to 1 in each row.
        size, shares = np.full(self.graph.n, -np.inf), np.zeros((self.graph.n, len(columns)))
        size[columns], shares[columns, np.arange(len(columns))] = -self.log_volumes[columns] / 2, 1
        total_size, total, count = size, shares, 0
        while (size > total_size + _LOG_ROUNDING).any() or not count:
            count += 1
            arriving = self.log_chances + size[self.ends] + math.log(self.jumps / count)
            size = self._log_row_sums(arriving)
            shares = self._on_edges(_share(arriving, size[self.origins])) @ shares
            earlier, total_size = total_size, np.logaddexp(total_size, size)
            total = _share(earlier, total_size)[:, None] * total + _share(size, total_size)[:, None] * shares
        return total[rows]

    def _ending_chances(self) -> Array:
        """M, from its series over a piece of the time, which is then doubled until it is the whole."""
        n, step = self.graph.n, _without_negligible(np.exp(self.log_chances))
        jump = self._on_edges(step) if self.graph.is_sparse else self._on_edges(step).toarray()
        per_piece, terms = _SPARSE_SERIES if self.graph.is_sparse else _DENSE_SERIES
        longest = self.jumps + 25 * math.sqrt(self.jumps) + 100  # a longer walk has a chance under 1e-130
        doublings = math.ceil(math.log2(longest / per_piece))
        ending = np.eye(n)
        for count in range(terms, 0, -1):
            ending = (math.ldexp(self.jumps, -doublings) / count * jump) @ ending
            ending[np.diag_indices(n)] += 1
            _without_negligible(ending)
        ending /= ending.sum(axis=1, keepdims=True)
        for _ in range(doublings):
            earlier, ending = ending, _without_negligible(ending @ ending)
            ending /= ending.sum(axis=1, keepdims=True)  # else its rounding would double too
            if (abs(ending - earlier) <= 1e-14 * ending).all():  # the walk has mixed
                break
        return ending

    def _log_row_sums(self, logs: Array) -> Array:
        return np.logaddexp.reduceat(logs, self.starts[:-1])

    def _on_edges(self, values: Array) -> Matrix:
        return sp.csr_array((values, self.ends, self.starts), shape=(self.graph.n, self.graph.n))


def _without_negligible(chances: Array) -> Array:
    """In place. Arithmetic on numbers that are about to underflow is slow."""
    chances[chances < _NEGLIGIBLE] = 0
    return chances


def _share(log_part: Array, log_whole: Array) -> Array:
    return np.exp(log_part - np.where(log_whole > -np.inf, log_whole, 0))

"""The heat kernel of a graph, with each entry accurate relative to itself, however small it is.

An eigendecomposition rounds every entry on the scale of the largest. Here exp(-time L) is a sum over random walks, in
which nothing is subtracted.
"""

import math

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.graphs import Graph

_NEGLIGIBLE = 1e-150  # far under kernels.FAINT, and the product of two larger numbers is still a normal float
_LOG_ROUNDING = -40.0
_MOST_JUMPS = 1e5  # that are followed one at a time
# The jumps that a piece of the time may have on average, and the terms that then sum its series. On a sparse graph a
# term costs much less than doubling the time does.
_SPARSE_SERIES, _DENSE_SERIES = (16, 58), (1 / 16, 8)


class HeatWalk:
    """A walk that makes a Poisson number of jumps, `jumps` on average.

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
        return np.asarray(np.maximum(ending, ending.T))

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
    return np.asarray(np.exp(log_part - np.where(log_whole > -np.inf, log_whole, 0)))

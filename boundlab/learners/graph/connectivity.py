"""Whether labels can get everywhere on a graph."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.counting import log_comb
from boundlab.core.result import Result, Verbatim
from boundlab.core.table import Column, Table
from boundlab.learners.graph.system import System
from boundlab.pools.graphs import Similarity, graph_for, similarity_for
from boundlab.pools.loading import PoolLike, as_pool


@dataclass(frozen=True, repr=False, eq=False)
class Connectivity(Result):
    """Whether labels can get everywhere on a graph, as `connectivity` finds it."""

    graph: str
    edges: int
    sizes: Array
    """The sizes of the components, largest first."""
    weakest_link: float | None
    """The base-10 logarithm of the least weight that holds a component together, over the largest weight. None without
    edges.
    """
    unreached: Array
    """The rows with no path to a labeled row."""
    m: int | None
    expected_unreached: float | None
    """The mean number of unreached rows when m rows are labeled at random."""

    @property
    def components(self) -> int:
        """The number of components."""
        return len(self.sizes)

    @property
    def isolated(self) -> int:
        """The number of points without an edge."""
        return int((self.sizes == 1).sum())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"components": self.components, "isolated": self.isolated}

    def to_table(self) -> Table:
        columns = [Column("component"), Column("points", spec=",")]
        return Table(columns, list(enumerate(self.sizes.tolist(), 1)))

    def parts(self) -> Sequence[str | Table]:
        return [Verbatim(self), self.to_table()]

    def __str__(self) -> str:
        sizes = ", ".join(map(str, self.sizes[:8])) + (", ..." if self.components > 8 else "")
        lines = [f"{self.graph}: {self.edges:,} edges", f"Components: {self.components:,} (sizes {sizes})"]
        lines.append(f"Isolated points: {self.isolated:,}")
        if self.weakest_link is not None:
            lines.append(f"Weakest link that holds a component together: 10^{self.weakest_link:.1f} of the strongest")
        lines.append(f"Rows that no label reaches: {len(self.unreached):,}")
        if self.m is not None:
            lines.append(f"With {self.m:,} labels at random: {self.expected_unreached:.3g} on average")
        return "\n".join(lines)


def connectivity(pool: PoolLike, graph: Similarity | None = None, *, m: int | None = None) -> Connectivity:
    """Find the components of a pool's graph, its weakest necessary link, and the rows that no label reaches.

    Parameters
    ----------
    pool : Pool, str or path
        The points, with labels on all, some or none of them.
    graph : KNN, Kernel or callable, optional
        What gives the edge weights. By default the pool's own graph or Gram matrix, else its 10-NN graph.
    m : int, optional
        Also compute how many rows are unreached on average when so many are labeled at random.

    Returns
    -------
    Connectivity
        The sizes of the components, the weakest link and the unreached rows.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.connectivity(bl.load("two-moons"), bl.KNN(k=5)).sizes.tolist()
    [100, 100]
    """
    pool = as_pool(pool)
    similarity = similarity_for(pool, graph)
    system, n = System(graph_for(pool, similarity)), pool.n
    sizes = np.sort(np.bincount(system.graph.components))[::-1]
    expected = None
    if m is not None:
        m = checks.labeled_size(m, n)
        missable = sizes[sizes <= n - m]
        expected = float(missable @ np.exp(log_comb(n - missable, m) - log_comb(n, m)))
    name = "The pool's own graph" if similarity is None else repr(similarity)
    edges, unreached = int(system.graph.edges.sum()) // 2, np.flatnonzero(~system.reached(pool.labeled[None])[0])
    return Connectivity(name, edges, sizes, _weakest_link(system) if edges else None, unreached, m, expected)


def _weakest_link(system: System) -> float:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    rows, columns = (indices.astype(np.int32) for indices in system.graph.edges.nonzero())
    logs = system.log_weights[rows, columns]
    lengths = csr_array((1 + logs.max() - logs, (rows, columns)), shape=(system.n, system.n))
    return float((1 - minimum_spanning_tree(lengths).max()) / np.log(10))

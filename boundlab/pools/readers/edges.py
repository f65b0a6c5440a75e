"""Edge lists: finding one in a table, numbering its nodes, and making its graph undirected."""

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.matrices import ROUNDING
from boundlab.pools.readers import words
from boundlab.pools.readers.contents import Contents, Edges, Request
from boundlab.pools.readers.opening import require_size
from boundlab.pools.readers.tables import Table, is_blank
from boundlab.pools.readers.words import listed, matching, option

_SPARE_NODES = 1000  # numbers that an edge list may skip, besides as many as it uses


def edges_in_table(table: Table, columns: list[str], request: Request, notes: list[str]) -> Edges | None:
    """The edges, if the table is a list of them."""
    if request.kind not in (None, "graph"):
        return None
    ends = matching(words.SOURCE, columns)[:1] + matching(words.TARGET, columns)[:1]
    weight = matching(words.WEIGHT, columns)[:1]
    others = [name for name in columns if name not in ends + weight]
    if len(ends) < 2:
        columns = [name for name in columns if not name.startswith("Unnamed: ")]
        if len(columns) not in (2, 3) or not _is_unnamed_edge_list(table, columns, request):
            return None
        ends, weight, others = columns[:2], columns[2:], []
    elif request.kind is None:
        numeric = [name for name in others if not name.startswith("Unnamed: ") and not table.is_text(name)]
        if matching(words.LABEL, others) or numeric or any(_is_measurement(table, name) for name in ends):
            return None
    if others:
        notes.append(f"left out {listed(others)}")
    notes.append(f"an edge list of {listed(ends)}, with {f'weights {weight[0]!r}' if weight else 'unit weights'}")
    return Edges(_ends(table, ends), table.numbers(weight[0]).astype(float) if weight else None)


def _is_unnamed_edge_list(table: Table, columns: list[str], request: Request) -> bool:
    if request.kind == "graph" or table.name.lower().endswith((".edges", ".edgelist")):
        if len(table.frame) != len(columns) or any(table.is_text(name) for name in columns):
            return True
        square = np.array([table.numbers(name) for name in columns])
        return not np.array_equal(square, square.T)
    whole = all(table.frame[name].dtype.kind in "iuf" and not _is_measurement(table, name) for name in columns[:2])
    if whole and not table.has_header and not request.named_label and len(table.frame) != len(columns):
        raise InputError(
            f"{table.name} has no header and starts with two columns of whole numbers, which may be edges or features. "
            f"Pass {option('kind', 'graph')} or {option('kind', 'features')}."
        )
    return False


def _is_measurement(table: Table, name: str) -> bool:
    cells = table.frame[name]
    fractions = cells.dtype.kind == "f" and (cells > np.floor(cells)).any()
    return bool(fractions or (cells.dtype.kind in "if" and cells.min() < 0))


def _ends(table: Table, columns: list[str]) -> Array:
    if any(table.is_text(name) for name in columns):
        for name in columns:
            if (blank := is_blank(table.frame[name])).any():
                raise InputError(f"An edge needs two nodes, but {table.place(int(blank.argmax()))} has no {name!r}.")
        return np.array([table.frame[name].astype(str).str.strip().to_numpy(object) for name in columns])
    return np.array([table.numbers(name, "Nodes are all numbers or all names.") for name in columns])


def build_graph(found: Contents, edges: Edges, nodes: int | str | None, labeled: pd.Index | None) -> Matrix:
    """The weights. `nodes` is how many there are, or "named"; `labeled` lists nodes that a file of labels names."""
    if edges.ends.dtype.kind not in "iuf" or nodes == "named":
        ends = edges.ends if edges.ends.dtype.kind not in "iuf" else _node_numbers(found.name, edges.ends)
        names = pd.Index(ends.ravel())
        if labeled is not None and (labeled.dtype.kind in "iu") == (ends.dtype.kind == "i"):
            names = names.append(labeled)
        codes, distinct = pd.factorize(names, sort=True)
        found.ids = pd.Index(distinct, name="node")
        ends, n = codes[: ends.size].reshape(2, -1), len(distinct)
    else:
        ends = _node_numbers(found.name, edges.ends)
        first, n = _node_range(found, ends, None if nodes is None else checks.count("nodes", nodes, least=2), labeled)
        ends = ends - first
        found.ids = pd.RangeIndex(first, first + n, name="node")
    return _undirected(found, ends, edges.weights, n)


def _node_numbers(name: str, ends: Array) -> Array:
    if not ends.size:
        raise InputError(f"{name} has no edges.")
    checks.require(
        f"A node of {name}", ends, (ends >= 0) & (ends < 2**53) & (ends == np.floor(ends)), "be a whole number from 0"
    )
    return ends.astype(np.int64)


def _node_range(found: Contents, ends: Array, count: int | None, labeled: pd.Index | None) -> tuple[int, int]:
    """The number of the first node, and how many there are."""
    named = ends.ravel() if labeled is None or labeled.dtype.kind not in "iu" else np.r_[ends.ravel(), labeled]
    least, most = int(named.min()), int(named.max())
    first = int(least > 0 and count in (None, most))
    n = most + 1 - first if count is None else count
    if most - first >= n:
        raise InputError(f"{found.name} names node {most:,}, but there are only {n:,} nodes, by the labels or nodes=.")
    if count is None and (
        n > 2 * len(named) + _SPARE_NODES or n > 2 * np.count_nonzero(np.bincount(named - least)) + _SPARE_NODES
    ):
        raise InputError(
            f"{found.name} names node {most:,}, and most numbers below it never appear. If the numbers are only names "
            f"pass {option('nodes', 'named')}; if the others are nodes without edges, give the count as nodes=."
        )
    require_size(found.name, n)
    if first:
        found.notes.append(f"there is no node 0, so node 1 is row 0: else pass {option('nodes', n + 1)}")
    elif least and count is not None:
        found.notes.append("node 0 is row 0, and has no edge")
    return first, n


def _undirected(found: Contents, ends: Array, weights: Array | None, n: int) -> Matrix:
    """An edge may be listed once or in both directions, but with one weight."""
    low, high = np.minimum(*ends), np.maximum(*ends)
    pairs = low * n + high
    weights = np.ones(len(pairs)) if weights is None else weights[np.argsort(pairs)]
    pairs.sort()
    again = np.r_[False, pairs[1:] == pairs[:-1]]
    before = np.roll(weights, 1)
    if (clash := again & (np.abs(weights - before) > ROUNDING * np.abs(weights + before))).any():
        at = int(clash.argmax())
        a, b = (node if found.ids is None else found.ids[node] for node in divmod(pairs[at], n))
        raise InputError(
            f"{found.name} gives the edge between {a} and {b} two weights, {before[at]:.6g} and {weights[at]:.6g}. "
            "A graph here is undirected: keep one weight for each pair."
        )
    if again.any():
        found.notes.append(f"counted {again.sum():,} repeated or reversed edges once")
    upper = sp.csr_array((weights[~again], np.divmod(pairs[~again], n)), shape=(n, n))
    return upper + upper.T

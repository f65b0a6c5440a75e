"""From the two ends of each edge to a graph: numbering its nodes, and making it undirected."""

from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import ROUNDING, Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.readers.contents import Contents, Edges, Request
from boundlab.pools.readers.numbering import first_number
from boundlab.pools.readers.opening import require_within_limits, suffix
from boundlab.pools.readers.tables import as_text
from boundlab.pools.readers.words import folded, is_whole, listed, measurements_among, number, option


def build_graph(found: Contents, edges: Edges, request: Request, rows: int | None, labeled: pd.Index | None) -> Matrix:
    """The weights. `rows` is how many points come in order beside the edges; `labeled` lists nodes with a label."""
    ends = edges.ends
    if not ends.size:
        raise InputError(f"{found.name} has no edges.")
    if edges.nodes is not None:
        found.ids = edges.nodes
        return _undirected(found, ends, edges.weights, len(edges.nodes))
    named = request.nodes == "named" or (request.nodes is None and suffix(Path(found.name)) == ".cites")
    if ends.dtype.kind == "f" and is_whole(ends):
        ends = ends.astype(np.int64)
    if not named:
        _refuse_measurements(found.name, ends)
    numbers = ends.dtype.kind in "iu" and ends.max() < 2**53
    if named or not numbers:
        if rows is not None:
            raise InputError(f"The nodes of {found.name} have names and no order. Give two columns, node and label.")
        ends, found.ids = _named_nodes(found, ends, numbers, labeled, request)
    else:
        ends = ends.astype(np.int64, copy=False)
        found.ids = _numbered_nodes(found, ends, edges.usual_first, request, rows, labeled)
        found.first_node = int(found.ids[0])
        ends = ends - found.first_node
    return _undirected(found, ends, edges.weights, len(found.ids))


def _refuse_measurements(name: str, ends: Array) -> None:
    """Fractions and negative numbers are more likely features than the names of nodes."""
    sample = [ends.min()] if ends.dtype.kind in "iu" else ends[:, :100].ravel()
    if odd := measurements_among([number(str(node)) for node in sample]):
        raise InputError(
            f"A node of {name} must be a whole number from 0, got {odd[0]:.15g}. "
            f"If such numbers are names pass {option('nodes', 'named')}."
        )


def _named_nodes(
    found: Contents, ends: Array, numbers: bool, labeled: pd.Index | None, request: Request
) -> tuple[Array, pd.Index]:
    """The ends as rows, and the sorted names. A node that only the labels name has no edge."""
    codes, distinct = pd.factorize(ends.ravel())
    if (codes < 0).any():
        raise InputError(f"An edge needs two nodes, but edge {codes.argmin() % ends.shape[1]} of {found.name} has one.")
    if numbers and (labeled is None or labeled.dtype.kind in "iu"):
        names = pd.Index(distinct)
    else:
        names, labeled = as_text(distinct), None if labeled is None else as_text(labeled)
    if labeled is not None and len(lone := labeled.difference(names, sort=False)):
        _doubt_lone_nodes(found.name, lone, names, labeled, request)
        found.notes.append(f"{len(lone):,} of the nodes in the labels, such as {listed(lone[:1])}, have no edge")
        names = names.append(lone)
    rows, ids = pd.factorize(names, sort=True)
    return rows[codes].reshape(2, -1), pd.Index(ids, name="node")


def _doubt_lone_nodes(name: str, lone: pd.Index, names: pd.Index, labeled: pd.Index, request: Request) -> None:
    """Refuse a labeled node without edges that is more likely a typing error than a node."""
    if len(lone) == labeled.nunique():
        raise InputError(f"There is a label for {listed(lone[:1])}, and no labeled node is in {name}.")
    if request.spelling == "exact" or names.dtype.kind in "iu":
        return
    alike = {_loosely(node): node for node in names.difference(labeled)}
    if twins := [(node, alike[_loosely(node)]) for node in lone if _loosely(node) in alike]:
        raise InputError(
            f"There is a label for {twins[0][0]!r:.40}, and {name} has only {twins[0][1]!r:.40}. Write them the same "
            f"way, or pass {option('spelling', 'exact')} if they are two nodes."
        )


def _loosely(node: str) -> str:
    return folded(node).removesuffix(".0").lstrip("+0")


def _numbered_nodes(
    found: Contents, ends: Array, usual: int | None, request: Request, rows: int | None, labeled: pd.Index | None
) -> pd.RangeIndex:
    used = ends.ravel() if labeled is None or labeled.dtype.kind not in "iu" else np.r_[ends.ravel(), labeled]
    least, most = int(used.min()), int(used.max())
    n = rows if request.nodes is None else checks.count("nodes", request.nodes, least=2)
    if n is None:
        first = min(max(least, 0), 1) if request.count_from is None else request.count_from
        n = most + 1 - first
        if labeled is not None and labeled.dtype.kind in "iu" and _one_apart(ends, labeled):
            raise InputError(
                f"The nodes of {found.name} count from {ends.min()}, and those in the labels from {labeled.min()}. "
                f"Number both alike, or pass {option('nodes', n)} if they are."
            )
        if n > len(used) or not np.bincount(used[used >= first] - first, minlength=1).all():
            raise InputError(
                f"{found.name} names node {most:,}, and some numbers below it never appear. If the numbers are only "
                f"names pass {option('nodes', 'named')}; if the others are nodes without edges, give their count, "
                f"as with {option('nodes', n)}."
            )
    else:
        # Unless rows come in order beside the edges, either start gives the same graph.
        usual = 0 if rows is None and usual is None else usual
        first = first_number(f"The nodes of {found.name}", used, n, stated=request.count_from, usual=usual)
    if most - first >= n or ends.min() < first:
        node = most if most - first >= n else least
        raise InputError(f"{found.name} names node {node:,}, but there are only {n:,} nodes, counted from {first}.")
    require_within_limits(found.name, n)
    if first:
        found.notes.append("node 1 is row 0")
    return pd.RangeIndex(first, first + n, name="node")


def _one_apart(ends: Array, labeled: pd.Index) -> bool:
    """Whether there is a label for each node, but one side counts from 0 and the other from 1."""
    starts_differ = {int(ends.min()), int(labeled.min())} == {0, 1}
    return starts_differ and len(labeled) == np.ptp(ends) + 1 == np.ptp(labeled.to_numpy()) + 1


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

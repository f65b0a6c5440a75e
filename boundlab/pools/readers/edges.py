"""Edge lists: telling one from a table of features, numbering its nodes, and making it undirected."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import ROUNDING, Array, Matrix
from boundlab.core.errors import InputError
from boundlab.pools.labels import MANY_CLASSES
from boundlab.pools.readers import words
from boundlab.pools.readers.contents import Contents, ListedEdges, ReadOptions, first_number
from boundlab.pools.readers.opening import require_within_limits, suffix
from boundlab.pools.readers.tables import CHANCE_ROWS, ParsedTable, as_text, is_blank, nearly_distinct, require_one_role
from boundlab.pools.readers.words import either_option, is_unnamed, key, listed, matching, option

_EDGE_ID = re.compile(r"(edge|link)_?(id|no|number|index)?|index")
_PERIODS = {"t", "dt", "year", "month", "week", "day", "hour", "minute", "second", "step", "frame", "period"}
_LEAST_TIMESTAMP = 1e7  # dates such as 20240131, and seconds since 1970, are larger
_MOST_COLUMNS = 6  # in a wider table, two unnamed columns of whole numbers are no sign of edges
_SMALL_SCALE = 250  # ages, grades and the like stay below


def edges_in_table(
    table: ParsedTable, columns: list[str], options: ReadOptions, notes: list[str]
) -> ListedEdges | None:
    """The edges, if the table is a list of them. One that may be edges or features is refused."""
    if options.kind not in (None, "graph") or len(columns := _without_index(table, columns)) < 2:
        return None
    named = words.node_pair(columns)
    ends = named or _leading_pair(table, columns)
    others = [name for name in columns if name not in ends]
    if not _lists_edges(table, ends, others, options):
        return None

    weight = _weight_column(table, others, options, by_position=not named)
    require_one_role(table.name, {"a node": ends, "the weights": [weight]})
    nodes = _nodes(table, ends)
    if options.header is None and not named:
        _doubt_header(table, ends, nodes, weight)
    if others := [name for name in others if name != weight]:
        notes.append(f"left out {listed(others)}")
    weighting = f"weights {weight!r}" if weight else "unit weights"
    notes.append(f"an edge list of {listed(ends)}, with {weighting}")
    return ListedEdges(nodes, table.numbers(weight).astype(float) if weight else None)


def doubt_pairs(name: str, matrix: Array) -> None:
    """Refuse an unlabeled array of integers, of shape (rows, 2) or (2, rows), if its pairs may be edges."""
    if matrix.dtype.kind not in "iu" or matrix.ndim != 2 or min(matrix.shape) != 2 or matrix.min() < 0:
        return
    ends = ["first", "second"]
    table = ParsedTable.of(pd.DataFrame(matrix if matrix.shape[1] == 2 else matrix.T, columns=ends))
    if _pair_up_like_nodes(table, ends, labeled=False, width=2):
        raise InputError(
            f"The array of shape {matrix.shape} in {name} holds pairs of integers that may be edges or features. "
            f"Pass {either_option('kind', 'graph', 'features')}."
        )


def _without_index(table: ParsedTable, columns: list[str]) -> list[str]:
    """Unnamed columns are an index, unless two or more lead the table and repeat their values as nodes do."""
    unnamed = list(takewhile(is_unnamed, columns))
    named = [name for name in columns if not is_unnamed(name)]
    if len(unnamed) < 2 or words.node_pair(named):
        return named
    both_name_rows = all(nearly_distinct(table.names(name)) for name in unnamed[-2:])
    return named if both_name_rows else [*unnamed[-2:], *named]


def _leading_pair(table: ParsedTable, columns: list[str]) -> list[str]:
    """The first two columns, after any that number or date the edges, and around one that names their relation."""
    if len(columns) == 2 or matching(words.WEIGHT, columns[2:3]):
        return columns[:2]
    first = key(columns[0])
    if _EDGE_ID.fullmatch(first) or _is_time(first) or (first == "id" and len(columns) > 3):
        return _leading_pair(table, columns[1:])
    if all(map(table.has_words, columns[:3])):
        subjects, between, objects = (table.frame[name].iloc[:10_000].to_numpy(object) for name in columns[:3])
        if not _share_names(subjects, between) and _share_names(subjects, objects):
            return [columns[0], columns[2]]
    return columns[:2]


def _lists_edges(table: ParsedTable, ends: list[str], others: list[str], options: ReadOptions) -> bool:
    named = bool(words.node_pair(ends + others))
    if table.holds == "edges" or (named and (options.nodes is not None or options.weight is not None)):
        return True
    if options.kind == "graph":
        return _is_not_a_matrix(table, ends, others, named, options)
    if named and _are_not_nodes(table, ends, options):
        return False
    if not named and not _resemble_nodes(table, ends, others, options):
        return False
    further = [name for name in others if name not in matching(words.WEIGHT, others)[:1] and not table.is_text(name)]
    if named and not further and not matching(words.LABEL, others) and not _measured(table, ends):
        return True
    raise InputError(
        f"The columns {listed(ends)} of {table.name} may be nodes, so its rows may be edges or features. "
        f"Pass {either_option('kind', 'graph', 'features')}."
    )


def _is_not_a_matrix(table: ParsedTable, ends: list[str], others: list[str], named: bool, options: ReadOptions) -> bool:
    """Whether a table that is known to hold a graph lists edges, and is not the matrix of weights."""
    columns, rows = [name for name in table.columns if name in {*ends, *others}], len(table.frame)
    if named and (ends == columns[:2] or len(ends[0]) > 1):  # i and j may also be two nodes of a, b, c, ...
        return True
    if all(map(table.has_words, ends)) and not matching(words.LABEL, ends):
        return True
    if len(columns) > 3:
        few_nodes = len({str(cell) for name in ends for cell in table.frame[name].iloc[:10_000]}) <= 2
        if few_nodes or _measured(table, ends) or len(columns) > max(_MOST_COLUMNS, rows - 2):
            return False
    annotations = [*matching(words.LABEL, columns), *words.ids_among(columns)]
    annotations += map(table.column, options.named_label)
    numeric = [name for name in columns if name not in annotations and not table.has_words(name)]
    if rows != len(numeric) or rows < 2:
        return True
    square = np.array([table.numbers(name) for name in numeric])
    return not np.array_equal(square, square.T) and (rows == 2 or bool(square.diagonal().any()))


def _are_not_nodes(table: ParsedTable, ends: list[str], options: ReadOptions) -> bool:
    """Whether columns that are named like nodes hold something else: u and v of a wind, or a target to learn."""
    if any(table.column(name) in ends for name in options.named_label):
        return True
    if _measured(table, ends):
        return len(ends[0]) == 1 or not _share_names(*(table.frame[name].astype(str).to_numpy() for name in ends))
    if not matching(words.LABEL, ends) or len(table.columns) == 2 or matching(words.WEIGHT, table.columns[2:3]):
        return False
    sources, targets = (table.frame[name].dropna().astype(str).unique() for name in ends)
    few_pairs = len(targets) <= MANY_CLASSES and 2 * len(sources) * len(targets) <= len(table.frame)
    looks_like_classes = few_pairs or bool(is_blank(table.frame[ends[1]]).any())
    return looks_like_classes and set(sources).isdisjoint(targets)


def _resemble_nodes(table: ParsedTable, ends: list[str], others: list[str], options: ReadOptions) -> bool:
    """Whether two columns whose names do not tell may be the nodes of edges."""
    labeled = bool(options.named_label or table.label or matching(words.LABEL_OR_Y, ends + others))
    rows, width = len(table.frame), len(others) + 2
    if labeled and width > _MOST_COLUMNS:
        return False
    if matching(words.LABEL_OR_Y, ends) or _measured(table, ends):
        return False
    if all(table.frame[name].dtype.kind in "iuf" for name in ends):
        weighted = matching(words.WEIGHT, others[:1])
        # v1 and v2 may be vertices, and X1 and X2 are R's names for the columns of any matrix.
        named_features = matching(words.FEATURE, ends) and key(ends[0]) != "v1" and ends[0] != "X1"
        if rows == width or named_features or (labeled and not weighted):
            return False
        if (not table.has_header or all(map(is_unnamed, ends))) and width <= 3:
            return True
    if all(map(_ends_like_an_id, ends)):
        if labeled:
            return False
        if not any(nearly_distinct(table.names(name)) for name in ends):  # neither names the rows
            return True
    return _pair_up_like_nodes(table, ends, labeled, width)


def _pair_up_like_nodes(table: ParsedTable, ends: list[str], labeled: bool, width: int) -> bool:
    """Whether two columns draw on the same names, and pair them in ever new ways."""
    sources, targets = map(table.names, ends)
    if sources.dtype != targets.dtype:
        sources, targets = sources.astype(str), targets.astype(str)
    if not _share_names(sources, targets):
        return False
    codes, names = pd.factorize(np.concatenate([sources, targets]))
    rows = len(sources)
    pairs_differ = len(names) > 2 and nearly_distinct(codes[:rows] * len(names) + codes[rows:])
    if names.dtype.kind != "i":
        return pairs_differ or (len(names) > MANY_CLASSES and not labeled)
    # Ages and grades also share their values, but do not start at 0 or 1.
    small_scale = names.min() > 1 and names.max() < _SMALL_SCALE
    return (
        pairs_differ and width <= _MOST_COLUMNS and (not table.has_header or (rows >= CHANCE_ROWS and not small_scale))
    )


def _share_names(sources: Array, targets: Array) -> bool:
    fewer, more = sorted((pd.Index(pd.unique(sources)), pd.Index(pd.unique(targets))), key=len)
    return bool(fewer.isin(more).mean() >= 0.25)


def _measured(table: ParsedTable, ends: list[str]) -> bool:
    """Whether either column holds numbers with fractions or signs, judged by its first cells."""
    for name in ends:
        values = [words.number(str(cell), table.decimal if isinstance(cell, str) else ".") for cell in table.head(name)]
        if words.measurements_among(values):
            return True
    return False


def _weight_column(table: ParsedTable, others: list[str], options: ReadOptions, by_position: bool) -> str | None:
    if options.weight is not None:
        return None if options.weight == "none" else table.column(options.weight)
    named = matching(words.WEIGHT, others)
    named = [name for name in named if key(name) in ("w", "weight")] or named
    if named:
        candidates, sure = named, len(named) == 1
    else:
        numeric = [name for name in others if not table.has_words(name) or not table.is_text(name)]
        candidates = [name for name in numeric if not _is_time(name) and not _names_or_labels(name)]
        candidates = [name for name in candidates if table.head(name)]
        # "node node weight ..." is the order of every format that does not name its columns.
        third = by_position and candidates[:1] == others[:1] and (len(candidates) == 1 or not table.has_header)
        sure = not candidates or (
            third and not _holds_times(table, candidates[0]) and not _ends_like_an_id(candidates[0])
        )
    if not sure:
        raise InputError(
            f"The weights of the edges in {table.name} may be in {listed(candidates)}. "
            f"Pass {option('weight', candidates[0])}, or {option('weight', 'none')} for unit weights."
        )
    return candidates[0] if candidates else None


def _is_time(name: str) -> bool:
    """Beside an edge, a year or a step is its time too, though as a feature it may be a measurement."""
    return words.is_time(name) or key(name).endswith(("time", "times")) or key(name).removesuffix("s") in _PERIODS


def _ends_like_an_id(name: str) -> bool:
    return key(name).rstrip("_0123456789").endswith(("id", "idx")) or key(name).startswith("id_")


def _names_or_labels(name: str) -> bool:
    is_id = words.is_id(name) and _ends_like_an_id(name)
    return is_id or bool(_EDGE_ID.fullmatch(key(name))) or key(name) == "label"


def _holds_times(table: ParsedTable, name: str) -> bool:
    cells = table.frame[name]
    return cells.dtype.kind in "iuf" and cells.min() >= _LEAST_TIMESTAMP and words.is_whole(cells.to_numpy(float))


def _nodes(table: ParsedTable, ends: list[str]) -> Array:
    for name in ends:
        table.require_values(name)
        if (blank := is_blank(table.frame[name])).any():
            raise InputError(f"An edge needs two nodes, but {table.place(int(blank.argmax()))} has no {name!r}.")
    sources, targets = map(table.names, ends)
    return np.array([sources, targets], dtype=sources.dtype if sources.dtype == targets.dtype else object)


def _doubt_header(table: ParsedTable, ends: list[str], nodes: Array, weight: str | None) -> None:
    """A header's words are no nodes, and the nodes of a first edge mostly come again."""
    if nodes.dtype != object and not table.has_header:
        return
    if table.has_header:
        first, in_doubt = ends, nodes.dtype == object and any((nodes == name).any() for name in ends)
    else:
        first = [str(node) for node in nodes[:, 0]]
        may_be_header = first == ["0", "1"] or (weight is None and all(words.number(node) is None for node in first))
        in_doubt = may_be_header and nodes.shape[1] > 1 and not any((nodes[:, 1:] == n).any() for n in nodes[:, 0])
    if in_doubt and table.first_line is not None:
        raise InputError(
            f"{table.name} starts with {listed(first)}, which may be a header or an edge. "
            f"Pass {either_option('header', True, False)}."
        )


def build_graph(
    found: Contents, edges: ListedEdges, options: ReadOptions, rows: int | None, labeled: pd.Index | None
) -> Matrix:
    """The weights. `rows` is how many points come in order beside the edges; `labeled` lists nodes with a label."""
    ends = edges.ends
    if not ends.size:
        raise InputError(f"{found.name} has no edges.")
    if edges.nodes is not None:
        found.ids = edges.nodes
        return _undirected(found, ends, edges.weights, len(edges.nodes))
    named = options.nodes == "named" or (options.nodes is None and suffix(found.name) == ".cites")
    if ends.dtype.kind == "f" and words.is_whole(ends):
        ends = ends.astype(np.int64)
    if not named:
        _refuse_measurements(found.name, ends)
    numbers = ends.dtype.kind in "iu" and ends.max() < 2**53
    if named or not numbers:
        if rows is not None:
            raise InputError(f"The nodes of {found.name} have names and no order. Give two columns, node and label.")
        ends, found.ids = _named_nodes(found, ends, numbers, labeled, options)
    else:
        ends = ends.astype(np.int64, copy=False)
        found.ids = _numbered_nodes(found, ends, edges.usual_first, options, rows, labeled)
        found.first_node = int(found.ids[0])
        ends = ends - found.first_node
    return _undirected(found, ends, edges.weights, len(found.ids))


def _refuse_measurements(name: str, ends: Array) -> None:
    """Fractions and negative numbers are more likely features than the names of nodes."""
    sample = [ends.min()] if ends.dtype.kind in "iu" else ends[:, :100].ravel()
    if odd := words.measurements_among([words.number(str(node)) for node in sample]):
        raise InputError(
            f"A node of {name} must be a whole number from 0, got {odd[0]:.15g}. "
            f"If such numbers are names pass {option('nodes', 'named')}."
        )


def _named_nodes(
    found: Contents, ends: Array, numbers: bool, labeled: pd.Index | None, options: ReadOptions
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
        _doubt_lone_nodes(found.name, lone, names, labeled, options)
        found.notes.append(f"{len(lone):,} of the nodes in the labels, such as {listed(lone[:1])}, have no edge")
        names = names.append(lone)
    rows, ids = pd.factorize(names, sort=True)
    return rows[codes].reshape(2, -1), pd.Index(ids, name="node")


def _doubt_lone_nodes(name: str, lone: pd.Index, names: pd.Index, labeled: pd.Index, options: ReadOptions) -> None:
    """Refuse a labeled node without edges that is more likely a typing error than a node."""
    if len(lone) == labeled.nunique():
        raise InputError(f"There is a label for {listed(lone[:1])}, and no labeled node is in {name}.")
    if options.spelling == "exact" or names.dtype.kind in "iu":
        return
    alike = {_loosely(node): node for node in names.difference(labeled)}
    if twins := [(node, alike[_loosely(node)]) for node in lone if _loosely(node) in alike]:
        raise InputError(
            f"There is a label for {twins[0][0]!r:.40}, and {name} has only {twins[0][1]!r:.40}. Write them the same "
            f"way, or pass {option('spelling', 'exact')} if they are two nodes."
        )


def _loosely(node: str) -> str:
    return words.folded(node).removesuffix(".0").lstrip("+0")


def _numbered_nodes(
    found: Contents, ends: Array, usual: int | None, options: ReadOptions, rows: int | None, labeled: pd.Index | None
) -> pd.RangeIndex:
    used = ends.ravel() if labeled is None or labeled.dtype.kind not in "iu" else np.r_[ends.ravel(), labeled]
    least, most = int(used.min()), int(used.max())
    n = rows if options.nodes is None else checks.count("nodes", options.nodes, least=2)
    if n is None:
        first = min(max(least, 0), 1) if options.count_from is None else options.count_from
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
        first = first_number(f"The nodes of {found.name}", used, n, stated=options.count_from, usual=usual)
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

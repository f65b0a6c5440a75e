"""Graphs in memory: a PyG `Data` or a networkx graph, known by its attributes. Neither library is imported."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from boundlab.core import checks
from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.pools.readers.contents import Contents, Request
from boundlab.pools.readers.variables import array_contents, arrays_in_memory
from boundlab.pools.readers.words import listed, option

_NAME = "the graph"
_OF_PYG = ("x", "y", "edge_index", "edge_weight", "edge_attr", "train_mask", "val_mask", "test_mask", "num_nodes")


def is_graph_object(source: object) -> bool:
    return _is_networkx(source) or _is_dataset(source) or hasattr(source, "edge_index") or hasattr(source, "edge_types")


def graph_contents(source: Any, request: Request) -> Contents:
    return _from_networkx(source, request) if _is_networkx(source) else _from_pyg(source, request)


def _is_networkx(source: object) -> bool:
    return all(hasattr(source, name) for name in ("nodes", "edges", "adj"))


def _is_dataset(source: object) -> bool:
    """A PyG dataset has the attributes of its graphs too, as they were before its transform."""
    return hasattr(source, "transform") and hasattr(source, "__len__") and not hasattr(source, "keys")


def _from_pyg(data: Any, request: Request) -> Contents:
    if _is_dataset(data):
        if len(data) != 1:
            raise InputError(f"A pool is one graph, and this dataset has {len(data):,}. Pass one of them: dataset[0].")
        data = data[0]
    if getattr(data, "edge_index", None) is None:
        raise InputError(
            "A PyG object needs one edge_index, and this one has none. Convert a heterogeneous graph with "
            "to_homogeneous(), or pass a sparse adjacency matrix: Pool(X, y, graph=W)."
        )
    keys = getattr(data, "keys", ())
    names = dict.fromkeys([*_OF_PYG, *(keys() if callable(keys) else keys)])
    given = {name: value for name in names if (value := getattr(data, name, None)) is not None}
    if "edge_attr" in given and request.weight is None:
        several = math.prod(np.shape(given["edge_attr"])[1:]) > 1
        if several or "edge_weight" in given:  # then they are features of the edges, and no weights
            request = replace(request, ignore=(*request.ignore, "edge_attr"))
    return array_contents(_NAME, arrays_in_memory(given, request), request)


def _from_networkx(graph: Any, request: Request) -> Contents:
    """The rows are the nodes in the graph's own order, and each node attribute is read as an array of that name."""
    nodes = dict(graph.nodes(data=True))
    row_of, edges = {node: row for row, node in enumerate(nodes)}, list(graph.edges(data=True))
    names = dict.fromkeys(name for attributes in nodes.values() for name in attributes)
    arrays = {str(name): _column([attributes.get(name) for attributes in nodes.values()]) for name in names}
    if request.keep:
        kept = [checks.choice("An attribute to keep", str(name), arrays) for name in request.keep]
        columns = [checks.numbers(f"The attribute {name!r}", arrays.pop(name)) for name in kept]
        arrays["features"] = np.column_stack(columns)
    ends = np.array([(row_of[first], row_of[second]) for first, second, _ in edges], dtype=np.int64).reshape(-1, 2)
    arrays |= {"edge_index": ends.T, "num_nodes": np.array(len(nodes))}
    found = array_contents(_NAME, arrays, replace(request, weight="none"))
    assert found.edges is not None
    weights = _edge_weights([attributes for _, _, attributes in edges], request, found)
    found.edges = replace(found.edges, weights=weights, nodes=pd.Index(list(nodes), name="node", tupleize_cols=False))
    return found


def _column(values: list[Any]) -> Array:
    """A value for each node, with None where it has none; or a row for each, if the values are vectors."""
    values = native(values)
    if not any(isinstance(value, list | tuple) or getattr(value, "ndim", 0) for value in values):
        return np.asarray(pd.Series(values, dtype=object).infer_objects())
    try:
        return np.array(values)
    except ValueError:
        return np.fromiter(values, dtype=object)  # it is refused only if it is used


def _edge_weights(edges: list[dict[Any, Any]], request: Request, found: Contents) -> Array | None:
    """As in networkx, the attribute `weight` counts by default, and an edge without it has weight 1."""
    names = dict.fromkeys(str(name) for attributes in edges for name in attributes)
    if request.weight == "none" or (request.weight is None and "weight" not in names):
        if names:
            found.notes.append(f"unit weights: for one of {listed(names)} pass {option('weight', 'NAME')}")
        return None
    name = checks.choice("weight", request.weight or "weight", names)
    found.notes.append(f"edge weights from {name!r}")
    return checks.numbers("The edge weights", [attributes.get(name, 1) for attributes in edges])

"""What each named array of a file is for."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native
from boundlab.core.errors import InputError
from boundlab.pools.readers import words
from boundlab.pools.readers.arrays import SOLE
from boundlab.pools.readers.contents import Contents, Edges, Request
from boundlab.pools.readers.edge_tables import doubt_pairs
from boundlab.pools.readers.masks import lists_rows, names_a_split, splits_in_arrays
from boundlab.pools.readers.numbering import say_which, usual_first
from boundlab.pools.readers.words import key, listed, matching, option

_KINDS = {
    "features": re.compile(r"x|fea|feats?|features|attr(_matrix)?|attributes|node_feat(ures)?|embeddings?"),
    "graph": re.compile(r"w|a|adj(acency)?(_matrix)?|graph|network|affinity"),
    "gram": re.compile(r"k|gram|kernel|(gram|kernel)_matrix"),
}
_EDGES = re.compile(r"edge_index|edges|edge_list")
_NODE_MASK = re.compile(r"(train|val|test)_?masks?")
_EDGE_WEIGHTS = re.compile(r"edge_weights?|weights?|edge_attr")


def arrays_in_memory(given: Mapping[Any, Any], request: Request) -> dict[str, Matrix]:
    """The values as arrays. Those that will be left out are not converted, and so may be anything."""
    given = {str(name): value for name, value in given.items()}
    points = [name for pattern in (*_KINDS.values(), _EDGES) for name in matching(pattern, given)]
    used = {*points, *matching(words.LABEL_OR_Y, given), *matching(_EDGE_WEIGHTS, given), *filter(names_a_split, given)}
    used |= {"num_nodes", str(request.label), str(request.weight)}
    if set(points) <= set(request.ignore):  # then any matrix may hold the points
        used = set(given)
    used -= set(request.ignore)
    return {name: _as_array(name, value) if name in used else np.array(None) for name, value in given.items()}


def _as_array(name: str, given: Any) -> Matrix:
    """NumPy alone would turn nullable integers into floats, and NaN in a list of text into "nan"."""
    given = native(given)
    if sp.issparse(given) or np.ma.isMaskedArray(given):
        return given
    try:
        array = dense(given)
    except ValueError:
        raise InputError(f"The array {name!r} must be rectangular, got rows of different lengths.") from None
    listed_text = isinstance(given, list | tuple) and array.dtype.kind == "U"
    changed = listed_text or array.dtype != getattr(given, "dtype", array.dtype)
    return np.array(list(given), dtype=object) if changed and array.ndim == 1 else array


def array_contents(name: str, arrays: Mapping[str, Any], request: Request) -> Contents:
    found = Contents(name)
    ignored = [checks.choice("An array to ignore", str(each), arrays) for each in request.ignore]
    rest = {each: array for each, array in arrays.items() if each not in ignored}
    take_array_labels(rest, request, found)

    def take(pattern: re.Pattern[str], role: str) -> Any:
        chosen = _only(name, [each for each in matching(pattern, rest) if rest[each].ndim], role)
        return None if chosen is None else rest.pop(chosen)

    if (ends := take(_EDGES, "the edges")) is not None:
        if request.weight is None:
            weights = take(_EDGE_WEIGHTS, "the edge weights")
        else:
            weights = None if request.weight == "none" else rest.pop(checks.choice("weight", request.weight, rest))
        found.edges = _edges(name, ends, weights, of_pyg="edge_index" in map(key, arrays.keys() - ignored))
    found.parts = {kind: part for kind, names in _KINDS.items() if (part := take(names, f"the {kind}")) is not None}
    if not found.parts and found.edges is None:
        matrices = [each for each, a in rest.items() if a.ndim == 2 and min(a.shape) > 1 and "mask" not in key(each)]
        candidates = [each for each in matrices if not words.PREDICTED.fullmatch(key(each))]
        if (sole := SOLE if SOLE in rest else _only(name, candidates, "the points")) is None:
            raise InputError(
                f"{name} has no features (X), graph (W or edge_index) or Gram matrix (K). It has {listed(arrays)}."
            )
        found.matrix, has_labels = rest.pop(sole), found.labels is not None or request.label is not None
        if (
            request.kind == "graph"
            and found.matrix.ndim == 2
            and min(found.matrix.shape) == 2 < max(found.matrix.shape)
        ):
            found.matrix, found.edges = None, _edges(name, found.matrix, None, of_pyg=False)
        elif request.kind is None and not has_labels and isinstance(found.matrix, np.ndarray):
            doubt_pairs(name, found.matrix)
    elif list(found.parts) == ["features"] and found.edges is None and request.kind:
        found.matrix = found.parts.pop("features")

    if found.edges is not None and "num_nodes" in rest and rest["num_nodes"].size == 1:
        found.points = checks.count("num_nodes", rest.pop("num_nodes").item(), least=2)
    elif found.edges is not None:
        masks = [rest[each] for each in matching(_NODE_MASK, rest) if rest[each].ndim]
        found.points = max(masks[0].shape) if masks else None
    sized = [found.labels and found.labels.codes, found.matrix, *found.parts.values()]
    sizes = [array.shape[0] for array in sized if array is not None and array.ndim]
    if sizes := sizes or ([found.points] if found.points else []):
        if found.edges is not None and request.count_from is None and lists_rows(rest):
            _require_one_numbering(name, found.edges.ends, sizes[0])
        take_array_splits(rest, sizes[0], request, found)
    if rest or ignored:
        found.notes.append(f"left out {listed([*ignored, *rest])}")
    return found


def take_array_labels(rest: dict[str, Any], request: Request, found: Contents) -> None:
    """Move the labels from `rest` to `found`."""
    if request.label is None:
        label = _only(found.name, matching(words.LABEL_OR_Y, rest), "the labels")
    else:
        label = None if request.label == "none" else checks.choice("label", str(request.label), rest)
    if label is not None:
        first = request.first_row(found.name)
        found.take_labels(rest.pop(label), request, splits=lambda n: splits_in_arrays(rest, n, first=first)[0])


def take_array_splits(rest: dict[str, Any], n: int, request: Request, found: Contents) -> None:
    first = request.first_row(found.name)
    found.splits, used = splits_in_arrays(rest, n, first=first)
    if used:
        counted = " (rows counted from 1)" if first else ""
        found.notes.append(f"named splits from {listed(used)}{counted}: {', '.join(found.splits)}")
    for each in used:
        del rest[each]


def _only(name: str, candidates: list[str], role: str) -> str | None:
    if len(candidates) > 1:
        raise InputError(
            f"In {name}, {role} may be any of {listed(candidates)}. Leave out all but one: "
            f"{option('ignore', candidates[-1])}."
        )
    return candidates[0] if candidates else None


def _require_one_numbering(name: str, ends: Array, n: int) -> None:
    """If the edges do not count from where the format usually does, the lists of rows may not either."""
    first = usual_first(name)
    if ends.dtype.kind in "iuf" and ends.size and (ends.min() < first or ends.max() >= n + first):
        raise InputError(f"The edges of {name} do not count from {first}, so its lists of rows may not. {say_which()}")


def _edges(name: str, ends: Any, weights: Any, of_pyg: bool) -> Edges:
    """PyG's edge_index has a column for each edge and counts from 0. Other lists mostly have a row for each."""
    if not isinstance(ends, np.ndarray) or ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The edges must be a dense array of shape (2, edges) or (edges, 2), got {ends.shape}.")
    ends = ends if ends.shape[1] != 2 or (of_pyg and len(ends) == 2) else ends.T
    if weights is not None:
        weights = checks.numbers("The edge weights", weights).ravel()
        if len(weights) != ends.shape[1]:
            raise InputError(f"The lengths do not match: {ends.shape[1]:,} edges and {len(weights):,} weights.")
    first = usual_first(name)
    return Edges(ends.astype(str) if ends.dtype.kind == "S" else ends, weights, None if of_pyg and first else first)

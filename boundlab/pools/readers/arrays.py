"""Named arrays from a file, a dict or a graph object, and what each is for. Nothing is unpickled."""

import io
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense, native
from boundlab.core.errors import InputError
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import Contents, ListedEdges, ReadOptions, say_which, usual_first
from boundlab.pools.readers.edges import doubt_pairs
from boundlab.pools.readers.masks import lists_rows, names_a_split, splits_in_arrays
from boundlab.pools.readers.opening import TextFile, reading, require_within_limits, suffix
from boundlab.pools.readers.words import LABEL_OR_Y, PREDICTED, key, listed, matching, option

SOLE = "matrix"  # the name of the array in a file that holds just one
_DESCRIPTIVE = re.compile(r"meta(data)?|idx_to_.*|.*_(names|text)")  # pickled in some published files, and not needed
_HEAD = re.compile(rb"(?:[ \t\r]*(?:%[^\n]*)?\n)*[^\n]*\n?")  # the banner, comments and the line of sizes
_FORTRAN = bytes.maketrans(b"dD", b"ee")
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)  # a million lines have few shapes
_REAL = rb"(?:[-+]?(?:0+\.?0*|\.0+)(?:[eE][-+]?0+)?|-?(?i:nan|inf(?:inity)?))"
_VALUES = {"pattern": [], "integer": [rb"[-+]?0+"], "unsigned-integer": [rb"0+"], "complex": [_REAL, _REAL]}
_KINDS = {
    "features": re.compile(r"x|fea|feats?|features|attr(_matrix)?|attributes|node_feat(ures)?|embeddings?"),
    "graph": re.compile(r"w|a|adj(acency)?(_matrix)?|graph|network|affinity"),
    "gram": re.compile(r"k|gram|kernel|(gram|kernel)_matrix"),
}
_EDGES = re.compile(r"edge_index|edges|edge_list")
_NODE_MASK = re.compile(r"(train|val|test)_?masks?")
_EDGE_WEIGHTS = re.compile(r"edge_weights?|weights?|edge_attr")
_NAME = "the graph"
_OF_PYG = ("x", "y", "edge_index", "edge_weight", "edge_attr", "train_mask", "val_mask", "test_mask", "num_nodes")


def read_arrays(path: Path) -> dict[str, Any]:
    form = suffix(path)
    content = TextFile(path).read()
    with reading(path, f"a {form} file"):
        arrays = {".mat": _matlab, ".mtx": _matrix_market}.get(form, _numpy)(path.name, content)
        for array in filter(sp.issparse, arrays.values()):
            require_within_limits(path.name, *array.shape[:2])
            if hasattr(array, "check_format"):
                array.check_format(full_check=True)
    return {name: native(array) for name, array in arrays.items()}


def _numpy(name: str, content: bytes) -> dict[str, Any]:
    if not content.startswith((b"\x93NUMPY", b"PK")):
        raise InputError(f"{name} is not a NumPy file. Write it with numpy.save or numpy.savez; no pickle is loaded.")
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {SOLE: loaded}
        if {"format", "shape", "data"} <= set(loaded):
            return {SOLE: sp.load_npz(io.BytesIO(content))}
        arrays = {each: _member(loaded, each) for each in loaded}
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"{name} holds Python objects, which only unpickling could read, and that can run any code. Save numbers, "
            "text as y.astype(str), and a sparse matrix with scipy.sparse.save_npz."
        ) from None
    for stem in [each.removesuffix("indptr") for each in arrays if each.endswith(("_indptr", ".indptr"))]:
        *parts, shape = (arrays.pop(stem + part) for part in ("data", "indices", "indptr", "shape"))
        arrays[stem[:-1]] = sp.csr_array(tuple(parts), shape=tuple(shape))
    return arrays


def _member(archive: Any, name: str) -> Array:
    try:
        return np.asarray(archive[name])
    except ValueError:
        if _DESCRIPTIVE.fullmatch(name):
            return np.array(None)
        raise


def _matlab(name: str, content: bytes) -> dict[str, Any]:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        variables = loadmat(io.BytesIO(content), simplify_cells=True, spmatrix=False)
    except NotImplementedError:
        raise InputError(f"{name} is in MATLAB's -v7.3 format. Save it again with save(..., '-v7').") from None
    except MatReadError as error:
        raise ValueError(error) from None
    return {each: _matlab_array(value) for each, value in variables.items() if not each.startswith("__")}


def _matlab_array(value: Any) -> Matrix:
    if sp.issparse(value):
        return value
    array = np.asarray(value)
    if array.dtype == object:  # a cell array, in which '' and [] arrive as empty arrays
        for place, cell in np.ndenumerate(array):
            if isinstance(cell, np.ndarray) and not cell.size:
                array[place] = None
    return array


def _matrix_market(name: str, content: bytes) -> dict[str, Any]:
    """SciPy reads 1.5D-03 as 1.5 and fills a cut file with zeros, so the text is checked first."""
    from scipy.io import mminfo, mmread

    rows, columns, entries, form, field, symmetry = mminfo(io.BytesIO(content + b"\n"))
    require_within_limits(name, rows, columns)
    if entries > 2 * len(content):
        raise InputError(f"{name} declares {entries:,} entries, and is too short to hold them.")
    start = next(_HEAD.finditer(content)).end()
    head, body = content[:start], content[start:].translate(_FORTRAN)
    shapes = body.translate(_SHAPE).split(b"\n")
    cells = ([rb"0+", rb"0+"] if form == "coordinate" else []) + _VALUES.get(field, [_REAL])
    entry = re.compile(rb"\s*(?:%b\s*)?" % rb"\s+".join(cells))
    if faulty := [shape for shape in set(shapes) if not entry.fullmatch(shape)]:
        line = min(map(shapes.index, faulty)) + head.count(b"\n")
        text = content.split(b"\n")[line].decode(errors="replace").strip()
        raise InputError(f"Line {line + 1} of {name} is no entry of a {field} matrix in {form} form: {text!r:.60}.")
    if _ends_within_a_number(shapes):
        raise InputError(f"{name} may be cut short within its last number. If it is whole, add a line end.")
    if form == "array" and symmetry != "general":
        stored = rows * (rows - 1) // 2 + (0 if symmetry == "skew-symmetric" else rows)
        if (given := len(body.split())) != stored * len(cells):
            raise InputError(f"{name} needs {stored:,} values and has {given:,}: it is cut short or mislabeled.")
    matrix = mmread(io.BytesIO(head + body.rstrip() + b"\n"), spmatrix=False)
    if not sp.issparse(matrix):
        return {SOLE: matrix}
    summed = sp.csr_array(matrix)
    if summed.nnz < matrix.nnz and (symmetry != "general" or field == "pattern"):
        raise InputError(
            f"{name} has an entry twice, which would double it. List each once, and if it is symmetric one triangle."
        )
    return {SOLE: summed}


def _ends_within_a_number(shapes: list[bytes]) -> bool:
    """Whether there is no final line end, and the last value looks like no other but like the start of one."""
    if not shapes[-1] or shapes[-1][-1:].isspace():
        return False
    last = shapes[-1].split()[-1].lstrip(b"-")
    others = {shape.split()[-1].lstrip(b"-") for shape in set(shapes[:-1]) if shape.strip()}
    return last not in others and any(other.startswith(last) for other in others)


def arrays_in_memory(given: Mapping[Any, Any], options: ReadOptions) -> dict[str, Matrix]:
    """The values as arrays. Those that will be left out are not converted, and so may be anything."""
    given = {str(name): value for name, value in given.items()}
    points = [name for pattern in (*_KINDS.values(), _EDGES) for name in matching(pattern, given)]
    used = {*points, *matching(LABEL_OR_Y, given), *matching(_EDGE_WEIGHTS, given), *filter(names_a_split, given)}
    used |= {"num_nodes", str(options.label), str(options.weight)}
    if set(points) <= set(options.ignore):  # then any matrix may hold the points
        used = set(given)
    used -= set(options.ignore)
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


def array_contents(name: str, arrays: Mapping[str, Any], options: ReadOptions) -> Contents:
    found = Contents(name)
    ignored = [checks.choice("An array to ignore", str(each), arrays) for each in options.ignore]
    rest = {each: array for each, array in arrays.items() if each not in ignored}
    _take_labels(rest, options, found)

    def take(pattern: re.Pattern[str], role: str) -> Any:
        chosen = _only(name, [each for each in matching(pattern, rest) if rest[each].ndim], role)
        return None if chosen is None else rest.pop(chosen)

    if (ends := take(_EDGES, "the edges")) is not None:
        if options.weight is None:
            weights = take(_EDGE_WEIGHTS, "the edge weights")
        else:
            weights = None if options.weight == "none" else rest.pop(checks.choice("weight", options.weight, rest))
        found.edges = _edges(name, ends, weights, of_pyg="edge_index" in map(key, arrays.keys() - ignored))
    found.parts = {kind: part for kind, names in _KINDS.items() if (part := take(names, f"the {kind}")) is not None}
    if not found.parts and found.edges is None:
        matrices = [each for each, a in rest.items() if a.ndim == 2 and min(a.shape) > 1 and "mask" not in key(each)]
        candidates = [each for each in matrices if not PREDICTED.fullmatch(key(each))]
        if (sole := SOLE if SOLE in rest else _only(name, candidates, "the points")) is None:
            raise InputError(
                f"{name} has no features (X), graph (W or edge_index) or Gram matrix (K). It has {listed(arrays)}."
            )
        found.matrix = rest.pop(sole)
        has_labels = found.labels is not None or options.label is not None
        holds_pairs = found.matrix.ndim == 2 and min(found.matrix.shape) == 2 < max(found.matrix.shape)
        if options.kind == "graph" and holds_pairs:
            found.matrix, found.edges = None, _edges(name, found.matrix, None, of_pyg=False)
        elif options.kind is None and not has_labels and isinstance(found.matrix, np.ndarray):
            doubt_pairs(name, found.matrix)
    elif list(found.parts) == ["features"] and found.edges is None and options.kind:
        found.matrix = found.parts.pop("features")

    if found.edges is not None and "num_nodes" in rest and rest["num_nodes"].size == 1:
        found.points = checks.count("num_nodes", rest.pop("num_nodes").item(), least=2)
    elif found.edges is not None:
        masks = [rest[each] for each in matching(_NODE_MASK, rest) if rest[each].ndim]
        found.points = max(masks[0].shape) if masks else None
    sized = [found.labels and found.labels.codes, found.matrix, *found.parts.values()]
    sizes = [array.shape[0] for array in sized if array is not None and array.ndim]
    if sizes := sizes or ([found.points] if found.points else []):
        if found.edges is not None and options.count_from is None and lists_rows(rest):
            _require_one_numbering(name, found.edges.ends, sizes[0])
        _take_splits(rest, sizes[0], options, found)
    if rest or ignored:
        found.notes.append(f"left out {listed([*ignored, *rest])}")
    return found


def labels_in_arrays(path: Path, options: ReadOptions) -> Contents:
    found, arrays = Contents(path.name), read_arrays(path)
    _take_labels(arrays, replace(options, label=next(iter(arrays))) if len(arrays) == 1 else options, found)
    if found.labels is None:
        raise InputError(f"{path.name} has no array y or labels. It has {listed(arrays)}: {option('label', 'NAME')}.")
    _take_splits(arrays, len(found.labels.codes), options, found)
    return found


def _take_labels(rest: dict[str, Any], options: ReadOptions, found: Contents) -> None:
    if options.label is None:
        label = _only(found.name, matching(LABEL_OR_Y, rest), "the labels")
    else:
        label = None if options.label == "none" else checks.choice("label", str(options.label), rest)
    if label is not None:
        splits = partial(splits_in_arrays, rest, first=options.first_row(found.name))
        found.labels = parse_labels(rest.pop(label), options, found.notes, splits=lambda n: splits(n)[0])


def _take_splits(rest: dict[str, Any], n: int, options: ReadOptions, found: Contents) -> None:
    first = options.first_row(found.name)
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


def _edges(name: str, ends: Any, weights: Any, of_pyg: bool) -> ListedEdges:
    """PyG's edge_index has a column for each edge and counts from 0. Other lists mostly have a row for each."""
    if not isinstance(ends, np.ndarray) or ends.ndim != 2 or 2 not in ends.shape:
        raise InputError(f"The edges must be a dense array of shape (2, edges) or (edges, 2), got {ends.shape}.")
    ends = ends if ends.shape[1] != 2 or (of_pyg and len(ends) == 2) else ends.T
    if weights is not None:
        weights = checks.numbers("The edge weights", weights).ravel()
        if len(weights) != ends.shape[1]:
            raise InputError(f"The lengths do not match: {ends.shape[1]:,} edges and {len(weights):,} weights.")
    first = usual_first(name)
    return ListedEdges(
        ends.astype(str) if ends.dtype.kind == "S" else ends, weights, None if of_pyg and first else first
    )


def graph_contents(source: Any, options: ReadOptions) -> Contents | None:
    """None unless it is a graph of networkx or PyG. Both are known by their attributes, and never imported."""
    if all(hasattr(source, name) for name in ("nodes", "edges", "adj")):
        return _from_networkx(source, options)
    # A PyG dataset has the attributes of its graphs too, as they were before its transform.
    if hasattr(source, "transform") and hasattr(source, "__len__") and not hasattr(source, "keys"):
        count = len(source)
        if count != 1:
            raise InputError(f"A pool is one graph, and this dataset has {count:,}. Pass one of them: dataset[0].")
        return _from_pyg(source[0], options)
    return _from_pyg(source, options) if hasattr(source, "edge_index") or hasattr(source, "edge_types") else None


def _from_pyg(data: Any, options: ReadOptions) -> Contents:
    if getattr(data, "edge_index", None) is None:
        raise InputError(
            "A PyG object needs one edge_index, and this one has none. Convert a heterogeneous graph with "
            "to_homogeneous(), or pass a sparse adjacency matrix: Pool(X, y, graph=W)."
        )
    keys = getattr(data, "keys", ())
    names = dict.fromkeys([*_OF_PYG, *(keys() if callable(keys) else keys)])
    given = {name: value for name in names if (value := getattr(data, name, None)) is not None}
    if "edge_attr" in given and options.weight is None:
        several = math.prod(np.shape(given["edge_attr"])[1:]) > 1
        if several or "edge_weight" in given:  # then they are features of the edges, and no weights
            options = replace(options, ignore=(*options.ignore, "edge_attr"))
    return array_contents(_NAME, arrays_in_memory(given, options), options)


def _from_networkx(graph: Any, options: ReadOptions) -> Contents:
    """The rows are the nodes in the graph's own order, and each node attribute is read as an array of that name."""
    nodes = dict(graph.nodes(data=True))
    row_of, edges = {node: row for row, node in enumerate(nodes)}, list(graph.edges(data=True))
    names = dict.fromkeys(name for attributes in nodes.values() for name in attributes)
    arrays = {str(name): _column([attributes.get(name) for attributes in nodes.values()]) for name in names}
    if options.keep:
        kept = [checks.choice("An attribute to keep", str(name), arrays) for name in options.keep]
        columns = [checks.numbers(f"The attribute {name!r}", arrays.pop(name)) for name in kept]
        arrays["features"] = np.column_stack(columns)
    ends = np.array([(row_of[first], row_of[second]) for first, second, _ in edges], dtype=np.int64).reshape(-1, 2)
    arrays |= {"edge_index": ends.T, "num_nodes": np.array(len(nodes))}
    found = array_contents(_NAME, arrays, replace(options, weight="none"))
    assert found.edges is not None
    weights = _edge_weights([attributes for _, _, attributes in edges], options, found)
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


def _edge_weights(edges: list[dict[Any, Any]], options: ReadOptions, found: Contents) -> Array | None:
    """As in networkx, the attribute `weight` counts by default, and an edge without it has weight 1."""
    names = dict.fromkeys(str(name) for attributes in edges for name in attributes)
    if options.weight == "none" or (options.weight is None and "weight" not in names):
        if names:
            found.notes.append(f"unit weights: for one of {listed(names)} pass {option('weight', 'NAME')}")
        return None
    name = checks.choice("weight", options.weight or "weight", names)
    found.notes.append(f"edge weights from {name!r}")
    return checks.numbers("The edge weights", [attributes.get(name, 1) for attributes in edges])

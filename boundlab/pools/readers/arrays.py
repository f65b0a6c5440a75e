"""Named arrays from .npy, .npz, .mat and .mtx files. Nothing is unpickled."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, native
from boundlab.core.errors import InputError
from boundlab.pools.readers.opening import TextFile, reading, require_within_limits, suffix

SOLE = "matrix"  # the name of the array in a file that holds just one
_DESCRIPTIVE = re.compile(r"meta(data)?|idx_to_.*|.*_(names|text)")  # pickled in some published files, and not needed
_HEAD = re.compile(rb"(?:[ \t\r]*(?:%[^\n]*)?\n)*[^\n]*\n?")  # the banner, comments and the line of sizes
_FORTRAN = bytes.maketrans(b"dD", b"ee")
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)  # a million lines have few shapes
_REAL = rb"(?:[-+]?(?:0+\.?0*|\.0+)(?:[eE][-+]?0+)?|-?(?i:nan|inf(?:inity)?))"
_VALUES = {"pattern": [], "integer": [rb"[-+]?0+"], "unsigned-integer": [rb"0+"], "complex": [_REAL, _REAL]}


def read_arrays(path: str | Path) -> dict[str, Any]:
    """Each array of a file, dense or sparse, by name."""
    path = Path(path)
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
        arrays = {key: _member(loaded, key) for key in loaded}
    except ValueError as error:
        if "allow_pickle" not in str(error):
            raise
        raise InputError(
            f"{name} holds Python objects, which only unpickling could read, and that can run any code. Save numbers, "
            "text as y.astype(str), and a sparse matrix with scipy.sparse.save_npz."
        ) from None
    for stem in [key.removesuffix("indptr") for key in arrays if key.endswith(("_indptr", ".indptr"))]:
        *parts, shape = (arrays.pop(stem + part) for part in ("data", "indices", "indptr", "shape"))
        arrays[stem[:-1]] = sp.csr_array(tuple(parts), shape=tuple(shape))
    return arrays


def _member(archive: Any, key: str) -> Array:
    try:
        return np.asarray(archive[key])
    except ValueError:
        if _DESCRIPTIVE.fullmatch(key):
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
    return {key: _matlab_array(value) for key, value in variables.items() if not key.startswith("__")}


def _matlab_array(value: Any) -> Matrix:
    if sp.issparse(value):
        return value
    array = np.asarray(value)
    if array.dtype != object:
        return array
    # In a cell array, '' and [] arrive as empty arrays.
    cells = np.empty(array.size, dtype=object)
    for i, cell in enumerate(array.flat):
        cells[i] = None if isinstance(cell, np.ndarray) and not cell.size else cell
    return cells.reshape(array.shape)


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

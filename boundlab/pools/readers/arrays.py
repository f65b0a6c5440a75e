"""Named arrays from .npy, .npz, .mat and .mtx files. Nothing is unpickled."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, native
from boundlab.core.errors import InputError
from boundlab.pools.readers.matrix_market import read_matrix_market
from boundlab.pools.readers.opening import TextFile, reading, require_within_limits, suffix

SOLE = "matrix"  # the name of the array in a file that holds just one
_DESCRIPTIVE = re.compile(r"meta(data)?|idx_to_.*|.*_(names|text)")  # pickled in some published files, and not needed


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
    return {SOLE: read_matrix_market(name, content)}

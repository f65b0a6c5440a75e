"""The array types, converting what users hand in to them, and helpers for indexing rows."""

from collections.abc import Iterable
from decimal import Decimal
from importlib.util import find_spec
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Annotated[Any, "a 2-D NumPy array or a SciPy sparse array"]  # SciPy ships no types

TIE = 1e-9  # two scores or distances this close, relative to the larger, are equal
# Matrices arrive in single precision or printed to six digits; defects this small, relative, are rounding.
ROUNDING = 1e-6


def native(given: Any) -> Any:
    """What a user handed in, in the types of Python, NumPy, SciPy and pandas. Every array is taken through here.

    A tensor becomes an array, or a sparse one if it is sparse, also inside a list or a column. An Arrow table becomes a
    DataFrame, and a decimal a number. Complex numbers become real if their imaginary parts are rounding. Anything else
    stays as it is.
    """
    if type(given) in (list, tuple):
        return [native(item) for item in given] if _any_to_convert(given) else given
    if isinstance(given, Decimal):
        return int(given) if given.as_tuple().exponent == 0 else float(given)
    if _is_tensor(type(given)):
        given = _from_tensor(given.detach().cpu())
    elif hasattr(type(given), "to_pandas") and find_spec("pyarrow"):
        given = given.to_pandas()
    kind = getattr(getattr(given, "dtype", None), "kind", None)
    holds_objects = kind == "O" and given.ndim == 1 and str(given.dtype) not in ("str", "string", "category")
    if holds_objects and _any_to_convert(np.asarray(given)):
        return given.astype(object).map(native) if hasattr(given, "map") else np.frompyfunc(native, 1, 1)(given)
    if kind == "c" and given.size and abs(np.imag(given)).max() <= ROUNDING * abs(np.real(given)).max():
        return given.map(np.real) if hasattr(given, "map") else given.real
    return given


def dense(given: Any) -> Array:
    """Like `native`, where only a NumPy array will do."""
    if type(given) is not np.ndarray:
        given = native(given)
        given = np.asarray(given.toarray() if hasattr(type(given), "toarray") else given)
    return np.asarray(native(given)) if given.dtype.kind in "cO" else given


def _any_to_convert(items: Iterable[Any]) -> bool:
    kinds = set(map(type, items))
    if any(kind is Decimal or _is_tensor(kind) for kind in kinds):
        return True
    return bool(kinds & {list, tuple}) and any(_any_to_convert(row) for row in items if isinstance(row, list | tuple))


def _is_tensor(kind: type) -> bool:
    """PyTorch is known by its attributes, and never imported. A PyG graph can be detached too."""
    return hasattr(kind, "detach") and hasattr(kind, "numpy")


def _from_tensor(tensor: Any) -> Any:
    if "sparse" in str(getattr(tensor, "layout", "")):
        return _from_sparse_tensor(tensor) if tensor.ndim == 2 else _from_tensor(tensor.to_dense())
    if any(name in str(getattr(tensor, "dtype", "")) for name in ("bfloat16", "float8")):  # NumPy lacks these
        tensor = tensor.float()
    return tensor.numpy()[()]


def _from_sparse_tensor(tensor: Any) -> Matrix:
    import scipy.sparse as sp

    entries = tensor.to_sparse_coo().coalesce()
    places, values = entries.indices().numpy(), _from_tensor(entries.values())
    if values.ndim == 2:  # it stores whole rows
        rows, columns = np.nonzero(values)
        places, values = (places[0, rows], columns), values[rows, columns]
    values = values.astype(np.float32) if values.dtype == np.float16 else values  # SciPy lacks this one
    return sp.csr_array((values, tuple(places)), shape=tuple(tensor.shape))


def complement_mask(rows: Array, n: int) -> Array:
    """For (B, m) indices, a (B, n) mask that is true on the rest of range(n)."""
    others = np.ones((len(rows), n), dtype=bool)
    np.put_along_axis(others, rows, False, axis=1)
    return others


def complement(rows: Array, n: int) -> Array:
    """For each line of indices, the rest of range(n), ascending."""
    return np.nonzero(complement_mask(rows, n))[1].reshape(len(rows), -1)


def slices(count: int, size: int) -> list[slice]:
    """Cut range(count) into slices of this size, or of 1 if the size is 0. The last may be shorter."""
    size = max(1, size)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]

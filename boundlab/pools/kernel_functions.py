"""Calling a user's kernel function, in either of scikit-learn's conventions: on two matrices, or on two rows."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.errors import InputError


def function_name(function: Callable[..., Any]) -> str:
    """Its name and settings, without a memory address."""
    if isinstance(function, partial):
        settings = ", ".join(f"{name}={value!r:.40}" for name, value in function.keywords.items())
        return f"{function_name(function.func)}({settings})"
    plain = type(function).__name__ if type(function).__repr__ is object.__repr__ else repr(function)
    return getattr(function, "__name__", plain)


def kernel_values(function: Callable[..., Any], A: Matrix, B: Matrix) -> Array:
    """The function's value for each row of A and each row of B. It is handed copies."""
    if not _takes_matrices(function, B):
        right = _rows(B)
        return np.array([dense([function(x.copy(), z.copy()) for z in right]).ravel() for x in _rows(A)])
    # A Gaussian process's WhiteKernel is zero between two matrices, even if they are the same.
    alone = A is B and _accepts_one_argument(function)
    values = dense(function(A.copy()) if alone else function(A.copy(), B.copy()))
    if values.shape != (wanted := (A.shape[0], B.shape[0])):
        raise InputError(
            f"The kernel {function_name(function)} must give a matrix of shape {wanted}, got {values.shape}."
        )
    return values


def _takes_matrices(function: Callable[..., Any], X: Matrix) -> bool:
    """Try it on a few rows. Their numbers differ from each other and from X's width, so no shape fits by chance."""
    sizes = (4, 5) if X.shape[1] in (2, 3) else (2, 3)
    A, B = (X[np.arange(size) % X.shape[0]] for size in sizes)
    if (on_matrices := _outcome(function, A, B)) == sizes:
        return True
    if (on_rows := _outcome(function, _rows(A)[0], _rows(B)[1])) in ((), (1,), (1, 1)):
        return False
    first, second = (f"has shape {each}" if isinstance(each, tuple) else each for each in (on_matrices, on_rows))
    raise InputError(
        f"The kernel {function_name(function)} must give a matrix of shape {sizes} for matrices of {sizes[0]} and "
        f"{sizes[1]} rows, or a number for two rows. The first {first}, and the second {second}."
    )


def _outcome(function: Callable[..., Any], first: Matrix, second: Matrix) -> tuple[int, ...] | str:
    """The shape of its value, or how it failed."""
    try:
        return dense(function(first.copy(), second.copy())).shape
    except Exception as error:  # a function of the other convention may fail in any way
        return f"raises {type(error).__name__} ({error!s:.150})"


def _rows(X: Matrix) -> list[Matrix]:
    return [X[[i]] for i in range(X.shape[0])] if sp.issparse(X) else list(X)


def _accepts_one_argument(function: Callable[..., Any]) -> bool:
    try:
        second = list(inspect.signature(function).parameters.values())[1]
    except (ValueError, IndexError):  # compiled, or it takes *arguments
        return False
    return second.default is None

"""The decorators for inner loops that NumPy cannot batch. Importing this module imports Numba."""

import logging
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from boundlab.core.progress import Forecast
from boundlab.core.source_digest import source_digest

Function = TypeVar("Function", bound=Callable[..., Any])
_REORDERED = {"reassoc", "contract", "nsz"}


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and cache on disk. Arithmetic happens in the order written."""
    options.setdefault("_nrt", True)  # or it would be inherited from the first caller
    compile_ = partial(
        numba.njit,
        function,
        nogil=True,
        no_cfunc_wrapper=True,
        error_model="numpy",
        pipeline_class=_Announcing,
        **options,
    )
    digest = source_digest(function.__module__)
    if digest is None:
        return cast(Function, compile_())
    # Numba builds in helpers and constants from other files, but watches only the function's own. It names its cache
    # files after the function, so with the digest in that name it finds only what was compiled from these sources.
    function.__qualname__ += f"_{digest}"
    try:
        return cast(Function, compile_(cache=True))
    except RuntimeError:  # neither the install nor the home folder can be written to
        return cast(Function, compile_())


def in_place(function: Function) -> Function:
    """Like `compiled`, for a function that neither allocates nor returns an array.

    It counts no references, which can take half the time of a loop over short arrays, and more between threads.
    """
    return compiled(function, _nrt=False)


def inner(function: Function, fastmath: set[str] | bool = False) -> Function:
    """Like `in_place`, for a helper of compiled functions. It is quicker to compile, and its callers cache it."""
    options = {"error_model": "numpy", "fastmath": fastmath, "_nrt": False, "no_cfunc_wrapper": True}
    return cast(Function, register_jitable(**options)(function))


def inner_vectorized(function: Function) -> Function:
    return inner(function, _REORDERED)


def vectorized(function: Function) -> Function:
    """Like `in_place`, but sums and products may be reordered and fused to use SIMD."""
    return compiled(function, _nrt=False, fastmath=_REORDERED)


class _Announcing(Compiler):
    """Numba's compiler, for our functions alone. It does not run for one that the cache holds."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        _announce_once()
        result = super().compile_extra(func)
        Forecast.last_compiled = time.monotonic()
        return result


@cache
def _announce_once() -> None:
    logging.getLogger("boundlab").info("Compiling inner loops. This happens once; later runs use the cache.")

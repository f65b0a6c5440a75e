"""The decorator for inner loops that NumPy cannot batch. Importing this module imports Numba."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and cache on disk. Arithmetic happens in the order written."""
    compile_ = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return cast(Function, compile_(cache=True))
    except RuntimeError:  # neither the install nor the home folder can be written to
        return cast(Function, compile_())


def vectorized(function: Function) -> Function:
    """Like `compiled`, but sums and products may be reordered and fused to use SIMD."""
    return compiled(function, fastmath={"reassoc", "contract", "nsz"})


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("boundlab"):
            self.announced = True
            logging.getLogger("boundlab").info("Compiling inner loops. This happens once; later runs use the cache.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())

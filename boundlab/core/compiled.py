"""The decorator for inner loops that NumPy cannot batch. Importing this module imports Numba."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile on first use and cache on disk. Arithmetic happens in the order written."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def vectorized(function: Function) -> Function:
    """Like `compiled`, but sums may be reordered and fused to use SIMD. NaN and infinity keep their meaning."""
    return cast(Function, numba.njit(fastmath={"reassoc", "contract", "nsz"}, **_OPTIONS)(function))


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("boundlab"):
            self.announced = True
            logging.getLogger("boundlab").info("Compiling inner loops. This happens once; later runs use the cache.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())

"""End worker processes when their parent ends, even if it is killed."""

import multiprocessing
import os
import threading
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection, wait
from typing import Any


def lifeline_options(backend: Any) -> dict[str, Any]:
    """Keywords for `joblib.Parallel`. Threads and Dask, which start no processes of ours, ignore them."""
    configured = backend.backend_kwargs  # the user's own initializer still runs
    reader, _ = _pipe()
    return {
        "initializer": _start_worker,
        "initargs": (reader, configured.get("initializer"), configured.get("initargs", ())),
    }


@cache
def _pipe() -> tuple[Connection, Connection]:
    """Only this process holds the writing end, so the system closes the pipe when this process ends."""
    return multiprocessing.Pipe(duplex=False)


def _start_worker(reader: Connection, initializer: Callable[..., None] | None, arguments: tuple[Any, ...]) -> None:
    threading.Thread(target=_exit_when_closed, args=(reader,), daemon=True).start()
    if initializer is not None:
        initializer(*arguments)


def _exit_when_closed(reader: Connection) -> None:
    wait([reader])
    os._exit(1)

"""Whether numbers that stand for rows count from 0 or from 1."""

from pathlib import Path

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.readers.opening import suffix
from boundlab.pools.readers.words import either_option


def usual_first(name: str) -> int:
    """Where a container of arrays counts from: MATLAB from 1, NumPy and Python from 0."""
    return int(suffix(Path(name)) == ".mat")


def first_number(what: str, numbers: Array, n: int, *, stated: int | None, usual: int | None) -> int:
    """The number of the first of n rows: as stated, else as a 0 or an n shows, else as is usual in the format."""
    if stated is not None:
        return stated
    if numbers.min() <= 0:
        return 0
    if numbers.max() >= n:
        return 1
    if usual is None:
        raise InputError(f"{what} may count from 0 or from 1, since neither 0 nor {n} is among them. {say_which()}")
    return usual


def say_which() -> str:
    return f"Pass {either_option('count_from', 0, 1)}."

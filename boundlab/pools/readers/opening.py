"""Opening a file, and the limits on what it may claim to hold."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO
from zipfile import BadZipFile

from boundlab.core.errors import InputError

MAX_POINTS = 20_000_000
MAX_FEATURES = 100_000_000

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_NOT_READ = {
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".pth", ".joblib"), "a pickle, and loading one can run any code"),
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a workbook"),
    **dict.fromkeys(
        (".parquet", ".feather", ".h5", ".hdf5", ".rds", ".rdata", ".json", ".jsonl", ".arff", ".zip"),
        "in a format that boundlab does not read",
    ),
}


def suffix(path: Path) -> str:
    """The format's extension, in lower case, beneath that of any compression."""
    name = Path(path.name.lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


def holds_arrays(path: str | Path) -> bool:
    return suffix(Path(path)) in (".npy", ".npz", ".mat", ".mtx")


def open_bytes(path: Path) -> BinaryIO:
    """The file, uncompressed."""
    if not os.path.isfile(path):
        exists = os.path.exists(path)
        raise InputError(f"{path} is a folder or a pipe, not a file." if exists else f"There is no file {path}.")
    if what := _NOT_READ.get(suffix(path)):
        raise InputError(f"{path.name} is {what}. Save the data as CSV, or with numpy.savez.")
    return _OPENERS.get(path.suffix.lower(), open)(path, "rb")


def open_text(path: Path) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding="utf-8-sig", newline="")


def read_bytes(path: Path, limit: int = -1) -> bytes:
    """A file's content, or its start, without a byte-order mark."""
    with reading(path, "a file"), open_bytes(path) as file:
        content = file.read(limit).removeprefix(codecs.BOM_UTF8)
    if not content or content.isspace():
        raise InputError(f"{path.name} is empty.")
    return content


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into one message."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as UTF-8 (in Excel: 'CSV UTF-8').") from None
    except (
        *(ValueError, TypeError, LookupError, OverflowError, EOFError, OSError, MemoryError),
        *(BadZipFile, zlib.error, lzma.LZMAError),
    ) as error:
        raise InputError(f"{path.name} cannot be read as {form}: {str(error).strip().rstrip('.'):.200}.") from None


def require_size(name: str, points: int, features: int = 1) -> None:
    """Refuse a declared size before any memory is spent on it."""
    for size, limit, what in ((points, MAX_POINTS, "points"), (features, MAX_FEATURES, "features")):
        if size > limit:
            raise InputError(
                f"{name} calls for {size:,} {what}, and the limit is {limit:,}. "
                f"Number the {what} consecutively, or take a sample."
            )

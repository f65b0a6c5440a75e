"""Opening a file, and the limits on what it may claim to hold."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import zlib
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, TextIO
from zipfile import BadZipFile

from boundlab.core.errors import InputError
from boundlab.pools.readers.words import option

MAX_POINTS = 20_000_000
MAX_FEATURES = 100_000_000
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
TYPED = (*PARQUET, ".jsonl", ".ndjson")  # tables that say which cells are numbers

Holds = Literal["edges", "labels"] | None  # what a table is known to be before it is read

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_A_PICKLE = "a pickle, and loading one can run any code"
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_NOT_READ = {
    **dict.fromkeys((".pkl", ".pickle", ".pt", ".pth", ".joblib"), _A_PICKLE),
    **dict.fromkeys((".xls", ".ods"), "a workbook that is not .xlsx"),
    **dict.fromkeys(
        (".feather", ".h5", ".hdf5", ".rds", ".rdata", ".json", ".zip"),
        "in a format that boundlab does not read",
    ),
}


def suffix(path: str | Path) -> str:
    """The format's extension, in lower case, beneath that of any compression."""
    name = Path(str(path).lower())
    return (name.with_suffix("") if name.suffix in _OPENERS else name).suffix


def holds_arrays(path: str | Path) -> bool:
    return suffix(path) in (".npy", ".npz", ".mat", ".mtx")


def open_bytes(path: Path) -> BinaryIO:
    if not os.path.isfile(path):
        exists = os.path.exists(path)
        raise InputError(f"{path} is a folder or a pipe, not a file." if exists else f"There is no file {path}.")
    opener = _OPENERS.get(path.suffix.lower(), open)
    with opener(path, "rb") as file:
        what = _A_PICKLE if file.read(2) in _PICKLE_STARTS else _NOT_READ.get(suffix(path))
    if what:
        raise InputError(f"{path.name} is {what}. Save the data as CSV, or with numpy.savez.")
    return opener(path, "rb")


@dataclass(frozen=True)
class TextFile:
    """Text in UTF-8: the file itself, or `content` if it was decoded or converted. A format may tell more."""

    path: Path
    content: bytes | None = None
    converted: bool = False  # whether `content` is CSV that stands for another format
    lines_above: int = 0  # how many more lines the file has above its rows than `content` does
    header: bool | None = None
    label: str | None = None  # the column that the format takes for the labels
    label_set: tuple[str, ...] = ()  # columns that may, all together, be the labels of multi-label data
    holds: Holds = None
    points: Container[str] = ()  # names that start a row of data

    @classmethod
    def decoded(cls, path: Path, encoding: str | None) -> "TextFile":
        if encoding is None:
            return cls(path)
        with reading(path, f"{encoding} text"), open_bytes(path) as file:
            return cls(path, file.read().decode(encoding).encode())

    @property
    def name(self) -> str:
        return self.path.name

    def open_bytes(self) -> BinaryIO:
        return open_bytes(self.path) if self.content is None else io.BytesIO(self.content)

    def open_text(self) -> TextIO:
        return io.TextIOWrapper(self.open_bytes(), encoding="utf-8-sig", newline="")

    def read(self, limit: int = -1) -> bytes:
        """The content, or its start, without a byte-order mark."""
        with reading(self.path, "a file"), self.open_bytes() as file:
            content = file.read(limit).removeprefix(codecs.BOM_UTF8)
        if not content or content.isspace():
            raise InputError(f"{self.name} is empty.")
        return content


def not_text(name: str, encoding: str = "UTF-8") -> InputError:
    return InputError(
        f"{name} is not {encoding} text. Name its encoding, as with {option('encoding', 'cp1252')} or utf-16; "
        "a file of arrays ends in .npy, .npz or .mat."
    )


@contextmanager
def reading(path: Path, form: str) -> Iterator[None]:
    """Turn a library's complaint about a damaged file into one message."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise not_text(path.name, error.encoding.upper()) from None
    except ImportError:
        raise InputError(f"{path.name} is {form}. To read it, run: pip install 'boundlab[files]'") from None
    except (
        *(ValueError, TypeError, LookupError, OverflowError, EOFError, OSError, MemoryError),
        *(BadZipFile, SyntaxError, zlib.error, lzma.LZMAError),
    ) as error:
        raise InputError(f"{path.name} cannot be read as {form}: {str(error).strip().rstrip('.'):.200}.") from None


def require_within_limits(name: str, points: int, features: int = 1) -> None:
    """Refuse a declared size before any memory is spent on it."""
    for size, limit, what in ((points, MAX_POINTS, "points"), (features, MAX_FEATURES, "features")):
        if size > limit:
            raise InputError(
                f"{name} calls for {size:,} {what}, and the limit is {limit:,}. "
                f"Number the {what} consecutively, or take a sample."
            )

"""Where a file may go, and how it is written. Light enough for a command to check its paths before it starts work."""

import os
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

from boundlab.core.errors import InputError

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
TABLE_FORMATS = {".tex": "latex", ".md": "markdown", ".csv": "csv"}
PARTIAL = ".partial"  # ends the name of a file that is still being written


def output_path(what: str, given: str | os.PathLike[str], suffixes: Collection[str]) -> Path:
    """The path, if it has one of the suffixes and can be written. Nothing is created."""
    path = Path(given).expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name of a {what} must end in one of {', '.join(suffixes)}; got {str(given)!r}.")
    if obstacle := _obstacle(path):
        raise InputError(f"The {what} cannot go to {path}: {obstacle}. Choose another path.")
    return path


def data_beside(figure: Path) -> Path:
    """The checked path of a figure's data. Not NAME.csv or NAME.data.csv: either may well be the figure's pool."""
    return output_path("figure's data", figure.with_suffix(".plot-data.csv"), [".csv"])


def real(path: Path) -> Path:
    """The absolute path with its links followed. Unlike `Path.resolve`, it accepts a loop of links."""
    return Path(os.path.realpath(path))


def write(path: Path, content: bytes) -> None:
    """Write all of the content, or leave the earlier file as it was. Missing folders are made.

    A link is followed, and a file that is replaced keeps its permissions. An OSError names `path`.
    """
    try:
        if _is_stream(path):
            path.write_bytes(content)
        else:
            _replace(real(path), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def _replace(target: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{uuid.uuid4().hex}{PARTIAL}")  # the target's name may leave no room for a suffix
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Whether it is a named pipe or a device, which holds no earlier content and must not be replaced."""
    return path.is_fifo() or path.is_char_device()


def _obstacle(path: Path) -> str | None:
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        return f"{path} is not a writable file"
    if _is_stream(path):
        return None
    folder = next(place for place in real(path).parents if place.exists())
    return None if folder.is_dir() and os.access(folder, os.W_OK) else f"{folder} is not a writable folder"

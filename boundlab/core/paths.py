"""Where a figure or a table goes. Light enough for a command to check its paths before it starts work."""

import os
from collections.abc import Collection
from pathlib import Path

from boundlab.core.errors import InputError

FIGURE_SUFFIXES = (".pdf", ".svg", ".png")
TABLE_FORMATS = {".tex": "latex", ".md": "markdown", ".csv": "csv"}


def output_path(what: str, given: str | os.PathLike[str], suffixes: Collection[str]) -> Path:
    """The path, if it has one of the suffixes and can be written. Nothing is created."""
    path = Path(given).expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(f"The name of a {what} must end in one of {', '.join(suffixes)}; got {str(given)!r}.")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
        kind = "file" if nearest == path else "folder"
        raise InputError(f"The {what} cannot go to {path}: {nearest} is not a writable {kind}. Choose another path.")
    return path


def data_beside(figure: Path) -> Path:
    """Not NAME.csv or NAME.data.csv: either may well be the pool that the figure is about."""
    return figure.with_suffix(".plot-data.csv")


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

"""Hashes of our own source, by which compiled code and stored runs notice an upgrade or an edit."""

import ast
import hashlib
import threading
import time
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from boundlab.core import IMPORTED_AT

_ROOT = Path(__file__).parents[2]
_PARSING = threading.Lock()


def syntax_tree(source: str | bytes, mode: str = "exec") -> Any:
    """`ast.parse`, for one thread at a time: on Python 3.11 it fails when two are inside it."""
    with _PARSING:
        return ast.parse(source, mode=mode)


def source_digest(module: str) -> str | None:
    """A hash of a module and of all our modules that it imports, directly or not.

    None if the files do not show what is running: they are absent, or changed after boundlab was imported.
    """
    own = _file(module)
    if own is None:
        return None
    files, waiting = set(), {own}
    while waiting:
        files |= waiting
        waiting = {imported for file in waiting for imported in _imported_files(file)} - files
    return _digest(files)


def package_digest() -> str:
    """A hash of the whole package. If the files do not show what is running, it matches this process alone."""
    return _digest(set(_ROOT.glob("boundlab/**/*.py"))) or f"edited after {IMPORTED_AT}"


def _digest(files: set[Path]) -> str | None:
    sources = [file.read_bytes() for file in sorted(files)]
    if any(map(_changed_since_import, files)):
        return None
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]


def _file(module: str) -> Path | None:
    if module.partition(".")[0] != "boundlab":
        return None
    stem = _ROOT.joinpath(*module.split("."))
    return next((file for file in (stem / "__init__.py", stem.with_suffix(".py")) if file.is_file()), None)


@cache
def _imported_files(file: Path) -> set[Path]:
    package = ".".join(file.parent.relative_to(_ROOT).parts)
    modules = []
    for node in ast.walk(syntax_tree(file.read_bytes())):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            modules += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return set(filter(None, map(_file, modules)))


def _changed_since_import(file: Path) -> bool:
    status = file.stat()  # an installer may keep the time of modification, but not that of the change of status
    return any(IMPORTED_AT < moment <= time.time() for moment in (status.st_mtime, status.st_ctime))

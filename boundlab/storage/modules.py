"""The user's own modules, as opposed to Python's and the installed ones, and whether they were edited."""

import ast
import functools
import hashlib
import importlib.util
import sys
import sysconfig
import traceback
from collections.abc import Collection, Mapping
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from boundlab.core.source_digest import syntax_tree

_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_SCRIPT = ("__main__", "__mp_main__")


def is_ours(module: str) -> bool:
    return module.partition(".")[0] == "boundlab"


def is_installed(module: str) -> bool:
    """Whether a module is ours, Python's or an installed package's, and so not one that the user is editing."""
    if is_ours(module) or module in sys.builtin_module_names:
        return True
    file = _loaded_from(module) or ""
    in_library = file.startswith(_STANDARD_LIBRARY) or "site-packages" in file or "dist-packages" in file
    return module not in _SCRIPT and in_library


def calling_modules() -> set[str]:
    """The script, and the modules through which it has called boundlab. They hold settings such as the splits."""
    return {*_SCRIPT, *(frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))}


def loaded_sources(besides: Collection[str] = ()) -> dict[str, str]:
    """A hash of the source of each of the user's modules that this process has loaded."""
    names = [name for name in list(sys.modules) if name not in besides and not is_installed(name)]
    hashes = {name: _source_hash(_loaded_from(name)) for name in names}
    return {name: digest for name, digest in hashes.items() if digest}


def edited(recorded: Mapping[str, str]) -> list[str]:
    """Those of the recorded modules whose source is now another. None is imported to find out."""
    hashes = {name: _source_hash(_loaded_from(name) or _would_load_from(name)) for name in recorded}
    return [name for name, digest in hashes.items() if digest and digest != recorded[name]]


def _loaded_from(module: str) -> str | None:
    # Not getattr: a lazy module would load itself to answer.
    namespace = getattr(sys.modules.get(module), "__dict__", {})
    return file if isinstance(file := namespace.get("__file__"), str) else None


def _would_load_from(module: str) -> str | None:
    top, *inner = module.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        return None
    for name in inner:
        spec = spec and PathFinder.find_spec(name, list(spec.submodule_search_locations or ()))
    return spec.origin if spec else None


def _source_hash(file: str | None) -> str | None:
    return _syntax_hash(Path(file).read_bytes()) if file and Path(file).is_file() else None


@functools.lru_cache(maxsize=1024)
def _syntax_hash(content: bytes) -> str:
    """Comments and layout do not count. A file that is not Python, such as a compiled module, counts whole."""
    with suppress(SyntaxError, ValueError, RecursionError):
        content = ast.dump(syntax_tree(content)).encode()
    return hashlib.sha256(content).hexdigest()

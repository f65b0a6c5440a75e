"""Recognizing the same job in another process: hashes of what a value is and does, and of the user's modules."""

import ast
import functools
import hashlib
import importlib.util
import sys
import sysconfig
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

import numpy as np

from boundlab.core.errors import InputError
from boundlab.core.source_digest import syntax_tree

_WAYS_TO_OWN_MODULE = ({"globals"}, {"sys", "modules"}, {"__main__"})
_MEMOIZED = type(functools.cache(id))
# What Python writes into a class by itself, and what says nothing about its behavior.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__slotnames__", "__firstlineno__", "__annotations__"),
    *("__dataclass_fields__", "__dataclass_params__", "__annotate_func__", "__annotations_cache__", "__repr__"),
    *("_abc_impl", "__orig_bases__", "__parameters__"),
}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_SCRIPT = ("__main__", "__mp_main__")


def fingerprint(value: object) -> str:
    """SHA-256 over data by content, and over a function by its code, defaults, closure and the globals that it uses.

    File names, line numbers and comments do not count. The walk stops at the names of installed packages.
    """
    return Fingerprint(value).digest


class Fingerprint:
    """The `digest` of a value, and whether the value holds any of the user's own code."""

    def __init__(self, value: object) -> None:
        self._seen: dict[int, tuple[Any, bytes]] = {}  # holding the object keeps its id from being reused
        try:
            self.digest = self._hashed(value).hex()
        except RecursionError:
            raise InputError(
                "The learner's objects are nested too deeply to fingerprint. Run it without out=."
            ) from None
        self.holds_users_code = any(_is_users_code(item) for item, _ in self._seen.values())
        self._seen.clear()

    def _hashed(self, item: Any) -> bytes:
        if item is None or type(item) in (bool, int, float, complex, str):
            return hashlib.sha256(ascii(item).encode()).digest()
        if isinstance(item, bytes | bytearray | memoryview):
            return hashlib.sha256(item).digest()
        if id(item) not in self._seen:
            self._seen[id(item)] = item, b"cycle"
            parts = [self._hashed(part) for part in _parts(item)]
            ordered = sorted(parts) if isinstance(item, set | frozenset) else parts
            self._seen[id(item)] = item, hashlib.sha256(b"".join([type(item).__name__.encode(), *ordered])).digest()
        return self._seen[id(item)][1]


def _is_users_code(item: object) -> bool:
    if isinstance(item, FunctionType):
        return not _is_installed(item.__globals__.get("__name__", ""))
    if isinstance(item, ModuleType):
        return not _is_installed(item.__name__)
    return isinstance(item, type) and not _is_installed(item.__module__)


def _parts(item: Any) -> Any:
    if type(item) in (list, tuple, set, frozenset):
        return item
    if type(item) in (dict, MappingProxyType):
        return item.items()
    if isinstance(item, np.ndarray | np.generic):
        return _array_parts(item)
    if isinstance(item, ModuleType):
        return [item.__name__, None if _is_installed(item.__name__) else _definitions(vars(item))]
    if isinstance(item, CodeType):
        return item.co_code, item.co_consts, item.co_names, item.co_varnames, item.co_exceptiontable
    if isinstance(item, FunctionType):
        return _function_parts(item)
    if isinstance(item, MethodType):
        return item.__func__, item.__self__
    if isinstance(item, type):
        return _class_parts(item)
    if isinstance(item, property):
        return [item.fget]
    if isinstance(item, functools.cached_property):
        return [item.func]
    if isinstance(item, staticmethod | classmethod | _MEMOIZED) or hasattr(type(item), "typeof_pyval"):  # or Numba's
        return [item.__wrapped__]
    if _is_ours(type(item).__module__) and hasattr(item, "__dict__"):
        return [(name, value) for name, value in (item.__getstate__() or {}).items() if not _is_cache(type(item), name)]
    return _reduced(item)


def _array_parts(array: Any) -> tuple[Any, ...]:
    if array.dtype.hasobject:
        return array.shape, array.tolist()
    return array.dtype.str, array.shape, np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _class_parts(kind: type) -> list[Any]:
    if _is_ours(kind.__module__):
        return [kind.__qualname__]
    if _is_installed(kind.__module__):
        package = sys.modules.get(kind.__module__.partition(".")[0])
        return [kind.__qualname__, str(getattr(package, "__version__", ""))]
    return [kind.__qualname__, kind.__bases__, {k: member for k, member in vars(kind).items() if k not in _BOOKKEEPING}]


def _function_parts(function: FunctionType) -> Iterator[Any]:
    code, home = function.__code__, function.__globals__.get("__name__", "")
    yield code.co_qualname if _is_ours(home) else code
    yield function.__defaults__, function.__kwdefaults__
    values = []
    for cell in function.__closure__ or ():
        try:
            values.append(cell.cell_contents)
        except ValueError:  # not assigned yet
            values.append(None)
    yield values
    if not _is_installed(home):
        names = sorted({name for inner in _nested(code) for name in inner.co_names})
        used = {name: function.__globals__[name] for name in names if name in function.__globals__}
        yield used, vars(function)
        if any(way.issubset(names) for way in _WAYS_TO_OWN_MODULE):
            yield _definitions(function.__globals__)
        modules = [*values, *used.values()]
        for module in modules:  # `helpers.smooth(...)` depends on smooth, not on the name "helpers"
            if isinstance(module, ModuleType) and not _is_installed(module.__name__):
                members = {name: vars(module)[name] for name in names if name in vars(module)}
                modules += [
                    m for m in members.values() if isinstance(m, ModuleType) and all(m is not k for k in modules)
                ]
                yield members


def _nested(code: CodeType) -> list[CodeType]:
    return [code, *(each for inner in code.co_consts if isinstance(inner, CodeType) for each in _nested(inner))]


def _definitions(namespace: dict[str, Any]) -> dict[str, Any]:
    """The code that a module defines. Any of it may be looked up by a name that is only known at run time."""
    found: dict[str, Any] = {}
    for name, member in sorted(namespace.items()):
        if isinstance(member, FunctionType) and member.__globals__ is namespace:
            found[name] = member.__code__
        elif isinstance(member, type) and member.__module__ == namespace.get("__name__"):
            found[name] = [method.__code__ for method in vars(member).values() if isinstance(method, FunctionType)]
    return found


def _reduced(item: Any) -> list[Any]:
    """The recipe by which Python would copy the object: its class, arguments and state."""
    import scipy.sparse

    if scipy.sparse.issparse(item):  # its state has flags that change when it is merely read
        rows = item.tocsr().sorted_indices()
        return [rows.shape, rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data]
    try:
        recipe = item.__reduce_ex__(4)
    except Exception:  # a lock, a connection, an open file: each refuses in its own way
        return [type(item), getattr(item, "__dict__", None), getattr(item, "__name__", None)]
    if isinstance(recipe, str):
        return [recipe]
    return [type(item), *(list(part) if isinstance(part, Iterator) else part for part in recipe)]


def _is_cache(kind: type, name: str) -> bool:
    return isinstance(getattr(kind, name, None), functools.cached_property)


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] == "boundlab"


def _is_installed(module: str) -> bool:
    """Whether a module is ours, Python's or an installed package's, and so not one that the user is editing."""
    if _is_ours(module) or module in sys.builtin_module_names:
        return True
    file = _loaded_from(module) or ""
    in_library = file.startswith(_STANDARD_LIBRARY) or "site-packages" in file or "dist-packages" in file
    return module not in _SCRIPT and in_library


def calling_modules() -> set[str]:
    """The script, and the modules through which it has called boundlab. They hold settings such as the splits."""
    return {*_SCRIPT, *(frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))}


def loaded_sources(besides: Collection[str] = ()) -> dict[str, str]:
    """A hash of the source of each of the user's modules that this process has loaded."""
    names = [name for name in list(sys.modules) if name not in besides and not _is_installed(name)]
    hashes = {name: _source_hash(_loaded_from(name)) for name in names}
    return {name: digest for name, digest in hashes.items() if digest}


def edited_modules(recorded: Mapping[str, str]) -> list[str]:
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

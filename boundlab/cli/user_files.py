"""Arguments of the form file.py:name. This is the only place that runs a user's file, and only commands call it."""

import ast
import dataclasses
import importlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from difflib import get_close_matches
from pathlib import Path
from types import ModuleType
from typing import Any

import boundlab as bl
from boundlab.core.errors import InputError
from boundlab.core.source_digest import syntax_tree

_REFERENCE = re.compile(r"(?P<file>.+?\.py)(?::(?P<name>[^:]*)(?::(?P<rest>.*))?)?", re.DOTALL)

_loaded: dict[Path, ModuleType] = {}  # so that a file that is named twice runs once


def names_a_file(argument: str) -> bool:
    return _REFERENCE.fullmatch(argument) is not None


def defined(argument: str) -> Any:
    """What file.py:name stands for. A class is called without arguments, and any other argument stays as it is."""
    if not (found := _REFERENCE.fullmatch(argument)):
        return argument
    path, name = Path(found["file"]).expanduser(), found["name"]
    if not path.is_file():
        raise InputError(f"There is no file {path}, which {argument} names.")
    if not name or not name.isidentifier() or found["rest"] is not None:
        raise InputError(f"Name one thing that the file defines, as in {path}:NAME; got {argument}.")
    members = vars(_module(path))
    if name not in members:
        own = [key for key, value in members.items() if not key.startswith("_") and not isinstance(value, ModuleType)]
        guesses = get_close_matches(name, own, n=1)
        advice = f"Did you mean {guesses[0]!r}?" if guesses else f"It has {', '.join(own[-10:]) or 'nothing'}."
        raise InputError(f"{path} defines no {name!r}. {advice}")
    with _reported(path, f"{name}() of {path} failed"):
        return members[name]() if isinstance(members[name], type) else members[name]


def learner_named(argument: str) -> Any:
    if isinstance(found := defined(argument), bl.Bound):
        raise InputError(f"{argument} is a bound, and --learner takes a learner.")
    return found


def bound_named(argument: str) -> Any:
    """A bound from a file, or else the name or formula as it is."""
    found = defined(argument)
    if names_a_file(argument) and not (callable(found) or isinstance(found, str)):
        raise InputError(f"{argument} must be a function under @bl.bound, got {type(found).__name__}.")
    return found


def told_apart(bounds: list[Any], arguments: list[str]) -> list[Any]:
    """If two bounds share a name, call each by its argument, such as a.py:ours."""
    names = {argument: getattr(bound, "name", argument) for bound, argument in zip(bounds, arguments, strict=True)}
    shared = {name for name in names.values() if list(names.values()).count(name) > 1}
    return [
        dataclasses.replace(bound, name=label, labeled=False)
        if isinstance(bound, bl.Bound) and bound.name in shared
        else bound
        for bound, label in zip(bounds, short_names(arguments), strict=True)
    ]


def short_names(arguments: list[str]) -> list[str]:
    """The arguments with no more of their folders than tells them apart: a path may hold the user's name."""
    parts = [Path(argument).parts if names_a_file(argument) else (argument,) for argument in arguments]
    depth = 1
    while len({each[-depth:] for each in parts}) < len(set(parts)):
        depth += 1
    return ["/".join(each[-depth:]) for each in parts]


def with_settings(argument: str) -> tuple[str, list[str]]:
    """A bound, and the settings that follow it after colons."""
    if (found := _REFERENCE.fullmatch(argument)) and found["rest"] is not None:
        return f"{found['file']}:{found['name']}", found["rest"].split(":")
    name, *settings = [argument] if found else argument.split(":")
    return name, settings


@contextmanager
def for_one_command() -> Iterator[None]:
    """Forget the files afterwards, so that a later command in this process sees their edits."""
    path, before = list(sys.path), set(sys.modules)
    try:
        yield
    finally:
        own = {module.__name__ for module in _loaded.values()}.union(*map(_siblings, _loaded))
        for name in set(sys.modules) - before:
            if name.partition(".")[0] in own:
                del sys.modules[name]
        sys.path[:] = path
        _loaded.clear()


def _module(given: Path) -> ModuleType:
    if (path := given.resolve()) not in _loaded:
        _require_distinct_siblings([*_loaded, path])
        imported = sys.modules.get(path.stem)  # another of the files may have imported this one
        _loaded[path] = imported if imported and vars(imported).get("__file__") == str(path) else _run(path, given)
        _send_by_value(_loaded[path])
    return _loaded[path]


def _run(path: Path, shown: Path) -> ModuleType:
    """Run it as an import would, from its source: a cached compilation can miss an edit within the same second."""
    spec = importlib.util.spec_from_file_location(_free_name(path), path)
    assert spec is not None
    module = _loaded[path] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # As for a script, the files beside it come first; but they hide no library unless it imports one of them.
    sys.path.insert(0 if _siblings(path) else len(sys.path), str(path.parent))
    importlib.invalidate_caches()
    with _reported(path, f"{shown} could not be loaded"):
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _free_name(path: Path) -> str:
    """The file's own name, unless that would import something else."""
    name = path.stem.replace(".", "_")
    while name in sys.modules or ((spec := importlib.util.find_spec(name)) and spec.origin != str(path)):
        name += "_"
    return name


def _send_by_value(module: ModuleType) -> None:
    """Workers get the definitions as they are here, like those of a script, and do not run the file again."""
    try:
        from joblib.externals import cloudpickle  # the copy that joblib used before 1.6
    except ImportError:
        import cloudpickle
    cloudpickle.register_pickle_by_value(module)


@contextmanager
def _reported(path: Path, what: str) -> Iterator[None]:
    """Run a user's code. What it prints is no part of the result, and what it raises is bad input."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except SyntaxError as error:
        place = f"line {error.lineno} of {Path(error.filename).name}" if error.filename else "it"
        raise InputError(f"{what}: {place} has a syntax error ({error.msg}).") from None
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path.resolve())]
        place = f"line {lines[-1]}" if lines else "it"
        guard = ' Put what only a script should do under if __name__ == "__main__".'
        advice = guard if isinstance(error, SystemExit) else ""
        raise InputError(f"{what}: {place} raised {type(error).__name__}: {str(error).rstrip('.')}.{advice}") from None


def _require_distinct_siblings(files: list[Path]) -> None:
    """A process has one module of each name, so one file would silently get the other's."""
    for file in files:
        for name in sorted(_siblings(file)):
            if rivals := [other for other in files if other.parent != file.parent and _sources(other.parent, name)]:
                raise InputError(
                    f"{file} imports {name}, and the folder of {rivals[0]} has a {name} too. Rename one of the two."
                )


def _siblings(file: Path) -> set[str]:
    """The modules and packages beside the file that it imports, directly or through them, in functions too."""
    found: set[str] = set()
    pending = [file]
    while pending:
        for name in _imports(pending.pop()) - found - {file.stem}:
            if sources := _sources(file.parent, name):
                found.add(name)
                pending += sources
    return found


def _sources(folder: Path, name: str) -> list[Path]:
    return [path for path in (folder / f"{name}.py", *(folder / name).glob("*.py")) if path.is_file()]


def _imports(file: Path) -> set[str]:
    try:
        nodes = list(ast.walk(syntax_tree(file.read_bytes())))
    except (SyntaxError, ValueError, OSError):  # running it says what is wrong
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}

"""The folder of a stored run: whose it is, who may write to it, and its result. docs/runs.md gives the format."""

import hashlib
import io
import json
import logging
import os
import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from boundlab.core import paths
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.source_digest import package_digest
from boundlab.storage.chunks import StoredColumns
from boundlab.storage.fingerprint import calling_modules, edited_modules, fingerprint, loaded_sources

Folder: TypeAlias = str | os.PathLike[str]

FORMAT = 3
RERUN = "Run the same command again: it keeps every sound chunk and measures the rest."
START_AGAIN = "Restore it from a copy, or start again in a new folder."

_MANIFEST, _RESULT, _GIVEN, _LOCK = "manifest.json", "result.json", "splits.npy", ".lock"
_LOG = logging.getLogger("boundlab")
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
_NOT_REPLACED = "%s keeps its earlier, larger result, and `report` and `load_run` will show that one."
_NOT_IN_THE_CHECKSUM = ("fit_size", "boundlab", "source")  # a later check adds the first; the others only bar reuse
_DIRECTORIES = re.compile(r"""(?:^|(?<=['"]))(?:/|[A-Za-z]:[\\/])(?:[^'"]*[\\/])?""")


@dataclass
class Store:
    """A folder and its manifest. `names` are for people; `settings` decide whether two runs are the same."""

    folder: Path
    names: dict[str, str]
    settings: dict[str, Any]
    versions: list[dict[str, str]]
    modules: dict[str, str] | None = None  # hashes of the user's modules, if the learner holds any code of theirs
    format: int = FORMAT
    _on_disk: bytes = field(default=b"", repr=False)  # the manifest as it was last seen
    _callers: set[str] = field(default_factory=set, repr=False)

    @classmethod
    def read(cls, out: Folder) -> Self:
        folder = Path(out).expanduser()
        if not (folder / _MANIFEST).is_file():
            raise InputError(f"{folder} is not a stored run: it has no {_MANIFEST}. Make one with --out, or out=.")
        with _reading_json(folder / _MANIFEST, START_AGAIN) as found:
            if found["format"] not in range(1, FORMAT + 1):
                raise InputError(
                    f"{folder} has format {found['format']!r}; this boundlab reads 1 to {FORMAT}. Upgrade it."
                )
            recorded = None if found.get("modules") is None else dict(found["modules"])
            parts = dict(found["names"]), dict(found["settings"]), list(found["versions"])
            return cls(folder, *parts, recorded, found["format"], (folder / _MANIFEST).read_bytes())

    def inner_run(self, name: str) -> Self:
        """The run of this name in a sweep or a study, which cannot lie outside its folder."""
        return self.read(self.folder / Path(name).name)

    def inner_runs(self) -> list[Self]:
        return [self.read(manifest.parent) for manifest in sorted(self.folder.glob(f"*/{_MANIFEST}"))]

    def reading_manifest(self) -> AbstractContextManager[dict[str, Any]]:
        """A block in which a missing or ill-typed setting is reported as damage."""
        return _reading_json(self.folder / _MANIFEST, START_AGAIN)

    def require(self, names: dict[str, str], settings: dict[str, Any], advice: str) -> None:
        differences = []
        for key, asked in settings.items():
            stored = self.settings.get(key)
            added_later = key == "fit_size" and key not in self.settings  # by a check on a bare run
            if stored == asked or added_later:
                continue
            if key == "source":
                differences.append("boundlab's own code has changed since")
                continue
            if key in names or key == "given":
                stored, asked = self.names.get(key, "one array"), names.get(key, "another")
            changed = f"{key} {asked} has other code, parameters or data than it had"
            differences.append(changed if stored == asked else f"{key} is {stored} there and {asked} here")
            if key == "command":
                break
        if differences:
            raise InputError(f"{self.folder} holds a run with other settings: {'; '.join(differences)}. {advice}")

    def require_unedited_modules(self) -> None:
        if edited := edited_modules(self.modules or {}):
            raise InputError(
                f"{self.folder} holds a run that was made before your module {edited[0]} was edited, and the learner "
                "may use it. Nothing was changed. Undo the edit, or name a new folder."
            )

    def note_modules(self, elsewhere: Mapping[str, str]) -> None:
        """Record the user's modules that this process has loaded by now, and those that a worker has."""
        if self.modules is not None:
            found = loaded_sources(besides=self._callers | self.modules.keys()) | dict(elsewhere)
            self.modules = {name: found[name] for name in sorted(found.keys() - self._callers)} | self.modules

    def write(self, path: Path, content: bytes) -> None:
        """Write a file of this run. The lock follows a folder that is moved, and another run may now have the name."""
        manifest = self.folder / _MANIFEST
        if not manifest.is_file() or manifest.read_bytes() != self._on_disk:
            raise InputError(
                f"{self.folder} was moved, deleted or replaced during the run, so nothing more was written to it. "
                "If it was moved, the same command with its new name resumes."
            )
        self.note_modules({})
        self._write_manifest()
        _write(path, content)

    def columns(self, name: str, count: int) -> StoredColumns:
        return StoredColumns(count, self.folder / name, self.write)

    def finished_columns(self, name: str, count: int) -> dict[str, Array]:
        columns = self.columns(name, count)
        if columns.gaps:
            damage = f" ({columns.damaged[0].name} is damaged)" if columns.damaged else ""
            raise InputError(f"{columns.folder} has {columns.stored:,} of its {count:,} splits{damage}. {RERUN}")
        return columns.values

    def write_given(self, array: Array) -> None:
        """Keep the array that the design draws from, unless it is there already."""
        np.save(content := io.BytesIO(), array, allow_pickle=False)
        if not (self.folder / _GIVEN).is_file() or (self.folder / _GIVEN).read_bytes() != content.getvalue():
            self.write(self.folder / _GIVEN, content.getvalue())

    def given(self) -> Array | None:
        if not self.settings["given"]:
            return None
        try:
            given = np.load(self.folder / _GIVEN, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            given = None
        if given is None or fingerprint(given) != self.settings["given"]:
            raise InputError(f"{self.folder / _GIVEN} is damaged or missing. {RERUN}")
        return given

    @contextmanager
    def result(self) -> Iterator[dict[str, Any]]:
        """Yield the result of a finished run. A field that the block finds missing or false is reported as damage."""
        if not (self.folder / _RESULT).exists():
            raise InputError(f"The run in {self.folder} is unfinished. {RERUN}")
        with _reading_json(self.folder / _RESULT, RERUN) as result:
            checksum = result.pop("checksum") if self.format > 1 or "checksum" in result else None
            if checksum is not None and checksum != self._checksum(result):
                raise InputError(
                    f"{_RESULT} or {_MANIFEST} in {self.folder} was edited, or comes from another run. If it is the "
                    "result, the same command writes it again. If it is the manifest, restore it from a copy."
                )
            yield result

    def finish(self, result: dict[str, Any]) -> None:
        """Record the result, unless the folder has a fuller one: a report over a bare run, then more splits."""
        try:
            with self.result() as stored:
                if ("rows" in stored, stored["splits"]) > ("rows" in result, result["splits"]):
                    if result.keys() & {"rows", "cells"}:
                        _LOG.warning(_NOT_REPLACED, self.folder)
                    return
        except InputError:  # absent or damaged
            pass
        self.replace_result(result)

    def replace_result(self, result: dict[str, Any]) -> None:
        self.write(self.folder / _RESULT, _json_bytes(result | {"checksum": self._checksum(result)}))

    def _checksum(self, result: dict[str, Any]) -> str:
        settings = {key: value for key, value in self.settings.items() if key not in _NOT_IN_THE_CHECKSUM}
        return json_checksum([self.names, settings, result])

    def _write_manifest(self) -> None:
        facts = {"format": FORMAT, "names": self.names, "settings": self.settings, "versions": self.versions}
        content = _json_bytes(facts | {"modules": self.modules})
        if content != self._on_disk:
            _write(self.folder / _MANIFEST, content)
            self._on_disk = content


def _write(path: Path, content: bytes) -> None:
    try:
        paths.write(path, content)
    except OSError as error:
        raise OSError(
            f"Could not write to {path.parent}: {error.strerror}. The splits stored so far are safe. "
            "Make room or move the folder, then run the same command again to resume."
        ) from error


@contextmanager
def storing(out: Folder, names: dict[str, str], settings: dict[str, Any], users_code: bool = False) -> Iterator[Store]:
    """Hold the folder for writing. It must be new, empty, or that of a run with the same settings.

    With `users_code`, the run is also tied to the source of the user's modules.
    """
    from importlib.metadata import version

    with _locked(folder := Path(out).expanduser()):
        settings = settings | {"boundlab": version("boundlab"), "source": package_digest()}
        versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
        stored = Store.read(folder) if (folder / _MANIFEST).exists() else None
        # A folder without a chunk has nothing to protect: a learner that failed at once can be mended and run again.
        if stored and (next(folder.rglob("*.npz"), None) or (folder / _RESULT).exists()):
            store = stored
            store.require(names, settings, "Nothing was changed. Repeat its settings, or name a new folder.")
            store.require_unedited_modules()
            store.settings |= settings  # the manifest follows with the first write
            if not (folder.parent / _MANIFEST).exists():  # a study says so once, for all its runs
                _LOG.info("Reusing the splits that are stored in %s.", folder)
            if versions not in store.versions:
                _LOG.warning("%s was begun with other versions of the libraries.", folder)
                store.versions.append(versions)
        else:
            store = Store(folder, names, settings, [versions], {} if users_code else None)
            store._write_manifest()
        store._callers = calling_modules()
        store.note_modules({})
        yield store


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    if folder.is_file():
        raise InputError(f"A run is stored in a folder, and {folder} is a file. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    present = {name for name in os.listdir(folder) if name != _LOCK and not name.endswith(paths.PARTIAL)}
    if present and _MANIFEST not in present:
        raise InputError(f"{folder} holds other files, such as {min(present)}, and no run. Name a new or empty folder.")
    if present:
        Store.read(folder)  # another program's manifest.json is refused before a lock file appears beside it
    try:
        held = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or name another folder.") from None
    with held:
        for leftover in folder.glob(f"**/.*{paths.PARTIAL}"):  # of a run that was killed as it wrote
            leftover.unlink(missing_ok=True)
        yield


def _json_bytes(data: dict[str, Any]) -> bytes:
    return json.dumps(data, indent=1).encode() + b"\n"


def json_checksum(data: object) -> str:
    """A hash that is the same after the data has been written and read again. Stored runs rely on it: keep it as is."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


@contextmanager
def _reading_json(path: Path, advice: str) -> Iterator[dict[str, Any]]:
    """Yield the file's content. A missing or ill-typed field that the block runs into is reported as damage."""
    try:
        yield json.loads(path.read_bytes())
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}). {advice}") from None


def anonymous(text: str) -> str:
    """A name without the folders of any absolute path in it, nor memory addresses."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", _DIRECTORIES.sub("", text))

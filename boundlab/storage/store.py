"""The folder of a stored run: whose it is, who may write to it, and its result. docs/runs.md gives the format."""

import io
import logging
import math
import os
import platform
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Subject
from boundlab.simulation.splits import MAX_SPLITS, Splits
from boundlab.storage.chunks import StoredColumns
from boundlab.storage.documents import PARTIAL, json_bytes, reading_json, write_atomically
from boundlab.storage.fingerprint import fingerprint

Folder: TypeAlias = str | os.PathLike[str]

FORMAT = 1
_MANIFEST, _RESULT, _GIVEN, _LOCK = "manifest.json", "result.json", "splits.npy", ".lock"
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn")
_DIRECTORIES = re.compile(r"""(?:^|(?<=['"]))(?:/|[A-Za-z]:[\\/])(?:[^'"]*[\\/])?""")
_NOT_REPLACED = "%s keeps its earlier, larger result, and `report` and `load_run` will show that one."
_RERUN = "Run the same command again: it keeps every sound chunk and measures the rest."


@dataclass(frozen=True)
class Store:
    """A folder and its manifest. `names` are for people; `settings` decide whether two runs are the same."""

    folder: Path
    names: dict[str, str]
    settings: dict[str, Any]
    versions: list[dict[str, str]]

    @classmethod
    def read(cls, out: Folder) -> "Store":
        folder = Path(out).expanduser()
        if not (folder / _MANIFEST).is_file():
            raise InputError(f"{folder} is not a stored run: it has no {_MANIFEST}. Make one with --out, or out=.")
        with reading_json(folder / _MANIFEST, "Restore it from a copy, or start again in a new folder.") as found:
            if found["format"] != FORMAT:
                raise InputError(f"{folder} has format {found['format']!r}; this boundlab reads {FORMAT}. Upgrade it.")
            return cls(folder, dict(found["names"]), dict(found["settings"]), list(found["versions"]))

    def require(self, names: dict[str, str], settings: dict[str, Any], advice: str) -> None:
        """Refuse settings that contradict the stored ones."""
        differences = []
        for key, asked in settings.items():
            if (stored := self.settings.get(key, None if key != "fit_size" else asked)) == asked:
                continue
            if key in names or key == "given":
                stored, asked = self.names.get(key, "one array"), names.get(key, "another")
            changed = f"{key} {asked} has other code, parameters or data than it had"
            differences.append(changed if stored == asked else f"{key} is {stored} there and {asked} here")
            if key == "command":
                break
        if differences:
            raise InputError(f"{self.folder} holds a run with other settings: {'; '.join(differences)}. {advice}")

    def splits(self, count: int = MAX_SPLITS) -> Splits:
        """The splits of the full fit: all that were given or enumerated, or so many sampled ones."""
        given = self._given() if self.settings["given"] else None
        n, m, seed, kind = (self.settings[key] for key in ("n", "m", "seed", "sampling"))
        if kind != "sampled":
            count = math.comb(n, m) if given is None else len(given)
        return Splits(n=n, m=m, count=count, seed=seed, kind=kind, given=given)

    def write(self, path: Path, content: bytes) -> None:
        """Write a file of this run. The lock follows a folder that is moved, and another run may now have the name."""
        if not (self.folder / _MANIFEST).is_file() or Store.read(self.folder).settings != self.settings:
            raise InputError(
                f"{self.folder} was moved, deleted or replaced during the run, so nothing more was written to it. "
                "If it was moved, the same command with its new name resumes."
            )
        write_atomically(path, content)

    def columns(self, name: str, count: int) -> StoredColumns:
        return StoredColumns(count, self.folder / name, self.write)

    def run(self, name: str, splits: Splits) -> Run:
        """A finished run, read without the pool."""
        columns = self.columns(name, splits.count)
        if columns.gaps:
            damage = f" ({columns.damaged[0].name} is damaged)" if columns.damaged else ""
            raise InputError(
                f"{columns.folder} has {columns.stored:,} of its {splits.count:,} splits{damage}. {_RERUN}"
            )
        fit_size = self.settings["fit_size"] if name == "hold-out" else None
        return Run(self.names["pool"], self.names["learner"], splits, columns.values, fit_size)

    def result(self) -> AbstractContextManager[dict[str, Any]]:
        if not (self.folder / _RESULT).exists():
            raise InputError(f"The run in {self.folder} is unfinished. {_RERUN}")
        return reading_json(self.folder / _RESULT, _RERUN)

    def finish(self, result: dict[str, Any]) -> None:
        """Record the result, unless the folder has a fuller one: a report over a bare run, then more splits."""
        try:
            with self.result() as stored:
                if ("rows" in stored, stored["splits"]) > ("rows" in result, result["splits"]):
                    if result.keys() & {"rows", "cells"}:
                        logging.getLogger("boundlab").warning(_NOT_REPLACED, self.folder)
                    return
        except InputError:  # absent or damaged
            pass
        self.write(self.folder / _RESULT, json_bytes(result))

    def _given(self) -> Array:
        try:
            given = np.load(self.folder / _GIVEN, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            given = None
        if given is None or fingerprint(given) != self.settings["given"]:
            raise InputError(f"{self.folder / _GIVEN} is damaged or missing. {_RERUN}")
        return np.asarray(given)


def identify(subject: Subject) -> tuple[dict[str, str], dict[str, Any]]:
    """The names and the hashes of a pool and a learner."""
    return {"pool": anonymous(subject.pool.name), "learner": anonymous(repr(subject.learner))}, subject.hashes


def anonymous(text: str) -> str:
    """A name without the folders of any absolute path in it, nor memory addresses.

    >>> anonymous("Model(cache='/data/runs/cache', f=<function f at 0x7f00>)")
    "Model(cache='cache', f=<function f>)"
    """
    return re.sub(r" at 0x[0-9a-fA-F]+", "", _DIRECTORIES.sub("", text))


@contextmanager
def storing_run(out: Folder | None, subject: Subject, splits: Splits, **more: int) -> Iterator[Store | None]:
    """The store for one learner on one pool, or None without a folder."""
    if out is None:
        yield None
        return
    names, hashes = identify(subject)
    given = None if splits.given is None else fingerprint(splits.given)
    drawn = {"n": splits.n, "m": splits.m, "seed": splits.seed, "sampling": splits.kind, "given": given}
    with storing(out, names, {"command": "run"} | hashes | drawn | more) as store:
        if store and splits.given is not None:
            np.save(array := io.BytesIO(), splits.given, allow_pickle=False)
            store.write(store.folder / _GIVEN, array.getvalue())
        yield store


def storing(
    out: Folder | None, names: dict[str, str], settings: dict[str, Any]
) -> AbstractContextManager[Store | None]:
    """Hold the folder for writing. It must be new, empty, or that of a run with the same settings."""
    return nullcontext() if out is None else _claimed(Path(out).expanduser(), names, settings)


@contextmanager
def _claimed(folder: Path, names: dict[str, str], settings: dict[str, Any]) -> Iterator[Store]:
    from importlib.metadata import version

    from filelock import FileLock, Timeout

    if folder.is_file():
        raise InputError(f"A run is stored in a folder, and {folder} is a file. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)
    present = set(os.listdir(folder)) - {_LOCK, PARTIAL}
    if present and _MANIFEST not in present:
        raise InputError(f"{folder} holds other files, such as {min(present)}, and no run. Name a new or empty folder.")
    if present:
        Store.read(folder)  # another program's manifest.json is refused before a lock file appears beside it
    try:
        held = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it to end, or name another folder.") from None

    with held:
        settings = settings | {"boundlab": version("boundlab")}
        versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
        stored = Store.read(folder) if (folder / _MANIFEST).exists() else None
        store = Store(folder, names, settings, [versions])
        # A folder without a chunk has nothing to protect: a learner that failed at once can be mended and run again.
        if stored and (next(folder.rglob("*.npz"), None) or (folder / _RESULT).exists()):
            stored.require(names, settings, "Nothing was changed. Repeat its settings, or name a new folder.")
            if versions not in stored.versions:
                logging.getLogger("boundlab").warning("%s was begun with other versions of the libraries.", folder)
            history = stored.versions + [versions] * (versions not in stored.versions)
            store = Store(folder, stored.names, stored.settings | settings, history)
        if store != stored:
            manifest = {"format": FORMAT, "names": store.names, "settings": store.settings, "versions": store.versions}
            write_atomically(folder / _MANIFEST, json_bytes(manifest))
        yield store

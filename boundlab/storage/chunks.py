"""The columns of one run: filled a range of splits at a time, and kept on disk as checksummed chunks."""

import base64
import hashlib
import io
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError

_CHUNK = re.compile(r"(\d{9})-(\d{9})-([0-9a-f]{16})\.npz")
# A chunk is written after 1% of the time so far, within these limits, so that a long run makes few files.
_SAVE_SECONDS = (1.0, 60.0)


class Columns:
    def __init__(self, count: int) -> None:
        self.count = count
        self.values: dict[str, Array] = {}
        self.gaps = [range(count)]  # the splits to be measured

    def lacks(self, split: int) -> bool:
        return any(split in gap for gap in self.gaps)

    def put(self, start: int, stop: int, found: Mapping[str, Array]) -> None:
        if not self.values:
            self.values = {name: np.empty((self.count, *v.shape[1:]), v.dtype) for name, v in found.items()}
        if found.keys() != self.values.keys():
            raise InputError(f"Every split must have the columns {list(self.values)}; split {start} has {list(found)}.")
        for name, values in found.items():
            np.copyto(self.values[name][start:stop], values)

    def save(self) -> None:
        """Make what was put outlive the process, if there is a place for it."""


class StoredColumns(Columns):
    """Columns that start from a folder's chunks, and add to them. A damaged chunk is a gap like any other."""

    def __init__(self, count: int, folder: Path, write: Callable[[Path, bytes], None]) -> None:
        super().__init__(count)
        self.folder, self._write = folder, write
        self.damaged: list[Path] = []
        self.gaps, reached = [], 0
        for path, covered, found in _chunks(folder, range(count)):
            if found is None:
                self.damaged.append(path)
                continue
            start, stop = covered.start, min(covered.stop, count)
            overlap = min(stop, reached) - start
            earlier = rows_of(self.values, slice(start, start + overlap))
            if overlap > 0 and not same_columns(earlier, rows_of(found, slice(overlap))):
                raise InputError(
                    f"{path} contradicts another chunk on the same splits, so the folder mixes different runs. "
                    "Remove the files that were copied in, or start again in a new folder."
                )
            super().put(start, stop, rows_of(found, slice(stop - start)))
            self.gaps.append(range(reached, start))
            reached = max(reached, stop)
        self.gaps = [gap for gap in (*self.gaps, range(reached, count)) if gap]
        self.stored = count - sum(map(len, self.gaps))
        self._unsaved = range(0)
        self._opened = self._saved = time.monotonic()

    def telling(self, count: int) -> Array:
        """Up to this many stored splits from the first to the last, and as many again with the largest test risks.

        Two versions of a good learner may agree on most splits, and seldom do where one of them fails.
        """
        present = np.ones(self.count, dtype=bool)
        for gap in self.gaps:
            present[gap.start : gap.stop] = False
        stored = np.flatnonzero(present)
        spread = stored[np.linspace(0, self.stored - 1, min(count, self.stored)).astype(int)]
        if "test_risk" not in self.values:
            return spread
        return np.union1d(spread, stored[np.argsort(self.values["test_risk"][stored])[-count:]])

    def discard_damaged(self) -> None:
        for path in self.damaged:
            logging.getLogger("boundlab").warning("%s is damaged. Its splits will be measured again.", path)
            path.unlink()

    def put(self, start: int, stop: int, found: Mapping[str, Array]) -> None:
        super().put(start, stop, found)
        if start != self._unsaved.stop:
            self.save()
        self._unsaved = range(self._unsaved.start if self._unsaved else start, stop)
        now, (least, most) = time.monotonic(), _SAVE_SECONDS
        if now - self._saved >= min(max(least, (now - self._opened) / 100), most):
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        start, stop, archive = self._unsaved.start, self._unsaved.stop, io.BytesIO()
        np.savez(archive, **rows_of(self.values, slice(start, stop)))  # type: ignore[arg-type]
        content = archive.getvalue()
        self._write(self.folder / f"{start:09}-{stop:09}-{_checksum(content)}.npz", content)
        self.stored += stop - start
        self._unsaved, self._saved = range(0), time.monotonic()


def rows_of(columns: Mapping[str, Array], splits: slice | Array) -> dict[str, Array]:
    return {name: values[splits] for name, values in columns.items()}


def same_columns(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Whether two measurements of the same splits agree, up to how BLAS rounds."""
    return first.keys() == second.keys() and all(
        np.allclose(first[name], second[name], rtol=TIE, atol=TIE, equal_nan=True) for name in first
    )


def stored_split(folder: Path, split: int) -> dict[str, Any]:
    """One split's row, which is empty if no sound chunk has it."""
    for _, covered, found in _chunks(folder, range(split, split + 1)):
        if found:
            return {name: values[split - covered.start].item() for name, values in found.items()}
    return {}


def _chunks(folder: Path, wanted: range) -> Iterator[tuple[Path, range, dict[str, Array] | None]]:
    """The chunks with any of these splits, in order: the file, its splits, and its columns unless it is damaged."""
    for path in sorted(folder.glob("*.npz")):
        if named := _CHUNK.fullmatch(path.name):
            covered = range(int(named[1]), int(named[2]))
            if covered.start < wanted.stop and wanted.start < covered.stop:
                yield path, covered, _read(path, named[3], len(covered))


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _read(path: Path, checksum: str, length: int) -> dict[str, Array] | None:
    content = path.read_bytes()
    if _checksum(content) != checksum:
        return None
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            found = dict(archive)
    except ValueError:  # it holds pickled objects, so it is none of ours
        return None
    return found if all(len(values) == length for values in found.values()) else None


class Packed(NamedTuple):
    """A column of numbers in little room, if few of them are distinct."""

    distinct: Array
    codes: Array

    @classmethod
    def of(cls, values: Array) -> "Packed":
        distinct = np.unique(values).astype(float)
        return cls(distinct, np.searchsorted(distinct, values).astype(np.min_scalar_type(len(distinct))))

    @classmethod
    def from_text(cls, text: str) -> "Packed":
        with np.load(io.BytesIO(base64.b64decode(text)), allow_pickle=False) as archive:
            return cls(**archive)

    def text(self) -> str:
        np.savez_compressed(archive := io.BytesIO(), **self._asdict())
        return base64.b64encode(archive.getvalue()).decode()

    def unpacked(self) -> Array:
        return self.distinct[self.codes]

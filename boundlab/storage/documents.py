"""The JSON files of a stored run."""

import base64
import hashlib
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError

_DIRECTORIES = re.compile(r"""(?:^|(?<=['"]))(?:/|[A-Za-z]:[\\/])(?:[^'"]*[\\/])?""")


def json_bytes(data: dict[str, Any]) -> bytes:
    return json.dumps(data, indent=1).encode() + b"\n"


def json_checksum(data: object) -> str:
    """A hash that is the same after the data has been written and read again. Stored runs rely on it: keep it as is."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


@contextmanager
def reading_json(path: Path, advice: str) -> Iterator[dict[str, Any]]:
    """Yield the file's content. A missing or ill-typed field that the block runs into is reported as damage."""
    try:
        yield json.loads(path.read_bytes())
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}). {advice}") from None


def anonymous(text: str) -> str:
    """A name without the folders of any absolute path in it, nor memory addresses.

    >>> anonymous("Model(cache='/data/runs/cache', f=<function f at 0x7f00>)")
    "Model(cache='cache', f=<function f>)"
    """
    return re.sub(r" at 0x[0-9a-fA-F]+", "", _DIRECTORIES.sub("", text))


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
        return np.asarray(self.distinct[self.codes])

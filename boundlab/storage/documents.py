"""Files that are either whole or absent."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boundlab.core.errors import InputError

PARTIAL = ".partial"  # one name is enough, since a folder has one writer


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(PARTIAL)
    try:
        path.parent.mkdir(exist_ok=True)
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(
            f"Could not write to {path.parent}: {error.strerror}. The splits stored so far are safe. "
            "Make room or move the folder, then run the same command again to resume."
        ) from error


def json_bytes(data: dict[str, Any]) -> bytes:
    return json.dumps(data, indent=1).encode() + b"\n"


@contextmanager
def reading_json(path: Path, advice: str) -> Iterator[dict[str, Any]]:
    """Yield the file's content. A missing or ill-typed field that the block runs into is reported as damage."""
    try:
        yield json.loads(path.read_bytes())
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}). {advice}") from None

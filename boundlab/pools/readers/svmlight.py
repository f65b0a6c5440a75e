"""The `label index:value` lines of SVMlight and LIBSVM."""

import io
import re
from pathlib import Path

import pandas as pd

from boundlab.core.errors import InputError
from boundlab.pools.readers.contents import Contents, Request
from boundlab.pools.readers.opening import MAX_FEATURES, read_bytes, reading, require_size

_VALUE = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = re.compile(rb"\s*%b(?:\s+(?:qid|\d+):%b)*\s*" % (_VALUE, _VALUE))
_START = re.compile(rb"(?:\A|[\r\n]) *[-+]?\d[\d.,]*[ \t]+(?:qid|\d+):[-+.\d]+(?:[eE][-+]?\d+)?(?:\s|\Z)")


def is_svmlight(path: Path) -> bool:
    return bool(_START.search(read_bytes(path, 1 << 14)))


def svmlight_contents(path: Path, request: Request) -> Contents:
    from sklearn.datasets import load_svmlight_file

    if request.named_label or request.ignore or request.keep:
        raise InputError(f"{path.name} is an SVMlight file, which has no named columns for label, ignore or keep.")
    lines = [line.partition(b"#")[0] for line in read_bytes(path).splitlines()]
    with reading(path, "an SVMlight file"):
        try:
            X, _ = load_svmlight_file(io.BytesIO(b"\n".join(lines)))
        except (ValueError, OverflowError):
            _point_at_fault(path.name, lines)
            raise
    require_size(path.name, *X.shape)
    found = Contents(path.name, parts={"features": X.toarray() if 2 * X.nnz >= X.shape[0] * X.shape[1] else X})
    if request.kind:
        found.matrix = found.parts.pop("features")
    if request.label != "none":
        targets = [first[0].decode() for line in lines if (first := line.split(None, 1))]
        found.take_labels(pd.Series(targets), request, zero_is_unlabeled=True)
    return found


def _point_at_fault(name: str, lines: list[bytes]) -> None:
    for position, line in enumerate(lines, start=1):
        indices = [int(index) for index in re.findall(rb"\s(\d{1,30}):", line)]
        if max(indices, default=0) > MAX_FEATURES:
            require_size(f"Line {position} of {name}", 1, max(indices))
        if line.strip() and (not _LINE.fullmatch(line) or indices != sorted(set(indices))):
            raise InputError(
                f"Line {position} of {name} must read 'label index:value ...', in numbers and with rising indices, "
                f"got {line.decode(errors='replace')[:80]!r}."
            )

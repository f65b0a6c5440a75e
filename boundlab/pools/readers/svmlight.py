"""The `label index:value` lines of SVMlight and LIBSVM."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.matrices import is_symmetric
from boundlab.pools.readers import opening
from boundlab.pools.readers.classes import parse_labels
from boundlab.pools.readers.contents import Contents, ReadOptions
from boundlab.pools.readers.opening import MAX_FEATURES, TextFile, reading, require_within_limits
from boundlab.pools.readers.words import is_whole, option, several_labels

_VALUE = rb"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_LINE = re.compile(rb"\s*%b(?:\s+(?:qid|\d+):%b)*\s*" % (_VALUE, _VALUE))
_START = re.compile(rb"(?:\A|[\r\n]) *[-+]?\d[\d.,]*[ \t]+(?:qid|\d+):[-+.\d?]+(?:[eE][-+]?\d+)?(?:\s|\Z)")


def is_svmlight(path: Path, encoding: str | None) -> bool:
    if opening.suffix(path) in (*opening.WORKBOOKS, *opening.TYPED, ".arff"):
        return False
    return bool(_START.search(TextFile.decoded(path, encoding).read(1 << 14)))


def svmlight_contents(path: Path, options: ReadOptions) -> Contents:
    from sklearn.datasets import load_svmlight_file

    if options.named_label or options.ignore or options.keep:
        raise InputError(f"{path.name} is an SVMlight file, which has no named columns for label, ignore or keep.")
    lines = [line.partition(b"#")[0] for line in TextFile.decoded(path, options.encoding).read().splitlines()]
    with reading(path, "an SVMlight file"):
        try:
            X, _ = load_svmlight_file(io.BytesIO(b"\n".join(lines)))
        except (ValueError, OverflowError):
            _point_at_fault(path.name, lines)
            raise
    require_within_limits(path.name, *X.shape)
    found = Contents(path.name)
    if options.kind != "features" and (kernel := _precomputed_kernel(path.name, X, lines)) is not None:
        found.parts[options.kind or "gram"] = kernel
        found.notes.append("a precomputed kernel of LIBSVM")
    else:
        found.parts[options.kind or "features"] = X.toarray() if 2 * X.nnz >= X.shape[0] * X.shape[1] else X
    if options.label != "none":
        targets = [first[0].decode() for line in lines if (first := line.split(None, 1))]
        found.labels = parse_labels(pd.Series(targets), options, found.notes, zero_is_unlabeled=True)
    return found


def _precomputed_kernel(name: str, X: sp.csr_matrix, lines: list[bytes]) -> Array | None:
    """Each line of such a file starts with 0:serial, and then has the kernel's value for each serial number."""
    if not all(re.match(rb"\s*\S+\s+0:", line) for line in lines if line.strip()):
        return None
    serials = X[:, 0].toarray().ravel()
    if not is_whole(serials) or serials.min() < 1 or len(np.unique(serials)) < len(serials):
        return None
    if serials.max() < X.shape[1] and is_symmetric(kernel := X[:, serials.astype(int)]):
        return np.asarray(kernel.toarray())
    if np.ptp(serials) >= len(serials):
        return None
    raise InputError(
        f"Index 0 of {name} counts the rows, as in LIBSVM's precomputed kernel format, but the rest is no symmetric "
        f"matrix. Give the kernel between all points, or pass {option('kind', 'features')} if index 0 is a feature."
    )


def _point_at_fault(name: str, lines: list[bytes]) -> None:
    for position, line in enumerate(lines, start=1):
        if re.match(rb"\s*\d+(,\d+)+(\s|$)", line) and not re.search(rb":-?\d+,", line):  # or else decimal commas
            raise several_labels(f"Line {position} of {name}")
        if re.search(rb"\s0:\?", line):
            raise InputError(f"{name} has the test rows of LIBSVM's precomputed kernel. Give the kernel of all points.")
        indices = [int(index) for index in re.findall(rb"\s(\d{1,30}):", line)]
        if max(indices, default=0) > MAX_FEATURES:
            require_within_limits(f"Line {position} of {name}", 1, max(indices))
        if line.strip() and (not _LINE.fullmatch(line) or indices != sorted(set(indices))):
            raise InputError(
                f"Line {position} of {name} must read 'label index:value ...', in numbers and with rising indices, "
                f"got {line.decode(errors='replace')[:80]!r}."
            )

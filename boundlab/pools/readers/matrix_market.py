"""Matrix Market files. SciPy reads 1.5D-03 as 1.5 and fills a cut file with zeros, so the text is checked first."""

import io
import re

import scipy.sparse as sp
from scipy.io import mminfo, mmread

from boundlab.core.arrays import Matrix
from boundlab.core.errors import InputError
from boundlab.pools.readers.opening import require_within_limits

_HEAD = re.compile(rb"(?:[ \t\r]*(?:%[^\n]*)?\n)*[^\n]*\n?")  # the banner, comments and the line of sizes
_FORTRAN = bytes.maketrans(b"dD", b"ee")
_SHAPE = bytes.maketrans(b"123456789", b"0" * 9)  # a million lines have few shapes
_REAL = rb"(?:[-+]?(?:0+\.?0*|\.0+)(?:[eE][-+]?0+)?|-?(?i:nan|inf(?:inity)?))"
_VALUES = {"pattern": [], "integer": [rb"[-+]?0+"], "unsigned-integer": [rb"0+"], "complex": [_REAL, _REAL]}


def read_matrix_market(name: str, content: bytes) -> Matrix:
    rows, columns, entries, form, field, symmetry = mminfo(io.BytesIO(content + b"\n"))
    require_within_limits(name, rows, columns)
    if entries > 2 * len(content):
        raise InputError(f"{name} declares {entries:,} entries, and is too short to hold them.")
    start = next(_HEAD.finditer(content)).end()
    head, body = content[:start], content[start:].translate(_FORTRAN)
    shapes = body.translate(_SHAPE).split(b"\n")
    cells = ([rb"0+", rb"0+"] if form == "coordinate" else []) + _VALUES.get(field, [_REAL])
    entry = re.compile(rb"\s*(?:%b\s*)?" % rb"\s+".join(cells))
    if faulty := [shape for shape in set(shapes) if not entry.fullmatch(shape)]:
        line = min(map(shapes.index, faulty)) + head.count(b"\n")
        text = content.split(b"\n")[line].decode(errors="replace").strip()
        raise InputError(f"Line {line + 1} of {name} is no entry of a {field} matrix in {form} form: {text!r:.60}.")
    if _ends_within_a_number(shapes):
        raise InputError(f"{name} may be cut short within its last number. If it is whole, add a line end.")
    if form == "array" and symmetry != "general":
        stored = rows * (rows - 1) // 2 + (0 if symmetry == "skew-symmetric" else rows)
        if (given := len(body.split())) != stored * len(cells):
            raise InputError(f"{name} needs {stored:,} values and has {given:,}: it is cut short or mislabeled.")
    matrix = mmread(io.BytesIO(head + body.rstrip() + b"\n"), spmatrix=False)
    if not sp.issparse(matrix):
        return matrix
    summed = sp.csr_array(matrix)
    if summed.nnz < matrix.nnz and (symmetry != "general" or field == "pattern"):
        raise InputError(
            f"{name} has an entry twice, which would double it. List each once, and if it is symmetric one triangle."
        )
    return summed


def _ends_within_a_number(shapes: list[bytes]) -> bool:
    """Whether there is no final line end, and the last value looks like no other but like the start of one."""
    if not shapes[-1] or shapes[-1][-1:].isspace():
        return False
    last = shapes[-1].split()[-1].lstrip(b"-")
    others = {shape.split()[-1].lstrip(b"-") for shape in set(shapes[:-1]) if shape.strip()}
    return last not in others and any(other.startswith(last) for other in others)

"""Whether a matrix holds features, a graph or inner products."""

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import ROUNDING, Matrix
from boundlab.core.errors import InputError
from boundlab.core.text import counted
from boundlab.pools.readers.contents import Contents
from boundlab.pools.readers.words import option

KINDS = {"features": "features", "graph": "a graph", "gram": "a Gram matrix"}


def kind_of(found: Contents, matrix: Matrix, preferred: str | None) -> str:
    """The reading of a matrix that came with no kind. Only a square one, or nearly square, is in doubt."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or matrix.shape[0] < 2:
        return "features"
    if matrix.shape[0] != matrix.shape[1]:
        if preferred and _is_nearly_symmetric(matrix):
            raise InputError(
                f"The matrix in {found.name} has {matrix.shape[0]:,} rows and {matrix.shape[1]:,} columns, and is "
                f"symmetric but for one of them. If it is {KINDS[preferred]}, restore what is missing or leave out "
                f"what is extra, as with {option('label', -1)}; otherwise pass {option('kind', 'features')}."
            )
        return "features"
    sparse, symmetric = sp.issparse(matrix), is_symmetric(matrix)
    no_loops = not matrix.diagonal().any()
    if sparse and no_loops:
        kind = "graph"  # a Gram matrix with a zero diagonal is zero
    elif symmetric and preferred:
        kind = preferred
    elif symmetric or preferred or sparse or (no_loops and matrix.min() >= 0):
        raise InputError(
            f"The matrix in {found.name} is square {'and' if symmetric else 'but not'} symmetric: it may be a graph, "
            f"a Gram matrix or features. Pass {option('kind', 'gram')} for a kernel's values, "
            f"{option('kind', 'graph')} for edge weights, or {option('kind', 'features')}."
        )
    else:
        kind = "features"
    found.notes.append(f"read the square matrix as {KINDS[kind]}: --kind (kind=) gives another reading")
    return kind


def as_graph(found: Contents, matrix: Matrix) -> Matrix:
    """The weights, undirected. As in an edge list, an edge may be stored once or in both directions."""
    if matrix.ndim != 2 or not 0 < matrix.shape[0] == matrix.shape[1] or matrix.dtype.kind not in "biuf":
        return matrix  # for the pool to refuse
    matrix = sp.csr_array(matrix) if sp.issparse(matrix) else matrix
    if loops := int(np.count_nonzero(matrix.diagonal())):
        found.notes.append(f"dropped {counted(loops, 'self-loop')}")
    if found.edges is not None or not matrix.min() >= 0:  # undirected already, or for the pool to refuse
        return matrix
    present = matrix != 0
    one_way = present > present.T
    if not (count := int(one_way.sum())):
        return matrix
    found.notes.append(f"took {counted(count, 'edge')} stored in one direction as undirected")
    return matrix + (matrix * one_way).T


def is_symmetric(matrix: Matrix) -> bool:
    matrix = sp.csr_array(matrix, dtype=float) if sp.issparse(matrix) else np.asarray(matrix, dtype=float)
    with np.errstate(invalid="ignore"):  # the pool itself reports NaN and infinity
        return not abs(matrix - matrix.T).max() > ROUNDING * abs(matrix).max()


def _is_nearly_symmetric(matrix: Matrix) -> bool:
    """Whether it is symmetric without a first or last row or column. A tiny one may be so by chance."""
    side = min(matrix.shape)
    if sp.issparse(matrix) or side < 4 or max(matrix.shape) > side + 1:
        return False
    return is_symmetric(matrix[:side, :side]) or is_symmetric(matrix[-side:, -side:])

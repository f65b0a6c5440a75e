"""A user's own Gram matrix, which may be K or K/n."""

import copy

from boundlab.bounds.quantities import quantity
from boundlab.core.arrays import native
from boundlab.core.errors import InputError
from boundlab.pools.kernels import FunctionKernel, GivenGram, Kernel
from boundlab.pools.matrices import is_unit_trace
from boundlab.pools.pool import Pool


def on_the_scale_of_K(pool: Pool, kernel: Kernel, scaling: str | None) -> tuple[Pool, Kernel, str]:
    """A pool and a kernel that give K itself, and a sentence on how a user's matrix was read.

    Only a trace of 1 is refused. A small diagonal proves nothing: heat kernels have one, as do linear kernels of small
    features.
    """
    if not isinstance(kernel, GivenGram | FunctionKernel):
        if scaling is not None:
            raise InputError(f"A scaling goes with eigenvalues or a Gram matrix. {kernel!r} gives K: leave it out.")
        return pool, kernel, ""
    if scaling is not None:
        quantity("scaling").check("scaling", scaling)
    matrix = native(kernel.gram(pool))
    n, trace = pool.gram_as_given if matrix is pool.gram and pool.gram_as_given else (pool.n, matrix.trace())
    if scaling is None and is_unit_trace(trace):
        raise InputError(
            f"This Gram matrix looks like K/n, not K: its trace is {trace:.4g}, and a kernel with k(x, x) = 1 has the "
            f"trace n = {n:,}. Dividing it by n again would make the fixed point far too small. Say which it is: "
            "--scaling K/n (scaling='K/n') if it was divided by n, or --scaling K (scaling='K') if it was not."
        )
    with_K = copy.copy(pool)
    if scaling == "K/n":
        with_K.gram = matrix * n
        return with_K, GivenGram(), f"The matrix was taken as K/n, already divided by n = {n:,}."
    with_K.gram = matrix
    way_out = "" if scaling else " If you had divided it already, pass --scaling K/n (scaling='K/n')."
    return with_K, GivenGram(), f"The matrix was taken as K, and divided by n = {pool.n:,}.{way_out}"

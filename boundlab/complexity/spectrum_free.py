"""The top of a kernel's spectrum from a few rows of K. The matrix itself is never formed.

If K - F'F is positive semidefinite, the eigenvalues of F F'/n lie below those of K/n, and the trace says by how much.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.theorems.spectrum import Spectrum
from boundlab.core.arrays import Array, Matrix, slices
from boundlab.pools.cholesky import PartialCholesky
from boundlab.pools.kernels import FeatureKernel

_SAMPLE = 12_000  # points among which a large pool's pivots are sought
_MAX_RANK = 2000
_MAX_WORK = 1e12  # n rank^2 of one pass over a large pool
_PASSES = 4
_BLOCK = 1 << 17  # entries of K held at once in a pass


def factored_spectrum(kernel: FeatureKernel, X: Matrix, m: Any, u: Any, tolerance: float) -> Spectrum | None:
    """From a partial Cholesky factor of all the points. None if the spectrum falls too slowly for that to pay."""
    cholesky = kernel_cholesky(kernel, X, max_rank=min(X.shape[0] // 4, _MAX_RANK))
    return _refine(cholesky, m, u, tolerance, persist=False)


def streamed_spectrum(kernel: FeatureKernel, X: Matrix, m: Any, u: Any, tolerance: float) -> Spectrum:
    """For any n: choose pivots in a sample, then pass over all points in blocks. The bracket may stay wide."""
    n, diagonal, random = X.shape[0], kernel.checked_diagonal(X), np.random.default_rng(0)
    sample = random.choice(n, min(n, _SAMPLE), replace=False)
    max_rank = min(_MAX_RANK, int(np.sqrt(_MAX_WORK / n)))
    for attempt in range(1, _PASSES + 1):
        cholesky = kernel_cholesky(kernel, X[sample], max_rank)
        _refine(cholesky, m, u, tolerance / 4**attempt, persist=True)
        top, explained = _nystrom(kernel, X, X[sample[cholesky.pivots]])
        spectrum = _spectrum(top, float(diagonal.mean()))
        missed = np.maximum(0, diagonal - explained)
        if spectrum.width(m, u) <= tolerance or len(cholesky.pivots) == max_rank or not missed.any():
            break
        sample = np.union1d(sample, random.choice(n, _SAMPLE // 4, p=missed / missed.sum()))
    return spectrum


def _spectrum(top: Array, trace: float) -> Spectrum:
    spectrum = Spectrum.computed(top, trace)
    return replace(spectrum, settled=int(np.sum(top >= 10 * spectrum.upper[-1])))  # all errors together fit in that


def kernel_cholesky(kernel: FeatureKernel, X: Matrix, max_rank: int) -> PartialCholesky:
    diagonal = kernel.checked_diagonal(X)
    return PartialCholesky(lambda rows, columns: kernel.between(X[rows], X[columns]), diagonal, max_rank)


def _refine(cholesky: PartialCholesky, m: Any, u: Any, tolerance: float, *, persist: bool) -> Spectrum | None:
    trace, n = cholesky.error, len(cholesky.residual)
    goal, products = trace * min(1e-3, tolerance), np.empty((0, 0))
    while cholesky.reduce_to(goal, persist=persist):
        F, known = cholesky.factor, len(products)
        products = np.pad(products, (0, len(F) - known))
        products[known:] = F[known:] @ F.T / n
        top = np.linalg.eigvalsh(products, UPLO="L")
        spectrum = _spectrum(top, max(trace, top.sum() + cholesky.error))
        if (width := spectrum.width(m, u)) <= tolerance or cholesky.error <= 1e-14 * trace:
            return spectrum
        goal = cholesky.error * max(1e-2, tolerance / width / 2)
    return None


def _nystrom(kernel: FeatureKernel, X: Matrix, pivots: Matrix) -> tuple[Array, Array]:
    """The eigenvalues of F F'/n and the diagonal of F'F, for F = L^-1 K[pivots, :]."""
    from scipy.linalg import blas, cholesky, solve_triangular

    n, rank = X.shape[0], pivots.shape[0]
    if not rank:
        return np.empty(0), np.zeros(n)
    # The ridge outweighs the rounding in L, so F'F stays below K however ill-conditioned the pivots are.
    core = kernel.between(pivots, pivots)
    core[np.diag_indices(rank)] *= 1 + 16 * rank * np.finfo(float).eps
    inverse = np.asfortranarray(solve_triangular(cholesky(core, lower=True), np.eye(rank), lower=True))
    products, explained = np.zeros((rank, rank), order="F"), np.empty(n)
    for some in slices(n, max(512, _BLOCK // rank)):
        rows = kernel.between(pivots, X[some]).T
        rows = blas.dtrmm(1.0, inverse, rows, side=1, lower=True, trans_a=1, overwrite_b=True)
        products = blas.dsyrk(1 / n, rows, beta=1.0, c=products, trans=1, lower=True, overwrite_c=True)
        explained[some] = np.einsum("ij,ij->i", rows, rows)
    return np.linalg.eigvalsh(products, UPLO="L"), explained

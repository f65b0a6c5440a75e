"""The top of a kernel's spectrum: from its matrix if that is held in memory, or else from a few rows of it.

If K - F'F is positive semidefinite, the eigenvalues of F F'/n lie below those of K/n, and the trace says by how much.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.theorems.spectrum import Spectrum
from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, native, slices
from boundlab.pools.cholesky import PartialCholesky
from boundlab.pools.kernels import FeatureKernel, Kernel
from boundlab.pools.pool import Pool

_EXACT, WIDE = 5e-7, 1e-2  # the relative width aimed at where K could be formed, and where it could not
_SMALL = 400  # up to here all eigenvalues cost less than a few
_PROBE = 200
_BLOCK = 32
_SHOWN, _PATIENCE = 12, 10  # the decay plot wants this many settled eigenvalues, and may take this many blocks for them
_SAMPLE = 12_000  # points among which a large pool's pivots are sought
_MAX_RANK = 2000
_MAX_WORK = 1e12  # n rank^2 of one pass over a large pool
_PASSES = 4
_ENTRIES_HELD = 1 << 17  # of K, in a pass


def pool_spectrum(pool: Pool, kernel: Kernel, m: Any, u: Any) -> tuple[Spectrum, str]:
    """The spectrum of K/n, by the cheapest method that pins min_Q r at these sizes, and that method's name."""
    if (eigenvalues := native(kernel.eigenvalues(pool))) is not None:
        return Spectrum.computed(eigenvalues / pool.n, eigenvalues.sum() / pool.n, complete=True), "all eigenvalues"
    if isinstance(kernel, FeatureKernel) and pool.n > _SMALL:
        X = pool.features(repr(kernel))
        if pool.n > checks.MAX_DENSE_POINTS:
            return _streamed_spectrum(kernel, X, m, u), "matrix-free"
        if (spectrum := _factored_spectrum(kernel, X, m, u)) is not None:
            return spectrum, "matrix-free"
    return _matrix_spectrum(native(kernel.gram(pool)), m, u)


def _matrix_spectrum(K: Array, m: Any, u: Any) -> tuple[Spectrum, str]:
    """The spectrum of K/n, refined until min_Q r is known to within _EXACT, and the name of the method."""
    from scipy.linalg import eigvalsh

    n, trace = len(K), float(K.diagonal().mean())
    if n > _SMALL and not _trace_in_doubt(K, trace) and (found := _block_lanczos(K, trace, m, u)) is not None:
        return found, "block Lanczos"
    values = eigvalsh(K, check_finite=False) / n
    return Spectrum.computed(values, trace, complete=values[0] > 0), "all eigenvalues"


def _trace_in_doubt(K: Array, trace: float) -> bool:
    """Whether the noise in a sample of K leans negative. Rounding cancels in the trace; a lean would hide tail."""
    rows = np.random.default_rng(0).choice(len(K), _PROBE, replace=False)
    values = np.linalg.eigvalsh(K[np.ix_(rows, rows)])
    return bool(values[values < -2 * values[0]].sum() / _PROBE < -1e-7 * trace)


def _block_lanczos(K: Array, trace: float, m: Any, u: Any) -> Spectrum | None:
    """None if the basis grows so large that all the eigenvalues are cheaper."""
    n, squares = len(K), float(np.vdot(K, K)) / len(K) ** 2
    basis, projected = np.empty((0, n)), np.empty((0, 0))
    ritz: Array = np.empty(0)
    fresh = K[np.random.default_rng(0).choice(n, _BLOCK, replace=False)]  # rows of K: one product for free
    while len(basis) < n // 4:
        fresh = _orthonormal(fresh, basis)
        basis, image = np.vstack([basis, fresh]), fresh @ K / n
        overlaps = image @ basis.T
        projected = np.pad(projected, (0, _BLOCK))
        projected[-_BLOCK:], projected[:, -_BLOCK:] = overlaps, overlaps.T
        fresh = image - overlaps @ basis
        previous, ritz = ritz, np.linalg.eigvalsh(projected)[::-1]
        spectrum = Spectrum.computed(ritz, trace, ceilings=_ceilings(projected, fresh, squares, n))
        if abs(trace - ritz.sum()) <= 1e-14 * trace:  # only rounding is left, for any method
            return spectrum
        still = ritz[: len(previous)] - previous <= 1e-4 * previous
        settled = int(np.logical_and.accumulate(still).sum())
        enough = settled >= min(_SHOWN, len(spectrum.top)) or len(basis) >= min(_PATIENCE * _BLOCK, n // 4)
        if enough and spectrum.width(m, u) <= _EXACT:
            return replace(spectrum, settled=settled)
    return None


def _orthonormal(rows: Array, basis: Array) -> Array:
    """Orthonormal rows, orthogonal to the basis, whose span with it holds the given ones, even if those vanish."""
    from scipy.linalg import qr

    for _ in range(4):
        rows = qr(rows.T, mode="economic", check_finite=False)[0].T
        overlaps = rows @ basis.T
        if abs(overlaps).max(initial=0) < 1e-9:
            return np.asarray(rows - overlaps @ basis)
        rows = rows - overlaps @ basis
        lost = np.linalg.norm(rows, axis=1) < 1e-6
        rows[lost] = np.random.default_rng(len(basis)).standard_normal((lost.sum(), rows.shape[1]))
    raise ArithmeticError("The Lanczos basis lost its orthogonality.")


def _ceilings(projected: Array, leak: Array, squares: float, n: int) -> Array:
    """Upper bounds on all n eigenvalues, so that one that the iteration has missed cannot go unnoticed.

    In the basis and its complement, K/n = [[T, R'], [R, C]], and only the last block leaks into R. The Frobenius
    norm of K/n gives c >= |C|, and K/n is below [[T, R'], [R, c I]], whose eigenvalues come from a small matrix.
    """
    unseen = squares - np.vdot(projected, projected) - 2 * np.vdot(leak, leak)
    c = np.sqrt(max(0, unseen) + n * np.finfo(float).eps * squares)
    bordered = np.pad(projected, (0, _BLOCK))
    bordered[-_BLOCK:, -2 * _BLOCK :] = np.c_[np.linalg.qr(leak.T, mode="r"), c * np.eye(_BLOCK)]
    return np.sort(np.r_[np.linalg.eigvalsh(bordered, UPLO="L").clip(0), np.full(n - len(bordered), c)])[::-1]


def _factored_spectrum(kernel: FeatureKernel, X: Matrix, m: Any, u: Any) -> Spectrum | None:
    """From a partial Cholesky factor of all the points. None if the spectrum falls too slowly for that to pay."""
    return _refine(kernel_cholesky(kernel, X, max_rank=min(X.shape[0] // 4, _MAX_RANK)), m, u, _EXACT, persist=False)


def _streamed_spectrum(kernel: FeatureKernel, X: Matrix, m: Any, u: Any) -> Spectrum:
    """For any n: choose pivots in a sample, then pass over all points in blocks. The bracket may stay wide."""
    n, diagonal, random = X.shape[0], kernel.checked_diagonal(X), np.random.default_rng(0)
    sample = random.choice(n, min(n, _SAMPLE), replace=False)
    max_rank = min(_MAX_RANK, int(np.sqrt(_MAX_WORK / n)))
    for attempt in range(1, _PASSES + 1):
        cholesky = kernel_cholesky(kernel, X[sample], max_rank)
        _refine(cholesky, m, u, WIDE / 4**attempt, persist=True)
        top, explained = _nystrom(kernel, X, X[sample[cholesky.pivots]])
        spectrum = _spectrum(top, float(diagonal.mean()))
        missed = np.maximum(0, diagonal - explained)
        if spectrum.width(m, u) <= WIDE or len(cholesky.pivots) == max_rank or not missed.any():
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
    for some in slices(n, max(512, _ENTRIES_HELD // rank)):
        rows = kernel.between(pivots, X[some]).T
        rows = blas.dtrmm(1.0, inverse, rows, side=1, lower=True, trans_a=1, overwrite_b=True)
        products = blas.dsyrk(1 / n, rows, beta=1.0, c=products, trans=1, lower=True, overwrite_c=True)
        explained[some] = np.einsum("ij,ij->i", rows, rows)
    return np.linalg.eigvalsh(products, UPLO="L"), explained

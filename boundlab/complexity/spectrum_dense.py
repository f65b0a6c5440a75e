"""The top of the spectrum of a kernel matrix that is held in memory."""

from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.theorems.spectrum import Spectrum
from boundlab.core.arrays import Array

_SMALL = 400  # up to here all eigenvalues cost less than a few
_PROBE = 200
_BLOCK = 32
_SHOWN, _PATIENCE = 12, 10  # the decay plot wants this many settled eigenvalues, and may take this many blocks for them


def matrix_spectrum(K: Array, m: Any, u: Any, tolerance: float) -> tuple[Spectrum, str]:
    """The spectrum of K/n, refined until min_Q r is known to the tolerance, and the name of the method."""
    from scipy.linalg import eigvalsh

    n, trace = len(K), float(K.diagonal().mean())
    if (
        n > _SMALL
        and not _trace_in_doubt(K, trace)
        and (found := _block_lanczos(K, trace, m, u, tolerance)) is not None
    ):
        return found, "block Lanczos"
    values = eigvalsh(K, check_finite=False) / n
    return Spectrum.computed(values, trace, complete=values[0] > 0), "all eigenvalues"


def _trace_in_doubt(K: Array, trace: float) -> bool:
    """Whether the noise in a sample of K leans negative. Rounding cancels in the trace; a lean would hide tail."""
    rows = np.random.default_rng(0).choice(len(K), _PROBE, replace=False)
    values = np.linalg.eigvalsh(K[np.ix_(rows, rows)])
    return bool(values[values < -2 * values[0]].sum() / _PROBE < -1e-7 * trace)


def _block_lanczos(K: Array, trace: float, m: Any, u: Any, tolerance: float) -> Spectrum | None:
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
        if enough and spectrum.width(m, u) <= tolerance:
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

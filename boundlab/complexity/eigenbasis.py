"""A pool's kernel features in the eigenbasis of their covariance C_n, and how far a split distorts that."""

import math
from dataclasses import dataclass

import numpy as np

from boundlab.complexity.spectra import kernel_cholesky
from boundlab.core.arrays import Array, dense, native
from boundlab.core.errors import InputError
from boundlab.pools.cholesky import PartialCholesky
from boundlab.pools.kernels import FeatureKernel, GivenGram, Kernel
from boundlab.pools.pool import Pool

MAX_POINTS = 5000  # for a kernel that has no factor of low rank
_MAX_RANK, _MAX_ENTRIES = 1500, 10**8
_FEW_POINTS = 600
_ROUNDING = 1e-13  # of the trace
_MAX_HEAD, _NEGLIGIBLE = 128, 1e-3


class NoEigenbasis(InputError):
    """The pool is too large for its kernel's rank."""


@dataclass(frozen=True, eq=False)
class Eigenbasis:
    """K = features features', up to a matrix of norm n `error`. The columns are orthogonal."""

    features: Array
    values: Array  # of K/n: the columns' mean squares, positive and falling
    error: float

    def doubt(self, m: int, ridge: float) -> float:
        """The relative change that `error` can make to a norm, on either side of a split."""
        n = len(self.features)
        return 2 * math.sqrt(self.error * n / min(m, n - m) / ridge)


def eigenbasis(pool: Pool, kernel: Kernel) -> Eigenbasis:
    factor, error = _factor(pool, kernel)
    if factor is not None:
        left, singular, _ = np.linalg.svd(factor, full_matrices=False)
        values = singular**2 / pool.n
    elif pool.n <= MAX_POINTS:
        values, left = np.linalg.eigh(native(kernel.gram(pool)))
        values, left = values[::-1] / pool.n, left[:, ::-1]
        error = max(0.0, -values[-1])
    else:
        raise NoEigenbasis(
            f"stlc_kernel_sharper needs every eigenvector of the kernel, and the pool has {pool.n:,} points: the limit "
            f"is {MAX_POINTS:,}, unless the kernel has a low rank. Use a wider kernel, or a subset."
        )
    if not values[0] > 0:
        raise InputError("The kernel is zero, so its ball holds one function, and there is no excess risk to bound.")
    rounding = _ROUNDING * values.sum()
    kept = values > rounding
    error += rounding + values[~kept].clip(0).sum()
    return Eigenbasis(left[:, kept] * np.sqrt(pool.n * values[kept]), values[kept], error)


def _factor(pool: Pool, kernel: Kernel) -> tuple[Array | None, float]:
    """An F with few columns and F F' = K, if there is one; and the mean diagonal entry that it leaves out."""
    n = pool.n
    if (explicit := native(kernel.feature_map(pool))) is not None and n * explicit.shape[1] <= _MAX_ENTRIES:
        return dense(explicit), 0.0
    if n <= _FEW_POINTS:
        return None, 0.0
    max_rank = min(n // 4, _MAX_RANK, _MAX_ENTRIES // n)
    if isinstance(kernel, FeatureKernel):
        cholesky = kernel_cholesky(kernel, pool.features(repr(kernel)), max_rank)
    elif isinstance(kernel, GivenGram):
        cholesky = PartialCholesky.of_matrix(native(kernel.gram(pool)), max_rank)
    else:
        return None, 0.0
    if cholesky.error and cholesky.reduce_to(10 * _ROUNDING * cholesky.error):
        return cholesky.factor.T, cholesky.error
    return None, 0.0


@dataclass(frozen=True, eq=False)
class Whitened:
    """The features times A^-1/2, for A = C_n + ridge I: a head of columns, and what bounds the tail after them."""

    head: Array
    shares: Array  # the head's mean squares, lambda / (lambda + ridge)
    tail_share: float  # the largest after them, or 0 if there is no tail
    tail_norms: Array  # each point's squared norm in the tail
    least: float  # ridge / (lambda_1 + ridge): ridge I is at least this times A
    doubt: float

    @classmethod
    def of(cls, basis: Eigenbasis, ridge: float, m: int) -> "Whitened":
        n, shares = len(basis.features), basis.values / (basis.values + ridge)
        size = int(np.clip(np.sum(shares * n / min(m, n - m) > _NEGLIGIBLE), 1, _MAX_HEAD))
        whitened = basis.features / np.sqrt(basis.values + ridge)
        tail, tail_share = whitened[:, size:], shares[size:].max(initial=0)
        head, least = np.ascontiguousarray(whitened[:, :size]), ridge / (basis.values[0] + ridge)
        return cls(head, shares[:size], tail_share, np.vecdot(tail, tail), least, basis.doubt(m, ridge))

    def distortions(self, rows: Array, bend: float | None = None) -> tuple[float, float, float]:
        """Upper bounds on k_m and k_u for one split, and a lower bound on the curvature.

        That is the least eigenvalue of 2 (1 + r) C_m - C_u + `bend` ridge I relative to A; 0 without `bend`.
        """
        n, m = len(self.head), len(rows)
        r, labeled = m / (n - m), self.head[rows]
        shift = labeled.T @ labeled / m - np.diag(self.shares)  # C_m - C_n; C_u - C_n is -r times it
        low, high = np.linalg.eigvalsh(shift)[[0, -1]]
        tail = min(self.tail_norms[rows].mean(), self.tail_share * n / m)
        coupling = math.sqrt(max(0, high + self.shares[0]) * tail)
        on_train = 1 + _least_eigenvalue(low, -self.tail_share, coupling)
        on_test = 1 + r * _least_eigenvalue(-high, -tail, coupling)
        k_m, k_u = (1 / max(self.least, side - self.doubt) for side in (on_train, on_test))
        if bend is None:
            return k_m, k_u, 0.0
        weight, diagonal = 2 + 3 * r, (1 + 2 * r) * self.shares + bend * (1 - self.shares)
        on_head = np.linalg.eigvalsh(weight * shift + np.diag(diagonal))[0]
        on_tail = bend * (1 - self.tail_share) - (1 + r) * self.tail_share
        return k_m, k_u, max(0.0, _least_eigenvalue(on_head, on_tail, weight * coupling) - weight * self.doubt)


def _least_eigenvalue(first: float, second: float, coupling: float) -> float:
    """Of a symmetric 2 x 2 matrix. It is below that of any block matrix whose blocks these numbers bound."""
    return (first + second) / 2 - math.hypot((first - second) / 2, coupling)

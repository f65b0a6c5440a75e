"""What `stlc_kernel_sharper` takes from a pool and from each split, and its mean over splits without any label.

All of it comes from the pool's kernel features, in the eigenbasis of their covariance C_n.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.theorems.kernel import stlc_kernel_sharper
from boundlab.complexity.spectra import kernel_cholesky
from boundlab.core import checks
from boundlab.core.arrays import Array, dense, native
from boundlab.core.errors import InputError
from boundlab.learners.kernel_erm import shrink
from boundlab.pools.cholesky import PartialCholesky
from boundlab.pools.kernels import FeatureKernel, GivenGram, Kernel
from boundlab.pools.pool import Pool
from boundlab.simulation.loop import measure
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.splits import make_splits

MAX_POINTS = 5000  # for a kernel that has no factor of low rank
_MAX_RANK, _MAX_ENTRIES = 1500, 10**8
_FEW_POINTS = 600
_ROUNDING = 1e-13  # of the trace
_MAX_HEAD, _NEGLIGIBLE = 128, 1e-3
_RIDGES = 2.0 ** np.arange(-30, 7, 0.5)  # in units of the trace
_MAX_DOUBT = 0.02
_HEAD = 64
_SOLVER_ERROR = 1e-7  # of a fit's predictions, relative to the targets, where the Gram matrix is singular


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
        head = np.ascontiguousarray(whitened[:, :size])
        least = ridge / (basis.values[0] + ridge)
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


@dataclass(frozen=True)
class Noise:
    """A pool's noise at any ridge, and a lower bound on the ridge at which the pool's minimizer meets the radius."""

    moments: Callable[[float], dict[str, float]]
    pool_ridge: float = 0.0


def noise_of_targets(basis: Eigenbasis, radius: float, targets: Array) -> Noise:
    """From every label of the pool."""
    n, features = len(targets), basis.features
    lengths = np.sqrt(n * basis.values)
    dual, _, ridge = shrink(n * basis.values[None], (targets @ features / lengths)[None], radius)
    residuals = targets - features @ (lengths * dual[0])
    vectors = residuals[:, None] * features
    vectors -= vectors.mean(axis=0)
    return Noise(partial(_exact_moments, basis.values, vectors**2, vectors.T @ vectors / n), ridge[0] / n)


def _exact_moments(values: Array, squares: Array, covariance: Array, ridge: float) -> dict[str, float]:
    """From the noise vectors' squared entries and their covariance, both before they are whitened."""
    norms, scales = squares @ (1 / (values + ridge)), (values + ridge) ** -0.5
    whitened = scales[:, None] * covariance * scales
    frobenius = float(np.linalg.norm(whitened))
    # The norm of a positive semidefinite matrix is at most the sum of those of its diagonal blocks.
    top = np.linalg.eigvalsh(whitened[:_HEAD, :_HEAD])[-1] + np.linalg.norm(whitened[_HEAD:, _HEAD:])
    return {
        "noise_trace": norms.mean(),
        "noise_top": min(frobenius, top),
        "noise_max": math.sqrt(norms.max()),
        "noise_frobenius": frobenius,
        "noise_fourth": np.mean(norms**2),
    }


def noise_in_range(basis: Eigenbasis, radius: float, largest_target: float) -> Noise:
    """From no label: for any targets of at most that size."""
    residuals = largest_residuals(basis, radius, largest_target)
    return Noise(partial(_worst_moments, basis.values, basis.features**2, residuals, largest_target))


def largest_residuals(basis: Eigenbasis, radius: float, largest_target: float) -> Array:
    """At each point, over the functions of the ball."""
    return np.asarray(largest_target + radius * np.linalg.norm(basis.features, axis=1))


def _worst_moments(values: Array, squares: Array, residuals: Array, target: float, ridge: float) -> dict[str, float]:
    """No residual exceeds `residuals`. Their mean square is at most target^2, since the zero function's is."""
    n = len(squares)
    shares = values / (values + ridge)
    leverages = squares @ (1 / (values + ridge))
    order = np.argsort(-leverages)
    spent = np.minimum(np.cumsum(residuals[order] ** 2), n * target**2)
    trace = np.diff(spent, prepend=0) @ leverages[order] / n  # the worst residuals sit on the largest leverages
    top = min(trace, residuals.max() ** 2 * shares[0])
    return {
        "noise_trace": trace,
        "noise_top": top,
        "noise_max": np.max(residuals * np.sqrt(leverages)) + target * math.sqrt(shares[0]),
        "noise_frobenius": min(math.sqrt(top * trace), residuals.max() ** 2 * math.sqrt(shares @ shares)),
    }


def before_the_split(basis: Eigenbasis, noise: Noise, *, m: int, delta: float, radius: float) -> dict[str, float]:
    """The bound's arguments that no split changes, at the ridge that is best for distortions of the usual size."""
    u = len(basis.features) - m
    ridges = [*(basis.values.sum() * _RIDGES), *([noise.pool_ridge] if noise.pool_ridge else [])]
    ridges = [ridge for ridge in ridges if basis.doubt(m, ridge) <= _MAX_DOUBT] or [max(ridges)]

    def arguments(ridge: float) -> dict[str, float]:
        doubt = basis.doubt(m, ridge)
        powers = {"noise_max": 1, "noise_fourth": 4}
        moments = {name: value * (1 + doubt) ** powers.get(name, 2) for name, value in noise.moments(ridge).items()}
        pool_ridge = noise.pool_ridge * max(0.0, 1 - basis.doubt(m, noise.pool_ridge)) if noise.pool_ridge else 0.0
        return {"radius": radius, "ridge": ridge, "pool_ridge": pool_ridge} | moments

    def forecast(known: dict[str, float]) -> float:
        shares = basis.values / (basis.values + known["ridge"])
        k_m, k_u = (1 + 2 * math.sqrt(shares[0] * shares.sum() * (1 / size - 1 / (m + u))) for size in (m, u))
        split = {"train_distortion": k_m, "test_distortion": k_u, "fit_ridge": known["pool_ridge"]}
        return float(stlc_kernel_sharper.formula(m=m, u=u, delta=delta, **known, **split))

    return min(map(arguments, ridges), key=forecast)


@dataclass(frozen=True, eq=False)
class Distortions:
    """Measures the bound's arguments that change with the split. Of the labels it reads the training ones, if any."""

    whitened: Whitened
    known: dict[str, float]  # from `before_the_split`
    experiment: Experiment | None = None

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        r = train.shape[1] / (len(self.whitened.head) - train.shape[1])
        fit_ridges = self._fit_ridges(train, seeds, planned)
        bends = (r * self.known["pool_ridge"] + (1 + r) * fit_ridges) / self.known["ridge"]
        found = [self.whitened.distortions(rows, bend or None) for rows, bend in zip(train, bends, strict=True)]
        names = ("train_distortion", "test_distortion", "curvature")
        return dict(zip(names, np.transpose(found), strict=True)) | {"fit_ridge": fit_ridges}

    def _fit_ridges(self, train: Array, seeds: Array, planned: int) -> Array:
        """At the minimizer f over the ball, the ridge times radius^2 is the training mean of f (y - f)."""
        if self.experiment is None:
            return np.zeros(len(train))
        fitted = np.take_along_axis(self.experiment.predict(train, seeds, planned).labels, train, axis=1)
        y = self.experiment.answers[train].astype(float)
        pull = np.mean(fitted * (y - fitted) - _SOLVER_ERROR * y**2, axis=1)
        return np.asarray(pull.clip(0) / self.known["radius"] ** 2)


@dataclass(frozen=True, eq=False)
class ExcessBound:
    """A bound on the excess risk of `KernelERM` that holds for any targets in a range.

    It is `stlc_kernel_sharper` without any label, as `kernel_fixed_point` computes it.
    """

    mean: float | Array
    """The bound's mean over the splits, in the shape of m."""
    largest_loss: float
    """The value from which the bound says nothing."""
    radius: float
    target_range: tuple[float, float]
    delta: float
    splits: int

    def to_dict(self) -> dict[str, Any]:
        """Give the attributes as plain data."""
        return vars(self) | {"mean": np.asarray(self.mean).tolist(), "target_range": list(self.target_range)}

    def __str__(self) -> str:
        low, high = self.target_range
        return (
            f"The excess risk bound is stlc_kernel_sharper for least squares over the ball of radius {self.radius:g}, "
            f"for any targets in [{low:g}, {high:g}], at delta = {self.delta:g}: its mean over {self.splits:,} sampled "
            f"splits. It reads no label, and is vacuous from {self.largest_loss:.3g}."
        )


def excess_bound(
    pool: Pool,
    kernel: Kernel,
    m: Array,
    *,
    radius: float,
    target_range: ArrayLike,
    delta: float,
    splits: int,
    seed: int,
) -> ExcessBound:
    radius, delta = checks.positive_number("radius", radius), checks.level("delta", delta)
    low, high = _checked_range(pool, target_range)
    count, largest = checks.count("splits", splits), max(-low, high)
    draws = [make_splits(pool, m=int(size), splits=count, seed=seed) for size in m.flat]
    basis = eigenbasis(pool, kernel)
    noise, means = noise_in_range(basis, radius, largest), []
    for drawn in draws:
        known = before_the_split(basis, noise, m=drawn.m, delta=delta, radius=radius)
        by_split = measure(Distortions(Whitened.of(basis, known["ridge"], drawn.m), known), drawn)
        means.append(stlc_kernel_sharper(m=drawn.m, u=drawn.u, delta=delta, **known, **by_split).mean())
    mean = np.reshape(means, m.shape) if m.ndim else float(means[0])
    largest_loss = float(largest_residuals(basis, radius, largest).max() ** 2)
    return ExcessBound(mean, largest_loss, radius, (low, high), delta, count)


def _checked_range(pool: Pool, given: ArrayLike) -> tuple[float, float]:
    ends = checks.numbers("target_range", given)
    if ends.shape != (2,) or not np.isfinite(ends).all() or ends[0] > ends[1]:
        raise InputError(f"target_range must be the least and the largest target, such as -1,1; got {given!r:.60}.")
    numeric = len(pool.classes) and pool.classes.dtype.kind in "biuf"
    if numeric and not ends[0] <= pool.classes.min() <= pool.classes.max() <= ends[1]:
        raise InputError(
            f"target_range must hold every target, and the pool's run from {pool.classes.min():.6g} to "
            f"{pool.classes.max():.6g}; got {ends[0]:g} to {ends[1]:g}. Widen it, or rescale the targets."
        )
    return float(ends[0]), float(ends[1])

"""`stlc_kernel_sharper` without any label, averaged over sampled splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.theorems.kernel import stlc_kernel_sharper
from boundlab.complexity.ball_noise import Distortions, before_the_split, largest_residuals, noise_in_range
from boundlab.complexity.eigenbasis import Whitened, eigenbasis
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.kernels import Kernel
from boundlab.pools.pool import Pool
from boundlab.simulation.loop import measure
from boundlab.simulation.splits import make_splits


@dataclass(frozen=True, eq=False)
class ExcessBound:
    """A bound on the excess risk of `KernelERM` that holds for any targets in a range.

    It is `stlc_kernel_sharper` without any label, as `kernel_fixed_point` computes it.

    Attributes
    ----------
    mean : float or ndarray
        The bound's mean over the splits, in the shape of m.
    largest_loss : float
        The value from which the bound says nothing.
    radius : float
        The radius of the RKHS ball.
    target_range : (float, float)
        The least and the largest target.
    delta : float
        The probability with which the bound may fail.
    splits : int
        The number of sampled splits.
    """

    mean: float | Array
    largest_loss: float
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

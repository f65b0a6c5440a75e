"""Every outcome of a split, for a batch of pools of one size: what floats screen."""

import functools
import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled

_FLOOR = 1e-290  # outcomes this much rarer than the commonest are left out, before floats underflow


@dataclass(frozen=True)
class LossSums:
    """Sums of losses, in whole units of 1 / scale. Float arrays give correctly rounded means; Fractions, exact ones."""

    m: int
    u: int
    scale: int
    drawn: Any
    total: Any
    drawn_squares: Any
    total_squares: Any

    @property
    def n(self) -> int:
        return self.m + self.u

    @property
    def train_risk(self) -> Any:
        return self.drawn / (self.m * self.scale)

    @property
    def test_risk(self) -> Any:
        return (self.total - self.drawn) / (self.u * self.scale)

    @property
    def pool_risk(self) -> Any:
        return self.total / (self.n * self.scale)

    @property
    def eps(self) -> Any:
        return (self.drawn * self.n - self.total * self.m) / (self.m * self.n * self.scale)

    @property
    def train_variance(self) -> Any:
        return (self.m * self.drawn_squares - self.drawn**2) / (self.m * self.scale) ** 2

    @property
    def pool_variance(self) -> Any:
        return (self.n * self.total_squares - self.total**2) / (self.n * self.scale) ** 2

    def at(self, cells: Any) -> "LossSums":
        arrays = ("drawn", "total", "drawn_squares", "total_squares")
        return replace(self, **{name: getattr(self, name)[..., cells] for name in arrays})


@dataclass(frozen=True)
class Outcomes:
    """A cell for each outcome of each pool, worst first. The sums have a row for each predictor of a class."""

    pools: Array  # (P,) counts of ones, or (P, predictors, n) losses in units of 1 / scale
    starts: Array  # each pool's first cell
    sums: LossSums
    mass: Array  # the probability of a cell
    tail: Array  # that of the cell or a worse one
    vc_dim: Any = 1  # one number, or one for each cell
    terms: Mapping[str, Any] = field(default_factory=dict)  # the claim's own, each like vc_dim
    labels: Array | None = None  # for terms of a class: a member's labeling is these, flipped where it errs

    def cells(self, pool: int) -> slice:
        return slice(self.starts[pool], self.starts[pool + 1] if pool + 1 < len(self.starts) else len(self.mass))

    def only(self, pool: int) -> "Outcomes":
        cells = self.cells(pool)

        def its_own(values: Any) -> Any:
            return values[cells][0] if np.ndim(values) else values

        return Outcomes(
            self.pools[[pool]],
            np.zeros(1, int),
            self.sums.at(cells),
            self.mass[cells],
            self.tail[cells],
            its_own(self.vc_dim),
            {name: its_own(values) for name, values in self.terms.items()},
            self.labels,
        )

    def worst_first(self, badness: Array) -> "Outcomes":
        """Reorder the equally likely splits of small pools."""
        order = np.argsort(-badness.reshape(len(self.pools), -1), axis=1, kind="stable") + self.starts[:, None]
        return replace(self, sums=self.sums.at(order.ravel()))


def zero_one_outcomes(m: int, u: int, ones: Array, *, upper_tail: bool) -> Outcomes:
    """By the number of ones drawn: from the fewest up, or for the upper tail, from the most down to the mean."""
    starts, drawn, total, mass, tail = _hypergeometric_cells(m, u, ones, upper_tail)
    return Outcomes(ones, starts, LossSums(m, u, 1, drawn[None], total[None], drawn[None], total[None]), mass, tail)


@compiled
def _hypergeometric_cells(m: int, u: int, ones: Array, upper_tail: bool) -> tuple[Array, Array, Array, Array, Array]:
    n, room = m + u, 0
    for K in ones:
        room += min(m, K) - max(0, K - u) + 1
    starts, weight = np.empty(len(ones), np.int64), np.empty(min(m, u, ones.max()) + 1)
    drawn, total, mass, tail = np.empty(room), np.empty(room), np.empty(room), np.empty(room)
    cell = 0
    for pool, K in enumerate(ones):
        # Ratios of neighbors, outward from the mode: nothing overflows, and nothing is subtracted.
        least, most = max(0, K - u), min(m, K)
        low = high = (m + 1) * (K + 1) // (n + 2)
        weight[low - least] = whole = term = 1.0
        while high < most and term > _FLOOR:
            term *= (K - high) * (m - high) / ((high + 1) * (u - K + high + 1))
            high += 1
            weight[high - least] = term
            whole += term
        term = 1.0
        while low > least and term > _FLOOR:
            term *= low * (u - K + low) / ((K - low + 1) * (m - low + 1))
            low -= 1
            weight[low - least] = term
            whole += term
        first, count, step = (high, high - K * m // n, -1) if upper_tail else (low, high - low + 1, 1)
        starts[pool], so_far, unit = cell, 0.0, 1 / whole
        for i in range(count):
            k = first + step * i
            share = weight[k - least] * unit
            so_far += share
            drawn[cell], total[cell], mass[cell], tail[cell] = k, K, share, so_far
            cell += 1
    return starts, drawn[:cell], total[:cell], mass[:cell], tail[:cell]


@functools.cache
def subsets(n: int, size: int) -> Array:
    """A row of indicators for each subset, in the order of `itertools.combinations`."""
    return np.eye(n)[list(itertools.combinations(range(n), size))].sum(axis=1)


def enumerated_outcomes(m: int, pools: Array, scale: int, *, with_vc_dim: bool) -> Outcomes:
    """Every split of each small pool, not yet in order."""
    count, predictors, n = pools.shape
    train = subsets(n, m).T
    losses, splits = pools.transpose(1, 0, 2).astype(float), train.shape[1]
    drawn, drawn_squares = ((values @ train).reshape(predictors, -1) for values in (losses, losses**2))
    total, total_squares = (values.sum(axis=2).repeat(splits, axis=1) for values in (losses, losses**2))
    return Outcomes(
        pools,
        np.arange(count) * splits,
        LossSums(m, n - m, scale, drawn, total, drawn_squares, total_squares),
        np.full(count * splits, 1 / splits),
        np.tile(np.arange(1, splits + 1) / splits, count),
        vc_dimensions(pools).repeat(splits) if with_vc_dim else 1,
    )


def vc_dimensions(classes: Array) -> Array:
    """The most points that each 0/1 class of a batch (P, predictors, n) shatters."""
    _, predictors, n = classes.shape
    codes, dimensions = classes @ (1 << np.arange(n)), np.zeros(len(classes), int)
    for size in range(1, min(n, predictors.bit_length() - 1) + 1):
        masks = subsets(n, size).astype(int) @ (1 << np.arange(n))
        patterns = np.sort(codes[:, None, :] & masks[:, None], axis=2)
        dimensions += (np.count_nonzero(np.diff(patterns), axis=2) + 1 == 2**size).any(axis=1)
    return dimensions

"""What the worst member of a class does on each split. This needs the test labels, so it is no learner."""

from functools import cached_property
from typing import Any

import numpy as np

from boundlab.core.arrays import Array
from boundlab.learners.classes.finite import list_members
from boundlab.learners.classes.losses import Errors, Losses
from boundlab.pools.pool import Pool
from boundlab.simulation.loop import measure
from boundlab.simulation.run import Run
from boundlab.simulation.splits import Splits, make_splits

_SPREAD_ENTRIES = 1 << 22


class Suprema:
    """The measurement of the supremum gap and of the worst ERM.

    Among members with the same pool loss, the least training loss has the largest test loss, so the extremes
    of each such group are enough.
    """

    def __init__(self, losses: Losses) -> None:
        self.losses = losses

    @cached_property
    def _groups(self) -> tuple[Array, Array]:
        return np.unique(self.losses.totals, return_inverse=True)

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        parts = [self._columns(part) for part in in_parts(train, len(self._groups[0]))]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _columns(self, train: Array) -> dict[str, Array]:
        (totals, groups), m = self._groups, train.shape[1]
        u = self.losses.n - m
        least, most = self.losses.extremes(train, groups)
        on_test, minimum = totals - least, least.min(axis=1)
        # Real sums that differ by rounding alone are tied.
        minimizers = least <= minimum[:, None] * (1 + 2 * m * np.finfo(float).eps)
        worst_erm = np.where(minimizers, on_test, 0).max(axis=1)
        return {
            "sup_gap": (m * on_test - u * least).max(axis=1) / (m * u),
            "train_risk": minimum / m,
            "test_risk": worst_erm / u,
            "excess_risk": np.maximum(0, worst_erm - (totals - most).min(axis=1)) / u,
        }


class WorstMembers:
    """The measurement of the most test errors at each number of training errors; -1 where no member has it."""

    def __init__(self, errors: Errors) -> None:
        self.errors = errors

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        return {"most_test_errors": self.errors.most_test_errors(train).astype(np.min_scalar_type(-self.errors.n))}


def supremum(
    hypotheses: Any,
    pool: Pool | None = None,
    *,
    m: int | None = None,
    splits: Any = 10_000,
    seed: int = 0,
    progress: bool = False,
) -> Run:
    """For each split, `sup_gap` = sup_h (L_u - L_m), and the risks of the worst ERM.

    That is the training minimizer with the largest test risk: `train_risk`, `test_risk`, and `excess_risk` over
    the best member on the test set. The splits are those of `simulate`. A matrix of losses needs no pool.

    >>> import boundlab as bl
    >>> run = supremum("half-planes", bl.load("two-moons"), m=50, splits=1000)
    >>> round(float(np.quantile(run.sup_gap, 0.95)), 1)
    0.3
    """
    members = list_members(hypotheses, pool)
    losses = members.losses(pool)
    drawn = splits_of(losses, pool, m=m, splits=splits, seed=seed)
    columns = measure(Suprema(losses), drawn, progress=progress)
    return Run("pool" if pool is None else pool.name, f"The worst of {members}", drawn, columns)


def splits_of(losses: Losses, pool: Pool | None, *, m: int | None, splits: Any, seed: int) -> Splits:
    return make_splits(Pool(np.zeros((losses.n, 1))) if pool is None else pool, m=m, splits=splits, seed=seed)


def in_parts(train: Array, groups: int) -> list[Array]:
    """A batch in parts whose (splits, groups) arrays stay small."""
    return np.array_split(train, min(len(train), -(-len(train) * groups // _SPREAD_ENTRIES)))

"""What the worst member of a class does on each split. This needs the test labels, so it is not a learner."""

from dataclasses import dataclass

import numpy as np

from boundlab.core.arrays import Array
from boundlab.hypotheses.finite import ClassLike, list_members
from boundlab.hypotheses.losses import Losses
from boundlab.hypotheses.protocol import Adversary, HypothesisClass
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool
from boundlab.simulation.loop import measure
from boundlab.simulation.run import Run
from boundlab.simulation.splits import Splits, SplitsLike, make_splits


@dataclass(frozen=True)
class Suprema:
    adversary: Adversary

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        return self.adversary.suprema(train)


@dataclass(frozen=True)
class WorstMembers:
    """Measures the most test errors at each number of training errors; -1 where no member has it."""

    adversary: Adversary
    n: int

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        return {"most_test_errors": self.adversary.most_test_errors(train).astype(np.min_scalar_type(-self.n))}


def supremum(
    hypotheses: ClassLike,
    pool: PoolLike | None = None,
    *,
    m: int | None = None,
    splits: SplitsLike = 10_000,
    seed: int = 0,
    progress: bool = False,
) -> Run:
    r"""Measure what the worst member of a class does on each split.

    This reads the test labels, so it is not a learner. The splits are those of `simulate`.

    Parameters
    ----------
    hypotheses : HypothesisClass or str
        A class that can list its members, or "thresholds", "intervals", "stumps" or "half-planes" on the pool's
        features.
    pool : Pool, str or path, optional
        The points, with every label. A class given as a matrix of losses needs none.
    m, splits, seed, progress : optional
        As in `simulate`.

    Returns
    -------
    Run
        The column `sup_gap` is :math:`\sup_h (L_u(h) - L_m(h))`. The others are of the worst ERM, which is the training
        minimizer with the largest test risk: `train_risk`, `test_risk`, and `excess_risk` over the best member on the
        test set.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> run = bl.supremum("half-planes", bl.load("two-moons"), m=50, splits=1000)
    >>> round(float(np.quantile(run.sup_gap, 0.95)), 1)
    0.3
    """
    pool = None if pool is None else as_pool(pool)
    adversary = _complete_adversary(hypotheses, pool)
    drawn = splits_of(adversary.losses, pool, m=m, splits=splits, seed=seed)
    columns = measure(Suprema(adversary), drawn, progress=progress)
    return Run("pool" if pool is None else pool.name, f"The worst of {adversary.name}", drawn, columns)


def _complete_adversary(hypotheses: ClassLike, pool: Pool | None) -> Adversary:
    """The class's own, if that considers every member. Otherwise the class is listed, whatever that costs."""
    if isinstance(hypotheses, HypothesisClass) and isinstance(pool, Pool) and len(pool.labeled) == pool.n:
        adversary = hypotheses.adversary(pool)
        if adversary and adversary.complete:
            return adversary
    return list_members(hypotheses, pool).adversary(pool)


def splits_of(losses: Losses | None, pool: Pool | None, *, m: int | None, splits: SplitsLike, seed: int) -> Splits:
    """The splits of the pool or, if there is none, of the points that the losses are on."""
    if pool is None:
        assert losses is not None
        pool = Pool(np.zeros((losses.n, 1)))
    return make_splits(pool, m=m, splits=splits, seed=seed)

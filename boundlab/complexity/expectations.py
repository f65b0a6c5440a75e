"""Expected suprema over nested sets of functions: exact over all splits, or sampled with a margin."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from boundlab.core.arrays import Array, slices
from boundlab.hypotheses.losses import Losses
from boundlab.hypotheses.protocol import in_parts
from boundlab.simulation.splits import Splits

_BATCH = 1024


def independent_seed(seed: int) -> int:
    """A seed whose draws are unrelated to the splits that `seed` itself gives."""
    return int(np.random.SeedSequence(seed, spawn_key=(1,)).generate_state(1, np.uint64)[0])


def nested_suprema(functions: Losses, surrogate: Array, splits: Splits, miss: float) -> tuple[Array, Array]:
    """R_m^+ and R_m^- of {surrogate <= r} and the zero function, for each distinct r: the means, and upper limits.

    Both have shape (2, radii). If the splits are sampled, all the limits hold together but for probability `miss`.
    """
    keys, groups = np.unique(np.c_[surrogate, functions.totals / functions.n], axis=0, return_inverse=True)
    groups, means = groups.ravel(), keys[:, 1]
    last = np.flatnonzero(np.r_[np.diff(keys[:, 0]) > 0, True])

    def suprema(least: Array, most: Array) -> Array:
        deviations = np.stack([most / splits.m - means, means - least / splits.m], axis=-2)
        return np.asarray(np.maximum(0, np.maximum.accumulate(deviations, axis=-1)[..., last]))

    batches = (splits.take(some.start, some.stop) for some in slices(splits.count, _BATCH))
    samples = (suprema(*functions.extremes(part, groups)) for batch in batches for part in in_parts(batch, len(keys)))
    mean, variance = _moments(samples)
    if splits.exhaustive:
        return mean, mean
    least, most = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
    lows, highs = functions.sum_range(splits.m)
    np.minimum.at(least, groups, lows)
    np.maximum.at(most, groups, highs)
    upper = _upper_limit(mean, variance, suprema(least, most), splits.count, miss / mean.size)
    # The truth grows with the radius, so a limit also holds for every smaller one.
    return mean, np.minimum.accumulate(upper[:, ::-1], axis=1)[:, ::-1]


def iid_complexity(losses: Losses, *, m: int, draws: int, seed: int, miss: float) -> float:
    """An upper limit on E sup (L_n - L_m) for m draws with replacement, which fails with probability `miss`."""
    totals, groups = np.unique(losses.totals, return_inverse=True)
    generator, means = np.random.default_rng(independent_seed(seed)), totals / losses.n

    def samples() -> Iterator[Array]:
        for start in range(0, draws, _BATCH):
            for part in in_parts(generator.integers(losses.n, size=(min(_BATCH, draws - start), m)), len(totals)):
                yield np.maximum(0, (means - losses.extremes(part, groups, repeats=True)[0] / m).max(axis=1))

    return float(_upper_limit(*_moments(samples()), means[-1], draws, miss))


def _moments(batches: Iterable[Array]) -> tuple[Array, Array]:
    """The mean and the unbiased variance over the first axis."""
    count, total, squares = 0, np.zeros(()), np.zeros(())
    for batch in batches:
        count, total, squares = count + len(batch), total + batch.sum(axis=0), squares + (batch**2).sum(axis=0)
    return total / count, np.maximum(0, squares - total**2 / count) / max(1, count - 1)


def _upper_limit(mean: Array, variance: Array, top: Array, draws: int, miss: float) -> Array:
    """Maurer and Pontil's empirical Bernstein bound, for values in [0, top]."""
    x = math.log(2 / miss)
    return np.asarray(np.minimum(top, mean + np.sqrt(2 * variance * x / draws) + 7 * top * x / (3 * max(1, draws - 1))))

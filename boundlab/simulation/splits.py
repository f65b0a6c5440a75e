"""The splits of a run: sampled, all, or given. Any range of them can be had without the others."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.pools.pool import Pool

MAX_SPLITS = 10**8
MAX_ENUMERATED = 10**7


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """`count` ordered draws of m rows out of n.

    An enumeration lists rows in ascending order. With `leading`, it also runs through every choice of the rows
    that come first; with `shuffled`, each split is put in a random order of its own.
    """

    n: int
    m: int
    count: int
    seed: int
    kind: Literal["sampled", "all", "given"]
    given: Array | None = field(default=None, repr=False)
    leading: int = 0
    shuffled: bool = False

    @property
    def u(self) -> int:
        return self.n - self.m

    @property
    def exhaustive(self) -> bool:
        return self.kind == "all" and not self.shuffled

    def take(self, start: int, stop: int) -> Array:
        """The training rows of splits start to stop - 1, as a (B, m) array."""
        from boundlab.simulation.draws import permutation_heads

        if self.kind == "sampled":
            return permutation_heads(self._keys[0], start, stop, self.n, self.m)
        if self.given is not None:
            train = self.given[start:stop]
        else:
            subset, choice = np.divmod(np.arange(start, stop), math.comb(self.m, self.leading))
            train = _subsets(subset, self.n, self.m)
            if self.leading:
                first = _subsets(choice, self.m, self.leading)
                train = np.take_along_axis(train, np.hstack([first, complement(first, self.m)]), axis=1)
        if self.shuffled:
            train = np.take_along_axis(train, permutation_heads(self._keys[0], start, stop, self.m, self.m), axis=1)
        return train

    def seeds(self, start: int, stop: int) -> Array:
        """Seeds for a learner's own randomness, independent of the draws."""
        from boundlab.simulation.draws import split_seeds

        return split_seeds(self._keys[1], start, stop)

    def in_random_order(self) -> "Splits":
        """The same sets of rows, each in a uniform order. Sampled splits already are."""
        return self if self.kind == "sampled" else replace(self, shuffled=True)

    def for_holdout(self, fit_size: int) -> "Splits":
        """The same sets of rows, ordered so that the first `fit_size` are a uniform choice among the m."""
        if self.exhaustive and (count := self.count * _capped_comb(self.m, fit_size)) <= MAX_ENUMERATED:
            return replace(self, leading=fit_size, count=count)
        return self.in_random_order()

    @cached_property
    def _keys(self) -> Array:
        return np.random.SeedSequence(self.seed).generate_state(2, np.uint64)


def make_splits(pool: Pool, *, m: int | None, splits: Any, seed: int) -> Splits:
    """Read `splits`: a count, "all", a (B, m) index array, or the name of one of the pool's splits."""
    n, seed = pool.n, checks.count("seed", seed, least=0)
    everything = isinstance(splits, str) and checks.choice("splits", splits, ["all", *pool.splits]) == "all"
    if everything or isinstance(splits, int | float | np.number):
        if m is None:
            raise InputError("m, the number of labeled points, is needed to draw splits.")
        m = checks.labeled_size(m, n)
        count = _capped_comb(n, m) if everything else checks.count("splits", splits)
        if everything and count > MAX_ENUMERATED:
            raise InputError(
                f"There are more than {MAX_ENUMERATED:,} ways to choose {m} of {n} points, which is the limit for "
                "enumerating them. Sample them: pass a count, such as splits=10000."
            )
        if count > MAX_SPLITS:
            raise InputError(f"splits must be at most {MAX_SPLITS:,}, got {count:,}. Use several runs and seeds.")
        return Splits(n=n, m=m, count=count, seed=seed, kind="all" if everything else "sampled")

    given = np.atleast_2d(pool.rows("splits", splits))
    size = checks.labeled_size(given.shape[1], n)
    if m is not None and m != size:
        raise InputError(f"m is {m}, but each of the given splits has {size} rows. Leave m out.")
    return Splits(
        n=n, m=size, count=checks.count("The number of splits", len(given)), seed=seed, kind="given", given=given
    )


def complement(rows: Array, n: int) -> Array:
    """For each line of indices, the rest of range(n), ascending."""
    others = np.ones((len(rows), n), dtype=bool)
    np.put_along_axis(others, rows, False, axis=1)
    return np.nonzero(others)[1].reshape(len(rows), -1)


def _capped_comb(n: int, k: int) -> int:
    """C(n, k), or just some number past the limit when it is astronomical."""
    return math.comb(n, k) if min(k, n - k) < 64 else MAX_ENUMERATED + 1


def _subsets(ranks: Array, n: int, k: int) -> Array:
    """The k-subsets of range(n) at these places in lexicographic order, by the combinatorial number system."""
    remaining = math.comb(n, k) - 1 - ranks
    if 2 * k > n:  # complements come in the reverse order, and keep the binomials small
        return complement(_subsets(remaining, n, n - k), n)
    binomials = [np.arange(n)]  # binomials[j][c] = C(c, j + 1)
    for _ in range(k - 1):
        binomials.append(np.r_[0, np.cumsum(binomials[-1][:-1])])
    subsets = np.empty((len(ranks), k), dtype=np.int64)
    for place, column in enumerate(reversed(binomials)):
        top = np.searchsorted(column, remaining, side="right") - 1
        subsets[:, place] = n - 1 - top
        remaining = remaining - column[top]
    return subsets

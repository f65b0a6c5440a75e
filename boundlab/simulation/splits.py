"""The splits of a run. Any range of them can be had without the others."""

import math
import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, complement
from boundlab.core.checks import row_indices
from boundlab.core.errors import InputError
from boundlab.pools.pool import Pool
from boundlab.simulation import designs
from boundlab.simulation.designs import DESIGNS, MAX_ENUMERATED, Design, Given, Sampled

SplitsLike: TypeAlias = int | str | ArrayLike  # a count, "all", the name of a pool's split, or (B, m) row indices

MAX_SPLITS = 10**8


@dataclass(frozen=True, kw_only=True, eq=False)
class Splits:
    """The splits of a run: ordered draws of m rows out of n. Any range of them can be had without the others."""

    design: Design
    n: int
    m: int
    count: int
    seed: int
    """Fixes the draws, and the learner's seeds."""
    leading: int = 0
    """If not 0, each of the design's splits is repeated for every choice of this many rows to come first."""
    shuffled: bool = False
    """Whether each split is put in a random order of its own."""

    @property
    def u(self) -> int:
        """The number of test points."""
        return self.n - self.m

    @property
    def exhaustive(self) -> bool:
        """Whether these are all the splits that there are, so that a rate over them is exact."""
        return self.design.exhaustive and not self.shuffled

    @property
    def default_fit_size(self) -> int:
        """A hold-out fits on the rows that come before the uniform ones, if there are both; else on half."""
        first_uniform = self.design.uniform_rows(self.m).start
        return first_uniform if 0 < first_uniform < self.m else self.m // 2

    def uniform_from(self, place: int) -> bool:
        """Whether the rows of a split from this place on are a uniform draw from those not before them."""
        uniform = self.design.uniform_rows(self.m)
        reordered = self.shuffled or self.leading > 0
        return place in uniform and (uniform.start == 0 or not reordered)

    def take(self, start: int, stop: int) -> Array:
        """The (B, m) training rows of splits `start` to ``stop - 1``."""
        train = self._with_leading(start, stop) if self.leading else self._drawn(start, stop)
        if self.shuffled:
            train = np.take_along_axis(train, Sampled().draw(self.m, self.m, self._keys[0], start, stop), axis=1)
        return train

    def seeds(self, start: int, stop: int) -> Array:
        """A seed for the learner's own randomness on each of those splits, independent of the draws."""
        from boundlab.simulation.draws import split_seeds

        return split_seeds(self._keys[1], start, stop)

    def in_random_order(self) -> Self:
        """The same sets of rows, each in a random order. Sampled splits keep the order in which they were drawn."""
        return self if self.design.sampled else replace(self, shuffled=True)

    def for_holdout(self, fit_size: int) -> Self:
        """The same sets of rows, ordered so that the first `fit_size` are the ones to fit on."""
        if fit_size == self.m - self.design.held_out:
            return self
        if self.exhaustive and (count := self.count * designs.capped_comb(self.m, fit_size)) <= MAX_ENUMERATED:
            return replace(self, leading=fit_size, count=count)
        return self.in_random_order()

    def at_most(self, count: int) -> Self:
        """The first splits. Those of an enumeration would not be a fair sample, so random draws stand in for them."""
        if count >= self.count:
            return self
        return replace(self, count=count, design=self.design.as_sample())

    def _drawn(self, start: int, stop: int) -> Array:
        drawn = self.design.draw(self.n, self.m, self._keys[0], start, stop)
        if type(self.design) in DESIGNS:
            return drawn
        # Compiled loops index with these rows unchecked, so a user's design must be shown to draw splits.
        name, shape = f"The draw of {type(self.design).__name__}", (stop - start, self.m)
        if (rows := row_indices(name, drawn, self.n)).shape != shape:
            raise InputError(f"{name} must have shape (stop - start, m) = ({shape[0]}, {shape[1]}), got {rows.shape}.")
        return rows

    def _with_leading(self, start: int, stop: int) -> Array:
        split, choice = np.divmod(np.arange(start, stop), math.comb(self.m, self.leading))
        train = self._drawn(split[0], split[-1] + 1)[split - split[0]]
        first = designs.subsets_at(choice, self.m, self.leading)
        return np.take_along_axis(train, np.hstack([first, complement(first, self.m)]), axis=1)

    @cached_property
    def _keys(self) -> Array:
        return designs.keys_of(self.seed)


def make_splits(pool: Pool, *, m: int | None, splits: SplitsLike, seed: int, design: Design | None = None) -> Splits:
    """Read the `m`, `splits` and `design` arguments of a command."""
    n, seed = pool.n, checks.count("seed", seed, least=0)
    if not isinstance(design, Design | None):
        raise InputError(f"design must be one such as PerClass(20, held_out=500), got {design!r:.60}.")
    named = isinstance(splits, str) and (splits == "all" or not os.path.isfile(splits))
    everything = named and checks.choice("splits", splits, ["all", *pool.splits]) == "all"
    if everything or isinstance(splits, int | float | np.number):
        design = (design or Sampled()).on(pool)
        m = _labeled_size(design, m, n)
        design = design.enumerated() if everything else design
        count = design.count(n, m) or checks.count("splits", splits)
        if everything and count > MAX_ENUMERATED:
            raise InputError(
                f"There are more than {MAX_ENUMERATED:,} ways to choose {m} of {n} points, which is the limit for "
                "enumerating them. Sample them: pass a count, such as splits=10000."
            )
        if count > MAX_SPLITS:
            raise InputError(f"splits must be at most {MAX_SPLITS:,}, got {count:,}. Use several runs and seeds.")
        return Splits(design=design, n=n, m=m, count=count, seed=seed)

    if design is not None:
        raise InputError(f"{design!r} draws its own splits, so splits must be a count or 'all'. Leave one of them out.")
    given = np.atleast_2d(pool.rows("splits", splits))
    size = checks.labeled_size(given.shape[1], n)
    if m is not None and m != size:
        raise InputError(f"m is {m}, but each of the given splits has {size} rows. Leave m out.")
    return Splits(design=Given(given), n=n, m=size, count=checks.count("The number of splits", len(given)), seed=seed)


def _labeled_size(design: Design, m: int | None, n: int) -> int:
    fixed = design.labeled_size()
    if fixed is None and m is None:
        raise InputError("m, the number of labeled points, is needed to draw splits.")
    size = checks.labeled_size(fixed if m is None else m, n)
    if fixed not in (None, size):
        raise InputError(f"m is {size}, but {design!r} labels {fixed} rows of this pool. Leave m out.")
    return size

"""Designs: the ways in which the labeled rows of a split are drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array, complement
from boundlab.core.errors import InputError
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool

MAX_ENUMERATED = 10**7


def keys_of(seed: int) -> Array:
    """Two independent keys: one for a design's draws, and one for the learner's own randomness."""
    return np.random.SeedSequence(checks.count("seed", seed, least=0)).generate_state(2, np.uint64)


class Design(ABC):
    """The base of all designs: how the labeled rows of a split are drawn.

    Nothing is assumed of a design but what it says of itself. A subclass defines `name`, `draw` and `describe`.
    """

    name: ClassVar[str]
    """What tables and stored runs show as `sampling`."""
    exhaustive: ClassVar[bool] = False
    """Whether its splits are all that there are, once each, so that a rate over them is exact."""
    sampled: ClassVar[bool] = False
    """Whether its splits are independent draws, each with its rows in the order drawn."""
    why_not_uniform: ClassVar[str] = "these rows are not a uniform draw"
    """The reason shown for a row that gets no verdict."""

    held_out: int = 0
    """How many rows at the end of a split are only for scoring: `simulate` does not fit on them."""

    @abstractmethod
    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        """The (B, m) labeled rows of splits `start` to ``stop - 1``. `key` is the only source of randomness."""

    @abstractmethod
    def describe(self, seed: int) -> str:
        """How the splits were drawn, in a few words that follow their number."""

    def uniform_rows(self, m: int) -> range:
        """The last places of a split whose rows are a uniform draw from those not drawn before. By default none."""
        return range(m, m)

    def on(self, pool: Pool) -> Self:
        """The design, ready to draw from this pool."""
        return self

    def labeled_size(self) -> int | None:
        """The number m of labeled points, if the design fixes it once it is on a pool."""
        return None

    def labels_per_class(self) -> int | None:
        """The number of rows that it draws from each class, if it fixes one."""
        return None

    def enumerated(self) -> "Design":
        """The design that lists each of its splits once."""
        raise InputError(f"The splits of {self!r} cannot be listed. Pass a count, such as splits=10000.")

    def as_sample(self) -> "Design":
        """The design whose first splits are a fair sample of this one's. Those of an enumeration are not."""
        return self

    def affirmed_uniform(self) -> Self:
        """The design after a user vouches that its splits are uniform. That counts only where it cannot know."""
        return self

    def count(self, n: int, m: int) -> int | None:
        """The number of its splits, or None if any number can be drawn."""
        return None

    def stored(self) -> tuple[dict[str, Any], Array | None]:
        """What a stored run needs to draw the same splits again: settings for its manifest, and one array."""
        return {}, None

    @classmethod
    def restored(cls, settings: Mapping[str, Any], array: Array | None) -> Self:
        """The design that `stored` described."""
        return cls()


@dataclass(frozen=True)
class Sampled(Design):
    name = "sampled"
    sampled = True

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        from boundlab.simulation.draws import permutation_heads

        return permutation_heads(key, start, stop, n, m)

    def describe(self, seed: int) -> str:
        return f"sampled with seed {seed}"

    def enumerated(self) -> Design:
        return Enumerated()

    def uniform_rows(self, m: int) -> range:
        return range(m)


@dataclass(frozen=True)
class Enumerated(Design):
    """Every subset of m rows, in lexicographic order."""

    name = "all"
    exhaustive = True

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        return subsets_at(np.arange(start, stop), n, m)

    def describe(self, seed: int) -> str:
        return "all there are"

    def uniform_rows(self, m: int) -> range:
        return range(m)

    def as_sample(self) -> Design:
        return Sampled()

    def count(self, n: int, m: int) -> int:
        return capped_comb(n, m)


@dataclass(frozen=True, eq=False)
class Given(Design):
    """The user's own splits. They count as uniform only if the user says so."""

    rows: Array = field(repr=False)
    uniform: bool = False

    name = "given"
    why_not_uniform = "splits not affirmed as uniform"

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        return self.rows[start:stop]

    def describe(self, seed: int) -> str:
        return "as given"

    def uniform_rows(self, m: int) -> range:
        return range(m) if self.uniform else super().uniform_rows(m)

    def affirmed_uniform(self) -> Self:
        return replace(self, uniform=True)

    def count(self, n: int, m: int) -> int:
        return len(self.rows)

    def stored(self) -> tuple[dict[str, Any], Array]:
        return {}, self.rows

    @classmethod
    def restored(cls, settings: Mapping[str, Any], array: Array | None) -> Self:
        if array is None or array.shape[1:] != (settings["m"],):
            raise ValueError("m is not the size of the stored splits")
        return cls(array)


@dataclass(frozen=True)
class PerClass(Design):
    """A design that draws this many rows from each class, and then held-out rows uniformly from the rest.

    m is the number of both together. The per-class rows are not a uniform draw, so a bound on them gets counts and no
    verdict. The learner is fitted on them alone. Given them, every bound for one fixed predictor applies to the
    held-out rows and the test rows.

    Parameters
    ----------
    per_class : int
        The number of rows from each class.
    held_out : int, optional
        The number of rows that are only for scoring.
    codes : ndarray, optional
        Each row's class, numbered from 0. Leave it out: `on` fills it in from the pool.

    Examples
    --------
    >>> import boundlab as bl
    >>> run = bl.simulate(bl.moons(100), bl.NearestNeighbor(), design=bl.PerClass(3, held_out=20), splits=10)
    >>> run.fit_size, run.splits.m, run.splits.u
    (6, 26, 74)
    """

    per_class: int
    held_out: int = field(default=0, kw_only=True)
    codes: Array | None = field(default=None, kw_only=True, repr=False, compare=False)

    name = "per-class"
    sampled = True
    why_not_uniform = "per-class rows are not a uniform draw"

    def __post_init__(self) -> None:
        object.__setattr__(self, "per_class", checks.count("per_class", self.per_class))
        object.__setattr__(self, "held_out", checks.count("held_out", self.held_out, least=0))

    def split(self, pool: PoolLike, *, seed: int = 0) -> tuple[Array, Array]:
        """The per-class rows and the held-out rows of the first split that `simulate` draws with this seed."""
        pool = as_pool(pool)
        design = self.on(pool)
        rows = design.draw(pool.n, design.labeled_size(), keys_of(seed)[0], 0, 1)[0]
        return rows[: design._fitted], rows[design._fitted :]

    def on(self, pool: Pool) -> Self:
        pool = as_pool(pool)
        if unlabeled := pool.n - len(pool.labeled):
            raise InputError(f"Drawing from each class needs every label, and {unlabeled:,} rows have none.")
        if pool.real_valued:
            raise InputError(f"Drawing from each class needs classes, and {pool.name} has real-valued targets.")
        present, codes, sizes = np.unique(pool.codes, return_inverse=True, return_counts=True)
        if sizes.min() < self.per_class:
            smallest = pool.written(pool.classes[present[sizes.argmin()]])
            raise InputError(
                f"per_class must be at most {sizes.min():,}, the size of the class {smallest!r:.40}; "
                f"got {self.per_class:,}."
            )
        design = replace(self, codes=codes.astype(np.min_scalar_type(len(sizes))))
        if design.labeled_size() >= pool.n:
            raise InputError(
                f"{self.per_class:,} rows from each of {len(sizes):,} classes and {self.held_out:,} held out leave "
                f"none of the {pool.n:,} rows to test on. Ask for fewer."
            )
        return design

    def labeled_size(self) -> int:
        return self._fitted + self.held_out

    def labels_per_class(self) -> int:
        return self.per_class

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        from boundlab.simulation.draws import per_class_heads

        sizes = np.array([len(rows) for rows in self._members])
        return per_class_heads(key, start, stop, np.concatenate(self._members), sizes, self.per_class, self.held_out)

    def describe(self, seed: int) -> str:
        return f"{self._sizes_in_words}, sampled with seed {seed}"

    def uniform_rows(self, m: int) -> range:
        return range(m - self.held_out, m)

    def enumerated(self) -> Design:
        return EnumeratedPerClass(self.per_class, held_out=self.held_out, codes=self.codes)

    def stored(self) -> tuple[dict[str, Any], Array | None]:
        return {"per_class": self.per_class, "held_out": self.held_out}, self.codes

    @classmethod
    def restored(cls, settings: Mapping[str, Any], array: Array | None) -> Self:
        if array is None or array.shape != (settings["n"],):
            raise ValueError("n is not the number of the stored classes")
        design = cls(settings["per_class"], held_out=settings["held_out"], codes=array)
        if design.labeled_size() != settings["m"] or min(map(len, design._members)) < design.per_class:
            raise ValueError("m does not follow from per_class, held_out and the stored classes")
        return design

    @cached_property
    def _members(self) -> list[Array]:
        if self.codes is None:
            raise InputError(f"{self!r} is not on a pool yet. Pass it as design=, or call its split(pool).")
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(np.bincount(self.codes))[:-1])

    @property
    def _fitted(self) -> int:
        return self.per_class * len(self._members)

    @property
    def _sizes_in_words(self) -> str:
        return f"{self.per_class:,} per class" + (f" and {self.held_out:,} held out" if self.held_out else "")


@dataclass(frozen=True)
class EnumeratedPerClass(PerClass):
    """Every choice of the per-class rows, with every choice of the held-out rows from the rest."""

    name = "all per-class"
    exhaustive = True
    sampled = False

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        ranks, parts = np.arange(start, stop), []
        for rows in self._members:
            ranks, own = np.divmod(ranks, math.comb(len(rows), self.per_class))
            parts.append(rows[subsets_at(own, len(rows), self.per_class)])
        if self.held_out:
            rest = complement(np.hstack(parts), n)
            parts.append(np.take_along_axis(rest, subsets_at(ranks, n - self._fitted, self.held_out), axis=1))
        return np.hstack(parts)

    def describe(self, seed: int) -> str:
        return f"{self._sizes_in_words}, all there are"

    def as_sample(self) -> Design:
        return PerClass(self.per_class, held_out=self.held_out, codes=self.codes)

    def count(self, n: int, m: int) -> int:
        choices = math.prod(capped_comb(len(rows), self.per_class) for rows in self._members)
        return choices * capped_comb(n - self._fitted, self.held_out)


DESIGNS: list[type[Design]] = [Sampled, Enumerated, Given, PerClass, EnumeratedPerClass]


def design_named(name: str) -> type[Design]:
    known = {design.name: design for design in DESIGNS}
    return known[checks.choice("sampling", name, known)]


def capped_comb(n: int, k: int) -> int:
    """C(n, k), or just some number past the limit when it is astronomical."""
    return math.comb(n, k) if min(k, n - k) < 64 else MAX_ENUMERATED + 1


def subsets_at(ranks: Array, n: int, k: int) -> Array:
    """The k-subsets of range(n) at these places in lexicographic order, by the combinatorial number system."""
    if k == 0:
        return np.empty((len(ranks), 0), dtype=np.int64)
    remaining = math.comb(n, k) - 1 - ranks
    if 2 * k > n:  # complements come in the reverse order, and keep the binomials small
        return complement(subsets_at(remaining, n, n - k), n)
    binomials = [np.arange(n)]  # binomials[j][c] = C(c, j + 1)
    for _ in range(k - 1):
        binomials.append(np.r_[0, np.cumsum(binomials[-1][:-1])])
    subsets = np.empty((len(ranks), k), dtype=np.int64)
    for place, column in enumerate(reversed(binomials)):
        top = np.searchsorted(column, remaining, side="right") - 1
        subsets[:, place] = n - 1 - top
        remaining = remaining - column[top]
    return subsets

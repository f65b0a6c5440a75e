"""Designs: the ways in which the labeled rows of a split are drawn."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.simulation.subsets import subsets_at


class Design(ABC):
    """How labels are drawn. Nothing is assumed of a design but what it says of itself."""

    name: ClassVar[str]  # `sampling` in tables and stored runs
    exhaustive: ClassVar[bool] = False  # its splits are all that there are, once each, so a rate over them is exact
    sampled: ClassVar[bool] = False  # its splits are independent draws, each with its rows in the order drawn
    why_not_uniform: ClassVar[str] = "these rows are not a uniform draw"  # for a row that gets no verdict

    @abstractmethod
    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        """The (B, m) labeled rows of splits start to stop - 1. `key` is the only source of randomness."""

    @abstractmethod
    def describe(self, seed: int) -> str:
        """A few words that follow the number of splits."""

    def uniform_rows(self, m: int) -> range:
        """The places in a split, up to its last, whose rows are a uniform draw from those not drawn before them."""
        return range(m, m)

    def affirmed_uniform(self) -> Self:
        """The design after a user vouches that its splits are uniform. That counts only where it cannot know."""
        return self

    def count(self, n: int, m: int) -> int | None:
        """How many splits it has; None if any number can be drawn."""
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
    """Independent uniform draws without replacement."""

    name = "sampled"
    sampled = True

    def draw(self, n: int, m: int, key: np.uint64, start: int, stop: int) -> Array:
        from boundlab.simulation.draws import permutation_heads

        return permutation_heads(key, start, stop, n, m)

    def describe(self, seed: int) -> str:
        return f"sampled with seed {seed}"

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

    def count(self, n: int, m: int) -> int:
        return math.comb(n, m)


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


DESIGNS: list[type[Design]] = [Sampled, Enumerated, Given]


def design_named(name: str) -> type[Design]:
    """The design behind the `sampling` of a table or a stored run."""
    known = {design.name: design for design in DESIGNS}
    return known[checks.choice("sampling", name, known)]

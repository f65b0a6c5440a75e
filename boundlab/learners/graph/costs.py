"""What each solver is likely to cost, in rough nanoseconds. A poor guess costs time, and never a label."""

import math
from dataclasses import dataclass

from boundlab.learners.graph.system import System

_MAX_INVERTED = 10_000  # points; the inverse takes 12 n^2 bytes
_MAX_CHARGES = 4000


@dataclass(frozen=True)
class Costs:
    """Each solver's cost for the whole run; infinite where it does not apply."""

    system: System
    m: int
    n_classes: int
    splits: int
    precise: bool  # whether scores are wanted, and not only labels

    @property
    def elimination(self) -> float:
        return self._ordering + self.splits * self._one_elimination

    @property
    def iteration(self) -> float:
        return self.splits * self._steps * self._step

    @property
    def series(self) -> float:
        return self.splits * self.sweeps * 0.35 * self._edges * (self.n_classes + 2)

    @property
    def dense_green(self) -> float:
        n = self.system.n
        if n > _MAX_INVERTED or self.m > _MAX_CHARGES:
            return math.inf
        rows = self.m * n * (0.04 * self.n_classes if self.system.clamped else 0.15)
        return 2e5 + 0.04 * n**3 + 10 * n * n + self.splits * (self._charges + rows)

    @property
    def sparse_green(self) -> float:
        if not self.system.graph.is_sparse or (self.system.clamped and self.m > _MAX_CHARGES):
            return math.inf
        paths = self.m * self.system.breadth**2 / 4 * self.system.clamped
        return (
            self._ordering + self._work + self.splits * (1e5 + self._charges + paths + 2 * self.n_classes * self._fill)
        )

    @property
    def least_ordering(self) -> float:
        """A floor under every solver that eliminates, which needs no look at the graph's shape."""
        return 150 * self._edges

    @property
    def sweeps(self) -> float:
        applies = self.system.graph.is_sparse and not self.system.clamped
        return 5 + 18 / math.log1p(self.system.leak) if applies else math.inf

    @property
    def patience(self) -> int:
        """The steps after which an iteration has cost as much as eliminating would."""
        return int(min(20 * self.system.n, 4 * self._steps + self.elimination / self.splits / self._step))

    @property
    def _edges(self) -> float:
        """BLAS takes a dense matrix's entries four times as fast."""
        return self.system.weights.nnz if self.system.graph.is_sparse else self.system.n**2 / 4

    @property
    def _fill(self) -> float:
        return 2 * self._edges + self.system.breadth**2 / 4

    @property
    def _work(self) -> float:
        return 30 * self._edges + self.system.breadth**3 / 20

    @property
    def _ordering(self) -> float:
        return self.least_ordering + self._work / 3 if self.system.graph.is_sparse else 0

    @property
    def _one_elimination(self) -> float:
        n = self.system.n
        free = 1 - self.m / n * self.system.clamped
        if self.system.graph.is_sparse:
            return 1e5 + self._work * free**4 + self._fill * (10 + 2 * self.n_classes) * free**2
        return 2e5 + 0.025 * (free * n) ** 3 + 6 * n * n

    @property
    def _charges(self) -> float:
        return (self.m**3 / 80 + self.m**2 * (3 + 0.3 * self.n_classes)) * self.system.clamped

    @property
    def _steps(self) -> float:
        system = self.system
        depth = system.depth if system.graph.is_sparse else 10
        walk = system.n / self.m if system.clamped else min(system.n, 1 / system.leak)
        return min(30 + 4 * depth, 10 + 14 * math.sqrt(walk)) * (3 if self.precise else 1)

    @property
    def _step(self) -> float:
        columns = max(self.n_classes, 8 / self.splits)
        return 2e4 / min(self.splits, 8) + columns * (0.25 * self._edges + 4 * self.system.n)

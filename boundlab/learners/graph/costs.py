"""What each solver is likely to cost, in rough nanoseconds. A poor guess costs time, and never a label."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from boundlab.core.lanes import vectors_for
from boundlab.learners.graph.lane_systems import Effort, splits_together
from boundlab.learners.graph.sparse import FactorSize, SparseElimination
from boundlab.learners.graph.system import System

_MAX_INVERTED = 10_000  # points; the inverse takes 12 n^2 bytes
_MAX_CHARGES = 4000
# Iteration is tried even if it looks somewhat slower, until its cost is known: on so many groups, or one in so many.
_TRIAL_GROUPS, _TRIAL_SHARE = 20, 10


@dataclass(frozen=True)
class Costs:
    """Each solver's cost for the whole run; infinite where it does not apply."""

    system: System
    m: int
    n_classes: int
    splits: int
    precise: bool  # whether scores are wanted, and not only labels
    effort: Effort  # of the iteration so far
    inverted: bool = False  # whether the dense inverse is there already
    counted: FactorSize | None = None  # once the points have been put in order

    def with_counted_factor(self, elimination: SparseElimination) -> Self:
        """Order the points and count the factor's entries, if that is cheap and elimination might then win."""
        rival = min(self.iteration, self.dense_green)
        own = min(self.elimination, self.sparse_green)
        promising = own < rival or (own < 5 * rival and self._ordering < rival / 4)
        if self.system.graph.is_sparse and (promising or elimination.is_counted):
            return replace(self, counted=elimination.size)
        return self

    @property
    def elimination(self) -> float:
        return self._ordering + self.splits * self._one_elimination

    @property
    def iteration(self) -> float:
        system, effort = self.system, self.effort
        if effort.groups:
            steps, failing = (effort.steps + 2.5 * effort.rounds) / effort.groups, effort.failures / effort.groups
        else:
            steps = self._steps + 4
            # Far from the labels, spreading's scores sink below what a residual can vouch for.
            failing = 0.7 if not system.clamped and (self.precise or system.leak > 1) else 0
        if effort.groups < min(self._groups / _TRIAL_SHARE, _TRIAL_GROUPS) and self._groups >= _TRIAL_SHARE:
            steps *= 0.6
        fallback = min(self.series, self.elimination) if failing else 0
        if system.graph.is_sparse:
            own = 15 * self._entries + self._groups * (steps * self._step + self._entries)
        else:
            own = self._groups * steps * self._step
        per_score = 20 if self.precise or not system.graph.is_sparse else 1  # NumPy's passes, or one compiled pass
        return 3e5 + own + self.splits * system.n * (5 + per_score * self.n_classes) + failing * fallback

    @property
    def series(self) -> float:
        return self.splits * self.sweeps * self._vectors * (self._entries + 10 * self.system.n)

    @property
    def dense_green(self) -> float:
        n, clamped = self.system.n, self.system.clamped
        if n > _MAX_INVERTED or (clamped and self.m > _MAX_CHARGES):
            return math.inf
        reading = min(0.2, n / 25_000) + (0.08 * math.ceil((self.n_classes - 1) / 3) if clamped else 0)
        rows = self.m * n * (1 + 0.1 * self.n_classes if self.precise else reading) + n * (2 + self.n_classes / 5)
        return (0 if self.inverted else 2e5 + 0.015 * n**3 + 10 * n * n) + self.splits * (self._charges + rows)

    @property
    def sparse_green(self) -> float:
        system, (entries, work, height) = self.system, self._factor
        if not system.graph.is_sparse or (system.clamped and self.m > _MAX_CHARGES):
            return math.inf
        block = self.m * (0.18 * height**2 + 20 * self.m) if system.clamped else 0
        passes = 0.65 * entries * math.ceil(self.n_classes / 2) + system.n * (15 + 5 * self.n_classes)
        return self._ordering + 0.19 * work + 10 * entries + self.splits * (1e4 + self._charges + block + passes)

    @property
    def sweeps(self) -> float:
        applies = self.system.graph.is_sparse and not self.system.clamped
        return 5 + 16 / math.log1p(self.system.leak) if applies else math.inf

    @property
    def patience(self) -> int:
        """The steps after which an iteration has cost as much as eliminating would."""
        return int(min(20 * self.system.n, 3 * self._steps + self.elimination / self._groups / self._step))

    @property
    def _entries(self) -> int:
        return int(self.system.weights.size)

    @cached_property
    def _factor(self) -> FactorSize:
        """As counted, or else as the widest level of a search foretells."""
        if self.counted or not self.system.graph.is_sparse:
            return self.counted or FactorSize(0, 0, 0)
        breadth = self.system.breadth
        return FactorSize(2 * self._entries + breadth**2 / 5, 50 * self._entries + breadth**3 / 15, breadth / 2)

    @property
    def _ordering(self) -> float:
        pending = self.system.graph.is_sparse and not self.counted
        return 5e5 + 100 * self._entries + self._factor.work / 8 if pending else 0

    @property
    def _free(self) -> float:
        return 1 - self.m / self.system.n if self.system.clamped else 1

    @property
    def _one_elimination(self) -> float:
        n, free, (entries, work, _) = self.system.n, self._free, self._factor
        if self.system.graph.is_sparse:
            passes = entries * (7 + self.n_classes / 2) * free**2 + n * (45 + 6 * self.n_classes)
            return 3e4 + 0.19 * work * free**3.5 + passes
        return 2e5 + 0.007 * (free * n) ** 3 + 4 * n * n

    @property
    def _charges(self) -> float:
        return self.m**3 / 80 + self.m**2 * (2.5 + 0.1 * self.n_classes) if self.system.clamped else 0

    @property
    def _together(self) -> int:
        """The splits that one iteration serves."""
        if not self.system.graph.is_sparse:
            return max(1, min(self.splits, self.system.splits_at_once(self.n_classes)))
        return max(1, min(self.splits, splits_together(self.n_classes)))

    @property
    def _groups(self) -> int:
        return math.ceil(self.splits / self._together)

    @property
    def _vectors(self) -> int:
        return vectors_for(self.n_classes)

    @property
    def _steps(self) -> float:
        system = self.system
        walk = system.n / self.m if system.clamped else min(system.n, 1 / system.leak)
        steps = min(5.5 * math.sqrt(walk), 8 + 4 * system.depth) if system.graph.is_sparse else 8 + 8 * math.sqrt(walk)
        return (2 + steps) * (2 if self.precise else 1)

    @property
    def _step(self) -> float:
        n, free, together = self.system.n, self._free, self._together
        if not self.system.graph.is_sparse:
            return 3e4 + n * n * (0.3 + 0.05 * together * (self.n_classes + 1)) + 10 * n * together * self.n_classes
        rows, edges = n * (1 - (1 - free) ** together), self._entries / 2 * (1 - (1 - free**2) ** together)
        beyond_the_cache = 1 + math.log10(max(1, n / 3000)) / 2
        return self._vectors * (1.5 * edges + 3.5 * rows + 200) * beyond_the_cache

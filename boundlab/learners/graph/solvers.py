"""Which solvers a split goes through. Each hands on what it cannot settle, so the choice changes no label.

Iteration needs no set-up, so it is the yardstick: another solver comes first only if it does less work than that.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from boundlab.core.arrays import TIE, Array
from boundlab.core.lanes import LANES, vectors_for
from boundlab.learners.graph.dense import DenseElimination
from boundlab.learners.graph.green import DenseGreen, SparseGreen
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.lane_systems import Effort, splits_together
from boundlab.learners.graph.series import NeumannSeries, likely_sweeps
from boundlab.learners.graph.slow_modes import SlowModes
from boundlab.learners.graph.sparse import FactorSize, SparseElimination
from boundlab.learners.graph.system import PotentialSolver, Solver, System
from boundlab.learners.protocol import Batch

_FINEST = 0.0  # an iteration then goes on until only rounding is left
_SLOW_LEAK = 1e-3  # under this, spreading may be too ill-conditioned for single precision
_LARGE = 10_000  # points, from which a graph is worth its slow modes
_CRAWLING, _FEWEST_GROUPS = 12, 12  # steps in a round, and groups of splits, that make them worth a search
_MAX_INVERTED = 10_000  # points; the inverse takes 12 n^2 bytes
_MAX_CHARGES = 4000


@dataclass(frozen=True)
class Workload:
    """A whole run, and what iterating would take on it. Work is counted in visits to an edge."""

    system: System
    m: int
    n_classes: int
    splits: int
    precise: bool  # whether scores are wanted, and not only labels
    effort: Effort  # of the iteration so far

    @property
    def small_alpha(self) -> bool:
        """Whether spreading's scores sink, far from the labels, below what a residual can vouch for."""
        system = self.system
        if system.clamped:
            return False
        if self.effort.groups:
            return self.effort.failures > self.effort.groups / 2
        if self.precise:
            return system.leak > 0.1
        return system.depth * math.log1p(system.leak) > 50 if system.graph.is_sparse else system.leak > 1

    @property
    def likely_steps(self) -> float:
        """The root of the time until a walk is absorbed, or a few crossings of the graph: more from one label."""
        system = self.system
        steps = 6 * math.sqrt(system.n / self.m if system.clamped else min(system.n, 1 / system.leak))
        if system.graph.is_sparse:
            between_labels = 10 * system.depth / self.m if system.clamped else 0  # what counts on a long, thin graph
            steps = min(max(steps, between_labels), (2 if self.m > 1 else 4) * system.depth)
        return 3 * steps if self.precise else steps

    @property
    def sweep(self) -> float:
        return float(self.system.weights.size + 6 * self.system.n)

    @property
    def step(self) -> float:
        if not self.system.graph.is_sparse:
            return self.sweep + 50_000  # NumPy's calls
        return self.sweep * vectors_for(self.n_classes) / min(self.splits, splits_together(self.n_classes))

    @property
    def iterating(self) -> float:
        """The work of one split: as the splits so far tell, or else as is likely."""
        if self.small_alpha and not self.system.graph.is_sparse:  # it would hand every split on
            return self.eliminating(None)
        if self.small_alpha:
            return likely_sweeps(self.system) * self.sweep * vectors_for(self.n_classes)
        effort = self.effort
        return self.step * ((effort.steps + effort.rounds) / effort.groups if effort.groups else self.likely_steps)

    @property
    def few_labels(self) -> bool:
        """Whether the m x m system for the charges on the labeled points is cheap. Spreading needs none."""
        return not self.system.clamped or (self.m <= _MAX_CHARGES and self.m**3 < 10 * self.iterating)

    def eliminating(self, factor: FactorSize | None) -> float:
        """The work of one split's own elimination. Until a factor is counted, the graph's breadth foretells it."""
        system = self.system
        free = 1 - self.m / system.n if system.clamped else 1
        if not system.graph.is_sparse:
            return (free * system.n) ** 3 / 80
        if factor is None:
            return (free * system.breadth) ** 3 / 100 + 100 * system.weights.size
        return free**3 * factor.work / 8 + 60 * factor.entries


class Solvers:
    def __init__(self, system: System) -> None:
        self.system = system
        self.in_logarithms = SparseElimination(system, logs=True)
        self._sparse = SparseElimination(system)
        self._dense_green, self._sparse_green = DenseGreen(system), SparseGreen(self._sparse)
        self._efforts: dict[tuple[int, int, bool], Effort] = defaultdict(Effort)
        self._has_searched = False

    def in_floats(self, batch: Batch, labels_only: bool) -> list[Solver]:
        """The solver that suits the whole run, as far as the splits so far tell, and those that it falls back on."""
        if not self.system.fits_floats:
            return []
        run = self._workload(batch, batch.train.shape[1], precise=not labels_only)
        factor = self._counted_factor(run)
        exact = self._sparse if self.system.graph.is_sparse else DenseElimination(self.system)
        if run.splits > 1 and self._factor_pays(run, factor):
            inverting = self._inverse_pays(run, rival=run.sweep * run.n_classes)
            return [self._dense_green if inverting else self._sparse_green, exact]
        inverse = [self._dense_green] if self._inverse_pays(run, rival=run.iterating) else []
        ordered = factor is not None or not self.system.graph.is_sparse
        if ordered and run.eliminating(factor) <= run.iterating:
            return [*inverse, exact] if run.splits > 1 else [exact]
        return [*inverse, *self._iterations(batch, run, factor), exact]

    def for_potentials(self, batch: Batch, accuracy: float) -> list[PotentialSolver]:
        """Like `in_floats`, where every split has the same matrix. An iteration first aims for this `accuracy`."""
        if not self.system.fits_floats:
            return []
        run = self._workload(batch, 1, precise=True)  # the root counts as its one label
        factor = self._counted_factor(run)
        exact: PotentialSolver = self._sparse if self.system.graph.is_sparse else self._dense_green
        if self._factor_pays(run, factor) if self.system.graph.is_sparse else self._inverse_pays(run, run.iterating):
            return [exact]
        iteration = Iteration(self.system, _FINEST, _patience(run, factor), modes=self._modes(run))
        likely = replace(iteration, accuracy=accuracy, effort=run.effort)
        in_double = [replace(iteration, precision=np.float64)] if self.system.graph.is_sparse else []
        return [likely, *[iteration] * (accuracy > _FINEST), *in_double, exact]

    @property
    def is_untried(self) -> bool:
        """Whether the first splits should go ahead, to show what suits the others."""
        return self.system.n >= _LARGE and not self._efforts

    def _modes(self, run: Workload) -> Array | None:
        system, effort = self.system, run.effort
        if not system.graph.is_sparse or system.n < _LARGE or system.is_thin:
            return None
        is_long = run.splits * run.n_classes >= _FEWEST_GROUPS * LANES
        if is_long and effort.steps > _CRAWLING * effort.rounds and not self._has_searched:
            self._has_searched = True  # other threads go on with the constant meanwhile
            self._slow_modes = self._slow_modes.searched(run.n_classes)
        # Poisson learning clamps the root alone, which has the largest degree.
        clamped_share = run.m / system.n if run.m > 1 else system.degrees.max() / system.degrees.sum()
        return self._slow_modes.magnified(clamped_share * system.clamped)

    @cached_property
    def _slow_modes(self) -> SlowModes:
        return SlowModes.constant(self.system)

    def _workload(self, batch: Batch, m: int, *, precise: bool) -> Workload:
        n_classes = len(batch.classes)
        return Workload(self.system, m, n_classes, max(1, batch.planned), precise, self._efforts[m, n_classes, precise])

    def _counted_factor(self, run: Workload) -> FactorSize | None:
        """Order the points and count the factor's entries, if the graph looks thin and the run is long enough."""
        if not self.system.graph.is_sparse:
            return None
        breadth, edges = self.system.breadth, self.system.weights.size
        looks_thin = breadth**2 * run.n_classes < 10 * run.iterating
        long_run = breadth**3 + 6000 * edges < 25 * run.splits * run.iterating
        return self._sparse.size if self._sparse.is_counted or (looks_thin and long_run) else None

    def _factor_pays(self, run: Workload, factor: FactorSize | None) -> bool:
        if factor is None:
            return False
        paths = run.m * factor.height**2 / 5 if self.system.clamped else 0  # from each label to the root
        one_split = factor.entries * run.n_classes + paths + factor.work / 8 / run.splits
        leeway = 1.5 if self.system.n < _LARGE else 2  # beyond the cache, a visit to an edge is dearer
        return one_split < leeway * run.iterating and run.few_labels

    def _inverse_pays(self, run: Workload, rival: float) -> bool:
        """Against a solver that does this much work on a split."""
        n = self.system.n
        many_splits = self._dense_green.is_inverted or n**3 < 50 * run.splits * rival
        return n <= _MAX_INVERTED and many_splits and run.few_labels and run.m * n < 8 * rival

    def _iterations(self, batch: Batch, run: Workload, factor: FactorSize | None) -> list[Solver]:
        system, patience = self.system, _patience(run, factor)
        series: list[Solver] = []
        sweeps = likely_sweeps(system) if system.graph.is_sparse and not system.clamped else math.inf
        if sweeps * run.sweep <= run.eliminating(factor):
            series = [NeumannSeries(system, int(50 * sweeps))]
        if run.small_alpha:
            return series
        modes = self._modes(run)
        if system.graph.is_sparse and not run.precise:
            first: list[Solver] = [LaneLabels(system, _FINEST, patience, effort=run.effort, modes=modes)]
        else:
            # 0.01 / n is about the least margin that n points are likely to have.
            likely = (TIE / 2 if system.clamped else _FINEST) if batch.wants_scores else 0.01 / system.n
            first = [Iteration(system, likely, patience, effort=run.effort, modes=modes)]
            first += [Iteration(system, _FINEST, patience, modes=modes)] if likely > _FINEST else []
        if system.graph.is_sparse and system.leak < _SLOW_LEAK:
            first.append(LaneLabels(system, _FINEST, patience, np.float64, modes=modes))
        return [*first, *series]


def _patience(run: Workload, factor: FactorSize | None) -> int:
    """The steps after which an iteration has done as much work as eliminating would."""
    return int(min(20 * run.system.n, 20 + 3 * run.likely_steps + run.eliminating(factor) / run.step))

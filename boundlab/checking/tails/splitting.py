"""Splitting: push a population of splits up through levels of a score, by swaps of a labeled and a test row.

Its estimates are unbiased, but any number of them can miss a part of the tail. So it gives lower limits only.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.simulation.designs import Sampled

Score = Callable[[Array, Array], Array]  # from (B, m) splits and B seeds of the learner to B numbers

REPLICATES = 10
CHAINS, _STATES = 40, 50
_POPULATION = CHAINS * _STATES
_SURVIVING, _ACCEPTED = 0.2, 0.35  # the shares that the pilot aims for
_BEYOND = 10  # it climbs to a tail of delta over this
_MOST_LEVELS, _MOST_TRIES, _MOST_VALUES = 60, 4, 500
_NEW_SEED = 0.25  # the share of moves that also draw the learner's seed again


class Stage(NamedTuple):
    level: float
    swaps: float  # in a move, on average


def fits_for(delta: float) -> int:
    """About how many scores one climb takes."""
    return _POPULATION * (1 + min(_MOST_LEVELS, math.ceil(math.log(delta / _BEYOND) / math.log(_SURVIVING))))


@dataclass(frozen=True)
class Splitting:
    """The measurement of one replicate for each seed: its estimates of the chance of each of `values` or more."""

    score: Score
    n: int
    stages: tuple[Stage, ...]
    values: Array

    def __call__(self, train: Array, seeds: Array, planned: int) -> dict[str, Array]:
        return {"reaching": np.array([self._replicate(train.shape[1], int(seed)) for seed in seeds])}

    def _replicate(self, m: int, seed: int) -> Array:
        population = _Population(self.score, self.n, m, np.random.default_rng(seed))
        for stage in self.stages:
            population.climb(stage)
        return population.reaching(self.values)


def pilot(score: Score, *, n: int, m: int, delta: float, seed: int, goal: float | None = None) -> Splitting | None:
    """Choose the stages by one climb, whose estimates are discarded. None if it never scores as high as its `goal`."""
    population = _Population(score, n, m, np.random.default_rng([seed, n]))
    stages: list[Stage] = []
    swaps, tries = max(1.0, min(m, n - m) / 4), 0
    while population.mass >= delta / _BEYOND and len(stages) < _MOST_LEVELS and tries < _MOST_TRIES:
        values, counts = np.unique(population.scores, return_counts=True)
        surviving = counts[::-1].cumsum()[::-1] / _POPULATION
        on_a_plateau = len(values) == 1
        tries = tries + 1 if on_a_plateau else 0
        level = float(values[0] if on_a_plateau else values[1 + abs(surviving[1:] - _SURVIVING).argmin()])
        if goal is not None and level >= goal:
            break
        stages.append(Stage(level, swaps))
        swaps = float(np.clip(swaps * math.exp(population.climb(stages[-1]) - _ACCEPTED), 1, min(m, n - m)))
    if goal is not None:
        return Splitting(score, n, tuple(stages), np.array([goal])) if population.scores.max() >= goal else None
    seen = np.unique(np.concatenate([population.scores, *(scores for scores, _ in population.retired)]))
    return Splitting(score, n, tuple(stages), np.unique(seen[np.linspace(0, len(seen) - 1, _MOST_VALUES).astype(int)]))


class _Population:
    """Splits that stand for the `mass` of all those at or above the last level."""

    def __init__(self, score: Score, n: int, m: int, rng: np.random.Generator) -> None:
        self.score, self.n, self.rng, self.mass = score, n, rng, 1.0
        self.train, self.seeds = Sampled().draw(n, m, self._key(), 0, _POPULATION), self._seeds(_POPULATION)
        parts = np.split(np.arange(_POPULATION), _STATES)  # no batch is larger than those of the chains
        self.scores = np.concatenate([score(self.train[part], self.seeds[part]) for part in parts])
        self.retired: list[tuple[Array, float]] = []  # scores, and the mass of all the splits that they were among

    def climb(self, stage: Stage) -> float:
        """Retire the splits under the level, and regrow the others by chains. Gives the share of moves accepted."""
        from boundlab.simulation.draws import swapped

        survivors = np.flatnonzero(self.scores >= stage.level)
        self.retired.append((self.scores[self.scores < stage.level], self.mass))
        self.mass *= len(survivors) / _POPULATION
        if not self.mass:
            return 0.0
        starts = survivors[((np.arange(CHAINS) + self.rng.random()) * len(survivors) / CHAINS).astype(int)]
        states, accepted = [(self.train[starts], self.seeds[starts], self.scores[starts])], 0
        for _ in range(_STATES - 1):
            train, seeds, scores = states[-1]
            moved = swapped(self._key(), train, self.rng.geometric(1 / stage.swaps, CHAINS), self.n)
            reseeded = np.where(self.rng.random(CHAINS) < _NEW_SEED, self._seeds(CHAINS), seeds)
            found = self.score(moved, reseeded)
            kept = found >= stage.level
            accepted += int(kept.sum())
            states.append(
                (np.where(kept[:, None], moved, train), np.where(kept, reseeded, seeds), np.where(kept, found, scores))
            )
        self.train, self.seeds, self.scores = map(np.concatenate, zip(*states, strict=True))
        return accepted / (_POPULATION - CHAINS)

    def reaching(self, values: Array) -> Array:
        groups = [*self.retired, (self.scores, self.mass)]
        return np.asarray(sum(mass * (scores[:, None] >= values).sum(axis=0) for scores, mass in groups) / _POPULATION)

    def _key(self) -> np.uint64:
        return self.rng.integers(2**64, dtype=np.uint64)

    def _seeds(self, count: int) -> Array:
        return self.rng.integers(2**32, size=count)

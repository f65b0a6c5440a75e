"""Spreading's scores on the labeled points, and the trace of its kernel U = (1 - alpha) (I - alpha S)^-1."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import TIE, Array, Matrix, dense, slices
from boundlab.core.compiled import compiled, in_place
from boundlab.core.lanes import LANES, aligned_zeros, filled, load, store
from boundlab.learners.graph.system import EPS, System
from boundlab.learners.linear_algebra import add_neighbors
from boundlab.learners.protocol import ScoreKernel, checked_codes, checked_splits

_FEW_POINTS = 3000  # up to here U is formed, even for a sparse graph
_ACCURACY = 1e-9  # of an iteration, relative to the norm of its right-hand side
_MAX_STEPS = 2000
_PROBES, _COLUMNS = 256, 32


def spreading_kernel(system: System, alpha: float) -> ScoreKernel:
    if system.graph.is_sparse and system.n > _FEW_POINTS and _steps(alpha) <= _MAX_STEPS:
        return _IteratedKernel(system.normalized(0.5), alpha)
    return _InvertedKernel(system, alpha)


def score_matrix(system: System, alpha: float) -> Array:
    from scipy.linalg import inv

    operator = dense(system.normalized(0.5))
    operator *= -alpha
    operator[np.diag_indices(system.n)] += 1
    inverse = inv(operator.T, overwrite_a=True, check_finite=False).T  # LAPACK's order, so that no copy is made
    inverse *= 1 - alpha
    return np.asarray(inverse)


@dataclass(eq=False)
class _InvertedKernel(ScoreKernel):
    system: System
    alpha: float

    @cached_property
    def _matrix(self) -> Array:
        return score_matrix(self.system, self.alpha)

    @property
    def _error(self) -> float:
        """Of U, in the spectral norm: rounding, times the condition number."""
        return 16 * math.sqrt(self.system.n) * EPS / (1 - self.alpha)

    def trace(self, miss: float) -> float:
        return float(self._matrix.diagonal().mean()) + self._error

    def labeled_scores(self, train: Array, y: Array, classes: int) -> tuple[Array, float]:
        train = checked_splits(train, self.system.n)
        y = checked_codes(y, train, classes)
        order = np.argsort(train, axis=1)  # so that a row of U is read from left to right
        rows, codes = np.take_along_axis(train, order, axis=1), np.take_along_axis(y, order, axis=1)
        sums = _class_sums(self._matrix, rows.astype(np.uint32), codes.astype(np.uint32), classes)
        return np.take_along_axis(sums, np.argsort(order, axis=1)[:, None], axis=2), _doubt(self._error, train)


@dataclass(eq=False)
class _IteratedKernel(ScoreKernel):
    S: Matrix
    alpha: float

    iterative = True

    def trace(self, miss: float) -> float:
        """From Gaussian probes z. The mean of z'Uz is under tr U - 2 sqrt(x tr U / probes) with chance e^-x at most."""
        n, random = self.S.shape[0], np.random.default_rng(0)
        total = 0.0
        for _ in range(_PROBES // _COLUMNS):
            probes = random.standard_normal((n, _COLUMNS))
            total += np.vdot(probes, self._times(probes)) + _ACCURACY * np.vdot(probes, probes)
        slack = math.log(1 / miss) / _PROBES
        return float((math.sqrt(slack) + math.sqrt(slack + total / _PROBES)) ** 2 / n)

    def labeled_scores(self, train: Array, y: Array, classes: int) -> tuple[Array, float]:
        train = checked_splits(train, self.S.shape[0])
        y = checked_codes(y, train, classes)
        scores, step = np.empty((len(train), classes, train.shape[1])), max(1, _COLUMNS // classes)
        for part in slices(len(train), step):
            rows, codes = train[part], y[part]
            splits = np.arange(len(rows))[:, None]
            labels = np.zeros((self.S.shape[0], len(rows), classes))
            labels[rows, splits, codes] = 1
            spread = self._times(labels.reshape(len(labels), -1)).reshape(labels.shape)
            scores[part] = spread[rows, splits].mT
        return scores, _doubt(_ACCURACY, train)

    def _times(self, vectors: Array) -> Array:
        """U times them, by Chebyshev's iteration. S has its spectrum in [-1, 1], so the error is known in advance."""
        S, (n, count) = self.S, vectors.shape
        right, previous, current = (aligned_zeros((n, LANES), float) for _ in range(3))
        product = np.empty(vectors.shape)
        for part in slices(count, LANES):
            own, weight = vectors[:, part], 2.0
            right[:, : own.shape[1]] = (1 - self.alpha) * own
            previous[:], current[:] = 0, right
            for _ in range(_steps(self.alpha)):
                weight = 1 / (1 - self.alpha**2 * weight / 4)
                _chebyshev_step(S.indptr, S.indices, S.data, self.alpha, weight, right, current, previous)
                previous, current = current, previous
            product[:, part] = current[:, : own.shape[1]]
        return product


@in_place
def _chebyshev_step(
    starts: Array,
    neighbors: Array,
    entries: Array,
    alpha: float,
    weight: float,
    right: Array,
    current: Array,
    previous: Array,
) -> None:
    """Overwrite the previous iterate with the next."""
    for i in range(len(right)):
        total = add_neighbors(filled(right, 0.0), starts, neighbors, entries, i, current, 1, 0)
        store(previous, i, weight * (alpha * total + load(right, i)) + (1 - weight) * load(previous, i))


def _steps(alpha: float) -> int:
    """After k steps the relative error is at most 1 / cosh(k arccosh(1 / alpha)). Half is left for rounding."""
    return math.ceil(math.acosh(2 / _ACCURACY) / math.acosh(1 / alpha))


def _doubt(error: float, train: Array) -> float:
    """U has norm 1, so the scores of a point add up to at most sqrt(m). The fit's ties are relative to that sum."""
    return (2 * error + 4 * TIE) * math.sqrt(train.shape[1])


@compiled
def _class_sums(U: Array, train: Array, y: Array, classes: int) -> Array:
    """(B, classes, m): U[rows][:, rows] times the one-hot labels. U is symmetric, so half of it is read."""
    sums = np.zeros((len(train), classes, train.shape[1]))
    for split in range(len(train)):
        rows, codes = train[split], y[split]
        for i in range(len(rows)):
            line, of_class, at_point = U[rows[i]], sums[split, codes[i]], np.zeros(classes)
            for j in range(i):
                entry = line[rows[j]]
                at_point[codes[j]] += entry
                of_class[j] += entry
            at_point[codes[i]] += line[rows[i]]
            for code in range(classes):
                sums[split, code, i] = at_point[code]
    return sums

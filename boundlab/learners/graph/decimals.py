"""The last solver for Poisson learning: elimination in decimal numbers of any length, on one connected graph.

It is needed where the charges beyond a weak link sum to exactly zero. Their potentials are then huge, and cancel.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

import numpy as np
import scipy.sparse as sp

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.learners.graph.sparse import SparseElimination
from boundlab.learners.graph.system import EPS, System

_MAX_WORK = 2e8  # multiplications of short numbers: about a minute
_SHORT = 100  # digits
_FLOAT_DIGITS = 20


def _with_digits(digits: int) -> AbstractContextManager[Context]:
    return localcontext(Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX))


class DecimalFactor:
    """The elimination of every point but the last, which is held at 0."""

    def __init__(self, system: System, digits: int) -> None:
        elimination, n = SparseElimination(system, logs=True), system.n
        self.places, self.digits = elimination.places, digits
        starts, later, _ = elimination.whole.shares
        if (np.diff(starts) ** 2.0).sum() / 2 * max(1, digits / _SHORT) ** 2 > _MAX_WORK:
            raise InputError(
                f"Poisson's scores cancel on this graph, and solving for them on {n:,} points with {digits:,} digits "
                "would take too long. Use a k-NN graph, a wider bandwidth or fewer points."
            )
        self.later = np.split(later.astype(np.int64), starts[1:-1])  # for each point, those that it sends a share to
        self.degrees = np.full(n, Decimal(0))
        self.shares: list[Array] = []
        self.pivots: list[Decimal] = []
        with _with_digits(digits):
            weights = [np.full(len(rows), Decimal(0)) for rows in self.later]
            for first, second, weight in self._edges(system):
                weights[first][np.searchsorted(self.later[first], second)] = weight
                self.degrees[[first, second]] += weight
            for rows, own in zip(self.later[:-1], weights, strict=False):
                self.pivots.append(own.sum())
                self.shares.append(own / self.pivots[-1])
                for place, row in enumerate(rows[:-1], 1):
                    weights[row][np.searchsorted(self.later[row], rows[place:])] += (
                        own[place - 1] * self.shares[-1][place:]
                    )

    def scores(self, train: Array, y: Array, n_classes: int) -> tuple[Array, Array, Array]:
        """(classes, n) scores, each point's error, and the logarithm of the unit that the point has them in."""
        with _with_digits(self.digits):
            x = np.full((len(self.places), n_classes), Decimal(0))
            x[self.places[train], y] = Decimal(1)
            for point, shares in enumerate(self.shares):
                x[self.later[point]] += np.outer(shares, x[point])
            x[-1] = Decimal(0)
            for point in reversed(range(len(self.shares))):
                x[point] = x[point] / self.pivots[point] + self.shares[point] @ x[self.later[point]]
            means = self.degrees @ x / self.degrees.sum()
            errors = (x + means).sum(axis=1) * (4 * (len(x) + 4) * Decimal(10) ** (1 - self.digits))
            shares = np.array([Decimal(int(count)) / max(1, len(y)) for count in np.bincount(y, minlength=n_classes)])
            x -= means
            x -= np.outer(x.sum(axis=1), shares)
            units = np.maximum(abs(x).max(axis=1), 1 / self.degrees.max())
            values, errors = (x / units[:, None]).astype(float), (errors / units).astype(float) + EPS
        with _with_digits(_FLOAT_DIGITS):
            log_units = np.array([float((+unit).ln()) for unit in units])
        return values[self.places].T, errors[self.places], log_units[self.places]

    def _edges(self, system: System) -> Iterator[tuple[int, int, Decimal]]:
        """Each edge once: the turns of its ends, the earlier first, and its weight."""
        graph, short = system.graph, Context(prec=_FLOAT_DIGITS, Emin=MIN_EMIN, Emax=MAX_EMAX)
        ends = sp.triu(sp.coo_array(graph.edges), format="coo").coords
        given = (graph.weights if graph.exponents is None else graph.exponents)[ends]
        turns = np.sort(self.places[np.array(ends)], axis=0).T
        for (first, second), value in zip(turns.tolist(), given.tolist(), strict=True):
            yield first, second, +Decimal(value) if graph.exponents is None else Decimal(value).exp(short)

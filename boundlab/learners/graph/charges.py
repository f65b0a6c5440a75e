"""The harmonic solution as the potential of charges on the labeled points.

With G the inverse of the grounded Laplacian, f = G a is harmonic away from the charges a. Those on the labeled
points of a component sum to zero and make f match the labels; one on its root adds a constant. By the maximum
principle, f is nowhere further from the solution than it is on the labeled points, which bounds the error.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import compiled, vectorized
from boundlab.learners.graph.system import EPS, System
from boundlab.learners.rows import add_rows


class Charges(NamedTuple):
    """One split's charges, and the space to find them in. Reused from split to split."""

    sources: Array  # the labeled points, then the roots of their components
    values: Array  # (classes + 1, sources); the last row is the response to the constant 1
    block: Array  # G on the labeled points
    reduced: Array
    multipliers: Array
    ramp: Array
    components: Array
    roots: Array
    ground: Array


def space_for(system: System, m: int, n_classes: int) -> Charges:
    width = m + min(m, len(system.roots))
    work = np.empty((m, m)), np.empty((m, m + n_classes + 1)), np.empty(m), np.arange(m)
    pool = system.graph.components, system.roots, system.ground
    return Charges(np.zeros(width, np.int64), np.zeros((n_classes + 1, width)), *work, *pool)


@vectorized
def _solve_block(charges: Charges, y: Array) -> None:
    """values[:, :m] = block^-1 [Y, 1], by Gaussian elimination on the upper triangle."""
    block, reduced, multipliers, values, m = charges.block, charges.reduced, charges.multipliers, charges.values, len(y)
    for j in range(m):
        row = reduced[j]
        for i in range(m):
            row[i] = block[j, i]
        row[m:] = 0
        row[m + y[j]] = row[-1] = 1
        for i in range(j):
            multipliers[i] = -reduced[i, j] * reduced[i, i]
        add_rows(row, reduced, charges.ramp, multipliers, 0, j, j)
        row[j] = 1 / row[j]
    for j in range(m - 1, -1, -1):
        for code in range(len(values)):
            total = reduced[j, m + code]
            for i in range(np.uint64(j + 1), np.uint64(m)):
                total -= reduced[j, i] * values[code, i]
            values[code, j] = total * reduced[j, j]


@compiled
def find_charges(charges: Charges, train: Array, y: Array) -> tuple[int, float]:
    """Fill in the sources and their values from the block. Return how many there are, and the error bound."""
    sources, values, block, components = charges.sources, charges.values, charges.block, charges.components
    m = count = len(train)
    _solve_block(charges, y)
    for place in range(m):
        sources[place] = train[place]
    for place in range(m):
        component, root = components[train[place]], m
        while root < count and sources[root] != charges.roots[component]:
            root += 1
        if root == count:
            sources[count] = charges.roots[component]
            count += 1

    error, mismatch = 0.0, charges.multipliers
    for code in range(len(values) - 1):
        size = 1.0
        for root in range(m, count):
            own, constant = 0.0, 0.0
            for place in range(m):
                if components[train[place]] == components[sources[root]]:
                    own, constant = own + values[code, place], constant + values[-1, place]
            level = own / constant
            values[code, root] = level * charges.ground[sources[root]]
            for place in range(m):
                if components[train[place]] == components[sources[root]]:
                    size += (abs(values[code, place]) + abs(level * values[-1, place])) * block[place, place]
                    values[code, place] -= level * values[-1, place]
                    mismatch[place] = level - (y[place] == code)
        add_rows(mismatch, block, charges.ramp, values[code], 0, m, 0)
        worst = 0.0
        for place in range(m):
            worst = max(worst, abs(mismatch[place]))
        # Each entry of G has a relative error near n eps, and a row of G peaks on the diagonal.
        bound = worst + 2 * len(components) * EPS * size
        error = max(error, bound if bound < 1 and size < np.inf else np.inf)
    return count, error

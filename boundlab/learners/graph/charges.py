"""The harmonic solution as the potential of charges on the labeled points.

With G the inverse of the grounded Laplacian, f = G a is harmonic away from the charges a. Those on the labeled
points of a component sum to zero and make f match the labels; one on its root adds a constant. By the maximum
principle, f is nowhere further from the solution than it is on the labeled points, which bounds the error.
"""

from typing import NamedTuple

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import vectorized
from boundlab.core.lanes import LANES, aligned_zeros, vectors_for
from boundlab.learners.graph.system import EPS, System
from boundlab.learners.linear_algebra import SPARE_ROWS, solve_symmetric


class Charges(NamedTuple):
    """One split's charges, and the space to find them in. Reused from split to split."""

    sources: Array  # the labeled points, then the roots of their components
    values: Array  # (classes + 1, sources); the last row is the response to the constant 1
    block: Array  # G on the labeled points
    reduced: Array
    multipliers: Array
    components: Array
    roots: Array
    ground: Array


def space_for(system: System, m: int, n_classes: int) -> Charges:
    width = m + min(m, len(system.roots))
    rows, columns = m + SPARE_ROWS, LANES * vectors_for(m + n_classes + 1)
    work = np.empty((m, m)), aligned_zeros((rows, columns), float), np.empty((4, rows))
    pool = system.graph.components, system.roots, system.ground
    return Charges(np.zeros(width, np.int64), np.zeros((n_classes + 1, width)), *work, *pool)


@vectorized
def find_charges(charges: Charges, train: Array, y: Array) -> tuple[int, float]:
    """Fill in the sources and their values from the block. Return how many there are, and the error bound."""
    sources, values, block, components = charges.sources, charges.values, charges.block, charges.components
    m = count = len(train)
    for place in range(m):
        sources[place], row = train[place], charges.reduced[place]
        for other in range(m):
            row[other] = block[place, other]
        for code in range(len(values)):
            row[m + code] = code == y[place] or code == len(values) - 1
    solve_symmetric(charges.reduced, m, values, charges.multipliers)
    for place in range(m):
        component, root = components[train[place]], m
        while root < count and sources[root] != charges.roots[component]:
            root += 1
        if root == count:
            sources[count] = charges.roots[component]
            count += 1

    error, mismatch = 0.0, charges.multipliers[0]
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
        worst = 0.0
        for place in range(m):
            total = mismatch[place]
            for other in range(m):
                total += block[place, other] * values[code, other]
            worst = max(worst, abs(total))
        # Each entry of G has a relative error near n eps, and a row of G peaks on the diagonal.
        bound = worst + 2 * len(components) * EPS * size
        error = max(error, bound if bound < 1 and size < np.inf else np.inf)
    return count, error

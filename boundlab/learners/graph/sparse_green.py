"""The solver for many splits of a large, thin graph: factor once, and take from the factor what each split needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.compiled import vectorized
from boundlab.learners.graph.charges import find_charges, space_for
from boundlab.learners.graph.sparse import Factor, SparseElimination, substitute, tree_depths
from boundlab.learners.graph.system import Estimate
from boundlab.learners.protocol import Batch


@dataclass(frozen=True, eq=False)
class SparseGreen:
    elimination: SparseElimination

    @property
    def factor(self) -> Factor:
        return self.elimination.whole

    @cached_property
    def depths(self) -> tuple[Array, Array]:
        """The depth in the elimination tree of each point, and of the row of each entry of the factor."""
        depths = tree_depths(self.factor.parents)
        return depths, depths[self.factor.shares.rows]

    def estimate(self, batch: Batch) -> Estimate:
        system, places = self.elimination.system, self.elimination.places
        scores, errors = system.seeds(batch), np.full(len(batch), system.underflow_error)
        charges = space_for(system, batch.train.shape[1], len(batch.classes)) if system.clamped else None
        for split, (own, train, y) in enumerate(zip(scores, batch.train, batch.y, strict=True)):
            right = np.zeros(own.shape)
            if charges is None:
                right[:, places[train]] = own[:, train]
            else:
                _inverse_block(self.factor, *self.depths, places[train], charges.block)
                count, error = find_charges(charges, train, y)
                errors[split] += error
                if error < 1:
                    np.add.at(right.T, places[charges.sources[:count]], charges.values[:-1, :count].T)
            substitute(self.factor, right, False)
            right.take(places, axis=1, out=own)
        return Estimate(scores, errors)


def _inverse_block(factor: Factor, depths: Array, entry_depths: Array, points: Array, block: Array) -> None:
    """block = G[points][:, points]. A unit charge flows only along its path to the root, which is short."""
    shape = len(points), depths[points].max() + 1
    _follow_paths(
        factor, depths, entry_depths, points, block, np.zeros(shape), np.empty(shape, np.int32), np.empty(shape[1])
    )


@vectorized
def _follow_paths(
    factor: Factor,
    depths: Array,
    entry_depths: Array,
    points: Array,
    block: Array,
    flows: Array,
    paths: Array,
    scaled: Array,
) -> None:
    starts, _, shares = factor.shares
    for i, k in enumerate(points):
        flow = flows[i]
        flow[depths[k]] = 1
        while k >= 0:
            arrived = flow[depths[k]]
            for entry in range(np.uint64(starts[k]), np.uint64(starts[k + 1])):
                flow[entry_depths[entry]] += shares[entry] * arrived
            paths[i, depths[k]], scaled[depths[k]] = k, arrived / factor.pivots[k]
            k = factor.parents[k]
        for j in range(i + 1):
            shared, beyond = np.int64(0), np.int64(min(depths[points[i]], depths[points[j]])) + 1
            while shared < beyond:
                middle = (shared + beyond) // 2
                shared, beyond = (middle + 1, beyond) if paths[i, middle] == paths[j, middle] else (shared, middle)
            total = 0.0
            for depth in range(shared):
                total += scaled[depth] * flows[j, depth]
            block[i, j] = block[j, i] = total

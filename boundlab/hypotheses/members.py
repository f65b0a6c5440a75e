"""Ways to hold the members of a class. `Walk` and `Rows` count each one's training errors on a batch of splits."""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core.arrays import Array, native
from boundlab.core.errors import InputError
from boundlab.core.text import counted

MAX_ENTRIES = 200_000_000  # of a matrix of labelings
_BLOCK_ENTRIES = 1 << 17  # small enough to stay in the cache between being written and being read

# The index of a block's first member, and its (members, splits) sums. The array is reused for the next block.
MemberSums: TypeAlias = Iterator[tuple[int, Array]]


def empty_blocks(members: int, train: Array, dtype: type | None = None) -> MemberSums:
    dtype = dtype or (np.int16 if train.shape[1] < 2**15 else np.int32)
    block: Array = np.empty((min(members, max(1, _BLOCK_ENTRIES // len(train))), len(train)), dtype)
    return ((start, block[: members - start]) for start in range(0, members, len(block)))


class Walk:
    """Two-class labelings, reached from all zeros by switching one site (a set of equal points) at a time.

    Step s < S turns site s on, and step S + s turns it off. Member h is the state after stops[h] steps. A step
    changes the training errors of all the splits by one vector addition, however large the pool is.
    """

    n_labels = 2

    def __init__(self, site_of: Array, steps: Array, stops: Array) -> None:
        self.site_of, self.steps, self.stops = site_of, steps.astype(np.uint32), stops.astype(np.int64)
        self.n, self.sites = len(site_of), int(site_of.max()) + 1
        self.scan_cost = float(len(stops))

    def __len__(self) -> int:
        return len(self.stops)

    def labelings(self, members: Array) -> Array:
        from boundlab.hypotheses.scans import walk_states

        wanted, inverse = np.unique(members, return_inverse=True)
        return walk_states(self.steps, self.stops[wanted], self.sites)[inverse][:, self.site_of]

    def mistakes(self, train: Array, y: Array) -> MemberSums:
        from boundlab.hypotheses.scans import step_changes, walk

        for start, block in empty_blocks(len(self), train):
            if not start:
                errors = y.sum(axis=1).astype(block.dtype)
                changes = np.zeros((2 * self.sites, len(train)), block.dtype)
                step_changes(self.site_of, train, y, changes)
            walk(self.steps, self.stops, start, changes, errors, block)
            yield start, block


class Rows:
    """Any labelings, packed 64 points to a word, with a plane for each bit of the label. A split has no row twice."""

    def __init__(self, codes: Array, n_labels: int) -> None:
        self.n, self.n_labels = codes.shape[1], n_labels
        self._planes = np.stack([_packed(codes >> bit & 1) for bit in range(_depth(n_labels))], axis=1)
        self.scan_cost = self.cost(len(codes), self.n, n_labels)

    @staticmethod
    def cost(members: int, n: int, n_labels: int) -> float:
        return float(members * math.ceil(n / 64) * _depth(n_labels))

    def __len__(self) -> int:
        return len(self._planes)

    def labelings(self, members: Array) -> Array:
        bits = np.unpackbits(self._planes[members].view(np.uint8), axis=2, count=self.n, bitorder="little")
        dtype = np.min_scalar_type(self.n_labels)
        return np.asarray(sum(bits[:, bit].astype(dtype) << bit for bit in range(bits.shape[1])))

    def mistakes(self, train: Array, y: Array) -> MemberSums:
        from boundlab.hypotheses.scans import count_differences, pack_splits

        masks, planes = pack_splits(train, y, *self._planes.shape[1:])
        for start, block in empty_blocks(len(self), train):
            count_differences(self._planes[start : start + len(block)], planes, masks, block)
            yield start, block


class Partition:
    def __init__(self, assignment: ArrayLike) -> None:
        assignment = native(assignment)
        if np.ndim(assignment) != 1 or not np.size(assignment):
            raise InputError(f"assignment must name a cluster for each point, got shape {np.shape(assignment)}.")
        names, self.assignment = np.unique(assignment, return_inverse=True)
        self.clusters = len(names)
        self.name = f"labelings of {counted(self.clusters, 'cluster')}"

    def scan_cost(self, n_classes: int) -> float:
        n = len(self.assignment)
        if self.clusters * math.log(n_classes) > math.log(MAX_ENTRIES / n):
            return math.inf
        return Rows.cost(n_classes**self.clusters, n, n_classes)

    def labelings(self, n_classes: int) -> Rows:
        if math.isinf(self.scan_cost(n_classes)):
            raise InputError(
                f"{n_classes}^{self.clusters} labelings of {len(self.assignment):,} points exceed the limit of "
                f"{MAX_ENTRIES:,} entries. Use fewer clusters, or a bound that needs only the count."
            )
        digits = np.arange(n_classes**self.clusters)[:, None] // n_classes ** np.arange(self.clusters) % n_classes
        return Rows(digits.astype(np.min_scalar_type(n_classes))[:, self.assignment], n_classes)


def _depth(n_labels: int) -> int:
    return max(1, (n_labels - 1).bit_length())


def _packed(bits: Array) -> Array:
    octets = np.packbits(bits, axis=1, bitorder="little")
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 8)))).view(np.uint64)

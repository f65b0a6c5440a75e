"""Each member's loss at each point of a labeled pool. These know the test labels: they measure, and never fit."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array, slices
from boundlab.hypotheses.members import MemberSums, Rows, Walk, empty_blocks

_DECODED_ENTRIES = 1 << 22
_SCANNED_TOGETHER = 512  # splits
_VECTOR = 64


class Losses(ABC):
    """Each member's loss at each point: a (members, n) table, which need not be held as one.

    It knows the test labels, so it measures and never fits. Its `len` is the number of members.
    """

    n: int

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def rows(self, members: Array) -> Array:
        """The (members, n) losses of the members at these places, as floats."""

    @property
    @abstractmethod
    def totals(self) -> Array:
        """Each member's sum over the pool."""

    @abstractmethod
    def sum_range(self, m: int) -> tuple[Array, Array]:
        """The least and the most that each member can sum to, over m distinct points."""

    def chunks(self) -> Iterator[Array]:
        """All the rows, some at a time."""
        return (self.rows(np.arange(some.start, some.stop)) for some in slices(len(self), _DECODED_ENTRIES // self.n))

    def sums(self, train: Array, repeats: bool = False) -> MemberSums:
        """Sum each member's losses over each of (B, m) splits, which with `repeats` may hold a row twice.

        It yields blocks: the place of the first member, and the (members, B) sums.
        """
        cells = train + self.n * np.arange(len(train))[:, None]
        weights = np.bincount(cells.ravel(), minlength=self.n * len(train)).reshape(-1, self.n).T.astype(float)
        for start, block in empty_blocks(len(self), train, float):
            yield start, np.matmul(self.rows(np.arange(start, start + len(block))), weights, out=block)

    def extremes(self, train: Array, groups: Array, repeats: bool = False) -> tuple[Array, Array]:
        """The least and the largest of the `sums` in each group of members, both of shape (B, groups).

        `groups` has each member's group, numbered from 0. None is empty.
        """
        from boundlab.hypotheses.scans import note_extremes

        found = []
        for part in padded_parts(train):
            for start, block in self.sums(part, repeats):
                if not start:
                    top = np.inf if block.dtype.kind == "f" else np.iinfo(block.dtype).max
                    least = np.full((groups.max() + 1, len(part)), top, block.dtype)
                    most = -least
                note_extremes(block, groups[start:], least, most)
            found.append((least, most))
        least, most = (np.hstack(side).T[: len(train)].astype(float) for side in zip(*found, strict=True))
        return least, most


class Values(Losses):
    def __init__(self, matrix: Array) -> None:
        self.matrix, self.n = matrix, matrix.shape[1]

    def __len__(self) -> int:
        return len(self.matrix)

    def rows(self, members: Array) -> Array:
        return self.matrix[members]

    @cached_property
    def totals(self) -> Array:
        return self.matrix.sum(axis=1)

    def sum_range(self, m: int) -> tuple[Array, Array]:
        ordered = np.sort(self.matrix, axis=1)
        return ordered[:, :m].sum(axis=1), ordered[:, -m:].sum(axis=1)


class Errors(Losses):
    def __init__(self, members: Walk | Rows, answers: Array) -> None:
        self.members, self.answers, self.n = members, answers.astype(np.int32), members.n

    def __len__(self) -> int:
        return len(self.members)

    def rows(self, members: Array) -> Array:
        return np.asarray(self.members.labelings(members) != self.answers, dtype=float)

    @cached_property
    def totals(self) -> Array:
        return np.concatenate([block[:, 0].astype(np.int32) for _, block in self.sums(np.arange(self.n)[None])])

    def sum_range(self, m: int) -> tuple[Array, Array]:
        return np.maximum(0, self.totals - (self.n - m)), np.minimum(self.totals, m)

    def sums(self, train: Array, repeats: bool = False) -> MemberSums:
        if repeats and isinstance(self.members, Rows):
            return super().sums(train)
        return self.members.mistakes(np.ascontiguousarray(train), self.answers[train])

    def most_test_errors(self, train: Array) -> Array:
        """(B, m + 1): the most test errors of a member with k training errors, or -1 if there is none."""
        from boundlab.hypotheses.scans import note_worst_totals

        found, train_errors = [], np.arange(train.shape[1] + 1, dtype=np.int32)
        for part in padded_parts(train):
            worst = np.full((len(train_errors), len(part)), -1, np.int32)
            for start, block in self.sums(part):
                note_worst_totals(block, self.totals[start:], worst)
            found.append(np.maximum(-1, worst.T - train_errors))
        return np.vstack(found)[: len(train)]

    def count_above(self, train: Array, most: Array, surely: Array, at_most: Array) -> Array:
        """On each split, how many members have more errors on the pool than `most` allows for their training errors."""
        from boundlab.hypotheses.scans import note_above

        found = []
        for part in padded_parts(train):
            found.append(np.zeros(len(part), np.int32))
            for start, block in self.sums(part):
                note_above(block, self.totals[start:], most, surely, at_most, found[-1])
        return np.concatenate(found)[: len(train)]


def padded_parts(batch: Array) -> list[Array]:
    """A batch of splits in parts that are scanned together. Callers drop what is beyond len(batch).

    The last split is repeated to fill the vector loops, whose scalar remainder would cost more than the padding.
    """
    padding = -len(batch) % _VECTOR if len(batch) > _VECTOR // 8 else 0
    padded = np.pad(batch, ((0, padding), (0, 0)), mode="edge")
    return [padded[some] for some in slices(len(padded), _SCANNED_TOGETHER)]

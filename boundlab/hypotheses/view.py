"""A hypothesis class as a bound's term sees it: its labelings of the pool, and no true label."""

from functools import cached_property
from typing import Self

import numpy as np

from boundlab.core.arrays import Array
from boundlab.core.errors import InputError, Unavailable
from boundlab.core.text import Printable
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.finite import Enumerable, FiniteClass
from boundlab.hypotheses.members import Rows
from boundlab.hypotheses.protocol import HypothesisClass

_MAX_DECODED = 50_000_000


class ClassView(Printable):
    """A hypothesis class as a bound's term sees it: its labelings of the pool, and no true label.

    A term gets one as `hypotheses`. Its arrays are read-only.
    """

    def __init__(self, hypotheses: HypothesisClass, classes: Array) -> None:
        self._hypotheses, self._classes, self.n_classes = hypotheses, classes, len(classes)

    @classmethod
    def of_binary(cls, labelings: Array) -> Self:
        """The view of a class whose members are these distinct (members, n) rows of 0 and 1."""
        name = "labeling" if len(labelings) == 1 else "labelings"
        return cls(FiniteClass.of(Rows(labelings.astype(np.uint8), 2), name, np.inf), np.arange(2))

    def __str__(self) -> str:
        return str(self._hypotheses)

    def __len__(self) -> int:
        return len(self._listed)

    @property
    def log_labelings(self) -> float:
        """The natural logarithm of the number G of labelings, or an upper bound on it. It needs no list."""
        return self._hypotheses.log_labelings(self.n_classes)

    @property
    def vc_dim(self) -> int:
        """The VC dimension for two classes, or an upper bound on it."""
        return self._hypotheses.vc_dim

    @cached_property
    def labelings(self) -> Array:
        """The (members, n) matrix. An entry is the place of a label among the sorted classes: 0, 1, ..."""
        members = self._listed.coded(self._classes)
        if len(members) * members.n > _MAX_DECODED:
            raise Unavailable(f"the {self} on {members.n:,} points exceed {_MAX_DECODED:,} entries")
        return _read_only(members.labelings(np.arange(len(members))))

    @cached_property
    def assignment(self) -> Array:
        """For the labelings of some clusters: each point's cluster, numbered from 0."""
        if not isinstance(self._hypotheses, ClusterLabelings):
            raise Unavailable(f"the {self} are not given by clusters")
        return _read_only(self._hypotheses.assignment)

    @cached_property
    def _listed(self) -> FiniteClass:
        refusal = Unavailable(f"the {self} cannot be listed")
        if not isinstance(self._hypotheses, Enumerable):
            raise refusal
        try:
            return self._hypotheses.enumerated(self.n_classes)
        except InputError:
            raise refusal from None


def _read_only(codes: Array) -> Array:
    """In signed 64 bits, so that 2 * labelings - 1 and products of rows do not wrap around."""
    copy = codes.astype(np.int64)
    copy.flags.writeable = False
    return copy

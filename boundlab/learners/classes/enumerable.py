"""Classes whose members can be listed."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from boundlab.learners.protocol import HypothesisClass

if TYPE_CHECKING:
    from boundlab.learners.classes.finite import FiniteClass


class Enumerable(HypothesisClass):
    """A class that can list its distinct labelings of the pool, if they are few enough."""

    @abstractmethod
    def scan_cost(self, n_classes: int) -> float:
        """About how many operations one split costs over all members; infinite if they cannot be listed."""

    @abstractmethod
    def enumerated(self, n_classes: int = 2) -> "FiniteClass":
        """Every distinct labeling, once."""

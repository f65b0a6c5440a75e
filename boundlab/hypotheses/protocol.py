"""What a hypothesis class is, and the adversary that finds its worst members on each split."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from boundlab.core.arrays import Array
from boundlab.hypotheses.losses import Errors, Losses
from boundlab.pools.pool import Pool

_SPREAD_ENTRIES = 1 << 22


class Adversary(ABC):
    """A class set against the labels of a pool, which finds its worst members on each split.

    That takes the test labels, so it is not a learner.
    """

    name: str
    """What its members are, such as "labelings of 50 clusters"."""
    complete = True
    """Whether it considers every member. If not, what it finds is a lower limit."""
    losses: Losses | None = None

    @abstractmethod
    def most_test_errors(self, train: Array) -> Array:
        """For (B, m) splits, (B, m + 1): the most test errors of a member with k training errors, or -1 if none has."""

    def suprema(self, train: Array) -> dict[str, Array]:
        """For each of (B, m) splits, `sup_gap`, and the `train_risk`, `test_risk` and `excess_risk` of the worst ERM.

        Only complete adversaries are asked.
        """
        raise NotImplementedError

    def bernstein(self) -> float:
        """The Bernstein constant of the excess losses. Only complete ones that have no list of losses are asked."""
        raise NotImplementedError

    def affordable_splits(self, m: int) -> float:
        """On how many splits with m labels `most_test_errors` takes a reasonable time. By default on any number."""
        return np.inf


class HypothesisClass(ABC):
    """The base of all classes: labelings of all n points, fixed by the unlabeled pool.

    A subclass defines `log_labelings`, `vc_dim`, `realizes`, and a `__str__` that gives a short noun phrase.
    """

    @abstractmethod
    def __str__(self) -> str:
        """A short noun phrase, such as "half-spaces in 2 dimensions"."""

    @abstractmethod
    def log_labelings(self, n_classes: int) -> float:
        """The natural logarithm of the number G of its labelings of the pool, or an upper bound on it."""

    def log_growth(self, points: float, n_classes: int) -> float:
        """The natural logarithm of an upper bound on its labelings of any so many points of the pool."""
        return self.log_labelings(n_classes)

    @property
    @abstractmethod
    def vc_dim(self) -> int:
        """The VC dimension for two classes, or an upper bound on it."""

    @abstractmethod
    def realizes(self, pool: Pool) -> bool:
        """Whether one member has every label of the pool right. False in case of doubt."""

    @property
    def n_clusters(self) -> int | None:
        """If the members are the labelings that are constant on each of some clusters, their number."""
        return None

    def adversary(self, pool: Pool) -> Adversary | None:
        """What finds its worst members on the splits of a fully labeled pool, if anything can."""
        return None


class Scan(Adversary):
    """Goes through a list of members.

    Among members with the same pool loss, the least training loss has the largest test loss, so the extremes
    of each such group are enough.
    """

    losses: Losses

    def __init__(self, losses: Losses, name: str) -> None:
        self.losses, self.name = losses, name

    def most_test_errors(self, train: Array) -> Array:
        assert isinstance(self.losses, Errors)
        return self.losses.most_test_errors(train)

    def suprema(self, train: Array) -> dict[str, Array]:
        return joined([self._suprema(part) for part in in_parts(train, len(self._groups[0]))])

    @cached_property
    def _groups(self) -> tuple[Array, Array]:
        return np.unique(self.losses.totals, return_inverse=True)

    def _suprema(self, train: Array) -> dict[str, Array]:
        (totals, groups), m = self._groups, train.shape[1]
        least, most = self.losses.extremes(train, groups)
        return suprema_of_parts(
            least[:, None], (totals - least)[:, None], (totals - most)[:, None], m, self.losses.n - m
        )


def suprema_of_parts(on_train: Array, on_test: Array, best_on_test: Array, m: int, u: int) -> dict[str, Array]:
    """The suprema of a class whose members choose one option in each part, and add up the losses.

    The arrays have shape (splits, parts, options). `best_on_test` is the least test loss within each option.
    """
    minimum = on_train.min(axis=2, keepdims=True)
    minimizers = on_train <= minimum * (1 + 2 * m * np.finfo(float).eps)  # sums that differ by rounding are tied
    worst_erm = np.where(minimizers, on_test, 0).max(axis=2).sum(axis=1)
    return {
        "sup_gap": (m * on_test - u * on_train).max(axis=2).sum(axis=1) / (m * u),
        "train_risk": minimum.sum(axis=(1, 2)) / m,
        "test_risk": worst_erm / u,
        "excess_risk": np.maximum(0, worst_erm - best_on_test.min(axis=2).sum(axis=1)) / u,
    }


def in_parts(train: Array, entries: int) -> list[Array]:
    """A batch in parts, for work that holds this many entries for each split."""
    return np.array_split(train, min(len(train), -(-len(train) * entries // _SPREAD_ENTRIES)))


def joined(parts: list[dict[str, Array]]) -> dict[str, Array]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

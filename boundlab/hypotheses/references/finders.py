"""The members of a reference class that are nearest to a fit. Finding them takes no test label.

Any member gives a valid bound, so a finder offers a few candidates, and each bound takes its own best.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from boundlab.core.arrays import Array, complement
from boundlab.core.text import counted
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.finite import ClassLike, FiniteClass, list_members, require_points
from boundlab.hypotheses.protocol import HypothesisClass, in_parts, joined
from boundlab.hypotheses.references.tree import Hierarchy
from boundlab.pools.pool import Pool

# What a training error costs a bound, and a nat of length, in units of 1 / m. Hoeffding's form is at the first
# weight; the exact bound is steeper in the errors.
_WEIGHTS = np.array([1.0, 2.5])
_PRICES = np.array([[1.0, 2.0, 4.0, 8.0], [0.5, 1.0, 2.0, 4.0]])
_NEEDED_SPLIT, _FURTHER_SPLIT = 0.9, 0.35  # the prior chance of one of the first C - 1 splits, and of a later one
_LENGTH_BITS = 10


class Finder(ABC):
    """`name` is a noun phrase for one member."""

    name: str

    @abstractmethod
    def __call__(self, train: Array, y: Array, labels: Array) -> dict[str, Array]:
        """(B, candidates) `train_errors`, and `disagreements` with the (B, n) labels on the test rows.

        In a class of equal members, `members` says which they are, and the last has the fewest training errors.
        """

    def pool_errors(self, members: Array, answers: Array) -> Array:
        """These members' errors on the fully labeled pool, for testing a bound on the pool risk."""
        raise NotImplementedError


class Prunings(Finder):
    """The candidates also have a `length`, and a number of `clusters`.

    A member's length is minus the logarithm of its chance under this prior: from the root down, split a node or stop,
    and give each part one of the C classes. The tree's depth follows from m and C, so all is fixed before the split.
    """

    def __init__(self, hierarchy: Hierarchy, *, m: int, n_classes: int) -> None:
        self.tree, self.n_classes = hierarchy.top(max(4 * n_classes, m // 3)), n_classes
        self.name = f"a pruning of a cluster tree with {counted(self.tree.leaves, 'leaf', 'leaves')}"
        chances = np.where(np.arange(self.tree.leaves - 1) < n_classes - 1, _NEEDED_SPLIT, _FURTHER_SPLIT)
        self.to_split = -np.log(chances)
        self.to_stop = np.r_[-np.log1p(-chances), np.zeros(self.tree.leaves)] + math.log(n_classes)
        self._node_of = self.tree.leaves - 1 + self.tree.leaf_of

    def __call__(self, train: Array, y: Array, labels: Array) -> dict[str, Array]:
        from boundlab.hypotheses.scans import best_prunings

        scale = (labels.shape[1] - train.shape[1]) / train.shape[1]

        def nearest(splits: Array) -> dict[str, Array]:
            counts = _counts(self._node_of, len(self.to_stop), self.n_classes, train[splits], y[splits], labels[splits])
            code = self.tree.children, self.to_split, self.to_stop
            found = best_prunings(*code, *counts, scale * _WEIGHTS, scale * _PRICES).reshape(len(splits), -1, 4)
            errors, disagreements, length, parts = np.moveaxis(found, 2, 0)
            whole = {"train_errors": errors, "disagreements": disagreements, "clusters": parts}
            return {name: values.astype(np.int32) for name, values in whole.items()} | {"length": _rounded_up(length)}

        return joined([nearest(part) for part in in_parts(np.arange(len(train)), len(self.to_stop) * self.n_classes)])


class ClusterMembers(Finder):
    def __init__(self, hypotheses: ClusterLabelings, n_classes: int) -> None:
        self.hypotheses, self.n_classes, self.name = hypotheses, n_classes, f"one of the {hypotheses}"

    def __call__(self, train: Array, y: Array, labels: Array) -> dict[str, Array]:
        assignment, clusters = self.hypotheses.assignment, self.hypotheses.clusters
        m, u = train.shape[1], labels.shape[1] - train.shape[1]

        def nearest(splits: Array) -> dict[str, Array]:
            on_train, on_test = _counts(assignment, clusters, self.n_classes, train[splits], y[splits], labels[splits])
            choices = np.stack([(weight * on_train + on_test).argmax(axis=2) for weight in _weights(m, u)], axis=2)
            right, agreeing = (
                np.take_along_axis(counts, choices, axis=2).sum(axis=1) for counts in (on_train, on_test)
            )
            return {"train_errors": m - right, "disagreements": u - agreeing, "members": choices}

        return joined([nearest(part) for part in in_parts(np.arange(len(train)), clusters * self.n_classes)])

    def pool_errors(self, members: Array, answers: Array) -> Array:
        shape = self.hypotheses.clusters, self.n_classes
        right = np.bincount(self.hypotheses.assignment * self.n_classes + answers, minlength=math.prod(shape))
        return len(answers) - right.reshape(shape)[np.arange(shape[0])[:, None], members].sum(axis=1)


class ListedMembers(Finder):
    def __init__(self, hypotheses: FiniteClass, classes: Array) -> None:
        self.members, self.name = hypotheses.coded(classes), f"one of the {hypotheses}"

    def __call__(self, train: Array, y: Array, labels: Array) -> dict[str, Array]:
        assert labels.max() < self.members.n_labels, "the members' code has no room for a label"
        test = complement(train, labels.shape[1])
        weights, splits = _weights(train.shape[1], test.shape[1]), np.arange(len(train))
        least = np.full((len(train), len(weights)), np.inf)
        found = {name: np.zeros(least.shape, np.int32) for name in ("train_errors", "disagreements", "members")}
        # Both counts must come in the same blocks of members, which depend on the number of splits alone.
        on_train, on_test = self.members.mistakes(train, y), self.members.mistakes(test, labels[splits[:, None], test])
        for (start, errors), (_, disagreements) in zip(on_train, on_test, strict=True):
            for place, weight in enumerate(weights):
                costs = weight * errors + disagreements
                best = costs.argmin(axis=0)
                better = costs[best, splits] < least[:, place]
                least[better, place] = costs[best, splits][better]
                found["members"][better, place] = start + best[better]
                for name, counts in (("train_errors", errors), ("disagreements", disagreements)):
                    found[name][better, place] = counts[best, splits][better]
        return found

    def pool_errors(self, members: Array, answers: Array) -> Array:
        distinct, inverse = np.unique(members, return_inverse=True)
        return (self.members.labelings(distinct) != answers).sum(axis=1)[inverse.reshape(members.shape)]


def cut_size(m: int, n_classes: int, *, labels_for_a_nat: int = 50) -> int:
    """How many clusters stand in for the tree where a bound needs equal members. More labels pay for more."""
    return min(m, n_classes + int(m / (labels_for_a_nat * math.log(max(2, n_classes)))))


def finder_for(given: ClassLike, pool: Pool, n_classes: int) -> tuple[HypothesisClass, Finder]:
    """A class of equal members, and its finder. Any but cluster labelings must be small enough to list."""
    if isinstance(given, ClusterLabelings):
        require_points(len(given.assignment), pool.n)
        return given, ClusterMembers(given, n_classes)
    members = list_members(given, pool)
    members.require_size(pool.n)
    return members, ListedMembers(members, pool.classes)


def _weights(m: int, u: int) -> Array:
    """What a training error costs, in disagreements. At the last weight, one outweighs all u of them."""
    return np.r_[u / m * _WEIGHTS, u + 1]


def _counts(
    cluster_of: Array, clusters: int, n_classes: int, train: Array, y: Array, labels: Array
) -> tuple[Array, Array]:
    from boundlab.hypotheses.scans import count_labels

    on_train, on_test = np.zeros((2, len(train), clusters, n_classes), np.int32)
    count_labels(
        cluster_of.astype(np.uint32), train, y.astype(np.int32), np.asarray(labels, np.int32), on_train, on_test
    )
    return on_train, on_test


def _rounded_up(lengths: Array) -> Array:
    """To ten bits, which adds 0.2% at most. Fewer distinct lengths leave a bound fewer points to be computed at."""
    mantissas, exponents = np.frexp(lengths * (1 + 1e-12))
    return np.ldexp(np.ceil(mantissas * 2**_LENGTH_BITS), exponents - _LENGTH_BITS).astype(np.float32)

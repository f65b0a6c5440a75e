"""A hypothesis class given by the list of its members."""

import math
from abc import abstractmethod
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.counting import log_cover
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.text import Printable
from boundlab.hypotheses import geometric
from boundlab.hypotheses.losses import Errors, Losses, Values
from boundlab.hypotheses.members import MAX_ENTRIES, Partition, Rows, Walk
from boundlab.hypotheses.protocol import Adversary, HypothesisClass, Scan
from boundlab.pools import labels, matrices
from boundlab.pools.pool import Pool

NAMED_CLASSES = "thresholds", "intervals", "stumps", "half-planes"
_CHEAP_SCAN = 300_000  # operations a split: the half-planes of about 550 points


class Enumerable(HypothesisClass):
    """A class that can list its distinct labelings of the pool, if they are few enough."""

    @abstractmethod
    def scan_cost(self, n_classes: int) -> float:
        """About how many operations a scan of all members takes on one split; infinite if they cannot be listed."""

    @abstractmethod
    def enumerated(self, n_classes: int = 2) -> "FiniteClass":
        """List every distinct labeling, once."""

    def adversary(self, pool: Pool) -> Adversary | None:
        n_classes = len(pool.classes)
        cheap = n_classes > 1 and self.scan_cost(n_classes) <= _CHEAP_SCAN
        return self.enumerated(n_classes).adversary(pool) if cheap else None


ClassLike: TypeAlias = HypothesisClass | str  # a class, or one of NAMED_CLASSES


class FiniteClass(Printable, Enumerable):
    """A hypothesis class given by the list of its members.

    Equal rows count once. The named constructors, such as `stumps`, take a pool or its features. On their positive side
    they predict the second class in sorted order.

    Parameters
    ----------
    labelings : array_like of shape (members, n), optional
        Each member's label at each point, written as in the pool's y.
    losses : array_like of shape (members, n), optional
        In place of `labelings`: each member's nonnegative loss at each point. Such a class can be measured, and cannot
        predict.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.FiniteClass([["a", "a", "b"], ["a", "b", "b"], ["a", "a", "b"]])
    2 given labelings
    >>> len(bl.FiniteClass.intervals([0.1, 0.5, 0.9]))
    7
    """

    _members: Walk | Rows | None = None
    _labels: Array | None = None  # None: the pool's own classes, in sorted order
    _losses: Losses | None = None
    _half_spaces = False  # they have fewer labelings than their VC dimension allows

    def __init__(self, labelings: ArrayLike | None = None, *, losses: ArrayLike | None = None) -> None:
        if (labelings is None) == (losses is None):
            raise InputError("FiniteClass takes a matrix of labelings or losses=, one of the two.")
        if losses is None:
            given = _table("labelings", labelings)
            self._labels, codes = _encoded(given)
            self._members = Rows(_distinct(codes), len(self._labels))
        else:
            given = checks.nonnegative("losses", _table("losses", losses))
            if np.all((given == 0) | (given == 1)):
                self._losses = Errors(Rows(_distinct(given.astype(np.uint8)), 2), np.zeros(given.shape[1]))
            else:
                self._losses = Values(_distinct(given + 0.0))  # adding zero turns -0.0 into 0.0
        self._name = "given labelings" if losses is None else "given loss vectors"
        self._vc_dim: float = math.inf

    @classmethod
    def of(cls, members: Walk | Rows, name: str, vc_dim: float, *, half_spaces: bool = False) -> Self:
        """Wrap members that are distinct and coded already, given a plural noun and a bound on the VC dimension."""
        built = cls.__new__(cls)
        built._members, built._name, built._vc_dim, built._half_spaces = members, name, vc_dim, half_spaces
        return built

    @classmethod
    def thresholds(cls, x: Pool | ArrayLike) -> Self:
        """List the labelings x > t, on one feature."""
        return cls.of(geometric.thresholds(_feature(x, "Thresholds")), "thresholds", 1)

    @classmethod
    def intervals(cls, x: Pool | ArrayLike) -> Self:
        """List the labelings a < x < b, on one feature."""
        return cls.of(geometric.intervals(_feature(x, "Intervals")), "intervals", 2)

    @classmethod
    def stumps(cls, X: Pool | Matrix) -> Self:
        """List the labelings x_j > t and x_j < t, on any one of the features."""
        columns = dense(_points(X)).T
        cuts = [np.unique(column) for column in columns]
        if (stumps := 2 * sum(map(len, cuts))) * len(columns.T) > MAX_ENTRIES:
            raise InputError(
                f"{stumps:,} stumps on {len(columns.T):,} points exceed the limit of {MAX_ENTRIES:,} entries. "
                "Round the features, or use fewer of them."
            )
        above = np.vstack([column > values[:, None] for column, values in zip(columns, cuts, strict=True)])
        return cls.of(Rows(_distinct(np.vstack([above, ~above]).view(np.uint8)), 2), "stumps", math.inf)

    @classmethod
    def half_planes(cls, X: Pool | Matrix) -> Self:
        """List the labelings sign(w.x + b) of points in a plane. This is exact for duplicate and collinear points."""
        span = geometric.AffineSpan(_points(X))
        return cls.of(span.half_spaces(), span.name, span.dimension + 1, half_spaces=True)

    @classmethod
    def clusters(cls, assignment: ArrayLike, *, n_classes: int = 2) -> Self:
        """List the labelings that give each cluster one of the classes. `assignment` has each point's cluster."""
        partition = Partition(assignment)
        members = partition.labelings(checks.count("n_classes", n_classes, least=2))
        return cls.of(members, partition.name, partition.clusters)

    def __len__(self) -> int:
        return len(self.members if self._losses is None else self._losses)

    def __str__(self) -> str:
        return f"{len(self):,} {self._name}"

    @property
    def members(self) -> Walk | Rows:
        """The members in their compact, coded form. `labelings` gives them as a matrix."""
        if self._members is None:
            raise InputError("A matrix of losses has no labelings to predict with. bl.supremum measures its ERM.")
        return self._members

    @property
    def labels(self) -> Array:
        """The distinct entries of `labelings()`, in sorted order."""
        return np.arange(self.members.n_labels) if self._labels is None else self._labels

    def labelings(self, members: int | Array | None = None) -> Array:
        """The (members, n) labels of the members at these places, by default of all.

        A named constructor's entries index the pool's sorted classes.
        """
        codes = self.members.labelings(np.atleast_1d(np.arange(len(self))[slice(None) if members is None else members]))
        return codes if self._labels is None else self._labels[codes]

    @property
    def own_labels(self) -> Array | None:
        """The labels that given labelings use. A named constructor has none: it takes the pool's classes."""
        return self._labels

    def log_labelings(self, n_classes: int = 2) -> float:
        return math.log(len(self))

    def log_growth(self, points: float, n_classes: int = 2) -> float:
        return float(log_cover(n=points, dimension=self._vc_dim - 1)) if self._half_spaces else self.log_labelings()

    @property
    def vc_dim(self) -> int:
        """The VC dimension, or an upper bound on it: shattering d points takes 2^d members."""
        return int(min(self._vc_dim, len(self).bit_length() - 1))

    def realizes(self, pool: Pool) -> bool:
        return bool(self.losses(pool).totals.min() == 0)

    def scan_cost(self, n_classes: int) -> float:
        return self.members.scan_cost

    def enumerated(self, n_classes: int = 2) -> Self:
        return self

    def adversary(self, pool: Pool | None = None) -> Adversary:
        """A scan of the list, against a fully labeled pool. A matrix of losses needs none.

        A learner that was given a list scans it on every split anyway, so no list is too long.
        """
        return Scan(self.losses(pool), str(self))

    def losses(self, pool: Pool | None = None) -> Losses:
        """Each member's loss at each point of a fully labeled pool. A matrix of losses needs none."""
        if self._losses is not None:
            self.require_size(self._losses.n if pool is None else pool.n)
            return self._losses
        if not isinstance(pool, Pool) or len(pool.labeled) < pool.n:
            raise InputError(f"The losses of the {self} need a pool with every label, got {pool!s:.100}.")
        self.require_size(pool.n)
        return Errors(self.coded(pool.classes), pool.codes)

    def require_size(self, n: int) -> None:
        """Refuse a pool with another number of points than the class has."""
        require_points((self.members if self._losses is None else self._losses).n, n)

    def coded(self, classes: Array) -> Walk | Rows:
        """Like `members`, with their labels as indices into these sorted classes."""
        if self._labels is None:
            if len(classes) != self.members.n_labels:
                raise InputError(
                    f"The {self} are for {self.members.n_labels} classes, and the labels have {len(classes)}. "
                    "pool.keep_classes(a, b) keeps two."
                )
            return self.members
        known, own = classes.tolist(), self._labels.tolist()
        if own == known:
            return self.members
        if strays := [label for label in own if label not in known]:
            raise InputError(f"The labelings use {strays[0]!r}, which is not among the pool's labels {known!s:.100}.")
        table = np.array([known.index(label) for label in own], dtype=np.min_scalar_type(len(known)))
        return Rows(table[self.members.labelings(np.arange(len(self)))], len(known))


def require_points(own: int, of_pool: int) -> None:
    if own != of_pool:
        raise InputError(f"The class is on {own:,} points, and the pool has {of_pool:,}. Give a column for each point.")


def list_members(hypotheses: ClassLike, pool: Pool | None) -> FiniteClass:
    """A FiniteClass, from itself, from a class that can list its members, or from a constructor's name."""
    if isinstance(hypotheses, str):
        name = checks.choice("The class", hypotheses, NAMED_CLASSES)
        if pool is None:
            raise InputError(f"Listing the {name} needs a pool.")
        return getattr(FiniteClass, name.replace("-", "_"))(pool)
    if not isinstance(hypotheses, Enumerable):
        raise InputError(
            f"Expected a class such as bl.FiniteClass(matrix) or 'stumps', got {type(hypotheses).__name__}."
        )
    return hypotheses.enumerated(max(2, len(pool.classes)) if isinstance(pool, Pool) else 2)


def _points(X: Any) -> Matrix:
    if isinstance(X, Pool):
        return X.features("A geometric class")
    return matrices.features(X)


def _feature(x: Any, name: str) -> Array:
    points = _points(x)
    if points.shape[1] != 1:
        raise InputError(f"{name} need one feature, got {points.shape[1]}. Pass a column, such as pool.X[:, 0].")
    return dense(points)[:, 0]


def _table(name: str, given: Any) -> Array:
    try:
        table = dense(given)
    except ValueError:
        raise InputError(f"The rows of {name} must all have one entry for each point.") from None
    if table.dtype.kind == "U" and isinstance(given, list | tuple):
        table = np.array(given, dtype=object)  # or a NaN among text would become the label "nan"
    if table.ndim != 2 or not 0 < table.size <= MAX_ENTRIES:
        raise InputError(
            f"{name} must have a row for each member and a column for each point, with 1 to {MAX_ENTRIES:,} "
            f"entries; got shape {table.shape}."
        )
    return table


def _encoded(table: Array) -> tuple[Array, Array]:
    found, values = pd.factorize(table.ravel(), use_na_sentinel=False)
    classes, codes = labels.encode(np.asarray(values), len(values))
    if (codes == labels.UNLABELED).any():
        raise InputError("labelings must give every point a label, and an entry is missing.")
    return classes, codes.astype(np.min_scalar_type(len(classes)))[found].reshape(table.shape)


def _distinct(table: Array) -> Array:
    table = np.ascontiguousarray(table)
    as_bytes = table.view(np.dtype((np.void, table.itemsize * table.shape[1]))).ravel()
    return table[np.sort(np.unique(as_bytes, return_index=True)[1])]

"""The fixed set of points that splits are drawn from."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import ArrayLike

from boundlab.core import checks
from boundlab.core.arrays import Array, Matrix, dense
from boundlab.core.checks import row_indices
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.text import Printable, counted, printable
from boundlab.pools import matrices
from boundlab.pools.labels import MANY_CLASSES, UNLABELED, Encoded, encode, written
from boundlab.pools.readers.words import is_unnamed, option

RowsLike: TypeAlias = ArrayLike | str | os.PathLike[str]  # indices, a mask, a split's name or a file of rows


class CheckedFeatures(NamedTuple):
    """Features that a reader built and found finite, in float64 and C order. A pool takes them without a copy."""

    matrix: Array


class Pool(Printable):
    """The n points that splits are drawn from, with labels on all, some or none of them.

    The points are given as features, as a graph, as a Gram matrix, or as several of these.

    Parameters
    ----------
    X : array_like or sparse matrix of shape (n, d), optional
        The features, which must be finite.
    y : array_like of shape (n,), optional
        The labels or targets. None or NaN marks an unlabeled row. Every other value, -1 included, is a label.
    graph : array_like or sparse matrix of shape (n, n), optional
        Symmetric nonnegative edge weights. Self-loops are dropped.
    gram : array_like of shape (n, n), optional
        A positive semidefinite kernel matrix K, of at most 20,000 points.
    name : str, optional
        What results call the pool.
    splits : mapping of str to array_like, optional
        Named sets of rows: indices, a mask, or a (B, m) array of indices for B splits.
    notes : iterable of str, optional
        What a reader did to get here. They are printed with the pool.
    ids : array_like of shape (n,), optional
        A name for each row.

    Attributes
    ----------
    n : int
        The number of points.
    classes : ndarray
        The distinct labels, in sorted order.
    codes : ndarray of shape (n,)
        Each row's index into `classes`, or -1 if it has no label.
    gram_as_given : (int, float) or None
        The size and the trace of the Gram matrix before any rows were dropped. They show whether it may be K/n.

    Examples
    --------
    >>> import boundlab as bl
    >>> bl.Pool([[0.0], [1.0], [2.0]], ["a", None, "b"])
    pool: 3 points, 1 feature, 2 classes (a, b), 1 unlabeled
    """

    targets_standardized = False
    """Whether the targets were standardized, so that each label depends on all the others."""
    splits_are_public = False
    """Whether the named splits are a benchmark's fixed rows, which no certificate can take as a draw."""
    count_from: int | None = 0
    """The number that stands for the first row in a file of rows, if the pool's source tells."""
    item_ids: Mapping[str, Array] = {}
    """The columns of the pool's table that name its items. A certificate needs them not to repeat."""
    _renumbered = False

    def __init__(
        self,
        X: Matrix | None = None,
        y: ArrayLike | Sequence[object] | None = None,
        *,
        graph: Matrix | None = None,
        gram: Matrix | None = None,
        name: str = "pool",
        splits: Mapping[str, ArrayLike] | None = None,
        notes: Iterable[str] = (),
        ids: ArrayLike | None = None,
    ) -> None:
        self.X: Matrix | None = None
        if X is not None:
            self.X = X.matrix if isinstance(X, CheckedFeatures) else matrices.features(X)
        self.graph: Matrix | None = None if graph is None else matrices.graph(graph)
        self.gram: Array | None = None if gram is None else matrices.gram(gram)
        self.gram_as_given = None if self.gram is None else (len(self.gram), float(self.gram.trace()))
        parts = {"X": self.X, "the graph": self.graph, "the Gram matrix": self.gram}
        sizes = {part: matrix.shape[0] for part, matrix in parts.items() if matrix is not None}
        if not sizes:
            raise InputError("A pool needs features X, a graph= or a gram= matrix.")
        if len(set(sizes.values())) > 1:
            listed = ", ".join(f"{part} has {size} rows" for part, size in sizes.items())
            raise InputError(f"The lengths do not match: {listed}.")
        self.n: int = next(iter(sizes.values()))
        self.classes, self.codes = encode(np.full(self.n, np.nan) if y is None else y, self.n)
        self.spellings = y.spellings if isinstance(y, Encoded) else {}
        self.name = name
        self.splits = {key: row_indices(f"The split {key!r}", rows, self.n) for key, rows in (splits or {}).items()}
        self.notes = tuple(notes)
        self.ids: Array | None = None if ids is None else dense(ids).copy()
        if self.ids is not None and self.ids.shape != (self.n,):
            raise InputError(f"The lengths do not match: the pool has {self.n} points, and {self.ids.size} ids.")

    @property
    def labeled(self) -> Array:
        """The indices of the labeled rows."""
        return np.flatnonzero(self.codes != UNLABELED)

    @property
    def y(self) -> Array | None:
        """The labels as given, with None on unlabeled rows; None if there are no labels at all."""
        if not len(self.classes):
            return None
        values = self.classes[self.codes]
        return values if len(self.labeled) == self.n else np.where(self.codes == UNLABELED, None, values)  # type: ignore[call-overload]

    @property
    def real_valued(self) -> bool:
        """Whether the labels look like measurements, not classes: many distinct numbers, few of them repeated."""
        many = len(self.classes) > max(MANY_CLASSES, len(self.labeled) / 4)
        return many and self.classes.dtype.kind == "f"

    @property
    def marked_for_training(self) -> str | None:
        """In a fully labeled pool, the name of the split that stands for the labeled rows, if there is one."""
        names = [name for name in ("labeled", "train", "chapter") if name in self.splits]
        return names[0] if len(names) == 1 and len(self.labeled) == self.n else None

    def written(self, label: object) -> str:
        """Spell one of `classes` as its file did: "+1" for the class 1."""
        return written(label, self.spellings)

    def features(self, needed_by: str) -> Matrix:
        """The matrix X. If the pool has none, the refusal names what it is `needed_by`."""
        if self.X is None:
            held = "a graph" if self.graph is not None else "a Gram matrix"
            raise InputError(f"{needed_by} needs features, and this pool has only {held}.")
        return self.X

    def rows(self, name: str, given: RowsLike) -> Array:
        """The (m,) or (B, m) indices for indices, a mask, a file of row numbers or the name of a split.

        "name:3" picks one of several splits. A refusal calls the rows `name`.
        """
        if isinstance(given, os.PathLike) or (
            isinstance(given, str) and given not in self.splits and os.path.isfile(given)
        ):
            given = self._rows_in_file(Path(given))
        if not isinstance(given, str):
            return row_indices(name, given, self.n)
        stem, _, position = given.rpartition(":")
        if given not in self.splits and stem in self.splits:
            several = np.atleast_2d(self.splits[stem])
            checks.choice(f"A split of {stem}", position, map(str, range(len(several))))
            return several[int(position)]
        return self.splits[checks.choice("A named split", given, self.splits)]

    def _rows_in_file(self, path: Path) -> Array:
        from boundlab.pools.readers.number_lists import read_row_numbers

        if self._renumbered:
            raise InputError(
                f"Rows of {self.name} were dropped, so the numbers in {path.name} may be those from before or after. "
                "Keep all rows, or mark the split in a column of the labels' file."
            )
        return read_row_numbers([path], self.n, first=self.count_from, ids=self.ids)[0]

    def without_labels(self) -> "Pool":
        """What a learner is shown: the points alone."""
        bare = copy.copy(self)
        bare.classes, bare.codes = np.empty(0), np.full(self.n, UNLABELED, dtype=np.int32)
        bare.splits, bare.notes, bare.spellings, bare.ids, bare.item_ids = {}, (), {}, None, {}
        return bare

    def subset(self, rows: RowsLike) -> "Pool":
        """The pool of these rows, renumbered: indices, a mask or a split's name. Named splits do not carry over."""
        keep = self.rows("rows", rows)
        kept = Encoded(self.classes, self.codes[keep], self.spellings)
        smaller = Pool(
            None if self.X is None else self.X[keep],
            kept.without(~np.isin(np.arange(len(self.classes)), kept.codes)),
            graph=None if self.graph is None else self.graph[keep][:, keep],
            gram=None if self.gram is None else self.gram[np.ix_(keep, keep)],
            name=self.name,
            notes=(*self.notes, f"kept {len(keep):,} of {self.n:,} rows"),
            ids=None if self.ids is None else self.ids[keep],
        )
        smaller.targets_standardized, smaller.gram_as_given = self.targets_standardized, self.gram_as_given
        smaller.item_ids = {name: ids[keep] for name, ids in self.item_ids.items()}
        smaller._renumbered = True
        return smaller

    def largest_component(self) -> "Pool":
        """Keep the largest connected part of the pool's own graph; of equal ones, that with the first row.

        Labels play no part. Named splits keep the rows that remain, and `ids` gives the former row numbers if the rows
        had no names.
        """
        from scipy.sparse.csgraph import connected_components

        if self.graph is None:
            raise InputError(f"The largest component is that of a pool's own graph, and {self.name} has none.")
        components = connected_components(sp.csr_array(self.graph > 0), directed=False)[1]
        kept = components == components[np.bincount(components)[components].argmax()]
        if kept.sum() < 2:
            raise InputError(f"The graph of {self.name} has no edges, so its largest component is a single point.")
        smaller, new_rows = self.subset(kept), np.cumsum(kept) - 1
        smaller.notes = (*self.notes, f"kept the largest component, {smaller.n:,} of {self.n:,} rows")
        smaller.ids = np.flatnonzero(kept) if self.ids is None else smaller.ids
        smaller.splits_are_public = self.splits_are_public
        for name, rows in self.splits.items():
            remaining = np.atleast_2d(kept[rows]).sum(axis=1)
            if remaining.min() == remaining.max() > 0:  # several splits under one name must keep one size
                smaller.splits[name] = new_rows[rows[kept[rows]]].reshape(*rows.shape[:-1], -1)
        return smaller

    def keep_classes(self, *wanted: object) -> "Pool":
        """Keep the unlabeled rows and those of two or more classes, renumbered. A class may be given as 3 or "3"."""
        known = self.classes.tolist()
        texts = {spell(label): code for code, label in enumerate(known) for spell in (self.written, str)}
        codes = [known.index(c) if c in known else texts[checks.choice("A class", str(c), texts)] for c in wanted]
        if len(set(codes)) < 2:
            raise InputError(f"Name two or more different classes to keep, got {list(wanted)}.")
        return self.subset(np.isin(self.codes, [*codes, UNLABELED]))

    def standardized(self) -> "Pool":
        """A pool with each feature at mean 0 and variance 1 over all n points. No label plays a part.

        A constant feature becomes 0. Sparse features are scaled and not centered, which gives the same distances.
        """
        scaled = copy.copy(self)
        scaled.X = matrices.standardized(self.features("Standardizing"))
        scaled.notes = (*self.notes, "standardized the features")
        return scaled

    def with_standardized_targets(self) -> "Pool":
        """A pool with the targets at mean 0 and variance 1. Predictions and risks are then on that scale.

        This reads every label, those of test rows too, so `certify` refuses it.
        """
        if self.classes.dtype.kind not in "biuf" or len(self.classes) < 2:
            raise InputError(f"Standardizing the targets needs two or more different numbers as labels, got {self}.")
        targets, y = self.classes[self.codes[self.labeled]].astype(float), np.full(self.n, np.nan)
        y[self.labeled] = matrices.standardized(targets[:, None])[:, 0]
        scaled = copy.copy(self)
        scaled.classes, scaled.codes = encode(y, self.n)
        scaled.spellings, scaled.targets_standardized = {}, True
        done = f"standardized the targets (mean {targets.mean():.6g}, standard deviation {targets.std():.6g})"
        scaled.notes = (*self.notes, done)
        return scaled

    def _scale_notes(self) -> list[str]:
        notes = []
        if self.gram_as_given and matrices.is_unit_trace(self.gram_as_given[1]):
            notes.append("the Gram matrix has trace 1, as K/n does, and learners take it as K")
        if self.X is not None and (dominant := matrices.dominant_feature(self.X)):
            column, share = dominant
            notes.append(
                f"feature {column} (from 0) makes up {share:.1%} of the squared distances: "
                "see --standardize, or pool.standardized()"
            )
            if matrices.may_be_an_id(self.X, column):
                notes.append("its whole numbers never repeat: if they are ids, leave it out with --ignore (ignore=)")
        return notes

    def to_dict(self) -> dict[str, Any]:
        """Describe the pool as plain data: its sizes, classes, splits and notes."""
        return {
            "name": self.name,
            "points": self.n,
            "features": None if self.X is None else self.X.shape[1],
            "graph": self.graph is not None,
            "gram": self.gram is not None,
            "classes": None if self.real_valued else self.classes.tolist(),
            "unlabeled": self.n - len(self.labeled),
            "splits": list(self.splits),
            "notes": [*self.notes, *self._scale_notes()],
        }

    def __str__(self) -> str:
        facts = [f"{self.n:,} points"]
        if self.X is not None:
            facts.append(counted(self.X.shape[1], "feature"))
        if self.graph is not None:
            facts.append(f"a graph of {(self.graph != 0).sum() // 2:,} edges")
        if self.gram is not None:
            facts.append("a Gram matrix")
        if self.real_valued:
            facts.append("real-valued targets")
        elif count := len(self.classes):
            listed = ", ".join(map(self.written, self.classes[:10])) + (", ..." if count > 10 else "")
            facts.append(f"{counted(count, 'class', 'classes')} ({listed})")
        facts.append(f"{self.n - len(self.labeled):,} unlabeled")
        return printable("; ".join([f"{self.name}: {', '.join(facts)}", *self.notes, *self._scale_notes()]))


def require_distinct_ids(pool: Pool, rows: Array) -> None:
    """What a certificate needs: no id is twice among these rows, which are held out or certified."""
    for name, ids in pool.item_ids.items():
        if not (is_unnamed(name) and _only_count_stacked_tables(pool, ids)):
            require_distinct(f"The id {name!r} of {pool.name}", ids, rows, name)
    if not pool.item_ids and pool.ids is not None and not _only_count_stacked_tables(pool, pool.ids):
        require_distinct(f"The ids or the index of {pool.name}", pool.ids, rows, None)


def require_distinct(what: str, ids: Array, rows: Array, column: str | None) -> None:
    """Refuse an id that is on two of the held-out and test rows. An empty id names nothing."""
    named = pd.Series(ids[rows], index=rows).dropna()
    if len(again := named[named.duplicated()]):
        first = named.index[[each == again.iloc[0] for each in named]][0]
        way_out = "drop them" if column is None else f"pass {option('ignore', column)}"
        raise InputError(
            f"{what} must not repeat among the held-out and test rows, but {again.iloc[0]} is on the rows {first} and "
            f"{again.index[0]} (counted from 0). An item that is there twice would count as two draws, and the limit "
            f"would be too low. Keep one row for each item. If these do not name the items, {way_out}."
        )


def _only_count_stacked_tables(pool: Pool, ids: Array) -> bool:
    """Whether the ids start again at 0 with other points, as the index does after pandas.concat."""
    if ids.dtype.kind != "i" or pool.X is None or ids[0] or not np.all((np.diff(ids) == 1) | (ids[1:] == 0)):
        return False
    starts = dense(pool.X[np.flatnonzero(ids == 0)])
    return len(np.unique(starts, axis=0)) == len(starts)


def with_ids(frame: "pd.DataFrame", ids: Array | None) -> "pd.DataFrame":
    """Add the id of each entry of the column "row", unless the ids only number the rows."""
    if ids is None or np.array_equal(ids, np.arange(len(ids))):
        return frame
    return frame.assign(id=ids[frame["row"].to_numpy()])

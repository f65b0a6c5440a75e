"""Signs that a set of rows was not drawn uniformly. No test can show that it was."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from boundlab.certification.draws import WAY_OUT, key_of
from boundlab.core.arrays import Array, dense
from boundlab.core.counting import log_comb
from boundlab.core.errors import InputError
from boundlab.pools.labels import UNLABELED
from boundlab.pools.pool import Pool

_LOG_RARE = math.log(1e-4)  # a uniform draw shows each kind of sign less often than this
_LOG_RARE_SHARES = _LOG_RARE - math.log(3)  # shares are tested of the classes, the predictions and the regions
_FEWEST_BALANCED = 10  # labels; fewer have equal counts too often for that to say anything
_ANCHORS = 20


class Share(NamedTuple):
    label: Any
    drawn: int  # how many of the drawn rows have the label
    others: int  # and of the test rows
    log_chance: float  # a limit on how often a uniform draw shows a share this odd, of any label


def refuse_public_split(pool: Pool, rows: Array) -> None:
    """Refuse rows that are one public split, or several taken together."""
    within = {name: public for name, public in pool.splits.items() if np.isin(public, rows).all()}
    if pool.splits_are_public and within and np.isin(rows, np.concatenate(list(within.values()), axis=None)).all():
        raise InputError(
            f"A certificate needs rows that were drawn uniformly at random, and {' with '.join(map(repr, within))} is "
            f"a fixed public split of {pool.name}. {WAY_OUT}"
        )


def position_signs(drawn: Array, test: Array, *, rows: str) -> Iterator[str]:
    """Patterns in where the drawn rows lie among the test rows. A shuffled file may show them innocently."""
    m, n = len(drawn), len(drawn) + len(test)
    steps = np.diff(np.searchsorted(np.sort(np.r_[drawn, test]), np.sort(drawn)))
    if m > 2 and (steps == steps[0]).all() and math.log(n * n / (m - 1)) - log_comb(n, m) < _LOG_RARE:
        pattern = "one unbroken block" if steps[0] == 1 else "evenly spaced"
        yield f"The {rows} rows are {pattern}. That is a uniform draw only if the rows were shuffled first."


def label_signs(classes: Array, codes: Array, drawn: Array, test: Array, *, rows: str, affirmed: bool) -> Iterator[str]:
    """Class counts that a uniform draw would not show; and class shares, if the test rows have labels too.

    Equal counts that a uniform draw may well show are a sign too, unless the user has `affirmed` that it was one.
    """
    m, n = len(drawn), len(drawn) + len(test)
    counts = np.unique(codes[drawn], return_counts=True)[1]
    seen, each = len(counts), int(counts[0])
    balanced = seen > 1 and (counts == each).all()
    observed = f"The {rows} rows have exactly {each:,} of each of {seen:,} classes"
    # Equal counts are likeliest in a pool whose classes have equal sizes.
    if balanced and each > 1 and seen * log_comb(n / seen, each) - log_comb(n, m) < _LOG_RARE:
        yield f"{observed}, which a uniform draw rarely does."
        return
    if balanced and m >= _FEWEST_BALANCED and not affirmed:
        yield f"{observed}, as a draw by class has. If that came about by chance, say so with uniform=True."
    if (codes[test] != UNLABELED).all():
        filled = (codes[test] == codes[test[0]]).all()
        advice = " All test rows have one label: if it is a placeholder, leave theirs empty (None or NaN)."
        for sign in _share_signs(classes[codes], drawn, test, rows=rows, what="classes"):
            yield sign + advice if filled else sign


def prediction_signs(predicted: Array, held_out: Array, test: Array) -> Iterator[str]:
    """Shares of predicted classes that a uniform draw would not show.

    The predictor must not depend on which of these rows are held out. However wrong it is, its predictions on the
    held-out rows are then a uniform draw from those on both sets.
    """
    return _share_signs(predicted, held_out, test, rows="held-out", what="predicted classes")


def value_signs(values: Array, drawn: Array, test: Array, *, rows: str, what: str) -> Iterator[str]:
    """The same for real numbers, sorted into quarters. The cuts do not depend on which of the rows were drawn."""
    cuts = np.quantile(values[np.r_[drawn, test]], [0.25, 0.5, 0.75])
    quarters = np.array([f"the {place} quarter" for place in ("lowest", "second", "third", "highest")])
    return _share_signs(quarters[np.searchsorted(cuts, values)], drawn, test, rows=rows, what=what)


def region_signs(pool: Pool, drawn: Array, test: Array, seed: int) -> Iterator[str]:
    """Shares of regions that a uniform draw would not show. They reveal a class that has no label at all.

    The anchors are left out of the counts. Given them, the other drawn rows are still a uniform draw.
    """
    anchors, regions = _random_regions(pool, key_of(drawn, seed))
    drawn, test = (rows[~np.isin(rows, anchors)] for rows in (drawn, test))
    if len(drawn) and len(test):
        yield from _share_signs(regions, drawn, test, rows="labeled", what="regions of the pool", named=_region)


def _region(anchor: int) -> str:
    return "the graph's small components are" if anchor < 0 else f"the one around row {anchor} is"


def _label(label: object) -> str:
    return f"{label!r:.40} is"


def _share_signs(
    labels: Array, drawn: Array, test: Array, *, rows: str, what: str, named: Callable[[Any], str] = _label
) -> Iterator[str]:
    if (share := rarest_share(labels, drawn, test)).log_chance < _LOG_RARE_SHARES:
        yield (
            f"The {what} have shares that a uniform draw rarely shows: {named(share.label)} on {share.drawn:,} "
            f"of the {len(drawn):,} {rows} rows, and on {share.others:,} of the {len(test):,} test rows."
        )


def rarest_share(labels: Array, drawn: Array, test: Array) -> Share:
    """Test each label's count on either side, with a union bound over those hypergeometric tails."""
    from boundlab.bounds.numerics.hypergeometric import log_cdfs

    m, u = len(drawn), len(test)
    classes, codes, totals = np.unique(labels[np.r_[drawn, test]], return_inverse=True, return_counts=True)
    seen = np.bincount(codes[:m], minlength=len(classes))
    counts = np.r_[seen, m - seen].astype(float)
    marked = np.r_[totals, m + u - totals].astype(float)
    tails = log_cdfs(counts, np.full_like(counts, m), marked, np.full_like(counts, m + u))
    worst = int(tails.argmin()) % len(classes)
    return Share(classes.tolist()[worst], seen[worst], totals[worst] - seen[worst], tails.min() + math.log(len(tails)))


def _random_regions(pool: Pool, key: int) -> tuple[Array, Array]:
    """The anchors' rows, and for each point the row of its nearest anchor; -1 where a graph leads to none."""
    anchors = np.random.default_rng(key).choice(pool.n, min(_ANCHORS, pool.n // 2), replace=False)
    if pool.graph is not None:
        from scipy.sparse.csgraph import dijkstra

        found = dijkstra(pool.graph > 0, indices=anchors, unweighted=True, min_only=True, return_predecessors=True)
        return anchors, np.maximum(found[2], -1)
    with np.errstate(all="ignore"):  # any regions give a valid test
        if pool.gram is not None:
            products = pool.gram[:, anchors]
        else:
            X = pool.features("Regions")
            products = dense(X @ X[anchors].T)
        return anchors, anchors[(products - products[anchors].diagonal() / 2).argmax(axis=1)]

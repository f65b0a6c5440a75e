"""The four families of pools that are searched, and the tally that follows each."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from boundlab.bounds.claim import Claim, Inexpressible
from boundlab.core.arrays import Array
from boundlab.core.counting import log_comb
from boundlab.core.errors import Unavailable
from boundlab.core.vocabulary import Assumes
from boundlab.hypotheses.view import ClassView
from boundlab.refutation import screening
from boundlab.refutation.confirmation import confirm
from boundlab.refutation.results import Approach, Counterexample, Search
from boundlab.refutation.screening import DOUBT, Outcomes, enumerated_outcomes, zero_one_outcomes

Size = tuple[int, int]  # (m, u)

_MAX_LOG_SPLITS = 9000  # an exact probability then has under 4000 digits, which Python will print
_CLOSE_CALLS, _FALSE_ALARMS = 50, 1000  # confirmations that may come to nothing, before the rest count as unsettled
_SCALE, _LATTICE = 100, (0, 25, 50, 75, 100)
_CLASS_SIZES, _MOST_CLASSES = (2, 4, 8, 16), 200
_ROUNDS, _PARENTS, _CHILDREN = 6, 4, 16
_HUGE = 1e38  # single precision holds it


@dataclass
class SearchTally:
    """Screens batches of pools, and has the suspects confirmed until `keep` are listed."""

    claim: Claim
    keep: int
    one_per_size: bool = False
    found: list[Counterexample] = field(default_factory=list)
    pools: int = 0
    flagged: int = 0
    unsettled: int = 0
    constant: float = 0.0
    exponent: float = math.inf
    closest: Approach | None = None
    _worst: tuple[float, Outcomes] | None = None
    _patience: dict[bool, int] = field(default_factory=lambda: {False: _CLOSE_CALLS, True: _FALSE_ALARMS})

    def add(self, outcomes: Outcomes) -> Array:
        """Returns how promising each pool is."""
        screen = screening.screen(self.claim, outcomes, self.constant)
        if screen.silent:
            return screen.guide
        self.pools += len(outcomes.pools)
        self.constant, self.exponent = screen.constant, min(self.exponent, screen.exponent)
        clear = screen.ratio > 1 + DOUBT
        self.flagged += int(np.count_nonzero(clear))
        top = int(screen.ratio.argmax())
        if clear[top] and (self._worst is None or screen.ratio[top] > self._worst[0] * (1 + DOUBT)):
            self._worst = screen.ratio[top], outcomes.only(top)
        if not clear[top] and (self.closest is None or screen.ratio[top] > self.closest.ratio * (1 + DOUBT)):
            ones = int(outcomes.pools[top]) if outcomes.pools.ndim == 1 else None
            self.closest = Approach(float(screen.ratio[top]), outcomes.sums.n, outcomes.sums.m, ones)
        suspected = screen.doubtful if self.claim.formula else clear  # in floats, a close call stays undecided
        if suspected.any():
            suspects = np.flatnonzero(suspected)
            order = np.argsort(-screen.ratio[suspects], kind="stable") if self.one_per_size else slice(None)
            self._try(outcomes, suspects[order], clear)
        return screen.guide

    def _try(self, outcomes: Outcomes, suspects: Array, clear: Array) -> None:
        size = (outcomes.sums.n, outcomes.sums.m)
        for pool, is_clear in zip(suspects.tolist(), clear[suspects].tolist(), strict=True):
            has_one = self.one_per_size and self.found and (self.found[-1].n, self.found[-1].m) == size
            if has_one or len(self.found) >= self.keep:
                return
            if not self._patience[is_clear]:
                self.unsettled += 1
            elif found := self._confirmed(outcomes.only(pool), is_clear):
                self.found.append(found)

    def _confirmed(self, pool: Outcomes, is_clear: bool) -> Counterexample | None:
        delta = None if self.claim.about_tail else screening.worst_delta(self.claim, pool)
        found = confirm(self.claim, pool, delta) if delta or self.claim.about_tail else None
        if not found and (delta or self.claim.about_tail or not is_clear):
            self._patience[is_clear] -= 1
        return found

    def summary(self, family: str, description: str) -> Search:
        worst = self._confirmed(self._worst[1], True) if self._worst and self.found else None
        return Search(
            family=family,
            description=description,
            pools=self.pools,
            flagged=self.flagged,
            unsettled=0 if self.found else self.unsettled,
            counterexamples=tuple(self.found),
            worst=worst or max(self.found, key=lambda found: found.ratio, default=None),
            closest=self.closest,
            constant=float(self.constant),
            exponent=float(self.exponent),
        )


def admitted(claim: Claim, n: int, m: Array | None = None) -> list[Size]:
    m = np.arange(1, n) if m is None else m
    return [(size, n - size) for size in m[claim.admits(m.astype(float), (n - m).astype(float))].tolist()]


def every_zero_one_pool(claim: Claim, sizes: Iterable[Size], keep: int, advance: Callable[[int], None]) -> SearchTally:
    tally, edge = SearchTally(claim, keep), int(claim.about_tail)  # a constant pool has no upper tail
    for m, u in sizes:
        outcomes = zero_one_outcomes(m, u, np.arange(edge, m + u + 1 - edge), upper_tail=claim.about_tail)
        tally.add(_with_terms(claim, outcomes))
        advance((m + 1) * (u + 1))
    return tally


def sparse_zero_one_pools(claim: Claim, *, above: int, up_to: int, m: int | None, keep: int) -> SearchTally:
    """Round sizes, with both the labeled points and the ones very few, very many, or a round share."""
    tally = SearchTally(claim, keep, one_per_size=True)
    for n in sorted({n for n in (*_round_numbers(up_to), up_to) if n > above}):
        marks = {*_round_numbers(n // 2), 3, n // 100, n // 10, n // 4, n // 3, n // 2, m or 1}
        grid = np.array(sorted({mark for near in marks for mark in (near, n - near) if 0 < mark < n}))
        for size, u in admitted(claim, n, grid):
            ones = [K for K in grid.tolist() if log_comb(n, min(size, u, K, n - K)) <= _MAX_LOG_SPLITS]
            tally.add(_with_terms(claim, zero_one_outcomes(size, u, np.array(ones), upper_tail=claim.about_tail)))
        if tally.found:  # a larger one would take longer to confirm, and say no more
            tally.keep = 0
    return tally


def _round_numbers(up_to: int) -> Iterator[int]:
    return (lead * 10**power for power in range(len(str(up_to))) for lead in (1, 2, 5) if lead * 10**power <= up_to)


def real_valued_pools(claim: Claim, sizes: Iterable[Size], keep: int, rng: np.random.Generator) -> SearchTally:
    """Every pool of quarters, then a climb in hundredths from the most promising. None is a 0/1 pool."""
    tally = SearchTally(claim, keep, one_per_size=True)

    def mutated(pools: Array) -> Array:
        steps = rng.choice([-50, -20, -5, -1, 1, 5, 20, 50], pools.shape) * (rng.random(pools.shape) < 0.4)
        return np.sort((pools + steps).clip(0, _SCALE))

    def usable(pools: Array) -> Array:
        return pools[(pools % _SCALE).any(axis=(1, 2)) & (np.ptp(pools, axis=(1, 2)) > 0)]

    for m, u in sizes:
        lattice = np.array(list(itertools.combinations_with_replacement(_LATTICE, m + u)))[:, None]
        _climb(tally, m, _SCALE, usable(lattice), lambda pools: usable(mutated(pools)))
    return tally


def small_classes(claim: Claim, sizes: Iterable[Size], keep: int, rng: np.random.Generator) -> SearchTally:
    """Classes of 0/1 losses: all of them where they are few, else random ones, and then a climb by flipping losses."""
    tally = SearchTally(claim, keep, one_per_size=True)
    realizable = claim.bound.assumes is Assumes.REALIZABLE_CLASS

    def usable(classes: Array) -> Array:
        classes[:, 0] *= not realizable  # a realizable class has a predictor without errors
        codes = np.sort(classes @ (1 << np.arange(classes.shape[2])))
        return classes[np.diff(codes).all(axis=1)]

    def flipped(classes: Array) -> Array:
        return usable(classes ^ (rng.random(classes.shape) < 1.5 / classes[0].size))

    for (m, u), count in itertools.product(sizes, _CLASS_SIZES):
        n = m + u
        patterns = (np.arange(2**n)[:, None] >> np.arange(n)) & 1
        if count > len(patterns):
            continue
        if math.comb(len(patterns), count) <= _MOST_CLASSES:
            chosen = np.array(list(itertools.combinations(range(len(patterns)), count)))
        else:  # predictors with about the same number of errors, for each such number
            distance = np.abs(patterns.sum(axis=1) - np.arange(1, n + 1).repeat(2)[:, None])
            perfect_first = 9 * realizable * (np.arange(2**n) == 0)
            chosen = np.argsort(distance + rng.random(distance.shape) - perfect_first)[:, :count]
        for labels in _labels_to_try(claim, n):
            _climb(tally, m, 1, usable(patterns[chosen]), flipped, labels)
    return tally


def _climb(
    tally: SearchTally, m: int, scale: int, pools: Array, mutate: Callable[[Array], Array], labels: Array | None = None
) -> None:
    claim, parents, promise = tally.claim, pools[:0], np.empty(0)
    for _ in range(1 + _ROUNDS):
        if len(pools):
            outcomes = enumerated_outcomes(m, pools, scale, with_vc_dim=scale == 1 and "vc_dim" in claim.draws_on)
            promise = np.r_[tally.add(screening.in_order(claim, _with_terms(claim, outcomes, labels))), promise]
            # Rounded, so that the last bits of a term, which differ between processors, do not break a tie.
            best = np.argsort(-promise.clip(-_HUGE, _HUGE).astype(np.float32), kind="stable")[:_PARENTS]
            parents, promise = np.concatenate([pools, parents])[best], promise[best]
        pools = mutate(parents.repeat(_CHILDREN // _PARENTS, axis=0))


def _labels_to_try(claim: Claim, n: int) -> list[Array | None]:
    """The losses alone decide a failure, but a term sees the labelings, which the labels change."""
    if not claim.has_class_terms:
        return [None]
    return [(np.arange(n) < ones).astype(int) for ones in (0, n // 2, n)]


def _with_terms(claim: Claim, outcomes: Outcomes, labels: Array | None = None) -> Outcomes:
    """The outcomes with the claim's own terms, computed for each class.

    Without `labels`, a pool is one predictor's. That labels every point 0, so it errs where the true label is 1.
    """
    if not claim.bound.terms:
        return outcomes
    m, n = outcomes.sums.m, outcomes.sums.n
    if labels is None:
        labelings = np.zeros((1, n), int) if claim.has_class_terms else None
        return replace(outcomes, terms=_term_values(claim, m, n, labelings))
    each = [_term_values(claim, m, n, losses ^ labels) for losses in outcomes.pools]
    splits = len(outcomes.mass) // len(each)
    terms = {name: np.repeat([values[name] for values in each], splits) for name in each[0]}
    return replace(outcomes, terms=terms, labels=labels)


def _term_values(claim: Claim, m: int, n: int, labelings: Array | None) -> dict[str, float]:
    inputs = {"m": m, "u": n - m, "hypotheses": None if labelings is None else ClassView.of_binary(labelings)}
    try:
        return {term.name: term(inputs) for term in claim.bound.terms}
    except Unavailable as error:
        raise Inexpressible(
            f"refute cannot express {claim.bound.name}: {error}. It tries classes that are lists of labelings."
        ) from None

"""The search of every labeling and every split of small graphs, for claims that counts of errors alone do not settle.

A set of rows, a labeling and a fit's predictions are each a bit mask. Each pair of a set and its labels is fitted
once, and every risk on every labeling is then a look-up. docs/learner-claims.md describes the search.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np

from boundlab.bounds.claim import Inexpressible
from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import RISKS
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Target
from boundlab.learners.adapters import as_learner, resolved_on
from boundlab.learners.graph.learners import Harmonic, Poisson, Spreading
from boundlab.learners.neighbor import NearestNeighbor
from boundlab.learners.protocol import Batch, Learner, LearnerLike
from boundlab.pools.pool import Pool
from boundlab.refutation.results import SMALL_GRAPHS, Counterexample, Refutation, Search

MAX_N, _USERS_MAX_N = 10, 7
_SETTINGS = (Assumes.LEARNER, Assumes.FIXED_PREDICTOR, Assumes.FINITE_CLASS, Assumes.REALIZABLE_CLASS)
LEVELS = (0.05, 0.01, 0.1, 0.25, 0.5)  # tried in turn, if no delta is given
_ROOM = 1e-9  # a claim is evaluated in floats, and must be missed by more


@dataclass(frozen=True)
class _Candidate:
    name: str
    n: int
    wrong: Callable[[int], Array]  # for m labels: (members, sets, labelings) masks of the rows that are mislabeled
    labelings: Array
    known: dict[str, float]


@cache
def _sets(n: int, m: int) -> tuple[Array, Array]:
    """The (sets, m) rows of each set, and its mask. The masks ascend."""
    rows = np.array(sorted(combinations(range(n), m), key=lambda rows: rows[::-1]))
    return rows, (1 << rows).sum(axis=1)


def _bits(masks: Array, count: int) -> Array:
    return masks[..., None] >> np.arange(count) & 1


def _graphs(n: int, rng: np.random.Generator) -> Iterator[tuple[str, Pool]]:
    """Each has features too, in which its neighbors are near."""
    line, angles = np.arange(n), 2 * np.pi * np.arange(n) / n
    steps, circle, second = abs(line[:, None] - line), np.c_[np.cos(angles), np.sin(angles)], line >= n // 2
    points = rng.random((n, 2)).round(2)
    nearness = np.exp(-8 * ((points[:, None] - points) ** 2).sum(axis=2)) * (steps > 0)
    shapes = {
        "a path": (line, steps == 1),
        "a ring": (circle, (steps == 1) | (steps == n - 1)),
        "two cliques with a bridge": (line + n * second, ((second[:, None] == second) & (steps > 0)) | (steps == 1)),
        "a star": (np.eye(n)[:, 1:], (line[:, None] == 0) != (line == 0)),
        f"the points {points.tolist()}": (points, nearness),
    }
    return ((name, Pool(X.astype(float), graph=weights.astype(float))) for name, (X, weights) in shapes.items())


def memorizer(X: Array, train: Array, y_train: Array) -> Array:
    return np.bincount(train, y_train, len(X)).astype(int)


def constant(X: Array, train: Array, y_train: Array) -> Array:
    """The one classifier whose stability is not 1."""
    return np.zeros(len(X), int)


def parity(X: Array, train: Array, y_train: Array) -> Array:
    return np.full(len(X), y_train.sum() % 2)


def _of_a_learner(given: LearnerLike, where: str, pool: Pool) -> _Candidate:
    learner, bare = resolved_on(pool, given)
    fit, n, labelings = learner.prepare(bare), pool.n, np.arange(1 << pool.n)

    @cache
    def wrong(m: int) -> Array:
        rows = _sets(n, m)[0]
        train, y = np.repeat(rows, 1 << m, axis=0), np.tile(_bits(np.arange(1 << m), m), (len(rows), 1))
        batch = Batch(train, y.astype(np.int32), np.arange(2), np.zeros(len(y), np.int64), 3**n)
        found = fit.solve(batch).labels
        if learner.is_users and not np.array_equal(found, fit.solve(batch).labels):
            raise Inexpressible(
                f"refute needs a deterministic learner, and {learner!r} did not repeat a fit. Use check."
            )
        predicted = (found @ (1 << np.arange(n))).reshape(len(rows), -1)
        shown = (_bits(labelings, n)[:, rows] @ (1 << np.arange(m))).T
        return np.asarray(np.take_along_axis(predicted, shown, axis=1) ^ labelings)[None]

    known, hypotheses = {"classes": 2.0}, learner.hypothesis_class(bare)
    if hypotheses is not None:
        known |= {"vc_dim": max(1, hypotheses.vc_dim), "log_labelings": hypotheses.log_labelings(2)}
    return _Candidate(f"{learner!r} on {where}", n, wrong, labelings, known)


def _classes(bound: Bound, n: int) -> Iterator[_Candidate]:
    """One predictor meets every labeling, and a class those of its own members, so that it fits them."""
    ends = range(n + 1)
    classes = {
        "the thresholds": (1, {(1 << end) - 1 for end in ends}),
        "the intervals": (2, {(1 << end) - (1 << start) for start in ends for end in ends[start:]}),
        "all sets of up to 3 points": (3, {mask for mask in range(1 << n) if mask.bit_count() <= 3}),
    }
    one = bound.assumes is Assumes.FIXED_PREDICTOR
    for name, (vc_dim, masks) in {"the predictor 0": (1, {0})}.items() if one else classes.items():
        members = np.array(sorted(masks))
        labelings = (1 << np.arange(n + 1)) - 1 if one else members[:: -(-len(members) // n)]
        known = {"vc_dim": vc_dim, "log_labelings": float(np.log(len(members)))}
        wrong = members[:, None, None] ^ labelings
        yield _Candidate(name, n, partial(lambda wrong, m: wrong, wrong), labelings, known)


def refute_on_small_graphs(
    bound: Bound,
    learner: LearnerLike | None,
    *,
    target: str | None,
    delta: float | None,
    max_n: int | None,
    seed: int,
    keep: int,
) -> Refutation:
    """From the smallest pools up, until a size has a counterexample."""
    _require_expressible(bound, target)
    built_in: list[LearnerLike] = [Harmonic(), NearestNeighbor(), Spreading(), Poisson(), memorizer, parity, constant]
    learners = [as_learner(each) for each in (built_in if learner is None else [learner])]
    if learners[0].regression or learners[0].randomized:
        raise InputError(f"refute searches for a deterministic classifier, and {learners[0]!r} is none. Use check.")
    max_n = (_USERS_MAX_N if learners[0].is_users else MAX_N) if max_n is None else checks.count("max_n", max_n, 2)
    if max_n > MAX_N:
        raise InputError(f"This claim is tested on every labeling, of up to {MAX_N} points; got a size of {max_n:,}.")
    levels = [None] if bound.sense == "expectation" else LEVELS if delta is None else [delta]
    about_a_learner, offered = bound.assumes is Assumes.LEARNER, _offered(bound)
    found: list[Counterexample] = []
    refusals: list[ValueError] = []
    pools, n, lacking = 0, 1, []
    while n < max_n and not found:
        n += 1
        sizes = [m for m in range(2 if _leaves_one_out(bound) else 1, n) if _admits(bound, m, n - m)]
        for candidate in _fits(learners, n, seed, refusals) if about_a_learner else _classes(bound, n):
            if not (lacking := bound.lacks([*candidate.known, *offered])):
                fitted = list(_fitted(candidate, sizes, bound, refusals))
                pools += len(fitted) * len(candidate.labelings)
                found += filter(None, (_counterexample(bound, candidate, m, level) for m in fitted for level in levels))
    if not pools:
        why = f"it needs {', '.join(lacking)}" if lacking else "its conditions never hold"
        why = f"the learner refuses them ({refusals[-1]})" if refusals and not lacking else why
        raise Inexpressible(f"refute cannot test {bound.name} on pools of up to {max_n} points: {why}. Use check.")

    names = ", ".join(repr(each).partition("(")[0] for each in learners)
    what = f"every labeling of a path, a ring, two cliques, a star and random points, for {names}"
    if not about_a_learner:
        what = "every pool of 0/1 losses" if bound.assumes is Assumes.FIXED_PREDICTOR else "three small classes"
    found.sort(key=lambda each: (each.m, LEVELS.index(each.delta) if each.delta in LEVELS else 0, -each.probability))
    search = Search(
        family=SMALL_GRAPHS,
        description=f"{what}, on every split up to n = {n}" + " that the learner takes" * bool(refusals),
        pools=pools,
        flagged=len(found),
        counterexamples=tuple(found[:keep]),
        worst=max(found, key=lambda each: each.ratio, default=None),
    )
    return Refutation(
        claim=bound.name,
        formula=None,
        target=bound.target.value,
        sense=bound.sense,
        side=bound.side,
        reading=bound.reading,
        conditions=tuple(condition.text for condition in bound.conditions),
        delta=delta if bound.sense == "probability" else None,
        max_n=max_n,
        searches=(search,),
    )


def _require_expressible(bound: Bound, target: str | None) -> None:
    of_a_pool = [term.name for term in bound.terms if not set(term.needs) <= {"m", "u", "n", "largest_swap"}]
    targets = _TRUTHS if bound.assumes is Assumes.LEARNER else RISKS.values()
    obstacles = {
        f"it is about the {bound.target.words}": bound.target not in targets,
        f"it is stated for the {bound.target.words}": RISKS.get(target or "", bound.target) is not bound.target,
        "it is a rate, whose constant is unknown": bound.needs_constant,
        f"it assumes the setting {bound.assumes.value!r}": bound.assumes not in _SETTINGS,
        f"its term {', '.join(of_a_pool)} needs more than the sizes and the swaps": bool(of_a_pool),
    }
    if reason := next((reason for reason, present in obstacles.items() if present), None):
        raise Inexpressible(f"refute cannot express {bound.name}: {reason}. To test it on a pool, use check.")


def _offered(bound: Bound) -> list[str]:
    left_out = ["loo_risk"] if bound.assumes is Assumes.LEARNER else []
    return ["m", "u", "delta", "train_risk", "pool_risk", *left_out, *(term.name for term in bound.terms)]


def _leaves_one_out(bound: Bound) -> bool:
    return "loo_risk" in bound.draws_on(_offered(bound)) or bound.target is Target.ONE_FEWER


@contextmanager
def _noting(refusals: list[ValueError]) -> Iterator[None]:
    """A learner may refuse the smallest pools or the fewest labels, as one with ten neighbors does."""
    try:
        yield
    except Inexpressible:
        raise
    except ValueError as refusal:
        refusals.append(refusal)


def _fits(learners: Sequence[Learner], n: int, seed: int, refusals: list[ValueError]) -> Iterator[_Candidate]:
    for where, pool in _graphs(n, np.random.default_rng([seed, n])):
        for learner in learners:
            with _noting(refusals):
                yield _of_a_learner(learner, where, pool)


def _fitted(candidate: _Candidate, sizes: Sequence[int], bound: Bound, refusals: list[ValueError]) -> Iterator[int]:
    """The numbers of labels for which every fit that the claim needs can be made."""
    for m in sizes:
        with _noting(refusals):
            candidate.wrong(m)
            candidate.wrong(m - _leaves_one_out(bound))
            yield m


def _admits(bound: Bound, m: int, u: int) -> bool:
    sizes = {"m": m, "u": u, "n": m + u}
    return all(condition.holds(sizes) for condition in bound.conditions if set(condition.names) <= sizes.keys())


def _counterexample(bound: Bound, candidate: _Candidate, m: int, delta: float | None) -> Counterexample | None:
    """The labeling on which the claim is furthest off, if it is false there."""
    n, (rows, masks) = candidate.n, _sets(candidate.n, m)
    wrong, u, in_set = candidate.wrong(m), n - m, masks[:, None]
    on_train, on_test = np.bitwise_count(wrong & in_set), np.bitwise_count(wrong & ~in_set)
    counts = {"train_risk": on_train, "pool_risk": on_train + on_test}
    counts["largest_swap"] = (wrong != wrong[:, :1]).any(axis=1, keepdims=True)  # swaps join all splits
    sizes, truth, size = {"train_risk": m, "pool_risk": n, "largest_swap": 1, "loo_risk": m}, on_test, u
    if _leaves_one_out(bound):
        without = in_set ^ 1 << rows  # (sets, m)
        fewer = candidate.wrong(m - 1)[0, np.searchsorted(_sets(n, m - 1)[1], without)]
        counts["loo_risk"] = (fewer >> rows[:, :, None] & 1).sum(axis=1)[None]
        if bound.target is Target.ONE_FEWER:
            truth, size = np.bitwise_count(fewer & ~without[:, :, None]).sum(axis=1)[None], m * (u + 1)
    if bound.target is Target.POOL_RISK:
        truth, size = counts["pool_risk"], n

    # The claim is evaluated once for each combination of counts that occurs.
    taken = bound.draws_on([*candidate.known, *_offered(bound)]) | {name for term in bound.terms for name in term.needs}
    names = sorted(taken & counts.keys())
    shape = [1, *(sizes[name] + 1 for name in names)]
    codes = np.ravel_multi_index([0 * on_train, *(counts[name].astype(np.int64) for name in names)], shape)
    occurring, table = np.flatnonzero(np.bincount(codes.ravel())), np.zeros(np.prod(shape))
    at = np.unravel_index(occurring, shape)[1:]
    known: dict[str, Any] = {name: count / sizes[name] for name, count in zip(names, at, strict=True)}
    known |= {**candidate.known, "m": m, "u": u, "delta": delta or 0.5}
    for term in bound.terms:
        unchanged, changed = (term({"m": m, "u": u, "largest_swap": swap}) for swap in (0.0, 1.0))
        known[term.name] = np.where(known.get("largest_swap", 0), changed, unchanged)
    table[occurring] = values_where_claimed(bound, bound.arguments(known))
    values = table[codes]
    excess = np.where(np.isposinf(values), -np.inf, (truth / size - values) * bound.sign)
    if bound.assumes is Assumes.REALIZABLE_CLASS:
        excess[on_train > 0] = -np.inf

    worst = excess.max(axis=0)  # (sets, labelings): a class answers with its worst member
    off_by = worst.mean(axis=0) if delta is None else (worst > _ROOM).mean(axis=0) - delta
    column = len(off_by) - 1 - int(off_by[::-1].argmax())
    if off_by[column] <= _ROOM:
        return None
    chosen = excess[:, :, column].argmax(axis=0), np.arange(len(rows)), column
    truths, claims = np.broadcast_to(truth, excess.shape)[chosen], values[chosen]
    labeling = int(candidate.labelings[column])
    found = Counterexample(
        n=n,
        m=m,
        delta=delta,
        probability=Fraction(int(truths.sum()), size * len(rows))
        if delta is None
        else Fraction(int((worst[:, column] > _ROOM).sum()), len(rows)),
        claimed=float(claims.mean()) if delta is None else delta,
        labels=tuple(_bits(np.array(labeling), n).tolist()),
        predictor=candidate.name,
    )
    fits = dict(zip(map(tuple, rows.tolist()), np.broadcast_to(wrong, excess.shape)[chosen] ^ labeling, strict=True))
    if "loo_risk" in counts:
        fits |= zip(
            map(tuple, _sets(n, m - 1)[0].tolist()), candidate.wrong(m - 1)[0, :, column] ^ labeling, strict=True
        )
    points = zip(*(np.broadcast_to(counts[name], excess.shape)[chosen].tolist() for name in names), strict=True)
    claim = dict(zip(points if names else [()], claims.tolist(), strict=False))
    return replace(found, script=_script(bound, found, fits, names, claim))


_COUNTED = {
    "train_risk": "errors(train, train)",
    "pool_risk": "errors(train, range(n))",
    "loo_risk": "sum(errors(without(train, row), [row]) for row in train)",
    "largest_swap": "len({fits[each] for each in splits}) > 1",
}
_TRUTHS = {
    Target.TEST_RISK: "risk(train)",
    Target.POOL_RISK: "F(errors(train, range(n)), n)",
    Target.ONE_FEWER: "sum(risk(without(train, row)) for row in train) / m",
}


def _script(
    bound: Bound, found: Counterexample, fits: dict[tuple[int, ...], Any], names: list[str], claim: dict[Any, float]
) -> str:
    """It takes the predictions as given, and counts everything else again."""
    predictions = {rows: "".join(map(str, _bits(np.array(mask), found.n))) for rows, mask in fits.items()}
    counts, beyond = "".join(f"{_COUNTED[name]}, " for name in names), ">" if bound.side == "upper" else "<"
    if found.delta is None:
        measure = "found, claimed = sum(map(truth, splits)) / len(splits), sum(map(bound, splits)) / len(splits)"
    else:
        missed = f"truth(train) {beyond} bound(train) {'+' if bound.side == 'upper' else '-'} {_ROOM}"
        failing = f"bound(train) < inf and {missed} for train in splits"
        measure, beyond = f'found, claimed = F(sum({failing}), len(splits)), F("{found.delta}")', ">"
    lines = [
        "from fractions import Fraction as F",
        "from math import inf",
        f'n, m, labels = {found.n}, {found.m}, "{"".join(map(str, found.labels or ()))}"',
        f"fits = {predictions}  # the predictions from each set of labeled rows",
        f"claim = {claim}  # by the counts behind {', '.join(names) or 'nothing'}",
        "splits = [train for train in fits if len(train) == m]",
        "errors = lambda train, rows: sum(fits[train][row] != labels[row] for row in rows)",
        "without = lambda train, row: tuple(each for each in train if each != row)",
        "risk = lambda train: F(errors(train, set(range(n)) - set(train)), n - len(train))",
        f"truth = lambda train: {_TRUTHS[bound.target]}",
        f"bound = lambda train: claim[({counts})]",
        measure,
        f"assert found {beyond} claimed",
        f'print(float(found), "{beyond}", float(claimed))',
    ]
    return "\n".join(lines)

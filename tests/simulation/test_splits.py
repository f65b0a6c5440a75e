import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

import boundlab as bl
from boundlab.simulation.designs import Sampled
from boundlab.simulation.splits import Splits, make_splits


def sampled(n, m, count, seed=0):
    return Splits(n=n, m=m, count=count, seed=seed, design=Sampled())


def uniformity(draws, n):
    """The p-value of the hypothesis that every ordered draw is as likely as any other."""
    seen = Counter(map(tuple, draws.tolist()))
    counts = [seen[draw] for draw in itertools.permutations(range(n), draws.shape[1])]
    assert sum(counts) == len(draws)
    return chisquare(counts).pvalue


@pytest.mark.parametrize(("n", "m"), [(2, 1), (5, 3), (6, 5), (30, 2)])
def test_every_ordered_draw_is_equally_likely(n, m):
    assert uniformity(sampled(n, m, 60_000).take(0, 60_000), n) > 1e-3


def test_the_uniformity_test_rejects_sorted_draws():
    assert uniformity(np.sort(sampled(5, 3, 60_000).take(0, 60_000)), 5) < 1e-9


@pytest.mark.parametrize("other", ["next split", "next seed", "learner's seed"])
def test_a_draw_is_independent_of(other):
    count, splits = 40_000, sampled(7, 1, 40_001)
    second = {
        "next split": splits.take(1, count + 1)[:, 0],
        "next seed": sampled(7, 1, count, seed=1).take(0, count)[:, 0],
        "learner's seed": splits.seeds(0, count) * 7 >> 32,
    }[other]
    assert chisquare(np.bincount(7 * splits.take(0, count)[:, 0] + second, minlength=49)).pvalue > 1e-3


def test_a_smaller_m_is_a_prefix_of_a_larger():
    assert np.array_equal(sampled(50, 7, 200).take(0, 200), sampled(50, 49, 200).take(0, 200)[:, :7])


@pytest.mark.parametrize("kind", ["sampled", "all", "hold-out", "shuffled"])
def test_any_range_is_had_without_the_others(kind):
    splits = make_splits(bl.moons(9), m=4, splits=120 if kind == "sampled" else "all", seed=3)
    splits = {"hold-out": splits.for_holdout(2), "shuffled": splits.in_random_order()}.get(kind, splits)
    for part in (splits.take, splits.seeds):
        assert np.array_equal(part(0, 120), np.concatenate([part(0, 1), part(1, 77), part(77, 120)]))


@pytest.mark.parametrize(("n", "m"), [(2, 1), (8, 1), (8, 4), (9, 6), (9, 8), (200, 198)])
def test_enumeration_is_that_of_itertools(n, m):
    splits = make_splits(bl.moons(n), m=m, splits="all", seed=0)
    assert splits.take(0, splits.count).tolist() == list(map(list, itertools.combinations(range(n), m)))


@pytest.mark.parametrize("fit_size", [1, 2, 4])
def test_an_enumerated_holdout_has_every_choice_once(fit_size):
    splits = make_splits(bl.moons(7), m=5, splits="all", seed=0).for_holdout(fit_size)
    found = Counter((frozenset(row[:fit_size]), frozenset(row)) for row in splits.take(0, splits.count).tolist())
    assert splits.exhaustive and set(found.values()) == {1}
    assert len(found) == math.comb(7, 5) * math.comb(5, fit_size)


def test_a_holdout_too_large_to_enumerate_is_shuffled_and_not_called_exact():
    splits = make_splits(bl.moons(24), m=12, splits="all", seed=0).for_holdout(6)
    assert splits.shuffled and not splits.exhaustive


def test_given_splits_are_put_in_uniform_order_for_a_holdout():
    given = make_splits(bl.moons(6), m=None, splits=np.tile(np.arange(4), (20_000, 1)), seed=0)
    assert uniformity(given.for_holdout(2).take(0, 20_000), 4) > 1e-3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"m": 50, "splits": "all"}, "Sample them"),
        ({"m": 100, "splits": 5}, "n - 1 = 99"),
        ({"splits": 5}, "m, the number"),
        ({"m": 5, "splits": 0}, "at least 1"),
        ({"m": 5, "splits": 10**9}, "at most"),
        ({"m": 5, "splits": "al"}, "Did you mean 'all'"),
        ({"m": 5, "seed": -1}, "seed must"),
        ({"splits": [[1, 1]]}, "twice"),
        ({"splits": [[1, 100]]}, "from 0 to 99"),
        ({"m": 3, "splits": [[1, 2]]}, "Leave m out"),
        ({"m": 5, "jobs": 0}, "-1 for every core"),
        ({"m": 5, "jobs": 1.5}, "whole number"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(bl.InputError, match=message):
        bl.simulate(bl.moons(100), bl.NearestNeighbor(), **arguments)

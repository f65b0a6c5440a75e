import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom

import boundlab as bl


def cdf(k, m, wrong, n):
    ways = sum(math.comb(wrong, j) * math.comb(n - wrong, m - j) for j in range(min(k, m) + 1))
    return Fraction(ways, math.comb(n, m))


def exact_success(m, n, wrong, target, delta):
    """Invert the tail for every count of errors, and add up the chances of the counts that meet the target."""
    total = 0
    for k in range(min(m, wrong) + 1):
        most = max(K for K in range(k, k + n - m + 1) if cdf(k, m, K, n) > delta)
        total += (cdf(k, m, wrong, n) - cdf(k - 1, m, wrong, n)) * (Fraction(most - k, n - m) <= target)
    return total


def sizes(plan):
    return [m for first, last in plan.runs for m in range(first, last + 1)]


@pytest.mark.parametrize(("n", "wrong"), [(2, 0), (10, 1), (20, 0), (20, 1), (20, 4), (40, 6)])
def test_every_size_against_integers(n, wrong):
    for target, delta in itertools.product(["0.25", "0.5"], [0.05, 0.5]):
        chances = [exact_success(m, n, wrong, Fraction(target), Fraction(delta)) for m in range(1, n)]
        for wanted in ("0.5", "0.9"):
            plan = bl.plan(n=n, target=float(target), risk=wrong / n, probability=float(wanted), delta=delta)
            assert sizes(plan) == [m for m, chance in enumerate(chances, 1) if chance >= Fraction(wanted)]
        assert plan.success(range(1, n)) == pytest.approx(np.array(chances, dtype=float))


@pytest.mark.parametrize(("risk", "target"), [(0.02, 0.05), (0.3, 0.35), (0.1, 0.13)])
def test_ranges_agree_with_a_scan_and_success_is_not_monotone(risk, target):
    plan = bl.plan(n=5000, target=target, risk=risk, tried=2, fit_size=100)
    every = np.arange(101, 5000)
    assert sizes(plan) == every[plan.success(every) >= 0.9].tolist()
    assert plan.first < plan.m < plan.until < 4999 and plan.success(plan.m - 1) < 0.9


def test_the_plan_is_what_certify_delivers():
    plan, rng = bl.plan(n=400, target=0.2, risk=0.1, probability=0.7), np.random.default_rng(0)
    predicted, y = np.arange(400) < 40, np.zeros(400, bool)
    orders = (rng.permutation(400) for _ in range(500))
    met = sum(bl.certify(bl.HeldOut(predicted, y, held_out=o[: plan.m], test=o[plan.m :])).bound <= 0.2 for o in orders)
    low, high = binom.interval(0.999, 500, plan.success(plan.m))
    assert low <= met <= high


def test_a_huge_pool_needs_what_independent_draws_need():
    m = np.arange(1, 2000)
    tolerated = binom.ppf(0.05, m, 0.05) - 1
    works = binom.cdf(tolerated, m, 0.02) >= 0.9
    plan = bl.plan(n=10**12, target=0.05, risk=0.02)
    assert (plan.first, plan.m) == (m[works][0], m[~works][-1] + 1) and plan.until > 10**12 - 2000


def test_an_unreachable_target_is_reported():
    plan = bl.plan(n=100, target=0.11, risk=0.1)
    assert plan.m is plan.first is plan.to_dict()["success"] is None and "No number of labels" in str(plan)
    assert bl.plot(plan).get_xlabel()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": 5}, "percentage"),
        ({"target": 0.02}, "above the risk"),
        ({"n": 10**13}, "at most"),
        ({"n": 10**10, "target": 0.020001}, "Raise the target"),
        ({"probability": 1}, "strictly between"),
        ({"fit_size": 999}, "must leave"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.plan(**{"n": 1000, "target": 0.05, "risk": 0.02} | options)

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from boundlab.bounds.numerics.hypergeometric import doubt, exact_cdf, log_cdf, most_ones
from tests.cases import CASES


def tail(k, m, ones, n):
    ways = sum(math.comb(ones, j) * math.comb(n - ones, m - j) for j in range(min(k, m) + 1))
    return Fraction(ways, math.comb(n, m))


def precise_log_tail(k, m, ones, n):
    """For sizes that integers cannot reach, and k below the mean. The terms are summed in 128-bit fixed point."""

    def log_comb(a, b):
        return mpmath.loggamma(a + 1) - mpmath.loggamma(b + 1) - mpmath.loggamma(a - b + 1)

    total, term, j = 0, 1 << 128, k
    while term > 1 << 40:
        total, term, j = total + term, term * j * (n - ones - m + j) // ((ones - j + 1) * (m - j + 1)), j - 1
    with mpmath.workdps(50):
        return log_comb(ones, k) + log_comb(n - ones, m - k) - log_comb(n, m) + mpmath.log(mpmath.mpf(total) / 2**128)


def is_the_inverse(ones, k, m, n, level):
    return tail(k, m, ones, n) > level and (ones == n or tail(k, m, ones + 1, n) <= level)


def test_the_oracle_rejects_neighbors_of_the_answer():
    assert [is_the_inverse(ones, 10, 100, 1000, Fraction(1, 20)) for ones in (159, 160, 161)] == [False, True, False]


def test_every_small_tail():
    for n in range(2, 17):
        for m, ones, k in np.ndindex(n, n + 1, n + 1):
            if m and k <= m:
                exact = tail(k, m, ones, n)
                assert exact_cdf(k, m, ones, n) == exact
                assert math.exp(log_cdf(*map(float, (k, m, ones, n)))) == pytest.approx(exact, rel=2e-13)


@pytest.mark.parametrize("delta", [1e-6, 0.05, 0.1, 0.25, 0.3, 0.5, 0.999, 1 - 1e-15])
def test_every_small_inverse_with_its_ties(delta):
    cases = [(k, m, n) for n in range(2, 26) for m in range(1, n) for k in range(m + 1)]
    found = most_ones(*np.array(cases).T, delta, 0)
    assert all(is_the_inverse(int(ones), *case, Fraction(delta)) for ones, case in zip(found, cases, strict=True))


@pytest.mark.parametrize("bits", [0, 30, 1200])
def test_inverses_up_to_a_hundred_billion_points(bits):
    rng = np.random.default_rng(bits)
    for n in [*np.geomspace(400, 1e11, 40).astype(int).tolist(), 10**11]:
        m = int(rng.choice([1, 2, 10, 60, 200]))
        k = int(rng.integers(0, m + 1) * rng.random())
        ones = int(most_ones(k, m, n, 0.05, bits * math.log(2)))
        assert is_the_inverse(ones, k, m, n, Fraction(0.05) / 2**bits), (k, m, n)


@pytest.mark.parametrize("bits", [0, 1200])
@pytest.mark.parametrize(
    ("k", "m", "n"),
    [
        (0, 5000, 10**4),
        (300, 3000, 10**11),
        (10**4, 10**6, 10**11),
        (10**9, 10**10, 10**11),
        (10**10, 10**11 - 1000, 10**11),
        (10**8 - 10**4, 10**8, 10**9),
        (10**6, 10**7, 10**13),
    ],
)
def test_large_samples_invert_exactly_and_err_far_less_than_the_allowance(k, m, n, bits):
    ones = int(most_ones(k, m, n, 0.05, bits * math.log(2)))
    level = mpmath.log(0.05) - bits * mpmath.log(2)
    exact = precise_log_tail(k, m, ones, n)
    assert exact > level
    assert ones == k + n - m or precise_log_tail(k, m, ones + 1, n) <= level
    sizes = [float(size) for size in (k, m, ones, n)]
    assert abs(log_cdf(*sizes) - exact) < doubt(*sizes, float(exact)) / 3


def test_ties_are_settled_where_many_counts_are_too_close_for_floats():
    assert most_ones(0, 1, 10**15, 0.5, 0) == 10**15 // 2 - 1


def test_a_level_next_to_one_in_a_large_pool():
    for k, ones in enumerate(most_ones(np.arange(21), 20, 10**11, 1 - 1e-12, 0)):
        assert is_the_inverse(int(ones), k, 20, 10**11, Fraction(1 - 1e-12))


def test_a_tie_under_a_union_bound_goes_to_the_larger_answer():
    assert most_ones(0, 1, 40, 0.5, math.log(2)) == 30


def test_cases_with_known_tails():
    for (k, n, ones, m), right in zip(CASES["n02"]["input"]["k_n_K_m"], CASES["n02"]["right_answer"], strict=True):
        assert math.exp(log_cdf(*map(float, (k, m, ones, n)))) == pytest.approx(float(right), rel=1e-13)
    given = CASES["n03"]["input"]
    for n, right in zip(given["n"], CASES["n03"]["right_answer"], strict=True):
        found = log_cdf(*map(float, (given["k"], given["m"], n // 5, n)))
        assert math.exp(found) == pytest.approx(float(right), rel=1e-13)


def test_cases_whose_tail_equals_delta():
    k, n, m = np.array(CASES["n04"]["input"]["k_n_m"]).T
    assert most_ones(k, m, n, 0.05, 0).tolist() == CASES["n04"]["right_answer"]["K"]

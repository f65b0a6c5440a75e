import numpy as np
import pytest
from scipy.stats import binom, binomtest

from boundlab.bounds.targets import exceeds
from boundlab.checking.intervals import measured_quantile, upper_quantile
from boundlab.checking.verdicts import Evidence, counted_evidence, verdict
from tests.cases import CASES


@pytest.mark.parametrize(("violations", "splits"), [(0, 1), (1, 1), (0, 500), (3, 20), (512, 10_000), (40, 40)])
def test_the_interval_is_scipys(violations, splits):
    expected = binomtest(violations, splits).proportion_ci(0.9995)
    assert counted_evidence(violations, splits, exact=False, miss=0.0005).interval == pytest.approx(tuple(expected))


def test_s06_upper_limits_after_no_violation():
    for splits, upper in CASES["s06"]["right_answer"]["upper"].items():
        assert counted_evidence(0, int(splits), exact=False, miss=0.1).interval[1] == pytest.approx(upper)


def test_s06_an_exactly_tight_bound_is_hardly_ever_called_violated():
    counts = np.arange(1001)
    evidence = [counted_evidence(k, 1000, exact=False, miss=0.001) for k in counts]
    called = [verdict(each, allowed=0.05, always_trivial=False) for each in evidence]
    chance = binom.pmf(counts, 1000, 0.05)
    assert 0 < chance[np.array(called) == "violated"].sum() <= 0.0005
    assert chance[counts > 50].sum() == pytest.approx(CASES["s06"]["right_answer"]["false_alarm_1000_splits"])


@pytest.mark.parametrize(
    ("interval", "trivial", "expected"),
    [
        ((0.051, 0.2), False, "violated"),
        ((0.051, 0.2), True, "violated"),
        ((0, 0.01), True, "vacuous"),
        ((0, 0.9), True, "vacuous"),
        ((0.05, 0.05), False, "holds"),
        ((0.05, 0.06), False, "inconclusive"),
    ],
)
def test_the_order_of_the_verdicts(interval, trivial, expected):
    assert verdict(Evidence(interval, "counted"), allowed=0.05, always_trivial=trivial) == expected


def test_equality_is_no_violation_and_one_more_error_is():
    assert not exceeds(0.1 + 0.2, 0.3) and not exceeds(-0.3, -(0.1 + 0.2)) and not exceeds(0, 0)
    assert exceeds((3 * 10**8 + 1) / 10**9, 0.3) and exceeds(np.inf, 1)


@pytest.mark.parametrize(("size", "delta"), [(100, 0.05), (100, 0.29), (19, 0.05), (20, 0.05), (1, 0.5)])
def test_the_quantile_is_the_best_constant_bound(size, delta):
    values = np.random.default_rng(0).permutation(size)
    assert upper_quantile(values, delta) == min(v for v in values if 100 * sum(values > v) <= round(100 * delta) * size)


@pytest.mark.parametrize(("splits", "delta"), [(5000, 1e-9), (900, 1e-3), (19, 0.05), (20, 0.05), (400, 0.1), (2, 0.3)])
def test_each_end_of_a_quantiles_interval_errs_within_its_share_and_is_the_nearest_that_does(splits, delta):
    found = measured_quantile(np.arange(splits, 0, -1.0), delta, miss=0.001, exact=False, least=0)
    low, high = splits + 1 - np.minimum(found.interval, splits + 1)  # as ranks from the largest
    assert binom.sf(low - 1, splits, delta) <= 0.0005 < binom.sf(low - 2, splits, delta)
    assert binom.cdf(high - 1, splits, delta) <= 0.0005 < binom.cdf(high, splits, delta)
    assert (found.value is None) == (splits * delta < 1) == str(found).startswith("at least")

"""The hold-out bounds on a clipped regressor's squared loss."""

import math
from itertools import combinations

import numpy as np
import pytest

import boundlab as bl

LOW, HIGH, LARGEST = -3, 7, 100
Y = np.array([-3, -2.5, -1, 0, 0.5, 1, 2, 2.5, 6, 6.5, 7, -3, 1.5, 0.2])
POOL = bl.Pool(np.arange(14.0), Y)


def first_target(X, train, y_train):
    return np.full(len(X), 2 * y_train[0])  # often outside the range


CLIPPED = bl.Clipped(first_target, LOW, HIGH)


def every_holdout(held_out):
    """The held-out and the test losses on each split, with one row to fit on."""
    for fitted in range(len(Y)):
        losses = np.delete((min(HIGH, max(LOW, 2 * Y[fitted])) - Y) ** 2, fitted)
        for rows in combinations(range(len(losses)), held_out):
            yield losses[list(rows)], np.delete(losses, rows)


@pytest.mark.parametrize("shrink", [1, 0.1])
def test_the_counts_are_those_of_an_enumeration_on_the_losses_own_scale(shrink):
    @bl.bound(assumes="fixed predictor")
    def shrunk(*, m, u, delta, train_risk):
        return train_risk + shrink * math.sqrt((u + 1) * (m + u) * math.log(1 / delta) / (2 * m)) / u

    report = bl.check(POOL, CLIPPED, m=5, fit_size=1, delta=0.2, splits="all", bounds=[shrunk, "serfling"])
    held, tested = np.array([(a.mean(), b.mean()) for a, b in every_holdout(4)]).T
    values = held + shrink * LARGEST * math.sqrt(10 * 13 * math.log(5) / 8) / 9
    row = report["shrunk"]
    assert (row.splits, row.violations, row.exact) == (len(held), (tested > values).sum(), True)
    assert row.mean_bound == pytest.approx(values.mean())
    assert row.trivial_share == pytest.approx((values >= LARGEST).mean())
    assert row.informative
    assert row.verdict == ("holds" if shrink == 1 else "violated")
    assert report["serfling"].verdict == "holds"


def test_a_bound_gets_the_measured_variances():
    @bl.bound(assumes="fixed predictor")
    def variances(*, train_variance, pool_variance):
        return train_variance + 10 * pool_variance

    row = bl.check(POOL, CLIPPED, m=4, fit_size=1, splits="all", bounds=[variances])["variances"]
    expected = np.mean([a.var() + 10 * np.r_[a, b].var() for a, b in every_holdout(3)]) / LARGEST
    assert row.mean_bound == pytest.approx(expected)


def test_the_built_in_bounds_get_the_real_losses_and_no_test_label():
    # Every loss is a quarter of the largest. The 0/1 loss of that mean would have the variance 3/16.
    pool = bl.Pool(np.arange(400.0), np.tile([-3.0, 7.0], 200))
    middle = bl.Clipped(lambda X, train, y_train: np.full(len(X), 2.0), LOW, HIGH)
    report = bl.check(pool, middle, m=201, fit_size=1, splits=20)
    sizes = {"m": 200, "u": 199, "delta": 0.05, "train_risk": 0.25}
    expected = {
        "betting": bl.bounds.betting(losses=[0.25] * 200, u=199, delta=0.05),
        "empirical_bernstein_serfling": bl.bounds.empirical_bernstein_serfling(train_variance=0, **sizes),
        "bernstein_serfling": bl.bounds.bernstein_serfling(**sizes),
    }
    assert {name: report[name].mean_bound / LARGEST for name in expected} == pytest.approx(expected)
    assert {report[name].verdict for name in ("hypergeometric", "vapnik", "growth")} == {"not applicable"}


def test_given_splits_do_not_choose_the_order_of_the_losses():
    pool = bl.Pool(np.arange(400.0), np.linspace(0, 1, 400))
    zero = bl.Clipped(lambda X, train, y_train: np.zeros(len(X)), 0, 1)
    rows = np.sort([np.random.default_rng(seed).permutation(400)[:200] for seed in range(100)])
    rising, falling = (
        bl.check(pool, zero, splits=given, fit_size=1, bounds=["betting"])["betting"] for given in (rows, rows[:, ::-1])
    )
    assert rising.mean_bound == pytest.approx(falling.mean_bound, abs=0.01)


def test_without_a_range_the_row_says_how_to_state_one():
    row = bl.check(POOL, bl.KernelRidge(), m=6, splits=5, bounds=["serfling"])["serfling"]
    assert row.verdict == "not applicable"
    assert "bl.Clipped" in row.reason


def test_a_measured_constant_does_not_depend_on_the_unit_of_the_targets():
    found = [
        bl.calibrate(
            "train_risk + constant / sqrt(m)",
            bl.Pool(POOL.X, unit * Y),
            bl.Clipped(first_target, unit * LOW, unit * HIGH),
            m=6,
            splits=200,
        ).points[0]
        for unit in (1, 10)
    ]
    assert found[1].constant == pytest.approx(found[0].constant)
    assert found[1].quantile == pytest.approx(100 * found[0].quantile)
    assert found[0].constant > 0


def test_a_stored_check_resumes_opens_and_replays(tmp_path):
    options = {"m": 8, "bounds": ["betting", "empirical_bernstein_serfling", "serfling"]}
    bl.check(POOL, CLIPPED, splits=20, out=tmp_path, **options)
    resumed = bl.check(POOL, CLIPPED, splits=60, out=tmp_path, jobs=2, **options)
    assert resumed.rows == bl.load_run(tmp_path).rows == bl.check(POOL, CLIPPED, splits=60, **options).rows
    assert bl.replay(tmp_path, POOL, CLIPPED, split=41, holdout=True).matches
    with pytest.raises(bl.InputError, match="other settings"):
        bl.check(POOL, bl.Clipped(first_target, LOW, HIGH + 1), splits=60, out=tmp_path, **options)


def test_a_report_prints_large_risks_alike_and_no_empty_column():
    learner = bl.Clipped(bl.KernelRidge(bl.RBF(0.3), ridge=0.1), 0, 400)
    report = bl.check("diabetes", learner, m=300, splits=50, bounds="serfling")
    assert f"averages {round(report['serfling'].measured_mean, -1):.0f}," in str(report)
    assert f"95% quantile is {round(report['serfling'].quantile, -1):.0f}.\n" in str(report)
    assert "note" not in str(report) + str(report.in_full())

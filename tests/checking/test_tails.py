"""Failure probabilities and quantiles far out in the tail, against exact ones."""

import itertools
import logging
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

import boundlab as bl
from boundlab.checking.intervals import Estimates, lower_limit, measured_quantile
from boundlab.checking.tails import splitting
from boundlab.checking.tails.counts import Allowance
from boundlab.checking.verdicts import counted_evidence

MOONS, PLANES = bl.load("two-moons"), bl.ERM("half-planes")


def inside(value, interval):
    return interval[0] <= value <= interval[1]


def test_the_interval_has_its_known_ends():
    assert 1 - lower_limit(np.ones(10_000), 5e-5) == pytest.approx(0.00128364, abs=1e-8)
    low, high = Estimates(np.repeat([0.45, 0.65], 500), 1, "union").interval(1e-3)
    assert (2 * low - 1, 2 * high - 1) == pytest.approx((0.07182663, 0.12841216), abs=1e-8)
    assert Estimates(np.zeros(5), math.inf, "splitting").interval(0.1) == (0, 1)


def test_the_lower_limit_keeps_its_level_on_skewed_values_where_a_normal_one_does_not():
    samples = 1 - (np.random.default_rng(0).random((400, 30)) < 0.03)
    assert np.mean([lower_limit(sample, 0.1) > 0.97 for sample in samples]) <= 0.1
    assert np.mean(samples.mean(axis=1) - 1.3 * samples.std(axis=1) / 30**0.5 > 0.97) > 0.3


@pytest.mark.parametrize("seed", range(6))
def test_the_chances_of_any_allowance_are_those_of_counting_subsets(seed):
    m, u = 4, 5
    allowed = np.random.default_rng(seed).integers(-1, u + 1, m + 1)
    drawn = [
        [sum(row < total for row in rows) for rows in itertools.combinations(range(m + u), m)] for total in range(10)
    ]
    exact = [np.mean([total - k > allowed[k] for k in counts]) for total, counts in enumerate(drawn)]
    assert Allowance.of_test_errors(allowed, u).chances == pytest.approx(exact, abs=1e-12)


# Conditioning


@pytest.mark.parametrize("sizes", [{"m": 100}, {"design": bl.PerClass(5, held_out=100)}])
@pytest.mark.parametrize("delta", [0.05, 1e-12])
def test_the_exact_bound_holds_on_twenty_splits(sizes, delta):
    report = bl.check("digits", bl.NearestNeighbor(), **sizes, delta=delta, splits=20, bounds="hypergeometric")
    row = report["hypergeometric", "hold-out"]
    assert (row.verdict, row.method) == ("holds", "conditioned") and (delta < 0.05 or row.interval[0] > 0.005)


@pytest.mark.parametrize(("delta", "false"), [(0.3, False), (0.3 - 1e-13, True), (0.5, False)])
def test_a_claim_that_fails_exactly_as_often_as_delta_is_decided_in_integers(delta, false):
    """Of 2 held-out and 3 test rows, 2 errors both go to the test rows with probability 3/10."""
    claim = bl.bound(assumes="fixed predictor", name="c")(lambda train_risk: 1 / 3 if train_risk == 0 else 1.0)
    pool = bl.Pool(np.arange(7.0), np.arange(7) // 4)
    row = bl.check(pool, bl.NearestNeighbor(), m=4, delta=delta, splits=3, bounds=claim)["c", "hold-out"]
    assert (row.counterexample is not None) == false and (false or row.verdict == "holds")


@pytest.mark.parametrize("target", ["test", "pool"])
@pytest.mark.parametrize("formula", ["train_risk + 0.2", "abs(train_risk - 0.4) + 0.2"])
def test_conditioning_covers_the_enumerated_rate(formula, target):
    pool = bl.Pool(np.random.default_rng(0).random((11, 2)), np.arange(11) % 2)
    options = {"m": 5, "bounds": {"c": bl.formula_bound(formula, target=target)}}
    exact = bl.check(pool, bl.NearestNeighbor(), splits="all", **options)["c", "hold-out"]
    rows = [bl.check(pool, bl.NearestNeighbor(), splits=300, seed=i, **options)["c", "hold-out"] for i in range(10)]
    assert exact.method == "enumerated" and {row.method for row in rows} == {"conditioned"}
    assert all(inside(exact.interval[0], row.interval) and np.ptp(row.interval) < 0.1 for row in rows)


def test_a_learner_that_knows_its_held_out_rows_is_not_vouched_for():
    y, seen = np.random.default_rng(0).integers(2, size=400), []

    def remembering(X, train, y_train):  # the fit on all labels of a split comes just before its hold-out
        seen.append(train)
        full = next((rows for rows in seen[::-1] if len(rows) == 60 and np.array_equal(rows[:30], train[:30])), train)
        return np.where(np.isin(np.arange(400), full), y, 0)

    row = bl.check(bl.Pool(np.arange(400.0), y), remembering, m=60, splits=60, bounds="serfling")["serfling"]
    assert (row.verdict, row.method) == ("violated", "counted")


# The union


def prefixes():
    """The 201 loss vectors 1{i < j}."""
    y = np.arange(200) % 2
    return bl.Pool(np.arange(200.0), y), bl.ERM(bl.FiniteClass(y ^ (np.arange(200) < np.arange(201)[:, None])))


def exact_tail(least):
    """The chance that some prefix has m u gap >= least, by following the paths that stay under it."""
    paths = {0: 1}
    for j in range(1, 201):
        paths = {k: paths.get(k, 0) + paths.get(k - 1, 0) for k in range(51) if 50 * (j - k) - 150 * k < least}
    return float(1 - Fraction(paths[50], math.comb(200, 50)))


@pytest.mark.parametrize(("least", "known"), [(3150, 1.080492e-6), (3850, 8.697828e-10), (4400, 9.118772e-13)])
def test_the_union_covers_an_exact_tail_over_many_seeds(least, known):
    assert exact_tail(least) == pytest.approx(known, rel=1e-6)
    claim = bl.bound(assumes="finite class", target="gap", name="c")(lambda m: (least - 1) / 7500)
    for seed in range(8):
        row = bl.check(*prefixes(), m=50, delta=known / 2, splits=5, seed=seed, bounds=claim)["c", "supremum"]
        assert (row.verdict, row.method, row.violations) == ("violated", "union", 0)
        assert inside(known, row.interval) and row.interval[1] < 1.25 * row.interval[0]
        exact = next(gap for gap in range(least, 7500, 50) if exact_tail(gap + 50) <= known / 2) / 7500
        assert row.quantile_interval[0] - 1e-9 <= exact <= row.quantile_interval[1] + 1e-9 <= exact + 0.01


@pytest.mark.parametrize("formula", ["2 * train_risk + 0.6", "abs(train_risk - 0.3) + 0.55"])
def test_the_union_covers_the_enumerated_rate_of_the_member_nearest_to_failing(formula):
    pool = bl.Pool(np.random.default_rng(1).random((14, 2)), np.arange(14) % 2)
    options = {"m": 6, "bounds": {"c": bl.formula_bound(formula, assumes="finite class")}}
    exact = bl.check(pool, bl.ERM("stumps"), splits="all", **options)["c", "worst member"].interval[0]
    rows = [bl.check(pool, bl.ERM("stumps"), splits=20, seed=i, **options)["c", "worst member"] for i in range(5)]
    assert exact > 0 and all(row.method == "union" and inside(exact, row.interval) for row in rows)


def test_a_bound_that_fails_only_far_out_is_violated():
    claim = bl.formula_bound("(vc_dim + 2*sqrt(vc_dim*ln(1/delta)))/m", assumes="realizable class", name="c")
    near, far = bl.check(MOONS, PLANES, m=50, delta=[0.05, 1e-9], splits=100, bounds=claim).reports.values()
    assert near["c", "worst member"].verdict == "holds" and far.verdict("c") == "violated"
    assert inside(1.9e-7, far["c", "worst member"].interval) and far["c", "class"].verdict == "inconclusive"


def test_only_the_rows_that_the_class_or_the_hold_out_holds_inherit(tmp_path):
    report = bl.check(MOONS, PLANES, m=50, delta=1e-12, splits=100, bounds="growth", out=tmp_path)
    found = {str(row.route): (row.verdict, row.method) for row in report.rows}
    assert found == {
        "class": ("holds", "union"),
        "supremum": ("holds", "union"),
        "reference": ("inconclusive", "counted"),
    }
    assert report["growth", "class"].interval == (0, report["growth", "supremum"].interval[1])
    low, high = report["growth", "supremum"].quantile_interval
    assert 0.61 < low <= high < 0.64 and bl.load_run(tmp_path).rows == report.rows

    named = bl.check(MOONS, bl.NearestNeighbor(), m=100, delta=1e-9, splits=20, bounds="growth", reference="stumps")
    assert named["growth", "reference"].method == "union"
    searched = bl.check(bl.Pool(np.c_[MOONS.X, MOONS.X**2], MOONS.y), bl.SVM(), m=150, splits=3, bounds="growth")
    assert searched["growth", "search"].method == searched["growth", "class"].method == "counted"


def test_calibrate_takes_the_same_quantile():
    found = bl.calibrate("growth_rate", MOONS, PLANES, m=50, delta=1e-6, splits=50).points[-1]
    row = bl.check(MOONS, PLANES, m=50, delta=1e-6, splits=50, bounds="growth")["growth", "supremum"]
    assert found.quantile == pytest.approx(row.quantile) and found.constant == pytest.approx(
        row.quantile / found.unit_rate
    )


# Splitting


def errors_of_a_fixed_predictor(train, seeds):
    return 300.0 - (train < 300).sum(axis=1)


def with_a_trap(train, seeds):
    return errors_of_a_fixed_predictor(train, seeds) + 80 * (train < 920).all(axis=1)


def replicates(score, goal, delta, seed):
    climb = splitting.pilot(score, n=1000, m=200, delta=delta, seed=seed, goal=goal)
    return climb(np.zeros((10, 200)), 10 * seed + np.arange(10), 10)["reaching"][:, 0]


def test_splitting_is_unbiased_and_its_lower_limit_is_true_and_near():
    exact = hypergeom.cdf(300 - 273, 1000, 300, 200)
    found = np.array([replicates(errors_of_a_fixed_predictor, 273, 1e-9, seed) for seed in range(8)])
    assert exact == pytest.approx(1.538222e-9) and found.mean() == pytest.approx(exact, rel=0.2)
    assert all(exact / 8 < lower_limit(each, 1e-3) < exact for each in found)
    assert sum(lower_limit(each, 0.3) > exact for each in found) <= binom.ppf(0.99, 8, 0.3)


def test_splitting_misses_a_trap_and_claims_no_upper_limit():
    estimates = Estimates(replicates(with_a_trap, 278, 1e-12, 0), math.inf, "splitting")
    assert 0 < estimates.interval(1e-3)[0] < 7.625679e-9 / 100 and estimates.interval(1e-3)[1] == 1


class Trapped:
    """Errs on 30 rows, and on 60 more if none of those is labeled."""

    randomized = False

    def compression_size(self, m):
        return m

    def prepare(self, pool):
        rows = np.arange(200)
        return lambda train, y, seeds: rows % 2 ^ ((rows < 30) | ((rows >= 140) & (train < 140).all(axis=1)[:, None]))


def test_nothing_holds_by_splitting():
    """The claim fails only in a part of the splits that no level leads to."""
    claim, pool = bl.formula_bound("0.3", assumes="compression scheme"), bl.Pool(np.arange(200.0), np.arange(200) % 2)
    (row,) = bl.check(pool, Trapped(), m=50, delta=1e-12, splits=50, bounds=claim, deep=True).rows
    exact = math.comb(140, 50) / math.comb(200, 50)
    assert exact > 1e-10 and row.verdict == "inconclusive" and inside(exact, row.interval)
    assert row.quantile is None and 0.19 < row.quantile_interval[0] < 0.3 and row.quantile_interval[1] == math.inf


SMALL = bl.Pool(MOONS.X[::8][:24], MOONS.y[::8][:24])


def deep(learner, **options):
    return bl.check(SMALL, learner, **{"m": 10, "delta": 1e-7, "splits": 20, "deep": True} | options)


def test_deep_refutes_a_claim_and_lifts_the_quantile_and_says_what_it_costs(caplog):
    """Of all 1,961,256 splits, 11 give 13 test errors or more."""
    bounds = {"c": bl.formula_bound("train_risk + 0.9", assumes="compression scheme")}
    with caplog.at_level(logging.WARNING, "boundlab"):
        row = deep(bl.NearestNeighbor(), bounds=bounds)["c", "compression"]
    assert (row.verdict, row.method, row.violations) == ("violated", "splitting", 0)
    assert inside(11 / 1_961_256, row.interval) and row.quantile is None and row.quantile_interval[0] >= 13 / 14
    assert "fits" in caplog.text and "quantile and 1 claim" in caplog.text


def test_deep_is_the_same_for_any_workers_and_after_a_stop(tmp_path):
    options = {"delta": 1e-3, "bounds": {"c": bl.formula_bound("0.6", assumes="compression scheme")}}
    alone = deep(bl.NearestNeighbor(), out=tmp_path, **options)
    assert alone["c"].method == "splitting" and deep(bl.NearestNeighbor(), jobs=2, **options).rows == alone.rows
    for folder in tmp_path.glob("splitting-*"):
        max(folder.iterdir()).unlink()
    assert deep(bl.NearestNeighbor(), out=tmp_path, **options).rows == alone.rows == bl.load_run(tmp_path).rows


def test_deep_needs_uniform_splits():
    with pytest.raises(bl.InputError, match="per-class rows are not a uniform draw"):
        deep(bl.NearestNeighbor(), m=None, design=bl.PerClass(2))


def test_a_term_of_the_split_is_not_taken_for_the_route_s_quantity_of_that_name():
    @bl.bound(assumes="fixed predictor", terms={"log_labelings": lambda *, train: 30.0})
    def padded(*, m, delta, train_risk, log_labelings):
        return train_risk + (log_labelings + np.log(1 / delta)) / (2 * m)

    row = bl.check("breast-cancer", bl.NearestNeighbor(), m=100, splits=300, bounds=padded)["padded", "hold-out"]
    assert (row.violations, row.verdict, row.method, row.counterexample) == (0, "holds", "counted", None)


def test_a_claim_on_the_gap_of_a_realizable_class_is_about_all_its_members():
    def row(assumes):
        claim = bl.formula_bound("0.40", assumes=assumes, target="gap")
        report = bl.check("two-moons", bl.ERM("half-planes"), m=50, delta=1e-6, splits=200, bounds=claim)
        return next(row for row in report.rows if row.route == "supremum")

    assert row("realizable class").verdict == "violated"
    assert row("realizable class").interval == pytest.approx(row("finite class").interval, rel=0.1)


@pytest.mark.lengthy
def test_stored_splitting_serves_only_its_own_delta(tmp_path):
    pool = bl.Pool(np.random.default_rng(0).random((40, 2)), np.arange(40) % 2)
    claim = bl.formula_bound("0.3 + 0.28 * sqrt(ln(1/delta))", assumes="learner")
    options = {"m": 20, "splits": 40, "delta": [0.9, 0.3], "deep": True, "bounds": claim}
    stored, plain = (bl.check(pool, bl.NearestNeighbor(), **options, out=out) for out in (tmp_path / "run", None))
    assert [each.rows for each in stored.reports.values()] == [each.rows for each in plain.reports.values()]


def test_one_value_of_each_kind_of_interval():
    assert round(counted_evidence(0, 59, exact=False, miss=0.1).interval[1], 4) == 0.0495
    assert round(lower_limit(np.repeat([0.9, 1.3], 500), 5e-4) - 1, 6) == 0.071827
    assert str(measured_quantile(np.arange(100.0), 0.001, miss=0.001, exact=False, least=0)) == "at least 97"

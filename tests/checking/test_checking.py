import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binomtest

import boundlab as bl
from tests.checking.helpers import direct_rows
from tests.simulation.helpers import POOL, nearest, noisy

TINY = bl.moons(9, noise=0.8)


def claim(slack, **declared):
    return bl.bound(**{"assumes": "fixed predictor", "name": "mine"} | declared)(
        lambda *, train_risk: train_risk + slack
    )


def constant(X, train, y_train):
    return np.ones(len(X), int)


def exact_rate(pool, m, fit_size, slack, target, choices=itertools.combinations):
    """The violation rate of held-out risk + slack, in fractions, over every split and every hold-out choice."""
    outcomes = []
    for train in itertools.combinations(range(pool.n), m):
        for fit in choices(train, fit_size):
            wrong = nearest(pool.X, list(fit), pool.y[list(fit)]) != pool.y
            held, test = set(train) - set(fit), set(range(pool.n)) - set(train)
            about = test if target == "test" else test | held
            risks = [Fraction(int(wrong[list(rows)].sum()), len(rows)) for rows in (about, held)]
            outcomes.append(risks[0] > risks[1] + slack)
    return Fraction(sum(outcomes), len(outcomes))


@pytest.mark.parametrize("target", ["test", "pool"])
@pytest.mark.parametrize(
    ("m", "fit_size", "slack"), [(5, 2, Fraction(1, 6)), (4, 3, Fraction(0)), (6, 3, Fraction(1, 3))]
)
def test_an_enumerated_holdout_gives_the_exact_rate(m, fit_size, slack, target):
    mine = claim(float(slack), target=target)
    (row,) = direct_rows(bl.check(TINY, bl.NearestNeighbor(), m=m, splits="all", fit_size=fit_size, bounds=[mine]))
    rate = exact_rate(TINY, m, fit_size, slack, target)
    assert row.exact and Fraction(row.violations, row.splits) == rate and row.interval == (float(rate),) * 2


def test_the_oracle_tells_a_holdout_on_sorted_rows_from_a_uniform_one():
    arguments = TINY, 5, 2, Fraction(1, 6), "test"
    assert exact_rate(*arguments) != exact_rate(*arguments, choices=lambda train, size: [train[:size]])


def test_sampling_brackets_the_exact_rate():
    (row,) = direct_rows(bl.check(TINY, bl.NearestNeighbor(), m=5, splits=30_000, bounds=claim(1 / 6)))
    assert not row.exact and row.interval[0] < exact_rate(TINY, 5, 2, Fraction(1, 6), "test") < row.interval[1]


def test_a_randomized_learner_is_never_called_exact():
    (row,) = direct_rows(bl.check(bl.moons(6), noisy, m=2, splits="all", bounds=[claim(0.1)]))
    assert not row.exact and row.interval[0] < row.interval[1]


def test_a_bound_without_the_finite_population_is_violated():
    @bl.bound(assumes="fixed predictor")
    def inductive(*, m, delta, train_risk):
        return train_risk + math.sqrt(math.log(1 / delta) / (2 * m))

    report = bl.check(bl.moons(100), constant, m=91, fit_size=1, splits=1000, bounds=[inductive, "serfling"])
    assert (report["inductive"].verdict, report["inductive"].status) == ("violated", "conjectured")
    assert report["serfling"].verdict == "holds"


@pytest.mark.parametrize(
    ("slack", "splits", "verdict"),
    [(1, 500, "vacuous"), (0.9, 500, "holds"), (0.9, 20, "holds"), (0.2, 20, "inconclusive")],
)
def test_verdicts_short_of_violated(slack, splits, verdict):
    assert bl.check(POOL, bl.NearestNeighbor(), m=20, splits=splits, bounds=[claim(slack)])["mine"].verdict == verdict


def test_a_pool_risk_bound_is_vacuous_when_it_allows_every_test_point_to_be_wrong():
    @bl.bound(assumes="fixed predictor", target="pool")
    def all_wrong(*, m, u, train_risk):
        return (m * train_risk + u) / (m + u)

    assert bl.check(POOL, bl.NearestNeighbor(), m=20, splits=500, bounds=[all_wrong])["all_wrong"].verdict == "vacuous"


def test_intervals_share_the_confidence_over_the_rows():
    report = bl.check(POOL, bl.NearestNeighbor(), m=10, splits=400, bounds=["serfling", "growth", "betting"])
    row, intervals = report["betting"], 2 * len(report.rows)  # one on each failure probability, one on each quantile
    assert row.method == "counted" and intervals == 12
    assert row.interval == pytest.approx(tuple(binomtest(row.violations, 400).proportion_ci(1 - 0.001 / intervals)))


def test_s03_a_memorizer_meets_a_fixed_predictor_bound_only_through_a_holdout():
    def memorizer(X, train, y_train):
        labels = np.ones(len(X), int)
        labels[train] = y_train
        return labels

    report = bl.check(bl.moons(100), memorizer, m=50, splits=400, bounds=["hypergeometric", "growth"])
    assert not report.run.train_errors.any() and report.mean_test_risk == pytest.approx(0.5, abs=0.02)
    row = report["hypergeometric"]
    assert (
        row.route == "hold-out" and "25 labels" in row.predictor and row.verdict != "violated" and row.mean_bound > 0.5
    )
    assert report["growth"].route == "reference" and report["growth"].mean_bound > 0.5


def test_each_row_has_the_quantile_of_its_own_predictor():
    report = bl.check(POOL, bl.NearestNeighbor(), m=6, splits=200, delta=0.1, bounds="serfling")
    held_out, row = np.sort(report.runs["hold-out"].test_risk), report["serfling"]
    assert row.quantile == held_out[-21] != np.sort(report.run.test_risk)[-21]
    assert np.array_equal(report.tested_against(row), held_out)
    assert report.mean_test_risk == bl.simulate(POOL, nearest, m=6, splits=200).test_risk.mean()


def test_bounds_with_their_own_worst_members_keep_their_own_values(tmp_path):
    pool = bl.moons(20)
    bl.check(pool, bl.ERM(bl.HalfSpaces(pool.X)), m=10, splits=100, out=tmp_path, jobs=2)
    report = bl.load_run(tmp_path)
    tested = [row for row in report.rows if row.route and row.side == "upper"]
    assert all(report.tested_against(row)[-6] == row.quantile for row in tested)
    assert any(len(key) == 4 for key in report.measured)
    assert all(name in str(report.in_full()) for name in bl.bounds.catalog())


def test_given_splits_get_a_verdict_only_when_affirmed():
    given = np.random.default_rng(0).random((300, 60)).argsort(axis=1)[:, :10]
    plain, affirmed = (
        bl.check(POOL, bl.NearestNeighbor(), splits=given, bounds=[claim(-0.5)], uniform=uniform)["mine"]
        for uniform in (False, True)
    )
    assert (plain.verdict, plain.interval, affirmed.verdict) == ("no verdict", None, "violated")
    assert plain.violations == affirmed.violations > 0


def test_splits_outside_a_hypothesis_stay_in_the_count():
    class Sloppy:
        """Threshold labelings; it errs on its training rows unless it was given row 0."""

        def prepare(self, pool):
            return lambda train, y, seeds: np.arange(40) >= np.where((train == 0).any(axis=1), 20, 0)[:, None]

        def hypothesis_class(self, pool):
            return bl.HalfSpaces(pool.X)

    pool = bl.Pool(np.c_[np.arange(40.0), np.arange(40) % 2], np.arange(40) >= 20)
    report = bl.check(pool, Sloppy(), m=10, splits=300, bounds="stlc_vc")
    row = report["stlc_vc"]
    assert row.splits == 300 and row.violations == 0
    assert 0 < row.covered_share == np.mean(report.run.train_errors == 0) < 0.5


def test_the_whole_catalog_has_rows_and_stays_readable():
    report = bl.check(POOL, bl.NearestNeighbor(), m=20, splits=200)
    assert {row.name for row in report.rows} == set(bl.bounds.catalog())
    assert all(row.route or row.reason for row in report.rows)
    assert all(row.verdict == "no verdict" for row in report.rows if row.status == "rate")
    assert not any(row.verdict == "violated" for row in report.rows if row.status == "proved")
    lines = str(report).splitlines()
    assert len(lines) < 60 and max(map(len, lines)) <= 120


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"delta": 95}, "delta=0.05"),
        ({"fit_size": 6}, "less than m"),
        ({"bounds": ["serfing"]}, "Did you mean"),
        ({"bounds": [max]}, "decorate it"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.check(POOL, nearest, m=6, **options)


@pytest.mark.parametrize("learner", [bl.NearestNeighbor(), bl.ERM("stumps"), bl.Spreading()])
def test_the_least_delta_gives_a_report(learner):
    report = bl.check("two-moons", learner, m=60, delta=1e-300, splits=5)
    assert report["serfling"].route and "share of delta" in report["stlc_concentration"].reason

"""Every route fails with probability at most delta: exactly on small pools, and by sampling on larger ones."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import binom, hypergeom

import boundlab as bl
from boundlab.certification import draws
from boundlab.certification.budget import ranked_limits
from tests.cases import CASES

pytestmark = pytest.mark.filterwarnings("ignore:This certificate may be false")


def chance(k, m, wrong, n):
    return Fraction(math.comb(wrong, k) * math.comb(n - wrong, m - k), math.comb(n, m)) if k <= wrong else 0


def worst_total_failure(limits, m, u):
    """The sum over hold-outs of the chance that each limit fails, for the worst pool. limits[k][i]."""
    return max(
        sum(chance(k, m, wrong, m + u) * int(np.sum(wrong - k > limits[k])) for k in range(m + 1))
        for wrong in range(m + u + 1)
    )


def limits_by_count(m, u, holdouts, delta):
    return [ranked_limits(np.full(holdouts, k), m=m, u=u, log_delta=math.log(delta)) for k in range(m + 1)]


@pytest.mark.parametrize("holdouts", [1, 2, 3, 16])
@pytest.mark.parametrize("delta", [0.05, 0.3])
def test_ranked_limits_share_delta_on_every_small_pool(holdouts, delta):
    for m, u in itertools.product([1, 2, 5, 11], [1, 3, 8, 19]):
        assert worst_total_failure(limits_by_count(m, u, holdouts, delta), m, u) <= Fraction(delta)


def test_ranked_limits_are_nearly_tight_and_the_oracle_rejects_smaller_ones():
    limits = limits_by_count(11, 19, 16, 0.05)
    assert worst_total_failure(limits, 11, 19) > 0.049
    assert worst_total_failure([each - 1 for each in limits], 11, 19) > 0.05
    assert worst_total_failure([np.full(16, each[0]) for each in limits], 11, 19) > 0.05  # all ranked first


@pytest.mark.parametrize("u", [1297, 10**9])
def test_ranked_limits_lie_between_one_exact_bound_and_the_union_bound(u):
    for k in (0, 1, 7, 250):
        limits = ranked_limits(np.full(16, k), m=250, u=u, log_delta=math.log(0.05))
        alone, union = np.rint(u * bl.bounds.hypergeometric(m=250, u=u, delta=[0.05, 0.05 / 16], train_risk=k / 250))
        assert alone <= limits[0] <= limits[-1] == union
        assert k or limits[0] == alone


def memorize(X, train, y_train):
    labels = np.zeros(len(X), dtype=int)
    labels[train] = y_train
    return labels


def wrong_on(count, y):
    """Knows the pool, and errs on `count` rows that it was not fitted on, picked anew for each fit."""

    def learner(X, train, y_train):
        others = np.setdiff1d(np.arange(len(y)), train)
        rows = np.random.default_rng(np.sort(train)).choice(others, count, replace=False)
        labels = y.copy() if y_train[0] == y[train[0]] else 1 - y  # it follows an exchange of the classes
        labels[rows] = 1 - labels[rows]
        return labels

    return learner


def fails(cert, y):
    return bool(np.sum(cert.labels[cert.test] != y[cert.test]) > cert.max_errors)


def exact_failure(monkeypatch, pool, learner, m, holdouts, **options):
    """Over every split, and every ordering of it for each pair of hold-outs."""
    outcomes = []
    for rows in itertools.combinations(range(pool.n), m):
        for drawn in itertools.product(itertools.permutations(rows), repeat=(holdouts + 1) // 2):
            orders = np.array([order for draw in drawn for order in (draw, draw[::-1])][:holdouts])
            monkeypatch.setattr(draws, "random_orders", lambda *_, orders=orders: (orders, np.zeros(holdouts, int)))
            outcomes.append(fails(bl.certify(pool, learner, train=list(rows), holdouts=holdouts, **options), pool.y))
    return Fraction(sum(outcomes), len(outcomes))


@pytest.mark.parametrize("model", [None, "refit"])
@pytest.mark.parametrize(("n", "m", "holdouts"), [(7, 3, 1), (7, 3, 2), (6, 4, 2), (9, 2, 4)])
def test_learner_routes_keep_their_level_over_all_splits_and_orderings(monkeypatch, n, m, holdouts, model):
    y = np.arange(n) % 2
    pool = bl.Pool(np.random.default_rng(0).random((n, 2)), y)
    learners = (memorize, bl.NearestNeighbor(), wrong_on(n - m, y))
    rates = [exact_failure(monkeypatch, pool, each, m, holdouts, delta=0.4, model=model) for each in learners]
    assert max(rates) <= 0.4
    assert model or max(rates) > 0.1  # the level is approached, so the test could fail


def test_the_enumeration_catches_a_choice_that_is_not_paid_for(monkeypatch):
    def unpaid(errors, **sizes):
        return np.concatenate([ranked_limits(k[None], **sizes) for k in errors])

    monkeypatch.setattr("boundlab.certification.budget.ranked_limits", unpaid)
    y = np.arange(9) % 2
    assert exact_failure(monkeypatch, bl.Pool(np.eye(9), y), wrong_on(5, y), 2, 4, delta=0.4) > 0.4


def test_orders_are_uniform_even_under_one_seed():
    places = np.zeros((4, 6, 6))
    for rows in map(np.array, itertools.combinations(range(13), 6)):
        orders = np.searchsorted(rows, draws.random_orders(rows, 4, seed=0)[0])
        places[np.arange(4)[:, None], np.arange(6), orders] += 1
    low, high = binom.interval(1 - 1e-5, math.comb(13, 6), 1 / 6)
    assert low <= places.min() and places.max() <= high


@pytest.mark.parametrize("with_reference", [False, True])
def test_given_predictions_keep_their_level_over_all_splits(with_reference):
    n, m, rates = 9, 4, []
    for wrong in range(n + 1):
        y, fixed, outcomes = np.zeros(n, int), (np.arange(n) < wrong).astype(int), []
        for rows in map(list, itertools.combinations(range(n), m)):
            memorized = np.where(np.isin(np.arange(n), rows), y, fixed | (np.arange(n) == n - 1))
            shown = (memorized, fixed) if with_reference else (fixed, None)
            given = bl.HeldOut(shown[0], y, held_out=rows, test=np.delete(np.arange(n), rows), reference=shown[1])
            outcomes.append(fails(bl.certify(given, delta=0.2), y))
        rates.append(np.mean(outcomes))
    assert 0.1 < max(rates) <= 0.2


def too_many(failures, trials, delta):
    """A raw rate above delta would reject a tight certificate half the time."""
    return binom.sf(failures - 1, trials, delta) < 0.01


def test_the_sampling_rule_matches_the_worked_case():
    fewest = CASES["s06"]["right_answer"]["fewest_violations_of_1000_refuting_at_1pct"]
    assert too_many(fewest, 1000, 0.05) and not too_many(fewest - 1, 1000, 0.05)


@pytest.mark.parametrize("model", [None, "refit"])
@pytest.mark.parametrize("learner", ["nearest", "memorize", "adversary"])
def test_default_certificate_keeps_its_level_on_random_labels(learner, model):
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=100)
    pool = bl.Pool(rng.random((100, 2)), y)
    learner = {"nearest": bl.NearestNeighbor(), "memorize": memorize, "adversary": wrong_on(20, y)}[learner]
    options = {"model": model, "delta": 0.1, "uniform": True}
    certs = [bl.certify(pool, learner, train=rng.permutation(100)[:40], **options) for _ in range(300)]
    assert not too_many(sum(fails(cert, y) for cert in certs), 300, 0.1)
    assert model or not any(cert.vacuous for cert in certs)


def test_a_memorizing_learner_is_not_certified_on_its_training_error():
    rng, y = np.random.default_rng(2), np.arange(100) % 2
    cert = bl.certify(bl.Pool(np.eye(100), y), memorize, train=rng.permutation(100)[:50], uniform=True)
    assert cert.bound > 0.5 > CASES["s03"]["right_answer"]["bound"]


@pytest.mark.parametrize("models", [1, 5, 20, 100])
def test_best_of_many_fails_unless_it_is_charged(models):
    n, m, wrong = (CASES["s04"]["input"][name] for name in ("n", "m", "K"))

    def failure(tried):
        given = (bl.HeldOut(np.arange(n) < k, [False] * m + [None] * (n - m), held_out=range(m)) for k in range(25))
        limits = [bl.certify(each, tried=tried, allow_skew=True).max_errors for each in given]  # only k matters here
        one = sum(chance(k, m, wrong, n) for k, limit in enumerate(limits) if wrong - k > limit)
        return float(1 - (1 - one) ** models)

    assert failure(1) == pytest.approx(CASES["s04"]["right_answer"][str(models)])
    assert failure(models) <= 0.05


def test_best_of_many_learners_keeps_its_level_when_charged():
    rng, y = np.random.default_rng(3), np.arange(120) % 2
    pool = bl.Pool(np.eye(120), y)
    guesses = [y ^ (rng.permutation(120) < 30) for _ in range(10)]
    learners = [lambda X, train, y_train, guess=guess: guess ^ y_train[0] ^ y[train[0]] for guess in guesses]
    failures = {1: 0, 10: 0}
    for rows, tried in itertools.product([rng.permutation(120)[:40] for _ in range(100)], failures):
        certs = [
            bl.certify(pool, each, train=rows, tried=tried, holdouts=2, delta=0.1, uniform=True) for each in learners
        ]
        failures[tried] += fails(min(certs, key=lambda cert: cert.bound), y)
    assert too_many(failures[1], 100, 0.1) and not too_many(failures[10], 100, 0.1)


def test_asking_again_as_labels_arrive_breaks_the_level():
    """The figure in docs/certificates.md: 200 errors in 2,000 rows, asked about at m = 25, 50, ..., 500."""
    n, wrong, step = 2000, 200, 25
    counts = np.arange(wrong + 1)
    unbroken = (counts == 0) * 1.0  # the chance of each error count, with no certificate false so far
    for m in range(step, 501, step):
        unbroken = unbroken @ hypergeom.pmf(counts - counts[:, None], n - m + step, wrong - counts[:, None], step)
        risks = bl.bounds.hypergeometric(m=m, u=n - m, delta=0.05, train_risk=np.minimum(counts, m) / m)
        unbroken[wrong - counts > np.rint(risks * (n - m))] = 0
    assert 1 - unbroken.sum() == pytest.approx(0.170, abs=5e-4)

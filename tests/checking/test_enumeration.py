"""Every proved bound of the catalog holds on all splits of small pools. A new one must be reached here too."""

import functools
import itertools
import math

import numpy as np
import pytest
from scipy.stats import multinomial

import boundlab as bl

PROVED = {name for name, bound in bl.bounds.catalog().items() if bound.status == "proved"}
NOISY = bl.moons(10, noise=0.8)
SEPARABLE = bl.Pool(np.random.default_rng(0).random((14, 2)) + np.arange(14)[:, None] // 7, np.arange(14) // 7)
SETTINGS = {
    "separable": lambda: (SEPARABLE, bl.ERM("half-planes"), 4),
    "noisy": lambda: (NOISY, bl.ERM("stumps"), 6),
    "clusters": lambda: (NOISY, bl.ClusterThenLabel(bl.KNN(k=3), clusters=2), 6),
    "spreading": lambda: (NOISY, bl.Spreading(bl.KNN(k=3)), 5),
    "kernel": lambda: (bl.synthetic_spectrum(10, decay="polynomial", rate=2), bl.KernelERM(radius=1), 5),
}
DELTAS = (0.05, 0.5)
# Each of these is enumerated by a test of its own, since `check` cannot do so on a small pool.
IN_TEST_RIVALS_ARE_VALID = {"betting", "pac_bayes_dstar", "pac_bayes_explicit"}  # they need an order, or m, u >= 20
BELOW = {"tbk_talagrand", "tbk_uniform", "realizable_vc_mean", "minimax_lower", "inductive_hypergeometric"}


@functools.cache
def exact_rows(setting, delta):
    pool, learner, m = SETTINGS[setting]()
    too_strong = bl.bound(assumes="fixed predictor", name="too strong")(lambda train_risk: train_risk - 0.3)
    report = bl.check(pool, learner, m=m, splits="all", delta=delta, bounds=[*sorted(PROVED), too_strong])
    return [row for row in report.rows if row.exact]


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("setting", SETTINGS)
def test_no_proved_bound_fails_more_often_than_delta(setting, delta):
    failed = {row.name for row in exact_rows(setting, delta) if row.violations > delta * row.splits}
    assert failed == (set() if setting == "kernel" else {"too strong"})


def test_every_proved_bound_is_enumerated():
    rows = (row for setting in SETTINGS for row in exact_rows(setting, DELTAS[0]))
    assert PROVED - {row.name for row in rows if row.covered_share != 0} == IN_TEST_RIVALS_ARE_VALID | BELOW


@pytest.mark.parametrize("m", [2, 4])
@pytest.mark.parametrize("name", ["tbk_talagrand", "tbk_uniform"])
def test_bounds_from_draws_with_replacement_with_those_enumerated_too(name, m):
    losses = bl.FiniteClass.stumps(NOISY).labelings() != NOISY.y
    means = losses.mean(axis=1)
    draws = np.array(list(itertools.product(range(NOISY.n), repeat=m)))
    complexity = (means[:, None] - losses[:, draws].mean(axis=2)).max(axis=0).mean()
    gaps = bl.supremum("stumps", NOISY, m=m, splits="all").sup_gap
    given = {"m": m, "u": NOISY.n - m, "iid_complexity": complexity, "variance": (means * (1 - means)).max()}
    for delta in (0.05, 0.5, 0.9):
        assert (gaps > bl.bounds.get(name)(**given, delta=delta)).mean() <= delta
    assert (gaps > complexity / 2).mean() > 0.5


def test_the_mean_risk_of_the_worst_consistent_threshold():
    x = np.arange(20.0)
    for cut in (1, 10):
        run = bl.supremum(bl.FiniteClass.thresholds(x), bl.Pool(x[:, None], x >= cut), m=10, splits="all")
        assert 0 < run.test_risk.mean() <= bl.bounds.realizable_vc_mean(m=10, u=10, vc_dim=1) < 1


def test_the_minimax_bound_is_below_a_bayes_risk():
    """Take k copies each of d - 1 shattered points, labeled by coins. Any learner errs on half of those unseen."""

    def bayes_risk(m, u, d):
        copies = range(1, (m + u) // (d - 1) + 1)
        return max((d - 1) * k * math.comb(m + u - k, m) / math.comb(m + u, m) / (2 * u) for k in copies)

    sizes = [(m, u, d) for m in range(9, 25) for u in (m, m + 1, 2 * m, 20 * m) for d in range(2, m + 2)]
    ratios = [bayes_risk(m, u, d) / bl.bounds.minimax_lower(m=m, u=u, vc_dim=d) for m, u, d in sizes]
    assert 1 <= min(ratios) < 4


def test_the_inductive_bound_over_every_sample_from_four_points():
    m, mass = 40, np.array([0.3, 0.2, 0.2, 0.3])
    losses = (np.arange(4) >= np.arange(5)[:, None]) != np.array([0, 1, 0, 1])  # thresholds
    counts = np.array([[*c, m - sum(c)] for c in itertools.product(range(m + 1), repeat=3) if sum(c) <= m])
    chance, errors, risks = multinomial.pmf(counts, m, mass), counts @ losses.T, np.arange(m + 1) / m
    values = bl.bounds.inductive_hypergeometric(m=m, delta=0.2, train_risk=risks, vc_dim=1)

    def failure(values):
        return chance[(losses @ mass > values[errors]).any(axis=1)].sum()

    assert failure(values) <= 0.2 < failure(risks + (values - risks) / 5)

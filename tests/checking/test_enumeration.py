"""`check` on all splits of small pools.

Most bounds are vacuous at these sizes, so for them this shows only that `check` reaches them.
tests/bounds/test_catalog_is_valid.py tests each one where it says something.
"""

import functools

import numpy as np
import pytest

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
INFORMATIVE = {
    *("hoeffding", "hoeffding_kl", "hoeffding_serfling", "serfling", "hypergeometric", "vapnik", "vapnik_relative"),
    *("growth", "pac_mdl", "clustering", "pac_bayes"),
}
OUT_OF_REACH = {
    "betting",  # needs the order of the draws
    *("pac_bayes_dstar", "pac_bayes_explicit"),  # need m, u >= 20
    *("tbk_talagrand", "tbk_uniform", "inductive_hypergeometric"),  # need draws with replacement
    "minimax_lower",  # is about another pool
}


@functools.cache
def exact_rows(setting, delta):
    pool, learner, m = SETTINGS[setting]()
    too_strong = bl.bound(assumes="fixed predictor", name="too strong")(lambda train_risk: train_risk - 0.3)
    report = bl.check(pool, learner, m=m, splits="all", delta=delta, bounds=[*sorted(PROVED), too_strong])
    return [row for row in report.rows if row.exact and row.interval]


@pytest.mark.parametrize("delta", DELTAS)
@pytest.mark.parametrize("setting", SETTINGS)
def test_no_proved_bound_fails_more_often_than_delta(setting, delta):
    failed = {row.name for row in exact_rows(setting, delta) if row.violations > delta * row.splits}
    assert failed == (set() if setting == "kernel" else {"too strong"})


def test_the_bounds_that_are_tested_here_say_something():
    rows = (row for setting in SETTINGS for delta in DELTAS for row in exact_rows(setting, delta))
    assert {row.name for row in rows if row.verdict == "holds"} >= INFORMATIVE


def test_check_reaches_every_proved_bound_that_a_small_pool_allows():
    rows = (row for setting in SETTINGS for row in exact_rows(setting, DELTAS[0]))
    assert PROVED - {row.name for row in rows if row.covered_share != 0} == OUT_OF_REACH


@pytest.mark.parametrize("noise", [0.5, 0.03, 0])
def test_a_rate_is_exact_only_for_a_learner_that_repeats_itself(noise):
    rng, pool = np.random.default_rng(0), bl.Pool(np.arange(6.0)[:, None], [0, 1] * 3)

    def noisy(X, train, y):
        return np.full(len(X), y[0]) ^ (rng.random(len(X)) < noise)

    report = bl.check(pool, noisy, m=2, splits="all", delta=0.41, bounds="hypergeometric")
    assert {row.exact for row in report.rows} == {noise == 0} and report.verdict("hypergeometric") != "violated"

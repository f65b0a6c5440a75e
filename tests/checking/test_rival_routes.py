import itertools
import math

import numpy as np
import pytest

import boundlab as bl
from boundlab.checking.routes import holdout
from boundlab.hypotheses.clusters import ClusterLabelings
from tests.checking.helpers import direct_rows

MOONS = bl.load("two-moons")
FOR_A_CLASS = ["pac_mdl", "rademacher", "pac_bayes", "pac_bayes_dstar", "pac_bayes_explicit", "pac_bayes_derbeko"]


def noisy(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return bl.Pool(X, X[:, 0] + rng.normal(size=n) > 0)


def test_bounds_for_one_predictor_share_one_holdout_run():
    names = ["hoeffding_kl", "bernstein_serfling", "empirical_bernstein_serfling", "vapnik", "vapnik_relative"]
    report = bl.check(noisy(150), bl.NearestNeighbor(), m=60, delta=0.2, splits=3000, bounds=[*names, "betting"])
    assert [name for name, run in report.runs.items() if run.fit_size] == ["hold-out"]
    assert {(row.route, row.verdict) for row in direct_rows(report)} == {("hold-out", "holds")}
    for name in names:
        values = bl.bounds.get(name)(m=30, u=90, delta=0.2, train_risk=report.runs["hold-out"].train_risk)
        assert report[name].mean_bound == pytest.approx(values.mean())


def test_betting_gets_each_splits_errors_in_a_uniform_order():
    errors = np.tile([0, 2, 5], 4000)
    losses = holdout._shuffled(np.arange(5) < errors[:, None], seed=0)
    assert (losses.sum(axis=1) == errors).all()
    assert np.unique(losses[errors == 2], axis=0, return_counts=True)[1] == pytest.approx([400] * 10, abs=70)
    assert (holdout._shuffled(np.arange(5) < errors[:7, None], seed=0) == losses[:7]).all()


def test_enumerating_the_splits_does_not_make_the_betting_rate_exact():
    report = bl.check(noisy(9), bl.NearestNeighbor(), m=5, splits="all", bounds=["betting", "hoeffding_kl"])
    assert [row.exact for row in report.rows] == [False, False, True, True]


def test_too_many_losses_to_hold_is_a_reason(monkeypatch):
    monkeypatch.setattr(holdout, "_MAX_LOSS_BYTES", 1000)
    assert "100 splits" in bl.check(MOONS, bl.NearestNeighbor(), m=20, splits=101, bounds="betting")["betting"].reason


def test_a_users_bound_may_ask_for_variances():
    @bl.bound(assumes="fixed predictor")
    def mine(*, train_variance, pool_variance, pool_risk):
        return train_variance + pool_variance - pool_risk * (1 - pool_risk)

    report = bl.check(noisy(40), bl.NearestNeighbor(), m=20, splits=50, bounds=[mine])
    risk = report.runs["hold-out"].train_risk
    assert report["mine"].mean_bound == pytest.approx((risk * (1 - risk)).mean())


def test_a_users_bound_is_not_handed_losses_one_at_a_time():
    mine = bl.bound(assumes="fixed predictor")(lambda losses: np.mean(losses))
    assert "single numbers" in bl.check(MOONS, bl.NearestNeighbor(), m=20, splits=5, bounds=[mine]).rows[0].reason


def test_a_learner_without_a_class_meets_class_bounds_through_the_reference_alone():
    names = [*FOR_A_CLASS, "majority_vote", "clustering", "compression", "rademacher_spectral"]
    report = bl.check(MOONS, bl.Harmonic(), m=50, splits=20, bounds=[*names, "inductive_hypergeometric"])
    assert {report[name].route for name in names[:-1]} == {"reference"}
    assert [row.name for row in direct_rows(report) if not row.route][-1] == "inductive_hypergeometric"
    assert not [row for row in direct_rows(report) if row.route]
    assert "matrix" in report["rademacher_spectral"].reason


def test_the_nearest_neighbor_rule_compresses_nothing():
    assert bl.check(MOONS, bl.NearestNeighbor(), m=50, splits=20, bounds="compression").rows[0].verdict == "vacuous"


def test_a_clustering_pays_for_its_clusters_and_classes():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    pool, learner = bl.Pool(X, np.digitize(X[:, 0], [-0.5, 0.5])), bl.ClusterThenLabel(clusters=8)
    assert isinstance(learner.hypothesis_class(pool.without_labels()), ClusterLabelings)
    log_labelings = 8 * math.log(3)
    expected = {
        "clustering": {"clusters": 8, "classes": 3},
        "compression": {"compression_size": 8, "classes": 3},
        "rademacher": {"complexity": math.sqrt((1 / 400 + 1 / 500) * log_labelings)},
        **{name: {"log_labelings": log_labelings} for name in ("pac_mdl", "vapnik", "vapnik_relative")},
        **{name: {"kl": log_labelings} for name in ("majority_vote", *FOR_A_CLASS[2:])},
    }
    report = bl.check(pool, learner, m=400, splits=400, bounds=list(expected))
    for name, arguments in expected.items():
        values = bl.bounds.get(name)(m=400, u=500, delta=0.05, train_risk=report.run.train_risk, **arguments)
        assert (report[name].route, report[name].verdict) == ("class", "holds")
        assert report[name].mean_bound == pytest.approx(values.mean())


@pytest.mark.parametrize("sparse", [True, False])
def test_the_spectral_row_uses_spreadings_raw_scores(sparse):
    n, m, alpha, rng = 40, 16, 0.8, np.random.default_rng(1)
    W = np.triu(rng.random((n, n)) * (rng.random((n, n)) < (0.08 if sparse else 1)), 1)
    W[0] = 0  # an isolated point
    W, y = W + W.T, rng.choice([-1, 1], n)
    scale = np.where(W.any(axis=1), W.sum(axis=1), 1) ** -0.5
    U = (1 - alpha) * np.linalg.inv(np.eye(n) - alpha * scale * W * scale[:, None])
    splits = np.array([rng.permutation(n)[:m] for _ in range(30)])
    pool, learner = bl.Pool(graph=W, y=y), bl.Spreading(alpha=alpha)
    row = bl.check(pool, learner, splits=splits, bounds="rademacher_spectral").rows[0]

    scores = np.array([U[:, rows] @ y[rows] for rows in splits])
    ramp = np.take_along_axis(np.clip(1 - y * scores * n / m, 0, 1), splits, axis=1).mean(axis=1)
    given = {"ramp_risk": ramp, "frobenius": np.linalg.norm(np.linalg.eigvalsh(U)), "margin": m / n}
    assert 0 < ramp.mean() < 1
    assert row.mean_bound == pytest.approx(bl.bounds.rademacher_spectral(m=m, u=n - m, delta=0.05, **given).mean())
    for rows, raw in itertools.islice(zip(splits, scores, strict=True), 3):
        clear = np.abs(raw) > 1e-9
        assert (bl.predict(pool, learner, train=rows).labels[clear] == np.sign(raw[clear])).all()


def test_the_spectral_bound_is_for_two_classes():
    pool = bl.Pool(np.arange(12.0)[:, None], [0, 1, 2] * 4)
    assert "two classes" in bl.check(pool, bl.Spreading(), m=6, splits=5, bounds="rademacher_spectral").rows[0].reason

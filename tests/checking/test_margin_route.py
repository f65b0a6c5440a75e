"""The margin bound, against scores, norms and complexities that are worked out here without the library."""

import itertools
import math

import numpy as np
import pytest
from scipy.sparse import csr_array

import boundlab as bl
from boundlab.checking.routes import own_fit as route
from boundlab.core import margins as grid
from boundlab.learners.graph import score_kernel

NAME = "rademacher_margin"
ONE_EACH = [bl.SVM(bl.RBF(1.0), C=10), bl.TSVM(bl.RBF(1.0)), bl.TSVM(), bl.Spreading(alpha=0.999)]


def blobs(sizes, spread=0.15, seed=0):
    y = np.repeat(np.arange(len(sizes)), sizes)
    angles = 2 * np.pi * y / len(sizes)
    return bl.Pool(
        2 * np.c_[np.cos(angles), np.sin(angles)] + np.random.default_rng(seed).normal(0, spread, (len(y), 2)), y
    )


def by_hand(scores, y, train, norm, trace, delta=0.05):
    """The least bound over the grid, from (n, C) scores; `norm` is that of the scores less their mean."""
    (n, classes), m = scores.shape, len(train)
    Q = 1 / m + 1 / (n - m)
    kappa = math.sqrt(2 if classes == 2 else math.pi * (classes - 1))
    leads = np.array([scores[i, y[i]] - np.delete(scores[i], y[i]).max() for i in train])
    size = norm * math.sqrt(trace)
    gammas = [size * (math.sqrt(2) if classes == 2 else 1) * 2 ** (-j / 4) for j in range(60)]
    gammas = [gamma for gamma in gammas if kappa * size * math.sqrt(2 * Q) < gamma]
    S = n / ((n - 0.5) * (1 - 0.5 / max(m, n - m)))
    best = min(np.clip(1 - leads / g, 0, 1).mean() + kappa * size * math.sqrt(2 * Q) / g for g in gammas)
    return best + math.sqrt(Q) / 2 + math.sqrt(S * Q * math.log(len(gammas) / delta) / 2)


@pytest.mark.parametrize("sizes", [(150, 250), (130, 130, 140), (200, 199, 1), (130, 130, 139, 1)])
@pytest.mark.parametrize("machine", [bl.SVM, bl.TSVM])
def test_a_machines_row_comes_from_the_norm_of_its_outputs(machine, sizes):
    pool, train = blobs(sizes, spread=0.5), np.arange(0, 400, 2)  # without the class of one point
    learner = machine(bl.Polynomial(2))
    scores = bl.predict(pool, learner, train=train).scores
    scores = np.where(np.isfinite(scores), scores, scores.mean(axis=1, where=np.isfinite(scores), keepdims=True))
    a, b = pool.X.T
    features = np.c_[a * a, b * b, 2**0.5 * a * b, 2**0.5 * a, 2**0.5 * b]
    features -= features.mean(axis=0)
    features = np.c_[features, np.full(400, np.linalg.norm(features) / 20 / 2)]
    weights = np.linalg.lstsq(features, scores - scores.mean(axis=1, keepdims=True))[0]
    expected = by_hand(scores, pool.codes, train, np.linalg.norm(weights), np.sum(features**2) / 400)
    report = bl.check(pool, learner, splits=[train], bounds=NAME)
    assert report[NAME].mean_bound == pytest.approx(expected + 1e-4, abs=2e-4)
    assert list(report.runs) == ["full-fit"]


@pytest.mark.parametrize("iterative", [False, True])
@pytest.mark.parametrize("sizes", [(150, 250), (130, 130, 139, 1)])
def test_spreadings_row_comes_from_its_kernel(sizes, iterative, monkeypatch):
    if iterative:
        monkeypatch.setattr(score_kernel, "_FEW_POINTS", 0)
    random, y, alpha = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes), 0.99
    W = np.triu(random.random((400, 400)) < np.where(y == y[:, None], 0.05, 0.0002), 1).astype(float)
    W, train = W + W.T, random.permutation(399)[:200]
    scale = np.maximum(W.sum(axis=1), 1) ** -0.5
    U = (1 - alpha) * np.linalg.inv(np.eye(400) - alpha * scale * W * scale[:, None])
    Y = np.eye(len(sizes))[y] * np.isin(np.arange(400), train)[:, None]
    centered = Y - Y.mean(axis=1, keepdims=True)
    expected = by_hand(U @ Y, y, train, math.sqrt(np.trace(centered.T @ U @ centered)), np.trace(U) / 400)

    row = bl.check(bl.Pool(graph=csr_array(W), y=y), bl.Spreading(alpha=alpha), splits=[train], bounds=NAME)[NAME]
    assert expected + (0.005 if iterative else 0) <= row.mean_bound <= expected * (1.08 if iterative else 1.001)


def test_an_iteration_gives_the_scores_of_the_inverse_on_the_first_splits(monkeypatch):
    pool, learner = blobs((60, 70, 50), spread=1), bl.Spreading(alpha=0.995)
    train = np.array([np.random.default_rng(seed).permutation(180)[:40] for seed in range(25)])
    exact, _ = learner.score_kernel(pool).labeled_scores(train, pool.codes[train], 3)
    monkeypatch.setattr(score_kernel, "_FEW_POINTS", 0)
    monkeypatch.setattr(route, "_ITERATED_SPLITS", 7)
    found, doubt = learner.score_kernel(pool).labeled_scores(train, pool.codes[train], 3)
    assert 0 < abs(found - exact).max() < doubt < 1e-7
    report = bl.check(pool, learner, m=40, splits=20, bounds=NAME)
    assert report.tested_against(report[NAME]).tolist() == sorted(report.run.test_risk[:7])


@pytest.mark.parametrize("learner", ONE_EACH, ids=repr)
@pytest.mark.parametrize("sizes", [(300, 300), (200, 200, 199, 1)])
def test_it_says_something_and_holds_though_a_class_may_have_no_label(learner, sizes):
    row = bl.check(blobs(sizes), learner, m=300, delta=0.2, splits=40, bounds=NAME)[NAME]
    assert (row.route, row.violations, row.verdict) == ("margin", 0, "holds")
    assert row.quantile < row.mean_bound < 1


def hard_pools(n):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(n, 2)), random.permutation(n) % 2
    yield bl.Pool(X, y)
    yield bl.Pool(np.vstack([X[: n // 2]] * 2), np.r_[y[: n // 2], 1 - y[: n // 2]])  # each point with both labels
    yield bl.Pool(X, np.where(np.arange(n) == n - 1, 2, y))
    yield bl.Pool(np.zeros((n, 2)), y)  # every label is a tie, or the majority


@pytest.mark.parametrize(
    "learner", [bl.SVM(bl.RBF(0.01), C=100), bl.TSVM(), bl.Spreading(bl.RBF(0.3), alpha=0.1)], ids=repr
)
def test_on_every_split_of_a_small_pool_the_ramp_loss_covers_the_errors(learner):
    for pool in hard_pools(8):
        report = bl.check(pool, learner, m=4, splits="all", bounds=NAME)
        assert (report.runs.get("margins", report.run).ramp_risk >= report.run.train_risk).all()
        assert (report[NAME].exact, report[NAME].violations) == (True, 0)


@pytest.mark.parametrize("learner", [bl.SVM(bl.RBF(1e-4), C=100), bl.Spreading(alpha=0.01)], ids=repr)
def test_a_memorizer_is_caught_if_the_complexity_is_left_out(learner, monkeypatch):
    pools = list(hard_pools(400))[:3]
    given = {"splits": [np.arange(200)], "uniform": True, "bounds": NAME}  # of duplicates, the first copies
    for options in ({"m": 200, "splits": 10, "bounds": NAME}, given):
        assert all(bl.check(pool, learner, **options)[NAME].violations == 0 for pool in pools)
    for module in ("learners.margins", "bounds.theorems.rademacher_bounds"):
        monkeypatch.setattr(f"boundlab.{module}.margin_price", lambda *sizes: grid.margin_price(*sizes) / 100)
    monkeypatch.setattr("boundlab.learners.margins.margin_grid", lambda *sizes: np.array([0.03]))
    assert bl.check(pools[0], learner, m=200, splits=10, bounds=NAME)[NAME].violations == 10


def test_scores_that_the_learner_takes_for_ties_have_no_margin():
    """They separate the classes, and only their scale differs. At the smaller, every label is the first class."""
    pool, options = blobs((200, 200)), {"splits": [np.arange(0, 400, 2)], "bounds": NAME}
    clear, tied = (bl.check(pool, bl.SVM(C=C), **options) for C in (1e-4, 1e-14))
    assert clear.run.test_risk[0] == 0 < clear[NAME].mean_bound < 0.5
    assert (tied.run.test_risk[0], tied.run.ramp_risk[0]) == (0.5, 1)


def test_a_slightly_indefinite_gram_matrix_is_lifted_to_a_kernel():
    pool, train, random = blobs((200, 200)), np.arange(0, 400, 2), np.random.default_rng(0)
    noise = random.normal(0, 0.002, (400, 400))
    K = 2000 + pool.X @ pool.X.T + noise + noise.T
    assert np.linalg.eigvalsh(K)[0] < -0.1
    given, centering = bl.Pool(gram=K, y=pool.codes), np.eye(400) - 1 / 400
    scores = bl.predict(given, bl.SVM(), train=train).scores
    lifted = centering @ K @ centering + 2e-6 * np.linalg.norm(K) * np.eye(400)
    lifted += np.trace(lifted) / 400 / 4
    norm = math.sqrt(np.trace(scores.T @ np.linalg.solve(lifted, scores)))
    least = by_hand(scores, pool.codes, train, norm, np.trace(lifted) / 400)
    exact, row = (bl.check(each, bl.SVM(), splits=[train], bounds=NAME)[NAME] for each in (pool, given))
    assert exact.mean_bound < least <= row.mean_bound < 1


@pytest.mark.parametrize("m", [1, 3, 5])
def test_the_expected_gap_is_below_the_complexity_and_half_a_root(m):
    n, u = 6, 6 - m
    signs, p, Q = np.array(list(itertools.product([-1, 0, 1], repeat=n))), m * u / n**2, 1 / m + 1 / u
    chance = np.where(signs == 0, 1 - 2 * p, p).prod(axis=1)
    gaps = np.array([np.where(np.isin(range(n), rows), -1 / m, 1 / u) for rows in itertools.combinations(range(n), m)])
    cube = np.array(list(itertools.product([0, 1], repeat=n)))
    subsets = [cube[np.random.default_rng(size).permutation(64)[:size]] for size in (2, 3, 5, 9, 20, 64)]
    beyond = [(gaps @ V.T).max(axis=1).mean() - Q * chance @ (signs @ V.T).max(axis=1) for V in subsets]
    assert -1e-12 < max(beyond) <= math.sqrt(Q) / 2


@pytest.mark.parametrize("classes", [2, 3, 5])
def test_the_price_of_a_margin_bounds_the_complexity_of_many_scores(classes):
    random, n, gamma = np.random.default_rng(0), 6, 1.0
    features = random.normal(size=(n, 2))
    weights = random.normal(size=(4000, 2, classes))
    scores = features @ (weights / np.linalg.norm(weights, axis=(1, 2), keepdims=True))
    leads = scores[:, :, 0] - scores[:, :, 1:].max(axis=2)
    losses = np.clip(0.5 - leads / (2**0.5 if classes == 2 else 1) / gamma, 0, 1)
    signs = np.array(list(itertools.product([-1, 0, 1], repeat=n)))
    complexity = 2 / 3 * np.where(signs == 0, 0.5, 0.25).prod(axis=1) @ (signs @ losses.T).max(axis=1)
    sizes = {"m": 3, "u": 3, "delta": 0.5, "ramp_risk": 0, "radius": 1, "margin": gamma, "classes": classes}
    ours = np.subtract(*bl.bounds.rademacher_margin(**sizes, trace=[np.sum(features**2) / n, 0]))
    assert ours / 10 < complexity <= ours


def test_other_learners_are_told_why_not():
    pool = blobs((10, 10))
    assert "RKHS" in bl.check(pool, bl.Harmonic(), m=6, splits=2, bounds=NAME)[NAME].reason
    assert "regressor" in bl.check(pool, bl.KernelERM(), m=6, splits=2, bounds=NAME)[NAME].reason

"""What only a large pool reaches: linear machines without a Gram matrix, slow modes, and a stall."""

from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import cg
from sklearn.datasets import make_classification

import boundlab as bl
from boundlab.learners.graph import fit as graph_fits
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.system import System
from boundlab.learners.svm import learners as machines
from boundlab.pools.graphs import graph_for

DENSE = make_classification(300, 8, n_informative=5, n_classes=3, flip_y=0.05, shift=20, random_state=0)
WORDS = sp.random_array((300, 400), density=0.05, rng=0, format="csr")
POOLS = {"dense": bl.Pool(*DENSE), "sparse": bl.Pool(WORDS, (WORDS @ np.sin(np.arange(400)) > 0).astype(int))}


def batch_of(pool, m, splits):
    train = np.array([np.random.default_rng(seed).choice(pool.n, m, replace=False) for seed in range(splits)])
    return bl.Batch(train, pool.codes[train], pool.classes, np.zeros(splits, int), planned=100)


@pytest.mark.parametrize("pool", POOLS.values(), ids=POOLS)
@pytest.mark.parametrize("learner", [bl.SVM(C=10), bl.TSVM(), bl.TSVM(C_star=0.1, positive_fraction=None)], ids=repr)
def test_a_linear_machine_on_its_features_is_the_one_on_its_gram_matrix(pool, learner, monkeypatch):
    on_gram = bl.simulate(pool, learner, m=30, splits=4)
    monkeypatch.setattr(machines, "_MAX_LINEAR_GRAM", 0)
    on_features = bl.simulate(pool, learner, m=30, splits=4)
    assert on_features.objective == pytest.approx(on_gram.objective, rel=1e-8)
    assert on_features.ramp_risk == pytest.approx(on_gram.ramp_risk, abs=1e-4)
    assert on_features.test_errors.tolist() == on_gram.test_errors.tolist()


def test_a_linear_svm_has_no_limit_on_the_pool_and_does_not_penalize_its_offset():
    from sklearn.svm import SVC

    X, y = make_classification(30_000, 5, shift=50, random_state=1)
    found = bl.predict(bl.Pool(X, y), bl.SVM(), train=np.arange(100))
    expected = SVC(kernel="linear", tol=1e-9).fit(X[:100], y[:100]).decision_function(X)
    assert found.scores[:, 1] == pytest.approx(expected, abs=1e-2) and np.ptp(expected) > 5


@pytest.fixture(scope="module")
def clustered():
    """Five random graphs, joined by 1% of the edges."""
    random, n = np.random.default_rng(0), 12_000
    first, second = np.arange(n).repeat(4), random.integers(n, size=4 * n)
    second = np.where(random.random(4 * n) < 0.99, second - second % 5 + first % 5, second)
    W = sp.csr_array((random.random(4 * n) + 0.5, (first, second)), shape=(n, n))
    W = W + W.T - sp.diags_array(2 * W.diagonal())
    return bl.Pool(graph=W, y=np.where(random.random(n) < 0.8, np.arange(n), random.integers(5, size=n)) % 5)


def solved(matrix, columns):
    return np.array([cg(matrix, column, rtol=1e-13, maxiter=5000)[0] for column in columns.T]).T


def harmonic_labels(pool, train):
    W, test, labels = pool.graph, np.setdiff1d(np.arange(pool.n), train), pool.codes.copy()
    laplacian = sp.csr_array(sp.diags_array(W.sum(axis=1)) - W)
    labels[test] = solved(laplacian[test][:, test], W[test][:, train] @ np.eye(5)[pool.codes[train]]).argmax(axis=1)
    return labels


def poisson_labels(pool, train):
    degrees, labeled, sources = pool.graph.sum(axis=1), np.eye(5)[pool.codes[train]], np.zeros((pool.n, 5))
    sources[train] = labeled - labeled.mean(axis=0)
    scores = solved(sp.diags_array(degrees) - pool.graph, sources)
    return (scores - degrees @ scores / degrees.sum()).argmax(axis=1)


@pytest.mark.parametrize(("learner", "oracle"), [(bl.Harmonic(), harmonic_labels), (bl.Poisson(), poisson_labels)])
def test_slow_modes_save_steps_and_change_no_label(clustered, learner, oracle):
    fit, batch = learner.prepare(clustered.without_labels()), batch_of(clustered, 40, 6)
    fit.solve(batch.select(np.arange(1)))
    (effort,) = fit.solvers._efforts.values()
    without, steps, rounds = effort.steps / effort.rounds, effort.steps, effort.rounds
    labels = fit.solve(batch).labels
    assert (effort.steps - steps) / (effort.rounds - rounds) < 0.7 * without
    assert all(np.array_equal(own, oracle(clustered, train)) for own, train in zip(labels, batch.train, strict=True))


@pytest.mark.parametrize("learner", [bl.Harmonic(), bl.Spreading(), bl.Poisson()], ids=repr)
def test_numbering_the_points_anew_changes_no_prediction(learner, monkeypatch):
    pool = bl.load("cora")
    batch = replace(batch_of(pool, 140, 2), wants_scores=True)
    expected = learner.prepare(pool.without_labels()).solve(batch)
    monkeypatch.setattr(graph_fits, "_BEYOND_THE_CACHE", 0)
    found = learner.prepare(pool.without_labels()).solve(batch)
    assert np.array_equal(found.labels, expected.labels) and np.array_equal(found.flags, expected.flags)
    assert np.allclose(found.scores, expected.scores, rtol=0, atol=1e-8) and expected.flags.any()


def test_single_precision_hands_on_when_it_stalls():
    """With no limit on its steps, it would run for hours otherwise."""
    n = 60_000
    spokes = sp.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), shape=(n, n))
    pool = bl.Pool(graph=spokes + spokes.T, y=np.arange(n) % 3)
    batch, system = batch_of(pool, 20, 5), System(graph_for(pool, None))
    found = np.zeros((5, n), np.int32), np.zeros((5, n), np.uint8)
    assert len(LaneLabels(system, 0.0, 10**9).label(batch, np.arange(5), *found))

    labels = bl.Harmonic().prepare(pool.without_labels()).solve(batch).labels
    assert labels[:, 0].tolist() == [np.bincount(y).argmax() for y in batch.y]

import json

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import linear_model

import boundlab as bl

SGC = bl.RidgeClassifier(bl.Propagated(hops=2))


def random_pool(features, density):
    generator = np.random.default_rng(features)
    upper = np.triu(generator.random((40, 40)) < 0.05, 1) * generator.random((40, 40))
    X = generator.normal(size=(40, features)) * (generator.random((40, features)) < density)
    X[3] = 0
    return bl.Pool(X, np.arange(40) % 2, graph=sp.csr_array(upper + upper.T) if density < 1 else upper + upper.T)


@pytest.mark.parametrize("hops", [0, 1, 3])
@pytest.mark.parametrize(("features", "density"), [(5, 1), (60, 1), (30, 0.03), (200, 0.03)])
def test_the_propagated_kernel_is_its_formula(features, density, hops):
    pool = random_pool(features, density)
    looped = sp.csr_array(pool.graph).toarray() + np.eye(40)
    step = np.linalg.matrix_power(looped / np.sqrt(np.outer(looped.sum(axis=0), looped.sum(axis=0))), hops)
    lengths = np.linalg.norm(pool.X, axis=1, keepdims=True)
    for unit_rows, X in ((True, pool.X / np.where(lengths > 0, lengths, 1)), (False, pool.X)):
        kernel, K = bl.Propagated(hops, unit_rows=unit_rows), step @ X @ X.T @ step
        assert kernel.gram(pool) == pytest.approx(K, abs=1e-12)
        assert kernel.mean_diagonal(pool) == pytest.approx(K.trace() / 40)
        expected = bl.kernel_fixed_point(bl.Pool(gram=K), m=10).value
        assert bl.kernel_fixed_point(pool, kernel, m=10).value == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("learner", [bl.SVM, bl.TSVM, bl.KernelERM, bl.KernelRidge, bl.RidgeClassifier])
def test_it_serves_every_kernel_learner(learner):
    pool = random_pool(5, 1)
    given = bl.Pool(gram=bl.Propagated().gram(pool), y=pool.y)
    found = bl.simulate(pool, learner(bl.Propagated()), m=12, splits=10)
    assert found.test_risk == pytest.approx(bl.simulate(given, learner(), m=12, splits=10).test_risk, rel=1e-5)


def test_it_needs_features_and_a_whole_number_of_hops():
    with pytest.raises(bl.InputError, match="Propagated needs features"):
        bl.simulate(bl.Pool(graph=1 - np.eye(3), y=[0, 1, 0]), SGC, m=2)
    for hops in (-1, 1.5, 10**6):
        with pytest.raises(bl.InputError, match="hops must"):
            bl.Propagated(hops)


@pytest.mark.parametrize(("m", "ridge"), [(8, 1), (50, 0.1), (300, 1e14), (1500, 1)])
def test_the_labels_are_those_of_scikit_learn(m, ridge):
    pool = bl.load("digits").standardized()
    trains = np.random.default_rng(m).permuted(np.tile(np.arange(pool.n), (20, 1)), axis=1)[:, :m]
    found = bl.RidgeClassifier(bl.Linear(), ridge).prepare(pool.without_labels())(trains, pool.y[trains])
    for labels, train in zip(found, trains, strict=True):
        peer = linear_model.RidgeClassifier(ridge, fit_intercept=False).fit(pool.X[train], pool.y[train])
        assert (labels == peer.predict(pool.X)).all()


def test_a_point_that_the_kernel_does_not_reach_is_a_flagged_tie():
    cora = bl.load("cora").subset(np.arange(600))
    train = np.flatnonzero(cora.y > 0)[:100]
    found, unreached = (
        bl.predict(cora, bl.RidgeClassifier(), train=train),
        bl.predict(cora, bl.Harmonic(), train=train).unreached,
    )
    assert len(unreached) > 100 and set(unreached) <= set(found.ties)
    assert (found.labels[unreached] == 1).all()
    far = bl.predict(bl.Pool([0.0, 1.0, 20.0], ["a", "b", None]), bl.RidgeClassifier(bl.RBF(1.0)))
    assert (far.labels[2], len(far.ties)) == ("b", 0)


@pytest.mark.parametrize(("name", "published"), [("cora", 81.0), ("citeseer", 71.9)])
def test_the_accuracies_of_sgc_reproduce(name, published):
    pool = bl.load(name)
    right = bl.predict(pool, SGC, train="train").labels == pool.y
    assert 100 * right[pool.splits["test"]].mean() == pytest.approx(published, abs=1.5)


@pytest.mark.lengthy
def test_sgc_on_cora_is_certified_under_a_fifth():
    cora, generator = bl.load("cora"), np.random.default_rng(0)
    pool = bl.Pool(gram=bl.Propagated().gram(cora), y=cora.y)
    found = [bl.certify(pool, bl.RidgeClassifier(), train=generator.permutation(2708)[:640]) for _ in range(100)]
    assert np.mean([each.bound for each in found]) <= 0.20


def test_the_commands_take_hops(cli):
    found = json.loads(
        cli(
            "sweep",
            "two-moons",
            "--learner",
            "ridge,svm",
            "--hops",
            "1",
            "--m",
            "9",
            "--splits",
            "5",
            "--vary",
            "hops=0,4",
            "--json",
        ).out
    )
    assert [run["hops"] for run in found["runs"]] == [0, 4, 0, 4]
    assert (
        "Propagated(hops=2, graph=KNN(k=5)"
        in cli("spectrum", "two-moons", "--kernel", "propagated", "--knn", "5", "--m", "9").out
    )
    assert (
        "--hops is for the propagated kernel"
        in cli("spectrum", "two-moons", "--kernel", "rbf", "--hops", "1", "--m", "9").err
    )

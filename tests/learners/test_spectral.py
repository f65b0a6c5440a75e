import functools

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.linalg import eigh, subspace_angles

import boundlab as bl
from boundlab.learners.spectral import eigenvectors
from boundlab.pools.graphs import graph_for


@pytest.mark.parametrize(("n", "k"), [(150, 30), (150, 4), (700, 5)])
def test_the_eigenvectors_span_the_smoothest_functions(n, k):
    graph = graph_for(bl.moons(n), bl.KNN(k))
    W = graph.weights.toarray()
    exact = eigh(np.diag(W.sum(axis=1)) - W, np.diag(W.sum(axis=1)))[1][:, :7]
    assert subspace_angles(exact, np.c_[np.ones(n), eigenvectors(graph, 6)]).max() < 1e-6


def test_each_cluster_takes_its_commonest_label_and_an_empty_one_is_flagged():
    X = np.repeat([0.0, 100.0, 200.0], 6) + np.tile(np.arange(6), 3)
    y = ["b", "b", "a", None, None, None, "a", "a", None, None, None, None] + [None] * 6
    out = bl.predict(bl.Pool(X, y), bl.ClusterThenLabel(bl.KNN(3), clusters=3))
    assert "".join(out.labels) == "b" * 6 + "a" * 12
    assert out.unreached.tolist() == list(range(12, 18)) and out.train_risk == 1 / 5


def test_the_eigenmap_is_least_squares_and_stays_in_its_class():
    pool, learner, train = bl.moons(120, gap=-0.5), bl.Eigenmap(dimensions=2), np.arange(0, 120, 7)
    out = bl.predict(pool, learner, train=train)
    basis = np.c_[np.ones(120), eigenvectors(graph_for(pool, None), 2)]
    np.testing.assert_allclose(
        out.scores[:, 1], basis @ np.linalg.lstsq(basis[train], pool.y[train] == 2)[0], atol=1e-9
    )
    assert learner.hypothesis_class(pool).realizes(bl.Pool(pool.X, out.labels))


@pytest.mark.parametrize("learner", [bl.ClusterThenLabel(clusters=4), bl.Eigenmap(dimensions=2)])
def test_the_growth_bound_says_something_on_real_data(learner):
    row = bl.check(bl.load("digits").keep_classes(3, 8), learner, m=150, splits=500, bounds=["growth"])["growth"]
    assert row.verdict == "holds" and row.mean_bound < 0.4


@pytest.mark.parametrize("learner", [bl.ClusterThenLabel(clusters=6), bl.Eigenmap(dimensions=5)])
def test_a_repeated_eigenvalue_gives_the_same_labels_on_every_call(learner):
    star = np.zeros((600, 600))
    star[0, 1:] = star[1:, 0] = 1
    pool = bl.Pool(graph=star, y=np.arange(600) % 2)
    first, again = (bl.predict(pool, learner, train=np.arange(40)).labels for _ in range(2))
    assert (first == again).all()


def path(n):
    return sp.eye_array(n, k=1) + sp.eye_array(n, k=-1)


def ring(n):
    return path(n) + sp.eye_array(n, k=n - 1) + sp.eye_array(n, k=1 - n)


@pytest.mark.parametrize(
    ("weights", "count"),
    [
        pytest.param(ring(560), 4, id="ring"),
        pytest.param(sp.kronsum(path(25), path(25)), 7, id="grid"),
        pytest.param(sp.kronsum(ring(24), ring(24)), 12, id="torus"),
        pytest.param(functools.reduce(sp.kronsum, [path(2)] * 10), 12, id="hypercube"),
        pytest.param(sp.block_diag([ring(300)] * 2), 5, id="two rings"),
        pytest.param(sp.block_diag([ring(4)] * 200) + 1e-14 * path(800), 5, id="all but in pieces"),
        pytest.param(sp.block_diag([ring(3)] * 266) + 1e-11 * path(798), 8, id="a chain of weak links"),
    ],
)
def test_every_copy_of_a_repeated_eigenvalue_is_found(weights, count):
    W = weights.toarray()
    D = np.diag(W.sum(axis=1))
    basis = np.c_[np.ones(len(W)), eigenvectors(graph_for(bl.Pool(graph=weights), None), count)]
    found = eigh(basis.T @ (D - W) @ basis, basis.T @ D @ basis, eigvals_only=True)
    np.testing.assert_allclose(found, eigh(D - W, D, eigvals_only=True)[: count + 1], atol=1e-10)


def test_a_long_ring_is_embedded_as_a_circle():
    coordinates = eigenvectors(graph_for(bl.Pool(graph=ring(20_000)), None), 2)
    np.testing.assert_allclose((coordinates**2).sum(axis=1), 2, rtol=1e-6)


@pytest.mark.parametrize("learner", [bl.Eigenmap(dimensions=3), bl.ClusterThenLabel(clusters=4)])
@pytest.mark.parametrize("small", [[2] * 30, [1] * 3, [12] * 5])
def test_small_components_leave_the_coordinates_to_the_large_one(learner, small):
    weights = sp.block_diag([path(600), *(np.ones((size, size)) for size in small)])
    y = np.r_[np.arange(600) // 300, np.zeros(sum(small), int)]
    pool = bl.Pool(graph=weights, y=y)
    out = bl.predict(pool, learner, train=np.arange(2, 600, 5))
    assert (out.labels != y)[:600].mean() < 0.02
    assert learner.hypothesis_class(pool).realizes(bl.Pool(graph=weights, y=out.labels))


def test_as_many_uneven_components_as_clusters_are_the_clusters():
    pool = bl.Pool(graph=sp.block_diag([path(600), path(20), path(10)]), y=np.repeat([0, 1, 2], [600, 20, 10]))
    assert bl.predict(pool, bl.ClusterThenLabel(clusters=3), train=[0, 600, 620]).test_risk == 0

import numpy as np
import pytest
from scipy.linalg import eigh, subspace_angles

import boundlab as bl
from boundlab.learners.graph.embedding import eigenvectors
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

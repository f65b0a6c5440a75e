import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits

import boundlab as bl
from boundlab.pools import distances as search
from boundlab.pools.distances import squared_distances
from boundlab.pools.graphs import graph_for


@given(
    seed=st.integers(0, 10**6),
    k=st.integers(1, 12),
    dimension=st.sampled_from([1, 2, 30]),
    form=st.sampled_from([np.array, sp.csr_array]),
    offset=st.sampled_from([0, 1000]),
)
def test_knn_keeps_every_tied_neighbor(seed, k, dimension, form, offset):
    grid = np.random.default_rng(seed).integers(0, 3, (40, dimension))
    distances = ((grid[:, None] - grid) ** 2).sum(axis=2) + 10**6 * np.eye(40, dtype=int)
    listed = distances <= np.sort(distances, axis=1)[:, [k - 1]]
    weights = graph_for(bl.Pool(form(grid * 0.1 + offset)), bl.KNN(k)).weights
    assert (weights.toarray() == (listed | listed.T)).all()


@pytest.mark.parametrize("apart", [0, 10**3, 10**7])
def test_neighbors_across_blocks_are_exact_where_single_precision_cannot_tell_them(apart):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 30, (2300, 14)) + apart * rng.integers(0, 3, (2300, 1))
    norms = (X * X).sum(axis=1)
    distances = norms[:, None] + norms - 2 * X @ X.T
    for queries, exact in ((None, distances), (X[::2] * 1.0, distances[::2])):
        points = X * 1.0
        query, point, _ = search.nearest(points if queries is None else queries, points, 6)
        listed = np.nonzero(exact <= np.sort(exact, axis=1)[:, [5]])
        assert sorted(zip(query, point, strict=True)) == list(zip(*listed, strict=True))


def test_the_digits_are_scikit_learns():
    X, y = load_digits(return_X_y=True)
    digits = bl.load("digits")
    assert (digits.X == X).all() and (digits.y == y).all() and (digits.X.dtype, digits.y.dtype) == (X.dtype, y.dtype)


@pytest.mark.parametrize(
    ("dimension", "form", "outliers"),
    [(3, np.array, 1), (3, np.array, 200), (20, np.array, 1), (20, np.array, 200), (20, sp.csr_array, 1)],
)
def test_outliers_do_not_make_the_search_compare_all_pairs(monkeypatch, dimension, form, outliers):
    X = np.random.default_rng(0).standard_normal((400, dimension))
    X[:outliers, 0] = 999_999_999
    compared, paired = [], search._paired
    monkeypatch.setattr(search, "_paired", lambda *given: compared.append(len(given[2])) or paired(*given))
    weights = graph_for(bl.Pool(form(X)), bl.KNN(5)).weights
    distances = ((X[:, None] - X) ** 2).sum(axis=2) + np.diag(np.full(400, np.inf))
    listed = distances <= np.sort(distances, axis=1)[:, [4]] * (1 + 1e-9)
    assert (weights.toarray() == (listed | listed.T)).all()
    assert sum(compared) < 30 * 400


def test_close_points_far_from_the_origin_keep_their_distance():
    X = np.random.default_rng(0).standard_normal((30, 40)) * 1e-6 + np.repeat([0, 1e3], 15)[:, None]
    np.testing.assert_allclose(squared_distances(X, X), ((X[:, None] - X) ** 2).sum(axis=2), rtol=1e-12)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bl.Pool([[0.0], [np.nan]]), "NaN at row 1, column 0"),
        (lambda: bl.Pool(np.eye(3), [0, 1]), "3 points, and y has 2 labels"),
        (lambda: bl.Pool(graph=[[0, -1], [-1, 0]]), "negative weights"),
        (lambda: bl.Pool(graph=[[0, 1e-30], [0, 0]]), "must be symmetric"),
        (lambda: bl.Pool(gram=[[1, 2], [2, 1]]), "not positive semidefinite"),
        (lambda: graph_for(bl.Pool([0, 1e160, 2e160]), None), "Rescale"),
        (lambda: bl.RBF(sigma=0), "sigma must be"),
        (lambda: graph_for(bl.moons(10), bl.KNN(10)), "k must be less than"),
        (lambda: graph_for(bl.moons(10**6), bl.RBF(0.3)), "limit is 20,000 points.*KNN"),
        (lambda: graph_for(bl.Pool(graph=np.ones((3, 3))), bl.KNN(1)), "needs features"),
    ],
)
def test_bad_input_gets_one_clear_message(build, message):
    with pytest.raises(bl.InputError, match=message):
        build()

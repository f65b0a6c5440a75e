"""Kernel ridge regression against scikit-learn's."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import kernel_ridge

import boundlab as bl
from boundlab.learners.ridge import RidgeSolver

KERNELS = [
    (bl.Linear(), {"kernel": "linear"}),
    (bl.Cosine(), {"kernel": "cosine"}),
    (bl.Polynomial(2), {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
    (bl.RBF(2.0), {"kernel": "rbf", "gamma": 1 / 8}),
]


@pytest.mark.parametrize(("kernel", "settings"), KERNELS)
@pytest.mark.parametrize(("m", "columns", "count"), [(1, 1, 1), (3, 4, 5), (12, 1, 5), (60, 3, 5), (60, 1, 1)])
@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_each_column_of_each_split_is_scikit_learns(kernel, settings, m, columns, count, form):
    rng = np.random.default_rng(0)
    X, targets = rng.normal(size=(90, 5)), rng.normal(size=(count, columns, m))
    train = np.array([rng.permutation(90)[:m] for _ in range(count)])
    predictions, norms, *_ = RidgeSolver(bl.Pool(form(X)), kernel, 0.3).solve(train, targets)
    for i, rows in enumerate(train):
        model = kernel_ridge.KernelRidge(alpha=0.3, **settings).fit(X[rows], targets[i].T)
        assert predictions[i] == pytest.approx(model.predict(X).T, abs=1e-9)
        assert norms[i] ** 2 == pytest.approx((model.dual_coef_ * model.predict(X[rows])).sum(axis=0))


def test_a_pool_too_large_for_a_gram_matrix_is_solved_from_its_features():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(20_001, 6)), rng.normal(size=20_001)
    found = bl.predict(bl.Pool(X, y), bl.KernelRidge(bl.Linear(), ridge=2), train=[0, 1, 2])
    assert found.labels == pytest.approx(kernel_ridge.KernelRidge(alpha=2).fit(X[:3], y[:3]).predict(X))


def test_a_ridge_lost_in_rounding_is_refused_only_where_it_matters():
    pool = bl.Pool(np.linspace(0, 1, 50), np.linspace(0, 1, 50) ** 2)
    with pytest.raises(bl.InputError, match="lost in the rounding"):
        bl.predict(pool, bl.KernelRidge(bl.RBF(1.0), ridge=1e-14), train=np.arange(30))
    assert bl.predict(pool, bl.KernelRidge(bl.RBF(0.01), ridge=1e-14), train=np.arange(30)).train_risk < 1e-20


@pytest.mark.parametrize("ridge", [0, -1, np.nan, [1, 2]])
def test_the_ridge_is_one_positive_number(ridge):
    with pytest.raises(bl.InputError, match="ridge must"):
        bl.KernelRidge(ridge=ridge)

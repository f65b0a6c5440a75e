import numpy as np
import pytest
from scipy.optimize import brentq, minimize

import boundlab as bl


def ridge_path_solution(K, rows, y, radius):
    """Kernel ridge regression, with the ridge found by bisection on the norm."""
    block = K[np.ix_(rows, rows)]

    def dual(log_ridge):
        return np.linalg.solve(block + np.exp(log_ridge) * np.eye(len(rows)), y[rows])

    return K[:, rows] @ dual(brentq(lambda t: dual(t) @ block @ dual(t) - radius**2, -17, 20, xtol=1e-13))


def regression_pool(n, seed=0):
    random = np.random.default_rng(seed)
    X = random.standard_normal((n, 3))
    X[1::10] = X[::10]  # repeated points with different targets: every Gram matrix is singular
    return bl.Pool(X, np.sin(2 * X[:, 0]) + 0.3 * random.standard_normal(n))


@pytest.mark.parametrize("m", [10, 60, 150])
@pytest.mark.parametrize(("sigma", "radius"), [(1, 0.01), (1, 1), (3, 4)])
def test_the_fit_and_the_oracle_match_the_ridge_path(m, sigma, radius):
    pool = regression_pool(200)
    K = np.exp(-((pool.X[:, None] - pool.X) ** 2).sum(axis=2) / (2 * sigma**2))
    learner = bl.KernelERM(bl.RBF(sigma), radius)
    run = bl.simulate(pool, learner, m=m, splits=3)
    for split in range(3):
        train = run.train(split)
        test = np.setdiff1d(np.arange(200), train)
        fitted, best = (ridge_path_solution(K, rows, pool.y, radius) for rows in (train, test))
        np.testing.assert_allclose(bl.predict(pool, learner, train=train).labels, fitted, atol=1e-8)
        excess = np.mean((fitted - pool.y)[test] ** 2 - (best - pool.y)[test] ** 2)
        assert run.excess_risk[split] == pytest.approx(excess, abs=1e-9)
        assert abs(ridge_path_solution(K, train, pool.y, 0.99 * radius) - fitted).max() > 1e-6
    assert run.rkhs_norm == pytest.approx(radius)


def test_diabetes_against_a_general_constrained_solver():
    pool, train = bl.load("diabetes"), np.arange(100)
    X, y = pool.X[train], pool.y[train] / 100
    inside = {"type": "ineq", "fun": lambda w: 9 - w @ w}
    best = minimize(lambda w: np.mean((X @ w - y) ** 2), np.zeros(10), constraints=inside, tol=1e-14)
    found = bl.predict(pool, bl.KernelERM(bl.Linear(), radius=300), train=train)
    np.testing.assert_allclose(found.labels, 100 * pool.X @ best.x, atol=1e-3)


@pytest.mark.parametrize("m", [2, 30, 120])
@pytest.mark.parametrize(("precision", "error"), [(None, 1e-12), ("f8", 1e-10), ("f4", 1e-4)])
def test_inside_the_ball_it_is_the_shortest_least_squares_fit(m, precision, error):
    pool = regression_pool(200)
    expected = pool.X @ np.linalg.lstsq(pool.X[:m], pool.y[:m])[0]
    if precision:
        pool = bl.Pool(gram=(pool.X @ pool.X.T).astype(precision), y=pool.y)
    found = bl.predict(pool, bl.KernelERM(None if precision else bl.Linear(), radius=50), train=np.arange(m))
    np.testing.assert_allclose(found.labels, expected, atol=error)
    assert found.details["rkhs_norm"] < 50


@pytest.mark.parametrize("m", [5, 100])
def test_zero_targets_and_a_zero_kernel_predict_zero(m):
    for K, y in ((np.eye(120), np.zeros(120)), (np.zeros((120, 120)), np.arange(120.0))):
        assert not bl.predict(bl.Pool(gram=K, y=y), bl.KernelERM(), train=np.arange(m)).labels.any()


def test_test_targets_do_not_reach_the_fit():
    pool, train = regression_pool(50), np.arange(20)
    other = bl.Pool(pool.X, np.r_[pool.y[:20], np.zeros(30)])
    assert np.array_equal(*(bl.predict(each, bl.KernelERM(), train=train).labels for each in (pool, other)))


@pytest.mark.parametrize("kernel", [None, bl.Linear(), bl.Diffusion()])
def test_targets_far_out_of_reach_are_refused_until_they_are_standardized(kernel):
    pool, learner = bl.load("diabetes"), bl.KernelERM(kernel)
    with pytest.raises(bl.InputError, match=r"out of the ball's reach.*--standardize-targets"):
        bl.simulate(pool, learner, m=100, splits=2)
    assert bl.simulate(pool.with_standardized_targets(), learner, m=100, splits=20).test_risk.mean() < 1


def test_the_reach_follows_the_radius_and_the_kernel():
    pool, train = bl.Pool(gram=1e-4 * np.eye(4), y=[1.0, -1.0, 1.0, -1.0]), [0]
    with pytest.raises(bl.InputError, match="a radius near 100 "):
        bl.predict(pool, bl.KernelERM(), train=train)
    assert bl.predict(pool, bl.KernelERM(radius=100), train=train).labels[0] == pytest.approx(1)


def test_bad_input():
    with pytest.raises(bl.InputError, match="radius must be finite and greater than 0"):
        bl.KernelERM(radius=0)
    with pytest.raises(bl.InputError, match="needs numbers as targets"):
        bl.predict(bl.Pool(np.eye(3), ["a", "b", None]), bl.KernelERM())

"""Users' regressors, and clipping."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import boundlab as bl

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 3))
Y = X @ [1, 2, 3] + RNG.normal(size=60)
POOL, RATINGS = bl.Pool(X, Y), bl.Pool(X, np.arange(60) % 5)


def ridge(X, train, y_train, alpha=1.0):
    return X @ np.linalg.solve(X[train].T @ X[train] + alpha * np.eye(3), X[train].T @ y_train)


class Batched:
    def prepare(self, pool):
        return lambda train, y_train, seeds: [ridge(pool.X, *split) for split in zip(train, y_train, strict=True)]


def risks(pool, learner):
    return bl.simulate(pool, learner, m=10, splits=8).test_risk


@pytest.mark.parametrize("learner", [ridge, Batched(), KernelRidge(), make_pipeline(Ridge(fit_intercept=False))])
def test_every_form_of_a_regressor_gives_the_same_risks(learner):
    built_in = bl.KernelRidge(bl.Linear())
    assert risks(POOL, learner) == pytest.approx(risks(POOL, built_in))
    assert risks(RATINGS, bl.Clipped(learner, 0, 4)) == pytest.approx(risks(RATINGS, bl.Clipped(built_in, 0, 4)))
    found = bl.predict(POOL, learner, train=np.arange(10))
    assert found.test_risk == pytest.approx(np.mean((ridge(X, np.arange(10), Y[:10]) - Y)[10:] ** 2))


def test_an_estimator_takes_a_precomputed_kernel_and_fits_equal_targets():
    pool = bl.Pool(gram=X @ X.T, y=np.ones(60))
    assert risks(pool, KernelRidge(kernel="precomputed")) == pytest.approx(risks(pool, bl.KernelRidge()))


def test_on_targets_that_look_like_classes_a_function_says_that_it_is_a_regressor():
    def declared(X, train, y_train, alpha=1.0):
        return ridge(X, train, y_train, alpha)

    with pytest.raises(bl.InputError, match="regression = True"):
        risks(RATINGS, declared)
    declared.regression = True
    learners = {"function": declared, "clipped": bl.Clipped(KernelRidge(), -50, 50)}
    table = bl.sweep(RATINGS, learners, m=10, splits=8, grid={"alpha": [3]}, baseline=True)
    run = bl.simulate(RATINGS, bl.KernelRidge(bl.Linear(), ridge=3), m=10, splits=8)
    assert table.test_risk.tolist() == pytest.approx(2 * run.test_risk.tolist())
    y, train = RATINGS.y, run.train(0)
    assert table.baseline_risk[0] == pytest.approx(np.mean((np.delete(y, train) - y[train].mean()) ** 2))


def test_a_random_regressor_gets_the_splits_seed():
    learner = bl.Clipped(ExtraTreesRegressor(2), -20, 20)
    assert learner.randomized
    assert bl.replay(bl.simulate(POOL, learner, m=10, splits=4), POOL, learner, split=3).matches


def test_a_regressor_is_handed_no_test_target():
    batches = []

    class Watching(bl.Learner, bl.Fit):
        regression = True

        def prepare(self, pool):
            return self

        def solve(self, batch):
            batches.append(batch)
            return bl.Predictions(np.zeros((len(batch), 60)))

    risks(POOL, Watching())
    bl.predict(POOL, Watching(), train=[0, 1])
    assert {len(batch.classes) for batch in batches} == {0}


def test_a_regressor_cannot_change_the_targets_or_the_points():
    def careless(X, train, y_train):
        answer = ridge(X, train, y_train)
        y_train[:] = 0
        return answer

    class Scaling:
        def prepare(self, pool):
            return lambda train, y_train, seeds: [pool.X.__imul__(2)[:, 0].copy() for _ in train]

    assert risks(POOL, careless).tolist() == risks(POOL, ridge).tolist()
    with pytest.raises(bl.InputError, match="changed the pool's points"):
        risks(POOL, bl.Clipped(Scaling(), -20, 20))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bl.Clipped(bl.Harmonic(), 0, 1), "is a classifier"),
        (lambda: bl.Clipped(LogisticRegression(), 0, 1), "is a classifier"),
        (lambda: LogisticRegression(), "is a classifier"),
        (lambda: bl.Clipped(ridge, 1, 1), "low below high"),
        (lambda: bl.Clipped(ridge, 0, np.inf), "low below high"),
        (lambda: bl.Clipped(ridge, np.nan, 1), "low below high"),
        (lambda: bl.Clipped(ridge, -20, 1), "stated range, -20 to 1, and row"),
        (lambda: lambda X, train, y_train: np.full(60, np.nan), "must be finite"),
        (lambda: lambda X, train, y_train: ["1"] * 60, "real numbers"),
        (lambda: lambda X, train, y_train: y_train, "each of the 60 points"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(bl.InputError, match=message):
        risks(POOL, make())

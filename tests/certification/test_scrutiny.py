"""A certificate refuses a learner that knows labels which it was not handed, and no other."""

import numpy as np
import pytest
from scipy.stats import binom
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import boundlab as bl

RNG = np.random.default_rng(0)
X, NOISE, KNOWN = RNG.normal(size=(600, 4)), RNG.integers(2, size=600), RNG.permutation(600) < 201
POOL = bl.Pool(X, np.where(KNOWN, NOISE, None))
TREE = DecisionTreeClassifier(random_state=0).fit(X[KNOWN], NOISE[KNOWN])
ONE_HOLD_OUT = {"held_out": np.flatnonzero(KNOWN)[::2]}


def nearest(X, train, y):
    return y[((X[:, None] - X[train]) ** 2).sum(axis=2).argmin(axis=1)]


@pytest.mark.parametrize("options", [{}, ONE_HOLD_OUT])
@pytest.mark.parametrize(
    "estimator",
    [
        FrozenEstimator(TREE),
        CalibratedClassifierCV(FrozenEstimator(TREE)),
        make_pipeline(Normalizer(), FrozenEstimator(TREE)),
        make_pipeline(FrozenEstimator(PCA(2).fit(X)), LogisticRegression()),
        make_pipeline(FunctionTransformer(TREE.predict_proba), LogisticRegression()),
        GridSearchCV(make_pipeline(LogisticRegression()), {"logisticregression": [FrozenEstimator(TREE)]}),
    ],
)
def test_an_estimator_with_a_fitted_part_is_refused(estimator, options):
    with pytest.raises(bl.InputError, match="stays fitted when it is cloned.*HeldOut"):
        bl.certify(POOL, estimator, **options)


class Shrunk(ClassifierMixin, BaseEstimator):
    def __init__(self, lambda_=1.0):
        self.lambda_ = lambda_

    def fit(self, X, y):
        self.model_ = LogisticRegression(C=1 / self.lambda_).fit(X, y)
        return self

    def predict(self, X):
        return self.model_.predict(X)


@pytest.mark.parametrize(
    "estimator",
    [
        TREE,
        Shrunk(),
        DummyClassifier(),
        make_pipeline(Normalizer(), FunctionTransformer(np.tanh), StandardScaler(), LogisticRegression()),
        make_pipeline(make_union(make_pipeline(Normalizer()), FunctionTransformer()), LogisticRegression()),
    ],
)
def test_an_estimator_that_cloning_resets_is_certified(estimator):
    found = bl.certify(POOL, estimator, holdouts=2)
    assert found.repeatable and np.sum(found.labels != NOISE) <= found.max_errors


def frozen(X, train, y):
    return TREE.predict(X)


def frozen_but_for_its_own_rows(X, train, y):
    labels = TREE.predict(X)
    labels[train] = y
    return labels


class FrozenBatches:
    def prepare(self, pool):
        return lambda train, y, seeds: [TREE.predict(pool.X) for _ in train]


@pytest.mark.parametrize("options", [{}, {"holdouts": 1}, {"model": "refit"}, ONE_HOLD_OUT])
@pytest.mark.parametrize(
    "learner", [frozen, frozen_but_for_its_own_rows, FrozenBatches(), lambda X, train, y: np.zeros(len(X), int)]
)
def test_a_function_that_ignores_its_labels_is_refused(learner, options):
    with pytest.raises(bl.InputError, match="same answers when its labels are exchanged.*HeldOut"):
        bl.certify(POOL, learner, **options)


def test_a_regressor_that_was_fitted_beforehand_is_refused():
    targets = np.random.default_rng(1).random(600)
    tree, pool = DecisionTreeRegressor().fit(X[KNOWN], targets[KNOWN]), bl.Pool(X, np.where(KNOWN, targets, np.nan))
    for learner in (FrozenEstimator(tree), lambda X, train, y: tree.predict(X)):
        with pytest.raises(bl.InputError, match="HeldOut"):
            bl.certify(pool, bl.Clipped(learner, 0, 1))
    assert bl.certify(pool, bl.Clipped(nearest, 0, 1), holdouts=2).repeatable


def test_a_tied_vote_is_not_taken_for_ignoring_the_labels():
    def majority(X, train, y):
        return np.full(len(X), np.bincount(y).argmax())

    assert bl.certify(bl.Pool(X, NOISE), majority, design=bl.PerClass(5, held_out=100)).bound > 0.5


def test_a_reference_class_takes_labels_however_they_were_made():
    found = bl.certify(POOL, frozen, reference=bl.ClusterTree(), n_classes=2)
    assert np.sum(found.labels != NOISE) <= found.max_errors


@pytest.mark.parametrize("guess", ["constant", "nearest", "random"])
def test_a_learner_that_remembers_rows_is_refused_and_again_on_a_second_call(guess):
    memory, rng = {}, np.random.default_rng(0)

    def remembering(X, train, y):
        memory.update(zip(train.tolist(), y.tolist(), strict=True))
        guesses = {"constant": 0 * NOISE, "nearest": nearest(X, train, y), "random": rng.integers(2, size=600)}
        guesses[guess][list(memory)] = list(memory.values())
        return guesses[guess]

    with pytest.raises(bl.InputError, match="has learned rows that were held out"):
        bl.certify(POOL, remembering)
    with pytest.raises(bl.InputError, match="HeldOut"):
        bl.certify(POOL, remembering)


@pytest.mark.parametrize("flipped", [[0.02], [0.0, 0.45]], ids=["a little noise", "some runs diverge"])
def test_a_learner_that_is_merely_noisy_keeps_its_first_hold_out_and_its_level(flipped):
    rng, y = np.random.default_rng(0), (X[:200, 0] > 0) * 1

    def noisy(X, train, y_train):
        return nearest(X, train, y_train) ^ (rng.random(len(X)) < rng.choice(flipped))

    pool, options = bl.Pool(X[:200], y), {"holdouts": 4, "delta": 0.2, "uniform": True}
    found = [bl.certify(pool, noisy, train=rng.permutation(200)[:80], **options) for _ in range(100)]
    erratic = [each for each in found if not each.repeatable]
    assert len(erratic) > 50 and all(each.kept == 1 for each in erratic) and "did not repeat" in str(erratic[0])
    assert not all(each.vacuous for each in erratic)
    assert sum(np.sum(each.labels != y) > each.max_errors for each in found) <= binom.ppf(0.99, 100, 0.2)


def test_a_repeatable_learner_still_gets_the_best_hold_out():
    assert {bl.certify(POOL, nearest, seed=seed).kept for seed in range(3)} != {1}

import pickle

import numpy as np
import pytest
from scipy.stats import randint
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.model_selection import GridSearchCV, KFold, RandomizedSearchCV, RepeatedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.semi_supervised import LabelSpreading

import boundlab as bl
from boundlab.learners.adapters import as_learner

POOL = bl.Pool(np.random.default_rng(0).integers(3, size=(60, 12)), np.arange(60) % 2)
SAME_SPLIT = np.tile(np.arange(24), (6, 1))
NEIGHBORS = {"n_neighbors": [1, 2, 3, 4, 5]}


class Guessing(ClassifierMixin, BaseEstimator):
    def __init__(self, seed=None):
        self.seed = seed

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.random.default_rng(self.seed).integers(2, size=len(X))


def coin(random_state=None):
    return DummyClassifier(strategy="uniform", random_state=random_state)


def search(grid, kind=GridSearchCV, **options):
    return kind(Pipeline([("c", KNeighborsClassifier())]), grid, cv=2, **options)


UNSEEDED = {
    "grid": search({"c": [coin()]}),
    "list of grids": search([{"c": (coin(),)}]),
    "array of candidates": search({"c": np.array([coin()])}),
    "grid of seeds": search({"c": [coin(0)], "c__random_state": [None]}),
    "generator in a grid": search({"c": [coin(np.random.RandomState(0))]}),
    "randomized search": search({"c": [coin()]}, RandomizedSearchCV, n_iter=1, random_state=0),
    "distribution": search({"c__n_neighbors": randint(1, 10)}, RandomizedSearchCV, n_iter=1),
    "nested": VotingClassifier([("a", search({"c": [make_pipeline(search({"c": [coin()]}))]}))]),
    "splitter": search(
        {"c": [GridSearchCV(KNeighborsClassifier(), NEIGHBORS, cv=RepeatedKFold(n_splits=2, n_repeats=1))]}
    ),
    "score function": make_pipeline(SelectKBest(mutual_info_classif, k=2), KNeighborsClassifier()),
    "parameter named seed": Guessing(),
}


@pytest.mark.parametrize("name", UNSEEDED)
def test_all_randomness_follows_the_splits_seed_and_the_original_is_untouched(name):
    before = pickle.dumps(estimator := UNSEEDED[name])
    first, again = (bl.simulate(POOL, estimator, splits=SAME_SPLIT).test_errors.tolist() for _ in range(2))
    assert first == again and len(set(first)) > 1
    assert as_learner(estimator).randomized and pickle.dumps(estimator) == before


@pytest.mark.parametrize(
    "estimator",
    [
        search({"c": [coin(3)]}),
        search({"c__n_neighbors": randint(1, 10)}, RandomizedSearchCV, n_iter=1, random_state=3),
        GridSearchCV(KNeighborsClassifier(), NEIGHBORS, cv=KFold(2)),
    ],
)
def test_a_seed_that_the_user_set_is_kept(estimator):
    found = bl.predict(POOL, estimator, train=SAME_SPLIT[0], seed=1).labels
    assert not as_learner(estimator).randomized
    assert np.array_equal(found, estimator.fit(POOL.X[:24], POOL.y[:24]).predict(POOL.X))


def test_a_semi_supervised_candidate_is_refused():
    with pytest.raises(bl.InputError, match="hide the unlabeled rows"):
        bl.predict(POOL, search({"c": [LabelSpreading()]}), train=SAME_SPLIT[0])

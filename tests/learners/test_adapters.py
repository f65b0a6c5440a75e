from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import LabelSpreading
from sklearn.svm import SVC
from sklearn.tree import ExtraTreeClassifier

import boundlab as bl

MOONS = bl.moons(60, gap=-0.5, noise=0.3)
SIGNED = bl.Pool(MOONS.X, 2 * MOONS.y - 3)


def nearest(X, train, y_train):
    return y_train[((X[:, None] - X[train]) ** 2).sum(axis=2).argmin(axis=1)]


class BatchedNearest:
    def prepare(self, pool):
        return lambda train, y_train, seeds: [nearest(pool.X, *split) for split in zip(train, y_train, strict=True)]


@pytest.mark.parametrize("learner", [nearest, BatchedNearest(), KNeighborsClassifier(1)])
def test_every_kind_of_learner_gives_the_built_in_answer_on_the_same_splits(learner):
    pool = bl.Pool(MOONS.X, np.array(["up", "down"])[MOONS.codes])
    expected = bl.simulate(pool, bl.NearestNeighbor(), m=4, splits=40)
    assert expected.missing_classes.any()
    assert (bl.simulate(pool, learner, m=4, splits=40).test_errors == expected.test_errors).all()


def test_nearest_neighbor_from_a_gram_matrix_and_without_a_table():
    expected = nearest(MOONS.X, np.arange(0, 60, 7), MOONS.y[::7])
    for pool in (MOONS, bl.Pool(gram=MOONS.X @ MOONS.X.T, y=MOONS.y)):
        assert (bl.predict(pool, bl.NearestNeighbor(), train=np.arange(0, 60, 7)).labels == expected).all()


def test_a_semi_supervised_estimator_sees_the_unlabeled_rows_and_minus_one_stays_a_class():
    marked = np.where(np.arange(60) % 7, -1, MOONS.codes)
    expected = LabelSpreading().fit(MOONS.X, marked).transduction_
    assert (bl.predict(SIGNED, LabelSpreading(), train=marked >= 0).labels == 2 * expected - 1).all()


def test_a_precomputed_kernel_gets_the_right_block():
    pool, train = bl.Pool(gram=MOONS.X @ MOONS.X.T, y=MOONS.y), np.arange(0, 60, 3)
    expected = bl.predict(MOONS, SVC(kernel="linear"), train=train).labels
    assert (bl.predict(pool, SVC(kernel="precomputed"), train=train).labels == expected).all()


def test_an_estimator_is_cloned_and_its_randomness_follows_the_seed():
    tree, splits = ExtraTreeClassifier(), np.tile(np.arange(0, 60, 4), (20, 1))
    first, again = (bl.simulate(MOONS, tree, splits=splits).test_errors for _ in range(2))
    assert (first == again).all() and len(set(first)) > 1
    assert not hasattr(tree, "tree_") and tree.random_state is None


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (lambda X, train, y_train: y_train, "each of the 60 points"),
        (lambda X, train, y_train: np.zeros(60), "label 0.0, which is not a class"),
        (SimpleNamespace(prepare=lambda pool: lambda *batch: None), "a list of answers, got NoneType"),
        (bl.Harmonic, "not its class"),
        ("harmonic", "A learner is"),
    ],
)
def test_a_faulty_learner_is_named(learner, message):
    with pytest.raises(bl.InputError, match=message):
        bl.simulate(SIGNED, learner, m=5, splits=2)


def test_a_function_cannot_change_the_pool():
    def careless(X, train, y_train):
        X -= 1

    with pytest.raises(ValueError, match="read-only"):
        bl.simulate(MOONS, careless, m=5, splits=2)


def test_wrapped_estimators_behave_like_bare_ones_or_are_refused():
    train, gram = np.arange(0, 60, 3), bl.Pool(gram=MOONS.X @ MOONS.X.T, y=MOONS.y)
    for pool, bare in ((MOONS, LabelSpreading()), (gram, SVC(kernel="precomputed"))):
        nested = bl.predict(pool, make_pipeline(make_pipeline(bare)), train=train)
        assert (nested.labels == bl.predict(pool, bare, train=train).labels).all()
    with pytest.raises(bl.InputError, match="hide the unlabeled rows"):
        bl.predict(MOONS, GridSearchCV(LabelSpreading(), {"gamma": [1, 2]}), train=train)


def test_a_shuffling_splitter_follows_the_seed():
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 5, 9]}, cv=KFold(2, shuffle=True))
    first, again = (bl.simulate(MOONS, search, m=24, splits=8).test_errors for _ in range(2))
    assert (first == again).all() and search.cv.random_state is None

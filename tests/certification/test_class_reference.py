"""Certificates through a reference class, with the labeled rows first in the file, as users have them."""

import itertools
import warnings

import numpy as np
import pytest
import threadpoolctl

import boundlab as bl
from tests.checking.test_reference import KINDS, memorizer, small_pool
from tests.simulation.helpers import nearest

TREE = bl.ClusterTree(bl.KNN(2))


@pytest.fixture(autouse=True)
def one_search_for_blas(monkeypatch):
    """Each tree limits BLAS to one thread. Finding the libraries again takes longer than the rest of a certificate."""
    libraries = threadpoolctl.ThreadpoolController()
    monkeypatch.setattr(threadpoolctl, "threadpool_limits", lambda limits: libraries.limit(limits=limits))


def outcomes(X, y, m, learner, *, as_graph=False, **options):
    """For every split: whether the certificate is false, and whether it says anything."""
    for rows in itertools.combinations(range(len(y)), m):
        order = np.r_[rows, np.setdiff1d(range(len(y)), rows)]
        known = np.where(np.arange(len(y)) < m, y[order], None)
        pool = bl.Pool(graph=X[np.ix_(order, order)], y=known) if as_graph else bl.Pool(X[order], known)
        with warnings.catch_warnings(action="ignore"):
            found = bl.certify(pool, learner, allow_skew=True, **options)
        yield (found.labels != y[order])[found.test].sum() > found.max_errors, not found.vacuous


@pytest.mark.parametrize("learner", [nearest, memorizer])
@pytest.mark.parametrize("kind", KINDS)
def test_it_keeps_its_level(kind, learner):
    pool = small_pool(kind)
    options = {"reference": TREE, "n_classes": len(pool.classes), "delta": 0.4}
    false, informative = np.mean(list(outcomes(pool.X[1:-1], pool.y[1:-1], 5, learner, **options)), axis=0)
    assert false <= 0.4 and informative > 0


def test_identical_points_cannot_be_told_apart_by_their_place_in_the_file():
    options = {"reference": bl.ClusterTree(), "n_classes": 2, "delta": 0.2}
    found = list(outcomes(np.zeros((10, 1)), np.arange(10) % 2, 6, memorizer, **options))
    clique = list(outcomes(1 - np.eye(10), np.arange(10) % 2, 6, memorizer, as_graph=True, **options))
    assert np.mean(found, axis=0)[0] <= 0.2 and np.mean(clique, axis=0)[0] <= 0.2


def test_it_equals_the_row_of_check_and_takes_any_labels():
    pool = bl.load("digits")
    report = bl.check(pool, bl.Harmonic(), m=500, splits=1, bounds="hypergeometric")
    partly = bl.Pool(pool.X, np.where(np.isin(np.arange(pool.n), report.run.train(0)), pool.y, None))
    found = bl.certify(partly, bl.Harmonic(), reference=bl.ClusterTree(), n_classes=10)
    assert found.bound == pytest.approx(report["hypergeometric", "reference"].mean_bound) and found.bound < 0.25
    assert found.statement.endswith("over the split.") and found.route == "reference" and "10 classes" in str(found)
    assert (found.labels == bl.predict(partly, bl.Harmonic()).labels).all() and "held-out" not in str(found)
    assert bl.certify(partly, model=found.labels, reference=bl.ClusterTree(), n_classes=10).bound == found.bound
    assert bl.certify(partly, bl.Harmonic(), reference=bl.ClusterTree(), n_classes=30).bound > found.bound


def test_labels_drawn_mostly_from_one_class_are_refused():
    pool = bl.load("digits")
    labeled = np.random.default_rng(0).random(pool.n) < np.where(pool.y == 0, 0.9, 0.02)
    with pytest.raises(bl.InputError, match="regions of the pool"):
        bl.certify(
            bl.Pool(pool.X, np.where(labeled, pool.y, None)), bl.Harmonic(), reference=bl.ClusterTree(), n_classes=10
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": TREE}, "needs the number of classes"),
        ({"n_classes": 3}, "goes with a reference class"),
        ({"reference": TREE, "n_classes": 2}, "between the 3 classes"),
        ({"reference": TREE, "n_classes": 3, "holdouts": 2}, "needs none"),
        ({"reference": TREE, "n_classes": 3, "bound": "serfling"}, "exact bound"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.certify(small_pool("rare class"), nearest, train=[0, 4, 7, 9], **options)


def test_the_command(cli):
    command = "certify", "two-moons", "--uniform", "--learner", "harmonic", "--train", "chapter", "--cluster-tree"
    assert "--n-classes" in cli(*command).err
    assert cli(*command, "--n-classes", 2, "--json").json()["route"] == "reference"


LINE = np.random.default_rng(1).normal(size=(400, 1))
SIDES = (LINE[:, 0] > 0).astype(int)
PARTLY = bl.Pool(LINE, np.where(np.random.default_rng(2).permutation(400) < 100, SIDES, None))


@pytest.mark.parametrize("unseen", [[2], [2, 3], [2, 3, 4, 5]])
def test_a_predicted_class_that_no_label_shows_differs_from_every_listed_member(unseen):
    model = np.where(SIDES == 0, np.resize(unseen, 400), SIDES)
    found = bl.certify(PARTLY, model=model, reference=bl.FiniteClass([SIDES, 1 - SIDES]), n_classes=6)
    assert found.disagreements == np.sum(model[found.test] != SIDES[found.test]) <= found.max_errors
    assert "shared among the members" in str(found)


def test_a_listed_member_may_use_a_class_that_no_label_shows():
    member = np.where(np.isin(np.arange(400), np.delete(np.arange(400), PARTLY.labeled)[:3]), 7, SIDES)
    assert bl.certify(PARTLY, model=member, reference=bl.FiniteClass([member]), n_classes=3).disagreements == 0
    assert bl.certify(PARTLY, model=SIDES, reference=bl.FiniteClass([member]), n_classes=3).disagreements == 3


@pytest.mark.parametrize("name", ["stumps", "thresholds", "intervals"])
def test_a_named_class_may_not_take_its_two_classes_from_the_labels(name):
    assert bl.certify(PARTLY, model=SIDES, reference=name, n_classes=2).max_errors < 60
    with pytest.raises(bl.InputError, match="may not depend on the labels"):
        bl.certify(PARTLY, model=2 - SIDES, reference=name, n_classes=3)

"""Certificates through a reference class, with the labeled rows first in the file, as users have them."""

import itertools
import warnings

import numpy as np
import pytest

import boundlab as bl
from tests.checking.test_reference import KINDS, memorizer, small_pool
from tests.simulation.helpers import nearest

TREE = bl.ClusterTree(bl.KNN(2))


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
    with pytest.raises(bl.InputError, match="clusters of the reference"):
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

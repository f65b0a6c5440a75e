import math
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.neighbors import kneighbors_graph

import boundlab as bl
from boundlab.certification.uniformity import prediction_signs

pytestmark = pytest.mark.filterwarnings("error:This certificate may be false")
LINE = bl.Pool(np.arange(1000.0)[:, None], np.arange(1000) % 10)


def partly(pool, rows):
    return bl.Pool(pool.X, np.where(np.isin(np.arange(pool.n), rows), pool.y, None))


@pytest.mark.parametrize(
    ("rows", "sign"),
    [(np.arange(103), "unbroken block"), (np.arange(897, 1000), "unbroken block"), (np.arange(0, 1000, 7), "evenly")],
)
def test_row_positions_are_a_warning(rows, sign):
    shuffled = bl.Pool(np.random.default_rng(0).random(1000), LINE.y)
    with pytest.warns(UserWarning, match=sign):
        assert sign in bl.certify(partly(shuffled, rows), bl.NearestNeighbor()).warnings[0]


def test_equal_counts_are_refused():
    with pytest.raises(bl.InputError, match="exactly 10 of each of 10"):
        bl.certify(partly(LINE, np.r_[0:50, 60:110]), bl.NearestNeighbor())


@pytest.mark.parametrize("options", [{}, {"model": "refit"}, {"holdouts": 1}])
def test_skewed_labels_are_refused_without_any_test_label(options):
    digits = bl.load("digits")
    rows = np.flatnonzero(np.random.default_rng(0).random(digits.n) < np.where(digits.y == 0, 0.9, 0.02))
    with pytest.raises(bl.InputError, match="predicted classes.* 0 is on .*allow_skew=True"):
        bl.certify(partly(digits, rows), bl.NearestNeighbor(), **options)
    with pytest.warns(UserWarning, match="predicted classes|regions"):
        cert = bl.certify(partly(digits, rows), bl.NearestNeighbor(), allow_skew=True, **options)
    assert options or np.sum(cert.labels != digits.y) > cert.max_errors  # the default certificate is indeed false


@pytest.mark.parametrize("form", ["features", "sparse", "gram", "graph"])
def test_labels_from_a_few_classes_are_refused_though_every_prediction_agrees(form):
    digits, rng = bl.load("digits"), np.random.default_rng(0)
    points = {
        "features": {"X": digits.X},
        "sparse": {"X": sp.csr_array(digits.X)},
        "gram": {"gram": digits.X @ digits.X.T},
        "graph": {"graph": kneighbors_graph(digits.X, 10) + kneighbors_graph(digits.X, 10).T},
    }[form]

    def certify(labeled):
        return bl.certify(bl.Pool(y=np.where(labeled, digits.y, None), **points), first_label, holdouts=1)

    with pytest.raises(bl.InputError, match="regions of the pool"):
        certify((digits.y < 3) & (rng.random(digits.n) < 0.5))
    assert not any(certify(rng.random(digits.n) < 0.15).skew for _ in range(3))


def first_label(X, train, y_train):
    return np.full(X.shape[0], y_train[0])


@pytest.mark.parametrize("test_labels", [None, 1])
def test_rows_chosen_by_their_prediction_are_refused(test_labels):
    predicted = np.random.default_rng(0).integers(2, size=400)
    held_out = np.isin(np.arange(400), np.flatnonzero(predicted)[:50])
    with pytest.raises(bl.InputError, match="predicted classes"):
        bl.certify(bl.HeldOut(predicted, np.where(held_out, 1, test_labels), held_out=held_out, test=~held_out))


@pytest.mark.parametrize(("m", "u", "ones"), [(30, 200, 100), (100, 40, 15), (150, 3000, 300)])
def test_the_exact_chance_of_a_false_alarm_is_within_its_half_of_the_budget(m, u, ones):
    chance = Fraction(0)
    for k in range(max(0, ones - u), min(m, ones) + 1):
        predicted = np.r_[np.arange(m) < k, np.arange(u) < ones - k]
        if list(prediction_signs(predicted, np.arange(m), m + np.arange(u))):
            chance += Fraction(math.comb(ones, k) * math.comb(m + u - ones, m - k), math.comb(m + u, m))
    assert Fraction(1, 3_000_000) < chance < Fraction(1, 20_000)


def memorizing(X, train, y_train):
    """Its predictions have other shares than the labels, and other shares on the labeled rows than on the rest."""
    labels = np.zeros(len(X), int)
    labels[train] = y_train
    return labels


@pytest.mark.parametrize("learner", [memorizing, bl.NearestNeighbor()])
def test_a_bad_learner_on_uniform_draws_is_not_refused(learner):
    rng = np.random.default_rng(0)
    for m in rng.integers(100, 990, size=50):
        assert not bl.certify(partly(LINE, rng.permutation(1000)[:m]), learner, holdouts=2).warnings


def test_ready_predictions_on_uniform_draws_are_not_flagged():
    rng, y = np.random.default_rng(0), np.arange(60) % 3
    for m in rng.integers(1, 60, size=300):
        order = rng.permutation(60)
        assert not bl.certify(bl.HeldOut(y, y, held_out=order[:m], test=order[m:]), uniform=True).warnings


def two_classes(each):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.arange(400) < 180) * 1
    rows = np.concatenate([rng.permutation(np.flatnonzero(y == label))[:each] for label in (0, 1)])
    return partly(bl.Pool(rng.normal(size=(400, 3)), y), rows), rows


@pytest.mark.parametrize("mode", ["hold-outs", "held-out rows", "class", "predictions"])
def test_equal_counts_that_chance_may_give_need_the_draw_affirmed(mode):
    pool, rows = two_classes(20)
    arguments, options = {
        "hold-outs": ((pool, bl.NearestNeighbor()), {}),
        "held-out rows": ((pool, bl.NearestNeighbor()), {"held_out": rows[5:-5]}),
        "class": ((pool, bl.NearestNeighbor()), {"reference": bl.ClusterTree(), "n_classes": 2}),
        "predictions": ((bl.HeldOut(np.arange(400) % 2, pool.y, held_out=rows),), {}),
    }[mode]
    with pytest.raises(bl.InputError, match="of each of 2 classes.*uniform=True"):
        bl.certify(*arguments, **options)
    assert not bl.certify(*arguments, uniform=True, **options).warnings


def test_equal_counts_need_no_word_if_they_are_few_or_were_drawn_here():
    assert not bl.certify(two_classes(4)[0], bl.NearestNeighbor()).warnings
    pool = bl.Pool(np.random.default_rng(0).random(100), np.arange(100) % 2)
    found = [bl.certify(pool, bl.NearestNeighbor(), train=[0, 1], held_out=10, seed=seed) for seed in range(10)]
    assert any(pool.y[each.held_out].sum() == 5 for each in found)

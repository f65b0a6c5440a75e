import json
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import boundlab as bl
from tests.cases import CASES

pytestmark = pytest.mark.filterwarnings("error:This certificate may be false")
MOONS = bl.moons(300, noise=0.25, gap=-0.5)
ROWS = np.sort(np.random.default_rng(0).permutation(300)[:100])


def partly(pool=MOONS, rows=ROWS, y=None):
    return bl.Pool(pool.X, np.where(np.isin(np.arange(pool.n), rows), pool.y if y is None else y, None))


def test_digits_certificate_is_tight():
    digits, rng = bl.load("digits"), np.random.default_rng(0)
    fit = bl.Harmonic(bl.KNN(k=10)).prepare(digits.without_labels())
    learner = SimpleNamespace(prepare=lambda pool: fit)
    certs = [bl.certify(digits, learner, train=rng.permutation(1797)[:500]) for _ in range(12)]
    assert 0.025 < np.mean([cert.bound for cert in certs]) <= 0.05


def test_labels_are_those_of_the_fit_that_was_scored():
    cert = bl.certify(partly(), bl.NearestNeighbor())
    fit = bl.predict(MOONS, bl.NearestNeighbor(), train=cert.fitted_on).labels
    assert np.array_equal(cert.labels[cert.test], fit[cert.test])
    assert np.array_equal(cert.labels[ROWS], MOONS.y[ROWS])
    assert cert.held_out_errors == np.sum(fit[cert.held_out] != MOONS.y[cert.held_out])
    assert np.array_equal(np.sort(np.r_[cert.fitted_on, cert.held_out]), ROWS)
    assert (cert.m, cert.u, cert.holdouts, cert.route) == (100, 200, 16, "hold-out")


def test_the_learner_is_handed_half_the_labels_in_a_seeded_order():
    def handed(**options):
        seen = []
        bl.certify(partly(), lambda X, train, y: seen.append(train.tolist()) or np.full(300, y[0]), **options)
        return seen

    first = handed()
    assert first[16:] == [first[0]] * 2  # to see that it repeats itself, and that it reads its labels
    assert [len(rows) for rows in first[:16]] == [50] * 16 and all(rows != sorted(rows) for rows in first)
    assert first == handed() == handed(train=ROWS[::-1]) != handed(seed=1)


def test_test_labels_play_no_part():
    known = bl.certify(MOONS, bl.NearestNeighbor(), train=ROWS)
    assert known.to_dict() == bl.certify(partly(), bl.NearestNeighbor()).to_dict()


def test_one_holdout_is_the_exact_bound():
    cert = bl.certify(partly(), LogisticRegression(), holdouts=1, fit_size=30, tried=4)
    assert cert.bound == bl.bounds.hypergeometric(m=70, u=200, delta=0.0125, train_risk=cert.held_out_errors / 70)
    assert "4 candidates tried" in str(cert) and json.loads(json.dumps(cert.to_dict()))["delta_each"] == 0.0125


def test_a_model_on_all_labels_pays_for_its_disagreement():
    full = bl.predict(partly(), bl.NearestNeighbor()).labels
    cert = bl.certify(partly(), bl.NearestNeighbor(), model="refit")
    reference = bl.predict(MOONS, bl.NearestNeighbor(), train=cert.fitted_on).labels
    assert np.array_equal(cert.labels, full)
    assert cert.max_errors - cert.reference_limit == np.sum((full != reference)[cert.test]) > 0
    assert bl.certify(partly(), bl.NearestNeighbor(), model=full).bound == cert.bound
    assert bl.certify(partly(), bl.NearestNeighbor(), model=np.full(300, 99)).vacuous


def test_text_labels():
    cert = bl.certify(partly(y=np.where(MOONS.y == MOONS.y[0], "no", "\x1b[yes")), bl.NearestNeighbor(), model="refit")
    assert set(cert.labels) == {"no", "\x1b[yes"} and len(cert.to_frame()) == 200


def test_every_bound_that_is_accepted_is_proved_and_no_tighter():
    exact, accepted = bl.certify(partly(), bl.NearestNeighbor(), holdouts=1), []
    for name, bound in bl.bounds.catalog().items():
        try:
            cert = bl.certify(partly(), bl.NearestNeighbor(), bound=name, holdouts=1)
        except bl.InputError:
            continue
        accepted.append(name)
        assert bound.status == "proved" and ("losses" in bound.parameters or cert.bound >= exact.bound)
    assert "serfling" in accepted and not {"hoeffding_fpc", "growth", "stlc_vc"} & set(accepted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"uniform": False}, "drawn uniformly"),
        ({"uniform": "no"}, "drawn uniformly"),
        ({"allow_skew": "no"}, "True or False"),
        ({"delta": 95}, "failure probability"),
        ({"tried": 0}, "tried must"),
        ({"fit_size": 100}, "to hold out"),
        ({"holdouts": 10**9}, "at most 256"),
        ({"train": ROWS[:1]}, "two labels"),
        ({"model": "all"}, "refit"),
        ({"model": [1, 2]}, "each of 300 rows"),
        ({"bound": bl.bound(assumes="fixed predictor")(lambda *, train_risk: train_risk)}, "is conjectured"),
        ({"learner": None}, "no learner"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.certify(partly(), **{"learner": bl.NearestNeighbor()} | options)


def test_a_stratified_split_is_refused_and_gives_the_known_false_bound_if_allowed():
    y, rng = np.repeat([0, 1], [900, 100]), np.random.default_rng(0)
    rows = np.r_[rng.choice(900, 20, replace=False), 900 + rng.choice(100, 20, replace=False)]
    given = bl.HeldOut(np.ones(1000), y, held_out=rows, test=np.delete(np.arange(1000), rows))
    with pytest.raises(bl.InputError, match="is on 20 of the 40 held-out rows, and on (80|880) of the 960 test rows"):
        bl.certify(given)
    with pytest.warns(UserWarning, match="shares"):
        cert = bl.certify(given, allow_skew=True)
    assert Fraction(cert.max_errors, cert.u) == Fraction(CASES["s05"]["right_answer"]["bound"]).limit_denominator(960)
    assert str(cert).splitlines()[2].startswith("Warning")
    with pytest.raises(bl.InputError, match="fixed number from each class"):
        bl.certify(given, uniform=False)


def test_the_statement_names_all_that_was_drawn():
    given = bl.HeldOut(MOONS.y, partly().y, held_out=ROWS)
    assert bl.certify(given).statement.endswith("over the split.")
    assert bl.certify(given, bound="betting").statement.endswith("and the order drawn for the held-out rows.")
    for options in ({}, {"holdouts": 1}, {"model": "refit"}):
        cert = bl.certify(partly(), bl.NearestNeighbor(), **options)
        assert "over the split and the draw of the hold-out" in cert.statement
        assert any("m was fixed before the labels were seen" in text for text in cert.assumptions)


def test_the_classes_that_columns_of_scores_were_taken_for_are_named():
    scores = np.eye(2)[[0, 1, 1, 0]]
    assert "scores for 'cat', 'dog'" in str(bl.HeldOut(scores, ["dog", "cat", None, None], held_out=[0, 1]))
    assert "scores" not in str(bl.HeldOut(scores, [0, 1, None, None], held_out=[0, 1]))

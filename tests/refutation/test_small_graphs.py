"""`refute` on claims about a learner, in expectation and from below."""

import itertools
import json
from fractions import Fraction

import numpy as np
import pytest

import boundlab as bl

EXACT = bl.bound(assumes="learner")(
    lambda m, u, delta, loo_risk: bl.bounds.hypergeometric(m=m, u=u, delta=delta, train_risk=loo_risk)
)
HOEFFDING = {"claim": "loo_risk + sqrt(ln(1/delta)/(2*m))", "where": "u >= m", "delta": 0.05}


def confirmed(result, capsys):
    for found in result.counterexamples:
        exec(found.script, {})
        assert float(capsys.readouterr().out.split()[0]) == float(found.probability)
    assert "boundlab" not in result.script and json.dumps(result.to_dict())
    return result.smallest


def nearest(X, train, y):
    return y[np.argmin(np.linalg.norm(X[:, None] - X[train], axis=2), axis=1)]


@pytest.mark.parametrize(
    ("options", "size", "probability"),
    [
        *((HOEFFDING | {"learner": learner}, (4, 2), Fraction(1, 3)) for learner in (bl.Harmonic(), nearest)),
        ({"claim": EXACT, "delta": 0.05, "learner": bl.NearestNeighbor()}, (6, 3), Fraction(1, 10)),
        ({"claim": "loo_risk", "sense": "expectation"}, (3, 2), 1),
        ({"claim": "serfling", "assumes": "learner", "delta": 0.05}, (8, 3), 1),
        ({"claim": "vc_dim/(m+1)", "assumes": "realizable class", "sense": "expectation"}, (3, 1), Fraction(2, 3)),
        ({"claim": "train_risk - 0.2", "side": "lower", "delta": 0.3}, (2, 1), Fraction(1, 2)),
        ({"claim": "1.01*loo_risk", "sense": "expectation", "side": "lower", "target": "one fewer"}, (3, 2), None),
        ({"claim": "train_risk + beta/2", "delta": 0.3}, (2, 1), 1),
    ],
)
def test_a_false_claim_is_refuted_with_its_exact_probability(options, size, probability, capsys):
    found = confirmed(bl.refute(**options), capsys)
    assert (found.n, found.m) == size and probability in (None, found.probability)


def test_a_counterexample_is_one_of_the_learner_itself():
    found = bl.refute("train_risk + 0.6", learner=bl.Spreading(), n=6, m=3, delta=0.1).counterexamples
    on_a_path = next(each for each in found if "a path" in each.predictor)
    labels, failures = np.array(on_a_path.labels), 0
    for train in map(list, itertools.combinations(range(6), 3)):
        shown = [int(label) if row in train else None for row, label in enumerate(labels)]
        wrong = bl.predict(bl.Pool(graph=np.eye(6, k=1) + np.eye(6, k=-1), y=shown), bl.Spreading()).labels != labels
        failures += np.delete(wrong, train).mean() > wrong[train].mean() + 0.6
    assert on_a_path.probability == Fraction(int(failures), 20)


def test_true_claims_stand():
    for side in ("upper", "lower"):
        assert not bl.refute("loo_risk", sense="expectation", side=side, target="one fewer", max_n=6).refuted
    assert not bl.refute("train_risk", sense="expectation").refuted
    assert not bl.refute("realizable_vc_mean").refuted


def test_the_stability_bound_stands_where_it_says_something():
    assert not bl.refute("stability", max_n=6).refuted
    assert "constant" in bl.refute("train_risk + beta + sqrt(ln(1/delta)/m)/2").smallest.predictor


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"claim": "serfling", "learner": bl.Harmonic()}, 'assumes="learner"'),
        ({"claim": "loo_risk", "max_n": 11}, "up to 10 points"),
        ({"claim": "loo_risk", "learner": bl.KernelRidge()}, "deterministic classifier"),
        ({"claim": "loo_risk", "learner": lambda X, train, y, seed: y}, "deterministic classifier"),
        ({"claim": "vc_dim/m", "learner": bl.Harmonic(), "max_n": 3}, "it needs vc_dim"),
        ({"claim": "loo_risk", "where": "m > 20", "max_n": 3}, "never hold"),
    ],
)
def test_what_it_cannot_search_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.refute(**options)


def test_the_command_takes_a_learner_and_a_sense(cli):
    outcome = cli("refute", "loo_risk", "--sense", "expectation", "--learner", "1nn")
    assert outcome.code == 1 and "NearestNeighbor() on a path" in outcome.out and "1 > 0.6667" in outcome.out


def test_the_script_takes_equality_for_no_violation(capsys):
    found = bl.refute(bl.formula_bound("loo_risk + 2/3", where="u >= 3"), learner=bl.Harmonic(), delta=0.05)
    exec(found.script, {})
    assert capsys.readouterr().out.split()[0] == "0.1"


def test_a_learner_that_does_not_repeat_itself_is_refused():
    rng = np.random.default_rng(0)

    def noisy(X, train, y_train):
        return rng.integers(2, size=len(X))

    with pytest.raises(bl.InputError, match="did not repeat a fit"):
        bl.refute(bl.formula_bound("0.5", assumes="learner", sense="expectation"), learner=noisy)


def test_sizes_that_a_learner_refuses_are_skipped_and_said_to_be():
    def needs_three(X, train, y_train):
        if len(train) < 3:
            raise ValueError("too few labels")
        return np.zeros(len(X), int)

    claim = bl.formula_bound("loo_risk + 1")
    assert "that the learner takes" in bl.refute(claim, learner=needs_three, max_n=5).searches[0].description
    with pytest.raises(bl.InputError, match="too few labels"):
        bl.refute(claim, learner=needs_three, max_n=4)

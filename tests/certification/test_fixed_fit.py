import itertools
import json

import numpy as np
import pytest

import boundlab as bl

POOL = bl.moons(300, noise=0.3, gap=-0.5).subset(np.arange(200))
DESIGN, NEAREST = bl.PerClass(20, held_out=60), bl.NearestNeighbor()


def errors(found, pool=POOL):
    return int((found.labels != pool.y)[found.test].sum())


def test_the_level_holds_over_every_hold_out_after_a_skewed_fit():
    pool = bl.Pool(np.arange(14.0), [0, 1, 1, 0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1])
    options = {"train": [0, 13], "delta": 0.45}
    found = [
        bl.certify(pool, NEAREST, held_out=list(rows), **options) for rows in itertools.combinations(range(1, 13), 5)
    ]
    assert 0.3 < np.mean([errors(each, pool) > each.max_errors for each in found]) <= 0.45


def test_a_design_certifies_the_first_split_of_its_run():
    run = bl.simulate(POOL, NEAREST, design=DESIGN, splits=1, seed=3)
    found = bl.certify(POOL, NEAREST, design=DESIGN, seed=3)
    assert (found.held_out_errors, errors(found), found.u) == (run.train_errors[0], run.test_errors[0], 100)
    assert (found.fixed_rows.tolist(), found.route, found.warnings) == (sorted(run.train(0)[:40]), "hold-out", ())
    assert found.bound == pytest.approx(bl.bounds.hypergeometric(m=60, u=100, delta=0.05, train_risk=run.train_risk[0]))
    assert bl.certify(POOL, NEAREST, design=DESIGN, seed=3, tried=20).bound > found.bound


def test_only_the_fitted_and_the_held_out_labels_are_needed():
    digits = bl.load("digits")
    fitted, held = DESIGN.split(digits)
    partly = bl.Pool(digits.X, np.where(np.isin(np.arange(digits.n), np.r_[fitted, held]), digits.y, None))
    with pytest.raises(bl.InputError, match="exactly 20 of each.*--held-out"):
        bl.certify(partly, NEAREST, train=fitted)
    assert bl.certify(partly, NEAREST, held_out=held).statement == bl.certify(digits, NEAREST, design=DESIGN).statement
    with pytest.raises(bl.InputError, match="held-out rows have exactly 20 of each"):
        bl.certify(partly, NEAREST, held_out=fitted)
    with pytest.raises(bl.InputError, match="needs every label"):
        bl.certify(partly, NEAREST, train=fitted, held_out=10)


def test_the_held_out_rows_are_independent_of_fitted_rows_that_had_the_same_seed():
    beside = []
    for seed in range(200):
        [row] = bl.simulate(POOL, NEAREST, m=1, splits=1, seed=seed).train(0)
        beside.append(abs(bl.certify(POOL, NEAREST, train=[row], held_out=1, seed=seed).held_out[0] - row) <= 1)
    assert sum(beside) < 10


def test_a_model_that_saw_the_held_out_labels_pays_for_its_disagreements():
    plain, refit = (bl.certify(POOL, NEAREST, design=DESIGN, model=model) for model in (None, "refit"))
    assert refit.max_errors - plain.max_errors == (plain.labels != refit.labels)[plain.test].sum() > 0
    assert bl.certify(POOL, NEAREST, design=DESIGN, model=refit.labels).max_errors == refit.max_errors


def test_a_public_split_may_be_fitted_on_and_never_scored_on():
    cora = bl.load("cora")
    for options in ({"train": "train"}, {"train": "val"}, {"train": "train", "held_out": "val"}):
        with pytest.raises(bl.InputError, match="fixed public split"):
            bl.certify(cora, bl.Harmonic(), **options)
    found = bl.certify(cora, bl.Harmonic(), train="train", held_out=500)
    assert (found.u, found.held_out.min() >= 140, found.unreached > 0) == (2068, True, True)
    assert errors(found, cora) <= found.max_errors < 0.4 * found.u


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": bl.PerClass(20)}, "holds no uniform rows out"),
        ({"design": DESIGN, "train": [0]}, "draws its own rows"),
        ({"design": DESIGN, "fit_size": 9}, "one hold-out"),
        ({"train": [0, 199], "held_out": [0, 5]}, "share no row with train"),
        ({"train": [0, 199], "held_out": 198}, "leave one of the other 198 rows"),
        ({"held_out": 20}, "All 200 rows are labeled"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.certify(POOL, NEAREST, **options)


def test_the_command_needs_no_promise_about_rows_that_it_draws(cli):
    command = ["certify", "cora", "--learner", "poisson"]
    found = json.loads(cli(*command, "--per-class", "20", "--held-out", "500", "--json").out)
    assert found["bound"] == bl.certify(bl.load("cora"), bl.Poisson(), design=bl.PerClass(20, held_out=500)).bound
    assert "of these 2,068 are wrong" in cli(*command, "--held-out", "500").out
    assert "pass --uniform" in cli(*command, "--held-out", "val").err
    assert "fixed public split" in cli(*command, "--held-out", "val", "--uniform").err
    assert "--held-out 500" in cli(*command, "--per-class", "20").err

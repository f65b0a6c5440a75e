import numpy as np
import pandas as pd
import pytest

import boundlab as bl
from tests.cases import DATA

GNN = DATA / "w04_gnn.csv"


@pytest.fixture
def pool_file(tmp_path):
    moons = bl.load("two-moons")
    label = np.where(np.random.default_rng(0).random(200) < 0.4, np.where(moons.y == 1, "+1", "-1"), "")
    pd.DataFrame({"x1": moons.X[:, 0], "x2": moons.X[:, 1], "label": label}).to_csv(tmp_path / "a.csv", index=False)
    return tmp_path / "a.csv"


def test_the_split_must_be_affirmed(cli):
    done = cli("certify", GNN)
    assert done.code == 2 and "--uniform" in done.err and "--tried" in done.err and not done.out


def test_predictions_file(cli):
    done = cli("certify", GNN, "--uniform")
    assert done.out.startswith("At most 25 of these 120 are wrong, with probability 95% over the split.")
    assert cli("certify", GNN, "--uniform", "--tried", 20, "--json").json()["max_errors"] > 25


@pytest.mark.parametrize("refit", [False, True])
def test_pool_and_learner(cli, pool_file, refit):
    out = pool_file.with_name("labels.csv")
    done = cli("certify", pool_file, "--uniform", "--sigma", 0.3, "--json", "--out", out, *["--refit"] * refit)
    cert = bl.certify(bl.load(pool_file), bl.Harmonic(bl.RBF(sigma=0.3)), model="refit" if refit else None)
    assert done.json() == cert.to_dict()
    assert pd.read_csv(out, dtype=str)["label"].tolist() == [f"{label:+d}" for label in cert.labels[cert.test]]


def test_options_of_the_other_route_are_refused(cli, pool_file):
    for arguments, message in [
        ((GNN, "--refit"), "--refit is for a pool"),
        ((GNN, "--learner", "1nn", "--test", "val"), "--test is for a file of predictions"),
        ((GNN, "--bound", "hoeffding_fpc"), "proved"),
        ((pool_file, "--learner", "1nn", "--classes", "1,-1"), "not a uniform draw"),
        ((pool_file,), "--learner"),
        ((pool_file, "--learner", "1nn", "--out", pool_file), "must not replace"),
    ]:
        done = cli("certify", *arguments, "--uniform")
        assert done.code == 2 and message in done.err


def test_plan(cli, tmp_path):
    done = cli("plan", "--n", 10_000, "--target", 0.05, "--risk", 0.02, "--json", "--figure", tmp_path / "plan.pdf")
    assert done.json() == bl.plan(n=10_000, target=0.05, risk=0.02).to_dict() and (tmp_path / "plan.pdf").exists()


def test_skewed_classes_stop_a_certificate_unless_allowed(cli, tmp_path):
    x = np.random.default_rng(0).permutation(400)
    label = np.where((x < 100) | (x % 50 == 0), np.where(x < 200, "a", "b"), "")
    pd.DataFrame({"x": x + 0.5, "label": label}).to_csv(pool := tmp_path / "pool.csv", index=False)
    arguments = ("certify", pool, "--learner", "1nn", "--uniform", "--out", out := tmp_path / "labels.csv", "--json")
    refused = cli(*arguments)
    assert (refused.code, refused.out) == (2, "") and "--allow-skew" in refused.err and not out.exists()
    assert "shares" in cli(*arguments, "--allow-skew").json()["warnings"][0]

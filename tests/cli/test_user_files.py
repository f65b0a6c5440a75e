"""file.py:name on the command line."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import boundlab as bl

MINE = """
from __future__ import annotations
import dataclasses
import numpy as np
import boundlab as bl
from sklearn.linear_model import Ridge
from my_settings import SLACK

print("loading")
model = Ridge(0.1)

def nearest(X, train, y_train):
    from my_distances import squared
    return y_train[squared(X, X[train]).argmin(axis=1)]

def linear(A, B):
    return A @ B.T

@dataclasses.dataclass
class Batched:
    randomized: bool = False
    def prepare(self, pool):
        return lambda train, y_train, seeds: [nearest(pool.X, *split) for split in zip(train, y_train)]

@bl.bound(assumes="fixed predictor")
def ours(*, train_risk, slack=SLACK):
    return train_risk + slack

@bl.bound(assumes="fixed predictor")
def rate(*, m, train_risk, constant):
    return train_risk + constant / m**0.5

if __name__ == "__main__":
    raise SystemExit("run as a script")
"""
SMALL = ("two-moons", "--m", 10, "--splits", 30, "--json")


@pytest.fixture(autouse=True)
def own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "code").mkdir()
    (folder / "mine.py").write_text(MINE)
    (folder / "my_settings.py").write_text("SLACK = 0.25")
    (folder / "my_distances.py").write_text("def squared(A, B): return ((A[:, None] - B) ** 2).sum(axis=2)")
    return folder


@pytest.mark.parametrize("name", ["nearest", "Batched"])
def test_check_takes_a_learner_and_a_bound(cli, name):
    outcome = cli("check", *SMALL, "--learner", f"code/mine.py:{name}", "--bounds", "serfling,code/mine.py:ours")
    built_in = cli("check", *SMALL, "--learner", "1nn", "--bounds", "serfling,train_risk+0.25").json()
    assert [row["mean_bound"] for row in outcome.json()["bounds"]] == [row["mean_bound"] for row in built_in["bounds"]]
    assert outcome.json()["bounds"][-1]["name"] == "ours"
    assert outcome.err.count("loading") == 1


def test_every_command_that_takes_a_bound(cli):
    assert cli("show", "code/mine.py:ours", "--json").json()["status"] == "conjectured"
    assert cli("bound", "code/mine.py:ours", "--train-risk", 0.5, "--json").json()["value"] == 0.75
    assert cli("refute", "code/mine.py:ours", "--max-n", 6, "--sparse-n", 6, "--small-n", 2).code == 1
    assert "ours:slack=2" in cli("compare", "serfling,code/mine.py:ours:slack=2", "--m", "10,20").out
    assert cli("calibrate", "code/mine.py:rate", *SMALL, "--learner", "code/mine.py:nearest").json()["constant"] > 0
    refused = cli("certify", "two-moons", "--uniform", "--learner", "1nn", "--bound", "code/mine.py:ours")
    assert "needs a proved bound" in refused.err


def test_a_list_of_learners_shows_no_folder(cli, own):
    outcome = cli("sweep", *SMALL, "--learner", f"harmonic,{own}/mine.py:nearest", "--knn", 5)
    assert "mine.py:nearest" in outcome.out
    assert own.parent.name not in outcome.out
    assert "not an option" in cli("check", *SMALL, "--learner", "code/mine.py:nearest", "--alpha", 0.5).err


def test_a_regressor_a_kernel_and_a_range(cli):
    pool = bl.load("diabetes")
    np.savez("part.npz", X=pool.X, y=np.where(np.random.default_rng(0).random(pool.n) < 0.5, pool.y, np.nan))
    certify = ("certify", "part.npz", "--uniform", "--json", "--learner")
    assert 3000 < cli(*certify, "code/mine.py:model", "--clip", "0,400", "--out", "y.csv").json()["bound"] < 40_000
    own, built_in = (
        cli(*certify, "kernel-ridge", "--ridge", 2, "--clip", "-400,400", "--kernel", kernel).json()["labels"]
        for kernel in ("code/mine.py:linear", "linear")
    )
    assert own == pytest.approx(built_in)
    assert "two ends" in cli(*certify, "kernel-ridge", "--clip", "400").err


def test_workers_get_the_definitions_and_the_files_beside_them():
    learners = "code/mine.py:nearest,code/mine.py:Batched"
    command = [sys.executable, "-m", "boundlab", "sweep", *map(str, SMALL), "--learner", learners, "--jobs", "2"]
    done = subprocess.run([*command, "--rows", "--table", "rows.csv"], capture_output=True, text=True, check=True)
    assert (done.stdout + done.stderr).count("loading") == 1
    assert json.loads(done.stdout)
    rows = np.genfromtxt("rows.csv", delimiter=",", names=True, usecols=("split", "test_risk"))
    expected = bl.simulate(bl.load("two-moons"), bl.NearestNeighbor(), m=10, splits=30).test_risk
    assert rows["test_risk"].tolist() == pytest.approx(2 * expected.tolist())


@pytest.mark.parametrize(
    ("file", "old", "new"), [("mine.py", "argmin", "argmax"), ("my_distances.py", "** 2", "** 44")]
)
def test_a_stored_run_notices_an_edit(cli, own, file, old, new):
    check = ("check", *SMALL, "--learner", "code/mine.py:nearest", "--bounds", "serfling", "--out", "run")
    assert cli(*check).json() == cli(*check).json()
    assert cli("replay", "run", "two-moons", "--learner", "code/mine.py:nearest", "--split", 3, "--json").json()[
        "matches"
    ]
    (own / file).write_text((own / file).read_text().replace(old, new))
    refused = cli(*check)
    assert refused.code == 2
    assert "edited" in refused.err or "other code" in refused.err


def test_an_edited_bound_is_judged_again(cli, own):
    check = ("check", *SMALL, "--learner", "1nn", "--bounds", "code/mine.py:ours", "--out", "run")
    before = cli(*check).json()["bounds"][0]["mean_bound"]
    (own / "mine.py").write_text(MINE.replace("train_risk + slack", "train_risk + slack + 1"))
    assert cli(*check).json()["bounds"][0]["mean_bound"] == pytest.approx(before + 1)


def test_files_of_one_name_stay_apart_and_hide_no_library(cli):
    for slack in (1, 2):
        Path(f"v{slack}").mkdir()
        Path(f"v{slack}/json.py").write_text(f"import boundlab\nf = boundlab.formula_bound('{slack}', name='f')")
    rows = cli("check", *SMALL, "--bounds", "v1/json.py:f,v2/json.py:f").json()["bounds"]
    held_out = [(row["name"], row["mean_bound"]) for row in rows if row["route"] == "hold-out"]
    assert held_out == [("v1/json.py:f", 1), ("v2/json.py:f", 2)]
    assert sys.modules["json"] is json


def test_two_folders_cannot_supply_one_module(cli):
    Path("other.py").write_text(MINE)
    Path("my_settings.py").write_text("SLACK = 0.5")
    assert "has a my_settings too" in cli("compare", "code/mine.py:ours", "other.py:ours").err


@pytest.mark.parametrize(
    ("source", "argument", "message"),
    [
        ("", "absent.py:fit", "There is no file absent.py"),
        ("fit = 1", "bad.py", "as in bad.py:NAME"),
        ("fits = 1", "bad.py:fit", "defines no 'fit'. Did you mean 'fits'?"),
        ("\ndef fit(:", "bad.py:fit", "line 2 of bad.py has a syntax error"),
        ("\n\n1 / 0", "bad.py:fit", "line 3 raised ZeroDivisionError"),
        ("import not_there", "bad.py:fit", "No module named 'not_there'"),
        ("raise SystemExit(0)", "bad.py:fit", "__main__"),
        ("class A:\n  def __init__(self, k): ...", "bad.py:A", "A() of bad.py failed"),
        ("fit = 1", "bad.py:fit", "got "),
    ],
)
@pytest.mark.parametrize("option", ["--learner", "--bounds"])
def test_a_file_that_fails_is_bad_input(cli, option, source, argument, message):
    Path("bad.py").write_text(source)
    outcome = cli("check", *SMALL, option, argument)
    assert outcome.code == 2
    assert message in outcome.err


def test_only_an_argument_runs_a_file(cli):
    Path("marks.py").write_text("open('ran', 'w').close()\nf = 1")
    pool = bl.moons(30)
    pool.name = "marks.py:f"
    with pytest.raises(bl.InputError):
        bl.check(pool, "marks.py:f", m=5)
    with pytest.raises(bl.InputError):
        bl.bounds.get("marks.py:f")
    named = bl.formula_bound("train_risk + 1", name="marks.py:f")
    bl.check(pool, bl.NearestNeighbor(), m=5, splits=5, bounds=[named], out="run")
    assert "marks.py:f" in cli("report", "run").out
    assert not Path("ran").exists()
    cli("show", "marks.py:f")
    assert Path("ran").exists()

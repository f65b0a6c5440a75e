import pandas as pd
import pytest

import boundlab as bl


def test_a_sweep_is_compared_with_its_baseline_stored_and_redrawn(cli, tmp_path):
    options = ("--learner", "harmonic,spreading", "--m", "4,10", "--vary", "sigma=0.3,1", "--splits", 30, "--json")
    found = cli("sweep", "two-moons", *options, "--out", tmp_path / "run", "--rows", "--table", tmp_path / "rows.csv")
    runs = {(row["learner"], row["sigma"], row["m"]): row for row in found.json()["runs"]}
    table = bl.sweep(bl.load("two-moons"), bl.Spreading(bl.RBF(1)), m=10, splits=30, baseline=True)
    assert len(runs) == 8 and len(pd.read_csv(tmp_path / "rows.csv")) == 8 * 30
    assert runs["spreading", 1, 10]["difference"] == pytest.approx((table.test_risk - table.baseline_risk).mean())
    assert cli("report", tmp_path / "run", "--json", "--figure", tmp_path / "sweep.svg").out == found.out
    assert (tmp_path / "sweep.svg").exists()


def test_several_pools_without_a_baseline(cli, tmp_path):
    options = ("--learner", "1nn", "--m", 9, "--splits", 5, "--no-baseline", "--figure", tmp_path / "pools.png")
    outcome = cli("sweep", "wine", "two-moons", *options)
    assert outcome.code == 0 and "wine" in outcome.out and "two-moons" in outcome.out and "baseline" not in outcome.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--m", "4,ten"), "m must be a number"),
        (("--m", 4, "--vary", "sigma"), "--vary names"),
        (("--m", 4, "--vary", "sigma=1"), "not a parameter of 1nn"),
        (("--m", 4, "--rows"), "Add --table"),
        ((), "m, the number"),
    ],
)
def test_bad_input_exits_with_2(cli, options, message):
    outcome = cli("sweep", "two-moons", "--learner", "1nn", *options)
    assert outcome.code == 2 and message in outcome.err

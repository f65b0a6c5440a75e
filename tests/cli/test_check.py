import pytest

import boundlab as bl

CHECK = ("check", "wine", "--learner", "1nn", "--m", 30, "--bounds", "serfling,growth")


def test_json_is_the_python_report_whatever_the_workers(cli):
    found = cli(*CHECK, "--splits", 300, "--seed", 4, "--delta", 0.1, "--jobs", 2, "--json").json()
    report = bl.check(bl.load("wine"), bl.NearestNeighbor(), m=30, splits=300, seed=4, delta=0.1, bounds="serfling")
    assert found["mean_test_risk"] == report.mean_test_risk
    assert found["bounds"][0]["mean_bound"] == report["serfling"].mean_bound
    assert [(row["name"], row["route"], row["violations"], row["splits"]) for row in found["bounds"]][:3] == [
        ("serfling", "hold-out", report["serfling"].violations, 300),
        ("serfling", "hold-out reference", report["serfling", "hold-out reference"].violations, 300),
        ("growth", "reference", 0, 300),
    ]


def test_a_named_split_gets_no_verdict(cli):
    outcome = cli("check", "two-moons", "--learner", "1nn", "--splits", "chapter", "--bounds", "serfling")
    assert outcome.code == 0 and "not affirmed as uniform" in outcome.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--splits", "many"), "splits must be one of"),
        (("--splits", -3), "at least 1"),
        (("--splits", "all"), "Sample them"),
        (("--jobs", 0), "jobs must"),
        (("--figure", "plot.gif"), ".pdf"),
    ],
)
def test_bad_input_exits_with_2_and_makes_no_folder(cli, tmp_path, options, message):
    outcome = cli(*CHECK, *options, "--out", tmp_path / "run")
    assert outcome.code == 2 and message in outcome.err and not outcome.out and not (tmp_path / "run").exists()

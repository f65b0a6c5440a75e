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


STUDY = ("check", "wine", "moons:60", "--learner", "1nn,harmonic", "--m", "10,30", "--bounds", "serfling,growth")


def test_lists_give_the_python_study(cli):
    found = cli(*STUDY, "--delta", "0.05,0.1", "--splits", 30, "--json").json()
    learners = {"1nn": bl.NearestNeighbor(), "harmonic": bl.Harmonic()}
    options = {"m": [10, 30], "delta": [0.05, 0.1], "splits": 30, "bounds": ["serfling", "growth"]}
    frame = bl.check(["wine", "moons:60"], learners, **options).to_frame()
    columns = ["pool", "learner", "m", "delta", "route", "mean_bound"]
    assert [[row[name] for name in columns] for row in found["rows"]] == frame[columns].to_numpy().tolist()


def test_report_redraws_a_study_to_the_byte(cli, tmp_path):
    def outputs(name):
        return "--route", "hold-out", "--figure", tmp_path / f"{name}.pdf", "--table", tmp_path / f"{name}.tex"

    made = cli(*STUDY, "--splits", 30, "--out", tmp_path / "run", *outputs("made"), "--bib", tmp_path / "made.bib")
    again = cli("report", tmp_path / "run", *outputs("again"))
    assert made.code == again.code == 0 and made.out == again.out and "hold-out fit" in made.out
    for suffix in ("pdf", "tex", "plot-data.csv"):
        assert (tmp_path / f"made.{suffix}").read_bytes() == (tmp_path / f"again.{suffix}").read_bytes()
    assert "serfling1974" in (tmp_path / "made.bib").read_text()
    assert cli("report", tmp_path / "run", "--all").out.count("By hold-out:") == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*STUDY, "--m", "10,x"), "--m"),
        ((*STUDY, "--delta", "0.1,y"), "--delta"),
        ((*STUDY, "--route", "holdout"), "--route must be one of"),
        ((*CHECK, "--route", "hold-out"), "--route is for a study"),
    ],
)
def test_bad_lists_exit_with_2(cli, arguments, message):
    outcome = cli(*arguments)
    assert outcome.code == 2 and message in outcome.err and not outcome.out

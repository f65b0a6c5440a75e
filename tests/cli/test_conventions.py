"""What holds for every command."""

import pytest
import typer

import boundlab as bl
from boundlab.cli.main import app

COMMANDS = typer.main.get_command(app).commands
TWINS = {name: getattr(bl, name) for name in ("check", "calibrate", "sweep", "certify", "plan", "refute", "predict")}
POOL = "x,label\n0,a\n1,a\n5,b\n6,b\n"


def test_help_lists_every_command_with_a_whole_summary(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = cli("--help").out.partition("Commands:\n")[2].splitlines()
    assert [line.split()[0] for line in lines] == list(COMMANDS)
    assert all(line.endswith(".") and not line.endswith("...") for line in lines)


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_takes_json_and_explains_its_options(name):
    options = {option.opts[0]: option for option in COMMANDS[name].params}
    assert "--json" in options and all(option.help for option in options.values())


@pytest.mark.parametrize("name", TWINS)
def test_defaults_are_those_of_python(name):
    python = TWINS[name].__kwdefaults__
    shown = {option.name: option.default for option in COMMANDS[name].params if option.default is not None}
    differing = {key for key in shown.keys() & python.keys() if str(shown[key]) != str(python[key])}
    assert differing == {"certify": {"uniform"}, "sweep": {"baseline"}}.get(name, set())


@pytest.mark.parametrize("command", ["check", "sweep", "spectrum"])
def test_the_data_of_a_figure_never_replaces_the_pool(cli, tmp_path, command):
    (pool := tmp_path / "a.plot-data.csv").write_text(POOL)
    outcome = cli(command, pool, "--m", 2, "--figure", tmp_path / "a.pdf")
    assert outcome.code == 2 and "must not replace an input" in outcome.err and pool.read_text() == POOL


@pytest.mark.parametrize("command", [["sweep"], ["calibrate", "stlc_vc_rate"]])
def test_a_table_never_replaces_one_of_several_pools(cli, tmp_path, command):
    (pool := tmp_path / "pool.csv").write_text(POOL)
    outcome = cli(*command, "two-moons", pool, "--m", 2, "--table", pool)
    assert outcome.code == 2 and "must not replace an input" in outcome.err and pool.read_text() == POOL


def test_sizes_may_have_an_exponent(cli):
    found = cli("bound", "serfling", "--m", "1e3", "--u", "2.5e6", "--train-risk", 0, "--json").json()
    assert found["value"] == bl.bounds.serfling(m=1000, u=2_500_000, delta=0.05, train_risk=0)


def test_each_learner_of_a_sweep_gets_the_options_that_it_takes(cli):
    shared = ("sweep", "two-moons", "--m", 4, "--splits", "2e1", "--json")
    options = ("--sigma", 1, "--alpha", 0.5)
    together = cli(*shared, "--learner", "1nn,spreading", *options).json()["runs"]
    alone = bl.simulate(bl.load("two-moons"), bl.Spreading(bl.RBF(1), alpha=0.5), m=4, splits=20)
    assert together[1]["test_risk"] == pytest.approx(alone.test_risk.mean())


def test_the_decimal_mark_reaches_eigenvalues_and_predictions(cli, tmp_path):
    (values := tmp_path / "values.txt").write_text("0,5\n0,25\n0,125\n0,125\n")
    assert cli("spectrum", values, "--decimal", ",", "--m", 2, "--u", 2, "--json").json()["trace"] == 1
    rows = ["label logit_0 logit_1 split", "0 1,250 1,125 val", "1 2,250 1,125 val", "1 1,250 3,125 test"]
    (scores := tmp_path / "scores.tsv").write_text("\n".join(rows).replace(" ", "\t"))
    assert "--decimal ," in cli("certify", scores, "--uniform").err
    assert cli("certify", scores, "--uniform", "--decimal", ",", "--json").json()["held_out_errors"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bound serfling --m 10 --u 10 --train-risk 0 --log-labelings 1,2", "one number"),
        ("plan --n 10.5 --target 0.1 --risk 0", "whole number"),
        ("graph two-moons --train chapter", "--max-sweeps"),
        ("spectrum values.txt --m 1 --u 1 --ignore a", "--ignore is for a pool"),
        ("certify digits --uniform", "--learner"),
        ("certify dirty.csv --uniform", "'oops'"),
        ("sweep two-moons --m 4 --learner 1nn,harmonic --alpha 0.5", "--alpha is not an option"),
    ],
)
def test_bad_input_names_its_cause(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "values.txt").write_text("0.75\n0.25\n")
    (tmp_path / "dirty.csv").write_text("label,pred,split\n0,0,val\n1,oops,val\n1,1,test\n")
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out) == (2, "") and message in outcome.err


@pytest.mark.parametrize(
    "arguments",
    [
        "bound serfling --m 10 --u 10 --train-risk 0",
        "compare --m 100 --u 100 --train-risk 0.1 --vc-dim 3",
        "refute serfling",
        "check two-moons --learner erm --m 40",
        "calibrate stlc_vc_rate two-moons --learner erm --m 20",
        "plan --n 1000 --target 0.1 --risk 0.02 --tried 5",
        "certify two-moons --learner 1nn --uniform",
    ],
)
def test_a_delta_that_would_overflow_is_refused(cli, arguments):
    outcome = cli(*arguments.split(), "--delta", "5e-324")
    assert outcome.code == 2 and "delta must be at least 1e-300" in outcome.err

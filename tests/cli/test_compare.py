import pytest

import boundlab as bl


def test_no_arguments_give_a_table_with_crossings(cli):
    assert cli("compare").out.startswith("The tightest bound is hoeffding_kl throughout.")
    outcome = cli("compare", "--all")
    assert outcome.code == 0
    assert all(word in outcome.out for word in ("exact", "serfling", "vacuous", "Crossing"))


def test_json_has_the_values_of_the_library_and_null_in_gaps(cli):
    found = cli("compare", "serfling,pac_bayes_dstar", "--m", "10,100", "--u", 50, "--train-risk", 0.1, "--json").json()
    assert found["bounds"][0]["values"] == bl.bounds.serfling(m=[10, 100], u=50, delta=0.05, train_risk=0.1).tolist()
    assert found["bounds"][1]["values"][0] is None


@pytest.mark.parametrize(
    ("option", "text", "values"),
    [("m", "10:1e4:4", [10, 100, 1000, 10_000]), ("m", "2:4", [2, 3, 4]), ("train_risk", "0:0.5:3", [0, 0.25, 0.5])],
)
def test_ranges(cli, option, text, values):
    assert cli("compare", "--" + option.replace("_", "-"), text, "--json").json()["points"][option] == values


def test_settings_for_one_bound_and_for_all(cli):
    sizes = ["--m", 250, "--n", 500, "--train-risk", 0.2, "--target", "pool"]
    found = cli("compare", "pac_bayes", "pac_bayes:divergence=dstar", "--set", "kl=5", *sizes, "--json").json()
    assert [bound["values"][0] for bound in found["bounds"]] == pytest.approx([0.316177, 0.302691], abs=1e-6)


def test_a_typed_formula_joins_the_default_bounds(cli):
    found = cli("compare", "--formula", "exp(-2*m*eps^2)", "--json").json()["bounds"]
    assert (found[0]["status"], found[1]["name"]) == ("conjectured", "hoeffding")
    assert found[0]["values"] == pytest.approx(found[1]["values"])


def test_files(cli, tmp_path):
    files = {"--figure": tmp_path / "a.pdf", "--table": tmp_path / "a.tex", "--bib": tmp_path / "a.bib"}
    assert cli("compare", "--vc-dim", 3, *(word for pair in files.items() for word in pair)).code == 0
    assert files["--figure"].read_bytes().startswith(b"%PDF")
    assert all(word in files["--table"].read_text() for word in ("STLC VC", "vacuous", "population risk"))
    assert "begin2014" in files["--bib"].read_text()


@pytest.mark.parametrize(
    "arguments",
    [
        ["--m", "ten"],
        ["--m", "1:2:3:4"],
        ["--m", "1:inf"],
        ["--m", "1:9:1e9"],
        ["--m", ""],
        ["--set", "kl"],
        ["--set", "bounds=1"],
        ["--set", "m=many"],
        ["pac_bayes:dstar"],
        ["pac_bayes", "--set", "kl=many"],
        ["--formula", "open(m)"],
        ["growth_rate", "--vc-dim", "3"],
    ],
)
def test_bad_input_is_one_message(cli, arguments):
    outcome = cli("compare", *arguments)
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_a_bound_with_its_own_kl_is_not_said_to_be_for_one_predictor(cli):
    plain, given = (cli("compare", "pac_bayes_dstar", "--m", "50,100", *kl).out for kl in ((), ("--set", "kl=5")))
    assert "of one fixed predictor" in plain and "takes no account" not in plain
    assert "of one fixed predictor" not in given and "takes no account of kl" in given

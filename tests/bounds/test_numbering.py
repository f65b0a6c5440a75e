import math
import re
import runpy
import shlex
from pathlib import Path

import pytest

import boundlab as bl
from boundlab import auditing
from boundlab.bounds.numbering import ITEMS

ROOT = Path(__file__).parents[2]
CLAIMS = auditing.items("chapter") | auditing.items("stlc")


@pytest.mark.parametrize(
    ("name", "spellings"),
    [
        ("growth", ["61.1", "Eq. 61.1", "eq61.1", "Equation (61.1)", "(61.1)", " EQ  61.1 ", 61.1]),
        ("stlc_vc", ["V.1", "v.1", "Theorem V.1", "thm v.1", "Thm. V.1", "STLC Theorem V.1"]),
        ("stlc_concentration", ["IV.1"]),
        ("stlc_localized", ["IV.2"]),
        ("stlc_excess", ["IV.4"]),
        ("stlc_kernel", ["V.2"]),
        ("hoeffding_fpc", ["61.2.1", "Section 61.2.1"]),
    ],
)
def test_a_number_stands_for_its_bound(name, spellings):
    assert {bl.bounds.get(text).name for text in spellings} == {name}


@pytest.mark.parametrize(("formula", "value"), [("0.5", 0.5), ("1.0", 1), ("1", 1), ("61.1 / 100", 0.611)])
def test_arithmetic_stays_arithmetic(formula, value):
    assert bl.bounds.get(formula)() == pytest.approx(value)


def test_a_number_is_taken_wherever_a_name_is():
    report = bl.check("two-moons", bl.ERM("stumps"), m=50, splits=20, bounds=["Eq. 61.1"])
    assert report["61.1"] is report["growth"]
    compared = bl.compare(["61.1", "V.1"], m=[100, 200], u=400, vc_dim=3)
    assert compared["thm v.1"] is compared["stlc_vc"]
    assert bl.bounds.evaluate("61.1", m=9, u=9, train_risk=0, vc_dim=2).name == "growth"
    assert bl.refute("61.2.1", max_n=6, sparse_n=0).refuted
    assert bl.bibtex("V.1") == bl.bibtex("stlc_vc")


def test_a_label_that_looks_like_a_number_is_a_label():
    compared = bl.compare({"Theorem 3.2": "serfling", "61.1": "hoeffding"}, also="growth", m=[100, 200], u=400)
    plain = bl.compare(["serfling", "hoeffding"], m=[100, 200], u=400)
    assert compared["Theorem 3.2"].tolist() == plain["serfling"].tolist()
    assert compared["61.1"].tolist() == plain["hoeffding"].tolist() != compared["growth"].tolist()


def test_calibrate_takes_the_rate_of_a_theorem():
    pool = bl.load("two-moons")
    by_number, by_name = (
        bl.calibrate(rate, pool, bl.ERM("stumps"), m=[20], splits=50) for rate in ("61.1", "growth_rate")
    )
    assert by_number.to_dict() == by_name.to_dict()


def test_show_gives_the_bound_and_its_other_forms(cli):
    shown = cli("show", "Theorem", "V.1").out
    assert shown.startswith(cli("show", "stlc_vc").out)
    assert "bl.bounds.stlc_realizable" in shown
    facts = cli("show", "61.1", "--json").json()
    assert (facts["name"], facts["numbered"]["bounds"]) == ("growth", ["growth", "growth_rate"])


def test_show_explains_what_is_not_a_bound(cli):
    outcome = cli("show", "Eq. 61.3")
    assert outcome.code == 0 and "bl.Harmonic" in outcome.out and "boundlab predict" in outcome.out
    assert cli("show", "Table 61.1", "--json").json()["numbered"]["kind"] == "Table"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("show 61.9", "knows no '61.9'.* Eq. 61.4"),
        ("show 3.2", "knows no '3.2'"),
        ("show IV.3", "knows no 'IV.3'.* Theorem IV.4"),
        ("show Lemma 2", "knows no 'Lemma 2'"),
        ("show Section 61.3", "Did you mean 'Eq. 61.3'"),
        ("show growth serfling", "one bound"),
        ("bound 61.3 --m 10 --u 10", "not a bound.*bl.Harmonic.*boundlab predict"),
        ("refute 61.2", "not a bound.*bl.TSVM"),
        ("compare 61.4", "not a bound.*bl.Spreading"),
        ("bound growth --vc-dim 3", r"growth needs m, u, train_risk\."),
        ("bound growth --m 9 --u 9 --train-risk 0", r"needs log_labelings \(or vc_dim\)\."),
    ],
)
def test_an_error_names_the_way_out(cli, command, message):
    outcome = cli(*command.split())
    assert outcome.code == 2 and re.search(message, outcome.err), outcome.err


def test_a_vc_dimension_gives_the_number_of_labelings(cli):
    value = cli(*shlex.split("bound growth --m 10 --u 10 --train-risk 0 --vc-dim 2 --json")).json()["value"]
    sauer = 1 + 20 + 190
    assert value == pytest.approx(bl.bounds.growth(m=10, u=10, delta=0.05, train_risk=0, log_labelings=math.log(sauer)))


@pytest.mark.parametrize("item", ITEMS, ids=lambda item: item.title)
def test_all_that_an_item_names_exists_and_its_commands_run(item, cli, tmp_path, monkeypatch):
    assert bl.bounds.numbered(item.title) is item
    assert set(item.bounds) <= set(bl.bounds.catalog())
    assert set(item.functions) <= set(bl.__all__)
    assert set(item.findings) <= set(CLAIMS)
    for file, name in (test.split("::") for test in item.tests):
        assert f"def {name}(" in (ROOT / "tests" / file).read_text()
    assert all((ROOT / "experiments" / f"{name}.py").exists() for name in item.figures)

    monkeypatch.chdir(tmp_path)
    for command in item.commands:
        program, *arguments = shlex.split(command)
        outcome = cli(*arguments)
        assert (program, outcome.code) == ("boundlab", 1 if arguments[0] == "refute" else 0), outcome.err


def test_the_command_that_checks_an_item_runs_its_findings(cli):
    item = bl.bounds.numbered("61.2")
    claims = cli(*item.audit_command.split()[1:], "--json").json()["claims"]
    assert tuple(claim["name"] for claim in claims) == item.findings


def test_each_finding_and_bound_that_cites_a_number_is_listed_under_it():
    for claim in CLAIMS.values():
        if claim.place.startswith(("Eq.", "Theorem", "Table")):
            assert claim.name in bl.bounds.numbered(claim.place).findings
    for name, bound in bl.bounds.catalog().items():
        if cited := re.match(r"(?:STLC's )?((?:Eq\.|Theorem) \w+\.\d+)", bound.summary):
            assert name in bl.bounds.numbered(cited[1]).bounds


def test_the_page_of_sources_is_the_table():
    page = runpy.run_path(str(ROOT / "docs" / "make_sources.py"))["page"]()
    assert page == (ROOT / "docs" / "sources.md").read_text(encoding="utf-8"), "run: python docs/make_sources.py"


def test_each_numbered_result_shows_a_formula():
    formulas = runpy.run_path(str(ROOT / "docs" / "make_sources.py"))["formulas"]
    assert [item.title for item in ITEMS if "```math" not in formulas(item)] == ["Table 61.1", "Figure 61.1"]

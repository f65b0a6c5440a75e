import re
from dataclasses import replace

import pytest

import boundlab as bl
from boundlab.bounds.sources import Source


def keys(text):
    return re.findall(r"^@\w+\{(.+),$", text, flags=re.MULTILINE)


def test_each_source_is_listed_once():
    assert keys(bl.bibtex(["serfling", bl.bounds.hoeffding], "serfling")) == ["hoeffding1963", "serfling1974"]


def test_a_report_cites_what_it_tested_and_no_more(report_of):
    untested, own = {"name": "hoeffding", "route": None}, {"name": "hypergeometric", "builtin": False}
    assert keys(bl.bibtex(report_of({}, untested, own))) == ["serfling1974"]


def test_a_comparison_cites_its_curves():
    cited = keys(bl.bibtex(bl.compare(["serfling"], m=[10, 20], u=50)))
    assert "serfling1974" in cited and "yang2026stlc" not in cited


def test_the_entries_name_their_authors_years_and_places():
    growth = bl.bibtex("growth")
    assert {"vapnik1998", "bardenet2015"} <= set(keys(growth)) and "vapnik1998" in keys(bl.bibtex("growth_rate"))
    assert "journal = {Bernoulli},\n  volume = {21},\n  number = {3},\n  pages = {1361--1385}," in growth
    assert "author = {Yingzhen Yang}" in bl.bibtex("stlc_vc")
    assert re.search(r"Yingzhen Yang.*year = \{2023\}", bl.bibtex("tlc_concentration"), re.DOTALL)


def test_the_whole_catalog_compiles(typeset):
    odd = Source("odd", ("Édouard Müller",), "100% of {a_b & $c", "example.org/a_b#c", 2020)
    entries = bl.bibtex(list(bl.bounds.catalog()), replace(bl.bounds.serfling, sources=(odd,)))
    text = " ".join(typeset("Text.", entries).split())
    assert len(re.findall(r"\[\d+\]", text)) == len(keys(entries)) > 5
    assert "100% of {a" in text and "Wassily Hoeffding" in text


@pytest.mark.parametrize(("used", "message"), [("serfing", "Did you mean"), (3, "got int")])
def test_bad_input_is_refused(used, message):
    with pytest.raises(bl.InputError, match=message):
        bl.bibtex(used)

"""Runs that a release stored open whole. Never write the fixtures again."""

import json

import numpy as np
import pytest

import boundlab as bl
from tests.cases import DATA

REPORTS = {
    1: ["class", "given", "enumerated", "kernel", "few-splits"],
    2: ["references", "per-class", "regression", "few-splits"],
    3: ["references", "per-class", "regression", "far-tails", "claims", "deep"],
}


def opened(version, name):
    folder = DATA / f"runs_format_{version}" / name
    return folder, bl.load_run(folder), json.loads((folder / "result.json").read_text())


def assert_same_rows(report, stored):
    for row, written in zip(report.rows, stored["rows"], strict=True):
        fields = {key: value for key, value in written.items() if key != "latex"}
        is_unresolved = row.route and not row.exact and row.splits * report.delta < 1
        if is_unresolved and "quantile_interval" not in fields:  # what they called a quantile was the largest
            assert fields.pop("quantile") == report.tested_against(row)[-1] >= row.quantile_interval[0]
            assert row.quantile is None
        assert json.loads(json.dumps({key: getattr(row, key) for key in fields})) == fields
    assert len(report.run) == stored["splits"] and all(row.key in str(report.in_full()) for row in report.rows)


def stored_risks(folder):
    return [risk for chunk in sorted(folder.glob("full-fit/*.npz")) for risk in np.load(chunk)["test_risk"]]


@pytest.mark.parametrize(("version", "name"), [(version, name) for version in REPORTS for name in REPORTS[version]])
def test_every_kind_of_report(version, name):
    _, report, stored = opened(version, name)
    assert_same_rows(report, stored)
    assert bl.table(report) and bl.plot(report)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_sweep(version):
    folder, table, stored = opened(version, "sweep")
    assert table.test_risk.tolist() == [risk for cell in stored["cells"] for risk in stored_risks(folder / cell["run"])]
    assert len(bl.summarize(table).rows) == 2 and "baseline_risk" in table


@pytest.mark.parametrize("version", [2, 3])
def test_a_study(version):
    _, study, stored = opened(version, "study")
    for report, cell in zip(study.reports.values(), stored["cells"], strict=True):
        assert_same_rows(report, cell["report"])
    assert r"\textit{$f$ on moons" in bl.table(study) and bl.plot(study)


@pytest.mark.parametrize("version", [2, 3])
def test_a_run_on_given_splits(version):
    folder, run, _ = opened(version, "given")
    assert run.test_risk.tolist() == stored_risks(folder) and run.train(1).tolist() == [2, 3, 20, 21]


@pytest.mark.parametrize("version", [1, 2])
def test_a_quantile_beyond_the_stored_splits_is_a_lower_limit(version):
    _, report, _ = opened(version, "few-splits")
    assert all("at least" in text for text in (str(report), str(report.in_full()), bl.table(report)))
    with pytest.raises(bl.InputError, match="Check it again"):
        report.values("serfling")


def test_a_grid_keeps_its_values_split_by_split():
    _, study, _ = opened(3, "study")
    report = next(iter(study.reports.values()))
    assert report.values("serfling").mean() == pytest.approx(report["serfling"].mean_bound)
    assert study.parameters == ("k",) and study.selection().rows

"""A study against the single checks that it stands for, and what it picks to show."""

import math
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import boundlab as bl
from boundlab.checking import measuring
from tests.simulation.helpers import nearest, noisy, same

POOLS = {"near": bl.moons(60, noise=0.3), "far": bl.moons(80, gap=1, seed=1)}
LEARNERS = {"LP": bl.Harmonic(), "noisy": noisy}
BOUNDS = ["serfling", "hypergeometric", "growth", "stlc_concentration_sharper"]


@bl.bound(assumes="finite class")
def ours(*, m, u, delta, train_risk, log_labelings):
    return train_risk + math.sqrt((log_labelings - math.log(delta)) * (1 / m + 1 / u) / 2)


@bl.bound(assumes="fixed predictor")
def hopeful(*, train_risk):
    return train_risk


def lines_of(study, **options):
    """The cells of each line of the table, by the first."""
    rows = [line.strip("| ").split(" | ") for line in bl.table(study, format="markdown", **options).splitlines()]
    return {first: cells for first, *cells in rows}


def assert_same_reports(first, second):
    assert first.rows == second.rows and first.omitted == second.omitted and same(first.run, second.run)
    assert all(np.array_equal(first.tested_against(row), second.tested_against(row)) for row in first.rows if row.route)


@pytest.fixture(scope="module")
def study():
    return bl.check(POOLS, LEARNERS, m=[8, 30], delta=[0.05, 0.2], splits=60, seed=3, bounds=[*BOUNDS, ours])


def test_each_cell_is_the_single_check(study):
    assert len(study.reports) == 16
    for (pool, learner, m, delta), report in study.reports.items():
        alone = bl.check(POOLS[pool], LEARNERS[learner], m=m, delta=delta, splits=60, seed=3, bounds=[*BOUNDS, ours])
        assert_same_reports(report, alone)
    assert study.reports["near", "LP", 8, 0.05].rows != study.reports["near", "LP", 8, 0.2].rows


@pytest.mark.parametrize(
    ("pool", "learner"),
    [
        (POOLS["near"], bl.Spreading()),
        (POOLS["near"], bl.ERM("stumps")),
        (bl.Pool(POOLS["near"].X, 2.0 * POOLS["near"].codes - 1), bl.KernelERM(bl.RBF(1))),
    ],
)
def test_the_whole_catalog_on_two_workers_is_the_single_check(pool, learner):
    found = bl.check(pool, learner, m=[10, 20], delta=[0.05, 0.3], splits=20, jobs=2)
    last, alone = list(found.reports.values())[-1], bl.check(pool, learner, m=20, delta=0.3, splits=20)
    # A regressor's last bit depends on how the splits fall into batches.
    pd.testing.assert_frame_equal(last.to_frame(), alone.to_frame(), rtol=1e-12, atol=1e-14)


def test_a_bound_with_terms_of_its_own_is_as_in_the_single_check(tmp_path):
    terms = {"size": lambda *, m, u: 1 / m + 1 / u, "balance": lambda *, y_train: abs(np.mean(y_train == 1) - 0.5)}

    @bl.bound(assumes="fixed predictor", terms=terms)
    def termed(*, delta, train_risk, size, balance):
        return train_risk + math.sqrt(-size * math.log(delta)) + balance

    found = bl.check(POOLS, bl.Harmonic(), m=[8, 30], delta=[0.05, 0.2], splits=30, bounds=termed, out=tmp_path)
    for (pool, _, m, delta), report in bl.load_run(tmp_path).reports.items():
        assert_same_reports(report, bl.check(POOLS[pool], bl.Harmonic(), m=m, delta=delta, splits=30, bounds=termed))
    assert found.to_frame().mean_bound.nunique() >= 8


def test_a_mean_above_one_is_vacuous_in_the_study_and_in_its_report():
    study = bl.check(POOLS["near"], noisy, m=[4], splits=200, bounds="serfling")
    [report] = study.reports.values()
    row = report["serfling", "hold-out reference"]
    assert row.mean_bound > 1 and row.trivial_share < 1
    assert all(
        "vacuous" in bl.table(each) and f"{row.mean_bound:.2f}"[:3] not in bl.table(each) for each in (study, report)
    )


def test_pool_work_is_done_once_and_deltas_share_their_fits(monkeypatch):
    prepared, made, record = [], [], measuring.record

    class Counting:
        def prepare(self, pool):
            prepared.append(pool.n)
            return lambda train, y, seeds: np.array([nearest(pool.X, *each) for each in zip(train, y, strict=True)])

    def recording(subject, requests, **options):
        made.extend((request.name, request.splits.m) for request in requests)
        return record(subject, requests, **options)

    monkeypatch.setattr(measuring, "record", recording)
    bl.check([POOLS["near"]], Counting(), m=[6, 10, 14], delta=[0.05, 0.1], splits=10, bounds=BOUNDS)
    assert prepared == [60] and len(made) == len(set(made)) and ("full-fit", 14) in made


def test_single_values_give_a_report_and_any_list_a_study():
    options = {"splits": 5, "bounds": "serfling"}
    assert isinstance(bl.check("two-moons", nearest, m=10, **options), bl.Report)
    for given in ({"m": [10]}, {"m": np.array([10])}, {"m": pd.Series([10])}, {"m": 10, "delta": (0.05,)}):
        assert list(bl.check("two-moons", nearest, **given, **options).reports) == [("two-moons", "nearest", 10, 0.05)]
    own = bl.check(["moons:40", "moons:60"], nearest, m={"moons:40": 5, "moons:60": [6, 7]}, **options)
    assert [(key[0], key[2]) for key in own.reports] == [("moons:40", 5), ("moons:60", 6), ("moons:60", 7)]
    assert len(bl.check(POOLS, nearest, m=iter([5, 6]), **options).reports) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"m": [10, 70]}, "On near: m must"),
        ({"m": [10, 4], "fit_size": 5}, "less than m = 4"),
        ({"m": {"near": 5}}, "sizes of each pool"),
        ({"m": 5, "delta": [0.05, 95]}, "between 0 and 1"),
        ({"m": 5, "delta": []}, "at least one value"),
        ({"m": 5, "bounds": []}, "at least one bound"),
        ({"m": []}, "m, the number"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(tmp_path, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.check(POOLS, nearest, out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_frame_has_every_row(study):
    frame = study.to_frame()
    assert list(frame)[:9] == ["pool", "learner", "m", "delta", "label", "name", "route", "verdict", "mean_bound"]
    assert len(frame) == sum(len(report.rows) for report in study.reports.values())
    line = frame.query("pool == 'far' and learner == 'noisy' and m == 30 and delta == 0.2 and route == 'hold-out'")
    report = study.reports["far", "noisy", 30, 0.2]
    assert line.mean_bound.iloc[0] == report["serfling", "hold-out"].mean_bound
    assert line.measured_mean.iloc[0] == pytest.approx(report.runs["hold-out"].test_risk.mean())


def test_a_column_is_about_the_full_fit_and_a_class_bound_keeps_its_class():
    study = bl.check(POOLS["near"], bl.Harmonic(), m=[2, 30], splits=100, bounds=[*BOUNDS[:2], "vapnik", "stlc_kernel"])
    report, lines = study.reports["moons", "Harmonic", 30, 0.05], lines_of(study)

    def entry(name, route):
        return f"{math.ceil(round(1000 * report[name, route].mean_bound, 9)) / 1000:.3f}"

    assert lines["Serfling (1974)"] == ["via hold-out", "*vacuous*", entry("serfling", "hold-out reference")]
    assert report["vapnik", "hold-out reference"].mean_bound < report["vapnik", "reference"].mean_bound
    assert lines[bl.bounds.vapnik.label][::2] == ["via cluster tree", entry("vapnik", "reference")]
    assert lines["Hypergeometric"][2].startswith("**") and lines["STLC kernel"][1:] == ["n/a", "n/a"]
    assert lines_of(study, route="hold-out")[bl.bounds.vapnik.label][::2] == ["hold-out", entry("vapnik", "hold-out")]
    assert lines_of(study, route="reference")["Serfling (1974)"][1:] == ["n/a", "n/a"]
    with pytest.raises(bl.InputError, match="route must be one of"):
        bl.table(study, route="margin")


def test_a_design_with_a_hold_out_and_a_regressor_show_the_fit_that_has_bounds():
    designs = [bl.PerClass(size, held_out=20) for size in (2, 5)]
    per_class = bl.check(POOLS["far"], nearest, design=designs, splits=50, bounds=BOUNDS)
    clipped = bl.Clipped(bl.KernelRidge(), 0, 350)
    regression = bl.check("diabetes", clipped, m=[100, 200], splits=20, bounds=["serfling", "growth"])
    for study in (per_class, regression):
        assert "test risk of the hold-out fit" in str(study) and "no verdict" not in str(study).lower()
        assert lines_of(study)["Serfling (1974)"][0] == "hold-out" and "vacuous" not in bl.table(study)


def test_pools_with_unlike_classes_share_the_columns_of_labels_per_class():
    pools, designs = {"two": POOLS["far"], "three": "wine"}, [bl.PerClass(size, held_out=20) for size in (2, 3, 5)]
    study = bl.check(pools, nearest, design=designs, splits=20, bounds="serfling")
    assert "2 per class  3 per class  5 per class" in str(study) and "(20 held out)" in str(study)
    assert "& 2 & 3 & 5 & 2 & 3 & 5" in bl.table(study)
    for x, places in ((None, [2, 3, 5]), ("m", [26, 29, 35])):
        assert bl.plot(study, x=x).ravel()[1].get_xticks().tolist() == places
    drawn = bl.reporting.plotted_data(study).set_index(["pool", "per_class"])
    assert drawn.mean_bound["three", 5] == study.reports["three", "nearest", 35, 0.05]["serfling"].mean_bound

    unlike = [bl.PerClass(2, held_out=size) for size in (20, 30)]
    assert "m = 24 & m = 34" in bl.table(bl.check(POOLS["far"], nearest, design=unlike, splits=20, bounds="serfling"))


@pytest.mark.parametrize("m", [100, [100, 200]])
def test_a_regressor_without_a_range_is_told_to_state_one(m):
    assert "--clip" in str(bl.check("diabetes", bl.KernelRidge(), m=m, splits=5))


def test_the_users_bound_can_be_bold_but_not_once_it_is_violated_anywhere():
    exact = {"Ours": ours, "Hopeful": hopeful, "Loose": "stlc_concentration_sharper"}
    pools = {"noisy": POOLS["near"], "clean": bl.moons(80, noise=0.01, gap=3)}
    study = bl.check(pools, bl.NearestNeighbor(), m=30, splits=400, bounds=exact)
    verdicts = [report.verdict("Hopeful") for report in study.reports.values()]
    assert verdicts[0] == study.verdict("Hopeful") == "violated" and verdicts[1] != "violated"
    lines = lines_of(study)
    assert lines["Hopeful (violated)"][1:] == ["violated", "0.000"]
    assert all(cell.startswith("**") for cell in lines["Ours"][1:])
    assert "& violated &" in bl.table(study)
    assert "Violated: Hopeful, in 1 of 2 checks" in str(study)


def test_rows_without_a_verdict_are_never_bold():
    study = bl.check(POOLS["far"], nearest, design=[bl.PerClass(15)], splits=30, bounds=BOUNDS[:2])
    assert "(no verdict)" in bl.table(study) and "textbf" not in bl.table(study)


def test_pools_stand_side_by_side_under_their_labels():
    pools = {bl.Latex(r"$\mathcal{D}_1$"): POOLS["near"], "50% of_2": POOLS["far"]}
    latex = bl.table(bl.check(pools, {bl.Latex("$f$"): nearest}, m=[10, 20, 30], splits=20, bounds="serfling"))
    assert r"\multicolumn{3}{c}{$\mathcal{D}_1$} & \multicolumn{3}{c}{50\% of\_2}" in latex
    assert r"\cmidrule(lr){3-5} \cmidrule(lr){6-8}" in latex and r"\textit{$f$: test risk" in latex
    assert "Serfling (1974) & a &" in latex and "(a) via hold-out" in latex


@pytest.mark.parametrize("command", [bl.check, bl.sweep])
def test_replay_finds_the_run_of_its_pool_and_learner(command, tmp_path):
    pool, learners = bl.moons(60, noise=0.3), [bl.Harmonic(), bl.NearestNeighbor()]
    options = {"bounds": "serfling"} if command is bl.check else {}
    command(pool, learners, m=[8], splits=20, out=tmp_path, **options)
    first, second = (bl.replay(tmp_path, pool, learner, split=13) for learner in learners)
    assert first.matches and second.matches and first.recorded != second.recorded
    with pytest.raises(bl.InputError, match="no run of this pool and this learner"):
        bl.replay(tmp_path, pool, bl.Spreading(), split=13)
    command(pool, learners, m=[8, 12], splits=20, out=tmp_path, **options)
    with pytest.raises(bl.InputError, match=r"several runs .*-m12-.*-m8-"):
        bl.replay(tmp_path, pool, learners[0], split=13)


def test_a_stored_study_opens_whole_and_refuses_edits(tmp_path):
    pools, bounds = {bl.Latex("$D$"): POOLS["near"], "far": POOLS["far"]}, {bl.Latex("$B$"): ours, "S": "serfling"}
    made = bl.check(pools, LEARNERS, m=[8, 30], delta=[0.05, 0.2], splits=20, bounds=bounds, out=tmp_path)
    loaded = bl.load_run(tmp_path)
    assert list(loaded.reports) == list(made.reports) and bl.table(loaded) == bl.table(made)
    for key, report in made.reports.items():
        assert_same_reports(loaded.reports[key], report)
    cell = next(tmp_path.glob("far-lp-m8-*"))
    assert_same_reports(bl.load_run(cell), made.reports["far", "LP", 8, 0.05])
    with pytest.raises(bl.InputError, match="holds a study"):
        bl.replay(tmp_path, POOLS["far"], bl.Harmonic(), split=0)
    with pytest.raises(bl.InputError, match="other settings"):
        bl.check({"far": POOLS["near"]}, LEARNERS, m=8, splits=20, bounds=bounds, out=tmp_path)
    next((cell / "full-fit").iterdir()).unlink()
    with pytest.raises(bl.InputError, match="0 of its 20 splits"):
        bl.load_run(tmp_path)


def larger_study(out):
    pools = POOLS | {"mixed": bl.moons(50, gap=-0.5)}
    return bl.check(pools, LEARNERS, m=[4, 8, 12, 20, 30], splits=40, bounds=BOUNDS[:3], out=out)


KILLED_MIDWAY = """
import os, signal, sys
from boundlab.storage import chunks, store
from tests.checking.test_study import larger_study

chunks._SAVE_SECONDS, write, written = (0, 0), store._write, []

def write_or_die(path, content):
    written.append(path)
    if len({each.parents[1] for each in written if each.suffix == ".npz"}) > 13 and path.parent.name == "hold-out":
        os.kill(os.getpid(), signal.SIGKILL)
    write(path, content)

store._write = write_or_die
larger_study(sys.argv[1])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_study_resumes_to_the_same_result(tmp_path):
    child = subprocess.run([sys.executable, "-c", KILLED_MIDWAY, tmp_path], cwd=Path(__file__).parents[2])
    assert child.returncode == -signal.SIGKILL and len(list(tmp_path.glob("*/result.json"))) == 13
    with pytest.raises(bl.InputError, match="unfinished"):
        bl.load_run(tmp_path)
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    resumed, straight = larger_study(tmp_path), larger_study(None)
    assert kept == {path: path.stat().st_mtime_ns for path in kept} and len(straight.reports) == 30
    for key, report in straight.reports.items():
        assert_same_reports(resumed.reports[key], report)
    assert bl.load_run(tmp_path).to_frame().equals(straight.to_frame())


def test_an_unproved_bound_that_fails_too_often_is_not_bold_even_without_a_verdict():
    @bl.bound(assumes="fixed predictor", terms={"slack": lambda train: 0.09})
    def ours(*, train_risk, slack):
        return train_risk + slack

    bounds = {"Ours": ours, "Theirs": "serfling"}
    study = bl.check("breast-cancer", bl.NearestNeighbor(), m=[40], splits=300, bounds=bounds)
    assert study.verdict("Ours") == "inconclusive"
    assert "In doubt: Ours fails on" in str(study) and "No bound was found" not in str(study)
    for table in (bl.table(study), bl.table(*study.reports.values())):
        assert {line.split(" &")[0] for line in table.splitlines() if "textbf" in line} == {"Theirs"}


def test_a_bound_that_sees_test_labels_says_so_and_is_not_bold():
    bounds = {"Oracle": "pool_risk + 0.1", "Exact": "hypergeometric"}
    table = bl.table(bl.check("breast-cancer", bl.NearestNeighbor(), m=[40], splits=100, bounds=bounds))
    assert "Oracle (sees test labels)" in table
    assert [line.split(" &")[0] for line in table.splitlines() if "textbf" in line] == ["Exact"]


def test_a_folder_shows_the_latest_study_and_says_what_that_leaves_out(tmp_path, caplog):
    options = {"splits": 300, "out": tmp_path}
    bl.check("breast-cancer", bl.NearestNeighbor(), m=[20, 40], bounds={"Ours": "train_risk + 0.9"}, **options)
    bl.check("breast-cancer", bl.NearestNeighbor(), m=[40], bounds={"Ours": "train_risk"}, **options)
    assert bl.load_run(tmp_path).verdict("Ours") == "violated" and "without 1 earlier run" in caplog.text


def test_the_order_of_the_designs_does_not_choose_the_predictor():
    designs = [bl.PerClass(25), bl.PerClass(5, held_out=30)]
    first, second = (
        bl.table(bl.check("two-moons", bl.NearestNeighbor(), design=given, splits=50, bounds="serfling"))
        for given in (designs, designs[::-1])
    )
    assert first == second


def test_the_text_gives_the_reason_for_each_entry_that_does_not_apply():
    learners = {"LP": bl.Harmonic(), "clusters": bl.ClusterThenLabel(clusters=3)}
    study = bl.check(POOLS["near"], learners, m=[1, 20], splits=50, bounds=["serfling", "growth"])
    notes = [part for part in study.parts() if str(part).startswith("n/a")]
    assert notes == ["n/a: serfling at m = 1: a hold-out needs two labels or more."]


def test_a_row_keeps_its_own_verdict_where_another_route_is_violated():
    study = bl.check("wine", bl.NearestNeighbor(), m=[40], splits=400, bounds={"Ours": "train_risk + 0.25 / sqrt(m)"})
    (report,) = study.reports.values()
    shown = report["Ours", "hold-out reference"]
    assert report["Ours", "hold-out"].verdict == "violated" != shown.verdict
    (line,) = bl.reporting.plotted_data(study).itertuples()
    assert (line.verdict, line.violations, line.violated_by_any_route) == (shown.verdict, shown.violations, True)
    assert f"{shown.verdict} (violated elsewhere)" in bl.table(report)


def test_a_bound_for_a_class_is_told_why_it_misses_a_design_with_a_hold_out():
    study = bl.check(POOLS["far"], nearest, design=[bl.PerClass(2, held_out=20)], splits=10, bounds="growth")
    assert "for a class, give m in its place" in " ".join(str(study).split())

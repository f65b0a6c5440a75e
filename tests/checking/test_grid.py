"""A study over a learner's parameters: its axes, the bounds on each split, and what choosing by a bound costs."""

import json

import numpy as np
import pytest
from scipy.stats import spearmanr

import boundlab as bl

SIGMAS, POOL = [0.1, 0.5, 2, 8], bl.moons(120)
OPTIONS = {"m": 30, "splits": 60, "bounds": ["hypergeometric", "growth", "stlc_concentration", "stlc_kernel"]}


@pytest.fixture(scope="module")
def study():
    return bl.check(POOL, [bl.SVM(bl.RBF(1)), bl.NearestNeighbor()], grid={"sigma": SIGMAS}, **OPTIONS)


def drawn(study, **options):
    return bl.reporting.plotted_data(study, **options)


def test_each_cell_is_the_single_check(study):
    assert list(study.reports)[3:] == [("moons", "SVM", 8, 30, 0.05), ("moons", "NearestNeighbor", None, 30, 0.05)]
    assert study.reports["moons", "SVM", 2, 30, 0.05].rows == bl.check(POOL, bl.SVM(bl.RBF(2)), **OPTIONS).rows
    assert list(study.to_frame())[:5] == ["pool", "learner", "sigma", "m", "delta"]


def test_a_bound_keeps_one_route_along_its_curve(study):
    options = {"m": 200, "splits": 10, "bounds": "hypergeometric"}
    switching = bl.check("digits", bl.SVM(bl.RBF(1)), grid={"sigma": [10, 20]}, **options)
    rows = switching.to_frame().query("route != 'hold-out'")
    assert rows.loc[rows.groupby("sigma").mean_bound.idxmin()].route.nunique() == 2  # the tightest changes
    assert drawn(switching).route.nunique() == 1
    curves = drawn(study).groupby(["learner", "name"])
    assert (curves.route.nunique() == 1).all() and all(list(curve.sigma) == SIGMAS for _, curve in curves)
    assert drawn(study).query("learner == 'NearestNeighbor'").measured_mean.nunique() == 1


@pytest.mark.parametrize(("x", "panels"), [(None, 2), ("m", 5), ("m/u", 5), ("delta", 5), ("pool", 5), ("learner", 5)])
def test_any_coordinate_is_an_axis(study, x, panels):
    assert sum(ax.has_data() for ax in np.ravel(bl.plot(study, x=x))) == panels
    assert "Hypergeometric" in bl.table(study, x=x) and "hypergeometric" in str(study.showing(x=x))


def test_the_values_on_each_split_are_the_bounds_own():
    report = bl.check(POOL, bl.ERM("stumps"), m=8, splits=300, delta=0.6, bounds=["growth", "train_risk"])
    row = report["train_risk", "hold-out"]
    assert np.array_equal(report.values(row), report.runs["hold-out"].train_risk)
    assert np.array_equal(report.tested_against(row, by_split=True), report.runs["hold-out"].test_risk)
    assert np.ptp(report.values(("growth", "class")) - report.run.train_risk) < 1e-12
    for row in report.rows:
        assert report.values(row).mean() == pytest.approx(row.mean_bound)
        assert np.sum(report.tested_against(row, by_split=True) > report.values(row) + 1e-9) == row.violations


def test_a_bound_has_no_value_where_its_hypotheses_fail(study):
    claim = bl.formula_bound("2 / m", where="train_risk == 0")
    report = bl.check(POOL, bl.NearestNeighbor(), m=8, splits=100, bounds={"mine": claim})
    missing = np.isnan(report.values("mine"))
    assert 0 < missing.sum() < 100 and np.array_equal(missing, report.runs["hold-out"].train_risk > 0)
    with pytest.raises(bl.InputError, match="not tested: it is about ERM"):
        next(iter(study.reports.values())).values("stlc_kernel")


def test_selection_is_that_of_a_plain_loop(study):
    found = study.selection().to_frame().set_index("name")
    assert list(found.index) == ["hypergeometric", "growth", "stlc_concentration"] and set(found.learner) == {"SVM"}
    reports = [study.reports["moons", "SVM", sigma, 30, 0.05] for sigma in SIGMAS]
    risks = np.array([report.run.test_risk for report in reports])
    for name, row in found.iterrows():
        bounds = np.array([report.values((name, row.route.partition(",")[0])) for report in reports])
        picked = [risks[np.isclose(bounds[:, i], bounds[:, i].min()), i].mean() for i in range(60)]
        assert row.regret == pytest.approx(np.mean(picked) - risks.mean(axis=1).min())
        assert row.rank_correlation == pytest.approx(spearmanr(bounds.mean(axis=1), risks.mean(axis=1)).statistic)
    assert "Choosing sigma by" in str(study) and json.dumps(study.to_dict()["selection"])


def test_a_constant_bound_picks_at_random():
    study = bl.check(POOL, bl.SVM(bl.RBF(1)), grid={"sigma": [0.5, 8]}, m=30, splits=20, bounds="30 / m")
    risks = [report.mean_test_risk for report in study.reports.values()]
    (row,) = study.showing(route="hold-out").selection("sigma").rows
    assert (row["rank_correlation"], row["picks"]) == (None, None) and row["regret"] > 0 and risks[0] < risks[1]


def test_a_stored_study_keeps_its_grid_and_its_values(tmp_path, cli):
    command = "check two-moons --learner svm --vary sigma=0.5,2 --m 20 --splits 30 --bounds growth,serfling --json"
    first = cli(*command.split(), "--out", tmp_path / "run").json()
    assert [row["best"] for row in first["selection"]["sigma"]] == [0.5, 0.5]
    assert cli("report", tmp_path / "run", "--json").json() == first
    assert "sup gap in the reference class" in cli("report", tmp_path / "run", "--target", "sup_gap").out


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda study: bl.plot(study, x="alpha"), "x must be one of"),
        (lambda study: study.selection("m"), "parameter must be one of sigma"),
        (lambda study: bl.check(POOL, bl.SVM(), grid={"delta": [0.1]}, m=5), "cannot vary 'delta'"),
        (lambda study: bl.check(POOL, bl.SVM(), grid=[1], m=5), "maps parameters"),
        (lambda study: bl.check(POOL, bl.NearestNeighbor(), m=[5], splits=2, bounds="serfling").selection(), "a grid"),
    ],
)
def test_bad_input_is_refused(study, action, message):
    with pytest.raises(bl.InputError, match=message):
        action(study)


@pytest.mark.parametrize("reference", [None, "stumps"])
def test_the_rows_about_a_class_stand_over_the_supremum_of_the_learners_own(reference):
    bounds, sizes = ["growth", "stlc_concentration"], [6, 30, 54]
    study = bl.check(bl.moons(60), bl.ERM("half-planes"), m=sizes, splits=100, bounds=bounds, reference=reference)
    data = drawn(study, target="sup_gap", x="m/u").query("name == 'stlc_concentration'")
    gaps = [bl.supremum("half-planes", bl.moons(60), m=m, splits=100).sup_gap for m in sizes]
    assert list(data["m/u"]) == [1 / 9, 1, 9] and list(data["quantile"]) == [np.sort(gap)[-6] for gap in gaps]
    ax = bl.plot(study, target="sup_gap", x="m/u")
    assert ax.get_xscale() == "log" and np.prod(ax.get_xlim()) == pytest.approx(1)
    assert ax.get_ylim()[1] > data.mean_bound.max() > 2
    assert "sup gap in the learner's class" in bl.table(study, target="sup_gap", format="text")


def test_compare_draws_over_the_ratio():
    by_ratio = bl.compare(["serfling"], n=1001, m_over_u=[1e-3, 0.1, 10])
    assert by_ratio.points["m"].tolist() == [1, 91, 910]
    for ax in (bl.plot(by_ratio), bl.plot(bl.compare(["serfling"], n=1001, m=[1, 91, 910]), x="m/u")):
        assert ax.lines[1].get_xdata().tolist() == [1e-3, 0.1, 10] and np.prod(ax.get_xlim()) == pytest.approx(1)
    with pytest.raises(bl.InputError, match="x must be one of"):
        bl.plot(bl.compare(["serfling"], m=10, u=10, delta=[0.1, 0.2]), x="m/u")


def test_an_unresolved_quantile_is_a_lower_limit_everywhere():
    options = {"m": 30, "splits": 200, "bounds": ["growth", "serfling"]}
    study = bl.check(POOL, bl.ERM("stumps"), delta=[0.05, 1e-3], **options)
    resolved, report = study.reports.values()
    row = report["growth", "class"]
    assert resolved["growth"].quantile is not None and row.quantile is None
    assert row.quantile_interval == (np.sort(report.run.test_risk)[-4], np.inf)
    texts = [str(report), str(report.in_full()), bl.table(report), bl.table({"a": report}), str(study), bl.table(study)]
    texts += [" ".join(text.get_text() for text in bl.plot(report).texts)]
    texts += [" ".join(text.get_text() for text in bl.plot(study).figure.legends[0].texts)]
    assert all("at least" in text for text in texts) and "at least" not in str(resolved)
    assert drawn(study)["quantile"].isna().tolist() == [True, True, False, False]
    found = bl.calibrate("growth_rate", POOL, bl.ERM("stumps"), m=[10, 30], delta=1e-3, splits=200)
    assert found.constant is None and found.interval[0] > 0 and [each.route for each in found.exponents] == ["supremum"]
    assert all("at least" in text for text in (str(found), bl.table(found), bl.plot(found).get_ylabel()))

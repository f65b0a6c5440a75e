import re

import pytest

import boundlab as bl

MOONS = bl.load("two-moons")
LONG = "a label that goes on and on, as the name of a theorem with all its hypotheses does, "
FALSE = bl.bound(assumes="finite class", name="false")(lambda train_risk, log_labelings: train_risk + 0.2)


def fits(report, lines=16):
    printed = str(report).splitlines()
    return len(printed) <= lines and max(map(len, printed)) <= 100


def line_of(name, report):
    (line,) = [line for line in str(report).splitlines() if re.match(rf"{name}( \(.*\))?  ", line)]
    return line


@pytest.fixture(scope="module")
def default():
    return bl.check(MOONS, bl.ERM("stumps"), m=50, splits=300)


def test_the_default_report_opens_with_its_conclusion_and_names_the_well_known_bounds_once(default):
    assert fits(default) and str(default).startswith("No bound is violated")
    assert all(line_of(name, default) for name in ("hypergeometric", "hoeffding_serfling", "growth", "vc_ghost"))
    assert "vacuous" in line_of("stlc_vc", default)
    assert all(name in str(default.in_full()) for name in bl.bounds.catalog())


def test_the_tightest_bound_is_the_least_valid_one_on_the_fit(default):
    frame = default.to_frame().query("target == 'test_risk' and status == 'proved' and sense == 'probability'")
    frame = frame[frame.predictor.str.startswith("the fit on all") & (frame.side == "upper") & ~frame.sees_test_labels]
    least = frame[frame.covered_share.fillna(1) == 1].mean_bound.min()
    printed = float(re.search(r"The tightest bound, \w+, averages ([\d.]+\d)", str(default))[1])
    assert least <= printed < least + 0.001


def test_a_smaller_bound_on_part_of_the_labels_gets_a_sentence(default):
    report = bl.check("digits", bl.Harmonic(), m=500, splits=50, bounds=["hypergeometric", "growth"])
    assert report["hypergeometric", "hold-out"].mean_bound < report["hypergeometric", "hold-out reference"].mean_bound
    assert "A fit on 250 labels has a smaller bound" in str(report) and "has a smaller bound" not in str(default)


def test_no_violation_and_no_bound_of_the_user_is_hidden():
    loose = bl.bound(assumes="fixed predictor", name="loose")(lambda train_risk: train_risk + 5)
    report = bl.check(MOONS, bl.TSVM(), m=50, splits=300, bounds=[*bl.bounds.catalog(), FALSE, loose])
    assert report["false"].verdict != "violated"  # only the worst member of the class shows it
    assert str(report).startswith("The bound false is violated") and fits(report, 17)
    assert "violated" in line_of("false", report) and "vacuous" in line_of("loose", report)


@pytest.mark.parametrize("count", [1, 5, 9])
def test_long_names_and_many_notes_keep_within_the_limits(count):
    formulas = ["train_risk + 4 / m", "train_risk + 30 / m", "loo_risk + 0.5", "2 / m + 0.9", "train_risk + 7"] * 2
    bounds = {f"{LONG}{place}": formula for place, formula in enumerate(formulas[:count])}
    pool = bl.Pool(MOONS.X, MOONS.y, name=LONG * 2)
    report = bl.check(pool, bl.NearestNeighbor(), m=10, splits=30, delta=1e-7, bounds=bounds)
    violated = sum(report.verdict(name) == "violated" for name in bounds)
    assert fits(report, 16 + max(0, count - 5) + violated)
    assert sum(line.startswith("a label that") for line in str(report).splitlines()) == count


@pytest.mark.parametrize(
    ("pool", "learner", "options"),
    [
        ("cora", bl.Harmonic(), {"design": bl.PerClass(20, held_out=500)}),
        ("diabetes", bl.KernelRidge(), {"m": 50}),
        (MOONS, bl.KernelERM(), {"m": 50}),
        ("wine", bl.NearestNeighbor(), {"m": 4, "delta": 1e-12}),
    ],
)
def test_every_kind_of_report_keeps_within_the_limits(pool, learner, options):
    assert fits(bl.check(pool, learner, splits=20, **options))


def test_a_refuted_bound_is_not_said_simply_to_hold():
    report = bl.check(MOONS, bl.NearestNeighbor(), m=50, splits=50, bounds="hoeffding_fpc")
    assert "holds here" in line_of("hoeffding_fpc", report) and "Refuted: hoeffding_fpc" in str(report)


def test_a_study_opens_with_what_it_found():
    study = bl.check(MOONS, bl.TSVM(), m=[25, 50], splits=300, bounds=["growth", "serfling", FALSE])
    first, second, third = str(study).replace("\n  ", " ").splitlines()[:3]
    assert first.startswith("The bound false is violated") and second.startswith("Violated: false")
    assert third == "The tightest bound is growth in 2 of the 2 checks."


def test_a_row_in_doubt_is_shown_in_place_of_one_that_holds():
    claim = bl.formula_bound("0.061 + 0*vc_dim", assumes="realizable class", sense="expectation", name="mean")
    report = bl.check(MOONS, bl.ERM("half-planes"), m=50, splits=1500, bounds=[claim])
    assert report["mean", "class"].verdict == "holds" and report.verdict("mean") == "inconclusive"
    assert "inconclusive" in line_of("mean", report) and "In doubt: mean fails in the mean" in str(report)


def test_a_claim_that_fails_under_a_searched_stability_asks_for_beta_and_not_for_splits():
    claim = bl.formula_bound("train_risk + beta * delta / 1000", assumes="learner", name="draft")
    report = bl.check("diabetes", bl.Clipped(bl.KernelRidge(ridge=5), 0, 400), m=50, splits=40, bounds=[claim])
    assert "A verdict needs a value for beta" in " ".join(str(report).split()) and fits(report)


def test_formulas_that_differ_at_their_ends_keep_their_names_when_the_remarks_are_long():
    formulas = ["train_risk+beta/20", "train_risk+beta/21"]
    claims = [bl.formula_bound(text, assumes="learner", sense="expectation") for text in formulas]
    report = bl.check(bl.moons(8), bl.NearestNeighbor(), m=3, splits="all", bounds=claims)
    assert all(line_of(re.escape(text), report) for text in formulas) and fits(report)


def test_a_learner_with_many_parameters_is_named_without_them():
    report = bl.check(MOONS, bl.TSVM(), m=20, splits=5, bounds=["serfling"])
    assert str(report).startswith("No bound is violated for TSVM(...) on two-moons.")


def test_the_figure_shows_the_class_that_violates_a_bound(cli, tmp_path):
    claim = bl.formula_bound("0.1 + 0*vc_dim*delta", assumes="realizable class", name="low")
    report = bl.check(MOONS, bl.ERM("half-planes"), m=50, splits=500, bounds=[claim])
    drawn = bl.reporting.plotted_data(report).query("element == 'quantile'").set_index("predictor").test_risk
    worst = report["low", "worst member"]
    assert worst.verdict == "violated" and drawn[worst.predictor] == worst.quantile > 0.1
    command = "check two-moons --learner erm --m 50 --splits 50 --bounds serfling --route hold-out --figure"
    assert not cli(*command.split(), tmp_path / "one.png").code
    assert "the fit on all" not in (tmp_path / "one.plot-data.csv").read_text()

import itertools
import json
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy.stats import chisquare

import boundlab as bl

Y = np.array([0, 1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0])
SMALL = bl.Pool(np.random.default_rng(3).normal(size=(12, 1)), Y)
MOONS = bl.moons(120, noise=0.3, gap=-0.5).subset(np.arange(90))
NEAREST = bl.NearestNeighbor()


def every_split(y, each, held_out):
    classes = [np.flatnonzero(y == label).tolist() for label in np.unique(y)]
    for parts in itertools.product(*(itertools.combinations(rows, each) for rows in classes)):
        fitted = frozenset(itertools.chain(*parts))
        for held in itertools.combinations(sorted(set(range(len(y))) - fitted), held_out):
            yield fitted, frozenset(held)


def as_sets(run):
    fitted = run.splits.m - run.splits.design.held_out
    return [(frozenset(rows[:fitted]), frozenset(rows[fitted:])) for rows in run.splits.take(0, len(run)).tolist()]


@pytest.mark.parametrize(("each", "held_out"), [(1, 2), (2, 0), (3, 1)])
@pytest.mark.lengthy
def test_every_split_is_listed_once_and_drawn_equally_often(each, held_out):
    expected, design = Counter(every_split(Y, each, held_out)), bl.PerClass(each, held_out=held_out)
    assert Counter(as_sets(bl.simulate(SMALL, NEAREST, design=design, splits="all"))) == expected
    drawn = Counter(as_sets(bl.simulate(SMALL, NEAREST, design=design, splits=40_000)))
    assert drawn.keys() == expected.keys()
    assert chisquare(list(drawn.values())).pvalue > 1e-3


def test_a_split_depends_on_its_number_alone_and_its_classes_come_in_random_order():
    design = bl.PerClass(5, held_out=9)
    splits = bl.simulate(MOONS, NEAREST, design=design, splits=2000, seed=4).splits
    rows = splits.take(0, 2000)
    assert (splits.take(700, 703) == rows[700:703]).all()
    assert (np.concatenate(design.split(MOONS, seed=4)) == rows[0]).all()
    assert MOONS.codes[rows[:, :10]].mean(axis=0) == pytest.approx(0.5, abs=0.05)


def exact_limit(errors, m, u, delta):
    """The most test errors that so few held-out errors do not rule out."""

    def tail(total):
        ways = sum(math.comb(total, k) * math.comb(m + u - total, m - k) for k in range(errors + 1))
        return Fraction(ways, math.comb(m + u, m))

    return max(test for test in range(u + 1) if tail(errors + test) > delta)


def test_the_exact_bound_keeps_its_level_on_every_split_of_a_small_pool():
    x, failures = SMALL.X[:, 0], []
    for fitted, held in every_split(Y, 1, 5):
        wrong = {row for row in range(12) if Y[min(fitted, key=lambda f: abs(x[f] - x[row]))] != Y[row]}
        failures.append(len(wrong - held) > exact_limit(len(wrong & held), 5, 5, Fraction(3, 10)))
    design = bl.PerClass(1, held_out=5)
    row = bl.check(SMALL, NEAREST, design=design, splits="all", delta=0.3, bounds="hypergeometric")["hypergeometric"]
    assert (row.verdict, row.exact, row.splits, row.violations) == ("holds", True, len(failures), sum(failures))
    assert 0.1 < np.mean(failures) <= 0.3


def mostly_the_rare_class(X, train, y_train):
    return X[:, 0] < 450


@pytest.mark.parametrize(
    ("held_out", "fit_size", "verdict"),
    [(0, None, "no verdict"), (40, 1, "no verdict"), (40, 79, "no verdict"), (40, None, "holds"), (40, 90, "holds")],
)
def test_only_uniform_rows_get_a_verdict(held_out, fit_size, verdict):
    pool = bl.Pool(np.arange(600.0), np.arange(600) < 60)
    options = {"design": bl.PerClass(40, held_out=held_out), "fit_size": fit_size, "uniform": True}
    row = bl.check(pool, mostly_the_rare_class, splits=2000, bounds="serfling", **options)["serfling"]
    assert row.verdict == verdict
    assert (row.violations > 1000) == (held_out == 0 or fit_size == 1)


@pytest.mark.parametrize("splits", [300, "all"])
def test_no_bound_on_a_class_gets_a_verdict(splits):
    report = bl.check(SMALL, bl.ERM("thresholds"), design=bl.PerClass(1, held_out=3), splits=splits)
    of_the_class = [row for row in report.rows if row.route in ("class", "supremum", "worst member")]
    assert len(of_the_class) > 5
    assert {row.verdict for row in of_the_class} == {"no verdict"}


def test_a_complexity_is_that_of_uniform_splits_whatever_the_design():
    learner = bl.ERM("thresholds")
    name = next(each for each, bound in bl.bounds.catalog().items() if "expected_gap" in bound.usage)
    found = [
        bl.check(SMALL, learner, design=design, splits=splits, bounds=name)[name].mean_bound
        for design, splits in [(bl.PerClass(2), "all"), (bl.PerClass(2), 50), (bl.PerClass(1, held_out=2), "all")]
    ]
    assert found == pytest.approx([bl.check(SMALL, learner, m=4, splits=50, bounds=name)[name].mean_bound] * 3)


def test_held_out_labels_never_reach_the_learner():
    def nearest(X, train, y_train):
        assert np.bincount(y_train).tolist() == [0, 3, 3]
        return y_train[((X[:, None] - X[train]) ** 2).sum(axis=2).argmin(axis=1)]

    design = bl.PerClass(3, held_out=20)
    run = bl.simulate(MOONS, nearest, design=design, splits=20)
    fitted, held = design.split(MOONS)
    wrong = nearest(MOONS.X, fitted, MOONS.y[fitted]) != MOONS.y
    assert (run.train_risk[0], run.test_risk[0]) == (wrong[held].mean(), np.delete(wrong, [*fitted, *held]).mean())
    report = bl.check(MOONS, nearest, design=design, splits=20, bounds="serfling")
    assert report.mean_test_risk == run.test_risk.mean()
    assert "a fit on 6 labels" in str(report)
    table = bl.sweep(MOONS, nearest, design=design, splits=20, baseline=True)
    assert (table["test_risk"] == run.test_risk).all() and (table["baseline_risk"] == run.test_risk).all()
    assert "m counts 20 held-out labels" in str(bl.summarize(table))


@pytest.mark.parametrize("held_out", [0, 20])
def test_a_stored_run_opens_resumes_and_replays(tmp_path, held_out):
    learner, options = bl.ERM("stumps"), {"design": bl.PerClass(3, held_out=held_out), "out": tmp_path}
    run = bl.simulate(MOONS, learner, splits=30, **options)
    opened = bl.load_run(tmp_path)
    assert (str(opened), opened.train(29).tolist()) == (str(run), run.train(29).tolist())
    assert bl.replay(tmp_path, MOONS, learner, split=29).matches
    assert bl.replay(opened, MOONS, learner, split=7).matches
    report = bl.check(MOONS, learner, splits=60, bounds=["serfling", "growth"], **options)
    assert str(bl.load_run(tmp_path)) == str(report)
    assert (report.run.test_risk[:30] == run.test_risk).all()
    assert np.load(tmp_path / "splits.npy").nbytes == MOONS.n


def test_a_folder_refuses_another_design_and_an_edited_one(tmp_path):
    bl.simulate(MOONS, NEAREST, design=bl.PerClass(3, held_out=4), splits=5, out=tmp_path)
    with pytest.raises(bl.InputError, match="per_class is 3 there and 4 here"):
        bl.simulate(MOONS, NEAREST, design=bl.PerClass(4, held_out=2), splits=5, out=tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    manifest["settings"]["per_class"] = 70
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(bl.InputError, match="does not follow"):
        bl.replay(tmp_path, MOONS, NEAREST, split=0)


def test_a_sweep_takes_several_designs_and_workers(tmp_path):
    designs = [bl.PerClass(1, held_out=10), bl.PerClass(5)]
    table = bl.sweep(MOONS, NEAREST, design=designs, splits=40, out=tmp_path)
    assert table.groupby("m").size().to_dict() == {10: 40, 12: 40}
    assert table.equals(bl.load_run(tmp_path))
    assert table.equals(bl.sweep(MOONS, NEAREST, design=designs, splits=40, jobs=2))
    with pytest.raises(bl.InputError, match="both give m = 12"):
        bl.sweep(MOONS, NEAREST, design=[designs[0], bl.PerClass(6)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": bl.PerClass(4)}, "at most 3, the size of the class '1'"),
        ({"design": bl.PerClass(3, held_out=6)}, "none of the 12 rows to test on"),
        ({"design": bl.PerClass(2), "m": 5}, "labels 4 rows of this pool. Leave m out"),
        ({"design": bl.PerClass(2), "splits": [[0, 1]]}, "draws its own splits"),
        ({"design": 20}, "design must be one such as PerClass"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.simulate(SMALL, NEAREST, **options)


def test_bad_sizes_and_real_targets_are_refused():
    for make in (lambda: bl.PerClass(0), lambda: bl.PerClass(2.5), lambda: bl.PerClass(2, held_out=-1)):
        with pytest.raises(bl.InputError, match="whole number"):
            make()
    with pytest.raises(bl.InputError, match="real-valued targets"):
        bl.simulate(bl.load("diabetes"), bl.KernelRidge(), design=bl.PerClass(1))


def test_the_commands_take_the_design(cli):
    common = ["two-moons", "--learner", "1nn", "--splits", "50", "--json"]
    found = json.loads(cli("check", *common, "--per-class", "5", "--held-out", "40", "--bounds", "serfling").out)
    assert [found[key] for key in ("m", "sampling", "per_class", "held_out")] == [50, "per-class", 5, 40]
    assert [run["m"] for run in json.loads(cli("sweep", *common, "--per-class", "1,3").out)["runs"]] == [2, 6]
    assert "--held-out is for --per-class" in cli("check", *common, "--m", "9", "--held-out", "4").err
    assert [each["per_class"] for each in cli("check", *common, "--per-class", "1,3").json()["reports"]] == [1, 3]

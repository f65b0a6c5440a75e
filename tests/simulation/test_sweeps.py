import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.neighbors import KNeighborsClassifier

import boundlab as bl
from tests.simulation.helpers import POOL, nearest, noisy


def stretched(X, train, y_train, scale=1):
    return nearest(X * [1, scale], train, y_train)


def upright(X, train, y_train):
    return stretched(X, train, y_train, 2)


def test_each_run_of_a_sweep_is_the_simulation_of_its_settings():
    pools = {"noisy": POOL, "small": bl.moons(20, noise=0.6)}
    grid = {"scale": [0.1, 3], "n_neighbors": np.array([1, 3])}
    table = bl.sweep(pools, [stretched, KNeighborsClassifier(), noisy], m=[4, 9], grid=grid, splits=4, seed=2)
    assert list(table)[:6] == ["pool", "learner", "scale", "n_neighbors", "m", "split"] and len(table) == 2 * 5 * 2 * 4
    for (pool, name, scale, k, m), rows in table.groupby(list(table)[:5], dropna=False):
        learner = {
            "stretched": lambda X, train, y, scale=scale: stretched(X, train, y, scale),
            "KNeighborsClassifier": KNeighborsClassifier(int(np.nan_to_num(k))),
            "noisy": noisy,
        }[name]
        assert (
            rows.test_errors.tolist() == bl.simulate(pools[pool], learner, m=m, splits=4, seed=2).test_errors.tolist()
        )


@pytest.mark.parametrize("graph", [None, 5.0])
def test_a_grid_reaches_the_graph_inside_a_learner(graph):
    table = bl.sweep(POOL, bl.Harmonic(graph and bl.RBF(graph)), m=6, grid={"sigma": [0.3, 2]}, splits=20)
    for sigma, rows in table.groupby("sigma"):
        alone = bl.simulate(POOL, bl.Harmonic(bl.RBF(sigma)), m=6, splits=20)
        assert rows.test_errors.tolist() == alone.test_errors.tolist()


def test_the_paired_comparison_is_scipys():
    (row,) = bl.summarize(bl.sweep(POOL, upright, m=6, splits=60, baseline=True), confidence=0.9).rows
    ours, theirs = (bl.simulate(POOL, learner, m=6, splits=60).test_errors for learner in (upright, nearest))
    interval = ttest_rel(ours / 54, theirs / 54).confidence_interval(0.9)
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(tuple(interval))
    assert row["difference"] == pytest.approx((ours - theirs).mean() / 54)
    assert [row["wins"], row["ties"], row["losses"]] == [sum(ours < theirs), sum(ours == theirs), sum(ours > theirs)]
    assert 0 < row["wins"] != row["losses"] > 0


@pytest.mark.parametrize(
    ("learner", "splits"), [(noisy, "all"), (noisy, [[0, 1], [2, 7], [3, 5]]), (noisy, 1), (nearest, 9)]
)
def test_there_is_no_interval_without_sampling_or_without_spread(learner, splits):
    summary = bl.summarize(bl.sweep(bl.moons(8), learner, m=2, splits=splits, baseline=True))
    assert summary.rows[0]["difference_low"] is None and "wins/ties/losses" in str(summary)


def test_the_brief_table_keeps_what_varies():
    summary = bl.summarize(bl.sweep(POOL, upright, m=[4, 6], splits=30, baseline=True))
    brief, row = summary.brief(), summary.rows[1]
    assert list(brief) == ["learner", "m", "test risk", "baseline", "difference", "95% interval", "wins/ties/losses"]
    assert brief.iloc[1, -1] == f"{row['wins']}/{row['ties']}/{row['losses']}"


def test_a_stored_sweep_reads_back_grows_and_refuses_an_edit(tmp_path):
    def sweep(learners, **options):
        return bl.sweep(POOL, learners, **{"m": [3, 5], "splits": 8, "baseline": True, "out": tmp_path} | options)

    sweep({"a/b": noisy})
    first = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    grown = sweep({"a/b": noisy, "A b": stretched}, splits=12, grid={"scale": [1, 2.5]})
    assert first.items() < {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}.items()
    with pytest.raises(bl.InputError, match="learner is noisy there and nearest here"):
        sweep({"a/b": nearest})
    with pytest.raises(bl.InputError, match="seed is 0 there"):
        sweep({"a/b": noisy}, seed=1)
    with pytest.raises(bl.InputError, match="command is sweep there and run here"):
        bl.simulate(POOL, noisy, m=3, out=tmp_path)
    pd.testing.assert_frame_equal(bl.load_run(tmp_path), grown)
    unstored = sweep({"a/b": noisy, "A b": stretched}, splits=12, grid={"scale": [1, 2.5]}, out=None)
    pd.testing.assert_frame_equal(unstored, grown)


def test_learners_of_one_kind_are_told_apart_by_their_settings():
    table = bl.sweep(POOL, [KNeighborsClassifier(1), KNeighborsClassifier(3)], m=5, splits=2)
    assert table.learner.unique().tolist() == [f"KNeighborsClassifier(n_neighbors={k})" for k in (1, 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"pools": [POOL, POOL]}, "both called moons"),
        ({"pools": 3}, "Expected a pool"),
        ({"pools": "digitz"}, "Did you mean 'digits'"),
        ({"learners": []}, "at least one"),
        ({"learners": [nearest, nearest]}, "both called nearest"),
        ({"grid": {"alpha": [1]}}, "not a parameter of nearest"),
        ({"grid": {"m": [1]}}, "pass m="),
        ({"m": [3, 60]}, "n - 1 = 59"),
        ({"grid": {"alpha": []}}, "at least one value"),
        ({"splits": 10**8}, "at most 20,000,000 rows"),
        ({"pools": bl.Pool(graph=1 - np.eye(4), y=[0, 0, 1, 1]), "baseline": True}, "only a graph"),
    ],
)
def test_a_bad_sweep_is_refused_before_anything_is_measured(tmp_path, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.sweep(**{"pools": POOL, "learners": nearest, "m": 3, "out": tmp_path} | options)
    assert not list(tmp_path.iterdir())


def test_summarize_refuses_runs_that_it_cannot_tell_apart():
    table = bl.sweep(POOL, nearest, m=3, splits=4)
    with pytest.raises(bl.InputError, match="a split twice"):
        bl.summarize(pd.concat([table, table]))


def chosen(X, train, y_train, rule=None):
    return np.full(len(X), rule(y_train))


@pytest.mark.parametrize(
    "options",
    [
        {"learners": chosen, "grid": {"rule": [lambda y: y.min(), lambda y: y.max()]}},
        {"learners": stretched, "grid": {"scale": ["/first/w.npy", "/second/w.npy"]}},
        {"learners": stretched, "grid": {"scale": [np.ones(2000), 1.0 * (np.arange(2000) != 500)]}},
        {"pools": {"/first/a.csv": POOL, "/second/a.csv": bl.moons(30)}},
    ],
    ids=["functions", "paths", "long arrays", "pools"],
)
def test_runs_that_would_bear_one_label_are_refused(options):
    with pytest.raises(bl.InputError, match="Two runs would both be labeled"):
        bl.sweep(**{"pools": POOL, "learners": nearest, "m": 3, "splits": 2} | options)


def test_baselines_of_one_name_are_not_taken_for_each_other():
    def with_baseline(rule):
        class Own(bl.NearestNeighbor):
            def baseline(self):
                return lambda X, train, y_train: np.full(len(X), rule(y_train))

        return Own()

    pool = bl.Pool(POOL.X, np.arange(POOL.n) < 20)
    learners = {"least": with_baseline(min), "most": with_baseline(max)}
    table = bl.sweep(pool, learners, splits=[[0, 59]], baseline=True)
    assert table.baseline_risk.tolist() == [19 / 58, 39 / 58]

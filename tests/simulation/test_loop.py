import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading

import boundlab as bl
from boundlab.simulation import workers
from boundlab.simulation.loop import measure
from boundlab.simulation.scoring import Experiment, Risks
from boundlab.simulation.splits import make_splits
from tests.simulation.helpers import POOL, nearest, noisy, same


class Batched:
    def prepare(self, pool):
        assert pool.y is None and (pool.codes < 0).all() and not pool.splits
        return lambda train, y_train, seeds: [nearest(pool.X, *split) for split in zip(train, y_train, strict=True)]


def test_columns_are_those_of_a_plain_loop():
    run = bl.simulate(POOL, lambda X, train, y: np.roll(nearest(X, train, y), 1), m=3, splits=40)
    for split, row in run.to_frame().iterrows():
        train = run.train(split)
        wrong = np.roll(nearest(POOL.X, train, POOL.y[train]), 1) != POOL.y
        assert (row.train_errors, row.test_errors) == (wrong[train].sum(), np.delete(wrong, train).sum())
        assert (row.train_risk, row.test_risk) == (row.train_errors / 3, row.test_errors / 57)
        assert row.missing_classes == 2 - len(set(POOL.y[train]))
    assert run.missing_classes.any() and run.train_errors.any()


def test_ties_are_counted_and_stay_in_the_error():
    run = bl.simulate(bl.Pool([[0.0], [1.0], [2.0]], ["a", "b", "b"]), bl.NearestNeighbor(), splits=[[0, 2], [1, 2]])
    assert (run.ties.tolist(), run.test_errors.tolist()) == ([1, 0], [1, 1])


@pytest.mark.parametrize(
    "learner", [bl.NearestNeighbor(), nearest, KNeighborsClassifier(1), LabelSpreading(gamma=2), Batched()]
)
@pytest.mark.parametrize("fit_size", [None, 4])
def test_no_learner_sees_a_label_outside_its_fit(learner, fit_size):
    """Flipping every other label must turn each right answer into a wrong one, and each wrong one into a right."""
    train, seeds = np.array([[0, 59, 10, 40, 20, 50]]), np.array([1])
    flipped = 3 - POOL.y
    flipped[train[0, :fit_size]] = POOL.y[train[0, :fit_size]]
    before, after = (
        Risks(Experiment(bl.Pool(POOL.X, y), learner), fit_size)(train, seeds, 1) for y in (POOL.y, flipped)
    )
    assert before["test_errors"] + after["test_errors"] == 54 and before["test_errors"] < 20
    assert fit_size is None or before["train_errors"] + after["train_errors"] == 2


def test_a_learner_is_handed_the_rows_in_the_order_drawn():
    seen = []
    run = bl.simulate(POOL, lambda X, train, y: seen.append(train.tolist()) or nearest(X, train, y), m=9, splits=20)
    assert seen == [run.train(split).tolist() for split in range(20)] != np.sort(seen).tolist()


def test_results_do_not_depend_on_the_batch_size(monkeypatch):
    whole = bl.simulate(POOL, noisy, m=5, splits=100)
    monkeypatch.setattr(workers, "_batch_size", lambda splits: 3)
    assert same(whole, bl.simulate(POOL, noisy, m=5, splits=100))
    assert not same(whole, bl.simulate(POOL, noisy, m=5, splits=100, seed=1))


def test_every_batch_is_told_the_size_of_the_whole_run():
    splits = make_splits(POOL, m=3, splits=500, seed=0)
    found = measure(lambda train, seeds, planned: {"planned": np.full(len(train), planned), "rows": train}, splits)
    assert (found["planned"] == 500).all() and np.array_equal(found["rows"], splits.take(0, 500))


def test_columns_that_come_and_go_are_refused():
    with pytest.raises(bl.InputError, match="Every split must have"):
        measure(lambda train, seeds, _: {f"of_{len(train)}": seeds}, make_splits(POOL, m=3, splits=50, seed=0))


def test_a_learner_that_fails_says_where_and_drops_no_split():
    with pytest.raises(ZeroDivisionError, match="splits 0 to 0"):
        bl.simulate(POOL, lambda X, train, y: 1 / 0, m=3)


def test_a_partly_labeled_pool_is_refused():
    with pytest.raises(bl.InputError, match="needs every label"):
        bl.simulate(bl.Pool(np.eye(3), [0, 1, None]), nearest, m=1)

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.neighbors import KNeighborsClassifier

import boundlab as bl
from boundlab.learners import pool_fit
from boundlab.learners.regression import TrainingMean

N = 40
POOL = bl.Pool(bl.moons(N).X, np.arange(N) % 2)
CLASSIFIERS = [
    *(bl.Harmonic(), bl.Spreading(), bl.Poisson(), bl.SVM(), bl.TSVM(), bl.NearestNeighbor(), bl.ERM()),
    *(bl.ClusterThenLabel(clusters=2), bl.Eigenmap(), bl.RidgeClassifier()),
]
REGRESSORS = [bl.KernelRidge(), bl.KernelERM(), bl.Clipped(bl.KernelRidge(), 0, 1), TrainingMean()]
LEARNERS = CLASSIFIERS + REGRESSORS
BAD_ROWS = [
    ([0, -1], "rows from 0 to 39, got -1"),
    ([0, N], "rows from 0 to 39, got 40"),
    ([0, 2**32], "rows from 0 to 39"),
    ([3, 3], "not hold a row twice, got 3"),
    ([0, 1.5], "row indices"),
]


def name_of(learner):
    return type(learner).__name__


def batch_of(train, y):
    return bl.Batch(np.array(train), np.array(y), np.arange(2), np.arange(len(train)))


class Repeating(bl.Design):
    name = "repeating"

    def __init__(self, rows):
        self.rows = rows

    def draw(self, n, m, key, start, stop):
        return np.tile(self.rows, (stop - start, 1))

    def describe(self, seed):
        return "always the same"


def test_every_public_learner_is_listed():
    public = [getattr(bl, name) for name in bl.__all__]
    learners = {kind for kind in public if isinstance(kind, type) and issubclass(kind, bl.Learner)}
    assert learners - {type(learner) for learner in LEARNERS} == {bl.Learner}


@pytest.mark.parametrize("learner", LEARNERS, ids=name_of)
def test_rows_that_are_no_split_are_refused_by_every_way_in(learner):
    fit = learner.prepare(POOL.without_labels())
    ways = [
        lambda rows: fit([[4, 5], rows], [[0, 1]] * 2),
        lambda rows: fit.solve(batch_of([[4, 5], rows], [[0, 1]] * 2)),
        lambda rows: bl.predict(POOL, learner, train=rows),
        lambda rows: bl.simulate(POOL, learner, splits=[[4, 5], rows]),
        lambda rows: bl.simulate(POOL, learner, design=Repeating(rows), m=2, splits=2),
    ]
    if oracle := learner.test_oracle(POOL):
        ways.append(lambda rows: oracle(np.array([rows])))
    if kernel := learner.score_kernel(POOL.without_labels()):
        ways.append(lambda rows: kernel.labeled_scores(np.array([rows]), np.array([[0, 1]]), 2))
    for way in ways:
        way([0, N - 1])
        for rows, message in BAD_ROWS:
            with pytest.raises(bl.InputError, match=message):
                way(rows)


def test_the_iterated_score_kernel_refuses_them_too():
    path = sp.diags_array([np.ones(3999)] * 2, offsets=[-1, 1])
    kernel = bl.Spreading().score_kernel(bl.Pool(graph=path))
    assert kernel.iterative
    with pytest.raises(bl.InputError, match="rows from 0 to 3999"):
        kernel.labeled_scores(np.array([[0, -1]]), np.array([[0, 1]]), 2)


def test_a_design_must_draw_m_rows():
    with pytest.raises(bl.InputError, match=r"draw of Repeating must have shape .*, 3\)"):
        bl.simulate(POOL, bl.Eigenmap(), design=Repeating([0, 1]), m=3, splits=2)


@pytest.mark.parametrize("learner", LEARNERS, ids=name_of)
def test_labels_and_shapes_are_checked(learner):
    fit, good = learner.prepare(POOL.without_labels()), batch_of([[0, 1]], [[0, 1]])
    bad = [(batch_of([[0, 1]], [[0]]), "both have shape"), (batch_of([0, 1], [0, 1]), r"shape \(B, m\)")]
    bad += [(batch_of([[]], [[]]), "one row or more"), (replace(good, seeds=np.arange(2)), "one seed for each")]
    if learner.regression:
        bad.append((batch_of([[0, 1]], [[0, np.nan]]), "must be finite"))
    else:
        bad += [(batch_of([[0, 1]], [[0, code]]), "y must hold indices") for code in (-1, 2, 0.5)]
    for batch, message in bad:
        with pytest.raises(bl.InputError, match=message):
            fit.solve(batch)


@pytest.mark.parametrize("learner", LEARNERS, ids=name_of)
def test_a_batch_may_hold_lists_or_any_integers(learner):
    fit, train, y = learner.prepare(POOL.without_labels()), [[0, 1, 39], [7, 2, 5]], [[0, 1, 1], [1, 0, 1]]
    expected = fit.solve(batch_of(train, y)).labels
    for form in (list, lambda values: np.array(values, np.uint8, order="F")):
        assert np.array_equal(fit.solve(bl.Batch(form(train), form(y), [0, 1], [0, 1])).labels, expected)


def test_the_fit_of_a_wrapped_estimator_is_checked():
    learner = bl.predict(POOL, KNeighborsClassifier(1), train=[0, 1]).learner
    with pytest.raises(bl.InputError, match="rows from 0 to 39"):
        learner.prepare(POOL.without_labels()).solve(batch_of([[0, -1]], [[0, 1]]))


def test_a_users_fit_needs_only_solve_and_cannot_pass_bad_rows_to_ours():
    class Shifted(bl.Learner, bl.Fit):
        def __init__(self, shift):
            self.shift = shift

        def prepare(self, pool):
            self.inner = bl.NearestNeighbor().prepare(pool)
            return self

        def solve(self, batch):
            return self.inner.solve(replace(batch, train=batch.train + self.shift))

    assert Shifted(0).prepare(POOL.without_labels())([[0, 1]], [["a", "b"]])[0, :2].tolist() == ["a", "b"]
    assert not bl.simulate(POOL, Shifted(0), m=5, splits=3).train_errors.any()
    with pytest.raises(bl.InputError, match="rows from 0 to 39"):
        bl.simulate(POOL, Shifted(N), m=5, splits=3)


def many_classes(n, classes, m, splits):
    rng = np.random.default_rng(0)
    train = np.array([rng.permutation(n)[:m] for _ in range(splits)])
    return bl.Pool(rng.normal(size=(n, 3))), bl.Batch(train, train % classes, np.arange(classes), np.arange(splits))


@pytest.mark.parametrize("learner", [bl.SVM(), bl.Eigenmap()], ids=name_of)
def test_memory_does_not_follow_the_scores_of_a_whole_batch(learner):
    n, classes, splits = 500, 200, 200
    pool, batch = many_classes(n, classes, 10, splits)
    fit = learner.prepare(pool)
    fit.solve(batch.select(slice(1)))
    tracemalloc.start()
    fit.solve(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * classes * splits / 3


@pytest.mark.parametrize("learner", [bl.SVM(), bl.TSVM(), bl.Eigenmap()], ids=name_of)
def test_a_batch_in_parts_gives_what_it_gives_whole(learner, monkeypatch):
    pool, batch = many_classes(N, 4, 5, 7)
    fit, batch = learner.prepare(pool), replace(batch, wants_scores=True)
    whole = fit.solve(batch)
    monkeypatch.setattr(pool_fit, "_SCORES_HELD", 3 * N * 4)
    parts = fit.solve(batch)
    assert np.array_equal(parts.labels, whole.labels) and np.array_equal(parts.flags, whole.flags)
    np.testing.assert_allclose(parts.scores, whole.scores, atol=1e-12)
    np.testing.assert_equal(dict(parts.columns), dict(whole.columns))

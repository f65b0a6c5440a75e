"""The iteration in vector lanes, with no other solver to fall back on, and the choice of solver."""

import tracemalloc
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
import scipy.sparse as sp

import boundlab as bl
from boundlab.learners.graph.green import DenseGreen, SparseGreen
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.lane_systems import Effort
from boundlab.learners.graph.series import NeumannSeries
from boundlab.learners.graph.sparse import SparseElimination
from tests.learners import oracles


def random_graph(rng, n, extra, decades=0):
    """A random tree with so many more edges."""
    starts = np.r_[np.arange(1, n), rng.integers(n, size=extra)]
    ends = np.r_[rng.integers(np.arange(1, n)), rng.integers(n, size=extra)]
    W = sp.triu(sp.csr_array((np.ones(len(starts)), (np.minimum(starts, ends), np.maximum(starts, ends))), (n, n)), 1)
    W.data = 10.0 ** (-decades * rng.random(W.nnz))
    return sp.csr_array(W + W.T)


def random_batch(rng, n, m, classes, splits, planned=1):
    train = np.array([rng.permutation(n)[:m] for _ in range(splits)])
    y = rng.integers(classes, size=train.shape, dtype=np.int32)
    return bl.Batch(train, y, np.arange(classes), np.arange(splits), planned)


def by_lanes(W, learner, batch, max_steps=500, first_goal=None):
    system = learner.prepare(bl.Pool(graph=W)).system
    labels, flags = np.zeros((len(batch), system.n), np.int32), np.zeros((len(batch), system.n), np.uint8)
    solver = LaneLabels(system, 0, max_steps, effort=Effort(first_goal=first_goal))
    left = solver.label(batch, np.arange(len(batch)), labels, flags)
    return labels, flags, left


@pytest.mark.parametrize("classes", [2, 3, 7, 16, 17, 40])
@pytest.mark.parametrize("m", [8, 36])
def test_labels_and_ties_equal_those_in_rational_arithmetic(classes, m):
    rng = np.random.default_rng(classes)
    W, batch = random_graph(rng, 50, 12), random_batch(rng, 50, m, classes, splits=11)
    labels, flags, left = by_lanes(W, bl.Harmonic(), batch)
    assert not len(left) and flags.any()
    fractions = np.vectorize(Fraction)(W.toarray())
    for split, (train, y) in enumerate(zip(batch.train.tolist(), batch.y.tolist(), strict=True)):
        exact = oracles.harmonic(fractions, train, y, range(classes))
        for point in set(range(50)) - set(train):
            top = max(exact[point])
            assert labels[split, point] == exact[point].index(top)
            assert flags[split, point] == (exact[point].count(top) > 1)


@pytest.mark.parametrize(("classes", "m", "decades"), [(2, 30, 0), (5, 300, 3), (20, 100, 0), (3, 500, 0)])
@pytest.mark.parametrize("alpha", [None, 0.8])
def test_doubts_in_a_large_piece_and_in_pockets_are_all_settled(classes, m, decades, alpha):
    rng = np.random.default_rng(m)
    W, batch = random_graph(rng, 800, 900, decades), random_batch(rng, 800, m, classes, splits=9)
    labels, _, left = by_lanes(W, bl.Spreading(alpha=alpha) if alpha else bl.Harmonic(), batch)
    assert not len(left)
    A = W.toarray()
    for own, train, y in zip(labels, batch.train, batch.y, strict=True):
        scores, rows = np.zeros((800, classes)), np.arange(800) if alpha else np.setdiff1d(range(800), train)
        scores[train, y] = 1
        if alpha:
            scores = np.linalg.solve(np.eye(800) - alpha * A / np.sqrt(np.outer(A.sum(1), A.sum(1))), scores)
        else:
            scores = np.linalg.solve((np.diag(A.sum(1)) - A)[np.ix_(rows, rows)], A[rows] @ scores)
        assert (own[rows] == (scores >= scores.max(axis=1, keepdims=True) * (1 - 1e-9)).argmax(axis=1)).all()


@pytest.mark.parametrize("learner", [bl.Harmonic(), bl.Spreading()])
def test_a_tie_of_many_classes_is_found_wherever_the_iteration_stops(learner):
    """Ten copies of a graph share 100 points, and each copy has a label of its own class."""
    for seed, first_goal in product(range(10), np.geomspace(1e-4, 0.2, 15)):
        rng = np.random.default_rng(seed)
        ends = np.array(random_graph(rng, 105, 400).nonzero())
        copies = np.hstack([np.where(ends < 100, ends, ends + 5 * copy) for copy in range(10)])
        W = sp.csr_array((np.ones(copies.shape[1]), tuple(copies))).sign()
        train = 100 + rng.permutation(5)[0] + 5 * np.arange(10)
        batch = bl.Batch(train[None], np.arange(10, dtype=np.int32)[None], np.arange(10), np.zeros(1))
        labels, flags, left = by_lanes(W, learner, batch, first_goal=first_goal)
        assert not len(left) and not labels[0, :100].any() and flags[0, :100].all()


def test_a_split_is_handed_on_until_it_is_right():
    rng = np.random.default_rng(0)
    W, batch = random_graph(rng, 400, 60), random_batch(rng, 400, 12, 10, splits=30)
    test = np.ones((30, 400), bool)
    np.put_along_axis(test, batch.train, False, axis=1)
    final, wrong_on_the_way = by_lanes(W, bl.Harmonic(), batch)[0], 0
    for steps in range(1, 120, 4):
        labels, _, left = by_lanes(W, bl.Harmonic(), batch, steps)
        wrong = np.flatnonzero(((labels != final) & test).any(axis=1))
        assert set(wrong) <= set(left)
        wrong_on_the_way += len(wrong)
    assert wrong_on_the_way and not len(left)


@pytest.mark.parametrize(
    ("pool", "m", "planned", "solver"),
    [
        ("digits", 50, 10_000, DenseGreen),
        ("digits", 50, 1, LaneLabels),
        ("digits", 600, 10_000, LaneLabels),
        ("moons:20000", 10, 1000, SparseGreen),
        ("moons:20000", 100, 1000, SparseGreen),
    ],
)
def test_the_first_solver_suits_the_run(pool, m, planned, solver):
    pool = bl.load(pool)
    batch = random_batch(np.random.default_rng(0), pool.n, m, len(pool.classes), 1, planned)
    assert type(bl.Harmonic().prepare(pool.without_labels()).solvers.in_floats(batch, True)[0]) is solver


@pytest.mark.parametrize(("learner", "m", "planned"), [(bl.Harmonic(), 50, 8), (bl.Spreading(), 5, 1)])
def test_a_long_thin_graph_is_eliminated(learner, m, planned):
    strip = sp.kronsum(*(sp.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(n, n)) for n in (10, 2000)))
    batch = random_batch(np.random.default_rng(0), 20_000, m, 3, 1, planned)
    first = learner.prepare(bl.Pool(graph=strip)).solvers.in_floats(batch, True)[0]
    assert type(first) in (SparseElimination, SparseGreen)


@pytest.mark.parametrize(("alpha", "solver"), [(0.8, LaneLabels), (0.001, NeumannSeries)])
def test_spreading_with_a_small_alpha_sums_its_series(alpha, solver):
    pool = bl.load("digits")
    batch = random_batch(np.random.default_rng(0), pool.n, 50, 10, 1, 1)
    fit = bl.Spreading(alpha=alpha).prepare(pool.without_labels())
    assert type(fit.solvers.in_floats(batch, True)[0]) is solver


def test_poisson_iterates_only_on_a_graph_that_fills_in():
    rng = np.random.default_rng(0)
    ends = rng.integers(5000, size=(2, 30_000))
    listed = sp.csr_array((np.ones(30_000), ends), shape=(5000, 5000))
    batch = random_batch(rng, 5000, 50, 3, 1, 10)
    for pool, iterates in ((bl.Pool(graph=listed + listed.T), True), (bl.moons(5000).without_labels(), False)):
        assert isinstance(bl.Poisson().prepare(pool).solvers.for_potentials(batch, 0.0)[0], Iteration) == iterates


def test_iteration_is_given_up_once_it_has_proved_slow():
    rng = np.random.default_rng(0)
    fit = bl.Harmonic().prepare(bl.Pool(graph=random_graph(rng, 3000, 600, decades=5)))
    batch = random_batch(rng, 3000, 600, 8, splits=60, planned=10_000)
    assert isinstance(fit.solvers.in_floats(batch, True)[0], LaneLabels)
    fit.solve(batch)
    assert not isinstance(fit.solvers.in_floats(batch, True)[0], LaneLabels)


def test_a_batch_holds_the_scores_of_one_split_at_a_time():
    rng = np.random.default_rng(0)
    n, classes, splits = 3000, 200, 32
    fit = bl.Harmonic().prepare(bl.Pool(graph=random_graph(rng, n, 4 * n)))
    batch = random_batch(rng, n, 2000, classes, splits, planned=splits)
    fit.solve(batch.select(slice(1)))
    tracemalloc.start()
    fit.solve(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 8 * n * classes < peak < 4 * 8 * n * classes

from decimal import localcontext

import mpmath as mp
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import boundlab as bl
from boundlab.learners.graph.dense import DenseElimination
from boundlab.learners.graph.green import DenseGreen, SparseGreen
from boundlab.learners.graph.iterative import Iteration
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.series import NeumannSeries
from boundlab.learners.graph.sparse import SparseElimination
from boundlab.learners.protocol import Batch
from tests.learners import oracles

SOLVERS = {
    "dense green": lambda system: [DenseGreen(system)],
    "sparse green": lambda system: [SparseGreen(SparseElimination(system))],
    "sparse elimination": lambda system: [SparseElimination(system)],
    "dense elimination": lambda system: [] if system.graph.is_sparse else [DenseElimination(system)],
    "iteration": lambda system: [Iteration(system, accuracy, 300) for accuracy in (1e-2, 0)],
    "lanes": lambda system: [LaneLabels(system, 0, 300)] if system.graph.is_sparse else [],
    "lanes in double": lambda system: [LaneLabels(system, 0, 300, np.float64)] if system.graph.is_sparse else [],
    "series": lambda system: [NeumannSeries(system, 40)] if system.leak and system.graph.is_sparse else [],
}


def by_solver(name, pool, learner, train, y, wants_scores=False):
    fit = learner.prepare(pool)
    forced = SOLVERS[name](fit.system) if fit.system.fits_floats else []
    fit.solvers.in_floats = lambda *_: forced
    train, y = np.atleast_2d(train), np.atleast_2d(y).astype(np.int32)
    return fit.solve(Batch(train, y, np.arange(3), np.arange(len(train)), wants_scores=wants_scores))


def hard_graph(rng, n, decades):
    """Connected, with weights spread over so many powers of ten."""
    W = np.triu(10.0 ** (-decades * rng.random((n, n))) * (rng.random((n, n)) < 0.2), 1)
    W[np.arange(n - 1), np.arange(1, n)] = 10.0 ** (-decades * rng.random(n - 1))
    return W + W.T


@given(
    seed=st.integers(0, 10**6),
    decades=st.sampled_from([0, 3, 8, 14, 40, 150, 300]),
    alpha=st.sampled_from([None, None, 0.01, 0.5, 0.999]),
    form=st.sampled_from([np.array, sp.csr_array]),
)
def test_every_solver_equals_mpmath_on_ill_conditioned_graphs(seed, decades, alpha, form):
    rng = np.random.default_rng(seed)
    W, train, y = hard_graph(rng, 14, decades), rng.permutation(14)[:4].tolist(), rng.integers(0, 3, 4).tolist()
    with mp.workdps(3 * decades + 60):
        exact = oracles.spreading(W, train, y, range(3), alpha) if alpha else oracles.harmonic(W, train, y, range(3))
        shares = oracles.shares(exact)
    pool, learner = bl.Pool(graph=form(W)), bl.Spreading(alpha=alpha) if alpha else bl.Harmonic()
    for name in SOLVERS:
        assert (by_solver(name, pool, learner, train, y).labels[0] == oracles.labels(shares)).all(), name
        np.testing.assert_allclose(
            by_solver(name, pool, learner, train, y, True).scores[0], shares, atol=2e-9, err_msg=name
        )


@given(seed=st.integers(0, 10**6), decades=st.sampled_from([0, 8, 40, 300]))
def test_class_mass_normalization_equals_mpmath(seed, decades):
    rng, prior = np.random.default_rng(seed), (0.2, 0.3, 0.5)
    W, train = hard_graph(rng, 12, decades), rng.permutation(12)[:3].tolist()
    test = np.setdiff1d(range(12), train)
    with mp.workdps(3 * decades + 60):
        exact = np.array(oracles.harmonic(W, train, [0, 1, 2], range(3)))[test]
        factors = [share / mass if mass else 0 for share, mass in zip(prior, exact.sum(axis=0), strict=True)]
        labels = oracles.labels(oracles.shares(exact * factors))
    for name in SOLVERS:
        found = by_solver(name, bl.Pool(graph=W), bl.Harmonic(class_mass=prior), train, [0, 1, 2])
        assert (found.labels[0, test] == labels).all(), name


def test_the_oracle_exposes_a_plain_solve():
    wrong = 0
    for seed in range(10):
        W = hard_graph(np.random.default_rng(seed), 14, 60)
        laplacian = np.diag(W.sum(axis=1)) - W
        with mp.workdps(240):
            exact = oracles.shares(oracles.harmonic(W, [0, 1], [0, 1], range(2)))[2:]
        wrong += np.abs(np.linalg.lstsq(laplacian[2:, 2:], W[2:, :2])[0] - exact).max() > 0.1
    assert wrong


@pytest.mark.parametrize(("sigma", "digits"), [(0.02, 400), (0.04, 150), (0.07, 80), (0.1, 60), (0.3, 30), (1.0, 30)])
@pytest.mark.lengthy
def test_the_chapters_points_at_every_bandwidth(sigma, digits):
    pool = bl.load("two-moons")
    train = [3, 60, 95, 170]  # both classes on each moon, so that the answer is not the clustering
    y = [0, 1, 0, 1]
    with localcontext(prec=digits):
        shares = oracles.shares(oracles.harmonic(oracles.rbf_weights(pool.X, sigma), train, y, range(2)))
    labeled = bl.Pool(pool.X, np.bincount(train, y, minlength=200).astype(int))
    np.testing.assert_allclose(bl.predict(labeled, bl.Harmonic(bl.RBF(sigma)), train=train).scores, shares, atol=1e-10)
    found = by_solver("dense green", pool, bl.Harmonic(bl.RBF(sigma)), train, y)
    assert (found.labels[0] == oracles.labels(shares)).all()


@pytest.mark.parametrize(
    "learner", [bl.Harmonic(bl.KNN(2)), bl.Harmonic(bl.KNN(3)), bl.Spreading(bl.KNN(3), alpha=0.2)]
)
def test_solvers_agree_on_a_graph_with_ties_and_many_components(learner):
    rng = np.random.default_rng(0)
    pool = bl.Pool(rng.integers(0, 40, (600, 2)))
    train, y = np.array([rng.permutation(600)[:60] for _ in range(12)]), rng.integers(0, 3, (12, 60))
    first, *others = (by_solver(name, pool, learner, train, y) for name in SOLVERS)
    assert first.flags.any()
    for other in others:
        assert (other.labels == first.labels).all() and (other.flags == first.flags).all()


@given(
    seed=st.integers(0, 10**6),
    learner=st.sampled_from(
        [
            bl.Harmonic(bl.KNN(2)),
            bl.Harmonic(bl.RBF(0.02)),
            bl.Spreading(bl.KNN(3), alpha=0.99),
            bl.Spreading(bl.RBF(0.05), alpha=0.99),
            bl.NearestNeighbor(),
        ]
    ),
)
def test_the_order_of_the_rows_changes_nothing(seed, learner):
    rng = np.random.default_rng(seed)
    X, y, order = rng.integers(0, 8, (30, 2)) / 10, rng.integers(0, 3, 30), rng.permutation(30)
    plain = bl.predict(bl.Pool(X, y), learner, train=np.arange(6))
    moved = bl.predict(bl.Pool(X[order], y[order]), learner, train=order < 6)
    assert (moved.labels == plain.labels[order]).all() and (moved.flags == plain.flags[order]).all()


@pytest.mark.parametrize("scale", [1e-310, 1e300])
def test_the_scale_of_the_weights_changes_nothing(scale):
    W, y = np.round(hard_graph(np.random.default_rng(1), 20, 1) * 8), [0, 1, 2] + [None] * 17
    for learner in (bl.Harmonic(), bl.Spreading(alpha=0.99)):
        scores = bl.predict(bl.Pool(graph=W * scale, y=y), learner).scores
        np.testing.assert_allclose(scores, bl.predict(bl.Pool(graph=W, y=y), learner).scores, atol=1e-10)


@given(seed=st.integers(0, 10**6))
def test_products_of_tiny_weights_do_not_underflow(seed):
    rng = np.random.default_rng(seed)
    X, train = np.r_[0, 1, 1 + np.cumsum(rng.uniform(26, 30, 5))][:, None], rng.permutation(7)[:2].tolist()
    with localcontext(prec=600):
        shares = oracles.shares(oracles.harmonic(oracles.rbf_weights(X, 1.0), train, [0, 1], range(2)))
    for name in SOLVERS:
        found = by_solver(name, bl.Pool(X), bl.Harmonic(bl.RBF(1.0)), train, [0, 1], wants_scores=True)
        np.testing.assert_allclose(found.scores[0, :, :2], shares, atol=2e-9, err_msg=name)


@given(
    seed=st.integers(0, 10**6), decades=st.sampled_from([0, 3, 6, 11]), form=st.sampled_from([np.array, sp.csr_array])
)
def test_many_splits_iterated_at_once_in_single_precision_equal_elimination(seed, decades, form):
    rng = np.random.default_rng(seed)
    pool = bl.Pool(graph=form(hard_graph(rng, 30, decades)))
    train, y = np.array([rng.permutation(30)[:5] for _ in range(20)]), rng.integers(0, 3, (20, 5))
    for learner in (bl.Harmonic(), bl.Spreading(alpha=0.9)):
        iterated, eliminated = (
            by_solver(name, pool, learner, train, y) for name in ("iteration", "sparse elimination")
        )
        assert (iterated.labels == eliminated.labels).all()


@pytest.mark.parametrize("learner", [bl.Harmonic(), bl.Spreading(alpha=0.3)])
@pytest.mark.parametrize("name", ["dense green", "sparse green", "iteration"])
def test_a_fast_solvers_error_bound_is_true_and_small_enough_to_use(learner, name):
    rng = np.random.default_rng(0)
    system = learner.prepare(bl.Pool(rng.standard_normal((300, 5)))).system
    train = np.array([rng.permutation(300)[:10] for _ in range(20)])
    batch = Batch(train, rng.integers(0, 3, train.shape), np.arange(3), np.arange(20))
    exact, found = (
        SparseElimination(system).estimate(batch).scores,
        SOLVERS[name](system)[0].estimate(batch),
    )
    if name == "dense green" and not system.clamped:
        exact *= np.sqrt(system.degrees)
    assert (np.abs(found.scores - exact).max(axis=(1, 2)) <= found.errors + 1e-14).all()
    assert found.errors.max() < (0.03 if name == "iteration" else 1e-9)


def test_an_alpha_in_single_precision_is_solved_in_double():
    pool, alpha = bl.moons(60), np.float32(0.3)
    single, double = (bl.Spreading(alpha=value) for value in (alpha, float(alpha)))
    assert np.array_equal(*(bl.predict(pool, each, train=np.arange(0, 60, 7)).scores for each in (single, double)))
    assert np.array_equal(single.linear_scores(pool)(), double.linear_scores(pool)())

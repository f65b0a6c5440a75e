"""The ridge classifier's labels and ties, against its definition in mpmath."""

import mpmath as mp
import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics.pairwise import rbf_kernel

import boundlab as bl

exact = np.vectorize(mp.mpf, otypes=[object])


@pytest.fixture(autouse=True)
def many_digits():
    with mp.workdps(80):
        yield


def by_definition(columns, train, y, ridge):
    """The labels and the tied rows, from the labeled columns of K."""
    classes = np.unique(y)
    inverse = (mp.matrix(columns[train].tolist()) + mp.mpf(ridge) * mp.eye(len(train))) ** -1
    weights = np.array(inverse.tolist()) @ (y[:, None] == classes).astype(int)
    scores, sizes = columns @ weights, abs(columns) @ abs(weights)
    scores[abs(scores) < sizes / 10**50] = 0
    top = scores.max(axis=1, keepdims=True)
    leading = scores >= top - abs(top) / 10**9
    return classes[leading.argmax(axis=1)].tolist(), np.flatnonzero(leading.sum(axis=1) > 1).tolist()


def assert_right(pool, kernel, columns, train, ridge=1.0):
    """Returns the tied rows."""
    found = bl.predict(pool, bl.RidgeClassifier(kernel, ridge), train=train)
    labels, ties = by_definition(columns, train, pool.y[train], ridge)
    assert found.labels.tolist() == labels
    assert found.ties.tolist() == ties
    return ties


def gaussian(X, train, sigma):
    squared = ((exact(X)[:, None] - exact(X[train])) ** 2).sum(axis=2)
    return np.vectorize(mp.exp)(-squared / (2 * mp.mpf(sigma) ** 2))


def heat(W, time, normalized, terms):
    """exp(-time L) by its alternating series, over its mean diagonal entry."""
    degrees = exact(W).sum(axis=1)
    i, j = np.nonzero(W)
    entries = exact(W[i, j]) / (np.vectorize(mp.sqrt)(degrees[i] * degrees[j]) if normalized else 1)
    diagonal = (degrees > 0).astype(int) if normalized else degrees
    total = term = exact(np.eye(len(W)))
    for count in range(1, terms):
        product = diagonal[:, None] * term
        np.subtract.at(product, i, entries[:, None] * term[j])
        term = product * (-mp.mpf(time) / count)
        total = total + term
    return total / (total.trace() / len(W))


def ring_heat(n, train, time):
    """On a ring, the heat kernel is a sum of Bessel functions."""
    bessel = [mp.besseli(distance, time) for distance in range(n + 1)]
    at = np.array([bessel[distance] + bessel[n - distance] for distance in range(n)])
    return at[(np.arange(n)[:, None] - train) % n] / at[0]


def path(n):
    return np.eye(n, k=1) + np.eye(n, k=-1)


def test_the_oracle_sees_a_tiny_lead_and_a_tie():
    columns = exact(np.array([[1, 0], [0, 1], [1e-200, 2e-200], [3e-9, 3e-9]]))
    assert by_definition(columns, [0, 1], np.array([4, 7]), 1) == ([4, 7, 7, 4], [3])


def test_a_kernel_gives_the_same_labels_as_a_formula_a_function_and_a_matrix():
    pool, K = bl.load("digits").subset(np.arange(400)), lambda A, B: rbf_kernel(A, B, gamma=0.1)
    forms = (pool, bl.RBF(5**0.5)), (pool, K), (bl.Pool(gram=K(pool.X, pool.X), y=pool.y), None)
    risks = [bl.simulate(each, bl.RidgeClassifier(kernel), m=30, splits=20).test_risk for each, kernel in forms]
    assert risks[0].tolist() == risks[1].tolist() == risks[2].tolist()
    assert risks[0].mean() < 0.35


@pytest.mark.parametrize(("sigma", "ridge"), [(0.002, 1), (0.05, 1), (0.3, 1e-6), (30, 1e-9), (1, 1e200)])
def test_gaussian_scores_that_are_tiny_or_underflow(sigma, ridge):
    X, train = np.random.default_rng(0).normal(size=(80, 2)), np.arange(12)
    assert not assert_right(bl.Pool(X, np.arange(80) % 3), bl.RBF(sigma), gaussian(X, train, sigma), train, ridge)


def test_tiny_scores_compete_beside_a_large_negative_one():
    X = np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1], [-1, 1e-20, 2e-20], [-1, 0, 0]])
    train, pool = np.arange(3), bl.Pool(X, [0, 1, 2, 0, 0])
    assert assert_right(pool, bl.Linear(), exact(X) @ exact(X[train]).T, train) == [4]


@pytest.mark.parametrize("dtype", [np.float32, float])
@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
def test_a_given_matrix_is_taken_as_it_is(dtype, scale):
    X, train = np.random.default_rng(1).normal(size=(80, 2)), np.arange(9)
    K = (scale * rbf_kernel(X, gamma=40)).astype(dtype)
    pool = bl.Pool(gram=K, y=np.arange(80) % 3)
    assert_right(pool, None, exact(pool.gram[:, train]), train)


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize("scale", [2.0**-200, 1, 2.0**11])
def test_mirror_images_tie_under_a_kernel_of_low_rank(scale, width, given):
    generator = np.random.default_rng(2)
    half, rest = generator.integers(-5, 6, (6, 3)), generator.integers(-5, 6, (60, 3))
    rest[:20, 0] = 0
    X = scale * np.vstack([half, half * [-1, 1, 1], rest])
    X = np.pad(X, ((0, 0), (0, width - 3)))
    train, y = generator.permutation(12), np.r_[[0] * 6, [1] * 66]
    pool, kernel = (bl.Pool(gram=X @ X.T, y=y), None) if given else (bl.Pool(X, y), bl.Linear())
    assert set(assert_right(pool, kernel, exact(X) @ exact(X[train]).T, train)) >= set(range(12, 32))


@pytest.mark.parametrize("width", [2, 5])
@pytest.mark.parametrize("kernel", [bl.Linear(), bl.Cosine(), bl.Polynomial(3, offset=0)])
def test_scores_that_cancel_to_zero_tie(kernel, width):
    X = np.pad([[0.1, 0.1], [-0.7, -0.7], [0.3, -0.3], [-0.9, 0.9], [-0.3, 0.2999]], ((0, 0), (0, width - 2)))
    found = bl.predict(bl.Pool(X, [0, 1, 0, 0, 0]), bl.RidgeClassifier(kernel), train=[0, 1])
    assert (found.labels.tolist(), found.ties.tolist()) == ([0, 1, 0, 0, 1], [2, 3])


@pytest.mark.parametrize("scale", [1e-100, 1e60])
def test_the_cosine_ignores_the_scale(scale):
    X = np.random.default_rng(3).normal(size=(5, 8))
    assert bl.Cosine().gram(bl.Pool(scale * X)) == pytest.approx(bl.Cosine().gram(bl.Pool(X)))


def test_a_kernel_that_underflows_everywhere_is_refused():
    with pytest.raises(bl.InputError, match="underflows"):
        bl.predict(bl.Pool(1e-200 * np.eye(3), [0, 1, None]), bl.RidgeClassifier(bl.Linear()))


@pytest.mark.parametrize(("n", "time"), [(200, 10), (900, 10), (700, 0.01), (300, 400)])
def test_far_points_of_a_diffusion_kernel(n, time):
    W = path(n)
    W[0, -1] = W[-1, 0] = 1
    train, y = np.array([0, 7, 20]), np.zeros(n, int)
    y[train] = 2, 0, 1
    pool = bl.Pool(graph=sp.csr_array(W), y=y)
    assert_right(pool, bl.Diffusion(time=time), ring_heat(n, train, time), train)


@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("form", [sp.csr_array, np.asarray])
def test_diffusion_across_weak_links_and_none(form, normalized):
    links = np.array([1, 2, 1e-40, 1, 1e-200, 3, 1e-200, 1, 1, 0, 1, 0])
    W, train = np.diag(links, 1) + np.diag(links, -1), np.array([0, 2])
    pool, kernel = bl.Pool(graph=form(W), y=np.arange(13) // 2), bl.Diffusion(time=2, normalized=normalized)
    K = heat(W, 2, normalized, 120)
    assert kernel.gram(pool) == pytest.approx(K.astype(float), rel=1e-12, abs=1e-140)
    assert assert_right(pool, kernel, K[:, train], train) == [10, 11, 12]


def test_diffusion_on_weights_that_underflow():
    X, train = np.array([[0.0], [0.7], [1.5], [50], [51], [-45], [130]]), np.array([0, 2])
    W = gaussian(X, np.arange(7), 1) * (1 - np.eye(7, dtype=int))
    pool, columns = bl.Pool(X, np.arange(7) // 2), heat(W, 1, True, 80)[:, train]
    assert not assert_right(pool, bl.Diffusion(bl.RBF(1), time=1), columns, train)


@pytest.mark.parametrize("time", [1e6, 1e300])
def test_a_long_diffusion_ends_at_the_stationary_state(time):
    roots = np.sqrt(path(6).sum(axis=1))
    assert bl.Diffusion(time=time).gram(bl.Pool(graph=path(6))) == pytest.approx(
        0.6 * np.outer(roots, roots), rel=1e-12
    )


def test_a_walk_that_is_too_long_to_follow_is_refused():
    pool = bl.Pool([0.0, 1.0, 100.0, 101.0], [0, 1, None, None])
    with pytest.raises(bl.InputError, match="shorter time"):
        bl.predict(pool, bl.RidgeClassifier(bl.Diffusion(bl.RBF(1), time=1e9)))


@pytest.mark.parametrize("features", ["one-hot", "signed", "odd", "odd and wide"])
@pytest.mark.lengthy
def test_propagated_features(features):
    n, hops, train = 61, 20, np.array([0, 60])
    odd = np.sin(np.arange(-30, 31))[:, None]
    X = {"one-hot": np.eye(n), "signed": np.diag((-1.0) ** np.arange(n)), "odd": odd, "odd and wide": odd * [1, 2, 3]}
    looped, F = exact(path(n) + np.eye(n)), exact(X[features])
    roots = np.vectorize(mp.sqrt)(looped.sum(axis=1))[:, None]
    for _ in range(hops):
        padded = np.pad(F / roots, ((1, 1), (0, 0)))
        F = (padded[:-2] + padded[2:] + padded[1:-1]) / roots
    pool = bl.Pool(X[features], np.arange(n) // 31, graph=sp.csr_array(path(n)))
    assert assert_right(pool, bl.Propagated(hops, unit_rows=False), F @ F[train].T, train) == [30]

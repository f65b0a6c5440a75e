import numpy as np
import pytest
from scipy.linalg import expm

import boundlab as bl
from tests.cases import DATA

POOL = bl.moons(700)
SMOOTH, ROUGH = (np.exp(-((POOL.X[:, None] - POOL.X) ** 2).sum(axis=2) / (2 * sigma**2)) for sigma in (2, 0.05))


def test_a_gram_matrix_built_in_strips_is_the_formula():
    np.testing.assert_allclose(bl.RBF(2).gram(POOL), SMOOTH, rtol=1e-13)


@pytest.mark.parametrize("K", [SMOOTH, ROUGH, SMOOTH.astype("f4"), ROUGH.round(6), np.zeros((700, 700))], ids=range(5))
def test_the_check_accepts_rounding_and_changes_nothing(K):
    assert np.array_equal(bl.Pool(gram=K).gram, K)


@pytest.mark.parametrize("K", [SMOOTH, ROUGH], ids=["smooth", "rough"])
def test_one_bad_pair_of_entries_is_found(K):
    K = K.copy()
    K[650, 3] += 1.5
    with pytest.raises(bl.InputError, match=r"symmetric, but entry \(3, 650\)"):
        bl.Pool(gram=K)
    K[3, 650] += 1.5
    with pytest.raises(bl.InputError, match="not positive semidefinite"):
        bl.Pool(gram=K)


def test_many_small_negative_eigenvalues_are_more_than_rounding():
    with pytest.raises(bl.InputError, match="not positive semidefinite"):
        bl.Pool(gram=SMOOTH - 5e-7 * np.linalg.norm(SMOOTH) * np.eye(700))


def test_a_sigmoid_kernel_is_refused_with_its_eigenvalue():
    with pytest.raises(bl.InputError, match="not positive semidefinite.*-0.124053"):
        bl.Pool(gram=np.loadtxt(DATA / "k02_indefinite.csv", delimiter=","))


@pytest.mark.parametrize("normalized", [True, False])
def test_diffusion_is_the_matrix_exponential(normalized):
    W = np.triu(np.random.default_rng(0).random((8, 8)), 1)
    W += W.T
    L = np.diag(W.sum(axis=1)) - W
    L = L / np.sqrt(np.outer(np.diag(L), np.diag(L))) if normalized else L
    K = expm(-0.7 * np.pad(L, (0, 1)))  # the last node has no edge
    K *= 9 / np.trace(K)
    pool, kernel = bl.Pool(graph=np.pad(W, (0, 1))), bl.Diffusion(time=0.7, normalized=normalized)
    np.testing.assert_allclose(kernel.gram(pool), K, atol=1e-12)
    found = bl.kernel_fixed_point(pool, kernel, m=4)
    np.testing.assert_allclose(found.eigenvalues, np.linalg.eigvalsh(K / 9)[::-1])


def test_diffusion_follows_edges_whose_weights_underflow():
    K = bl.Diffusion(bl.RBF(0.01), time=0.5).gram(bl.Pool([0.0, 1.0]))
    assert K[0, 1] == pytest.approx(np.tanh(0.5))


@pytest.mark.parametrize(
    ("decay", "law"), [("polynomial", lambda q: q**-1.5), ("exponential", lambda q: np.exp(-1.5 * q))]
)
def test_a_synthetic_pool_has_its_spectrum(decay, law):
    expected = law(np.arange(1, 61))
    pool = bl.synthetic_spectrum(60, decay=decay, rate=1.5)
    np.testing.assert_allclose(np.linalg.eigvalsh(pool.gram / 60)[::-1], expected / expected.sum(), atol=1e-14)
    assert pool.real_valued and pool.gram.diagonal().max() <= 2


def test_a_synthetic_signal_has_norm_one():
    pool = bl.synthetic_spectrum(60, noise=0)
    assert pool.y @ np.linalg.solve(pool.gram, pool.y) == pytest.approx(1)


@pytest.mark.parametrize("sigma", [1e-200, 1e200])
def test_a_bandwidth_whose_square_leaves_the_floats_is_refused(sigma):
    with pytest.raises(bl.InputError, match="fits in a float"):
        bl.RBF(sigma)

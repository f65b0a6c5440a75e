"""Kernels that users give as functions."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.metrics.pairwise import rbf_kernel

import boundlab as bl

POOL, TRAIN = bl.moons(40), [0, 5, 9, 25, 30, 38]
GAUSSIANS = [partial(rbf_kernel, gamma=2), kernels.RBF(0.5), lambda x, z: np.exp(-2 * np.sum((x - z) ** 2))]
USES = [
    lambda kernel: bl.predict(POOL, bl.KernelRidge(kernel), train=TRAIN).labels,
    lambda kernel: bl.predict(POOL, bl.SVM(kernel), train=TRAIN).scores,
    lambda kernel: bl.predict(POOL, bl.Harmonic(kernel), train=TRAIN).scores,
    lambda kernel: bl.predict(POOL, bl.KernelRidge(bl.Diffusion(kernel)), train=TRAIN).labels,
    lambda kernel: bl.extend(bl.predict(POOL, bl.Harmonic(kernel), train=TRAIN), POOL.X[:3] + 0.1).scores,
    lambda kernel: bl.kernel_fixed_point(POOL, kernel, m=10).value,
    lambda kernel: bl.check(POOL, bl.KernelERM(kernel), m=9, splits=5, bounds=["stlc_kernel"]).rows[0].mean_bound,
]


@pytest.mark.parametrize("kernel", GAUSSIANS)
@pytest.mark.parametrize("use", USES)
def test_a_function_works_wherever_the_built_in_kernel_does(kernel, use):
    assert use(kernel) == pytest.approx(use(bl.RBF(0.5)), rel=1e-6, abs=1e-9)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(("kernel", "form"), [(np.dot, np.asarray), (lambda A, B: A @ B.T, sp.csr_array)])
def test_a_function_of_rows_is_not_taken_for_one_of_matrices(width, kernel, form):
    X = np.random.default_rng(0).normal(size=(5, width))
    pool = bl.Pool(form(X), X[:, 0])
    found, expected = (bl.predict(pool, bl.KernelRidge(k), train=[0, 1]).labels for k in (kernel, bl.Linear()))
    assert found == pytest.approx(expected)


def test_a_white_kernel_keeps_its_noise():
    kernel = kernels.Matern(0.5) + kernels.WhiteKernel(0.3)
    found = bl.predict(POOL, bl.KernelRidge(kernel, ridge=0.1), train=TRAIN)
    process = GaussianProcessRegressor(kernel, alpha=0.1, optimizer=None).fit(POOL.X[TRAIN], POOL.y[TRAIN])
    assert found.labels[found.test] == pytest.approx(process.predict(POOL.X[found.test]))


def test_a_function_cannot_change_the_pool():
    def doubling(A, B):
        A *= 2
        return A @ B.T

    before = POOL.X.copy()
    assert "kernel=doubling" in str(bl.predict(POOL, bl.KernelRidge(doubling), train=TRAIN))
    assert (before == POOL.X).all()


@pytest.mark.parametrize(
    ("kernel", "message"),
    [
        (lambda A, B: -A @ B.T, "not positive semidefinite"),
        (lambda A, B: A @ B.T + A[:, :1], "must be symmetric"),
        (lambda A, B: np.nan * A @ B.T, "NaN"),
        (lambda A, B: 1j * A @ B.T, "complex"),
        (lambda A, B: np.eye(40), r"has shape \(40, 40\)"),
        (lambda A, B: (A @ B.T)[:10], r"got \(10, 40\)"),
        (lambda A: A, "raises TypeError"),
        (bl.RBF, "Expected a kernel"),
    ],
)
def test_it_is_checked_as_a_gram_matrix_is(kernel, message):
    with pytest.raises(bl.InputError, match=message):
        bl.predict(POOL, bl.KernelRidge(kernel), train=TRAIN)

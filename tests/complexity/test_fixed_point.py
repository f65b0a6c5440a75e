import math

import numpy as np
import pytest
import scipy.sparse as sp

import boundlab as bl
from boundlab.complexity import spectra
from boundlab.core import checks
from tests.cases import CASES, DATA


def least_r(eigenvalues, m, u):
    ordered = sorted(np.maximum(eigenvalues, 0), reverse=True)
    tails = np.r_[np.cumsum(ordered[::-1])[::-1], 0]
    return min((Q / u + Q / m + math.sqrt(tail / u) + math.sqrt(tail / m), Q) for Q, tail in enumerate(tails))


def truth(K, m):
    return least_r(np.linalg.eigvalsh(K) / len(K), m, len(K) - m)


def gaussian(X, sigma):
    return np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / (2 * sigma**2))


def assert_pins(found, value, rel=1e-6):
    assert found.lower <= value * (1 + 1e-9) and value <= found.value * (1 + 1e-9)
    assert found.value <= found.lower * (1 + rel)


def test_every_Q_is_tried_since_r_has_two_local_minima():
    found = bl.kernel_fixed_point(eigenvalues=[0.0625, 0.5, 0.25, 0.125, 0.0625], trace=1, m=20, u=80)
    assert found.curve().r.tolist() == pytest.approx([0.33541, 0.299671, 0.292705, 0.306085, 0.333853, 0.3125], 1e-5)
    later = bl.kernel_fixed_point(eigenvalues=[0.5, 0.25, 0.125, 0.0625, 0.0625], trace=1, m=30, u=120)
    assert (found.Q, later.Q) == (2, 5)


def test_a_truncated_spectrum_takes_its_tail_from_the_trace():
    answers, values = CASES["s08"]["right_answer"], np.loadtxt(DATA / "s08_spectrum.txt")
    right = float(answers["right"]["value"])
    for given in ({"eigenvalues": values}, {"eigenvalues": values[:3], "trace": values.sum()}):
        found = bl.kernel_fixed_point(m=50, u=150, **given)
        assert found.Q == 2
        # After three eigenvalues, three more as large as the third could use up the trace.
        assert found.lower == pytest.approx(6 * (1 / 50 + 1 / 150) if "trace" in given else right)
        assert found.value == pytest.approx(right, rel=1e-10)
        assert bl.bounds.kernel_fixed_point(m=50, u=150, **given) == pytest.approx(right, rel=1e-10)
    assert least_r(values[:3], 50, 150)[0] == pytest.approx(float(answers["top3_only"]["value"]))


def test_too_few_eigenvalues_give_a_valid_bracket_that_is_called_wide():
    values = 0.5 ** np.arange(1, 2001)
    found = bl.kernel_fixed_point(eigenvalues=values[:2], trace=1, m=1000, u=1000)
    assert found.lower <= least_r(values, 1000, 1000)[0] < found.value
    assert found.wide and "bracket is wide" in str(found)


@pytest.mark.parametrize(
    ("sigma", "method"), [(1e-4, "block Lanczos"), (0.2, "block Lanczos"), (1, "matrix-free"), (30, "matrix-free")]
)
def test_each_solver_equals_the_full_spectrum(sigma, method):
    pool, sizes = bl.moons(700), np.array([5, 70, 350, 690])
    spectrum = np.linalg.eigvalsh(K := gaussian(pool.X, sigma))[::-1] / 700
    from_features = bl.kernel_fixed_point(pool, bl.RBF(sigma), m=sizes)
    assert from_features.method == method
    for found in (from_features, bl.kernel_fixed_point(bl.Pool(gram=K), m=sizes)):
        values, Q = np.array([least_r(spectrum, m, 700 - m) for m in sizes]).T
        assert found.value == pytest.approx(values, rel=1e-6) and found.lower == pytest.approx(values, rel=1e-6)
        assert np.all(found.lower <= values * (1 + 1e-9)) and np.all(values <= found.value * (1 + 1e-7))
        assert found.Q.tolist() == Q.tolist()
        assert found.eigenvalues[:5] == pytest.approx(spectrum[: min(5, len(found.eigenvalues))], rel=1e-3, abs=1e-9)


def test_an_eigenvalue_that_the_start_misses_is_still_found():
    K = np.zeros((800, 800))
    K[:799, :799], K[799, 799] = gaussian(bl.moons(799).X, 1.0), 4000
    assert_pins(bl.kernel_fixed_point(bl.Pool(gram=K), m=200), truth(K, 200)[0])


def test_the_ceilings_are_above_every_eigenvalue():
    K = gaussian(bl.moons(300).X, 0.3) / 300
    basis = np.linalg.qr(K[:, ::9][:, :32])[0].T
    projected = basis @ K @ basis.T
    ceilings = spectra._ceilings(projected, basis @ K - projected @ basis, np.sum(K**2), 300)
    exact = np.linalg.eigvalsh(K)[::-1]
    assert np.all(ceilings >= exact) and ceilings[0] < 1.01 * exact[0]
    assert np.all(np.linalg.eigvalsh(projected)[::-1] < exact[:32])


@pytest.mark.parametrize("store", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("width", [3, 30])
def test_linear_cosine_and_polynomial_kernels(store, width):
    X = np.random.default_rng(0).standard_normal((420, width)) * 0.7 ** np.arange(width)
    unit = X / np.linalg.norm(X, axis=1, keepdims=True)
    grams = {bl.Linear(): X @ X.T, bl.Cosine(): unit @ unit.T, bl.Polynomial(3, 0.5): (X @ X.T + 0.5) ** 3}
    for kernel, K in grams.items():
        found = bl.kernel_fixed_point(bl.Pool(store(X)), kernel, m=100)
        assert (found.value, found.lower) == pytest.approx([truth(K, 100)[0]] * 2, rel=3e-6)


@pytest.mark.parametrize("sigma", [0.3, 3, 1e4])
def test_streaming_brackets_a_pool_with_outliers_that_its_sample_misses(monkeypatch, sigma):
    monkeypatch.setattr(checks, "MAX_DENSE_POINTS", 500)
    monkeypatch.setattr(spectra, "_SAMPLE", 300)
    X = bl.moons(900).X
    X[:12] += 40 * np.random.default_rng(0).standard_normal((12, 2))
    found = bl.kernel_fixed_point(bl.Pool(X), bl.RBF(sigma), m=450)
    assert found.method == "matrix-free" and not found.wide
    assert_pins(found, truth(gaussian(X, sigma), 450)[0], rel=0.01)


def test_streaming_admits_a_wide_bracket(monkeypatch):
    monkeypatch.setattr(checks, "MAX_DENSE_POINTS", 500)
    monkeypatch.setattr(spectra, "_MAX_RANK", 40)
    pool = bl.moons(600)
    found = bl.kernel_fixed_point(pool, bl.RBF(0.05), m=300)
    assert_pins(found, truth(gaussian(pool.X, 0.05), 300)[0], rel=10)
    assert found.to_dict()["wide"] and "falls too slowly" in " ".join(str(found).split())


def test_a_rank_two_matrix_has_no_tail():
    found = bl.kernel_fixed_point(bl.Pool(gram=np.load(DATA / "k01_rank2_float32.npy")), m=10)
    assert found.eigenvalues == pytest.approx(np.array(CASES["k01"]["right_answer"]["eigenvalues"], float))
    assert found.Q == 2
    assert_pins(found, 2 * (1 / 10 + 1 / 30))


@pytest.mark.parametrize("n", [200, 700])
def test_single_precision_noise_does_not_pile_up_in_the_tail(n):
    X = np.random.default_rng(1).standard_normal((n, 2))
    K, m = (X @ X.T).astype(np.float32), n // 4
    exact = 2 * (1 / m + 1 / (n - m))
    found = bl.kernel_fixed_point(bl.Pool(gram=K), m=m)
    assert found.Q == 2 and found.lower <= exact * (1 + 1e-3)
    assert 0 <= found.value - exact < (truth(K.astype(float), m)[0] - exact) / 4


def test_negative_eigenvalues_never_cancel_a_real_tail():
    values = np.r_[1.0, 1e-5, np.full(98, -1e-7)]
    doubtful = bl.kernel_fixed_point(eigenvalues=values, m=50, u=50)
    assert doubtful.value > least_r(values, 50, 50)[0] >= doubtful.lower


def test_a_diagonal_that_leans_low_weakens_the_value():
    K = gaussian(bl.moons(700).X, 3) - 1e-4 * np.eye(700)
    assert bl.kernel_fixed_point(bl.Pool(gram=K), m=350).value > truth(K, 350)[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"eigenvalues": [0.5, 0.25], "u": 8}, "Give the trace"),
        ({"eigenvalues": [0.5, 0.25], "u": 8, "trace": 10}, "divide those of K by n = 10"),
        ({"eigenvalues": [0.5, 0.25], "u": 8, "trace": 0.5}, "between 0.75 and"),
        ({"eigenvalues": [0.1] * 11, "u": 8}, "has 10 eigenvalues, got 11"),
        ({"eigenvalues": [1, 1, -0.1], "u": 1}, "not positive semidefinite"),
        ({"eigenvalues": [1, np.nan, 0], "u": 1}, "finite"),
        ({"eigenvalues": np.eye(3), "u": 1}, "list of numbers"),
        ({"eigenvalues": [1, 1, 1]}, "give u, the number of test points"),
        ({"eigenvalues": [1, 1, 1], "u": 1, "m": [1, 2]}, "size of one pool"),
        ({}, "either a pool or eigenvalues"),
        ({"pool": np.eye(3)}, "Expected a pool"),
        ({"pool": bl.moons(10), "m": [3, 10]}, "between 1 and n - 1"),
        ({"pool": bl.moons(10), "u": 5}, "pool's size"),
        ({"pool": bl.moons(10), "scaling": "K/n"}, "gives K"),
        ({"pool": bl.Pool(gram=np.eye(4)), "scaling": "n"}, "scaling"),
        ({"pool": bl.moons(10), "trace": 1}, "leave it out"),
        ({"pool": bl.moons(10), "kernel": bl.KNN(3)}, "Diffusion"),
        ({"pool": bl.moons(10), "kernel": bl.Polynomial(900)}, "Rescale the features"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(bl.InputError, match=message):
        bl.kernel_fixed_point(**{"m": 2} | arguments)


@pytest.mark.parametrize("diagonal", [0.5, 1, 30])
@pytest.mark.parametrize("top", [5, 100])
def test_eigenvalues_that_look_like_those_of_K_are_refused_until_their_scaling_is_named(diagonal, top):
    K = diagonal * np.exp(-(np.subtract.outer(np.arange(100), np.arange(100)) ** 2) / 5000)
    given = {"m": 40, "u": 60, "eigenvalues": np.linalg.eigvalsh(K)[-top:], "trace": K.trace()}
    for function in (bl.kernel_fixed_point, bl.bounds.kernel_fixed_point):
        with pytest.raises(bl.InputError, match="look like those of K, not of K/n"):
            function(**given)
    divided, as_given = (bl.kernel_fixed_point(**given, scaling=scaling) for scaling in ("K", "K/n"))
    assert divided.value == pytest.approx(bl.kernel_fixed_point(bl.Pool(gram=K), m=40).value)
    assert divided.value == pytest.approx(bl.bounds.kernel_fixed_point(**given, scaling="K"))
    assert (divided.trace, as_given.trace) == pytest.approx((diagonal, 100 * diagonal))


def laplacian_gram(n=60):
    return np.exp(-abs(np.subtract.outer(np.arange(n), np.arange(n))) / 40)


@pytest.mark.parametrize("uneven", [False, True])
def test_a_gram_matrix_with_trace_1_is_refused_until_its_scaling_is_named(tmp_path, uneven):
    K = bl.synthetic_spectrum(60).gram if uneven else laplacian_gram()
    np.save(tmp_path / "divided.npy", (K / 60).astype("f4"))
    tails = np.r_[np.linalg.eigvalsh(K / 60).cumsum()[::-1], 0]
    right = min(np.arange(61) * (1 / 20 + 1 / 40) + np.sqrt(tails) * (20**-0.5 + 40**-0.5))

    def looked_up(x, z):
        return K[int(x[0]), int(z[0])] / 60

    for given in ([bl.Pool(gram=K / 60)], [tmp_path / "divided.npy"], [bl.Pool(np.arange(60)), looked_up]):
        with pytest.raises(bl.InputError, match="looks like K/n.*--scaling K/n"):
            bl.kernel_fixed_point(*given, m=20)
        found = bl.kernel_fixed_point(*given, m=20, scaling="K/n")
        assert found.value == pytest.approx(right, rel=1e-5) and "taken as K/n" in str(found)
        assert bl.kernel_fixed_point(*given, m=20, scaling="K").trace == pytest.approx(1 / 60)


def test_the_scaling_reaches_a_subset_and_the_excess_risk_bound():
    whole, divided = (bl.Pool(gram=laplacian_gram() / divisor).subset(np.arange(40)) for divisor in (1, 60))
    with pytest.raises(bl.InputError, match="looks like K/n"):
        bl.kernel_fixed_point(divided, m=20)
    asked = {"m": 20, "radius": 1, "target_range": (-1, 1), "splits": 5}
    right, found = bl.kernel_fixed_point(whole, **asked), bl.kernel_fixed_point(divided, **asked, scaling="K/n")
    assert (found.value, found.excess_bound.mean) == pytest.approx((right.value, right.excess_bound.mean))


def test_a_kernel_that_is_only_small_is_taken_as_K_and_the_result_says_so():
    diabetes = bl.load("diabetes").X
    for K in (0.01 * laplacian_gram(), 1e-6 * laplacian_gram(), diabetes @ diabetes.T):
        found = bl.kernel_fixed_point(bl.Pool(gram=K), m=20)
        assert found.trace == pytest.approx(K.diagonal().mean()) and "taken as K, and divided" in str(found)


def test_eigenvalues_that_were_divided_twice_are_refused():
    with pytest.raises(bl.InputError, match="divided by n twice"):
        bl.kernel_fixed_point(eigenvalues=np.linalg.eigvalsh(laplacian_gram()) / 60**2, m=20, u=40)


def test_a_file_of_eigenvalues_is_not_taken_for_one_feature(tmp_path):
    np.savetxt(tmp_path / "top.txt", [0.5, 0.25, 0.125, 0.0625, 0.0625])
    assert bl.kernel_fixed_point(tmp_path / "top.txt", trace=1, m=20, u=80).value == pytest.approx(0.292705, abs=1e-6)


@pytest.mark.parametrize("targets", [np.arange(40) % 7 - 3, np.arange(40) % 2 == 0, np.linspace(-3, 3, 40)])
def test_any_numeric_targets_must_lie_in_the_stated_range(targets):
    pool, options = bl.Pool(np.random.default_rng(0).normal(size=(40, 2)), targets), {"m": 20, "radius": 0.5}
    with pytest.raises(bl.InputError, match="target_range must hold every target"):
        bl.kernel_fixed_point(pool, bl.RBF(1.0), target_range=(-0.1, 0.1), **options)
    assert bl.kernel_fixed_point(pool, bl.RBF(1.0), target_range=(-3, 3), splits=5, **options).excess_bound.mean > 0

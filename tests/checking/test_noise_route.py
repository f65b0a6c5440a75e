"""`stlc_kernel_sharper`, against explicit features and every split. Nothing here shares code with the library."""

import itertools

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.optimize import brentq

import boundlab as bl
from boundlab.checking.routes import own_fit as route
from boundlab.complexity import ball_noise

NAME = "stlc_kernel_sharper"
sharper = bl.bounds.stlc_kernel_sharper


def minimizer(F, y, radius):
    """Over the ball, with the ridge at which it meets the radius."""

    def at(ridge):
        return np.linalg.solve(F.T @ F / len(y) + ridge * np.eye(F.shape[1]), F.T @ y / len(y))

    if np.linalg.norm(free := np.linalg.lstsq(F, y)[0]) <= radius:
        return free, 0.0
    ridge = brentq(lambda ridge: np.linalg.norm(at(ridge)) - radius, 1e-12, 1e6, xtol=1e-15)
    return at(ridge), ridge


def noise_vectors(F, y, radius, ridge):
    best, pool_ridge = minimizer(F, y, radius)
    A = F.T @ F / len(y) + ridge * np.eye(F.shape[1])
    z = (y - F @ best)[:, None] * F @ np.linalg.inv(np.linalg.cholesky(A)).T
    return A, z - z.mean(axis=0), pool_ridge


def moments(z):
    values, norms = np.linalg.eigvalsh(z.T @ z / len(z)), np.linalg.norm(z, axis=1)
    sizes = {"noise_trace": values.sum(), "noise_top": values[-1], "noise_frobenius": np.linalg.norm(values)}
    return sizes | {"noise_max": norms.max(), "noise_fourth": np.mean(norms**4)}


def of_a_split(F, y, rows, radius, ridge):
    """The bound's arguments, the norm of the training mean of the noise, and the excess risk."""
    (A, z, pool_ridge), test = noise_vectors(F, y, radius, ridge), np.setdiff1d(range(len(y)), rows)
    (fit, fit_ridge), r, identity = minimizer(F[rows], y[rows], radius), len(rows) / len(test), np.eye(F.shape[1])
    C_m, C_u = (F[part].T @ F[part] / len(part) for part in (rows, test))
    H = 2 * (1 + r) * C_m - C_u + (r * pool_ridge + (1 + r) * fit_ridge) * identity
    arguments = {
        "pool_ridge": pool_ridge,
        "fit_ridge": fit_ridge,
        "train_distortion": eigh(A, C_m + ridge * identity)[0][-1],
        "test_distortion": eigh(A, C_u + ridge * identity)[0][-1],
        "curvature": max(0, eigh(H, A)[0][0]),
    }
    risks = [np.mean((F[test] @ w - y[test]) ** 2) for w in (fit, minimizer(F[test], y[test], radius)[0])]
    return arguments, np.linalg.norm(z[rows].mean(axis=0)), risks[0] - risks[1]


def test_the_inequality_on_each_split_holds_and_is_reached():
    random, ratios = np.random.default_rng(0), []
    for _ in range(1500):
        n, d = random.integers(4, 40), random.integers(1, 4)
        F = random.normal(size=(n, d)) * random.choice([1, 0.1], d) + random.choice([0, 5])
        y, m = random.normal(size=n) + random.choice([0, 3]), random.integers(1, n)
        radius, ridge = 10 ** random.uniform(-1.5, 1), 10 ** random.uniform(-4, 1)
        ridge = random.choice([ridge, minimizer(F, y, radius)[1] or ridge])
        arguments, a, excess = of_a_split(F, y, random.permutation(n)[:m], radius, ridge)
        # No sum of vectors this short is longer than m a, whatever the other moments are.
        noise = {"noise_max": a * m / min(m, n - m), "noise_trace": 1e9, "noise_top": 1e9, "noise_fourth": 1e18}
        value = sharper(m=m, u=n - m, delta=0.5, radius=radius, ridge=ridge, **noise, **arguments)
        ratios.append((excess - 1e-11) / value)
    assert 0.97 < max(ratios) <= 1


@pytest.mark.parametrize(("n", "m"), [(2, 1), (3, 2), (4, 2), (9, 1), (12, 3), (12, 6), (12, 10)])
def test_the_radius_of_the_noise_keeps_every_level(n, m):
    subsets, random, reached = np.array(list(itertools.combinations(range(n), m))), np.random.default_rng(n), []
    for z in (random.normal(size=(n, 1)), random.standard_cauchy((n, 3)), np.eye(n), np.eye(n)[:, :1]):
        z = z - z.mean(axis=0)
        squares, deltas = np.sum(z[subsets].mean(axis=1) ** 2, axis=1), np.linspace(0.001, 0.999, 300)
        exact = {"radius": 1, "ridge": 1, "pool_ridge": 1, "fit_ridge": 1, "train_distortion": 1, "test_distortion": 1}
        a_squared = sharper(m=m, u=n - m, delta=deltas, **exact, **moments(z)) * ((n - m) / n) ** 2
        assert ((squares > a_squared[:, None] * (1 + 1e-9)).mean(axis=1) <= deltas).all()
        reached.append(((squares > a_squared[:, None] * 0.7).mean(axis=1) > deltas).any())
    assert any(reached)


def test_at_a_tiny_delta_the_radius_is_bousquets():
    exact = {"radius": 1, "ridge": 1, "pool_ridge": 1, "fit_ridge": 1, "train_distortion": 1, "test_distortion": 1}
    value = sharper(m=400, u=1600, delta=np.exp(-20), noise_trace=4, noise_top=1, noise_max=3, **exact)
    a = 0.1 + np.sqrt(40 * (1 / 400 + 2 * 3 / 400 * 0.1)) + 3 / 400 * 20 / 3
    assert value == pytest.approx((1.25 * a) ** 2)


@pytest.mark.parametrize("head", [128, 3])
@pytest.mark.parametrize("radius", [0.3, 20])
@pytest.mark.parametrize("m", [15, 45])
def test_the_pools_arguments_are_exact_or_on_the_safe_side(m, radius, head, monkeypatch):
    monkeypatch.setattr(ball_noise, "_MAX_HEAD", head)
    monkeypatch.setattr(ball_noise, "_NEGLIGIBLE", 0)
    monkeypatch.setattr(ball_noise, "_HEAD", head)
    random = np.random.default_rng(1)
    F = random.normal(size=(60, 8)) * 0.6 ** np.arange(8)
    y = F.sum(axis=1) + random.normal(size=60)
    pool = bl.Pool(gram=F @ F.T, y=y)
    basis = ball_noise.eigenbasis(pool, bl.KernelERM().resolved(pool).kernel)
    report = bl.check(pool, bl.KernelERM(radius=radius), m=m, splits=12, bounds=NAME)
    noises = ball_noise.noise_of_targets(basis, radius, y), ball_noise.noise_in_range(basis, radius, abs(y).max())
    for row, noise in zip(report.rows, noises, strict=True):
        known = ball_noise.before_the_split(basis, noise, m=m, delta=0.05, radius=radius)
        run, tight = report.runs[row.route], head > 8 and row.route == "pool residuals"
        for split in range(12):
            true = of_a_split(F, y, run.train(split), radius, known["ridge"])[0]
            true |= moments(noise_vectors(F, y, radius, known["ridge"])[1])
            found = known | {name: values[split] for name, values in run.columns.items()}
            for name in true.keys() & found.keys():
                sign = -1 if name in ("pool_ridge", "fit_ridge", "curvature") else 1
                assert sign * (found[name] - true[name]) >= -1e-9, name
                if tight and radius < 1:
                    assert found[name] == pytest.approx(true[name], rel=0.01, abs=1e-3), name


def small_pools():
    random = np.random.default_rng(0)
    X = random.normal(size=(12, 2))
    yield bl.Pool(X, random.choice([-1.0, 1.0], 12))
    yield bl.Pool(np.vstack([X[:6]] * 2), np.repeat([-1.0, 1.0], 6))  # each point twice, with both targets
    yield bl.Pool(X, np.eye(12)[-1])  # a target that half of the splits never see
    yield bl.Pool(np.ones((12, 1)), random.normal(size=12))


@pytest.mark.parametrize("learner", [bl.KernelERM(bl.RBF(2), 0.3), bl.KernelERM(bl.RBF(0.01), 5)], ids=repr)
@pytest.mark.parametrize("m", [3, 8])
def test_both_rows_keep_their_level_on_every_split(learner, m):
    for pool in small_pools():
        rows = bl.check(pool, learner, m=m, delta=0.2, splits="all", bounds=NAME).rows
        assert [(row.route, row.exact) for row in rows] == [("pool residuals", True), ("target range", True)]
        assert all(row.violations <= 0.2 * row.splits for row in rows)


def test_a_copy_with_half_the_noise_is_caught(monkeypatch):
    def verdicts():
        pool = bl.Pool(np.ones((14, 1)), np.tile([-1.0, 1.0], 7))
        return [row.verdict for row in bl.check(pool, bl.KernelERM(), m=6, delta=0.2, splits="all", bounds=NAME).rows]

    assert verdicts() == ["holds", "holds"]
    monkeypatch.setattr(
        "boundlab.bounds.theorems.kernel._by_cantelli", lambda m, u, delta, trace, *_: (trace / m / 9) ** 0.5
    )
    assert verdicts() == ["violated", "violated"]


@pytest.mark.parametrize(("m", "most"), [(100, 0.035), (221, 0.12)])
def test_it_is_within_three_times_the_truth(m, most):
    moons = bl.moons(3000)
    pool, kernel = bl.Pool(moons.X, 2.0 * moons.codes - 1), bl.RBF(1)
    if m == 221:
        pool, kernel = bl.load("diabetes").with_standardized_targets(), None
    row = bl.check(pool, bl.KernelERM(kernel), m=m, splits=200, bounds=NAME)[NAME]
    assert row.quantile < row.mean_bound < min(most, 3 * row.quantile)


def test_only_the_first_splits_are_decomposed_and_a_large_pool_is_told_why_not(monkeypatch):
    pool = bl.synthetic_spectrum(40, decay="polynomial", rate=2)
    monkeypatch.setattr(route, "_NOISE_SPLITS", 5)
    report = bl.check(pool, bl.KernelERM(), m=10, splits=20, bounds=NAME)
    assert report.tested_against(report[NAME]).tolist() == sorted(report.run.excess_risk[:5])
    monkeypatch.setattr(ball_noise, "MAX_POINTS", 30)
    assert "eigenvector" in bl.check(pool, bl.KernelERM(), m=10, splits=2, bounds=NAME)[NAME].reason


def test_the_bound_beside_the_fixed_point_reads_no_label_and_covers_the_row_that_reads_some():
    moons = bl.moons(200)
    pool, options = bl.Pool(moons.X, 2.0 * moons.codes - 1), {"radius": 1, "target_range": (-1, 0.5), "splits": 30}
    found = bl.kernel_fixed_point(pool.without_labels(), bl.RBF(1), m=[50, 100], **options)
    rows = bl.check(pool, bl.KernelERM(bl.RBF(1)), m=100, splits=30, bounds=NAME).rows
    assert rows[0].mean_bound < rows[1].mean_bound < found.excess_bound.mean[1] < found.excess_bound.largest_loss
    assert found.to_frame().excess_bound.tolist() == found.to_dict()["excess_bound"]["mean"]
    assert found.excess_bound.largest_loss == pytest.approx(4)
    assert "alone must not choose a bandwidth" in " ".join(str(found).split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 1}, "both a radius and a range"),
        ({"radius": 1, "target_range": (1, -1)}, "the least and the largest"),
        ({"radius": 1, "target_range": (-1, 1)}, "must hold every target"),
        ({"radius": 0, "target_range": (-9, 9)}, "radius"),
    ],
)
def test_a_bad_ball_or_range_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.kernel_fixed_point(bl.load("diabetes").with_standardized_targets(), m=50, **options)

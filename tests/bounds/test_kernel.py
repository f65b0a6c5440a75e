import itertools
import math

import numpy as np
import pytest
import sympy

import boundlab as bl
from boundlab.bounds.theorems.spectrum import head_and_tail

SIZES = {"m": 100, "u": 300, "delta": 0.05}


def test_the_constants_worked_by_hand():
    c_0, confidence, r_star = math.sqrt(219), math.log(60) / 100, 16 * 0.1

    def remainder(K_0, r):
        return 8 * K_0 * (4 + 4 * c_0 / 7) ** 2 * r + (1752 * K_0 + 32 + c_0) * confidence

    found = bl.bounds.stlc_kernel(**SIZES, fixed_point=0.1, radius=1, L_0=9, lipschitz=6, localization=1)
    assert found == pytest.approx(9 * (remainder(2, 2 * r_star) + 16 * remainder(8, r_star)))


def test_the_unit_of_the_loss_only_scales_the_bound():
    small, large = (
        bl.bounds.stlc_kernel(**SIZES, fixed_point=0.1, radius=5, L_0=c, lipschitz=2 * c, localization=1 / c)
        for c in (1, 7)
    )
    assert large == pytest.approx(7 * small)


def test_the_fixed_points_in_the_proof():
    """r* and 2 r* are at or beyond the fixed points of the two majorants, and r* / 4 is not."""
    m, u, Q, tail, slope = np.meshgrid([2, 50], [3, 1000], [0, 1, 40], [0, 1e-4, 3], [0.1, 2, 30])
    N, r_star = np.minimum(m, u), 8 * np.maximum(2, slope) * np.add(*head_and_tail(m=m, u=u, Q=Q, tail=tail))

    def phi(r):
        return np.sqrt(r * Q / N) + slope * np.sqrt(tail / N)

    assert np.all(4 * phi(r_star) <= r_star) and np.all(8 * phi(2 * r_star / 2) <= 2 * r_star)
    assert not np.all(4 * phi(r_star / 4) <= r_star / 4)


def test_the_squared_loss_meets_the_hypotheses_on_a_ball():
    random = np.random.default_rng(0)
    X, y, radius = random.standard_normal((12, 2)), 3 * random.standard_normal(12), 0.4
    best = bl.KernelERM(bl.Linear(), radius).prepare(bl.Pool(X))([np.arange(12)], [y])[0]
    circle = itertools.product(np.linspace(0, radius, 5), np.linspace(0, 2 * np.pi, 90))
    members = np.array([X @ [length * np.cos(angle), length * np.sin(angle)] for length, angle in circle])
    excess = ((members - y) ** 2 - (best - y) ** 2).mean(axis=1)
    assert np.all(((members - best) ** 2).mean(axis=1) <= excess + 1e-12)


def test_the_rates_need_their_constant():
    with pytest.raises(bl.InputError, match="needs constant"):
        bl.bounds.stlc_kernel_rate(**SIZES, fixed_point=0.1)
    found = bl.bounds.tbk_kernel_rate(**SIZES, train_fixed_point=0.3, test_fixed_point=0.1, constant=2)
    assert found == pytest.approx(2 * (0.4 + 0.4 + math.log(40) * 4 / 300))


def test_the_catalog_shows_the_formula_that_it_computes():
    m, u, Q, tail = sympy.symbols("m u Q T", positive=True)
    r = sum(head_and_tail(m=m, u=u, Q=Q, tail=tail))
    assert sympy.simplify(r - (Q * (m + u) / (m * u) + sympy.sqrt(tail) * (m**-0.5 + u**-0.5))) == 0
    assert "reconstruction" in str(bl.bounds.kernel_fixed_point)


def test_check_reaches_kernel_erm_with_the_constants_of_the_pool():
    pool, learner, seen = bl.synthetic_spectrum(60), bl.KernelERM(radius=0.5), {}

    @bl.bound(assumes="kernel ball", target="excess")
    def far_too_small(*, fixed_point, train_fixed_point, L_0, lipschitz):
        seen.update(fixed_point=fixed_point, r_m=train_fixed_point, L_0=L_0, lipschitz=lipschitz)
        return 1e-3 * fixed_point

    report = bl.check(pool, learner, m=20, splits=100, bounds=["stlc_kernel", far_too_small, "serfling"])
    assert [row.verdict for row in report.rows] == ["vacuous", "violated", "not applicable"]
    reach = max(0.5 * np.sqrt(np.diag(pool.gram)) + abs(pool.y))
    scaled = bl.kernel_fixed_point(bl.Pool(gram=pool.gram / pool.gram.max()), m=20)
    expected = [bl.kernel_fixed_point(pool, m=20).value, scaled.one_sided[0], reach**2, 2 * reach]
    assert list(seen.values()) == pytest.approx(expected)
    classifier = bl.check(bl.moons(20), bl.NearestNeighbor(), m=5, splits=10, bounds=["stlc_kernel"])
    assert classifier["stlc_kernel"].verdict == "not applicable"

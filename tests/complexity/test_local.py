import math
from itertools import combinations

import numpy as np
import pytest

import boundlab as bl
from boundlab.complexity.counted import counted_fixed_point
from boundlab.complexity.local import bernstein_constant, iid_complexity

REAL = np.random.default_rng(0).random((5, 8))
BINARY = np.array(
    [[1, 0, 0, 0, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0, 0, 0], [1, 0, 1, 1, 0, 0, 1, 0], [0, 0, 0, 1, 1, 0, 0, 0]]
)


def complexity(functions, p, sign):
    subsets = combinations(range(functions.shape[1]), p)
    return np.mean([max([0, *(sign * (h[list(s)].mean() - h.mean()) for h in functions)]) for s in subsets])


def functions_and_surrogate(losses, of):
    excess = losses - losses[losses.mean(axis=1).argmin()]
    B = max(np.mean(g**2) / g.mean() for g in excess if g.any())
    if of == "losses":
        return losses, np.mean(losses**2, axis=1)
    if of == "excess":
        return excess, B * excess.mean(axis=1)
    pairs = [(f - g, 2 * B * (f.mean() + g.mean())) for f in excess for g in excess]
    return np.array([h for h, _ in pairs]), np.array([radius for _, radius in pairs])


@pytest.mark.parametrize("losses", [REAL, BINARY], ids=["real", "binary"])
@pytest.mark.parametrize("of", ["losses", "excess", "differences"])
def test_all_eight_complexities_equal_their_definition(losses, of):
    found = bl.local_complexity(bl.FiniteClass(losses=losses), m=5, of=of, splits="all")
    functions, surrogate = functions_and_surrogate(losses, of)
    assert found.exact
    for place in (0, len(found.radii) // 2, -1):
        ball = functions[surrogate <= found.radii[place] * (1 + 1e-12)]
        for name, values in found.upper.items():
            expected = complexity(ball ** (1 + name.startswith("sq")), 5 if "_m" in name else 3, int(name[-1] + "1"))
            assert values[place] == pytest.approx(expected, abs=1e-12), name


@pytest.mark.parametrize("hypotheses", ["half-planes", bl.FiniteClass(losses=np.tile(REAL, 2))], ids=["walk", "real"])
def test_sampled_complexities_agree_with_enumeration(hypotheses):
    pool = bl.moons(16, gap=-0.5)
    exact = bl.local_complexity(hypotheses, pool, m=6, splits="all")
    sampled = bl.local_complexity(hypotheses, pool, m=6, splits=20_000)
    for name, truth in exact.upper.items():
        assert sampled.estimates[name] == pytest.approx(truth, abs=0.004)
        assert np.all(truth <= sampled.upper[name] + 1e-15)
        assert np.all(sampled.upper[name] <= truth + 0.01)
    assert exact.fixed_point <= sampled.fixed_point <= 1.1 * exact.fixed_point


def test_the_margin_covers_where_the_plain_estimate_does_not():
    hypotheses = bl.FiniteClass(losses=BINARY)
    truth = bl.local_complexity(hypotheses, m=3, splits="all").upper["R_m^+"][-1]
    draws = [bl.local_complexity(hypotheses, m=3, splits=300, delta=0.1, seed=seed) for seed in range(40)]
    assert sum(found.upper["R_m^+"][-1] < truth for found in draws) <= 4
    assert sum(found.estimates["R_m^+"][-1] < truth for found in draws) > 10


def test_the_majorant_is_sub_root_and_least_and_crosses_at_the_fixed_point():
    found = bl.local_complexity("half-planes", bl.moons(12), m=4, splits="all")
    r = np.linspace(1e-4, 2, 2000)
    psi = found.majorant(r)
    assert np.all(np.diff(psi) >= 0)
    assert np.all(np.diff(psi / np.sqrt(r)) <= 1e-12)
    forced = [
        max(v * min(1, math.sqrt(x / s)) for s, v in zip(found.radii[1:], found.envelope[1:], strict=True)) for x in r
    ]
    assert psi == pytest.approx(forced)
    assert found.majorant(found.fixed_point) == pytest.approx(found.fixed_point)


def test_the_expected_gap_is_the_mean_supremum():
    pool = bl.moons(12)
    run = bl.supremum("half-planes", pool, m=4, splits="all")
    assert bl.local_complexity("half-planes", pool, m=4, splits="all").expected_gap == pytest.approx(run.sup_gap.mean())


@pytest.mark.parametrize("name", ["thresholds", "stumps"])
def test_the_complexity_with_replacement(name):
    pool = bl.Pool([[0], [1], [2], [3]], [0, 1, 0, 1])
    hypotheses = getattr(bl.FiniteClass, name)(pool)
    losses = hypotheses.labelings() != pool.y
    draws = [list(draw) for draw in np.ndindex(4, 4, 4)]
    truth = np.mean([max(0, *(losses.mean(axis=1) - losses[:, draw].mean(axis=1))) for draw in draws])
    assert truth <= iid_complexity(hypotheses.losses(pool), m=3, draws=20_000, seed=0, miss=0.001) <= truth + 0.01


def test_the_bernstein_constant():
    assert bernstein_constant("half-planes", bl.moons(20)) == 1
    assert bernstein_constant(bl.FiniteClass(losses=BINARY)) == 3
    three_labels = bl.FiniteClass([[1, 1, 2, 0], [2, 0, 2, 0], [0, 2, 0, 1]])
    assert bernstein_constant(three_labels, bl.Pool(np.eye(4), [0, 1, 2, 0])) == 2
    tied = bl.FiniteClass(losses=[[0.1, 0.2, 0], [0, 0, 0.3]])
    assert bernstein_constant(tied) == math.inf
    with pytest.raises(bl.InputError, match="no Bernstein constant"):
        bl.local_complexity(tied, m=1, of="excess")


@pytest.mark.parametrize(("of", "members"), [("excess", 5), ("differences", 25)])
def test_the_counted_fixed_point_is_above_the_true_one(of, members):
    found = bl.local_complexity(bl.FiniteClass(losses=np.tile(REAL, 50)), m=100, of=of)
    assert found.fixed_point <= counted_fixed_point(log_members=math.log(members), draws=100)
    r = counted_fixed_point(log_members=3, draws=100, scale=2)
    assert r == pytest.approx(2 * (math.sqrt(2 * r * 0.03) + 0.02))


def test_a_surrogate_must_cover_the_second_moment():
    hypotheses = bl.FiniteClass(losses=REAL)
    found = bl.local_complexity(hypotheses, m=3, splits="all", surrogate=lambda h: h.mean(axis=1))
    assert found.radii == pytest.approx(np.sort(REAL.mean(axis=1)))
    with pytest.raises(bl.InputError, match="at least the mean square"):
        bl.local_complexity(hypotheses, m=3, surrogate=lambda h: h.var(axis=1))


def test_the_result_prints_and_draws():
    found = bl.local_complexity("half-planes", bl.moons(20), m=5, splits=200)
    assert "spend 0.005" in str(found)
    assert len(found.to_frame()) == 21
    assert bl.plot(found).lines[-1].get_xdata()[0] == found.to_dict()["fixed_point"]


def test_losses_beyond_the_bounds_default_range_are_refused():
    with pytest.raises(bl.InputError, match="at most 1, got 1000"):
        bl.local_complexity(bl.FiniteClass(losses=[[1000, 0, 0, 0]]), m=2)

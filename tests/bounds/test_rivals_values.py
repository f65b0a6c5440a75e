"""The comparison bounds against published numbers, and against their definitions worked out the slow way."""

import itertools
import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from scipy.stats import binom, hypergeom

import boundlab as bl
from boundlab.bounds.numerics.divergences import largest_risk, log_moment
from boundlab.bounds.quantities import value_of
from boundlab.bounds.theorems.vc import best_ghost_size
from tests.cases import CASES, published

BEGIN = published("begin_pac_bayes")
LEBOEUF = published("leboeuf_ghost_sample")
DEMO = {"m": 250, "u": 250, "delta": 0.05, "train_risk": 0.2, "kl": 5}


def kl(q, p):
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


DIVERGENCES = {
    "kl": lambda q, p, b: kl(q, p),
    "dstar": lambda q, p, b: kl(q, p) + (1 - b) / b * kl(np.clip((p - b * q) / (1 - b), 0, 1), p),
    "squared": lambda q, p, b: 2 * (q - p) ** 2,
    "variation": lambda q, p, b: 2 * abs(q - p),
    "triangular": lambda q, p, b: (q - p) ** 2 / (q + p) + (q - p) ** 2 / (2 - q - p),
}


@pytest.mark.parametrize("divergence", DIVERGENCES)
def test_the_figures_of_begin_et_al(divergence):
    sizes = {"m": BEGIN["m"], "u": BEGIN["n"] - BEGIN["m"], "train_risk": BEGIN["train_risk"]}
    found = bl.bounds.pac_bayes(**sizes, delta=0.05, kl=5, divergence=divergence, target="pool")
    assert found == pytest.approx(BEGIN[divergence], abs=5e-4)


def test_the_demo_of_begin_et_al():
    assert bl.bounds.pac_bayes(**DEMO) == pytest.approx(0.316177, abs=1e-6)
    assert bl.bounds.pac_bayes(**DEMO, divergence="dstar") == pytest.approx(0.302691, abs=1e-6)
    assert bl.bounds.pac_bayes(**DEMO, target="test") == pytest.approx(2 * 0.316177 - 0.2, abs=2e-6)
    assert bl.bounds.pac_bayes_dstar(**DEMO) == pytest.approx(0.305051, abs=1e-6)
    assert bl.bounds.pac_bayes_explicit(**DEMO) == pytest.approx(0.314966, abs=1e-6)
    assert bl.bounds.pac_bayes_derbeko(**DEMO) == pytest.approx(0.439296, abs=1e-6)


@pytest.mark.parametrize(("divergence", "D"), DIVERGENCES.items())
@pytest.mark.parametrize(("m", "u"), [(1, 1), (1, 6), (6, 1), (5, 8), (40, 23)])
def test_the_moment_is_the_largest_over_all_pools(divergence, D, m, u):
    n, moments = m + u, [1.0]
    for ones in range(1, n):
        k = np.arange(max(0, ones - u), min(m, ones) + 1)
        moments.append(hypergeom.pmf(k, n, ones, m) @ np.exp(m * D(k / m, ones / n, m / n)))
    assert 0 <= log_moment(divergence, m, u) - math.log(max(moments)) < 1e-11


def test_the_corollaries_weaken_the_theorem_in_turn():
    m, u, risk = np.meshgrid([20, 21, 150], [20, 37, 400], [0, 0.05, 0.5, 1])
    given = {"m": m, "u": u, "delta": 0.05, "train_risk": risk, "kl": 2}
    assert (bl.bounds.pac_bayes(**given, divergence="dstar") <= bl.bounds.pac_bayes_dstar(**given)).all()
    assert (bl.bounds.pac_bayes_dstar(**given) <= bl.bounds.pac_bayes_explicit(**given)).all()


def test_the_majority_vote():
    gibbs = bl.bounds.pac_bayes(**DEMO)
    votes = bl.bounds.majority_vote(**DEMO, disagreement=[0, 0.35, 0.5])
    assert votes == pytest.approx([2 * gibbs, 1 - (1 - 2 * gibbs) ** 2 / 0.3, 2 * gibbs])
    assert bl.bounds.majority_vote(**DEMO | {"train_risk": 0.6}, disagreement=0.4) > 1


def test_the_vote_of_any_small_ensemble_is_within_its_bound():
    rng, sharper = np.random.default_rng(0), 0
    for _ in range(50):
        wrong = (rng.random((15, 4000)) < rng.uniform(0.1, 0.35) * rng.choice([0.5, 1.5], 4000)).mean(axis=0)
        given = {"m": 3990, "u": 10, "delta": 0.5, "train_risk": wrong.mean(), "kl": 0, "divergence": "dstar"}
        bound = bl.bounds.majority_vote(**given, disagreement=(2 * wrong * (1 - wrong)).mean())
        assert (wrong >= 0.5).mean() <= bound
        sharper += bound < 2 * wrong.mean()
    assert sharper > 25


def test_kl_inverses_are_rounded_up():
    for (q, budget), right in zip(CASES["n05"]["input"]["q_c"], CASES["n05"]["right_answer"], strict=True):
        assert 0 <= Decimal(float(largest_risk("kl", float(q), float(budget)))) - Decimal(right) < 3e-15


def test_hoeffding_kl_without_errors_has_a_closed_form():
    m = np.array([1, 100, 10**12])
    found = bl.bounds.hoeffding_kl(m=m, u=5, delta=0.05, train_risk=0, target="pool")
    assert found == pytest.approx(-np.expm1(math.log(0.05) / m), rel=1e-13, abs=0)


@pytest.mark.parametrize(
    ("m", "u", "rho", "kappa"),
    [(100, 400, 1 - 99 / 500, math.sqrt(100 * 99 / (500 * 401))), (400, 100, 0.2 * 1.0025, math.sqrt(9900 / 200500))],
)
def test_bernstein_serfling_on_both_sides_of_half(m, u, rho, kappa):
    given = {"m": m, "u": u, "delta": 0.05, "train_risk": 0.1, "target": "pool"}

    def known(variance):
        return 0.1 + math.sqrt(2 * rho * variance * math.log(40) / m) + (4 / 3 + kappa) * math.log(40) / m

    assert bl.bounds.bernstein_serfling(**given, pool_variance=0.04) == pytest.approx(known(0.04))
    assert bl.bounds.bernstein_serfling(**given) == pytest.approx(brentq(lambda p: known(p * (1 - p)) - p, 0.1, 1))
    empirical = 0.1 + 0.3 * math.sqrt(2 * rho * math.log(100) / m) + 4.454654 * math.log(100) / m
    assert bl.bounds.empirical_bernstein_serfling(**given) == pytest.approx(empirical)


def peak_wealth(gains, n, mean, delta):
    """The source's own form: a bet on one minus the loss, against a candidate pool mean."""
    wealth, peak, variance = 1, 1, 0.25
    for i, gain in enumerate(gains):
        z = (n * mean - sum(gains[:i])) / (n - i)
        wealth *= 1 + min(math.sqrt(2 * math.log(1 / delta) / (len(gains) * variance)), 1 / (2 * z)) * (gain - z)
        squares = sum((gains[j] - (0.5 + sum(gains[: j + 1])) / (j + 2)) ** 2 for j in range(i + 1))
        peak, variance = max(peak, wealth), (0.25 + squares) / (i + 2)
    return peak


def test_betting_stops_where_the_wealth_reaches_one_over_delta():
    losses = np.random.default_rng(0).beta(0.5, 2, (3, 40))
    found = bl.bounds.betting(losses=losses, u=[[25], [400]], delta=[0.1, 0.05, 0.01], target="pool")
    for (row, u), (column, delta) in itertools.product(enumerate([25, 400]), enumerate([0.1, 0.05, 0.01])):
        gains, mean = (1 - losses[column]).tolist(), 1 - found[row, column]
        assert peak_wealth(gains, 40 + u, mean, delta) > 1 / delta > peak_wealth(gains, 40 + u, mean + 1e-8, delta)


def test_betting_gives_each_sequence_the_same_in_any_batch():
    losses = np.random.default_rng(0).random((70, 1500)) < 0.1
    together = bl.bounds.betting(losses=losses, u=100, delta=0.05)
    assert together.tolist() == [bl.bounds.betting(losses=row.astype(float), u=100, delta=0.05) for row in losses]
    assert bl.bounds.betting(losses=[1, 1, 1], u=1, delta=0.05) == 1


@pytest.mark.parametrize(("m", "u", "delta"), [(5, 9, 0.1), (12, 4, 0.05), (8, 8, 0.3)])
def test_vapnik_is_the_least_deviation_that_keeps_the_level(m, u, delta):
    n = m + u
    cells = [(ones, k) for ones in range(1, n + 1) for k in range(max(0, ones - u), min(m, ones) + 1)]
    chance = np.array([hypergeom.pmf(k, n, ones, m) for ones, k in cells])
    gaps = np.array([float(Fraction(ones - k, u) - Fraction(k, m)) for ones, k in cells])
    pools = np.array(cells)[:, 0]

    def least(deviations):
        return min(e for e in deviations if np.bincount(pools, chance * (deviations > e)).max() <= delta)

    given = {"m": m, "u": u, "delta": delta, "train_risk": 0.25}
    assert bl.bounds.vapnik(**given) == pytest.approx(0.25 + least(gaps))
    test_risk = bl.bounds.vapnik_relative(**given)
    pool_risk = (0.25 * m + u * test_risk) / n
    assert (test_risk - 0.25) / math.sqrt(pool_risk) == pytest.approx(least(gaps / np.sqrt(pools / n)))
    assert bl.bounds.vapnik_relative(**given, target="pool") == pytest.approx(pool_risk)


def test_pac_mdl_is_the_bucket_bound():
    m, u, errors, bits = 30, 45, 2, 6

    def bucket(b):
        return sum(hypergeom.pmf(t, m + u, u, errors + b) for t in range(b, errors + b + 1))

    most = max(b for b in range(u + 1) if bucket(b) >= 0.05 / 2**bits)
    assert bl.bounds.pac_mdl(m=m, u=u, delta=0.05, train_risk=errors / m, log_labelings=bits * math.log(2)) == most / u


def test_the_priors_of_derbeko_et_al():
    def explicit(prior):
        return 0.1 + math.sqrt(500 / 300 * 301 / 300 * math.log(1 / (prior * 0.05)) / 400)

    given = {"m": 200, "u": 300, "delta": 0.05, "train_risk": 0.1, "classes": 3}
    assert bl.bounds.clustering(**given, clusters=4, partitions=5) == pytest.approx(explicit(1 / (5 * 3**4)))
    found = bl.bounds.compression(**given, compression_size=4)
    assert found == pytest.approx(explicit(1 / (200 * (3 * math.e * 500 / 4) ** 4)))
    assert found > explicit(1 / (200 * 3**4 * math.comb(500, 4)))


def test_rademacher_values():
    Q, S = 1 / 100 + 1 / 400, 500 / (499.5 * (1 - 1 / 800))
    rest = 5.045177 * Q * 10 + math.sqrt(S * Q * math.log(20) / 2)
    sizes = {"m": 100, "u": 400, "delta": 0.05}
    assert bl.bounds.rademacher(**sizes, train_risk=0.1, complexity=0.2) == pytest.approx(0.3 + rest)
    spectral = bl.bounds.rademacher_spectral(**sizes, ramp_risk=0.1, frobenius=3, margin=0.5)
    assert spectral == pytest.approx(0.1 + math.sqrt(2 * 9 / 400) / 0.5 + rest)


@pytest.mark.parametrize("m", [1, 3, 6])
def test_both_complexities_bound_the_exact_one(m):
    n, u = 7, 7 - m
    signs, p = np.array(list(itertools.product([-1, 0, 1], repeat=n))), m * u / n**2
    chance = np.where(signs == 0, 1 - 2 * p, p).prod(axis=1)

    def exact(vectors):
        return (1 / m + 1 / u) * chance @ (signs @ vectors.T).max(axis=1)

    for vectors in (np.array(list(itertools.product([0, 1], repeat=n))), np.array([[0] * n, [1] * n])):
        ours = value_of("complexity", {"m": m, "u": u, "log_labelings": math.log(len(vectors))})
        assert ours / 4 < exact(vectors) <= ours
    U = np.random.default_rng(0).random((n, n))
    sizes = {"m": m, "u": u, "delta": 0.05, "ramp_risk": 0}
    ours = np.subtract(*bl.bounds.rademacher_spectral(**sizes, frobenius=[np.linalg.norm(U), 0]))
    assert ours / 4 < exact(signs[np.abs(signs).sum(axis=1) == m] @ U.T) <= ours


@pytest.mark.parametrize("row", LEBOEUF)
def test_the_optimal_bounds_of_leboeuf_et_al(row):
    risk = row["errors"] / row["m"]
    given = {"m": row["m"], "delta": row["delta"], "train_risk": risk, "vc_dim": row["vc_dim"]}
    assert bl.bounds.inductive_hypergeometric(**given, planned_risk=risk) == pytest.approx(row["bound"], abs=1e-10)
    assert best_ghost_size(row["m"], row["delta"], risk, row["vc_dim"]) == row["ghost_size"]
    assert bl.bounds.inductive_hypergeometric(**given, ghost_size=row["m"]) == pytest.approx(row["bound_at_m"])


def test_the_default_ghost_sample_ignores_the_training_risk():
    given = {"m": 100, "delta": 0.05, "train_risk": [0, 0.1, 0.3], "vc_dim": 5}
    found = bl.bounds.inductive_hypergeometric(**given)
    assert (found == bl.bounds.inductive_hypergeometric(**given, ghost_size=338)).all()


def test_the_inductive_bound_holds_for_one_hypothesis():
    k, risks = np.arange(61), np.linspace(0, 1, 201)[:, None]
    values = bl.bounds.inductive_hypergeometric(m=60, delta=0.05, train_risk=k / 60, vc_dim=1)
    assert (binom.pmf(k, 60, risks) * (risks > values)).sum(axis=1).max() <= 0.05
    assert (binom.pmf(k, 60, risks) * (risks > (2 * k / 60 + values) / 3)).sum(axis=1).max() > 0.05


@pytest.mark.parametrize(("k", "m", "n", "inverse"), [(5, 13, 30, 18), (20, 200, 222, 26), (0, 100, 1000, 29)])
def test_small_inverses(k, m, n, inverse):
    assert bl.bounds.hypergeometric(m=m, u=n - m, delta=0.05, train_risk=k / m, target="pool") == (inverse - 1) / n


def test_a_risk_is_read_as_the_count_that_it_came_from():
    sizes, k = {"m": 10_000, "u": 10**6, "delta": 0.05}, np.arange(200)
    right = bl.bounds.hypergeometric(**sizes, train_risk=k / 10_000)
    assert (np.diff(right) > 0).all()
    assert (bl.bounds.hypergeometric(**sizes, train_risk=1 - (10_000 - k) / 10_000) == right).all()
    assert (bl.bounds.hypergeometric(**sizes, train_risk=(k[1:] - 0.999) / 10_000) == right[1:]).all()


def test_the_exact_tail():
    assert bl.bounds.hypergeometric.tail(m=10, u=15, eps=0.2, ones=5) == pytest.approx(hypergeom.sf(3, 25, 5, 10))
    assert bl.bounds.hypergeometric.tail(m=3, u=3, eps=0.5) == pytest.approx(1 / 20)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("pac_bayes", DEMO | {"divergence": "dstr"}, "Did you mean 'dstar'"),
        ("pac_bayes", DEMO | {"m": 10**5, "u": 10**5}, "pac_bayes_dstar"),
        ("pac_bayes_explicit", DEMO | {"u": 19}, "u >= 20"),
        ("majority_vote", DEMO | {"disagreement": 0.6}, "at most 0.5"),
        ("vapnik", {"m": 10**6, "u": 5, "delta": 0.05, "train_risk": 0}, "pac_mdl"),
        ("hypergeometric", {"m": 10, "u": 10**16, "delta": 0.05, "train_risk": 0}, "at most 1e"),
        ("betting", {"losses": [0, 2], "u": 5, "delta": 0.05}, "between 0 and 1"),
        ("betting", {"losses": 0.1, "u": 5, "delta": 0.05}, "order drawn"),
        ("betting", {"losses": [], "u": 5, "delta": 0.05}, "order drawn"),
        ("betting", {"losses": np.zeros((3, 4)), "u": [5, 6], "delta": 0.05}, "one for each"),
        ("bernstein_serfling", {"m": 9, "u": 5, "delta": 0.05, "train_risk": 0, "pool_variance": 0.3}, "0.25"),
    ],
)
def test_refusals(name, arguments, message):
    with pytest.raises(bl.InputError, match=message):
        bl.bounds.get(name)(**arguments)


def test_the_spectral_bound_asks_for_the_frobenius_norm_and_not_for_eigenvalues():
    assert "root of the sum of U's squared entries" in bl.bounds.rademacher_spectral.statement

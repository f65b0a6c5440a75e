"""Each proved bound of the catalog keeps its level where it is not vacuous, and a stronger copy of it does not.

The pools are made of equal blocks, so a split is a count for each block, and a pool may have 10^8 points. The class
holds every union of blocks as a set of errors. Its complexities are worked out here, without the library.
"""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pytest
from scipy.stats import binom, hypergeom, multinomial

import boundlab as bl

DELTA, DRAWS, BLOCKS = 0.1, 2000, 8


@dataclass
class Setting:
    """The arguments of a bound, and by target what it bounds: a row for each split, a column for each member."""

    arguments: dict[str, Any]
    truth: dict[str, np.ndarray]


def labeled_counts(sizes, m, u):
    """For each split, how many points of each block are labeled. The rest of the pool is in no block."""
    return np.random.default_rng(0).multivariate_hypergeometric([*sizes, m + u - sum(sizes)], m, DRAWS)[:, :-1]


def mean_positive_part(distribution, size):
    """E max(0, mean - X), for a count X of at most `size`."""
    return np.maximum(0, distribution.mean() - np.arange(size + 1)) @ distribution.pmf(np.arange(size + 1))


@functools.cache
def unions(m, u, size, blocks=BLOCKS):
    """Of the unions of j blocks, the worst is that of the j with the fewest labels."""
    n, errors = m + u, size * np.arange(1, blocks + 1)
    seen = np.sort(labeled_counts([size] * blocks, m, u), axis=1).cumsum(axis=1)
    train_risk, test_risk, most = seen / m, (errors - seen) / u, errors[-1] / n
    gap = blocks * mean_positive_part(hypergeom(n, size, m), size) * (1 / m + 1 / u)
    arguments = {
        "m": m,
        "u": u,
        "train_risk": train_risk,
        "log_labelings": blocks * math.log(2),
        "kl": blocks * math.log(2),  # of one member from the uniform prior
        "clusters": blocks + 1,
        "compression_size": blocks,
        "complexity": math.sqrt((1 / m + 1 / u) * blocks * math.log(2)),  # Massart's lemma
        "expected_gap": gap,
        "squared_complexity": gap * u / n,  # R_m^+, as m <= u and a 0/1 loss is its own square
        "iid_complexity": blocks * mean_positive_part(binom(m, size / n), size) / m,
        "second_moment": most,
        "variance": most * (1 - most),
        "surrogate": errors / n,
        "fixed_point": blocks / m,  # by Cauchy-Schwarz over the blocks, each complexity is at most sqrt(r blocks / m)
    }
    gaps = np.maximum(0, (test_risk - train_risk).max(axis=1, keepdims=True))
    return Setting(arguments, {"test_risk": test_risk, "pool_risk": errors / n, "sup_gap": gaps})


def small():
    return unions(m=2000, u=3000, size=150)


def large():
    return unions(m=200_000, u=300_000, size=1500)


def mean_label():
    """U holds 1 / n everywhere. A tenth of the labels are -1, so each score is near 0.8 m / n, beyond the margin."""
    one = unions(m=20_000, u=30_000, size=5000, blocks=1)
    return Setting(one.arguments | {"ramp_risk": one.arguments["train_risk"], "frobenius": 1, "margin": 0.2}, one.truth)


def constant_score():
    """The score 1 has norm 1 under the kernel k = 1, and errs on a tenth of the pool."""
    one = unions(m=20_000, u=30_000, size=5000, blocks=1)
    return Setting(one.arguments | {"ramp_risk": one.arguments["train_risk"], "radius": 1, "trace": 1}, one.truth)


def realizable(m=50_000_000, u=450_000_000, size=12):
    """The worst member without a training error is wrong on every block that has no label."""
    missed = (labeled_counts([size] * BLOCKS, m, u) == 0).sum(axis=1, keepdims=True)
    arguments = {"m": m, "u": u, "vc_dim": BLOCKS, "fixed_point": BLOCKS / m, "lower_fixed_point": BLOCKS / m}
    return Setting(arguments, {"test_risk": missed * size / u})


def majorities(m=4_000_000, u=6_000_000):
    """A block has 6 points of one label and 2 of the other, so B = (6 + 2) / (6 - 2). ERM takes its majority."""
    sizes = np.array([6, 2])
    seen = labeled_counts([*sizes] * BLOCKS, m, u).reshape(DRAWS, BLOCKS, 2)
    unseen = sizes - seen
    right = np.take_along_axis(unseen, seen.argmax(axis=2, keepdims=True), axis=2)[:, :, 0]
    arguments = {"m": m, "u": u, "bernstein": 2, "fixed_point": BLOCKS / m, "excess_fixed_point": BLOCKS / m}
    arguments |= {"train_fixed_point": 2**2 * BLOCKS / m, "test_fixed_point": 2**2 * BLOCKS / u}
    return Setting(arguments, {"excess_risk": (unseen.max(axis=2) - right).sum(axis=1, keepdims=True) / u})


def constant_kernel(m=200_000_000, u=200_000_000):
    """The unit ball of k = 1 holds the constants in [-1, 1]. Half of the targets are 1, and ERM takes their mean."""
    ones = labeled_counts([m], m, u)
    arguments = {"m": m, "u": u, "fixed_point": 1 / m + 1 / u, "radius": 1, "L_0": 4, "lipschitz": 4, "localization": 1}
    return Setting(arguments, {"excess_risk": (ones / m - (m - ones) / u) ** 2})


def constant_kernel_noise():
    """In a smaller such pool every residual is 1/2 or -1/2, and no split distorts the one feature."""
    setting = constant_kernel(m=2000, u=2000)
    noise = {"noise_trace": 0.25, "noise_top": 0.25, "noise_max": 0.5}
    exact = {"ridge": 1e-9, "train_distortion": 1, "test_distortion": 1}
    return Setting(setting.arguments | noise | exact, setting.truth)


# The setting, and a share of the slack that is too little there. A tiny share shows how loose a bound is: these
# pools then say little about its constants, which test_stlc_chain.py and test_kernel.py work out by hand.
CLAIMS = {
    "bernstein_serfling": (small, 0.4),
    "clustering": (small, 0.3),
    "compression": (small, 0.1),
    "empirical_bernstein_serfling": (small, 0.3),
    "growth": (small, 0.4),
    "hoeffding": (small, 0.3),
    "hoeffding_kl": (small, 0.4),
    "hoeffding_serfling": (small, 0.4),
    "hypergeometric": (small, 0.7),
    "majority_vote": (small, 0.1),
    "pac_bayes": (small, 0.4),
    "pac_bayes_derbeko": (small, 0.1),
    "pac_bayes_dstar": (small, 0.4),
    "pac_bayes_explicit": (small, 0.2),
    "pac_mdl": (small, 0.7),
    "rademacher": (small, 0.08),
    "rademacher_margin": (constant_score, 0.1),
    "rademacher_spectral": (mean_label, 0.02),
    "realizable_vc": (realizable, 0.01),
    "serfling": (small, 0.4),
    "stlc_concentration": (large, 0.08),
    "stlc_concentration_losses": (large, 0.4),
    "stlc_concentration_sharper": (large, 0.1),
    "stlc_excess": (majorities, 7e-6),
    "stlc_kernel": (constant_kernel, 4e-8),
    "stlc_kernel_sharper": (constant_kernel_noise, 0.4),
    "stlc_localized": (large, 0.005),
    "stlc_localized_sharper": (large, 0.1),
    "stlc_realizable": (realizable, 9e-5),
    "stlc_realizable_sharper": (realizable, 0.07),
    "stlc_vc": (realizable, 5e-7),
    "stlc_vc_sharper": (realizable, 0.02),
    "tbk_excess": (majorities, 0.001),
    "tbk_excess_talagrand": (majorities, 8e-5),
    "tbk_subgaussian": (small, 0.1),
    "tbk_talagrand": (small, 0.4),
    "tbk_uniform": (small, 0.3),
    "tlc_concentration": (large, 0.01),
    "vapnik": (small, 0.4),
    "vapnik_relative": (small, 0.7),
    "vc_ghost": (realizable, 0.03),
    "vc_relative": (small, 0.3),
}
EXEMPT = {
    "betting": "it takes the losses in their order; test_rivals_are_valid.py enumerates them",
    "inductive_hypergeometric": "its sample is independent; it has its own test below",
    "minimax_lower": "it is a lower bound on a mean; it has its own test below",
    "realizable_vc_mean": "it bounds a mean; it has its own test below",
    "stability": "it is about a learner; test_learner_claims.py enumerates a stable one",
}


def test_every_proved_bound_is_tested_here_or_exempt():
    proved = [name for name, bound in bl.bounds.catalog().items() if bound.status == "proved"]
    assert sorted(proved) == sorted([*CLAIMS, *EXEMPT])


@pytest.mark.parametrize("name", CLAIMS)
def test_the_bound_says_something_holds_and_fails_with_too_little_slack(name):
    bound, (build, too_little) = bl.bounds.get(name), CLAIMS[name]
    setting = build()
    values, truth = bound(**bound.pick(setting.arguments), delta=DELTA), setting.truth[bound.target]
    floor = setting.arguments.get("train_risk", 0) if bound.target in ("test_risk", "pool_risk") else 0

    def failure(share):
        return (truth > floor + share * (values - floor) + 1e-15).any(axis=1).mean()

    assert np.max(values) < 1
    assert failure(1) <= DELTA < failure(too_little)


def test_the_mean_risk_of_the_worst_consistent_member():
    setting, bound = realizable(m=200, u=1800), bl.bounds.realizable_vc_mean
    value = bound(**bound.pick(setting.arguments))
    assert value / 50 < setting.truth["test_risk"].mean() <= value < 1


def test_the_minimax_bound_is_below_a_bayes_risk():
    """Take k copies each of d - 1 shattered points, labeled by coins. Any learner errs on half of those unseen."""

    def bayes_risk(m, u, d):
        copies = range(1, (m + u) // (d - 1) + 1)
        return max((d - 1) * k * math.comb(m + u - k, m) / math.comb(m + u, m) / (2 * u) for k in copies)

    sizes = [(m, u, d) for m in range(9, 25) for u in (m, m + 1, 2 * m, 20 * m) for d in range(2, m + 2)]
    ratios = [bayes_risk(m, u, d) / bl.bounds.minimax_lower(m=m, u=u, vc_dim=d) for m, u, d in sizes]
    assert 1 <= min(ratios) < 4


def test_the_inductive_bound_over_every_sample_from_four_points():
    m, mass = 40, np.array([0.3, 0.2, 0.2, 0.3])
    losses = (np.arange(4) >= np.arange(5)[:, None]) != np.array([0, 1, 0, 1])  # thresholds
    counts = np.array([[*c, m - sum(c)] for c in itertools.product(range(m + 1), repeat=3) if sum(c) <= m])
    chance, errors, risks = multinomial.pmf(counts, m, mass), counts @ losses.T, np.arange(m + 1) / m
    values = bl.bounds.inductive_hypergeometric(m=m, delta=0.2, train_risk=risks, vc_dim=1)

    def failure(values):
        return chance[(losses @ mass > values[errors]).any(axis=1)].sum()

    assert failure(values) <= 0.2 < failure(risks + (values - risks) / 5)

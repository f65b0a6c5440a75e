"""The comparison bounds keep their level on every small 0/1 pool, and a stronger copy of each does not."""

import itertools
import math

import numpy as np
import pytest

import boundlab as bl
from tests.bounds.failure import worst_failure, worst_ratio

DIVERGENCES = ("kl", "dstar", "squared", "variation", "triangular")
# Name, further arguments, and a share of the slack that is too little.
CLAIMS = [
    ("hypergeometric", {}, 0.999),
    ("pac_mdl", {"log_labelings": 0}, 0.999),
    ("vapnik", {}, 0.999),
    ("vapnik_relative", {}, 0.999),
    ("hoeffding_kl", {}, 0.7),
    ("bernstein_serfling", {}, 0.4),
    ("bernstein_serfling", {"pool_variance": 0.25}, 0.3),
    ("empirical_bernstein_serfling", {}, 0.2),
    ("clustering", {"clusters": 1, "classes": 1}, 0.7),
    ("compression", {"compression_size": 1, "classes": 1}, 0.3),
    *(("pac_bayes", {"kl": 0, "divergence": divergence}, 0.5) for divergence in DIVERGENCES),
    ("pac_bayes_dstar", {"kl": 0}, 0.4),
    ("pac_bayes_explicit", {"kl": 0}, 0.4),
    ("pac_bayes_derbeko", {"kl": 0}, 0.2),
    ("majority_vote", {"kl": 0}, 0.2),
    ("rademacher", {"complexity": 0}, 0.1),
]


@pytest.mark.parametrize(("name", "arguments", "too_little"), CLAIMS)
def test_no_binary_pool_fails_more_often_than_delta(name, arguments, too_little):
    bound = bl.bounds.get(name)
    for target in ("test", "pool") if "target" in bound.parameters else ("test",):
        assert worst_ratio(bound, target=target, **arguments) <= 1
    assert worst_ratio(bound, share_of_slack=too_little, **arguments) > 1


@pytest.mark.parametrize("name", [name for name, *_ in CLAIMS[:8] if name != "pac_mdl"])
def test_a_class_of_eight_costs_an_eighth_of_delta(name):
    sizes = {"m": 30, "u": 50, "train_risk": 0.1}
    bound = bl.bounds.get(name)
    assert bound(**sizes, delta=0.08, log_labelings=math.log(8)) == pytest.approx(bound(**sizes, delta=0.01))


def test_the_exact_bound_cannot_be_lowered_anywhere():
    m, u = 12, 20
    values = bl.bounds.hypergeometric(m=m, u=u, delta=0.1, train_risk=np.arange(m + 1) / m)
    for k in np.flatnonzero(values):
        lowered = np.where(np.arange(m + 1) <= k, np.minimum(values, values[k] - 0.5 / u), values)
        assert worst_failure(lowered, m, u) > 0.1


def every_split(n, m):
    return np.array([np.isin(range(n), rows) for rows in itertools.combinations(range(n), m)])


@pytest.mark.parametrize("divergence", DIVERGENCES)
def test_pac_bayes_holds_for_posteriors_fitted_to_the_split(divergence):
    n, m = 12, 6
    labeled = every_split(n, m)
    errors = ~labeled * 1.0  # for each split, some predictor is wrong on just its test points
    train, test = labeled @ errors.T / m, ~labeled @ errors.T / (n - m)
    for greed in (5, 15, 100):
        posterior = np.exp(-greed * train) / np.exp(-greed * train).sum(axis=1, keepdims=True)
        kl = (posterior * np.log(posterior * len(errors))).sum(axis=1)
        gibbs_train, gibbs_test = (posterior * train).sum(axis=1), (posterior * test).sum(axis=1) - 1e-12
        given = {"m": m, "u": n - m, "delta": 0.5, "train_risk": gibbs_train, "divergence": divergence}
        assert (gibbs_test > bl.bounds.pac_bayes(**given, kl=kl, target="test")).mean() <= 0.5
    assert (gibbs_test > bl.bounds.pac_bayes(**given, kl=0, target="test")).mean() > 0.5


@pytest.mark.parametrize(
    "losses", [[0, 0, 0, 1, 1, 1, 1], [0, 0, 0, 0, 0, 1, 1], [0, 0.1, 0.2, 0.5, 0.9, 1, 1], [0, 0, 0, 0, 0, 0, 0.3]]
)
def test_bounds_on_real_losses_hold_over_every_order(losses):
    orders = np.array(list(itertools.permutations(losses)), dtype=float)
    for m, delta in itertools.product((3, 5, 6), (0.1, 0.5)):
        train, truth = orders[:, :m], orders[:, m:].mean(axis=1) - 1e-12
        given = {"m": m, "u": 7 - m, "delta": delta, "train_risk": train.mean(axis=1)}
        for values in (
            bl.bounds.betting(losses=train, u=7 - m, delta=delta),
            bl.bounds.hoeffding_kl(**given),
            bl.bounds.bernstein_serfling(**given),
            bl.bounds.bernstein_serfling(**given, pool_variance=np.var(losses)),
            bl.bounds.empirical_bernstein_serfling(**given, train_variance=train.var(axis=1)),
        ):
            assert (truth > values).mean() <= delta


def test_betting_holds_on_every_binary_sequence_and_not_with_less_slack_or_sorted_losses():
    m, u, delta = 14, 30, 0.2
    sequences = np.array(list(itertools.product([0, 1], repeat=m)))
    k = sequences.sum(axis=1)

    def worst(values):
        def failure(ones):
            chance = np.array([math.perm(ones, j) * math.perm(m + u - ones, m - j) for j in range(m + 1)], dtype=float)
            return chance[k][(ones - k) / u > values].sum() / math.perm(m + u, m)

        return max(map(failure, range(m + u + 1)))

    values = bl.bounds.betting(losses=sequences, u=u, delta=delta)
    assert worst(values) <= delta
    assert worst(k / m + 0.6 * (values - k / m)) > delta
    assert worst(bl.bounds.betting(losses=np.sort(sequences, axis=1), u=u, delta=delta)) > delta

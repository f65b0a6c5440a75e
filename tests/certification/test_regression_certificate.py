"""A regressor's certificate, and its level by enumeration."""

import json
from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_hypergeom

import boundlab as bl
from boundlab.certification.budget import risk_limits

VALUES = np.array([0.0, 0.3, 1.0])
FROM_COUNTS = ["hoeffding", "serfling", "hoeffding_serfling", "hoeffding_kl"]
FROM_COUNTS += ["bernstein_serfling", "empirical_bernstein_serfling"]


def limits(bound, losses, u, delta):
    budget = bl.Budget.of(delta=delta, tried=1, bound=bound, regression=True)
    return np.array([risk_limits(budget, each[None], u)[0] for each in losses])


def assert_level(chances, held_out, pool, found, delta):
    """The level holds, the limits say something, and the count rejects a fiftieth of their slack."""
    means = held_out.mean(axis=1)
    tested = (VALUES @ pool - held_out.sum(axis=1)) / (pool.sum() - held_out.shape[1])
    assert chances.sum() == pytest.approx(1)
    assert chances[found < 1].sum() > 0.9
    assert chances[tested > found].sum() <= delta
    assert chances[tested > means + (found - means) / 50].sum() > delta


@pytest.mark.parametrize("bound", FROM_COUNTS)
@pytest.mark.parametrize("pool", [(560, 30, 10), (10, 570, 20)])
def test_each_bound_keeps_its_level_on_a_pool_of_three_losses(bound, pool):
    m, delta, pool = 100, 0.2, np.array(pool)
    counts = np.array([(m - a - b, a, b) for a, b in product(range(m + 1), repeat=2) if a + b <= m])
    chances = multivariate_hypergeom.pmf(counts, pool, m)
    held_out = np.array([np.repeat(VALUES, each) for each in counts[chances > 0]])
    assert_level(chances[chances > 0], held_out, pool, limits(bound, held_out, 500, delta), delta)


@pytest.mark.parametrize("pool", [(20, 12, 8), (10, 24, 6)])
def test_the_default_keeps_its_level_over_every_order_of_the_losses(pool):
    m, delta, pool = 6, 0.2, np.array(pool)
    orders = np.array(list(product(range(3), repeat=m)))
    left = [[pool[kind] - list(order[:i]).count(kind) for i, kind in enumerate(order)] for order in orders]
    chances = np.prod(left / (pool.sum() - np.arange(m)), axis=1)
    assert_level(chances, VALUES[orders], pool, limits(None, VALUES[orders], pool.sum() - m, delta), delta)


def wave(seed=0, m=300):
    rng = np.random.default_rng(seed)
    X = np.linspace(0, 6, 500)
    y = np.clip(10 * np.sin(X) + np.random.default_rng(1).normal(size=500), -12, 12)
    return bl.Pool(X, np.where(rng.permutation(500) < m, y, np.nan)), y


LEARNER = bl.Clipped(bl.KernelRidge(), -12, 12)


def test_it_limits_the_mean_squared_error_on_the_losses_own_scale():
    pool, y = wave()
    found = bl.certify(pool, LEARNER, bound="serfling", tried=2, holdouts=3)
    fitted = bl.predict(pool, LEARNER, train=found.fitted_on).labels
    assert found.labels[found.test] == pytest.approx(fitted[found.test])
    assert found.held_out_risk == pytest.approx(np.mean((fitted - y)[found.held_out] ** 2))
    slack = 350 / 200 * np.sqrt(201 * np.log(6 / 0.05) / (2 * 150 * 350))
    assert found.bound == pytest.approx(found.held_out_risk + 24**2 * slack)
    assert "mean squared error on these 200" in found.statement
    assert json.loads(json.dumps(found.to_dict()))["largest_loss"] == 576


def test_no_test_target_changes_it():
    pool, y = wave()
    with_all = bl.certify(bl.Pool(pool.X, y), LEARNER, train=pool.labeled)
    assert with_all.to_dict() == bl.certify(pool, LEARNER).to_dict()
    assert with_all.budget.bound.name == "betting"


@pytest.mark.parametrize("model", ["refit", np.zeros(500), np.full(500, 1e3)])
def test_another_model_pays_for_its_distance(model):
    pool, y = wave()
    plain, found = bl.certify(pool, LEARNER), bl.certify(pool, LEARNER, model=model)
    distance = np.sqrt(np.mean((plain.labels - found.labels)[found.test] ** 2))
    assert found.bound == pytest.approx(min(576, (np.sqrt(plain.bound) + distance) ** 2))
    assert np.mean((found.labels - y)[found.test] ** 2) <= found.bound
    assert distance > 0


def test_few_labels_give_the_largest_loss():
    found = bl.certify(wave(m=2)[0], LEARNER)
    assert (found.bound, found.vacuous) == (576, True)
    assert "says nothing" in str(found)


def test_labeling_the_large_targets_is_noticed():
    pool, y = wave()
    with pytest.raises(bl.InputError, match="quarter"):
        bl.certify(bl.Pool(pool.X, np.where(y > 0, y, np.nan)), LEARNER)


@pytest.mark.parametrize(
    ("learner", "options", "message"),
    [
        (bl.KernelRidge(), {}, "State the range"),
        (bl.Clipped(bl.KernelRidge(), -5, 12), {}, "must lie in the stated range"),
        (LEARNER, {"bound": "hypergeometric"}, "for the 0/1 loss"),
        (LEARNER, {"model": np.zeros(3)}, "for each of 500 rows"),
        (LEARNER, {"model": np.full(500, np.nan)}, "finite on each test row"),
    ],
)
def test_refusals(learner, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.certify(wave()[0], learner, **options)

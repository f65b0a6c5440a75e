import numpy as np
import pytest

import boundlab as bl
from boundlab.complexity.suprema import supremum


def example(kind):
    """A class, its pool, and its losses as a plain matrix."""
    rng = np.random.default_rng(1)
    X = rng.integers(0, 6, (70, 2))
    pool = bl.Pool(X, rng.integers(0, 5 if kind == "five labels" else 2, 70))
    if kind.endswith("losses"):
        losses = rng.integers(0, 2, (40, 70)) if kind == "0/1 losses" else rng.integers(0, 5, (40, 70)) / 4
        return bl.FiniteClass(losses=losses), None, losses
    hypotheses = {
        "half-planes": lambda: bl.FiniteClass.half_planes(X),
        "intervals": lambda: bl.FiniteClass.intervals(X[:, 0]),
        "stumps": lambda: bl.FiniteClass.stumps(X),
        "five labels": lambda: bl.FiniteClass(rng.integers(0, 5, (700, 70))),
    }[kind]()
    return hypotheses, pool, (hypotheses.labelings() != pool.y).astype(float)


def risks(losses, train):
    return losses[:, train].mean(axis=1), np.delete(losses, train, axis=1).mean(axis=1)


@pytest.mark.parametrize("kind", ["half-planes", "intervals", "stumps", "five labels", "0/1 losses", "real losses"])
@pytest.mark.parametrize("m", [8, 64])
def test_the_supremum_and_the_worst_erm_equal_a_direct_scan(kind, m):
    hypotheses, pool, losses = example(kind)
    run = supremum(hypotheses, pool, m=m, splits=700)
    for split in range(0, 700, 23):
        train, test = risks(losses, run.train(split))
        worst = test[train == train.min()].max()
        found = [run.columns[name][split] for name in ("sup_gap", "train_risk", "test_risk", "excess_risk")]
        assert found == pytest.approx([(test - train).max(), train.min(), worst, worst - test.min()], abs=1e-12)


@pytest.mark.parametrize("kind", ["half-planes", "stumps", "five labels"])
def test_erm_takes_the_first_minimizer(kind):
    hypotheses, pool, losses = example(kind)
    run = bl.simulate(pool, bl.ERM(hypotheses), m=8, splits=700)
    for split in range(0, 700, 23):
        train, test = risks(losses, run.train(split))
        found = [run.train_risk[split], run.test_risk[split], run.excess_risk[split]]
        assert found == pytest.approx([train.min(), test[train.argmin()], test[train.argmin()] - test.min()])


def test_sums_that_differ_by_rounding_alone_are_tied():
    hypotheses = bl.FiniteClass(losses=[[0.3, 0, 0], [0.1, 0.2, 1]])
    assert supremum(hypotheses, splits=[[0, 1]]).test_risk[0] == pytest.approx(1)


def test_more_training_errors_than_sixteen_bits_hold():
    x = np.arange(80_000) % 2
    run = supremum(bl.FiniteClass.thresholds(x), bl.Pool(x[:, None], 1 - x), splits=[np.arange(70_000)])
    assert (run.train_risk[0], run.sup_gap[0]) == (0.5, 0)


def test_the_chapters_supremum_beside_eq_61_1():
    report = bl.check(bl.load("two-moons"), bl.ERM("half-planes"), m=50, splits=3000, bounds=["growth"])
    own, worst = report["growth", "class"], report["growth", "supremum"]
    assert (own.route, worst.route) == ("class", "supremum")
    assert worst.quantile == pytest.approx(0.28, abs=0.01)
    assert worst.mean_bound == pytest.approx(0.43, abs=0.005)

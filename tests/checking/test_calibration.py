import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

import boundlab as bl

POOL, LEARNER = bl.moons(12, gap=-0.5), bl.ERM("half-planes")


def relative(*, m, train_risk, constant):
    return train_risk + math.sqrt(constant * train_risk / m) + constant / m


@pytest.mark.parametrize("formula", [relative, lambda m, train_risk, constant: train_risk + constant**2 / m])
def test_check_confirms_the_constant_and_rejects_a_smaller_one(formula):
    declare = bl.bound(assumes="finite class", name="mine")
    found = bl.calibrate(declare(formula), POOL, LEARNER, m=5, delta=0.1, splits="all")
    assert found.interval == (found.constant, found.constant)

    def failure_rate(constant):
        fixed = declare(lambda m, train_risk: formula(m=m, train_risk=train_risk, constant=constant))
        return max(row.interval[0] for row in bl.check(POOL, LEARNER, m=5, splits="all", bounds=[fixed]).rows)

    assert failure_rate(found.constant) <= 0.1 < failure_rate(0.999 * found.constant)


def test_the_interval_covers_the_exact_constant():
    run = partial(bl.calibrate, "growth_rate", bl.moons(16), LEARNER, m=7, delta=0.2)
    truth = run(splits="all").constant
    gaps = np.sort(bl.supremum("half-planes", bl.moons(16), m=7, splits="all").sup_gap)
    assert truth == pytest.approx(gaps[-1 - len(gaps) // 5] / math.sqrt(16 * math.log(242) / 63))
    for seed in range(5):
        low, high = run(splits=400, seed=seed).interval
        assert 0 < low <= truth <= high < 1
    assert run(splits=10).interval[1] == math.inf


def test_a_threshold_is_learned_at_the_rate_one_over_m():
    x = np.arange(4000)
    rate = bl.bound(assumes="realizable class", name="fast")(lambda m, constant: constant / m)
    found = bl.calibrate(rate, bl.Pool(x[:, None], x >= 2000), bl.ERM("thresholds"), m=[20, 50, 125], splits=3000)
    own, worst = found.exponents
    assert own.of_rate == pytest.approx(-1)
    assert worst.interval[0] < worst.measured == pytest.approx(-1, abs=0.08)
    # The larger of two exponential gaps exceeds c / m with probability 1 - (1 - exp(-c))^2.
    assert found.constant == pytest.approx(-math.log(1 - math.sqrt(0.95)), rel=0.1)


def test_sizes_outside_the_hypotheses_are_named():
    found = bl.calibrate("stlc_vc_rate", [bl.moons(20), bl.moons(40)], LEARNER, m=[5, 15], splits=300)
    assert found.skipped == ("moons (1) at m = 15: it needs u >= m >= vc_dim >= 2",)
    assert "not proved" in str(found)
    assert len(found.to_frame()) == 6
    assert len(bl.plot(replace(found, rate="a$b")).lines) == 5


@pytest.mark.parametrize(
    ("rate", "options", "message"),
    [
        ("growth", {}, "required argument `constant`"),
        ("stlc_vc_rate", {}, "not realizable"),
        ("growth_rate", {"m": []}, "at least one"),
        ("growth_rate", {"m": [5, 12]}, "between 1 and"),
        ("train_risk + 1/constant", {}, "must grow"),
    ],
)
def test_refusals(rate, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.calibrate(rate, POOL, LEARNER, **{"m": 5, "splits": 20} | options)


def test_a_kernel_rate():
    pool = bl.load("diabetes").subset(np.arange(60)).with_standardized_targets()
    found = bl.calibrate("stlc_kernel_rate", pool, bl.KernelERM(), m=20, splits=200)
    excess = np.sort(bl.simulate(pool, bl.KernelERM(), m=20, splits=200).excess_risk)
    assert found.constant * found.points[0].unit_rate == pytest.approx(excess[-11])


def test_the_command(cli, tmp_path):
    formula = "train_risk + constant * sqrt(1/m)"
    options = ["--learner", "1nn", "--m", "20,40", "--splits", 300, "--figure", tmp_path / "c.png"]
    found = cli("calibrate", formula, "two-moons", "wine", *options, "--json").json()
    direct = bl.calibrate(
        formula, [bl.load("two-moons"), bl.load("wine")], bl.NearestNeighbor(), m=[20, 40], splits=300
    )
    assert (found["status"], found["constant"]) == ("measured", direct.constant)
    assert (tmp_path / "c.png").exists()

import math
import re
from collections import Counter
from functools import partial
from itertools import combinations

import numpy as np
import pytest

import boundlab as bl
from tests.checking.helpers import direct_rows

POOL = bl.Pool(np.random.default_rng(3).random((10, 2)), [0, 1] * 5)
LOSSES = bl.FiniteClass.stumps(POOL).labelings() != POOL.y


def failing_splits(claim, target, m):
    def fails(loss, rows):
        truth = np.delete(loss, rows).mean() if target == "test" else loss.mean()
        return truth > claim(train_risk=loss[rows].mean()) + 1e-12

    return sum(any(fails(loss, list(rows)) for loss in LOSSES) for rows in combinations(range(10), m))


@pytest.mark.parametrize("target", ["test", "pool"])
@pytest.mark.parametrize(
    ("claim", "route"),
    [
        (lambda train_risk: train_risk + 0.45, "supremum"),
        (lambda train_risk: 0.45 + 1.5 * train_risk, "worst member"),
        (lambda train_risk: 0.65 if train_risk == 0.5 else 2.0, "worst member"),
    ],
    ids=["additive", "relative", "not monotone"],
)
def test_the_row_counts_the_splits_on_which_some_member_fails(claim, route, target):
    bound = bl.bound(assumes="finite class", target=target, name="mine")(claim)
    own, worst = direct_rows(bl.check(POOL, bl.ERM("stumps"), m=4, splits="all", bounds=[bound]))
    assert (own.route, worst.route, worst.exact) == ("class", route, True)
    gap = {"test": "sup_gap", "pool": "sup_pool_gap"}[target]
    assert (own.target, worst.target) == (f"{target}_risk", gap if route == "supremum" else f"{target}_risk")
    assert own.violations <= worst.violations == failing_splits(claim, target, 4) > 0


def test_the_supremum_refutes_what_one_learner_lets_pass():
    @bl.bound(assumes="finite class")
    def no_union(*, m, u, delta, train_risk):
        return train_risk + math.sqrt((m + u) * math.log(1 / delta) / (2 * m * u))

    report = bl.check(bl.load("two-moons"), bl.ERM("half-planes"), m=50, splits=1000, bounds=[no_union])
    assert [row.verdict for row in direct_rows(report)] == ["holds", "violated"]


def test_a_sampled_complexity_is_paid_for_from_delta():
    seen = {}

    @bl.bound(assumes="bounded class", target="gap")
    def spy(*, delta, expected_gap):
        seen.update(delta=delta, expected_gap=expected_gap)
        return 1.0

    truth = bl.supremum("stumps", POOL, m=4, splits="all").sup_gap.mean()
    assert bl.check(POOL, bl.ERM("stumps"), m=4, splits="all", bounds=[spy], reference="stumps").rows[0].exact
    assert seen == pytest.approx({"delta": 0.05, "expected_gap": truth})
    bl.check(POOL, bl.ERM("stumps"), m=4, splits=50, bounds=[spy], reference="stumps")
    assert seen["delta"] == pytest.approx(0.045)
    assert truth < seen["expected_gap"] < truth + 0.06


@pytest.mark.parametrize("m", [4, 9])
def test_no_proved_bound_for_a_class_fails_too_often_on_all_splits(m):
    chosen = [b for b in bl.bounds.catalog().values() if b.assumes.endswith("class") and b.status == "proved"]
    report = bl.check(bl.moons(12), bl.ERM("half-planes"), m=m, splits="all", delta=0.2, bounds=chosen)
    tested = [row for row in report.rows if row.route]
    assert {"growth", "stlc_excess", "tbk_talagrand", "stlc_realizable_sharper"} <= {row.name for row in tested}
    assert all(row.violations <= 0.2 * row.splits for row in tested)
    assert report["stlc_localized"].route == report["stlc_realizable_sharper"].route == "class"
    assert report["tbk_subgaussian"].exact
    assert not report["tbk_talagrand"].exact


def test_reasons_when_the_hypotheses_fail():
    pool = bl.Pool(np.eye(4), [0, 0, 1, 1])
    tied = bl.ERM(bl.FiniteClass([[1, 0, 1, 1], [0, 1, 1, 1]]))
    report = bl.check(
        pool, tied, m=2, splits="all", bounds=["stlc_excess", "stlc_realizable"], reference=tied.hypotheses
    )
    assert "no Bernstein constant" in report["stlc_excess"].reason
    assert "not realizable" in report["stlc_realizable"].reason


def test_workers_and_a_stored_run_give_the_same_rows(tmp_path):
    def rows(**how):
        return bl.check(POOL, bl.ERM("stumps"), m=4, splits=600, bounds=["growth", "stlc_localized"], **how).rows

    assert rows() == rows(jobs=2, out=tmp_path / "run") == rows(out=tmp_path / "run")


def test_the_margin_is_what_a_bound_can_lose_and_still_hold_for_every_member():
    def claim(train_risk, less=0):
        return 0.8 + 0.15 * train_risk - less

    bound = bl.bound(assumes="finite class")(lambda train_risk: claim(train_risk))
    report = bl.check(POOL, bl.ERM("stumps"), m=4, splits="all", delta=0.3, bounds=[bound])
    own, worst = direct_rows(report)
    at, beyond = (failing_splits(partial(claim, less=worst.margin + more), "test", 4) for more in (0, 1e-6))
    assert at <= 0.3 * worst.splits < beyond
    assert own.margin is None and "would have to be" in str(report.in_full())


class Opaque(bl.HypothesisClass):
    vc_dim = 1

    def __str__(self):
        return "constants"

    def log_labelings(self, n_classes):
        return math.log(n_classes)

    def realizes(self, pool):
        return False


class Constant:
    def prepare(self, pool):
        return lambda train, y_train, seeds: y_train[:, :1].repeat(pool.n, axis=1)

    def hypothesis_class(self, pool):
        return Opaque()


def test_a_class_that_can_be_neither_listed_nor_searched_is_mentioned(tmp_path):
    pool, learner = bl.Pool(np.random.default_rng(0).random((40, 5)), [0, 1] * 20), Constant()
    report = bl.check(pool, learner, m=10, splits=20, bounds=["growth", "pac_mdl"], out=tmp_path)
    (why,) = report.omitted
    assert "neither listed nor searched" in why and "Left out" in str(report)
    assert bl.load_run(tmp_path).to_dict()["omitted"] == [why]
    assert why in bl.calibrate("growth_rate", pool, learner, m=10, splits=20).skipped[0]
    assert not bl.check(POOL, bl.ERM("stumps"), m=4, splits=20, bounds="growth").omitted


def test_a_report_stays_short_and_names_every_bound_in_full():
    report = bl.check(bl.load("two-moons"), bl.ERM("half-planes"), m=50, splits=300)
    text, lines = str(report.in_full()), str(report).splitlines()
    assert len(lines) <= 25 and max(map(len, lines)) <= 100
    assert all(len(re.findall(rf"\b{name}\b", text)) >= n for name, n in Counter(r.name for r in report.rows).items())
    assert "calibrate" not in report["kernel_fixed_point"].reason

"""Classes that are too large to list: cluster labelings in closed form, and half-spaces by search."""

import itertools
import math

import numpy as np
import pytest

import boundlab as bl
from boundlab.hypotheses.clusters import WorstLabelings
from boundlab.hypotheses.halfspaces import HalfSpaceSearch
from boundlab.hypotheses.members import Partition
from tests.checking.helpers import direct_rows


def random_splits(rng, count, n, m):
    return np.array([rng.permutation(n)[:m] for _ in range(count)])


@pytest.mark.parametrize("seed", range(6))
def test_the_closed_form_for_clusters_equals_trying_every_labeling(seed):
    rng, n, m, classes = np.random.default_rng(seed), 14, 5, 2 + seed % 2
    assignment, y, train = rng.permutation(n) % 5, rng.integers(classes, size=n), random_splits(rng, 8, n, m)
    wrong = np.array(list(itertools.product(range(classes), repeat=5)))[:, assignment] != y
    adversary = WorstLabelings(Partition(assignment), y, classes)
    suprema, most = adversary.suprema(train), adversary.most_test_errors(train)
    for split, rows in enumerate(train):
        on_train, on_test = wrong[:, rows].sum(axis=1), np.delete(wrong, rows, axis=1).sum(axis=1)
        worst_erm = on_test[on_train == on_train.min()].max()
        assert most[split].tolist() == [on_test[on_train == k].max(initial=-1) for k in range(m + 1)]
        assert {name: values[split] for name, values in suprema.items()} == pytest.approx(
            {
                "sup_gap": (on_test / (n - m) - on_train / m).max(),
                "train_risk": on_train.min() / m,
                "test_risk": worst_erm / (n - m),
                "excess_risk": (worst_erm - on_test.min()) / (n - m),
            }
        )


class Majority:
    def __init__(self, assignment):
        self.assignment = assignment

    def prepare(self, pool):
        def label(rows, y):
            votes = np.bincount(self.assignment[rows], 2 * y - 1, minlength=self.assignment.max() + 1)
            return (votes > 0).astype(int)[self.assignment]

        return lambda train, y_train, seeds: list(map(label, train, y_train))

    def hypothesis_class(self, pool):
        return bl.ClusterLabelings(self.assignment)


def too_small(*, m, u, delta, train_risk):
    return train_risk + math.sqrt((1 / m + 1 / u) * (2 + math.log(1 / delta) / 2))


@pytest.mark.parametrize("assumes", ["finite class", "clustering", "posterior"])
def test_a_false_claim_about_sixty_clusters_is_violated_though_the_fit_obeys_it(assumes):
    assignment = np.arange(1200) % 60
    pool, claim = bl.Pool(np.zeros((1200, 1)), assignment % 2), bl.bound(assumes=assumes)(too_small)
    report = bl.check(pool, Majority(assignment), m=150, splits=400, bounds=[claim, "growth", "pac_mdl"])
    assert [(row.route, row.verdict) for row in direct_rows(report)] == [
        *[("class", "holds"), ("supremum", "violated")],
        *[("class", "holds"), ("supremum", "holds")],
        *[("class", "holds"), ("worst member", "holds")],
    ]
    assert (report["too_small"].verdict, report.verdict("too_small")) == ("holds", "violated")
    assert "(violated)" in bl.table({"run": report})
    assert "too_small (conjectured, violated)" in [label.get_text() for label in bl.plot(report).get_yticklabels()]
    assert bl.supremum(bl.ClusterLabelings(assignment), pool, m=150, splits=400).sup_gap.tolist()


def test_the_search_finds_only_members_and_comes_near_the_worst_of_them():
    pool, rng = bl.load("two-moons"), np.random.default_rng(0)
    train = random_splits(rng, 60, pool.n, 20)
    found = HalfSpaceSearch(pool.X, pool.codes, 2, "half-planes").most_test_errors(train)
    exact = bl.FiniteClass.half_planes(pool).adversary(pool).most_test_errors(train)
    assert (found <= exact).all()
    gaps = [np.where(most >= 0, most / 180 - np.arange(21) / 20, -1).max(axis=1).mean() for most in (found, exact)]
    assert gaps[0] > 0.75 * gaps[1]


@pytest.mark.parametrize("classes", [(3, 8), (1, 3, 8)])
def test_a_search_refutes_a_false_claim_about_half_spaces_and_never_vouches_for_a_true_one(classes):
    pool, claim = bl.load("digits").keep_classes(*classes), bl.bound(assumes="finite class")(too_small)
    relative = bl.bound(assumes="finite class", name="relative")(lambda train_risk: 0.3 + 2 * train_risk)
    lax = bl.bound(assumes="finite class", name="lax")(lambda train_risk: train_risk + 0.99)
    report = bl.check(pool, bl.SVM(), m=150, splits=300, bounds=[claim, relative, lax])
    assert [row.verdict for row in report.rows if row.route == "class"] == ["holds"] * 3
    assert [row.verdict for row in report.rows if row.route == "search"] == ["violated", "violated", "not refuted"]
    assert report.verdict("lax") == "not refuted" and not report.omitted

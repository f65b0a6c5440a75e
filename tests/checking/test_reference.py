"""Bounds that reach a fit through a member of a label-free class, or through the hold-out fit."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.ensemble import RandomForestClassifier

import boundlab as bl
from boundlab.checking import measuring
from boundlab.hypotheses.references import tree as tree_module
from boundlab.hypotheses.references.finders import ClusterMembers, ListedMembers, Prunings
from tests.simulation.helpers import nearest


def memorizer(X, train, y_train):
    labels = np.full(X.shape[0], y_train[0])
    labels[train] = y_train
    return labels


def every_pruning(finder, node=0):
    """(length, the leaves under each part) for each shape."""
    tree = finder.tree
    if node >= len(tree.children):
        return [(finder.to_stop[node], [[node - len(tree.children)]])]
    left, right = (every_pruning(finder, child) for child in tree.children[node])
    divided = [(finder.to_split[node] + a + b, p + q) for (a, p), (b, q) in itertools.product(left, right)]
    return [(finder.to_stop[node], [[leaf for part in divided[0][1] for leaf in part]]), *divided]


def every_member(finder):
    for length, parts in every_pruning(finder):
        for classes in itertools.product(range(finder.n_classes), repeat=len(parts)):
            of_leaf = {leaf: label for part, label in zip(parts, classes, strict=True) for leaf in part}
            yield length, np.array([of_leaf[leaf] for leaf in finder.tree.leaf_of])


@pytest.mark.parametrize(("n", "n_classes"), [(2, 2), (7, 2), (6, 3)])
def test_the_prior_sums_to_one_and_each_candidate_is_a_member_and_none_is_beaten(n, n_classes):
    rng = np.random.default_rng(n)
    finder = Prunings(bl.ClusterTree(bl.KNN(1)).hierarchy(bl.Pool(rng.random((n, 2)))), m=30, n_classes=n_classes)
    members = list(every_member(finder))
    assert sum(math.exp(-length) for length, _ in members) == pytest.approx(1)
    train, (y, fit) = np.arange(n // 2), rng.integers(n_classes, size=(2, n))
    scored = [((h != y)[train].sum(), (h != fit)[n // 2 :].sum(), length) for length, h in members]
    found = finder(train[None], y[train][None], fit[None])
    for k, d, length in zip(*(found[name][0] for name in ("train_errors", "disagreements", "length")), strict=True):
        assert any((k, d) == (a, b) and c <= length <= 1.003 * c for a, b, c in scored)
        assert not any(a <= k and b <= d and c < length / 1.003 for a, b, c in scored)


def test_cluster_labelings_and_their_list_give_equally_near_members():
    rng = np.random.default_rng(0)
    clusters, y = bl.ClusterLabelings(np.arange(30) % 4), rng.integers(3, size=30)
    train, fits = np.array([rng.permutation(30)[:7] for _ in range(9)]), rng.integers(3, size=(9, 30))
    finders = ClusterMembers(clusters, 3), ListedMembers(clusters.enumerated(3), np.arange(3))
    labelings = np.array(list(itertools.product(range(3), repeat=4)))[:, clusters.assignment]
    for finder in finders:
        found = finder(train, y[train], fits)
        pool_errors = finder.pool_errors(found["members"], y)
        for split, rows in enumerate(train):
            counts = (labelings != y)[:, rows].sum(1), np.delete(labelings != fits[split], rows, axis=1).sum(1)
            triples = set(zip(*counts, (labelings != y).sum(1), strict=True))
            k, d = found["train_errors"][split], found["disagreements"][split]
            assert set(zip(k, d, pool_errors[split], strict=True)) <= triples
            assert (k[-1], d[-1]) == min(triples)[:2]
            assert k[0] / 7 + d[0] / 23 == pytest.approx((counts[0] / 7 + counts[1] / 23).min())


def grid(side):
    return np.array(list(itertools.product(range(side), repeat=2)), dtype=float)


def blocks(rng, n=500):
    inside = np.arange(n)[:, None] % 3 == np.arange(n) % 3
    upper = np.triu(rng.random((n, n)) < np.where(inside, 0.04, 0.001), 1)
    return (upper | upper.T).astype(float)


@pytest.mark.parametrize("kind", ["ties", "duplicates", "sparse", "graph", "gram", "kernel"])
def test_the_tree_does_not_depend_on_the_order_of_the_rows(kind):
    rng = np.random.default_rng(0)
    X = {"ties": grid(25), "duplicates": grid(6).repeat(15, axis=0)}.get(kind, rng.random((500, 4)))
    W, K = blocks(rng), X @ X.T

    def tree(order):
        if kind in ("graph", "gram"):
            pool = bl.Pool(**{kind: (W if kind == "graph" else K)[np.ix_(order, order)]})
        else:
            pool = bl.Pool(sp.csr_array(X[order]) if kind == "sparse" else X[order])
        found = bl.ClusterTree(bl.Cosine() if kind == "kernel" else None).hierarchy(pool)
        return found.leaf_of[np.argsort(order)].tolist(), found.children.tolist()

    assert tree(np.arange(len(X))) == tree(rng.permutation(len(X)))


def test_tied_neighbors_in_a_gram_matrix_are_taken_in_order_and_so_alike_on_every_processor(monkeypatch):
    monkeypatch.setattr(tree_module, "_BLOCK_ENTRIES", 300 * 70)
    X = np.random.default_rng(0).integers(0, 2, (300, 10))
    weights, node_of = tree_module.canonical_graph(bl.Pool(gram=X @ X.T), None, 0)
    points, expected = X[np.argsort(node_of)], np.zeros((300, 300))
    for i, point in enumerate(points):
        for *_, j in sorted((np.sum(point != other), (j - i) % 300, j) for j, other in enumerate(points))[:11]:
            expected[i, j] = expected[j, i] = i != j
    assert (weights.toarray() == expected).all()


def test_the_tree_finds_blocks_and_survives_hubs_and_dust():
    found = bl.ClusterTree().cut(bl.Pool(graph=blocks(np.random.default_rng(1))), 3).assignment
    assert np.mean(found[3:] == found[:-3]) > 0.95 > 0.1 > np.mean(found[1:] == found[:-1])
    star = sp.csr_array((np.ones(2999), (np.zeros(2999, int), np.arange(1, 3000))), shape=(5000, 5000))
    for pool in bl.Pool(graph=star + star.T), bl.Pool(graph=sp.csr_array((900, 900))), bl.Pool(np.zeros((5, 1))):
        assert bl.ClusterTree().hierarchy(pool).leaves <= 400


def small_pool(kind):
    rng = np.random.default_rng(4)
    if kind == "random labels":
        return bl.Pool(rng.random((12, 2)), rng.permutation(12) % 2)
    if kind == "duplicates":
        return bl.Pool(np.repeat([[0.0], [1.0], [5.0]], 4, axis=0), [0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 1, 1])
    if kind == "rare class":
        return bl.Pool(np.r_[0:6, 20:26][:, None], [0, 0, 0, 0, 2, 0, 1, 1, 1, 1, 1, 2])
    return bl.Pool(np.r_[0:6, 20:26][:, None], [0, 1, 0, 0, 0, 0, 1, 1, 1, 0, 1, 1])


KINDS = ["random labels", "duplicates", "rare class", "clusters"]


@pytest.mark.parametrize("learner", [nearest, memorizer])
@pytest.mark.parametrize("kind", KINDS)
def test_every_proved_bound_keeps_its_level_through_a_reference(kind, learner):
    report = bl.check(small_pool(kind), learner, m=6, splits="all", delta=0.4, reference=bl.ClusterTree(bl.KNN(2)))
    rows = [row for row in report.rows if row.reference and row.status == "proved" and row.exact]
    assert all(row.violations <= 0.4 * row.splits for row in rows)
    for route in ("reference", "hold-out reference"):
        assert report["hypergeometric", route].exact and report["hypergeometric", route].trivial_share < 1


def test_the_hold_out_reference_counts_what_a_loop_over_all_splits_counts():
    pool, failures, total = small_pool("clusters"), 0, 0
    for rows in map(np.array, itertools.combinations(range(12), 4)):
        for fitted in map(np.array, itertools.combinations(rows, 2)):
            full, part = (
                nearest(pool.X, each, pool.y[each]) for each in (np.r_[fitted, np.setdiff1d(rows, fitted)], fitted)
            )
            test, held = np.setdiff1d(range(12), rows), np.setdiff1d(rows, fitted)
            limit = Fraction(int((part != pool.y)[held].sum()), 2) + Fraction(int((full != part)[test].sum()), 8)
            failures, total = failures + (Fraction(int((full != pool.y)[test].sum()), 8) > limit), total + 1
    row = bl.check(pool, nearest, m=4, splits="all", bounds="train_risk")["train_risk", "hold-out reference"]
    assert (row.violations, row.splits) == (failures, total) and failures
    assert row.mean_bound == pytest.approx(row.reference_risk + row.slack + row.disagreement) and row.slack == 0


@pytest.mark.parametrize("left_out", [None, "length", "disagreement"])
def test_a_copy_without_the_length_or_the_disagreement_is_caught(monkeypatch, left_out):
    measured = measuring.outcome_of

    def weakened(*given):
        outcome = measured(*given)
        if left_out == "length":
            return replace(outcome, known={**outcome.known, "log_labelings": 0.0})
        return replace(outcome, disagreement=0 * outcome.truth) if left_out else outcome

    monkeypatch.setattr(measuring, "outcome_of", weakened)
    rng = np.random.default_rng(0)
    noise = bl.Pool(rng.random((200, 2)), rng.permutation(200) % 10)
    pool = bl.load("two-moons") if left_out == "disagreement" else noise

    def learner(X, train, y_train):
        return np.full(len(X), np.bincount(y_train).argmax())

    row = bl.check(pool, learner, m=100, splits=500, bounds="hypergeometric")["hypergeometric", "reference"]
    assert row.verdict == ("violated" if left_out else "holds")


def test_a_users_bound_gets_the_length_only_if_its_claim_implies_that():
    union, other = (
        "train_risk + sqrt((log_labelings + ln(1/delta))/m)",
        "train_risk + sqrt(log_labelings/m) + ln(1/delta)/m",
    )
    report = bl.check(bl.load("two-moons"), bl.Harmonic(), m=50, splits=50, bounds=[union, other])
    assert report[union].length > 0 and "tree" in report[union].reference
    assert report[other].length is None and "labelings of 3 clusters" in report[other].reference


@pytest.mark.parametrize(
    ("name", "m", "splits", "limits"),
    [("digits", 500, 200, (0.32, 0.20)), ("digit1", 300, 200, (0.24, 0.15)), ("two-moons", 50, 200, (0.30, 0.15))],
)
def test_eq_61_1_and_the_exact_bound_are_informative_for_propagation(name, m, splits, limits):
    report = bl.check(bl.load(name), bl.Harmonic(), m=m, splits=splits, bounds=["growth", "hypergeometric"])
    rows = report["growth"], report["hypergeometric", "reference"]
    assert all(row.mean_bound <= limit and not row.violations for row, limit in zip(rows, limits, strict=True))
    assert "growth (tree prior)" in str(report.in_full()) and "tree prior" in bl.table(report)
    assert any("cluster" in label.get_text() for label in bl.plot(report).get_yticklabels())


CLASSIFIERS = [bl.Harmonic(), bl.Spreading(), bl.SVM(), bl.TSVM(bl.RBF()), bl.NearestNeighbor(), bl.ERM()]


@pytest.mark.parametrize(
    "learner", [*CLASSIFIERS, bl.Eigenmap(), bl.ClusterThenLabel(), RandomForestClassifier(10)], ids=repr
)
def test_eq_61_1_says_something_about_every_classifier(learner):
    report = bl.check(bl.load("digits").keep_classes(3, 8), learner, m=100, splits=10, bounds="growth")
    assert report["growth", "reference"].mean_bound < 1


def test_every_proved_bound_for_a_class_has_a_number_or_a_hypothesis_that_fails():
    report = bl.check(bl.load("digits").keep_classes(3, 8), bl.Harmonic(), m=100, splits=20)
    for_a_class = [b.name for b in bl.bounds.catalog().values() if "class" in b.assumes and b.status == "proved"]
    reasons = {report[name].reason for name in for_a_class if report[name].mean_bound is None}
    assert all("not realizable" in reason or "not an upper bound in probability" in reason for reason in reasons)
    assert all(report[name].about_a_fit for name in for_a_class if report[name].route)
    assert report["growth", "supremum"].reference == "the labelings of 20 clusters"


@pytest.mark.parametrize(
    "reference", ["half-planes", bl.ClusterLabelings(np.arange(200) % 2), bl.ClusterTree(bl.KNN(3))], ids=str
)
def test_another_reference_is_stored_apart_and_read_back(tmp_path, reference):
    def check(**options):
        return bl.check(bl.load("two-moons"), nearest, m=30, splits=40, bounds=["growth", "hypergeometric"], **options)

    default, other = check(out=tmp_path), check(out=tmp_path, reference=reference)
    assert default["growth"].mean_bound != other["growth"].mean_bound
    assert other.rows == check(reference=reference, jobs=2).rows == bl.load_run(tmp_path).rows


def test_each_split_is_fitted_once_in_full_and_once_for_the_hold_out():
    sizes = []
    bl.check(bl.moons(40), lambda X, train, y: sizes.append(len(train)) or nearest(X, train, y), m=10, splits=7)
    assert sorted(sizes) == [5] * 7 + [10] * 7


def test_a_reference_that_does_not_fit_is_refused():
    for reference, message in (
        (bl.ClusterLabelings([0, 1]), "on 2 points"),
        ("trees", "one of"),
        (bl.ClusterTree(5), "graph"),
    ):
        with pytest.raises(bl.InputError, match=message):
            bl.check(bl.moons(40), nearest, m=10, splits=7, reference=reference)
    with pytest.raises(bl.InputError, match="route of serfling must be one of hold-out, hold-out reference"):
        bl.check(bl.moons(40), nearest, m=10, splits=7, bounds="serfling")["serfling", "class"]


def test_a_cut_spends_no_cluster_on_a_few_points():
    cora = bl.load("cora")
    clusters = bl.ClusterTree().cut(cora, 13).assignment
    in_majority = sum(np.bincount(cora.codes[clusters == cluster]).max() for cluster in range(13))
    assert np.bincount(clusters).min() > 20 and in_majority > 0.55 * cora.n  # the largest class has 0.30


def test_a_claim_that_ignores_the_size_of_the_class_is_violated_whatever_the_learner():
    @bl.bound(assumes="finite class")
    def no_union(*, m, u, delta, train_risk):
        return train_risk + np.sqrt((m + u) * (u + 1) * np.log(1 / delta) / (2 * m)) / u

    report = bl.check(bl.load("two-moons"), bl.Harmonic(), m=50, splits=500, bounds=[no_union])
    assert report.verdict("no_union") == "violated" and "length" not in str(report)


def test_a_users_compression_bound_does_not_meet_members_that_no_labeled_points_rebuild():
    @bl.bound(assumes="compression scheme")
    def mine(*, m, train_risk, compression_size):
        return train_risk + compression_size / m

    report = bl.check(bl.load("two-moons"), bl.Harmonic(), m=50, splits=20, bounds=[mine])
    assert report.verdict("mine") == "not applicable"


@pytest.mark.parametrize("reference", ["nonsense", np.arange(200) % 4])
def test_what_is_no_class_is_refused_even_if_no_bound_needs_one(reference):
    with pytest.raises(bl.InputError, match="reference must be"):
        bl.check(bl.load("two-moons"), bl.Harmonic(), m=50, splits=5, bounds="serfling", reference=reference)

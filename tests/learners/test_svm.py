import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.svm import SVC

import boundlab as bl
from tests.cases import CASES, DATA


def pool_of(case):
    table = pd.read_csv(DATA / CASES[case]["input"]["file"])
    return bl.Pool(table[["x0"]], table["label"])


def reference_objective(K, signs, costs):
    model = SVC(kernel="precomputed", tol=1e-5).fit(K, signs, sample_weight=costs)
    a, support = model.dual_coef_[0], model.support_
    return a @ K[np.ix_(support, support)] @ a / 2 + costs @ np.maximum(0, 1 - signs * model.decision_function(K))


@pytest.mark.parametrize("options", [{"exact": True, "positive_fraction": None}, {"positive_fraction": 0.25}])
def test_the_widest_gap_is_found(options):
    pool = pool_of("t01")
    out = bl.predict(pool, bl.TSVM(bl.Linear(), C=10, C_star=10, **options))
    assert out.labels[out.test].tolist() == CASES["t01"]["right_answer"]["labels"]
    assert out.details["objective"] == pytest.approx(2 / 9)
    np.testing.assert_allclose(out.scores[:, 1], 2 / 3 * pool.X[:, 0] - 5, atol=1e-8)


def test_the_heuristic_reports_its_own_objective_and_can_be_reused():
    learner = bl.TSVM(C=10, C_star=10)
    first, again = (bl.predict(pool_of("t01"), learner).details["objective"] for _ in range(2))
    assert first == again == pytest.approx(CASES["t01"]["right_answer"]["runner_up_objective"], abs=1e-4)


def test_one_sided_and_one_class_splits():
    pool, learner = pool_of("t02"), bl.TSVM(C=10, C_star=10, positive_fraction=None)
    out = bl.predict(pool, learner)
    assert out.labels[2:].tolist() == [-1, -1] and out.details["objective"] == pytest.approx(1 / 32)
    assert bl.predict(bl.Pool(pool.X, [1, 1, None, None]), learner).labels.tolist() == [1] * 4
    run = bl.simulate(bl.Pool(np.arange(100.0), np.arange(100) >= 90), bl.TSVM(), m=10, splits=1500)
    assert run.missing_classes.mean() == pytest.approx(CASES["t02"]["right_answer"]["p_one_class"], abs=0.04)
    assert (run.test_errors[run.missing_classes == 1] == 10).all()


@given(seed=st.integers(0, 10**6), C=st.sampled_from([0.01, 1, 100]), kernel=st.sampled_from([bl.Linear(), bl.RBF(1)]))
@pytest.mark.lengthy
def test_the_supervised_machine_equals_libsvm(seed, C, kernel):
    rng = np.random.default_rng(seed)
    X, y = rng.standard_normal((50, 3)), np.r_[-1, 1, rng.choice([-1, 1], 48)]
    X[40:] = X[:10]
    out = bl.predict(bl.Pool(X, y), bl.SVM(kernel, C=C), train=np.arange(45))
    K = X @ X.T if kernel == bl.Linear() else np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / 2)
    reference = reference_objective(K[:45, :45], y[:45], np.full(45, C))
    assert reference * (1 - 2e-3) <= out.details["objective"] <= reference * (1 + 1e-7)  # libsvm keeps K in float32


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), fraction=st.sampled_from([None, 0.4]))
def test_the_search_finds_the_best_labeling_and_the_heuristic_never_beats_it(seed, fraction):
    X = np.random.default_rng(seed).standard_normal((9, 2))
    pool, known = bl.Pool(X, [-1, 1, -1, 1] + [None] * 5), [-1, 1, -1, 1]
    labelings = [z for z in itertools.product([-1, 1], repeat=5) if fraction is None or z.count(1) == 2]
    best = min(reference_objective(X @ X.T, np.r_[known, z], np.r_[[2.0] * 4, [0.5] * 5]) for z in labelings)
    found = [bl.predict(pool, bl.TSVM(C=2, C_star=0.5, positive_fraction=fraction, exact=e)) for e in (True, False)]
    assert found[0].details["objective"] == pytest.approx(best, rel=1e-4)
    assert found[1].details["objective"] >= best * (1 - 1e-4)


def test_the_objective_and_the_hat_loss_follow_from_the_outputs():
    pool = bl.load("two-moons")
    out = bl.predict(pool, bl.TSVM(C=2, C_star=0.5, positive_fraction=None), train="chapter")
    f, signs = out.scores[:, 1], 2 * pool.codes - 1
    w = np.linalg.lstsq(np.c_[pool.X, np.ones(200)], f)[0][:2]
    hat = np.maximum(0, 1 - abs(f[out.test])).sum()
    assert out.details["hat_loss"] == pytest.approx(hat)
    assert out.details["objective"] == pytest.approx(
        w @ w / 2 + 2 * np.maximum(0, 1 - signs * f)[out.train].sum() + hat / 2
    )


def test_training_rows_get_the_sign_of_f_too():
    pool = bl.Pool(np.arange(10.0), [0, 0, 1, 0, None, None, 1, 1, 1, 1])
    out = bl.predict(pool, bl.TSVM())
    assert (out.labels == (out.scores[:, 1] > 0)).all() and out.train_risk > 0


def test_features_sparse_features_and_a_gram_matrix_agree():
    rng = np.random.default_rng(0)
    X = rng.random((60, 20)) * (rng.random((60, 20)) < 0.3)
    y = X[:, :10].sum(axis=1) > X[:, 10:].sum(axis=1)
    pools = bl.Pool(X, y), bl.Pool(sp.csr_array(X), y), bl.Pool(gram=X @ X.T, y=y)
    first, *others = (bl.predict(pool, bl.TSVM(), train=np.arange(20)).scores for pool in pools)
    for scores in others:
        np.testing.assert_allclose(scores, first, atol=1e-7)


def test_more_classes_go_one_against_the_rest():
    pool, train = bl.load("wine"), np.arange(0, 178, 4)
    out = bl.predict(pool, bl.TSVM(), train=train)
    for code in range(3):
        alone = bl.predict(bl.Pool(pool.X, pool.y == code), bl.TSVM(), train=train)
        np.testing.assert_allclose(out.scores[:, code], alone.scores[:, 1])
    assert out.test_risk < 0.15


@pytest.mark.lengthy
def test_unscaled_features_are_solved_to_optimality():
    pool, train = bl.load("breast-cancer"), np.arange(0, 569, 2)
    out = bl.predict(pool, bl.SVM(), train=train)
    libsvm = SVC(kernel="linear").fit(pool.X[train], pool.y[train])
    hinge = np.maximum(0, 1 - (2 * pool.y[train] - 1) * libsvm.decision_function(pool.X[train])).sum()
    assert out.details["objective"] <= (libsvm.coef_**2).sum() / 2 + hinge


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (lambda: bl.TSVM(C=0), "C must be"),
        (lambda: bl.TSVM(positive_fraction=50), "between 0 and 1"),
        (lambda: bl.TSVM(positive_fraction=0.5), "needs two classes"),
        (lambda: bl.TSVM(exact=True), "at most 20"),
        (lambda: bl.TSVM(bl.KNN(3)), "Expected a kernel"),
    ],
)
def test_bad_settings_are_named(learner, message):
    with pytest.raises(bl.InputError, match=message):
        bl.predict(bl.load("wine"), learner(), train=np.arange(0, 178, 4))


def test_a_scale_that_rounding_swamps_is_refused_and_a_constant_column_is_harmless():
    y = np.arange(60) % 2
    X = np.random.default_rng(0).standard_normal((60, 2)) + 2 * y[:, None]
    for learner in (bl.SVM(), bl.TSVM()):
        with pytest.raises(bl.InputError, match="Standardize"):
            bl.predict(bl.Pool(X * 1e8, y), learner, train=np.arange(50))
    pools = bl.Pool(X, y), bl.Pool(sp.csr_array(np.c_[X, np.full(60, 1.7e9)]), y)
    np.testing.assert_allclose(*(bl.predict(pool, bl.SVM(), train=np.arange(20)).scores for pool in pools), atol=1e-8)


def test_a_hard_margin_has_one_objective():
    found = [bl.predict(bl.load("two-moons"), bl.SVM(C=C), train=np.arange(0, 200, 3)) for C in (1e5, 1e13)]
    assert found[0].details["objective"] == pytest.approx(found[1].details["objective"])


@pytest.mark.parametrize("kernel", [bl.Linear(), bl.RBF(0.4)])
def test_the_order_of_the_rows_changes_no_label(kernel):
    pool, rng = bl.moons(200, gap=-0.3, noise=0.2), np.random.default_rng(0)
    order, train = rng.permutation(200), np.array([rng.permutation(200)[:20] for _ in range(300)])
    plain = bl.TSVM(kernel).prepare(pool)(train, pool.y[train])
    moved = bl.TSVM(kernel).prepare(bl.Pool(pool.X[order]))(np.argsort(order)[train], pool.y[train])
    assert (moved == plain[:, order]).all()


@pytest.mark.parametrize("exact", [False, True])
def test_the_objective_is_right_when_no_point_lies_on_the_margin(exact):
    pool, rng = bl.moons(16, gap=-0.5), np.random.default_rng(0)
    order, train = rng.permutation(16), np.array([rng.permutation(16)[:4] for _ in range(200)])
    plain = bl.simulate(pool, bl.TSVM(exact=exact), splits=train).objective
    moved = bl.simulate(pool.subset(order), bl.TSVM(exact=exact), splits=np.argsort(order)[train]).objective
    np.testing.assert_allclose(moved, plain, rtol=1e-8)

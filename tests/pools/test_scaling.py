import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import pdist
from scipy.stats import zscore

import boundlab as bl

WINE = bl.load("wine")


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_standardized_features_are_z_scores_and_a_constant_one_is_zero(scale):
    pool = bl.Pool(scale * np.c_[WINE.X, np.full(WINE.n, 0.1)], WINE.y, splits={"first": [0, 1]})
    scaled = pool.standardized()
    np.testing.assert_allclose(scaled.X[:, :-1], zscore(WINE.X), atol=1e-12)
    assert not scaled.X[:, -1].any()
    assert (scaled.y == WINE.y).all() and list(scaled.splits) == ["first"]
    assert (pool.X[:, :-1] == scale * WINE.X).all()


def test_sparse_features_stay_sparse_and_get_the_same_distances():
    X = WINE.X * (np.random.default_rng(0).random(WINE.X.shape) < 0.3)
    scaled = bl.Pool(sp.csr_array(np.c_[X, np.zeros(WINE.n), np.full(WINE.n, 0.1)])).standardized().X
    assert sp.issparse(scaled)
    np.testing.assert_allclose(pdist(scaled.toarray()), pdist(zscore(X)), atol=1e-12)


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_a_feature_that_dominates_the_distances_is_named(form):
    share = (pdist(WINE.X[:, [12]]) ** 2).sum() / (pdist(WINE.X) ** 2).sum()
    pool = bl.Pool(form(WINE.X))
    assert f"feature 12 (from 0) makes up {share:.1%}" in str(pool)
    assert "--standardize" in pool.to_dict()["notes"][0]


def test_a_feature_is_named_among_very_many_empty_columns():
    X = sp.csr_array(([1.0, 1.0, 100.0], [5, 7, 10**11], [0, 1, 2, 3]), shape=(3, 10**12))
    assert f"feature {10**11} " in str(bl.Pool(X))


def test_no_feature_is_named_where_the_scales_are_alike():
    for pool in (WINE.standardized(), bl.load("digits"), bl.load("two-moons"), bl.Pool([[0.0, 1.0], [5.0, 1.0]])):
        assert "makes up" not in str(pool)


def test_the_option_standardizes_the_features(cli):
    raw, scaled = (
        cli("sweep", "wine", "--m", 30, "--splits", 50, "--json", *option) for option in ([], ["--standardize"])
    )
    assert "feature 12" in raw.err and "feature 12" not in scaled.err
    assert scaled.json()["runs"][0]["test_risk"] < 0.06 < 0.3 < raw.json()["runs"][0]["test_risk"]


def test_standardized_targets_are_z_scores_of_the_labeled_rows():
    pool = bl.Pool(np.eye(5), [3, None, 10, 3, 4]).with_standardized_targets()
    np.testing.assert_allclose(pool.y[pool.labeled].astype(float), zscore([3, 10, 3, 4]))
    assert pool.y[1] is None and "mean 5," in str(pool)


def test_certify_refuses_standardized_targets():
    pool = bl.load("two-moons").with_standardized_targets()
    for each in (pool, pool.subset(np.arange(150))):
        with pytest.raises(bl.InputError, match="standardizing the targets"):
            bl.certify(each, bl.Harmonic(), train=np.arange(0, 150, 3))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bl.Pool(gram=np.eye(3)).standardized(), "needs features"),
        (lambda: bl.Pool(np.eye(2), ["a", "b"]).with_standardized_targets(), "different numbers"),
        (lambda: bl.Pool(np.eye(2), [1.5, 1.5]).with_standardized_targets(), "different numbers"),
        (lambda: bl.Pool(np.eye(2)).with_standardized_targets(), "different numbers"),
    ],
)
def test_what_cannot_be_standardized_is_refused(build, message):
    with pytest.raises(bl.InputError, match=message):
        build()

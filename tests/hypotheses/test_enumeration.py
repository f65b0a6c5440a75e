import math
from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import boundlab as bl
from boundlab.hypotheses.clusters import ClusterLabelings

grid_points = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=9)


def rows(hypotheses):
    return sorted(map(tuple, hypotheses.labelings().tolist()))


def half_plane_oracle(points):
    """Order the points along each pair's normal, ties broken along the pair, and cut anywhere. In rationals."""
    points = [tuple(map(Fraction, point)) for point in points]
    found = {(0,) * len(points), (1,) * len(points)}
    for (p, q), side in product(combinations(set(points), 2), (1, -1)):
        dx, dy = q[0] - p[0], q[1] - p[1]
        keys = [(dx * y - dy * x, side * (dx * x + dy * y)) for x, y in points]
        for cut in keys:
            found |= {tuple(int(key > cut) for key in keys), tuple(int(key <= cut) for key in keys)}
    return sorted(found)


def test_the_oracle_knows_that_xor_is_no_half_plane():
    found = half_plane_oracle([(0, 0), (1, 1), (0, 1), (1, 0)])
    assert len(found) == 14
    assert (1, 1, 0, 0) not in found


@given(points=grid_points, scale=st.sampled_from([1, 0.1, 1e-300, 1e300]))
def test_half_planes_with_duplicate_and_collinear_points(points, scale):
    X = np.array(points) * scale
    assert rows(bl.FiniteClass.half_planes(X)) == half_plane_oracle(X.tolist())


def test_a_point_one_ulp_off_a_line_is_off_it():
    assert len(bl.FiniteClass.half_planes([[0, 0], [1, 1], [2, 2]])) == 6
    assert len(bl.FiniteClass.half_planes([[0, 0], [1, 1 + 2**-52], [2, 2]])) == 8


def test_the_chapters_points_have_39802_half_plane_labelings():
    pool = bl.load("two-moons")
    assert len(np.unique(np.packbits(bl.FiniteClass.half_planes(pool).labelings(), axis=1), axis=0)) == 39_802
    assert bl.HalfSpaces(pool.X).realizes(pool)


@given(x=st.lists(st.integers(0, 7), min_size=2, max_size=9))
def test_thresholds_and_intervals(x):
    cuts = np.arange(-1, 9) + 0.5
    assert rows(bl.FiniteClass.thresholds(x)) == sorted({tuple(int(v > t) for v in x) for t in cuts})
    assert rows(bl.FiniteClass.intervals(x)) == sorted({tuple(int(a < v < b) for v in x) for a in cuts for b in cuts})


@given(points=grid_points)
def test_stumps(points):
    expected = {tuple(int(s * p[j] > t) for p in points) for j in (0, 1) for s in (1, -1) for t in range(-4, 4)}
    assert rows(bl.FiniteClass.stumps(points)) == sorted(expected)


def test_cluster_labelings():
    assert rows(bl.FiniteClass.clusters(["b", "a", "b"], n_classes=3)) == [
        (i, j, i) for i in range(3) for j in range(3)
    ]
    clusters = ClusterLabelings([0, 0, 1])
    assert clusters.realizes(bl.Pool(np.eye(3), [1, 1, 2]))
    assert not clusters.realizes(bl.Pool(np.eye(3), [1, 2, 2]))


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_only_an_exact_dependence_lowers_the_dimension(container):
    X = np.random.default_rng(0).integers(0, 50, (30, 2)).astype(float)
    flat = np.c_[X, X.sum(axis=1) + 3, np.ones(30)]
    assert bl.HalfSpaces(container(flat)).log_labelings(2) == math.log(len(bl.FiniteClass.half_planes(X)))
    flat[0, 2] = np.nextafter(flat[0, 2], 1000)
    bent = bl.HalfSpaces(container(flat))
    assert bent.vc_dim == 4
    assert bent.log_labelings(2) == pytest.approx(math.log(2 * sum(math.comb(29, i) for i in range(4))))
    assert bent.log_labelings(3) == pytest.approx(3 * bent.log_labelings(2))
    assert bent.log_labelings(10) == pytest.approx(30 * math.log(10))


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_the_linear_program_agrees_with_the_list(container):
    points = [(0, 0), (1, 1), (2, 2), (0, 2), (1, 1)]
    half_spaces, separable = bl.HalfSpaces(container(np.array(points, float))), half_plane_oracle(points)
    for y in product((0, 1), repeat=5):
        assert half_spaces.realizes(bl.Pool(points, y)) == (y in separable)


def test_three_classes_on_a_line_are_realized_only_in_runs():
    X = [[0], [1], [2], [3]]
    assert bl.HalfSpaces(X).realizes(bl.Pool(X, [1, 0, 0, 2]))
    assert not bl.HalfSpaces(X).realizes(bl.Pool(X, [1, 0, 2, 0]))


def test_labelings_use_the_pools_own_labels():
    pool = bl.Pool(np.eye(3), ["a", "c", "b"])
    assert bl.FiniteClass([["c", "c", "b"], ["b", "b", "c"]]).losses(pool).totals.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: bl.FiniteClass(), "one of the two"),
        (lambda: bl.FiniteClass([0, 1]), "a row for each member"),
        (lambda: bl.FiniteClass([[0, 1], [0]]), "one entry for each point"),
        (lambda: bl.FiniteClass([[0, np.nan]]), "missing"),
        (lambda: bl.FiniteClass([["a", np.nan]]), "missing"),
        (lambda: bl.FiniteClass(losses=[[0, -1]]), "at least 0"),
        (lambda: bl.FiniteClass.thresholds(np.eye(2)), "one feature"),
        (lambda: bl.FiniteClass.half_planes(np.eye(4)), "plane"),
        (lambda: bl.FiniteClass.half_planes(bl.moons(2001)), "2,000"),
        (lambda: bl.FiniteClass.intervals(np.arange(5001)), "5,000"),
        (lambda: bl.FiniteClass.stumps(np.arange(10**5)), "limit"),
        (lambda: bl.FiniteClass.clusters(np.arange(64)), "limit"),
        (lambda: bl.FiniteClass([[0, 1]]).losses(bl.moons(2)), "not among the pool's labels"),
        (lambda: bl.FiniteClass([[1, 2]]).losses(bl.moons(4)), "2 points"),
        (lambda: bl.FiniteClass([[1, 2]]).losses(), "every label"),
        (lambda: bl.simulate(bl.load("wine"), bl.ERM("stumps"), m=9, splits=1), "keep_classes"),
        (lambda: bl.simulate(bl.moons(2), bl.ERM(bl.FiniteClass(losses=[[0, 1]])), m=1), "bl.supremum"),
    ],
)
def test_refusals(build, message):
    with pytest.raises(bl.InputError, match=message):
        build()

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import boundlab as bl
from tests.cases import CASES, DATA

UNIT_GAMMA = bl.RBF(sigma=0.5**0.5)


def pool_of(case):
    given = CASES[case]["input"]
    if "file" in given:
        table = pd.read_csv(DATA / given["file"])
        return bl.Pool(table[["x0"]], table["label"])
    edges, n = pd.read_csv(DATA / given["edges"]), given["n"]
    W = sp.coo_array((edges.w, (edges.i, edges.j)), shape=(n, n))
    return bl.Pool(graph=W + W.T, y=[given.get("labels", {}).get(str(i)) for i in range(n)])


def expected(case, key="scores"):
    return np.array([[float(Fraction(score)) for score in row] for row in CASES[case]["right_answer"][key]])


def both_ways(pool, learner):
    """One fit, after checking that a long run of the same split, which takes another solver, agrees with it."""
    out = bl.predict(pool, learner)
    train = np.tile(out.train, (3000, 1))
    many = learner.prepare(pool.without_labels())(train, pool.classes[pool.codes[train]])
    assert (many == out.labels).all()
    return out


@pytest.mark.parametrize(
    ("case", "graph"),
    [("h01", UNIT_GAMMA), ("h02", UNIT_GAMMA), ("h07", UNIT_GAMMA), ("h07", bl.KNN(1)), ("g01", bl.KNN(2))],
)
def test_harmonic_scores_are_right_to_the_last_digits(case, graph):
    out = both_ways(pool_of(case), bl.Harmonic(graph))
    assert out.labels[out.test].tolist() == CASES[case]["right_answer"]["labels"]
    np.testing.assert_allclose(out.scores[out.test], expected(case), rtol=1e-11)


def test_true_ties_are_flagged_and_go_to_the_first_class():
    out = both_ways(pool_of("h05"), bl.Harmonic())
    assert out.ties.tolist() == CASES["h05"]["right_answer"]["tied_rows"]
    assert not out.labels[out.ties].any()
    np.testing.assert_allclose(out.scores[out.test], expected("h05"), rtol=1e-13)


def test_a_margin_below_resolution_is_reported_as_a_tie():
    assert both_ways(pool_of("h06"), bl.Harmonic(UNIT_GAMMA)).ties.tolist() == [1]


@pytest.mark.parametrize("learner", [bl.Harmonic(), bl.Spreading(alpha=0.99)])
def test_unreached_points_get_the_commonest_training_label(learner):
    pool = bl.Pool(graph=pool_of("h08").graph, y=[0, 1, 1, None, None, None])
    out = both_ways(pool, learner)
    assert out.unreached.tolist() == CASES["h08"]["right_answer"]["undetermined_rows"]
    assert out.labels[3:].tolist() == [1, 1, 1]
    np.testing.assert_allclose(out.scores.sum(axis=1), 1)


def test_an_orphan_component_leaves_other_rows_alone_and_stays_in_the_error():
    np.testing.assert_allclose(bl.predict(pool_of("h08"), bl.Harmonic()).scores[1], [1 / 4, 3 / 4])
    run = bl.simulate(bl.Pool(graph=pool_of("h08").graph, y=[0, 1, 1, 1, 1, 1]), bl.Harmonic(), splits=[[0, 2]])
    assert (run.unreached[0], run.test_errors[0]) == (3, 3)


@pytest.mark.parametrize("case", ["g03", "g04"])
def test_spreading_reaches_the_middle_of_a_long_path(case):
    pool = pool_of(case)
    out = bl.predict(pool, bl.Spreading(alpha=0.2))
    assert out.labels.tolist() == [0] * (pool.n // 2) + [1] * (pool.n // 2)
    raw = [Fraction(score) for score in CASES[case]["right_answer"]["raw_scores_of_first_class1_row"]]
    assert out.scores[pool.n // 2, 0] == pytest.approx(float(raw[0] / sum(raw)), rel=1e-9)
    assert not out.flags.any()


def test_training_error_is_zero_for_harmonic_and_real_for_spreading():
    pool = pool_of("g10")
    assert bl.predict(pool, bl.Harmonic(UNIT_GAMMA)).train_risk == 0
    out = both_ways(pool, bl.Spreading(UNIT_GAMMA, alpha=0.9))
    assert out.labels.tolist() == CASES["g10"]["right_answer"]["spreading_labels"]
    assert out.train_risk == 1 / 5
    np.testing.assert_allclose(out.scores, expected("g10", "spreading_scores"), rtol=1e-12)


def test_a_tiny_weight_is_an_edge_and_a_stored_zero_is_not():
    W = pool_of("g11").graph
    assert bl.connectivity(bl.Pool(graph=W.toarray())).components == 1
    assert bl.connectivity(bl.Pool(graph=W)).weakest_link == pytest.approx(-9)
    W.data[W.data < 1e-8] = 0
    assert bl.connectivity(bl.Pool(graph=W)).components == 2


def test_class_mass_normalization_changes_a_label():
    pool, answer = pool_of("g12"), CASES["g12"]["right_answer"]
    assert both_ways(pool, bl.Harmonic()).labels[2:].tolist() == answer["plain"]
    for prior in ((0.5, 0.5), "labeled"):
        assert both_ways(pool, bl.Harmonic(class_mass=prior)).labels[2:].tolist() == answer["cmn"]
    with pytest.raises(bl.InputError, match="3 shares.*2 classes"):
        bl.predict(pool, bl.Harmonic(class_mass=(1, 1, 1)))


def test_cosine_similarities_are_refused_as_weights():
    table = pd.read_csv(DATA / "g09_negative_weights.csv")
    with pytest.raises(bl.InputError, match="negative weights, down to -0.970143"):
        bl.predict(bl.Pool(table[["x0", "x1"]], table.label), bl.Harmonic(bl.Cosine()))


def test_the_chapters_demo():
    pool, harmonic = bl.load("two-moons"), bl.Harmonic(bl.RBF(sigma=0.3))
    out = bl.predict(pool, harmonic, train="chapter")
    assert out.test_risk == 0
    assert round(1 - bl.predict(pool, bl.NearestNeighbor(), train="chapter").test_risk, 3) == 0.939
    capped = bl.propagate(pool, harmonic, train="chapter")
    assert not capped.converged and "cap" in str(capped)
    assert np.abs(capped.scores - out.scores).max() == pytest.approx(1.93e-6, abs=5e-9)
    assert capped.rho == pytest.approx(0.98672, abs=5e-6)
    assert bl.propagate(pool, harmonic, train="chapter", max_sweeps=2000).sweeps == 1244


def test_a_small_step_is_not_convergence_while_labels_are_missing():
    early = bl.propagate(pool_of("g03"), bl.Spreading(alpha=0.2), tolerance=1e-3, max_sweeps=8)
    assert early.steps[-1] < 1e-3 and not early.converged and early.disagreements == 12
    assert bl.propagate(pool_of("g03"), bl.Spreading(alpha=0.2), tolerance=1e-3).sweeps == 14


def test_new_points_take_the_weighted_mean_of_the_scores():
    pool = bl.moons(40)
    out = bl.predict(pool, bl.Harmonic(bl.RBF(sigma=0.4)), train=[0, 39])
    weights = np.exp(-((pool.X - [0.5, 0.0]) ** 2).sum(axis=1) / 0.32)
    found = bl.extend(out, [[0.5, 0.0], [1.0, -500.0]])
    np.testing.assert_allclose(found.scores[0], weights @ out.scores / weights.sum())
    assert found.labels[1] == 2  # every weight of so distant a point underflows
    by_neighbor = bl.predict(pool, bl.Harmonic(bl.KNN(1)), train=[0, 39])
    assert (bl.extend(by_neighbor, pool.X[:1]).scores == by_neighbor.scores[:1]).all()


def test_expected_unreached_matches_enumeration():
    pool = bl.Pool(graph=pool_of("h08").graph, y=[0, 1] * 3)
    run = bl.simulate(pool, bl.Harmonic(), m=2, splits="all")
    assert bl.connectivity(pool, m=2).expected_unreached == pytest.approx(run.unreached.mean())


def test_the_default_bandwidth_works_on_raw_digits():
    assert bl.predict(bl.load("digits"), bl.Harmonic(bl.RBF()), train=np.arange(0, 1797, 17)).test_risk < 0.1


def test_the_graph_command(cli):
    found = cli("graph", "two-moons", "--sigma", 0.3, "--max-sweeps", 2000, "--train", "chapter", "--json").json()
    assert (found["connectivity"]["components"], found["iteration"]["sweeps"]) == (1, 1244)


def test_default_spreading_does_not_give_every_row_to_the_larger_class():
    X = np.random.default_rng(0).standard_normal((500, 10))
    y = np.arange(500) < 100
    pool = bl.Pool(X + 1.2 * y[:, None], y)
    default, near_one = (
        bl.simulate(pool, learner, m=50, splits=20).test_risk.mean()
        for learner in (bl.Spreading(), bl.Spreading(alpha=0.99))
    )
    assert default < 0.1 < 0.15 < near_one

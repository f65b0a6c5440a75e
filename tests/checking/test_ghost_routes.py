"""The bounds with small constants reach learners, with the class's own growth function."""

import itertools
import math

import numpy as np
import pytest

import boundlab as bl

NEW = ["vc_ghost", "vc_relative", "stlc_concentration_losses"]


def by_route(report):
    return {(row.name, row.route): row for row in report.rows}


def test_half_planes_are_bounded_within_twice_the_truth():
    pool = bl.load("two-moons")
    rows = by_route(bl.check(pool, bl.ERM(bl.FiniteClass.half_planes(pool)), m=50, splits=1000, bounds=NEW))
    ghost, losses = rows["vc_ghost", "worst member"], rows["stlc_concentration_losses", "supremum"]
    assert ghost.mean_bound == pytest.approx(35 / 150)
    assert ghost.quantile < ghost.mean_bound < 2 * ghost.quantile
    assert losses.mean_bound == pytest.approx(0.426, abs=0.002)
    assert losses.quantile < losses.mean_bound < 2 * losses.quantile
    assert 0.47 < rows["vc_relative", "class"].mean_bound < 0.474
    assert {row.verdict for row in rows.values()} == {"holds"}


def test_three_classes_are_counted_and_get_no_vc_dimension():
    clusters = np.arange(120) % 4
    pool = bl.Pool(clusters[:, None] * 1.0, clusters % 3)
    rows = by_route(bl.check(pool, bl.ERM(bl.FiniteClass.clusters(clusters, n_classes=3)), m=60, splits=20, bounds=NEW))
    expected = math.log(3**4 / 0.05) / (60 * math.log(2 - math.exp(-1)))
    assert rows["vc_relative", "class"].mean_bound == pytest.approx(expected)
    assert rows["vc_ghost", None].verdict == "not applicable"


@pytest.mark.parametrize("build", [bl.FiniteClass.half_planes, bl.HalfSpaces, bl.FiniteClass.stumps])
def test_a_growth_function_covers_every_subset(build):
    X = np.random.default_rng(0).random((8, 2))
    hypotheses = build(X)
    labelings = hypotheses.enumerated().labelings()
    for size in range(1, 9):
        most = max(len(np.unique(labelings[:, rows], axis=0)) for rows in itertools.combinations(range(8), size))
        assert math.log(most) <= hypotheses.log_growth(size, 2) + 1e-12
        if build != bl.FiniteClass.stumps:
            assert math.exp(hypotheses.log_growth(size, 2)) == pytest.approx(size * size - size + 2)

import itertools

import numpy as np
import pytest

import boundlab as bl


def by_definition(vectors, m, u, p=None):
    p = m * u / (m + u) ** 2 if p is None else p
    total = 0.0
    for signs in itertools.product((-1, 0, 1), repeat=len(vectors[0])):
        chance = np.prod([p if sign else 1 - 2 * p for sign in signs])
        total += chance * max(sum(s * v for s, v in zip(signs, row, strict=True)) for row in vectors)
    return (1 / m + 1 / u) * total


@pytest.mark.parametrize(("m", "p"), [(1, None), (3, None), (4, 0.5), (2, 0.1)])
def test_score_vectors_against_the_definition(m, p):
    vectors = np.random.default_rng(m).normal(size=(5, 6))
    vectors[:, 0] = 3
    assert bl.rademacher_complexity(vectors, m=m, p=p) == pytest.approx(by_definition(vectors, m, 6 - m, p))


@pytest.mark.parametrize("labels", [[0] * 6, [1, 0, 1, 1, 0, 0]])
def test_a_class_stands_for_its_losses_whatever_the_labels(labels):
    assignment = [0, 0, 0, 1, 1, 2]
    members = np.array(list(itertools.product((0, 1), repeat=3)))[:, assignment]
    expected = by_definition((members != labels).astype(int), 2, 4)
    for hypotheses in (bl.ClusterLabelings(assignment), bl.FiniteClass(np.array(["no", "yes"])[members])):
        assert bl.rademacher_complexity(hypotheses, m=2) == pytest.approx(expected)


def test_a_sampled_value_is_a_close_upper_limit():
    assignment = np.arange(120) % 5
    exact = bl.rademacher_complexity(bl.ClusterLabelings(assignment), m=30)
    listed = bl.FiniteClass.clusters(assignment)
    means = [bl.rademacher_complexity(listed, m=30, miss=None, seed=seed) for seed in range(20)]
    limits = [bl.rademacher_complexity(listed, m=30, seed=seed) for seed in range(20)]
    assert min(means) < exact < min(limits) and max(limits) < 1.15 * exact
    assert np.mean(means) == pytest.approx(exact, rel=0.02)
    assert exact < bl.massart_complexity(m=30, u=90, log_labelings=5 * np.log(2))


@pytest.mark.parametrize(
    ("vectors", "options", "message"),
    [
        ([0, 1, 1], {}, "a row for each member"),
        ([[0, np.inf]], {}, "finite"),
        ([[0, 1]], {"m": 2}, "less than the 2 points"),
        ([[0, 1]], {"p": 0.6}, "at most 0.5"),
        (bl.FiniteClass([[0, 1], [2, 1]]), {}, "u must be given"),
    ],
)
def test_refusals(vectors, options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.rademacher_complexity(vectors, **{"m": 1} | options)


def test_more_than_two_labels_get_a_limit_that_holds_for_any_true_labels():
    members = np.random.default_rng(0).integers(3, size=(12, 4))
    worst = max(by_definition(members != labels, 1, 3) for labels in itertools.product(range(3), repeat=4))
    assert worst <= bl.rademacher_complexity(bl.FiniteClass(members), m=1, u=3) < 3 * worst

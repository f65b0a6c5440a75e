from fractions import Fraction

import numpy as np
import pytest
import scipy.sparse as sp

import boundlab as bl
from boundlab.learners.graph import decimals, poisson, solvers
from boundlab.learners.graph.iterative import Iteration
from tests.cases import DATA


def exact_scores(weights, labeled, n_classes):
    """In fractions, on a connected graph. The condition on the mean replaces one equation, which the others imply."""
    n, w = len(weights), [[Fraction(value) for value in row] for row in weights]
    degrees = [sum(row) for row in w]
    shares = [Fraction(list(labeled.values()).count(code), len(labeled)) for code in range(n_classes)]
    rows = [
        [degrees[i] * (i == j) - w[i][j] for j in range(n)]
        + [((labeled[i] == code) - shares[code]) if i in labeled else 0 for code in range(n_classes)]
        for i in range(n - 1)
    ]
    rows.append([degree or Fraction(1) for degree in degrees] + [0] * n_classes)
    for k in range(n):
        rows[k] = [value / rows[k][k] for value in rows[k]]
        for i in set(range(n)) - {k}:
            rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k], strict=True)]
    return [row[n:] for row in rows]


def require_exact(found, weights):
    """Each label is the best class by the exact scores. Return how many are flagged as ties."""
    y, n_classes = found.pool.codes, len(found.classes)
    components = sp.csgraph.connected_components(sp.csr_array(np.array(weights) > 0))[1]
    for component in set(components):
        rows = np.flatnonzero(components == component).tolist()
        labeled = {place: int(y[row]) for place, row in enumerate(rows) if row in found.train}
        if not labeled:
            assert (found.flags[rows] == bl.Flag.UNREACHED).all()
            assert (found.labels[rows] == np.bincount(y[found.train]).argmax()).all()
            continue
        inside, present = [[weights[i][j] for j in rows] for i in rows], sorted(set(labeled.values()))
        least = 1 / Fraction(max(map(sum, inside)) or 1)
        for row, scores in zip(rows, exact_scores(inside, labeled, n_classes), strict=True):
            top = max(scores[code] for code in present)
            best = [code for code in present if top - scores[code] <= max(top, least) / 10**9]
            assert (found.labels[row], found.flags[row]) == (best[0], bl.Flag.TIE if best[1:] else bl.Flag.NONE)
    return len(found.ties)


def random_pool(generator, spread, density, n=11):
    upper = np.triu(generator.random((n, n)) < density, 1) * 10.0 ** -generator.choice(spread, (n, n))
    return bl.Pool(graph=upper + upper.T, y=generator.permutation(n) % 3)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("spread", [[0], [0, 1, 2], [0, 0, 7], [0, 0, 30], [-5, 0, 120, 250]], ids=str)
def test_labels_and_flags_are_those_of_exact_arithmetic(spread, sparse):
    generator, flagged = np.random.default_rng(len(spread)), 0
    for _ in range(40):
        pool = random_pool(generator, spread, generator.choice([0.15, 0.25]))
        weights = pool.graph.tolist()
        pool = bl.Pool(graph=sp.csr_array(pool.graph), y=pool.y) if sparse else pool
        found = bl.predict(pool, bl.Poisson(), train=generator.permutation(11)[: generator.integers(1, 9)])
        flagged += require_exact(found, weights) + len(found.unreached)
    assert flagged


def two_paths(link):
    """Each holds one label of each class, so no current crosses the link between them."""
    steps = [1, 0.7, 1.3, 0.9, link, 1.1, 0.6, 1.2, 0.8]
    return bl.Pool(graph=np.diag(steps, 1) + np.diag(steps, -1), y=[0, 0, 0, 1, 1, 0, 0, 1, 1, 1]), [0, 3, 6, 9]


@pytest.mark.parametrize("link", [1, 1e-8, 1e-14, 1e-30, 1e-199, 1e-300])
def test_potentials_that_cancel_beyond_a_weak_link_are_resolved(link):
    pool, train = two_paths(link)
    found = bl.predict(pool, bl.Poisson(), train=train)
    assert require_exact(found, pool.graph.tolist()) == 0
    exact = exact_scores(pool.graph.tolist(), {row: int(pool.y[row]) for row in train}, 2)
    assert found.scores == pytest.approx(np.array(exact, dtype=float), abs=1e-8)


def test_the_oracle_rejects_a_plain_solve():
    pool, train = two_paths(1e-30)
    found, sources = bl.predict(pool, bl.Poisson(), train=train), np.zeros((10, 2))
    sources[train] = np.eye(2)[pool.y[train]] - 0.5
    found.labels[:] = (np.linalg.pinv(np.diag(pool.graph.sum(axis=1)) - pool.graph) @ sources).argmax(axis=1)
    with pytest.raises(AssertionError):
        require_exact(found, pool.graph.tolist())


@pytest.mark.parametrize("train", [[0, 7], [0, 1, 7], [0, 3, 4, 7]])
def test_weights_that_underflow_still_count(train):
    x = np.array([0, 0.5, 1.2, 2, 42, 43, 43.4, 44])
    exponents = -((x[:, None] - x) ** 2) / 2 / np.log(2)
    weights = [[Fraction(2 ** (e % 1)) * Fraction(2) ** int(e // 1) * int(e < 0) for e in row] for row in exponents]
    found = bl.predict(bl.Pool(x, [0, 0, 1, 1, 0, 0, 1, 1]), bl.Poisson(bl.RBF(1.0)), train=train)
    assert require_exact(found, weights) == 0
    assert (found.scores.argmax(axis=1) == found.labels).all()


def test_a_split_that_needs_too_much_exact_work_is_refused(monkeypatch):
    monkeypatch.setattr(decimals, "_MAX_WORK", 1)
    pool, train = two_paths(1e-30)
    with pytest.raises(bl.InputError, match="would take too long"):
        bl.predict(pool, bl.Poisson(), train=train)


def test_true_ties_on_a_grid_are_flagged():
    path = sp.eye_array(30, k=1) + sp.eye_array(30, k=-1)
    found = bl.predict(bl.Pool(graph=sp.kronsum(path, path), y=np.arange(900) > 0), bl.Poisson(), train=[0, 899])
    assert found.ties.tolist() == [30 * i + 29 - i for i in range(30)]


@pytest.mark.parametrize(("accuracy", "steps"), [(1e-6, 5000), (0.3, 5000), (1e-6, 3)])
def test_iteration_changes_no_label_however_soon_it_stops(monkeypatch, accuracy, steps):
    pool, trains = bl.load("cora"), np.random.default_rng(0).permuted(np.tile(np.arange(2708), (4, 1)), axis=1)[:, :200]
    expected = bl.simulate(pool, bl.Poisson(), splits=trains)
    usual = solvers.Solvers.for_potentials

    def iteration_first(self, batch, likely):
        return [Iteration(self.system, accuracy, steps), usual(self, batch, likely)[-1]]

    monkeypatch.setattr(solvers.Solvers, "for_potentials", iteration_first)
    assert bl.simulate(pool, bl.Poisson(), splits=trains).to_frame().equals(expected.to_frame())


@pytest.mark.parametrize("spread", [[0], [0, 3], [0, 0, 9]], ids=str)
def test_each_stage_is_within_its_own_error_bound(spread):
    generator = np.random.default_rng(5)
    pool, train = random_pool(generator, spread, 0.4), np.array([[1, 4, 5, 8, 9]])
    exact = np.array(exact_scores(pool.graph.tolist(), {row: int(pool.y[row]) for row in train[0]}, 3), dtype=float).T
    fit = bl.Poisson().prepare(pool.without_labels())
    batch = bl.Batch(train, pool.codes[train], pool.classes, np.zeros(1), wants_scores=True)
    found = [fit._in_logarithms(batch, None)]
    for solver in (Iteration(fit.system, 1e-3, 500), fit.solvers.for_potentials(batch, 0.0)[-1]):
        found.append(rough := fit._in_floats(solver, batch, None))
        found.append(fit._refined(solver, batch, rough))
    found.append(
        poisson.Scores(*(part[None] for part in decimals.DecimalFactor(fit.system, 40).scores(train[0], batch.y[0], 3)))
    )
    found.append(fit._balanced(Iteration(fit.system, 1e-3, 500), batch, None))
    for scores in found:
        units = np.exp(scores.log_units[0])
        assert (abs(scores.values[0] * units - exact) <= scores.errors[0] * units + 1e-14 * abs(exact)).all()
    assert found[4].errors.max() < found[3].errors.max() < 1e-4


def test_refining_only_the_rivals_at_the_points_in_doubt_settles_the_right_labels():
    pool = bl.load("cora")
    train = np.random.default_rng(1).permutation(pool.n)[None, :140]
    fit, batch = bl.Poisson().prepare(pool.without_labels()), bl.Batch(train, pool.codes[train], pool.classes, [0])
    rough = fit._balanced(Iteration(fit.system, 0.0, 5000), batch, None)
    rough = rough._replace(errors=rough.errors + 1e-3)
    refined = fit._refined(fit.solvers.for_potentials(batch, 0.0)[-1], batch, rough)
    assert not fit._decide(batch, rough)[2].any() and (refined.values == rough.values).all(axis=1).mean() > 0.5
    expected = bl.predict(pool, bl.Poisson(), train=train[0])
    labels, reached = fit._decide(batch, refined)[0][0], expected.flags != bl.Flag.UNREACHED
    assert labels[reached].tolist() == expected.labels[reached].tolist()


def test_the_labels_are_those_of_graphlearning():
    """Its labels, from version 1.7.5 with tol=1e-10, for the public training rows of Cora's largest component."""
    found = bl.predict(bl.load("cora").largest_component(), bl.Poisson(), train="train")
    assert "".join(map(str, found.labels)) == "".join((DATA / "cora_poisson_graphlearning.txt").read_text().split())

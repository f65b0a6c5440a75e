"""The graph learners. Both sides get the same graph; our per-pool work and the drawing of the splits are counted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any, NamedTuple

import graphlearning
import numpy as np
import scipy.sparse as sp
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.semi_supervised import LabelSpreading

import boundlab as bl
from benchmarks import baselines
from benchmarks.baselines import harmonic_by_cg, harmonic_by_factorization
from benchmarks.graphs import citations, on_graph, weighted
from benchmarks.harness import Job
from boundlab.pools.graphs import graph_for

Peer = Callable[[Any, Any, Any], Any]
ALPHA = bl.Spreading().alpha


def laplace(W: Any, y: Any, train: Any) -> Any:
    renumbered = np.unique(y[train], return_inverse=True)[1]
    return graphlearning.ssl.laplace(sp.csr_matrix(W)).fit_predict(train, renumbered)


def label_spreading(W: Any, y: Any, train: Any) -> Any:
    marked = np.full(len(y), -1)
    marked[train] = y[train]
    return LabelSpreading(kernel=lambda a, b: W, alpha=ALPHA).fit(np.zeros((len(y), 1)), marked).transduction_


DIRECT = {"SciPy factorization": harmonic_by_factorization}
ITERATIVE = {"SciPy CG": harmonic_by_cg}
ALL = DIRECT | ITERATIVE | {"graphlearning": laplace}


class Case(NamedTuple):
    name: str
    pool: bl.Pool
    m: int
    splits: int

    @property
    def trains(self) -> Any:
        """The first splits, which the peers fit."""
        sample = max(1, min(30, 60_000 // self.pool.n // (1 + len(self.pool.classes) // 100)))
        return bl.simulate(self.pool, lambda X, train, y: self.pool.codes, m=self.m, splits=sample).splits.take(
            0, sample
        )


def leads(labels: Any, exact: Any) -> bool:
    return bool((np.take_along_axis(exact, labels[:, None], axis=1)[:, 0] >= exact.max(axis=1) * (1 - 1e-8)).all())


def simulation(
    case: Case, learner: Any, peers: Mapping[str, Any], exact: Callable[[], Any], target: float | None
) -> Job:
    pool, trains = case.pool, case.trains

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        batch = bl.Batch(trains, pool.codes[trains], pool.classes, np.zeros(len(trains), int), planned=case.splits)
        labels = learner.prepare(pool.without_labels()).solve(batch).labels
        assert all(map(leads, labels, exact())), "a label differs"
        assert ((labels != pool.codes).sum(axis=1) == (run.test_errors + run.train_errors)[: len(trains)]).all()
        return f"labels equal on {len(trains)}"

    name = f"{type(learner).__name__}, {case.name}, m = {case.m:,}, {case.splits:,} splits"
    ours = partial(bl.simulate, pool, learner, m=case.m, splits=case.splits)
    return Job(name, ours, peers, target, len(trains) / case.splits, agreement, max_megabytes=2000)


def harmonic(case: Case, peers: Mapping[str, Peer], target: float | None = None) -> Job:
    W, y, trains = case.pool.graph, case.pool.codes, case.trains
    solve = harmonic_by_factorization if DIRECT.keys() <= peers.keys() else partial(harmonic_by_cg, tolerance=1e-14)
    fits = {title: lambda peer=peer: [peer(W, y, train) for train in trains] for title, peer in peers.items()}
    return simulation(case, bl.Harmonic(), fits, lambda: [solve(W, y, train) for train in trains], target)


def spreading(case: Case) -> Job:
    """The plain iteration is handed its matrix, and is told after how many steps its labels are first right."""
    W, y, trains = case.pool.graph, case.pool.codes, case.trains

    @cache
    def known() -> list[tuple[Any, Any, Any, int]]:
        found = []
        for train in trains:
            step, seeds = baselines.spreading_system(W, y, train, ALPHA)
            exact = baselines.conjugate_gradients(sp.eye_array(len(y)) - step, seeds, 1e-16)
            iterates = enumerate(baselines.spreading_iterates(step, seeds))
            found.append((step, seeds, exact, next(k for k, scores in iterates if leads(scores.argmax(axis=1), exact))))
        return found

    def iterate() -> list[Any]:
        last = (next(islice(baselines.spreading_iterates(step, seeds), k, None)) for step, seeds, _, k in known())
        return [scores.argmax(axis=1) for scores in last]

    peers = {"plain iteration": iterate, "scikit-learn": lambda: [label_spreading(W, y, train) for train in trains]}
    job = simulation(case, bl.Spreading(), peers, lambda: [exact for _, _, exact, _ in known()], target=5)
    return replace(job, prepare=known)


def single(name: str, pool: bl.Pool, learner: Any, peers: Mapping[str, Peer]) -> Job:
    train = np.random.default_rng(0).permutation(pool.n)[:100]
    fits = {title: partial(peer, pool.graph, pool.codes, train) for title, peer in peers.items()}
    return Job(f"predict, {name}", partial(bl.predict, pool, learner, train=train), fits)


def neighbors(n: int, features: int, target: float | None = None) -> Job:
    """Points near a space of 20 dimensions, as images are."""
    random = np.random.default_rng(0)
    X = random.standard_normal((n, 20)) @ random.standard_normal((20, features)) + random.standard_normal((n, features))

    def agreement(graph: Any, found: Mapping[str, Any]) -> str:
        listed = sp.csr_array(found["scikit-learn"])
        assert (graph.weights != listed.maximum(listed.T)).nnz == 0, "an edge differs"
        return "the same edges"

    peers = {"scikit-learn": lambda: NearestNeighbors(n_neighbors=10, algorithm="brute").fit(X).kneighbors_graph()}
    ours = partial(graph_for, bl.Pool(X), bl.KNN(10))
    return Job(f"10-NN graph of {n:,} x {features}", ours, peers, target, agreement=agreement)


def jobs(tiny: bool) -> Iterator[Job]:
    return tiny_jobs() if tiny else full_size_jobs()


def tiny_jobs() -> Iterator[Job]:
    linked, points = citations(200, 3), bl.moons(200, noise=0.3)
    yield harmonic(Case("200 nodes", linked, 30, 30), ALL)
    yield harmonic(Case("200 moons with Gaussian weights", weighted(points), 30, 30), ITERATIVE)
    yield harmonic(Case("200 moons RBF", on_graph(points, bl.RBF(0.3)), 30, 30), DIRECT)
    yield spreading(Case("200 nodes", linked, 30, 30))
    yield single("Harmonic, 200 nodes", linked, bl.Harmonic(), ALL)
    yield neighbors(200, 64)


def full_size_jobs() -> Iterator[Job]:
    raw, cora = bl.load("digits"), on_graph(bl.load("cora").largest_component())
    digits, thin, large = on_graph(raw), citations(20_000, 3, degree=5), citations(170_000, 40)
    for name, pool, splits, peers, targets in (
        ("digits", digits, 10_000, ALL, {50: 78, 200: 12, 500: 15}),
        ("Cora", cora, 10_000, ALL, {140: 12, 640: 8, 1600: 12}),
        ("20,000 nodes, 3 classes", thin, 1000, ITERATIVE, {60: 10, 2000: 5, 10_000: 8}),
        ("170,000 nodes, 40 classes", large, 20, ITERATIVE, {17_000: 2, 90_000: 2}),
    ):
        for m, target in targets.items():
            yield harmonic(Case(name, pool, m, splits), peers, target)
            yield spreading(Case(name, pool, m, splits))
    yield harmonic(Case("digits with Gaussian weights", weighted(raw), 500, 10_000), ALL)
    yield harmonic(Case("20,000 nodes, 2 classes", citations(20_000, 2), 2000, 1000), ITERATIVE)
    yield harmonic(Case("20,000 nodes, 1,000 classes", citations(20_000, 1000), 5000, 10), ITERATIVE)
    chapter, moons = on_graph(bl.load("two-moons"), bl.RBF(0.3)), on_graph(bl.moons(20_000))
    yield harmonic(Case("two-moons RBF", chapter, 4, 100_000), DIRECT, target=80)
    yield harmonic(Case("20,000 moons", moons, 100, 200), DIRECT | ITERATIVE)

    yield single("Harmonic, two-moons RBF", chapter, bl.Harmonic(), DIRECT)
    yield single("Harmonic, digits", digits, bl.Harmonic(), ALL)
    yield single("Harmonic, 20,000 moons", moons, bl.Harmonic(), DIRECT | ITERATIVE)
    yield single("Harmonic, 20,000 nodes", thin, bl.Harmonic(), ITERATIVE)
    yield single("Spreading, digits", digits, bl.Spreading(), {"scikit-learn": label_spreading})

    peer = {"scikit-learn": partial(bl.simulate, raw, KNeighborsClassifier(1), m=50, splits=100)}
    ours = partial(bl.simulate, raw, bl.NearestNeighbor(), m=50)
    yield Job("1-NN, digits, m = 50, 10,000 splits", ours, peer, None, 0.01)
    yield neighbors(2000, 64)
    yield neighbors(70_000, 784, target=2)
    from_features = partial(bl.simulate, bl.moons(200_000), bl.Harmonic(), m=100, splits=20)
    yield Job("Harmonic, 200,000 moons from features, 20 splits", from_features, {}, max_megabytes=4000)

"""The graph learners. Both sides get the same graph; our per-pool work and the drawing of the splits are counted."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import graphlearning
import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu
from sklearn.datasets import make_blobs
from sklearn.neighbors import KNeighborsClassifier
from sklearn.semi_supervised import LabelSpreading

import boundlab as bl
from benchmarks.baselines import harmonic_by_cg, harmonic_by_factorization
from benchmarks.harness import Job
from boundlab.pools.graphs import graph_for

Peer = Callable[[Any, Any, Any], Any]


def laplace(W: Any, y: Any, train: Any) -> Any:
    renumbered = np.unique(y[train], return_inverse=True)[1]
    return graphlearning.ssl.laplace(sp.csr_matrix(W)).fit_predict(train, renumbered)


def label_spreading(W: Any, y: Any, train: Any, alpha: float = 0.2) -> Any:
    marked = np.full(len(y), -1)
    marked[train] = y[train]
    return LabelSpreading(kernel=lambda a, b: W, alpha=alpha).fit(np.zeros((len(y), 1)), marked).transduction_


def exact_spreading(W: Any, y: Any, train: Any, alpha: float = 0.2) -> Any:
    scale, seeds = sp.diags_array(W.sum(axis=1) ** -0.5), np.zeros((len(y), y.max() + 1))
    seeds[train, y[train]] = 1
    matrix = sp.csc_array(sp.eye_array(len(y)) - alpha * scale @ W @ scale)
    return splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve(seeds)


def on_graph(pool: bl.Pool, graph: Any) -> bl.Pool:
    return bl.Pool(graph=graph_for(pool, graph).weights, y=pool.codes)


def blobs(n: int) -> bl.Pool:
    return bl.Pool(*make_blobs(n, n_features=20, centers=2, center_box=(-1, 1), random_state=1))


def simulation(
    name: str,
    pool: bl.Pool,
    learner: Any,
    peers: Mapping[str, Peer],
    *,
    m: int,
    splits: int,
    sample: int,
    target: float | None = None,
) -> Job:
    """The peers fit the first `sample` splits. The first peer's scores, or an exact solve, check our labels."""
    W, y = pool.graph, pool.codes
    first = bl.simulate(pool, lambda X, train, y_train: y, m=m, splits=sample)
    trains = np.array([first.train(split) for split in range(sample)])

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        spreads = isinstance(learner, bl.Spreading)
        exact = np.array([exact_spreading(W, y, t) for t in trains] if spreads else next(iter(found.values())))
        # Repeated to the length of the run, so that the labels come by the solver that was timed.
        repeated = np.resize(trains, (min(splits, 10_000), m))
        labels = learner.prepare(pool.without_labels())(repeated, y[repeated])[:sample]
        chosen = np.take_along_axis(exact, labels[:, :, None], axis=2)[:, :, 0]
        assert (chosen >= exact.max(axis=2) * (1 - 1e-9)).all(), f"{name}: a label differs"
        wrong = (labels != y).sum(axis=1)
        assert (wrong == (run.test_errors + run.train_errors)[:sample]).all()
        return f"labels equal on {sample} splits"

    return Job(
        f"{name}, m = {m}, {splits:,} splits",
        partial(bl.simulate, pool, learner, m=m, splits=splits),
        {title: lambda peer=peer: [peer(W, y, train) for train in trains] for title, peer in peers.items()},
        target,
        sample / splits,
        agreement,
    )


def single(name: str, pool: bl.Pool, learner: Any, peers: Mapping[str, Peer]) -> Iterator[Job]:
    """A row for each peer. One fit must be no slower than a library's; the bare SciPy baselines are shown too."""
    train = np.random.default_rng(0).permutation(pool.n)[:100]
    for title, peer in peers.items():
        fit = {title: partial(peer, pool.graph, pool.codes, train)}
        target = 1 if peer in (laplace, label_spreading) else None
        yield Job(f"predict, {name}", partial(bl.predict, pool, learner, train=train), fit, target)


def jobs() -> Iterator[Job]:
    direct = {"SciPy factorization": harmonic_by_factorization, "graphlearning": laplace}
    iterative = {"Jacobi CG": harmonic_by_cg, "graphlearning": laplace}
    spreading = {"scikit-learn": label_spreading}
    harmonic, digits = bl.Harmonic(), on_graph(bl.load("digits"), bl.KNN(10))
    for m, target in ((50, 50), (100, 25), (500, 2)):
        yield simulation("Harmonic, digits", digits, harmonic, direct, m=m, splits=10_000, sample=50, target=target)
    chapter = on_graph(bl.load("two-moons"), bl.RBF(0.3))
    yield simulation("Harmonic, two-moons RBF", chapter, harmonic, direct, m=4, splits=100_000, sample=200, target=80)
    yield simulation(
        "Spreading, digits", digits, bl.Spreading(alpha=0.2), spreading, m=100, splits=10_000, sample=50, target=20
    )
    cancer = on_graph(bl.load("breast-cancer"), bl.KNN(7))
    yield simulation("Harmonic, breast-cancer", cancer, harmonic, direct, m=30, splits=1000, sample=50)
    yield from single("Harmonic, digits", digits, harmonic, direct)
    yield from single("Harmonic, two-moons RBF", chapter, harmonic, direct)
    yield from single("Spreading, digits", digits, bl.Spreading(alpha=0.2), spreading)

    moons, wide = on_graph(bl.moons(20_000), bl.KNN(10)), on_graph(blobs(20_000), bl.KNN(10))
    factorization = {"SciPy factorization": harmonic_by_factorization}  # graphlearning iterates far longer here
    yield simulation("Harmonic, 20,000 moons", moons, harmonic, factorization, m=100, splits=200, sample=10, target=3)
    yield simulation("Harmonic, 20,000 blobs", wide, harmonic, iterative, m=100, splits=200, sample=10, target=2)
    yield from single("Harmonic, 20,000 moons", moons, harmonic, direct)
    yield from single("Harmonic, 20,000 blobs", wide, harmonic, iterative)

    raw = bl.load("digits")
    peer = {"scikit-learn": partial(bl.simulate, raw, KNeighborsClassifier(1), m=50, splits=100)}
    yield Job(
        "1-NN, digits, m = 50, 10,000 splits", partial(bl.simulate, raw, bl.NearestNeighbor(), m=50), peer, None, 0.01
    )
    large = partial(bl.simulate, bl.moons(200_000), harmonic, m=100, splits=20)
    yield Job("Harmonic, 200,000 moons from features, 20 splits", large, {}, max_megabytes=4000)

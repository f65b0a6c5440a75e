"""The TSVM against loops over scikit-learn, with C = C* = 1. Both sides get the same Gram matrix or features."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfTransformer

import boundlab as bl
from benchmarks.baselines import hinge_objective, linear_loop, svc_loop
from benchmarks.harness import Job

SPLITS = 50
PEER_SPLITS = 12  # the loop fits the first so many


def standardized(pool: bl.Pool) -> bl.Pool:
    """Dense features centered, and scaled to mean squared norm 1."""
    if not isinstance(pool.X, np.ndarray):
        return pool
    X = pool.X - pool.X.mean(axis=0)
    return bl.Pool(X / np.sqrt((X**2).sum(axis=1).mean()), pool.y, name=pool.name)


def job(name: str, points: bl.Pool, kernel: Any, m: int) -> Job:
    K, y = kernel.gram(points), 2 * points.codes - 1
    pool = bl.Pool(gram=K, y=y)
    first = bl.simulate(pool, bl.NearestNeighbor(), m=m, splits=PEER_SPLITS)
    trains = [first.train(split) for split in range(PEER_SPLITS)]

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        ours, theirs = run.objective[:PEER_SPLITS].mean(), np.mean([hinge_objective(K, z) for z in found["SVC loop"]])
        assert ours <= 1.02 * theirs, f"{name}: objective {ours:.2f} against {theirs:.2f}"
        return f"objective {ours:.2f} against {theirs:.2f}"

    ours = partial(bl.simulate, pool, bl.TSVM(), m=m, splits=SPLITS)
    peers = {"SVC loop": lambda: [svc_loop(K, y, train) for train in trains]}
    return Job(f"TSVM, {name}, m = {m}, {SPLITS} splits", ours, peers, 10, PEER_SPLITS / SPLITS, agreement)


def documents(n: int, words: int = 50_000, length: int = 80, topics: int = 20) -> bl.Pool:
    """Like a text collection: tf-idf rows, whose Zipfian words depend on a topic and, more weakly, on the label."""
    random = np.random.default_rng(1)
    y, topic = random.choice([-1, 1], n), random.integers(topics, size=n)
    by_label, by_topic = 0.35 * random.standard_normal(words), 0.5 * random.standard_normal((topics, words))
    drawn = np.empty((n, length), int)
    for label, own in product((-1, 1), range(topics)):
        rows, odds = (y == label) & (topic == own), np.exp(by_topic[own] + label * by_label) / np.arange(10, words + 10)
        drawn[rows] = random.choice(words, (rows.sum(), length), p=odds / odds.sum())
    counts = sp.csr_matrix((np.ones(drawn.size), (np.arange(n).repeat(length), drawn.ravel())), shape=(n, words))
    return bl.Pool(TfidfTransformer(sublinear_tf=True).fit_transform(counts), y)


def on_text(n: int, splits: int, peer_splits: int, megabytes: float) -> Job:
    pool = documents(n)
    trains = bl.simulate(pool, bl.SVM(), m=200, splits=peer_splits).splits.take(0, peer_splits)

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        ours, theirs = run.objective[:peer_splits].mean(), np.mean(found["LIBLINEAR loop"])
        assert ours <= 1.001 * theirs, f"objective {ours:.1f} against {theirs:.1f}"
        return f"objective {ours:.1f} against {theirs:.1f}"

    ours = partial(bl.simulate, pool, bl.TSVM(), m=200, splits=splits)
    peers = {"LIBLINEAR loop": lambda: [linear_loop(pool.X, pool.y, train) for train in trains]}
    name = f"Linear TSVM, {n:,} documents, m = 200, {splits} splits"
    return Job(name, ours, peers, 2, peer_splits / splits, agreement, megabytes)


def jobs(tiny: bool) -> Iterator[Job]:
    if tiny:
        yield job("100 moons", standardized(bl.moons(100)), bl.RBF(0.3), m=20)
        yield on_text(5200, 1, 1, 500)
        return
    for n in (200, 500):
        yield job(f"{n} moons RBF", bl.moons(n), bl.RBF(0.3), m=n // 10)
    yield job("breast-cancer", standardized(bl.load("breast-cancer")), bl.Linear(), m=50)
    for name in ("g241c", "Digit1", "USPS", "Text"):
        yield job(name, standardized(bl.load(name)), bl.Linear(), m=100)
    yield on_text(10_000, 20, 5, 500)
    yield on_text(100_000, 3, 1, 1000)

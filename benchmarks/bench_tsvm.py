"""The TSVM against the SVC loop, with C = C* = 1. Both sides get the same Gram matrix."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

import boundlab as bl
from benchmarks.baselines import hinge_objective, svc_loop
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


def jobs(tiny: bool) -> Iterator[Job]:
    if tiny:
        yield job("100 moons", standardized(bl.moons(100)), bl.RBF(0.3), m=20)
        return
    for n in (200, 500):
        yield job(f"{n} moons RBF", bl.moons(n), bl.RBF(0.3), m=n // 10)
    yield job("breast-cancer", standardized(bl.load("breast-cancer")), bl.Linear(), m=50)
    for name in ("g241c", "Digit1", "USPS", "Text"):
        yield job(name, standardized(bl.load(name)), bl.Linear(), m=100)

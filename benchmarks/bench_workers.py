"""Two workers against one, and the cost of drawing, storing and reading splits. Needs two idle cores."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

import boundlab as bl
from benchmarks.harness import Job

M = 10


def identical(ours: bl.Run, peers: Mapping[str, bl.Run]) -> str:
    assert all(ours.to_frame().equals(peer.to_frame()) for peer in peers.values())
    return "identical columns"


def same_mean(ours: Any, peers: Mapping[str, pd.DataFrame]) -> str:
    """The two sides draw different splits, so their means agree only within the sampling error."""
    risks = (ours.run if isinstance(ours, bl.Report) else ours).test_risk
    for peer in peers.values():
        error = np.sqrt(risks.var() / len(risks) + peer.test_risk.var() / len(peer))
        assert abs(risks.mean() - peer.test_risk.mean()) < 5 * error
    return "means within 5 standard errors"


def numpy_loop(pool: bl.Pool, sizes: list[int], splits: int) -> pd.DataFrame:
    """1-NN as a careful user would simulate it: distances once, and a generator for each split so that it replays."""
    distances, y, rows = cdist(pool.X, pool.X), pool.y, []
    for m in sizes:
        for split in range(splits):
            train = np.random.default_rng([0, split]).choice(pool.n, m, replace=False)
            rows.append((m, split, (y[train][distances[train].argmin(axis=0)] != y).sum() / (pool.n - m)))
    return pd.DataFrame(rows, columns=["m", "split", "test_risk"])


def in_new_folder(work: Callable[..., Any]) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return work(out=folder)


def two_workers(name: str, pool: bl.Pool, learner: Any, m: int, splits: int) -> Job:
    run = partial(bl.simulate, pool, learner, m=m, splits=splits)
    return Job(
        f"2 workers: {name}, {splits:,} splits", partial(run, jobs=2), {"1 worker": run}, 1.7, agreement=identical
    )


def jobs(tiny: bool) -> Iterator[Job]:
    digits, moons, learner = bl.load("digits"), bl.moons(200, noise=0.3), bl.NearestNeighbor()
    halves = bl.Pool(digits.X / 16, digits.y >= 5)
    yield two_workers("TSVM on digits, 0-4 against 5-9", halves, bl.TSVM(bl.Linear()), 100, 2 if tiny else 60)
    yield two_workers("scikit-learn's SVC on digits", digits, SVC(), 100, 2 if tiny else 200)

    for splits in [100] if tiny else [1000, 10_000, 100_000]:
        share = min(1, 5000 / splits)
        simulate = partial(bl.simulate, moons, learner, m=M, splits=splits)
        loop = {"NumPy loop": partial(numpy_loop, moons, [M], int(share * splits))}
        against_loop = partial(Job, peer_share=share, agreement=same_mean)
        yield against_loop(f"simulate: 1-NN, {splits:,} splits", simulate, loop)
        yield against_loop(f"simulate and store: 1-NN, {splits:,} splits", partial(in_new_folder, simulate), loop)

        sizes = [4, M, 20]
        sweep = partial(bl.sweep, moons, learner, m=sizes, splits=splits)
        loops = {"NumPy loop": partial(numpy_loop, moons, sizes, int(share * splits))}
        yield against_loop(f"sweep: 3 values of m, {splits:,} splits", sweep, loops)
        yield Job(f"summarize: 3 x {splits:,} splits", partial(bl.summarize, sweep(baseline=True)), {})

        check = partial(bl.check, moons, learner, m=M, splits=splits)
        yield Job(f"check: the catalog, 1-NN, {splits:,} splits", check, {})
        with tempfile.TemporaryDirectory() as folder:
            out, csv = Path(folder, "run"), Path(folder, "run.csv")
            simulate(out=out).to_frame().to_csv(csv)
            reading = {"pandas.read_csv": partial(pd.read_csv, csv)}
            yield Job(f"load_run: {splits:,} splits", partial(bl.load_run, out), reading, agreement=same_mean)
            yield Job(f"replay: 1 of {splits:,} splits", partial(bl.replay, out, moons, learner, split=splits - 1), {})

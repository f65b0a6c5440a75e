"""certify and plan, beside the same jobs written with SciPy, scikit-learn and pandas."""

import bisect
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.linalg import splu
from scipy.stats import hypergeom
from sklearn.neighbors import kneighbors_graph

import boundlab as bl
from benchmarks.harness import Job

DELTA, HOLDOUTS = 0.05, 16


def scipy_limit(k: int, m: int, u: int, place: int = 1, of: int = 1) -> int:
    def ruled_out(errors: int) -> bool:
        tails = hypergeom.cdf([k, k - 1], m + u, k + errors, m)
        return place * tails[0] + (of - place) * tails[1] <= DELTA

    return bisect.bisect_left(range(u + 1), True, key=ruled_out) - 1


def scipy_certify(graph: Any, y: np.ndarray, rows: np.ndarray) -> int:
    """The best of 16 hold-outs, with a sparse factorization for each."""
    laplacian, rng, errors = (sp.diags_array(graph.sum(axis=1)) - graph).tocsr(), np.random.default_rng(0), []
    for order in (rng.permutation(rows) for _ in range(HOLDOUTS // 2)):
        for fitted, held in (np.split(order, 2), np.split(order[::-1], 2)):
            rest = np.delete(np.arange(len(y)), fitted)
            factor = splu(laplacian[rest][:, rest].tocsc(), "MMD_AT_PLUS_A", options={"SymmetricMode": True})
            labels = factor.solve(graph[rest][:, fitted] @ np.eye(y.max() + 1)[y[fitted]]).argmax(axis=1)
            errors.append(np.sum(labels[np.searchsorted(rest, held)] != y[held]))
    return scipy_limit(min(errors), len(rows) // 2, len(y) - len(rows), np.argmin(errors) + 1, HOLDOUTS)


def pandas_certify(path: Path) -> int:
    table = pd.read_csv(path)
    held = table[table["split"] == "val"]
    return scipy_limit((held["y_true"] != held["y_pred"]).sum(), len(held), (table["split"] == "test").sum())


def scipy_plan(n: int, target: float, risk: float, most: int) -> int:
    """The first size that succeeds, by a scan that is told where to stop. It does not find the later runs."""
    m = np.arange(1, most)
    allowed, low, high = np.floor(target * (n - m) + 1e-9), np.full(len(m), -1), m
    for _ in range(most.bit_length()):
        k = (low + high) // 2
        met = hypergeom.cdf(k, n, k + allowed + 1, m) <= DELTA
        low, high = np.where(met, k, low), np.where(met, high, k)
    return int(m[hypergeom.cdf(low, n, round(risk * n), m) >= 0.9][0])


def equal(ours: int, peers: Mapping[str, int]) -> str:
    assert set(peers.values()) == {ours}, (ours, peers)
    return f"both {ours}"


def alike(ours: int, peers: Mapping[str, int]) -> str:
    (theirs,) = peers.values()
    assert 0.5 < ours / theirs < 2, (ours, theirs)
    return f"{ours} and {theirs} errors, from different hold-outs"


def learner_job(source: str, m: int) -> Job:
    points = bl.load(source)
    graph, y = sp.csr_array(kneighbors_graph(points.X, 10)), points.codes
    graph, rows = graph.maximum(graph.T), np.random.default_rng(0).permutation(points.n)[:m]
    pool = bl.Pool(graph=graph, y=y)
    return Job(
        f"certify harmonic, n = {pool.n:,}, m = {m:,}",
        lambda: bl.certify(pool, bl.Harmonic(), train=rows).max_errors,
        {"SciPy splu": lambda: scipy_certify(graph, y, rows)},
        agreement=alike,
    )


def file_job(folder: str, n: int) -> Job:
    rng, path = np.random.default_rng(0), Path(folder) / f"{n}.csv"
    y, split = rng.integers(10, size=n), rng.choice(["train", "val", "test"], n)
    pd.DataFrame({"split": split, "y_true": y, "y_pred": np.where(rng.random(n) < 0.1, 0, y)}).to_csv(path)
    return Job(
        f"certify a file, {n:,} rows",
        lambda: bl.certify(path).max_errors,
        {"pandas and SciPy": lambda: pandas_certify(path)},
        agreement=equal,
    )


def plan_job(n: int, target: float, most: int) -> Job:
    return Job(
        f"plan, n = {n:,}, risk 0.02, target {target}",
        lambda: bl.plan(n=n, target=target, risk=0.02).first,
        {"SciPy scan": lambda: scipy_plan(n, target, 0.02, most)},
        agreement=equal,
    )


def jobs(tiny: bool) -> Iterator[Job]:
    pools = [("moons:200,noise=0.3", 60), ("digits", 500), ("moons:18000,noise=0.3", 5000)]
    for source, m in pools[:1] if tiny else pools:
        yield learner_job(source, m)
    with tempfile.TemporaryDirectory() as folder:
        for n in [300] if tiny else [300, 20_000, 200_000]:
            yield file_job(folder, n)
    plans = [(1000, 0.05, 500), (10**6, 0.03, 3000), (10**7, 0.025, 10_000)]
    for n, target, most in plans[:1] if tiny else plans:
        yield plan_job(n, target, most)

"""Loading files, beside the library call that a careful user would make, and `predict` from a file to CSV."""

import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.spatial import KDTree
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import boundlab as bl
from benchmarks.harness import Job
from boundlab.reporting.tables import csv_text, written_frame

ROWS = (1000, 100_000, 1_000_000)
WITHIN_HALF_AGAIN = 1 / 1.5


def _table(path: Path, n: int, features: int, labeled_share: float) -> Path:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_normal((n, features))).add_prefix("x")
    frame["label"] = pd.Series(rng.integers(0, 3, n), dtype="Int64").where(rng.random(n) < labeled_share)
    frame.to_csv(path, index=False)
    return path


def _same_table(pool: bl.Pool, peers: Mapping[str, Any]) -> str:
    frame = peers["pandas.read_csv"]
    assert np.array_equal(pool.X, frame.drop(columns="label"))
    assert np.array_equal(pool.y.astype(float), frame["label"], equal_nan=True)
    return "same features and labels"


def _same_matrix(ours: Any, peers: Mapping[str, Any]) -> str:
    assert all(abs(ours - theirs).max() == 0 for theirs in peers.values())
    return "same values"


def _same_text(ours: str, peers: Mapping[str, Any]) -> str:
    assert all(ours == theirs for theirs in peers.values())
    return "same CSV"


def _scipy_graph(path: Path) -> Any:
    i, j = pd.read_csv(path).to_numpy().T
    n = max(i.max(), j.max()) + 1
    listed = sp.csr_array((np.ones(len(i), dtype=bool), (i, j)), shape=(n, n))
    return listed.maximum(listed.T).astype(float)


def _predict(path: Path) -> str:
    return csv_text(written_frame(bl.predict(bl.load(path), bl.NearestNeighbor())))


def _scipy_predict(path: Path) -> str:
    frame = pd.read_csv(path)
    X, y = frame.drop(columns="label").to_numpy(), frame["label"].to_numpy()
    test = np.isnan(y)
    labels = y[~test][KDTree(X[~test]).query(X[test])[1]].astype(int)
    return pd.DataFrame({"row": np.flatnonzero(test), "label": labels, "flag": ""}).to_csv(index=False)


def _jobs_of_size(folder: Path, n: int) -> Iterator[Job]:
    target = WITHIN_HALF_AGAIN if n >= 1_000_000 else None
    for features, share in ((10, 1.0), (2, 0.001 + 10 / n)):
        path = _table(folder / "table.csv", n, features, share)
        name = f"load a CSV, {n:,} x {features}, {share:.1%} labeled"
        peers = {"pandas.read_csv": partial(pd.read_csv, path)}
        yield Job(name, partial(bl.load, path), peers, target, agreement=_same_table)
    peers = {"pandas and a k-d tree": partial(_scipy_predict, path)}
    yield Job(f"predict by 1-NN, CSV to CSV, {n:,} rows", partial(_predict, path), peers, agreement=_same_text)

    rng, edges = np.random.default_rng(0), folder / "edges.csv"
    nodes = np.arange(n) // 10
    pd.DataFrame({"i": nodes, "j": (nodes + rng.integers(1, n // 10, n)) % (n // 10)}).to_csv(edges, index=False)
    peers = {"pandas and SciPy": partial(_scipy_graph, edges)}
    yield Job(f"load {n:,} edges", lambda: bl.load(edges).graph, peers, agreement=_same_matrix)

    sparse = str(folder / "sparse.svm")
    X = sp.random(n // 10, 1000, density=0.01, format="csr", rng=rng)
    dump_svmlight_file(X, rng.choice([-1, 1], n // 10), sparse, zero_based=False)
    peers = {"scikit-learn": lambda: load_svmlight_file(sparse)[0]}
    yield Job(f"load SVMlight, {n:,} values", lambda: bl.load(sparse).X, peers, agreement=_same_matrix)

    values = folder / "eigenvalues.txt"
    pd.Series(1 / np.arange(1, n + 1) ** 2).to_csv(values, index=False, header=False)
    ours, peers = partial(bl.load_eigenvalues, values), {"numpy.loadtxt": partial(np.loadtxt, values)}
    yield Job(f"load {n:,} eigenvalues", ours, peers, agreement=_same_matrix)


def jobs(tiny: bool) -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        for n in ROWS[:1] if tiny else ROWS:
            yield from _jobs_of_size(Path(folder), n)

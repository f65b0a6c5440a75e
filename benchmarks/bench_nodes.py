"""Node classification on Cora. Our per-pool work is counted, the kernel included; the peer's propagation is not."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import graphlearning
import numpy as np
import scipy.sparse as sp
from sklearn.linear_model import RidgeClassifier

import boundlab as bl
from benchmarks.harness import Job

M = 140


def poisson(pool: bl.Pool, train: Any, **settings: float) -> Any:
    classes, codes = np.unique(pool.y[train], return_inverse=True)
    return classes[graphlearning.ssl.poisson(sp.csr_matrix(pool.graph), **settings).fit_predict(train, codes)]


def ridge(features: Any, pool: bl.Pool, train: Any) -> Any:
    return RidgeClassifier(alpha=1, fit_intercept=False).fit(features[train], pool.y[train]).predict(features)


def simulation(
    name: str, pool: bl.Pool, learner: Any, title: str, peer: Any, exact: Any, target: float, splits: int
) -> Job:
    """The peer fits the first splits at its default settings. `exact` is the peer, run to convergence."""
    sample = min(30, splits)
    trains = bl.simulate(pool, learner, m=M, splits=sample).splits.take(0, sample)

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        batch = bl.Batch(trains, pool.codes[trains], pool.classes, np.zeros(sample, int), planned=splits)
        ours = learner.prepare(pool.without_labels()).solve(batch)
        labels, tied = pool.classes[ours.labels], ours.flags == bl.Flag.TIE
        assert ((labels == [exact(pool, train) for train in trains]) | tied).all(), f"{name}: a label differs"
        assert ((labels != pool.y).sum(axis=1) == (run.test_errors + run.train_errors)[:sample]).all()
        return f"labels equal on {sample} splits, but for {tied.sum()} ties"

    return Job(
        f"{name}, m = {M}, {splits:,} splits",
        partial(bl.simulate, pool, learner, m=M, splits=splits),
        {title: lambda: [peer(pool, train) for train in trains]},
        target,
        sample / splits,
        agreement,
    )


def jobs(tiny: bool) -> Iterator[Job]:
    cora = bl.load("cora")
    connected, converged = cora.largest_component(), partial(poisson, tol=1e-10)  # graphlearning needs one component
    splits = 2 if tiny else 5000
    yield simulation(
        "Poisson, Cora's largest component", connected, bl.Poisson(), "graphlearning", poisson, converged, 20, splits
    )
    on_features = partial(ridge, bl.Propagated().feature_map(cora))
    yield simulation(
        "SGC, Cora", cora, bl.RidgeClassifier(bl.Propagated()), "scikit-learn", on_features, on_features, 10, splits
    )

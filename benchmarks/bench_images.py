"""Large graphs: a clustered one, as of images; Poisson learning against Harmonic; and a hub that stalls iteration."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

import boundlab as bl
from benchmarks.baselines import conjugate_gradients
from benchmarks.bench_graph import ITERATIVE, Case, harmonic
from benchmarks.bench_nodes import poisson
from benchmarks.graphs import citations, images, star
from benchmarks.harness import Job


def poisson_labels(pool: bl.Pool, train: Any) -> Any:
    """From the definition, to full precision."""
    degrees, labeled = pool.graph.sum(axis=1), np.eye(len(pool.classes))[pool.codes[train]]
    sources, scale = np.zeros((pool.n, len(pool.classes))), sp.diags_array(degrees**-0.5)
    sources[train] = labeled - labeled.mean(axis=0)
    scores = scale @ conjugate_gradients(sp.eye_array(pool.n) - scale @ pool.graph @ scale, scale @ sources, 1e-13)
    return np.where(labeled.any(axis=0), scores - degrees @ scores / degrees.sum(), -np.inf).argmax(axis=1)


def poisson_job(case: Case, peer: str, work: Any, share: float, target: float) -> Job:
    pool, train = case.pool, case.trains[0]

    def agreement(run: bl.Run, found: Mapping[str, Any]) -> str:
        labels = poisson_labels(pool, train)
        assert np.array_equal(bl.predict(pool, bl.Poisson(), train=train).labels, labels), "a label differs"
        assert run.test_errors[0] + run.train_errors[0] == (labels != pool.codes).sum()
        return "labels equal on 1"

    ours = partial(bl.simulate, pool, bl.Poisson(), m=case.m, splits=case.splits)
    name = f"Poisson, {case.name}, m = {case.m:,}, {case.splits:,} splits"
    return Job(name, ours, {peer: work}, target, share, agreement, max_megabytes=2000)


def jobs(tiny: bool) -> Iterator[Job]:
    n, splits, nodes = (500, 30, 500) if tiny else (70_000, 100, 170_000)
    for m, over_cg in ((50, 7), (n // 70 + 50 * tiny, 8)):
        case = Case(f"{n:,} images", images(n), m, splits)
        yield harmonic(case, ITERATIVE, over_cg)
        yield poisson_job(case, "graphlearning", partial(poisson, case.pool, case.trains[0]), 1 / splits, 4)

    case = Case(f"{nodes:,} nodes, 40 classes", citations(nodes, 40), min(800, nodes // 2), splits // 10 + 1)
    as_harmonic = partial(bl.simulate, case.pool, bl.Harmonic(), m=case.m, splits=case.splits)
    yield poisson_job(case, "our Harmonic", as_harmonic, 1, 0.5)
    for points in (200,) if tiny else (20_000, 60_000):
        yield Job(
            f"Harmonic, a star of {points:,}", partial(bl.simulate, star(points), bl.Harmonic(), m=20, splits=20), {}
        )

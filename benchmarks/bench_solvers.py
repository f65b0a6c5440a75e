"""The choice of graph solver, against each solver forced."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.datasets import make_classification, make_s_curve

import boundlab as bl
from benchmarks.graphs import citations, on_graph, weighted
from benchmarks.harness import Job
from boundlab.learners.graph.green import DenseGreen, SparseGreen
from boundlab.learners.graph.lane_labels import LaneLabels
from boundlab.learners.graph.sparse import SparseElimination

SOLVERS = {
    "inverse": lambda system, exact: [DenseGreen(system), exact],
    "iteration": lambda system, exact: [LaneLabels(system, 0, 3000), exact],
    "one factor": lambda system, exact: [SparseGreen(exact), exact],
    "elimination": lambda system, exact: [exact],
}


@dataclass(frozen=True)
class Forced(bl.Learner):
    learner: bl.Learner
    solver: str

    thread_safe = True

    def prepare(self, pool: bl.Pool) -> bl.Fit:
        fit = self.learner.prepare(pool)
        solvers = SOLVERS[self.solver](fit.system, SparseElimination(fit.system))
        fit.solvers.in_floats = lambda *_: solvers
        return fit


def contenders(pool: bl.Pool, learner: bl.Learner, m: int, splits: int, fills_in: bool) -> Iterator[str]:
    """All but the solvers that are known to take many times longer."""
    yield "iteration"
    few_charges = m < 400 or isinstance(learner, bl.Spreading)
    if few_charges and pool.n * pool.n < 20_000 * splits + 10**6:
        yield "inverse"
    if not fills_in:
        yield from ["one factor"] if few_charges else []
        yield from ["elimination"] if splits < 1000 else []


def same_errors(run: bl.Run, found: dict[str, Any]) -> str:
    assert all((other.test_errors == run.test_errors).all() for other in found.values()), "the solvers differ"
    return "the same errors"


def full_size_graphs() -> dict[str, tuple[bl.Pool, bool]]:
    """Each graph, and whether its factors fill in."""
    curve, along = make_s_curve(7000, noise=0.15, random_state=2)
    tabular = bl.Pool(*make_classification(2200, n_informative=5, n_classes=6, random_state=2))
    return {
        "3,500 nodes, thinly linked": (citations(3500, 5, degree=2), False),
        "weighted 10-NN of 2,200": (weighted(tabular), False),
        "S-curve of 7,000": (on_graph(bl.Pool(curve, np.digitize(along, [-2, 0, 2]))), False),
        "6,000 nodes": (citations(6000, 11, degree=8), True),
    }


def jobs(tiny: bool) -> Iterator[Job]:
    graphs = {"500 nodes": (citations(500, 3), False)} if tiny else full_size_graphs()
    for (name, (pool, fills_in)), learner in product(graphs.items(), (bl.Harmonic(), bl.Spreading())):
        for share, splits in product((0.006, 0.06, 0.45), [30] if tiny else [1, 30, 1500]):
            run = partial(bl.simulate, pool, m=round(share * pool.n), splits=splits)
            names = contenders(pool, learner, run.keywords["m"], splits, fills_in)
            peers = {solver: partial(run, Forced(learner, solver)) for solver in names}
            title = f"{type(learner).__name__}, {name}, {share:.1%} labeled, {splits:,} splits"
            yield Job(title, partial(run, learner), peers, 1 / 1.5, agreement=same_errors)

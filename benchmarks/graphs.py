"""Pools that hold a connected graph and nothing else."""

from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp

import boundlab as bl
from boundlab.pools.graphs import graph_for


def on_graph(pool: bl.Pool, graph: Any = None) -> bl.Pool:
    return bl.Pool(graph=graph_for(pool, graph).weights, y=pool.codes)


@cache
def citations(n: int, classes: int, degree: int = 14) -> bl.Pool:
    """Like a large citation graph: degrees have a heavy tail, and 65% of the edges are drawn within a class."""
    random = np.random.default_rng(1)
    y, appeal, count = random.integers(classes, size=n), 1 + random.pareto(2.5, n), n * degree // 2
    citing, cited = random.choice(n, (2, count), p=appeal / appeal.sum())
    topics = np.where(random.random(count) < 0.65, y[citing], -1)
    for topic in np.unique(y):
        members, within = np.flatnonzero(y == topic), topics == topic
        cited[within] = random.choice(members, within.sum(), p=appeal[members] / appeal[members].sum())
    listed = sp.csr_array((np.ones(count), (citing, cited)), shape=(n, n))
    return bl.Pool(graph=(listed + listed.T).sign(), y=y).largest_component()


def weighted(pool: bl.Pool) -> bl.Pool:
    """The 10-NN graph with Gaussian weights, as wide as the median edge is long."""
    edges = graph_for(pool, None).weights.tocoo()
    squares = ((pool.X[edges.row] - pool.X[edges.col]) ** 2).sum(axis=1)
    return bl.Pool(graph=sp.csr_array((np.exp(-2 * squares / np.median(squares)), edges.coords)), y=pool.codes)


@cache
def images(n: int, classes: int = 10) -> bl.Pool:
    """Like the 10-NN graph of MNIST: each class lies near a flat of 10 dimensions in 30, and few edges join two."""
    random = np.random.default_rng(1)
    y, points = random.integers(classes, size=n), 0.3 * random.standard_normal((n, 30))
    for label in range(classes):
        flat, center = random.standard_normal((10, 30)) / np.sqrt(30), 0.3 * random.standard_normal(30)
        points[y == label] += center + random.standard_normal(((y == label).sum(), 10)) @ flat
    return on_graph(bl.Pool(points, y)).largest_component()


def star(n: int) -> bl.Pool:
    spokes = sp.csr_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), shape=(n, n))
    return bl.Pool(graph=spokes + spokes.T, y=np.arange(n) % 3)

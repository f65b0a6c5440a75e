"""The reference tree against scikit-learn's hierarchy on the same neighbors, and checks that go through it."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

from sklearn.cluster import ward_tree
from sklearn.neighbors import kneighbors_graph

import boundlab as bl
from benchmarks.harness import Job


def ward(X: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):  # it warns when it joins components
        return ward_tree(X, connectivity=kneighbors_graph(X, 10))


def hierarchy(name: str, pool: bl.Pool) -> Job:
    return Job(f"ClusterTree, {name}", partial(bl.ClusterTree().hierarchy, pool), {"Ward": partial(ward, pool.X)})


def jobs(tiny: bool) -> Iterator[Job]:
    if tiny:
        yield hierarchy("200 moons", bl.moons(200, noise=0.15))
        return
    digits = bl.load("digits")
    yield hierarchy("digits", digits)
    yield hierarchy("20,000 moons", bl.moons(20_000, noise=0.15))
    yield Job("ClusterTree, 200,000 moons", partial(bl.ClusterTree().hierarchy, bl.moons(200_000, noise=0.15)), {})
    yield Job("check: the catalog, Harmonic, digits, m = 50", partial(bl.check, digits, bl.Harmonic(), m=50), {})

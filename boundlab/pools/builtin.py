"""The pools that need no file."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib import resources

import numpy as np

from boundlab.core import checks
from boundlab.pools.pool import Pool


def moons(n: int = 200, *, noise: float = 0.12, gap: float = 0.5, seed: int = 0) -> Pool:
    """Two noisy half-circles by the chapter's recipe. The second starts `gap` below the first; -0.5 interleaves them.

    >>> moons(500)
    moons: 500 points, 2 features, 2 classes (1, 2), 0 unlabeled
    """
    n = checks.count("n", n, least=2)
    top, bottom = np.linspace(0, np.pi, n - n // 2), np.linspace(0, np.pi, n // 2)
    arcs = np.r_[np.c_[np.cos(top), np.sin(top)], np.c_[1 - np.cos(bottom), -np.sin(bottom) - gap]]
    jitter = np.random.default_rng(checks.count("seed", seed, least=0)).standard_normal(arcs.shape)
    y = np.repeat([1, 2], [len(top), len(bottom)])
    return Pool(arcs + checks.nonnegative("noise", noise) * jitter, y, name="moons")


def _chapter_moons() -> Pool:
    with resources.files("boundlab.pools").joinpath("data/two_moons.csv").open() as file:
        table = np.loadtxt(file, delimiter=",", skiprows=1)
    return Pool(table[:, :2], table[:, 2].astype(int), name="two-moons", splits={"chapter": table[:, 3] == 1})


def _from_scikit_learn(name: str) -> Pool:
    from sklearn import datasets

    return Pool(*getattr(datasets, f"load_{name.replace('-', '_')}")(return_X_y=True), name=name)


BUILT_IN: Mapping[str, Callable[[], Pool]] = {
    "two-moons": _chapter_moons,
    **{name: partial(_from_scikit_learn, name) for name in ("digits", "wine", "breast-cancer", "diabetes")},
}

"""The kernel fixed point against a full spectrum, and kernel ERM against a decomposition for each split."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import eigh, eigvalsh
from scipy.optimize import brentq
from scipy.spatial.distance import cdist

import boundlab as bl
from benchmarks.harness import Job

SIGMA = 0.3


def gaussian(X: Any, sigma: float) -> Any:
    return np.exp(cdist(X, X, "sqeuclidean") / (-2 * sigma**2))


def from_all_eigenvalues(K: Any, m: Any) -> Any:
    n, m = len(K), np.reshape(m, (-1, 1))
    tails = np.r_[np.cumsum(eigvalsh(K).clip(0) / n)[::-1], 0]
    return (np.arange(n + 1) * (1 / m + 1 / (n - m)) + np.sqrt(tails) * (m**-0.5 + (n - m) ** -0.5)).min(axis=1)


def equal(found: Any, peers: Mapping[str, Any]) -> str:
    gap = max(np.max(abs(found.value / peer - 1)) for peer in peers.values())
    assert gap <= 1e-6, f"the fixed points differ by {gap:.2g}"
    return f"equal to {gap:.0e} ({found.method})"


def bracketed(found: Any, peers: Mapping[str, Any]) -> str:
    assert not found.wide, str(found)
    return f"bracket {found.value / found.lower - 1:.2%} wide"


def from_features(name: str, X: Any, sigma: float, m: Any, target: float | None = None) -> Job:
    def ours() -> Any:
        return bl.kernel_fixed_point(bl.Pool(X), bl.RBF(sigma), m=m)

    peers = {"form K, eigvalsh": lambda: from_all_eigenvalues(gaussian(X, sigma), m)}
    return Job(f"fixed point, {name}", ours, peers, target=target, agreement=equal)


def from_gram(name: str, X: Any, sigma: float, target: float | None = None) -> Job:
    gram, m = cache(lambda: gaussian(X, sigma)), len(X) // 10
    return Job(
        f"fixed point, Gram matrix with its check, {name}",
        lambda: bl.kernel_fixed_point(bl.Pool(gram=gram()), m=m),
        {"eigvalsh": lambda: from_all_eigenvalues(gram(), m)},
        target=target,
        agreement=equal,
    )


def streamed(n: int) -> Job:
    pool = cache(lambda: bl.moons(n))

    def ours() -> Any:
        return bl.kernel_fixed_point(pool(), bl.RBF(SIGMA), m=n // 10)

    return Job(f"fixed point, {n} moons", ours, {}, agreement=bracketed, max_megabytes=3000)


def excess_by_decomposition(K: Any, y: Any, train: Any) -> float:
    """Over the unit ball: an eigendecomposition and a root for the training set, and the same for the test set."""
    test = np.setdiff1d(np.arange(len(K)), train)

    def test_risk(rows: Any) -> float:
        values, vectors = eigh(K[np.ix_(rows, rows)], driver="evd")
        values, c = values.clip(1e-14), y[rows] @ vectors

        def overshoot(ridge: float) -> float:
            return float(np.sum(values * (c / (values + ridge)) ** 2) - 1)

        ridge = brentq(overshoot, 0, np.sqrt(values @ c**2)) if overshoot(0) > 0 else 0
        return float(np.mean(((vectors @ (c / (values + ridge)) @ K[rows] - y)[test]) ** 2))

    return test_risk(train) - test_risk(test)


def kernel_erm(n: int, splits: int, peer_splits: int) -> Job:
    pool = cache(lambda: bl.synthetic_spectrum(n))
    train = np.random.default_rng(0).random((splits, n)).argsort(axis=1)[:, : n // 4]

    def same(run: Any, peers: Mapping[str, Any]) -> str:
        gap = max(abs(run.excess_risk[:peer_splits] - peer).max() for peer in peers.values())
        assert gap < 1e-9, f"the excess risks differ by {gap:.2g}"
        return f"excess risk equal to {gap:.0e}"

    return Job(
        f"kernel ERM and its test oracle, n = {n}, {splits} splits",
        lambda: bl.simulate(pool(), bl.KernelERM(radius=1), splits=train),
        {"eigh per split": lambda: [excess_by_decomposition(pool().gram, pool().y, t) for t in train[:peer_splits]]},
        peer_share=peer_splits / splits,
        agreement=same,
    )


def jobs(tiny: bool) -> Iterator[Job]:
    if tiny:
        yield from_features("200 moons", bl.moons(200).X, SIGMA, [20, 50])
        yield from_gram("200 moons", bl.moons(200).X, SIGMA)
        yield streamed(2000)
        yield kernel_erm(40, splits=20, peer_splits=5)
        return
    small, usual, digits = bl.moons(500).X, bl.moons(5000).X, bl.load("digits").X
    yield from_features("500 moons", small, SIGMA, 50)
    yield from_features("5000 moons", usual, SIGMA, 500, target=15)
    yield from_features("digits, 20 values of m", digits, 25, np.linspace(20, 900, 20).round())
    yield from_gram("500 moons", small, SIGMA)
    yield from_gram("5000 moons", usual, SIGMA, target=4)
    yield from_gram("digits (full rank)", digits, 25)
    yield streamed(50_000)
    yield streamed(1_000_000)
    yield kernel_erm(40, splits=2000, peer_splits=500)
    yield kernel_erm(400, splits=1000, peer_splits=40)
    yield kernel_erm(4000, splits=50, peer_splits=1)

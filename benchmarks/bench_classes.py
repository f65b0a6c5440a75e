"""Suprema, ERM, local complexities and calibration, against a float32 matrix product.

The peer is handed its matrix of losses and its splits. Our side lists the class and draws the splits itself.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

import boundlab as bl
from benchmarks.harness import Job

PEER_SPLITS, PEER_BATCH = 1000, 100


def training_sums(losses: np.ndarray, train: np.ndarray) -> Iterator[np.ndarray]:
    """(splits, members) arrays, a batch at a time."""
    for start in range(0, len(train), PEER_BATCH):
        drawn = np.zeros((len(train[start : start + PEER_BATCH]), losses.shape[1]), np.float32)
        np.put_along_axis(drawn, train[start : start + PEER_BATCH], 1, axis=1)
        yield drawn @ losses.T


def product_supremum(losses: np.ndarray, train: np.ndarray) -> np.ndarray:
    m, n = train.shape[1], losses.shape[1]
    expected = losses.sum(axis=1) * np.float32(m / n)
    gaps = [np.subtract(expected, sums, out=sums).max(axis=1) for sums in training_sums(losses, train)]
    return np.concatenate(gaps) * n / (m * (n - m))


def product_erm(losses: np.ndarray, train: np.ndarray) -> np.ndarray:
    totals, u = losses.sum(axis=1), losses.shape[1] - train.shape[1]
    return np.concatenate([totals[sums.argmin(axis=1)] - sums.min(axis=1) for sums in training_sums(losses, train)]) / u


def product_complexity(by_total: np.ndarray, train: np.ndarray) -> np.ndarray:
    """R_m^+ and R_m^- at each radius, for rows in ascending order of pool loss."""
    radii, starts = np.unique(by_total.sum(axis=1) / by_total.shape[1], return_index=True)
    m, found = train.shape[1], []
    for sums in training_sums(by_total, train):
        most, least = np.maximum.reduceat(sums, starts, axis=1), np.minimum.reduceat(sums, starts, axis=1)
        found.append(np.maximum.accumulate(np.stack([most / m - radii, radii - least / m], axis=1), axis=2))
    return np.concatenate(found).clip(0).mean(axis=0)


def close(tolerance: float) -> Callable[[Any, Mapping[str, Any]], str]:
    def agreement(ours: Any, peers: Mapping[str, Any]) -> str:
        (theirs,) = map(np.atleast_1d, peers.values())
        difference = abs(np.atleast_1d(ours)[: len(theirs)] - theirs).max()
        assert difference <= tolerance, difference
        return f"within {difference:.1e}"

    return agreement


def against_product(
    name: str, ours: Callable, peer: Callable, splits: int, tolerance: float = 1e-5, target: float | None = None
) -> Job:
    share = min(1, PEER_SPLITS / splits)
    return Job(f"{name}, {splits:,} splits", ours, {"float32 product": peer}, target, share, close(tolerance))


def splits_for(n: int, m: int) -> np.ndarray:
    run = bl.supremum(bl.FiniteClass(losses=np.zeros((1, n))), m=m, splits=PEER_SPLITS)
    return run.splits.take(0, PEER_SPLITS)


def half_plane_jobs(pool: bl.Pool, splits: int) -> Iterator[Job]:
    m, planes = pool.n // 4, bl.FiniteClass.half_planes(pool)
    losses, train = (planes.labelings() != pool.codes).astype(np.float32), splits_for(pool.n, m)
    size, how = f"{len(planes):,} half-planes", {"m": m, "splits": splits}
    yield against_product(
        f"supremum, {size}",
        lambda: bl.supremum("half-planes", pool, **how).sup_gap,
        lambda: product_supremum(losses, train),
        splits,
        target=4,
    )
    yield against_product(
        f"ERM, {size}",
        lambda: bl.simulate(pool, bl.ERM("half-planes"), **how).test_risk,
        lambda: product_erm(losses, train),
        splits,
    )
    unit = bl.bounds.growth_rate(m=m, u=pool.n - m, train_risk=0, log_labelings=planes.log_labelings(), constant=1)
    yield against_product(
        f"calibrate Eq. 61.1, {size}",
        lambda: bl.calibrate("growth_rate", pool, bl.ERM("half-planes"), **how).constant,
        lambda: np.quantile(product_supremum(losses, train), 0.95) / unit,
        splits,
        tolerance=0.05,  # the peer has fewer splits
    )
    losses = losses[np.argsort(losses.sum(axis=1))]
    yield against_product(
        f"local complexity, {size}",
        lambda: list(map(bl.local_complexity("half-planes", pool, **how).estimates.get, ("R_m^+", "R_m^-"))),
        lambda: product_complexity(losses, train),
        splits,
        tolerance=0.02,  # independent draws
    )


def matrix_job(members: int, n: int, splits: int) -> Job:
    given = np.random.default_rng(0).random((members, n)) < 0.3
    losses, train = given.astype(np.float32), splits_for(n, n // 4)
    return against_product(
        f"supremum, a {members:,} x {n:,} matrix",
        lambda: bl.supremum(bl.FiniteClass(losses=given), m=n // 4, splits=splits).sup_gap,
        lambda: product_supremum(losses, train),
        splits,
    )


def jobs(tiny: bool) -> Iterator[Job]:
    if tiny:
        yield from half_plane_jobs(bl.moons(40), PEER_SPLITS)
        yield matrix_job(20, 100, PEER_SPLITS)
        return
    for pool in (bl.moons(60), bl.load("two-moons"), bl.moons(630)):
        yield from half_plane_jobs(pool, 10_000)
    for members in (200, 2000, 20_000):
        yield matrix_job(members, 1000, 10_000)
    large = bl.moons(2000)
    yield Job(
        "supremum, 4 million half-planes, 1,000 splits",
        lambda: bl.supremum("half-planes", large, m=200, splits=1000),
        {},
    )

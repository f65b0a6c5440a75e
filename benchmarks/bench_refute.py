"""`refute` against the loops that a SciPy user would write, and `audit`."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import hypergeom

import boundlab as bl
from benchmarks.harness import Job

TAIL = "exp(-2*m*n*eps^2/u)"
RISK = "train_risk + sqrt(n*ln(1/delta)/(2*m*u))"
PEER_POOLS = 3000  # the loops visit a uniform sample of the pools, with all those up to n = 6 for the comparison
Pool = tuple[int, int, int]  # n, m, ones


def _tail_fails(n: int, m: int, ones: int) -> bool:
    k = np.arange(m * ones // n + 1, min(m, ones) + 1)
    tail = hypergeom.pmf(k, n, ones, m)[::-1].cumsum()[::-1]
    return bool((tail > np.exp(-2 * m * n * (k / m - ones / n) ** 2 / (n - m))).any())


def _risk_fails(n: int, m: int, ones: int, delta: float | None) -> bool:
    k = np.arange(max(0, ones - n + m), min(m, ones) + 1)
    mass = hypergeom.pmf(k, n, ones, m)
    level = delta or mass.cumsum() * (1 - 1e-8)
    fails = (ones - k) / (n - m) > k / m + np.sqrt(n * np.log(1 / level) / (2 * m * (n - m)))
    return bool(mass[fails].sum() > delta if delta else fails.any())


def _sampled_pools(max_n: int) -> tuple[list[Pool], float]:
    """Some pools, and the share of all pools that they are."""
    sizes, rng = np.arange(2, max_n + 1), np.random.default_rng(0)
    counts = sizes**2 - 1
    drawn = rng.choice(sizes, PEER_POOLS, p=counts / counts.sum()).tolist()
    tiny = [(n, m, ones) for n in range(2, 7) for m in range(1, n) for ones in range(n + 1)]
    pools = tiny + [(n, int(rng.integers(1, n)), int(rng.integers(n + 1))) for n in drawn]
    return pools, len(pools) / counts.sum()


def _loop(fails: Callable[..., bool], pools: list[Pool]) -> set[Pool]:
    return {pool for pool in pools if fails(*pool)}


def _same_counterexamples(ours: Any, peers: Mapping[str, set[Pool]]) -> str:
    found = {(c.n, c.m, c.ones) for c in ours.counterexamples}
    assert all(found == theirs for theirs in peers.values()), (found, peers)
    return f"the same {len(found)} counterexamples"


def _chapter_tail(m: int, u: int, n: int, eps: float) -> float:
    return math.exp(-2 * m * n * eps**2 / u)


def jobs(tiny: bool) -> Iterator[Job]:
    claims = {
        "tail": (TAIL, None, _tail_fails, (20, 90, 200)),
        "risk, delta searched": (RISK, None, partial(_risk_fails, delta=None), (20, 90, 200)),
        "risk, delta = 0.4": (RISK, 0.4, partial(_risk_fails, delta=0.4), (200,)),
        "tail as a Python function": (_chapter_tail, None, _tail_fails, (40,)),
    }
    for name, (claim, delta, fails, sizes) in claims.items():
        for max_n in [10] if tiny else sizes:
            pools, share = _sampled_pools(max_n)
            yield Job(
                f"refute {name}: every 0/1 pool up to n = {max_n}",
                partial(bl.refute, claim, delta=delta, max_n=max_n, sparse_n=0, small_n=0),
                {"loop over scipy.stats.hypergeom": partial(_loop, fails, pools)},
                target=20 if max_n == 200 else None,
                peer_share=share,
                agreement=_same_counterexamples,
            )
    if tiny:
        return
    for name in ("serfling", "growth"):
        yield Job(f"refute {name}: all searches, by default", partial(bl.refute, name), {})
    yield Job("audit: both sources", bl.audit, {})

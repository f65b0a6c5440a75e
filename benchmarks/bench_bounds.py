"""The bounds that have no closed form, and `compare`, beside what a careful SciPy user would write."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy.special import gammaln, logsumexp, rel_entr
from scipy.stats import hypergeom

import boundlab as bl
from benchmarks.harness import Job

DELTA, RISK = 0.05, 0.05


def bisect(is_within: Callable[[Any], Any], low: Any, high: Any, *, whole: bool) -> Any:
    """The last value that is within, for all entries at once."""
    for _ in range(int(np.ceil(np.log2(np.max(high - low)))) if whole else 34):
        middle = (low + high) // 2 if whole else (low + high) / 2
        within = is_within(middle)
        low, high = np.where(within, middle, low), np.where(within, high, middle)
    return low


def scipy_exact(k: Any, m: Any, u: Any) -> Any:
    return (bisect(lambda ones: hypergeom.cdf(k, m + u, ones, m) > DELTA, k, k + u + 1, whole=True) - k) / u


def kl(q: Any, p: Any) -> Any:
    return rel_entr(q, p) + rel_entr(1 - q, 1 - p)


def scipy_kl_inverse(q: Any, budget: Any) -> Any:
    return bisect(lambda p: kl(q, p) <= budget, q, 1.0, whole=False)


def scipy_pac_bayes(m: int, u: int) -> Any:
    n, log_factorial, log_moment = m + u, gammaln(np.arange(m + u + 1) + 1), 0.0

    def log_comb(a: Any, b: Any) -> Any:
        return log_factorial[a] - log_factorial[b] - log_factorial[a - b]

    for ones in range(1, n // 2 + 1):
        k = np.arange(max(0, ones - u), min(m, ones) + 1)
        terms = log_comb(m, k) + log_comb(u, ones - k) - log_comb(n, ones) + m * kl(k / m, ones / n)
        log_moment = max(log_moment, logsumexp(terms))
    return scipy_kl_inverse(RISK, (5 + log_moment - np.log(DELTA)) / m)


def numpy_betting(losses: Any, u: int) -> Any:
    m = losses.shape[1]
    seen, draws = losses.cumsum(axis=1), np.arange(1, m + 1)
    squares = (losses - (0.5 + seen) / (draws + 1)) ** 2
    stakes = np.sqrt(-2 * np.log(DELTA) * draws / (m * (0.25 + squares.cumsum(axis=1) - squares)))
    unseen = seen[:, -1:] - seen + losses

    def stands(risk: Any) -> Any:
        means = (unseen + u * risk[:, None]) / (u + m + 1 - draws)
        return (1 + np.minimum(stakes, 0.5 / (1 - means)) * (means - losses)).cumprod(axis=1).max(axis=1) <= 1 / DELTA

    return bisect(stands, np.zeros(len(losses)), 1.0, whole=False)


def within(tolerance: float, stride: int = 1) -> Callable[[Any, Mapping[str, Any]], str]:
    def agreement(ours: Any, peers: Mapping[str, Any]) -> str:
        gap = max(np.abs(np.atleast_1d(ours)[::stride] - theirs).max() for theirs in peers.values())
        assert gap <= tolerance, gap
        return f"within {gap:.0e}"

    return agreement


def uncached(work: Callable[[], Any]) -> Callable[[], Any]:
    """These bounds keep their constants between calls, which a timing must not count on."""
    from boundlab.bounds.numerics.divergences import log_moment
    from boundlab.bounds.theorems.exact import _least_deviations
    from boundlab.bounds.theorems.vc import best_ghost_size

    def fresh() -> Any:
        for cached in (_least_deviations, best_ghost_size, log_moment):
            cached.cache_clear()
        return work()

    return fresh


def exact_curve(n: int, stride: int) -> Job:
    """SciPy's cdf is at its slowest below n = 105,000, so there it does every `stride`-th point."""
    m = np.linspace(20, n // 2, 1000).astype(int)
    k = m // 20
    return Job(
        f"hypergeometric, a 1000-point curve over m, n = {n:,}",
        lambda: bl.bounds.hypergeometric(m=m, u=n - m, delta=DELTA, train_risk=k / m),
        {"bisection on SciPy's cdf": lambda: scipy_exact(k[::stride], m[::stride], n - m[::stride])},
        target=10,
        peer_share=1 / stride,
        agreement=within(0, stride),
    )


def jobs_of_size(scale: int) -> Iterator[Job]:
    m, u = 20 * scale, 80 * scale
    sizes = {"m": m, "u": u, "delta": DELTA}
    risks, errors = np.linspace(0, 0.5, 100 * scale), np.arange(m + 1)
    yield Job(
        f"hoeffding_kl, {len(risks):,} risks",
        lambda: bl.bounds.hoeffding_kl(**sizes, train_risk=risks, target="pool"),
        {"bisection in NumPy": lambda: scipy_kl_inverse(risks, -np.log(DELTA) / m)},
        agreement=within(1e-9),
    )
    yield Job(
        f"pac_bayes, m = {m:,}, u = {u:,}",
        uncached(lambda: bl.bounds.pac_bayes(**sizes, train_risk=RISK, kl=5)),
        {"SciPy's logsumexp": lambda: scipy_pac_bayes(m, u)},
        agreement=within(1e-9),
    )
    yield Job(
        f"vapnik, m = {m:,}, u = {u:,}",
        uncached(lambda: bl.bounds.vapnik(**sizes, train_risk=0)),
        {"bisection on SciPy's cdf": lambda: (scipy_exact(errors, m, u) - errors / m).max()},
        agreement=within(1e-12),
    )
    losses = np.random.default_rng(0).random((100 * scale, 100)) < RISK
    yield Job(
        f"betting, {len(losses):,} sequences of 100",
        lambda: bl.bounds.betting(losses=losses, u=900, delta=DELTA),
        {"bisection in NumPy": lambda: numpy_betting(losses.astype(float), 900)},
        agreement=within(1e-8),
    )
    yield Job(
        f"inductive_hypergeometric with its ghost search, m = {5 * m:,}",
        uncached(lambda: bl.bounds.inductive_hypergeometric(m=5 * m, delta=DELTA, train_risk=0, vc_dim=5)),
        {},
    )
    sweep = 20 * np.arange(1, 10 * scale + 1)
    yield Job(f"compare, the default bounds at {len(sweep):,} values of m", lambda: str(bl.compare(m=sweep)), {})


def jobs(tiny: bool) -> Iterator[Job]:
    for n, stride in [(200, 50)] if tiny else [(2000, 1), (20_000, 10), (200_000, 1), (2_000_000, 1)]:
        yield exact_curve(n, stride)
    for scale in [1] if tiny else [1, 10, 100]:
        yield from jobs_of_size(scale)

"""The exact bound for the 0/1 loss, which inverts the hypergeometric tail, and the bounds that are read off it.

Vapnik's implicit bounds are the least deviations that no 0/1 pool exceeds too often.
"""

import functools
from typing import Any

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition, define
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Target

BLUM_LANGFORD = Source(
    "blum2003", ("Avrim Blum", "John Langford"), "PAC-MDL Bounds", "Conference on Learning Theory", 2003
)
VAPNIK = Source(
    "vapnik1982", ("Vladimir Vapnik",), "Estimation of Dependences Based on Empirical Data", "Springer", 1982
)

_MAX_SCANNED_POOL = 10**6
_EXACT: dict[str, Any] = {
    "assumes": Assumes.FIXED_PREDICTOR,
    "zero_one_only": True,
    "sources": (sources.LEBOEUF,),
    "constants": "none; the inversion is published, and its transductive use is derived here",
}
_ROUNDING = 1e-15
_IMPLICIT: dict[str, Any] = {
    "assumes": Assumes.FINITE_CLASS,
    "hypotheses": ("the predictor's labeling is one of G that the unlabeled pool fixes; by default G = 1",),
    "conditions": (Condition("m <= 100,000, as it inverts m tails (pac_mdl is never larger)", lambda m: m <= 10**5),),
    "zero_one_only": True,
    "sources": (VAPNIK, sources.DERBEKO),
    "constants": "none; the statement is recalled, and holds by construction",
}


def whole_count(value: Array) -> Array:
    """Round up to an integer, forgiving rounding error: 0.07 * 100 is 7."""
    return np.ceil(value - 1e-15 * np.abs(value))


def error_count(m: Array, train_risk: Array) -> Array:
    """The training errors, rounded up. The allowance also covers a risk computed as 1 - accuracy."""
    return np.abs(np.ceil(m * train_risk - 4e-16 * m))


@define(
    name="hypergeometric.tail",
    target=Target.TAIL,
    display=r"\Pr(L_m - L_n \geq \varepsilon) = \sum_{k \geq m (K/n + \varepsilon)}"
    r" \binom{K}{k} \binom{n-K}{m-k} \Big/ \binom{n}{m}",
    **_EXACT,
)
def _tail(*, m: Array, u: Array, eps: Array, ones: Array | None = None) -> Array:
    """The probability that the training mean exceeds the pool mean by eps or more.

    For the 0/1 pool with so many `ones`; without them, for the worst 0/1 pool of its size.
    """
    from boundlab.bounds.numerics.hypergeometric import log_cdfs

    n = m + u
    if ones is None:
        checks.require("m + u", n, n <= _MAX_SCANNED_POOL, f"be at most {_MAX_SCANNED_POOL:,}", "Or pass ones=.")
        return np.vectorize(lambda m, u, eps: _tail(m=m, u=u, eps=eps, ones=np.arange(m + u + 1)).max())(m, u, eps)
    checks.require("ones", ones, ones <= n, "be at most m + u")
    most_zeros_drawn = m - whole_count(m * (ones / n + eps))
    table = np.broadcast_arrays(most_zeros_drawn, m, n - ones, n)
    return np.exp(log_cdfs(*(np.array(values).ravel() for values in table))).reshape(table[0].shape)


@define(
    display=r"L_u \leq \frac{1}{u} \Big( \max \Big\{ K : \sum_{j \leq k} \binom{K}{j} \binom{n-K}{m-j} \Big/"
    r" \binom{n}{m} > \delta \Big\} - k \Big), \quad k = m L_m",
    tail_form=_tail,
    exact=True,
    counts_errors=True,
    **_EXACT,
)
def hypergeometric(
    *, m: Array, u: Array, delta: Array, train_risk: Array, log_labelings: Any = 0, target: str = "test"
) -> Array:
    """The exact bound for the 0/1 loss, by inverting the hypergeometric tail.

    For one predictor fixed before the split that makes k training errors, with probability at least 1 - delta,

        test_risk <= (K - k) / u,

    where K is the most errors in the pool that leave P(at most k are drawn) above delta. No bound that grows
    with k is smaller. If m train_risk is not a whole number, it is rounded up. For G predictors at once,
    pass log_labelings = ln G.

    >>> hypergeometric(m=60, u=120, delta=0.05, train_risk=0.1) * 120
    25.0
    """
    from boundlab.bounds.numerics.hypergeometric import MAX_POOL, most_ones

    n = checks.require("m + u", m + u, m + u <= MAX_POOL, f"be at most {MAX_POOL:g}")
    errors = error_count(m, train_risk)
    ones = most_ones(errors, m, n, delta, log_labelings)
    return ones / n if target == "pool" else (ones - errors) / u


@define(
    **_EXACT
    | {
        "assumes": Assumes.FINITE_CLASS,
        "hypotheses": ("the class, or the code for labelings, is fixed by the unlabeled pool",),
        "sources": (BLUM_LANGFORD,),
        "constants": "none; the statement is recalled, and computed as `hypergeometric` with a union bound",
    },
    display=str(hypergeometric.display).replace(r"\delta", r"\frac{\delta}{G}"),
    counts_errors=True,
)
def pac_mdl(*, m: Array, u: Array, delta: Array, train_risk: Array, log_labelings: Array, target: str = "test") -> Any:
    """Blum and Langford's PAC-MDL bound: the exact bound, with delta shared among labelings.

    With probability at least 1 - delta, every labeling of the pool with a prefix-free description of s bits has

        test_risk <= hypergeometric(m, u, delta 2^-s, train_risk).

    Pass log_labelings = s ln 2, or ln G for a class of G labelings.

    >>> pac_mdl(m=100, u=100, delta=0.05, train_risk=0.0, log_labelings=10 * np.log(2))
    0.13
    """
    return hypergeometric.formula(
        m=m, u=u, delta=delta, train_risk=train_risk, log_labelings=log_labelings, target=target
    )


@functools.lru_cache(maxsize=1024)
def _least_deviations(m: float, u: float, delta: float, log_labelings: float) -> tuple[float, float]:
    """The absolute and the relative one. Both grow with the pool's errors, so the exact bound marks their worst."""
    train_risk = np.arange(m + 1) / m
    test_risk = hypergeometric(m=m, u=u, delta=delta, train_risk=train_risk, log_labelings=log_labelings)
    gap, pool_risk = test_risk - train_risk, (m * train_risk + u * test_risk) / (m + u)
    return gap.max(), (gap[pool_risk > 0] / np.sqrt(pool_risk[pool_risk > 0])).max()


_deviations = np.vectorize(_least_deviations, otypes=[float, float])


def _risk(gap: Array, *, m: Value, u: Value, train_risk: Value, target: str) -> Value:
    return (train_risk + (gap if target == "test" else u / (m + u) * gap)) * (1 + _ROUNDING)


@define(
    **_IMPLICIT,
    display=r"L_u \leq L_m + \min \Big\{ \varepsilon : \max_K \Pr_K(L_u - L_m > \varepsilon)"
    r" \leq \frac{\delta}{G} \Big\}",
)
def vapnik(
    *, m: Value, u: Value, delta: Value, train_risk: Value, log_labelings: Value = 0, target: str = "test"
) -> Value:
    """Vapnik's implicit bound: the best slack that does not depend on the training risk.

    With probability at least 1 - delta, for all G labelings at once,

        test_risk <= train_risk + eps,

    where eps is the least number that the gap exceeds with probability at most delta / G on every 0/1 pool.

    >>> round(vapnik(m=100, u=400, delta=0.05, train_risk=0.0), 4)
    0.0975
    """
    return _risk(_deviations(m, u, delta, log_labelings)[0], m=m, u=u, train_risk=train_risk, target=target)


@define(
    **_IMPLICIT,
    display=r"L_u \leq L_m + \frac{\varepsilon^2 u}{2 n} + \varepsilon \sqrt{L_m + \Big( \frac{\varepsilon u}{2 n}"
    r" \Big)^2}, \quad \varepsilon = \min \Big\{ e : \max_K \Pr_K \big( L_u - L_m > e \sqrt{L_n} \big)"
    r" \leq \frac{\delta}{G} \Big\}",
)
def vapnik_relative(
    *, m: Value, u: Value, delta: Value, train_risk: Value, log_labelings: Value = 0, target: str = "test"
) -> Value:
    """Vapnik's implicit bound on the relative deviation, which gains from a low risk.

    With probability at least 1 - delta, for all G labelings at once, test_risk - train_risk <= eps sqrt(pool_risk), so

        test_risk <= train_risk + eps^2 u / (2 n) + eps sqrt(train_risk + (eps u / (2 n))^2),

    where eps is the least number for which that fails with probability at most delta / G on every 0/1 pool.

    >>> round(vapnik_relative(m=100, u=400, delta=0.05, train_risk=0.0), 4)
    0.0325
    """
    eps = _deviations(m, u, delta, log_labelings)[1]
    shift = eps * u / (2 * (m + u))
    return _risk(eps * (shift + np.sqrt(train_risk + shift**2)), m=m, u=u, train_risk=train_risk, target=target)

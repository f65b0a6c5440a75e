"""Vapnik's implicit bounds: the least deviation that no 0/1 pool exceeds too often."""

import functools
from typing import Any

import numpy as np

from boundlab.bounds.algebra import Value
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition, define
from boundlab.bounds.theorems.exact import hypergeometric
from boundlab.bounds.theorems.priors import DERBEKO
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Status

VAPNIK = Source(
    "vapnik1982", ("Vladimir Vapnik",), "Estimation of Dependences Based on Empirical Data", "Springer", 1982
)

_ROUNDING = 1e-15
_CLAIM: dict[str, Any] = {
    "assumes": Assumes.FINITE_CLASS,
    "status": Status.PROVED,
    "hypotheses": ("the predictor's labeling is one of G that the unlabeled pool fixes; by default G = 1",),
    "conditions": (Condition("m <= 100,000, as it inverts m tails (pac_mdl is never larger)", lambda m: m <= 10**5),),
    "zero_one_only": True,
    "sources": (VAPNIK, DERBEKO),
    "constants": "none; the statement is recalled, and holds by construction",
}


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
    **_CLAIM,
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
    **_CLAIM,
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

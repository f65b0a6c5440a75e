"""Inequalities of the form P(L_m - L_n >= eps) <= exp(-c eps^2), and their union bounds.

Eq. 61.1 shares delta out evenly, and the explicit bounds of Derbeko, El-Yaniv and Meir share it out by a prior.
"""

from collections.abc import Callable
from typing import Any

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, exp, log, minimum, named, sqrt
from boundlab.bounds.statement import Bound, Condition, define
from boundlab.core.vocabulary import Assumes, Status, Target

UNIT_LOSS = "losses in [0, 1]"
_BY_A_PRIOR: dict[str, Any] = {
    "sources": (sources.DERBEKO,),
    "constants": "recalled, and derived again here from `serfling` and a union bound, for any number of classes",
}


def on_target(pool_slack: Value, *, m: Value, u: Value, target: str) -> Value:
    """Carry a bound on L_n - L_m to the target, by the identity L_u - L_m = (n / u) (L_n - L_m)."""
    return pool_slack if target == "pool" else (m + u) / u * pool_slack


def serfling_factor(m: Value, u: Value) -> Value:
    """Bardenet and Maillard's rho: (u + 1) / n up to m = n / 2, and u (m + 1) / (m n) beyond."""
    return named(r"\rho", minimum(u + 1, u * (m + 1) / m) / (m + u))


def _from_variance(name: str, variance: Callable[[Value, Value], Value], statement: str, **claim: Any) -> Bound:
    """The risk bound and the tail bound that say that L_m - L_n is sub-Gaussian with variance(m, u) / 4."""

    def risk(
        *, m: Value, u: Value, delta: Value, train_risk: Value, log_labelings: Value = 0, target: str = "test"
    ) -> Value:
        slack = sqrt(variance(m, u) * (log_labelings - log(delta)) / 2)
        return train_risk + on_target(slack, m=m, u=u, target=target)

    def tail(*, m: Value, u: Value, eps: Value) -> Value:
        """Bound the probability that the training mean exceeds the pool mean by eps or more."""
        return exp(-2 * eps**2 / variance(m, u))

    risk.__doc__ = statement
    claim = {"assumes": Assumes.FIXED_PREDICTOR, "hypotheses": (UNIT_LOSS,)} | claim
    tail_form = define(name=f"{name}.tail", target=Target.TAIL, **claim)(tail)
    return define(name=name, tail_form=tail_form, **claim)(risk)


hoeffding = _from_variance(
    "hoeffding",
    lambda m, u: 1 / m,
    """Hoeffding's inequality, which also holds without replacement.

    For one predictor fixed before the split, with probability at least 1 - delta,

        test_risk <= train_risk + (n / u) sqrt(ln(1/delta) / (2 m)).

    One-sided and not clipped: 1 or more is vacuous. Hoeffding bounds the pool risk (target="pool");
    the factor n / u carries that to the test set. For G predictors at once, pass log_labelings = ln G.

    >>> round(hoeffding(m=100, u=400, delta=0.05, train_risk=0.0), 3)
    0.153
    """,
    sources=(sources.HOEFFDING,),
)

serfling = _from_variance(
    "serfling",
    lambda m, u: (u + 1) / (m * (m + u)),
    """Serfling's inequality: Hoeffding's with a finite-population factor.

    For one predictor fixed before the split, with probability at least 1 - delta,

        test_risk <= train_risk + (n / u) sqrt((u + 1) ln(1/delta) / (2 m n)).

    One-sided and not clipped: 1 or more is vacuous. Serfling bounds the pool risk (target="pool");
    the factor n / u carries that to the test set. For G predictors at once, pass log_labelings = ln G.

    >>> round(serfling(m=100, u=400, delta=0.05, train_risk=0.0), 3)
    0.137
    """,
    sources=(sources.SERFLING,),
)

hoeffding_fpc = _from_variance(
    "hoeffding_fpc",
    lambda m, u: u / (m * (m + u)),
    """The chapter's inequality as printed, which is false.

    Section 61.2.1 claims the tail exp(-2 m n eps^2 / u), which would give

        test_risk <= train_risk + sqrt(n ln(1/delta) / (2 m u)).

    That is Serfling's inequality with u in place of u + 1. Draw one point from the pool {0, 1}: the mean
    rises by 1/2 with probability 0.5, and the claim allows 0.368. Use `serfling`.

    >>> round(hoeffding_fpc.tail(m=1, u=1, eps=0.5), 3)
    0.368
    """,
    status=Status.REFUTED,
    sources=(sources.CHAPTER,),
)

hoeffding_serfling = _from_variance(
    "hoeffding_serfling",
    lambda m, u: serfling_factor(m, u) / m,
    """Bardenet and Maillard's refinement of Serfling's inequality.

    For one predictor fixed before the split, with probability at least 1 - delta,

        test_risk <= train_risk + (n / u) sqrt(rho ln(1/delta) / (2 m)),

    where rho = min(u + 1, u (m + 1) / m) / n. It equals `serfling` up to m = n / 2 and is smaller beyond.
    The paper bounds the pool risk (target="pool"); the factor n / u carries that to the test set.

    >>> round(hoeffding_serfling(m=400, u=100, delta=0.05, train_risk=0.0), 3)
    0.137
    """,
    sources=(sources.BARDENET_MAILLARD,),
)


@define(
    assumes=Assumes.FINITE_CLASS,
    hypotheses=(UNIT_LOSS, "the predictor's labeling of all n points is one of G that the unlabeled pool fixes"),
    sources=(sources.CHAPTER, sources.VAPNIK_1998, sources.BARDENET_MAILLARD),
    constants="derived here, from hoeffding_serfling and a union bound; the chapter prints only an O(.) form",
)
def growth(*, m: Value, u: Value, delta: Value, train_risk: Value, log_labelings: Value, target: str = "test") -> Value:
    """Eq. 61.1, the growth-function bound, with proved constants.

    With probability at least 1 - delta, for all G labelings of a class at once,

        test_risk <= train_risk + (n / u) sqrt(rho (ln G + ln(1/delta)) / (2 m)),

    with rho as in `hoeffding_serfling`. Pass log_labelings = ln G; `bl.log_sauer` and `bl.log_cover` give it
    for a VC class and for half-spaces.

    >>> round(growth(m=50, u=150, delta=0.05, train_risk=0.0, log_labelings=10.59), 2)
    0.43
    """
    return hoeffding_serfling.formula(
        m=m, u=u, delta=delta, train_risk=train_risk, log_labelings=log_labelings, target=target
    )


@define(
    **_BY_A_PRIOR,
    assumes=Assumes.COMPRESSION,
    hypotheses=(UNIT_LOSS, "a fixed rule rebuilds the predictor from s points, a label for each, and the bare pool"),
    conditions=(Condition("compression_size <= m", lambda m, compression_size: compression_size <= m),),
)
def compression(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    compression_size: Value,
    classes: Value = 2,
    target: str = "test",
) -> Value:
    """The bound for a predictor that s of the labeled points determine.

    With probability at least 1 - delta, for all s from 1 to m and C classes, `serfling` holds with

        ln G = s ln(C e n / s) + ln m.

    train_risk is over all m labeled points. The size s may be chosen after the labels are seen.

    >>> round(compression(m=1000, u=1000, delta=0.05, train_risk=0.0, compression_size=5), 3)
    0.22
    """
    log_labelings = compression_size * (log(classes * (m + u) / compression_size) + 1) + log(m)
    return serfling.formula(m=m, u=u, delta=delta, train_risk=train_risk, log_labelings=log_labelings, target=target)


@define(
    **_BY_A_PRIOR,
    assumes=Assumes.CLUSTERING,
    hypotheses=(UNIT_LOSS, "the predictor is constant on each cluster of one of c partitions of the unlabeled pool"),
)
def clustering(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    clusters: Value,
    classes: Value = 2,
    partitions: Value = 1,
    target: str = "test",
) -> Value:
    """The bound for a predictor that gives one label to each of t clusters.

    With probability at least 1 - delta, for all labelings by C classes of any of c partitions, `serfling` holds with

        ln G = t ln C + ln c.

    The partitions are made without labels. Which one is used may be chosen after the labels are seen.

    >>> round(clustering(m=1000, u=1000, delta=0.05, train_risk=0.0, clusters=10), 3)
    0.1
    """
    log_labelings = clusters * log(classes) + log(partitions)
    return serfling.formula(m=m, u=u, delta=delta, train_risk=train_risk, log_labelings=log_labelings, target=target)

"""Derbeko, El-Yaniv and Meir's explicit bounds: Serfling's inequality, with delta shared out by a prior."""

from typing import Any

from boundlab.bounds.algebra import Value, log
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition, define
from boundlab.bounds.theorems.subgaussian import UNIT_LOSS, serfling
from boundlab.core.vocabulary import Assumes, Status

DERBEKO = Source(
    "derbeko2004",
    ("Philip Derbeko", "Ran El-Yaniv", "Ron Meir"),
    "Explicit Learning Curves for Transduction and Application to Clustering and Compression Algorithms",
    "Journal of Artificial Intelligence Research",
    2004,
)

_CLAIM: dict[str, Any] = {
    "status": Status.PROVED,
    "sources": (DERBEKO,),
    "constants": "recalled, and derived again here from `serfling` and a union bound, for any number of classes",
}


@define(
    **_CLAIM,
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
    **_CLAIM,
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

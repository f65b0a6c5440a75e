"""What counting alone says about a VC class: the realizable upper and lower bounds, and Eq. 61.1 as printed."""

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition
from boundlab.bounds.theorems.class_terms import CONSISTENT, class_bound
from boundlab.core.vocabulary import Assumes, Status

TOLSTIKHIN_LOPEZ_PAZ = Source(
    "tolstikhin2016",
    ("Ilya Tolstikhin", "David Lopez-Paz"),
    "Minimax Lower Bounds for Realizable Transductive Classification",
    "arXiv:1602.03027",
    2016,
)

_UPPER = {
    "assumes": Assumes.REALIZABLE_CLASS,
    "hypotheses": CONSISTENT,
    "conditions": (Condition("u >= m and m + u >= vc_dim", lambda m, u, vc_dim: (u >= m) & (m + u >= vc_dim)),),
    "zero_one_only": True,
    "sources": (TOLSTIKHIN_LOPEZ_PAZ,),
    "constants": "derived here, by Sauer's lemma and a union bound; not compared with the paper's text",
}


@class_bound(**_UPPER)
def realizable_vc(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """The union bound for a realizable VC class.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 2 (d ln(n e / d) + ln(1/delta)) / m,

    because K errors all miss the training set with probability at most exp(-m K / n).

    >>> round(realizable_vc(m=1000, u=1000, delta=0.05, vc_dim=3), 3)
    0.051
    """
    return 2 * (vc_dim * (log((m + u) / vc_dim) + 1) + log(1 / delta)) / m


@class_bound(sense="expectation", **_UPPER)
def realizable_vc_mean(*, m: Value, u: Value, vc_dim: Value) -> Value:
    """The tail of `realizable_vc`, integrated.

    Any learner that picks a hypothesis without a training error has

        E test_risk <= 2 (d ln(n e / d) + 1) / m.

    >>> round(realizable_vc_mean(m=1000, u=1000, vc_dim=3), 3)
    0.047
    """
    return 2 * (vc_dim * (log((m + u) / vc_dim) + 1) + 1) / m


@class_bound(
    assumes=Assumes.WORST_POOL,
    side="lower",
    sense="expectation",
    hypotheses=("the pool is the worst for the learner among those that the class fits", "it may repeat points"),
    conditions=(
        Condition(
            "u >= m >= max(9, vc_dim - 1) and vc_dim >= 2",
            lambda m, u, vc_dim: (u >= m) & (m >= 9) & (m >= vc_dim - 1) & (vc_dim >= 2),
        ),
    ),
    zero_one_only=True,
    sources=(TOLSTIKHIN_LOPEZ_PAZ,),
    constants="published, as a summary of STLC quotes them; the range of sizes was not compared with the paper",
)
def minimax_lower(*, m: Value, u: Value, vc_dim: Value) -> Value:
    """The minimax lower bound for realizable VC classes, on an expectation.

    For every learner there is a realizable pool, in which points may repeat, on which

        E test_risk >= (d - 1) / (16 m).

    It says nothing about any given pool, where the risk may be far smaller.

    >>> minimax_lower(m=100, u=100, vc_dim=9)
    0.005
    """
    return (vc_dim - 1) / (16 * m)


@class_bound(
    assumes=Assumes.FINITE_CLASS,
    status=Status.RATE,
    hypotheses=("the predictor's labeling of all n points is one of G that the unlabeled pool fixes",),
    conditions=(Condition("log_labelings > 0", lambda log_labelings: log_labelings > 0),),
    sources=(sources.CHAPTER, sources.VAPNIK_1998),
    constants="none; the chapter prints an O(.) form, without delta",
)
def growth_rate(*, m: Value, u: Value, train_risk: Value, log_labelings: Value, constant: Value) -> Value:
    """Eq. 61.1 as printed, up to a constant.

        test_risk <= train_risk + c sqrt(n ln G / (m u))

    for all G labelings at once. c depends on delta. Supply it, or measure it with `calibrate`; `growth` has proved
    constants.

    >>> round(growth_rate(m=50, u=150, train_risk=0, log_labelings=10.59, constant=1), 3)
    0.531
    """
    return train_risk + constant * sqrt((m + u) * log_labelings / (m * u))

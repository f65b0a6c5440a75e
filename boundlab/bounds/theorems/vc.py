"""What counting alone says about a VC class.

The realizable upper and lower bounds, Eq. 61.1 as printed, and the inductive bound that transduction is compared with.
"""

import functools

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition, define
from boundlab.bounds.theorems.exact import hypergeometric
from boundlab.bounds.theorems.stlc import CONSISTENT
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Status, Target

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
_GHOST_RATIOS = np.geomspace(1, 256, 57)
_WINDOW = 1.6  # around the best of those ratios
_MAX_EXHAUSTIVE = 8192  # in a wider window, the teeth that whole counts cut in the curve no longer matter


@define(**_UPPER)
def realizable_vc(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """The union bound for a realizable VC class.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 2 (d ln(n e / d) + ln(1/delta)) / m,

    because K errors all miss the training set with probability at most exp(-m K / n).

    >>> round(realizable_vc(m=1000, u=1000, delta=0.05, vc_dim=3), 3)
    0.051
    """
    return 2 * (vc_dim * (log((m + u) / vc_dim) + 1) + log(1 / delta)) / m


@define(sense="expectation", **_UPPER)
def realizable_vc_mean(*, m: Value, u: Value, vc_dim: Value) -> Value:
    """The tail of `realizable_vc`, integrated.

    Any learner that picks a hypothesis without a training error has

        E test_risk <= 2 (d ln(n e / d) + 1) / m.

    >>> round(realizable_vc_mean(m=1000, u=1000, vc_dim=3), 3)
    0.047
    """
    return 2 * (vc_dim * (log((m + u) / vc_dim) + 1) + 1) / m


@define(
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


@define(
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


def _with_ghost(m: Value, delta: Value, train_risk: Value, vc_dim: Value, ghost_size: Value) -> Array:
    log_labelings = np.log(4) + vc_dim * (1 + np.log((m + ghost_size) / vc_dim))
    risk = hypergeometric.formula(m=m, u=ghost_size, delta=delta, train_risk=train_risk, log_labelings=log_labelings)
    return np.asarray(np.maximum(risk, 1 / ghost_size))


@functools.lru_cache(maxsize=1024)
def best_ghost_size(m: float, delta: float, planned_risk: float, vc_dim: float) -> float:
    """The ghost sample, of up to about 400 m points, that gives the least bound at this training risk."""

    def best_of(sizes: Array) -> float:
        return float(sizes[_with_ghost(m, delta, planned_risk, vc_dim, sizes).argmin()])

    rough = best_of(np.round(m * _GHOST_RATIOS))
    low, high = np.ceil(rough / _WINDOW), np.ceil(rough * _WINDOW)
    return best_of(np.arange(low, high + 1) if high - low < _MAX_EXHAUSTIVE else np.geomspace(low, high, 65).round())


@define(
    assumes=Assumes.INDEPENDENT_SAMPLE,
    target=Target.POPULATION_RISK,
    hypotheses=("a binary class of VC dimension d", "ghost_size and planned_risk are chosen before the sample is seen"),
    conditions=(Condition("vc_dim <= m <= 10^12", lambda m, vc_dim: (vc_dim <= m) & (m <= 1e12)),),
    zero_one_only=True,
    counts_errors=True,
    sources=(sources.LEBOEUF,),
    display=r"L \leq \frac{1}{m'} \max \Big\{ 1, \overline{\mathrm{Hyp}} \Big( k, m, \frac{\delta}{4}"
    r" \Big( \frac{d}{e (m + m')} \Big)^d, m + m' \Big) - 1 - k \Big\}, \quad k = m L_m",
)
def inductive_hypergeometric(
    *, m: Value, delta: Value, train_risk: Value, vc_dim: Value, ghost_size: Value = None, planned_risk: Value = 0.0
) -> Value:
    """The inductive VC bound of Leboeuf et al., on the population risk.

    For m independent draws, with probability at least 1 - delta, every hypothesis has

        population_risk <= max(1 / m', hypergeometric(m, u=m', delta, train_risk, G = 4 (e (m + m') / d)^d)),

    where m' is the size of a ghost sample. Unless ghost_size gives it, m' is the best for planned_risk, the
    training risk that was expected beforehand. It is never tuned on train_risk, which the theorem does not allow.

    >>> round(inductive_hypergeometric(m=1000, delta=0.05, train_risk=0.0, vc_dim=10), 4)
    0.0823
    """
    if ghost_size is None:
        ghost_size = np.vectorize(best_ghost_size, otypes=[float])(m, delta, planned_risk, vc_dim)
    return _with_ghost(m, delta, train_risk, vc_dim, ghost_size)

"""The inductive VC bound that transduction is compared with."""

import functools

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value
from boundlab.bounds.statement import Condition, define
from boundlab.bounds.theorems.exact import hypergeometric
from boundlab.core.arrays import Array
from boundlab.core.vocabulary import Assumes, Status, Target

_GHOST_RATIOS = np.geomspace(1, 256, 57)
_WINDOW = 1.6  # around the best of those ratios
_MAX_EXHAUSTIVE = 8192  # in a wider window, the teeth that whole counts cut in the curve no longer matter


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
    status=Status.PROVED,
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

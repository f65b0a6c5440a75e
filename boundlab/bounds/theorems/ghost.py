"""The claims of STLC's Theorems V.1 and IV.2 for the 0/1 loss, by a ghost sample of g test points."""

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.stlc import BY_GHOST_SAMPLE, CONSISTENT
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.counting import log_sauer
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes

_GHOST = {"zero_one_only": True, "sources": (sources.STLC,), "constants": BY_GHOST_SAMPLE}
_SIZES = np.unique(np.outer([1, 3], 2.0 ** np.arange(60)))  # 1, 2, 3, 4, 6, 8, 12, ...
_UPWARD = 1 + 1e-12  # covers the rounding in the logarithm of a count


def _ghost_samples(
    m: Array, u: Array, delta: Array, vc_dim: Value, log_labelings: Value, log_growth: Value
) -> tuple[Array, Array, Array]:
    """Along a new last axis: m, each ghost size g to try, and ln(Pi(m + g) / delta). No split enters."""
    if vc_dim is None and log_labelings is None and log_growth is None:
        raise InputError("A ghost sample needs the size of the class: give vc_dim, log_labelings or log_growth.")
    m, u = np.broadcast_arrays(m[..., None], u[..., None])
    limit = np.minimum(u, 64 * m)
    smaller = _SIZES[: np.searchsorted(_SIZES, limit.max(initial=0))]
    g = np.concatenate([np.minimum(smaller, limit), limit, u], axis=-1)
    count = np.inf if log_labelings is None else log_labelings[..., None]
    if vc_dim is not None:
        count = np.minimum(count, log_sauer(n=m + g, vc_dim=vc_dim[..., None]))
    if log_growth is not None:
        count = np.minimum(count, checks.nonnegative("log_growth", np.vectorize(log_growth, otypes=[float])(m + g)))
    return m, g, (count - np.log(delta[..., None])) * _UPWARD


@define(
    assumes=Assumes.REALIZABLE_CLASS,
    hypotheses=CONSISTENT,
    display=r"L_u \leq \frac{1}{u} \min_g \max \Big\{ J : \sum_{t=0}^g \binom{m + g}{t} \binom{u - g}{J - t}"
    r" < \binom{u}{J} \frac{\Pi(m + g)}{\delta} \Big\}",
    **_GHOST,
)
def vc_ghost(
    *, m: Array, u: Array, delta: Array, vc_dim: Value = None, log_labelings: Value = None, log_growth: Value = None
) -> Value:
    """The claim of STLC's Theorem V.1, computed exactly from a ghost sample.

    With probability at least 1 - delta, every hypothesis without a training error has test_risk <= J / u, where J
    is the largest count with

        sum_{t <= g} C(m + g, t) C(u - g, J - t) / C(u, J) < Pi(m + g) / delta.

    Pi(s) limits the labelings of any s points. It is the least of those given: Sauer's sum for vc_dim,
    exp(log_labelings), and exp(log_growth(s)). g is the best of about 2 log2(64 m) sizes, and g = u gives `pac_mdl`.

    >>> vc_ghost(m=50, u=150, delta=0.05, vc_dim=3)
    0.28
    """
    from boundlab.bounds.numerics.hypergeometric import MAX_POOL, most_unseen

    checks.require("m + u", m + u, m + u <= MAX_POOL, f"be at most {MAX_POOL:g}")
    m, g, level = _ghost_samples(m, u, delta, vc_dim, log_labelings, log_growth)
    return np.vectorize(most_unseen, otypes=[float])(m, u[..., None], g, level).min(axis=-1) / u


@define(
    assumes=Assumes.FINITE_CLASS,
    hypotheses=("the class and b are fixed before the split",),
    display=r"L_u \leq \frac{b m L_m + \ln(\Pi(m + g)/\delta)}{g \ln(1 + (1 - e^{-b}) m/g)}",
    **_GHOST,
)
def vc_relative(
    *,
    m: Array,
    u: Array,
    delta: Array,
    train_risk: Array,
    vc_dim: Value = None,
    log_labelings: Value = None,
    log_growth: Value = None,
    b: Value = 1,
) -> Value:
    """The shape of STLC's Theorem IV.2, a multiple of the training risk plus a fast rate, from a ghost sample.

    With probability at least 1 - delta, for every hypothesis at once,

        test_risk <= (b m train_risk + ln Pi(m + g) + ln(1/delta)) / (g ln(1 + (1 - exp(-b)) m / g)).

    Pi is as in `vc_ghost`. g is the best of the same sizes for a training risk of 0, so no split affects it.

    >>> round(vc_relative(m=1000, u=1000, delta=0.05, train_risk=0.1, vc_dim=3), 4)
    0.2531
    """
    b = checks.positive("b", b)[..., None]
    m, g, level = _ghost_samples(m, u, delta, vc_dim, log_labelings, log_growth)
    rate = g * np.log1p(-np.expm1(-b) * m / g)
    floor, slope = np.broadcast_arrays(level / rate, b * m / rate)
    best = floor.argmin(axis=-1, keepdims=True)
    return floor.min(axis=-1) + np.take_along_axis(slope, best, axis=-1)[..., 0] * train_risk

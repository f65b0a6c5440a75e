"""STLC's theorems with smaller constants. The proofs are in docs/stlc.md."""

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, named, sqrt
from boundlab.bounds.statement import Condition
from boundlab.bounds.theorems.class_terms import BOUNDED, CONSISTENT, class_bound, confidence_term
from boundlab.bounds.theorems.local_rivals import TBK
from boundlab.bounds.theorems.stlc import BY_POOL_RISK, LOCALIZED, vc_fixed_point
from boundlab.core.vocabulary import Assumes, Target

_OURS = {
    "sources": (sources.STLC, TBK),
    "constants": "derived here from Bobkov's inequality, with the proof in docs/stlc.md; not peer reviewed",
}
_REALIZABLE = {"assumes": Assumes.REALIZABLE_CLASS, "hypotheses": CONSISTENT, "zero_one_only": True, **_OURS}


@class_bound(assumes=Assumes.BOUNDED_CLASS, target=Target.SUP_GAP, hypotheses=(BOUNDED,), **_OURS)
def stlc_concentration_sharper(
    *,
    m: Value,
    u: Value,
    delta: Value,
    expected_gap: Value,
    second_moment: Value,
    squared_complexity: Value,
    H_0: Value = 1,
) -> Value:
    """STLC's Theorem IV.1 with smaller constants.

    With k = n / max(m, u), the rest as in `stlc_concentration`, and probability at least 1 - delta,

        sup_h (L_u - L_m) <= expected_gap + 4 k sqrt((2 r + R) x / N) + sqrt(8) k H_0 x / N.

    >>> sizes = dict(m=1000, u=1000, delta=0.05)
    >>> round(stlc_concentration_sharper(**sizes, expected_gap=0, second_moment=1, squared_complexity=0), 3)
    0.636
    """
    confidence, k = confidence_term(m, u, delta), named("k", (m + u) / maximum(m, u))
    spread = 4 * sqrt((2 * second_moment + squared_complexity) * confidence)
    return expected_gap + k * (spread + sqrt(8) * H_0 * confidence)


@class_bound(
    assumes=Assumes.BOUNDED_CLASS,
    hypotheses=LOCALIZED,
    conditions=(Condition("K_0 >= 1", lambda K_0: K_0 >= 1),),
    **_OURS,
)
def stlc_localized_sharper(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    surrogate: Value,
    fixed_point: Value,
    K_0: Value = 2,
    H_0: Value = 1,
) -> Value:
    """STLC's Theorem IV.2 with smaller constants, from peeling without shells.

    With k = n / max(m, u), N = min(m, u), x = ln(1/delta) and probability at least 1 - delta, for every h at once,

        test_risk <= train_risk + max(surrogate / K_0, K_0 (a + sqrt(a^2 + sqrt(8) k H_0 x / (K_0 N)))^2),

    where a = k (sqrt(fixed_point) + 2 sqrt((2 + 2 / (3 K_0)) x / N)).

    >>> round(stlc_localized_sharper(m=10**6, u=10**6, delta=0.05, train_risk=0, surrogate=0, fixed_point=1e-5), 4)
    0.0023
    """
    confidence, k = confidence_term(m, u, delta), named("k", (m + u) / maximum(m, u))
    a = named("a", k * (sqrt(fixed_point) + 2 * sqrt((2 + 2 / (3 * K_0)) * confidence)))
    floor = K_0 * (a + sqrt(a**2 + sqrt(8) * k * H_0 * confidence / K_0)) ** 2
    return train_risk + maximum(surrogate / K_0, floor)


@class_bound(**_REALIZABLE | {"hypotheses": (*CONSISTENT, BY_POOL_RISK)})
def stlc_realizable_sharper(*, m: Value, u: Value, delta: Value, lower_fixed_point: Value) -> Value:
    """STLC's Theorem V.1 with the pool's own fixed point and smaller constants.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 4 (n / u) (sqrt(lower_fixed_point) + sqrt(2 ln(1/delta) / m))^2.

    Only R_m^- is needed, since losses are nonnegative: `bl.local_complexity(...).lower_fixed_point`, with the
    default surrogate.

    >>> round(stlc_realizable_sharper(m=1000, u=9000, delta=0.05, lower_fixed_point=0.003), 3)
    0.078
    """
    return 4 * (m + u) / u * (sqrt(lower_fixed_point) + sqrt(2 * log(1 / delta) / m)) ** 2


@class_bound(conditions=(Condition("m >= vc_dim", lambda m, vc_dim: m >= vc_dim),), **_REALIZABLE)
def stlc_vc_sharper(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """STLC's Theorem V.1 for realizable VC classes, with smaller constants.

    With a = (d ln(m e / d) + ln 2) / m and probability at least 1 - delta, every consistent hypothesis has

        test_risk <= 4 (n / u) (4 sqrt(a) + sqrt(2 ln(1/delta) / m))^2.

    >>> round(stlc_vc_sharper(m=10**4, u=10**4, delta=0.05, vc_dim=3), 3)
    0.446
    """
    return stlc_realizable_sharper.formula(m=m, u=u, delta=delta, lower_fixed_point=vc_fixed_point(m, vc_dim))

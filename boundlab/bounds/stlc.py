"""The bounds of Sharper Transductive Local Complexity (STLC)."""

import math

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log
from boundlab.bounds.statement import Condition, define
from boundlab.core.vocabulary import Assumes, Status

C_0 = math.sqrt(219)


def localization_constants(K_0: Value, H_0: Value) -> tuple[Value, Value]:
    """c_1 and c_2 of Theorem IV.2."""
    d_0 = 4 + 4 * C_0 / 7
    return 8 * K_0 * d_0**2, 1752 * K_0 + 32 * H_0 + C_0


@define(
    assumes=Assumes.REALIZABLE_CLASS,
    status=Status.PROVED,
    hypotheses=("a binary class of VC dimension d fits the whole pool", "the predictor makes no training error"),
    conditions=(Condition("u >= m >= vc_dim >= 2", lambda m, u, vc_dim: (u >= m) & (m >= vc_dim) & (vc_dim >= 2)),),
    zero_one_only=True,
    sources=(sources.STLC,),
    constants="derived here. The form is that of Theorem V.1, whose own constants were not available. "
    "They rest on c_0 = sqrt(219), a reconstruction from a summary of the paper.",
)
def stlc_vc(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """STLC's Theorem V.1 for realizable VC classes, with explicit constants.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 32 c_1 (d ln(m e / d) + ln 2) / m + 2 c_2 ln(1/delta) / m,

    with c_1 and c_2 of Theorem IV.2 at K_0 = 2. For d = 3 and delta = 0.05 it is below 1 only from m = 3,654,305.

    >>> round(stlc_vc(m=1000, u=1000, delta=0.05, vc_dim=3), 2)
    1699.15
    """
    c_1, c_2 = localization_constants(K_0=2, H_0=1)
    return (32 * c_1 * (vc_dim * (log(m / vc_dim) + 1) + log(2)) - 2 * c_2 * log(delta)) / m

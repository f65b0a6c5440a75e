"""The excess risk of ERM over an RKHS ball, from the kernel's spectrum. docs/kernels.md derives the constants."""

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, named
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.class_terms import TWO_EACH, confidence_term
from boundlab.bounds.theorems.local_rivals import TBK
from boundlab.bounds.theorems.spectrum import RECONSTRUCTION
from boundlab.bounds.theorems.stlc import stlc_excess
from boundlab.core.vocabulary import Assumes, Status, Target

_KERNEL_ERM = {
    "assumes": Assumes.KERNEL_BALL,
    "target": Target.EXCESS_RISK,
    "hypotheses": (
        "the predictor minimizes the training risk over an RKHS ball of radius mu",
        "over the ball, the loss lies in [0, L_0] and is L-Lipschitz in the prediction",
        "prediction localization: T_n(f - f*) <= B' L_n(loss_f - loss_f*) for a pool minimizer f* and every f",
    ),
    "conditions": (TWO_EACH,),
    "symbols": {"fixed_point": r"\min_Q r(u, m, Q)"},
}


@define(
    status=Status.PROVED,
    sources=(sources.STLC,),
    constants="derived here from stlc_excess; the paper's c_5 was not available. The proof is for r(u,m,Q) as "
    "kernel_fixed_point defines it, which is a reconstruction, as is c_0 = sqrt(219).",
    **_KERNEL_ERM,
)
def stlc_kernel(
    *,
    m: Value,
    u: Value,
    delta: Value,
    fixed_point: Value,
    radius: Value,
    L_0: Value,
    lipschitz: Value,
    localization: Value,
) -> Value:
    """STLC's Theorem V.2 for ERM over an RKHS ball, with explicit constants.

    With fixed_point = min_Q r(u,m,Q) from `kernel_fixed_point`, and probability at least 1 - delta,

        excess_risk <= L_0 stlc_excess(fixed_point = 2 r*, excess_fixed_point = r*, bernstein = L^2 B' / L_0),

    where r* = 8 max(2, L mu / L_0) min_Q r(u,m,Q). Three events share delta. L_0 or more is vacuous. For the
    squared loss with |f(x) - y| <= M, take L_0 = M^2, lipschitz = 2 M and localization = 1.

    >>> squared_loss = dict(radius=1, L_0=4, lipschitz=4, localization=1)
    >>> round(stlc_kernel(m=10**6, u=10**6, delta=0.05, fixed_point=1e-4, **squared_loss), 1)
    1052.4
    """
    excess_fixed_point = named(r"r^\ast", 8 * maximum(2, lipschitz * radius / L_0) * fixed_point)
    return L_0 * stlc_excess.formula(
        m=m,
        u=u,
        delta=delta,
        fixed_point=2 * excess_fixed_point,
        excess_fixed_point=excess_fixed_point,
        bernstein=named("B", lipschitz**2 * localization / L_0),
    )


@define(
    status=Status.RATE,
    sources=(sources.STLC,),
    constants=f"not available: c_5 depends on K_0, B', L_0, L and mu. {RECONSTRUCTION}",
    **_KERNEL_ERM,
)
def stlc_kernel_rate(*, m: Value, u: Value, delta: Value, fixed_point: Value, constant: Value) -> Value:
    """STLC's Theorem V.2 as printed, up to its constant.

        excess_risk <= c (min_Q r(u,m,Q) + ln(3/delta) / min(m, u)),

    with fixed_point = min_Q r(u,m,Q) from `kernel_fixed_point`. Supply c, or measure it with `calibrate`.

    >>> round(stlc_kernel_rate(m=50, u=150, delta=0.05, fixed_point=0.2, constant=1), 3)
    0.282
    """
    return constant * (fixed_point + confidence_term(m, u, delta, events=3))


@define(
    status=Status.RATE,
    sources=(TBK, sources.STLC),
    constants="not available: Corollary 15 has no number for c_L. The form is that of Corollaries 14 and 15 "
    "together, as a summary of the STLC paper restates it.",
    **_KERNEL_ERM,
)
def tbk_kernel_rate(
    *, m: Value, u: Value, delta: Value, train_fixed_point: Value, test_fixed_point: Value, constant: Value
) -> Value:
    """The kernel corollary of Tolstikhin, Blanchard and Kloft, up to a constant.

        excess_risk <= c ((n / u) r_m + (n / m) r_u + ln(2/delta) (1/m + 1/u)),

    where r_p = min_Q (Q / p + sqrt(tail(Q) / p)) for a kernel scaled to k(x, x) <= 1: half the minimum of
    r(p,p,Q). The paper starts the tail one eigenvalue earlier, which adds at most 1/p and goes into c.

    >>> round(tbk_kernel_rate(m=50, u=150, delta=0.05, train_fixed_point=0.12, test_fixed_point=0.06, constant=1), 3)
    0.498
    """
    return constant * ((m + u) * (train_fixed_point / u + test_fixed_point / m) + log(2 / delta) * (1 / m + 1 / u))

"""The bounds of Sharper Transductive Local Complexity (STLC), and then the same theorems with smaller constants.

docs/stlc.md says what is reconstructed, and has the proofs of the smaller constants. The other bounds for a class
take their hypotheses and terms from here.
"""

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, minimum, named, ratio, sqrt
from boundlab.bounds.statement import Condition, define
from boundlab.core.vocabulary import Assumes, Status, Target

TWO_EACH = Condition("m, u >= 2", lambda m, u: (m >= 2) & (u >= 2))
CONSISTENT = ("a binary class fits the whole pool", "the predictor makes no training error")
BOUNDED = "|h| <= H_0 and T_n(h) <= second_moment for every h, where T_n is the pool mean of the square"
BERNSTEIN = "T_n(g) <= B L_n(g) for every excess loss g over a pool minimizer, with B = bernstein"
_LOCALIZED = (
    "|h| <= H_0 and T_n(h) <= surrogate for every h",
    "fixed_point is that of a sub-root majorant of the local complexities of the class and of its squares, "
    "with the zero function added",
)
_BY_POOL_RISK = "the fixed point is that of the losses localized by their pool risk, the default surrogate"
_TWO_MAJORANTS = (
    "fixed_point is that of a sub-root majorant of the local complexities of the loss differences g_1 - g_2 and of "
    "their squares, localized by 2 B (L_n(g_1) + L_n(g_2))",
    "excess_fixed_point is that of such a majorant for the excess losses g, localized by B L_n(g)",
)
_RESTS_ON_C_0 = "They rest on c_0 = sqrt(219), a reconstruction from a summary of the paper."
_ABOVE_ONE = Condition("K_0 > 1", lambda K_0: K_0 > 1)
_VC_SIZES = Condition("u >= m >= vc_dim >= 2", lambda m, u, vc_dim: (u >= m) & (m >= vc_dim) & (vc_dim >= 2))
_SHARPER = {
    "sources": (sources.STLC, sources.TBK),
    "constants": "derived here from Bobkov's inequality, with the proof in docs/stlc.md; not peer reviewed",
}
BY_GHOST_SAMPLE = "derived here by a ghost sample, not the paper's, with the proof in docs/stlc.md; not peer reviewed"
_BY_MARTINGALE = "derived here by a martingale, not the paper's, with the proof in docs/stlc.md; not peer reviewed"


def smaller_side(m: Value, u: Value) -> Value:
    return named("N", minimum(m, u))


def confidence_term(m: Value, u: Value, delta: Value, events: int = 1) -> Value:
    """x / N, where so many events of probability exp(-x) share delta."""
    return log(events / delta) / smaller_side(m, u)


def localization_constants(K_0: Value, H_0: Value) -> tuple[Value, Value]:
    """c_1 and c_2 of Theorem IV.2."""
    c_0 = named("c_0", sqrt(219))
    d_0 = 4 + 4 * c_0 / 7
    return named("c_1", 8 * d_0**2 * K_0), named("c_2", 1752 * K_0 + 32 * H_0 + c_0)


def _remainder(fixed_point: Value, confidence: Value, K_0: Value, H_0: Value) -> Value:
    c_1, c_2 = localization_constants(K_0, H_0)
    return c_1 * fixed_point + c_2 * confidence


@define(
    assumes=Assumes.BOUNDED_CLASS,
    target=Target.SUP_GAP,
    hypotheses=(BOUNDED,),
    conditions=(TWO_EACH,),
    sources=(sources.STLC,),
    constants="reconstructed from a summary of the paper. The inequality follows from stlc_concentration_sharper.",
)
def stlc_concentration(
    *,
    m: Value,
    u: Value,
    delta: Value,
    expected_gap: Value,
    second_moment: Value,
    squared_complexity: Value,
    H_0: Value = 1,
) -> Value:
    """STLC's Theorem IV.1: the supremum of the test-train gap concentrates.

    With N = min(m, u), x = ln(1/delta) and probability at least 1 - delta,

        sup_h (L_u - L_m) <= expected_gap + sqrt(219 (r + R) x / N) + 16 H_0 x / N,

    where r = second_moment, and R = squared_complexity is R_N^+ of the squares. expected_gap is any upper bound on
    E sup_h (L_u - L_m). `bl.local_complexity` gives all three, with the zero function added to the class: its
    expected_gap is E max(0, sup_h (L_u - L_m)).

    >>> round(stlc_concentration(m=1000, u=1000, delta=0.05, expected_gap=0, second_moment=1, squared_complexity=0), 3)
    0.858
    """
    confidence = confidence_term(m, u, delta)
    return expected_gap + sqrt(219 * (second_moment + squared_complexity) * confidence) + 16 * H_0 * confidence


@define(
    assumes=Assumes.BOUNDED_CLASS,
    hypotheses=_LOCALIZED,
    conditions=(TWO_EACH, _ABOVE_ONE),
    sources=(sources.STLC,),
    constants=f"as a summary of the paper gives them; the display is reconstructed. {_RESTS_ON_C_0}",
)
def stlc_localized(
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
    """STLC's Theorem IV.2: the gap of each function, localized by a surrogate of its second moment.

    With N = min(m, u) and probability at least 1 - delta, for every h at once,

        test_risk <= train_risk + surrogate / K_0 + c_1 fixed_point + c_2 ln(1/delta) / N,

    where c_1 = 8 K_0 (4 + 4 c_0 / 7)^2 and c_2 = 1752 K_0 + 32 H_0 + c_0. For 0/1 losses the pool risk is a surrogate.

    >>> round(stlc_localized(m=10**6, u=10**6, delta=0.05, train_risk=0, surrogate=0, fixed_point=1e-5), 4)
    0.0355
    """
    return train_risk + surrogate / K_0 + _remainder(fixed_point, confidence_term(m, u, delta), K_0, H_0)


@define(
    assumes=Assumes.BERNSTEIN_CLASS,
    target=Target.EXCESS_RISK,
    hypotheses=("losses in [0, L_0]", BERNSTEIN, "the predictor minimizes the training risk", *_TWO_MAJORANTS),
    conditions=(TWO_EACH, _ABOVE_ONE),
    sources=(sources.STLC,),
    constants=f"derived here from Theorem IV.2; the paper's c_Delta and c_3 were not available. {_RESTS_ON_C_0}",
)
def stlc_excess(
    *,
    m: Value,
    u: Value,
    delta: Value,
    fixed_point: Value,
    excess_fixed_point: Value,
    bernstein: Value,
    K_0: Value = 2,
    L_0: Value = 1,
) -> Value:
    """STLC's Theorem IV.4: the excess test risk of ERM.

    Three events share delta, so x = ln(3/delta). With N = min(m, u) and probability at least 1 - delta,

        excess_risk <= c_1 r + c_2 x / N + (8 B / K_0) (c_1' r* + c_2' x / N).

    r = fixed_point is for the loss differences and r* = excess_fixed_point for the excess losses: see
    `bl.local_complexity`. c_1 and c_2 are those of `stlc_localized`, and c_1', c_2' the same at max(2 B, 2) for K_0.

    >>> round(stlc_excess(m=10**6, u=10**6, delta=0.05, fixed_point=1e-5, excess_fixed_point=1e-5, bernstein=1), 3)
    0.197
    """
    confidence = confidence_term(m, u, delta, events=3)
    differences = _remainder(fixed_point, confidence, K_0, L_0)
    minimizers = _remainder(excess_fixed_point, confidence, 2 * maximum(bernstein, 1), L_0)
    return differences + 8 * bernstein / K_0 * minimizers


_THEOREM_V_1 = {
    "assumes": Assumes.REALIZABLE_CLASS,
    "hypotheses": CONSISTENT,
    "zero_one_only": True,
    "sources": (sources.STLC,),
    "constants": f"derived here, for the form of Theorem V.1; the paper's own were not available. {_RESTS_ON_C_0}",
}


@define(
    conditions=(Condition("u >= m >= 2", lambda m, u: (u >= m) & (m >= 2)),),
    **_THEOREM_V_1 | {"hypotheses": (*CONSISTENT, _BY_POOL_RISK)},
)
def stlc_realizable(*, m: Value, u: Value, delta: Value, fixed_point: Value) -> Value:
    """STLC's Theorem V.1 with the fixed point of the pool itself, from `bl.local_complexity`.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 2 c_1 fixed_point + 2 c_2 ln(1/delta) / m,

    with c_1 and c_2 of Theorem IV.2 at K_0 = 2. At delta = 0.05 the last term alone exceeds 1 below m = 21,275.
    The fixed point must come from the default surrogate: a larger one gives a smaller value, which proves nothing here.

    >>> round(stlc_realizable(m=21_275, u=10**5, delta=0.05, fixed_point=0), 5)
    0.99998
    """
    return 2 * _remainder(fixed_point, log(1 / delta) / m, K_0=2, H_0=1)


@define(conditions=(_VC_SIZES,), **_THEOREM_V_1)
def stlc_vc(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """STLC's Theorem V.1 for realizable VC classes, with explicit constants.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= 32 c_1 (d ln(m e / d) + ln 2) / m + 2 c_2 ln(1/delta) / m,

    with c_1 and c_2 of Theorem IV.2 at K_0 = 2. For d = 3 and delta = 0.05 it is below 1 only from m = 3,654,305.

    >>> round(stlc_vc(m=1000, u=1000, delta=0.05, vc_dim=3), 2)
    1699.15
    """
    fixed_point = 16 * (vc_dim * (log(m / vc_dim) + 1) + log(2)) / m
    return stlc_realizable.formula(m=m, u=u, delta=delta, fixed_point=fixed_point)


@define(
    conditions=(_VC_SIZES,),
    **_THEOREM_V_1 | {"status": Status.RATE, "constants": "not available; one constant stands for the paper's two"},
)
def stlc_vc_rate(*, m: Value, u: Value, delta: Value, vc_dim: Value, constant: Value) -> Value:
    """STLC's Theorem V.1 as printed, up to a constant.

        test_risk <= c (d ln(m e / d) + ln(1/delta)) / m

    for every hypothesis without a training error. Supply c, or measure it with `calibrate`.

    >>> round(stlc_vc_rate(m=100, u=100, delta=0.05, vc_dim=3, constant=1), 3)
    0.165
    """
    return constant * (vc_dim * (log(m / vc_dim) + 1) + log(1 / delta)) / m


@define(assumes=Assumes.BOUNDED_CLASS, target=Target.SUP_GAP, hypotheses=(BOUNDED,), **_SHARPER)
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


@define(
    assumes=Assumes.BOUNDED_CLASS,
    hypotheses=_LOCALIZED,
    conditions=(Condition("K_0 >= 1", lambda K_0: K_0 >= 1),),
    **_SHARPER,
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


@define(
    assumes=Assumes.BOUNDED_CLASS,
    target=Target.SUP_GAP,
    hypotheses=("0 <= h <= H_0 and T_n(h) <= second_moment for every h, where T_n is the pool mean of the square",),
    sources=(sources.STLC,),
    constants=_BY_MARTINGALE,
)
def stlc_concentration_losses(
    *, m: Value, u: Value, delta: Value, expected_gap: Value, second_moment: Value, H_0: Value = 1
) -> Value:
    """STLC's Theorem IV.1 for nonnegative losses, where it needs no class of squares.

    With Q = 1/m + 1/u, S = n / ((n - 1/2) (1 - 1 / (2 max(m, u)))) and probability at least 1 - delta,

        sup_h (L_u - L_m) <= expected_gap + sqrt(2 Q ln(1/delta) min(second_moment n / u, S H_0^2 / 4)).

    It is false for functions of both signs, such as excess losses: those need `stlc_concentration_sharper`.

    >>> round(stlc_concentration_losses(m=1000, u=1000, delta=0.05, expected_gap=0, second_moment=1), 4)
    0.0548
    """
    S = named("S", (m + u) / ((m + u - ratio(1, 2)) * (1 - 1 / (2 * maximum(m, u)))))
    variance = minimum(second_moment * (m + u) / u, S * H_0**2 / 4)
    return expected_gap + sqrt(2 * named("Q", 1 / m + 1 / u) * variance * log(1 / delta))


@define(**_THEOREM_V_1 | {"hypotheses": (*CONSISTENT, _BY_POOL_RISK), "constants": _BY_MARTINGALE})
def stlc_realizable_sharper(*, m: Value, u: Value, delta: Value, lower_fixed_point: Value) -> Value:
    """STLC's Theorem V.1 with the pool's own fixed point and smaller constants.

    With probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= (n / u) (2 sqrt(lower_fixed_point) + sqrt(2 ln(1/delta) / m))^2.

    Only R_m^- is needed, since losses are nonnegative: `bl.local_complexity(...).lower_fixed_point`, with the
    default surrogate.

    >>> round(stlc_realizable_sharper(m=1000, u=9000, delta=0.05, lower_fixed_point=0.003), 4)
    0.0388
    """
    return (m + u) / u * (2 * sqrt(lower_fixed_point) + sqrt(2 * log(1 / delta) / m)) ** 2


@define(
    conditions=(Condition("m >= vc_dim", lambda m, vc_dim: m >= vc_dim),),
    **_THEOREM_V_1 | {"constants": BY_GHOST_SAMPLE},
)
def stlc_vc_sharper(*, m: Value, u: Value, delta: Value, vc_dim: Value) -> Value:
    """STLC's Theorem V.1 for realizable VC classes, with smaller constants.

    With g = min(m, u) and probability at least 1 - delta, every hypothesis without a training error has

        test_risk <= (d ln((m + g) e / d) + ln(1/delta)) / (g ln(1 + m / g)).

    For u >= m that is the paper's form, (d ln(2 m e / d) + ln(1/delta)) / (m ln 2). `vc_ghost` is the exact version.

    >>> round(stlc_vc_sharper(m=50, u=150, delta=0.05, vc_dim=3), 3)
    0.477
    """
    g = named("g", minimum(m, u))
    return (vc_dim * (log((m + g) / vc_dim) + 1) + log(1 / delta)) / (g * log(1 + m / g))

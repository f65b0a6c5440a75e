"""The local-complexity bounds that came before STLC: Yang's TLC, and those of Tolstikhin, Blanchard and Kloft."""

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, named, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.stlc import BERNSTEIN, BOUNDED, TWO_EACH, confidence_term, smaller_side
from boundlab.core.vocabulary import Assumes, Status, Target

TLC = Source(
    "yang2023tlc",
    ("Yingzhen Yang",),
    "Improved Generalization Bounds for Transductive Learning by Transductive Local Complexity and Its Applications",
    "arXiv:2309.16858",
    2023,
)

_TBK_GAP = {
    "assumes": Assumes.BOUNDED_CLASS,
    "target": Target.SUP_GAP,
    "hypotheses": ("losses in [0, 1], with pool variances of at most `variance`",),
    "sources": (sources.TBK,),
    "constants": "published for L_n - L_m; the factor n / u carries them to the test set",
}
_ERM = {
    "assumes": Assumes.BERNSTEIN_CLASS,
    "target": Target.EXCESS_RISK,
    "hypotheses": ("losses in [0, 1]", BERNSTEIN, "the predictor minimizes the training risk"),
}


def _tlc_confidence(m: Value, u: Value, delta: Value, events: int) -> Value:
    """x / N_d. Each event fails with exp(-x) + d, and those two get equal shares of delta."""
    return named("t", confidence_term(m, u, delta, 2 * events) * log(8 * events * smaller_side(m, u) / delta) / log(2))


@define(
    assumes=Assumes.BOUNDED_CLASS,
    target=Target.SUP_GAP,
    hypotheses=(BOUNDED,),
    conditions=(TWO_EACH,),
    sources=(TLC,),
    constants="as a third-party note quotes them. The inequality also follows from stlc_concentration_sharper.",
)
def tlc_concentration(
    *,
    m: Value,
    u: Value,
    delta: Value,
    expected_gap: Value,
    second_moment: Value,
    squared_complexity: Value,
    H_0: Value = 1,
) -> Value:
    """TLC's concentration of the supremum gap, with the log2 factor that STLC removes.

    The theorem fails with probability exp(-x) + d; here each is delta / 2. With t = x log2(4 N / d) / N,

        sup_h (L_u - L_m) <= expected_gap + 4 sqrt(10 r t) + 4 sqrt(2 R t) + 4 max(H_0^2, 8) t,

    where expected_gap, N, r and R are as in `stlc_concentration`.

    >>> round(tlc_concentration(m=10**5, u=10**5, delta=0.05, expected_gap=0, second_moment=1, squared_complexity=0), 3)
    0.404
    """
    t = _tlc_confidence(m, u, delta, events=1)
    spread = 4 * sqrt(10 * second_moment * t) + 4 * sqrt(2 * squared_complexity * t)
    return expected_gap + spread + 4 * maximum(H_0**2, 8) * t


@define(
    status=Status.RATE,
    conditions=(TWO_EACH,),
    sources=(TLC,),
    constants="not available; one constant stands for the paper's three, and depends on B",
    **_ERM,
)
def tlc_excess_rate(
    *, m: Value, u: Value, delta: Value, fixed_point: Value, excess_fixed_point: Value, constant: Value
) -> Value:
    """TLC's excess test risk of ERM, up to a constant.

        excess_risk <= c (fixed_point + excess_fixed_point + x log2(4 N / d) / N),

    with the fixed points of `stlc_excess`. The theorem fails with 3 exp(-x) + 3 d; here exp(-x) = d = delta / 6.

    >>> round(tlc_excess_rate(m=1000, u=1000, delta=0.05, fixed_point=0, excess_fixed_point=0, constant=1), 4)
    0.0904
    """
    return constant * (fixed_point + excess_fixed_point + _tlc_confidence(m, u, delta, events=3))


@define(**_TBK_GAP)
def tbk_subgaussian(*, m: Value, u: Value, delta: Value, expected_gap: Value, variance: Value) -> Value:
    """The sub-Gaussian bound on the supremum gap of Tolstikhin, Blanchard and Kloft (Theorems 1 and 5).

    With probability at least 1 - delta,

        sup_h (L_u - L_m) <= expected_gap + (n / u) 2 sqrt(2 n variance ln(1/delta)) / m,

    where expected_gap is as in `stlc_concentration`.

    >>> round(tbk_subgaussian(m=1000, u=1000, delta=0.05, expected_gap=0, variance=0.25), 3)
    0.219
    """
    return expected_gap + 2 * (m + u) / u * sqrt(2 * (m + u) * variance * log(1 / delta)) / m


@define(**_TBK_GAP)
def tbk_talagrand(*, m: Value, u: Value, delta: Value, iid_complexity: Value, variance: Value) -> Value:
    """The Talagrand-type bound on the supremum gap of Tolstikhin, Blanchard and Kloft (Theorem 2).

    With x = ln(1/delta) and probability at least 1 - delta,

        sup_h (L_u - L_m) <= (n / u) (E + sqrt(2 (variance + 2 E) x / m) + x / (3 m)),

    where E = iid_complexity is the expected supremum of L_n - L_m for m draws with replacement.

    >>> round(tbk_talagrand(m=1000, u=1000, delta=0.05, iid_complexity=0.05, variance=0.25), 3)
    0.194
    """
    x = log(1 / delta)
    return (m + u) / u * (iid_complexity + sqrt(2 * (variance + 2 * iid_complexity) * x / m) + x / (3 * m))


@define(**_TBK_GAP)
def tbk_uniform(*, m: Value, u: Value, delta: Value, iid_complexity: Value, variance: Value) -> Value:
    """Theorem 6 of Tolstikhin, Blanchard and Kloft: `tbk_talagrand` with its terms apart.

    With x = ln(1/delta) and probability at least 1 - delta,

        sup_h (L_u - L_m) <= (n / u) (2 iid_complexity + sqrt(2 variance x / m) + 4 x / (3 m)).

    >>> round(tbk_uniform(m=1000, u=1000, delta=0.05, iid_complexity=0.05, variance=0.25), 3)
    0.285
    """
    x = log(1 / delta)
    return (m + u) / u * (2 * iid_complexity + sqrt(2 * variance * x / m) + 4 * x / (3 * m))


@define(sources=(sources.TBK,), **_ERM)
def tbk_excess(
    *, m: Value, u: Value, delta: Value, train_fixed_point: Value, test_fixed_point: Value, bernstein: Value
) -> Value:
    """The excess test risk of ERM by the sub-Gaussian inequality of Tolstikhin, Blanchard and Kloft (Corollary 13).

    Two events share delta, so x = ln(2/delta). With probability at least 1 - delta,

        excess_risk <= (n / u) A_m + (n / m) A_u,    A_p = 51 r_p / B + 17 B x n / p^2,

    where r_p is the fixed point of a sub-root majorant of B R_p^- for the excess losses, localized by T_n.

    >>> round(tbk_excess(m=10**4, u=10**4, delta=0.05, train_fixed_point=1e-3, test_fixed_point=1e-3, bernstein=1), 3)
    0.254
    """

    def on_pool(p: Value, fixed_point: Value) -> Value:
        return 51 * fixed_point / bernstein + 17 * bernstein * log(2 / delta) * (m + u) / p**2

    return (m + u) * (named("A_m", on_pool(m, train_fixed_point)) / u + named("A_u", on_pool(u, test_fixed_point)) / m)


@define(
    sources=(sources.TBK,), constants="published; a factor K that Corollary 14 does not define is read as 1", **_ERM
)
def tbk_excess_talagrand(
    *, m: Value, u: Value, delta: Value, train_fixed_point: Value, test_fixed_point: Value, bernstein: Value
) -> Value:
    """The excess test risk of ERM by the Talagrand inequality of Tolstikhin, Blanchard and Kloft (Corollary 14).

    As `tbk_excess`, with A_p = 901 r_p / B + x (16 + 25 B) / (3 p), and r_p for p draws with replacement.

    >>> sizes = dict(m=10**4, u=10**4, delta=0.05)
    >>> round(tbk_excess_talagrand(**sizes, train_fixed_point=1e-3, test_fixed_point=1e-3, bernstein=1), 3)
    3.624
    """

    def on_pool(p: Value, fixed_point: Value) -> Value:
        return 901 * fixed_point / bernstein + log(2 / delta) * (16 + 25 * bernstein) / (3 * p)

    return (m + u) * (named("A_m", on_pool(m, train_fixed_point)) / u + named("A_u", on_pool(u, test_fixed_point)) / m)

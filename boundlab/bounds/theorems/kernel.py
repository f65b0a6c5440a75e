"""The excess risk of ERM over an RKHS ball.

docs/kernel-proof.md derives the constants that come from the kernel's spectrum, and the smaller ones for least squares.
"""

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, named
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.spectrum import RECONSTRUCTION
from boundlab.bounds.theorems.stlc import TWO_EACH, confidence_term, stlc_excess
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
_TINY = np.finfo(float).tiny


@define(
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
    sources=(sources.TBK, sources.STLC),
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


@define(
    assumes=Assumes.KERNEL_BALL,
    target=Target.EXCESS_RISK,
    hypotheses=(
        "the predictor minimizes the squared training loss over an RKHS ball of radius mu, exactly",
        "the ridge l, and with it the noise vectors, are fixed before the split",
    ),
    sources=(sources.STLC,),
    constants="derived here, and not peer reviewed; docs/kernel-proof.md has the proof. Only the setting, and the "
    "split into a head and a tail, are those of Theorem V.2.",
    display=r"L_u - \min_h L_u \leq \min\left\{\frac{n}{u} (D^2 + 2 a D),\ \left(1 + \frac{2 m}{u}\right)^2 "
    r"\frac{a^2}{c}\right\} + k_u \left(\frac{m a}{u}\right)^2 + 4 (l - l^\ast)_+ \mu^2",
)
def stlc_kernel_sharper(
    *,
    m: Value,
    u: Value,
    delta: Value,
    radius: Value,
    ridge: Value,
    train_distortion: Value,
    test_distortion: Value,
    noise_trace: Value,
    noise_top: Value,
    noise_max: Value,
    noise_frobenius: Value = None,
    noise_fourth: Value = None,
    pool_ridge: Value = 0,
    fit_ridge: Value = 0,
    curvature: Value = 0,
) -> Value:
    """The excess risk of least squares over an RKHS ball: Theorem V.2's setting, with small constants.

    Let C_S be the mean of phi phi' over a set S, l = ridge, A = C_n + l I, and r = m / u. The pool's minimizer has
    residuals e_i and meets the radius mu at the ridge l* = pool_ridge; the fit meets it at lh = fit_ridge. The noise
    vectors z_i are A^-1/2 e_i phi_i, less their pool mean. With probability at least 1 - delta their training mean
    has a norm of at most a, by the lesser of Bousquet's and Cantelli's inequalities, and then

        excess_risk <= min((1 + r) (D^2 + 2 a D), (1 + 2 r)^2 a^2 / c) + k_u r^2 a^2 + 4 (l - l*)_+ mu^2,

    with D = k_m a / 2 + sqrt(k_m^2 a^2 / 4 + 4 k_m (l - l*/2 - lh/2)_+ mu^2). The distortions k_m and k_u are the
    largest eigenvalues of A relative to C_m + l I and to C_u + l I. The curvature c is the least eigenvalue of
    2 (1 + r) C_m - C_u + (r l* + (1 + r) lh) I relative to A, or 0 to leave that form out. The value can be lower
    than this display, since it also trades each quadratic term against |f - f*| <= 2 mu.

    noise_trace, noise_top and noise_frobenius are the trace, the largest eigenvalue and the Frobenius norm of the
    pool mean of z z'; noise_max is the largest |z_i|, and noise_fourth the mean of |z_i|^4. Upper bounds on these and
    on the distortions will do, as will lower bounds on l*, lh and c. So a range of the targets can stand in for the
    test labels. `check` computes both versions, and `boundlab spectrum` the one without labels.

    >>> noise = dict(noise_trace=1, noise_top=0.5, noise_max=2)
    >>> fit = dict(radius=1, ridge=0.1, pool_ridge=0.1, fit_ridge=0.1, train_distortion=1.1, test_distortion=1.1)
    >>> round(stlc_kernel_sharper(m=1000, u=1000, delta=0.05, **noise, **fit), 4)
    0.0124
    """
    frobenius = np.sqrt(noise_top * noise_trace) if noise_frobenius is None else noise_frobenius
    fourth = noise_max**2 * noise_trace if noise_fourth is None else noise_fourth
    a = np.minimum(
        _by_bousquet(m, u, delta, noise_trace, noise_top, noise_max),
        _by_cantelli(m, u, delta, noise_trace, frobenius, fourth),
    )
    r, diameter_squared = m / u, 4 * radius**2

    # The fit's test risk less that of the pool's minimizer.
    pull = train_distortion * a / 2
    unmatched = np.maximum(0, ridge - (pool_ridge + fit_ridge) / 2)
    distance = pull + np.sqrt(pull**2 + train_distortion * unmatched * diameter_squared)
    first_form = (1 + r) * (distance**2 + 2 * a * distance)
    gain, price = ((1 + 2 * r) * a) ** 2, diameter_squared * ridge
    second_form = _over(gain, curvature)
    matched = (2 + 3 * r) / train_distortion - (1 + r)  # the curvature if both ridges were l
    deficit = np.maximum(0, 1 + 2 * r - (r * pool_ridge + (1 + r) * fit_ridge) / ridge)
    padded_form = _padded(gain, free=matched - deficit, most=matched, price=price)

    # The pool's minimizer against the best function on the test set.
    oracle = _padded(test_distortion * (r * a) ** 2, free=pool_ridge / ridge, most=1, price=price)
    return np.minimum(first_form, np.minimum(second_form, padded_form)) + oracle


def _padded(gain: Value, *, free: Value, most: Value, price: Value) -> Value:
    """The least of gain / c + price (c - free)_+ over 0 < c <= most."""
    best = np.minimum(most, np.maximum(np.maximum(free, _TINY), np.sqrt(gain / price)))
    return _over(gain, best) + price * np.maximum(0, best - free)


def _over(gain: Value, curvature: Value) -> Value:
    with np.errstate(over="ignore"):
        return np.where(curvature > 0, gain / np.maximum(curvature, _TINY), np.inf)


def _by_bousquet(m: Value, u: Value, delta: Value, trace: Value, top: Value, largest: Value) -> Value:
    """The training sum is minus the test sum, so the smaller side counts."""
    draws, x = np.minimum(m, u), np.log(1 / delta)
    mean = np.sqrt(draws * trace)
    return np.minimum(mean + np.sqrt(2 * x * (draws * top + 2 * largest * mean)) + largest * x / 3, draws * largest) / m


def _by_cantelli(m: Value, u: Value, delta: Value, trace: Value, frobenius: Value, fourth: Value) -> Value:
    """From the mean and the variance of the squared norm of the training sum, drawn without replacement."""
    n = m + u
    one_each = m / n * u / (n - 1)  # the chance that one given point is labeled and another is not
    two_each = one_each * (m - 1) / np.maximum(n - 2, 1) * (u - 1) / np.maximum(n - 3, 1)
    # A negative coefficient is dropped, so that upper bounds on the moments give an upper bound.
    variance = (
        np.maximum(0, one_each - 6 * two_each) * n * fourth
        + np.maximum(0, two_each - one_each**2) * (n * trace) ** 2
        + 2 * two_each * (n * frobenius) ** 2
    )
    return np.sqrt(one_each * n * trace + np.sqrt(variance) * np.sqrt((1 - delta) / delta)) / m

"""El-Yaniv and Pechyony's transductive Rademacher bounds. docs/margins.md proves them."""

from typing import Any

from boundlab.bounds.algebra import Value, exp, log, maximum, minimum, named, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.subgaussian import UNIT_LOSS
from boundlab.core.margins import margin_price
from boundlab.core.vocabulary import Assumes

EL_YANIV_PECHYONY = Source(
    "elyaniv2009",
    ("Ran El-Yaniv", "Dmitry Pechyony"),
    "Transductive Rademacher Complexity and its Applications",
    "Journal of Artificial Intelligence Research",
    2009,
)

_CLAIM: dict[str, Any] = {
    "sources": (EL_YANIV_PECHYONY,),
    "constants": "proved in docs/margins.md, which needs only 1/2 in place of c_0",
}


@define(
    **_CLAIM,
    assumes=Assumes.FINITE_CLASS,
    hypotheses=(UNIT_LOSS, "the class is fixed by the unlabeled pool; it need not be finite"),
)
def rademacher(*, m: Value, u: Value, delta: Value, train_risk: Value, complexity: Value) -> Value:
    """The transductive Rademacher bound.

    With probability at least 1 - delta, for a whole class at once,

        test_risk <= train_risk + complexity + c_0 Q sqrt(min(m, u)) + sqrt(S Q ln(1/delta) / 2),

    with Q = 1/m + 1/u, c_0 = sqrt(32 ln(4e) / 3) and S = n / ((n - 1/2) (1 - 1 / (2 max(m, u)))). `complexity` is
    at least Q E sup_h sum_i s_i loss_i(h), where s_i is +1 or -1 with probability m u / n^2 each, and else 0.
    A sampled estimate is no such bound. For G labelings, sqrt(Q ln G) is one; `check` and `compare` use it.

    >>> round(rademacher(m=1000, u=9000, delta=0.05, train_risk=0.0, complexity=0.1), 3)
    0.318
    """
    Q, c_0 = named("Q", 1 / m + 1 / u), named("c_0", sqrt(32 * log(4 * exp(1)) / 3))
    return train_risk + complexity + c_0 * Q * sqrt(minimum(m, u)) + _concentration(m, u, log(1 / delta))


def _concentration(m: Value, u: Value, x: Value) -> Value:
    """How far the supremum of the gap can lie above its mean, but for a chance of exp(-x)."""
    n, Q, larger = m + u, named("Q", 1 / m + 1 / u), maximum(m, u)
    S = named("S", 4 * n * larger / ((2 * n - 1) * (2 * larger - 1)))
    return sqrt(S * Q * x / 2)


@define(
    **_CLAIM,
    assumes=Assumes.LINEAR_SCORES,
    hypotheses=("two classes", "the unlabeled pool fixes U and the margin"),
    zero_one_only=True,
)
def rademacher_spectral(
    *, m: Value, u: Value, delta: Value, ramp_risk: Value, frobenius: Value, margin: Value = 1
) -> Value:
    """The Rademacher bound for scores that are linear in the labels, such as label spreading's.

    Let the scores be U a, where a is +1 or -1 on the labeled points and 0 elsewhere. The error of their signs obeys
    `rademacher`, with ramp_risk, the labeled points' mean of clip(1 - y score / margin, 0, 1), as the training risk and

        complexity = frobenius sqrt(2 / u) / margin.

    `frobenius` is the root of the sum of U's squared entries. Its squared eigenvalues may add up to less, unless U
    is normal. For spreading, U = (1 - alpha) (I - alpha S)^-1, which is symmetric.

    >>> round(rademacher_spectral(m=5000, u=5000, delta=0.05, ramp_risk=0.05, frobenius=4, margin=0.5), 3)
    0.377
    """
    complexity = frobenius * sqrt(2 / u) / margin
    return rademacher.formula(m=m, u=u, delta=delta, train_risk=ramp_risk, complexity=complexity)


@define(
    sources=(EL_YANIV_PECHYONY,),
    constants="derived here, and not peer reviewed; docs/margins.md has the proof",
    assumes=Assumes.KERNEL_SCORES,
    hypotheses=("the unlabeled pool fixes the kernel", "the ratios radius / margin are listed before the split"),
    zero_one_only=True,
    display=r"L_u \leq L_m^\gamma + \kappa_C \frac{\mu}{\gamma} \sqrt{2 Q\, \mathrm{tr}(K/n)} + \frac{\sqrt{Q}}{2} + "
    r"\sqrt{\frac{S Q \ln(J/\delta)}{2}}, \quad Q = \frac{1}{m} + \frac{1}{u}",
)
def rademacher_margin(
    *,
    m: Value,
    u: Value,
    delta: Value,
    ramp_risk: Value,
    radius: Value,
    trace: Value,
    margin: Value = 1,
    classes: Value = 2,
    margins_tried: Value = 1,
) -> Value:
    """The margin bound for scores in an RKHS ball, such as those of an SVM, a TSVM or label spreading.

    With two classes, one score f of norm at most `radius` leads by y f. With C classes, sum_c |f_c|^2 <= radius^2,
    and a point leads by its own class's score less the best other. ramp_risk is the labeled points' mean of
    clip(1 - lead / margin, 0, 1). With probability at least 1 - delta, for all such scores at once,

        test_risk <= ramp_risk + kappa (radius / margin) sqrt(2 Q trace) + sqrt(Q) / 2 + sqrt(S Q ln(J/delta) / 2).

    `trace` is that of K/n, and Q and S are as in `rademacher`. kappa is 1 for two classes, else sqrt(pi (C - 1)).
    C counts the pool's classes, with or without a training label. A tie counts as an error. The fit may choose
    radius / margin among J = margins_tried values that were listed before the split.

    >>> round(rademacher_margin(m=1000, u=9000, delta=0.05, ramp_risk=0.02, radius=4, trace=1), 3)
    0.266
    """
    complexity = margin_price(m, u, classes) * radius * sqrt(trace) / margin
    return ramp_risk + complexity + sqrt(1 / m + 1 / u) / 2 + _concentration(m, u, log(margins_tried) - log(delta))

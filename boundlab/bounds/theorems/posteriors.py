"""Transductive PAC-Bayes. As in the paper, these bound the pool risk unless target="test" is passed."""

from typing import Any

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, named, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import Condition, define
from boundlab.bounds.theorems.subgaussian import on_target
from boundlab.core.vocabulary import Assumes, Target

BEGIN = Source(
    "begin2014",
    ("Luc Bégin", "Pascal Germain", "François Laviolette", "Jean-Francis Roy"),
    "PAC-Bayesian Theory for Transductive Learning",
    "International Conference on Artificial Intelligence and Statistics",
    2014,
)
_CLAIM: dict[str, Any] = {
    "assumes": Assumes.POSTERIOR,
    "target": Target.POOL_RISK,
    "hypotheses": ("the prior does not depend on the split", "train_risk is the posterior's mean (Gibbs) risk"),
    "zero_one_only": True,
    "sources": (BEGIN,),
}
_SUMMABLE = Condition(
    "m u <= 10^8 and m + u <= 10^6, as its constant sums m u terms (pac_bayes_dstar has no such limit)",
    lambda m, u: (m * u <= 1e8) & (m + u <= 1e6),
)
_TWENTY = Condition("m >= 20 and u >= 20", lambda m, u: (m >= 20) & (u >= 20))


def _moment_ceiling(m: Value, u: Value) -> Value:
    """Theorem 6: t >= T_D*."""
    return named("t", 3 * log(m) * sqrt(m * u / (m + u)))


def _inverted(divergence: str, budget: Value, *, m: Value, u: Value, train_risk: Value, target: str) -> Value:
    from boundlab.bounds.numerics.divergences import largest_risk

    pool_risk = largest_risk(divergence, train_risk, budget / m, m / (m + u))
    return train_risk + on_target(pool_risk - train_risk, m=m, u=u, target=target)


@define(
    **_CLAIM,
    conditions=(_SUMMABLE,),
    display=r"L_n \leq \max \Big\{ p : D(L_m, p) \leq \frac{1}{m} \Big( \mathrm{KL} + \ln \frac{T_D}{\delta} \Big)"
    r" \Big\}, \quad T_D = \max_K \mathbb{E}_K\, e^{m D(k/m, K/n)}",
)
def pac_bayes(
    *, m: Value, u: Value, delta: Value, train_risk: Value, kl: Value, divergence: str = "kl", target: str = "pool"
) -> Value:
    """Theorem 5 of Begin et al.: transductive PAC-Bayes, with the exact constant.

    With probability at least 1 - delta, for all posteriors, the Gibbs risks q on the labeled points and p on the
    pool satisfy

        D(q, p) <= (KL + ln(T_D / delta)) / m,

    where T_D is the largest E exp(m D) over 0/1 pools. The bound is the largest such p. `divergence` names D:
    "kl"; "dstar", which adds (u / m) kl(test risk, p) to it; "squared", 2 (q - p)^2; "variation", 2 |q - p|; or
    "triangular", (q - p)^2 / (q + p) + (q - p)^2 / (2 - q - p). Choose it before the labels are seen.

    >>> round(pac_bayes(m=250, u=250, delta=0.05, train_risk=0.2, kl=5, divergence="dstar"), 3)
    0.303
    """
    from boundlab.bounds.numerics.divergences import log_moment

    log_moments = np.vectorize(lambda m, u: log_moment(divergence, int(m), int(u)), otypes=[float])(m, u)
    return _inverted(divergence, kl + log_moments - log(delta), m=m, u=u, train_risk=train_risk, target=target)


@define(
    **_CLAIM,
    conditions=(_TWENTY,),
    display=r"L_n \leq \max \Big\{ p : D^*(L_m, p) \leq \frac{1}{m} \Big( \mathrm{KL} + \ln \frac{t}{\delta} \Big)"
    r" \Big\}, \quad t = 3 \ln(m) \sqrt{m u / n}",
)
def pac_bayes_dstar(*, m: Value, u: Value, delta: Value, train_risk: Value, kl: Value, target: str = "pool") -> Value:
    """Corollary 7(a) of Begin et al.: PAC-Bayes with D* and a closed-form constant.

    It is `pac_bayes` with divergence="dstar", and t = 3 ln(m) sqrt(m u / n) in place of T_D.

    >>> round(pac_bayes_dstar(m=250, u=250, delta=0.05, train_risk=0.2, kl=5), 3)
    0.305
    """
    budget = kl + log(_moment_ceiling(m, u)) - log(delta)
    return _inverted("dstar", budget, m=m, u=u, train_risk=train_risk, target=target)


@define(**_CLAIM, conditions=(_TWENTY,))
def pac_bayes_explicit(
    *, m: Value, u: Value, delta: Value, train_risk: Value, kl: Value, target: str = "pool"
) -> Value:
    """Corollary 7(b) of Begin et al.: PAC-Bayes in closed form.

    With probability at least 1 - delta, for all posteriors, the Gibbs risks satisfy

        pool_risk <= train_risk + sqrt((u / n) (KL + ln(t / delta)) / (2 m)),   t = 3 ln(m) sqrt(m u / n).

    >>> round(pac_bayes_explicit(m=250, u=250, delta=0.05, train_risk=0.2, kl=5), 3)
    0.315
    """
    slack = sqrt(u * (kl + log(_moment_ceiling(m, u)) - log(delta)) / (2 * m * (m + u)))
    return train_risk + on_target(slack, m=m, u=u, target=target)


@define(
    **_CLAIM | {"sources": (BEGIN, sources.DERBEKO)},
    conditions=(Condition("m >= 2", lambda m: m >= 2),),
    constants="published in Begin et al., Eq. 15. Their code has 7 ln(m (n + 1)); this follows the paper.",
)
def pac_bayes_derbeko(*, m: Value, u: Value, delta: Value, train_risk: Value, kl: Value, target: str = "pool") -> Value:
    """The PAC-Bayes bound of Derbeko et al., as Begin et al. repaired it.

    With probability at least 1 - delta, for all posteriors, the Gibbs risks satisfy

        pool_risk <= train_risk + sqrt((u / n) (KL + ln(m / delta) + 7 ln(n + 1)) / (2 (m - 1))).

    >>> round(pac_bayes_derbeko(m=250, u=250, delta=0.05, train_risk=0.2, kl=5), 3)
    0.439
    """
    slack = sqrt(u * (kl + log(m) - log(delta) + 7 * log(m + u + 1)) / (2 * (m - 1) * (m + u)))
    return train_risk + on_target(slack, m=m, u=u, target=target)


@define(
    **_CLAIM,
    conditions=(_SUMMABLE,),
    constants="published for the pool; the same argument on the test points alone is derived here",
    display=r"L_n(\mathrm{vote}) \leq \min \Big\{ 2 p, 1 - \frac{\max(0, 1 - 2 p)^2}{1 - 2\, \mathrm{dis}} \Big\},"
    r" \quad p = \text{the PAC-Bayes bound on the Gibbs risk}",
)
def majority_vote(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    kl: Value,
    disagreement: Value = 0,
    divergence: str = "kl",
    target: str = "pool",
) -> Value:
    """Theorem 8 of Begin et al., after Lacasse et al. (2006): the risk of the posterior's majority vote.

    With p the `pac_bayes` bound on the Gibbs risk, the vote's risk is at most 2 p and, for two classes and p < 1/2,

        at most 1 - (1 - 2 p)^2 / (1 - 2 disagreement).

    `disagreement` is the chance that two draws from the posterior differ, on a point of the target: the pool, or
    the test set. It needs no labels. With more than two classes, leave it at 0.

    >>> round(majority_vote(m=250, u=250, delta=0.05, train_risk=0.2, kl=5, disagreement=0.35), 3)
    0.549
    """
    gibbs = pac_bayes.formula(m=m, u=u, delta=delta, train_risk=train_risk, kl=kl, divergence=divergence, target=target)
    margin, second_moment = 1 - 2 * gibbs, 1 - 2 * disagreement
    # No vote has a second moment below its squared margin: such inputs contradict each other, and get 2 p.
    usable = (margin > 0) & (margin**2 <= second_moment)
    return np.where(usable, np.minimum(2 * gibbs, 1 - margin**2 / np.where(usable, second_moment, 1)), 2 * gibbs)

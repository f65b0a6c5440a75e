"""Bounds for one fixed predictor that gain from a low variance, and so from a low risk."""

from typing import Any

import numpy as np

from boundlab.bounds import sources
from boundlab.bounds.algebra import Value, log, maximum, minimum, named, ratio, sqrt
from boundlab.bounds.sources import Source
from boundlab.bounds.statement import define
from boundlab.bounds.theorems.subgaussian import UNIT_LOSS, on_target, serfling_factor
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes

WAUDBY_SMITH_RAMDAS = Source(
    "waudbysmith2020betting",
    ("Ian Waudby-Smith", "Aaditya Ramdas"),
    "Estimating Means of Bounded Random Variables by Betting",
    "arXiv:2010.09686",
    2020,
)

_CLAIM: dict[str, Any] = {"assumes": Assumes.FIXED_PREDICTOR, "hypotheses": (UNIT_LOSS,)}


@define(
    **_CLAIM,
    sources=(sources.HOEFFDING,),
    display=r"L_u \leq L_m + \frac{n}{u} \Big( \max \Big\{ p : \mathrm{kl}(L_m, p) \leq"
    r" \frac{\ln(1/\delta)}{m} \Big\} - L_m \Big)",
)
def hoeffding_kl(
    *, m: Value, u: Value, delta: Value, train_risk: Value, log_labelings: Value = 0, target: str = "test"
) -> Value:
    """Hoeffding's inequality in its kl form, which also holds without replacement.

    For one predictor fixed before the split, with probability at least 1 - delta,

        kl(train_risk, pool_risk) <= ln(1/delta) / m   or   pool_risk <= train_risk.

    The bound is the largest such pool risk (target="pool"); the factor n / u carries its slack to the test set.

    >>> round(hoeffding_kl(m=100, u=400, delta=0.05, train_risk=0.0), 3)
    0.037
    """
    from boundlab.bounds.numerics.divergences import largest_risk

    pool_risk = largest_risk("kl", train_risk, (log_labelings - log(delta)) / m)
    return train_risk + on_target(pool_risk - train_risk, m=m, u=u, target=target)


@define(
    **_CLAIM,
    sources=(sources.BARDENET_MAILLARD,),
    constants="published (Corollary 3.6), read in a restatement; the form without a variance is derived here",
)
def bernstein_serfling(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    pool_variance: Value = None,
    log_labelings: Value = 0,
    target: str = "test",
) -> Value:
    """Bardenet and Maillard's Bernstein-Serfling inequality.

    For one predictor fixed before the split, with probability at least 1 - delta,

        test_risk <= train_risk + (n / u) (sqrt(2 rho pool_variance l / m) + kappa l / m),   l = ln(2/delta),

    with rho as in `hoeffding_serfling` and kappa = 4/3 + sqrt(min(m (m - 1) / (u + 1), u (u - 1) / (m + 1)) / n).
    `pool_variance` bounds the variance of all n losses; an estimate will not do. Without it, the variance is
    at most pool_risk (1 - pool_risk), exactly so for the 0/1 loss, and the inequality is solved for the pool risk.

    >>> round(bernstein_serfling(m=1000, u=4000, delta=0.05, train_risk=0.02), 3)
    0.046
    """
    level = (log_labelings + log(2) - log(delta)) / m
    kappa = named(r"\kappa", ratio(4, 3) + sqrt(minimum(m * (m - 1) / (u + 1), u * (u - 1) / (m + 1)) / (m + u)))
    spread = 2 * serfling_factor(m, u) * level
    if pool_variance is None:
        start = minimum(train_risk + kappa * level, 1)
        root = (start + spread / 2 + sqrt(spread * (start * (1 - start) + spread / 4))) / (1 + spread)
        slack = maximum(root - start, 0) + kappa * level
    else:
        slack = sqrt(spread * pool_variance) + kappa * level
    return train_risk + on_target(slack, m=m, u=u, target=target)


@define(
    **_CLAIM,
    sources=(sources.BARDENET_MAILLARD,),
    constants="published (Theorem 4.3), read in two independent implementations",
)
def empirical_bernstein_serfling(
    *,
    m: Value,
    u: Value,
    delta: Value,
    train_risk: Value,
    train_variance: Value = None,
    log_labelings: Value = 0,
    target: str = "test",
) -> Value:
    """The Bernstein-Serfling inequality with the variance of the training losses.

    For one predictor fixed before the split, with probability at least 1 - delta,

        test_risk <= train_risk + (n / u) (sqrt(2 rho train_variance l / m) + (7/3 + 3/sqrt(2)) l / m),

    with l = ln(5/delta) and rho as in `hoeffding_serfling`. `train_variance` has the divisor m. Its default is its
    largest possible value, train_risk (1 - train_risk), which is exact for the 0/1 loss.

    >>> round(empirical_bernstein_serfling(m=1000, u=4000, delta=0.05, train_risk=0.02), 3)
    0.061
    """
    level = (log_labelings + log(5) - log(delta)) / m
    if train_variance is None:
        train_variance = train_risk * (1 - train_risk)
    slack = sqrt(2 * serfling_factor(m, u) * train_variance * level) + (ratio(7, 3) + 3 / sqrt(2)) * level
    return train_risk + on_target(slack, m=m, u=u, target=target)


@define(
    **_CLAIM | {"hypotheses": (UNIT_LOSS, "the losses come in the order drawn, or in an independent random order")},
    sources=(WAUDBY_SMITH_RAMDAS,),
    constants="published, read in the authors' code",
    display=r"L_u \leq \sup \Big\{ r : \max_{t \leq m} \prod_{i \leq t} \big( 1 + \lambda_i (\mu_i(r) - X_i) \big)"
    r" \leq \frac{1}{\delta} \Big\}, \quad \mu_i(r) = \frac{u r + X_i + \dots + X_m}{n - i + 1}",
)
def betting(*, losses: Array, u: Array, delta: Array, target: str = "test") -> Array:
    """Waudby-Smith and Ramdas's betting bound, for any losses in [0, 1].

    For each candidate test risk, a gambler bets that each next loss falls below the mean mu of the points that
    are left, staking min(sqrt(2 ln(1/delta) / (m v)), 1 / (2 (1 - mu))), where v is a running variance. Against the
    true risk, the wealth ever passes 1 / delta with probability at most delta. The bound is the largest risk at
    which it does not.

    `losses` has the m labeled points on its last axis, in the order drawn. Sorting them, by row number or otherwise,
    or trying several orders, voids the guarantee.

    >>> round(betting(losses=[0.1, 0.3, 0.2, 0.2] * 25, u=400, delta=0.05), 3)
    0.253
    """
    from boundlab.bounds.numerics.wealth import least_ruled_out

    try:
        np.broadcast_shapes(losses.shape[:-1], u.shape, delta.shape)
    except ValueError:
        shapes = f"losses has shape {losses.shape}, u {u.shape} and delta {delta.shape}"
        raise InputError(f"u and delta must be single numbers, or one for each sequence of losses: {shapes}.") from None
    test_risk = least_ruled_out(losses, u, delta)
    return test_risk if target == "test" else (losses.sum(axis=-1) + u * test_risk) / (losses.shape[-1] + u)

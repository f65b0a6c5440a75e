"""`calibrate`: the constant that a rate would need on given pools, measured."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.numbering import bound_names, is_number
from boundlab.bounds.statement import Bound
from boundlab.bounds.theorems.rates import at_constant, least_constants
from boundlab.checking import verdicts
from boundlab.checking.calibration_result import Calibration, CalibrationPoint
from boundlab.checking.judging import Hearing, hear, omissions, telling_reason
from boundlab.checking.pipeline import is_deterministic, make_runs, plan_trials
from boundlab.checking.setting import Setting
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.progress import job_part
from boundlab.core.vocabulary import Status
from boundlab.learners.protocol import LearnerLike
from boundlab.simulation.scoring import Experiment
from boundlab.simulation.series import Pools, named_pools
from boundlab.simulation.splits import make_splits
from boundlab.simulation.workers import checked_jobs

_NEARLY_ZERO = 1e-300


@dataclass(frozen=True)
class _Sample:
    """Split by split: the least constant, and what the term with the constant has to cover."""

    constants: Array
    deviations: Array
    exact: bool
    facts: dict[str, Any]


def calibrate(
    rate: BoundsLike,
    pools: Pools,
    learner: LearnerLike,
    *,
    m: ArrayLike,
    delta: float = 0.05,
    splits: int | str = 2000,
    seed: int = 0,
    jobs: int | None = 1,
    progress: bool = False,
) -> Calibration:
    r"""Measure the constant that a rate needs on given pools, and its exponent in m.

    The result speaks of these pools and sizes alone, and proves nothing.

    Parameters
    ----------
    rate : str or Bound
        A rate of the catalog, a formula, or a bound of your own that grows with an argument `constant`.
    pools : Pool, str or path, or a list or dict of them
        Fully labeled pools, or names or paths that `load` takes. A dict names them.
    learner : LearnerLike
        A built-in learner, a scikit-learn estimator, a function ``(X, train, y_train)`` that returns n labels, or an
        object with `prepare`.
    m : int or array_like
        One number of labeled points, or several. An exponent needs two or more.
    delta : float, optional
        The share of splits on which the rate may fail.
    splits : int or "all", optional
        How many splits to sample for each pool and size, or "all" for every one.
    seed : int, optional
        Fixes the splits, and the seed that a randomized learner gets on each.
    jobs : int or None, optional
        How many workers share the splits. -1 means every core. None means every core if the learner can run on threads,
        and otherwise 1.
    progress : bool, optional
        Whether to show a progress bar.

    Returns
    -------
    Calibration
        The smallest `constant` at which the rate fails on at most a share `delta` of the splits, for each pool and size
        and for all together.

    Notes
    -----
    Each split has a least constant at which the rate holds. The measured constant is the :math:`1 - \delta` quantile of
    those, and two order statistics give its interval. The intervals hold together at 99.9%.

    Examples
    --------
    >>> import boundlab as bl
    >>> found = bl.calibrate("growth_rate", "two-moons", bl.ERM("half-planes"), m=[20, 50], splits=500)
    >>> round(found.constant, 1)
    0.5
    """
    chosen, delta, jobs = _as_rate(rate), checks.level("delta", delta), checked_jobs(jobs)
    splits = checks.choice("splits", splits, ["all"]) if isinstance(splits, str) else checks.count("splits", splits)
    sizes = sorted({int(size) for size in checks.counts("m", m).ravel()})
    experiments = {name: Experiment(pool, learner) for name, pool in named_pools(pools).items()}
    cells = [
        (name, make_splits(s.pool, m=size, splits=splits, seed=seed))
        for name, s in experiments.items()
        for size in sizes
    ]
    if not cells:
        raise InputError("calibrate needs at least one size m, got none.")

    samples, skipped = [], []
    with job_part():
        for name, drawn in cells:
            setting = Setting(
                experiments[name], drawn, delta, drawn.default_fit_size, given={"constant": 1.0}, uses_references=False
            )
            agenda = plan_trials(setting, chosen)
            with job_part(1 / len(cells)):
                runs = make_runs(setting, agenda.requests, jobs=jobs, store=None, progress=progress)
            hearings, refusals = hear(agenda, runs, is_deterministic(setting, runs))
            found = [_sample(hearing, name) for hearing in hearings if hearing.covered.any()]
            reasons = ["its hypotheses hold on none of the splits"] if hearings else [telling_reason(refusals)]
            samples += found
            skipped += [f"{name} at m = {drawn.m}: {why}" for why in (omissions(refusals) if found else reasons)]
    if not samples:
        raise InputError(f"{chosen.name} applies nowhere here. On {skipped[0]}.")
    miss = (1 - verdicts.CONFIDENCE) / (2 * len(samples))
    points = tuple(_point(sample, delta, miss) for sample in samples)
    return Calibration(chosen.key, repr(next(iter(experiments.values())).learner), delta, points, tuple(skipped))


def _as_rate(rate: BoundsLike) -> Bound:
    if isinstance(rate, str) and is_number(rate):  # here a theorem stands for its form with an unknown constant
        rate = next((name for name in bound_names(rate) if catalog()[name].needs_constant), rate)
    if len(given := resolve(rate)) != 1:
        raise InputError(f"calibrate measures the constant of one rate, got {len(given)}. Call it once for each.")
    chosen = given[0]
    if not (chosen.needs_constant and chosen.limits_a_split):
        rates = [name for name, bound in catalog().items() if bound.needs_constant]
        raise InputError(
            f"calibrate needs an upper bound in probability with a required argument `constant`, got {chosen.usage}. "
            f"The catalog has {', '.join(rates)}."
        )
    return replace(chosen, status=Status.RATE)


def _sample(hearing: Hearing, pool: str) -> _Sample:
    rate, trial, truth, covered = hearing.bound, hearing.trial, hearing.truth, hearing.covered
    inputs = hearing.arguments
    offset = at_constant(rate, inputs, _NEARLY_ZERO)
    # Where the hypotheses fail the rate says nothing: those splits need no constant, and stay in the count.
    constants, deviations = np.zeros(len(truth)), np.zeros(len(truth))
    constants[covered] = least_constants(rate, inputs, truth[covered] / trial.loss_scale)
    deviations[covered] = np.maximum(0, truth[covered] - trial.loss_scale * offset)
    facts = {
        "pool": pool,
        "m": trial.splits.m,
        "u": trial.splits.u,
        "route": trial.route,
        "predictor": trial.predictor,
        "splits": len(truth),
        "covered_share": float(covered.mean()),
        "unit_rate": trial.loss_scale * float(np.mean(at_constant(rate, inputs, 1.0) - offset)),
    }
    return _Sample(constants, deviations, hearing.exact, facts)


def _point(sample: _Sample, delta: float, miss: float) -> CalibrationPoint:
    from scipy.stats import binom

    def quantile(values: Array) -> tuple[float, tuple[float, float]]:
        estimate = verdicts.upper_quantile(values, delta)
        if sample.exact:
            return estimate, (estimate, estimate)
        # Two order statistics enclose a quantile, whatever the distribution.
        low, high = binom.ppf([miss / 2, 1 - miss / 2], len(values), 1 - delta).astype(int)
        ordered = np.r_[0, np.sort(values), np.inf]
        return estimate, (float(ordered[low]), float(ordered[high + 1]))

    (constant, interval), (deviation, spread) = quantile(sample.constants), quantile(sample.deviations)
    return CalibrationPoint(
        constant=constant,
        interval=interval,
        quantile=deviation,
        quantile_interval=spread,
        exact=sample.exact,
        **sample.facts,
    )

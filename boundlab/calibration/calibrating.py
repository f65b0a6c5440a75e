"""`calibrate`: the constant that a rate would need on given pools, measured."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.adapting import at_constant, least_constants
from boundlab.bounds.lookup import BoundsLike, catalog, resolve
from boundlab.bounds.numbering import bound_names, is_number
from boundlab.bounds.statement import Bound
from boundlab.calibration.calibration import Calibration, CalibrationPoint
from boundlab.checking.measuring import Measurer, Outcome
from boundlab.checking.planning import plan_trials
from boundlab.checking.quantiles import Quantile, measured_quantile
from boundlab.checking.setting import Setting
from boundlab.checking.tails.limits import Tail
from boundlab.checking.tails.reach import with_class_tail
from boundlab.checking.verdicts import miss_for_each
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.progress import job_part
from boundlab.core.vocabulary import Status
from boundlab.learners.protocol import LearnerLike
from boundlab.simulation.grid import Pools, named_pools
from boundlab.simulation.scoring import Experiment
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
    tail: Tail | None  # of a truth that alone decides both, as `of_truth` gives them
    of_truth: Callable[[Array], tuple[Array, Array]]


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
    those, and two order statistics give its interval. The intervals hold together at 99.9%. With fewer than
    1 / delta splits there is only the lower end, and the constant is None. For a listed class, the far quantiles are
    those that `check` measures by sampling the union.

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
        (name, make_splits(experiment.pool, m=size, splits=splits, seed=seed))
        for name, experiment in experiments.items()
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
            with job_part(1 / len(cells)):
                (attempts,) = Measurer(jobs, None, progress).measure(setting, [plan_trials(setting, chosen)])
            found = [
                _sample(with_class_tail(setting, outcome), name) for outcome in attempts.kept if outcome.covered.any()
            ]
            reason = "its hypotheses hold on none of the splits" if attempts.kept else attempts.telling_refusal
            samples += found
            skipped += [f"{name} at m = {drawn.m}: {why}" for why in (attempts.omissions if found else [reason])]
    if not samples:
        raise InputError(f"{chosen.name} applies nowhere here. On {skipped[0]}.")
    points = tuple(_point(sample, delta, miss_for_each(2 * len(samples))) for sample in samples)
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


def _sample(outcome: Outcome, pool: str) -> _Sample:
    rate, trial, truth, covered = outcome.bound, outcome.trial, outcome.truth, outcome.covered
    inputs = outcome.arguments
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

    def of_truth(values: Array) -> tuple[Array, Array]:
        first = {name: value[0] if np.ndim(value) else value for name, value in inputs.items()}
        return least_constants(rate, first, values), np.maximum(0, values - at_constant(rate, first, _NEARLY_ZERO))

    is_constant = not any(np.ptp(value) for value in inputs.values() if np.ndim(value))
    return _Sample(constants, deviations, outcome.exact, facts, outcome.tail if is_constant else None, of_truth)


def _point(sample: _Sample, delta: float, miss: float) -> CalibrationPoint:
    if sample.tail:
        value, ends = sample.tail.quantile(delta, miss, least=0)
        mapped = (values.tolist() for values in sample.of_truth(np.array([value, *ends])))
        quantiles = [Quantile(value, (low, high)) for value, low, high in mapped]
    else:
        columns = sample.constants, sample.deviations
        quantiles = [measured_quantile(values, delta, miss=miss, exact=sample.exact, least=0) for values in columns]
    (constant, interval), (deviation, spread) = quantiles
    return CalibrationPoint(
        constant=constant,
        interval=interval,
        quantile=deviation,
        quantile_interval=spread,
        exact=sample.exact,
        **sample.facts,
    )

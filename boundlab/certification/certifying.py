"""The ways to a certificate. The arguments and the sizes fix the route; no label has a say in it."""

import os
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.lookup import BoundLike
from boundlab.certification.budget import Budget, error_limits
from boundlab.certification.certificate import Certificate
from boundlab.certification.certified import asks_for_refit
from boundlab.certification.class_reference import through_a_class
from boundlab.certification.fixed_fit import WAY_OUT, FixedFit, fixed_split, refuse_public_split
from boundlab.certification.keys import key_of
from boundlab.certification.regression_certificate import RegressionCertificate
from boundlab.certification.regressors import certify_regressor
from boundlab.certification.uniformity import label_signs, position_signs, prediction_signs, region_signs
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.hypotheses.references.tree import ReferenceLike
from boundlab.learners.adapters import learner_for, resolved_on
from boundlab.learners.prediction import training_rows
from boundlab.learners.protocol import Batch, Flag, LearnerLike
from boundlab.pools.held_out import HeldOut, load_predictions, predicted_labels
from boundlab.pools.loading import PoolLike, as_pool
from boundlab.pools.pool import Pool, RowsLike
from boundlab.simulation.designs import Design, Sampled
from boundlab.simulation.splits import Splits

MAX_HOLDOUTS = 256


def certify(
    source: PoolLike | HeldOut,
    learner: LearnerLike | None = None,
    *,
    delta: float = 0.05,
    seed: int = 0,
    tried: int = 1,
    uniform: bool = True,
    allow_skew: bool = False,
    train: RowsLike | None = None,
    held_out: RowsLike | int | None = None,
    design: Design | None = None,
    model: ArrayLike | str | None = None,
    fit_size: int | None = None,
    holdouts: int | None = None,
    bound: BoundLike | None = None,
    reference: ReferenceLike | None = None,
    n_classes: int | None = None,
) -> Certificate | RegressionCertificate:
    r"""Label the test rows, with a limit on how many are wrong that fails with probability at most delta.

    Pass a partly labeled pool and a learner, or else any model's predictions without a learner. A `Clipped` regressor
    gets a limit on its mean squared error.

    Parameters
    ----------
    source : Pool, HeldOut, str or path
        A pool, or ready predictions. A name or a path is read by `load` if there is a learner or a `reference`, and
        otherwise by `load_predictions`.
    learner : LearnerLike, optional
        The learner to fit on a pool. Leave it out for ready predictions.
    delta : float, optional
        The probability that the certificate is false.
    seed : int, optional
        Fixes what the certificate draws itself, such as its hold-outs.
    tried : int, optional
        How many learners, settings, checkpoints or seeds were compared on these labels. They share `delta`.
    uniform : bool, optional
        Affirms that the labeled rows are a uniform draw, which the certificate assumes. False is refused.
    allow_skew : bool, optional
        Class counts or shares that a uniform draw would not show are an error. True makes them a warning, and also
        admits a benchmark's public split.
    train : array_like or str, optional
        The labeled rows, if not all that have a label: indices, a mask or the name of a split.
    held_out : array_like, str or int, optional
        Fit on `train`, however it was chosen, and score on these rows, a uniform draw from the rest. A number draws so
        many here, from a fully labeled pool.
    design : Design, optional
        Draws both sets of rows from a fully labeled pool, as ``PerClass(20, held_out=500)`` does. This and
        `held_out` are for classifiers only.
    model : array_like or "refit", optional
        Certify other labels through their disagreement with the learner's: "refit" for the learner on all the labels,
        or a prediction for each row, from a model that may have seen them all.
    fit_size : int, optional
        How many labels each hold-out fits on. By default half.
    holdouts : int, optional
        How many hold-outs to draw, at most 256. The best is kept, and the choice is paid for. By default 16 with the
        exact bound (2 if m > 3 u), and 1 with any other.
    bound : str or Bound, optional
        A proved bound for one fixed predictor. By default `hypergeometric`, or `betting` for a regressor. Choosing
        among several counts toward `tried`.
    reference : ClusterTree, HypothesisClass or str, optional
        A class such as ``ClusterTree()``, through which the fit on all labels is certified with no hold-out.
    n_classes : int, optional
        With `reference`: how many classes there are, known before the labels were drawn.

    Returns
    -------
    Certificate or RegressionCertificate
        The labels, the limit, and the assumptions that it rests on. With `reference` it is a `ClassCertificate`.

    Raises
    ------
    InputError
        If the labeled rows do not look like a uniform draw, unless `allow_skew` is set.

    Warns
    -----
    UserWarning
        For each sign that the draw was not uniform and that is not refused, such as labels on the first rows only.

    See Also
    --------
    plan : How many labels a certificate needs.

    Notes
    -----
    A reference predictor :math:`g` is scored on rows that it was not fitted on, which limits its test errors. Any other
    labels :math:`h` then have

    .. math::

        L_u(h) \leq L_u(g) + \frac{1}{u} \, \#\{i \in \text{test} : h_i \neq g_i\},

    and the last term needs no test label.

    Examples
    --------
    >>> import numpy as np
    >>> import boundlab as bl
    >>> y = np.random.default_rng(0).permutation([0] * 6 + [1] * 54 + [np.nan] * 120)
    >>> bl.certify(bl.HeldOut(np.ones(180), y, held_out=~np.isnan(y))).statement
    'At most 25 of these 120 are wrong, with probability 95% over the split.'
    """
    if uniform is not True and uniform is not np.True_:
        raise InputError(
            f"A certificate needs labeled rows that were drawn uniformly at random, got uniform={uniform!r:.40}. "
            "With a fixed number from each class or a hand-picked split it can fail every time. Draw a uniform "
            "sample of the unlabeled rows, label it, and certify your predictions on it with HeldOut."
        )
    if not isinstance(allow_skew, bool | np.bool_):
        raise InputError(f"allow_skew must be True or False, got {allow_skew!r:.40}.")
    if isinstance(source, str | os.PathLike) and (learner is not None or reference is not None):
        source = as_pool(source)
    regression = isinstance(source, Pool) and learner is not None and learner_for(source, learner).regression
    budget = Budget.of(delta=delta, tried=tried, bound=bound, regression=regression)
    seed = checks.count("seed", seed, least=0)
    found: Certificate | RegressionCertificate
    by_class, one_holdout = reference is not None or n_classes is not None, design is not None or held_out is not None
    if by_class:
        for_a_holdout = {"fit_size": fit_size, "holdouts": holdouts, "design": design, "held_out": held_out}
        if stray := [name for name, value in for_a_holdout.items() if value is not None]:
            raise InputError(f"{stray[0]} is for a hold-out, and a reference class needs none. Leave it out.")
        if regression:
            raise InputError("A reference class is for classifiers. Certify a regressor by a hold-out.")
        if not isinstance(source, Pool):
            raise InputError("A reference class (--cluster-tree, reference=) and n_classes need a pool.")
        if reference is None:
            raise InputError("n_classes goes with a reference class: add --cluster-tree (reference=), or leave it out.")
    if isinstance(source, Pool) and (learner is not None or by_class):
        if one_holdout and (fit_size is not None or holdouts is not None):
            raise InputError("With design or held_out there is one hold-out. Leave out fit_size and holdouts.")
        split = fixed_split(source, design=design, train=train, held_out=held_out, seed=seed) if one_holdout else None
        rows = np.sort(training_rows(source, train) if split is None else split.held_out)  # these must be uniform
        if not allow_skew:
            refuse_public_split(source, rows)
        if reference is not None:
            found = through_a_class(source, learner, model, reference, n_classes, budget, rows=rows, seed=seed)
        elif split is not None and learner is not None:
            fit = FixedFit(source, learner, split, model)
            found = fit.described(_from_predictions(fit.predictions, budget, seed))
        else:
            fit_size, holdouts = _holdout_sizes(len(rows), source.n - len(rows), fit_size, holdouts, budget)
            found = _from_learner(source, learner, rows, model, budget, seed=seed, fit_size=fit_size, holdouts=holdouts)
        if split is None or not split.drawn:
            found = replace(found, skew=(*found.skew, *region_signs(source, rows, found.test, seed)))
    elif isinstance(source, HeldOut | str | os.PathLike) and learner is None:
        unused: dict[str, object] = {"train": train, "model": model, "fit_size": fit_size, "holdouts": holdouts}
        unused |= {"held_out": held_out, "design": design}
        if stray := [name for name, value in unused.items() if value is not None]:
            raise InputError(f"{stray[0]} is for a pool and a learner, and these are ready predictions. Leave it out.")
        found = _from_predictions(source if isinstance(source, HeldOut) else load_predictions(source), budget, seed)
    else:
        raise InputError(
            "certify takes a pool and a learner, or else a HeldOut or a file of predictions alone; got "
            f"{type(source).__name__} and {'no' if learner is None else 'a'} learner."
        )
    if found.skew and not allow_skew:
        can_hold_out = learner is not None and isinstance(found, Certificate) and found.fixed_rows is None
        raise InputError(
            f"A certificate needs labeled rows that were drawn uniformly at random. {' '.join(found.skew)} Label a "
            "uniform sample of the rows. If you know that this draw was uniform, pass --allow-skew "
            f"(allow_skew=True). {WAY_OUT if can_hold_out else ''}".strip()
        )
    for doubt in found.warnings:
        warnings.warn(f"This certificate may be false. {doubt}", stacklevel=2)
    return found


def random_orders(rows: Array, count: int, seed: int) -> tuple[Array, Array]:
    """`count` uniform orderings of the rows, every second one the reverse of the last, and a seed for each fit."""
    draws = Splits(n=len(rows), m=len(rows), count=count, seed=key_of(rows, seed), design=Sampled())
    forward = rows[draws.take(0, (count + 1) // 2)]
    return np.stack([forward, forward[:, ::-1]], axis=1).reshape(-1, len(rows))[:count], draws.seeds(0, count)


def _holdout_sizes(m: int, u: int, fit_size: Any, holdouts: Any, budget: Budget) -> tuple[int, int]:
    if m < 2:
        raise InputError("A certificate needs two labels or more, one to fit on and one to hold out; got 1.")
    fit_size = m // 2 if fit_size is None else checks.count("fit_size", fit_size)
    if fit_size >= m:
        raise InputError(f"fit_size must leave one of the {m:,} labels or more to hold out, got {fit_size:,}.")
    if holdouts is None:
        # Choosing among hold-outs tames the noise of the held-out rows, but is paid for on that of the test rows too.
        holdouts = (16 if 3 * u >= m else 2) if budget.bound.exact else 1
    if (holdouts := checks.count("holdouts", holdouts)) > MAX_HOLDOUTS:
        raise InputError(f"holdouts must be at most {MAX_HOLDOUTS}, got {holdouts:,}. Little is gained beyond 16.")
    return fit_size, holdouts


def _from_learner(
    pool: Pool, learner: Any, rows: Array, model: Any, budget: Budget, *, seed: int, fit_size: int, holdouts: int
) -> Certificate | RegressionCertificate:
    if pool.targets_standardized:
        raise InputError("A certificate may not use test labels, and standardizing the targets does. Leave it out.")
    learner, bare = resolved_on(pool, learner)
    if learner.regression:
        draws = random_orders(rows, holdouts, seed)
        return certify_regressor(pool, learner, bare, draws, model=model, budget=budget, seed=seed, fit_size=fit_size)
    answers, test = learner.answers(pool), np.delete(np.arange(pool.n), rows)
    refit = asks_for_refit(model)
    labels = None if model is None or refit else predicted_labels("model", model, pool.classes, pool.n, test)

    fit = learner.prepare(bare)
    orders, seeds = random_orders(rows, holdouts, seed)
    fitted_on, held_out = np.ascontiguousarray(orders[:, :fit_size]), orders[:, fit_size:]
    found = fit.solve(Batch(fitted_on, answers[fitted_on], pool.classes, seeds, planned=holdouts + refit))
    losses = np.take_along_axis(found.labels, held_out, axis=1) != answers[held_out]
    limits = error_limits(budget, losses, len(test))
    if refit:
        everything = Batch(rows[None], answers[rows][None], pool.classes, np.array([seed]))
        labels = pool.classes[fit.solve(everything).labels[0]]
    charges = 0 * limits if labels is None else (pool.classes[found.labels[:, test]] != labels[test]).sum(axis=1)
    best = int(np.lexsort((losses.sum(axis=1), limits + charges))[0])

    reference = f"{learner!r} fitted on {fit_size:,} of the {len(rows):,} labels"
    reference += f", hold-out {best + 1} of {holdouts} (seed {seed})" if holdouts > 1 else f" (seed {seed})"
    if labels is None:
        labels = pool.classes[found.labels[best]]
    if model is None or refit:
        labels[rows] = pool.classes[answers[rows]]
    flags = np.empty(0) if found.flags is None else found.flags[best, test]
    return Certificate(
        labels=labels,
        test=test,
        held_out=np.sort(held_out[best]),
        held_out_errors=int(losses[best].sum()),
        reference_limit=int(limits[best]),
        disagreements=None if model is None else int(charges[best]),
        budget=budget,
        predictor=reference if model is None else f"{learner!r} fitted on all labels" if refit else "the model given",
        reference=reference,
        skew=(
            *label_signs(pool.classes, pool.codes, rows, test, rows="labeled"),
            # The first hold-out, not the best: the best was chosen by its held-out rows.
            *prediction_signs(pool.classes[found.labels[0]], held_out[0], test),
        ),
        patterns=tuple(position_signs(rows, test, rows="labeled")),
        fitted_on=np.sort(fitted_on[best]),
        holdouts=holdouts,
        kept=best + 1,
        seed=seed,
        ties=int(np.sum(flags == Flag.TIE)),
        unreached=int(np.sum(flags == Flag.UNREACHED)),
        ids=pool.ids,
        spellings=pool.spellings,
    )


def _from_predictions(given: HeldOut, budget: Budget, seed: int) -> Certificate:
    scored = given.predictions if given.reference is None else given.reference
    ordered = budget.bound.needs_order
    order = random_orders(given.held_out, 1, seed)[0] if ordered else given.held_out[None]
    losses = scored[order] != given.classes[given.codes[order]]
    differing = int(np.sum(given.predictions[given.test] != scored[given.test]))
    return Certificate(
        labels=given.predictions,
        test=given.test,
        held_out=given.held_out,
        held_out_errors=int(losses.sum()),
        reference_limit=int(error_limits(budget, losses, len(given.test))[0]),
        disagreements=None if given.reference is None else differing,
        budget=budget,
        predictor=f"as given in {given.name}",
        reference=f"as given in {given.name}",
        skew=(
            *label_signs(given.classes, given.codes, given.held_out, given.test, rows="held-out"),
            *prediction_signs(scored, given.held_out, given.test),
        ),
        patterns=tuple(position_signs(given.held_out, given.test, rows="held-out")),
        seed=seed if ordered else None,
    )

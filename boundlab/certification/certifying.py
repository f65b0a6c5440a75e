"""The ways to a certificate. The arguments and the sizes fix the route; no label has a say in it."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from boundlab.bounds.lookup import BoundLike
from boundlab.certification import draws, uniformity
from boundlab.certification.budget import Budget, error_limits
from boundlab.certification.certificate import Certificate, RegressionCertificate
from boundlab.certification.class_reference import through_a_class
from boundlab.certification.holdout import Fits
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.hypotheses.references.tree import ReferenceLike
from boundlab.learners.adapters import learner_for
from boundlab.learners.prediction import training_rows
from boundlab.learners.protocol import LearnerLike
from boundlab.pools.held_out import HeldOut
from boundlab.pools.loading import PoolLike, as_pool, load_predictions
from boundlab.pools.pool import Pool, RowsLike, require_distinct_ids
from boundlab.simulation.designs import Design

_AnyCertificate: TypeAlias = Certificate | RegressionCertificate


@dataclass(frozen=True)
class _Terms:
    budget: Budget
    seed: int
    affirmed: bool  # the caller said that the draw was uniform
    allow_skew: bool


@dataclass(frozen=True)
class _Mode:
    """A way to a certificate. Its function takes the source, the terms, and those of its options that were given."""

    certify: Callable[..., _AnyCertificate]
    options: tuple[str, ...]
    why_no_others: str


def certify(
    source: PoolLike | HeldOut,
    learner: LearnerLike | None = None,
    *,
    delta: float = 0.05,
    seed: int = 0,
    tried: int = 1,
    uniform: bool | None = None,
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
        A certificate assumes that the labeled rows are a uniform draw. True affirms it, which ten or more labels with
        equal class counts need. False is refused.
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
        If the labeled rows do not look like a uniform draw, unless `allow_skew` is set. Also if a learner of your own
        was fitted beforehand, or has learned rows that were held out from it.

    Warns
    -----
    UserWarning
        For each sign that the draw was not uniform and that is not refused, such as labels on the first rows only.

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
    if not any(uniform is allowed for allowed in (None, True, np.True_)):
        raise InputError(
            f"A certificate needs labeled rows that were drawn uniformly at random, got uniform={uniform!r:.40}. "
            "With a fixed number from each class or a hand-picked split it can fail every time. Draw a uniform "
            "sample of the unlabeled rows, label it, and certify your predictions on it with HeldOut."
        )
    if not isinstance(allow_skew, bool | np.bool_):
        raise InputError(f"allow_skew must be True or False, got {allow_skew!r:.40}.")
    if isinstance(source, str | os.PathLike):
        source = load_predictions(source) if learner is None and reference is None else as_pool(source)
    regression = isinstance(source, Pool) and learner is not None and learner_for(source, learner).regression
    budget = Budget.of(delta=delta, tried=tried, bound=bound, regression=regression)
    terms = _Terms(budget, checks.count("seed", seed, least=0), bool(uniform or allow_skew), bool(allow_skew))
    options = {
        "learner": learner,
        "train": train,
        "held_out": held_out,
        "design": design,
        "model": model,
        "fit_size": fit_size,
        "holdouts": holdouts,
        "reference": reference,
        "n_classes": n_classes,
    }
    options = {name: value for name, value in options.items() if value is not None}
    mode = _choose_mode(source, options)
    if stray := [name for name in options if name not in mode.options]:
        raise InputError(f"Leave out {stray[0]}: {mode.why_no_others}.")
    if regression and mode is not _RANDOM_HOLDOUTS:
        raise InputError(
            "A reference class, design and held_out are for classifiers. Certify a regressor on uniform labels."
        )

    found = mode.certify(source, terms, **options)
    if found.skew and not allow_skew:
        can_hold_out = learner is not None and isinstance(found, Certificate) and found.fixed_rows is None
        raise InputError(
            f"A certificate needs labeled rows that were drawn uniformly at random. {' '.join(found.skew)} Label a "
            "uniform sample of the rows. If you know that this draw was uniform, pass --allow-skew "
            f"(allow_skew=True). {draws.WAY_OUT if can_hold_out else ''}".strip()
        )
    for doubt in found.warnings:
        warnings.warn(f"This certificate may be false. {doubt}", stacklevel=2)
    return found


def _choose_mode(source: object, options: Mapping[str, object]) -> _Mode:
    if isinstance(source, HeldOut):
        return _PREDICTIONS
    if not (isinstance(source, Pool) and options.keys() & {"learner", "reference"}):
        raise InputError(
            "certify takes a pool and a learner, or else a HeldOut or a file of predictions alone; got "
            f"{type(source).__name__} and {'a' if 'learner' in options else 'no'} learner."
        )
    if "reference" in options:
        return _REFERENCE_CLASS
    if "n_classes" in options:
        raise InputError("n_classes goes with a reference class: add --cluster-tree (reference=), or leave it out.")
    if "design" in options:
        return _DESIGN
    return _HELD_OUT_ROWS if "held_out" in options else _RANDOM_HOLDOUTS


def _of_predictions(given: HeldOut, terms: _Terms) -> Certificate:
    scored = given.predictions if given.reference is None else given.reference
    held_out, test, ordered = given.held_out, given.test, terms.budget.bound.needs_order
    order = draws.random_orders(held_out, 1, terms.seed)[0] if ordered else held_out[None]
    losses = scored[order] != given.classes[given.codes[order]]
    skew = (
        *uniformity.label_signs(given.classes, given.codes, held_out, test, rows="held-out", affirmed=terms.affirmed),
        *uniformity.prediction_signs(scored, held_out, test),
    )
    return Certificate(
        labels=given.predictions,
        test=test,
        held_out=held_out,
        held_out_errors=int(losses.sum()),
        reference_limit=int(error_limits(terms.budget, losses, len(test))[0]),
        disagreements=None if given.reference is None else int(np.sum(given.predictions[test] != scored[test])),
        budget=terms.budget,
        predictor=f"as given in {given.name}",
        reference=f"as given in {given.name}",
        skew=skew,
        patterns=tuple(uniformity.position_signs(held_out, test, rows="held-out")),
        seed=terms.seed if ordered else None,
    )


def _through_a_class(pool: Pool, terms: _Terms, *, train: RowsLike | None = None, **options: Any) -> _AnyCertificate:
    rows = _uniform_rows(pool, training_rows(pool, train), terms)
    require_distinct_ids(pool, np.arange(pool.n))
    found = through_a_class(pool, rows, terms.budget, terms.seed, **options)
    return _with_signs(found, pool, rows, terms, name="labeled")


def _by_holdouts(
    pool: Pool, terms: _Terms, *, learner: LearnerLike, model: ArrayLike | str | None = None, **drawing: Any
) -> _AnyCertificate:
    drawn = _draw_holdouts(pool, terms, **drawing)
    if pool.targets_standardized:
        raise InputError("A certificate may not use test labels, and standardizing the targets does. Leave it out.")
    require_distinct_ids(pool, np.union1d(drawn.held_out[0] if drawn.fixed else drawn.labeled, drawn.test))
    fits = Fits(pool, learner, drawn, model)
    found = fits.certificate(terms.budget)
    if drawn.drawn_here:
        return found
    # The first hold-out, not the best: the best was chosen by its held-out rows.
    first, held_out = fits.predictions[0], np.sort(drawn.held_out[0])
    if fits.learner.regression:
        signs = uniformity.value_signs(first, held_out, drawn.test, rows="held-out", what="predictions")
    else:
        signs = uniformity.prediction_signs(first, held_out, drawn.test)
    rows, name = (held_out, "held-out") if drawn.fixed else (drawn.labeled, "labeled")
    return _with_signs(replace(found, skew=tuple(signs)), pool, rows, terms, name=name)


_PREDICTIONS = _Mode(_of_predictions, (), "it is for a pool and a learner, and these are ready predictions")
_REFERENCE_CLASS = _Mode(
    _through_a_class,
    ("learner", "train", "model", "reference", "n_classes"),
    "it is for a hold-out, and a reference class needs none",
)
_RANDOM_HOLDOUTS = _Mode(
    _by_holdouts, ("learner", "train", "model", "fit_size", "holdouts"), "it goes with a reference class"
)
_HELD_OUT_ROWS = _Mode(_by_holdouts, ("learner", "train", "model", "held_out"), "with held_out there is one hold-out")
_DESIGN = _Mode(_by_holdouts, ("learner", "model", "design"), "a design draws its own rows, for one hold-out")


def _draw_holdouts(pool: Pool, terms: _Terms, **options: Any) -> draws.HoldOuts:
    train, held_out = options.pop("train", None), options.get("held_out")
    if "design" in options:
        return draws.holdout_by_design(pool, options["design"], terms.seed)
    if held_out is None:
        rows = _uniform_rows(pool, training_rows(pool, train), terms)
        return draws.random_holdouts(pool.n, rows, terms.budget, terms.seed, **options)
    if isinstance(held_out, int | float | np.number):
        return draws.holdout_of_size(pool, train, checks.count("held_out", held_out), terms.seed)
    drawn = draws.holdout_of_rows(pool, train, held_out, terms.seed)
    _uniform_rows(pool, drawn.held_out[0], terms)
    return drawn


def _uniform_rows(pool: Pool, rows: Array, terms: _Terms) -> Array:
    """The rows that must be a uniform draw, in ascending order."""
    if not terms.allow_skew:
        uniformity.refuse_public_split(pool, rows)
    return np.sort(rows)


def _with_signs(found: _AnyCertificate, pool: Pool, rows: Array, terms: _Terms, *, name: str) -> _AnyCertificate:
    """The certificate, with the signs in the pool that these rows are not a uniform draw."""
    test = found.test
    if isinstance(found, Certificate):
        of_labels = uniformity.label_signs(pool.classes, pool.codes, rows, test, rows=name, affirmed=terms.affirmed)
    elif len(pool.labeled) == pool.n:
        targets = pool.classes[pool.codes].astype(float)
        of_labels = uniformity.value_signs(targets, rows, test, rows=name, what="targets")
    else:
        of_labels = iter(())
    skew = (*of_labels, *found.skew, *uniformity.region_signs(pool, rows, test, terms.seed))
    return replace(found, skew=skew, patterns=tuple(uniformity.position_signs(rows, test, rows=name)))

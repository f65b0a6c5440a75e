"""A user's bound may take terms of its own, and columns that the learner reports. This adds them to a trial.

A learner declares neither its columns nor its scores, so measuring starts here, with the fit of one split.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from boundlab.bounds.quantities import quantity
from boundlab.bounds.statement import Bound
from boundlab.bounds.terms import MEASURED, Term
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, NotOffered, Observations, Setting, TooLarge, Trial
from boundlab.core.errors import Unavailable
from boundlab.hypotheses.protocol import HypothesisClass
from boundlab.hypotheses.view import ClassView
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import TermValues, pool_inputs
from boundlab.storage.fingerprint import calling_modules, fingerprint, loaded_sources


def with_every_argument(setting: Setting, bound: Bound, trial: Trial) -> Trial:
    """The trial, supplying them for its own rows, class and predictor. Raises NotApplicable if any is lacking."""
    trial = _with_own_arguments(setting, bound, trial)
    lacking = bound.lacks([*trial.known, *trial.supplies])
    if not bound.builtin and any(quantity(name).ordered for name in lacking):
        raise NotApplicable("a user's bound is given single numbers, such as train_risk and train_variance, not losses")
    if lacking:
        raise NotApplicable(f"it needs {', '.join(lacking)}, which this learner and pool do not supply")
    return trial


def _with_own_arguments(setting: Setting, bound: Bound, trial: Trial) -> Trial:
    columns = _reported_columns(setting, bound, trial)
    if trial.route is Route.OWN_TERMS and not (columns or any(term.of_a_fit for term in bound.terms)):
        raise NotOffered("it measures nothing of the fit itself")
    about_members = trial.route.tests_whole_class or trial.route is Route.REFERENCE
    if about_members:
        # A quantity such as kl has a meaning for a member too. Any other column describes the learner's fit alone.
        of_the_fit = [name for name in columns if not bound.derives(name, [*trial.known, *trial.supplies])]
        if of_the_fit := of_the_fit + [term.name for term in bound.terms if term.of_a_fit]:
            raise TooLarge(
                f"{bound.key} is not tested on the members of a class, since {', '.join(of_the_fit)} comes from the "
                "learner's own fit"
            )
        columns = ()
    if not (bound.terms or columns):
        return trial
    of_the_pool = pool_terms(setting, bound, trial.known, trial.hypotheses)
    trial = replace(
        trial, known={**trial.known, **of_the_pool}, observe=partial(_with_constants, trial.observe, of_the_pool)
    )
    of_splits = tuple(term for term in bound.terms if term.of_a_split and not term.of_swaps)
    if not (of_splits or columns):
        return trial
    return replace(
        trial,
        requests=(*trial.requests, _request(setting, bound, trial, of_splits, columns)),
        observe=partial(_with_values, trial.observe, trial.picks_a_member),
        supplies=(*trial.supplies, *(term.name for term in of_splits), *columns),
    )


def pool_terms(
    setting: Setting, bound: Bound, known: Mapping[str, Any], hypotheses: HypothesisClass | None
) -> dict[str, float]:
    """The terms that are the same on every split. Each is computed once for all the cells that agree on its inputs."""
    experiment, values = setting.experiment, {}
    for term in bound.terms:
        if not (term.of_a_split or term.of_swaps):
            view, digest = _view(setting, [term], hypotheses)
            sizes = {"m": known["m"], "u": known["u"], "n": known["m"] + known["u"]}
            key = term, digest, [size for name, size in sizes.items() if name in term.needs]
            inputs = {**sizes, "hypotheses": view, **pool_inputs(experiment, term)}
            try:
                values[term.name] = experiment.once(key, partial(term, inputs))
            except Unavailable as error:
                raise TooLarge(f"{bound.key} is not tested on the {view}, since {error}") from None
    return values


def _reported_columns(setting: Setting, bound: Bound, trial: Trial) -> tuple[str, ...]:
    """The arguments that the learner's fit reports, and that the trial does not measure itself."""
    settled = {*MEASURED, *trial.known, *trial.supplies, *bound.fixed, *(term.name for term in bound.terms)}
    if bound.builtin or not (wanted := [name for name in bound.parameters if name not in settled]):
        return ()
    splits, fit_size = trial.splits, trial.scored_from or None

    def names() -> set[str]:
        return set(
            setting.experiment.predict(splits.take(0, 1)[:, :fit_size], splits.seeds(0, 1), splits.count).columns
        )

    reported = setting.experiment.once(("columns", fit_size or splits.m), names)
    return tuple(name for name in wanted if name in reported)


def _view(
    setting: Setting, terms: Sequence[Term], hypotheses: HypothesisClass | None
) -> tuple[ClassView | None, str | None]:
    """The class as terms see it, and its fingerprint; or neither, if none of these needs a class."""
    if not (names := [term.name for term in terms if term.of_a_class]):
        return None, None
    if hypotheses is None:
        raise NotApplicable(f"its term {names[0]} needs a class of labelings, and this route has none")
    experiment, digest = setting.experiment, fingerprint(hypotheses)
    return experiment.once(("view", digest), lambda: ClassView(hypotheses, experiment.pool.classes)), digest


def _request(
    setting: Setting, bound: Bound, trial: Trial, terms: tuple[Term, ...], columns: tuple[str, ...]
) -> RunRequest:
    """Trials that need the same values share one request. A stored run keeps them apart by the terms' code."""
    view, digest = _view(setting, terms, trial.hypotheses)
    splits, fit_size, made = trial.splits, trial.scored_from or None, setting.made
    if (key := ("terms", bound, columns, digest, fit_size, splits)) not in made:
        measurement = TermValues(setting.experiment, terms, columns, view, fit_size)
        code = fingerprint([terms, columns, digest, fit_size])  # before a term with state has run
        try:
            measurement(splits.take(0, 1), splits.seeds(0, 1), splits.count)
        except Unavailable as error:
            raise NotApplicable(str(error)) from None
        modules = loaded_sources(besides=calling_modules())  # after it has run, since it may import some itself
        made[key] = RunRequest(
            f"terms of {bound.key}", measurement, splits, fingerprint([code, sorted(modules.items())])
        )
    return cast(RunRequest, made[key])


def _with_constants(
    observe: Callable[..., Observations], terms: Mapping[str, float], *runs: Run, **own: Any
) -> Observations:
    """A term replaces whatever the route measures under its name."""
    observed = observe(*runs, **own)
    return replace(observed, quantities={**observed.quantities, **terms})


def _with_values(observe: Callable[..., Observations], picks_a_member: bool, *runs: Run) -> Observations:
    values = runs[-1].columns
    observed = observe(*runs[:-1], own=values) if picks_a_member else observe(*runs[:-1])
    return replace(observed, quantities={**observed.quantities, **values})

"""A user's bound that measures the fit itself, by its scores or by a column such as a norm, needs no class."""

from collections.abc import Iterator

from boundlab.bounds.statement import Bound
from boundlab.checking.own_arguments import reported_columns
from boundlab.checking.rows import Route
from boundlab.checking.setting import Setting
from boundlab.checking.trial import Trial


def by_own_terms(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A learner that has a class is reached by that, with the same terms."""
    if bound.builtin or setting.experiment.learner.regression or setting.experiment.hypothesis_class is not None:
        return
    trial = Trial(
        route=Route.OWN_TERMS,
        predictor=setting.full_fit_name,
        known=setting.known | {"classes": setting.n_classes},
        requests=(setting.full_fit,),
    )
    if any(term.of_a_fit for term in bound.terms) or reported_columns(setting, bound, trial):
        yield trial

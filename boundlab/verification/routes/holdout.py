"""Bounds for one fixed predictor reach any learner: fit on some of the labels, and score on the others."""

from collections.abc import Iterator

from boundlab.bounds.statement import Bound
from boundlab.core.vocabulary import Assumes
from boundlab.simulation.scoring import Risks
from boundlab.verification.trial import Evidence, NotApplicable, Trial


def by_holdout(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    trial.require_classifier()
    if trial.splits.m < 2:
        raise NotApplicable("a hold-out needs two labels or more")
    fit_size, held_out = trial.fit_size, trial.splits.m - trial.fit_size
    run = trial.run("hold-out", Risks(trial.subject, fit_size), trial.splits.for_holdout(fit_size))
    predictor = f"the fit on {fit_size} labels, scored on the other {held_out}"
    yield trial.risk_evidence(run, m=held_out, route="hold-out", predictor=predictor)


ROUTES = {Assumes.FIXED_PREDICTOR: by_holdout}

"""Uniform bounds reach a learner whose labelings lie in a class that the unlabeled pool fixes."""

from collections.abc import Iterator
from dataclasses import replace

from boundlab.bounds.statement import Bound
from boundlab.checking.trial import Evidence, NotApplicable, Trial
from boundlab.core.vocabulary import Assumes


def _class_evidence(trial: Trial) -> Evidence:
    trial.require_classifier()
    hypotheses, n_classes = trial.hypothesis_class(), len(trial.subject.pool.classes)
    sizes = {"log_labelings": hypotheses.log_labelings(n_classes)}
    if n_classes <= 2:
        sizes["vc_dim"] = max(1, hypotheses.vc_dim)
    predictor = f"the fit on all {trial.splits.m} labels, one of the {hypotheses}"
    return trial.risk_evidence(trial.full_fit, m=trial.splits.m, route="class", predictor=predictor, **sizes)


def by_class(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    yield _class_evidence(trial)


def by_realizable_class(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    evidence, pool = _class_evidence(trial), trial.subject.pool
    if len(pool.classes) > 2:
        raise NotApplicable(f"it is about two classes, and the pool has {len(pool.classes)}")
    if not trial.once("realizable", lambda: trial.hypothesis_class().realizes(pool)):
        raise NotApplicable(f"the pool is not realizable: none of the {trial.hypothesis_class()} fits it")
    yield replace(evidence, covered=trial.full_fit.train_errors == 0)


ROUTES = {Assumes.FINITE_CLASS: by_class, Assumes.REALIZABLE_CLASS: by_realizable_class}

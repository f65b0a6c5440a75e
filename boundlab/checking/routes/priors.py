"""Bounds that measure a class in their own way: by a KL divergence, clusters, a compression set or a complexity."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from boundlab.bounds.rademacher_bounds import finite_class_complexity
from boundlab.bounds.statement import Bound
from boundlab.checking.routes.classes import by_class
from boundlab.checking.trial import Evidence, NotApplicable, Trial
from boundlab.core.vocabulary import Assumes
from boundlab.learners.classes.clusters import ClusterLabelings
from boundlab.learners.neighbor import NearestNeighbor


def _class_evidence(trial: Trial, bound: Bound) -> Evidence:
    return next(by_class(trial, bound))


def _with(evidence: Evidence, **inputs: Any) -> Evidence:
    return replace(evidence, inputs={**evidence.inputs, **inputs})


def _clusters(trial: Trial) -> int | None:
    try:
        hypotheses = trial.hypothesis_class()
    except NotApplicable:
        return None
    return hypotheses.clusters if isinstance(hypotheses, ClusterLabelings) else None


def by_point_mass(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    """All mass on the learner's labeling, against the uniform prior: it is its own Gibbs classifier and vote."""
    evidence = _class_evidence(trial, bound)
    yield _with(evidence, kl=evidence.inputs["log_labelings"], disagreement=0)


def by_complexity(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    if "complexity" in bound.parameters:
        evidence, splits = _class_evidence(trial, bound), trial.splits
        log_labelings = evidence.inputs["log_labelings"]
        yield _with(evidence, complexity=finite_class_complexity(m=splits.m, u=splits.u, log_labelings=log_labelings))


def by_clusters(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    if (clusters := _clusters(trial)) is None:
        raise NotApplicable("the learner does not give one label to each cluster of the unlabeled pool")
    yield _with(_class_evidence(trial, bound), clusters=clusters, classes=len(trial.subject.pool.classes))


def by_compression(trial: Trial, bound: Bound) -> Iterator[Evidence]:
    """A point of each cluster, with its label, rebuilds a clustering. The nearest neighbor rule keeps every label."""
    m, classes = trial.splits.m, len(trial.subject.pool.classes)
    if (size := _clusters(trial)) is not None:
        evidence = _class_evidence(trial, bound)
    elif isinstance(trial.subject.learner, NearestNeighbor):
        size, predictor = m, f"the fit on all {m} labels, each of which it keeps"
        evidence = trial.risk_evidence(trial.full_fit, m=m, route="compression", predictor=predictor)
    else:
        raise NotApplicable("the learner is not known to be rebuilt from a few labeled points")
    yield _with(evidence, compression_size=size, classes=classes)


ROUTES = {
    Assumes.POSTERIOR: by_point_mass,
    Assumes.FINITE_CLASS: by_complexity,
    Assumes.CLUSTERING: by_clusters,
    Assumes.COMPRESSION: by_compression,
}

"""Bounds that reach the fit on all labels directly: by its class, or by a few points that rebuild it."""

from collections.abc import Iterator
from dataclasses import replace

from boundlab.bounds.statement import Bound
from boundlab.checking.class_facts import NO_CLUSTERS, own_class
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotOffered, Setting
from boundlab.checking.trial import RISKS, Observations, Trial, risks_of
from boundlab.core.vocabulary import Assumes
from boundlab.simulation.run import Run


def by_class(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if bound.assumes is Assumes.CLUSTERING and _clusters(setting) is None:
        raise NotOffered(NO_CLUSTERS)
    facts = setting.shared(own_class)
    facts.require_hypotheses(bound)
    if bound.target in RISKS:
        known, sampled = facts.quantities(bound)
        yield Trial(
            route=Route.CLASS,
            predictor=f"{setting.full_fit_name}, one of the {facts.hypotheses}",
            known=known,
            requests=(setting.full_fit,),
            observe=_where_consistent if bound.assumes is Assumes.REALIZABLE_CLASS else risks_of,
            sampled=sampled,
            hypotheses=facts.hypotheses,
        )


def by_compression(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A point of each cluster, with its label, rebuilds a clustering. Other learners state their own size."""
    m, classes = setting.splits.m, {"classes": setting.n_classes}
    if (size := _clusters(setting)) is not None:
        for trial in by_class(setting, bound):
            yield replace(trial, known={**trial.known, "compression_size": size} | classes)
    elif (size := setting.experiment.learner.compression_size(m)) is not None:
        setting.require_classifier()
        kept = "each of which it keeps" if size == m else f"of which it keeps {size}"
        yield Trial(
            route=Route.COMPRESSION,
            predictor=f"{setting.full_fit_name}, {kept}",
            known=setting.known | {"compression_size": size} | classes,
            requests=(setting.full_fit,),
        )
    else:
        raise NotOffered("the learner is not known to be rebuilt from a few labeled points")


def _clusters(setting: Setting) -> int | None:
    hypotheses = setting.experiment.hypothesis_class
    return None if hypotheses is None else hypotheses.n_clusters


def _where_consistent(run: Run) -> Observations:
    return replace(risks_of(run), covered=run.train_errors == 0)

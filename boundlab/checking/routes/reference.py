"""Any classifier's fit on all labels is within its disagreement of a reference that a bound does cover.

If L_u(h) <= B(h) for the reference h, then L_u(f) <= B(h) + d(f, h), where d is the share of test rows on which the two
differ. That takes no test label and no delta. For a class it holds for all members at once, so any may be chosen.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from boundlab.bounds.adapting import takes_a_length
from boundlab.bounds.custom import values_where_claimed
from boundlab.bounds.statement import Bound, at_distinct_points
from boundlab.bounds.targets import CONVERTIBLE, converted
from boundlab.checking.class_facts import ClassFacts
from boundlab.checking.own_arguments import pool_terms
from boundlab.checking.routes.holdout import by_holdout
from boundlab.checking.routes.whole_class import WholeClassTests
from boundlab.checking.rows import Route
from boundlab.checking.setting import NotApplicable, Observations, Setting, Trial
from boundlab.core.arrays import Array
from boundlab.core.errors import InputError
from boundlab.core.vocabulary import Assumes, Target
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.references.finders import Finder, Prunings, cut_size, finder_for
from boundlab.hypotheses.references.tree import ClusterTree, Hierarchy, with_default_graph
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.run import Run
from boundlab.simulation.scoring import Disagreements, NearestMembers

_LARGEST_LOG = 700.0  # of a count that a float can hold
_MAX_SPLITS = 10**6  # each split keeps several candidates
_LABELS_FOR_A_TESTED_NAT = 8  # Eq. 61.1 is then still far from vacuous


class ReferenceClass:
    """`facts` and `finder` are for bounds on G equal members. A tree also has `prunings`, each with its own length.

    `tested` is the class on which claims about a whole class are tested. A tree's is a finer cut, since a claim that
    pays too little for the size of a class still holds on a few clusters.
    """

    def __init__(self, setting: Setting) -> None:
        setting.require_classifier()
        self.setting, self.prunings, finer = setting, None, None
        given, m, n_classes = setting.reference, setting.splits.m, setting.n_classes
        given = ClusterTree() if given is None else given
        if isinstance(given, ClusterTree):
            hierarchy = self._hierarchy(with_default_graph(given, setting.experiment.learner.similarity()))
            self.prunings = Prunings(hierarchy, m=m, n_classes=n_classes)
            given = ClusterLabelings(hierarchy.cut(cut_size(m, n_classes)))
            finer = ClusterLabelings(hierarchy.cut(cut_size(m, n_classes, labels_for_a_nat=_LABELS_FOR_A_TESTED_NAT)))
        hypotheses, self.finder = finder_for(given, setting.experiment.pool, n_classes)
        self.facts = ClassFacts(setting, hypotheses)
        self.tested = self.facts if finer is None else ClassFacts(setting, finer)
        self.splits = setting.splits.at_most(_MAX_SPLITS)
        self.nearest_members = self._request("nearest members", self.finder)
        self.nearest_prunings = self._request("nearest prunings", self.prunings) if self.prunings else None

    @cached_property
    def tests(self) -> WholeClassTests:
        return WholeClassTests(self.tested, self.splits, prefix="tested ", depends_on=self.tested.hypotheses)

    @cached_property
    def tests_of_members(self) -> WholeClassTests:
        return WholeClassTests(self.facts, self.splits, prefix="reference ", depends_on=self.finder)

    def _request(self, name: str, finder: Finder) -> RunRequest:
        return RunRequest(name, NearestMembers(self.setting.experiment, finder), self.splits, depends_on=finder)

    def _hierarchy(self, tree: ClusterTree) -> Hierarchy:
        experiment = self.setting.experiment
        try:
            return experiment.once(tree, lambda: tree.hierarchy(experiment.pool))
        except InputError as error:
            if self.setting.reference is not None:
                raise
            raise NotApplicable(f"the default reference could not be built. {error}") from None


def by_holdout_reference(setting: Setting, bound: Bound) -> Iterator[Trial]:
    if not _refits(setting) or setting.experiment.learner.regression:
        return
    for trial in by_holdout(setting, bound):
        yield replace(
            trial,
            route=Route.HOLD_OUT_REFERENCE,
            predictor=setting.full_fit_name,
            reference=trial.predictor,
            requests=(setting.shared(_disagreements), *trial.requests),
            observe=partial(_beside_the_holdout, trial.observe),
        )


def by_class_reference(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """The reference is the member of the reference class that gives this bound its least value."""
    if not _refits(setting) or (bound.assumes is Assumes.FIXED_PREDICTOR and not bound.exact):
        return
    if bound.assumes is Assumes.COMPRESSION and not bound.builtin:
        return  # a member need not be rebuilt from labeled points; the catalog's bound only counts the members
    reference = setting.shared(ReferenceClass)
    known = setting.known | {"classes": setting.n_classes}
    if not any(term.of_a_class for term in bound.terms):
        known |= pool_terms(setting, bound, known, None)
    if reference.prunings and reference.nearest_prunings and takes_a_length(bound, known):
        yield Trial(
            route=Route.REFERENCE,
            predictor=setting.full_fit_name,
            reference=reference.prunings.name,
            known=known,
            requests=(reference.nearest_prunings,),
            observe=partial(_best_pruning, bound, known),
            supplies=("train_risk", "log_labelings", "clusters", "partitions"),
        )
    else:
        yield _by_equal_members(setting, bound, reference)


def by_worst_of_reference(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A claim about a class is tested on a whole class: this one, if the learner has none or the user names it."""
    if setting.uses_references and (setting.experiment.hypothesis_class is None or setting.reference is not None):
        for trial in setting.shared(ReferenceClass).tests.trials(bound):
            yield replace(trial, reference=f"the {setting.shared(ReferenceClass).tested.hypotheses}")


def by_worst_of_coarse_cut(setting: Setting, bound: Bound) -> Iterator[Trial]:
    """A term may need the list of the members, which a tree's finer cut is often too large for."""
    has_class_terms = any(term.of_a_class for term in bound.terms)
    if has_class_terms and setting.uses_references and setting.experiment.hypothesis_class is None:
        reference = setting.shared(ReferenceClass)
        if reference.facts.hypotheses.n_clusters != reference.tested.hypotheses.n_clusters:
            for trial in reference.tests_of_members.trials(bound):
                yield replace(trial, reference=f"the {reference.facts.hypotheses}")


def _by_equal_members(setting: Setting, bound: Bound, reference: ReferenceClass) -> Trial:
    reference.facts.require_hypotheses(bound)
    known, sampled = reference.facts.quantities(bound)
    if (clusters := reference.facts.hypotheses.n_clusters) is not None:
        known["compression_size"] = clusters  # a point of each cluster, with its label
    trial = Trial(
        route=Route.REFERENCE,
        predictor=setting.full_fit_name,
        reference=reference.finder.name,
        known=known,
        requests=(reference.nearest_members,),
        observe=partial(_best_member, bound, known),
        targets=CONVERTIBLE,
        sampled=sampled,
        hypotheses=reference.facts.hypotheses,
        picks_a_member=True,
    )
    if bound.assumes is Assumes.BERNSTEIN_CLASS:
        requests = (*trial.requests, reference.tests_of_members.suprema)
        targets = (Target.EXCESS_RISK,)
        return replace(trial, requests=requests, observe=_excess_over_the_class, targets=targets, picks_a_member=False)
    return trial


def _refits(setting: Setting) -> bool:
    """Whether to reach the fit on all labels. If the design holds some out, that is not the user's fit."""
    return setting.uses_references and not setting.splits.design.held_out


def _disagreements(setting: Setting) -> RunRequest:
    measurement = Disagreements(setting.experiment, setting.fit_size)
    return RunRequest("disagreements", measurement, setting.hold_out.splits, depends_on=setting.fit_size)


def _beside_the_holdout(of_holdout: Callable[..., Observations], both: Run, *runs: Run) -> Observations:
    u = both.splits.u
    return replace(
        of_holdout(*runs), truth={Target.TEST_RISK: both.fit_errors / u}, disagreement=both.disagreements / u
    )


def _best_pruning(bound: Bound, known: Mapping[str, Any], run: Run) -> Observations:
    length = run.length.astype(float)
    candidates, usable = {"train_risk": run.train_errors / run.splits.m, "log_labelings": length}, None
    if bound.assumes is Assumes.CLUSTERING:  # the length of the shape alone counts as a choice among partitions
        shape = np.maximum(0, length - run.clusters * math.log(known["classes"]))
        candidates |= {"clusters": run.clusters, "partitions": np.ceil(np.exp(np.minimum(shape, _LARGEST_LOG)))}
        usable = shape <= _LARGEST_LOG
    observed = _best(bound, known, run, candidates, usable)
    return replace(observed, length=observed.quantities["log_labelings"])


def _best_member(
    bound: Bound, known: Mapping[str, Any], run: Run, own: Mapping[str, Array] | None = None
) -> Observations:
    known = {**known, **{name: values[:, None] for name, values in (own or {}).items()}}
    candidates = {"train_risk": run.train_errors / run.splits.m, "pool_risk": run.pool_errors / run.splits.n}
    usable = run.train_errors == 0 if bound.assumes is Assumes.REALIZABLE_CLASS else None
    return _best(bound, known, run, candidates, usable)


def _best(
    bound: Bound, known: Mapping[str, Any], run: Run, candidates: Mapping[str, Array], usable: Array | None
) -> Observations:
    """On each split, the candidate with the least bound on the fit's test risk. The arrays are (splits, candidates)."""
    offered = {**known, **candidates}
    claimed = at_distinct_points(
        partial(values_where_claimed, bound), bound.arguments(offered), run.disagreements.shape
    )
    totals = converted(claimed, bound.target, Target.TEST_RISK, offered) + run.disagreements / run.splits.u
    best = np.arange(len(run)), (totals if usable is None else np.where(usable, totals, np.inf)).argmin(axis=1)
    return Observations(
        truth={Target.TEST_RISK: run.fit_errors / run.splits.u},
        quantities={name: values[best] for name, values in candidates.items()},
        covered=None if usable is None else usable[best],
        disagreement=run.disagreements[best] / run.splits.u,
    )


def _excess_over_the_class(run: Run, suprema: Run) -> Observations:
    """The reference is an ERM, and the fit's excess risk is over the best member on the test rows."""
    u, least_test_risk = run.splits.u, suprema.test_risk - suprema.excess_risk
    return Observations(
        truth={Target.EXCESS_RISK: np.rint(run.fit_errors - u * least_test_risk) / u},
        quantities={
            "train_risk": run.train_errors[:, -1] / run.splits.m,
            "pool_risk": run.pool_errors[:, -1] / run.splits.n,
        },
        disagreement=run.disagreements[:, -1] / u,
    )

"""The reference class of a check: what finds its members, and the part of it that has equal members."""

from functools import cached_property

from boundlab.checking.class_facts import ClassFacts
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.core.errors import InputError
from boundlab.hypotheses.clusters import ClusterLabelings
from boundlab.hypotheses.references.finders import Finder, Prunings, cut_size, finder_for
from boundlab.hypotheses.references.tree import ClusterTree, Hierarchy, with_default_graph
from boundlab.simulation.loop import RunRequest
from boundlab.simulation.nearest_members import NearestMembers

MAX_SPLITS = 10**6  # each split keeps several candidates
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
        self.splits = setting.splits.at_most(MAX_SPLITS)

    @cached_property
    def nearest_prunings(self) -> RunRequest:
        assert self.prunings is not None
        return self._request("nearest prunings", self.prunings)

    @cached_property
    def nearest_members(self) -> RunRequest:
        return self._request("nearest members", self.finder)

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

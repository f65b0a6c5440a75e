"""The reference class of a check: what finds its members, and the part of it that has equal members."""

from functools import cached_property

from boundlab.checking.class_facts import ClassFacts
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.core.errors import InputError
from boundlab.learners.classes.clusters import ClusterLabelings
from boundlab.learners.references.finders import Finder, Prunings, cut_size, finder_for
from boundlab.learners.references.hierarchy import Hierarchy
from boundlab.learners.references.tree import ClusterTree, with_graph_of
from boundlab.simulation.loop import Request
from boundlab.simulation.nearest_members import NearestMembers

MAX_SPLITS = 10**6  # each split keeps several candidates


class ReferenceClass:
    """`facts` and `finder` are for bounds on G equal members. A tree also has `prunings`, each with its own length."""

    def __init__(self, setting: Setting) -> None:
        setting.require_classifier()
        self.setting, self.prunings = setting, None
        given, m, n_classes = setting.reference or ClusterTree(), setting.splits.m, setting.n_classes
        if isinstance(given, ClusterTree):
            hierarchy = self._hierarchy(with_graph_of(setting.subject.learner, given))
            self.prunings = Prunings(hierarchy, m=m, n_classes=n_classes)
            given = ClusterLabelings(hierarchy.top(cut_size(m, n_classes)).leaf_of)
        hypotheses, self.finder = finder_for(given, setting.subject.pool, n_classes)
        self.facts = ClassFacts(setting, hypotheses)
        self.splits = setting.splits.at_most(MAX_SPLITS)

    @cached_property
    def nearest_prunings(self) -> Request:
        assert self.prunings is not None
        return self._request("nearest prunings", self.prunings)

    @cached_property
    def nearest_members(self) -> Request:
        return self._request("nearest members", self.finder)

    def _request(self, name: str, finder: Finder) -> Request:
        return Request(name, NearestMembers(self.setting.subject, finder), self.splits, depends_on=finder)

    def _hierarchy(self, tree: ClusterTree) -> Hierarchy:
        subject = self.setting.subject
        try:
            return subject.once(tree, lambda: tree.hierarchy(subject.pool))
        except InputError as error:
            if self.setting.reference is not None:
                raise
            raise NotApplicable(f"the default reference could not be built. {error}") from None

"""What the bounds for a class need to know about the learner's class on this pool. Each fact is found once."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

from boundlab.bounds.rademacher_bounds import finite_class_complexity
from boundlab.bounds.statement import Bound
from boundlab.checking.trial import NotApplicable, TooLarge, Trial
from boundlab.complexity.bernstein import counted_fixed_point, least_bernstein
from boundlab.complexity.expectations import iid_complexity, independent_seed
from boundlab.complexity.local import LocalComplexity, localized
from boundlab.core.vocabulary import Assumes
from boundlab.learners.classes.enumerable import Enumerable
from boundlab.learners.classes.finite import FiniteClass
from boundlab.learners.classes.losses import Errors

_CHEAP_SCAN = 300_000  # operations a split: the half-planes of about 550 points
_DRAWS = 2000
_MAX_ENUMERATED = 200_000
_MARGIN_SHARE = 0.1  # of delta, for a sampled complexity
_FROM_LOCAL = ("fixed_point", "lower_fixed_point", "expected_gap", "squared_complexity")
NEED_THE_LIST = frozenset({*_FROM_LOCAL, "iid_complexity", "second_moment", "variance", "surrogate"})


class ClassFacts:
    """The learner's class, listed, against the labels of the trial's pool."""

    def __init__(self, trial: Trial) -> None:
        trial.require_classifier()
        hypotheses, pool = trial.hypothesis_class(), trial.subject.pool
        n_classes = len(pool.classes)
        # A learner that was given a listed class scans it on every split anyway.
        if not isinstance(hypotheses, FiniteClass) and not (
            isinstance(hypotheses, Enumerable) and n_classes > 1 and hypotheses.scan_cost(n_classes) <= _CHEAP_SCAN
        ):
            raise TooLarge(f"the {hypotheses} are too many to list, so the worst of them is not tested")
        self.trial, self.members = trial, hypotheses.enumerated(n_classes)
        self.errors = Errors(self.members.coded(pool.classes), pool.codes)

    def arguments(self, bound: Bound) -> tuple[dict[str, Any], bool]:
        """Those that the bound takes and that are the same on every split, and whether one of them is sampled."""
        splits, means = self.trial.splits, self.errors.totals / self.errors.n
        known: dict[str, Any] = {
            "m": splits.m,
            "u": splits.u,
            "n": splits.n,
            "delta": self.trial.delta,
            "log_labelings": self.members.log_labelings(),
            "second_moment": means.max(),
            "variance": (means * (1 - means)).max(),
        }
        known["complexity"] = finite_class_complexity(m=splits.m, u=splits.u, log_labelings=known["log_labelings"])
        if len(self.trial.subject.pool.classes) <= 2:
            known["vc_dim"] = max(1, self.members.vc_dim)
        if bound.assumes is Assumes.BERNSTEIN_CLASS:
            return known | self._excess_terms, False
        margins = []
        if wanted := [name for name in _FROM_LOCAL if name in bound.parameters]:
            known |= {name: getattr(self._local, name) for name in wanted}
            margins.append(self._local.delta)
        if "iid_complexity" in bound.parameters:
            known["iid_complexity"] = self._iid_complexity
            margins.append(self._margin)
        return known | {"delta": self.trial.delta - sum(margins)}, any(margins)

    @property
    def _margin(self) -> float:
        return _MARGIN_SHARE * self.trial.delta

    @cached_property
    def _local(self) -> LocalComplexity:
        splits = self.trial.splits
        if not (splits.exhaustive and splits.count <= _MAX_ENUMERATED):
            splits = replace(splits, kind="sampled", given=None, count=_DRAWS, seed=independent_seed(splits.seed))
        radii = self.errors.totals / self.errors.n
        return localized(self.errors, radii, splits, delta=self._margin, subject=str(self.members))

    @cached_property
    def _iid_complexity(self) -> float:
        splits = self.trial.splits
        return iid_complexity(self.errors, m=splits.m, draws=_DRAWS, seed=splits.seed, miss=self._margin)

    @cached_property
    def _excess_terms(self) -> dict[str, float]:
        """Fixed points from the size of the class, because its pairs are too many to scan."""
        bernstein = max(1.0, least_bernstein(self.errors))
        if math.isinf(bernstein):
            raise NotApplicable("two pool minimizers have different losses, so there is no Bernstein constant")
        m, u, log_members = self.trial.splits.m, self.trial.splits.u, self.members.log_labelings()
        return {
            "bernstein": bernstein,
            "fixed_point": counted_fixed_point(log_members=2 * log_members, draws=min(m, u)),
            "excess_fixed_point": counted_fixed_point(log_members=log_members, draws=min(m, u)),
            "train_fixed_point": counted_fixed_point(log_members=log_members, draws=m, scale=bernstein),
            "test_fixed_point": counted_fixed_point(log_members=log_members, draws=u, scale=bernstein),
        }

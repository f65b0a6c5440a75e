"""What the bounds for a class need to know about one class on the pool. Each fact is found once, if at all."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from boundlab.bounds.statement import Bound
from boundlab.checking.own_arguments import pool_terms
from boundlab.checking.setting import OF_A_PREDICTOR, Fact, NotApplicable, Setting
from boundlab.core.vocabulary import Assumes
from boundlab.hypotheses.losses import Losses
from boundlab.hypotheses.protocol import Adversary, HypothesisClass
from boundlab.pools.pool import Pool
from boundlab.simulation.designs import Sampled

if TYPE_CHECKING:
    from boundlab.complexity.local import LocalComplexity

NO_CLUSTERS = "the learner does not give one label to each cluster of the unlabeled pool"

_MOMENTS = {"second_moment", "variance"}
_LOCALIZED = ("fixed_point", "lower_fixed_point", "expected_gap", "squared_complexity")
_OF_EXCESS = ("bernstein", "fixed_point", "excess_fixed_point", "train_fixed_point", "test_fixed_point")
_DRAWS = 2000
_MAX_ENUMERATED = 200_000
_MARGIN_SHARE = 0.1  # of delta, for each sampled complexity


def own_class(setting: Setting) -> "ClassFacts":
    return ClassFacts(setting, setting.require_class())


class ClassFacts:
    """A class against the labels of the setting's pool."""

    def __init__(self, setting: Setting, hypotheses: HypothesisClass) -> None:
        self.setting, self.hypotheses = setting, hypotheses

    @cached_property
    def adversary(self) -> Adversary | None:
        return self._for_every_m(self.hypotheses.adversary)

    def require_hypotheses(self, bound: Bound) -> None:
        if bound.assumes is Assumes.CLUSTERING and self.hypotheses.n_clusters is None:
            raise NotApplicable(NO_CLUSTERS)
        if bound.assumes is Assumes.REALIZABLE_CLASS:
            self.setting.require_two_classes()
            if not self._realizable:
                raise NotApplicable(f"the pool is not realizable: none of the {self.hypotheses} fits it")

    def quantities(self, bound: Bound) -> tuple[dict[str, Any], bool]:
        """Those that are the same on every split, with delta less what estimates spent; and whether any did."""
        known = self.setting.known | self._sizes
        spent = 0.0
        of_excess = bound.assumes is Assumes.BERNSTEIN_CLASS
        offered = _MOMENTS.union(_OF_EXCESS if of_excess else (*_LOCALIZED, "iid_complexity"))
        wanted = offered & bound.draws_on([*known, *OF_A_PREDICTOR, *offered])
        wanted -= {term.name for term in bound.terms}
        of_losses = wanted & _MOMENTS if of_excess else wanted
        if self.adversary is not None and self.adversary.losses is not None:
            if of_losses & _MOMENTS:
                means = self._losses.totals / self._losses.n  # a 0/1 loss is its own square
                known["second_moment"] = means.max()
                known["variance"] = (means * (1 - means)).max()
            if of_losses.intersection(_LOCALIZED):
                known |= {name: getattr(self._local, name) for name in _LOCALIZED}
                spent += self._local.delta
            if "iid_complexity" in of_losses:
                known["iid_complexity"] = self._iid_complexity
                spent += self._margin
        elif of_losses:  # the class is too large to list
            from boundlab.complexity.counted import counted_complexities

            known |= counted_complexities(known["log_labelings"], m=known["m"], u=known["u"])
        if wanted - of_losses:
            known |= self._excess_terms
        known |= pool_terms(self.setting, bound, known, self.hypotheses)
        return known | {"delta": self.setting.delta - spent}, spent > 0

    @cached_property
    def _sizes(self) -> dict[str, Any]:
        hypotheses, n_classes = self.hypotheses, self.setting.n_classes
        sizes: dict[str, Any] = {"log_labelings": hypotheses.log_labelings(n_classes), "classes": n_classes}
        sizes["log_growth"] = partial(hypotheses.log_growth, n_classes=n_classes)
        if n_classes <= 2:
            sizes["vc_dim"] = max(1, hypotheses.vc_dim)
        if hypotheses.n_clusters is not None:
            sizes["clusters"] = hypotheses.n_clusters
        return sizes

    @cached_property
    def _realizable(self) -> bool:
        return self._for_every_m(self.hypotheses.realizes)

    def _for_every_m(self, find: Callable[[Pool], Fact]) -> Fact:
        """What is found about the learner's own class is kept. A reference class may change with m."""
        experiment = self.setting.experiment
        if self.hypotheses is experiment.hypothesis_class:
            return experiment.once(find, lambda: find(experiment.pool))
        return find(experiment.pool)

    @property
    def _losses(self) -> Losses:
        assert self.adversary and self.adversary.losses is not None
        return self.adversary.losses

    @property
    def _margin(self) -> float:
        return self.setting.share_of_delta(_MARGIN_SHARE)

    @cached_property
    def _local(self) -> "LocalComplexity":
        from boundlab.complexity.local import independent_seed, localized

        splits, losses = self.setting.splits, self._losses
        if not (splits.exhaustive and splits.uniform_from(0) and splits.count <= _MAX_ENUMERATED):
            splits = replace(splits, design=Sampled(), count=_DRAWS, seed=independent_seed(splits.seed))
        return localized(losses, losses.totals / losses.n, splits, delta=self._margin, subject=str(self.hypotheses))

    @cached_property
    def _iid_complexity(self) -> float:
        from boundlab.complexity.local import iid_complexity

        splits = self.setting.splits
        return iid_complexity(self._losses, m=splits.m, draws=_DRAWS, seed=splits.seed, miss=self._margin)

    @cached_property
    def _excess_terms(self) -> dict[str, float]:
        """Fixed points from the size of the class, because its pairs are too many to scan."""
        from boundlab.complexity.counted import counted_excess_complexities
        from boundlab.complexity.local import least_bernstein

        if self.adversary is None or not self.adversary.complete:
            raise NotApplicable(f"it needs a Bernstein constant, and the {self.hypotheses} are too many to compare")
        listed = self.adversary.losses
        bernstein = max(1.0, self.adversary.bernstein() if listed is None else least_bernstein(listed))
        if math.isinf(bernstein):
            raise NotApplicable("two pool minimizers have different losses, so there is no Bernstein constant")
        m, u = self.setting.splits.m, self.setting.splits.u
        log_members = self._sizes["log_labelings"] if listed is None else math.log(len(listed))
        return counted_excess_complexities(log_members, m=m, u=u, bernstein=bernstein)

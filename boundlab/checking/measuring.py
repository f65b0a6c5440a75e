"""The second step of a check: make each run that the plans need, once, and read each trial's outcome from them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from boundlab.bounds.statement import Bound
from boundlab.bounds.targets import CONVERTIBLE, converted, exceeds, is_vacuous
from boundlab.checking.intervals import Estimates, Tail
from boundlab.checking.own_arguments import with_every_argument
from boundlab.checking.planning import Attempts
from boundlab.checking.setting import NotApplicable, Setting, Trial
from boundlab.core.arrays import Array
from boundlab.core.progress import job_part
from boundlab.core.vocabulary import Target
from boundlab.simulation.loop import RunRequest, is_repeatable, record
from boundlab.simulation.run import Run
from boundlab.storage.store import Store


@dataclass(frozen=True)
class Outcome:
    bound: Bound
    trial: Trial
    truth: Array  # on all splits
    target: Target  # of the truth
    enumerated: bool  # those are all the splits that there are, and each decides its truth
    covered: Array  # the splits on which the hypotheses hold
    conditional: bool  # the route has hypotheses of its own, even if they held throughout
    known: Mapping[str, Any]  # the quantities; they and the next two are of the covered splits only
    disagreement: Array | None
    length: Array | None
    possible_terms: Sequence[Mapping[str, float]]
    runs: Sequence[Run]
    estimates: Estimates | None = None  # of the failure probability, from another method than counting
    parent: int | None = None  # the place, among its bound's outcomes, of one that fails whenever this one does
    tail: Tail | None = None  # of the truth, beyond what the splits show
    counterexample: str | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.bound.arguments(self.known)

    @cached_property
    def claimed(self) -> Array:
        """The bound on the covered splits, on the truth's target, without the disagreement and the loss's scale."""
        if not self.covered.any():
            return np.empty(0)
        values = np.broadcast_to(self.bound.at_each(self.arguments), int(self.covered.sum()))
        return np.asarray(converted(values, self.bound.target, self.target, self.known))

    @property
    def informative(self) -> Array:
        """On which of the covered splits the bound says something."""
        if self.bound.side == "lower":
            return exceeds(self.claimed, self.target.least)
        return ~is_vacuous(self._with_disagreement, self.target, self.known)

    @property
    def overshoot(self) -> Array:
        return self.bound.sign * (self.truth - self.values)

    @property
    def fails(self) -> Array:
        return exceeds(self.bound.sign * self.truth, self.bound.sign * self.values)

    @cached_property
    def values(self) -> Array:
        """What the truth is compared with on each split: NaN where the hypotheses fail."""
        values = np.full(len(self.truth), np.nan)
        values[self.covered] = self._with_disagreement * self.trial.loss_scale
        return values

    @property
    def _with_disagreement(self) -> Array:
        return self.claimed if self.disagreement is None else self.claimed + self.disagreement

    @property
    def exact(self) -> bool:
        """Whether the share of the splits on which the bound fails is its failure probability."""
        return self.enumerated and not (self.trial.sampled or self.possible_terms)


@dataclass
class Measurer:
    """Measures one learner on one set of splits. Its runs serve every delta that they do not depend on."""

    jobs: int | None
    store: Store | None
    progress: bool
    runs: dict[RunRequest, Run] = field(default_factory=dict)

    def measure(
        self, setting: Setting, plans: Sequence[Attempts[Trial]], *also: RunRequest
    ) -> Iterator[Attempts[Outcome]]:
        """The outcomes of each plan. They are read one bound at a time, since each may hold several columns."""
        plans = [plan.then(partial(with_every_argument, setting)) for plan in plans]
        requests = [request for plan in plans for trial in plan.kept for request in trial.requests]
        self._make_runs(setting, list(dict.fromkeys([*also, *requests])))
        read = partial(outcome_of, self.runs, self._is_deterministic(setting))
        return (plan.then(read) for plan in plans)

    def _make_runs(self, setting: Setting, requests: Sequence[RunRequest]) -> None:
        """Requests on the same splits are measured in one pass. Those that a store keeps in one folder are one."""
        earlier = {(request.folder_name, request.splits.count): run for request, run in self.runs.items()}
        self.runs, missing = {}, defaultdict(list)
        for request in requests:
            if earlier and (key := (request.folder_name, request.splits.count)) in earlier:
                self.runs[request] = earlier[key]
            else:
                missing[request.splits].append(request)
        with job_part():
            for batch in missing.values():
                with job_part(1 / len(missing)):
                    self.runs |= zip(batch, self.run(setting, batch), strict=True)

    def run(self, setting: Setting, requests: Sequence[RunRequest]) -> list[Run]:
        return record(setting.experiment, requests, jobs=self.jobs, store=self.store, progress=self.progress)

    def _is_deterministic(self, setting: Setting) -> bool:
        """Whether a split decides the fit, as an exact rate needs. A user's learner is tested, if that can matter."""
        learner = setting.experiment.learner
        if learner.randomized or not (learner.is_users and setting.splits.exhaustive):
            return not learner.randomized
        fits = (request for request in (setting.full_fit, setting.hold_out) if request in self.runs)
        return all(is_repeatable(request, self.runs[request]) for request in fits)


def outcome_of(runs: Mapping[RunRequest, Run], deterministic: bool, bound: Bound, trial: Trial) -> Outcome:
    own_runs = [runs[request] for request in trial.requests]
    observed = trial.observe(*own_runs)
    through_reference = observed.disagreement is not None
    target = Target.TEST_RISK if through_reference and bound.target in CONVERTIBLE else bound.target
    truth, known = observed.truth[target], {**trial.known, **observed.quantities}
    covered = np.broadcast_to(bound.applies(**bound.arguments(known)), truth.shape)
    if not covered.any():
        raise NotApplicable(f"it needs {' and '.join(condition.text for condition in bound.conditions)}")
    if observed.covered is not None:
        covered = covered & observed.covered
    if not covered.all():
        if bound.sense == "expectation":
            raise NotApplicable("it is about the mean of all splits, and its hypotheses fail on some")
        known |= {name: value[covered] for name, value in observed.quantities.items() if np.ndim(value)}
    return Outcome(
        bound=bound,
        trial=trial,
        truth=truth,
        target=target,
        enumerated=trial.splits.exhaustive and deterministic,
        covered=covered,
        conditional=observed.covered is not None,
        known=known,
        disagreement=None if observed.disagreement is None else observed.disagreement[covered],
        length=None if observed.length is None else observed.length[covered],
        possible_terms=observed.possible_terms,
        runs=own_runs,
    )

"""The first two steps of a check: plan which bound is tested how, then make each run that the plans need, once."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from boundlab.bounds.quantities import quantity
from boundlab.bounds.statement import Bound
from boundlab.checking.own_arguments import with_own_arguments
from boundlab.checking.routes.table import ROUTES
from boundlab.checking.setting import NotApplicable, Setting
from boundlab.checking.trial import Trial
from boundlab.core.progress import job_part
from boundlab.simulation.loop import RunRequest, is_repeatable, record
from boundlab.simulation.run import Run
from boundlab.storage.store import Store

NOT_ABOUT_A_SPLIT = "not an upper bound in probability over this pool's splits"


@dataclass(frozen=True)
class Agenda:
    """What each route makes of a bound, in the order of the table: a trial, or the reason that there is none."""

    bound: Bound
    items: Sequence[Trial | NotApplicable]

    @property
    def requests(self) -> list[RunRequest]:
        return [request for item in self.items if isinstance(item, Trial) for request in item.requests]


def plan_trials(setting: Setting, bound: Bound) -> Agenda:
    items: list[Trial | NotApplicable] = []
    for planner, assumptions in ROUTES:
        if bound.limits_a_split and bound.assumes in assumptions:
            try:
                items += [_feasible(setting, bound, trial) for trial in planner(setting, bound)]
            except NotApplicable as refusal:
                items.append(refusal)
    return Agenda(bound, items or [NotApplicable(NOT_ABOUT_A_SPLIT)])


def make_runs(
    setting: Setting, requests: Iterable[RunRequest], *, jobs: int | None, store: Store | None, progress: bool
) -> dict[RunRequest, Run]:
    """Requests on the same splits are measured in one pass."""
    by_splits = defaultdict(list)
    for request in dict.fromkeys(requests):
        by_splits[request.splits].append(request)
    runs: dict[RunRequest, Run] = {}
    with job_part():
        for together in by_splits.values():
            with job_part(1 / len(by_splits)):
                found = record(setting.experiment, together, jobs=jobs, store=store, progress=progress)
            runs |= zip(together, found, strict=True)
    return runs


def is_deterministic(setting: Setting, runs: Mapping[RunRequest, Run]) -> bool:
    """Whether a split decides the fit, as an exact rate needs. A user's learner is tested, if that can matter."""
    learner = setting.experiment.learner
    if learner.randomized or not (learner.is_users and setting.splits.exhaustive):
        return not learner.randomized
    return all(is_repeatable(request, run) for request, run in runs.items() if "test_risk" in run.columns)


def _feasible(setting: Setting, bound: Bound, trial: Trial) -> Trial | NotApplicable:
    if bound.target not in trial.targets:
        return NotApplicable(f"the {trial.route} route does not measure the {bound.target.words}")
    trial = with_own_arguments(setting, bound, trial)
    lacking = bound.lacks([*trial.known, *trial.supplies])
    if not bound.builtin and any(quantity(name).ordered for name in lacking):
        return NotApplicable(
            "a user's bound is given single numbers, such as train_risk and train_variance, not losses"
        )
    if lacking:
        return NotApplicable(f"it needs {', '.join(lacking)}, which this learner and pool do not supply")
    return trial

"""A row of a report: one bound against one predictor, and the route by which they met."""

from dataclasses import dataclass

from boundlab.bounds.names import Named, default_label
from boundlab.checking.verdicts import Verdict
from boundlab.core.vocabulary import Status, Target, Word

LENGTH_MARK = "ln G = length"


class Route(Word):
    """A way in which a bound meets a learner."""

    HOLD_OUT = "hold-out"
    CLASS = "class"
    COMPRESSION = "compression"
    LINEAR_SCORES = "linear scores"
    MARGIN = "margin"
    KERNEL_SPECTRUM = "kernel spectrum"
    POOL_RESIDUALS = "pool residuals"
    TARGET_RANGE = "target range"
    OWN_TERMS = "own terms"
    REFERENCE = "reference"
    HOLD_OUT_REFERENCE = "hold-out reference"
    SUPREMUM = "supremum"
    WORST_MEMBER = "worst member"
    SEARCH = "search"

    @property
    def tests_whole_class(self) -> bool:
        """Whether it is about the worst member of a class, and not about a fit of the learner."""
        return self in (Route.SUPREMUM, Route.WORST_MEMBER, Route.SEARCH)


@dataclass(frozen=True, kw_only=True)
class Row(Named):
    """One bound against one predictor. A row that is not applicable has a reason and no figures."""

    name: str
    label: str = ""  # what figures and LaTeX print
    builtin: bool = False
    labeled: bool = False  # the label is the user's
    settings: str = ""  # the arguments that the bound was paired with, as in ":divergence=dstar"
    status: Status
    target: Target
    verdict: Verdict
    reason: str | None = None
    route: Route | None = None
    predictor: str | None = None
    violations: int = 0
    splits: int = 0
    interval: tuple[float, float] | None = None  # on the violation rate
    exact: bool = False
    mean_bound: float | None = None  # over the splits that it covers, and not clipped
    quantile: float | None = None  # the measured 1 - delta quantile of the target
    margin: float | None = None  # for the member nearest to failing: the delta quantile of bound less risk
    covered_share: float | None = None  # of splits on which the hypotheses hold
    trivial_share: float | None = None  # of splits on which the bound says nothing
    sees_test_labels: bool = False  # the bound was handed the pool's risk or variance, as only a simulation can be
    loss_scale: float = 1.0  # what a bound for losses in [0, 1] was multiplied by: a clipped regressor's largest loss
    reference: str | None = None  # what stood in for the fit, or the reference class that was tested as a whole
    # The three parts of a mean bound through a reference
    reference_risk: float | None = None  # the reference's risk on the labels that it was scored on
    slack: float | None = None  # what the bound adds to that
    disagreement: float | None = None  # the share of test rows on which the fit differs from the reference
    length: float | None = None  # the reference's mean length in nats, where that stands in for ln G

    def __post_init__(self) -> None:
        """Plain strings, such as those of a stored run, become the words that they stand for."""
        for name, kind in (("status", Status), ("target", Target), ("verdict", Verdict), ("route", Route)):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, kind(getattr(self, name)))
        if not self.labeled:
            object.__setattr__(self, "label", default_label(self.name, self.settings, builtin=self.builtin))

    def casts_doubt(self, delta: float) -> bool:
        """Whether an unproved bound failed more often than delta here, on too few splits for a verdict."""
        undecided = self.verdict in (Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED)
        return undecided and self.status is not Status.PROVED and self.violations > delta * self.splits

    @property
    def may_be_best(self) -> bool:
        return super().may_be_best and not self.sees_test_labels

    def marked(self, *remarks: str, paper: bool = False) -> str:
        return super().marked(*remarks, *(["sees test labels"] if self.sees_test_labels else []), paper=paper)

    @property
    def about_a_fit(self) -> bool:
        """Whether it was tested on a fit of the learner, and not on the worst that a class allows."""
        return self.route is not None and not self.route.tests_whole_class

    @property
    def about_the_hold_out(self) -> bool:
        return self.route is Route.HOLD_OUT

    @property
    def always_trivial(self) -> bool:
        return self.trivial_share == 1

    @property
    def informative(self) -> bool:
        """Whether the mean bound says something. A mean of 1 or more does only for a loss that can exceed 1."""
        if self.mean_bound is None or self.always_trivial:
            return False
        return self.mean_bound < self.loss_scale or not self.trivial_share

    @property
    def mean_is_vacuous(self) -> bool:
        """What every table marks as vacuous, even if the bound says something on a few splits."""
        return self.always_trivial or (self.mean_bound is not None and not self.informative)

    @property
    def marked_label(self) -> str:
        """The key with its status, for a terminal. It says so where a length stands in for ln G."""
        return self.marked() if self.length is None else self.marked(LENGTH_MARK)

    @property
    def paper_label(self) -> str:
        """The same with the label, for a figure or a paper's table."""
        return self.marked(paper=True) if self.length is None else self.marked(LENGTH_MARK, paper=True)

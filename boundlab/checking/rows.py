"""A row of a report: one bound against one predictor, and the route by which they met."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from boundlab.bounds.names import Named, default_label
from boundlab.checking.intervals import LowerQuantile, Quantile, Tail, best_quantile, quantile_name
from boundlab.checking.verdicts import STANDING, Method, Verdict
from boundlab.core.arrays import Array
from boundlab.core.text import rounded_down, rounded_up
from boundlab.core.vocabulary import Assumes, Status, Subject, Target, Word

LENGTH_MARK = "tree prior"  # a member's length under it stands in for ln G


def fit_name(m: int, fit_size: int | None = None) -> str:
    """Rows about one predictor are set side by side by these words, so every route and figure takes them from here."""
    return f"the fit on {fit_size} labels" if fit_size else f"the fit on all {m} labels"


class Route(Word):
    """A way in which a bound meets a learner. A member equals its text, such as "hold-out"."""

    HOLD_OUT = "hold-out"
    """The learner is fitted on some of the labels, and scored on the others."""
    CLASS = "class"
    """Its labelings lie in a class that the unlabeled pool fixes."""
    COMPRESSION = "compression"
    """A few of the labeled points rebuild its labeling."""
    LINEAR_SCORES = "linear scores"
    """Its scores are a fixed matrix times the labels."""
    MARGIN = "margin"
    """Its scores lie in an RKHS that the unlabeled pool fixes."""
    KERNEL_SPECTRUM = "kernel spectrum"
    """It is ERM over an RKHS ball, and the bound takes the kernel's spectrum."""
    POOL_RESIDUALS = "pool residuals"
    """The same learner, with the noise measured from every label. This tests the theorem, and certifies nothing."""
    TARGET_RANGE = "target range"
    """The same learner, with the noise bounded from the training labels and the largest size of a target."""
    LEARNER = "learner"
    """The claim is about the learner, and is tested on its fit on all labels."""
    OWN_TERMS = "own terms"
    """A user's bound for a class measures the fit itself, by its scores or by a column that it reports."""
    REFERENCE = "reference"
    """The fit on all labels is within its disagreement of a member of a reference class."""
    HOLD_OUT_REFERENCE = "hold-out reference"
    """The fit on all labels is within its disagreement of the hold-out fit."""
    SUPREMUM = "supremum"
    """The bound is tested against the largest gap in a whole class."""
    WORST_MEMBER = "worst member"
    """The bound is tested against the worst member of a whole class."""
    SEARCH = "search"
    """As the last two, but against the members that a search found."""

    @property
    def tests_whole_class(self) -> bool:
        """Whether it is about the worst member of a class, and not about a fit of the learner."""
        return self in (Route.SUPREMUM, Route.WORST_MEMBER, Route.SEARCH)


_KINDS: dict[str, Any] = {
    "status": Status,
    "assumes": Assumes,
    "target": Target,
    "verdict": Verdict,
    "route": Route,
    "method": Method,
    "interval": tuple,
    "quantile_interval": tuple,
}


@dataclass(frozen=True, kw_only=True)
class Row(Named):
    """One bound against one predictor, in a `Report`.

    A row that is not applicable has a reason and no figures.
    """

    name: str
    label: str = ""
    """What figures and LaTeX print."""
    builtin: bool = False
    labeled: bool = False
    settings: str = ""
    """The arguments that the bound was paired with, as in ":divergence=dstar"."""
    status: Status
    assumes: Assumes
    side: str = "upper"
    """Either "upper" or "lower"."""
    sense: str = "probability"
    """Either "probability" or "expectation"."""
    target: Target
    verdict: Verdict
    reason: str | None = None
    reading: str | None = None
    """How the claim was read where the user left that open."""
    route: Route | None = None
    predictor: str | None = None
    violations: int = 0
    splits: int = 0
    interval: tuple[float, float] | None = None
    """The confidence interval on its failure probability or, in expectation, on E truth - E bound."""
    method: Method | None = None
    exact: bool = False
    """Whether the splits are all that there are, so that the rate is exact."""
    sampled_argument: bool = False
    """Whether an argument of the bound was drawn at random, as a complexity may be. That draw is held fixed."""
    mean_bound: float | None = None
    """The bound's mean over the splits that it covers, not clipped."""
    measured_mean: float | None = None
    quantile: float | None = None
    """The measured 1 - delta quantile of the target, or for a lower bound the delta quantile. None if not resolved."""
    quantile_interval: tuple[float, float] | None = None
    """The confidence interval on that quantile. Its outer end is infinite where nothing limits it."""
    margin: float | None = None
    """For the member nearest to failing: its bound minus its risk, on all but a share delta of these splits."""
    covered_share: float | None = None
    trivial_share: float | None = None
    """The share of splits on which the bound says nothing."""
    sees_test_labels: bool = False
    """Whether the bound was handed the pool's risk or variance, or a stability, as only a simulation can be."""
    searched_stability: bool = False
    """Whether that stability is only the largest that a search found, and so a lower limit."""
    loss_scale: float = 1.0
    """What a bound for losses in [0, 1] was multiplied by: a clipped regressor's largest loss."""
    reference: str | None = None
    """What stood in for the fit, or the reference class that was tested as a whole."""
    reference_risk: float | None = None
    """The first of three parts of a mean bound through a reference: its risk on the labels that it was scored on."""
    slack: float | None = None
    """The second: what the bound adds to that."""
    disagreement: float | None = None
    """The third: the share of test rows on which the fit differs from the reference."""
    length: float | None = None
    """The reference's mean length in nats, where that stands in for ln G."""
    counterexample: str | None = None
    """For the hold-out row of an unproved bound: the worst predictor at these sizes, if it fails too often."""

    def __post_init__(self) -> None:
        """Plain strings and lists, such as those of a stored run, become what they stand for."""
        for name, kind in _KINDS.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, kind(getattr(self, name)))
        if not self.labeled:
            object.__setattr__(self, "label", default_label(self.name, self.settings, builtin=self.builtin))

    @property
    def subject(self) -> Subject:
        """What the bound's claim is about."""
        return self.assumes.subject

    @property
    def way(self) -> str:
        """Its route, saying so where a length stands in for ln G."""
        return str(self.route) if self.length is None else f"{self.route}, {LENGTH_MARK}"

    @property
    def way_in_words(self) -> str:
        """The same for a reader, who sees at once that a reference stands in for the fit."""
        if not (self.about_a_fit and self.reference):
            return str(self.route)
        if self.route is Route.HOLD_OUT_REFERENCE:
            return "via hold-out"
        return "via reference class" if self.length is None else "via cluster tree"

    @property
    def failure(self) -> str:
        """Its interval in a few letters: its ends, one limit, or the exact value."""
        if self.interval is None:
            return self.counts
        low, high = self.interval
        if low == high:
            return f"{low:.3g} exactly"
        if high == math.inf:
            return f"at least {rounded_down(low, 2)}"
        from_the_least = low == (0 if self.sense == "probability" else -math.inf)
        words = (
            f"at most {rounded_up(high, 2)}" if from_the_least else f"{rounded_down(low, 2)} to {rounded_up(high, 2)}"
        )
        return words.replace("e-0", "e-")

    @property
    def failure_title(self) -> str:
        """What `failure` is."""
        return "P(bound fails)" if self.sense == "probability" else "mean truth - bound"

    @property
    def counts(self) -> str:
        """Its violations and splits. A claim in expectation is not violated by any one split."""
        return f"{self.violations:,} / {self.splits:,}" if self.sense == "probability" else "-"

    def casts_doubt(self, delta: float) -> bool:
        """Whether an unproved bound is false of these splits, which are too few for a verdict."""
        if self.verdict not in (Verdict.INCONCLUSIVE, Verdict.NOT_REFUTED) or self.status is Status.PROVED:
            return False
        if self.sense == "expectation":
            return self.sign * ((self.measured_mean or 0) - (self.mean_bound or 0)) > 0
        return self.violations > delta * self.splits

    @property
    def may_be_best(self) -> bool:
        return super().may_be_best and self.limits_a_split and not self.sees_test_labels

    @property
    def competes(self) -> bool:
        """Whether this row lets its bound be called the tightest: it stands, and says something on every split."""
        stands = self.verdict in STANDING and self.may_be_best
        return stands and self.covers_every_split and self.informative and self.margin is None

    def marked(self, *remarks: str, paper: bool = False) -> str:
        seeing = ["sees test labels"] * self.sees_test_labels + ["beta from below"] * self.searched_stability
        unsaid = [words for words in self.other_claims if not (paper and words in self.label)]
        return super().marked(*unsaid, *remarks, *seeing, paper=paper)

    @property
    def about_a_fit(self) -> bool:
        """Whether it was tested on a fit of the learner, and not on the worst that a class allows."""
        return self.route is not None and not self.route.tests_whole_class

    @property
    def about_the_hold_out(self) -> bool:
        """Whether it was tested on the hold-out fit."""
        return self.route is Route.HOLD_OUT

    @property
    def covers_every_split(self) -> bool:
        """Whether the bound's hypotheses held on every split."""
        return self.covered_share in (None, 1)

    @property
    def always_trivial(self) -> bool:
        """Whether the bound says nothing on any split."""
        return self.trivial_share == 1

    @property
    def informative(self) -> bool:
        """Whether the mean bound says something. A mean of 1 or more does only for a loss that can exceed 1."""
        if self.mean_bound is None or self.always_trivial:
            return False
        return self.side == "lower" or self.mean_bound < self.loss_scale or not self.trivial_share

    @property
    def mean_is_vacuous(self) -> bool:
        """What every table marks as vacuous, even if the bound says something on a few splits."""
        return self.always_trivial or (self.mean_bound is not None and not self.informative)

    @property
    def paper_label(self) -> str:
        """The label with its status, for a figure or a table. It says so where a length stands in for ln G."""
        return self.marked(paper=True) if self.length is None else self.marked(LENGTH_MARK, paper=True)


def with_quantile(row: Row, truth: Array, tail: Tail | None, delta: float, *, miss: float, exact: bool) -> Row:
    if row.side == "upper":
        value, interval = best_quantile(truth, tail, delta, miss=miss, exact=exact, least=row.target.least)
    else:
        mirrored, (low, high) = best_quantile(-truth, None, delta, miss=miss, exact=exact, least=-row.loss_scale)
        value = None if mirrored is None else 0 - mirrored
        interval = 0 - high, 0 - low
    return replace(row, quantile=value, quantile_interval=interval)


def quantile_of(row: Row) -> Quantile:
    assert row.quantile_interval is not None
    return (Quantile if row.side == "upper" else LowerQuantile)(row.quantile, row.quantile_interval)


def truth_beside(row: Row, *deltas: float) -> tuple[str, Quantile]:
    """What a bound stands beside, with its name: a quantile, or for a claim in expectation the mean."""
    if row.sense == "probability":
        return quantile_name(*deltas, side=row.side), quantile_of(row)
    assert row.measured_mean is not None
    return "mean", Quantile(row.measured_mean, (row.measured_mean, row.measured_mean))


def known_false(rows: Iterable[Row]) -> dict[str, str]:
    """By their keys, the bounds that any row shows "violated", or else "refuted". No other row can vouch for them."""
    found: dict[str, str] = {}
    for row in rows:
        if row.verdict is Verdict.VIOLATED:
            found[row.key] = Verdict.VIOLATED.value
        elif row.counterexample:
            found.setdefault(row.key, Status.REFUTED.value)
    return found


def suspects(rows: Sequence[Row], delta: float) -> set[str]:
    return known_false(rows).keys() | {row.key for row in rows if row.casts_doubt(delta)}


def grouped(rows: Iterable[Row], *fields: str) -> dict[tuple[Any, ...], list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[tuple(getattr(row, name) for name in fields)].append(row)
    return groups

"""What a certificate says, for a classifier and for a regressor, and what it rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from boundlab.bounds.targets import is_vacuous
from boundlab.certification.budget import Budget
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Facts, Table
from boundlab.core.text import Rounding, rounded, rounded_up
from boundlab.core.vocabulary import Target
from boundlab.pools.labels import written
from boundlab.pools.pool import with_ids

ALWAYS_ASSUMED = (
    "The number m was fixed before the labels were seen: no labels were added, and labeling did not stop, "
    "because of an earlier certificate or error count.",
    "Wrong means: differs from the label that the row would have been given. Nothing is claimed for new rows.",
)
_NOT_REPEATABLE = (
    "the learner did not repeat its first fit, so it may keep a model between fits, and the first hold-out was kept. "
    "A learner that takes its random numbers from a `seed` parameter gets the best of them; else pass holdouts=1."
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class BaseCertificate(Result):
    """`labels` for the `test` rows. The *reference* is the predictor that was scored on the `held_out` rows."""

    labels: Array
    """A label or a prediction for each of the n rows. Only those of the `test` rows are certified."""
    test: Array
    held_out: Array
    budget: Budget
    predictor: str
    reference: str
    skew: tuple[str, ...] = ()
    """Counts or shares that a uniform draw would not show."""
    patterns: tuple[str, ...] = ()
    """Row positions that it would not show."""
    fitted_on: Array | None = None
    """The rows that the reference was fitted on, if the certificate drew them from the labeled rows."""
    holdouts: int = 1
    kept: int = 1
    """Which of the hold-outs, counted from 1."""
    repeatable: bool = True
    """False if the learner did not repeat its first fit. That fit is then the one kept."""
    seed: int | None = None
    """Of what the certificate drew, if it drew anything."""
    ids: Array | None = None
    """The pool's names for its rows."""
    spellings: Mapping[object, str] = field(default_factory=dict)
    """How the pool's file spelled its labels."""

    @property
    def u(self) -> int:
        """The number of certified rows."""
        return len(self.test)

    @property
    def m(self) -> int:
        """The labels that the certificate used, to fit and to score."""
        return len(self.held_out) + (0 if self.fitted_on is None else len(self.fitted_on))

    @property
    def delta(self) -> float:
        """The probability that the certificate is false."""
        return self.budget.delta

    @property
    def warnings(self) -> tuple[str, ...]:
        """The signs that the labeled rows were not a uniform draw."""
        return (*self.skew, *self.patterns)

    def to_frame(self, *, as_written: bool = False) -> "pd.DataFrame":
        """Give the `row` and `label` of each certified row, and its `id` if the rows have names.

        With `as_written`, classes are spelled as the pool's file spelled them.
        """
        frame = with_ids(pd.DataFrame({"row": self.test, "label": self.labels[self.test]}), self.ids)
        if as_written and self.spellings:
            frame["label"] = [written(label, self.spellings) for label in frame["label"]]
        return frame

    def _page(self, statement: str, findings: list[tuple[str, str]], assumed: list[str]) -> Sequence[str | Table]:
        """What a certificate prints. Warnings come first, so that they are not missed."""
        warned = [("Warning", text) for text in self.warnings]
        if self.holdouts > 1 and not self.repeatable:
            findings = [*findings, ("Hold-outs", _NOT_REPEATABLE)]
        numbered = [("" if i else "Assumes", f"{i + 1}. {text}") for i, text in enumerate(assumed)]
        return [statement, "", Facts([*warned, *findings, ("Budget", self._spending()), *numbered])]

    def _spending(self) -> str:
        counts = {"candidates tried": self.budget.tried, "hold-outs": self.holdouts}
        shares = [f"{count:,} {what}" for what, count in counts.items() if count > 1]
        share = self.delta / (self.budget.tried * self.holdouts)
        each = f"{share:.3g} each on average" if self.holdouts > 1 else f"{share:.3g} each"
        spent = f"shared by {' x '.join(shares)}, {each}" if shares else "all on one predictor"
        return f"delta = {self.delta:g}, {spent} ({self.budget.bound.name})"

    def _randomness(self) -> str:
        if self.fitted_on is not None:
            return f"the split and the draw of the {'hold-outs' if self.holdouts > 1 else 'hold-out'}"
        return "the split" if self.seed is None else "the split and the order drawn for the held-out rows"

    def _named(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}

    def _warnings_and_labels(self) -> dict[str, Any]:
        return {"warnings": list(self.warnings), "rows": self.test.tolist(), "labels": self.labels[self.test].tolist()}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Certificate(BaseCertificate):
    """Labels with a limit on their errors, as `certify` returns them.

    With probability at least 1 - delta, `labels` has at most `max_errors` errors on the `test` rows. The probability is
    over the split, and over whatever the certificate drew itself; `statement` names it. The *reference* is the
    predictor that was scored on the `held_out` rows.
    """

    held_out_errors: int
    reference_limit: int
    disagreements: int | None
    """If `labels` come from another predictor, the test rows on which the two differ. Each is charged as an error."""
    fixed_rows: Array | None = None
    """In place of `fitted_on`, if the fit's rows need not be a uniform draw."""
    ties: int = 0
    """The test rows that the scored fit flagged as tied."""
    unreached: int = 0

    @property
    def max_errors(self) -> int:
        """The limit on the number of wrong test labels."""
        return min(self.u, self.reference_limit + (self.disagreements or 0))

    @property
    def bound(self) -> float:
        """The limit on the test risk."""
        return self.max_errors / self.u

    @property
    def vacuous(self) -> bool:
        """Whether the limit says nothing."""
        return bool(is_vacuous(self.bound, Target.TEST_RISK, {}))

    @property
    def route(self) -> str:
        """How the limit was reached: "predictions", "hold-out", "disagreement", or "reference" through a class."""
        if self.disagreements is not None:
            return "disagreement"
        return "predictions" if self.fitted_on is None and self.fixed_rows is None else "hold-out"

    @property
    def statement(self) -> str:
        """The claim in one sentence."""
        return (
            f"At most {self.max_errors:,} of these {self.u:,} {'is' if self.max_errors == 1 else 'are'} wrong, "
            f"with probability {self.budget.chance} over {self._randomness()}."
        )

    @property
    def assumptions(self) -> list[str]:
        """What the claim rests on, as a list of sentences."""
        given, tried = self.fitted_on is None, self.budget.tried
        rows = "held-out" if given else "labeled"
        among = "held-out and test rows" if given else "rows of the pool"
        subject = "model" if self.disagreements is None else "reference"
        choice = "model, checkpoint, threshold, seed or bound" if given else "learner, setting, seed or bound"
        return [
            self._uniform_draw(rows, among),
            f"The {subject} was fitted without any held-out or test label, and without knowing which rows are which."
            if given
            else "The features, the graph and the list of classes do not depend on which rows are labeled or on "
            "their labels, and each fit reads only the labels handed to it, with no memory of other fits.",
            f"No other {choice} was tried on these labels, not even to stop early. If some were, give their number "
            "as --tried (tried=)."
            if tried == 1
            else f"At most {tried:,} candidates (each {choice}) were tried, all listed before these labels were seen.",
            *ALWAYS_ASSUMED,
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self._named("statement", "bound", "max_errors", "u", "m", "delta", "vacuous", "route", "predictor"),
            "reference": self.reference,
            "held_out": len(self.held_out),
            **self._named("held_out_errors", "reference_limit", "disagreements", "holdouts", "kept", "seed"),
            **self._named("ties", "unreached"),
            "inequality": self.budget.bound.name,
            "tried": self.budget.tried,
            "delta_each": self.delta / self.budget.tried,  # for each candidate; its hold-outs share that by rank
            "assumptions": self.assumptions,
            **self._warnings_and_labels(),
        }

    def parts(self) -> Sequence[str | Table]:
        scored = self._score()
        risk = "at most 1, which says nothing" if self.vacuous else f"at most {rounded_up(self.bound)}"
        lines = [("Test risk", risk), ("Labels", self.predictor)]
        if self.disagreements is None:
            lines += [("Evidence", scored)]
        else:
            lines += [
                ("Reference", self.reference),
                ("Evidence", f"the reference has {scored}, so it errs on at most {self.reference_limit:,} test rows"),
                ("", f"the labels differ from it on {self.disagreements:,} test rows, each charged as an error"),
            ]
        if self.ties or self.unreached:
            lines += [("Flagged", f"in the scored fit, {self.ties:,} test rows tied and {self.unreached:,} unreached")]
        return self._page(self.statement, lines, self.assumptions)

    def _uniform_draw(self, rows: str, among: str) -> str:
        return (
            f"The {self.m:,} {rows} rows are a uniform draw from the {self.m + self.u:,} {among}: not a fixed number "
            "from each class, the first rows of a sorted file, or the easy ones."
        )

    def _score(self) -> str:
        return f"{self.held_out_errors:,} of {len(self.held_out):,} held-out rows wrong"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionCertificate(BaseCertificate):
    """Predictions with a limit on their mean squared error, as `certify` returns them for a regressor.

    With probability at least 1 - delta, `labels` has a mean squared error of at most `bound` on the `test` rows. The
    *reference* is the fit that was scored on the `held_out` rows.
    """

    bound: float
    held_out_risk: float
    reference_limit: float
    distance: float | None
    """If `labels` are not the reference's, their root mean square difference, which adds to the root of the limit."""
    low: float
    """This and `high` are the stated range of the targets."""
    high: float

    @property
    def largest_loss(self) -> float:
        """The largest squared error that the stated range allows."""
        return (self.high - self.low) ** 2

    @property
    def vacuous(self) -> bool:
        """Whether the limit is no better than the range alone gives."""
        return bool(is_vacuous(self.bound / self.largest_loss, Target.TEST_RISK, {}))

    @property
    def route(self) -> str:
        """How the limit was reached: "hold-out", or "distance" if the labels are not the reference's."""
        return "hold-out" if self.distance is None else "distance"

    @property
    def statement(self) -> str:
        """The claim in one sentence."""
        return (
            f"The mean squared error on these {self.u:,} is at most {_up(self.bound)}, with probability "
            f"{self.budget.chance} over {self._randomness()}."
        )

    @property
    def assumptions(self) -> list[str]:
        """What the claim rests on, as a list of sentences."""
        return [
            f"The {self.m:,} labeled rows are a uniform draw from all {self.m + self.u:,}, and their number was fixed "
            "before any label was seen.",
            f"Every target lies between {self.low:.15g} and {self.high:.15g}, those of the test rows too, and that "
            "range was stated without a look at the labels.",
            "The features and the kernel do not depend on which rows are labeled or on their targets, and each fit "
            "reads only the targets handed to it.",
            "No other learner, bandwidth, ridge, range, seed or bound was tried on these labels. If some were, give "
            "their number as --tried (tried=)."
            if self.budget.tried == 1
            else f"At most {self.budget.tried:,} candidates were tried, all listed before these labels were seen.",
            "The error is from the target that the row would have been given. Nothing is claimed for new rows.",
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            **self._named("statement", "bound", "u", "m", "delta", "vacuous", "low", "high", "largest_loss"),
            **self._named("route", "predictor", "reference", "held_out_risk", "reference_limit", "distance"),
            **self._named("holdouts", "kept", "seed"),
            "held_out": len(self.held_out),
            "inequality": self.budget.bound.name,
            "tried": self.budget.tried,
            "assumptions": self.assumptions,
            **self._warnings_and_labels(),
        }

    def parts(self) -> Sequence[str | Table]:
        worth = "which says nothing" if self.vacuous else f"where the range alone gives {_up(self.largest_loss)}"
        scored = f"mean squared error {self.held_out_risk:.4g} on {len(self.held_out):,} held-out rows"
        lines = [("Test risk", f"at most {_up(self.bound)}, {worth}"), ("Labels", self.predictor)]
        if self.distance is None:
            lines += [("Evidence", scored)]
        else:
            lines += [
                ("Reference", self.reference),
                ("Evidence", f"the reference has {scored}, so at most {_up(self.reference_limit)} on the test rows"),
                ("", f"the labels differ from it by {_up(self.distance)} in root mean square"),
                ("", f"so their error is at most (sqrt({_up(self.reference_limit)}) + {_up(self.distance)})^2"),
            ]
        return self._page(self.statement, lines, self.assumptions)


def asks_for_refit(model: object) -> bool:
    """Whether the `model` argument of `certify` is "refit". Any other text is refused."""
    if isinstance(model, str):
        checks.choice("model", model, ["refit"])
    return isinstance(model, str)


def _up(value: float) -> str:
    return rounded(value, ".6g", Rounding.UP)

"""What a regressor's certificate says, and what it rests on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from boundlab.bounds.targets import is_vacuous
from boundlab.certification.certificate import Certified
from boundlab.core.table import Table
from boundlab.core.text import Rounding, rounded
from boundlab.core.vocabulary import Target

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionCertificate(Certified):
    """Predictions with a limit on their mean squared error, as `certify` returns them for a regressor.

    With probability at least 1 - delta, `labels` has a mean squared error of at most `bound` on the `test` rows. The
    *reference* is the fit that was scored on the `held_out` rows.

    Attributes
    ----------
    labels : ndarray of shape (n,)
        A prediction for each row. Only those of the test rows are certified.
    bound : float
        The limit on their mean squared error.
    test, held_out : ndarray
        The certified rows, and those on which the reference was scored.
    budget : Budget
        The failure probability, and how it was spent.
    predictor, reference : str
        In words: what gave `labels`, and what was scored.
    held_out_risk : float
        The reference's mean squared error on the held-out rows.
    reference_limit : float
        The limit on the reference's mean squared test error.
    distance : float or None
        If `labels` come from another predictor, the root mean square of their difference on the test rows. It is added
        to the root of the limit.
    low, high : float
        The stated range of the targets.
    skew, patterns : tuple of str
        Counts or shares, and row positions, that a uniform draw would not show.
    fitted_on : ndarray
        The rows that the reference was fitted on.
    holdouts, kept : int
        How many hold-outs were drawn, and which was kept, counted from 1.
    repeatable : bool
        False if the learner did not repeat its first fit. That fit is then the one kept.
    seed : int
        The seed of the hold-outs.
    ids : ndarray or None
        The pool's names for its rows.
    """

    bound: float
    held_out_risk: float
    reference_limit: float
    distance: float | None
    low: float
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

    def to_frame(self, *, as_written: bool = False) -> "pd.DataFrame":
        """Give the `row` and `label` of each certified row, and its `id` if the rows have names.

        `as_written` changes nothing, since numbers have one spelling.
        """
        return self._labeled_rows()

    def to_dict(self) -> dict[str, Any]:
        claim = (
            "statement",
            "bound",
            "u",
            "m",
            "delta",
            "vacuous",
            "low",
            "high",
            "largest_loss",
            "route",
            "predictor",
        )
        evidence = ("reference", "held_out_risk", "reference_limit", "distance", "holdouts", "kept", "seed")
        return {name: getattr(self, name) for name in (*claim, *evidence)} | {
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


def _up(value: float) -> str:
    return rounded(value, ".6g", Rounding.UP)

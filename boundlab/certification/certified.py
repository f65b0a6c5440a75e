"""What every certificate has, whatever its loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from boundlab.certification.budget import Budget
from boundlab.core import checks
from boundlab.core.arrays import Array
from boundlab.core.result import Result
from boundlab.core.table import Facts, Table
from boundlab.pools.ids import with_ids

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Certified(Result):
    """`labels` for the `test` rows. The *reference* is the predictor that was scored on the `held_out` rows."""

    labels: Array
    test: Array
    held_out: Array
    budget: Budget
    predictor: str
    reference: str
    skew: tuple[str, ...]  # counts or shares that a uniform draw would not show
    patterns: tuple[str, ...]  # row positions that it would not show
    fitted_on: Array | None = None  # this and the next three only where the reference is a learner's fit
    holdouts: int = 1
    kept: int = 1  # which of them, counted from 1
    seed: int | None = None
    ids: Array | None = None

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

    def to_table(self) -> Table:
        return Table.of_frame(self.to_frame())

    def _labeled_rows(self) -> "pd.DataFrame":
        import pandas as pd

        return with_ids(pd.DataFrame({"row": self.test, "label": self.labels[self.test]}), self.ids)

    def _page(self, statement: str, findings: list[tuple[str, str]], assumed: list[str]) -> Sequence[str | Table]:
        """What a certificate prints. Warnings come first, so that they are not missed."""
        warned = [("Warning", text) for text in self.warnings]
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
        """What the probability is over."""
        if self.fitted_on is not None:
            return f"the split and the draw of the {'hold-outs' if self.holdouts > 1 else 'hold-out'}"
        return "the split" if self.seed is None else "the split and the order drawn for the held-out rows"

    def _warnings_and_labels(self) -> dict[str, Any]:
        return {"warnings": list(self.warnings), "rows": self.test.tolist(), "labels": self.labels[self.test].tolist()}


def asks_for_refit(model: object) -> bool:
    """Whether the `model` argument of `certify` is "refit". Any other text is refused."""
    if isinstance(model, str):
        checks.choice("model", model, ["refit"])
    return isinstance(model, str)

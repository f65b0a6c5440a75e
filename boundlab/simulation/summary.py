"""A sweep in brief: mean risks, and paired differences from the baseline."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.core.text import Printable, printable, table

if TYPE_CHECKING:
    import pandas as pd

_FEWEST_VARIED = 5
_OUTCOMES = "wins/ties/losses"


@dataclass(frozen=True, repr=False, eq=False)
class SweepSummary(Printable):
    """A row for each run of a sweep. `keys` are the fields that tell the rows apart."""

    keys: tuple[str, ...]
    rows: tuple[dict[str, Any], ...]
    confidence: float

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(list(self.rows))

    def brief(self) -> "pd.DataFrame":
        """The columns that fit in a paper's table: the settings that vary, and the comparison."""
        frame = self.to_frame()
        varied = [key for key in self.keys if key == "learner" or frame[key].nunique(dropna=False) > 1]
        means = frame.filter([*varied, "test_risk", "baseline_risk", "difference"])
        short = means.rename(columns={"test_risk": "test risk", "baseline_risk": "baseline"})
        for key in frame[varied].select_dtypes(float):  # as text, since a table would round them
            short[key] = frame[key].map("{:.12g}".format, na_action="ignore")
        paired = "difference" in frame
        short[self._level] = [_ends(row, "difference" if paired else "test_risk") for row in self.rows]
        return short.assign(**{_OUTCOMES: list(map(_outcomes, self.rows))}) if paired else short

    @property
    def _level(self) -> str:
        return f"{100 * self.confidence:g}% interval"

    def to_dict(self) -> dict[str, Any]:
        return {"confidence": self.confidence, "runs": list(self.rows)}

    def __str__(self) -> str:
        baselines = list(dict.fromkeys(row["baseline"] for row in self.rows if "baseline" in row))
        header = [*self.keys, "splits", "test risk", self._level]
        header += ["baseline", "difference", self._level, _OUTCOMES] * bool(baselines)
        lines = []
        for row in self.rows:
            cells = [*("-" if row[key] is None else row[key] for key in self.keys), f"{row['splits']:,}"]
            cells += [f"{row['test_risk']:.4f}", _interval(row, "test_risk")]
            if baselines:
                cells += [f"{row['baseline_risk']:.4f} ({baselines.index(row['baseline']) + 1})"]
                cells += [f"{row['difference']:+.4f}", _interval(row, "difference")]
                cells += [_outcomes(row)]
            lines.append(cells)
        notes = [printable(f"({place}) {name}") for place, name in enumerate(baselines, 1)]
        if baselines:
            notes.append("The difference is learner minus baseline on the same splits, so a negative one is a gain.")
        notes.append("Each interval is Student's t over sampled splits, and speaks of its pool alone.")
        return "\n".join([table(header, lines), "", *notes])


def summarize(sweep: "pd.DataFrame", *, confidence: float = 0.95) -> SweepSummary:
    """Mean test risks from the table of `sweep`, and the paired comparison if it has a baseline.

    A win is a split on which the learner's test risk is below the baseline's.

    >>> import boundlab as bl
    >>> same = bl.sweep(bl.moons(40), bl.NearestNeighbor(), m=4, splits=30, baseline=True)
    >>> [summarize(same).rows[0][name] for name in ("wins", "ties", "losses")]
    [0, 30, 0]
    """
    import pandas as pd

    confidence = checks.level("confidence", confidence)
    if not isinstance(sweep, pd.DataFrame) or not {"split", "test_risk", "sampling"} <= set(sweep) or sweep.empty:
        raise InputError(f"summarize takes rows of the table that sweep returns, got {sweep!r:.80}.")
    keys = list(sweep.columns[: list(sweep).index("split")])
    rows = []
    for values, runs in sweep.groupby(keys, sort=False, dropna=False):
        row = {
            key: None if pd.isna(value) else np.asarray(value).item() for key, value in zip(keys, values, strict=True)
        }
        if runs["split"].duplicated().any():
            raise InputError(
                f"The table has a split twice for {row}. Put a column that tells them apart before 'split'."
            )
        risk, level = runs["test_risk"].to_numpy(), confidence if (runs["sampling"] == "sampled").all() else None
        row |= {"splits": len(runs)} | _mean("test_risk", risk, level, least=0.0)
        if "baseline_risk" in runs:
            rival = runs["baseline_risk"].to_numpy()
            tied = np.isclose(risk, rival, rtol=TIE, atol=0)
            row |= {"baseline": runs["baseline"].iloc[0], "baseline_risk": float(rival.mean())}
            row |= _mean("difference", risk - rival, level)
            outcomes = {"wins": ~tied & (risk < rival), "ties": tied, "losses": ~tied & (risk > rival)}
            row |= {name: int(where.sum()) for name, where in outcomes.items()}
        rows.append(row)
    return SweepSummary(tuple(keys), tuple(rows), confidence)


def _mean(name: str, values: Array, confidence: float | None, least: float = -np.inf) -> dict[str, float | None]:
    """A mean and its interval. Values that hardly ever varied say too little about their spread, and get none."""
    from scipy.special import stdtrit

    mean, low, high = float(values.mean()), None, None
    if confidence and np.sum(~np.isclose(values, np.median(values), rtol=TIE, atol=0)) >= _FEWEST_VARIED:
        reach = float(stdtrit(len(values) - 1, (1 + confidence) / 2) * values.std(ddof=1) / np.sqrt(len(values)))
        low, high = max(mean - reach, least), mean + reach
    return {name: mean, f"{name}_low": low, f"{name}_high": high}


def _outcomes(row: dict[str, Any]) -> str:
    return "/".join(str(row[name]) for name in _OUTCOMES.split("/"))


def _ends(row: dict[str, Any], name: str) -> tuple[float, float] | None:
    return None if row[f"{name}_low"] is None else (row[f"{name}_low"], row[f"{name}_high"])


def _interval(row: dict[str, Any], name: str) -> str:
    sign, ends = "+" * (name == "difference"), _ends(row, name)
    return f"[{ends[0]:{sign}.4f}, {ends[1]:{sign}.4f}]" if ends else "-"

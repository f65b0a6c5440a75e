"""A sweep in brief: mean risks, and paired differences from the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.core import checks
from boundlab.core.arrays import TIE, Array
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Cell, Column, Table
from boundlab.simulation.designs import design_named

_FEWEST_VARIED = 5  # values that differ from the median; with fewer, there is no interval
_OUTCOMES = "wins/ties/losses"


@dataclass(frozen=True, repr=False, eq=False)
class SweepSummary(Result):
    """A sweep in brief, as `summarize` returns it."""

    keys: tuple[str, ...]
    """The fields that tell the rows apart."""
    rows: tuple[dict[str, Any], ...]
    """One for each run: the keys, `splits`, and the mean `test_risk`. With a baseline also `baseline_risk`, the mean
    `difference` (learner minus baseline), `wins`, `ties` and `losses`. An interval's ends have the suffixes `_low` and
    `_high`, and are None if there is no interval.
    """
    confidence: float

    def to_frame(self) -> "pd.DataFrame":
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

    def to_table(self) -> Table:
        return Table.of_frame(self.brief())

    def parts(self) -> Sequence[str | Table]:
        baselines = list(dict.fromkeys(row["baseline"] for row in self.rows if "baseline" in row))
        columns = [Column(key, spec=".12g") for key in self.keys]
        columns += [Column("splits", spec=","), Column("test risk", spec=".4f"), Column(self._level, spec=".4f")]
        notes = [f"({place}) {name}" for place, name in enumerate(baselines, 1)]
        if baselines:
            columns += [Column("baseline", spec=".4f"), Column("difference", spec="+.4f")]
            columns += [Column(self._level, spec="+.4f"), Column(_OUTCOMES)]
            notes.append("The difference is learner minus baseline on the same splits, so a negative one is a gain.")
        for row in self.rows:
            if "one_class" in row:
                which = ", ".join(f"{key} {row[key]}" for key in self.keys if row[key] is not None)
                notes.append(f"{which}: one class for every test row on {row['one_class']:,} splits.")
        for held_out in dict.fromkeys(row["held_out"] for row in self.rows if "held_out" in row):
            notes.append(f"m counts {held_out:,} held-out labels, which the learners were not fitted on.")
        notes.append("Each interval is Student's t over sampled splits, and applies to its pool only.")

        def cells(row: dict[str, Any]) -> list[object]:
            found = ["-" if row[key] is None else row[key] for key in self.keys]
            found += [row["splits"], row["test_risk"], _ends(row, "test_risk") or "-"]
            if baselines:
                found.append(Cell(row["baseline_risk"], note=f" ({baselines.index(row['baseline']) + 1})"))
                found += [row["difference"], _ends(row, "difference") or "-", _outcomes(row)]
            return found

        return [Table(columns, [cells(row) for row in self.rows]), "", *notes]


def is_sweep(table: object) -> bool:
    return isinstance(table, pd.DataFrame) and {"split", "test_risk", "sampling"} <= set(table) and not table.empty


def summarize(sweep: "pd.DataFrame", *, confidence: float = 0.95) -> SweepSummary:
    """Reduce the table of a sweep to mean test risks, and paired differences if it has a baseline.

    Parameters
    ----------
    sweep : pandas.DataFrame
        The table that `sweep` returns, or some of its rows.
    confidence : float, optional
        The level of each interval.

    Returns
    -------
    SweepSummary
        A row for each run. A win is a split on which the learner's test risk is below the baseline's.

    Notes
    -----
    Each interval is Student's t over sampled splits, and applies to its pool only. There is none for enumerated or
    given splits, or if fewer than five values differ from the median.

    Examples
    --------
    >>> import boundlab as bl
    >>> same = bl.sweep(bl.moons(40), bl.NearestNeighbor(), m=4, splits=30, baseline=True)
    >>> [bl.summarize(same).rows[0][name] for name in ("wins", "ties", "losses")]
    [0, 30, 0]
    """
    confidence = checks.level("confidence", confidence)
    if not is_sweep(sweep):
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
        independent = all(design_named(name).sampled for name in runs["sampling"].unique())
        risk, level = runs["test_risk"].to_numpy(), confidence if independent else None
        row |= {"splits": len(runs)} | _mean("test_risk", risk, level, least=0.0)
        if "held_out" in runs and runs["held_out"].notna().all():
            row["held_out"] = int(runs["held_out"].iloc[0])
        if "one_class" in runs and (alike := int(runs["one_class"].sum())):
            row["one_class"] = alike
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
    return f"{row['wins']}/{row['ties']}/{row['losses']}"


def _ends(row: dict[str, Any], name: str) -> tuple[float, float] | None:
    return None if row[f"{name}_low"] is None else (row[f"{name}_low"], row[f"{name}_high"])

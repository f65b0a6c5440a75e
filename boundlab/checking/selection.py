"""Does a bound pick the right value of a parameter, and what does choosing by it cost?"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from boundlab.checking.panels import Panel, value_in_words
from boundlab.checking.report import run_of
from boundlab.checking.rows import Row
from boundlab.core.arrays import TIE, Array
from boundlab.core.lazy import pd
from boundlab.core.result import Result
from boundlab.core.table import Column, Table, under_headings
from boundlab.core.vocabulary import Target


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Result):
    """How well each bound chooses a parameter, as `Study.selection` returns it.

    On each split a bound picks the value at which it is least, and one at random if several tie.
    """

    parameter: str
    rows: tuple[dict[str, Any], ...]
    """One for each bound and each setting of the other coordinates. `rank_correlation` is Spearman's, of the mean bound
    with the mean test risk over the values, and None if either is constant. `regret` is the mean test risk of the
    bound's picks, less that of the `best` value. `picks` is the value that it picks most often.
    """
    headings: tuple[str, ...]

    def to_frame(self) -> "pd.DataFrame":
        return pd.DataFrame(list(self.rows))

    def to_dict(self) -> dict[str, Any]:
        return {"parameter": self.parameter, "rows": list(self.rows)}

    def to_table(self) -> Table:
        blocks: dict[str, list[list[object]]] = {}
        for heading, row in zip(self.headings, self.rows, strict=True):
            picks = "-" if row["picks"] is None else value_in_words(self.parameter, row["picks"])
            blocks.setdefault(heading, []).append([row["label"], picks, row["rank_correlation"], row["regret"]])
        columns = [
            Column(f"Choosing {self.parameter} by"),
            Column("Picks most"),
            Column("Rank correlation", spec=".2f"),
        ]
        return Table([*columns, Column("Regret", spec=".4f")], under_headings(blocks))

    def parts(self) -> Sequence[str | Table]:
        note = "Regret: the mean test risk of the value that a bound picks on each split, less that of the best."
        return [self.to_table(), note]


def selection(panels: Sequence[Panel], names: Collection[str]) -> Selection:
    """Of the bounds with these keys, over what the panels run over."""
    parameter, rows, headings = panels[0].over, [], []
    for panel in panels:
        if len({id(point.report) for point in panel.points}) < 2:  # the learner has no such parameter
            continue
        for name in names:
            shown = [point.rows.get(name) for point in panel.points]
            if any(row and row.side == "upper" for row in shown):
                rows.append(dict(panel.fixed) | _choices(panel, shown))
                about = ", ".join([panel.names("learner", "pool"), *panel.settings.values()])
                headings.append(f"{about}: the best {parameter} is {value_in_words(parameter, rows[-1]['best'])}")
    return Selection(parameter, tuple(rows), tuple(headings))


def _choices(panel: Panel, rows: Sequence[Row | None]) -> dict[str, Any]:
    """A bound is never picked where it does not apply."""
    first, splits = next(filter(None, rows)), min(row.splits for row in rows if row)
    bounds, risks = np.full((2, len(rows), splits), np.inf)
    for place, (point, row) in enumerate(zip(panel.points, rows, strict=True)):
        if row:
            bounds[place] = np.nan_to_num(point.report.values(row)[:splits], nan=np.inf, posinf=np.inf)
        if row and row.about_a_fit and row.target is Target.TEST_RISK:
            risks[place] = point.report.tested_against(row, by_split=True)[:splits]
        else:
            risks[place] = (run_of(point.report, panel.view.about) or point.report.run).test_risk[:splits]
    least = np.isclose(bounds, bounds.min(axis=0), rtol=TIE, atol=0)
    chances, mean_risks = least / least.sum(axis=0), risks.mean(axis=1)
    applies = [place for place, row in enumerate(rows) if row]
    return {
        "name": first.name,
        "label": first.marked(paper=True),
        "route": first.way,
        "rank_correlation": _spearman(np.array([row.mean_bound for row in rows if row]), mean_risks[applies]),
        "regret": float((chances * risks).sum(axis=0).mean() - mean_risks.min()),
        "picks": None if least.all() else panel.x[chances.sum(axis=1).argmax()],
        "best": panel.x[mean_risks.argmin()],
    }


def _spearman(first: Array, second: Array) -> float | None:
    def ranks(values: Array) -> Array:
        tied = np.isclose(values[:, None], values, rtol=TIE, atol=0)
        return np.asarray(((values[:, None] > values) & ~tied).sum(axis=1) + tied.sum(axis=1) / 2)

    first, second = ranks(first), ranks(second)
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else None

"""Results and DataFrames as LaTeX, Markdown, HTML, text or CSV; and a prediction in the words of its pool's file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from boundlab.bounds.lookup import catalog
from boundlab.bounds.targets import is_vacuous
from boundlab.checking.report import Report
from boundlab.checking.report_tables import side_by_side
from boundlab.checking.study import Study
from boundlab.core import checks
from boundlab.core.errors import InputError
from boundlab.core.markup import as_text, with_index
from boundlab.core.markup import csv_text as csv_text
from boundlab.core.result import Result
from boundlab.core.table import Cell, Table, levels_of, with_least_in_bold
from boundlab.core.text import Rounding
from boundlab.core.vocabulary import Status, Target
from boundlab.learners.prediction import Prediction
from boundlab.pools.pool import with_ids

Tabular: TypeAlias = Result | Table | Mapping[str, Report] | pd.DataFrame

_FORMATS = {"latex": Table.latex, "markdown": Table.markdown, "html": Table.html, "text": Table.text}
_MOST_DIGITS = 15


def table(
    source: Tabular,
    *,
    format: str = "latex",
    digits: int = 3,
    bounds: Sequence[str] = (),
    x: str | None = None,
    route: str | None = None,
    target: str | None = None,
) -> str:
    r"""Set a result as a table in LaTeX, Markdown, HTML, text or CSV.

    Bounds are rounded outward, and the best valid one is bold.

    Parameters
    ----------
    source : Result, Table, dict of Report or pandas.DataFrame
        What to set. A dict puts named reports side by side.
    format : {"latex", "markdown", "html", "text", "csv"}, optional
        LaTeX is a bare booktabs tabular. CSV keeps full precision.
    digits : int, optional
        The number of decimals, from 1 to 15.
    bounds : sequence of str, optional
        For a DataFrame: the columns that hold upper bounds on one and the same risk.
    x, route, target : str, optional
        For a study: the columns and the rows to show, as in `Study.showing`.

    Returns
    -------
    str
        The table.

    Examples
    --------
    >>> import pandas as pd
    >>> import boundlab as bl
    >>> frame = pd.DataFrame({"pool": ["a_b"], "ours": [0.1231], "theirs": [1.7]})
    >>> print(bl.table(frame, format="markdown", bounds=["ours", "theirs"]).splitlines()[-1])
    | a\_b | **0.124** | *vacuous* |
    """
    checks.choice("format", format, [*_FORMATS, "csv"])
    if (digits := checks.count("digits", digits)) > _MOST_DIGITS:
        raise InputError(f"digits must be at most {_MOST_DIGITS}, got {digits}. The csv format keeps every digit.")
    if len(bounds) and not isinstance(source, pd.DataFrame):
        raise InputError(f"bounds= names columns of a DataFrame, and a {type(source).__name__} knows its own bounds.")
    if isinstance(source, Study):
        source = source.showing(x=x, route=route, target=target)
    elif x or route or target:
        raise InputError(f"x=, route= and target= choose among the rows of a study, got a {type(source).__name__}.")
    reports = isinstance(source, Mapping) and len(source) > 0 and all(isinstance(r, Report) for r in source.values())
    if not reports and not isinstance(source, Result | Table | pd.DataFrame):
        raise InputError(f"table takes a result, a dict of reports or a DataFrame; got {type(source).__name__}.")
    return csv_text(_as_frame(source)) if format == "csv" else _FORMATS[format](_as_table(source, bounds), digits)


def _as_frame(source: Tabular) -> pd.DataFrame:
    if isinstance(source, Mapping):
        return pd.concat({name: report.to_frame() for name, report in source.items()}, names=["report"]).droplevel(1)
    return source if isinstance(source, pd.DataFrame) else source.to_frame()


def _as_table(source: Tabular, rivals: Sequence[str]) -> Table:
    if isinstance(source, Mapping):
        rows = {as_text(name): report.rows for name, report in source.items()}
        return side_by_side(rows, {report.delta for report in source.values()})
    if isinstance(source, pd.DataFrame):
        return _of_frame(source, rivals)
    return source.to_table() if isinstance(source, Result) else source


def _of_frame(frame: pd.DataFrame, rivals: Sequence[str]) -> Table:
    """The `rivals` are columns of upper bounds on one risk, and the least valid one in each row is bold.

    Under several levels of columns, those compete that agree at the other levels.
    """
    flat, known = with_index(frame), catalog()
    numeric = {level for name in flat.select_dtypes("number") for level in levels_of(name) if isinstance(level, str)}
    rivals = [checks.choice("A column of bounds", name, sorted(numeric)) for name in pd.Series(rivals)]
    own_way = {name: bound.rounding for name, bound in known.items()}
    upward = {name: Rounding.UP for name in ("bound", "mean_bound", *rivals) if name not in known}
    plain = Table.of_frame(frame, own_way | upward)
    invalid = {name for name, bound in known.items() if (bound.status, bound.side) != (Status.PROVED, "upper")}
    names = [set(levels_of(name)) for name in flat]
    contests = [frozenset(each - {*rivals}) if each & {*rivals} and not each & invalid else None for each in names]

    def cell(name: set[object], value: object) -> Cell:
        is_rival = not name.isdisjoint(rivals)
        if not is_rival or value is None:
            return Cell(value, numeric=is_rival)
        return Cell(number := float(str(value)), vacuous=bool(is_vacuous(number, Target.TEST_RISK, {})))

    return replace(plain, rows=[with_least_in_bold(list(map(cell, names, row)), contests) for row in plain.rows])


def written_frame(prediction: Prediction) -> pd.DataFrame:
    """A prediction's table, with labels spelled as in the pool's file, and the file's ids if it had any."""
    pool, frame = prediction.pool, with_ids(prediction.to_frame(), prediction.pool.ids)
    if pool.spellings and not prediction.learner.regression:
        frame["label"] = frame["label"].map({label: pool.written(label) for label in pool.classes})
        frame = frame.rename(columns={f"score_{label}": f"score_{pool.written(label)}" for label in pool.classes})
    return frame


def prediction_record(prediction: Prediction) -> dict[str, Any]:
    """What `boundlab predict` prints as JSON, where numbers stay numbers."""
    return {
        "pool": prediction.pool.to_dict(),
        "learner": repr(prediction.learner),
        "m": len(prediction.train),
        "u": len(prediction.test),
        "ties": len(prediction.ties),
        "unreached": len(prediction.unreached),
        "one_class": prediction.one_class,
        "test_risk": prediction.test_risk,
        "details": dict(prediction.details),
        "predictions": with_ids(prediction.to_frame(), prediction.pool.ids).to_dict("records"),
    }

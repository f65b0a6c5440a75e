"""Results to and from the folder of a stored run. Reading needs no pool and simulates nothing."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from boundlab.bounds.lookup import catalog
from boundlab.checking.intervals import upper_quantile
from boundlab.checking.judging import with_verdict
from boundlab.checking.report import Report
from boundlab.checking.rows import Route, Row, with_quantile
from boundlab.checking.setting import RISKS, risks_of
from boundlab.checking.study import Study
from boundlab.checking.verdicts import Method, Verdict, counted_evidence, miss_for_each
from boundlab.core.errors import InputError
from boundlab.core.lazy import pd
from boundlab.core.markup import Latex
from boundlab.core.text import counted
from boundlab.core.vocabulary import Assumes
from boundlab.simulation.run import Run
from boundlab.simulation.stored_runs import (
    FULL_FIT,
    HOLD_OUT,
    checksum_of,
    require_own_runs,
    stored_run,
    stored_splits,
)
from boundlab.simulation.sweeps import load_sweep
from boundlab.storage.chunks import Packed
from boundlab.storage.store import Folder, Store, anonymous

_LEFT_OUT = (
    "%s now shows this study, without %s. Their splits are still stored: "
    "include those pools, learners and sizes again to get them back without simulating."
)


def load_run(out: Folder) -> "Report | Study | Run | pd.DataFrame":
    """Read a stored run. This needs no pool, simulates nothing, and refuses an unfinished or damaged run.

    Parameters
    ----------
    out : str or path
        The folder that `check`, `simulate` or `sweep` was given as `out`.

    Returns
    -------
    Report, Study, Run or pandas.DataFrame
        What that call returned.

    Examples
    --------
    >>> import boundlab as bl
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = bl.simulate(bl.moons(40), bl.NearestNeighbor(), m=4, splits=20, out=folder)
    ...     len(bl.load_run(folder))
    20
    """
    store = Store.read(out)
    with store.result() as result:
        if store.settings["command"] == "sweep":
            return load_sweep(store, result)
        if store.settings["command"] == "study":
            return _load_study(store, result)
        return _load_single(store, result)


def _load_single(store: Store, result: dict[str, Any], assumes: Mapping[str, str] | None = None) -> Report | Run:
    splits = stored_splits(store, result["splits"])
    main, runs = HOLD_OUT if splits.design.held_out else FULL_FIT, {}
    if main == FULL_FIT or result.get("full_fit"):
        runs[FULL_FIT] = stored_run(store, splits)
    if main == HOLD_OUT or ("rows" in result and result["hold_out"]):
        runs[HOLD_OUT] = stored_run(store, splits, hold_out=True)
    require_own_runs(store, result, runs.values())
    if "rows" not in result:
        return runs[main]
    report = Report(float(result["delta"]), (), runs[main], runs, omitted=tuple(result.get("omitted", ())))
    if store.format < 3:
        return _of_an_earlier_format(report, result, assumes or {}, store.format)
    return replace(
        report,
        rows=tuple(map(_row, result["rows"])),
        measured={tuple(each["of"]): Packed.from_text(each["values"]).unpacked() for each in result["measured"]},
        _values={int(place): Packed.from_text(text) for place, text in result["bound_values"].items()},
    )


def _load_study(store: Store, result: dict[str, Any]) -> Study:
    reports = {}
    for cell in result["cells"]:
        report = _load_single(store.inner_run(cell["run"]), cell["report"], result.get("assumes"))
        if not isinstance(report, Report):
            raise ValueError("a cell has no rows")
        names = (Latex(name["text"]) if name["latex"] else name["text"] for name in cell["names"])
        reports[*names, report.run.splits.m, report.delta] = report
    return Study(reports, tuple(result.get("parameters", ())))


def store_study(store: Store, study: Study, folders: Mapping[tuple[Any, ...], str], *, splits: int) -> None:
    """The result holds every report. It is always the latest, since an earlier one may be of bounds since edited.

    The runs that each report rests on are in the folder of its key.
    """
    cells = [
        {
            "names": [{"text": name, "latex": isinstance(name, Latex)} for name in key[:-2]],
            "run": folders[key],
            "report": report_document(report),
        }
        for key, report in study.reports.items()
    ]
    with suppress(InputError), store.result() as earlier:  # there may be none
        if left_out := {cell["run"] for cell in earlier["cells"]} - set(folders.values()):
            logging.getLogger("boundlab").warning(_LEFT_OUT, store.folder, counted(len(left_out), "earlier run"))
    store.replace_result({"splits": splits, "cells": cells, "parameters": list(study.parameters)})


def report_document(report: Report) -> dict[str, Any]:
    rows = [_stored_row(row) for row in report.to_dict()["bounds"]]
    measured = []
    for key, values in report.measured.items():
        of = [*(anonymous(str(part)) for part in key[:3]), *key[3:]]
        measured.append({"of": of, "values": Packed.of(values).text()})
    runs = checksum_of(report.runs[name] for name in (FULL_FIT, HOLD_OUT) if name in report.runs)
    facts = {"splits": len(report.run), "runs": runs, "delta": report.delta, "hold_out": HOLD_OUT in report.runs}
    facts["full_fit"] = FULL_FIT in report.runs
    facts["bound_values"] = {str(place): values.text() for place, values in report._values.items()}
    return facts | {"rows": rows, "measured": measured, "omitted": list(map(anonymous, report.omitted))}


def _stored_row(row: dict[str, Any]) -> dict[str, Any]:
    """What tells a bound from the others is kept letter for letter."""
    stored = {key: anonymous(value) if isinstance(value, str) else value for key, value in row.items()}
    return stored | {"label": row["label"], "settings": row["settings"], "latex": isinstance(row["label"], Latex)}


def _row(stored: dict[str, Any]) -> Row:
    stored = dict(stored)
    if stored.pop("latex", False):
        stored["label"] = Latex(stored["label"])
    return Row(**stored)


def _of_an_earlier_format(report: Report, result: dict[str, Any], assumes: Mapping[str, str], format: int) -> Report:
    """Formats 1 and 2 kept the measured values in ascending order, and took the largest for any quantile beyond it."""
    rows = []
    of_a_class = {row["name"] for row in result["rows"] if row["route"] in (Route.CLASS, Route.REFERENCE)}
    for stored in result["rows"]:
        known = catalog().get(stored["name"])
        # In format 1 a user's bound may bear a built-in name, but not its status.
        builtin = stored.get("builtin", known is not None and known.status == stored["status"])
        guess = Assumes.FINITE_CLASS if stored["name"] in of_a_class else Assumes.FIXED_PREDICTOR
        row = _row({"builtin": builtin, "assumes": guess} | stored)
        if builtin and known:
            row = replace(row, assumes=known.assumes, side=known.side, sense=known.sense)
        method = row.interval and (Method.ENUMERATED if row.exact else Method.COUNTED)
        rows.append(replace(row, assumes=Assumes(assumes.get(row.key, row.assumes)), method=method))
    measured = {tuple(each["of"]): np.repeat(each["values"], each["counts"]) for each in result["measured"]}
    report, miss = replace(report, rows=tuple(rows), measured=measured), miss_for_each(len(rows))
    if format == 1:
        _require_consistent(report)

    def again(row: Row) -> Row:
        return with_quantile(row, report.tested_against(row), None, report.delta, miss=miss, exact=row.exact)

    return replace(report, rows=tuple(again(row) if row.route else row for row in rows))


def _require_consistent(report: Report) -> None:
    """Format 1 has no checksum, so each figure of its result is derived again from what it rests on."""
    if not 0 < report.delta < 1:
        raise ValueError(f"delta is {report.delta}")
    for row in report.rows:
        if not row.route:
            if row.verdict not in (Verdict.NONE, Verdict.NOT_APPLICABLE):
                raise ValueError(f"{row.name} has a verdict and no counts")
            continue
        evidence = counted_evidence(row.violations, row.splits, exact=row.exact, miss=miss_for_each(len(report.rows)))
        values, again = report.tested_against(row), with_verdict(row, evidence, report.delta)
        follows = row.verdict is (Verdict.NONE if row.reason else again.verdict) and 0 <= row.violations <= row.splits
        if not follows or not np.allclose(row.interval or 0, again.interval or 0, rtol=1e-6, atol=0):
            raise ValueError(f"the verdict on {row.name} does not follow from its counts")
        if len(values) != row.splits or row.quantile != upper_quantile(values, report.delta):
            raise ValueError(f"the quantile beside {row.name} does not follow from the measured values")
        if row.about_a_fit:
            run = report.runs[HOLD_OUT if row.route is Route.HOLD_OUT else FULL_FIT]
            truth = risks_of(run).truth[row.target] if row.target in RISKS else run.columns[row.target]
            if len(truth) != len(values) or not np.allclose(np.sort(truth), values):
                raise ValueError(f"the values that {row.name} was tested against are not those in the chunks")

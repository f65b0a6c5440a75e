"""Results to and from the folder of a stored run. Reading needs no pool and simulates nothing."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab.bounds.lookup import catalog
from boundlab.checking.judging import with_verdicts
from boundlab.checking.report import Report
from boundlab.checking.rows import Route, Row
from boundlab.checking.study import Study
from boundlab.checking.trial import RISKS, risks_of
from boundlab.checking.verdicts import Verdict, upper_quantile
from boundlab.core.errors import InputError
from boundlab.core.markup import Latex
from boundlab.core.text import counted
from boundlab.core.vocabulary import Assumes
from boundlab.simulation.run import Run
from boundlab.simulation.series import inner_store
from boundlab.simulation.stored_runs import (
    FULL_FIT,
    HOLD_OUT,
    checksum_of,
    require_own_runs,
    stored_run,
    stored_splits,
)
from boundlab.simulation.sweeps import load_sweep
from boundlab.storage.documents import anonymous
from boundlab.storage.store import Folder, Store

if TYPE_CHECKING:
    import pandas as pd

_LEFT_OUT = (
    "%s now shows this study, without %s. Their splits are still stored: "
    "include those pools, learners and sizes again to get them back without simulating."
)


def load_run(out: Folder) -> "Report | Study | Run | pd.DataFrame":
    """Read a stored run. This needs no pool and simulates nothing.

    Parameters
    ----------
    out : str or path
        The folder that `check`, `simulate` or `sweep` was given as `out`.

    Returns
    -------
    Report, Study, Run or pandas.DataFrame
        What that call returned.

    Raises
    ------
    InputError
        If the folder holds no finished run, or if its manifest, result and chunks do not agree with each other.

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


def _load_single(store: Store, result: dict[str, Any]) -> Report | Run:
    splits = stored_splits(store, result["splits"])
    main, runs = HOLD_OUT if splits.design.held_out else FULL_FIT, {}
    if main == FULL_FIT or result.get("full_fit"):
        runs[FULL_FIT] = stored_run(store, splits)
    if main == HOLD_OUT or ("rows" in result and result["hold_out"]):
        runs[HOLD_OUT] = stored_run(store, splits, hold_out=True)
    require_own_runs(store, result, runs.values())
    if "rows" not in result:
        return runs[main]
    measured = {tuple(each["of"]): np.repeat(each["values"], each["counts"]) for each in result["measured"]}
    rows, omitted = tuple(map(_row, result["rows"])), tuple(result.get("omitted", ()))
    report = Report(float(result["delta"]), rows, runs[main], runs, measured, omitted)
    if store.format == 1:
        _require_consistent(report)
    return report


def _load_study(store: Store, result: dict[str, Any]) -> Study:
    reports = {}
    for cell in result["cells"]:
        report = _load_single(inner_store(store, cell["run"]), cell["report"])
        if not isinstance(report, Report):
            raise ValueError("a cell has no rows")
        pool, learner = (Latex(name["text"]) if name["latex"] else name["text"] for name in cell["names"])
        reports[pool, learner, report.run.splits.m, report.delta] = report
    return Study(reports, {key: Assumes(word) for key, word in result["assumes"].items()})


def store_study(store: Store, study: Study, folders: Mapping[tuple[str, str, int, float], str], *, splits: int) -> None:
    """The result holds every report. It is always the latest, since an earlier one may be of bounds since edited.

    The runs that each report rests on are in the folder of its key.
    """
    cells = [
        {
            "names": [{"text": name, "latex": isinstance(name, Latex)} for name in key[:2]],
            "run": folders[key],
            "report": _document(report),
        }
        for key, report in study.reports.items()
    ]
    with suppress(InputError), store.result() as earlier:  # there may be none
        if left_out := {cell["run"] for cell in earlier["cells"]} - set(folders.values()):
            logging.getLogger("boundlab").warning(_LEFT_OUT, store.folder, counted(len(left_out), "earlier run"))
    store.replace_result({"splits": splits, "cells": cells, "assumes": dict(study.assumes)})


def store_report(store: Store, report: Report) -> None:
    store.finish(_document(report))


def _document(report: Report) -> dict[str, Any]:
    rows = [_stored_row(row) for row in report.to_dict()["bounds"]]
    measured = []
    for key, values in report.measured.items():
        distinct, counts = np.unique(values, return_counts=True)
        of = [*(anonymous(str(part)) for part in key[:3]), *key[3:]]
        measured.append({"of": of, "values": distinct.tolist(), "counts": counts.tolist()})
    runs = checksum_of(report.runs[name] for name in (FULL_FIT, HOLD_OUT) if name in report.runs)
    facts = {"splits": len(report.run), "runs": runs, "delta": report.delta, "hold_out": HOLD_OUT in report.runs}
    facts["full_fit"] = FULL_FIT in report.runs
    return facts | {"rows": rows, "measured": measured, "omitted": list(map(anonymous, report.omitted))}


def _stored_row(row: dict[str, Any]) -> dict[str, Any]:
    """What tells a bound from the others is kept letter for letter."""
    stored = {key: anonymous(value) if isinstance(value, str) else value for key, value in row.items()}
    return stored | {"label": row["label"], "settings": row["settings"], "latex": isinstance(row["label"], Latex)}


def _row(stored: dict[str, Any]) -> Row:
    stored = dict(stored)
    if "builtin" not in stored:  # format 1, where a user's bound may bear a built-in name, but not its status
        stored["builtin"] = stored["name"] in catalog() and catalog()[stored["name"]].status == stored["status"]
    if stored.pop("latex", False):
        stored["label"] = Latex(stored["label"])
    return replace(Row(**stored), interval=stored["interval"] and tuple(stored["interval"]))


def _require_consistent(report: Report) -> None:
    """Format 1 has no checksum, so each figure of its result is derived again from what it rests on."""
    if not 0 < report.delta < 1:
        raise ValueError(f"delta is {report.delta}")
    for row, again in zip(report.rows, with_verdicts(report.rows, report.delta), strict=True):
        if not row.route:
            if row.verdict not in (Verdict.NONE, Verdict.NOT_APPLICABLE):
                raise ValueError(f"{row.name} has a verdict and no counts")
            continue
        values = report.tested_against(row)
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

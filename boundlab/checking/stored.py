"""Results to and from the folder of a stored run. Reading needs no pool and simulates nothing."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from boundlab.checking.report import Report, Row
from boundlab.checking.verdicts import Verdict
from boundlab.simulation.run import Run
from boundlab.simulation.sweeps import load_sweep
from boundlab.storage.store import Folder, Store, anonymous

if TYPE_CHECKING:
    import pandas as pd


def load_run(out: Folder) -> "Report | Run | pd.DataFrame":
    """What `check`, `simulate` or `sweep` returned when it was given this folder."""
    store = Store.read(out)
    with store.result() as result:
        if store.settings["command"] == "sweep":
            return load_sweep(store, result)
        splits = store.splits(result["splits"])
        runs = {"full-fit": store.run("full-fit", splits)}
        if "rows" not in result:
            return runs["full-fit"]
        if result["hold_out"]:
            runs["hold-out"] = store.run("hold-out", splits.for_holdout(store.settings["fit_size"]))
        measured = {tuple(each["of"]): np.repeat(each["values"], each["counts"]) for each in result["measured"]}
        rows, omitted = tuple(map(_row, result["rows"])), tuple(result.get("omitted", ()))
        return Report(float(result["delta"]), rows, runs["full-fit"], runs, measured, omitted)


def store_report(store: Store, report: Report) -> None:
    rows = [
        {key: anonymous(value) if isinstance(value, str) else value for key, value in row.items()}
        for row in report.to_dict()["bounds"]
    ]
    measured = []
    for key, values in report.measured.items():
        distinct, counts = np.unique(values, return_counts=True)
        measured.append({"of": list(map(anonymous, key)), "values": distinct.tolist(), "counts": counts.tolist()})
    facts = {"splits": len(report.run), "delta": report.delta, "hold_out": "hold-out" in report.runs}
    store.finish(facts | {"rows": rows, "measured": measured, "omitted": list(map(anonymous, report.omitted))})


def _row(stored: dict[str, Any]) -> Row:
    interval = stored["interval"] and tuple(stored["interval"])
    return replace(Row(**stored), verdict=Verdict(stored["verdict"]), interval=interval)

"""Figures, tables and BibTeX, beside what pandas and matplotlib do when called directly."""

import io
import tempfile
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl
from benchmarks.harness import Job
from boundlab.reporting.tables import csv_text


def predictions(rows: int) -> pd.DataFrame:
    generator = np.random.default_rng(0)
    labels = generator.choice(["cat", "dog", "-1"], rows)
    return pd.DataFrame({"row": np.arange(rows), "label": labels, "score": generator.random(rows)})


def same_text(ours: str, peers: Mapping[str, Any]) -> str:
    assert all(ours == text for text in peers.values())
    return "the same text"


def plain_figure(report: bl.Report) -> None:
    ax = Figure(figsize=(3.25, 2.6), layout="constrained").subplots()
    for name in ("full-fit", "hold-out"):
        ax.hist(report.runs[name].test_risk, bins=40, histtype="stepfilled", label=name)
    for row in report.rows:
        ax.axvline(row.mean_bound, label=row.name)
    ax.set_xlabel("test risk")
    ax.legend(loc="upper right")
    ax.figure.savefig(io.BytesIO(), format="pdf")


def save(report: bl.Report, path: Path) -> None:
    bl.save_figure(bl.plot(report), path)


def jobs(tiny: bool) -> Iterator[Job]:
    for rows in [1000] if tiny else [1000, 100_000, 1_000_000]:
        frame = predictions(rows)
        peers = {"DataFrame.to_csv": partial(frame.to_csv, index=False, lineterminator="\n")}
        yield Job(f"csv_text, {rows:,} rows", partial(csv_text, frame), peers, agreement=same_text)

    for rows in [10] if tiny else [10, 100, 1000]:
        frame = predictions(rows)
        peers = {"DataFrame.to_latex": partial(frame.to_latex, index=False, escape=True, float_format="%.3f")}
        yield Job(f"LaTeX table, {rows:,} rows", partial(bl.table, frame), peers)

    pool, bounds = bl.moons(400, gap=-0.5, noise=0.25), ["hoeffding", "serfling", "hypergeometric"]
    with tempfile.TemporaryDirectory() as folder:
        for splits in [100] if tiny else [1000, 10_000, 100_000]:
            report = bl.check(pool, bl.NearestNeighbor(), m=40, splits=splits, bounds=bounds)
            ours, peers = (
                partial(save, report, Path(folder, "report.pdf")),
                {"matplotlib": partial(plain_figure, report)},
            )
            yield Job(f"report figure as PDF, {splits:,} splits", ours, peers)

    yield Job("BibTeX for the whole catalog", partial(bl.bibtex, list(bl.bounds.catalog())), {})

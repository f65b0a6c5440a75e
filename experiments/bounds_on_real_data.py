"""How far above the measured test risk do hold-out bounds lie, for propagation, spreading and a TSVM on real data?"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

POOLS = {"Digits 3 and 8": bl.load("digits").keep_classes(3, 8), "Breast cancer": bl.load("breast-cancer")}
LEARNERS = {
    "propagation": bl.Harmonic(bl.KNN(10)),
    "spreading": bl.Spreading(bl.KNN(10), alpha=0.9),
    "TSVM": bl.TSVM(bl.Linear()),
}
BOUNDS = ["hoeffding", "serfling", "hypergeometric"]
SIZES, SPLITS, DELTA = (25, 50, 100, 200), 500, 0.05
OUTPUT = Path(__file__).parents[1] / "paper_figures" / Path(__file__).stem


def standardized(pool: bl.Pool) -> bl.Pool:
    """Each feature centered and scaled alike, to a mean squared norm of 1. No label is used."""
    X = pool.X[:, pool.X.std(axis=0) > 0]
    return bl.Pool((X - X.mean(axis=0)) / X.std(axis=0) / np.sqrt(X.shape[1]), pool.y)


def compute() -> pd.DataFrame:
    parts = []
    for (pool, points), (name, learner), m in product(POOLS.items(), LEARNERS.items(), SIZES):
        report = bl.check(standardized(points), learner, m=m, delta=DELTA, splits=SPLITS, bounds=BOUNDS)
        rows = report.to_frame().query("route == 'hold-out'")[["name", "mean_bound", "violations", "splits", "verdict"]]
        risk = report.runs["hold-out"].test_risk
        low, high = np.quantile(risk, [DELTA, 1 - DELTA])
        parts.append(rows.assign(pool=pool, learner=name, m=m, mean_risk=risk.mean(), low=low, high=high))
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", nrows=len(POOLS), ncols=len(LEARNERS), aspect=0.75, sharex=True, sharey=True)
    for ax, ((pool, learner), panel) in zip(axes.flat, table.groupby(["pool", "learner"], sort=False), strict=True):
        for name, curve in panel.groupby("name", sort=False):
            ax.plot(curve.m, curve.mean_bound, label=f"{name}, mean", **bl.bound_style(name))
        ax.plot(curve.m, curve.mean_risk, marker="o", label="measured mean", **bl.bound_style("measured"))
        band = f"{DELTA:.0%} to {1 - DELTA:.0%} of splits"
        ax.fill_between(curve.m, curve.low, curve.high, color="0.87", linewidth=0, label=band)
        worst = f"highest violation rate {(panel.violations / panel.splits).max():.1%}"
        ax.text(1, 1, f"{pool}, {learner}\n{worst}", transform=ax.transAxes, ha="right", va="top")
        ax.set(xscale="log", ylim=(0, 0.7))
        ax.set_xticks(SIZES, SIZES)
        ax.minorticks_off()
    fig.supxlabel("Labels $m$, half of them held out")
    fig.supylabel("Test risk of the hold-out fit")
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), OUTPUT.with_suffix(suffix), data=table)

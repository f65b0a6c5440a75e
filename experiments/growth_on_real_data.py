"""What does Eq. 61.1 certify on real data, for learners whose class the unlabeled pool fixes?"""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

LEARNERS = {
    "Cluster, then label: 20 clusters": bl.ClusterThenLabel(clusters=20),
    "Eigenmap: 15 eigenvectors": bl.Eigenmap(bl.KNN(10), dimensions=15),
    "Linear SVM: 64 pixels": bl.SVM(bl.Linear()),
}
BOUNDS = ["growth", "pac_mdl"]
SIZES, SPLITS, DELTA = (50, 100, 200, 400, 800), 200, 0.05
OUTPUT = Path(__file__).parents[1] / "paper_figures" / Path(__file__).stem


def compute() -> pd.DataFrame:
    digits = bl.load("digits")
    pool = bl.Pool((digits.X - digits.X.mean(axis=0)) / 16, digits.y % 2, name="digits, odd against even")
    parts = []
    for name, learner in LEARNERS.items():
        for m in SIZES:
            rows = bl.check(pool, learner, m=m, delta=DELTA, splits=SPLITS, bounds=BOUNDS).to_frame()
            columns = ["name", "mean_bound", "quantile", "violations", "splits", "verdict"]
            parts.append(rows.loc[rows.route == "class", columns].assign(learner=name, m=m))
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=len(LEARNERS), aspect=1, sharey=True)
    for ax, (learner, panel) in zip(axes, table.groupby("learner", sort=False), strict=True):
        for name, curve in panel.groupby("name", sort=False):
            label = "growth (Eq. 61.1)" if name == "growth" else name
            ax.plot(curve.m, curve.mean_bound, label=f"{label}, mean", **bl.bound_style(name))
        truth = f"measured {1 - DELTA:.0%} quantile"
        ax.plot(curve.m, curve["quantile"], marker="o", clip_on=False, label=truth, **bl.bound_style("measured"))
        ax.axhspan(1, 1.3, color="0.92", linewidth=0)
        ax.text(SIZES[-1], 1.15, "vacuous", ha="right", va="center", color="0.4")
        ax.set(xscale="log", ylim=(0, 1.3), xlabel=f"Labels $m$\n{learner}")
        ax.set_xticks(SIZES, SIZES)
        ax.minorticks_off()
    axes[0].set_ylabel("Test risk (parity of digits)")
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), OUTPUT.with_suffix(suffix), data=table)

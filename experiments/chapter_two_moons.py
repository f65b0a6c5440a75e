"""Do the chapter's Figure 61.1 and Table 61.1 reproduce on its own points?"""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

LEARNERS = {"1-NN on the seeds": bl.NearestNeighbor(), "Label propagation": bl.Harmonic(bl.RBF(sigma=0.3))}
CLASSES = {1: {"color": "C1", "marker": "o"}, 2: {"color": "C0", "marker": "s"}}
NAME = "chapter_two_moons"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pool = bl.load("two-moons")
    seeds = np.isin(np.arange(pool.n), pool.splits["chapter"])
    points = pd.DataFrame({"x1": pool.X[:, 0], "x2": pool.X[:, 1], "seed": seeds, "truth": pool.y})
    fits = {name: bl.predict(pool, learner, train=seeds) for name, learner in LEARNERS.items()}
    return pd.concat(
        points.assign(method=name, label=fit.labels, accuracy=1 - fit.test_risk) for name, fit in fits.items()
    )


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=3, aspect=1, sharex=True, sharey=True)
    for ax, (method, points) in zip(axes[1:], table.groupby("method", sort=False), strict=True):
        for label, part in points.groupby("label"):
            ax.scatter(part.x1, part.x2, s=6, linewidths=0, **CLASSES[label])
        wrong = points[points.label != points.truth]
        ax.scatter(wrong.x1, wrong.x2, s=14, marker="x", color="black", linewidths=0.5, label=f"{len(wrong)} wrong")
        ax.legend(loc="lower left", handlelength=1)
        ax.set_xlabel(f"$x_1$\n{method}: accuracy {points.accuracy.iloc[0]:.3f}")
    axes[0].scatter(points.x1, points.x2, s=6, linewidths=0, color="0.7")
    axes[0].set(xlabel=f"$x_1$\nInput: {points.seed.sum()} seeds, {(~points.seed).sum()} unlabeled", ylabel="$x_2$")
    for ax in axes:
        for label, part in points[points.seed].groupby("truth"):
            ax.scatter(part.x1, part.x2, s=36, edgecolors="black", linewidths=1, **CLASSES[label])
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    accuracy = table.groupby("method", sort=False).accuracy.first()
    summary = {"Method": accuracy.index, "Uses unlabeled points": ["No", "Yes"], "Test accuracy": accuracy.to_numpy()}
    Path(f"{NAME}.tex").write_text(bl.table(pd.DataFrame(summary)))
    print(f"Wrote {NAME}.pdf, {NAME}.png, {NAME}.plot-data.csv and {NAME}.tex")

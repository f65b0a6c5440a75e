"""What does the hat loss on the test points do to a support vector machine's boundary?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

C = 10
LEARNERS = {"SVM": bl.SVM(bl.Linear(), C=C), "TSVM": bl.TSVM(bl.Linear(), C=C, C_star=C)}
NAME = "hat_loss"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pool = bl.load("two-moons")
    seeds = np.isin(np.arange(pool.n), pool.splits["chapter"])
    points = pd.DataFrame({"x1": pool.X[:, 0], "x2": pool.X[:, 1], "seed": seeds, "truth": pool.y})
    parts = []
    for name, learner in LEARNERS.items():
        fit = bl.predict(pool, learner, train=seeds)
        f = fit.scores[:, 1]
        hat_loss = np.maximum(0, 1 - np.abs(f[~seeds])).sum()
        w1, w2, b = np.linalg.lstsq(np.c_[pool.X, np.ones(pool.n)], f)[0]  # exact, since f is affine
        errors = (fit.labels != pool.y)[~seeds].sum()
        parts.append(points.assign(learner=name, f=f, w1=w1, w2=w2, b=b, hat_loss=hat_loss, errors=errors))
    return pd.concat(parts)


def draw(table: pd.DataFrame) -> Figure:
    fig, (loss, *panels) = bl.figure(width="page", ncols=3, aspect=1)
    loss.plot([-2, 1, 2], [3, 0, 0], "C2--", label="hinge, $y = +1$")
    loss.plot([-2, -1, 2], [0, 0, 3], "C4:", label="hinge, $y = -1$")
    loss.plot([-2, -1, 0, 1, 2], [0, 0, 1, 0, 0], color="black", zorder=1, linewidth=2, label="hat: their minimum")
    loss.set(xlabel="$f(x)$\nThe loss on a test point", ylabel="Loss", ylim=(-0.1, 4.2), yticks=range(4))
    loss.legend(loc="upper center")
    for ax, (name, points) in zip(panels, table.groupby("learner", sort=False), strict=True):
        first, across = points.iloc[0], np.array([-1.3, 2.4])
        below, boundary, above = ((f - first.b - first.w1 * across) / first.w2 for f in (-1, 0, 1))
        ax.fill_between(across, below, above, color="0.9", linewidth=0, label="$|f| < 1$")
        ax.plot(across, boundary, color="black", linewidth=1, label="$f = 0$")
        for (_, part), color, marker in zip(points.groupby("truth"), ("C1", "C0"), "os", strict=True):
            ax.scatter(part.x1, part.x2, s=6, color=color, marker=marker, linewidths=0)
            seeds = part[part.seed]
            ax.scatter(seeds.x1, seeds.x2, s=36, color=color, marker=marker, edgecolors="black", linewidths=1)
        ax.set(xlabel=f"$x_1$\n{name}: hat loss {first.hat_loss:.1f}, {first.errors} wrong", ylabel="$x_2$")
        ax.set(xlim=across, ylim=(-1.9, 1.4))
    ax.legend(loc="upper right", handlelength=1.2, borderaxespad=0)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

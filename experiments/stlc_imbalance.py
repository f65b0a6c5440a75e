"""How far above the measured supremum does each concentration bound lie, from m/u = 1/1000 to 1000?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

N, DELTA, SPLITS, FLIPPED = 10_010, 0.05, 4000, 0.1  # thresholds on a line, with a share of the labels flipped
RATIOS = np.logspace(-3, 3, 13)
BOUNDS = ["tlc_concentration", "stlc_concentration", "stlc_concentration_sharper", "tbk_subgaussian", "tbk_talagrand"]
BOUNDS += ["stlc_concentration_losses"]
NAME = "stlc_imbalance"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    x = np.arange(N) % 200  # few distinct values keep the class small
    pool = bl.Pool(x[:, None], (x >= 100) ^ (np.random.default_rng(0).random(N) < FLIPPED))
    learner, rows = bl.ERM(bl.FiniteClass.thresholds(pool)), []
    for m in np.rint(N * RATIOS / (1 + RATIOS)).astype(int).tolist():
        report = bl.check(pool, learner, m=m, delta=DELTA, splits=SPLITS, bounds=BOUNDS)
        tests = [row for row in report.rows if row.route == "supremum"]
        assert all(row.verdict != "violated" for row in tests)
        rows.append({"m": m, "u": N - m, "measured": tests[0].quantile} | {row.name: row.mean_bound for row in tests})
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    fig, ax = bl.figure(width="page", aspect=0.42)
    for name in BOUNDS:
        ax.loglog(table.m / table.u, table[name], label=bl.bounds.get(name).label, **bl.bound_style(name))
    ax.loglog(table.m / table.u, table.measured, label="measured 95% quantile", **bl.bound_style("measured"))
    ax.axhspan(1, 1e3, color="0.93", zorder=0)
    ax.text(0.5, 0.95, "vacuous", ha="center", va="top", transform=ax.transAxes)
    ax.set(xlim=(1e-3, 1e3), ylim=(0.01, 300), xlabel=f"$m/u$, at $n$ = {N:,}", ylabel="Largest test-train gap")
    fig.legend(loc="outside right center")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

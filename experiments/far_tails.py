"""How do the true quantiles grow with ln(1/delta), down to delta = 1e-12, and how do the bounds on them?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

ON_GAP = ["tlc_concentration", "stlc_concentration", "stlc_concentration_losses"]
ON_RISK = ["stlc_vc", "stlc_vc_sharper", "realizable_vc", "vc_ghost"]
M, DELTAS, TICKS = 50, [10.0**-k for k in range(1, 13)], [0, 0.25, 0.5, 0.75, 1, 100, 10_000]


def compute() -> pd.DataFrame:
    rows = bl.check("two-moons", bl.ERM("half-planes"), m=M, delta=DELTAS, bounds=ON_GAP + ON_RISK).to_frame()
    rows = rows[rows.route.isin(["supremum", "worst member"])].assign(x=lambda rows: -np.log(rows.delta))
    return rows[["name", "delta", "x", "mean_bound", "verdict", "quantile", "quantile_interval"]]


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", aspect=1.05, ncols=2)
    for ax, names, truth in zip(axes, (ON_GAP, ON_RISK), ("Largest gap", "Worst consistent test risk"), strict=True):
        for name in names:
            rows = table[table.name == name]
            ax.plot(rows.x, rows.mean_bound, label=bl.bounds.get(name).label, **bl.bound_style(name))
        label = f"true quantile, slope {M * np.polyfit(rows.x, rows['quantile'], 1)[0]:.2f}/m"
        ax.plot(rows.x, rows["quantile"], label=label, **bl.bound_style("measured"))
        ax.axhspan(1, 1e5, color="0.93", zorder=0, label="vacuous (log scale)")
        ax.set_yscale("symlog", linthresh=1, linscale=6)
        ax.set(xlabel=r"$\ln(1/\delta)$", ylabel=truth, xlim=(0, 29), ylim=(0, 1e5), yticks=TICKS, yticklabels=TICKS)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, fontsize="small")
    return fig


if __name__ == "__main__":
    figure = draw(table := compute())
    bl.save_figure(figure, "far_tails.pdf", data=table)
    bl.save_figure(figure, "far_tails.png")
    print("Wrote far_tails.pdf, far_tails.png and far_tails.plot-data.csv")

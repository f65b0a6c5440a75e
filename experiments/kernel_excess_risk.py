"""Does the excess risk of kernel ERM follow min_Q r(u, m, Q), on polynomial, exponential and real spectra?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

POINTS, SPLITS, DELTA, RADIUS = 442, 400, 0.05, 1.0
SIZES = np.array([10, 18, 34, 63, 118, 221])
CURVES = {
    "fixed_point": (r"fixed point $\mathrm{min}_Q\, r(u, m, Q)$", bl.bound_style("kernel_fixed_point")),
    "quantile": (f"excess risk, {1 - DELTA:.0%} quantile", bl.bound_style("measured") | {"marker": "o"}),
    "mean": ("excess risk, mean", {"color": "0.5", "linestyle": ":", "marker": "s"}),
}
NAME = "kernel_excess_risk"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pools = {
        r"$\lambda_q \propto q^{-2}$": bl.synthetic_spectrum(POINTS, decay="polynomial", rate=2),
        r"$\lambda_q \propto e^{-q}$": bl.synthetic_spectrum(POINTS, decay="exponential", rate=1),
        "diabetes, RBF kernel": bl.load("diabetes").with_standardized_targets(),
    }
    rows = []
    for name, pool in pools.items():
        for m, fixed_point in zip(SIZES, bl.kernel_fixed_point(pool, m=SIZES).value, strict=True):
            excess = bl.simulate(pool, bl.KernelERM(radius=RADIUS), m=m, splits=SPLITS).excess_risk
            rows.append((name, m, fixed_point, np.quantile(excess, 1 - DELTA), excess.mean()))
    return pd.DataFrame(rows, columns=["spectrum", "m", *CURVES])


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=3, sharey=True, aspect=0.95)
    for ax, (name, rows) in zip(axes, table.groupby("spectrum", sort=False), strict=True):
        lines = [ax.loglog(rows.m, rows[column], label=label, **style)[0] for column, (label, style) in CURVES.items()]
        ax.text(0.05, 0.05, name, transform=ax.transAxes)
        ax.set(xlabel=f"Labeled points $m$, of {POINTS}")
        ax.set_xticks([10, 30, 100, 200], ["10", "30", "100", "200"])
        ax.set_yticks([0.02, 0.05, 0.1, 0.2, 0.4], ["0.02", "0.05", "0.1", "0.2", "0.4"])
        ax.minorticks_off()
    axes[0].set(ylabel="Excess risk of kernel ERM")
    fig.legend(handles=lines, loc="outside upper center", ncols=3)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

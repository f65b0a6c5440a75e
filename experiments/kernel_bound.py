"""How close does a proved bound come to the excess risk of kernel ERM, and where does min_Q r(u, m, Q) lie?"""

import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

SPLITS, DELTA, RADIUS = 400, 0.05, 1.0
SHARPER = bl.bound_style("stlc_kernel_sharper")
CURVES = {
    "target range": ("bound, without test labels", SHARPER | {"marker": "s", "markerfacecolor": "white"}),
    "pool residuals": ("bound, from the pool's residuals", SHARPER | {"marker": "s"}),
    "fixed_point": (r"$\mathrm{min}_Q\, r(u, m, Q)$, a rate", bl.bound_style("kernel_fixed_point")),
    "quantile": (f"excess risk, {1 - DELTA:.0%} quantile", bl.bound_style("measured") | {"marker": "o"}),
}
NAME = "kernel_bound"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    moons = bl.moons(3000)
    settings = {
        r"3,000 moons, $\sigma = 1$": (bl.Pool(moons.X, 2.0 * moons.codes - 1), bl.RBF(1), [30, 100, 300, 1000]),
        "diabetes, 442 points": (bl.load("diabetes").with_standardized_targets(), bl.RBF(), [30, 60, 120, 221]),
    }
    parts = []
    for name, (pool, kernel, sizes) in settings.items():
        learner = bl.KernelERM(kernel, RADIUS)
        rows = bl.check(pool, learner, m=sizes, delta=DELTA, splits=SPLITS, bounds="stlc_kernel_sharper").to_frame()
        part = rows.pivot(index=["m", "quantile"], columns="route", values="mean_bound").reset_index()
        parts.append(part.assign(pool=name, fixed_point=bl.kernel_fixed_point(pool, kernel, m=sizes).value))
    return pd.concat(parts)[["pool", "m", *CURVES]]


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=2, sharey=True, aspect=0.75)
    for ax, (name, rows) in zip(axes, table.groupby("pool", sort=False), strict=True):
        lines = [ax.loglog(rows.m, rows[column], label=label, **style)[0] for column, (label, style) in CURVES.items()]
        ax.text(0.05, 0.05, name, transform=ax.transAxes)
        ax.set(xlabel="Labeled points $m$")
        ax.set_xticks(rows.m, map(str, rows.m))
        ax.minorticks_off()
    axes[0].set(ylabel="Excess risk of kernel ERM")
    fig.legend(handles=lines, loc="outside upper center", ncols=2)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

"""Do the optimal ghost samples and inductive VC bounds of Leboeuf et al. (2021) reproduce?"""

from io import StringIO

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

RATIOS = np.geomspace(0.5, 32, 300)  # of the ghost sample's size to m
NAME = "leboeuf_ghost_sample"  # of the files that it writes, in the current folder

# The best ghost size, the bound there, and the bound with a ghost sample of size m.
PUBLISHED = """\
m,errors,vc_dim,delta,ghost_size,bound,bound_at_m
100,0,5,0.05,338,0.3076923077,0.340
100,10,5,0.05,423,0.4988179669,0.560
200,10,10,0.05,898,0.4086859688,0.460
500,0,20,0.05,1693,0.2398109864,0.266
1000,0,10,0.05,3986,0.0822880080,0.093
"""


def compute() -> pd.DataFrame:
    parts = []
    for row in pd.read_csv(StringIO(PUBLISHED)).itertuples():
        ghosts = np.union1d(np.round(row.m * RATIOS).astype(int), [row.m, row.ghost_size])
        given = {"m": row.m, "delta": row.delta, "train_risk": row.errors / row.m, "vc_dim": row.vc_dim}
        curve = pd.DataFrame({"m": row.m, "errors": row.errors, "vc_dim": row.vc_dim, "ghost_size": ghosts})
        curve["ratio"] = ghosts / row.m
        curve["bound"] = bl.bounds.inductive_hypergeometric(**given, ghost_size=ghosts)
        curve["optimized"] = bl.bounds.inductive_hypergeometric(**given, planned_risk=given["train_risk"])
        curve["published"] = curve.ghost_size.map({row.m: row.bound_at_m, row.ghost_size: row.bound})
        parts.append(curve)
    return pd.concat(parts, ignore_index=True)


def draw(table: pd.DataFrame) -> Figure:
    fig, ax = bl.figure(aspect=0.95)
    for place, ((m, errors, vc_dim), curve) in enumerate(table.groupby(["m", "errors", "vc_dim"])):
        ax.plot(curve.ratio, curve.bound, color=f"C{place}", linewidth=0.9)
        label, end = f"$m = {m}$, $d = {vc_dim}$, {errors} errors", (curve.ratio.max(), curve.bound.iloc[-1])
        ax.text(end[0], end[1] + 0.008, label, ha="right", fontsize="small")
    ring = {"color": "black", "fillstyle": "none", "markeredgewidth": 0.6}
    ax.plot(table.ratio, table.published, "o", label="published: at $m' = m$, and at the best $m'$", **ring)
    ax.set(xscale="log", xlabel="Ghost sample size $m'/m$", ylabel="Bound on the population risk", ylim=(0, 0.72))
    ax.set_xticks([0.5, 1, 2, 4, 8, 16, 32], ["0.5", "1", "2", "4", "8", "16", "32"])
    ax.minorticks_off()
    ax.legend(loc="upper right", handlelength=1)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

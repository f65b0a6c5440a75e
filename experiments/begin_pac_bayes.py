"""Do the transductive PAC-Bayes bounds in Figures 1 to 3 of Begin et al. (2014) reproduce?"""

from io import StringIO

import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

KL, DELTA = 5, 0.05
RISKS, SHARES = (0.2, 0.1), (0.1, 0.5, 0.9)
POOLS = (200, 300, 500, 800, 1200, 2000, 3000, 5000)
DIVERGENCES = {
    "kl": "kl",
    "dstar": "$D^*$",
    "squared": "$2(q-p)^2$",
    "variation": "$2|q-p|$",
    "triangular": "triangular",
}
OWN = {}  # further curves: a label, and a bound of yours
NAME = "begin_pac_bayes"  # of the files that it writes, in the current folder

# As the figures print them, at KL = 5 and delta = 0.05.
PUBLISHED = """\
train_risk,n,m,kl,dstar,squared,variation,triangular
0.2,200,20,0.670,0.679,0.672,0.620,0.680
0.2,500,50,0.494,0.512,0.500,0.495,0.492
0.2,5000,500,0.284,0.295,0.295,0.423,0.287
0.2,200,100,0.392,0.366,0.404,0.364,0.388
0.2,500,250,0.316,0.303,0.329,0.338,0.314
0.2,5000,2500,0.234,0.232,0.241,0.322,0.234
0.2,200,180,0.336,0.252,0.350,0.247,0.333
0.2,500,450,0.283,0.233,0.295,0.233,0.281
0.2,5000,4500,0.225,0.210,0.230,0.225,0.225
0.1,200,20,0.558,0.573,0.572,0.520,0.554
0.1,500,50,0.366,0.387,0.400,0.395,0.358
0.1,5000,500,0.167,0.177,0.195,0.323,0.169
0.1,200,100,0.265,0.246,0.304,0.264,0.258
0.1,500,250,0.196,0.186,0.229,0.238,0.192
0.1,5000,2500,0.127,0.125,0.141,0.222,0.126
0.1,200,180,0.213,0.146,0.250,0.147,0.209
0.1,500,450,0.166,0.128,0.195,0.133,0.164
0.1,5000,4500,0.119,0.108,0.130,0.125,0.119
"""


def compute() -> pd.DataFrame:
    bounds = {name: ("pac_bayes", {"divergence": name}) for name in DIVERGENCES} | OWN
    curves = pd.concat(
        bl.compare(bounds, n=POOLS, share=share, train_risk=risk, kl=KL, delta=DELTA, target="pool").to_frame()
        for risk in RISKS
        for share in SHARES
    )
    keys = ["train_risk", "n", "m", "name"]
    published = pd.read_csv(StringIO(PUBLISHED)).melt(keys[:3], var_name="name", value_name="published")
    return curves.loc[curves.name != "exact", [*keys, "share", "value"]].merge(published, how="left", on=keys)


def draw(table: pd.DataFrame) -> Figure:
    fig, _ = bl.figure(width="page", nrows=len(RISKS), ncols=len(SHARES), aspect=0.8, sharex=True)
    for ax, ((risk, share), panel) in zip(fig.axes, table.groupby(["train_risk", "share"], sort=False), strict=True):
        for place, (name, curve) in enumerate(panel.groupby("name", sort=False)):
            if name in DIVERGENCES:
                dash = ("-", "--", "-.", (0, (7, 2)), ":")[place]
                ax.semilogx(curve.n, curve.value, color=f"C{place}", linestyle=dash, label=DIVERGENCES[name])
            else:
                ax.semilogx(curve.n, curve.value, linewidth=2, label=name, **bl.bound_style(name) | {"color": "black"})
        ax.plot(panel.n, panel.published, "o", color="black", fillstyle="none", markeredgewidth=0.6, label="published")
        ax.text(
            0.97, 0.95, f"training risk $q = {risk}$\n$m/n = {share}$", transform=ax.transAxes, ha="right", va="top"
        )
        ax.set_xticks([200, 500, 2000, 5000], ["200", "500", "2000", "5000"])
        ax.minorticks_off()
    fig.supxlabel("Pool size $n$")
    fig.supylabel("Bound on the Gibbs risk $p$ of the pool")
    fig.legend(*ax.get_legend_handles_labels(), loc="outside upper center", ncols=6 + len(OWN))
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

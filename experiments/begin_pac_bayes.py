"""Do the transductive PAC-Bayes bounds in Figures 1 to 3 of Begin et al. (2014) reproduce?"""

from pathlib import Path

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
PUBLISHED = Path(__file__).parent / "data" / "begin2014_figures.csv"
OUTPUT = Path(__file__).parents[1] / "paper_figures" / Path(__file__).stem


def compute() -> pd.DataFrame:
    bounds = {name: ("pac_bayes", {"divergence": name}) for name in DIVERGENCES} | OWN
    curves = pd.concat(
        bl.compare(bounds, n=POOLS, share=share, train_risk=risk, kl=KL, delta=DELTA, target="pool").to_frame()
        for risk in RISKS
        for share in SHARES
    )
    keys = ["train_risk", "n", "m", "name"]
    published = pd.read_csv(PUBLISHED).melt(keys[:3], var_name="name", value_name="published")
    return curves.loc[curves.name != "exact", [*keys, "share", "value"]].merge(published, how="left", on=keys)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", nrows=2, ncols=3, aspect=0.8, sharex=True)
    for ax, ((risk, share), panel) in zip(axes.flat, table.groupby(["train_risk", "share"], sort=False), strict=True):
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
        bl.save_figure(draw(table), OUTPUT.with_suffix(suffix), data=table)

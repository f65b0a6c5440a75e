"""How much wider than the exact bound is each of the field's bounds, on equal terms?"""

import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

LABELED = (100, 200, 400, 1000, 2000, 4000, 10_000, 20_000)
SHARE, TRAIN_RISK, DELTA, VC_DIM = 0.5, 0.05, 0.05, 10
FOR_ONE = ["hoeffding", "serfling", "hoeffding_kl", "bernstein_serfling", "empirical_bernstein_serfling", "betting"]
FOR_A_CLASS = ["rademacher", "growth", "vapnik", "vapnik_relative", "pac_bayes_explicit", "pac_bayes_dstar"]
PANELS = {"One fixed predictor": (FOR_ONE, None), f"A class of VC dimension {VC_DIM}": (FOR_A_CLASS, VC_DIM)}
NAME = "field_over_m"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    parts = []
    for panel, (bounds, vc_dim) in PANELS.items():
        result = bl.compare(bounds, m=LABELED, share=SHARE, train_risk=TRAIN_RISK, delta=DELTA, vc_dim=vc_dim)
        frame = result.to_frame()
        label = frame["name"].replace({name: bl.bounds.get(name).label for name in bounds})
        label = label.where(frame.marks == "", label + " (" + frame.marks + ")")
        frame = frame[["name", "m", "u", "value"]].assign(label=label)
        exact = frame.m.map(dict(zip(LABELED, result["exact"], strict=True)))
        parts.append(frame.assign(panel=panel, slack_ratio=(frame.value - TRAIN_RISK) / (exact - TRAIN_RISK)))
    return pd.concat(parts, ignore_index=True)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=2, aspect=0.85, sharey=True)
    for ax, (panel, curves) in zip(axes, table.groupby("panel", sort=False), strict=True):
        for (name, label), curve in curves.groupby(["name", "label"], sort=False):
            ax.loglog(curve.m, curve.slack_ratio, label=label, **bl.bound_style(name))
        ax.set(xlabel=f"Labeled points $m = u$\n{panel}", xlim=(LABELED[0], LABELED[-1]))
        ax.set_yticks([1, 1.5, 2, 3, 5, 8], ["1", "1.5", "2", "3", "5", "8"])
        ax.tick_params(axis="y", which="minor", left=False, labelleft=False)
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderpad=0, borderaxespad=0.3)
    axes[0].set_ylabel("Slack / the exact bound's slack")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

"""What does removing TLC's log2 factor gain as m/n varies, and how much of it do STLC's constants give back?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

N, DELTA = 10**6, 0.05
CLASS = {"expected_gap": 0, "second_moment": 1, "squared_complexity": 0}  # leaves the confidence terms alone
LABELS = {"tlc_concentration": "TLC", "stlc_concentration": "STLC", "stlc_concentration_sharper": "STLC, sharper"}
NAME = "log2_factor"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    m = np.round(N / (1 + np.logspace(4, -4, 161)))
    table = pd.DataFrame({name: bl.bounds.get(name)(m=m, u=N - m, delta=DELTA, **CLASS) for name in LABELS})
    t = np.log(2 / DELTA) / np.minimum(m, N - m)
    return table.assign(share=m / N, tlc_without_log2=4 * np.sqrt(10 * t) + 32 * t)


def draw(table: pd.DataFrame) -> Figure:
    fig, (left, right) = bl.figure(width="page", ncols=2)
    styles = {name: {"label": label, **bl.bound_style(name)} for name, label in LABELS.items()}
    styles["tlc_without_log2"] = {"label": r"TLC without $\log_2$", "color": "0.4", "linestyle": ":"}
    for name, style in styles.items():
        left.plot(table.share, table[name], **style)
        if name != "tlc_concentration":
            right.plot(table.share, table.tlc_concentration / table[name], **style)
    left.set(yscale="log", ylabel="Deviation allowed above the mean")
    right.set(ylabel="TLC's deviation / this one's")
    right.set_ylim(bottom=1)
    for ax in (left, right):
        ax.set(xscale="logit", xlabel="Labeled share $m/n$, at $n = 10^6$")
        ax.set_xticks([1e-4, 0.01, 0.5, 0.99, 0.9999], labels=["0.0001", "0.01", "0.5", "0.99", "0.9999"])
        ax.minorticks_off()
    fig.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

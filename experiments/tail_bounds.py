"""How far are the tail bounds from the exact tail, and where does the chapter's fall below it?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

N, M, MAX_N = 100, 70, 14
LABELS = {
    "hoeffding": "Hoeffding",
    "serfling": "Serfling",
    "hoeffding_fpc": "The chapter's",
    "exact": "Exact, worst 0/1 pool",
}
NAME = "tail_bounds"  # of the files that it writes, in the current folder


def tails(panel: str, n: int, m: int, eps: np.ndarray) -> list[pd.DataFrame]:
    forms = {name: bl.bounds.get("hypergeometric" if name == "exact" else name).tail for name in LABELS}
    return [
        pd.DataFrame({"panel": panel, "curve": name, "n": n, "m": m, "x": eps, "y": tail(m=m, u=n - m, eps=eps)})
        for name, tail in forms.items()
    ]


def compute() -> pd.DataFrame:
    found = bl.refute("hoeffding_fpc", max_n=MAX_N).counterexamples
    shown = next(c for c in found if (c.n, c.m) == (4, 2))
    rows = [{"panel": "point", "x": float(shown.eps), "y": float(shown.probability)}]
    for name in ("serfling", "hoeffding_fpc"):
        for n in range(2, MAX_N + 1):
            result = bl.refute(name, n=n, small_n=0)
            rows.append({"panel": "ratio", "curve": name, "x": n, "y": (result.worst or result.closest).ratio})
    usual = tails("usual", N, M, np.arange(1, 201) / 1000)
    return pd.concat([*usual, *tails("tiny", shown.n, shown.m, np.arange(1, 221) / 400), pd.DataFrame(rows)])


def draw(table: pd.DataFrame) -> Figure:
    fig, (usual, tiny, ratio) = bl.figure(width="page", ncols=3, aspect=0.85)
    for ax, panel in ((usual, "usual"), (tiny, "tiny"), (ratio, "ratio")):
        rows = table[table.panel == panel]
        for name, curve in rows.groupby("curve", sort=False):
            ax.plot(curve.x, curve.y, label=LABELS[name], marker="." if ax is ratio else "", **bl.bound_style(name))
        if ax is not ratio:
            ax.set_xlabel(rf"Deviation $\varepsilon$ ($n$ = {rows.n.iloc[0]:.0f}, $m$ = {rows.m.iloc[0]:.0f})")
    usual.set(yscale="log", ylim=(1e-9, 2), ylabel=r"$\Pr(L_m - L_n \geq \varepsilon)$")
    point = table[table.panel == "point"].iloc[0]
    tiny.plot(point.x, point.y, "o", color="black", markersize=7, markerfacecolor="none")
    tiny.annotate("Counterexample", (point.x - 0.02, point.y - 0.02), (0.03, 0.04), arrowprops={"arrowstyle": "->"})
    tiny.set(ylim=(0, 1.02), ylabel=r"$\Pr(L_m - L_n \geq \varepsilon)$")
    ratio.axhline(1, color="black", linewidth=0.5)
    ratio.text(MAX_N, 1.015, "False above this line", ha="right", va="bottom")
    ratio.set(xlabel="Pool size $n$", ylabel="Max. exact / claimed", xticks=range(2, MAX_N + 1, 2))
    fig.legend(*usual.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

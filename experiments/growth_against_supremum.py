"""How far is Eq. 61.1 from the true supremum, and from the inductive bound, as the labeled share grows?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

SIZES, DELTA, SPLITS = range(10, 200, 10), 0.05, 10_000
LABELS = {"growth": "Eq. 61.1", "vapnik": "Vapnik's exact slack", "pac_mdl": "PAC-MDL"}
LABELS["inductive_hypergeometric"] = "inductive (population risk)"
NAME = "growth_against_supremum"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pool = bl.load("two-moons")
    planes, rows = bl.FiniteClass.half_planes(pool), []
    for m in SIZES:
        run = bl.supremum(planes, pool, m=m, splits=SPLITS)
        truth = {name: np.quantile(run.columns[name], 1 - DELTA, method="higher") for name in ("sup_gap", "test_risk")}
        known = {"m": m, "u": pool.n - m, "delta": DELTA, "train_risk": 0.0, "vc_dim": planes.vc_dim}
        known["log_labelings"] = planes.log_labelings()
        bounds = {bound.name: bound(**bound.pick(known)) for bound in map(bl.bounds.get, LABELS)}
        rows.append({"share": m / pool.n, **truth, **bounds})
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=2, sharey=True)
    panels = [
        ("sup_gap", "Largest test-train gap of a half-plane", ["growth", "vapnik"]),
        ("test_risk", "Worst test risk at zero training risk", ["growth", "inductive_hypergeometric", "pac_mdl"]),
    ]
    for ax, (truth, label, names) in zip(axes, panels, strict=True):
        for name in names:
            ax.plot(table.share, table[name], label=LABELS[name], **bl.bound_style(name))
        ax.plot(table.share, table[truth], label="measured 95% quantile", **bl.bound_style("measured"))
        ax.set(xlabel="Labeled share $m/n$", ylabel=label, xlim=(0, 1), ylim=(0, 1))
        ax.legend(loc="upper center")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

"""What do the multipliers n/u and n/m, which STLC removes from the kernel rate, cost as m/n varies?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

LARGE, SMALL, SPLITS, DELTA = 100_000, 500, 400, 0.05
SHARES = np.array([0.001, 0.003, 0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 0.997, 0.999])
DECAYS = {"$q^{-1.2}$": lambda q: q**-1.2, "$q^{-2}$": lambda q: q**-2.0, "$e^{-q}$": lambda q: np.exp(-q)}
RATES = {"stlc_kernel_rate": "STLC", "tbk_kernel_rate": "Tolstikhin et al."}
NAME = "kernel_imbalance"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    rows = []
    for name, decay in DECAYS.items():
        eigenvalues, m = decay(np.arange(1, LARGE + 1)), np.round(SHARES * LARGE)
        found = bl.kernel_fixed_point(eigenvalues=eigenvalues / eigenvalues.sum(), m=m, u=LARGE - m)
        r_m, r_u = found.one_sided
        ratios = (r_m / (1 - SHARES) + r_u / SHARES) / found.value
        rows += [("ratio", name, share, ratio) for share, ratio in zip(SHARES, ratios, strict=True)]

    made = bl.synthetic_spectrum(SMALL, rate=2)
    pool = bl.Pool(gram=made.gram / made.gram.max(), y=made.y)  # the earlier rate needs k(x, x) <= 1
    for share in SHARES[2:-2]:
        found = bl.kernel_fixed_point(pool, m=round(share * SMALL))
        excess = bl.simulate(pool, bl.KernelERM(radius=1), m=found.m, splits=SPLITS).excess_risk
        inputs = dict(zip(("train_fixed_point", "test_fixed_point"), found.one_sided, strict=True))
        inputs |= {"m": found.m, "u": found.u, "delta": DELTA, "fixed_point": found.value}
        for rate in map(bl.bounds.get, RATES):
            constant = np.quantile(excess, 1 - DELTA) / rate(**rate.pick(inputs), constant=1)
            rows.append(("constant", rate.name, share, constant))
    return pd.DataFrame(rows, columns=["quantity", "curve", "share", "value"])


def draw(table: pd.DataFrame) -> Figure:
    fig, (left, right) = bl.figure(width="page", ncols=2)
    curves = dict(list(table.groupby("curve")))
    for name, dash in zip(DECAYS, ("-", "--", ":"), strict=True):
        left.plot("share", "value", dash, data=curves[name], label=rf"$\lambda_q \propto$ {name}")
    for name, label in RATES.items():
        right.plot("share", "value", data=curves[name], marker="o", label=label, **bl.bound_style(name))
    left.set(ylabel="Rate with $n/u$ and $n/m$, over STLC's")
    right.set(ylabel=f"{1 - DELTA:.0%} quantile of excess risk / rate")
    for ax, n, ticks in ((left, LARGE, SHARES[::2]), (right, SMALL, SHARES[2:-2:2])):
        ax.set(xscale="logit", xlabel=f"Labeled share $m/n$, at $n$ = {n:,}", ylim=(0, None))
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        ax.minorticks_off()
    left.legend(loc="upper center")
    right.legend(loc="lower center", ncols=2)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

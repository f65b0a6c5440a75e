"""How does a kernel's bandwidth shape its spectrum, and with it r(u, m, Q)?"""

import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

POINTS, LABELED = 5000, 500
BANDWIDTHS = (0.15, 0.3, 1.0, 3.0)
DASHES = ("-", "--", "-.", ":")
SHOWN = 12  # eigenvalues
NAME = "kernel_spectrum"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pool, curves = bl.moons(POINTS), []
    for sigma in BANDWIDTHS:
        found = bl.kernel_fixed_point(pool, bl.RBF(sigma), m=LABELED)
        curves.append(found.curve().assign(sigma=sigma, least=lambda curve, Q=found.Q: curve.Q == Q))
    return pd.concat(curves).query("Q <= @SHOWN")


def draw(table: pd.DataFrame) -> Figure:
    fig, (decay, trade) = bl.figure(width="page", ncols=2)
    for (sigma, curve), dash in zip(table.groupby("sigma"), DASHES, strict=True):
        (line,) = decay.semilogy(curve.Q, curve.eigenvalue, dash, label=rf"$\sigma = {sigma:g}$")
        trade.plot(curve.Q, curve.r, dash, color=line.get_color())
        trade.plot(curve.Q[curve.least], curve.r[curve.least], "o", color=line.get_color())
    trade.plot([], [], "ko", label="least over $Q$")
    decay.set(xlabel="Index $q$", ylabel=r"Eigenvalue $\lambda_q$ of $K/n$")
    trade.set(xlabel="Eigenvalues in the head, $Q$", ylabel=f"$r(u, m, Q)$ at $m$ = {LABELED}", ylim=(0, None))
    decay.legend(loc="lower left", title="RBF bandwidth")
    trade.legend(loc="lower right")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

"""How much do the bandwidth and the assumed class mass matter to label propagation?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

M, SPLITS = 10, 200
SIGMAS = np.geomspace(0.02, 2, 11)
SHARES, SIGMAS_FOR_SHARES = np.linspace(0.1, 0.9, 17), (0.1, 0.25, 0.5)
CLASS_MASS = {"no normalization": None, "mass of the labels": "labeled", "true mass": (0.5, 0.5)}
NAME = "bandwidth_and_class_mass"  # of the files that it writes, in the current folder


def compute() -> pd.DataFrame:
    pool = bl.moons(200, gap=-0.5, noise=0.18)

    def measured(sigma: float, class_mass: object) -> dict[str, float]:
        run = bl.simulate(pool, bl.Harmonic(bl.RBF(sigma), class_mass=class_mass), m=M, splits=SPLITS)
        return {"sigma": sigma, "risk": run.test_risk.mean(), "error": run.test_risk.std(ddof=1) / SPLITS**0.5}

    rows = [{"mass": name, **measured(sigma, mass)} for name, mass in CLASS_MASS.items() for sigma in SIGMAS]
    rows += [{"share": q, **measured(sigma, (q, 1 - q))} for sigma in SIGMAS_FOR_SHARES for q in SHARES]
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    fig, (left, right) = bl.figure(width="page", ncols=2, sharey=True)
    for ax, x, by, label, styles in (
        (left, "sigma", "mass", "{}", ("C0o-", "C1s--", "C2^:")),
        (right, "share", "sigma", r"$\sigma$ = {:g}", ("C3o-", "C4s--", "C6^:")),
    ):
        for style, (name, curve) in zip(styles, table.dropna(subset=[x, by]).groupby(by, sort=False), strict=True):
            ax.plot(curve[x], curve.risk, style, markersize=2.5, label=label.format(name))
            margin = 2 * curve.error
            ax.fill_between(curve[x], curve.risk - margin, curve.risk + margin, color=style[:2], alpha=0.2, linewidth=0)
    left.set(xscale="log", xlabel=r"Bandwidth $\sigma$", ylabel=f"Mean test risk, $m$ = {M} (±2 s.e.)", ylim=(0, 0.6))
    left.legend(loc="upper left")
    right.set_xlabel("Assumed mass of the first class (true: 0.5)")
    right.legend(loc="upper center", ncols=3)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

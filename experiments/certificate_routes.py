"""How tight is each route to a certificate, for a harmonic learner on digits?"""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

SIZES = (150, 250, 350, 500, 700)
SPLITS, DELTA, SEED = 25, 0.05, 0
ROUTES = {
    "one hold-out, Serfling": {"bound": "serfling"},
    "all labels, by disagreement": {"model": "refit"},
    "one hold-out, exact": {"holdouts": 1},
    "best of 16, exact (default)": {},
}
NAME = "certificate_routes"  # of the files that it writes, in the current folder


def compute(name: str = "digits", sizes: tuple[int, ...] = SIZES, splits: int = SPLITS) -> pd.DataFrame:
    pool, rng = bl.load(name), np.random.default_rng(SEED)
    fit = bl.Harmonic(bl.KNN(k=10)).prepare(pool.without_labels())
    learner = SimpleNamespace(prepare=lambda pool: fit)  # the work on the graph is shared by all splits
    rows = []
    for m in np.repeat(sizes, splits):
        train = rng.permutation(pool.n)[:m]
        for route, options in ROUTES.items():
            # The draws are uniform, so even one that looks skewed must count.
            cert = bl.certify(pool, learner, train=train, delta=DELTA, allow_skew=True, **options)
            risk = np.mean(cert.labels[cert.test] != pool.y[cert.test])
            rows.append((route, m, cert.bound, risk, risk > cert.bound))
    groups = pd.DataFrame(rows, columns=["route", "m", "bound", "risk", "failed"]).groupby(["route", "m"], sort=False)
    summary = {"bound": ("bound", "mean"), "bound_error": ("bound", "sem"), "test_risk": ("risk", "mean")}
    return groups.agg(**summary, failures=("failed", "sum"), splits=("failed", "size")).reset_index()


def draw(table: pd.DataFrame) -> Figure:
    fig, ax = bl.figure(aspect=0.85)
    serfling, exact = map(bl.bound_style, ("serfling", "hypergeometric"))
    styles = serfling, {"color": "C2", "linestyle": ":"}, exact, {"color": "C1"}
    for (route, part), style, marker in zip(table.groupby("route", sort=False), styles, "^Dso", strict=True):
        ax.errorbar(part["m"], part["bound"], part["bound_error"], marker=marker, markersize=3, label=route, **style)
    (truth,) = ax.plot(part["m"], part["test_risk"], **bl.bound_style("measured"), label="true risk of the default")
    ax.set(
        xlabel="Labeled digits $m$, of 1797",
        ylabel="Mean certified test risk (±1 s.e.)",
        yscale="log",
        ylim=(0.014, 0.4),
    )
    ax.set_yticks(ticks := [0.02, 0.03, 0.05, 0.1, 0.2], map(str, ticks))
    ax.minorticks_off()
    ax.legend(handles=[*ax.containers, truth], loc="upper right")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

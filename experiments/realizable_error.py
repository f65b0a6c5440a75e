"""Where does the error of ERM lie between d ln(me/d)/m and the minimax lower bound, on easy and on hard pools?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

SIZES, VC_DIM, SPLITS = (10, 20, 40, 80, 160, 320), 3, 3000  # half-planes, with u = m
POOLS = {
    "a 3 by 3 grid": ("C4", "D"),
    "wide margin": ("C5", "o"),
    "no margin": ("C0", "s"),
    "two rare points": ("C3", "^"),
}
NAME = "realizable_error"  # of the files that it writes, in the current folder


def pools(n: int) -> dict[str, list[bl.Pool]]:
    """The last is the lower bound's construction: rare points that a sample often misses, labeled in every way."""
    square = np.random.default_rng(0).random((n, 2))
    sites = np.r_[0, 0, 1, 1, np.full(n - 4, 2)]
    rare = [bl.Pool(np.eye(3)[sites, :2], np.array([*labels, 0])[sites]) for labels in ((0, 1), (1, 0), (1, 1))]
    grid = np.c_[np.arange(n) % 3, np.arange(n) // 3 % 3]
    easy = [[bl.Pool(grid, grid[:, 0] > 0)], [bl.moons(n, gap=1.5)]]
    kinds = [*easy, [bl.Pool(square, square[:, 0] > square[:, 1])], rare]
    return dict(zip(POOLS, kinds, strict=True))


def compute() -> pd.DataFrame:
    rows = []
    for m in SIZES:
        sizes = {"m": m, "u": m, "vc_dim": VC_DIM}
        row = {"m": m, "rate": VC_DIM * np.log(m * np.e / VC_DIM) / m}
        row |= {name: bl.bounds.get(name)(**sizes) for name in ("realizable_vc_mean", "minimax_lower")}
        for kind, variants in pools(2 * m).items():
            planes = bl.FiniteClass.half_planes(variants[0])
            assert all(map(planes.realizes, variants))
            fits = [bl.simulate(pool, bl.ERM(planes), m=m, splits=SPLITS) for pool in variants]
            worst = [bl.supremum(planes, pool, m=m, splits=SPLITS) for pool in variants]
            for learner, runs in {"ERM": fits, "the worst ERM": worst}.items():
                row[f"{learner}, {kind}"] = max(run.test_risk.mean() for run in runs)
        rows.append(row)
    return pd.DataFrame(rows)


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=2, sharey=True, aspect=0.7)
    for ax, learner in zip(axes, ("ERM", "the worst ERM"), strict=True):
        ax.plot(
            table.m, table.realizable_vc_mean, label="upper bound on the mean", **bl.bound_style("realizable_vc_mean")
        )
        ax.plot(table.m, table.rate, label=r"$d\,\ln(me/d)/m$", **bl.bound_style("stlc_vc_rate"))
        ax.plot(table.m, table.minimax_lower, label="minimax lower bound", **bl.bound_style("minimax_lower"))
        for kind, (color, marker) in POOLS.items():
            ax.plot(table.m, table[f"{learner}, {kind}"], color=color, marker=marker, label=kind)
        flawless = table.m[table[f"{learner}, a 3 by 3 grid"] == 0].min()
        ax.annotate(f"no error from $m$ = {flawless}", (flawless / 1.85, 1.3e-4), color="C4", fontsize="small")
        ax.set_yscale("log", nonpositive="clip")
        ax.set(xscale="log", ylim=(1e-4, 3), xlabel="Labeled points $m = u$", ylabel=f"Mean test risk of {learner}")
        ax.set_xticks(SIZES, SIZES)
        ax.set_xticks([], minor=True)
    fig.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    print(f"Wrote {NAME}.pdf, {NAME}.png and {NAME}.plot-data.csv")

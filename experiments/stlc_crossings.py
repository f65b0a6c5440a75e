"""From which m is each STLC bound below 1, and from which m, if ever, does it also beat each rival?"""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import boundlab as bl

VC_DIM, DELTA, RATIOS = 3, 0.05, (1, 1000)  # a realizable pool, so excess risk is test risk; u = ratio * m
SIZES = np.unique(np.geomspace(10, 9.9e11, 241).round())  # the exact bounds stop at n = 10^15
RISK = """stlc_vc stlc_realizable stlc_excess stlc_vc_sharper stlc_realizable_sharper vc_ghost
tbk_excess tbk_excess_talagrand growth realizable_vc pac_mdl minimax_lower"""
GAP = """stlc_concentration stlc_concentration_sharper stlc_concentration_losses
tlc_concentration tbk_subgaussian tbk_talagrand growth"""
PANELS = {
    "Bound on the test risk of a consistent ERM": RISK.split(),
    "Bound on the largest test-train gap": GAP.split(),
}
NAME = "stlc_crossings"  # of the files that it writes, in the current folder


def value(name: str, m: np.ndarray, ratio: int) -> np.ndarray:
    """Every complexity is bounded from Sauer's count, so that no bound is given a better input than another."""
    u, size = ratio * m, bl.log_sauer(n=(1 + ratio) * m, vc_dim=VC_DIM)
    point, massart = bl.counted_fixed_point(log_members=size, draws=m), np.sqrt(size / (2 * m))
    known = {"m": m, "u": u, "delta": DELTA, "vc_dim": VC_DIM, "log_labelings": size, "train_risk": 0, "bernstein": 1}
    known |= {"expected_gap": (m + u) / u * massart, "squared_complexity": massart, "iid_complexity": massart}
    known |= {f"{kind}fixed_point": point for kind in ("", "lower_", "excess_", "train_")}
    known |= {"test_fixed_point": point / ratio, "second_moment": 1, "variance": 0.25}
    if name == "stlc_excess":  # its first fixed point is for pairs
        known["fixed_point"] = 2 * point
    return bl.bounds.get(name)(**bl.bounds.get(name).pick(known))


def first_below(name: str, rival: str | None, ratio: int) -> int | str:
    sizes = np.r_[VC_DIM, SIZES]
    for _ in range(9):  # each pass narrows the step in which the first win lies
        wins = value(name, sizes, ratio) < np.minimum(1, value(rival, sizes, ratio) if rival else 1)
        if not wins.any():
            return "never"
        first = sizes[wins.argmax()]
        sizes = np.linspace(sizes[max(0, wins.argmax() - 1)], first, 33).round()
    return int(first)


def crossings() -> pd.DataFrame:
    rows = []
    for ratio, names in ((ratio, names) for ratio in RATIOS for names in PANELS.values()):
        rivals = [name for name in names if not name.startswith(("stlc", "vc", "minimax"))]
        for name in (name for name in names if name.startswith(("stlc", "vc"))):
            rows += [(ratio, name, rival or "1", first_below(name, rival, ratio)) for rival in (None, *rivals)]
    return pd.DataFrame(rows, columns=["u/m", "bound", "below", "from m"])


def compute() -> pd.DataFrame:
    return pd.DataFrame({"m": SIZES, **{name: value(name, SIZES, 1) for names in PANELS.values() for name in names}})


def draw(table: pd.DataFrame) -> Figure:
    fig, axes = bl.figure(width="page", ncols=2, aspect=1.0)
    for ax, (label, names), lowest in zip(axes, PANELS.items(), (1e-10, 1e-5), strict=True):
        for name in (name for name in names if name != "pac_mdl"):  # at this scale it would hide vc_ghost
            ax.plot(table.m, table[name], label=bl.bounds.get(name).label, **bl.bound_style(name))
        ax.axhspan(1, 1e6, color="0.93", zorder=0)
        ax.set(xscale="log", yscale="log", xlim=(10, 1e12), ylim=(lowest, lowest**-0.6), ylabel=label)
        ax.set_xlabel(f"Labeled points $m = u$, at VC dimension {VC_DIM}")
        ax.text(0.98, 0.95, "vacuous", ha="right", va="top", transform=ax.transAxes)
        ax.legend(loc="upper center", bbox_to_anchor=(0.42, -0.2), ncols=2, fontsize=7, columnspacing=0.8)
    return fig


if __name__ == "__main__":
    table = compute()
    for suffix in (".pdf", ".png"):
        bl.save_figure(draw(table), NAME + suffix, data=table)
    crossings().to_csv(f"{NAME}.sizes.csv", index=False)
    print(f"Wrote {NAME}.pdf, {NAME}.png, {NAME}.plot-data.csv and {NAME}.sizes.csv")
